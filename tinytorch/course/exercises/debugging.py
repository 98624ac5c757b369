"""Checks for lesson 21: debugging."""

import copy
import gc
import weakref
from typing import Any

from tinytorch.course import (
    Untried,
    Wrong,
    call,
    chance,
    exercise,
    expect_number,
    expect_value,
    matches,
    torch,
)
from tinytorch.course.kit.library import is_tensor

__all__ = ["caught_by", "epoch", "first_bad", "spread", "unmoved", "zeroed"]


@exercise
def zeroed(guess: Any) -> str:
    expect_value(guess, "stays", hint="What is in `.grad` when `step()` reads it?")
    return "The gradients are wiped before they are used, so the weights never change."


@exercise
def spread(guess: Any) -> str:
    mistakes = [
        (0, "The other images cannot outvote it: any sum with a `nan` in it is `nan`."),
        (1, "Every one of that image's scores uses that pixel."),
    ]
    expect_value(guess, 10, mistakes, hint="How many of that image's scores use that pixel?")
    return "All of them. From then on, every score of every image is `nan`."


@exercise
def caught_by(guess: Any) -> str:
    mistakes = [
        (1, "An untrained model's probabilities are nearly equal. What loss do equal scores give?"),
        (3, "Gradients still flow, and the weights still move. How low can this loss go?"),
    ]
    expect_value(guess, 2, mistakes, hint="Write the number of one of the three tests.")
    return "It starts as it should, but even on one batch the loss cannot get near 0."


@exercise
def unmoved(function: Any) -> str:
    for how_many in (2, 0, 3, 6):
        _judge_unmoved(function, how_many)
    return "You named just the parameters that stood still, even when another moved by only a hair."


def _judge_unmoved(function: Any, how_many: int) -> None:
    model = torch.nn.Sequential(*(torch.nn.Linear(3, 3) for _ in range(3)))
    parameters, calls = dict(model.named_parameters()), []
    still = chance().sample(list(parameters), how_many)

    def step() -> None:
        calls.append(True)
        torch.autograd.backward([each.sum() for each in parameters.values()])
        for name, each in parameters.items():
            if name not in still:
                each.detach().view(-1)[-1] *= 1.000001 if how_many == 3 else 2

    answer = call(function, model, step)
    if len(calls) != 1:
        raise Wrong(f"Call `step()` exactly once. It was called {len(calls)} times.")
    if not isinstance(answer, list | tuple | set) or not all(isinstance(each, str) for each in answer):
        raise Wrong("Return a list of names, as `named_parameters()` gives them.")
    if sorted(answer) == sorted(still):
        return
    if set(answer) == set(parameters) - set(still):
        raise Wrong("Those are the parameters that moved. Return the others.")
    advice = "" if answer else " A parameter can get a gradient and yet not move, so compare its values."
    if set(answer) == set(parameters):
        advice = (
            " Here the moves were tiny, so compare exactly, with `torch.equal`."
            if how_many == 3
            else " Did you keep a copy, with `clone()`? And one changed element counts as a move."
        )
    raise Wrong(f"You named `{sorted(answer)}`, but those that stood still are `{sorted(still)}`.{advice}")


@exercise
def first_bad(function: Any) -> str:
    nn = torch.nn
    for bad in ("nan", "inf", "-inf", None, "first"):
        layers: list[Any] = [nn.Linear(3, 3) for _ in range(5)]
        x = torch.randn(2, 3)
        at = 0 if bad == "first" else chance().randint(1, 3)
        if bad:
            layers[at].bias.detach()[1] = float(bad.replace("first", "nan"))
        _expect_index(call(function, layers, x), at if bad else None, f"`{bad}`".replace("first", "nan"))
    layers = [nn.Linear(3, 3) for _ in range(4)]
    for layer in layers:
        layer.weight.detach().fill_(1e15)
    _expect_index(
        call(function, layers, 1 + torch.rand(2, 3)), 2, "`inf`, as the numbers grow from layer to layer"
    )
    return "You found the first `nan` or `inf` each time, and gave `None` when there was none."


def _expect_index(answer: Any, expected: int | None, what: str) -> None:
    if not matches(answer, expected):
        truth = (
            "Every output is finite" if expected is None else f"Layer {expected} is the first to give {what}"
        )
        raise Wrong(f"{truth}, but your function returned `{answer!r:.60}`.")


@exercise
def epoch(function: Any) -> str:
    for count in (3, 4):
        model = torch.nn.Linear(4, 3)
        batches = [(torch.randn(5, 4), torch.randint(3, (5,))) for _ in range(count)]
        start, alive = copy.deepcopy(model), _count_graphs(model)
        answer = call(function, model, torch.optim.SGD(model.parameters(), lr=0.5), batches)
        if matches(model.weight, start.weight):
            untouched = matches(answer, _epoch(start, batches, rate=0, softmax=True)[1]) and is_tensor(answer)
            raise (Untried if untouched else Wrong)("A bug is still there. The weights did not move.")
        if matches(model.weight, _epoch(start, batches, softmax=True)[0]):
            raise Wrong("The weights move now. But softmax is taken twice: hand `cross_entropy` the logits.")
        weight, mean = _epoch(start, batches)
        if not matches(model.weight, weight):
            raise Wrong(
                "The weights move, but not as they should. For each batch: zero, forward, backward, step."
            )
        if is_tensor(answer):
            raise Wrong(
                "It trains well now, but returns a tensor. Add up `loss.item()`, which keeps no graph."
            )
        if max(alive, default=0) > 1:
            raise Wrong(
                "It trains well now, but the graphs of earlier batches stay alive. "
                "Call `item()` on each loss before you keep it or add it up."
            )
        expect_number(
            answer, mean, [(mean * count, "That is the sum. Return the mean.")], name="The mean loss"
        )
    return (
        "Each step uses its own batch's gradient of the true cross-entropy, and the mean is a plain number."
    )


def _count_graphs(model: Any) -> list[int]:
    """For each forward pass to come, how many earlier graphs are still alive. `loss` itself holds one."""
    hooks: weakref.WeakSet[Any] = weakref.WeakSet()
    counts: list[int] = []

    def mark(_layer: Any, _inputs: Any, output: Any) -> None:
        def hook(_gradient: Any) -> None:
            """Lives as long as the graph does."""

        if len(hooks) > 1:
            gc.collect()
        if output.requires_grad:
            counts.append(len(hooks))
            hooks.add(hook)
            output.register_hook(hook)

    model.register_forward_hook(mark)
    return counts


def _epoch(start: Any, batches: list[Any], *, rate: float = 0.5, softmax: bool = False) -> tuple[Any, float]:
    """The weight that a copy of `start` ends with, and the mean loss."""
    model, total = copy.deepcopy(start), 0.0
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    for x, y in batches:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(x).softmax(dim=1) if softmax else model(x), y)
        loss.backward()
        optimizer.step()
        total += loss.item()
    return model.weight, total / len(batches)
