"""Checks for lesson 00: start here."""

import ast
import linecache
import traceback
from typing import Any

from tinytorch.course import Wrong, call, exercise, expect_number, expect_value, matches, vary, watching
from tinytorch.course.kit.attempt import current
from tinytorch.course.kit.library import is_students, is_tensor, library_of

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
    tensors = {name: each for name, each in current().notebook.items() if is_tensor(each)}
    if answer is None:
        if "x" not in tensors:
            raise Wrong("It is `None`. Call `backward()` on the result, and then read the input's `.grad`.")
        if tensors["x"].grad is None:
            raise Wrong(
                "`x.grad` is `None` until you call `backward()` on a result calculated from this `x`."
            )
        raise Wrong("`slope` is `None`, but `x.grad` is not. Read the input's `.grad`, after `backward()`.")
    mistakes = [
        (6, "That is y itself. The gradient is in `x.grad`."),
        (2, "That is x itself. Its gradient is in `x.grad`."),
        (1, "1 is what `x.backward()` gives: the slope of x itself. Go back from the result, `y`."),
        (46, "That is twice the slope. Each `backward()` adds to `x.grad`, so call it once."),
    ]
    hint = "Is x 2.0, is the formula `x**4 - 9 * x + 8`, and is `backward()` called on its result?"
    expect_number(answer, 23, mistakes, name="`slope`", hint=hint)
    if "x" in tensors and any(_went_back(each) for each in tensors.values()):
        return "Calculus agrees: 4x³ − 9 is 23 at x = 2."
    # `autograd.grad` may leave no trace, so only the cell's text can tell its result from a typed one.
    could_be_autograd = is_tensor(answer) and not answer.requires_grad and not _was_typed(answer)
    if "x" in tensors and not could_be_autograd:
        raise Wrong("The number is right, but it is not in `x.grad`. Let `backward()` find it.")
    return "4x³ − 9 is 23 at x = 2. This check cannot see whether autograd found your number."


def _was_typed(answer: Any) -> bool:
    """Whether the statement above the check makes `slope` from bare numbers, as in `torch.tensor(23.0)`."""
    for frame, line in traceback.walk_stack(None):
        if is_students(str(frame.f_globals.get("__name__")).partition(".")[0]):
            try:
                cell = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
            except SyntaxError:
                return False
            above = [each for each in cell.body if each.lineno < line and "slope" in _names(each)]
            last = above[-1] if above and current().notebook.get("slope") is answer else None
            return isinstance(last, ast.Assign) and _names(last.value) == {"torch"}
    return False


def _names(code: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(code) if isinstance(each, ast.Name)}


def _went_back(tensor: Any) -> bool:
    """Whether this is an input that holds the slope, or a result whose graph a backward pass has used up."""
    if tensor.is_leaf:
        return tensor.grad is not None and matches(tensor.grad.sum(), 23)
    try:
        grad = library_of([tensor]).autograd.grad
        grad(tensor.sum(), current().notebook["x"], retain_graph=True, allow_unused=True)
    except RuntimeError as error:
        return "a second time" in str(error) and matches(tensor.sum(), 6)
    return False


@exercise
def downhill(function: Any) -> str:
    for start, slope in vary([(2.0, 9.0), (-1.5, -3.0), (4.0, 0.0), (0.0, 25.0)]):
        mistakes = [
            (start + 0.1 * slope, "That step goes uphill. Subtract, to go against the gradient."),
            (start - slope, "That is a whole gradient's worth. Take a tenth of it."),
            (-0.1 * slope, "That is the step. Return the place where it lands."),
            (0.1 * slope, "That is the length of the step. Return the place where it lands."),
        ]
        expect_number(call(function, start, slope), start - 0.1 * slope, mistakes if start and slope else ())
    return (
        "Repeat that step and you reach the bottom of a valley. It is how every model in this course learns."
    )


@exercise
def slope_at(function: Any) -> str:
    for value in vary([3.0, 1.0, -0.5]):
        with watching() as seen:
            answer = call(function, value)
        if answer is None and current().read_non_leaf:
            raise Wrong("It returns `None`. After `y.backward()`, the gradient is kept with the input, `x`.")
        mistakes = [
            (value, "That is `x` itself. Its gradient is in `x.grad`."),
            (1, "1 is what `x.backward()` gives: the slope of x itself. Go back from the result, `y`."),
        ]
        bug = (5 * value**2, "The function returns the height of the curve, not its slope.")
        expect_number(answer, 10 * value, mistakes if value != 1 else (), bug=bug)
        if is_tensor(answer) and answer.requires_grad and not seen.ran("grad"):
            raise Wrong("The number is right, but it is from a formula. Return what autograd found.")
        seen.require_autograd()
    return "You call `backward()` on the result, but you read the gradient from the input."
