"""The two ways to use the backward pass: add the gradients to `.grad`, or hand them back.

`y.backward()` gets its `starting_point`, and calls `backward`. `autograd.grad` calls `gradients` instead.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence

import numpy as np

from tinytorch.core.arrays import QUIET
from tinytorch.core.grad_mode import mode
from tinytorch.core.source import Line, user_line, warn
from tinytorch.graph.engine import backward_steps
from tinytorch.graph.node import Edge, Node, node_of
from tinytorch.graph.tensor_base import AnyTensor, TensorBase

Roots = list[tuple[Edge, AnyTensor]]

_accumulating = threading.RLock()  # two threads may run backward into the same leaf


def starting_point(output: AnyTensor, grad: AnyTensor, position: int = 0) -> tuple[Edge, AnyTensor]:
    """The edge to an output's node, and the gradient to start from, which for a single number is 1."""
    array, edge = output._array, Edge(output)
    if grad is not None and grad._array.shape != array.shape:
        raise RuntimeError(
            f"Mismatch in shape: grad_output[{position}] has a shape of {grad.shape} and "
            f"output[{position}] has a shape of {output.shape}. Give one number for each element."
        )
    if edge.node is None:
        raise RuntimeError(
            f"element {position} of tensors does not require grad and does not have a grad_fn. Nothing was "
            "recorded: no input had requires_grad=True, or no_grad(), detach() or item() came in between."
        )
    if grad is None:
        if array.size != 1:
            raise RuntimeError(
                "grad can be implicitly created only for scalar outputs, and this one has shape "
                f"{list(array.shape)}. Reduce it first, as in y.sum().backward(), or pass a gradient."
            )
        grad = output._new(array.copy())
        grad._array.fill(1)
    return edge, grad


def backward(roots: Roots, retain_graph: bool | None, create_graph: bool, inputs: AnyTensor) -> None:
    """Add to the `.grad` of every leaf or, if there are `inputs`, of those alone."""
    targets = None
    if inputs is not None:
        inputs = as_tuple(inputs, "inputs")
        targets = {node for node, _ in _edges_to(inputs)}
        for input in inputs:
            input.retain_grad()
    if create_graph:
        warn(
            "Using backward() with create_graph=True will create a reference cycle: "
            "each leaf holds its .grad, "
            "whose graph holds the leaf. Set .grad to None afterwards, or use autograd.grad().",
            once=True,
        )
    _run(roots, retain_graph, create_graph, targets, True)


def gradients(
    roots: Roots, inputs: Sequence[AnyTensor], retain_graph: bool | None, create_graph: bool
) -> list[AnyTensor]:
    """The gradient of each input, or None for one that the roots do not depend on."""
    edges = _edges_to(inputs)
    arrived = _run(roots, retain_graph, create_graph, {node for node, _ in edges}, False)
    return [arrived[node][output] if node in arrived else None for node, output in edges]


def _run(
    roots: Roots, retain_graph: bool | None, create_graph: bool, targets: set[Node] | None, into_leaves: bool
) -> dict[Node, list[AnyTensor]]:
    """Run the pass, fill in `.grad` where that is due, and return what arrived at the targets."""
    line = user_line(4)
    retains = create_graph if retain_graph is None else retain_graph
    arrived = {}
    was_recording = mode.recording
    try:
        mode.recording = create_graph  # the formulas are tensor code, so this is all that the flag does
        for node, incoming, _ in backward_steps(roots, None if retains else line, targets):
            if targets and node in targets:
                arrived[node] = incoming
            if node.retained:  # by retain_grad()
                for output, reference in node.retained.items():
                    if (tensor := reference()) is not None and incoming[output] is not None:
                        accumulate(tensor, incoming[output], line)
            elif node.leaf and into_leaves:
                leaf = node.leaf()
                if incoming[0] is not None and leaf is not None and leaf._requires_grad:
                    accumulate(leaf, incoming[0], line)
    finally:
        mode.recording = was_recording
    return arrived


def accumulate(tensor: AnyTensor, grad: AnyTensor, line: Line) -> None:
    """Add to `.grad`. Nothing here ever resets it, which is why training loops must."""
    with _accumulating:
        total = tensor._grad
        if total is None:
            tensor._grad = tensor._own_copy_of(grad)  # the same `grad` may be on its way to other leaves
        elif mode.recording:  # create_graph=True, so the sum must be recorded too
            tensor._grad = total + grad
        elif 0 in total._array.strides:  # an assigned `.grad` may be expanded, which a write must refuse
            total.add_(grad)
        else:  # the same, on the bare arrays
            try:
                QUIET.copy().run(np.add, total._array, grad._array, total._array)
            except (ValueError, TypeError):
                raise RuntimeError("This .grad can no longer be added to. Set it to None first.") from None
            total._counter.bump(line)


def _edges_to(inputs: Sequence[AnyTensor]) -> list[tuple[Node, int]]:
    """Where the gradient of each input will arrive: at which node, and for which of its results."""
    if not inputs:
        raise RuntimeError("`inputs` cannot be empty. Name the tensors whose gradients you want.")
    edges = []
    for input in inputs:
        if (node := node_of(input)) is None:
            raise RuntimeError(
                "One of the differentiated Tensors does not require grad. "
                "Set requires_grad=True on it before the forward pass."
            )
        edges.append((node, input._output))
    return edges


def as_tuple(tensors: AnyTensor, what: str) -> tuple[AnyTensor, ...]:
    """One tensor or several. None stands for a missing one."""
    several = (tensors,) if isinstance(tensors, TensorBase) or not np.iterable(tensors) else tuple(tensors)
    for item in several:
        if item is not None and not isinstance(item, TensorBase):
            raise TypeError(f"{what} must be Tensors, but got {type(item).__name__}. Use torch.tensor(...).")
    return several
