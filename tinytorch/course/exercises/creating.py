"""Checks for lesson 02: creating tensors."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import (
    Untried,
    Wrong,
    call,
    exercise,
    expect_tensor,
    expect_value,
    matches,
    require_tensor,
)

__all__ = ["clock", "heights", "like", "linspace", "noise"]


@exercise
def like(guess: Any) -> str:
    mistakes = [
        ([0.5, 0.5, 0.5], "`_like` copies the dtype as well as the shape, and `counts` is `int64`."),
        ([1, 1, 1], "They are whole numbers, yes. But a cast to integers does not round."),
    ]
    expect_value(guess, [0, 0, 0], mistakes, hint="What is the dtype of `counts`, and what can it hold?")
    return "The result is `int64`, like `counts`, so it drops the fraction. `dtype=torch.float32` keeps it."


@exercise
def linspace(guess: Any) -> str:
    mistakes = [
        ([0, 3], "That is `arange(0, 6, 3)`. For `linspace`, the 3 counts the points."),
        ([0, 2, 4], "Those are three points, but `linspace` includes its end."),
        ([0, 2, 4, 6], "Those are three gaps. `steps` counts the points."),
    ]
    expect_value(guess, [0, 3, 6], mistakes, hint="Three points, from the start to the end.")
    return "Three points, with both ends among them."


@exercise
def clock(answer: Any) -> str:
    mistakes = [
        (torch.arange(9, 17, 0.5), "17:00 is missing: `arange` leaves out its end."),
        (torch.linspace(9, 17, 16), "There are 16 gaps, so there must be 17 points."),
    ]
    expect_tensor(answer, torch.linspace(9, 17, 17), mistakes)
    return "With both ends included, there is one point more than there are gaps."


@exercise
def heights(answer: Any) -> str:
    require_tensor(answer)
    if answer.shape != (1000,):
        raise Wrong(f"Your answer has shape `{tuple(answer.shape)}`, but it should have shape `(1000,)`.")
    values = answer.detach().double()
    mean, std = values.mean().item(), values.std().item()
    if not abs(mean - 170) < 2:
        raise Wrong(f"The mean of your heights is {mean:.1f}, which is too far from 170.")
    if not abs(std - 8) < 1:
        raise Wrong(f"The standard deviation of your heights is {std:.1f}, which is too far from 8.")
    if (values - mean).abs().max() < 2 * std:
        raise Wrong("Your heights are spread evenly between two limits. They should follow a bell curve.")
    return f"Your heights have a mean of {mean:.1f} and a standard deviation of {std:.1f}."


@exercise
def noise(function: Any) -> str:
    results = call(function, 7)
    if not isinstance(results, tuple | list) or len(results) != 2:
        raise Wrong("Return both tensors, as in `return first, second`.")
    first, second = results
    for each in (first, second):
        require_tensor(each, "Each of the two results")
    if matches(first, second):
        raise Untried("The bug is still there. The two tensors are the same.")
    again = call(function, 7)
    if not (matches(first, again[0]) and matches(second, again[1])):
        raise Wrong(
            "The two differ now, but a second call with the same seed gave other numbers. "
            "Set the seed before the first of them is drawn."
        )
    if matches(first, call(function, 8)[0]):
        raise Wrong("Another seed gave the same numbers. Use the `seed` that is passed in.")
    return "Seed once, at the start. The stream then gives new numbers, in the same order on every run."
