"""Twins on bare arrays of the two rules that are used most. A test holds each equal to its rule."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tinytorch.core.arrays import Array

if TYPE_CHECKING:
    from tinytorch.optim._rule import RuleOptimizer
    from tinytorch.optim.optimizer import Group
    from tinytorch.tensors import Tensor


def sgd(optimizer: RuleOptimizer, parameter: Tensor, grad: Array, group: Group) -> None:
    if group["weight_decay"]:
        grad = grad + float(group["weight_decay"]) * parameter._array
    direction = grad
    if momentum := float(group["momentum"]):
        is_first = optimizer.state[parameter].get("momentum_buffer") is None
        velocity = optimizer._memory(parameter, "momentum_buffer")._array
        velocity *= momentum
        velocity += grad if is_first or not group["dampening"] else (1 - float(group["dampening"])) * grad
        direction = grad + momentum * velocity if group["nesterov"] else velocity
    parameter._array -= float(group["lr"]) * direction


def adam(optimizer: RuleOptimizer, parameter: Tensor, grad: Array, group: Group) -> None:
    lr, decay, step = float(group["lr"]), float(group["weight_decay"]), optimizer._count_step(parameter)
    first, second = group["betas"]
    factors = _factors(grad.dtype, step, lr, decay, float(group["eps"]), float(first), float(second))
    kept, beta1, share1, beta2, share2, eps, rate = factors
    if decay and group["decoupled_weight_decay"]:
        parameter._array *= kept
    elif decay:
        grad = grad + decay * parameter._array
    mean = optimizer._memory(parameter, "exp_avg")._array
    mean_square = optimizer._memory(parameter, "exp_avg_sq")._array
    scratch = np.asarray(grad * share1)  # one temporary serves for all the rest
    mean *= beta1
    mean += scratch
    np.multiply(grad, share2, scratch)
    scratch *= grad
    mean_square *= beta2
    mean_square += scratch
    if group["amsgrad"]:
        highest = optimizer._memory(parameter, "max_exp_avg_sq")._array
        mean_square = np.maximum(highest, mean_square, out=highest)
    np.sqrt(mean_square, scratch)
    scratch += eps
    np.divide(mean, scratch, scratch)
    scratch *= rate
    parameter._array -= scratch


@functools.lru_cache(maxsize=8)
def _factors(
    kind: np.dtype[Any], step: float, lr: float, decay: float, eps: float, beta1: float, beta2: float
) -> list[Array]:
    """The numbers in Adam's update. All parameters share them, and NumPy is quickest with 0-d arrays."""
    mean_bias, root_bias = 1 - beta1**step, math.sqrt(1 - beta2**step)
    numbers = 1 - lr * decay, beta1, 1 - beta1, beta2, 1 - beta2, eps * root_bias, lr * root_bias / mean_bias
    return [np.array(number, kind) for number in numbers]
