"""Reading tinytorch. Each method is described in `Reader`."""

import inspect
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from tinytorch.core.generator import streams_restored
from tinytorch.core.source import Line
from tinytorch.graph.cuts import explained
from tinytorch.graph.engine import backward_steps
from tinytorch.graph.node import Edge, JointNode, Node, edge_to
from tinytorch.graph.passes import starting_point
from tinytorch.graph.saved import Saved
from tinytorch.graph.writes import CopySlices
from tinytorch.observe.reader import End, Gradients, Held, OnStep
from tinytorch.observe.rules import rule_text
from tinytorch.observe.values import Array, Shape
from tinytorch.tensors import Tensor


class TinytorchReader:
    library = sys.modules["tinytorch"]

    def array(self, tensor: Tensor) -> Array:
        return (tensor.to_dense() if tensor.is_sparse else tensor)._array

    def memory(self, tensor: Tensor) -> Hashable:
        return tensor._counter  # it outlives a saved tensor that has been freed

    def end(self, tensor: Tensor) -> End:
        edge = edge_to(tensor)
        return edge.node, edge.output

    def edges(self, node: Node) -> Sequence[End]:
        if not node.built_from:
            return [(edge.node, edge.output) for edge in node.edges]
        parts = _parts(node)
        outward = (edge for part in parts for edge in part.edges if edge.node and edge.node not in parts)
        return list(dict.fromkeys((edge.node, edge.output) for edge in outward))

    def leaf(self, node: Node) -> Tensor | None:
        return node.leaf() if node.leaf else None

    def label(self, node: Node) -> str:
        return node.label

    def clock(self, node: Node) -> int:
        return node.priority if node.leaf else -node.priority

    def shapes(self, node: Node) -> list[Shape]:
        return [form[0] if form else () for form in node.results]

    def held(self, node: Node) -> list[Held]:
        if node.built_from:  # its parts' names for things would mean nothing
            inner = (_held("", saved) for part in _parts(node) for saved in part.saved)
            return [each._replace(is_result=False) for each in inner if each.shape is not None]
        if not node.saved:
            return []
        edges = node.write.edges if isinstance(node, CopySlices) else node.edges
        roles = {saved: role for edge in edges for role, saved in _arguments(edge)}
        return [
            _held(roles.get(saved, "").strip("_"), saved)
            for saved in node.saved
            if saved.shape is not None or saved.value is not None or isinstance(node, CopySlices)
        ]

    def lines(self, node: Node) -> tuple[Line | None, Line | None]:
        return node.made_at, next((part.freed_at for part in _parts(node) if part.freed_at), None)

    def cut_behind(self, tensor: Tensor) -> str:
        text = explained(tensor._cut) if tensor._cut else ""
        return " ".join(text.replace("\n    ", " ").replace("\n", ". ").split())

    def has_hooks(self, node: Node, result: Tensor | None) -> bool:
        return bool(node.hooks)

    def rule(self, node: Node, position: int, name_of: Callable[[Held], str]) -> str:
        if node.built_from is not None or (formula := node.edges[position].formula) is None:
            return ""
        arguments = {
            role: saved.value if saved.shape is None else name_of(_held(role, saved))
            for role, saved in _arguments(node.edges[position])
            if not isinstance(saved.value, str)
        }
        return rule_text(inspect.unwrap(formula), arguments)

    def probe(self, node: Node, grad: Tensor) -> Gradients | None:
        if isinstance(node, JointNode) or node.built_from is not None:
            return None
        return node.run([grad], {edge.node for edge in node.edges} - {None})

    def seed(self, root: Tensor, gradient: Tensor | None) -> Tensor:
        return starting_point(root, gradient)[1]

    def rehearse(self, root: Tensor, seed: Tensor, nodes: Iterable[Node], on_step: OnStep) -> None:
        under_way: dict[Node, _Composed] = {}  # by the parts that have yet to run
        with self.library.no_grad():
            for node, incoming, outgoing in backward_steps([(edge_to(root), seed)]):
                if node.built_from and node not in under_way:
                    under_way |= dict.fromkeys(_parts(node), _Composed(node, incoming, self.edges(node)))
                if (whole := under_way.pop(node, None)) is None:
                    on_step(node, incoming, outgoing)
                    continue
                whole.add(node.edges, outgoing)
                if whole not in under_way.values():
                    on_step(whole.node, whole.incoming, list(whole.sent.values()))

    def streams_restored(self) -> AbstractContextManager[object]:
        return streams_restored()

    def record_lines(self) -> Callable[[], None]:
        return lambda: None  # it always does


class _Composed:
    """Adds up what the parts of one operation send out of it."""

    def __init__(self, node: Node, incoming: Gradients, ends: Sequence[End]) -> None:
        self.node, self.incoming = node, incoming
        self.sent: dict[End, Tensor | None] = dict.fromkeys(ends)

    def add(self, edges: list[Edge], outgoing: Gradients) -> None:
        for edge, grad in zip(edges, outgoing, strict=True):
            if grad is not None and (end := (edge.node, edge.output)) in self.sent:
                earlier = self.sent[end]
                self.sent[end] = grad if earlier is None else earlier + grad


def _parts(node: Node) -> list[Node]:
    """The nodes that one operation recorded, oldest first."""
    if not node.built_from:
        return [node]
    found, seen = [node], {node, *node.built_from}
    for part in found:  # the list grows as we go
        for edge in part.edges:
            if edge.node and not edge.node.leaf and edge.node not in seen:
                seen.add(edge.node)
                found.append(edge.node)
    return sorted(found, key=lambda part: -part.priority)


def _arguments(edge: Edge) -> Iterable[tuple[str, Saved]]:
    """The values saved for an edge, with the names that its formula gives them."""
    code: Any = getattr(edge.formula and inspect.unwrap(edge.formula), "__code__", None)
    return zip(code.co_varnames[1 : code.co_argcount] if code else (), edge.saved, strict=False)


def _held(role: str, saved: Saved) -> Held:
    if saved.shape is not None:
        return Held(role, saved.state(), saved.value, saved.counter, saved.shape, saved.is_result)
    if isinstance(saved.value, int | float):
        return Held("", saved.state(), saved.value)
    return Held("positions", saved.state())
