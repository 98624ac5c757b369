"""What the two rules about noisy evaluation share: telling when a noisy forward pass was used for a score.

Dropout may be left on to sample from a model, to average several passes, or to make labels for training.
None of those compares the output of one pass with the right answers, and then does nothing but read that.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import FROM_NOISE, Backward, Call, Layer, Model

_COMPARISONS = names.LOSSES | {"eq", "ne", "sub", "isclose"}
_PER_SAMPLE = names.RESHAPES | names.COPIES | names.CUTS | names.PARTS | names.TRANSPOSES | {
    "argmax", "max", "topk", "softmax", "log_softmax", "sigmoid", "round", "exp", "gt", "ge", "lt", "le",
    "sign", "cat", "mul", "add", "div",
}  # fmt: skip
_MANY_PASSES = 3


def is_noisy(call: Call) -> bool | None:
    """Whether this call drops values, or uses its batch's statistics. None if it has no such mode."""
    if call.options is None:
        return None
    if call.name == "batch_norm":
        return bool(call.option(5, "training", False)) if call.option(1, "running_mean") else None
    if call.name == "scaled_dot_product_attention":
        return bool(call.option(4, "dropout_p", 0)) or None
    return bool(call.option(2, "training", True)) if call.option(1, "p", 0.5) else None


@dataclass(eq=False)
class NoisyScores(Rule):
    every = names.MODAL
    sampled = (*_COMPARISONS, "numpy", "tolist")
    _trained: set[tuple[Place, bool]] = field(default_factory=set)
    _sampled_from: set[Model] = field(default_factory=set)
    _repeats: Counter[tuple[Model, Hashable]] = field(default_factory=Counter)
    _openings: dict[Place, dict[int, Hashable]] = field(default_factory=dict)  # a line's first input, by step

    def concerns(self, noise: Call, model: Layer) -> bool:
        raise NotImplementedError

    def case(self, noise: Call, model: Layer, score: Call) -> Case:
        raise NotImplementedError

    def on_model(self, layer: Layer) -> None:
        if layer.model.leaves and layer.input is not None:
            key = layer.model, _identity(layer, layer.input)
            if not layer.is_recording and len(openings := self._openings.setdefault(layer.place, {})) < 8:
                openings.setdefault(self.session.watcher.steps, key[1])
            if len(self._repeats) > 64:
                self._repeats.clear()
            self._repeats[key] += 1
            if self._repeats[key] > _MANY_PASSES:
                self._sampled_from.add(layer.model)

    def after_backward(self, backward: Backward) -> None:
        if self._repeats:
            self._repeats.clear()

    def on_sampled_backward(self, backward: Backward) -> None:
        layers = {call.layer.outermost for call in backward.calls if call.layer}
        self._trained |= {(layer.place, layer.is_recording) for layer in layers}

    def on_call(self, call: Call) -> None:
        if call.name in self.every:
            if is_noisy(call):
                call.marks |= FROM_NOISE
            return
        outputs = [input for input in call.inputs[:2] if input.marks & FROM_NOISE]
        is_prediction = call.name in names.READS and any(
            _decides(each) and each.shape[:1] >= (8,) for each in call.ancestry(_is_carried)
        )
        is_score = len(call.inputs) > 1 and call.name in _COMPARISONS
        is_one_class = call.name == "eq" and any(each.name in ("argmax", "max") for each in outputs)
        if len(outputs) != 1 or not (is_prediction or is_score or (is_one_class and call.shape[:1] >= (8,))):
            return
        if call.name == "sub" and not (call.inputs[0].shape and call.inputs[0].shape == call.inputs[1].shape):
            return
        ends = [
            each
            for each in outputs[0].ancestry(_is_carried)
            if each.layer and each.marks & FROM_NOISE and not _is_carried(each)
        ]
        if ends and (model := ends[0].layer.outermost) and not _is_repeated(model.input):  # type: ignore[union-attr]
            inside = ends[0].ancestry(lambda each: each.layer is not None and each.layer.outermost is model)
            noise = next(
                (
                    each
                    for each in inside
                    if each.name in self.every
                    and is_noisy(each)
                    and each.layer
                    and self.concerns(each, model)
                ),
                None,
            )
            if noise is not None and any(leaf.writes or leaf.is_loaded for leaf in model.model.leaves):
                key = model.place, model.is_recording
                if key not in self._trained:
                    self.suspect(
                        (key, model.model, is_score),
                        partial(self._verdict, key, model.model, self.case(noise, model, call), is_score),
                    )

    def _verdict(self, key: tuple[Place, bool], model: Model, case: Case, is_score: bool) -> Case | None:
        # Predictions that are only read may be actions, or labels. An evaluation returns to the same data.
        inputs = self._openings.get(key[0], {}).values()
        if not is_score and len(set(inputs)) == len(inputs) >= _MANY_PASSES:
            return None
        return None if key in self._trained or model in self._sampled_from else case


def _identity(layer: Layer, input: Call) -> Hashable:
    """What tells that an input was given before. The same slice may be taken anew for each pass."""
    values = None if layer.is_training and layer.is_recording else input.values()
    return input if values is None else hash(values.tobytes())


def _decides(call: Call) -> bool:
    """It picks a class, or says yes or no for each sample. A black and white picture does neither."""
    is_yes_or_no = call.name in ("round", "gt", "ge") and call.shape[1:] in ((), (1,))
    return is_yes_or_no or call.name in ("argmax", "max")


def _is_carried(call: Call) -> bool:
    """True for a step after the model that keeps the samples apart, and joins no two noisy passes."""
    if call.name in names.READS:
        return True
    is_one_pass = call.name == "cat" or sum(bool(input.marks & FROM_NOISE) for input in call.inputs) <= 1
    return call.layer is None and call.name in _PER_SAMPLE and is_one_pass


def _is_repeated(input: Call | None) -> bool:
    """Many passes may also be made at once, on a batch that repeats its samples."""
    steps = input.ancestry(lambda call: call.name in names.RESHAPES | names.COPIES) if input else []
    return any(step.name in ("repeat", "expand", "repeat_interleave", "tile") for step in steps)
