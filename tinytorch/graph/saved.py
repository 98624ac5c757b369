"""Values that an operation keeps for its derivative: `a * b` needs `b` to find the gradient of `a`.

A saved tensor is not a copy. It is the very memory that the forward pass used, so it is in one of three
states: live, stale (written to since), or freed (by a backward pass, to give the memory back).
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from tinytorch.core.grad_mode import mode
from tinytorch.core.shapes import Shape
from tinytorch.core.versions import new_counter
from tinytorch.graph.tensor_base import AnyTensor, TensorBase

if TYPE_CHECKING:
    from tinytorch.graph.node import Node

_NEVER_WRITTEN = new_counter()  # stands in for the counter of a Python number


class Saved:
    """One value, and what is needed to tell later whether it can still be trusted."""

    __slots__ = ("counter", "is_freed", "is_result", "made_by_node", "shape", "value", "version")

    version: int  # of its counter, when it was saved
    shape: Shape | None  # None for a Python number
    is_result: bool  # the node's own result, which `exp` saves, rather than one of its inputs
    made_by_node: bool  # it had a history then, so that a later `detach_()` can be noticed

    def __init__(self, value: AnyTensor, node: Node) -> None:
        self.value, self.is_freed, self.made_by_node = value, False, False
        if not isinstance(value, TensorBase):
            self.counter, self.version, self.shape, self.is_result = _NEVER_WRITTEN, 0, None, False
            return
        counter = self.counter = value._counter
        if counter.is_inference:
            raise RuntimeError(
                "Inference tensors cannot be saved for backward. This one was made under "
                "inference_mode(): use a .clone() of it, or make it under no_grad()."
            )
        self.version, counter.was_saved = counter.version, True
        self.shape, self.is_result = value._array.shape, value._node is node
        if self.is_result:  # it holds the node. If the node held it too, each would keep the other alive
            self.value = self.value._detached()
            self.value._output = value._output
        else:
            self.made_by_node = value._node is not None

    def as_result_of(self, node: Node) -> AnyTensor:
        """A saved result. While recording it gets its node back, for a second derivative to flow through."""
        if not mode.recording:
            return self.value
        result = self.value._detached()
        node.attach(result, self.value._output)
        return result

    def state(self) -> Literal["live", "stale", "freed"]:
        if self.is_freed:
            return "freed"
        return "live" if self.counter.version == self.version else "stale"
