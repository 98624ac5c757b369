"""Lesson 15's network: its checkpoint in real PyTorch, and what it makes of painted digits."""

import contextlib
import io
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor

import pytest

import tinytorch as torch
from tests.support.lessons import ROOT, Kernel, code_cells, read_cells
from tinytorch.course.digits import load_digits
from tinytorch.course.kit import ink
from tinytorch.course.kit.handwriting import STYLES, trace

LESSON = ROOT / "notebooks" / "15_reading_digits.ipynb"

# Model-drawn, like the extra training digits. None is among those, but they are easier than a stranger's.
PAINTED = [
    line.split(": ")
    for line in """
0: 50,0 22,20 18,60 45,100 76,75 80,30 50,0
0: 55,2 15,25 12,70 50,100 88,70 84,22 42,4
0: 62,0 35,25 25,75 42,100 66,70 74,20 58,3
1: 50,0 50,100
1: 58,0 44,100
1: 30,25 55,0 / 55,100
1: 32,20 52,0 / 52,100 ; 28,100 76,100
2: 20,22 48,0 76,20 58,58 18,100 / 84,100
2: 22,15 55,0 72,30 45,78 20,98 18,80 45,85 85,98
2: 18,8 60,0 74,18 20,96 / 86,92
3: 22,12 52,0 74,20 42,47 / 78,65 62,95 20,92
3: 20,0 76,0 / 42,40 / 78,60 64,94 18,92
3: 25,5 62,3 68,28 38,48 / 70,55 76,82 48,100 22,95
4: 30,0 16,60 / 86,60 ; 66,10 64,100
4: 64,0 12,66 / 88,66 ; 64,0 64,100
4: 48,0 18,64 / 84,62 ; 64,35 56,100
4: 22,0 22,50 / 76,50 ; 76,0 76,100
5: 78,0 28,0 / 24,44 / 55,38 78,65 56,98 20,90
5: 30,2 24,46 / 60,44 74,74 48,100 20,94 ; 30,2 82,0
5: 80,3 35,6 26,35 62,50 70,82 22,98
6: 68,0 34,28 22,72 48,100 76,78 58,52 24,68
6: 55,0 26,50 30,92 66,96 76,68 48,60 28,82
6: 76,10 52,0 24,35 26,85 55,100 78,72 52,48 24,62
7: 16,0 84,0 / 42,100
7: 18,2 78,0 / 44,100 ; 32,52 84,50
7: 18,18 20,0 / 80,2 / 62,45 52,100
8: 70,10 46,0 26,20 50,48 76,76 50,100 24,78 50,48 72,22 66,6
8: 50,0 28,22 50,45 72,22 50,0 ; 50,45 22,72 50,100 78,72 50,45
8: 74,14 52,0 32,20 58,58 62,90 36,100 26,78 76,16
9: 74,18 48,0 22,24 44,48 74,24 / 74,70 55,100 24,92
9: 76,10 46,0 22,26 44,46 76,12 / 68,100
9: 72,30 46,48 22,26 48,0 76,22 68,65 40,100
""".strip().splitlines()
]


def _run_lesson(folder):
    kernel = Kernel(folder)
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in code_cells(LESSON):
            if not (cell.calls("demo") or cell.calls("check")):
                with contextlib.suppress(*([RuntimeError] if "raises-exception" in cell.tags else [])):
                    kernel.run(cell.source)
    kernel.run(re.search(r"To keep one, run `(.*?)`", prose())[1])


def prose():
    return "\n".join(cell.source for cell in read_cells(LESSON) if cell.kind == "markdown")


def reopen(library):
    """Follow the lesson's own instructions for opening the checkpoint."""
    steps = re.search(r"(?s)```python\n(import torch\n.*?)```", prose())[1]
    definition = re.search(
        r"(?s)def make_model.*?\n\n\n", "".join(cell.source for cell in code_cells(LESSON))
    )[0]
    steps = steps.replace("# make_model goes here", definition)
    names = {}
    exec(
        steps.replace("import torch", f"import {library} as torch").replace("from torch", f"from {library}"),
        names,
    )
    return names["model"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the lesson has run, and the student has saved digits.pth."""
    folder = tmp_path_factory.mktemp("digits")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(_run_lesson, folder).result()
    return folder


@pytest.fixture
def model(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return reopen("tinytorch")


@pytest.mark.parity
def test_pytorch_opens_the_checkpoint_and_gives_the_same_answers(pytorch, model):
    images, labels = load_digits()
    theirs = reopen("torch")(pytorch.from_numpy(images.numpy()))
    assert isinstance(theirs, pytorch.Tensor)
    ours, theirs = model(images).detach(), torch.from_numpy(theirs.detach().numpy())
    assert torch.equal(theirs.argmax(1), ours.argmax(1))
    assert torch.allclose(theirs, ours, atol=1e-3)
    assert (theirs.argmax(1) == labels).float().mean() > 0.97


@pytest.mark.parametrize(
    ("pen", "manner"),
    [
        pytest.param(0.08, {}, id="plain"),
        pytest.param(0.03, {}, id="thin"),
        pytest.param(0.14, {}, id="thick"),
        pytest.param(0.08, {"size": 0.55, "centre": (0.7, 0.3)}, id="off-centre"),
        pytest.param(0.08, {"size": 0.25, "centre": (0.2, 0.8)}, id="small"),
        pytest.param(0.08, {"slant": 0.25}, id="slanted"),
    ],
)
def test_reads_painted_digits(model, pen, manner):
    right = []
    for seed, (digit, style) in enumerate(PAINTED * 3):
        dots = ink.tidied(trace(style, shake=0.02, seed=5000 + seed, **manner), pen)
        right.append(model(torch.from_numpy(ink.pixels(dots)).view(1, 1, 8, 8)).argmax().item() == int(digit))
    assert sum(right) >= 0.93 * len(right)


def test_those_strokes_are_not_trained_on():
    assert not {style for _, style in PAINTED} & {style for styles in STYLES.values() for style in styles}
