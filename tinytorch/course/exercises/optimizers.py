"""Checks for lesson 18: optimizers."""

import copy
from typing import Any

from tinytorch.course import (
    Untried,
    Wrong,
    as_number,
    call,
    exercise,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
)
from tinytorch.drawing.plot import Plot
from tinytorch.drawing.text import count

__all__ = ["clipped", "first_step", "rmsprop", "schedule", "top_speed", "train"]


@exercise
def top_speed(guess: Any) -> str:
    mistakes = [
        (1, "That is the velocity after one step. The next is 0.9 × 1 + 1."),
        (1.9, "That is after two steps, and it is still growing."),
        (9, "That is the part that it holds on to. It also gains the new gradient."),
        (float("inf"), "It loses a tenth of itself at each step. When does that loss equal its gain?"),
    ]
    expect_value(guess, 10, mistakes, hint="Once it has settled, 0.9 × velocity + 1 is the velocity again.")
    return "Ten times the gradient. So when you add momentum, you may need a smaller rate."


@exercise
def first_step(guess: Any) -> str:
    sgd = "That is SGD's step. Adam also divides by `size`."
    mistakes = [
        ((0.4, 10), sgd),
        ((0.4, -10), sgd),
        ((-0.4, 10), sgd),
        ((-0.1, 0.1), "The sizes are right. Write them as distances, with no sign."),
        (0.1, "Write a pair: one distance for along the ravine, and one for across it."),
        ((1, 1), "That is `direction / size`. It is then multiplied by the rate."),
    ]
    if not matches(guess, (0.1, -0.1)):  # the step itself, with its signs
        expect_value(guess, (0.1, 0.1), mistakes, hint="Work out `direction` and `size` when `step` is 1.")
    return "Just `lr`, in both directions, though one is 25 times as steep as the other."


@exercise
def clipped(guess: Any) -> str:
    mistakes = [
        ((5, 5), "That cuts each one off, which changes the direction. Both are scaled by one factor."),
        ((6, 8), "Their norm is the root of 6² + 8², which is above the limit."),
        ((0.6, 0.8), "That has a norm of 1, and the limit is 5."),
    ]
    expect_value(guess, (3, 4), mistakes, hint="First find their norm, the root of the sum of their squares.")
    return "Their norm was 10, so both are halved, and the direction stays as it was."


@exercise
def rmsprop(function: Any) -> str:
    # The last gradients are tiny or 0, which shows where the 1e-8 is.
    for scale, history in [(3.0, 1.0), (0.1, 0.0), (1e-7, 0.0), (0.0, 0.0)]:
        place, gradient, square = torch.randn(3), scale * torch.randn(3), history * (1 + torch.rand(3))
        rate = vary(0.1)
        answer = call(function, place.clone(), gradient.clone(), square.clone(), rate)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise Wrong("Return a pair: the new `place`, and the new `square`.")
        average = 0.99 * square + 0.01 * gradient**2
        step = rate * gradient / (average.sqrt() + 1e-8)
        mistakes = [
            (place - step, "Return `place` first, and then `square`."),
            (square, "`square` has not changed. Return the new average."),
            (0.99 * square + gradient**2, "An average mixes in only a little of the new: 1 − 0.99 of it."),
            (0.99 * square + 0.001 * gradient**2, "The two shares must add up to 1, and one is 0.99."),
            (0.999 * square + 0.001 * gradient**2, "Those are Adam's shares. This one keeps 0.99."),
            (0.01 * square + 0.99 * gradient**2, "It should keep 0.99 of the old value, not of the new."),
            (0.99 * square + 0.01 * gradient, "Average the square of the gradient."),
        ]
        expect_tensor(answer[1], average, mistakes, name="The new `square`")
        mistakes = [
            (step, "That is only the step. Subtract it from `place`."),
            (place + step, "That step goes uphill. Subtract it."),
            (place - rate * gradient / (average + 1e-8), "Divide by the root of the average."),
            (
                place - rate * gradient / (square.sqrt() + 1e-8),
                "That divides by the old average. Use the new.",
            ),
            (place - rate * gradient / (average + 1e-8).sqrt(), "Add the 1e-8 after taking the root."),
            (place - rate * gradient / average.sqrt(), "For a gradient near 0, the 1e-8 matters. Add it."),
        ]
        expect_tensor(answer[0], place - step, mistakes, name="The new `place`")
    return "That is the step that `torch.optim.RMSprop` takes."


@exercise
def schedule(function: Any) -> str:
    for warmup, rest in vary([(10, 30), (7, 3), (1, 12)]):
        total = warmup + rest
        steps = range(total + 1)
        found = [as_number(call(function, step, warmup, total), "The factor") for step in steps]
        wanted = [step / warmup if step < warmup else 1 - (step - warmup) / rest for step in steps]
        for step in steps:
            if not matches(found[step], wanted[step]):
                plot = Plot(x_label="step", y_label="factor", y=(-0.2, 1.4), width=420, height=130)
                plot.line(steps, wanted, "green", dashed=True, name="target")
                plot.line(steps, found, name="yours")
                raise Wrong(
                    f"With `warmup` = {warmup} and `total` = {total}, the factor at step {step} is "
                    f"{found[step]:.4g}, where {wanted[step]:.4g} is expected.",
                    plot.drawing().picture("Your schedule, beside the target."),
                )
    return "Up to the full rate, and down to nothing, at every step of three schedules."


@exercise
def train(function: Any) -> str:
    for epochs, sizes in [(3, [5.0, 0.05, 20.0]), (2, [0.1, 8.0, 0.05, 3.0])]:
        model = torch.nn.Linear(2, 1)
        xs = [size * torch.randn(4, 2) for size in sizes]
        batches = [
            (x, model(x).detach() + size * torch.randn(4, 1)) for x, size in zip(xs, sizes, strict=True)
        ]
        _judge_training(function, model, batches, epochs)
    return "Every step is clipped, and the rate is halved once in each epoch."


def _judge_training(function: Any, model: Any, batches: list[Any], epochs: int) -> None:
    def fresh() -> tuple[Any, Any, Any]:
        twin = copy.deepcopy(model)
        optimizer = torch.optim.SGD(twin.parameters(), lr=0.2)
        return twin, optimizer, torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)

    def trained(*, clip: bool = True, halve: str = "epoch", zero: bool = True) -> list[Any]:
        twin, optimizer, scheduler = fresh()
        for _ in range(epochs):
            if halve == "first":
                scheduler.step()
            for x, y in batches:
                if zero:
                    optimizer.zero_grad()
                ((twin(x) - y) ** 2).mean().backward()
                if clip:
                    torch.nn.utils.clip_grad_norm_(twin.parameters(), 1.0)
                optimizer.step()
                if halve == "batch":
                    scheduler.step()
            if halve == "epoch":
                scheduler.step()
        return list(twin.parameters())

    theirs, optimizer, scheduler = fresh()
    call(function, theirs, batches, optimizer, scheduler, epochs, returns=False)
    found, halvings = list(theirs.parameters()), scheduler.last_epoch
    if matches(found, trained(clip=False, halve="batch"), 1e-3):
        raise Untried(
            f"The bug is still there. Nothing is clipped, and in {epochs} epochs the rate fell from 0.2 to "
            f"{scheduler.get_last_lr()[0]:.1g}."
        )
    if halvings != epochs:
        raise Wrong(
            f"In {epochs} epochs of {len(batches)} batches, the rate was halved {count(halvings, 'time')}. "
            "Step the scheduler once in each epoch, after the loop over the batches."
        )
    if matches(found, trained(), 1e-3):
        return
    for slip, advice in [
        (
            trained(clip=False),
            "The schedule is right now, but nothing is clipped. When is `.grad` filled in?",
        ),
        (trained(halve="first"), "The rate is halved before the first epoch. Step the scheduler at its end."),
        (trained(zero=False), "Old gradients are piling up. Zero them for every batch."),
    ]:
        if matches(found, slip, 1e-3):
            raise Wrong(advice)
    raise Wrong(
        "The weights do not end where they should. Each batch needs, in this order: zero, the mean squared "
        "error, backward, clip to a norm of 1, and step."
    )
