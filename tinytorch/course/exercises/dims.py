"""Checks for lesson 16: matmul and dims."""

from typing import Any

from tinytorch.course import Wrong, call, exercise, expect_tensor, expect_value, loops, torch

__all__ = ["batched", "every_pair", "paired", "regret", "stacked", "table"]

MAX_GIVES_A_PAIR = [
    (phrase, "With a `dim`, `max` returns both values and indices. Take its `.values`.")
    for phrase in ("return_types.max", "'max'")
]


@exercise
def batched(guess: Any) -> str:
    mistakes = [
        ((5, 3, 3), "That would sum the students away. Which two sizes touch in `(5, 4, 3) @ (5, 3, 4)`?"),
        ((4, 4), "That is one school. The dimensions before the last two are kept."),
        ((5, 4, 5, 4), "The schools are lined up, and not multiplied: each meets only itself."),
        ("error", "The right side has shape `(5, 3, 4)`. Cover the 5s, and see which sizes touch."),
    ]
    expect_value(guess, (5, 4, 4), mistakes, hint="First write down the shape of the right side.")
    return "The 5 is carried along, and `(4, 3) @ (3, 4)` sums the exams away."


@exercise
def stacked(guess: Any) -> str:
    mistakes = [
        ((2, 12), "That is what `cat` gives. `stack` makes a new dimension."),
        ((8, 3), "That is what `cat` gives, with `dim=0`. `stack` makes a new dimension."),
        ((4, 2, 3), "That is `dim=0`. The new dimension goes at position `dim`."),
        ((2, 3, 4), "That is `dim=2`. Positions count from 0."),
        ("error", "All four have the same shape, which is all that `stack` asks."),
    ]
    expect_value(guess, (2, 4, 3), mistakes, hint="How long is the new dimension, and where does it go?")
    return "The new dimension counts the four tensors, and it sits at position 1."


@exercise
def paired(guess: Any) -> str:
    block = "That is every row with every column. Two lists pair up, and give one element for each pair."
    mistakes = [
        ([[7, 8], [1, 2]], block),
        ([7, 8, 1, 2], block),
        ([3, 4], "The first list names the rows, and the second the columns."),
    ]
    expect_value(guess, [7, 2], mistakes, hint="Pair the first index of each list, and then the second.")
    return "The pairs are `x[2, 0]` and `x[0, 1]`."


def _whole_numbers(*shape: int) -> Any:
    return torch.randint(-4, 6, shape).float()


@exercise
def every_pair(function: Any) -> str:
    for batch, n, m, k in [(2, 3, 4, 5), (3, 3, 3, 3), (1, 2, 1, 4)]:
        questions, answers = _whole_numbers(batch, n, k), _whole_numbers(batch, m, k)
        expected = (questions.unsqueeze(2) * answers.unsqueeze(1)).sum(dim=3)
        mistakes = [
            (expected.transpose(1, 2), "That has a row for each answer. The questions go on the left."),
            (
                questions @ answers.reshape(batch, k, m),
                "`view` and `reshape` cut the numbers up afresh. To swap two dimensions, transpose.",
            ),
            (expected / k, "That is the mean of the products. A dot product is their sum."),
        ]
        errors = [
            ("t() expects", "For a batch, name the two dimensions to swap, with `transpose`."),
            (
                "batch2 tensor",
                "The sizes that touch the `@` must both be `k`, with the batch still in front.",
            ),
        ]
        expect_tensor(call(function, questions, answers, errors=errors), expected, mistakes)
    if loops(function, (torch.ones(2, 2, 2),) * 2, (torch.ones(12, 12, 12),) * 2):
        raise Wrong("The numbers are right. Now do it with no loop: `@` takes a whole batch at once.")
    return "Every question met every answer of its own item, and `k` was summed away."


@exercise
def regret(function: Any) -> str:
    for students, exams in [(4, 3), (3, 3), (2, 5), (1, 2)]:
        marks = torch.randperm(100)[: students * exams].view(students, exams).float()
        chosen = torch.randint(exams, (students,))
        chosen[0] = marks[0].argmin()  # so that somebody has a regret
        best, own = marks.max(dim=1).values, marks[torch.arange(students), chosen]
        square = "That is a table, with every student against every student."
        mistakes = [
            (own - best, "The sign is the wrong way round. Take the chosen mark from the best."),
            (marks.argmax(dim=1) - chosen, "Those are the exams' numbers. Subtract the marks themselves."),
            (marks.max() - own, "That is the best mark of the whole table. Each student has their own."),
            (best - marks[:, chosen], f"{square} Index the rows with a list too."),
            (best.unsqueeze(1) - marks[:, chosen], f"{square} Index the rows with a list too."),
            (best - own.unsqueeze(1), f"{square} The chosen marks are a column: squeeze it."),
            (best.unsqueeze(1) - own, f"{square} The best marks are a column: squeeze it."),
            ((best - own).unsqueeze(1), "The numbers are right, but they are a column. Return a vector."),
        ]
        answer = call(function, marks, chosen, errors=MAX_GIVES_A_PAIR)
        expect_tensor(answer, best - own, mistakes)
    if loops(function, *((torch.ones(n, n), torch.arange(n)) for n in (2, 14))):
        raise Wrong("The numbers are right. Now do it with no loop: two lists of indices pair up.")
    return "One best mark and one chosen mark from each row, and no loop."


@exercise
def table(function: Any) -> str:
    for students, exams in [(3, 2), (3, 3), (2, 4), (1, 2)]:
        marks = torch.randperm(100)[: students * exams].view(students, exams).float()
        columns = [marks[:, exam].clone() for exam in range(exams)]
        cut_up = torch.cat(columns).view(-1, exams)
        mistakes = [(marks.t(), "That has a row for each exam. The exams should be dimension 1.")]
        bug = (cut_up, "The first row holds two students' marks for the first exam.")
        expect_tensor(call(function, columns), marks, mistakes, bug=bug)
    return "Each student has their own marks. `view` had only cut one long line into rows."
