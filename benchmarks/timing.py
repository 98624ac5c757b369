"""Timing the same work on both libraries, turn by turn, so that a busy machine slows both alike."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence

Step = Callable[[], object]


def seconds_per_step(step: Step, count: int, warm_up: int = 3) -> float:
    """The processor time of this thread, which leaves out the time spent waiting for a core."""
    for _ in range(warm_up):
        step()
    start = time.thread_time()
    for _ in range(count):
        step()
    return (time.thread_time() - start) / count


def summary(rounds: Sequence[Sequence[float]]) -> tuple[float, str]:
    """Each round holds our time and then PyTorch's. Gives the median ratio, and two cells of a table."""
    low, ratio, high = statistics.quantiles([times[0] / times[1] for times in rounds])
    theirs = statistics.median(times[1] for times in rounds)
    return ratio, f"{theirs * 1e6:,.0f} µs | {ratio:.2f} ({low:.2f}–{high:.2f})"
