"""Checks for lesson 07: backward twice."""

from typing import Any

from tinytorch.course import (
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
from tinytorch.course.kit.watch import Seen

__all__ = ["both", "curvature", "ledger", "only_sums", "retained", "total"]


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
def ledger(guess: Any) -> str:
    mistakes = [
        (18, "That is the second derivative alone. What was in `.grad` when it arrived?"),
        (27, "That is the first derivative alone. The second pass makes an entry too."),
        (54, "The second pass starts from `x.grad`, not from `z`."),
        ("error", "`create_graph=True` gave `x.grad` a graph, so it can be gone back through."),
    ]
    expect_value(guess, 45, mistakes, hint="Find both derivatives of x³ at 3.")
    return "The first derivative, 27, is still there when the second, 18, is added."


@exercise
def curvature(function: Any) -> str:
    for power, value in [(3, vary(1.0)), (4, vary(-2.0)), (2, vary(5.0))]:
        first, second = power * value ** (power - 1) + 1, power * (power - 1) * value ** (power - 2)
        answer, seen = _try_curvature(function, power, value)
        mistakes = [
            (first + second, "That is the first derivative plus the second: the 7 of this lesson, again."),
            (first, "That is the first derivative. Now find the slope of that."),
            (2 * first, "That is the first derivative twice. The second pass must start from the gradient."),
        ]
        if seen.ran("zero_"):
            wiped = "It returns 0. `zero_()` wipes the gradient that you meant to keep: use `x.grad = None`."
            mistakes.append((0, wiped))
        expect_number(answer, second, mistakes, hint=f"That was for `x**{power} + x` at {value:g}.")
        seen.require_autograd()
    return "A gradient with a graph is a tensor like any other, so it has a gradient too."


def _try_curvature(function: Any, power: int, value: float) -> tuple[Any, Seen]:
    recorded = []

    def f(x: Any) -> Any:
        y = x**power + x
        recorded.append(getattr(y, "requires_grad", False))
        return y

    with watching() as seen:
        try:
            return call(function, f, value), seen
        except Wrong as wrong:
            passes = seen.calls.count("grad") + seen.ran("backward")
            if "does not require grad" in str(wrong) and any(recorded) and passes:
                raise Wrong(
                    "The second pass raised an error, because the first derivative has no graph to go back "
                    "through. Give the first pass `create_graph=True`, and keep its result as a tensor."
                ) from None
            raise


@exercise
def both(function: Any) -> str:
    for values in vary([[1.0, 2.0], [-1.5, 0.5, 3.0]]):
        w = torch.tensor(values, requires_grad=True)
        trunk, scale = w * w, vary(3.0)
        first, second = 2 * scale * w.detach(), 4 * w.detach() ** 3
        freed = ("a second time", "The first pass freed the trunk. Give that pass `retain_graph=True`.")
        answer = call(function, w, scale * trunk.sum(), (trunk**2).sum(), errors=[freed])
        parts = answer if isinstance(answer, tuple | list) else [answer]
        if any(part is None for part in parts) and current().read_non_leaf:
            raise Wrong(
                "You read the `.grad` of a loss, which is `None`. The gradient of a loss is its slope with "
                "respect to `w`, and `backward()` leaves that in `w.grad`."
            )
        if len(parts) != 2:
            raise Wrong("Return two things: the gradient of `loss1`, and that of `loss2`.")
        if matches(parts, [second, second]):
            raise Wrong(
                "Both are the second gradient. If you keep `w.grad`, `zero_()` and the next pass write into "
                "the tensor that you kept."
            )
        mistakes = [
            (second, "They are the wrong way round."),
            (
                first + second,
                "The first gradient has the second added to it. Is it the same tensor as `w.grad`?",
            ),
        ]
        expect_tensor(parts[0], first, mistakes, name="The first gradient")
        mistakes = [(first + second, "The second gradient has the first added to it. `.grad` accumulates.")]
        expect_tensor(parts[1], second, mistakes, name="The second gradient")
    return "Two passes through one trunk, with no change in between: that is what `retain_graph` is for."


@exercise
def total(function: Any) -> str:
    for targets in vary([[1.0, 2.0, 4.0], [-1.0, 5.0], [2.5]]):
        with watching() as seen:
            answer = call(function, list(targets), bug="backward through the graph a second time")
        slopes = [-2 * target for target in targets]
        recounted = sum(slope * (len(slopes) - at) for at, slope in enumerate(slopes))
        mistakes = [
            (recounted, "No error, but a wrong answer: the early targets are counted again and again."),
            (slopes[-1], "That is the gradient for the last target alone."),
            (slopes[0], "That is the gradient for the first target alone."),
        ]
        expect_number(answer, sum(slopes), mistakes)
        seen.require_autograd()
    return "Each target counts once. The old loop went through old graphs again, which the flag only hides."
