"""`nll_loss` takes no logarithm itself, and is given probabilities or raw scores."""

from dataclasses import dataclass, field

import numpy as np

from tinytorch.diagnose.rule import Case, Rule, behind, made_at, operation
from tinytorch.diagnose.rules.softmax_twice import CARRIED
from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Backward, Call, Update

_RAW = names.PRODUCTS | names.ACTIVATIONS | {"batch_norm", "layer_norm", "sequence_layer"}
_POOLS = frozenset(["mean", "max_pool2d", "avg_pool2d", "adaptive_avg_pool2d", "adaptive_max_pool2d"])
_SCALED = CARRIED | _POOLS | {"div"}
_NORMALISERS = ("logsumexp", "exp")


@dataclass(eq=False)
class NllNeedsLog(Rule):
    kind, lesson = "nll-needs-log", 17
    sampled = ("nll_loss",)
    _waiting: tuple[Call, Call, Case] | None = None  # the loss, and what made its scores
    _unnormalised: dict[Place, Case] = field(default_factory=dict)  # by the line of backward

    def on_call(self, call: Call) -> None:
        given = call.inputs[0]
        if not given.requires_grad or call.shape:  # unreduced, it also serves to pick one entry of each row
            return
        source = behind(given, _SCALED)
        terms = {input.name for input in source.inputs}
        is_affine = source.name == "add" and terms <= names.PRODUCTS | {"leaf"}
        if source.name != "softmax" and source.name not in _RAW and not is_affine:
            return
        if (values := given.values()) is None or not values.size:
            return
        total = float(np.exp(values).sum(int(values.ndim > 1)).mean())
        if abs(total - 1) > 0.01:
            if source.name == "softmax":
                fix = "Use log_softmax in place of softmax."
            else:
                fix = "Apply log_softmax to the scores first, or use cross_entropy, which does that for you."
            case = Case(
                call.place,
                [made_at(source) or source.place],
                f"nll_loss expects log-probabilities, and was given the output of {operation(source)}.",
                f"The exponentials of a row should add up to 1. Here they add up to {total:.3g} on average.",
                fix,
                source.place,
            )
            self._waiting = call, source, case

    def before_backward(self, backward: Backward) -> None:
        """It also serves to pick scores: for a loss that normalises them itself, or for a saliency map."""
        if self._waiting:
            (call, source, case), self._waiting = self._waiting, None
            calls = backward.root.ancestry(lambda each: each.requires_grad)
            normalised = {
                behind(each.inputs[0], _SCALED | {"sub"})
                for each in calls
                if each.name in _NORMALISERS and each.inputs
            }
            if call in calls and source not in normalised:
                self._unnormalised[backward.place] = case

    def on_update(self, update: Update) -> None:
        if self._unnormalised:
            for leaf in update.leaves:
                if leaf.last_pass and (case := self._unnormalised.pop(leaf.last_pass.place, None)):
                    self.report(case)
