"""The handwritten digits of lesson 15.

They are the test set of "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak (1998), UCI
Machine Learning Repository, https://doi.org/10.24432/C50P49, used under the CC BY 4.0 licence.
"""

import itertools
from pathlib import Path

import numpy as np

import tinytorch as torch
from tinytorch.course.kit.handwriting import STYLES, trace
from tinytorch.course.kit.ink import pixels, tidied

__all__ = ["drawn_digits", "load_digits"]


def load_digits() -> tuple[torch.Tensor, torch.Tensor]:
    """The images, with pixels from 0 for paper to 1 for ink, and the digit that each one shows.

    >>> images, labels = load_digits()
    >>> images.shape, labels[:3]
    (torch.Size([1797, 1, 8, 8]), tensor([0, 1, 2]))
    """
    table = torch.from_numpy(
        np.loadtxt(Path(__file__).parent / "data" / "digits.csv", np.int64, delimiter=",")
    )
    return (table[:, :64].float() / 16).reshape(-1, 1, 8, 8), table[:, 64].clone()


def drawn_digits() -> tuple[torch.Tensor, torch.Tensor]:
    """More styles, in the same form, for training only. They are model-drawn: no person wrote them."""
    styles = [(digit, style) for digit in STYLES for style in STYLES[digit]]
    images, labels = [], []
    for seed, (slant, (digit, style)) in enumerate(itertools.product(np.linspace(-0.1, 0.35, 15), styles)):
        strokes = trace(style, slant=slant, shake=0.03, seed=seed)
        images.append(pixels(tidied(strokes, pen=0.06 + seed % 7 / 80)))
        labels.append(digit)
    return torch.from_numpy(np.array(images)).unsqueeze(1), torch.tensor(labels)
