"""Softmax is taken across the samples, so that it is not each sample's classes that add up to 1."""

import numpy as np

from tinytorch.core.arrays import Array
from tinytorch.diagnose.rule import RELABELS, Case, Rule, behind, made_at, own_line
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import Backward, Call

_LOGS = frozenset(["log", "clamp", "clamp_min", "add"])
_BY_CLASS = ("nll_loss", "cross_entropy")


class SoftmaxOverBatch(Rule):
    kind, lesson = "softmax-over-batch", 17
    sampled = (*_BY_CLASS, "getitem", "gather", "mul", "mse_loss", "binary_cross_entropy", "kl_div")

    def on_call(self, call: Call) -> None:
        for given in call.inputs[:2] if call.name == "mul" else call.inputs[:1]:
            source = behind(
                given, RELABELS | _LOGS | (names.TRANSPOSES if call.name in _BY_CLASS else RELABELS)
            )
            if source.name in ("softmax", "log_softmax") and given.requires_grad and len(given.shape) > 1:
                others = [
                    input.values() for input in call.inputs if input is not given and not input.requires_grad
                ]
                if others and others[-1] is not None and _names_classes(call, given.shape, others[-1]):
                    self._check(call, given, source)

    def on_sampled_backward(self, backward: Backward) -> None:
        """Attention whose weights add up to 1 across the samples, and are summed along something else."""
        batches = {
            call.inputs[0].shape[:1] for call in backward.calls if call.name in names.LOSSES and call.inputs
        }
        for call in backward.calls:
            if call.through == "__init__" and call.name == "div" and call.inputs and call.requires_grad:
                self._check_distribution(call)
            if (
                call.name != "sum"
                or call.option(1, "dim") != 1
                or not call.inputs
                or call.inputs[0].name != "mul"
            ):
                continue
            for weights in call.inputs[0].inputs:
                source = behind(weights)
                given = source.layer and source.layer.outermost.input
                if (
                    source.name == "softmax"
                    and source.option(1, "dim") == 0
                    and len(call.inputs[0].shape) == 3
                    and given
                    and given.shape[:2] == source.shape[:2] == weights.shape[:2]
                    and batches == {source.shape[:1]}
                    and min(source.shape[:2]) > 1
                ):
                    self.report(_attention_case(source, call))

    def _check_distribution(self, call: Call) -> None:
        """A distribution divides each row by its sum, which hides that the rows did not add up to 1."""
        source = call.inputs[0]
        if (
            source.name == "softmax"
            and source.option(1, "dim") == 0
            and len(source.shape) == 2
            and min(source.shape) > 1
            and call.inputs[-1].name == "sum"
            and call.inputs[-1].shape == (source.shape[0], 1)
        ):
            evidence = (
                f"The probabilities add up to 1 across {source.shape[0]} samples, and not for each sample."
            )
            self.report(_case(source, call, evidence))

    def _check(self, call: Call, given: Call, source: Call) -> None:
        if source.name == "softmax" and call.name == "cross_entropy":
            return  # that is softmax-twice
        values = given.values()
        if values is None or not np.isfinite(values).all():
            return
        chances = np.exp(values) if values.min() < 0 else values
        totals = chances.sum(1)
        if np.allclose(totals, 1, atol=0.02) or not np.isclose(chances.sum() % 1, [0, 1], atol=0.02).any():
            return
        evidence = (
            f"A sample's probabilities should add up to 1. Here they add up to between {totals.min():.3g}"
            f" and {totals.max():.3g}."
        )
        self.report(_case(source, call, evidence))


def _case(source: Call, user: Call, evidence: str) -> Case:
    dim = source.option(1, "dim")
    return Case(
        own_line(source, user),
        [user.place, made_at(source)],
        f"{source.name} is taken along {'the wrong dimension' if dim is None else f'dimension {dim}'},"
        " which does not hold the classes.",
        evidence,
        "Give dim= the dimension of the classes: dim=-1, if they come last.",
    )


def _attention_case(source: Call, total: Call) -> Case:
    return Case(
        source.place,
        [total.place],
        "softmax is taken along dimension 0, which holds the samples.",
        f"The weights add up to 1 across {source.shape[0]} samples, and are then summed along dimension 1.",
        "Give softmax the dimension that you sum along: dim=1.",
    )


def _names_classes(call: Call, shape: tuple[int, ...], target: Array) -> bool:
    """Whether `target` says for each row which column is right. Pairs matched both ways do not count."""
    if call.name == "kl_div":
        is_table = len(shape) == 2 and target.shape == shape
        return is_table and np.allclose(target.sum(1), 1) and not np.allclose(target.sum(0), 1, atol=0.02)
    if call.name in (*_BY_CLASS, "getitem", "gather"):
        if call.name == "gather" and call.option(1, "dim") not in (1, -1):
            return False
        index = call.option(1, "index")
        is_pair = (
            isinstance(index, tuple)
            and len(index) == 2
            and all(each == "other" or isinstance(each, range) for each in index)
        )
        if call.name not in _BY_CLASS and (
            len(shape) != 2 or target.size != shape[0] or (call.name == "getitem" and not is_pair)
        ):
            return False
        labels = target.ravel()
    elif (
        len(shape) == 2
        and target.shape == shape
        and np.isin(target, (0, 1)).all()
        and (target.sum(1) == 1).all()
    ):
        labels = target.argmax(1)
    else:
        return False
    return shape[0] != shape[1] or len(np.unique(labels)) < len(labels)
