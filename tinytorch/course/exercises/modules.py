"""Checks for lesson 10: modules and optimizers."""

from typing import Any

import tinytorch as torch
from tinytorch import nn
from tinytorch.course.kit.check import Wrong, call, exercise, expect_tensor, expect_value
from tinytorch.drawing.text import count
from tinytorch.utils.data import DataLoader, TensorDataset

__all__ = ["epoch", "forecast", "parabola", "size"]


@exercise
def size(guess: Any) -> str:
    mistakes = [
        (6, "Those are the weights. Each output also has a bias."),
        (7, "There is a bias for each output, not one for the whole layer."),
        (9, "There is a bias for each output, not for each input."),
        (2, "There are two tensors. How many numbers do they hold?"),
    ]
    expect_value(guess, 8, mistakes, hint="How many numbers does one output need?")
    return "Each of the 2 outputs has 3 weights and a bias."


@exercise
def parabola(kind: Any) -> str:
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise Wrong("Pass the class itself, with no parentheses after its name. Base it on `nn.Module`.")
    model, x = call(kind), torch.tensor([0.0, 2.0, 3.0])
    answer = call(model, x)
    parameters = dict(model.named_parameters())
    if missing := [name for name in "ab" if name not in parameters]:
        raise Wrong(f"`{missing[0]}` is not in the list. Store an `nn.Parameter` as `self.{missing[0]}`.")
    expect_tensor(answer, x**2 + 1, name="With `a` and `b` at 1, the result")
    with torch.no_grad():
        parameters["a"].fill_(2)
        parameters["b"].fill_(-3)
    expect_tensor(call(model, x), 2 * x**2 - 3, name="With `a` at 2 and `b` at −3, the result")
    return "Both are in `parameters()`, so any optimizer can now train your module."


@exercise
def forecast(kind: Any) -> str:
    if not (isinstance(kind, type) and hasattr(kind, "__len__") and hasattr(kind, "__getitem__")):
        raise Wrong("Pass the class itself, with no parentheses. It needs `__len__` and `__getitem__`.")
    readings = torch.tensor([11.0, 14.0, 12.0, 17.0, 19.0, 15.0, 13.0])
    dataset = call(kind, readings.clone())
    length = call(dataset.__len__)
    if length != 4:
        said = count(length, "sample") if isinstance(length, int) else "no whole number"
        raise Wrong(f"For 7 readings, `__len__` says {said}. How many of them have three days before them?")
    for index in range(length):
        sample = call(dataset.__getitem__, index)
        if not isinstance(sample, tuple | list) or len(sample) != 2:
            raise Wrong("`__getitem__` should return a pair: the three days, and the day after them.")
        expect_tensor(sample[0], readings[index : index + 3], name=f"The input of sample {index}")
        mistakes = [(readings[index + 2], "The target is the day after the three, not the last of them.")]
        target = torch.tensor(sample[1]) if isinstance(sample[1], float) else sample[1]
        if isinstance(target, torch.Tensor) and target.shape == (1,):  # as good, and what `Linear` gives
            target = target[0]
        expect_tensor(target, readings[index + 3], mistakes, name=f"The target of sample {index}")
    return "A length and a way to fetch one sample: a `DataLoader` needs nothing more."


@exercise
def epoch(function: Any) -> str:
    model = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(model.weight)
    xs = torch.tensor([[1.0], [2.0]])
    loader: DataLoader[Any] = DataLoader(TensorDataset(xs, 2 * xs))
    call(function, model, loader, nn.MSELoss(), torch.optim.SGD(model.parameters(), lr=0.1))
    # The two gradients are -4 and then -12.8.
    mistakes = [
        (torch.tensor(2.08), "It learns, but old gradients pile up. You still need `zero_grad()`."),
        (torch.tensor(2.0), "It took one step for the whole epoch. Take one for each batch."),
        (torch.tensor(0.4), "Each step is one batch late. `step()` must come after `backward()`."),
        (torch.tensor(1.6), "Only the last batch was used. Take a step for each batch."),
    ]
    bug = (torch.tensor(0.0), "After a whole epoch, the weight has not moved.")
    expect_tensor(model.weight.detach()[0, 0], torch.tensor(1.68), mistakes, name="The weight", bug=bug)
    return "`step()` skips a parameter whose `.grad` is `None`, and says nothing."
