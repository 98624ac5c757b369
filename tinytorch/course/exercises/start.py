"""Checks for lesson 00: start here."""

from typing import Any

from tinytorch.course.kit.check import Untried, Wrong, call, exercise, expect_value, matches

__all__ = ["downhill", "gradient", "slope_at", "square"]


@exercise
def square(guess: Any) -> str:
    mistakes = [
        (9, "That is y itself. The gradient is the slope of y."),
        (-6, "That is the slope at −3. At 3 the curve is going up."),
    ]
    expect_value(guess, 6, mistakes, hint="The derivative of x² is 2x.")
    return "The derivative of x² is 2x, which is 6 at x = 3."


@exercise
def gradient(answer: Any) -> str:
    if answer is None:
        raise Wrong("`.grad` is `None` until you call `backward()` on the result.")
    mistakes = [
        (6, "That is y itself. The gradient is in `x.grad`."),
        (2, "That is x itself. Its gradient is in `x.grad`."),
    ]
    expect_value(answer, 23, mistakes, hint="Is x 2.0, and is the formula `x**4 - 9 * x + 8`?")
    return "Calculus agrees: 4x³ − 9 is 23 at x = 2."


@exercise
def downhill(function: Any) -> str:
    for start, gradient in [(2.0, 9.0), (0.0, -3.0)]:
        mistakes = [
            (start + 0.1 * gradient, "That step goes uphill. Subtract, to go against the gradient."),
            (start - gradient, "That is a whole gradient's worth. Take a tenth of it."),
            (-0.1 * gradient, "That is the step. Return the place where it lands."),
            (0.1 * gradient, "That is the length of the step. Return the place where it lands."),
        ]
        hint = f"That was for x = {start} and a gradient of {gradient}."
        expect_value(call(function, start, gradient), start - 0.1 * gradient, mistakes, hint=hint)
    return (
        "Repeat that step and you reach the bottom of a valley. It is how every model in this course learns."
    )


@exercise
def slope_at(function: Any) -> str:
    for value in (1.0, 3.0):
        answer = call(function, value)
        if answer is None:
            raise Wrong("It returns `None`. After `y.backward()`, the gradient is kept with the input, `x`.")
        if matches(answer, 5 * value**2):
            raise Untried(
                "The bug is still there. The function returns the height of the curve, not its slope."
            )
        expect_value(answer, 10 * value, hint=f"The slope of 5x² at {value} is {10 * value}.")
    return "You call `backward()` on the result, but you read the gradient from the input."
