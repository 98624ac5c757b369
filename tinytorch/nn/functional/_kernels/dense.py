"""The linear layer."""

from __future__ import annotations

from typing import Any

from tinytorch.core.arrays import Array, total
from tinytorch.operations._kernels import sums


def _times(a: Array, b: Array) -> Any:
    """`dot` starts sooner than `@`, but takes a 1×1 matrix for a scale, and a scale of 0 hides a NaN."""
    return a.dot(b) if a.size > 1 and b.size > 1 else a @ b


def linear(input: Array, weight: Array, bias: Array) -> Any:
    result = _times(input, weight.T)
    result += bias
    return result


def linear_bias(grad: Array) -> Any:
    return total(grad, (0,)) if len(grad) < 128 else sums(grad, (0,))[0]


def linear_input(grad: Array, weight: Array) -> Any:
    return _times(grad, weight)


def linear_weight(grad: Array, input: Array) -> Any:
    return _times(grad.T, input)
