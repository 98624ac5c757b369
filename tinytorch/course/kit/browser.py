"""Sets up a kernel of the browser edition, before the first cell."""

import importlib.util
from typing import Any

from tinytorch.course.kit.tracebacks import shorten_tracebacks

_NO_PLOT = "This cell was skipped: it draws with matplotlib, which is not available here. Carry on below."


def load_ipython_extension(shell: Any) -> None:
    shorten_tracebacks()
    shell.input_transformers_cleanup.append(_skip_plot)
    shell.events.register("post_run_cell", lambda _: _go_on_after_a_planned_error(shell))


def _go_on_after_a_planned_error(shell: Any) -> None:
    """JupyterLite drops the waiting cells after any error, even in a cell tagged `raises-exception`.

    So that Run All reaches the end, such a cell shows its traceback, but does not report a failure.
    """
    is_planned = shell.kernel.get_parent().get("content", {}).get("stop_on_error") is False
    if is_planned and (error := shell._last_traceback):
        shell._last_traceback = None
        shell.display_pub.publish({"application/vnd.jupyter.stderr": "\n".join(error["traceback"])})


def _skip_plot(lines: list[str]) -> list[str]:
    """A lesson's plot begins by importing matplotlib, and no later cell depends on it."""
    if lines and lines[0].startswith("import matplotlib") and not importlib.util.find_spec("matplotlib"):
        return [f"print({_NO_PLOT!r})\n"]
    return lines
