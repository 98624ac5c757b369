"""The linear layer."""

from __future__ import annotations

from typing import Any

from tinytorch.core.arrays import Array
from tinytorch.operations._kernels import column_sums, product, sums


def linear(input: Array, weight: Array, bias: Array) -> Any:
    result = product(input, weight.T)
    result += bias
    return result


def linear_bias(grad: Array) -> Any:
    return column_sums(grad) if grad.size and grad.flags.c_contiguous else sums(grad, (0,))[0]


def linear_input(grad: Array, weight: Array) -> Any:
    return product(grad, weight)


def linear_weight(grad: Array, input: Array) -> Any:
    return product(grad.T, input)


def linear_batch(grad: Array, weight: Array, shape: tuple[int, ...]) -> Any:
    return linear_input(grad, weight).reshape(shape)


def linear_weight_of_batch(grad: Array, input: Array) -> Any:
    return linear_weight(grad, input.reshape(len(grad), input.shape[-1]))
