"""How a shape is laid over flat memory.

Element (i, j, ...) of a tensor is at slot `offset + i * strides[0] + j * strides[1] + ...` of its storage.
A view is nothing but another shape, other strides and another offset over the same storage.
"""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.core.shapes import Shape


class Geometry(NamedTuple):
    shape: Shape
    strides: Shape  # in elements, where NumPy counts bytes
    offset: int = 0

    def end(self) -> int:
        """One past the last slot in use."""
        if 0 in self.shape:
            return 0
        return self.offset + 1 + sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True))

    def may_overlap(self) -> bool:
        """Whether two elements could share a slot, as they do after `expand`."""
        reach = 1
        for step, size in sorted(zip(self.strides, self.shape, strict=True)):
            if size > 1 and step < reach:
                return True
            reach += (size - 1) * step
        return False

    def is_dense(self) -> bool:
        """Whether the elements fill a stretch of memory, in whatever order, with no gaps."""
        return not self.may_overlap() and self.end() - self.offset == math.prod(self.shape)

    def over(self, storage: Array) -> Array:
        """The array that reads the flat `storage` this way. Nothing is copied."""
        size = storage.itemsize
        start = 0 if 0 in self.shape else self.offset * size
        try:
            return np.ndarray(
                self.shape, storage.dtype, storage, start, [step * size for step in self.strides]
            )
        except (ValueError, TypeError):
            raise RuntimeError(
                f"sizes {list(self.shape)}, strides {list(self.strides)} and storage offset {self.offset} "
                f"are too large, or out of bounds for storage of {storage.size} elements."
            ) from None


@functools.lru_cache(maxsize=256)
def contiguous_strides(shape: Shape) -> Shape:
    """Row after row: a step along a dimension skips all the elements of the dimensions after it."""
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= size or 1
    return tuple(strides[::-1])


def view_strides(old: Geometry, shape: Shape) -> Shape | None:
    """Strides that read the same elements in the same order under a new shape, or None if none can.

    Neighbouring dimensions that are evenly spaced in memory form one run. A view may cut a run up in
    any way, but no dimension of it can reach across two runs.
    """
    if 0 in shape or not old.shape:
        return old.strides if shape == old.shape else contiguous_strides(shape)
    runs = [(1, old.strides[-1])]  # (length, spacing), innermost first
    for size, step in zip(old.shape[::-1], old.strides[::-1], strict=True):
        length, spacing = runs[-1]
        if size == 1 or step == length * spacing:
            runs[-1] = (length * size, spacing)
        else:
            runs.append((size, step))
    sizes, strides = list(shape), []
    for length, spacing in runs:
        covered = 1
        while sizes and (covered < length or sizes[-1] == 1):
            strides.append(covered * spacing)
            covered *= sizes.pop()
        if covered != length:
            return None
    return tuple(strides[::-1])


class _NamedConstant:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> Any:
        return self._name  # copies and pickles refer to the constant below


class layout(_NamedConstant):
    """How elements are stored: all of them, found by strides, or only the non-zero ones, with coordinates."""


class memory_format(_NamedConstant):
    """In what order a copy lays out its dimensions."""


strided = layout("strided")
sparse_coo = layout("sparse_coo")
contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
