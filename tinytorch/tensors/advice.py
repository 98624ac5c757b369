"""Why a tensor has no `.grad`, as far as it knows itself, and what to do about that."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from tinytorch.core.source import Line, quote
from tinytorch.graph.cuts import explained

if TYPE_CHECKING:
    from tinytorch.graph.node import Node
    from tinytorch.tensors.tensor import Tensor

_KEEP_A_LEAF = (
    "To make it a weight, leave out requires_grad=True where the first tensor is made, and call "
    ".requires_grad_() last, after all the scaling and converting."
)
_MOST_STEPS = 4


def why_not_a_leaf(tensor: Tensor, is_weight: bool = False) -> str:
    """The line that computed it, and how to keep it a leaf if that seems to have been the plan."""
    node, first = tensor._node, tensor._node
    for _ in range(_MOST_STEPS):
        edges = [edge for edge in node.edges if edge.node] if node else []
        if len(edges) != 1 or node is None:
            break
        if (leaf := edges[0].leaf) is not None:
            if type(leaf) is not type(tensor) or _has_a_name(leaf):
                break
            if (
                node.label.startswith(("Sub", "Add"))
                and leaf._grad is not None
                and _was_used_before(leaf, node)
            ):
                advice = "Update a weight in place instead: `w -= step`, inside `with torch.no_grad():`."
            else:
                advice = _KEEP_A_LEAF
            return f"{_made_here(node.made_at)}{advice}"
        node = edges[0].node
    if is_weight:
        return (
            f"{_made_here(first.made_at if first else None)}Pass the leaf that it was computed from, or make"
            " a new leaf of it with .detach().requires_grad_()."
        )
    return (
        f"{_made_here(first.made_at if first else None)}To see the gradient of such a result, call"
        " .retain_grad() on it before backward."
    )


def _was_used_before(leaf: Tensor, node: Node) -> bool:
    """A weight that is being updated was in an earlier graph. One that is being made has only just been."""
    return leaf._accumulator is not None and leaf._accumulator.priority + 2**62 < -node.priority


def _made_here(line: Line | None) -> str:
    return f"It was computed from another tensor:\n    {quote(line)}\n" if line else ""


def _has_a_name(leaf: Tensor) -> bool:
    """Whether the program still holds the leaf, in a variable or in a list or dict that a variable holds."""
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith("tinytorch."):
        frame = frame.f_back
    for value in (*frame.f_locals.values(), *frame.f_globals.values()):
        items = value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
        if len(items) < 1000 and any(item is leaf for item in items):
            return True
    return False


def why_grad_is_none(tensor: Tensor, name: str) -> str:
    if not tensor.requires_grad:
        reason = f"\n{explained(tensor._cut)}" if tensor._cut else " Make it with requires_grad=True."
        return f"{name}.grad is None, because {name} does not require grad.{reason}"
    if tensor._node is not None and not tensor.retains_grad:
        return f"{name}.grad is None, because {name} is not a leaf. {why_not_a_leaf(tensor)}"
    return (
        f"{name}.grad is None until a backward pass reaches {name}, and again after zero_grad(). Do this"
        f" after backward, or only `if {name}.grad is not None`."
    )
