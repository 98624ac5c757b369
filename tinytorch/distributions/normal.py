"""The bell curve."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tinytorch.distributions.distribution import Distribution, as_tensors, is_number
from tinytorch.tensors import Tensor

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Normal(Distribution):
    """`loc` is the mean, and `scale` the standard deviation."""

    has_rsample = True
    _parameter_names = ("loc", "scale")

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        self.loc, self.scale = as_tensors(loc, scale)
        super().__init__(self.loc.shape, validate_args=validate_args)
        self._check_parameter("loc", "is not NaN", is_number)
        self._check_parameter("scale", "is greater than 0", lambda scale: scale > 0)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale**2

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """The chance is all in a standard draw, which is then stretched and shifted."""
        return self.loc + self.loc.new_empty(self._extended_shape(sample_shape)).normal_() * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value, "all numbers but NaN", is_number)
        return -((value - self.loc) ** 2) / (2 * self.variance) - self.scale.log() - _LOG_ROOT_TWO_PI

    def cdf(self, value: Tensor) -> Tensor:
        """The chance of a draw below `value`."""
        self._check_value(value, "all numbers but NaN", is_number)
        return 0.5 * (1 + ((value - self.loc) / self.scale / math.sqrt(2)).erf())

    def entropy(self) -> Tensor:
        return 0.5 + _LOG_ROOT_TWO_PI + self.scale.log()
