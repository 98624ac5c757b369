"""A value that backward needs is changed through `.data` or NumPy, where autograd cannot notice."""

from dataclasses import dataclass, field

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import Backward, Call

_NEED_THEIR_RESULT = frozenset(
    ["sigmoid", "tanh", "exp", "softmax", "log_softmax", "sqrt", "rsqrt", "reciprocal"]
)
_NEED_THEIR_INPUT = names.ERRORS | names.spelled("pow power square log sin cos gelu silu softplus norm")
_NEED_THE_OTHER = names.PRODUCTS | {"mul", "div", "dot", "sequence_layer", "batch_norm", "layer_norm"}


@dataclass(eq=False)
class OverwrittenSaved(Rule):
    kind, lesson = "overwritten-saved", 8
    sampled = ("write", "numpy")
    # Both by the owner of the memory: a write with its largest change, and an array with what it held.
    _writes: dict[Call, tuple[Call, float]] = field(default_factory=dict)
    _arrays: dict[Call, tuple[Call, Array | None]] = field(default_factory=dict)

    def on_call(self, call: Call) -> None:
        *chain, owner = (call.inputs[0] if call.name == "numpy" else call).aliases()
        if call.name == "numpy":  # NumPy's writes are out of our sight, so the values have to tell
            if owner.requires_grad and len(self._arrays) < 16:
                self._arrays[owner] = call, owner.values()
        elif any(each.name == "data" for each in chain) and owner.name != "get_grad":
            self._note(owner, call, call.before, call.values())

    def _note(self, owner: Call, write: Call, before: Array | None, after: Array | None) -> None:
        if before is not None and after is not None and before.shape == after.shape and after.size:
            change = float(np.abs(after - before).max())
            if change > 0:
                self._writes[owner] = write, change

    def before_backward(self, backward: Backward) -> None:
        while self._arrays:
            owner, (read, before) = self._arrays.popitem()
            self._note(owner, read, before, owner.values())
        if not self._writes:
            return
        writes, self._writes = self._writes, {}
        for call in backward.root.ancestry(lambda call: call.requires_grad):
            if call.requires_grad:
                for needed in _needed_by(call):
                    owner = needed.owner()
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
    if write.name == "numpy":
        how, fix = (
            "a write to this array",
            "The array shares the tensor's memory. Work on a copy: .numpy().copy().",
        )
    else:
        how = "this write through .data"
        fix = (
            "Call backward before the write, or run the forward pass again after it. Without .data, PyTorch"
            " would have raised an error."
        )
    return Case(
        write.place,
        [user.place, backward.place],
        f"{how} changed {owner.leaf or 'a tensor'} after {user.name} had saved it for backward.",
        f"Values moved by up to {change:.3g}, and backward then used the new ones for the old forward pass.",
        fix,
    )
