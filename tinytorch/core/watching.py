"""The hook through which `tinytorch diagnose` follows a program. Autograd needs none of this.

While `mode.watcher` is set, whatever the user calls is handed to it. It makes the call, and takes notes.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, Protocol, TypeVar

from tinytorch.core.grad_mode import mode

P = ParamSpec("P")
R = TypeVar("R")


class Watcher(Protocol):
    def call(self, name: str, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
        """An operation. `mode.watcher` is None while it runs."""

    def layer(self, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...

    def step(self, optimizer: Any, update: Callable[[], None]) -> None: ...

    def new_parameter(self, parameter: Any) -> None: ...

    def new_member(self, module: Any) -> None: ...

    def new_optimizer(self, optimizer: Any) -> None: ...


def watched(name: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a function that is no `@op`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            if mode.watcher is None:
                return function(*args, **kwargs)
            return mode.watcher.call(name, function, *args, **kwargs)

        return call

    return decorate


pauses: list[None] = []  # one for each `unwatched` block that is open


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """For what is no part of the user's program although it runs their code, such as a check."""
    pauses.append(None)
    try:
        yield
    finally:
        pauses.pop()
