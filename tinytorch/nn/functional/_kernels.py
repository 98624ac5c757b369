"""Twins on bare arrays of formulas in this folder, for speed. Nothing here needs to be read."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytorch.core.arrays import Array, total


def _times(a: Array, b: Array) -> Any:
    """`dot` starts sooner than `@`, but takes a 1×1 matrix for a scale, and a scale of 0 hides a NaN."""
    return a.dot(b) if a.size > 1 and b.size > 1 else a @ b


def linear(input: Array, weight: Array, bias: Array) -> Any:
    result = _times(input, weight.T)
    result += bias
    return result


def linear_bias(grad: Array) -> Any:
    return total(grad, (0,))


def linear_input(grad: Array, weight: Array) -> Any:
    return _times(grad, weight)


def linear_weight(grad: Array, input: Array) -> Any:
    return _times(grad.T, input)


def mean_square(input: Array, target: Array, count: int) -> Any:
    errors = input - target
    return np.add.reduce(errors * errors, None) / count


def mean_square_slope(grad: Array, one: Array, another: Array, count: int) -> Any:
    return (one - another) * (2 / count * grad.item())


def at_picks(grad: Array, slopes: Array, rows: Array, classes: Array, shape: tuple[int, ...]) -> Array:
    result = np.zeros(shape, grad.dtype)
    result[rows, classes] = (grad[rows] if grad.ndim else grad) * slopes
    return result
