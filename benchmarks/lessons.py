"""How long each lesson takes in a real kernel, its peak memory, and how soon its demos answer a control."""

from __future__ import annotations

import statistics
import time
from pathlib import Path

import nbclient
import nbformat

from tests.support.lessons import LESSONS
from tests.support.rehearsal import rehearse

DEMOS_THAT_TRAIN = {
    "descent",
    "boundary",
    "staleness",
    "race",
    "gap",
    "mystery",
    "letters",
    "temperature",
    "layers",
}
SECONDS_ALLOWED = {"15": 30, "22": 20, "23": 30}  # and 10 for any other lesson

# Linux alone reports this for the process itself, apart from whatever started it.
PEAK_MEMORY = "print(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"


def run_all(lesson: Path) -> tuple[float, float]:
    """Seconds, the kernel's start included, and the kernel's peak megabytes."""
    notebook = nbformat.read(lesson, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK_MEMORY))
    start = time.perf_counter()
    nbclient.NotebookClient(notebook, extra_arguments=["--log-level=ERROR"]).execute(cwd=str(lesson.parent))
    return time.perf_counter() - start, int(notebook.cells[-1].outputs[0].text) / 1024


def report() -> bool:
    print("| Lesson | Run All | Peak memory | Each demo: median and slowest answer |\n|---|---|---|---|")
    results = []
    for lesson in LESSONS:
        seconds, megabytes = run_all(lesson)
        demos = [(demo.name, demo.seconds) for demo in rehearse(lesson).demos]
        answers = [
            f"{name} {statistics.median(times) * 1e3:.0f}, {max(times) * 1e3:.0f} ms" for name, times in demos
        ]
        print(f"| {lesson.stem[:2]} | {seconds:.1f} s | {megabytes:.0f} MB | {'; '.join(answers)} |")
        answers_soon = all(max(times) < (0.5 if name in DEMOS_THAT_TRAIN else 0.1) for name, times in demos)
        results.append(
            answers_soon and seconds < SECONDS_ALLOWED.get(lesson.stem[:2], 10) and megabytes < 400
        )
    return all(results)
