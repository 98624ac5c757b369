"""The watcher, hooked into tinytorch."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.core.grad_mode import mode
from tinytorch.graph.node import edge_to
from tinytorch.nn import Module, Parameter
from tinytorch.nn._hooks import call_with_hooks
from tinytorch.observe.watch import models, names
from tinytorch.observe.watch.watcher import Watcher
from tinytorch.tensors import Tensor


class Tinytorch:
    tensor, parameter, module = Tensor, Parameter, Module

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._names: dict[str, str] = {}

    def start(self) -> None:
        mode.watcher = self

    def stop(self) -> None:
        mode.watcher = None

    # What the engine calls

    def call(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if name == "set_grad" and args[1] is None:
            self._aside(self._watcher.drop_grad, args[0], sys._getframe(2))
            args[0]._grad = None
            return None
        usual = self._names.get(name) or self._names.setdefault(name, names.usual_name(name))
        mode.watcher = None
        try:
            return self._watcher.call(self, usual, function, args, kwargs)
        finally:
            mode.watcher = self

    def layer(self, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        watcher = self._watcher
        is_entered = self._aside(watcher.enter, module, args, sys._getframe(2))
        is_whole = is_entered and watcher.layer is not None and models.is_one_call(watcher.layer)
        mode.watcher = self if is_entered and not is_whole else None
        try:
            result = call_with_hooks(module, args, kwargs)
            if is_whole:
                self._aside(watcher.note_whole_layer, module, (*args, *kwargs.values()), result)
            return result
        finally:
            if is_entered:
                self._aside(watcher.leave)
            mode.watcher = self

    def step(self, optimizer: Any, update: Callable[[], None]) -> None:
        self._aside(self._watcher.stepped, optimizer, sys._getframe(2))
        mode.watcher = None
        try:
            update()
        finally:
            mode.watcher = self

    def new_parameter(self, parameter: Any) -> None:
        self._aside(self._watcher.new_parameter, parameter, sys._getframe(1))

    def new_member(self, module: Any) -> None:
        self._aside(self._watcher.new_member, module, sys._getframe(1))

    def new_optimizer(self, optimizer: Any) -> None:
        if record := self._aside(self._watcher.optimizer_of, optimizer, sys._getframe(1)):
            self._aside(self._watcher.give_to, record, optimizer.param_groups[-1]["params"])

    def _aside(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Take notes, without being told of our own calls, and without raising."""
        mode.watcher = None
        try:
            return function(self, *arguments)
        except Exception as error:
            self._watcher.listener.on_fault(error)
        finally:
            mode.watcher = self

    # What the watcher asks

    def is_recording(self) -> bool:
        return mode.recording

    def values(self, tensor: Tensor) -> Array:
        return tensor._array.astype(np.float64)

    def is_finite(self, tensor: Tensor) -> bool:
        if tensor.is_sparse or tensor._array.dtype.kind != "f":
            return True
        array = tensor._array
        return math.isfinite(array.item()) if array.size == 1 else bool(np.isfinite(array).all())

    def memory_of(self, tensor: Tensor) -> int:
        return id(tensor._counter)

    def leaves_behind(self, roots: list[Tensor]) -> list[Tensor]:
        edges, seen, leaves = list(map(edge_to, roots)), {None}, []
        for edge in edges:
            if edge.node not in seen:
                seen.add(edge.node)  # type: ignore[arg-type]
                edges += edge.node.edges  # type: ignore[union-attr]
                if edge.leaf is not None and edge.leaf._requires_grad:
                    leaves.append(edge.leaf)
        return leaves
