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
            if call.name in ("softmax", "log_softmax") and call.requires_grad and call.inputs:
                source = behind(call.inputs[0])
                if source.name == "softmax" and source.shape[-1:] == call.shape[-1:]:
                    self.report(
                        Case(
                            call.place,
                            [made_at(source) or source.place],
                            f"{call.name} was given probabilities, which softmax had already made.",
                            "They lie between 0 and 1, so afterwards no class can be more than 2.72 times as "
                            "likely as another.",
                            "Apply softmax once, to the raw scores.",
                            source.place,
                        )
                    )


def _is_softmax_by_hand(source: Call, scores: Call, dim: int) -> bool:
    is_ratio = source.name == "div" and source.inputs and source.inputs[0].name == "exp"
    is_undone = source.name == "exp" and source.inputs and source.inputs[0].name == "log_softmax"
    if not (is_ratio or is_undone or behind(source, _AVERAGING).name == "softmax"):
        return False
    values = scores.values()
    return values is not None and bool(np.allclose(values.sum(dim), 1, atol=1e-3))
