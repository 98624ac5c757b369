"""What backward says when it cannot go on.

The cause of such an error usually lies well before the line that raises it, so each quotes the lines
that are really to blame.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tinytorch.core.shapes import Shape
from tinytorch.core.source import Line, quote, warn
from tinytorch.graph.cuts import explained
from tinytorch.graph.tensor_base import TensorBase

if TYPE_CHECKING:
    from tinytorch.graph.node import Gradients, Node
    from tinytorch.graph.saved import Saved
    from tinytorch.tensors.tensor import Tensor

_MODIFIED = "one of the variables needed for gradient computation has been modified by an inplace operation."


def _explained(headline: str, lines: dict[str, Line | None], advice: str) -> RuntimeError:
    quotes = [f"  {label}\n    {quote(line)}" for label, line in lines.items() if line]
    return RuntimeError("\n".join([headline, *quotes, advice]))


def modified_in_place(node: Node, saved: Saved) -> RuntimeError:
    if layers := saved.counter.written_by:
        saver = layers.get(node.label.partition("Backward")[0].lower(), node.label)
        what = f"{saver} saved its result for backward, and {layers['']} then overwrote it:"
        return _explained(_MODIFIED, {what: saved.counter.written_at}, "Make that layer with inplace=False.")
    return _explained(
        _MODIFIED,
        {
            f"{node.label} saved a tensor of shape {list(saved.shape or ())} at version {saved.version}:": (
                node.made_at
            ),
            f"It was overwritten, and is now at version {saved.counter.version}:": saved.counter.written_at,
        },
        "Backward needs the old values, and they are gone. Make a new tensor instead of writing\n"
        "in place, or call backward before the write, or run the forward pass again after it.",
    )


def no_history(output: Tensor, position: int) -> RuntimeError:
    unknown = (
        "No graph was recorded for it. Make the weights with requires_grad=True, and keep them as float\n"
        "tensors on the way to the loss: Python numbers, NumPy arrays and whole numbers have no history."
    )
    return RuntimeError(
        f"element {position} of tensors does not require grad and does not have a"
        f" grad_fn.\n{explained(output._cut) if output._cut else unknown}"
    )


def second_backward(node: Node) -> RuntimeError:
    return _explained(
        "Trying to backward through the graph a second time, but its saved values have been freed.",
        {
            f"{node.label} was made, and saved what it needs:": node.made_at,
            "An earlier backward ran through it, and freed that:": node.freed_at,
        },
        "Run the forward pass again for each backward, or .detach() what you carry over from an\n"
        "earlier step. retain_graph=True is usually not the cure: it keeps the old graph, with the\n"
        "old weights in it. It is for two backward passes with no update in between.",
    )


def detached_in_place(node: Node) -> RuntimeError:
    return _explained(
        "Trying to use a saved tensor that has been detached in-place, with .detach_().",
        {f"{node.label} saved it:": node.made_at},
        "Use .detach(), which leaves the original alone.",
    )


def wrong_gradient_shape(node: Node | None, got: Shape, expected: Shape) -> RuntimeError:
    return _explained(
        f"Function {node and node.label} returned an invalid gradient: got {list(got)} "
        f"but expected shape compatible with {list(expected)}.",
        {"Its forward pass ran here:": node.made_at if node else None},
        "The gradient for an input must have the shape of that input.",
    )


def check_for_nan(node: Node, grads: Gradients) -> None:
    for position, grad in enumerate(grads):
        if grad is not None and np.isnan(grad._array).any():
            name = node.label
            warn(f"Error detected in {name}. The error that follows quotes its forward line.")
            raise _explained(
                f"Function '{name}' returned nan values in its {position}th output.",
                {"Its forward pass ran here:": node.made_at},
                "Look at what went into that line: a zero under sqrt, log or a division is the usual cause.",
            )


def check_hook_result(grad: Tensor, replacement: Tensor) -> None:
    if not isinstance(replacement, TensorBase):
        raise TypeError(f"A hook must return a Tensor or None, not {type(replacement).__name__}.")
    old, new = grad._array, replacement._array
    if old.dtype != new.dtype or grad._device is not replacement._device:
        raise RuntimeError("A hook has changed the type of value. Keep the gradient's dtype and device.")
    if old.shape != new.shape:
        raise RuntimeError(
            f"A hook has changed the size of value, from {list(old.shape)} to {list(new.shape)}."
        )
