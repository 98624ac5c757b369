"""The questions that differ from one engine to the other. All else is asked through PyTorch's public API."""

from __future__ import annotations

import contextlib
import random
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from tinytorch.core.source import Line
from tinytorch.observe.records import State
from tinytorch.observe.values import Array, Shape

Tensor = Any  # of either engine
Handle = Any  # an engine's own node
End = tuple[Handle, int]  # a node or None, and one of its results
Gradients = Sequence[Tensor | None]
OnStep = Callable[[Handle, Gradients, Gradients], None]  # a node, what it got, and what it sent


class Held(NamedTuple):
    """One thing that a node saved."""

    role: str  # what the formula calls it
    state: State
    value: Any = None  # a tensor or a number, unless it is gone
    memory: Hashable = None  # see `Reader.memory`
    shape: Shape | None = None
    is_result: bool = False


class Reader(Protocol):
    @property
    def library(self) -> Any:
        """The module that the student calls `torch`."""

    def array(self, tensor: Tensor) -> Array:
        """The values, perhaps not copied."""

    def memory(self, tensor: Tensor) -> Hashable:
        """The same for tensors that share their memory."""

    def end(self, tensor: Tensor) -> End:
        """Where the tensor's gradient arrives."""

    def edges(self, node: Handle) -> Sequence[End]:
        """One for each input."""

    def leaf(self, node: Handle) -> Tensor | None:
        """The tensor that the node stands for, if it is no operation."""

    def label(self, node: Handle) -> str: ...

    def clock(self, node: Handle) -> int:
        """Higher for a node that was made later."""

    def shapes(self, node: Handle) -> list[Shape]:
        """Of each result."""

    def held(self, node: Handle) -> list[Held]: ...

    def lines(self, node: Handle) -> tuple[Line | None, Line | None]:
        """The student's lines that made the node and that freed it, where they are known."""

    def cut_behind(self, tensor: Tensor) -> str:
        """Where and how a tensor with no graph lost it, or "" if that is not known."""

    def has_hooks(self, node: Handle, result: Tensor | None) -> bool: ...

    def rule(self, node: Handle, position: int, name_of: Callable[[Held], str]) -> str:
        """The formula of one edge, or "" if it cannot be told plainly."""

    def probe(self, node: Handle, grad: Tensor) -> Gradients | None:
        """What the node would send, before broadcasting is undone. None if that might run the user's code."""

    def seed(self, root: Tensor, gradient: Tensor | None) -> Tensor:
        """The gradient that backward starts with. It refuses what backward refuses."""

    def rehearse(self, root: Tensor, seed: Tensor, nodes: Iterable[Handle], on_step: OnStep) -> None:
        """Run the engine's backward pass over `nodes`, but free nothing and change no `.grad`."""

    def streams_restored(self) -> AbstractContextManager[object]: ...

    def record_lines(self) -> Callable[[], None]:
        """Make `lines` known from now on. Returns a function that stops it."""


def reader_for(thing: object) -> Reader | None:
    """For a tensor, a module or the library itself. A reader is loaded only when it is needed."""
    ours, theirs = sys.modules["tinytorch"], sys.modules.get("torch")
    if theirs is not None and theirs is not ours and _belongs(thing, theirs):
        from tinytorch.observe.pytorch_reader import PyTorchReader

        return PyTorchReader(theirs)
    return tinytorch_reader() if _belongs(thing, ours) else None


def tinytorch_reader() -> Reader:
    from tinytorch.observe.tinytorch_reader import TinytorchReader

    return TinytorchReader()


def _belongs(thing: object, library: Any) -> bool:
    return thing is library or isinstance(thing, (library.Tensor, library.nn.Module))


def reader_of(*tensors: object) -> Reader:
    """The reader for these, which must be dense tensors of one engine."""
    readers = []
    for tensor in tensors:
        reader = reader_for(tensor)
        if reader is None or not isinstance(tensor, reader.library.Tensor):
            hint = " item() and float() leave the graph behind." if isinstance(tensor, float) else ""
            raise TypeError(f"Expected a tensor, but got {type(tensor).__name__}.{hint}")
        if tensor.is_sparse:
            raise NotImplementedError("The graph of a sparse tensor cannot be shown. Use to_dense().")
        readers.append(reader)
    if len({type(reader) for reader in readers}) > 1:
        raise TypeError(
            "One of these tensors is tinytorch's and another is PyTorch's, so they share no graph."
        )
    return readers[0]


def from_numpy(array: Array) -> Tensor:
    return sys.modules["tinytorch"].from_numpy(array)


@contextlib.contextmanager
def no_random_draws(reader: Reader) -> Iterator[None]:
    """The user's code may run inside, and draw from the engine's stream, from Python's or from NumPy's."""
    streams = [(random.setstate, random.getstate())]
    if numpy := sys.modules.get("numpy.random"):
        streams.append((numpy.set_state, numpy.get_state(legacy=False)))
    try:
        with reader.streams_restored():
            yield
    finally:
        for restore, state in streams:
            restore(state)
