"""All that a tensor remembers. `Tensor` is built on `TensorBase`, and adds the operations but no state.

"Variable" is PyTorch's old word for a tensor with a history, which you still meet in its errors. Wherever you
see `isinstance(x, TensorBase)`, read "x is a tensor".
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tinytorch.core.arrays import Array
from tinytorch.core.devices import device
from tinytorch.core.versions import VersionCounter

if TYPE_CHECKING:
    from tinytorch.graph.node import Node

AnyTensor = Any  # `Tensor` is built on this package, so it cannot be named here


@dataclass(slots=True)
class View:
    """What ties a view to the tensor whose memory it shows."""

    base: AnyTensor  # never a view itself
    version: int  # the version at which the view's node was known to be right
    restriction: str | None  # why autograd cannot follow a write to it, if it cannot


class TensorBase:
    __slots__ = ("__dict__", "__weakref__", "_accumulator", "_array", "_counter", "_device", "_grad",
                 "_node", "_offset", "_output", "_requires_grad", "_storage", "_view")  # fmt: skip

    # The numbers
    _array: Array
    _storage: Array | None  # the flat memory under `_array`, or None until someone asks for it
    _offset: int  # the slot of `_storage` that holds the first element
    _device: device
    _counter: VersionCounter  # counts the writes to that memory
    _view: View | None  # None unless this is a view

    # The history
    _requires_grad: bool
    _node: Node | None  # the operation that made this tensor. A leaf has none.
    _output: int  # which of that operation's results this is
    _grad: AnyTensor
    _accumulator: Node | None  # the node that stands for a leaf, once it has been used
