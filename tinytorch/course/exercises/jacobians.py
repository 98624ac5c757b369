"""Checks for lesson 06: Jacobians."""

from typing import Any

from tinytorch.course import Wrong, call, exercise, expect_tensor, expect_value, torch, vary, watching

__all__ = ["difference", "jacobian", "mean", "scaled", "slopes", "table_shape"]

_SAME_TENSOR = "If you store `x.grad` and go on using it, all your rows are one tensor. Make a fresh `x`."


@exercise
def table_shape(guess: Any) -> str:
    mistakes = [((2, 3), "The other way round: there is a row for each output.")]
    expect_value(guess, (3, 2), mistakes, hint="Count the outputs, and then the inputs.")
    return "Three outputs and two inputs make six slopes."


@exercise
def difference(guess: Any) -> str:
    mistakes = [
        ([4, 3], "That adds the two rows. The second is weighted by −1."),
        ([-2, -1], "The signs are the wrong way round: it is row 0 minus row 1."),
    ]
    hint = "Take 1 of row 0, −1 of row 1 and none of row 2. The answer has one number for each input."
    expect_value(guess, [2, 1], mistakes, hint=hint)
    return "[3, 2] − [1, 1] is [2, 1]: the gradient of `z[0] - z[1]`."


@exercise
def scaled(guess: Any) -> str:
    mistakes = [
        ([6, 12], "Those are the slopes alone. What does v do to them?"),
        ([2, -1], "That is v alone. What does it multiply?"),
        ([6, -12], "That multiplies v by `z`. J holds the slopes of `z`, not its values."),
        (0, "`x.grad` has the shape of `x`, so it holds two numbers."),
    ]
    expect_value(guess, [12, -12], mistakes, hint="First find the slope of 3x² at each element.")
    return "The slopes are 6 and 12, and v scales them by 2 and by −1."


@exercise
def mean(function: Any) -> str:
    for shape in [(4,), (2, 5), vary((2, 1, 3))]:
        z = torch.randn(shape, requires_grad=True)
        ones = torch.ones(shape)
        mistakes = [
            (ones, "Ones give the gradient of the sum. The mean is smaller than that."),
            (z / z.numel(), "The slope of a mean does not depend on the values."),
            (ones * z.mean(), "The slope of a mean does not depend on the values."),
        ]
        if len(shape) > 1:
            mistakes.append((ones / len(z), "That divides by the number of rows. Count all the elements."))
        answer = call(function, z)
        if isinstance(answer, float):
            raise Wrong("It returns one number, but v must be a tensor with the shape of `z`.")
        expect_tensor(answer, ones / z.numel(), mistakes, name="v")
    return "That is just the v which `MeanBackward0` sends, when you call `z.mean().backward()`."


@exercise
def jacobian(function: Any) -> str:
    cases = [
        (lambda x: torch.stack([x[0] * x[1], x[0] - x[1], 3 * x[0]]), [2.0, 5.0]),
        (lambda x: x**2 + x[0], [1.0, 2.0, 3.0, 4.0]),
        (lambda x: x[:2] * x[2], [-1.0, 0.5, 3.0]),
    ]
    for f, example in cases:
        point = vary(example)
        expected = torch.autograd.functional.jacobian(f, torch.tensor(point))
        mistakes = [
            (expected.cumsum(0), "Each row has the earlier rows added to it. `.grad` accumulates."),
            (expected.t(), "That is the transpose. There should be a row for each output."),
            (expected[: len(point)], "Count the rows by the outputs of `f`, not by its inputs."),
            (
                expected.sum(0),
                "That is the sum of the rows. Go back once for each row, with a single 1 in v.",
            ),
            (expected.reshape(-1), "The rows are joined end to end. `torch.stack` makes a table of them."),
            (
                expected.sum(0).expand(expected.shape),
                f"Every row is the sum of all rows. Does v hold a single 1? {_SAME_TENSOR}",
            ),
            (expected[-1].expand(expected.shape), f"Every row is the last one. {_SAME_TENSOR}"),
            (torch.zeros_like(expected), f"Every row is zero. Does v hold a single 1? {_SAME_TENSOR}"),
        ]
        errors = [
            ("a second time", "Run the forward pass, `f(x)`, again for each row."),
            (
                "Mismatch in shape",
                "v needs one number for each output of `f`, however many inputs there are.",
            ),
        ]
        with watching() as seen:
            answer = call(function, f, point, errors=errors)
        expect_tensor(answer, expected, mistakes, name="The result")
        if seen.ran("jacobian", "jacrev", "jacfwd"):
            raise Wrong("The table is right, but PyTorch's own function built it. Build it from `backward`.")
        seen.require_autograd()
    return "It takes a backward pass for each output, so nobody builds the whole Jacobian unless they must."


@exercise
def slopes(function: Any) -> str:
    for values in vary([[1.0, 2.0, 3.0], [-2.0, 0.5]]):
        x = torch.tensor(values)
        mistakes = [
            (3 * x**2 / len(x), "That is the gradient of the mean, which divides every slope by the count."),
            (3 * x**3, "Each slope has been multiplied by its own input. Which v changes nothing?"),
        ]
        with watching() as seen:
            answer = call(function, values)
        bug = (3 * x**5, "Each slope has been multiplied by its own output.")
        expect_tensor(answer, 3 * x**2, mistakes, name="The result", bug=bug)
        seen.require_autograd()
    return "The argument of `backward` is never a formality: it multiplies the answer."
