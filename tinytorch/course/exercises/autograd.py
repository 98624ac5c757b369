"""Checks for lesson 05: autograd."""

from typing import Any

from tinytorch.course import (
    Untried,
    Wrong,
    call,
    exercise,
    expect_number,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
    watching,
)
from tinytorch.course.kit.attempt import current

__all__ = ["by_hand", "halves", "middle", "piled_up", "slopes", "stretched", "through_a"]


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
def piled_up(guess: Any) -> str:
    mistakes = [
        (7, "That is what one pass sends. What was in `.grad` when the second arrived?"),
        (10, "`w * w` uses `w` twice, and each use is a path."),
        (8, "`3 * w` is a path to `w` too."),
        (20, "That is `y`, twice. Find its slope."),
    ]
    expect_value(guess, 14, mistakes, hint="First count the paths from `y` to `w`, and then the passes.")
    return "Three paths bring 2 + 2 + 3, and the second pass adds as much again."


@exercise
def by_hand(function: Any) -> str:
    for at, (w, x) in enumerate(vary([(2.0, 3.0), (-1.5, 5.0), (0.5, -7.0)])):
        mistakes = [
            (w * x + 1, "That is the direct path from `y` to `w`. Add the one that goes through `p`."),
            (w * x, "That is the path through `p`. `w` is also a factor of `y` itself."),
            (
                (w * x + 1) * w * x,
                "You multiplied the two paths. Multiply along a path, and add across them.",
            ),
            ((w * x + 1) * w, "That is `y` itself, not its slope."),
            (w * x + 1 + x, "The path through `p` has two slopes to multiply: `y` to `p`, and `p` to `w`."),
            (w * x + 1 + w, "The path through `p` has two slopes to multiply: `y` to `p`, and `p` to `w`."),
        ]
        with watching() as seen:
            answer = call(function, w, x)
        expect_number(answer, 2 * w * x + 1, () if at else mistakes)
        if seen.ran("backward", "grad"):
            raise Wrong("The number is right, but autograd found it. This time, be the engine yourself.")
    return "The straight path brings `p`, the path through `p` brings `w * x`, and they add up."


@exercise
def middle(function: Any) -> str:
    for start in vary([[1.0, 2.0], [0.5, -1.0, 3.0]]):
        x, values = torch.tensor(start, requires_grad=True), torch.tensor(start)
        with watching() as seen:
            answer = call(function, x)
        if answer is None and current().read_non_leaf and seen.ran("retain_grad"):
            raise Wrong("It returns `None`. Call `retain_grad()` on `h` itself, and return `h.grad`.")
        if answer is None and current().read_non_leaf:
            raise Wrong(
                "It returns `None`. `h` is not a leaf, so ask it to keep its gradient, before backward."
            )
        steps = [name for name in seen.calls if name in ("backward", "retain_grad")]
        if answer is None and steps[:1] == ["backward"] and "retain_grad" in steps:
            raise Wrong("It returns `None`. The gradient had already gone by: ask for it before backward.")
        mistakes = [
            (18 * values, "That is the gradient of `x`, one step further back than `h`."),
            (3 * values, "That is `h` itself. Its gradient is in `h.grad`."),
            (torch.tensor(1.0), "That is the gradient of `y`, where the pass starts. Ask for that of `h`."),
        ]
        expect_tensor(answer, 6 * values, mistakes, name="The result")
        seen.require_autograd()
        h_was_a_leaf = x.grad is None
        if not (seen.ran("retain_grad", "grad", "register_hook") or h_was_a_leaf):
            raise Wrong(
                "The numbers are right, but `h` never kept its gradient. Let autograd hand it to you."
            )
    return "The gradient passes through every tensor on the way, but only those that ask keep it."


@exercise
def slopes(function: Any) -> str:
    for xs in vary([[1.0, 2.0, 3.0], [5.0, 0.0, -1.0, 5.0], [0.5]]):
        with watching() as seen:
            answer = call(function, list(xs))
        expected = [6 * x for x in xs]
        if len(xs) > 1 and matches(answer, [sum(expected[: at + 1]) for at in range(len(xs))]):
            raise Untried("The bug is still there. Each slope has all the earlier ones added to it.")
        mistakes = [
            (
                [0] * len(xs),
                "Every slope is 0. Is `.grad` cleared before you have read it? "
                "`zero_()` also wipes a `.grad` that you have put in the list, so keep its `item()`.",
            ),
            (
                [sum(expected)] * len(xs),
                "Every slope is the total. The list holds one tensor, over and over.",
            ),
            (expected[:1], "It returns after the first round. Is `return` inside the loop?"),
        ]
        expect_value(
            answer, expected, mistakes, hint=f"It should be {[round(each, 4) for each in expected]}."
        )
        seen.require_autograd()
    return "Each slope is now on its own. Every training loop clears its gradients, for just this reason."
