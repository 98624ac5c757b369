"""Checks for lesson 05: autograd."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import Untried, Wrong, call, exercise, expect_tensor, expect_value, matches

__all__ = ["by_hand", "halves", "middle", "slopes", "stretched", "through_a"]


@exercise
def through_a(guess: Any) -> str:
    mistakes = [
        (3, "That is `a` itself. Each extra unit of `a` adds one more `b` to the product."),
        (6, "That is `y`. By how much does it grow when `a` goes from 3 to 4?"),
        (1, "That is the local derivative of a sum. Here `a` is multiplied by 2."),
    ]
    expect_value(guess, 2, mistakes, hint="Compare 3 × 2 with 4 × 2.")
    return "The slope of a product with respect to one factor is the other factor."


@exercise
def halves(guess: Any) -> str:
    mistakes = [
        ((4, 6), "That leaves out the first step back, the multiplication by 0.5."),
        ((1, 2), "Those are `x1` and `x2`. It is `y1` and `y2` that are squared."),
    ]
    expect_value(guess, (2, 3), mistakes, hint="From `z` back to `x1` the slopes are 0.5, 1, 2 × y1 and 1.")
    return "0.5 × 2y × 1 is y itself, so the gradients are 2 and 3."


@exercise
def stretched(guess: Any) -> str:
    mistakes = [
        ([1, 1, 1], "A gradient has the shape of its tensor, and `b` is one number."),
        (1, "That would be so if `b` were used once. How many elements is it added to?"),
    ]
    expect_value(guess, 3, mistakes, hint="Raise `b` by 1. By how much does `total` grow?")
    return "`b` was used three times, and each use sent back 1."


@exercise
def by_hand(function: Any) -> str:
    for w, x in [(2.0, 3.0), (-1.0, 5.0)]:
        mistakes = [
            (w * x + 1, "That is the direct path from `y` to `w`. Add the one that goes through `p`."),
            (w * x, "That is the path through `p`. `w` is also a factor of `y` itself."),
            (
                (w * x + 1) * w * x,
                "You multiplied the two paths. Multiply along a path, and add across them.",
            ),
            ((w * x + 1) * w, "That is `y` itself, not its slope."),
            (w * x + 1 + x, "The path through `p` has two slopes to multiply: `y` to `p`, and `p` to `w`."),
        ]
        expect_value(call(function, w, x), 2 * w * x + 1, mistakes, hint=f"That was for w = {w} and x = {x}.")
    return "You did what the engine does: multiply along each path, and add the paths."


@exercise
def middle(function: Any) -> str:
    for start in ([1.0, 2.0], [0.5, -1.0, 3.0]):
        x = torch.tensor(start, requires_grad=True)
        answer = call(function, x)
        if answer is None:
            raise Wrong(
                "It returns `None`. `h` is not a leaf, so ask it to keep its gradient, before backward."
            )
        mistakes = [
            (18 * x.detach(), "That is the gradient of `x`, one step further back than `h`."),
            (3 * x.detach(), "That is `h` itself. Its gradient is in `h.grad`."),
        ]
        expect_tensor(answer, 6 * x.detach(), mistakes, name="The result")
    return "The gradient passes through every tensor on the way, but only those that ask keep it."


@exercise
def slopes(function: Any) -> str:
    for xs in ([1.0, 2.0, 3.0], [5.0, -1.0]):
        answer = _call_and_explain_clearing(function, xs)
        expected = [6 * x for x in xs]
        if matches(answer, [sum(expected[: at + 1]) for at in range(len(xs))]):
            raise Untried("The bug is still there. Each slope has all the earlier ones added to it.")
        mistakes = [([0] * len(xs), "Every slope is 0. Is `.grad` cleared before you have read it?")]
        expect_value(answer, expected, mistakes, hint=f"For {xs}, the slopes are {expected}.")
    return "Every training loop clears its gradients, for just this reason."


def _call_and_explain_clearing(function: Any, xs: list[float]) -> Any:
    """Clearing a gradient too early raises an error of Python's, which says nothing of gradients."""
    try:
        return call(function, xs)
    except Wrong as wrong:
        if "'NoneType' object has no attribute" not in str(wrong):
            raise
        raise Wrong(
            f"{wrong}. `w.grad` is `None` until the first `backward()`, and again after `w.grad = None`. "
            "Clear it after you have read it."
        ) from None
