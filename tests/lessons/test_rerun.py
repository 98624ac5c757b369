"""A student may run a cell twice, or have no matplotlib, and the lesson goes on as it is printed."""

import re

import pytest

import tinytorch as torch
from tests.support.lessons import Kernel, code_cells, each_lesson, in_new_process, sanitize
from tests.support.twin import run_cell, stored


def _without_addresses(text):
    """Figures from long training stay in: on one computer they must come out the same again."""
    return re.sub(r"(?<= at 0x)\w+", "...", text)


def _rerun(folder, lesson):
    kernel, faults = Kernel(folder), []
    for cell in code_cells(lesson):
        if cell.plots:  # it runs, but then all that it did is forgotten
            names, stream = dict(kernel.names), torch.get_rng_state()
        runs = [
            run_cell(kernel, cell, mask=_without_addresses) for _ in range(1 if cell.calls("demo") else 2)
        ]
        if cell.plots:
            kernel.names.clear()
            kernel.names.update(names)
            torch.set_rng_state(stream)
        expected = stored(cell) | ({"result": runs[0]["result"]} if cell.calls("demo") else {})
        if any(
            sanitize(str(runs[0][part])) != str(expected[part]) for part in ("prints", "result", "raises")
        ):
            faults.append(f"{cell.source}\n  gives  {runs[0]}\n  stored {expected}")
        for each in runs:
            del each["warns"]  # some are given only once
        if (runs[0] != runs[-1]) != ("differs-if-rerun" in cell.tags):
            faults.append(f"{cell.source}\n  first {runs[0]}\n  again {runs[-1]}")
    return faults


@pytest.mark.slow
@each_lesson
def test_a_cell_gives_the_same_again_and_none_needs_a_plot_cell(lesson):
    """If it is a cell's point that it differs, tag it `differs-if-rerun`."""
    faults = in_new_process(_rerun, lesson)
    assert not faults, "\n\n".join(faults)
