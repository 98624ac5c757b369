"""Checks for lesson 08: clone and detach."""

from typing import Any

from tinytorch.course import (
    Wrong,
    call,
    exercise,
    expect_gradients,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
    watching,
)

__all__ = ["backup", "half_cut", "rounded", "sneaky", "softened", "written"]


@exercise
def written(guess: Any) -> str:
    mistakes = [
        ([1, 2, 3], "`detach` cuts the graph. Does it copy the memory?"),
        ("error", "`b` does not require grad, so autograd lets you write to it."),
    ]
    expect_value(guess, [9, 2, 3], mistakes, hint="Do `a` and `b` read the same slots?")
    return "`detach` copies nothing, so a write to `b` is a write to `a`."


@exercise
def sneaky(guess: Any) -> str:
    mistakes = [
        (6, "That is the true slope. But what is in the memory that the node saved?"),
        ("error", "The error needs the version to have gone up, and `.data` has a counter of its own."),
    ]
    expect_value(guess, 20, mistakes, hint="The node multiplies its saved tensor by 2.")
    return "No error, and a wrong gradient: 2 × 10, where it should be 2 × 3."


@exercise
def half_cut(guess: Any) -> str:
    mistakes = [
        (7, "That counts all three paths. Which of them has been cut?"),
        (1, "Only one of the two factors stops the gradient."),
        (3, "The `+ a` is a path too."),
        (12, "That is `y` itself."),
    ]
    expect_value(guess, 4, mistakes, hint="Treat whatever is cut off as a plain number.")
    return "The clone passes on the other factor, 3. The detached one passes nothing, and `+ a` brings 1."


@exercise
def backup(function: Any) -> str:
    for values in vary([[1.0, -2.5, 3.0], [[0.5, 4.0], [-1.0, 2.0]]]):
        w = torch.tensor(values, requires_grad=True)
        answer = call(function, w)
        expect_tensor(answer, torch.tensor(values), name="The result")
        if not w.requires_grad:
            raise Wrong("`w` itself no longer requires grad. Leave it as it was, so that it can still learn.")
        shares = answer.untyped_storage().data_ptr() == w.untyped_storage().data_ptr()
        passes = (
            answer.requires_grad and torch.autograd.grad(answer.sum(), w, allow_unused=True)[0] is not None
        )
        if shares and passes:
            raise Wrong("It has both ties: it shares memory with `w`, and it passes gradient back to it.")
        if shares:
            raise Wrong("It shares memory with `w`, so it will change when `w` does.")
        if passes:
            raise Wrong("It has its own memory, but it still passes gradient back to `w`.")
    return "Both lamps are off. This is how to keep a copy of your best weights."


@exercise
def rounded(function: Any) -> str:
    for values in [vary([0.2, 1.7, -2.6]), [[2.5, 3.0], [0.0, -0.7]]]:
        x, before = torch.tensor(values, requires_grad=True), torch.tensor(values)
        answer = call(function, x)
        if not matches(x, before) or not x.requires_grad:
            raise Wrong("It has changed `x` itself. Make a new tensor, and leave `x` as it was.")
        mistakes = [
            (before, "The values are those of `x`. They should be rounded."),
            (
                2 * before - before.round(),
                "The correction has the wrong sign: it moves away from the rounded value.",
            ),
        ]
        expect_tensor(answer, before.round(), mistakes, name="The result")
        if not answer.requires_grad:
            raise Wrong("The values are right, but no graph leads back to `x`. One `x` must stay attached.")
        (slopes,) = torch.autograd.grad(answer.sum(), x, retain_graph=True, allow_unused=True)
        if matches(slopes, torch.zeros_like(x)):
            raise Wrong("The values are right, but the gradient is 0, as it is for plain rounding.")
        expect_gradients(answer, x * 1, {"`x`": x})
    return "Forward it rounds, and backward it does nothing. This is called a straight-through estimator."


@exercise
def softened(function: Any) -> str:
    for values in vary([[0.0, 1.0, -2.0], [0.5, 3.0]]):
        x = torch.tensor(values)
        mistakes = [
            (
                torch.ones_like(x),
                "The error is gone, but every slope is 1. Either the `+ 1` has been lost, "
                "or `.data` hid the write and backward read overwritten values.",
            ),
            (torch.exp(x), "That is the slope of `exp` alone."),
        ]
        with watching() as seen:
            answer = call(function, values, bug="modified by an inplace operation")
        expect_tensor(answer, torch.sigmoid(x), mistakes, name="The result")
        seen.require_autograd()
    return "Nothing now overwrites the result that `exp` saved. `y += 1` did, and `y = y + 1` does not."
