"""Checks for lesson 09: gradient descent."""

import math
import numbers
from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import Untried, Wrong, call, exercise, expect_tensor, expect_value, matches
from tinytorch.drawing.plot import Plot
from tinytorch.viz import Picture

__all__ = ["fit", "line", "one_step", "rate", "without_zero"]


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
def rate(answer: Any) -> str:
    if not isinstance(answer, numbers.Real) or not 0 < float(answer) < math.inf:
        raise Wrong("The rate should be a plain number above 0.")
    xs, w = torch.tensor([10.0, 20.0, 30.0]), torch.tensor(0.1, requires_grad=True)
    path = [w.item()]
    for _ in range(20):
        (gradient,) = torch.autograd.grad(((w * xs - 2 * xs) ** 2).mean(), w)
        with torch.no_grad():
            w -= float(answer) * gradient
        path.append(w.item())
    if abs(path[-1] - 2) <= 0.01:
        return "Data ten times as large makes the valley a hundred times as steep."
    if path[1] < 2:
        advice = "It is still creeping: try a larger rate."
    else:
        advice = "It jumps over the bottom: try a smaller rate."
    raise Wrong(f"After 20 steps, `w` is {path[-1]:.4g}. {advice}", _draw_path(path))


def _call_loop(function: Any, x: torch.Tensor, y: torch.Tensor, bug: str | None = None) -> Any:
    """Python's own words for a missing gradient do not mention gradients, so add ours."""
    try:
        return call(function, x, y, bug=bug)
    except Wrong as wrong:
        if "NoneType" not in str(wrong):
            raise
        raise Wrong(
            f"{wrong}. A `.grad` is `None`. Is every parameter used in the loss, and stepped in place "
            "after `backward()`? `w = w - ...` makes a new tensor."
        ) from None


def _draw_path(path: list[float]) -> Picture:
    plot = Plot(x_label="step", y_label="w", x=(0, len(path) - 1), y=(-2, 6), width=420, height=140)
    plot.rule(y=2, colour="green", name="target")
    plot.line(range(len(path)), path, name="yours")
    return plot.drawing().picture("The value of w after each step, beside the target of 2.")


@exercise
def line(function: Any) -> str:
    x = torch.tensor([0.0, 1.0, 2.0, 3.0])
    answer = _call_loop(function, x, 1.5 * x + 3)
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise Wrong("Return the two parameters as a pair: `return w, b`.")
    w, b = (float(each.item() if isinstance(each, torch.Tensor) else each) for each in answer)
    if w == b == 0:
        raise Untried("Both parameters are still 0. Replace the `pass` with the four things.")
    if matches([w, b], [1.5, 3], 0.01):
        return "Two parameters or two million, the loop is the same four things."
    if matches([b, w], [1.5, 3], 0.01):
        advice = "Return `w` first, then `b`."
    elif w == 0 or b == 0:
        advice = "A parameter never moved. Each needs its own step, in place."
    elif abs(w) < 100:
        advice = "It has not settled. Do you square the errors, use a rate of 0.1, and zero both gradients?"
    else:
        advice = "It diverged. Subtract the gradient, and use the mean of the squared errors."
    raise Wrong(f"The fares were 1.5 × x + 3, but you found `w` = {w:.3g} and `b` = {b:.3g}. {advice}")


@exercise
def fit(function: Any) -> str:
    x = torch.tensor([1.0, 2.0, 3.0])
    answer = _call_loop(function, x, 5 * x, bug="does not require grad")
    if isinstance(answer, float):
        answer = torch.tensor(answer)
    mistakes = [
        (_fit_without_zeroing(x, 5 * x), "It runs now, but never settles. Old gradients are still pushing.")
    ]
    expect_tensor(answer, torch.tensor(5.0), mistakes, name="The learnt `w`", tolerance=0.01)
    return (
        "`w = w - ...` makes a new tensor, which asks for no gradients. `w -= ...` changes the one that does."
    )


def _fit_without_zeroing(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    w, piled_up = torch.tensor(0.0), torch.tensor(0.0)
    for _ in range(50):
        piled_up += (2 * (w * x - y) * x).mean()
        w -= 0.05 * piled_up
    return w
