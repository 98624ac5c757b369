"""Losses are kept for the record as tensors, each of which holds on to its graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from tinytorch.diagnose.rule import Case, Rule, behind
from tinytorch.observe.watch import names
from tinytorch.observe.watch.holders import size_of_holder
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Backward, Call

_FIX = "Keep loss.item(), which is a plain number."
_IN_A_SUM, _IN_A_LIST = 5, 10
_SCALING = frozenset(["mul", "div"]) | names.RESHAPES | names.COPIES


@dataclass(eq=False)
class KeptGraphs(Rule):
    kind, lesson = "kept-graphs", 21
    every = ("add", "add_")
    sampled = names.LOSSES
    # For each line that adds: its total, the last term, and how many terms were spent, and were losses.
    _sums: dict[Place, tuple[Call, Call, int, int]] = field(default_factory=dict)
    _computed: dict[Place, list[Call]] = field(default_factory=dict)
    _trained: set[Place] = field(default_factory=set)
    _losses: dict[Place, list[Call]] = field(default_factory=dict)

    def on_call(self, call: Call) -> None:
        if not call.requires_grad or call.shape not in ((), (1,)) or not call.inputs:
            return
        if call.name in names.LOSSES:
            self._note_loss(call)
            return
        total, last_term, spent, losses = self._sums.get(call.place, (None, call, 0, 0))
        terms = [input for input in call.inputs if behind(input, _SCALING) is not total]
        if len(terms) == len(call.inputs):
            spent = losses = 0
        else:
            last_term = behind(last_term, _SCALING)
            spent, losses = spent + last_term.is_spent, losses + (last_term.name in names.LOSSES)
        self._sums[call.place] = call, terms[-1] if terms else call, spent, losses
        if spent == _IN_A_SUM:
            self.report(self._total(call.place, f"the graphs of at least {spent + 1} steps"))
        elif losses == _IN_A_SUM and call.place not in self._trained:
            held = f"the graphs of at least {losses + 1} losses, and backward never ran on it"
            self._unless_trained(self._total(call.place, held))

    def _note_loss(self, call: Call) -> None:
        """The losses of an evaluation, in a list. No backward frees their graphs."""
        earlier = self._computed.get(call.place, [])
        held = [loss for loss in earlier if loss.tensor() is not None and not loss.is_used]
        self._computed[call.place] = [*held[-_IN_A_SUM - 1 :], call]
        if (
            len(held) > _IN_A_SUM
            and call.place not in self._trained
            and size_of_holder(held[1].tensor(), _IN_A_SUM)
        ):
            message = "this loss requires grad and is kept in a list, and with it its graph."
            evidence = f"At least {len(held)} of them were held, and backward never ran on one."
            self._unless_trained(Case(call.place, [], message, evidence, _FIX))

    def _unless_trained(self, case: Case) -> None:
        self.suspect(case.place, lambda: None if case.place in self._trained or not self._trained else case)

    def _total(self, place: Place, held: str) -> Case:
        message = "this running total requires grad, so it keeps the graph of every loss in it."
        return Case(place, [], message, f"It held {held}.", "Add up loss.item(), which is a plain number.")

    def on_sampled_backward(self, backward: Backward) -> None:
        self._trained |= {call.place for call in backward.calls if call.requires_grad}

    def after_backward(self, backward: Backward) -> None:
        root = backward.root
        if not root.is_spent or backward.value is None or root.name == "given":
            return
        parts = [root]
        for part in parts:  # the terms of the loss are as spent as the loss
            part.is_spent = True
            if len(parts) < 8 and (part.name == "add" or part.name in _SCALING):
                parts += [input for input in part.inputs if input.requires_grad and not input.shape]
        kept = self._losses.setdefault(backward.place, [])
        if kept and kept[-1].tensor() is None:
            kept.pop()
        unscaled = behind(root, _SCALING)
        kept.append(unscaled if unscaled.name in names.LOSSES else root)
        if len(kept) == _IN_A_LIST + 2:
            kept[:] = [loss for loss in kept if loss.tensor() is not None]
            if len(kept) >= _IN_A_LIST and (size := size_of_holder(kept[1].tensor(), _IN_A_LIST - 2)):
                self._find_the_list(backward, size, len(kept))
        elif len(kept) > _IN_A_LIST + 2:
            kept.pop()

    def _find_the_list(self, backward: Backward, size: Callable[[], int], count: int) -> None:
        def found(place: Place) -> None:
            message = "each loss is kept as a tensor, and with it its graph."
            evidence = f"The losses of at least {count} steps were still held."
            self.report(Case(place, [backward.place], message, evidence, _FIX))

        if not self.session.watcher.lines.find(size, found):
            found(backward.place)
