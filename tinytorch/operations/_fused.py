"""Quicker twins for the few derivatives that training spends its time in.

The formula in tensor code is the definition. Its twin, in a file called `_kernels.py`, does the same on bare
arrays. A test holds each pair equal.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tinytorch.core.arrays import quietly
from tinytorch.core.grad_mode import mode
from tinytorch.graph.tensor_base import TensorBase

if TYPE_CHECKING:
    from tinytorch.tensors.tensor import Tensor

F = TypeVar("F", bound="Callable[..., Tensor]")


def fused(kernel: Callable[..., Any]) -> Callable[[F], F]:
    """Let `kernel` stand in for a formula, except where arrays will not do: for a graph, and for halves."""

    def with_twin(formula: F) -> F:
        @functools.wraps(formula)
        def either(grad: Tensor, *saved: Any) -> Tensor:
            if mode.recording or grad._array.itemsize == 2:
                return formula(grad, *saved)
            arrays = [value._array if isinstance(value, TensorBase) else value for value in saved]
            return grad._new(quietly(kernel, grad._array, *arrays))

        return cast(F, either)

    return with_twin
