"""The last activation confines the output to a range, and the loss asks for what lies outside it."""

import math
from dataclasses import dataclass, field

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.diagnose.rule import RELABELS, Case, Rule, behind, made_at, own_line
from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Backward, Call

_RANGES = {
    "sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1), "relu": (0, math.inf), "relu_": (0, math.inf),
    "softplus": (0, math.inf), "relu6": (0, 6), "log_softmax": (-math.inf, 0),
}  # fmt: skip
_BINARY = "binary_cross_entropy_with_logits"
_GROSS = 0.125  # of the variance of the targets
_CARRIED = RELABELS | names.PARTS | names.TRANSPOSES
_OF_AN_ERROR = frozenset(
    ["pow", "power", "square", "abs", "mean", "sum", "sqrt", "norm", "div", "mul", "add"]
)


@dataclass(eq=False)
class OutOfReach(Rule):
    kind, lesson = "out-of-reach", 17
    sampled = (*names.ERRORS, "sub", "cross_entropy", "binary_cross_entropy", _BINARY)
    follows_from = ("outer-broadcast",)
    _targets: dict[Place, list[Array]] = field(default_factory=dict)  # each with its output
    _waiting: tuple[Call, Case] | None = None

    def on_call(self, call: Call) -> None:
        if len(call.inputs) < 2 or not call.requires_grad:
            return
        output, target = sorted(call.inputs[:2], key=lambda input: not input.requires_grad)
        last = behind(output, _CARRIED)
        if last.name not in _RANGES or target.requires_grad:
            return
        low, high = _RANGES[last.name]
        if (outputs := output.values()) is None or not ((low <= outputs) & (outputs <= high)).all():
            return  # it was written to since
        if last.name == "softmax" and last.shape[1:] == (1,) and outputs.size > 1 and (outputs == 1).all():
            self._waiting = call, _always_one(call, last)
        elif call.name == "binary_cross_entropy":
            return  # its targets are probabilities
        elif call.name == "cross_entropy":
            if last.name == "sigmoid":
                self.report(_squashed_scores(call, last, output.shape[len(output.shape) > 1]))
        elif call.name == _BINARY:
            if (
                last.name in ("relu", "relu_")
                and (values := target.values()) is not None
                and (values < 0.5).any()
            ):
                self.report(_never_no(call, last))
        elif math.prod(target.shape) == math.prod(output.shape) and (values := target.values()) is not None:
            pairs = np.column_stack([values.ravel(), outputs.ravel()])[:: 1 + values.size // 512]
            seen = [*self._targets.get(call.place, ()), *pairs]
            self._targets[call.place] = seen if len(seen) < 32 else []
            if len(seen) >= 6 and (case := _unreachable(call, last, *np.array(seen).T)):
                self._waiting = call, case

    def before_backward(self, backward: Backward) -> None:
        """A difference counts only once it turns out to be the error that is being made small."""
        if self._waiting is not None:
            (call, case), self._waiting = self._waiting, None
            steps = backward.root.ancestry(lambda each: each.name in _OF_AN_ERROR)
            is_squared = any(
                each.inputs.count(call) > (each.name not in ("pow", "power", "square", "abs", "norm"))
                for each in steps
            )
            if call in steps and (call.name != "sub" or is_squared):
                self.report(case)


def _unreachable(call: Call, last: Call, targets: Array, outputs: Array) -> Case | None:
    low, high = _RANGES[last.name]
    misses = targets - targets.clip(low, high)
    # Noise may carry a few targets just outside. It matters once that is a real share of their spread.
    floor, share = float(np.mean(misses**2)), float(np.mean(misses != 0))
    if not floor > (0.15 if len(targets) < 32 else 0.05) * targets.var() or share < 0.05 or not targets.var():
        return None
    # Noise that falls outside makes as much error inside, so a small miss has to be most of the error.
    if floor < _GROSS * targets.var() and floor < 0.6 * np.mean((targets - outputs) ** 2):
        return None
    reach = (
        f"at least {low}" if high == math.inf else "at most 0" if not high else f"between {low} and {high}"
    )
    return Case(
        own_line(last, call),
        [call.place, made_at(last)],
        f"the output of {last.name} is {reach}, and the targets are not.",
        f"Of the targets looked at, {share:.0%} were out of its reach: they ran from {targets.min():.3g} to"
        f" {targets.max():.3g}.",
        f"Remove that last {last.name}, or scale the targets into its range.",
    )


def _squashed_scores(call: Call, last: Call, classes: int) -> Case:
    return Case(
        own_line(last, call),
        [call.place, made_at(last)],
        "sigmoid keeps the scores between 0 and 1, so cross_entropy can never be sure of a class.",
        f"With {classes} classes, the loss for a sample cannot fall below"
        f" {math.log(1 + (classes - 1) / math.e):.2f}.",
        "Remove that last sigmoid, and return the raw scores.",
    )


def _always_one(call: Call, last: Call) -> Case:
    return Case(
        own_line(last, call),
        [call.place, made_at(last)],
        "softmax is taken over a single score, so its output is always 1.",
        f"Its input has the shape {list(last.shape)}, and no gradient gets through it.",
        "For one probability, use sigmoid in its place. For any other number, leave it out.",
    )


def _never_no(call: Call, last: Call) -> Case:
    return Case(
        own_line(last, call),
        [call.place, made_at(last)],
        "relu keeps the scores at 0 or above, so the model can never say no.",
        "A score of 0 stands for a probability of 0.5, and some targets are lower.",
        "Remove that last relu, and return the raw scores.",
    )
