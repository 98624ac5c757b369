"""Demos for lesson 13: keeping the best model."""

import math
import numbers
from collections.abc import Sequence

from tinytorch.course.kit.controls import Choice, Problem, Slider
from tinytorch.course.kit.demo import Demo, Scene
from tinytorch.course.kit.sandbox import run
from tinytorch.drawing.plot import Plot
from tinytorch.viz import Picture

__all__ = ["patience"]

_MOST_EPOCHS = 5000
_RESET, _OVERWRITE = 'best_loss, waited = float("inf"), 0', "kept = epoch"
_SLIPS = {"none": "", "reset in the loop": _RESET, "save every epoch": _OVERWRITE}


def patience(training: Sequence[float], validation: Sequence[float]) -> Demo:
    """Early stopping, replayed on the losses that a run recorded at each epoch."""
    return Demo(
        "slide the patience. How little is too little, and what does too much cost?",
        lambda patience, slip: _draw(training, validation, patience, slip),
        drifts=True,
        patience=Slider("patience", [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 300], 50),
        slip=Choice("slip", _SLIPS),
    )


def _draw(training: Sequence[float], validation: Sequence[float], patience: int, slip: str) -> Scene:
    for losses in (training, validation):
        is_list = isinstance(losses, list | tuple) and 1 <= len(losses) <= _MOST_EPOCHS
        if not (is_list and all(isinstance(loss, numbers.Real) for loss in losses)):
            raise Problem(
                f"Pass two lists, each of 1 to {_MOST_EPOCHS:,} plain numbers. `item()` makes those."
            )
    if not math.isfinite(validation[0]):
        raise Problem("The validation loss is `inf` or `nan` from the start, so no epoch is the best.")
    code = (
        f"{_RESET}\n"
        "for epoch, loss in enumerate(validation):\n"
        + (f"    {slip}  # the slip\n" if slip else "")
        + "    if loss < best_loss:\n"
        "        best_loss, waited, kept = loss, 0, epoch  # keep this epoch's model\n"
        "    else:\n"
        "        waited += 1\n"
        f"    if waited >= {patience}:\n"
        "        break"
    )
    names = run(code, {"validation": validation})
    stopped, kept = names["epoch"], names["kept"]
    best = validation.index(min(validation))

    note = f"It ends at epoch ~{stopped}, and keeps epoch ~{kept}, whose loss is ~{validation[kept]:.3f}. "
    if slip == _RESET:
        note += "Every epoch beats infinity, so it never stops early, and the last model is kept as the best."
    elif slip == _OVERWRITE:
        note += "It knows when to stop, but the best model was overwritten as soon as the next epoch began."
    elif kept != best:
        note += f"It gave up on a bump, and never saw the loss of ~{validation[best]:.3f} at epoch ~{best}."
    else:
        note += "That is the best of the whole run. More patience would only cost time."
    return Scene(
        _draw_run(training, validation, stopped, kept), code, note, trouble=bool(slip) or kept != best
    )


def _draw_run(training: Sequence[float], validation: Sequence[float], stopped: int, kept: int) -> Picture:
    plot = Plot(x_label="epoch", y_label="loss", width=700, height=230)
    plot.line([0], [0])  # the axis starts from a perfect score
    for losses in (training, validation):
        plot.line(range(len(losses)), losses, "muted", weight=0.5)
    seen = slice(stopped + 1)
    plot.line(range(len(training))[seen], training[seen], dashed=True, name="training")
    plot.line(range(len(validation))[seen], validation[seen], "orange", name="validation")
    plot.line([], [], "muted", weight=0.5, name="never run")
    plot.rule(x=stopped, colour="ink", name="the end")
    plot.scatter([kept], [validation[kept]], "green", size=7, name="the model that is kept")
    return plot.drawing().picture(
        f"The two loss curves. Training ends at epoch {stopped}, and keeps epoch {kept}."
    )
