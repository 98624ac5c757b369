"""A value that backward needs is changed through `.data`, where autograd cannot notice."""

from dataclasses import dataclass, field

import numpy as np

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import Backward, Call

_NEED_THEIR_RESULT = frozenset(
    ["sigmoid", "tanh", "exp", "softmax", "log_softmax", "sqrt", "rsqrt", "reciprocal"]
)
_NEED_THEIR_INPUT = names.ERRORS | {
    "pow",
    "power",
    "square",
    "log",
    "sin",
    "cos",
    "gelu",
    "silu",
    "softplus",
    "norm",
}
_NEED_THE_OTHER = names.PRODUCTS | {"mul", "div", "dot", "sequence_layer", "batch_norm", "layer_norm"}


@dataclass(eq=False)
class OverwrittenSaved(Rule):
    kind, lesson = "overwritten-saved", 8
    sampled = ("write",)
    _writes: dict[Call, tuple[Call, float]] = field(
        default_factory=dict
    )  # by the owner of the memory: the write, and the largest change

    def on_call(self, call: Call) -> None:
        chain = list(call.aliases())
        if (
            call.before is not None
            and any(each.name == "data" for each in chain)
            and chain[-1].name != "get_grad"
        ):
            after = call.values()
            if after is not None and after.size and (change := float(np.abs(after - call.before).max())) > 0:
                self._writes[chain[-1]] = (call, change)

    def before_backward(self, backward: Backward) -> None:
        if not self._writes:
            return
        writes, self._writes = self._writes, {}
        for call in backward.root.ancestry(lambda call: call.requires_grad):
            if call.requires_grad:
                for needed in _needed_by(call):
                    *_, owner = needed.aliases()
                    if owner in writes and call.time < writes[owner][0].time:
                        self.report(_case(call, owner, *writes[owner], backward))
                        return


def _needed_by(call: Call) -> list[Call]:
    if call.name in _NEED_THEIR_RESULT:
        return [call]
    if call.name in _NEED_THEIR_INPUT:
        return call.inputs
    if call.name in _NEED_THE_OTHER:
        factors = call.inputs if call.name == "sequence_layer" else call.inputs[:2]
        return [
            each
            for at, each in enumerate(factors)
            if any(other.requires_grad for other in factors[:at] + factors[at + 1 :])
        ]
    return []


def _case(user: Call, owner: Call, write: Call, change: float, backward: Backward) -> Case:
    return Case(
        write.place,
        [user.place, backward.place],
        f"this write through .data changed {owner.leaf or 'a tensor'} after {user.name} had saved it for"
        " backward.",
        f"Values moved by up to {change:.3g}, and backward then used the new ones for the old forward pass.",
        "Call backward before the write, or run the forward pass again after it. Without .data, PyTorch would"
        " have raised an error.",
    )
