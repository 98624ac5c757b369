"""A coin that gives 1 or 0."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from tinytorch.autograd import enable_grad
from tinytorch.distributions.distribution import Distribution, as_tensors, is_number, off_the_edges, one_of
from tinytorch.nn.functional import binary_cross_entropy_with_logits
from tinytorch.tensors import Tensor


class Bernoulli(Distribution):
    """Give the chance of a 1 as `probs`, or as `logits`, whose sigmoid it is."""

    _parameter_names = ("probs", "logits")

    def __init__(
        self,
        probs: Tensor | float | None = None,
        logits: Tensor | float | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, value = one_of(probs, logits)
        (given,) = as_tensors(value)
        super().__init__(given.shape, validate_args=validate_args)
        self.param_shape = given.shape
        if name == "probs":
            self.probs = given
            self._check_parameter(name, "lies between 0 and 1", lambda p: (p >= 0) & (p <= 1))
        else:
            self.logits = given
            self._check_parameter(name, "is not NaN", is_number)

    @functools.cached_property
    def probs(self) -> Tensor:
        with enable_grad():  # it is kept, and may later be used outside `no_grad`
            return self.logits.sigmoid()

    @functools.cached_property
    def logits(self) -> Tensor:
        with enable_grad():
            probs = off_the_edges(self.probs)
            return probs.log() - (-probs).log1p()

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.probs.detach().expand(self._extended_shape(sample_shape)).bernoulli()

    def log_prob(self, value: Tensor) -> Tensor:
        self._check_value(value, "0 and 1", lambda v: (v == 0) | (v == 1))
        logits, value = as_tensors(self.logits, value)
        return -binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits, self.probs, reduction="none")
