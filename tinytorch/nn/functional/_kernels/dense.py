"""The linear layer."""

from __future__ import annotations

from typing import Any

from tinytorch.core.arrays import Array
from tinytorch.operations._kernels import product, sums


def linear(input: Array, weight: Array, bias: Array) -> Any:
    result = product(input, weight.T)
    result += bias
    return result


def linear_bias(grad: Array) -> Any:
    return sums(grad, (0,))[0]


def linear_input(grad: Array, weight: Array) -> Any:
    return product(grad, weight)


def linear_weight(grad: Array, input: Array) -> Any:
    return product(grad.T, input)
