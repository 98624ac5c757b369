"""Model-drawn digits, as paths of a pen. No person wrote them: they add styles that the real data lacks.

A style lists the "across,down" points that the pen curves through, in a box of 100 × 100. A `/` is a sharp
corner, and a `;` lifts the pen.
"""

import numpy as np

from tinytorch.course.kit.ink import Floats, Strokes

STYLES = {
    0: ["48,0 20,28 22,74 50,100 80,70 78,24 44,2", "60,2 30,16 20,66 40,98 70,80 78,26 62,2 46,8"],
    1: [
        "52,0 48,100",
        "26,34 60,0 / 58,100",
        "36,18 56,0 / 52,100",
        "34,24 54,0 / 54,100 ; 30,100 80,100",
        "26,26 50,0 / 50,98 ; 22,100 78,98",
    ],
    2: ["22,26 44,0 74,14 66,50 20,98 / 82,98", "20,12 50,2 70,26 42,74 16,96 22,76 54,92 86,94"],
    3: [
        "24,14 50,0 72,22 44,48 / 76,66 58,98 22,88",
        "20,22 48,0 78,22 48,46 / 82,70 50,100 18,78",
        "22,2 72,2 / 40,42 / 74,56 68,90 22,96",
    ],
    4: [
        "24,0 20,54 / 80,54 ; 74,0 72,100",
        "34,0 20,56 / 84,56 ; 68,0 68,100",
        "66,100 66,0 / 14,62 / 86,62",
    ],
    5: ["76,2 30,2 / 26,42 / 58,40 76,68 52,100 22,88", "82,0 32,4 / 28,40 / 66,50 68,86 20,98"],
    6: [
        "64,0 30,34 24,78 50,100 74,76 54,54 26,72",
        "74,14 56,0 28,26 24,76 50,100 76,74 56,46 24,58",
        "70,4 42,6 22,50 32,94 68,92 74,60 46,48 24,64",
        "78,12 52,0 20,40 28,90 62,98 80,66 52,38 20,62",
    ],
    7: [
        "18,0 82,0 / 38,100",
        "18,20 18,0 / 80,0 / 56,100",
        "18,2 80,0 / 56,50 46,100",
        "20,0 80,2 / 40,100 ; 30,50 80,52",
    ],
    8: [
        "72,14 50,0 28,18 48,46 74,74 52,100 26,80 48,50 72,14",
        "48,0 26,24 50,46 74,22 48,0 ; 50,46 24,74 48,100 76,74 50,46",
        "76,10 50,2 30,24 60,62 58,94 30,96 30,70 78,12",
        "50,0 22,20 50,42 82,72 50,100 18,72 50,42 78,20 50,0",
    ],
    9: [
        "74,12 46,0 24,24 46,48 74,20 / 74,100",
        "72,14 44,2 24,28 48,46 76,16 / 58,100",
        "74,22 50,0 24,22 46,46 76,26 / 72,72 50,100 26,88",
        "80,32 50,62 20,34 48,0 80,30 74,80 46,100 22,86",
    ],
}


def trace(
    style: str,
    *,
    size: float = 0.8,
    centre: tuple[float, float] = (0.5, 0.5),
    slant: float = 0,
    shake: float = 0,
    seed: int = 0,
) -> Strokes:
    """The strokes of a style, on a pad of 1 × 1. `shake` moves each point, by a share of the digit's size."""
    chance = np.random.RandomState(seed)  # NumPy promises that this stream will never change
    strokes = []
    for stroke in style.split(";"):
        path = np.zeros((0, 2))
        for part in stroke.split("/"):
            knots = np.array([point.split(",") for point in part.split()], dtype=float) / 100 - 0.5
            knots += chance.normal(0, shake, knots.shape)
            path = np.concatenate([path, _curve(np.concatenate([path[-1:], knots]))])
        path[:, 0] -= slant * path[:, 1]
        strokes.append([(x, y) for x, y in np.clip(path * size + centre, 0, 1).round(3).tolist()])
    return strokes


def _curve(knots: Floats) -> Floats:
    """A smooth path through the knots: cubic pieces, whose slopes agree where they meet."""
    slopes, t = np.gradient(knots, axis=0), np.linspace(0, 1, 5)[:, None, None]
    leaving = (1 + 2 * t) * knots[:-1] + t * slopes[:-1]
    arriving = (3 - 2 * t) * knots[1:] - (1 - t) * slopes[1:]
    path: Floats = (1 - t) ** 2 * leaving + t**2 * arriving
    return path.transpose(1, 0, 2).reshape(-1, 2)
