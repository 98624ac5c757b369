"""Checks for lesson 01: what is in a tensor."""

from typing import Any

import numpy as np

from tinytorch.course import (
    Untried,
    Wrong,
    call,
    chance,
    exercise,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
)

__all__ = ["brightness", "column", "mixed_dtype", "shape", "snapshot", "wrapped"]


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
def wrapped(guess: Any) -> str:
    mistakes = [
        (260, "Does that fit in the result's dtype? Look at what a plain integer does to a dtype."),
        (255, "It does not stop at the top of its range."),
        (5, "Nearly. 255 still fits, so it is 256 that becomes 0."),
        ("error", "PyTorch does not complain. What does the dtype do with a number that is too large?"),
    ]
    expect_value(guess, 4, mistakes, hint="What is the dtype of the result, and what can it hold?")
    return "A plain integer does not widen `uint8`, so 260 wraps round to 260 − 256."


@exercise
def column(answer: Any) -> str:
    mistakes = [
        (
            torch.tensor([1, 2, 3]),
            "That is a vector. Give each number a row, a pair of brackets, of its own.",
        ),
        (torch.tensor([[1, 2, 3]]), "That is one row of three. You need three rows of one."),
    ]
    expect_tensor(answer, torch.tensor([[1], [2], [3]], dtype=torch.float64), mistakes, same_dtype=True)
    return "Three rows of one, and `float64`: the shape and the dtype are separate labels."


@exercise
def brightness(function: Any) -> str:
    noise = [[[chance().randrange(256) for _ in range(3)] for _ in range(2)] for _ in range(2)]
    for pair in [([200, 101, 255], [100, 50, 255]), ([0, 1, 3], [0, 254, 3]), noise]:
        a, b = (torch.tensor(pixels, dtype=torch.uint8) for pixels in pair)
        total = a.float() + b.float()
        mistakes = [
            (total % 256 / 2, "A sum above 255 wrapped round: 200 + 100 gives 44. Cast before you add."),
            (total % 256 // 2, "A sum above 255 wrapped round: 200 + 100 gives 44. Cast before you add."),
            (total // 2, "The halves have been dropped: 101 and 50 should give 75.5. Divide with `/`."),
            (total, "That is the sum. The average is half of it."),
            (total.mean() / 2, "That is one average of everything. Average each pair of pixels."),
        ]
        expect_tensor(call(function, a, b), total / 2, mistakes, name="The result", same_dtype=True)
    return "No sum wrapped round. Once one has, no cast can bring it back."


@exercise
def snapshot(function: Any) -> str:
    for values, dtype in [([20.5, 21.25, -3.5], np.float64), ([18.5, 19.0, 22.5, 0.5], np.float32)]:
        readings = np.array(vary(values), dtype)
        expected = torch.tensor(readings)
        kept = call(function, readings)
        if not matches(readings, expected):
            raise Wrong("Your function changed the array. It should only read it.")
        expect_tensor(kept, expected, name="The result")
        readings[:] = 0
        if not matches(kept, expected) and dtype is np.float64:
            raise Untried(
                "The bug is still there. When the array was filled with zeros, the snapshot became zeros too."
            )
        if not matches(kept, expected):
            raise Wrong(
                "It copies a `float64` array, but still shares memory with a `float32` one. "
                "A cast makes a copy only when the dtype changes."
            )
    return "The snapshot is a copy now, so later writes to the array cannot reach it."
