"""The classes and functions that the user has vouched for, so that a safe load may call them too."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Allowed = Callable[..., Any] | tuple[Callable[..., Any], str]  # alone, or with the name that a file uses

_allowed: list[Allowed] = []


def add_safe_globals(safe_globals: Iterable[Allowed]) -> None:
    """Let `load` rebuild these without `weights_only=False`. A file may then call them as it likes."""
    for entry in list(safe_globals):
        _name_and_value(entry)
        if entry not in _allowed:
            _allowed.append(entry)


def get_safe_globals() -> list[Allowed]:
    return list(_allowed)


def clear_safe_globals() -> None:
    _allowed.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Allowed]) -> Iterator[None]:
    """`add_safe_globals`, for a `with` block."""
    added = [entry for entry in safe_globals if entry not in _allowed]
    try:
        add_safe_globals(added)
        yield
    finally:
        _allowed[:] = [entry for entry in _allowed if entry not in added]


def vouched_for() -> dict[str, Any]:
    return dict(map(_name_and_value, _allowed))


def _name_and_value(entry: Any) -> tuple[str, Any]:
    if isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], str):
        return entry[1], entry[0]
    if not hasattr(entry, "__qualname__"):
        raise TypeError(f"A safe global is a class or a function, or one with its name, not {entry!r}.")
    return f"{entry.__module__}.{entry.__qualname__}", entry
