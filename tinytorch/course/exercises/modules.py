"""Checks for lesson 10: modules and optimizers."""

from typing import Any

from tinytorch.course import (
    Wrong,
    call,
    exercise,
    expect_gradients,
    expect_number,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
)
from tinytorch.drawing.text import count

__all__ = ["epoch", "forecast", "parabola", "size", "steps"]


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
def steps(guess: Any) -> str:
    mistakes = [
        (18, "What happens to the 20 samples that are left over?"),
        (20, "An epoch's leftovers are not carried into the next. They make a batch of their own."),
        (7, "That is one epoch."),
        (3, "There is a step for each batch, not for each epoch."),
        (600, "There is a step for each batch, not for each sample."),
    ]
    expect_value(guess, 21, mistakes, hint="How many batches does one epoch have?")
    return "Each epoch has six full batches and one of 20, so three epochs take 21 steps."


@exercise
def parabola(kind: Any) -> str:
    _require_class(kind)
    if not issubclass(kind, torch.nn.Module):
        raise Wrong("Base the class on `nn.Module`, as in `class Parabola(nn.Module):`.")
    model, x = call(kind), torch.tensor(vary([0.0, 2.0, -3.0]))
    parameters = dict(model.named_parameters())
    if not parameters:
        call(model, x)  # to see whether the exercise has been begun
    for name in "ab":
        if name not in parameters:
            raise Wrong(f"`{name}` is not in the list. Store an `nn.Parameter` of its own as `self.{name}`.")
        expect_number(parameters[name], 1, name=f"At the start, `{name}`")
        if not parameters[name].requires_grad:
            raise Wrong(f"`{name}` does not require grad, so it would never be trained.")
    expect_tensor(call(model, x), x**2 + 1, name="With `a` and `b` at 1, the result")
    a, b = vary((2.0, -3.0))
    with torch.no_grad():
        parameters["a"].fill_(a)
        parameters["b"].fill_(b)
    answer = call(model, x)
    mistakes = [((a * x) ** 2 + b, f"With `a` at {a:g}, it squares `a` too. Only x is squared.")]
    expect_tensor(answer, a * x**2 + b, mistakes, name=f"With `a` at {a:g} and `b` at {b:g}, the result")
    expected = parameters["a"] * x**2 + parameters["b"]
    expect_gradients(answer, expected, {f"`{name}`": parameters[name] for name in "ab"})
    return "Both are in `parameters()` and get gradients, so any optimizer can now train your module."


def _require_class(kind: Any) -> None:
    if not isinstance(kind, type):
        raise Wrong("Pass the class itself, with no parentheses after its name.")


@exercise
def forecast(kind: Any) -> str:
    _require_class(kind)
    if not (hasattr(kind, "__len__") and hasattr(kind, "__getitem__")):
        raise Wrong("A dataset needs both `__len__` and `__getitem__`.")
    for values in vary([[11.0, 14.0, 12.0, 17.0, 19.0, 15.0, 13.0], [3.0, -1.0, 0.5, 2.0], [5.0] * vary(5)]):
        readings = torch.tensor(values)
        dataset = call(kind, readings.clone())
        length = call(dataset.__len__)
        if not matches(length, len(values) - 3) or isinstance(length, float):
            said = count(length, "sample") if isinstance(length, int) else "no whole number"
            raise Wrong(
                f"For {len(values)} readings, `__len__` says {said}. "
                "How many of them have three days before them?"
            )
        for index in range(length):
            sample = call(dataset.__getitem__, index)
            if not isinstance(sample, tuple | list) or len(sample) != 2:
                raise Wrong("`__getitem__` should return a pair: the three days, and the day after them.")
            mistakes = [
                (readings[index : index + 2], "The input has only two days. A slice leaves out its end."),
                (readings[index + 3], "The three days come first in the pair, and then the target."),
            ]
            expect_tensor(
                sample[0], readings[index : index + 3], mistakes, name=f"The input of sample {index}"
            )
            mistakes = [(readings[index + 2], "The target is the day after the three, not the last of them.")]
            expect_number(sample[1], readings[index + 3], mistakes, name=f"The target of sample {index}")
    return "A length and a way to fetch one sample: a `DataLoader` needs nothing more."


@exercise
def epoch(function: Any) -> str:
    # With a second loss and rate, an answer has to use the criterion and optimizer that it is given.
    for reduction, rate, size in [("mean", 0.1, 1), ("sum", 0.02, 2)]:
        xs = torch.tensor(vary([1.0, 2.0, -0.5, 1.5]))
        ys = vary(3.0) * xs + 1
        model = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(model.weight)
        data = torch.utils.data.TensorDataset(xs.unsqueeze(1), ys.unsqueeze(1))
        loader: Any = torch.utils.data.DataLoader(data, batch_size=size)
        optimizer = torch.optim.SGD(model.parameters(), lr=rate)
        call(function, model, loader, torch.nn.MSELoss(reduction=reduction), optimizer, returns=False)
        batches = list(zip(xs.split(size), ys.split(size), strict=True))
        mistakes = [
            (
                _sgd(batches, rate, keep=1),
                "It learns, but old gradients pile up. Call `zero_grad()` for each batch.",
            ),
            (_sgd([(xs, ys)], rate), "It took one step for the whole epoch. Take one for each batch."),
            (_sgd(batches[:-1], rate), "Each step is one batch late. `step()` must come after `backward()`."),
            (_sgd(batches[-1:], rate), "Only the last batch was used. Take a step for each batch."),
            (_sgd(batches[:1], rate), "Only the first batch was used. Take a step for each batch."),
        ]
        bug = (0, "After a whole epoch, the weight has not moved.")
        expect_number(
            model.weight, _sgd(batches, rate), mistakes, name="After one epoch, the weight", bug=bug
        )
    return "`step()` skips a parameter whose `.grad` is `None`, and says nothing."


def _sgd(batches: list[tuple[Any, Any]], rate: float, keep: float = 0) -> float:
    """The weight after a step on each batch's summed squared error, if `keep` of the old gradient stays."""
    w = gradient = 0.0
    for x, y in batches:
        gradient = keep * gradient + (2 * (w * x - y) * x).sum().item()
        w -= rate * gradient
    return w
