"""The box that stands for one node."""

from dataclasses import dataclass

from tinytorch.drawing.palette import tint
from tinytorch.drawing.svg import Drawing
from tinytorch.drawing.text import shorten, text_width
from tinytorch.viz._facts import Facts, Result

STATE_COLOURS = {"live": "green", "freed": "muted", "stale": "red"}

_MOST_RESULTS, _MOST_SAVED = 3, 4
_LONGEST_ROW = 28
_PADDING, _ROW_HEIGHT = 9, 16


@dataclass(frozen=True)
class Row:
    text: str
    colour: str = "ink"
    bold: bool = False
    state: str = ""  # of a saved value, written at the right

    @property
    def said(self) -> str:
        """For alt text."""
        return f"{self.text.removeprefix('⋯ ')} {self.state}".strip()

    @property
    def size(self) -> float:
        return 13 if self.bold else 11.5

    @property
    def width(self) -> float:
        state = 16 + 6 + text_width(self.state, 11, bold=True) if self.state else 0
        return text_width(self.text, self.size, mono=True) + state


def rows_of(facts: Facts, with_grad: bool = True) -> list[Row]:
    """The result, the code that made it, the node's name, the `.grad`, and what was saved."""
    several = len(facts.results) > 1
    rows = []
    for output, result in enumerate(facts.results[:_MOST_RESULTS]):
        rows += _result_rows(result, f"[{output}] " if several else "", with_grad)
    rows += _more(len(facts.results) - _MOST_RESULTS, "results")
    grads = [row for row in rows if row.colour == "orange" and not several]
    rows = [row for row in rows if row not in grads]
    rows += [Row(both_ends(facts.code, _LONGEST_ROW - 4))] if facts.code else []
    rows += [Row(shorten(facts.operation), "blue" if facts.is_leaf else "purple"), *grads]
    worst_first = sorted(facts.saved, key=lambda kept: kept.state != "stale")
    for kept in facts.saved if len(facts.saved) <= _MOST_SAVED else worst_first[:_MOST_SAVED]:
        name = _ending(kept.name, _LONGEST_ROW - 10)
        with_value = f"{name} = {kept.value}"
        fits = kept.value and len(with_value) <= _LONGEST_ROW - 12
        rows.append(Row(f"saved {with_value if fits else name}", "muted", state=kept.state))
    return rows + _more(len(facts.saved) - _MOST_SAVED, "saved")


def _result_rows(result: Result, prefix: str, with_grad: bool) -> list[Row]:
    name = prefix + _ending(result.name, _LONGEST_ROW - 4)
    joined = f"{name} = {result.value}" if result.name else name + result.value
    shape = shorten(f"shape {result.shape}", _LONGEST_ROW) if result.shape else ""
    if result.value and len(joined) <= _LONGEST_ROW - 6:
        rows = [Row(joined, bold=True)]
    else:
        rows = [Row(name.strip(), bold=True), Row(result.value or shape, "ink" if result.value else "muted")]
    if with_grad and result.grad is not None:
        rows.append(Row(f".grad {result.grad}", "orange"))
    return [row for row in rows if row.text]


def _ending(name: str, limit: int) -> str:
    """A dotted name differs from its fellows at the end, so that is the part to keep."""
    return shorten(name[::-1], limit)[::-1]


def both_ends(code: str, limit: int) -> str:
    """Code without its middle. The operation itself is at one end, as in `relu(...)` or `(...).sum()`."""
    return code if len(code) <= limit else f"{code[: limit // 2]}…{code[-((limit - 1) // 2) :]}"


def _more(amount: int, what: str) -> list[Row]:
    return [Row(f"⋯ {amount:,} more {what}", "muted")] if amount > 0 else []


def card(
    rows: list[Row],
    colour: str = "muted",
    *,
    dashed: bool = False,
    outline: str | None = None,
    least_width: float = 0,
) -> Drawing:
    """Rows in a box that is tinted with `colour`. An `outline` picks it out with a thick line."""
    width = max(least_width, 56, *(row.width for row in rows)) + 2 * _PADDING
    height = len(rows) * _ROW_HEIGHT + 12
    drawing = Drawing()
    fill, weight = "paper" if dashed else tint(colour), 3 if outline else 1
    drawing.rect(
        0, 0, width, height, fill=fill, stroke=outline or colour, weight=weight, dashed=dashed, radius=7
    )
    for position, row in enumerate(rows):
        y = 6 + (position + 0.5) * _ROW_HEIGHT
        drawing.text(_PADDING, y, row.text, row.colour, size=row.size, mono=True, bold=row.bold)
        if row.state:
            ink = STATE_COLOURS[row.state]
            x = width - _PADDING
            x -= drawing.text(x, y, row.state, ink, size=11, align="end", bold=True)
            _draw_marker(drawing, x - 8, y, row.state)
    return drawing


def _draw_marker(drawing: Drawing, x: float, y: float, state: str) -> None:
    colour = STATE_COLOURS[state]
    if state == "stale":
        for side in (-3.5, 3.5):
            drawing.line([(x - 3.5, y - side), (x + 3.5, y + side)], colour, weight=2)
    else:
        drawing.circle(x, y, 3.5, fill=colour if state == "live" else None, stroke=colour)


def colour_of(facts: Facts) -> str:
    return "blue" if facts.is_leaf else "red" if any(k.state == "stale" for k in facts.saved) else "muted"


def tag(text: str, colour: str = "muted", *, hidden: bool = False) -> Drawing:
    """A label to sit on an arrow. A `hidden` one only keeps its place."""
    width = text_width(text, 11.5, mono=True) + 12
    drawing = Drawing(width, 18)
    if not hidden:
        drawing.rect(0, 0, width, 18, fill=tint(colour), stroke=colour, radius=9)
        drawing.text(width / 2, 9, text, size=11.5, mono=True, align="middle")
    return drawing
