"""Asking Python who holds an object. That is slow, so it is done once, when a rule has cause."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable, Sized
from typing import Any


def size_of_holder(item: Any, least: int) -> Callable[[], int] | None:
    """A way to measure the long list or dict that holds `item`, alone or inside a small record."""
    level = [item]
    for _ in range(2):
        found = [each for each in gc.get_referrers(*level) if isinstance(each, list | tuple | dict | deque)]
        holders = [each for each in found if each is not level and not _is_namespace(each)]
        for holder in holders:
            if len(holder) >= least and not isinstance(holder, tuple):
                return holder.__len__
        level = holders
    return None


def _is_namespace(holder: Sized) -> bool:
    return isinstance(holder, dict) and "__builtins__" in holder


def is_held_by(item: Any, class_name: str) -> bool:
    """Whether an object of a class with this name has `item` as an attribute."""
    owners = gc.get_referrers(item)
    owners += gc.get_referrers(
        *[each for each in owners if isinstance(each, dict) and not _is_namespace(each)]
    )
    return any(type(owner).__name__ == class_name for owner in owners)
