"""The watcher, hooked into real PyTorch. This file is imported only after that has been.

A `TorchFunctionMode` is told of every call, and global hooks of modules and optimizers tell of the rest.
"""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from tinytorch.core.arrays import Array
from tinytorch.observe.watch import models, names
from tinytorch.observe.watch.watcher import Watcher

torch: Any = sys.modules["torch"]

_GETTERS = {"grad": "get_grad", "data": "data", "T": "t", "mT": "t", "is_leaf": "is_leaf"}
_SETTERS = {"grad": "set_grad", "data": "set_data", "requires_grad": "requires_grad_"}
_QUESTIONS = {
    "size",
    "dim",
    "numel",
    "len",
    "hash",
    "stride",
    "is_floating_point",
    "is_complex",
    "is_contiguous",
}
_is_compiling = torch.compiler.is_dynamo_compiling


def _name_of(function: Any) -> str:
    """ "" for what tells us nothing."""
    name = getattr(function, "__name__", "")
    if name in ("__get__", "__set__"):
        attribute = getattr(function.__self__, "__name__", "")
        return (_GETTERS if name == "__get__" else _SETTERS).get(attribute, "")
    name = names.usual_name(name)
    return "" if name in _QUESTIONS or name.startswith("_") else name


class PyTorch(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    tensor, parameter, module = torch.Tensor, torch.nn.Parameter, torch.nn.Module

    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self._watcher, self._thread = watcher, threading.get_ident()
        self._names: dict[Any, str] = {}
        self._handles: list[Any] = []
        self._is_busy = False  # inside one call, or taking notes
        self._away_for: Any = None  # the module or optimizer whose inner calls we stay out of
        self._is_on_stack = False
        self._running: list[Any] = []

    def start(self) -> None:
        modules, optimizers = torch.nn.modules.module, sys.modules["torch.optim.optimizer"]
        self._handles = [
            modules.register_module_forward_pre_hook(self._before_module),
            modules.register_module_forward_hook(self._after_module, always_call=True),
            modules.register_module_parameter_registration_hook(self._on_parameter),
            modules.register_module_module_registration_hook(self._on_member),
            optimizers.register_optimizer_step_pre_hook(self._before_step),
            optimizers.register_optimizer_step_post_hook(self._after_step),
        ]
        self._come_back()

    def stop(self) -> None:
        for handle in self._handles:
            handle.remove()
        others = []
        while self._is_on_stack and torch._C._len_torch_function_stack():
            if (top := torch._C._pop_torch_function_stack()) is self:
                break
            others.append(top)  # such as `set_default_device`, which came later and stays
        for other in reversed(others):
            torch._C._push_on_torch_function_stack(other)
        self._is_on_stack, self._away_for, self._running, self._watcher.layer = False, None, [], None

    def has_compiled(self) -> bool:
        counters = getattr(sys.modules.get("torch._dynamo.utils"), "counters", {})
        return bool(counters.get("frames") or counters.get("stats"))

    # What PyTorch calls

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if _is_compiling() or self._is_busy or self._away_for is not None:
            return function(*args, **(kwargs or {}))
        name = self._names.get(function)
        if name is None:
            name = self._names[function] = _name_of(function)
        if not name:
            return function(*args, **kwargs) if kwargs else function(*args)
        if name == "get_grad" and _is_about_to_drop(sys._getframe(1)):
            return function(*args)
        if name == "set_grad" and args[1] is None:
            self._aside(self._watcher.drop_grad, args[0], sys._getframe(1))
            return function(*args)
        if name == "is_leaf":  # the only sign that an optimizer is being made: it asks this of each parameter
            frame = sys._getframe(1)
            optimizer = frame.f_locals.get("self") if frame.f_code.co_name == "add_param_group" else None
            if optimizer is not None and (
                record := self._aside(self._watcher.optimizer_of, optimizer, frame)
            ):
                self._aside(self._watcher.give_to, record, args[:1])
            return function(*args)
        self._is_busy = True
        try:
            return self._watcher.call(self, name, function, args, kwargs or {})
        finally:
            self._is_busy = False

    def _is_ours(self) -> bool:
        if threading.get_ident() != self._thread:
            self._watcher.unseen.add("other threads")
            return False
        return not self._is_busy

    def _before_module(self, module: Any, args: Any) -> None:
        if _is_compiling() or not self._is_ours():
            return
        if self._away_for is not None and not self._running:
            self._come_back()  # a step raised, and its second hook never ran
        if self._away_for is None:
            is_entered = self._aside(self._watcher.enter, module, args, sys._getframe(1))
            self._running.append((module, is_entered))
            if not is_entered or models.is_one_call(self._watcher.layer):  # type: ignore[arg-type]
                self._stay_out_of(module)

    def _after_module(self, module: Any, args: Any, result: Any) -> None:
        if _is_compiling() or not self._is_ours() or not self._running or self._running[-1][0] is not module:
            return
        _, is_entered = self._running.pop()
        if self._away_for is module:
            if is_entered:
                self._aside(self._watcher.note_whole_layer, module, args, result)
            self._come_back()
        if is_entered:
            self._aside(self._watcher.leave)

    def _on_parameter(self, module: Any, name: str, parameter: Any) -> None:
        if not _is_compiling() and self._is_ours() and not torch.nn.parameter.is_lazy(parameter):
            self._aside(self._watcher.new_parameter, parameter, sys._getframe(1))

    def _on_member(self, module: Any, name: str, member: Any) -> None:
        if not _is_compiling() and self._is_ours():
            self._aside(self._watcher.new_member, member, sys._getframe(1))

    def _before_step(self, optimizer: Any, args: Any, kwargs: Any) -> None:
        if _is_compiling() or not self._is_ours() or self._away_for is not None:
            return
        has_closure = any(map(callable, (*args[1:], *kwargs.values())))
        if not has_closure and not self._watcher.places.is_users_file(_file_of_step(type(optimizer))):
            self._stay_out_of(optimizer)

    def _after_step(self, optimizer: Any, args: Any, kwargs: Any) -> None:
        if not _is_compiling() and self._is_ours():
            self._aside(self._watcher.stepped, optimizer, sys._getframe(1))
            if self._away_for is optimizer:
                self._come_back()

    def _stay_out_of(self, owner: Any) -> None:
        self._away_for = owner
        if torch.overrides._get_current_function_mode() is self:
            torch._C._pop_torch_function_stack()
            self._is_on_stack = False

    def _come_back(self) -> None:
        self._away_for = None
        if not self._is_on_stack:
            torch._C._push_on_torch_function_stack(self)
            self._is_on_stack = True

    def _aside(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Take notes, without being told of our own calls, and without raising."""
        try:
            with torch._C.DisableTorchFunction():
                return function(self, *arguments)
        except Exception as error:
            self._watcher.listener.on_fault(error)

    # What the watcher asks

    def is_recording(self) -> bool:
        return bool(torch.is_grad_enabled())

    def values(self, tensor: Any) -> Array:
        with torch._C.DisableTorchFunction():
            # A copy, because `numpy()` would forbid the program to resize the original.
            array: Array = tensor.detach().to_dense().to("cpu", torch.float64, copy=True).numpy()
        return array

    def is_finite(self, tensor: Any) -> bool:
        if not tensor.is_floating_point() or tensor.layout is not torch.strided or tensor.is_meta:
            return True
        if torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            return True
        if not tensor.ndim:
            return math.isfinite(tensor.item())
        tensor = tensor.detach()
        return math.isfinite(tensor.sum().item()) or bool(tensor.isfinite().all())

    def memory_of(self, tensor: Any) -> int:
        return int(tensor.data_ptr()) if tensor.layout is torch.strided else 0

    def leaves_behind(self, roots: list[Any]) -> list[Any]:
        leaves = [root for root in roots if root.grad_fn is None]
        nodes, seen = [(root.grad_fn, 0) for root in roots], {None}
        for node, _ in nodes:
            if node not in seen:
                seen.add(node)
                if following := node.next_functions:
                    nodes += following
                elif (leaf := getattr(node, "variable", None)) is not None and leaf.requires_grad:
                    leaves.append(leaf)
        return leaves


def _is_about_to_drop(frame: FrameType) -> bool:
    return frame.f_code.co_name == "zero_grad" and frame.f_locals.get("set_to_none") is True


def _file_of_step(kind: type) -> str:
    return str(getattr(sys.modules.get(kind.__module__), "__file__", None) or "<unknown>")
