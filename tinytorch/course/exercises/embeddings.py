"""Checks for lesson 22: embeddings."""

from typing import Any

from tinytorch.course import (
    Wrong,
    as_number,
    call,
    chance,
    exercise,
    expect_gradients,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
)

__all__ = ["cooled", "last_states", "nearest", "rows_reached", "states", "top_k"]


@exercise
def rows_reached(guess: Any) -> str:
    mistakes = [
        (6, "Six were looked up, but a letter uses the same row each time."),
        (27, "A row that was not looked up had no effect on the sum."),
    ]
    expect_value(guess, 3, mistakes, hint="Which rows had any effect on the sum?")
    return "Only the rows that were looked up get a gradient, so rare tokens get few chances to learn."


@exercise
def states(guess: Any) -> str:
    mistakes = [
        ((5, 48), "That is one state for each name. There is one after every letter."),
        ((5, 12, 16), "That is what goes into the RNN. How long is a state?"),
        ((12, 5, 48), "With `batch_first=True`, the batch stays in front."),
    ]
    expect_value(guess, (5, 12, 48), mistakes, hint="There is a state for each letter of each name.")
    return "The embedding adds a dimension, and the RNN changes only that one."


@exercise
def cooled(guess: Any) -> str:
    mistakes = [
        (0.75, "Dividing by 0.5 doubles the gap between the scores."),
        (0.5625, "That is its square. Square the other too, and make them add up to 1."),
        (1.5, "It is the scores that are divided, and not the probabilities."),
    ]
    expect_value(guess, 0.9, mistakes, hint="What does doubling a score do to `exp(score)`?")
    return "Odds of 3 to 1 become 9 to 1. The colder it is, the more the favourite wins."


@exercise
def nearest(function: Any) -> str:
    for trial in range(24):
        table = torch.randn(7, 3) * (1000 if trial == 23 else 1)
        token, handed = chance().randrange(7), table.clone()
        answer = as_number(call(function, handed, token), "The token")
        distances = ((table - table[token]) ** 2).sum(dim=1).tolist()
        expected = min((at for at in range(7) if at != token), key=distances.__getitem__)
        shifted = token < expected == answer + 1
        why = " If you took the token's own row out, the later ones moved down by one." if shifted else ""
        if answer == token:
            raise Wrong(f"That is the token itself, whose distance is always 0.{why or ' Rule it out.'}")
        if answer != expected:
            listed = ", ".join(f"{each:.3g}" for each in distances)
            raise Wrong(
                f"From token {token}, the rows' sums of squared differences are {listed}. "
                f"So the nearest other is {expected}, but you returned {answer:g}.{why}"
            )
        if not matches(handed, table):
            raise Wrong("The token is right, but your function changed the table.")
    return "That is the nearest other row, every time."


@exercise
def top_k(function: Any) -> str:
    for size, k, temperature, shift in [
        (5, 2, vary(0.5), 0),
        (6, 4, vary(2.0), -20),
        (4, 1, 1.0, 0),
        (3, 3, vary(0.7), 0),
    ]:
        scores = torch.randn(size) + shift
        dropped = scores < scores.topk(k).values[-1]
        kept = scores.masked_fill(dropped, float("-inf"))
        mistakes = [
            (kept.softmax(dim=0), "The right ones are kept. Now divide the scores by the temperature."),
            (
                (kept * temperature).softmax(dim=0),
                "Divide by the temperature: a high one should flatten them.",
            ),
            (
                (scores / temperature).softmax(dim=0).masked_fill(dropped, 0),
                "Those no longer add up to 1. Drop the others before softmax.",
            ),
            (
                (scores.masked_fill(dropped, 0) / temperature).softmax(dim=0),
                "A score of 0 still gets a share. Use `-inf`.",
            ),
            (
                (scores.topk(k).values / temperature).softmax(dim=0),
                "Those are the top k's probabilities. Put each in its token's place, with 0 for any others.",
            ),
        ]
        handed = scores.clone()
        expect_tensor(call(function, handed, k, temperature), (kept / temperature).softmax(dim=0), mistakes)
        if not matches(handed, scores):
            raise Wrong("The probabilities are right, but your function changed `scores`. Work on a copy.")
    return "Only the top k can be drawn, and they share all of the probability."


@exercise
def last_states(function: Any) -> str:
    for names, length in [(2, 5), (3, 3), (1, 4)]:
        embedding, rnn = torch.nn.Embedding(27, 4), torch.nn.RNN(4, 6)
        tokens = torch.randint(27, (names, length))
        every, crossed = rnn(embedding(tokens.t()))[0], rnn(embedding(tokens))[0]
        mistakes = [
            (every[:, -1], "It reads each name properly now. But time is dimension 0 of its states too."),
            (every[-1:], "The numbers are right. Now take away dimension 0, which has a size of 1."),
            (every[0], "Those are the states after the first letter."),
            (crossed[-1], "It still reads from one name to the next. Swap the dimensions of its input."),
            (
                rnn(embedding(tokens.view(length, names)))[0][-1],
                "`view` and `reshape` deal the letters out afresh. Use `transpose`.",
            ),
        ]
        errors = [("argument 'batch_first'", "That is chosen when an RNN is made. Swap your dimensions.")]
        answer = call(function, embedding, rnn, tokens, errors=errors)
        if rnn.batch_first:
            raise Wrong(
                "That changes `rnn`, which would break its owner's code. Swap your dimensions instead."
            )
        expect_tensor(
            answer, every[-1], mistakes, bug=(crossed[:, -1], "It reads from one name to the next.")
        )
        expect_gradients(answer, every[-1], {"the embedding": embedding.weight})
    return "Each name is read along its own letters, and no other name affects it."
