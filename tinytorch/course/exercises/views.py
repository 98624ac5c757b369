"""Checks for lesson 03: views and shapes."""

from typing import Any

from tinytorch.course import Wrong, call, exercise, expect_tensor, expect_value, torch, vary
from tinytorch.course.kit.library import mentions

__all__ = ["channels_first", "corners", "double", "slot", "squeeze"]


@exercise
def slot(guess: Any) -> str:
    mistakes = [
        (19, "That is the value. Which slot is it in?"),
        (6, "Each index goes with its own stride: 2 with the first, and 1 with the second."),
        (7, "One step down skips a whole row, and a row has 4 elements."),
    ]
    expect_value(guess, 9, mistakes, hint="Start at the offset, and add each index times its stride.")
    return "0 + 2 × 4 + 1 × 1 = 9, and slot 9 holds 19."


@exercise
def squeeze(guess: Any) -> str:
    mistakes = [
        ((1, 3), "`squeeze` never throws data away, and dimension 0 has size 2."),
        ((2, 3), "That is `squeeze(1)`. We asked for dimension 0, and for no other."),
        ("error", "A fair guess, but PyTorch does not complain. What else could it do with a size of 2?"),
    ]
    expect_value(guess, (2, 1, 3), mistakes, hint="What is the size of dimension 0?")
    return "A dimension whose size is not 1 is left alone, with no error and no warning."


@exercise
def corners(function: Any) -> str:
    for board in (torch.arange(25).view(5, 5), torch.randn(5, 5)):
        before = board.clone()
        mistakes = [
            (
                before[::4][::4],
                "Both slices cut the rows. Put them in one pair of brackets, with a comma between.",
            ),
            (before[::4], "Those are the right rows. The columns need a slice too."),
            (before[:, ::4], "Those are the right columns. The rows need a slice too."),
            (
                before[[0, 4], [0, 4]],
                "Two lists pair up, and pick only `[0, 0]` and `[4, 4]`. Use two slices.",
            ),
        ]
        answer = call(function, board)
        expect_tensor(answer, before[::4, ::4], mistakes, name="The result")
        if answer.untyped_storage().data_ptr() != board.untyped_storage().data_ptr():
            copiers = sorted(mentions(function) & {"clone", "contiguous", "tensor", "stack", "cat"})
            why = f"`{copiers[0]}` makes one here." if copiers else "Index with slices, and do nothing else."
            raise Wrong(f"The values are right, but they are a copy. {why}")
        expect_tensor(board, before, name="After the call, the board")
    return f"It is the board's own memory, read with the stride {answer.stride()}."


@exercise
def channels_first(function: Any) -> str:
    for height, width in [(2, 4), (3, 3), vary((5, 1))]:
        photo = (torch.arange(height * width * 3) + vary(0)).view(height, width, 3)
        mistakes = [
            (
                photo.reshape(3, height, width),
                "The shape is right, but the colours are mixed up: `view` and `reshape` only recut.",
            ),
            (
                photo.transpose(0, 2),
                "The colours come first now, but the height and the width have swapped too.",
            ),
            (photo.permute(1, 2, 0), "Say where each new dimension comes from, not where each old one goes."),
        ]
        expect_tensor(call(function, photo.clone()), photo.permute(2, 0, 1), mistakes, name="The result")
    return "The dimensions have changed places, and every element keeps its meaning."


@exercise
def double(function: Any) -> str:
    for rows in vary([[[1.0, 3.0, 5.0], [4.0, 5.0, 6.0]], [[-1.5, 0.5], [2.0, 7.0], [8.0, 9.0]]]):
        table, before = torch.tensor(rows), torch.tensor(rows)
        answer = call(function, table)
        bug = (torch.cat([before[:1] * 2, before[1:]]), "The first row of the table was doubled too.")
        damage = [(before * 2, "The whole table has been doubled. `*=` writes into the caller's tensor.")]
        expect_tensor(table, before, damage, name="After the call, the table", bug=bug)
        expect_tensor(answer, before[0] * 2, name="The result")
    return "The table is safe. `row` was a view, so `*=` wrote into the table."
