"""The graph behind a tensor."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from tinytorch.drawing.layout import Link, draw_dag
from tinytorch.drawing.picture import Picture
from tinytorch.drawing.svg import PAGE_WIDTH, Drawing
from tinytorch.drawing.text import shorten
from tinytorch.graph.node import Node, node_of
from tinytorch.tensors import Tensor
from tinytorch.viz._cards import Row, card, colour_of, rows_of, tag
from tinytorch.viz._facts import Facts, survey, values
from tinytorch.viz._names import Names, callers_variables
from tinytorch.viz._outline import Arrow, Graph, Outline
from tinytorch.viz._values import with_names


def graph(*tensors: Tensor, **named: Tensor) -> Picture:
    """Draw the graph behind one or more tensors, labelled with the names of your variables.

    Each box shows a tensor, the code and the node that made it, its `.grad` if it keeps one, and what the
    node saved for backward: live, freed by an earlier backward, or stale because it was overwritten.
    A keyword gives a tensor another name. Of a large graph you see the end, and a count of the rest.

    >>> from tinytorch import viz
    >>> w = torch.tensor(3.0, requires_grad=True)
    >>> y = w * w
    >>> viz.graph(y)
    <Picture: The graph behind y. w = 3., leaf, .grad None; y = 9., w * w, MulBackward0, saved w = 3. live.>
    """
    roots = [ours(tensor) for _, tensor in with_names(tensors, named)]
    drawing, alt = draw_graph(roots, callers_variables(), named)
    return drawing.picture(alt)


def ours(value: object) -> Tensor:
    if isinstance(value, Tensor):
        if value.is_sparse:
            raise NotImplementedError("tinytorch's sparse tensors take no part in autograd. Use to_dense().")
        return value
    if type(value).__module__.partition(".")[0] == "torch":
        raise TypeError("This looks inside tinytorch's autograd, so it needs `import tinytorch as torch`.")
    hint = " item() and float() leave the graph behind." if isinstance(value, float) else ""
    raise TypeError(f"Expected a tensor, but got {type(value).__name__}.{hint}")


def draw_graph(
    roots: Sequence[Tensor],
    variables: Mapping[str, Any],
    given: Mapping[str, Tensor] | None = None,
    width: float = PAGE_WIDTH,
) -> tuple[Drawing, str]:
    """The drawing and its alt text. The names come from `given`, and then from `variables`."""
    ends = [node_of(root) for root in roots]
    names = Names(variables, given)
    whole = Graph([node for node in ends if node])
    loose = {
        position: _rows_without_graph(root, names.of(root))
        for position, root in enumerate(roots)
        if ends[position] is None
    }
    for outline in whole.outlines():
        facts = survey(outline.nodes, names, roots)
        rows = {node: rows_of(facts[node]) for node in outline.nodes}
        boxes: dict[Hashable, Drawing] = {node: card(rows[node], colour_of(facts[node])) for node in rows}
        boxes |= outline.rest_cards() | {key: card(each, dashed=True) for key, each in loose.items()}
        drawing = draw_dag(boxes, [plain_link(arrow, facts) for arrow in outline.arrows], width)
        if drawing.width <= width:
            break
    subject = ", ".join(shorten(names.of(root)) or "a tensor" for root in roots)
    return drawing, f"The graph behind {subject}. {_in_words(whole, outline, rows, list(loose.values()))}"


def plain_link(arrow: Arrow, facts: Mapping[Any, Facts]) -> Link:
    """An arrow that says how many edges it stands for, or which of several results it carries."""
    label = None
    if len(arrow.edges) > 1:
        label = tag(f"{len(arrow.edges):,} inputs")
    elif arrow.edges and arrow.source in facts and len(facts[arrow.source].results) > 1:
        node, position = arrow.edges[0]
        label = tag(f"[{node.edges[position].output}]")
    return Link(arrow.source, arrow.target, label, dashed=not {arrow.source, arrow.target} <= facts.keys())


def _rows_without_graph(tensor: Tensor, name: str) -> list[Row]:
    rows = [Row(shorten(name, 24), bold=True)] if name else []
    rows.append(Row(values(tensor) or shorten(f"shape {tuple(tensor.shape)}", 28)))
    return [*rows, Row("requires_grad is False", "muted"), Row("so it has no graph", "muted")]


def _in_words(whole: Graph, outline: Outline, rows: dict[Node, list[Row]], loose: list[list[Row]]) -> str:
    in_order = [rows[node] for node in reversed(whole.order) if node in rows]
    said = "; ".join(", ".join(row.said for row in each) for each in in_order + loose)
    return f"{said.removesuffix('.')}.{outline.omissions()}"
