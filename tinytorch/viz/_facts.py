"""What there is to say about a node, as text. Text does not change when the tensors later do."""

import inspect
import linecache
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from tinytorch.core.source import Line
from tinytorch.drawing.text import number
from tinytorch.graph.node import Edge, Node
from tinytorch.graph.saved import Saved
from tinytorch.graph.writes import CopySlices
from tinytorch.tensors import Tensor
from tinytorch.viz._names import Names

_LONGEST_VALUE = 24
_LARGEST_TO_SCAN = 2_000_000


@dataclass(frozen=True)
class Result:
    name: str  # "" if no variable holds it
    shape: tuple[int, ...]
    value: str  # "" if there are too many values to write, or nothing has kept them
    grad: str | None  # None where backward leaves no `.grad`


@dataclass(frozen=True)
class Kept:
    """One saved value."""

    name: str
    value: str
    state: str  # live, freed or stale


@dataclass(frozen=True)
class Facts:
    operation: str  # the name of the node, or "leaf"
    code: str  # the expression that made it
    results: tuple[Result, ...]
    saved: tuple[Kept, ...] = ()

    @property
    def is_leaf(self) -> bool:
        return self.operation == "leaf"

    def title(self, output: int = 0) -> str:
        """The shortest way to point at one result."""
        unnamed = "a leaf" if self.is_leaf else self.code or self.operation
        return self.results[output].name or (f"{unnamed}[{output}]" if len(self.results) > 1 else unnamed)


def survey(nodes: Iterable[Node], names: Names, roots: Iterable[Tensor] = ()) -> dict[Node, Facts]:
    """The facts of each node. A node does not keep its result, but a variable or a later node may."""
    nodes = list(nodes)
    held = {(root._node, root._output): root for root in roots}
    for node in nodes:
        for saved in node.saved:
            if saved.shape is not None and saved.state() == "live":
                maker = node if saved.is_result else saved.value._node
                held.setdefault((maker, saved.value._output), saved.value)

    def result(node: Node, output: int) -> Result:
        tensor = names.result(node, output)
        tensor = held.get((node, output)) if tensor is None else tensor
        shape = node.results[output][0] if node.results[output] else ()
        if tensor is None:
            return Result("", shape, "", None)
        has_grad = node.leaf is not None or output in (node.retained or ())
        return Result(names.of(tensor), shape, values(tensor), brief(tensor._grad) if has_grad else None)

    # One call, such as `model(x)`, may make a whole run of nodes. Only the last of them is its result.
    inner = {e.node for node in nodes for e in node.edges if e.node and e.node.made_at == node.made_at}

    def code(node: Node) -> str:
        text = expression(node.made_at, whole_line=isinstance(node, CopySlices))
        return "" if node in inner and text.endswith(")") else text

    return {
        node: Facts(
            "leaf" if node.leaf else node.label,
            code(node),
            tuple(result(node, output) for output in range(len(node.results))),
            saved_values(node, names),
        )
        for node in nodes
    }


def saved_values(node: Node, names: Names) -> tuple[Kept, ...]:
    """Each thing that the node saved, once, under the student's name for it or else the formula's."""
    edges = node.write.edges if isinstance(node, CopySlices) else node.edges
    roles = {saved: role for edge in edges for role, saved in arguments(edge)}
    found: dict[object, Kept] = {}
    for saved in node.saved:
        state = saved.state()
        if saved.shape is not None:
            name = names.of_saved(saved) or roles.get(saved, "").strip("_") or "a tensor"
            kept = Kept(name, values(saved.value) if state == "live" else "", state)
            found.setdefault((saved.counter, saved.shape, name if names.of_saved(saved) else ""), kept)
        elif isinstance(saved.value, int | float):
            found.setdefault(saved.value, Kept(number(saved.value), "", state))
        elif saved.value is not None or isinstance(node, CopySlices):
            found.setdefault("positions", Kept("positions", "", state))
    return tuple(found.values())


def arguments(edge: Edge) -> list[tuple[str, Saved]]:
    """The values saved for an edge, with the names that its formula gives them."""
    code = getattr(edge.formula and inspect.unwrap(edge.formula), "__code__", None)
    roles = code.co_varnames[1 : code.co_argcount] if code else ()
    return list(zip(roles, edge.saved, strict=False))


def values(tensor: Tensor) -> str:
    """All the values if they are few enough to write in a box, and otherwise ""."""
    if tensor._array.size > 8 or max(tensor.shape, default=0) > 8:
        return ""

    def written(item: Any) -> str:
        return f"[{', '.join(map(written, item))}]" if isinstance(item, list) else number(item)

    text = written(tensor._array.tolist())
    return text if len(text) <= _LONGEST_VALUE else ""


def brief(tensor: Tensor | None) -> str:
    """The values, or failing that their range.

    >>> [brief(t) for t in (torch.ones(2), torch.arange(99.0), torch.zeros(99), torch.zeros(99) / 0, None)]
    ['[1., 1.]', '0. … 98.', 'all 0.', 'has nan', 'None']
    """
    if tensor is None:
        return "None"
    if text := values(tensor):
        return text
    if not 0 < tensor._array.size <= _LARGEST_TO_SCAN:
        return f"shape {tuple(tensor.shape)}"
    low, high = (number(float(f"{end(tensor._array):.3g}") + 0.0) for end in (np.min, np.max))
    return "has nan" if low == "nan" else f"all {low}" if low == high else f"{low} … {high}"


def expression(line: Line | None, whole_line: bool = False) -> str:
    """The very piece of the student's line that was running, or "" if the source is not to be had."""
    if line is None:
        return ""
    code, offset = line
    first, last, start, end = next(islice(code.co_positions(), offset // 2, None))
    if first is None or last is None:
        return ""
    lines = [linecache.getline(code.co_filename, at).encode() for at in range(first, last + 1)]
    if not whole_line:  # the columns count bytes
        lines[-1] = lines[-1][:end]
        lines[0] = lines[0][start:]
    return " ".join(b" ".join(lines).decode(errors="replace").split())
