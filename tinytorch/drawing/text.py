"""Measuring, shortening and wording text. SVG lays out nothing, so we must know how wide a label is."""

import math
import unicodedata
from collections.abc import Sequence

SANS = "Helvetica,Arial,'Liberation Sans',sans-serif"
MONO = "Menlo,'DejaVu Sans Mono',Consolas,'Liberation Mono',monospace"

_MONO_WIDTH = 0.603
# Widths in Helvetica and Arial, as a share of the font size, rounded up.
_SANS_WIDTHS = {
    character: width
    for width, characters in {
        0.23: "ijl'",
        0.28: " !,./:;I[\\]ft|",
        0.34: '"()-`r{}·',
        0.50: "*Jcksvxyz",
        0.56: "#$0123456789?L_abdeghnopqu",
        0.61: "+<=>FTZ^~×−",
        0.67: "&ABEKPSVXY",
        0.78: "CDGHNOQRUw",
        0.89: "%Mm",
        1.02: "@W…→←",
    }.items()
    for character in characters
}


def printable(text: str) -> str:
    """`text` on one line, without the characters that XML forbids."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def text_width(text: str, size: float = 13, *, mono: bool = False, bold: bool = False) -> float:
    """How many pixels `text` takes. A Chinese character is a full square.

    >>> text_width("权重", 10)
    20.0
    """
    if mono and text.isascii():
        return len(text) * _MONO_WIDTH * size
    total = 0.0
    for character in text:
        if unicodedata.east_asian_width(character) in "WF":
            total += 1.25 if unicodedata.category(character) == "So" else 1.0  # an emoji is wider still
        elif not unicodedata.combining(character):
            total += _MONO_WIDTH if mono else _SANS_WIDTHS.get(character, 0.75) * (1.09 if bold else 1)
    return total * size


def shorten(text: str, limit: int = 32) -> str:
    """At most `limit` characters, with an ellipsis where some were cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def wrap(text: str, width: float, size: float = 13, *, mono: bool = False) -> list[str]:
    """Lines no wider than `width`: broken at spaces, or anywhere in a word that is too long."""
    lines = []
    for rest in text.split("\n"):
        used, start, space = 0.0, 0, -1
        for position, character in enumerate(rest):
            if character == " ":
                space = position
            used += text_width(character, size, mono=mono)
            if used > width and position > start:
                end = space if space > start else position
                lines.append(rest[start:end])
                start = end + (end == space)
                used = text_width(rest[start : position + 1], size, mono=mono)
        lines.append(rest[start:])
    return lines


def number(value: float) -> str:
    """A value in few characters. As in PyTorch, a whole float keeps its point.

    >>> [number(v) for v in (3, 3.0, 2 / 3, 1e-9, True, float("nan"))]
    ['3', '3.', '0.6667', '1e-09', 'True', 'nan']
    """
    if not isinstance(value, float) or not math.isfinite(value):
        return str(value)
    return f"{value:.0f}." if value.is_integer() and abs(value) < 1e6 else f"{value:.4g}"


def count(amount: int, noun: str) -> str:
    """'1 slot', '2 slots'."""
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(words: Sequence[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
