"""A gradient that has been used for an update is still there when the next backward pass adds to it."""

from dataclasses import dataclass, field

import numpy as np

from tinytorch.diagnose.rule import Case, Rule, listed
from tinytorch.observe.watch.records import Backward, Leaf

_IN_A_ROW = 3


@dataclass(eq=False)
class NeverZeroed(Rule):
    kind, lesson = "never-zeroed", 9
    _streaks: dict[Leaf, int] = field(default_factory=dict)

    def before_backward(self, backward: Backward) -> None:
        streaks, guilty = self._streaks, []
        for leaf in backward.leaves if backward.fills_grad else ():
            earlier = leaf.last_pass
            if leaf.cleared_at is not None or leaf.grad_written_at > leaf.updated_at:
                if streaks:  # zeroed, or scaled down on purpose
                    streaks.pop(leaf, None)
            elif earlier is None or leaf.updated_at < earlier.time:
                continue  # no update in between: gradients are being accumulated
            elif (
                (streak := streaks.get(leaf, 0)) < _IN_A_ROW
                and (grad := leaf.grad()) is not None
                and grad.any()
            ):
                streaks[leaf] = streak + 1
                if streak + 1 == _IN_A_ROW:
                    guilty.append(leaf)
        if len(streaks) > 4096:
            streaks.clear()
        if guilty:
            self.report(self._case(backward, guilty))

    def _case(self, backward: Backward, guilty: list[Leaf]) -> Case:
        size = float(np.sqrt(sum(np.square(leaf.grad()).sum() for leaf in guilty)))  # type: ignore[arg-type]
        zeroed = next((leaf.cleared_at for leaf in backward.leaves if leaf.cleared_at), None)
        if guilty[0].optimizers:
            fix = "Call zero_grad() on the optimizer that updates them, once in every step, before backward."
        else:
            fix = "After each update, call .grad.zero_() on every tensor that you update."
        return Case(
            backward.place,
            [guilty[0].updated_by, zeroed],
            f"backward adds to the old gradient of {listed(guilty)}, which was not zeroed after the last"
            " update.",
            f"{_IN_A_ROW} steps in a row began with the last step's gradient still in .grad (its length is"
            f" now {size:.3g}), so each update repeats the earlier ones.",
            fix,
        )
