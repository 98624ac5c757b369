"""Checks for lesson 06: Jacobians."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value

__all__ = ["difference", "jacobian", "mean", "slopes", "table_shape"]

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
def mean(function: Any) -> str:
    for shape in [(4,), (2, 5)]:
        z = torch.rand(shape) + 1
        mistakes = [
            (torch.ones(shape), "Ones give the gradient of the sum. The mean is smaller than that."),
            (torch.ones(shape) / len(z), "That divides by the number of rows. Count all the elements."),
            (z / z.numel(), "The slope of a mean does not depend on the values."),
        ]
        answer = call(function, z)
        if isinstance(answer, float):
            raise Wrong("It returns one number, but v must be a tensor with the shape of `z`.")
        expect_tensor(answer, torch.ones(shape) / z.numel(), mistakes, name="v")
    return "That is just the v which `MeanBackward0` sends, when you call `z.mean().backward()`."


@exercise
def jacobian(function: Any) -> str:
    def mix(x: torch.Tensor) -> torch.Tensor:
        return torch.stack([x[0] * x[1], x[0] - x[1], 3 * x[0]])

    for f, point in [(mix, [2.0, 5.0]), (lambda x: x**2 + x[0], [1.0, 2.0, 3.0, 4.0])]:
        expected = torch.autograd.functional.jacobian(f, torch.tensor(point))
        mistakes = [
            (expected.cumsum(0), "Each row has the earlier rows added to it. `.grad` accumulates."),
            (expected.t(), "That is the transpose. There should be a row for each output."),
            (expected[: len(point)], "Count the rows by the outputs of `f`, not by its inputs."),
            (
                expected.sum(0).expand(expected.shape),
                f"Every row is the sum of all rows. Does v hold a single 1? {_SAME_TENSOR}",
            ),
            (expected[-1].expand(expected.shape), f"Every row is the last one. {_SAME_TENSOR}"),
            (torch.zeros_like(expected), f"Every row has been zeroed. {_SAME_TENSOR}"),
        ]
        answer = call(function, f, point)
        if isinstance(answer, list):
            raise Wrong("It returns a list. `torch.stack` joins a list of rows into one tensor.")
        expect_tensor(answer, expected, mistakes, name="The result")
    return "One backward pass for each output: that is why nobody builds the whole Jacobian unless they must."


@exercise
def slopes(function: Any) -> str:
    for values in ([1.0, 2.0, 3.0], [-2.0, 0.5]):
        x = torch.tensor(values)
        expect_tensor(
            call(function, values),
            3 * x**2,
            [
                (
                    3 * x**2 / len(x),
                    "That is the gradient of the mean, which divides every slope by the count.",
                )
            ],
            name="The result",
            bug=(3 * x**5, "Each slope has been multiplied by its own output."),
        )
    return "The argument of `backward` is never a formality: it multiplies the answer."
