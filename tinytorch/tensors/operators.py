"""What Python's operators mean for tensors.

Returning NotImplemented hands the job to the other operand. That is how `tensor == None` comes to be False.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tinytorch.graph.tensor_base import TensorBase
from tinytorch.graph.writes import write
from tinytorch.operations import arithmetic, comparison
from tinytorch.operations._data import read_data
from tinytorch.operations._signature import unchecked
from tinytorch.operations.matmul import matmul

if TYPE_CHECKING:
    from tinytorch.tensors.tensor import Operand, Tensor

_OPERAND: Any = (TensorBase, float, int, np.floating, np.integer, np.bool_)

# These are by far the most frequent calls, so they go straight to the operation.
add, sub, mul = unchecked(arithmetic.add), unchecked(arithmetic.sub), unchecked(arithmetic.mul)
div, pow = unchecked(arithmetic.div), unchecked(arithmetic.pow)


def rmul(self: Tensor, other: Operand) -> Tensor:
    return mul(self, other) if isinstance(other, _OPERAND) else NotImplemented


def radd(self: Tensor, other: Operand) -> Tensor:
    return add(self, other) if isinstance(other, _OPERAND) else NotImplemented


def rsub(self: Tensor, other: Operand) -> Tensor:
    return arithmetic.rsub(self, other) if isinstance(other, _OPERAND) else NotImplemented


def rtruediv(self: Tensor, other: Operand) -> Tensor:
    return self.reciprocal() * other


def floordiv(self: Tensor, other: Operand) -> Tensor:
    return arithmetic.floor_divide(self, other) if isinstance(other, _OPERAND) else NotImplemented


def rfloordiv(self: Tensor, other: Operand) -> Tensor:
    return arithmetic.floor_divide(other, self) if isinstance(other, _OPERAND) else NotImplemented


def mod(self: Tensor, other: Operand) -> Tensor:
    return arithmetic.remainder(self, other) if isinstance(other, _OPERAND) else NotImplemented


def rmod(self: Tensor, other: Operand) -> Tensor:
    return arithmetic.remainder(other, self) if isinstance(other, _OPERAND) else NotImplemented


def rpow(self: Tensor, other: Operand) -> Tensor:
    return arithmetic.pow(other, self) if isinstance(other, _OPERAND) else NotImplemented


def at(self: Tensor, other: Tensor) -> Tensor:
    return matmul(self, other) if isinstance(other, TensorBase) else NotImplemented


def iadd(self: Tensor, other: Operand) -> Tensor:
    return write(self, add, other) if isinstance(other, _OPERAND) else NotImplemented


def isub(self: Tensor, other: Operand) -> Tensor:
    return write(self, sub, other) if isinstance(other, _OPERAND) else NotImplemented


def imul(self: Tensor, other: Operand) -> Tensor:
    return write(self, mul, other) if isinstance(other, _OPERAND) else NotImplemented


def itruediv(self: Tensor, other: Operand) -> Tensor:
    return write(self, div, other) if isinstance(other, _OPERAND) else NotImplemented


def eq(self: Tensor, other: Any) -> Tensor:
    if isinstance(other, np.ndarray):
        return comparison.eq(self, self._new(read_data(other, None)))
    return comparison.eq(self, other) if isinstance(other, _OPERAND) else NotImplemented


def ne(self: Tensor, other: Any) -> Tensor:
    return comparison.ne(self, other) if isinstance(other, _OPERAND) else NotImplemented


def lt(self: Tensor, other: Any) -> Tensor:
    return comparison.lt(self, other) if isinstance(other, _OPERAND) else NotImplemented


def le(self: Tensor, other: Any) -> Tensor:
    return comparison.le(self, other) if isinstance(other, _OPERAND) else NotImplemented


def gt(self: Tensor, other: Any) -> Tensor:
    return comparison.gt(self, other) if isinstance(other, _OPERAND) else NotImplemented


def ge(self: Tensor, other: Any) -> Tensor:
    return comparison.ge(self, other) if isinstance(other, _OPERAND) else NotImplemented


def invert(self: Tensor) -> Tensor:
    if self.is_floating_point():
        raise TypeError("~ (operator.invert) is only implemented on integer and Boolean-type tensors.")
    return comparison.bitwise_not(self)


def contains(self: Tensor, element: Operand) -> bool:
    if not isinstance(element, _OPERAND):
        raise RuntimeError(
            f"Tensor.__contains__ only supports Tensor or scalar, not {type(element).__name__}."
        )
    return bool(comparison.eq(self, element).any())
