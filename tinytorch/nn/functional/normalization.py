"""Normalization: bring values to mean 0 and variance 1, then let the model learn a scale of its own.

The kinds differ only in which values are measured together. Batch norm takes one channel across the whole
batch. Layer norm and group norm stay within one sample, so they behave the same in training and evaluation.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from tinytorch.core import dtypes
from tinytorch.core.shapes import Dims
from tinytorch.graph.node import named
from tinytorch.nn.functional._checks import check_alike
from tinytorch.operations._signature import check_floating, op
from tinytorch.tensors import Tensor, broadcast_tensors


@op
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Training measures the batch, and moves the running averages towards it. Evaluation uses those."""
    channels = input.size(1)
    count = len(input) * math.prod(input.shape[2:])
    if training:
        _check_several(count, input)
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"batch_norm eps must be positive, but got {eps}.")
    per_channel = {"running_mean": running_mean, "running_var": running_var, "weight": weight, "bias": bias}
    for name, tensor in per_channel.items():
        if tensor is not None and tensor.numel() != channels:
            raise RuntimeError(
                f"{name} should contain {channels} elements not {tensor.numel()}. The layer's num_features "
                f"must be dimension 1 of the input, whose shape is {list(input.shape)}."
            )
    if (running_mean is None) != (running_var is None):
        raise ValueError("running_mean and running_var must either both be None or neither be None.")
    values = _widened("batch_norm", input, *per_channel.values())
    shape = (channels, *[1] * (input.ndim - 2))
    if training:
        mean, centred, variance = _measured(values, (0, *range(2, input.ndim)))
        if running_mean is not None and running_var is not None and count:
            _move_towards(running_mean, mean, momentum)
            _move_towards(running_var, variance.detach() * (count / (count - 1)), momentum)
    elif running_mean is None or running_var is None:
        raise RuntimeError("running_mean must be defined in evaluation mode. Pass it, or training=True.")
    else:
        centred, variance = values - running_mean.reshape(shape), running_var.reshape(shape)
    standard = centred * (variance + eps).rsqrt()
    result = _rescaled(standard, weight, bias, shape).to(input.dtype)
    return named("NativeBatchNormBackward0", result, input, weight, bias)


@op
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Measures the last dimensions, whose sizes `normalized_shape` gives.

    >>> torch.nn.functional.layer_norm(torch.tensor([[1.0, 3.0], [10.0, 50.0]]), [2])
    tensor([[-1.0000,  1.0000],
            [-1.0000,  1.0000]])
    """
    shape = tuple(normalized_shape)
    if not shape or input.shape[-len(shape) :] != shape:
        raise RuntimeError(
            f"Given normalized_shape={list(shape)}, expected input with shape [*, {str(list(shape))[1:]}, "
            f"but got input of size{list(input.shape)}."
        )
    _check_scale(shape, weight, bias)
    _, centred, variance = _measured(_widened("layer_norm", input, weight, bias), range(-len(shape), 0))
    standard = centred * (variance + eps).rsqrt()
    result = _rescaled(standard, weight, bias, shape).to(input.dtype)
    return named("NativeLayerNormBackward0", result, input, weight, bias)


@op
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Splits the channels into groups, and measures each group of each sample."""
    if input.ndim < 2 or num_groups <= 0 or input.size(1) % num_groups:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input of shape "
            f"{list(input.shape)} and num_groups={num_groups}. The channels go in dimension 1."
        )
    _check_several(input.numel() // num_groups, input)
    _check_scale(input.shape[1:2], weight, bias)
    values = _widened("group_norm", input, weight, bias)
    _, centred, variance = _measured(
        values.view(len(input), num_groups, input.shape[1:].numel() // num_groups), [2]
    )
    standard = (centred * (variance + eps).rsqrt()).view(input.shape).clone()
    shape = (input.size(1), *[1] * (input.ndim - 2))
    result = _rescaled(standard, weight, bias, shape).to(input.dtype)
    return named("NativeGroupNormBackward0", result, input, weight, bias)


@op
def normalize(input: Tensor, p: float = 2.0, dim: Dims | None = 1, eps: float = 1e-12) -> Tensor:
    """Scales each vector along `dim` to length 1."""
    return input / input.norm(p, dim, keepdim=True).clamp_min(eps)


@op
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors: 1 if they point the same way, 0 at a right angle."""

    def direction(vectors: Tensor) -> Tensor:
        length = vectors.norm(2, dim, keepdim=True)
        return vectors / (length + (length.clamp_min(eps) - length).detach())  # the floor hides no gradient

    kind = dtypes.promote_types(x1.dtype, x2.dtype)
    if eps < 0:
        raise RuntimeError(f"eps must be non-negative, got: {eps}.")
    x1, x2 = broadcast_tensors(x1.to(kind), x2.to(kind))
    return (direction(x1) * direction(x2)).sum(dim)


def _widened(name: str, input: Tensor, *others: Tensor | None) -> Tensor:
    """The input, checked and contiguous. Halves are measured in float32, where squares do not overflow."""
    if input.dtype is dtypes.float16:
        return input.float().contiguous()
    if any(other is not None and other.dtype is not input.dtype for other in others):
        raise RuntimeError(
            f"mixed dtype (CPU): all inputs must share same datatype, but the input is {input.dtype} and the "
            "layer's tensors are not. Convert one side, as with .float()."
        )
    check_alike(input, *others)
    check_floating(name, input)
    return input.contiguous()


def _measured(values: Tensor, dims: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    mean = values.mean(tuple(dims), keepdim=True)
    centred = values - mean
    return mean, centred, centred.square().mean(tuple(dims), keepdim=True)


def _rescaled(values: Tensor, weight: Tensor | None, bias: Tensor | None, shape: Sequence[int]) -> Tensor:
    if weight is not None:
        values = values * weight.reshape(shape)
    return values if bias is None else values + bias.reshape(shape)


def _move_towards(average: Tensor, latest: Tensor, momentum: float) -> None:
    average.data.mul_(1 - momentum).add_(latest.detach().view(average.shape), alpha=momentum)


def _check_several(count: int, input: Tensor) -> None:
    if count == 1:
        raise ValueError(
            f"Expected more than 1 value per channel when training, got input size {input.shape}. One value "
            "has no spread: call model.eval() to predict, or give the DataLoader drop_last=True."
        )


def _check_scale(shape: tuple[int, ...], weight: Tensor | None, bias: Tensor | None) -> None:
    for name, tensor in (("weight", weight), ("bias", bias)):
        if tensor is not None and tensor.shape != shape:
            raise RuntimeError(
                f"Expected {name} of shape {list(shape)} for this input, not {list(tensor.shape)}."
            )
