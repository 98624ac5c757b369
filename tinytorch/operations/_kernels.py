"""The twins on bare arrays of the formulas that are marked `@fused`. Nothing here needs to be read."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytorch.core.arrays import Array, total


def square_slope(grad: Array, input: Array) -> Any:
    return grad * (input + input)


def log_softmax_slope(grad: Array, result: Array, dims: tuple[int, ...]) -> Any:
    return grad - np.exp(result) * total(grad, dims, keepdim=True)
