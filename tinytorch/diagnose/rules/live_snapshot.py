"""A `state_dict()` is kept as a snapshot, but it shares the model's memory, and went on changing."""

from dataclasses import dataclass, field

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Call, Leaf


@dataclass(eq=False)
class LiveSnapshot(Rule):
    kind, lesson = "live-snapshot", 13
    sampled = ("copy_", "set_data", "save", "stack", "add", "sub")
    every = ("detach",)
    # For each line: at which step it last took one, and at how many steps it has.
    _taken: dict[Place, tuple[int, int]] = field(default_factory=dict)

    def on_call(self, call: Call) -> None:
        if call.name == "detach":
            step, count = self._taken.get(call.place, (-1, 0))
            if call.through == "state_dict" and step != self.session.watcher.steps:
                self._taken[call.place] = (self.session.watcher.steps, count + 1)
            return
        is_restore = call.name in ("copy_", "set_data")
        for given in call.inputs[1:] if is_restore else call.inputs:
            chain = list(given.aliases())
            leaf = chain[-1].leaf if chain[-1].name == "leaf" else None
            cut = next((each for each in reversed(chain) if each.name in names.CUTS), None)
            if leaf is None or cut is None or any(each.name.endswith("_") for each in chain):
                continue
            if not leaf.updated_at > cut.time > leaf.replaced_at:
                continue
            # A view that is taken once, to follow the model, is fine. One that is put back is not, and nor is
            # one that is taken again and again.
            is_put_back = is_restore and call.inputs[0].owner() is leaf.call
            if is_put_back or (cut.through == "state_dict" and self._taken.get(cut.place, (0, 0))[1] > 1):
                self.report(_case(cut, call, leaf))


def _case(cut: Call, use: Call, leaf: Leaf) -> Case:
    is_dict = cut.through == "state_dict"
    return Case(
        cut.place,
        [use.place],
        f"{'state_dict()' if is_dict else '.' + cut.name} shares the model's memory, so what you kept went on"
        " changing.",
        f"{leaf} was updated again before you used it, and what you kept held the latest values.",
        "Keep copy.deepcopy(model.state_dict())." if is_dict else "Keep a copy: .detach().clone().",
    )
