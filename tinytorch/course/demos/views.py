"""Demos for lesson 03: views and shapes."""

import itertools

from tinytorch.course.kit.controls import Choice, Slider
from tinytorch.course.kit.demo import Demo, Scene
from tinytorch.course.kit.sandbox import run
from tinytorch.drawing.grid import CELL_HEIGHT, Cell, draw_cell, grid, titled, unravel
from tinytorch.drawing.svg import Drawing, column, label
from tinytorch.tensors import Tensor
from tinytorch.viz.parts import draw_memory, slot_of

__all__ = ["flatten", "slots"]

_X = "x = torch.arange(10, 22).view(3, 4)"
_OPERATIONS = [
    "x.t()",
    "x[1]",
    "x[:, 1]",
    "x[1:, 1:3]",
    "x[:, ::2]",
    "x.view(2, 6)",
    "x.view(-1)",
    "x.view(2, 2, 3)",
    "x.unsqueeze(0)",
    "x.t().contiguous()",
    "x.t().reshape(-1)",
    "x[[2, 0]]",
    "x[x > 17]",
    "x + 0",
]


def slots() -> Demo:
    """Follow one element of the result of an operation to its slot in memory."""
    return Demo(
        "pick an operation and an element. Which slot holds it, and in whose memory?",
        _draw_slots,
        operation=Choice("y =", _OPERATIONS),
        element=Slider("element", range(12), 5),
    )


def _draw_slots(operation: str, element: int) -> Scene:
    names = run(f"{_X}\ny = {operation}")
    x, y = names["x"], names["y"]
    index = unravel(element % y.numel(), y.shape)
    drawing, alt = draw_memory([("x", x), ("y", y)], mark=index)
    chosen = f"y[{', '.join(map(str, index))}]"
    terms = "".join(f" + {i} × {stride}" for i, stride in zip(index, y.stride(), strict=True))
    shared = y.untyped_storage().data_ptr() == x.untyped_storage().data_ptr()
    kind = "A view: `y` reads the memory of `x`." if shared else "A copy: `y` has memory of its own."
    note = f"{kind} `{chosen}` is in slot {y.storage_offset()}{terms} = {slot_of(y, index)}."
    if element >= y.numel():
        note += f" (`y` has only {y.numel()} elements, so the slider has gone round again.)"
    return Scene(drawing.picture(alt), f"{_X}\ny = {operation}\n{chosen}  # {y[index]!r}", note)


def flatten() -> Demo:
    """Why `view` can flatten some tensors and not others."""
    return Demo(
        "which of these can `view` flatten? Look at the hops.",
        _draw_flatten,
        operation=Choice(
            "y =", ["x", "x.t()", "x[1:]", "x[:, :2]", "x[:, ::2]", "x.t().contiguous()"], "x.t()"
        ),
    )


def _draw_flatten(operation: str) -> Scene:
    code = f"{_X}\ny = {operation}\nflat = y.view(-1)"
    names: dict[str, Tensor] = {}
    try:
        run(code, names)
    except RuntimeError:
        note = "`view` raises a `RuntimeError`. The hops differ, so no one stride can make this walk."
    else:
        stride = names["flat"].stride(0)
        note = (
            f"`view` works. Every hop is +{stride}, so `flat` is the same memory with a stride of {stride}."
        )
    y = names["y"]
    indices = [unravel(position, y.shape) for position in range(y.numel())]
    walk = [slot_of(y, index) for index in indices]
    table = grid(y.shape, lambda index: Cell(str(y[index].item()), "orange"))
    drawing = column(
        titled("y", f"shape {tuple(y.shape)} · stride {y.stride()}", table, "orange"),
        label("Reading y row by row visits these slots:", size=12, bold=True),
        _draw_walk([int(y[index].item()) for index in indices], walk),
        gap=10,
    )
    picture = drawing.picture(f"Reading y row by row visits the slots {', '.join(map(str, walk))}.")
    return Scene(picture, code, note, trouble="flat" not in names)


def _draw_walk(values: list[int], walk: list[int]) -> Drawing:
    left, width, pitch, top = 48, 38, 58, 36
    drawing = Drawing()
    for name, y in [("hop", 8), ("slot", top + CELL_HEIGHT / 2), ("value", top + 1.5 * CELL_HEIGHT + 4)]:
        drawing.text(left - 10, y, name, "muted", size=12, align="end", mono=True)
    for at, (value, slot) in enumerate(zip(values, walk, strict=True)):
        draw_cell(drawing, left + at * pitch, top, width, Cell(str(slot), "muted"))
        draw_cell(drawing, left + at * pitch, top + CELL_HEIGHT + 4, width, Cell(str(value), "orange"))
    hops = [after - before for before, after in itertools.pairwise(walk)]
    for at, hop in enumerate(hops):
        odd = hop != hops[0]
        colour = "red" if odd else "green"
        start, end = left + at * pitch + width / 2 + 5, left + (at + 1) * pitch + width / 2 - 5
        arc = [(start, top - 3), (start + 10, 14), (end - 14, 14), (end, top - 3)]
        drawing.line(arc, colour, curved=True, arrow=True, dashed=odd, weight=1.2)
        drawing.text(
            (start + end) / 2, 8, f"{hop:+}".replace("-", "−"), colour, size=12, align="middle", bold=True
        )
    return drawing
