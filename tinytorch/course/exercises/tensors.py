"""Checks for lesson 01: what is in a tensor."""

from typing import Any

import numpy as np

import tinytorch as torch
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value, require_tensor

__all__ = ["brightness", "column", "mixed_dtype", "shape", "snapshot"]


@exercise
def shape(guess: Any) -> str:
    mistakes = [
        ((3, 1, 2), "Count from the outside in: the first size belongs to the outermost brackets."),
        ((2, 3), "A pair of brackets counts even when it holds just one item. There are three levels."),
    ]
    expect_value(guess, (2, 1, 3), mistakes, hint="How many items does each level of brackets hold?")
    return "Two items, each holding one item, which holds three numbers."


@exercise
def mixed_dtype(guess: Any) -> str:
    mistakes = [
        (torch.int64, "An integer dtype could not hold 0.5 or 1.5."),
        (torch.float64, "That is NumPy's answer. PyTorch does not widen a float to make room for integers."),
    ]
    expect_value(guess, torch.float32, mistakes, hint="Which of the two dtypes can hold a fraction?")
    return "A float beats an integer, even one with more bits."


@exercise
def column(answer: Any) -> str:
    mistakes = [
        (
            torch.tensor([1, 2, 3]),
            "That is a vector. Give each number a row, a pair of brackets, of its own.",
        ),
        (torch.tensor([[1, 2, 3]]), "That is one row of three. You need three rows of one."),
    ]
    expect_tensor(answer, torch.tensor([[1], [2], [3]], dtype=torch.float64), mistakes)
    return "The brackets set the shape, and `dtype=` sets the kind of number."


@exercise
def brightness(function: Any) -> str:
    a, b = (torch.tensor(pixels, dtype=torch.uint8) for pixels in ([200, 100, 255], [100, 51, 255]))
    answer = call(function, a, b)
    wrapped = (
        torch.tensor([22, 75.5, 127]),
        "200 + 100 wrapped round to 44. Cast before you add, not after.",
    )
    expect_tensor(answer, torch.tensor([150, 75.5, 255]), [wrapped], name="The result")
    return "Once the sum has wrapped round, no cast can bring it back, so cast first."


@exercise
def snapshot(function: Any) -> str:
    readings = np.array([20.5, 21.0, 19.5])
    kept = call(function, readings)
    require_tensor(kept, "The result")
    if readings.tolist() != [20.5, 21.0, 19.5]:
        raise Wrong("Your function changed the array. It should only read it.")
    readings[:] = 0
    bug = (torch.zeros(3), "When the array was filled with zeros, the snapshot became zeros too.")
    # The exercise names no dtype, so any that keeps the readings will do.
    expect_tensor(kept.float(), torch.tensor([20.5, 21.0, 19.5]), name="The result", bug=bug)
    return "The snapshot is a copy now, so later writes to the array cannot reach it."
