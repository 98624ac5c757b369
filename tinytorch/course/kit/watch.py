"""Seeing how an answer was reached, for exercises that ask for a method and not only for a result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from tinytorch.course.kit.attempt import call
from tinytorch.course.kit.library import is_students
from tinytorch.course.kit.verdict import Wrong


@dataclass
class Seen:
    calls: list[str] = field(default_factory=list)  # the names of the library's functions, as they began
    lines: int = 0  # how many of the student's lines ran, counting each time round a loop
    returned: list[Any] = field(default_factory=list)  # by the student's own functions

    def ran(self, *names: str) -> bool:
        """Whether any of these functions or methods ran, at any depth."""
        return not set(names).isdisjoint(self.calls)

    def require_autograd(self) -> None:
        if not self.ran("backward", "grad"):
            raise Wrong("The numbers are right, but no backward pass ran. Let autograd find them.")


@contextmanager
def watching(*, until: str = "") -> Iterator[Seen]:
    """Note what runs inside the block. That is slow, so watch a long loop only `until`, say, "backward"."""
    seen = Seen()

    def module(frame: FrameType) -> str:
        return str(frame.f_globals.get("__name__"))

    def count_line(frame: FrameType, event: str, value: Any) -> Any:
        if event == "line":
            seen.lines += 1
        elif event == "return":
            seen.returned.append(value)
        return count_line

    def enter(frame: FrameType, event: str, value: Any) -> Any:
        package, name = module(frame).partition(".")[0], frame.f_code.co_name
        if is_students(package):
            return count_line
        # `grad` is a function of autograd's, but also the attribute that anyone may read.
        if package in ("torch", "tinytorch") and (name != "grad" or ".autograd" in module(frame)):
            seen.calls.append(name)
            if name == until:
                stop()
        return None

    def enter_compiled(frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and is_students(module(frame).partition(".")[0]):
            seen.calls.append(function.__name__)

    def stop() -> None:
        sys.settrace(tracer)
        if compiled:
            sys.setprofile(None)

    tracer, profiler = sys.gettrace(), sys.getprofile()
    compiled = profiler is None and getattr(sys.modules.get("torch"), "__name__", "") == "torch"
    sys.settrace(enter)
    if compiled:  # most of real PyTorch is, and only a profiler is told of those calls
        sys.setprofile(enter_compiled)
    try:
        yield seen
    finally:
        stop()


def loops(function: Any, small: tuple[Any, ...], large: tuple[Any, ...]) -> bool:
    """Whether more of the student's Python runs for the `large` arguments. Make those 10 or so larger."""
    lines = []
    for args in (small, large):
        with watching() as seen:
            call(function, *args)
        lines.append(seen.lines)
    return lines[1] > lines[0] + 5
