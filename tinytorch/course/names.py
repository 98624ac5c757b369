"""The first names of lessons 22 and 23, from the US Census of 1990. They are in the public domain."""

import zlib
from pathlib import Path

__all__ = ["ALPHABET", "load_names"]

ALPHABET = ".abcdefghijklmnopqrstuvwxyz"  # the lessons' tokens, in order


def load_names() -> tuple[list[str], list[str]]:
    """The names to train on, and about a tenth as many that are held out. No name is in both.

    A name's side depends only on its spelling, so the split is the same everywhere.

    >>> training, held_out = load_names()
    >>> len(training) + len(held_out), training[:2]
    (5163, ['aaron', 'abbey'])
    """
    names = (Path(__file__).parent / "data" / "names.txt").read_text(encoding="ascii").split()
    held_out = {name for name in names if zlib.crc32(name.encode()) % 10 == 0}
    return [name for name in names if name not in held_out], sorted(held_out)
