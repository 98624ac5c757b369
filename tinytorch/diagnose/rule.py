"""What a rule is. Each has a file of its own in `rules/`, and reads only the records of `observe.watch`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Backward, Call, Layer, Leaf, Update

if TYPE_CHECKING:
    from tinytorch.diagnose.session import Session

RELABELS = names.RESHAPES | names.COPIES  # these change neither the values nor their order


@dataclass(frozen=True)
class Case:
    """What a rule has to say. `place` is the line to blame, and `others` help to understand it."""

    place: Place
    others: Iterable[Place | None]
    message: str
    evidence: str
    fix: str
    cause: Hashable = None  # cases with the same cause give one finding. By default, the line to blame


@dataclass(eq=False)
class Rule:
    session: Session
    _suspects: dict[Hashable, Callable[[], Case | None]] = field(default_factory=dict)

    kind: ClassVar[str]
    lesson: ClassVar[int]
    sampled: ClassVar[Iterable[str]] = ()  # `on_call` gets some of the calls of these operations,
    every: ClassVar[Iterable[str]] = ()  # and all the calls of these
    follows_from: ClassVar[tuple[str, ...]] = ()  # kinds which, once found, would explain this one too

    def on_call(self, call: Call) -> None: ...

    def before_backward(self, backward: Backward) -> None: ...

    def after_backward(self, backward: Backward) -> None: ...

    def on_sampled_backward(self, backward: Backward) -> None:
        """Called before a pass whose `calls` are listed."""

    def on_update(self, update: Update) -> None:
        """Called before the leaves' counts move."""

    def on_model(self, layer: Layer) -> None: ...

    def report(self, case: Case) -> None:
        self.session.report(self, case)

    def suspect(self, key: Hashable, verdict: Callable[[], Case | None]) -> None:
        """For what only the rest of the run can settle. `verdict` is asked when the script or cell ends."""
        if len(self._suspects) < 256 or key in self._suspects:
            self._suspects[key] = verdict

    def review(self) -> None:
        for verdict in list(self._suspects.values()):
            if case := verdict():
                self.report(case)


def behind(call: Call, passing: frozenset[str] = RELABELS) -> Call:
    """The nearest call that did more to these values than one of `passing`."""
    while call.name in passing and call.inputs:
        call = call.inputs[0]
    return call


def made_at(call: Call) -> Place | None:
    """For the work of a built-in layer, the line that put this layer into its model."""
    return call.layer.made_at if call.layer and call.layer.is_built_in else None


def own_line(call: Call, otherwise: Call) -> Place:
    """A layer inside a Sequential has no line of its own while it runs, so it is the one that made it."""
    layer = call.layer
    if layer is None or layer.parent is None or not layer.parent.is_built_in:
        return call.place
    made = made_at(call)
    return made if made and layer.kind in made.makes else otherwise.place


def operation(call: Call) -> str:
    """Its name as the user knows it: "sequence_layer" is only ours."""
    return call.layer.kind if call.name == "sequence_layer" and call.layer else call.name


def listed(leaves: list[Leaf]) -> str:
    more = f" and {len(leaves) - 2} more" if len(leaves) > 2 else ""
    return (", " if more else " and ").join(
        map(str, sorted(leaves, key=lambda leaf: leaf.call.time)[:2])
    ) + more


def is_doubling(count: int, least: int = 1) -> bool:
    """True at 1, 2, 4, 8, ..., so that looking at values costs ever less."""
    return count >= least and not count & (count - 1)
