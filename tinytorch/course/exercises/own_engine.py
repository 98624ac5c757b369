"""Checks for lesson 14: build your own autograd."""

import numbers
from typing import Any

import tinytorch as torch
from tinytorch.course.kit import small_engine as finished
from tinytorch.course.kit.check import Untried, Wrong, call, exercise, expect_tensor, expect_value, matches

__all__ = ["backward", "chained", "cube", "learn", "mul", "order", "straight_through"]

_GRAPH = "With `w` = 2, `x` = 3, `a = mul(w, x)`, `b = add(a, x)` and `y = mul(a, b)`,"


def _graph() -> dict[str, finished.Value]:
    """`a` is used twice, once by way of `b`, so both the order and the adding up matter."""
    w, x = finished.Value(2.0), finished.Value(3.0)
    a = finished.mul(w, x)
    b = finished.add(a, x)
    return {"y": finished.mul(a, b), "b": b, "a": a, "x": x, "w": w}


@exercise
def chained(guess: Any) -> str:
    mistakes = [
        (60, "That is the true derivative, but autograd knows only what `backward` tells it."),
        (42, "`Square.backward` is handed a `grad`, and here that is not 1. What does `10 *` send back?"),
    ]
    expect_value(guess, 420, mistakes, hint="Go backwards: first through `10 *`, then through `Square`.")
    return "`10 *` sends back 10, and `Square` multiplies that by its 42. The chain rule is all there is."


@exercise
def mul(function: Any) -> str:
    a, b = finished.Value(2.0), finished.Value(5.0)
    result = call(function, a, b)
    if not (hasattr(result, "number") and hasattr(result, "edges")):
        raise Wrong("Return a `Value`, as `add` does. A plain number forgets where it came from.")
    if not matches(result.number, 10):
        raise Wrong("For 2 and 5, the result's `number` should be 10.")
    edges = list(result.edges)
    if len(edges) != 2 or not all(isinstance(edge, tuple | list) and len(edge) == 2 for edge in edges):
        raise Wrong("The result needs two edges, each a pair: `(source, slope)`.")
    if {id(source) for source, _ in edges} != {id(a), id(b)}:
        raise Wrong("Each edge starts with the `Value` that it leads back to: `a` or `b` itself.")
    if not all(isinstance(slope, numbers.Real) for _, slope in edges):
        raise Wrong("A slope is a plain number, not a `Value`. Use `.number`.")
    slopes = dict(edges)
    mistakes = [
        ((2, 5), "The slopes are the wrong way round. When `a` goes up by 1, `a × b` goes up by `b`."),
        ((1, 1), "Slopes of 1 are right for a sum. How far does 2 × 5 move when the 2 becomes 3?"),
    ]
    expect_value((slopes[a], slopes[b]), (5, 2), mistakes, hint="Those are your slopes for 2 × 5.")
    return "Each input's slope is the other input. That is why PyTorch's `MulBackward0` saves them both."


@exercise
def order(function: Any) -> str:
    graph = _graph()
    values = call(function, graph["y"])
    if values is None:
        raise Wrong("It returned `None`. A list's `sort()` returns that too, so use `sorted`.")
    if not isinstance(values, list | tuple) or not all(isinstance(each, finished.Value) for each in values):
        raise Wrong("Return a list of `Value`s, the very ones that are in the graph.")
    for name, value in graph.items():
        if (times := values.count(value)) != 1:
            found = f"has `{name}` {times} times" if times else f"lacks `{name}`"
            raise Wrong(f"{_GRAPH} your list {found}. Every value belongs in it once.")
    names = {value: name for name, value in graph.items()}
    for position, value in enumerate(values):
        for source, _ in value.edges:
            if values.index(source) < position:
                raise Wrong(
                    f"{_GRAPH} your list has `{names[source]}` before `{names[value]}`, which uses it. "
                    f"So `{names[source]}` would pass its gradient on before all of it had arrived."
                )
    return "Every value comes after all its users, so its gradient is complete when its turn comes."


@exercise
def backward(function: Any) -> str:
    graph = _graph()
    values = list(graph.values())
    grads = call(function, list(values))
    if not isinstance(grads, dict) or not all(isinstance(grads.get(each), numbers.Real) for each in values):
        raise Wrong("Return `grads`: a dict that has a plain number for every value.")
    found = [grads[value] for value in values]
    if not any(found):
        raise Wrong("Every gradient is still 0. The result comes first in the list, and its gradient is 1.")
    if matches(found, list(finished.backward(values, adding=False).values())):
        raise Wrong("A value that was used twice gets two gradients. Add them up with `+=`.")
    if matches(found, [1, 6, 10, 3, 3]):
        raise Wrong("You send each slope alone. The chain rule multiplies it by the value's own gradient.")
    for (name, value), expected in zip(graph.items(), finished.backward(values).values(), strict=True):
        if not matches(grads[value], expected):
            raise Wrong(f"{_GRAPH} the gradient of `{name}` is {expected:g}. You found {grads[value]:g}.")
    return "Multiply along an edge, and add where edges meet. You have written autograd."


@exercise
def learn(function: Any) -> str:
    mistakes = [
        (0.1, "That is uphill. Subtract the gradient."),
        (1.45, "That is half the step. The error is used twice in its square, so two gradients add up."),
        (-18, "That is the gradient. Return the new `w`."),
    ]
    answer = call(function, 1.0)
    if hasattr(answer, "edges"):
        raise Wrong("That is a `Value`. Return a plain number, such as its `.number`.")
    expect_value(answer, 1.9, mistakes, hint="From `w` = 1, the gradient is −18.")
    w, path = -3.0, []
    for _ in range(4):
        w = call(function, w)
        path.append(w)
    if not matches(path, [1.5, 1.95, 1.995, 1.9995]):
        raise Wrong("It is right for `w` = 1, but not for `w` = −3.")
    return f"From −3, your engine takes `w` to {', '.join(f'{w:.4g}' for w in path[:3])} and on towards 2."


def _apply(function: Any, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Run a custom Function forward, and backward from `weights`, which stand for the rest of a network."""
    if not (isinstance(function, type) and issubclass(function, torch.autograd.Function)):
        raise Wrong("Pass the class itself, which is based on `torch.autograd.Function`.")
    y: torch.Tensor = call(function.apply, x)
    if not isinstance(y, torch.Tensor) or y.shape != x.shape:
        raise Wrong("`forward` should return a tensor of the same shape as `x`.")
    try:
        call(y.backward, weights)
    except Wrong as wrong:
        if "ellipsis" in str(wrong):
            raise Untried("Now replace the `...` in `backward`.") from None
        raise
    return y.detach()


@exercise
def straight_through(function: Any) -> str:
    x, weights = torch.tensor([0.3, 1.8, -2.6], requires_grad=True), torch.tensor([2.0, -1.0, 0.5])
    expect_tensor(_apply(function, x, weights), torch.tensor([0.0, 2.0, -3.0]), name="The result")
    mistakes = [
        (torch.zeros(3), "Zero is the truth, and nothing can learn from it. Hand `grad` on unchanged."),
        (torch.ones(3), "The slope is to be 1, but `backward` returns `grad` times the slope."),
    ]
    expect_tensor(x.grad, weights, mistakes, name="`x.grad`")
    return "This useful lie is the straight-through estimator. It trains networks whose weights are rounded."


@exercise
def cube(function: Any) -> str:
    x, weights = torch.tensor([1.0, 2.0, -3.0], requires_grad=True), torch.tensor([2.0, -1.0, 0.5])
    expect_tensor(_apply(function, x, weights), torch.tensor([1.0, 8.0, -27.0]), name="The result")
    slopes = torch.tensor([3.0, 12.0, 27.0])
    bug = (slopes, "`x.grad` comes out the same, whatever is done with the cube afterwards.")
    expect_tensor(x.grad, weights * slopes, name="`x.grad`", bug=bug)
    return "The author's test passed only because there `grad` was 1. In a network it hardly ever is."
