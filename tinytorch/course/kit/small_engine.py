"""Lesson 14's engine, finished. The checks build their graphs with it, and the demo borrows from it."""

import itertools
from collections.abc import Sequence
from typing import Any

_clock = itertools.count()


class Value:
    def __init__(self, number: float, edges: Sequence[tuple[Any, float]] = ()) -> None:
        self.number, self.edges, self.born = number, edges, next(_clock)


def add(a: Any, b: Any, make: Any = Value) -> Any:
    return make(a.number + b.number, [(a, 1.0), (b, 1.0)])


def mul(a: Any, b: Any, make: Any = Value) -> Any:
    """`make` is the student's class when their engine borrows this, so that one clock times every value."""
    return make(a.number * b.number, [(a, b.number), (b, a.number)])


def nearest_first(result: Any) -> list[Any]:
    """Every value behind `result`, in an order that is tempting and wrong for a backward pass."""
    found = [result]
    for value in found:
        for source, _ in value.edges:
            if source not in found:
                found.append(source)
    return found


def order(result: Any) -> list[Any]:
    return sorted(nearest_first(result), key=lambda value: value.born, reverse=True)


def backward(values: Sequence[Any], *, adding: bool = True) -> dict[Any, float]:
    """Without `adding`, each gradient that arrives replaces the last, which is the commonest mistake."""
    grads = dict.fromkeys(values, 0.0)
    grads[values[0]] = 1.0
    for value in values:
        for source, slope in value.edges:
            grads[source] = grads[value] * slope + (grads[source] if adding else 0.0)
    return grads
