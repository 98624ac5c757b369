"""Checks for lesson 12: a loss over a sliding window."""

from collections import deque
from typing import Any

from tinytorch.course import (
    Wrong,
    as_number,
    call,
    exercise,
    expect_gradients,
    expect_number,
    expect_tensor,
    expect_value,
    loops,
    matches,
    torch,
    vary,
)
from tinytorch.course.kit.library import is_tensor

__all__ = ["leftover", "memory", "one_layer", "slide", "two_methods", "window_loss"]


@exercise
def one_layer(guess: Any) -> str:
    mistakes = [(True, "`w2` was saved to send the gradient on to an earlier layer. Is there one now?")]
    expect_value(guess, False, mistakes)
    return "No weight is saved, so no saved tensor is overwritten. But is the gradient right?"


@exercise
def leftover(guess: Any) -> str:
    mistakes = [
        (7, "That is what its author meant. But what is in `.grad` just before that backward?"),
        (0, "Nearly. The whole total is subtracted, and so is what backward added to it."),
        (13, "That is what `.grad` holds. Now subtract it from the total."),
    ]
    expect_value(guess, -3, mistakes, hint="Does `step()` clear `.grad`?")
    return "`.grad` held 10, backward made it 13, and 10 − 13 is −3."


@exercise
def two_methods(guess: Any) -> str:
    mistakes = [
        ((8, 6), "They are the wrong way round. Which method uses only today's weight?"),
        ((6, 6), "`remember` does not look at the older sample again."),
        ((6, 9), "The two places do not have equal shares."),
        ((6, 10), "The larger share goes to the newer sample."),
    ]
    expect_value(guess, (6, 8), mistakes, hint="The gradient is 2w. For each method and sample, which `w`?")
    return "`recompute` finds 6 for both samples. `remember` still has 12 for the older: ⅓ × 12 + ⅔ × 6."


@exercise
def window_loss(function: Any) -> str:
    model: Any = torch.nn.Linear(1, 1)
    torch.nn.init.constant_(model.weight, vary(1.5))
    torch.nn.init.constant_(model.bias, 0.5)
    for samples in vary(
        [[[1.0, 0.0, 2.0], [2.0, 0.5, 3.0], [3.0, 9.0, 5.0]], [[-1.0, 4.0, 3.0], [0.5, -2.0, 1.0]]]
    ):
        x, y, share = torch.tensor(samples).split(1, dim=1)
        share = share.squeeze(1) / share.sum()
        errors = ((model(x) - y) ** 2).squeeze(1)
        answer = call(function, model, x.clone(), y.clone(), share.clone())
        if not matches(answer, share @ errors):
            _explain_window_loss(function, model, x, y, answer, share, errors)
        expect_number(answer, share @ errors, name="The loss")
        expect_gradients(answer, share @ errors, {"the weight": model.weight, "the bias": model.bias})
    small, large = ((model, torch.ones(n, 1), torch.ones(n, 1), torch.ones(n) / n) for n in (2, 14))
    if loops(function, small, large):
        raise Wrong("The loss is right, but a Python loop found it. Give the model all of `x` at once.")
    return "One loss for the whole window, with no loop, and with one new graph for each step."


def _explain_window_loss(
    function: Any, model: Any, x: Any, y: Any, answer: Any, share: Any, errors: Any
) -> None:
    trap = "Did `(n, 1)` meet `(n,)`? That pairs every sample with every other, so make the shapes equal."
    if matches(answer, share * errors) or matches(answer, (share * errors).unsqueeze(1)):
        raise Wrong("That is one loss for each sample. Now add them up.")
    if is_tensor(answer) and answer.numel() > 1:
        hint = trap if answer.numel() == len(x) ** 2 else ""
        raise Wrong(
            f"The loss should be one number, but it has shape `{tuple(answer.shape)}`. {hint}".strip()
        )
    found = as_number(answer, "The loss")
    for mistake, message in [
        ((share * errors).mean(), "The shares already add up to 1, so take the sum and not the mean."),
        (
            share.flip(0) @ errors,
            "The shares are the wrong way round. They come oldest first, as the samples do.",
        ),
        (share**2 @ errors, "The shares have been squared too. Square the error, and then multiply."),
        (share @ (model(x) - y).squeeze(1), "The errors have not been squared."),
    ]:
        if matches(found, mistake):
            raise Wrong(message)
    if matches(found, share @ errors):
        return

    def loss(x: Any, y: Any, share: Any) -> float:
        return as_number(call(function, model, x.clone(), y.clone(), share))

    only = torch.eye(len(x))[1]
    others = (1 - only).unsqueeze(1)
    if matches(loss(x, y, only), loss(x, y, 2 * only)) and matches(found, loss(x, y, only)):
        raise Wrong("Every sample counts the same, whatever its share. Is `share` left out?")
    if not matches(loss(x, y, only), loss(x + 7 * others, y - others, only)):
        raise Wrong(
            f"Even a sample whose share is 0 changes your loss. {trap} "
            "And add up only after each error has met its share."
        )


@exercise
def slide(function: Any) -> str:
    rows = [[1.0, 0.5], [10.0, 2.0], [30.0, 4.0], [20.0, 8.0], [5.0, 5.0], [7.0, 3.0]]
    for size in (3, 1, 4):
        gradients = torch.tensor(vary(rows))
        kept: deque[Any] = deque()
        total = torch.zeros(2)
        for end, newest in enumerate(gradients, 1):
            total = call(function, total, kept, newest.clone(), size)
            window = gradients[:end][-size:]
            mistakes = [
                (
                    gradients[:end].sum(0),
                    "Nothing was taken out of the total. Pop the oldest, and subtract it.",
                ),
                (window[1:].sum(0), "The oldest left too soon. The window may hold `size` gradients."),
                (
                    gradients[:size].sum(0),
                    "The newest was taken out again. The oldest is at the left: `popleft()`.",
                ),
            ]
            name = f"With a size of {size}, the total after gradient {end}"
            expect_tensor(total, window.sum(0), mistakes if end >= size > 1 else (), name=name)
            if len(kept) > size:
                raise Wrong("The total is right so far, but the oldest gradient is still in `kept`. Pop it.")
            if not matches(list(kept), window):
                raise Wrong(
                    "The total is right so far, but `kept` should hold the window's gradients, oldest first. "
                    "Append `newest` to it, or nothing can be taken out later."
                )
    return "The total is always the sum of what is kept, and no old graph is needed."


@exercise
def memory(function: Any) -> str:
    for inputs, targets in vary(
        [([1.0, 2.0, 1.0, 0.5], [1.0, 3.0, 2.0, 2.0]), ([-1.0, 0.5, 1.5], [-2.0, 1.0, 4.0])]
    ):
        answer = call(function, torch.tensor(inputs), torch.tensor(targets), bug="a second time")
        mistakes = [
            (
                _learn(inputs, targets, memory=0.5, old_gradients=0.5),
                "It runs, but the graph grows in every round and feeds in stale gradients. "
                "`retain_graph=True` is not the cure.",
            ),
            (
                _learn(inputs, targets, memory=0),
                "It runs, but the model has lost its memory. Keep the value of `last`.",
            ),
        ]
        expect_number(answer, _learn(inputs, targets, memory=0.5), mistakes, name="The learnt `w`")
    return "Whatever lives on into the next round must leave its graph behind."


def _learn(inputs: list[float], targets: list[float], memory: float, old_gradients: float = 0) -> float:
    """The exercise's loop, with the derivative of the prediction worked out by hand."""
    w, prediction, slope = 0.5, 0.0, 0.0
    for x, y in zip(inputs, targets, strict=True):
        prediction, slope = w * x + memory * prediction, x + old_gradients * slope
        w -= 0.1 * 2 * (prediction - y) * slope
    return w
