"""Checks for lesson 02: creating tensors."""

from statistics import NormalDist
from typing import Any

import numpy as np

from tinytorch.course import (
    Untried,
    Wrong,
    call,
    exercise,
    expect_tensor,
    expect_value,
    matches,
    require_tensor,
    torch,
    vary,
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
        (torch.arange(9, 18, 0.5), "It goes on to 17:30. The end need only be a little past the last value."),
        (torch.linspace(9, 17, 16), "You counted the gaps. `steps` counts the points, at both ends too."),
        (torch.arange(9, 18), "Those are the whole hours. The half hours are missing."),
    ]
    expect_tensor(answer, torch.linspace(9, 17, 17), mistakes, same_dtype=True)
    return "With both ends included, there is one point more than there are gaps."


@exercise
def heights(answer: Any) -> str:
    require_tensor(answer)
    if tuple(answer.shape) != (1000,):
        raise Wrong(f"Your answer has shape `{tuple(answer.shape)}`, but it should have shape `(1000,)`.")
    values = answer.detach().double()
    mean, std = values.mean().item(), values.std().item()
    # Each limit is so wide that a right answer misses it less than once in a million tries.
    if not abs(mean - 170) < 1.3:
        raise Wrong(f"The mean of your heights is {mean:.1f}, which is too far from 170.")
    if not abs(std - 8) < 0.9:
        raise Wrong(f"The standard deviation of your heights is {std:.1f}, which is too far from 8.")
    if (values - mean).abs().max() < 2 * std:
        raise Wrong(
            "None of your heights is more than two standard deviations from the mean. A bell curve has "
            "tails: draw from `randn` or `normal`."
        )
    curve = NormalDist(mean, std)
    if any(abs(curve.cdf(each) - at / 1000) > 0.08 for at, each in enumerate(sorted(values.tolist()))):
        raise Wrong("The mean and the spread are right, but the heights do not follow a bell curve.")
    return f"Your heights have a mean of {mean:.1f} and a standard deviation of {std:.1f}."


@exercise
def noise(function: Any) -> str:
    draws = []
    for seed in [vary(7), 0, vary(1234)]:
        first, second = _two_noises(function, seed)
        if matches(first, second):
            raise Untried("The bug is still there. The two tensors are the same.")
        torch.rand(5)  # the program goes on drawing between calls
        if not matches([first, second], _two_noises(function, seed)):
            raise Wrong(
                f"The two differ now, but a second call with the seed {seed} gave other numbers. "
                "Set the seed before the first of them is drawn."
            )
        draws.append([first.tolist(), second.tolist()])
    for at, which in enumerate(["first", "second"]):
        if matches(draws[0][at], draws[1][at]):
            raise Wrong(
                f"Another seed gave the same {which} tensor. Draw it from the `seed` that is passed in."
            )
    firsts, seconds = np.array(draws).transpose(1, 0, 2).reshape(2, -1)
    if abs(np.corrcoef(firsts, seconds)[0, 1]) > 0.9999:
        raise Wrong("The second is only the first, shifted or scaled. Draw new numbers for it.")
    return "They differ, and they can be repeated. One seed is enough: the stream then gives new numbers."


def _two_noises(function: Any, seed: int) -> list[Any]:
    results = call(function, seed)
    if not isinstance(results, tuple | list) or len(results) != 2:
        raise Wrong("Return both tensors, as in `return first, second`.")
    for each in results:
        require_tensor(each, "Each of the two results")
        if tuple(each.shape) != (4,):
            raise Wrong(f"Each should still have shape `(4,)`, but one has shape `{tuple(each.shape)}`.")
    return list(results)
