"""Checks for lesson 09: gradient descent."""

import math
from typing import Any

import numpy as np

from tinytorch.course import (
    Untried,
    Wrong,
    as_number,
    call,
    exercise,
    expect_number,
    expect_value,
    matches,
    torch,
    vary,
    watching,
)
from tinytorch.course.kit.library import mentions
from tinytorch.drawing.plot import Plot
from tinytorch.viz import Picture

__all__ = ["fit", "line", "one_step", "rate", "two_steps", "without_zero"]

_NO_GRADIENT = (
    "'NoneType' object has no attribute",
    "A tensor has no `.grad` until a `backward()` reaches it. Zero it only after that, and step in place: "
    "`w = w - ...` makes a new tensor.",
)


@exercise
def one_step(guess: Any) -> str:
    mistakes = [
        (0.2, "That step goes uphill. The gradient is negative, and you subtract it."),
        (1.4, "The chain rule has one more factor: the slope of 2w − 4 is 2."),
        (-8, "That is the gradient. Now take the step."),
        (9, "That is a step of the whole gradient. Multiply it by the rate first."),
    ]
    expect_value(guess, 1.8, mistakes, hint="First find the slope of (2w − 4)² at w = 1.")
    return "The gradient is −8, so the step is 0.8 to the right, towards 2."


@exercise
def without_zero(guess: Any) -> str:
    mistakes = [
        ("settles", "When `w` reaches 2 the new gradient is 0. But what is still in `.grad`?"),
        (
            "flies off",
            "Past 2, the new gradients have the other sign. What do they do to the sum in `.grad`?",
        ),
    ]
    expect_value(guess, "swings", mistakes, hint='Answer `"settles"`, `"swings"` or `"flies off"`.')
    return "The old gradients carry it past 2, until enough new ones have piled up to carry it back."


@exercise
def two_steps(guess: Any) -> str:
    mistakes = [
        (7, "That is after one step. Take another."),
        (13, "The second step has a gradient of its own. Find it where the first step landed."),
        (5, "That is the bottom, but two steps do not get there."),
        (10, "Past the bottom the gradient changes sign, and so does the step."),
    ]
    expect_value(guess, 4, mistakes, hint="The gradient is 2 × (w − 5).")
    return "It jumps over the bottom to 7, and back to 4. Each jump halves the distance."


@exercise
def rate(answer: Any) -> str:
    chosen = as_number(answer, "The rate")
    if not 0 < chosen < math.inf:
        raise Wrong("The rate should be a plain number above 0.")
    xs, w = torch.tensor([10.0, 20.0, 30.0]), torch.tensor(0.1, requires_grad=True)
    path = [w.item()]
    for _ in range(20):
        (gradient,) = torch.autograd.grad(((w * xs - 2 * xs) ** 2).mean(), w)
        with torch.no_grad():
            w -= chosen * gradient
        path.append(w.item())
    if abs(path[-1] - 2) <= 0.01:
        return "Data ten times as large makes the valley a hundred times as steep."
    if path[1] < 2:
        advice = "It is still creeping: try a larger rate."
    else:
        advice = "It jumps over the bottom: try a smaller rate."
    raise Wrong(f"After 20 steps, `w` is {path[-1]:.4g}. {advice}", _draw_path(path))


def _draw_path(path: list[float]) -> Picture:
    plot = Plot(x_label="step", y_label="w", x=(0, len(path) - 1), y=(-2, 6), width=420, height=140)
    plot.rule(y=2, colour="green", name="target")
    plot.line(range(len(path)), path, name="yours")
    return plot.drawing().picture("The value of w after each step, beside the target of 2.")


@exercise
def line(function: Any) -> str:
    # Where x has a mean of 0, `w` and `b` learn apart, so neither can calm the other's swings.
    # And only where no line fits exactly does it matter which loss is used.
    for at, (xs, noise) in enumerate([([0, 1, 2, 3], [0, 0, 0, 0]), ([-2, -1, 1, 2], [0.5, -1, 1, -0.5])]):
        x = np.array(xs, float)
        y = vary(1.5 + at) * x + vary(3.0 + at) + noise
        found = _fit_line(function, x, y)
        best = np.polyfit(x, y, 1).tolist()
        if not matches(found, best, 0.01):
            raise Wrong(
                f"For `x` = {xs} and `y` = {y.round(2).tolist()}, the best line is {best[0]:.3g} × x + "
                f"{best[1]:.3g}, but you found `w` = {found[0]:.3g} and `b` = {found[1]:.3g}. "
                + _line_advice(found, best, x, y)
            )
    return "Two parameters or two million, the loop is the same four things."


def _fit_line(function: Any, x: Any, y: Any) -> list[float]:
    with watching(until="backward") as seen:
        answer = call(function, torch.tensor(x.tolist()), torch.tensor(y.tolist()), errors=[_NO_GRADIENT])
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise Wrong("Return the two parameters as a pair: `return w, b`.")
    found = [as_number(each, name) for each, name in zip(answer, ("`w`", "`b`"), strict=True)]
    if found == [0, 0] and mentions(function) <= {"torch", "tensor", "range"}:
        raise Untried("Both parameters are still 0. Replace the `pass` with the four things.")
    if matches(found, np.polyfit(x, y, 1), 0.01):
        seen.require_autograd()
    return found


def _line_advice(found: list[float], best: list[float], x: Any, y: Any) -> str:
    if matches(found[::-1], best, 0.01):
        return "Return `w` first, then `b`."
    if found == [0, 0]:
        return (
            "Neither moved. Each round needs `backward()`, then a step in place, and only then the zeroing."
        )
    if 0 in found:
        return f"`{'wb'[found.index(0)]}` never moved. Give it a step of its own, in place, before zeroing."
    for zeroed, advice in [
        ((True, False), "`b.grad` is never zeroed, so old gradients keep pushing `b`."),
        ((False, True), "`w.grad` is never zeroed, so old gradients keep pushing `w`."),
        ((False, False), "Old gradients keep pushing: zero both gradients in every round."),
    ]:
        if matches(found, _descend(np.stack([x, np.ones_like(x)], 1), y, 0.1, 300, zeroed), 0.01):
            return advice
    if matches(found, _descend(np.stack([x, np.ones_like(x)], 1), y, 0.1, 1, (True, True))):
        return "That is one step. Are all four things inside the loop, and `return` outside it?"
    if not all(abs(each) < 100 for each in found):
        return "It diverged. Do you subtract 0.1 times the gradient, of the mean of the squared errors?"
    return "Is the loss the mean of `(w * x + b - y) ** 2`, and each step 0.1 times its own gradient?"


@exercise
def fit(function: Any) -> str:
    for xs, slope, noise in [([1, 2, 3], 5.0, [0, 0, 0]), ([-1, 0.5, 2, 1.5], -2.0, [1, -1, 1, -0.5])]:
        x = np.array(xs, float)
        y = vary(slope) * x + noise
        with watching(until="backward") as seen:
            answer = call(
                function,
                torch.tensor(x.tolist()),
                torch.tensor(y.tolist()),
                bug="does not require grad",
                errors=[_NO_GRADIENT],
            )
        (unzeroed,) = _descend(x[:, None], y, 0.05, 50, (False,))
        mistakes = [
            (unzeroed, "It runs now, but never settles. Old gradients are still pushing."),
            (0, "It runs now, but `w` never moves. Step it in place, before its gradient is zeroed."),
        ]
        expect_number(answer, x @ y / (x @ x), mistakes, name="The learnt `w`", tolerance=0.01)
        seen.require_autograd()
    return "It learns now. Under `no_grad`, `w = w - ...` made a new tensor, which asked for no gradients."


def _descend(inputs: Any, y: Any, rate: float, steps: int, zeroed: tuple[bool, ...]) -> list[float]:
    """Where the loop ends if it zeroes only some gradients. `inputs` has a column for each parameter."""
    parameters, gradients = np.zeros(len(zeroed)), np.zeros(len(zeroed))
    for _ in range(steps):
        gradients += 2 * (inputs @ parameters - y) @ inputs / len(y)
        parameters -= rate * gradients
        gradients[list(zeroed)] = 0
    return [float(each) for each in parameters]
