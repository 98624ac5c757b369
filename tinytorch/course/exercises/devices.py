"""Checks for lesson 11: devices. Each turns the simulator on only while it runs."""

from typing import Any

import numpy as np

import tinytorch as torch
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value, require_tensor

__all__ = ["combine", "copy", "home", "leaf", "slope"]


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
def home(function: Any) -> str:
    values = [1.5, -2.0]
    with torch.cuda.simulate(2):
        for device in ("cpu", "cuda:1"):
            for requires_grad in (False, True):
                answer = call(function, torch.tensor(values, device=device, requires_grad=requires_grad))
                if not isinstance(answer, np.ndarray):
                    raise Wrong("The result should be a NumPy array. End with `numpy()`.")
                expect_tensor(torch.tensor(answer).float(), torch.tensor(values), name="The array")
    return "Leave the graph, come to the CPU, then convert. A step that is not needed costs nothing."


@exercise
def combine(function: Any) -> str:
    with torch.cuda.simulate(3):
        shards = [[1.0, 2.0], [4.0, 8.0], [7.0, -4.0]]
        gradients = [torch.tensor(shard, device=f"cuda:{at}") for at, shard in enumerate(shards)]
        answer = call(function, gradients, [3, 2, 1])
        require_tensor(answer, "The result")
        if answer.is_cuda:
            raise Wrong(f"The result is on `{answer.device}`. It should be on the CPU.")
    mistakes = [
        (torch.tensor([4.0, 2.0]), "That is the plain mean. The shards had 3, 2 and 1 samples."),
        (torch.tensor([18.0, 18.0]), "That is the sum over all the samples. Divide by how many there are."),
        (torch.tensor([6.0, 6.0]), "Divide by the number of samples, not by the number of shards."),
    ]
    expect_tensor(answer, torch.tensor([3.0, 3.0]), mistakes, name="The result")
    return "Every sample has an equal say, whichever GPU it went to."


@exercise
def slope(function: Any) -> str:
    x = torch.tensor([1.0, 2.0, 3.0])
    with torch.cuda.simulate(2):
        for device in (torch.device("cuda:1"), torch.device("cpu")):
            answer = call(function, x.clone(), device, bug="on the same device")
            if answer is None:
                raise Wrong("The devices agree now, but `w.grad` is `None`. Is `w` a leaf?")
            expect_tensor(answer, x, name="The gradient")
            if answer.device != device:
                raise Wrong(f"The gradient is on `{answer.device}`, but `device` was `{device}`.")
    return "Keep what `to` returns, and make a leaf where it is to live."
