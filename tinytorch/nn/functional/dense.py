"""The linear layer: every output is a weighted sum of all the inputs."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tinytorch.core.arrays import LARGE, Array, check_allocation, quietly
from tinytorch.core.grad_mode import mode
from tinytorch.graph.node import record
from tinytorch.operations._signature import op
from tinytorch.operations.matmul import inner_sizes_differ
from tinytorch.tensors import Tensor


@op
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias

    >>> torch.nn.functional.linear(torch.tensor([[1.0, 2.0]]), torch.tensor([[10.0, 1.0]]), torch.ones(1))
    tensor([[13.]])
    """
    x, w = input._array, weight._array
    if bias is None or x.ndim != 2 or w.ndim != 2:
        return _composed(input, weight, bias)
    b = bias._array
    is_plain = x.dtype is w.dtype is b.dtype and input._device is weight._device is bias._device
    if not is_plain or b.ndim != 1 or len(b) != len(w) or x.dtype.kind != "f":
        return _fitted(bias, input @ weight.t()).addmm(input, weight.t())
    if len(x) * len(w) > LARGE:
        check_allocation((len(x), len(w)), x.itemsize)
    try:
        result = input._new(quietly(_kernel, x, w, b))
    except ValueError:
        raise inner_sizes_differ(x.shape, w.shape[::-1]) from None
    if node := record("AddmmBackward0", result, input, weight, bias):
        node.derivative(bias, _for_bias)
        node.derivative(input, _for_input, weight)  # so the weight is saved only if the input learns
        node.derivative(weight, _for_weight, input)
    return result


def _composed(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if not input.ndim or not 1 <= weight.ndim <= 2:
        raise RuntimeError(
            "both arguments to linear need to be at least 1D, and the weight at most 2D, but they are "
            f"{input.ndim}D and {weight.ndim}D. A single number goes in as torch.tensor([value])."
        )
    if bias is not None and weight.ndim == 2 and bias.ndim == 1 and input.is_contiguous():
        *batch, features = input.shape
        return linear(input.view(math.prod(batch), features), weight, bias).view(*batch, len(weight))
    result = input @ weight.t()
    return result if bias is None else result + _fitted(bias, result)


def _times(a: Array, b: Array) -> Any:
    """`dot` starts sooner than `@`, but takes a 1×1 matrix for a scale, and a scale of 0 hides a NaN."""
    return a.dot(b) if a.size > 1 and b.size > 1 else a @ b


def _kernel(x: Array, w: Array, b: Array) -> Array:
    result: Array = _times(x, w.T)
    result += b
    return result


# Unless a second derivative is wanted, these work on the bare arrays, which is faster.


def _for_bias(grad: Tensor) -> Tensor:
    return grad.sum(0) if mode.recording else grad._new(quietly(np.add.reduce, grad._array))


def _for_input(grad: Tensor, weight: Tensor) -> Tensor:
    return grad @ weight if mode.recording else grad._new(quietly(_times, grad._array, weight._array))


def _for_weight(grad: Tensor, input: Tensor) -> Tensor:
    return grad.t() @ input if mode.recording else grad._new(quietly(_times, grad._array.T, input._array))


def _fitted(bias: Tensor, product: Tensor) -> Tensor:
    if bias.dtype is not product.dtype:
        raise RuntimeError(
            f"The bias and the weight must have the same dtype, but got {bias.dtype} and {product.dtype}."
        )
    product._check_same_device(bias)
    return bias.expand(product.shape)
