"""The colours of every picture, by name, each with a value for the light theme and one for the dark.

A picture carries its own background, so it stays readable even where it guesses the theme wrongly.
Colour never carries a meaning alone: pair it with a label, a dash or a marker.
"""

from collections.abc import Iterable

PALETTE = {
    "paper": ("#ffffff", "#1b1e24"),
    "panel": ("#f4f6f9", "#262b33"),
    "line": ("#d3d9e2", "#454d5a"),
    "muted": ("#5f6b7c", "#a3adbc"),
    "ink": ("#1c2430", "#e9edf3"),
    "blue": ("#1f66c9", "#79b4ff"),
    "blue-tint": ("#e2edfc", "#1e3553"),
    "blue-shade": ("#2f86ff", "#3d8bfd"),
    "orange": ("#b85200", "#ffb066"),
    "orange-shade": ("#ff8514", "#e87c14"),
    "orange-tint": ("#fdebd7", "#4a3119"),
    "green": ("#137443", "#6dd6a0"),
    "green-tint": ("#dcf3e6", "#1a3d2d"),
    "purple": ("#7444c4", "#c3a2ff"),
    "purple-tint": ("#eee6fb", "#382c55"),
    "red": ("#c02434", "#ff8f96"),
    "red-tint": ("#fde4e6", "#50252b"),
}

# The order in which to colour several things. Red is kept for what went wrong.
SERIES = ("blue", "orange", "green", "purple")


def tint(colour: str) -> str:
    """The pale version of a colour, to fill a shape on which text must stay readable."""
    return f"{colour}-tint" if f"{colour}-tint" in PALETTE else "panel"


def shade(colour: str) -> str:
    """The version of a colour that stays bright when it is faded to show a quantity."""
    return f"{colour}-shade" if f"{colour}-shade" in PALETTE else colour


def stylesheet(paints: Iterable[tuple[str, str]]) -> str:
    """CSS for (property, colour) pairs, such as ("fill", "blue"), in both themes."""
    pairs = sorted(paints)
    light, dark = (
        "".join(f".{part}-{colour}{{{part}:{PALETTE[colour][theme]}}}" for part, colour in pairs)
        for theme in (0, 1)
    )
    return f"{light}@media (prefers-color-scheme:dark){{{dark}}}"
