"""How long each picture of a whole model takes to appear, on tinytorch and, if it is installed, on PyTorch.

`python -m benchmarks.pictures` redraws the pictures of docs/pictures.md.
"""

from __future__ import annotations

import importlib
import importlib.util
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tinytorch
from tests.support import models
from tinytorch import viz

MOST_SECONDS = 2
MODELS = {
    "MLP": models.mlp,
    "CNN with BatchNorm": models.cnn,
    "GRU, 60 steps": models.gru,
    "GRUCell, 60 steps": models.gru_cell,
    "transformer, 6 layers": models.transformer,
}


def seconds(draw: Callable[[], viz.Picture]) -> float:
    """Up to the HTML that a notebook gets, which includes the folds."""
    start = time.perf_counter()
    draw()._repr_html_()
    return time.perf_counter() - start


def measure(torch: Any, make: Callable[[Any], Any]) -> list[float]:
    torch.manual_seed(0)
    model, inputs, criterion = make(torch)
    loss, first = criterion(model(*inputs)), next(model.parameters())
    variables = {"model": model}  # a lambda sees only the variables that it mentions
    times = [
        seconds(lambda: variables and viz.graph(loss)),
        seconds(lambda: variables and viz.steps(loss).reaching(first)),
        seconds(lambda: viz.model(model, *inputs, loss=criterion)),
    ]
    steps = viz.steps(loss)
    slowest = max(seconds(lambda each=each: steps.reaching(each)) for each in model.parameters())
    loss.backward()
    assert all(torch.equal(steps.gradient(each), each.grad) for each in model.parameters())
    return [*times, slowest]


def report() -> bool:
    engines = [tinytorch, *([importlib.import_module("torch")] if importlib.util.find_spec("torch") else [])]
    print("| Model | Engine | `graph` | `steps`, first picture | `model` | Slowest `reaching` |")
    print("|---|---|---|---|---|---|")
    worst = 0.0
    for name, make in MODELS.items():
        for torch in engines:
            times = measure(torch, make)
            print(f"| {name} | {torch.__name__} | {' | '.join(f'{each:.2f} s' for each in times)} |")
            worst = max(worst, *times)
    return worst < MOST_SECONDS


def redraw(folder: Path) -> None:
    tinytorch.manual_seed(0)
    model, inputs, criterion = models.transformer(tinytorch)
    picture = viz.graph(loss := criterion(model(*inputs)))
    picture.save(folder / "transformer.svg")
    picture.open("encoder.layers.3").save(folder / "block.svg")
    model, inputs, criterion = models.gru_cell(tinytorch)
    loss = criterion(model(*inputs))
    viz.steps(loss, by="layer").reaching(model.gru.weight_hh).save(folder / "gru.svg")
    model, inputs, criterion = models.mlp(tinytorch)
    loss = criterion(model(*inputs))
    viz.steps(loss)[3].save(folder / "mlp.svg")
    model, inputs, criterion = models.cnn(tinytorch)
    viz.model(model, *inputs, loss=criterion).save(folder / "cnn.svg")
    model, inputs, criterion = models.deep(tinytorch, layers=8)
    viz.model(model, *inputs, loss=criterion).save(folder / "vanishing.svg")


if __name__ == "__main__":
    redraw(Path(__file__).parent.parent / "docs" / "pictures")
