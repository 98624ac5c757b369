"""Probabilities go where raw scores are expected, and softmax is applied to them again."""

import math

import numpy as np

from tinytorch.diagnose.rule import RELABELS, Case, Rule, behind, made_at
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import Backward, Call

CARRIED = RELABELS | names.TRANSPOSES | names.PARTS | names.DROPOUTS | {"cat", "stack", "clamp"}
_AVERAGING = frozenset(["add", "div", "mul", "mean", "sum", "stack"])


class SoftmaxTwice(Rule):
    kind, lesson = "softmax-twice", 17
    sampled = ("cross_entropy",)

    def on_call(self, call: Call) -> None:
        scores = call.inputs[0]
        source, dim = behind(scores, CARRIED), int(len(scores.shape) > 1)
        if scores.requires_grad and (source.name == "softmax" or _is_softmax_by_hand(source, scores, dim)):
            classes = scores.shape[dim]
            floor = math.log(1 + (classes - 1) / math.e)
            self.report(
                Case(
                    call.place,
                    [made_at(source) or source.place],
                    "cross_entropy was given probabilities, and applies softmax again.",
                    f"With {classes} classes, the loss for a sample cannot fall below {floor:.2f}.",
                    "Return the raw scores.",
                    source.place,
                )
            )

    def on_sampled_backward(self, backward: Backward) -> None:
        for call in backward.calls:
            # A distribution makes probabilities of its logits as soon as it is built.
            is_built = call.name == "logsumexp" and call.through == "__init__"
            if (is_built or call.name in ("softmax", "log_softmax")) and call.requires_grad and call.inputs:
                source = behind(call.inputs[0])
                if source.name == "softmax" and _are_alike(source, call):
                    is_built |= call.through == "__init__"
                    name = "logits=" if is_built else call.name
                    self.report(
                        Case(
                            call.place,
                            [made_at(source) or source.place],
                            f"{name} was given probabilities, which softmax had already made.",
                            "They lie between 0 and 1, so afterwards no class can be more than 2.72 times as "
                            "likely as another.",
                            "Pass them as probs=, or pass the raw scores."
                            if is_built
                            else "Apply softmax once, to the raw scores.",
                            source.place,
                        )
                    )


def _are_alike(first: Call, second: Call) -> bool:
    """Whether both go along one dimension. Weights may rightly be normalised one way, and then another."""
    if first.options is None or second.options is None:
        return False  # an earlier pass has told
    shape = second.inputs[0].shape
    dims = first.option(1, "dim"), second.option(1, "dim")
    if shape and first.shape == shape and all(type(dim) is int for dim in dims):
        return bool((dims[0] - dims[1]) % len(shape) == 0)
    return first.shape[-1:] == shape[-1:]


def _is_softmax_by_hand(source: Call, scores: Call, dim: int) -> bool:
    is_ratio = source.name == "div" and source.inputs and source.inputs[0].name == "exp"
    is_undone = source.name == "exp" and source.inputs and source.inputs[0].name == "log_softmax"
    if not (is_ratio or is_undone or behind(source, _AVERAGING).name == "softmax"):
        return False
    values = scores.values()
    return values is not None and bool(np.allclose(values.sum(dim), 1, atol=1e-3))
