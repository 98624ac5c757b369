"""Short tracebacks in the lessons: the student's own lines, then the explanation.

PyTorch raises most of its errors from compiled code, which adds nothing to a traceback. Ours would add a
screenful of the engine. `%xmode Verbose` brings those frames back. A cell that is run too early is also told
what to run first.
"""

import sys
from types import TracebackType
from typing import Any

from tinytorch.course.kit import too_early


def load_ipython_extension(shell: object) -> None:
    """Lets a kernel be set up before a lesson's imports, with `--ext` or `%load_ext`."""
    shorten_tracebacks()


def shorten_tracebacks() -> None:
    """Does nothing outside IPython, or if someone else already handles its exceptions."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is not None and not shell.custom_exceptions:
        shell.set_custom_exc((Exception,), _show)


def _show(
    shell: Any, kind: type, error: Exception, trace: TracebackType | None, tb_offset: int | None = None
) -> None:
    if type(error) is NameError and error.name and (advice := too_early.advice(error.name, shell)):
        error.add_note(advice)
    if shell.InteractiveTB.mode != "Verbose":
        trace = _without_our_frames(trace)
    shell.showtraceback((kind, error, trace), tb_offset=tb_offset, running_compiled_code=True)


def _without_our_frames(trace: TracebackType | None) -> TracebackType | None:
    kept = []
    while trace:
        if not str(trace.tb_frame.f_globals.get("__name__")).startswith("tinytorch."):
            kept.append(trace)
        trace = trace.tb_next
    for entry in reversed(kept):
        trace = TracebackType(trace, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return trace
