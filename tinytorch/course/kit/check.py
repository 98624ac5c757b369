"""Comparing an answer with what is expected: say what is wrong, in the order in which it is worth fixing.

Every helper takes the tensors and dtypes of both tinytorch and real PyTorch.
"""

import ast
import inspect
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

import tinytorch
from tinytorch.course.kit.attempt import current, why_none
from tinytorch.course.kit.library import is_dtype, is_tensor, torch
from tinytorch.course.kit.verdict import Untried, Wrong
from tinytorch.drawing.svg import flow
from tinytorch.drawing.text import number, shorten
from tinytorch.viz import Picture
from tinytorch.viz.parts import describe, draw_tensor

# What a known misconception would give, and what to say to a student who has it.
Mistakes = Iterable[tuple[Any, str]]

_MOST_ELEMENTS = 10_000


def expect_value(answer: Any, expected: Any, mistakes: Mistakes = (), *, hint: str = "") -> None:
    """For predictions: a number, a bool, a word, None, a dtype, or a list or shape of them.

    It never gives the expected value away, but adds `hint` if the answer is not among the `mistakes`.
    """
    if matches(answer, expected):
        return
    _raise_if_known(answer, mistakes)
    # Where "error" or None is one of the choices, the kind of the answer is part of the secret.
    either_kind = expected is None or matches(expected, "error") or matches(answer, "error")
    if (isinstance(expected, bool) or not either_kind) and _kind(_plain(answer)) != _kind(_plain(expected)):
        message = f"The answer should be {_kind(_plain(expected))}, but this is {_kind(answer)}."
        raise Wrong(_join(message, _slip(answer, expected) or hint))
    as_written = tuple(answer) if isinstance(answer, tuple) else _plain(answer)
    parts = answer if isinstance(answer, tuple | list) else [answer]
    slip = next((_unquoted(part, expected) for part in parts if isinstance(part, str)), "")
    raise Wrong(_join(f"It is not `{shorten(repr(as_written), 60)}`.", slip or hint, current().given))


def expect_number(
    answer: Any,
    expected: Any,
    mistakes: Mistakes = (),
    *,
    name: str = "The result",
    bug: tuple[Any, str] | None = None,
    hint: str = "",
    tolerance: float = 1e-4,
) -> None:
    """For a result that may be a plain number, or a tensor of one element. See `expect_tensor` for `bug`."""
    found, wanted = as_number(answer, name), as_number(expected)
    if matches(found, wanted, tolerance):
        return
    if bug and matches(found, bug[0], tolerance):
        raise Untried(f"The bug is still there. {bug[1]}")
    _raise_if_known(found, mistakes, tolerance)
    raise Wrong(_join(f"{name} is {_beside(found, wanted, _may_reveal())}.", current().given, hint))


def expect_tensor(
    answer: Any,
    expected: Any,
    mistakes: Mistakes = (),
    *,
    name: str = "Your answer",
    bug: tuple[Any, str] | None = None,
    same_dtype: bool = False,
    reveal: bool | None = None,
    tolerance: float = 1e-4,
) -> None:
    """Check the type, then the shape, then the values, and draw the answer.

    `bug` is what the cell gives until the student has fixed it, and the symptom to tell them of. Ask for the
    `same_dtype` only if the task names one. The target is shown after a `call`, whose inputs can change, and
    is kept secret when the answer is a plain value. `reveal` overrules that.
    """
    require_tensor(answer, name)
    reveal = _may_reveal() if reveal is None else reveal
    if matches(answer, expected, tolerance):
        if same_dtype and str(answer.dtype) != str(expected.dtype):
            dtypes = f"`{answer.dtype}`, not `{expected.dtype}`"
            raise Wrong(f"{name} has the right values, but its dtype is {dtypes}.")
        return
    if bug and matches(answer, bug[0], tolerance):
        raise Untried(f"The bug is still there. {bug[1]}")
    known = (message for mistake, message in mistakes if matches(answer, mistake, tolerance))
    message = next(known, None) or _join(
        _difference(answer, expected, name, tolerance, reveal), current().given
    )
    raise Wrong(message, _draw({"yours": answer, "target": expected} if reveal else {"yours": answer}))


def expect_gradients(answer: Any, expected: Any, inputs: Mapping[str, Any]) -> None:
    """For a result that must be trained through: it sends each named input what `expected` sends it."""
    if not (is_tensor(answer) and answer.requires_grad):
        raise Wrong(
            "The value is right, but it has no graph, so nothing could learn from it. "
            "`item()`, `detach()`, `.data`, `no_grad()` and `torch.tensor(...)` all leave the graph behind."
        )
    # Unequal weights, since a plain sum would hide gradients that went to the wrong elements.
    weights = 1 + torch.arange(expected.numel()) / 2
    for name, tensor in inputs.items():
        try:
            found, wanted = (
                torch.autograd.grad(
                    (each.reshape(-1) * weights).sum(), tensor, retain_graph=True, allow_unused=True
                )
                for each in (answer, expected)
            )
        except RuntimeError as error:
            if "inplace operation" not in str(error):
                raise
            raise Wrong(
                "The value is right, but a write in place spoilt something that backward needs (lesson 08). "
                "Make a new tensor instead: `x = x + ...`, and not `x += ...`."
            ) from None
        if found[0] is None:
            raise Wrong(f"The value is right, but no graph leads back to {name}.")
        if not matches(found[0], wanted[0]):
            message = f"The value is right, but the gradient that reaches {name} is not."
            raise Wrong(message, _draw({"yours": found[0], "target": wanted[0]}))


def require_tensor(answer: Any, name: str = "Your answer") -> None:
    if not is_tensor(answer):
        raise Wrong(_join(f"{name} should be a tensor, but it is {_kind(answer)}.", _slip(answer)))


def as_number(answer: Any, name: str = "The result") -> float:
    """The number in a plain number, or in a tensor or array of one element."""
    if is_tensor(answer) or isinstance(answer, np.ndarray):
        if math.prod(answer.shape) != 1:
            raise Wrong(f"{name} should be one number, but it has shape `{tuple(answer.shape)}`.")
        answer = answer.item()
    if isinstance(answer, bool) or not isinstance(answer, numbers.Real):
        raise Wrong(_join(f"{name} should be a number, but it is {_kind(answer)}.", _slip(answer, 0)))
    return float(answer)


def matches(answer: Any, expected: Any, tolerance: float = 1e-4) -> bool:
    """Whether two values are the same, give or take rounding, whatever their dtypes or containers.

    >>> matches(torch.Size([2, 3]), (2, 3)), matches(torch.tensor(0.1), 0.1), matches(1, True)
    (True, True, False)
    """
    if is_tensor(answer) and is_tensor(expected):
        return tuple(answer.shape) == tuple(expected.shape) and bool(
            _close(answer, expected, tolerance).all()
        )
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
    return str(answer) == str(expected) if is_dtype(expected) else bool(answer == expected)


def _raise_if_known(answer: Any, mistakes: Mistakes, tolerance: float = 1e-4) -> None:
    for mistake, message in mistakes:
        if matches(answer, mistake, tolerance):
            raise Wrong(message)


def _may_reveal() -> bool:
    return current().function is not None


def _join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _slip(answer: Any, expected: Any = None) -> str:
    """The usual slip behind an answer of the wrong kind, whose idea may well be right."""
    if answer is None:
        return why_none()
    if isinstance(answer, str):
        return _unquoted(answer.strip(), expected)
    if inspect.isroutine(answer) and hasattr(answer, "__self__") and not inspect.ismodule(answer.__self__):
        return "Are the `()` missing after its name?"
    if isinstance(answer, tuple | list) and answer and all(is_tensor(each) for each in answer):
        if isinstance(answer, tuple) and len(answer) == 1:
            return "`autograd.grad` returns a tuple, even for one input. Take out its one element."
        return "`torch.stack` joins a list of tensors into one." if expected is None else ""
    if isinstance(answer, list | np.ndarray) and expected is None:
        return "`torch.tensor(...)` makes one from it."
    if isinstance(answer, type) and issubclass(answer, np.generic) and is_dtype(expected):
        return "That is NumPy's name for it. PyTorch's dtypes begin with `torch.`."
    if isinstance(expected, tuple) and type(answer) is int and answer:
        return f"`({answer})` is only the number {answer}. A tuple of one needs a comma: `({answer},)`."
    return ""


def _unquoted(text: str, expected: Any) -> str:
    """How to write what is in the quotation marks, if it is something that Python would take."""
    name = text.removeprefix("torch.")
    if name.isidentifier() and is_dtype(vars(tinytorch).get(name)):
        return f"Write `torch.{name}`, with no quotation marks."
    word = {"true": True, "yes": True, "false": False, "no": False}.get(text.casefold())
    if word is not None and isinstance(expected, bool):
        return f"Write `{word}`, with no quotation marks."
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return ""
    return "" if isinstance(expected, str) else "Leave out the quotation marks."


def _plain(value: Any) -> Any:
    """A small tensor, array or tuple as Python's own numbers and lists."""
    if is_tensor(value) or isinstance(value, np.ndarray | np.generic):
        return value.tolist() if math.prod(value.shape) <= _MOST_ELEMENTS else value
    return list(value) if isinstance(value, tuple) else value


def _array(tensor: Any) -> np.ndarray[Any, Any]:
    dense = tensor.to_dense() if tensor.is_sparse else tensor
    return np.asarray(dense.detach().cpu().double().numpy())


def _close(answer: Any, expected: Any, tolerance: float) -> np.ndarray[Any, Any]:
    found, wanted = _array(answer), _array(expected)
    # An element near 0 is often a difference of larger ones, and has their rounding errors.
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1.0)
    return np.asarray(np.isclose(found, wanted, tolerance, tolerance / 100 * scale, equal_nan=True))


def _difference(answer: Any, expected: Any, name: str, tolerance: float, reveal: bool) -> str:
    if tuple(answer.shape) != tuple(expected.shape):
        wanted = (
            f"it should have shape `{tuple(expected.shape)}`" if reveal else "that is not the one asked for"
        )
        return f"{name} has shape `{tuple(answer.shape)}`, but {wanted}."
    index = tuple(np.argwhere(~_close(answer, expected, tolerance))[0].tolist())
    where = f"has the right shape, but at `{list(index)}` it holds" if index else "is"
    return f"{name} {where} {_beside(float(_array(answer)[index]), float(_array(expected)[index]), reveal)}."


def _beside(found: float, wanted: float, reveal: bool) -> str:
    got, target = (number(each).rstrip(".") for each in (found, wanted))
    if got == target:
        got, target = f"{found:.7g}", f"{wanted:.7g}"
    return f"{got}, where {target} is expected" if reveal else f"{got}, which is not right"


def _draw(tensors: dict[str, Any]) -> Picture | None:
    if any(each.numel() > _MOST_ELEMENTS for each in tensors.values()):
        return None
    ours = {title: _as_ours(each) for title, each in tensors.items()}
    drawing = flow(*(draw_tensor(each, title, 700) for title, each in ours.items()), gap=36, width=700)
    return drawing.picture(" ".join(describe(each, title) for title, each in ours.items()))


def _as_ours(tensor: Any) -> tinytorch.Tensor:
    if isinstance(tensor, tinytorch.Tensor):
        return tensor
    dtype = vars(tinytorch).get(str(tensor.dtype).removeprefix("torch."), tinytorch.float32)
    return tinytorch.tensor(_array(tensor)).to(dtype)


def _kind(value: object) -> str:
    if is_tensor(value) or is_dtype(value):
        return "a tensor" if is_tensor(value) else "a dtype, such as `torch.int8`"
    kinds: dict[Any, str] = {
        type(None): "`None`",
        bool: "`True` or `False`",
        numbers.Real: "a number",
        str: "a string",
        tuple | list: "a list or tuple",
        np.ndarray: "a NumPy array",
    }
    known = (kind for classes, kind in kinds.items() if isinstance(value, classes))
    return next(known, f"of type `{type(value).__name__}`")
