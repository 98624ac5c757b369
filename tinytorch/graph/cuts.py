"""Where a tensor lost its way back to the leaves. It is kept only for errors to quote."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from tinytorch.core.grad_mode import mode
from tinytorch.core.source import Line, quote, user_line
from tinytorch.graph.tensor_base import TensorBase

if TYPE_CHECKING:
    from tinytorch.tensors.tensor import Tensor

How = Literal["detach", "data", "copy", "whole", "no_grad", "gradient"]
Cut = tuple[How, Line]

_WORDS: dict[How, tuple[str, str]] = {
    "detach": ("detach() cut its history", "Leave out the .detach()."),
    "data": (".data cut its history", "Leave out the .data."),
    "copy": (
        "Its values were copied into a new tensor",
        "Use the tensor itself, or torch.stack(...) for several.",
    ),
    "whole": (
        "It was computed from whole numbers or truth values, which have no gradient. They were made",
        (
            "Compute the loss from the scores themselves, or from something smooth, such as their softmax or"
            " sigmoid."
        ),
    ),
    "no_grad": (
        "It was computed with gradients switched off, which began",
        (
            "Compute the loss outside that block. To update a weight inside it, write `w -= step`: `w = w -"
            " step` makes a new tensor that does not require grad."
        ),
    ),
    "gradient": (
        "It comes from a gradient, whose own computation was not recorded",
        "Pass create_graph=True there.",
    ),
}


def explained(cut: Cut) -> str:
    (what, advice), line = _WORDS[cut[0]], cut[1]
    return f"  {what} here:\n    {quote(line)}\n{advice}"


def note_cut(result: Tensor, inputs: tuple[Tensor | float | None, ...], how: How | None = None) -> Tensor:
    """`result` has no history. Note whether this is where it was lost, or where its inputs lost theirs."""
    for input in inputs:
        if isinstance(input, TensorBase):
            if not input._requires_grad:
                result._cut = result._cut or input._cut
            elif how or mode.recording:
                result._cut = how or "whole", user_line()
            elif mode.off_at:
                result._cut = "no_grad", mode.off_at
    return result
