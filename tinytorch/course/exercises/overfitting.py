"""Checks for lesson 19: overfitting."""

import copy
from typing import Any

from tinytorch.course import (
    Untried,
    Wrong,
    as_number,
    call,
    chance,
    exercise,
    expect_gradients,
    expect_number,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
)

__all__ = ["modes", "penalty", "split", "survivors", "winner"]


@exercise
def winner(guess: Any) -> str:
    if isinstance(guess, str) and "%" in guess:
        raise Wrong("Write only the number, with no quotation marks and no % sign.")
    percentage = as_number(guess, "The percentage")
    if not (8 <= percentage <= 12 or matches(percentage, 0.1)):
        raise Wrong(
            f"Not {percentage:g}%. The other labels came from the die too. What can it know about them?"
        )
    return "One in ten, like any other guesser. Its luck does not carry over to new samples."


@exercise
def survivors(guess: Any) -> str:
    mistakes = [
        (2, "Then the average would fall to a fifth. Dropout scales the survivors up."),
        (2.5, "0.8 is the probability of being dropped. Divide by the probability of being kept."),
        (0.4, "They are divided by the probability of being kept, and not multiplied."),
        (1.6, "The survivors grow, to make up for those that were dropped."),
    ]
    expect_value(guess, 10, mistakes, hint="What fraction survives? The average must still be 2.")
    return "One in five survives, so each counts five times, and the average stays at 2."


@exercise
def split(function: Any) -> str:
    for samples, how_many in [(6, 1), (9, 2), (12, 3)]:
        names = chance().sample(range(20, 60), 4)
        writers = [names[at % 4] for at in range(samples)]
        chance().shuffle(writers)
        x, held_out = torch.randint(100, (samples, 2)).float(), chance().sample(names, how_many)
        errors = [
            ("Boolean value of Tensor", "`in` and `if` take one writer at a time, not all of `writers`."),
            ("isin()", "It takes no list. Write `torch.isin(writers, torch.tensor(held_out))`."),
        ]
        answer = call(function, x.clone(), torch.tensor(writers), list(held_out), errors=errors)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise Wrong("Return a pair: the rows to train on, and the rows to test on.")
        test = torch.tensor([writer in held_out for writer in writers])
        mistakes = [
            (x[test], "Those are the rows to test on. Return the training rows first."),
            (~test, "That is a mask. Index `x` with it, to get the rows themselves."),
            (torch.arange(samples)[~test], "Those are the rows' numbers. Index `x` with them."),
            (x, "That trains on every row, so the test rows have leaked."),
            (x.unsqueeze(0), "That index is one `True`, not a mask. Compare with one writer at a time."),
            *(
                (x[torch.tensor(writers) != one], "Only one of the held-out writers is kept out of training.")
                for one in held_out
            ),
        ]
        expect_tensor(answer[0], x[~test], mistakes, name="The training set")
        by_writer = [at for one in held_out for at, writer in enumerate(writers) if writer == one]
        regrouped = x[by_writer]
        mistakes = [(regrouped, "Those are the right test rows, but not in their original order.")]
        expect_tensor(answer[1], x[test], mistakes, name="The test set")
    return "Every sample is on one side, and no writer is on both."


@exercise
def penalty(function: Any) -> str:
    nn = torch.nn
    deeper = nn.Sequential(nn.Linear(2, 3, bias=False), nn.Linear(3, 3), nn.ReLU(), nn.Linear(3, 1))
    usual = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))
    for model in [usual, deeper, nn.Linear(2, 2), nn.Sequential(nn.Linear(2, 3), nn.LayerNorm(3))]:
        decay = vary(0.3)
        weights = {f"`{name}`": each for name, each in model.named_parameters() if name.endswith("weight")}
        squares = sum((each**2).sum() for each in weights.values())
        everything = sum((each**2).sum() for each in model.parameters())
        each_charge = [(each.ndim, decay / 2 * (each**2).sum()) for each in weights.values()]
        mistakes = [
            (decay * squares, "That pulls twice too hard, because the slope of w² is 2w."),
            (decay / 2 * everything, "That charges for the biases too."),
            (decay * everything, "That charges for the biases too. And the slope of w² is 2w, so halve it."),
            (squares / 2, "Multiply it by `decay`."),
            (decay / 2 * sum(each.sum() ** 2 for each in weights.values()), "Square first, and then sum."),
            (decay / 2 * sum(each.norm() for each in weights.values()), "A norm is a root. Square it."),
            (0, 'Nothing is charged. A name may be `"weight"`, or longer, such as `"0.weight"`.'),
            (
                decay / 2 * sum((each**2).mean() for each in weights.values()),
                "Sum the squares: take no mean.",
            ),
            (
                sum(charge for rank, charge in each_charge if rank > 1),
                "That misses a weight that is a vector. Go by the name, and not by the shape.",
            ),
            *(
                (charge, "That charges for only one of the weights. Add them up.")
                for _, charge in each_charge
            ),
        ]
        answer = call(function, model, decay)
        expect_number(answer, decay / 2 * squares, mistakes, name="The penalty")
        expect_gradients(answer, decay / 2 * squares, weights)
    return "Each weight gets `decay` times itself added to its gradient, and the biases are left out."


@exercise
def modes(function: Any) -> str:
    for epochs, starts_training in [(3, True), (4, False)]:
        _judge_modes(function, epochs, starts_training)
    return "Dropout is on for every step, and off for every score."


def _judge_modes(function: Any, epochs: int, starts_training: bool) -> None:
    nn, F = torch.nn, torch.nn.functional
    model = nn.Sequential(nn.Linear(2, 8), nn.Dropout(0.5), nn.Linear(8, 1)).train(starts_training)
    training, validation = ((torch.randn(rows, 2), torch.randn(rows, 1)) for rows in (6, 4))
    twin, stream = copy.deepcopy(model), torch.get_rng_state()
    steps: list[bool] = []  # whether dropout was on, for each pass that was trained through
    scores: list[bool] = []  # and for each pass over the validation set

    def note_mode(layer: Any, _: Any, output: Any) -> None:
        is_on = layer.training
        if len(output) == len(validation[0]):
            scores.append(is_on)
        elif output.requires_grad:
            output.register_hook(lambda _: steps.append(is_on))

    model[1].register_forward_hook(note_mode)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    answer = call(function, model, optimizer, training, validation, epochs)

    if steps == [True] + [False] * (epochs - 1) and not any(scores):
        raise Untried(f"The bug is still there. Dropout was on for only 1 of {epochs} training steps.")
    if any(scores):
        raise Wrong("Dropout was on during validation, so the scores are noisy. Call `eval()` before each.")
    if not all(steps):
        began = "" if starts_training else " This time the model was handed over in eval mode."
        raise Wrong(f"Dropout was on for {sum(steps)} of {len(steps)} training steps.{began}")

    torch.set_rng_state(stream)
    optimizer, expected = torch.optim.SGD(twin.parameters(), lr=0.1), []
    for _ in range(epochs):
        optimizer.zero_grad()
        F.mse_loss(twin.train()(training[0]), training[1]).backward()
        optimizer.step()
        expected.append(F.mse_loss(twin.eval()(validation[0]), validation[1]).item())
    if not isinstance(answer, list | tuple) or len(answer) != epochs:
        raise Wrong("Return a list, with one validation loss for each epoch.")
    if not matches([as_number(each, "Each loss") for each in answer], expected):
        raise Wrong(
            "The losses are not those expected. Each epoch needs one step on `training` (zero, backward, "
            "step), and then the mean squared error on `validation`."
        )
