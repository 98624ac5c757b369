"""Demos for lesson 07: backward twice."""

from dataclasses import dataclass
from typing import Any

from tinytorch.course.kit.controls import Buttons
from tinytorch.course.kit.demo import Demo, Scene
from tinytorch.course.kit.sandbox import run
from tinytorch.drawing.svg import PAGE_WIDTH, Drawing, column, label, row
from tinytorch.viz.parts import draw_graph

__all__ = ["ledger"]

_FORWARD = "y = x + 1; z = x + y**2"
_SET_UP = f"x = torch.tensor(1.0, requires_grad=True)\n{_FORWARD}"
_LINES = {
    "backward": "z.backward()",
    "retain_graph": "z.backward(retain_graph=True)",
    "create_graph": "z.backward(create_graph=True)",
    "x.grad.backward": "x.grad.backward()",
    "clear": "x.grad = None",
    "forward": _FORWARD,
}
_NOTES = {
    "backward": "The first derivative was added to `x.grad`, and what the graph had saved is now freed.",
    "retain_graph": "The first derivative was added to `x.grad`, and the saved tensor is still live.",
    "create_graph": "The first derivative was added, and recorded: `x.grad` now has its own graph.",
    "x.grad.backward": "That found the slope of `x.grad`, and added it to what was already there.",
    "clear": "The ledger is empty again. Clearing does nothing to the graph of `z`.",
    "forward": "There is a new graph, with a live saved tensor. A forward pass never touches `.grad`.",
}
_REFUSALS = {
    "a second time": "That needs saved tensors which an earlier backward has freed. A new graph is needed.",
    "does not require grad": "`x.grad` is a plain tensor with no graph, because `create_graph` was not used.",
    "NoneType": "`x.grad` is `None`, so there is nothing to call `backward` on.",
}
_LEDGER_WIDTH = 372


@dataclass(frozen=True)
class _Entry:
    line: str
    added: str
    balance: str
    refusal: str = ""


def ledger() -> Demo:
    """`.grad` as an account to which every backward adds, beside the graph."""
    pressed = ("create_graph", "x.grad.backward")
    return Demo(
        "undo one press to see the 5, then start over. Can you reach 10? And 12?",
        _draw_ledger,
        presses=Buttons("", list(_LINES), pressed, most=8),
    )


def _draw_ledger(presses: tuple[str, ...]) -> Scene:
    script = [_SET_UP, *(_LINES[press] for press in presses)]
    names = run(_SET_UP)
    entries = [_enter(_LINES[press], names) for press in presses]
    x, z = names["x"], names["z"]

    has_graph = x.grad is not None and x.grad.grad_fn is not None
    graph, alt = draw_graph([x.grad if has_graph else z], names, width=PAGE_WIDTH - _LEDGER_WIDTH - 24)
    title = label(f"The graph of {'x.grad' if has_graph else 'z'}", size=14, bold=True)
    drawing = row(_draw_entries(entries), column(title, graph, gap=8))
    said = "; ".join(f"{entry.line} leaves {entry.balance}" for entry in entries) or "empty"
    picture = drawing.picture(f"The ledger of x.grad: {said}. {alt}")

    if not entries:
        return Scene(picture, _SET_UP, "The forward pass has run, and `x.grad` is `None`. Press a button.")
    refusal = entries[-1].refusal
    return Scene(picture, "\n".join(script), refusal or _NOTES[presses[-1]], trouble=bool(refusal))


def _enter(line: str, names: dict[str, Any]) -> _Entry:
    """Run the line, and see what it did to `x.grad`."""
    x, refusal = names["x"], ""
    before = 0 if x.grad is None else x.grad.item()
    try:
        run(line, names)
    except (RuntimeError, AttributeError) as error:
        refusal = next(why for phrase, why in _REFUSALS.items() if phrase in str(error))
    if x.grad is None:
        return _Entry(line, "", "None", refusal)
    change = x.grad.item() - before
    return _Entry(line, f"{change:+g}" if change else "", f"{x.grad.item():g}", refusal)


def _draw_entries(entries: list[_Entry]) -> Drawing:
    drawing = Drawing(width=_LEDGER_WIDTH)
    added, balance = _LEDGER_WIDTH - 68, _LEDGER_WIDTH - 8
    drawing.text(0, 10, "The ledger", size=14, bold=True)
    drawing.text(added, 38, "added", "muted", size=12, align="end")
    drawing.text(balance, 38, "x.grad", "muted", size=12, align="end")
    for at, entry in enumerate([_Entry("to begin with", "", "None"), *entries]):
        y = 64 + 28 * at
        fill = "red-tint" if entry.refusal else "orange-tint" if at == len(entries) else "panel"
        drawing.rect(0, y - 12, _LEDGER_WIDTH, 25, fill=fill)
        drawing.text(8, y, entry.line, "ink" if at else "muted", size=12, mono=bool(at))
        change = f"error {entry.added}".strip() if entry.refusal else entry.added
        drawing.text(
            added, y, change, "red" if entry.refusal else "orange", align="end", mono=True, bold=True
        )
        drawing.text(balance, y, entry.balance, align="end", mono=True, bold=True)
    return drawing
