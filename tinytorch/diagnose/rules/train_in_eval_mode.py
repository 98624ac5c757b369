"""A model was put in eval mode for an evaluation, and training went on without switching it back."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Layer, Leaf, Model, Optimizer, Update

_ENOUGH = 3


@dataclass
class _Modes:
    latest: Layer | None = None  # the last call that was recorded for backward
    time: int = 0
    evaluated_at: Place | None = None
    trained_by: Optimizer | None = None  # in training mode
    steps_in_training: int = 0
    steps_in_eval: int = 0


@dataclass(eq=False)
class TrainInEvalMode(Rule):
    kind, lesson = "train-in-eval-mode", 19
    _modes: dict[Model, _Modes] = field(default_factory=dict)

    def on_model(self, layer: Layer) -> None:
        if layer.model not in self._modes:
            if layer.model.calls and not layer.model.has_modes:
                return
            self._modes = {model: each for model, each in self._modes.items() if model.module() is not None}
            self._modes[layer.model] = _Modes()
        modes = self._modes[layer.model]
        if layer.is_recording:
            earlier, last_pass = modes.latest, layer.model.leaves and layer.model.leaves[-1].last_pass
            if (
                earlier
                and not earlier.is_training
                and earlier.place is not layer.place
                and not (last_pass and last_pass.time > modes.time)
            ):
                modes.evaluated_at = earlier.place  # recorded, but no backward came of it
            modes.latest, modes.time = layer, self.session.watcher.time
        elif not layer.is_training:
            modes.evaluated_at = layer.place

    def on_update(self, update: Update) -> None:
        for model, modes in self._modes.items():
            if model.has_modes and modes.latest is not None:
                leaves = [leaf for leaf in update.leaves if leaf.model is model]
                if leaves:
                    self._count(model, modes, update, leaves)

    def _count(self, model: Model, modes: _Modes, update: Update, leaves: list[Leaf]) -> None:
        layer, last_pass = modes.latest, leaves[-1].last_pass
        if layer is None or last_pass is None or last_pass.time < modes.time:
            return
        modes.latest = None
        if layer.is_training:
            modes.trained_by, modes.steps_in_eval = update.optimizer, 0
            modes.steps_in_training += 1
            return
        # A new optimizer, a part that is frozen, or no evaluation before: those are choices, not slips.
        is_same_training = not modes.steps_in_training or modes.trained_by is update.optimizer
        is_whole = all(leaf.last_pass and leaf.last_pass.time >= modes.time for leaf in model.leaves)
        is_whole &= all(leaf.optimizers for leaf in model.leaves) or update.optimizer is None
        if modes.evaluated_at and is_same_training and is_whole:
            modes.steps_in_eval += 1
            if modes.steps_in_eval == _ENOUGH:
                count = modes.steps_in_training
                opening = f"After {count} steps in training mode, it went on" if count else "It began"
                case = Case(
                    layer.place,
                    [layer.place, modes.evaluated_at],
                    "the model is being trained in eval mode, where an evaluation left it.",
                    f"{opening} with its {model.has_modes} in eval mode.",
                    "Call model.train() after each evaluation, or at the start of each epoch.",
                    model,
                )
                # The line with eval() is the one to show, and can be seen only when it runs again.
                self.suspect(model, lambda: case)
                self.session.watcher.lines.find_call("eval", lambda at: self.report(replace(case, place=at)))
