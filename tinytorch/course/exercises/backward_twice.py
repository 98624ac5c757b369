"""Checks for lesson 07: backward twice."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value, matches

__all__ = ["both", "curvature", "only_sums", "retained", "total"]


@exercise
def only_sums(guess: Any) -> str:
    mistakes = [
        ("error", "Backward fails only if it needs something that was freed. What does a sum save?"),
        (2, "That is one backward's worth. Nothing cleared `.grad` in between."),
    ]
    expect_value(guess, 4, mistakes, hint="The slope of x + (x + 1) is 2.")
    return "A sum saves nothing, so nothing was freed, and the two passes left 2 + 2."


@exercise
def retained(guess: Any) -> str:
    mistakes = [
        (5, "`retain_graph` has no say in what happens to `.grad`. Every backward adds to it."),
        ("error", "The first pass freed nothing, so the second finds all that it needs."),
        (7, "That took a backward pass on `x.grad`. Both of these passes are on `z`."),
    ]
    expect_value(guess, 10, mistakes, hint="One pass gives 5.")
    return "Two passes through the same graph, and each added 5."


@exercise
def curvature(function: Any) -> str:
    cases = [("x³", lambda x: x**3, 1.0, 3, 6), ("x⁴ + x", lambda x: x**4 + x, 2.0, 33, 48)]
    for formula, f, value, first, second in cases:
        answer = call(function, f, value)
        if isinstance(answer, tuple):
            raise Wrong("It returns a tuple, as `autograd.grad` does. Take out its one element.")
        mistakes = [
            (first + second, "That is the first derivative plus the second: the 7 of this lesson, again."),
            (first, "That is the first derivative. Now find the slope of that."),
            (0, "It returns 0. `zero_()` wipes the gradient that you meant to keep: use `x.grad = None`."),
        ]
        expect_value(answer, second, mistakes, hint=f"For {formula} at {value:g}, it should be {second}.")
    return "A gradient with a graph is a tensor like any other, so it has a gradient too."


@exercise
def both(function: Any) -> str:
    w = torch.tensor([1.0, 2.0], requires_grad=True)
    trunk = w * w
    first, second = torch.tensor([2.0, 4.0]), torch.tensor([4.0, 32.0])
    answer = call(function, w, trunk.sum(), (trunk**2).sum())
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise Wrong("Return two things: the gradient of `loss1`, and that of `loss2`.")
    if any(isinstance(part, tuple) for part in answer):
        raise Wrong("`autograd.grad` returns a tuple. Take out its one element.")
    if matches(answer[0], second) and matches(answer[1], second):
        raise Wrong("Both are the second gradient. `zero_()` reuses the tensor that held the first.")
    if matches(answer[0], first + second):
        raise Wrong("The first gradient has the second added to it. Is it the same tensor as `w.grad`?")
    expect_tensor(answer[0], first, [(second, "They are the wrong way round.")], name="The first gradient")
    mistakes = [(first + second, "The second gradient has the first added to it. `.grad` accumulates.")]
    expect_tensor(answer[1], second, mistakes, name="The second gradient")
    return "Two passes through one trunk, with no change in between: that is what `retain_graph` is for."


@exercise
def total(function: Any) -> str:
    for targets in ([1.0, 2.0, 4.0], [-1.0, 3.0]):
        answer = call(function, targets, bug="backward through the graph a second time")
        slopes = [-2 * target for target in targets]
        recounted = sum(slope * (len(slopes) - at) for at, slope in enumerate(slopes))
        mistakes = [
            (recounted, "No error, but a wrong answer: the early targets are counted again and again."),
            (slopes[-1], "That is the gradient for the last target alone."),
        ]
        expect_value(answer, sum(slopes), mistakes, hint=f"For {targets}, the gradient is {sum(slopes)}.")
    return "The loop went through old graphs again. `retain_graph` would only have hidden that."
