"""The gradients are zeroed after backward has made them, and before the update can use them."""

from dataclasses import dataclass, field

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch.records import FROM_CLEARED_GRAD, FROM_GRAD, Leaf, Update


@dataclass(eq=False)
class ZeroedBeforeStep(Rule):
    kind, lesson = "zeroed-before-step", 21
    _wasted: dict[object, int] = field(default_factory=dict)

    def on_update(self, update: Update) -> None:
        if update.write is not None:
            leaves, since = update.leaves, update.leaves[0].updated_at
            is_wasted = update.write.marks & (FROM_GRAD | FROM_CLEARED_GRAD) == FROM_CLEARED_GRAD
        else:
            assert update.optimizer is not None
            leaves, since, is_wasted = update.optimizer.leaves, update.optimizer.stepped_at, True
        reached = []
        for leaf in leaves if is_wasted else ():
            if leaf.last_pass is not None and leaf.last_pass.time > since:
                if leaf.cleared_at is None:
                    break
                reached.append(leaf)
        else:
            if reached and not any((grad := leaf.grad()) is not None and grad.any() for leaf in reached):
                self._count(update, reached[0])
                return
        if self._wasted:
            self._wasted.pop(update.place, None)

    def _count(self, update: Update, leaf: Leaf) -> None:
        # A step may be skipped on purpose, as for a bad batch. Here every one so far was wasted.
        steps = update.optimizer.steps if update.optimizer else leaf.updates
        count = self._wasted.get(update.place, 0) + 1
        self._wasted[update.place] = count
        if count >= (3 if count > steps else 20) and leaf.cleared_at and leaf.last_pass:
            self.report(
                Case(
                    leaf.cleared_at,
                    [leaf.last_pass.place, update.place],
                    "the gradients are zeroed between backward and the update.",
                    f"In {count} steps in a row, the update found no gradient left to go by.",
                    "Zero the gradients before backward, or after the update.",
                )
            )
