"""Checks for lesson 12: a loss over a sliding window."""

from collections import deque
from typing import Any

import tinytorch as torch
from tinytorch import nn
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value

__all__ = ["leftover", "memory", "one_layer", "slide", "window_loss"]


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
def window_loss(function: Any) -> str:
    model = nn.Linear(1, 1, bias=False)
    nn.init.ones_(model.weight)
    x, y = torch.tensor([[1.0], [2.0], [3.0]]), torch.tensor([[0.0], [0.0], [7.0]])
    answer = call(function, model, x, y, torch.tensor([0.2, 0.3, 0.5]))
    if isinstance(answer, torch.Tensor) and answer.numel() == 1:
        answer = answer.squeeze()  # `share @ errors` has shape (1,), which is as good a loss as any
    # The squared errors are 1, 4 and 16.
    mistakes = [
        (
            torch.tensor(21.0),
            "Every sample counted in full. Did `(n, 1)` meet `(n,)`, or is `share` left out?",
        ),
        (torch.tensor(9.4 / 3), "The shares already add up to 1, so take the sum and not the mean."),
        (torch.tensor([0.2, 1.2, 8.0]), "That is one loss for each sample. Now add them up."),
        (torch.tensor(4.9), "The shares are the wrong way round. They come oldest first, as the samples do."),
    ]
    expect_tensor(answer, torch.tensor(9.4), mistakes, name="The loss")
    if not answer.requires_grad:
        raise Wrong(
            "The value is right, but it has no graph. Leave out `item()`, `detach()` and `no_grad()`."
        )
    return "One forward pass for the whole window, and one new graph for each step."


@exercise
def slide(function: Any) -> str:
    gradients = torch.tensor([[1.0, 0.0], [10.0, 2.0], [100.0, 4.0], [1000.0, 8.0], [5.0, 5.0]])
    kept: deque[torch.Tensor] = deque()
    total = torch.zeros(2)
    for end, newest in enumerate(gradients, 1):
        total = call(function, total, kept, newest.clone(), 3)
        mistakes = [
            (gradients[:end].sum(0), "Nothing was taken out. Did you append `newest`, and pop the oldest?"),
            (gradients[:end][-2:].sum(0), "The oldest left too soon. The window may hold `size` gradients."),
            (gradients[:3].sum(0), "The newest was taken out again. The oldest is at the left: `popleft()`."),
        ]
        name = f"With a size of 3, the total after gradient {end}"
        expect_tensor(total, gradients[:end][-3:].sum(0), mistakes, name=name)
        if len(kept) > 3:
            raise Wrong("The total is right so far, but the oldest gradient is still in `kept`. Pop it.")
    return "You take out the very gradient that you put in, so no old graph is needed."


@exercise
def memory(function: Any) -> str:
    inputs, targets = torch.tensor([1.0, 2.0, 1.0, 0.5]), torch.tensor([1.0, 3.0, 2.0, 2.0])
    answer = call(function, inputs.clone(), targets.clone(), bug="a second time")
    mistakes = [
        (
            _learn(inputs, targets, memory=0.5, old_gradients=0.5),
            "`retain_graph=True` runs, but the graph grows in every round and feeds in stale gradients.",
        ),
        (
            _learn(inputs, targets, memory=0),
            "It runs, but the model has lost its memory. Keep the value of `last`.",
        ),
    ]
    expect_tensor(answer, _learn(inputs, targets, memory=0.5), mistakes, name="The learnt `w`")
    return "Whatever lives on into the next round must leave its graph behind."


def _learn(
    inputs: torch.Tensor, targets: torch.Tensor, memory: float, old_gradients: float = 0
) -> torch.Tensor:
    """The exercise's loop, with the derivative of the prediction worked out by hand."""
    w, prediction, slope = 0.5, 0.0, 0.0
    for x, y in zip(inputs.tolist(), targets.tolist(), strict=True):
        prediction, slope = w * x + memory * prediction, x + old_gradients * slope
        w -= 0.1 * 2 * (prediction - y) * slope
    return torch.tensor(w)
