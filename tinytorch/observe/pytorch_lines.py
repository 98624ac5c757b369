"""Noting the student's lines while real PyTorch runs, which tinytorch does by itself."""

import os
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from tinytorch.core.source import Line, quote
from tinytorch.observe.order import backward_order
from tinytorch.observe.pytorch_reader import FREED_AT, MADE_AT, PyTorchReader
from tinytorch.observe.reader import Handle, Tensor

_OBSERVE = os.path.dirname(__file__)
_VIZ = os.path.join(os.path.dirname(_OBSERVE), "viz")
_running: list[Any] = []  # the one mode, while it is on


def start(reader: PyTorchReader) -> Callable[[], None]:
    """Running the cell again starts no second recording."""
    if not _running:
        recorder = _Recorder(reader)

        class Mode(reader.library.overrides.TorchFunctionMode):  # type: ignore[misc, name-defined]
            def __torch_function__(
                self, function: Any, types: Any, args: Any = (), kwargs: Any = None
            ) -> Any:
                return recorder.call(function, args, kwargs or {})

        _running.append(Mode().__enter__())
    return _stop


def _stop() -> None:
    if _running:
        _running.pop().__exit__(None, None, None)


class _Recorder:
    def __init__(self, reader: PyTorchReader) -> None:
        torch = reader.library
        self._reader, self._tensor = reader, torch.Tensor
        self._clock = getattr(torch.autograd, "_get_sequence_nr", lambda: sys.maxsize)
        self._passes = (torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad)
        self._libraries = tuple(each + os.sep for each in (os.path.dirname(torch.__file__), _OBSERVE, _VIZ))
        self._written: weakref.WeakKeyDictionary[Any, Line] = weakref.WeakKeyDictionary()  # by storage

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if function in self._passes:
            return self._backward(function, args, kwargs)
        if getattr(function, "__name__", "") == "__get__":  # such as `.shape`, but also `.T`
            inputs = []
        else:
            inputs = [each for each in self._tensors([*args, *kwargs.values()]) if not each.is_inference()]
        versions, since = [each._version for each in inputs], self._clock()
        result = function(*args, **kwargs)
        written = [each for each, old in zip(inputs, versions, strict=True) if each._version != old]
        if written or self._clock() != since:
            line = self._user_line()
            for tensor in written:
                if tensor.layout == self._reader.library.strided:
                    self._written[tensor.untyped_storage()] = line
            self._stamp([each.grad_fn for each in (*self._tensors([result]), *written)], since, line)
        return result

    def _tensors(self, values: Any) -> Iterator[Tensor]:
        for value in values:
            if isinstance(value, self._tensor):
                yield value
            elif isinstance(value, list | tuple):
                yield from self._tensors(value)

    def _user_line(self) -> Line:
        frame = sys._getframe()
        while frame.f_code.co_filename.startswith(self._libraries) and frame.f_back:
            frame = frame.f_back
        return frame.f_code, frame.f_lasti

    def _stamp(self, nodes: list[Handle], since: int, line: Line) -> None:
        """One call may have made many nodes."""
        reader = self._reader
        for node in nodes:  # the list grows as we go
            is_new = node is not None and reader.leaf(node) is None and reader.clock(node) >= since
            if is_new and MADE_AT not in node.metadata:
                node.metadata[MADE_AT] = line
                nodes += (earlier for earlier, _ in node.next_functions)

    def _backward(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        roots = [each.grad_fn for each in self._tensors(args[:1]) if each.grad_fn is not None]
        try:
            return function(*args, **kwargs)
        except RuntimeError as error:
            if lines := self._to_blame(str(error), roots):
                error.args = (f"{str(error).rstrip()}\n{lines}", *error.args[1:])
            raise
        finally:
            if not kwargs.get("retain_graph"):
                line = self._user_line()
                for node in backward_order(self._reader, roots):
                    if FREED_AT not in node.metadata and self._first(node, "freed"):
                        node.metadata[FREED_AT] = line

    def _first(self, node: Handle, state: str) -> Any:
        return next((each for each in self._reader.held(node) if each.state == state), None)

    def _to_blame(self, message: str, roots: list[Handle]) -> str:
        state = (
            "stale" if "by an inplace operation" in message else "freed" if "second time" in message else ""
        )
        for node in backward_order(self._reader, roots) if state else ():
            if (held := self._first(node, state)) is None:
                continue
            label, (made_at, freed_at) = self._reader.label(node), self._reader.lines(node)
            if state == "freed":
                lines = {
                    f"{label} was made, and saved what it needs:": made_at,
                    "An earlier backward ran through it, and freed that:": freed_at,
                }
            elif held.value is None:
                lines = {f"{label} saved it:": made_at}
            else:
                lines = {
                    f"{label} saved a tensor of shape {list(held.shape)}:": made_at,
                    "It was overwritten:": self._written.get(held.value.untyped_storage()),
                }
            return "\n".join(f"  {words}\n    {quote(line)}" for words, line in lines.items() if line)
        return ""
