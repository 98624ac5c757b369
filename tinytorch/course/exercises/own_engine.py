"""Checks for lesson 14: build your own autograd."""

import numbers
import re
from collections.abc import Iterator
from typing import Any

from tinytorch.course import (
    Untried,
    Wrong,
    call,
    chance,
    exercise,
    expect_number,
    expect_tensor,
    expect_value,
    matches,
    torch,
    vary,
    watching,
)
from tinytorch.course.kit import small_engine as finished
from tinytorch.course.kit.attempt import current, why_none
from tinytorch.course.kit.library import is_tensor

__all__ = ["backward", "chained", "cube", "doubled", "learn", "mul", "order", "straight_through"]

_FORMULAS = [
    "w = 2, x = 3, a = mul(w, x), b = add(a, x), y = mul(a, b)",
    "w = 3, y = mul(w, w)",
    "w = -2, x = 5, a = mul(w, x), b = add(a, w), c = mul(b, x), d = add(c, b), e = mul(d, d), y = add(a, e)",
    "w = 1, x = 1, a = mul(w, x), b = mul(x, a), y = add(b, a)",
    "y = 4",
]


@exercise
def chained(guess: Any) -> str:
    mistakes = [
        (60, "That is the true derivative, but autograd knows only what `backward` tells it."),
        (42, "`Square.backward` is handed a `grad`, and here that is not 1. What does `10 *` send back?"),
    ]
    expect_value(guess, 420, mistakes, hint="Go backwards: first through `10 *`, then through `Square`.")
    return "`10 *` sends back 10, and `Square` multiplies that by its 42. The chain rule is all there is."


@exercise
def doubled(guess: Any) -> str:
    mistakes = [
        (2, "Both edges of `add(a, a)` lead to `a`, and each is a path."),
        (3, "Count the paths from `e` to `a`. Each doubling doubles them."),
        (4, "`e` also has an edge straight to `a`."),
        (15, "That is the number in `e`. Every slope on the way is 1."),
    ]
    expect_value(guess, 5, mistakes, hint="Every slope is 1, so count the paths from `e` to `a`.")
    return "Four paths lead through `d`, and one goes straight to `a`."


def _value_class(function: Any) -> Any:
    """The `Value` of the student's notebook, so that their code may ask `isinstance`."""
    theirs = getattr(function, "__globals__", {}).get("Value", current().notebook.get("Value"))
    return theirs if isinstance(theirs, type) else finished.Value


def _graphs(function: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Some graphs, each in words and as its values by name, youngest first. The last is a random one."""
    make, names = _value_class(function), "wxabcdey"
    unseen = [f"w = {vary(1.5)}", f"x = {vary(-0.5)}"]
    for at in range(2, len(names)):
        other = names[0 if at == 2 else chance().randrange(at)]
        unseen.append(f"{names[at]} = {chance().choice(['add', 'mul'])}({names[at - 1]}, {other})")
    for formula in [*_FORMULAS, ", ".join(unseen)]:
        graph: dict[str, Any] = {}
        lines = re.findall(r"((\w) = (?:(add|mul)\((\w), (\w)\)|([-.\d]+)))", formula)
        for _, name, operation, a, b, number in lines:
            graph[name] = getattr(finished, operation)(graph[a], graph[b], make) if a else make(float(number))
        yield f"With {', '.join(f'`{line[0]}`' for line in lines)},", dict(reversed(graph.items()))


@exercise
def mul(function: Any) -> str:
    make = _value_class(function)
    for x, y in vary([(2.0, 5.0), (-3.0, 0.5), (0.0, 4.0)]):
        a, b = make(x), make(y)
        slopes = _slopes(call(function, a, b), a, b)
        mistakes = [
            ((x, y), "The slopes are the wrong way round. When `a` goes up by 1, `a × b` goes up by `b`."),
            (
                (1, 1),
                f"Slopes of 1 are right for a sum. How far does {x:g} × {y:g} move when `a` goes up by 1?",
            ),
        ]
        expect_value(slopes, (y, x), mistakes, hint=f"Those are your slopes for {x:g} × {y:g}.")
    w = make(vary(3.0))
    if not matches(_slopes(call(function, w, w), w, w)[0], 2 * w.number):
        raise Wrong("`mul(w, w)` needs both of its edges, though they lead to the same value.")
    return "Each input's slope is the other input. That is why PyTorch's `MulBackward0` saves them both."


def _slopes(result: Any, a: Any, b: Any) -> tuple[float, ...]:
    if not (hasattr(result, "number") and hasattr(result, "edges")):
        raise Wrong("Return a `Value`, as `add` does. A plain number forgets where it came from.")
    if result is a or result is b:
        raise Wrong("Return a new `Value`, and leave `a` and `b` as they were.")
    if not matches(result.number, a.number * b.number):
        raise Wrong(
            f"For {a.number:g} and {b.number:g}, the result's `number` should be {a.number * b.number:g}."
        )
    edges = result.edges
    pairs = isinstance(edges, list | tuple) and all(
        isinstance(e, tuple | list) and len(e) == 2 for e in edges
    )
    if not pairs or (len(edges) != 2 and a is not b):
        raise Wrong("The result needs a list of two edges, each a pair: `(source, slope)`.")
    if {id(source) for source, _ in edges} != {id(a), id(b)}:
        raise Wrong("Each edge starts with the `Value` that it leads back to: `a` or `b` itself.")
    if not all(isinstance(slope, numbers.Real) for _, slope in edges):
        raise Wrong("A slope is a plain number, not a `Value`. Use `.number`.")
    return tuple(sum(slope for source, slope in edges if source is each) for each in (a, b))


@exercise
def order(function: Any) -> str:
    for words, graph in _graphs(function):
        names = {id(value): name for name, value in graph.items()}
        values = call(function, graph["y"])
        if values is None:
            raise Wrong(f"It returned `None`. {why_none()}".strip())
        if isinstance(values, set | Iterator):
            raise Wrong("Step 3 needs a list, in order, which `sorted` would make.")
        if not isinstance(values, list | tuple) or not all(id(each) in names for each in values):
            raise Wrong(
                f"{words} return a list of `Value`s: the very ones that are in this graph, and no others."
            )
        listed = [names[id(each)] for each in values]
        for name in graph:
            if (times := listed.count(name)) != 1:
                found = f"has `{name}` {times} times" if times else f"lacks `{name}`"
                raise Wrong(f"{words} your list {found}. Every value belongs in it once.")
        for position, value in enumerate(values):
            for source in (names[id(source)] for source, _ in value.edges):
                if listed.index(source) < position:
                    raise Wrong(
                        f"{words} your list has `{source}` before `{listed[position]}`, which uses it. "
                        f"So `{source}` would pass its gradient on before all of it had arrived."
                    )
    return "Every value comes after all its users, so its gradient is complete when its turn comes."


@exercise
def backward(function: Any) -> str:
    for at, (words, graph) in enumerate(_graphs(function)):
        values = list(graph.values())
        expected = list(finished.backward(values).values())
        grads = call(function, list(values))
        if not isinstance(grads, dict) or not all(
            isinstance(grads.get(each), numbers.Real) for each in values
        ):
            raise Wrong("Return `grads`: a dict that has a plain number for every value.")
        found = [grads[value] for value in values]
        if not any(found):
            raise Wrong(
                "Every gradient is still 0. The result comes first in the list, and its gradient is 1."
            )
        if at == 0 and matches(found, list(finished.backward(values, adding=False).values())):
            raise Wrong("A value that was used twice gets two gradients. Add them up with `+=`.")
        if at == 0 and matches(found, [1, 6, 10, 3, 3]):
            raise Wrong(
                "You send each slope alone. The chain rule multiplies it by the value's own gradient."
            )
        for name, got, wanted in zip(graph, found, expected, strict=True):
            if not matches(got, wanted):
                lost = at == 1 and matches(2 * got, wanted)
                why = " Both edges lead to `w`, and both count. A dict or a set would keep only one." * lost
                raise Wrong(f"{words} the gradient of `{name}` is {wanted:g}. You found {got:g}.{why}")
    return "Multiply along an edge, and add where edges meet. You have written autograd."


@exercise
def learn(function: Any) -> str:
    for w in vary([1.0, -3.0, 4.5]):
        gradient = 6 * (3 * w - 6)
        with watching() as seen:
            answer = call(function, w)
        if hasattr(answer, "edges"):
            raise Wrong("That is a `Value`. Return a plain number, such as its `.number`.")
        mistakes = [
            (w + 0.05 * gradient, "That is uphill. Subtract the gradient."),
            (
                w - 0.025 * gradient,
                "That is half the step. The error is used twice in its square, so two gradients must add up.",
            ),
            (gradient, "That is the gradient. Return the new `w`."),
            (w - gradient, "That is a whole gradient's worth. Multiply it by the learning rate."),
        ]
        hint = f"There the gradient is {gradient:g}. Do steps 1 to 3 pass their checks?"
        expect_number(answer, w - 0.05 * gradient, mistakes, hint=hint)
        results = [each for each in seen.returned if isinstance(each, dict)]
        found = [(getattr(value, "number", None), grad) for each in results for value, grad in each.items()]
        if not any(matches(each, (w, gradient)) for each in found):
            raise Wrong(
                "The number is right, but your engine did not find that gradient. Build the loss from "
                "`Value`s, and take the gradient of `w` from your `backward(order(loss))`."
            )
    return "Your own engine found the gradient. Repeat that step, and `w` goes to 2 from anywhere."


def _apply(function: Any, x: Any, weights: Any) -> Any:
    """Run a custom Function forward, and backward from `weights`, which stand for the rest of a network."""
    if not (isinstance(function, type) and issubclass(function, torch.autograd.Function)):
        raise Wrong("Pass the class itself, which is based on `torch.autograd.Function`.")
    before = x.detach().clone()
    y = call(function.apply, x)
    if not is_tensor(y) or y.shape != x.shape:
        raise Wrong("`forward` should return a tensor of the same shape as `x`.")
    if not matches(x, before):
        raise Wrong("`forward` has changed `x` itself. Make a new tensor, and leave `x` as it was.")
    try:
        call(y.backward, weights.clone(), returns=False)
    except Untried:
        raise Untried("Now replace the `...` in `backward`.") from None
    if x.grad is None:
        raise Wrong("No gradient reached `x`. `backward` must `return` it.")
    return y.detach()


def _result_for(x: Any) -> str:
    return f"For `x` = {x.detach().double().round(decimals=3).tolist()}, the result"


def _examples() -> Iterator[tuple[Any, Any]]:
    """An input, and the gradient that comes back to its result."""
    for values, weights in vary([([0.3, 1.8, -2.6], [2.0, -1.0, 0.5]), ([[4.2, -0.7]], [[-3.0, 8.0]])]):
        yield torch.tensor(values, requires_grad=True), torch.tensor(weights)


@exercise
def straight_through(function: Any) -> str:
    for x, weights in _examples():
        expect_tensor(_apply(function, x, weights), x.round(), name=_result_for(x))
        mistakes = [
            (
                torch.zeros_like(x),
                "Zero is the truth, and nothing can learn from it. Hand `grad` on unchanged.",
            ),
            (torch.ones_like(x), "The slope is to be 1, but `backward` returns `grad` times the slope."),
            (weights.round(), "The gradient has been rounded too. Hand `grad` on unchanged."),
        ]
        expect_tensor(x.grad, weights, mistakes, name="`x.grad`")
    return "This useful lie is the straight-through estimator. It trains networks whose weights are rounded."


@exercise
def cube(function: Any) -> str:
    for x, weights in _examples():
        expect_tensor(_apply(function, x, weights), x**3, name=_result_for(x))
        mistakes = [(weights + 3 * x**2, "`grad` has been added to the slope. The chain rule multiplies.")]
        bug = (3 * x**2, "`x.grad` comes out the same, whatever is done with the cube afterwards.")
        expect_tensor(x.grad, weights * 3 * x**2, mistakes, name="`x.grad`", bug=bug)
    return "The author's test passed only because there `grad` was 1. In a network it hardly ever is."
