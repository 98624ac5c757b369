"""What an operation leaves behind: a node, with one edge back to each of its inputs.

An operation computes its result, calls `record`, and gives the node one formula for each input:

    result = elementwise(np.multiply, input, other)
    if node := record("MulBackward0", result, input, other):
        node.derivative(input, lambda grad, other: grad * other, other)
        node.derivative(other, lambda grad, input: grad * input, input)

A formula turns the gradient of the result into the gradient of one input. The arguments after it are
saved, checked for later writes, and freed by backward. Formulas are ordinary tensor code, so they can be
recorded in turn: that is all there is to second derivatives.

A gradient travels from node to node, so an edge ends at the node that made the input. No operation made a
leaf, so it gets a stand-in, called AccumulateGrad.
"""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar, TypeVarTuple

from tinytorch.core.grad_mode import mode
from tinytorch.core.source import Line, user_line
from tinytorch.graph import errors
from tinytorch.graph.saved import Saved
from tinytorch.graph.tensor_base import AnyTensor, TensorBase

T = TypeVar("T", bound=TensorBase)
Ts = TypeVarTuple("Ts")

_clock = itertools.count()


def record(label: str, result: TensorBase, *inputs: object) -> Node | None:
    """Give `result` a node, if grad mode is on and any input needs a gradient. Otherwise return None."""
    if not (mode.recording and _any_requires_grad(inputs)):
        return None
    array = result._array
    if array.dtype.kind != "f":  # only floats have gradients
        return None
    # This is `Node.attach`, written out because every operation comes through here.
    node = result._node = Node(label, user_line(3))
    node.results.append((array.shape, array.dtype, result._device))
    result._requires_grad = True
    return node


class Edge:
    """Leads to the node that made an input, and holds the formula for that input's gradient."""

    __slots__ = ("formula", "leaf", "node", "output", "saved")

    def __init__(self, input: AnyTensor, formula: Any = None) -> None:
        self.formula, self.leaf = formula, None
        self.saved: tuple[Saved, ...] = ()  # the formula's arguments, after the gradient
        if input._view is not None:
            input._refresh()  # a write to its base may have given it a new history
        self.node: Node | None = input._node  # None if the input needs no gradient
        self.output: int = input._output  # which of that node's results the input is
        if self.node is None and input._requires_grad:  # a leaf
            if input._accumulator is None:
                input._accumulator = accumulator_for(input)
            self.node, self.leaf = input._accumulator, input  # the graph keeps its leaves alive


NOWHERE = object.__new__(Edge)  # the edge for an input that needs no gradient
NOWHERE.node, NOWHERE.output, NOWHERE.formula, NOWHERE.saved, NOWHERE.leaf = None, 0, None, (), None


class Node:
    """A tensor's `grad_fn`. Programs may use `name()`, `next_functions` and `variable`, and no more."""

    __slots__ = ("__weakref__", "edges", "freed_at", "hooks", "label", "leaf", "made_at", "priority",
                 "results", "retained", "saved")  # fmt: skip

    def __init__(self, label: str, made_at: Line | None) -> None:
        self.label = label  # such as "MulBackward0"
        self.made_at = made_at  # these two are lines of the user's program, for errors to quote
        self.freed_at: Line | None = None
        self.priority = -next(_clock)  # the lowest runs first, which is the youngest
        self.edges: list[Edge] = []  # one for each input, in order
        self.saved: tuple[Saved, ...] = ()  # all that those edges saved
        self.results: list[tuple[Any, ...]] = []  # the shape, NumPy dtype and device of each result
        self.hooks: dict[object, tuple[int, Callable[[AnyTensor], AnyTensor]]] | None = None
        self.retained: dict[int, weakref.ref[TensorBase]] | None = None  # results that called `retain_grad()`
        self.leaf: weakref.ref[AnyTensor] | None = None  # only for a node that stands for a leaf

    # The forward pass

    def derivative(self, input: T | float | None, formula: Callable[[T, *Ts], T], *saved: *Ts) -> None:
        """Add the edge to the next input. Nothing is saved for an input that needs no gradient."""
        if not isinstance(input, TensorBase) or not (input._requires_grad or input._view):
            self.edges.append(NOWHERE)
            return
        edge = Edge(input, formula)
        self.edges.append(edge)
        if saved and edge.node:
            for value in saved:
                edge.saved += (Saved(value, self),)
            self.saved += edge.saved

    def attach(self, result: TensorBase, output: int = 0) -> None:
        """Make this node the `grad_fn` of `result`."""
        result._node, result._output, result._requires_grad = self, output, True
        if output == len(self.results):
            self.results.append((result._array.shape, result._array.dtype, result._device))

    # The backward pass

    def run(self, grads: list[AnyTensor], wanted: Container[Node | None]) -> list[AnyTensor]:
        """From the gradient of each result, the gradient for each edge that leads to a wanted node."""
        if self.saved:
            self.check_saved()
        grad = grads[0]  # a plain node has one result. For more, see JointNode
        outgoing: list[AnyTensor] = []
        for edge in self.edges:
            if grad is None or edge.node not in wanted:
                outgoing.append(None)
            elif not edge.saved:
                outgoing.append(edge.formula(grad))
            else:
                arguments = [grad]
                for saved in edge.saved:
                    arguments.append(saved.as_result_of(self) if saved.is_result else saved.value)
                outgoing.append(edge.formula(*arguments))
        return outgoing

    def check_saved(self) -> None:
        """Refuse to go on with a value that has been freed, or written to since it was saved."""
        for saved in self.saved:
            if saved.is_freed:
                raise errors.second_backward(self)
            if saved.counter.version != saved.version:
                raise errors.modified_in_place(self, saved)
            if saved.made_by_node and saved.value._node is None:
                raise errors.detached_in_place(self)

    def free(self, line: Line) -> None:
        """Let go of the saved tensors, which is where nearly all of a graph's memory is."""
        self.freed_at = line
        for saved in self.saved:
            saved.is_freed = True
            if saved.shape is not None:
                saved.value = None

    # What a program sees of a `grad_fn`. Autograd itself needs none of this.

    def name(self) -> str:
        is_special = self.label in ("AccumulateGrad", "CopyBackwards", "CopySlices")
        return f"torch::autograd::{self.label}" if is_special else self.label

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        return tuple((edge.node and edge.node.shown(), edge.output) for edge in self.edges)

    @property
    def variable(self) -> AnyTensor:
        if self.leaf is None:
            raise AttributeError(f"{self.label} has no variable: only AccumulateGrad stands for a tensor.")
        return self.leaf()

    def shown(self) -> Node:
        """Programs read a node's name off its class, so one that is handed out gets such a class."""
        if type(self).__name__ != self.label:
            base: Any = type(self)
            self.__class__ = _class_named(self.label, base)
        return self

    def __repr__(self) -> str:
        return f"<{self.label} object at {id(self):#x}>"


@functools.cache
def _class_named(name: str, base: Any) -> Any:
    return type(name, (base,), {"__slots__": (), "__module__": "builtins"})


class JointNode(Node):
    """A node with one rule for all its inputs, and any number of results: `split`, or a custom Function."""

    __slots__ = ("rule",)
    rule: Callable[[list[AnyTensor]], Sequence[AnyTensor]]

    def connect(self, inputs: Sequence[TensorBase]) -> None:
        self.edges += map(Edge, inputs)

    def run(self, grads: list[AnyTensor], wanted: Container[Node | None]) -> list[AnyTensor]:
        pairs = zip(self.edges, self.rule(grads), strict=True)
        return [grad if edge.node in wanted else None for edge, grad in pairs]


def accumulator_for(leaf: TensorBase) -> Node:
    """A node that stands for a leaf. What arrives there is added to the leaf's `.grad`."""
    node = Node("AccumulateGrad", None)
    node.leaf = weakref.ref(leaf)  # the leaf holds this node, so the node must not hold the leaf
    node.priority = -node.priority - 2**62  # lower than any operation's, so it runs as soon as it can
    node.results.append((leaf._array.shape, leaf._array.dtype, leaf._device))
    return node


def node_of(tensor: AnyTensor) -> Node | None:
    """The node that the gradient of `tensor` should be sent to."""
    return Edge(tensor).node


def should_record(*inputs: object) -> bool:
    """The question that `record` asks, for code that must know before it has a result."""
    return mode.recording and _any_requires_grad(inputs)


def _any_requires_grad(inputs: tuple[object, ...]) -> bool:
    for input in inputs:
        if isinstance(input, TensorBase) and (
            input._requires_grad or (input._view is not None and input._view.base._requires_grad)
        ):
            return True
    return False


def named(label: str, result: T) -> T:
    """Give an operation that is built from others PyTorch's name. `result` must be newly made."""
    if result._node is not None:
        result._node.label = label
    return result
