"""Checks for lesson 11: devices. They need the simulator, so they run even PyTorch answers on tinytorch."""

import itertools
from typing import Any

import numpy as np

import tinytorch
from tinytorch.course import (
    Wrong,
    call,
    exercise,
    expect_tensor,
    expect_value,
    require_tensor,
    vary,
    watching,
)
from tinytorch.course.kit.attempt import current
from tinytorch.course.kit.library import translated

__all__ = ["aliases", "combine", "copy", "home", "leaf", "slope"]


@exercise
def copy(guess: Any) -> str:
    mistakes = [(7, "That would need one block of memory to be on two devices at once.")]
    expect_value(guess, 0, mistakes, hint="When was the copy made: before the write, or after it?")
    return "`there` is a copy in another memory, so the write cannot reach it."


@exercise
def leaf(guess: Any) -> str:
    expect_value(
        guess, False, [(True, "A leaf is a tensor that no recorded step made. Which step made `w`?")]
    )
    return "The leaf is the nameless tensor on the CPU. `w` is a recorded copy of it."


@exercise
def aliases(guess: Any) -> str:
    mistakes = [
        ([0, 0, 0], "One of the three calls had nothing to change. What does `to` hand back then?"),
        ([1, 1, 1], "Can two devices share memory?"),
        ([0, 1, 1], "`c` is on another device than `b`, and was made before the write."),
        ([1, 1, 0], "`a` is on another device than `x`."),
    ]
    expect_value(guess, [0, 1, 0], mistakes, hint="For each call, ask whether it had anything to change.")
    return "`a` was already on that GPU, so `b` is `a` itself. The other two calls made copies."


@exercise
def home(function: Any) -> str:
    function = translated(function)
    with tinytorch.cuda.simulate(2):
        for device, requires_grad in itertools.product(("cpu", "cuda:1"), (False, True)):
            for values in vary([[1.5, -2.0], [[0.25, 4.0, 3.0]]]):
                tensor = tinytorch.tensor(values, device=device, requires_grad=requires_grad)
                answer = call(function, tensor)
                if not isinstance(answer, np.ndarray):
                    raise Wrong("The result should be a NumPy array. End with `numpy()`.")
                expect_tensor(tinytorch.tensor(answer), tinytorch.tensor(values), name="The array")
                if tensor.requires_grad != requires_grad:
                    raise Wrong("The array is right, but the tensor itself no longer requires grad.")
    return "It works from any device, with a graph or without. A step that is not needed costs nothing."


@exercise
def combine(function: Any) -> str:
    function = translated(function)
    cases = [
        ([[1.0, 2.0], [4.0, 8.0], [7.0, 5.0]], [3, 2, 1]),
        ([[-1.0, 0.5, 2.0], [-3.0, 6.0, 1.0]], [1, 4]),
    ]
    for shards, sizes in vary(cases):
        table = tinytorch.tensor(shards)
        with tinytorch.cuda.simulate(len(shards)):
            answer = call(function, [row.to(f"cuda:{at}") for at, row in enumerate(table)], list(sizes))
            require_tensor(answer, "The result")
            if answer.is_cuda:
                raise Wrong(f"The result is on `{answer.device}`. It should be on the CPU.")
        total = tinytorch.tensor(sizes).float() @ table
        mistakes = [
            (table.mean(0), f"That is the plain mean. The shards' sizes were {sizes}."),
            (total, "That is the sum over all the samples. Divide by how many there are."),
            (total / len(sizes), "Divide by the number of samples, not by the number of shards."),
            (table.sum(0) / sum(sizes), "Each gradient is already a mean. Multiply it by its shard's size."),
        ]
        expect_tensor(answer, total / sum(sizes), mistakes, name="The result")
    return "Every sample has an equal say, whichever GPU it went to."


@exercise
def slope(function: Any) -> str:
    function = translated(function)
    with tinytorch.cuda.simulate(2):
        for name, values in [
            ("cuda:1", [1.0, 2.0, 3.0]),
            ("cpu", [4.0, -1.0, 0.5]),
            ("cuda:0", [2.0, 0.0, 7.0]),
        ]:
            x, device = tinytorch.tensor(vary(values)), tinytorch.device(name)
            with watching() as seen:
                answer = call(function, x.clone(), device, bug="on the same device")
            if answer is None and current().read_non_leaf:
                raise Wrong("The devices agree now, but `w.grad` is `None`. Is `w` a leaf?")
            expect_tensor(answer, x, name="The gradient")
            if answer.device != device:
                raise Wrong(f"The gradient is on `{answer.device}`, but `device` was `{device}`.")
            seen.require_autograd()
    return "The gradient is where it was wanted. Keep what `to` returns, and make a leaf where it is to live."
