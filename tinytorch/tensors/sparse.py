"""The sparse COO layout: only the elements that are not zero, each with its coordinates.

Just enough of it to show the idea. You can build, print and convert one; everything else is refused.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tinytorch.core import dtypes, strides
from tinytorch.core.arrays import check_not_negative
from tinytorch.core.devices import DeviceLike
from tinytorch.core.dtypes import dtype
from tinytorch.core.shapes import Shape, Size, read_ints
from tinytorch.core.source import warn
from tinytorch.core.versions import VersionCounter
from tinytorch.graph.tensor_base import wrap
from tinytorch.operations._data import read_data
from tinytorch.operations._signature import op
from tinytorch.tensors import printing
from tinytorch.tensors.factory import Options
from tinytorch.tensors.tensor import Tensor


def _refuse(what: str) -> NoReturn:
    raise NotImplementedError(
        f"tinytorch can only build, print and convert sparse tensors, and has no {what}. "
        "Work on .to_dense(), or use real PyTorch."
    )


class SparseTensor(Tensor):
    _coordinates: Tensor
    _entries: Tensor
    _shape: Size
    _is_coalesced: bool

    @property
    def _array(self) -> NoReturn:  # type: ignore[override]
        _refuse("other operations on them")  # every operation starts by reading this

    @property
    def shape(self) -> Size:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def dtype(self) -> dtypes.dtype:
        return self._entries.dtype

    @property
    def layout(self) -> strides.layout:
        return strides.sparse_coo

    def numel(self) -> int:
        return math.prod(self._shape)

    def is_coalesced(self) -> bool:
        """Whether the coordinates are known to be sorted and free of repeats."""
        return self._is_coalesced

    def coalesce(self) -> SparseTensor:
        """Sort the coordinates, and add up the values of any that repeat."""
        if self._is_coalesced:
            return self
        coordinates, places = self._coordinates.unique(return_inverse=True, dim=1)
        entries = self._entries.new_zeros(coordinates.size(1)).index_add(0, places, self._entries)
        return _sparse(coordinates, entries, self._shape, True)

    def indices(self) -> Tensor:
        return self._only_if_coalesced("indices", self._coordinates)

    def values(self) -> Tensor:
        return self._only_if_coalesced("values", self._entries)

    def _only_if_coalesced(self, name: str, part: Tensor) -> Tensor:
        if not self._is_coalesced:
            raise RuntimeError(f"Cannot get {name} on an uncoalesced tensor, please call .coalesce() first.")
        return part

    def _indices(self) -> Tensor:
        return self._coordinates

    def _values(self) -> Tensor:
        return self._entries

    def _nnz(self) -> int:
        return len(self._entries)

    def detach(self) -> Tensor:
        return self  # it has no history, and cannot be written to

    def to_sparse(self) -> Tensor:
        return self

    def to_dense(self) -> Tensor:
        if not self._shape:
            return self._entries.sum(dtype=self.dtype)
        return self._entries.new_zeros(self._shape).index_put_(list(self._coordinates), self._entries, True)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _sparse, (self._coordinates, self._entries, tuple(self._shape), self._is_coalesced)

    def __deepcopy__(self, memo: dict[Any, Any]) -> Tensor:
        return _sparse(*copy.deepcopy(self.__reduce_ex__(2)[1], memo))

    def __repr__(self) -> str:
        parts = []
        for name, part in (("indices", self._coordinates), ("values", self._entries)):
            text = printing.format_values(part._array, printing.INDENT + len(f"{name}=tensor("))
            parts.append(f"{name}=tensor({text}{'' if part.numel() else f', size={tuple(part.shape)}'})")
        notes = [
            f"size={tuple(self._shape)}",
            f"nnz={self._nnz()}",
            *printing.dtype_note(self),
            f"layout={self.layout}",
        ]
        return printing.with_notes(
            "tensor(" + f",\n{' ' * printing.INDENT}".join(parts), notes, on_new_line=True
        )


def _sparse(coordinates: Tensor, entries: Tensor, shape: Shape, is_coalesced: bool) -> SparseTensor:
    if entries.requires_grad or entries.is_cuda:
        _refuse("gradients or GPUs for them")
    tensor = object.__new__(SparseTensor)
    tensor._coordinates, tensor._entries, tensor._shape = coordinates, entries, Size(shape)
    tensor._is_coalesced, tensor._device, tensor._counter = is_coalesced, entries._device, VersionCounter()
    tensor._requires_grad, tensor._node, tensor._view, tensor._grad = False, None, None, None
    return tensor


def to_sparse(dense: Tensor) -> SparseTensor:
    return _sparse(dense.nonzero().t().contiguous(), dense.masked_select(dense != 0), dense.shape, True)


def sparse_zeros(shape: Shape, kind: dtypes.dtype, options: Options) -> SparseTensor:
    if options.get("out") is not None or options.get("pin_memory"):
        _refuse("out= or pin_memory= for them")
    check_not_negative(shape)
    entries = wrap(np.zeros(0, kind._numpy)).to(device=options.get("device"))
    entries.requires_grad_(bool(options.get("requires_grad")))
    return _sparse(wrap(np.zeros((len(shape), 0), np.int64)), entries, shape, True)


@op
def sparse_coo_tensor(
    indices: Any,
    values: Any,
    size: Sequence[int] | None = None,
    *,
    dtype: dtype | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> SparseTensor:
    """`indices` has one row for each dimension and one column for each value. They are always checked.

    >>> torch.sparse_coo_tensor([[0, 1], [1, 0]], [5, 6], (2, 2), check_invariants=True).to_dense().tolist()
    [[0, 5], [6, 0]]
    """
    if check_invariants is None:
        warn(
            "Sparse invariant checks are implicitly disabled in PyTorch. Pass check_invariants=True.",
            once=True,
        )
    coordinates = indices.long() if isinstance(indices, Tensor) else wrap(read_data(indices, dtypes.int64))
    entries = (values if isinstance(values, Tensor) else wrap(read_data(values, dtype))).to(
        device=device, dtype=dtype
    )
    if entries.ndim > 1 or requires_grad:
        _refuse("gradients or dense dimensions for them")
    if coordinates.ndim != 2 or entries.shape != coordinates.shape[1:]:
        raise RuntimeError(
            f"indices must have one row for each dimension and one column for each value, but their shape is "
            f"{list(coordinates.shape)} and that of values is {list(entries.shape)}."
        )
    least = tuple((coordinates._array.max(1, initial=-1) + 1).tolist())
    shape = least if size is None else read_ints("sparse_coo_tensor", (size,))
    if (
        len(shape) != len(least)
        or any(n < m for n, m in zip(shape, least, strict=True))
        or (coordinates < 0).any()
    ):
        raise RuntimeError(
            f"size is inconsistent with indices: each must lie from 0 up to the sizes {list(shape)}."
        )
    return _sparse(coordinates, entries, shape, len(entries) < 2)
