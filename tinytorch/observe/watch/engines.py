"""Hooking a watcher into whichever engines the program uses, and noticing what stayed out of its sight."""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from tinytorch.observe.watch.ours import Tinytorch
from tinytorch.observe.watch.watcher import Watcher


def _has_pytorch() -> bool:
    return getattr(sys.modules.get("torch"), "__name__", "") == "torch"  # it may stand for tinytorch


def _childrens_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


class Engines:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._ours = watcher, Tinytorch(watcher)
        self._pytorch: Any = None

    def start(self) -> None:
        if self._pytorch is None and _has_pytorch():
            self._pytorch = importlib.import_module("tinytorch.observe.watch.pytorch").PyTorch(self._watcher)
        self._children_before = _childrens_time()
        self._ours.start()
        if self._pytorch:
            self._pytorch.start()

    def stop(self) -> None:
        self._ours.stop()
        self._watcher.lines.stop()
        unseen = self._watcher.unseen
        if self._pytorch:
            self._pytorch.stop()
            if self._pytorch.has_compiled():
                unseen.add("code under torch.compile")
        elif _has_pytorch():
            unseen.add("PyTorch, which was imported only after the watch began")
        workers: list[Any] = getattr(sys.modules.get("multiprocessing"), "active_children", list)()
        if workers or _childrens_time() > self._children_before + 0.02:
            unseen.add("other processes")
