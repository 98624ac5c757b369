"""Checks for lesson 23: attention."""

from typing import Any

from tinytorch.course import call, exercise, expect_gradients, expect_tensor, expect_value, torch, vary

__all__ = ["causal", "newest", "result_shape", "swapped", "unchanged", "window"]


@exercise
def result_shape(guess: Any) -> str:
    mistakes = [
        ((5, 7), "Those are the weights. They are then multiplied by the values."),
        ((7, 3), "There is one result for each query."),
        ((5, 8), "The 8 is summed away in the scores. What is being averaged?"),
    ]
    expect_value(guess, (5, 3), mistakes, hint="Each query gets one average of the values.")
    return "There is a row for each query, and it is as long as a value."


@exercise
def swapped(guess: Any) -> str:
    if isinstance(guess, str) and guess.strip().casefold() == "same":
        guess = "the same"
    expect_value(guess, "the same", hint="Does any key's score depend on where that key stands?")
    return "Attention by itself cannot tell in what order the earlier tokens came."


@exercise
def unchanged(guess: Any) -> str:
    mistakes = [
        (4, "The last letter is the same in both, but what does it look back at?"),
        (0, "That would be so without the mask."),
        (2, "Count the `.` too."),
    ]
    expect_value(guess, 3, mistakes, hint="Which positions can see the letter that changed?")
    return "The positions before the change cannot see it. That is the test for a leak."


@exercise
def window(function: Any) -> str:
    for length, reach in [(5, 2), (4, 0), (vary(6), 1), (3, vary(4))]:
        back = torch.arange(length).unsqueeze(1) - torch.arange(length)
        target = (back < 0) | (back > reach)
        mistakes = [
            (~target, "That is `True` where a token may look. It should be the other way round."),
            (
                target.t(),
                "That looks ahead. Each row is a token, and its past is to the left of the diagonal.",
            ),
            (back < 0, "That hides the future. Hide what is more than `reach` back, too."),
            (back > reach, "That hides the distant past. Hide the future, too."),
            ((back < 0) | (back >= reach), "That is one too few: a token sees itself, and `reach` more."),
            (back.abs() > reach, "That lets a token see `reach` tokens ahead. Hide all of the future."),
            ((back <= 0) | (back > reach), "That hides each token from itself. Leave the diagonal open."),
            (torch.zeros_like(target), "That hides nothing. To hide what either mask hides, use `|`."),
        ]
        errors = [("Boolean value of Tensor", "`or`, `and` and `if` take one bool. Join two masks with `|`.")]
        expect_tensor(call(function, length, reach, errors=errors), target, mistakes, same_dtype=True)
    return "Each token sees itself and its recent past, and nothing else."


@exercise
def newest(function: Any) -> str:
    for heads, length, d in [(2, 5, 3), (3, 3, 3), (1, 4, 2), (2, 1, 4)]:
        query, keys, values = (
            torch.randn(heads, d),
            torch.randn(heads, length, d),
            torch.randn(heads, length, d),
        )
        scores = query.unsqueeze(1) @ keys.transpose(-2, -1)
        wrong_weights = [
            (scores.softmax(dim=-1), "Divide the scores by √d."),
            ((scores / d).softmax(dim=-1), "Divide by the root of d, and not by d."),
            ((scores / heads**0.5).softmax(dim=-1), "d is the size of the query's last dimension."),
            (scores / d**0.5, "Softmax must turn the scores into weights."),
        ]
        target = (scores / d**0.5).softmax(dim=-1) @ values
        mistakes = [
            *(((weights @ values).squeeze(1), advice) for weights, advice in wrong_weights),
            (target, "The numbers are right. Now take away the dimension of size 1."),
            (
                (query @ keys.transpose(-2, -1) / d**0.5).softmax(dim=-1) @ values,
                "That pairs each head's query with every head's keys. Make the query `(heads, 1, d)` first.",
            ),
            (values[:, 0], "That sees only the first token. The newest may see them all, so use no mask."),
        ]
        expect_tensor(call(function, query, keys, values), target.squeeze(1), mistakes)
    return "That is the last row of `attend`, without the others. What is kept is called the KV cache."


@exercise
def causal(function: Any) -> str:
    for batch, length, size, lead in [(1, 3, 1, 0), (2, 4, 1, 0), (1, 3, 1, 200), (3, 3, 30, 0)]:
        future = torch.ones(length, length).triu(1).bool()
        scores = (size * torch.randn(batch, length, length) + lead * future).requires_grad_()
        late = scores.softmax(dim=-1).masked_fill(future, 0)
        hidden = scores.masked_fill(future, float("-inf"))
        zeroed = scores.masked_fill(future, 0).softmax(dim=-1)
        mistakes = [
            (zeroed, "A score of 0 still gets a share of the weight. Use `-inf`."),
            (zeroed.masked_fill(future, 0), "The zeros are still in softmax's sum. Use `-inf`."),
            (hidden.softmax(dim=-2), "That makes the columns add up to 1. Each row should."),
            (
                late / late.sum(dim=-1, keepdim=True),
                "Dividing again works until a future score is very large. Then softmax rounds the "
                "others to 0, and 0 / 0 is `nan`. Hide the future before softmax.",
            ),
            (late.masked_fill(future, float("-inf")), "The `-inf` belongs in the scores, before softmax."),
            (scores.softmax(dim=-1), "Nothing is hidden. `masked_fill` returns a new tensor, so use that."),
        ]
        bug = (late, "The future's scores are in the sum that softmax divides by.")
        answer = call(function, scores.clone())
        expect_tensor(answer, hidden.softmax(dim=-1), mistakes, bug=bug)
        if size == 1:  # a saturated softmax has gradients that are mostly rounding
            expect_gradients(answer, hidden.softmax(dim=-1), {"`scores`": scores})
    return "Even large scores in the future have no effect, and each row adds up to 1."
