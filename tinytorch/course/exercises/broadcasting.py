"""Checks for lesson 04: broadcasting."""

from typing import Any

from tinytorch.course import (
    Wrong,
    call,
    exercise,
    expect_number,
    expect_tensor,
    expect_value,
    loops,
    torch,
    vary,
)

__all__ = ["error", "product", "shape", "shares", "silent", "times_table"]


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
def product(guess: Any) -> str:
    mistakes = [
        ("error", "The two sizes that meet in the middle are both 3, so they fit."),
        ((3, 3), "Those are the sizes that meet, and they are the ones that get added up."),
        ((2, 5), "The rows come from the left side, and the columns from the right."),
    ]
    expect_value(guess, (5, 2), mistakes, hint="There is one element for each row and column that meet.")
    return "Each of 5 rows meets each of 2 columns, and the 3 is added up."


@exercise
def times_table(function: Any) -> str:
    for n in (4, 1, vary(17)):
        numbers = torch.arange(1, n + 1)
        mistakes = [
            (numbers * numbers, "Two vectors pair up element by element. Make one of them a column."),
            ((numbers * numbers).unsqueeze(1), "Two columns pair up one to one. Leave one of them as a row."),
            (numbers.unsqueeze(1) + numbers, "Those are the sums. Multiply."),
            ((numbers - 1).unsqueeze(1) * (numbers - 1), "The table starts at 1, not at 0."),
            (numbers[:-1].unsqueeze(1) * numbers[:-1], "It stops one short: `arange` leaves out its end."),
        ]
        answer = call(function, n)
        expect_tensor(answer, numbers.unsqueeze(1) * numbers, mistakes, name="The table")
        if answer.is_floating_point():
            raise Wrong(f"The values are right, but they are `{answer.dtype}`. They should be integers.")
    if loops(function, (2,), (14,)):
        raise Wrong("The table is right, but a Python loop made it. Multiply a column by a row instead.")
    return "Every product, and no loop: a column and a row make a whole table."


@exercise
def shares(function: Any) -> str:
    for rows in vary([[[1.0, 3.0], [4.0, 4.0]], [[1.0, 1.0, 2.0], [2.0, 3.0, 5.0]], [[0.25, 0.125, 0.0]]]):
        table = torch.tensor(rows)
        mistakes = [
            (table / table.sum(0), "Now the columns add up to 1. A row's total is a sum along dimension 1."),
            (table / table.sum(), "Now the whole table adds up to 1. Each row needs its own total."),
            (table / table.mean(1, keepdim=True), "That divides by each row's mean. Use its sum."),
        ]
        if table.size(0) == table.size(1):
            lined_up = "The totals lined up as a row, so each divided a column. Keep their dimension."
            mistakes.append((table / table.sum(1), lined_up))
        answer = call(function, table.clone())
        expect_tensor(answer, table / table.sum(1, keepdim=True), mistakes, name="The result")
    return "Every row adds up to 1. As a column, the totals stretch along their own rows."


@exercise
def error(function: Any) -> str:
    for pair in vary([([1.0, 2.0, 7.0], [2.0, 4.0, 3.0]), ([0.5, -1.0, 4.0, 2.0], [3.0, 1.0, -2.0, 2.5])]):
        predictions, targets = (torch.tensor(each) for each in pair)
        errors = predictions - targets
        mistakes = [
            ((errors**2).sum(), "That is the sum of the squared errors. Take their mean."),
            (errors.mean() ** 2, "Square each error first, and then take the mean."),
        ]
        every_pair = ((predictions.unsqueeze(1) - targets) ** 2).mean()
        bug = (every_pair, "Every prediction is compared with every target.")
        answer = call(function, predictions.unsqueeze(1), targets)
        expect_number(answer, (errors**2).mean(), mistakes, bug=bug)
    return "Each prediction now meets its own target, and no other."
