"""A `detach()` or `.data` of a weight is changed for a look at it, which changes the weight too."""

from dataclasses import dataclass

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import FROM_CLEARED_GRAD, FROM_GRAD, Backward, Call, Leaf

# Clamping, masking, filling and copying are how weights are constrained, pruned and set on purpose.
_ARITHMETIC = names.spelled("div_ mul_ sub_ add_ abs_ pow_ neg_ sqrt_ exp_ log_ square_ relu_")


@dataclass
class _Change:
    write: Call
    cut: Call
    leaf: Leaf
    before: Array
    loss: float  # the highest of the last few
    after: Array | None = None


@dataclass(eq=False)
class OverwrittenWeights(Rule):
    kind, lesson = "overwritten-weights", 8
    sampled = ("write", "numpy", *names.LOSSES)
    _change: _Change | None = None
    _losses: tuple[float, ...] = ()

    def on_call(self, call: Call) -> None:
        if call.name in names.LOSSES:
            if (
                self._change
                and not call.shape
                and (loss := call.values()) is not None
                and self._is_same_loss(call)
            ):
                self._judge(float(loss))
            return
        chain = list(call.inputs[0].aliases()) if call.inputs else [call]
        cut, leaf = next((each for each in chain if each.name in names.CUTS), None), chain[-1].leaf
        if cut is None or leaf is None or chain[-1].name != "leaf" or leaf.updates < 3 or not self._losses:
            return
        if call.name == "numpy" and self._change is None:
            # NumPy's writes are out of our sight, so the values have to tell.
            self._change = _Change(call, cut, leaf, leaf.call.values(), max(self._losses))  # type: ignore[arg-type]
        elif (
            call.name in _ARITHMETIC
            and call.before is not None
            and not call.marks & (FROM_GRAD | FROM_CLEARED_GRAD)
        ):
            operand = call.inputs[1].values() if len(call.inputs) > 1 else None
            is_mask = operand is not None and operand.size > 1 and np.isin(operand, (0, 1)).all()
            if not is_mask:
                self._change = _Change(call, cut, leaf, call.before, max(self._losses), call.values())

    def _is_same_loss(self, call: Call) -> bool:
        last = self._change and self._change.leaf.last_pass
        return bool(last) and last.root.name == call.name  # type: ignore[union-attr]

    def before_backward(self, backward: Backward) -> None:
        if backward.value is not None:
            if self._change is not None and self._change.leaf in backward.leaves:
                self._judge(backward.value)
            self._losses = (*self._losses[-2:], backward.value)

    def _judge(self, loss: float) -> None:
        change, self._change = self._change, None
        assert change is not None
        write, leaf = change.write, change.leaf
        # A deliberate write is made for its effect. This one was made for its result, which was then read.
        if not write.is_read or leaf.updated_at > write.time or not loss > 1.5 * change.loss > 0:
            return
        after = leaf.call.values() if change.after is None else change.after
        moved = np.linalg.norm(after - change.before) / (np.linalg.norm(change.before) or 1)
        if moved > 0.1 and (change.after is not None or leaf.written_at < write.time):
            self.report(
                Case(
                    write.place,
                    [change.cut.place],
                    f"this shares its memory with {leaf}, so changing it changed the model.",
                    f"The weights moved by {moved:.0%}, and the loss went from {change.loss:.3g} to"
                    f" {loss:.3g}.",
                    "Work on a copy: .detach().clone().",
                    change.cut.place,
                )
            )
