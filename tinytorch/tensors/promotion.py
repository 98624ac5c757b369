"""Asking which dtype an operation would give. The rules are in `core/dtypes.py` and `_elementwise.py`."""

from __future__ import annotations

from tinytorch.core import dtypes
from tinytorch.core.dtypes import dtype
from tinytorch.operations import _elementwise
from tinytorch.operations._signature import op
from tinytorch.tensors.tensor import Operand


@op
def promote_types(type1: dtype, type2: dtype) -> dtype:
    return dtypes.promote_types(type1, type2)


@op
def result_type(tensor: Operand, other: Operand) -> dtype:
    return _elementwise.result_type(tensor, other)
