"""`nll_loss` takes no logarithm itself, and is given probabilities or raw scores."""

import numpy as np

from tinytorch.diagnose.rule import Case, Rule, behind, made_at
from tinytorch.diagnose.rules.softmax_twice import CARRIED
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import Call

_RAW = names.PRODUCTS | names.ACTIVATIONS | {"batch_norm", "layer_norm", "sequence_layer"}
_POOLS = frozenset(["mean", "max_pool2d", "avg_pool2d", "adaptive_avg_pool2d", "adaptive_max_pool2d"])


class NllNeedsLog(Rule):
    kind, lesson = "nll-needs-log", 17
    sampled = ("nll_loss",)

    def on_call(self, call: Call) -> None:
        given = call.inputs[0]
        if not given.requires_grad or call.shape:  # unreduced, it also serves to pick one entry of each row
            return
        source = behind(given, CARRIED | _POOLS | {"div"})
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
            self.report(
                Case(
                    call.place,
                    [made_at(source) or source.place],
                    f"nll_loss expects log-probabilities, and was given the output of {source.name}.",
                    f"The exponentials of a row should add up to 1. Here they add up to {total:.3g} on"
                    " average.",
                    fix,
                    source.place,
                )
            )
