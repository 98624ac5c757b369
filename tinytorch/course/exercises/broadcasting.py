"""Checks for lesson 04: broadcasting."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import call, exercise, expect_tensor, expect_value

__all__ = ["error", "shape", "shares", "silent", "times_table"]


@exercise
def shape(guess: Any) -> str:
    mistakes = [
        ("error", "Line them up at the right, not the left: 3 meets 1, and 1 meets 4."),
        ((2, 1, 3), "Both tensors can stretch. The 1 in the middle meets a 4."),
        (
            (4, 3),
            "The 2 has no partner, but it stays: the result has as many dimensions as the longer shape.",
        ),
    ]
    expect_value(guess, (2, 4, 3), mistakes, hint="Write one shape above the other, lined up at the right.")
    return "From the right: 3 meets 1, 1 meets 4, and 2 meets nothing."


@exercise
def silent(guess: Any) -> str:
    mistakes = [
        (
            (4,),
            "That is what its author hoped for. But the result has at least as many dimensions as each side.",
        ),
        ((4, 1), "`(4,)` lines up at the right, as `(1, 4)`. So its 4 meets the 1."),
        ("error", "If only it were! Lined up at the right, each 4 meets a 1."),
    ]
    expect_value(guess, (4, 4), mistakes, hint="Write one shape above the other, lined up at the right.")
    return "A column against a row gives a whole table."


@exercise
def times_table(function: Any) -> str:
    for n in (4, 2):
        numbers = torch.arange(1, n + 1)
        mistakes = [
            (numbers * numbers, "Two vectors pair up element by element. Make one of them a column."),
            ((numbers - 1).unsqueeze(1) * (numbers - 1), "The table starts at 1, not at 0."),
            (numbers[:-1].unsqueeze(1) * numbers[:-1], "It stops one short: `arange` leaves out its end."),
        ]
        expect_tensor(call(function, n), numbers.unsqueeze(1) * numbers, mistakes, name="The table")
    return "A column times a row gives every product, with no loop."


@exercise
def shares(function: Any) -> str:
    square = torch.tensor([[1.0, 3.0], [4.0, 4.0]])
    for table in (square, torch.tensor([[1.0, 1.0, 2.0], [2.0, 3.0, 5.0]])):
        mistakes = [
            (
                square / square.sum(1),
                "The totals lined up as a row, so each divided a column. Keep their dimension.",
            ),
            (table / table.sum(0), "Now the columns add up to 1. A row's total is a sum along dimension 1."),
            (table / table.sum(), "Now the whole table adds up to 1. Each row needs its own total."),
        ]
        expect_tensor(
            call(function, table.clone()), table / table.sum(1, keepdim=True), mistakes, name="The result"
        )
    return "`keepdim=True` leaves the totals as a column, so each one stretches along its own row."


@exercise
def error(function: Any) -> str:
    predictions, targets = torch.tensor([[1.0], [2.0], [6.0]]), torch.tensor([1.0, 2.0, 3.0])
    bug = (((predictions - targets) ** 2).mean(), "Every prediction is compared with every target.")
    answer = call(function, predictions, targets)
    if isinstance(answer, float):  # taken out with `item()`, which is just as good
        answer = torch.tensor(answer)
    expect_tensor(answer, torch.tensor(3.0), name="The result", bug=bug)
    return "With both sides the same shape, each prediction meets its own target and no other."
