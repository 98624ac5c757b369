"""From the path of a pen to an image like those of the digits: 32 × 32 dots, counted in blocks of 4 × 4.

Points are (across, down), from 0 to 1 over the pad. A pen's width is on the same scale.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Strokes = Sequence[Sequence[tuple[float, float]]]
Floats = NDArray[np.float64]
Dots = NDArray[np.bool_]

SIDE = 32
_WIDTH = 21  # of a digit in the data, in dots. Every one of them is as tall as its image
_MOST_STRETCH = 1.6  # or a wobbly 1 would become a zigzag
_INKED = (260, 360)  # most digits in the data have about this many dots inked
_PENS = np.arange(4, 9.1, 0.5)  # in dots


def as_painted(strokes: Strokes, pen: float) -> Dots:
    """The dots that the pen touched."""
    return _distances([np.array(stroke) * SIDE for stroke in strokes]) <= pen * SIDE / 2


def tidied(strokes: Strokes, pen: float) -> Dots:
    """The same path as the data would have it: centred, full height, and with a usual amount of ink."""
    paths = [np.array(stroke, dtype=float) for stroke in strokes]
    points = np.concatenate(paths)
    low, high = points.min(0), points.max(0)
    width, height = np.maximum(high - low, 1e-6)
    down = (SIDE - 4) / max(height, width / 2)
    across = min((_WIDTH - 4) / width, down * _MOST_STRETCH)
    distances = _distances([(path - (low + high) / 2) * (across, down) + SIDE / 2 for path in paths])
    wanted = np.clip((distances <= pen * down / 2).sum(), *_INKED)
    choices: list[Dots] = [distances <= each / 2 for each in _PENS]
    return min(choices, key=lambda dots: abs(int(dots.sum()) - wanted))


def pixels(dots: Dots) -> NDArray[np.float32]:
    """8 × 8 pixels, each the share of its block that is inked."""
    return np.asarray(dots.reshape(8, 4, 8, 4).mean((1, 3)), dtype=np.float32)


def _distances(paths: Sequence[Floats]) -> Floats:
    """For the centre of each dot, how far away the nearest part of any path is."""
    x, y = np.concatenate(paths).T
    right, down = np.concatenate([np.diff(path, axis=0, append=path[-1:]) for path in paths]).T
    centres = np.arange(SIDE) + 0.5
    across, below = centres[None, :, None] - x, centres[:, None, None] - y  # row, column, piece of path
    along = np.clip((across * right + below * down) / np.maximum(right**2 + down**2, 1e-12), 0, 1)
    nearest: Floats = np.sqrt(((across - along * right) ** 2 + (below - along * down) ** 2).min(2))
    return nearest.round(6)  # so that a dot on the very edge of a stroke is the same on every processor
