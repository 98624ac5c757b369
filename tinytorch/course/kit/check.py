"""Checking answers: say what is wrong, in the order in which it is worth fixing, and never crash.

A check is a function decorated with `exercise`. It raises `Wrong` or `Untried`, usually through the `expect_`
helpers, or else returns the sentence that the student has earned.
"""

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import tinytorch as torch
from tinytorch.course.kit.html import AMBER, GREEN, GREY, callout, image, prose
from tinytorch.course.kit.sandbox import error_text, undisturbed
from tinytorch.drawing.svg import flow
from tinytorch.drawing.text import number, shorten
from tinytorch.viz import Picture
from tinytorch.viz.parts import describe, draw_tensor

# What a known misconception would give, and what to say to a student who has it.
Mistakes = Iterable[tuple[Any, str]]

_LOOKS = {"right": ("✓ Right.", GREEN), "wrong": ("✗ Not yet.", AMBER), "untried": ("○ Your turn.", GREY)}
_BLANK = "Replace the `...` with your answer, and run the cell again."


@dataclass(frozen=True, repr=False)
class Verdict:
    status: Literal["right", "wrong", "untried"]
    message: str
    picture: Picture | None = None

    def __repr__(self) -> str:
        return f"{_LOOKS[self.status][0]} {self.message}"

    def _repr_html_(self) -> str:
        heading, colour = _LOOKS[self.status]
        picture = image(self.picture) if self.picture else ""
        return callout(f"<b>{heading}</b> {prose(self.message)}{picture}", colour)


class Wrong(Exception):
    """The answer is wrong, and the message says how."""

    def __init__(self, message: str, picture: Picture | None = None) -> None:
        super().__init__(message)
        self.picture = picture


class Untried(Exception):
    """The cell is still as we wrote it: a blank not filled in, or the bug not yet touched."""


def exercise(check: Callable[..., str]) -> Callable[..., Verdict]:
    @functools.wraps(check)
    def checked(*answers: Any, **named: Any) -> Verdict:
        try:
            if any(_is_blank(answer) for answer in (*answers, *named.values())):
                raise Untried(_BLANK)
            with undisturbed():
                return Verdict("right", check(*answers, **named))
        except Untried as untried:
            return Verdict("untried", str(untried))
        except Wrong as wrong:
            return Verdict("wrong", str(wrong), wrong.picture)
        except (Exception, SystemExit) as error:
            return Verdict("wrong", f"That is not the kind of answer that was asked for. {error_text(error)}")

    return checked


def _is_blank(answer: object) -> bool:
    parts = (
        answer.values() if isinstance(answer, dict) else answer if isinstance(answer, tuple | list) else ()
    )
    return answer is ... or any(part is ... for part in parts)


def call(function: Any, *args: Any, bug: str | None = None) -> Any:
    """Call the student's function. `bug` is a phrase in the error that it raises until they have fixed it."""
    if not callable(function):
        raise Wrong(
            f"Pass the function itself, with no parentheses after its name. This is {_kind(function)}."
        )
    try:
        result = function(*args)
    except (Exception, SystemExit) as error:
        if bug is not None and bug in str(error):
            raise Untried(f"The bug is still there. {error_text(error)}") from None
        raise Wrong(f"Your function raised an error. {error_text(error)}") from None
    if _is_blank(result):
        raise Untried(_BLANK)
    return result


def expect_value(answer: Any, expected: Any, mistakes: Mistakes = (), *, hint: str = "") -> None:
    """For predictions: a number, a bool, a word, None, a dtype, or a list or shape of them.

    It never gives the expected value away, but adds `hint` if the answer is not among the `mistakes`.
    """
    if matches(answer, expected):
        return
    for mistake, message in mistakes:
        if matches(answer, mistake):
            raise Wrong(message)
    if expected is not None and _kind(_plain(answer)) != _kind(_plain(expected)):
        message = f"The answer should be {_kind(_plain(expected))}, but this is {_kind(answer)}."
        raise Wrong(f"{message} {_slip(answer) or hint}".strip())
    as_written = tuple(answer) if isinstance(answer, tuple) else _plain(answer)
    raise Wrong(f"It is not `{shorten(repr(as_written), 60)}`. {hint}".strip())


def expect_tensor(
    answer: Any,
    expected: torch.Tensor,
    mistakes: Mistakes = (),
    *,
    name: str = "Your answer",
    bug: tuple[Any, str] | None = None,
    tolerance: float = 1e-4,
) -> None:
    """Check the type, then the shape, then the dtype and the values, and draw the answer beside the target.

    `bug` is what the cell gives until the student has fixed it, and the symptom to tell them of.
    """
    require_tensor(answer, name)
    if bug and matches(answer, bug[0], tolerance):
        raise Untried(f"The bug is still there. {bug[1]}")
    same = matches(answer, expected, tolerance)
    if same and answer.dtype == expected.dtype:
        return
    known = (message for mistake, message in mistakes if matches(answer, mistake, tolerance))
    if same:
        message = f"{name} has the right values, but its dtype is `{answer.dtype}`, not `{expected.dtype}`."
    else:
        message = next(known, None) or _difference(answer, expected, name, tolerance)
    pair = {"yours": answer, "target": expected}
    drawing = flow(*(draw_tensor(value, title, 700) for title, value in pair.items()), gap=36, width=700)
    raise Wrong(message, drawing.picture(" ".join(describe(value, title) for title, value in pair.items())))


def require_tensor(answer: Any, name: str = "Your answer") -> None:
    if isinstance(answer, torch.Tensor):
        return
    if type(answer).__module__.partition(".")[0] == "torch" and hasattr(answer, "stride"):
        raise Wrong(f"{name} is real PyTorch's. The checks need `import tinytorch as torch`.")
    raise Wrong(f"{name} should be a tensor, but it is {_kind(answer)}. {_slip(answer)}".strip())


def _slip(answer: object) -> str:
    """The usual slip behind an answer of the wrong kind, whose idea may well be right."""
    if answer is None:
        return "If it comes from a function, is a `return` missing?"
    if isinstance(answer, str) and any(character.isdigit() for character in answer):
        return "Leave out the quotation marks."
    if inspect.ismethod(answer):
        return "Are the `()` missing after its name?"
    return ""


def matches(answer: Any, expected: Any, tolerance: float = 1e-4) -> bool:
    """Whether two values are the same, give or take rounding, whatever their dtypes or containers.

    >>> matches(torch.Size([2, 3]), (2, 3)), matches(torch.tensor(0.1), 0.1), matches(1, True)
    (True, True, False)
    """
    if isinstance(answer, torch.Tensor) and isinstance(expected, torch.Tensor):
        return answer.shape == expected.shape and bool(_close(answer, expected, tolerance).all())
    answer, expected = _plain(answer), _plain(expected)
    if _kind(answer) != _kind(expected):
        return False
    if isinstance(expected, list):
        pairs = zip(answer, expected, strict=False)
        return len(answer) == len(expected) and all(matches(a, b, tolerance) for a, b in pairs)
    if isinstance(expected, str):
        return bool(answer.strip().casefold() == expected.casefold())
    if isinstance(expected, numbers.Real):
        return math.isclose(answer, expected, rel_tol=tolerance, abs_tol=tolerance / 100)
    return bool(answer == expected)


def _plain(value: Any) -> Any:
    """A small tensor, array or tuple as Python's own numbers and lists."""
    if isinstance(value, torch.Tensor | np.ndarray | np.generic) and math.prod(value.shape) <= 10_000:
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _array(tensor: torch.Tensor) -> np.ndarray[Any, Any]:
    dense = tensor.to_dense() if tensor.is_sparse else tensor
    return np.asarray(dense.detach().cpu().numpy(), dtype=float)


def _close(answer: torch.Tensor, expected: torch.Tensor, tolerance: float) -> np.ndarray[Any, Any]:
    return np.asarray(
        np.isclose(_array(answer), _array(expected), tolerance, tolerance / 100, equal_nan=True)
    )


def _difference(answer: torch.Tensor, expected: torch.Tensor, name: str, tolerance: float) -> str:
    if answer.shape != expected.shape:
        return (
            f"{name} has shape `{tuple(answer.shape)}`, but it should have shape `{tuple(expected.shape)}`."
        )
    index = tuple(np.argwhere(~_close(answer, expected, tolerance))[0].tolist())
    got, wanted = (number(float(_array(each)[index])).rstrip(".") for each in (answer, expected))
    where = f"has the right shape, but at `{list(index)}` it holds" if index else "is"
    return f"{name} {where} {got}, where {wanted} is expected."


def _kind(value: object) -> str:
    kinds: dict[Any, str] = {
        type(None): "`None`",
        bool: "`True` or `False`",
        numbers.Real: "a number",
        str: "a string",
        tuple | list: "a list or tuple",
        torch.Tensor: "a tensor",
        torch.dtype: "a dtype, such as `torch.int8`",
        np.ndarray: "a NumPy array",
    }
    known = (kind for classes, kind in kinds.items() if isinstance(value, classes))
    return next(known, f"of type `{type(value).__name__}`")
