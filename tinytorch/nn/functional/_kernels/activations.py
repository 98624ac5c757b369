"""The activations."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.operations._kernels import choose, erf


def leaky_slope(grad: Array, x: Array, negative_slope: float) -> Any:
    return choose(x > 0, grad, grad * negative_slope)


def prelu(x: Array, slope: Array) -> Any:
    def backward(grad: Array, x: Array, slope: Array) -> Any:
        return lambda: choose(x > 0, grad, grad * slope), lambda: choose(x > 0, np.zeros_like(x), grad * x)

    return choose(x > 0, x, x * slope), backward


def elu_slope(grad: Array, x: Array, alpha: float, scale: float) -> Any:
    scaled = grad * scale
    return choose(x > 0, scaled, scaled * alpha * np.exp(x))


def gelu(x: Array, approximate: str) -> Any:
    scale, cubic = math.sqrt(2 / math.pi), 0.044715
    if approximate == "none":
        chance = erf(x * math.sqrt(0.5))
    else:
        chance = np.tanh(x * (x * x * (scale * cubic) + scale))
    chance *= 0.5
    chance += 0.5

    def slope(grad: Array, x: Array) -> Any:
        result = x * x
        if approximate == "none":
            result *= -0.5
            result = np.exp(result)
            result *= scale / 2
        else:
            result = (result * (6 * scale * cubic) + 2 * scale) * chance * (1 - chance)
        result *= x
        result += chance
        result *= grad
        return result

    return x * chance, lambda grad, x, _: [lambda: slope(grad, x)]


def silu_slope(grad: Array, x: Array) -> Any:
    gate = 1 / (1 + np.exp(-x))
    return grad * gate * (1 + x * (1 - gate))


def mish_slope(grad: Array, x: Array) -> Any:
    power = np.exp(x)
    gate = np.tanh(np.log1p(power))
    return grad * (gate + x / (1 + 1 / power) * (1 - gate * gate))


def softplus_slope(grad: Array, x: Array, beta: float, threshold: float) -> Any:
    return choose(x * beta > threshold, grad, grad / (1 + np.exp(x * -beta)))
