"""Checks for lesson 08: clone and detach."""

from typing import Any

import tinytorch as torch
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value

__all__ = ["backup", "rounded", "sneaky", "softened", "written"]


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
def backup(function: Any) -> str:
    w = torch.tensor([1.0, -2.0, 3.0], requires_grad=True)
    answer = call(function, w)
    expect_tensor(answer, torch.tensor([1.0, -2.0, 3.0]), name="The result")
    if not w.requires_grad:
        raise Wrong("`w` itself no longer requires grad. `detach_` changes the tensor that it is called on.")
    if answer.data_ptr() == w.data_ptr():
        raise Wrong("It shares memory with `w`, so it will change when `w` does.")
    if answer.grad_fn is not None:
        raise Wrong("It has its own memory, but it still passes gradient back to `w`.")
    return "Both lamps are off. This is how to keep a copy of your best weights."


@exercise
def rounded(function: Any) -> str:
    x = torch.tensor([0.2, 1.7, -2.6], requires_grad=True)
    values = x.detach().clone()
    answer = call(function, x)
    if not torch.equal(x, values):
        raise Wrong("It has changed `x` itself. Make a new tensor, and leave `x` as it was.")
    mistakes = [(values, "The values are those of `x`. They should be rounded.")]
    expect_tensor(answer, torch.tensor([0.0, 2.0, -3.0]), mistakes, name="The result")
    gradient = torch.autograd.grad(answer.sum(), x, allow_unused=True)[0] if answer.requires_grad else None
    if gradient is None:
        raise Wrong("The values are right, but no graph leads back to `x`. One `x` must stay attached.")
    flat = [(torch.zeros(3), "The values are right, but the gradient is 0, as it is for plain rounding.")]
    expect_tensor(gradient, torch.ones(3), flat, name="The gradient")
    return "Forward it rounds, and backward it does nothing. This is called a straight-through estimator."


@exercise
def softened(function: Any) -> str:
    values = [0.0, 1.0, -2.0]
    x = torch.tensor(values)
    mistakes = [
        (
            torch.ones(3),
            "The error is gone, but every slope is 1. Either the `+ 1` has been lost, "
            "or `.data` hid the write and backward read overwritten values.",
        ),
        (torch.ones(3) * torch.exp(x), "That is the slope of `exp` alone."),
    ]
    answer = call(function, values, bug="modified by an inplace operation")
    expect_tensor(answer, torch.sigmoid(x), mistakes, name="The result")
    return "`y = y + 1` makes a new tensor, and leaves the saved one alone."
