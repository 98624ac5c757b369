"""Run a notebook afresh, and store it in a form that is the same on every machine and in every run."""

import re
import sys
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.notebook import CELL_STATE, NOTEBOOK_STATE, WIDGET_VIEW, cell_ids, decode, without
from tinytorch.core.files import rewrite

_SECONDS_PER_CELL = 600
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_WARNING_PLACE = re.compile(r"(?m)^\S.*?:\d+: (?=\w*Warning: )")
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,}")


def refresh(path: Path) -> bool:
    """Re-execute and clean the notebook at `path`. Returns whether its file changed."""
    try:
        before = path.read_bytes()
        notebook = nbformat.reads(decode(before, path), as_version=4)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
        raise CourseError(f"{path} is not a notebook.") from None
    _execute(notebook, path)
    clean(notebook)
    after: bytes = (nbformat.writes(notebook) + "\n").encode()  # type: ignore[no-untyped-call]
    if after != before:
        try:
            rewrite(path, before, after)
        except OSError as error:
            raise CourseError(
                f"{path} was not refreshed, and nothing in it is lost: {error.strerror}."
            ) from None
    return after != before


def _execute(notebook: Any, path: Path) -> None:
    # With no folders to search, the only kernel is the Python that is running us.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook,
        km=kernel,
        timeout=_SECONDS_PER_CELL,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=["--HistoryManager.enabled=False", "--log-level=ERROR"],
    )
    try:
        client.execute(cwd=str(path.resolve().parent), cleanup_kc=True)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        details = str(error) if sys.stderr.isatty() else _COLOUR_CODE.sub("", str(error))
        advice = "If an error is meant, give its cell the tag raises-exception."
        raise CourseError(f"{path} failed, and was left as it was. {advice}\n{details}") from None


def clean(notebook: Any) -> None:
    """Remove what differs between runs: widget state, timings, paths, addresses and random cell ids."""
    notebook.metadata = without(notebook.metadata, NOTEBOOK_STATE) | _METADATA
    notebook.nbformat_minor = 5
    for cell, name in zip(notebook.cells, cell_ids(cell.source for cell in notebook.cells), strict=True):
        cell.id, cell.metadata = name, without(cell.metadata, CELL_STATE)
        for output in cell.get("outputs", []):
            _clean_output(output)
        if "outputs" in cell:  # a demo's widget is an output of its own, of which nothing is left
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]


def _clean_output(output: Any) -> None:
    if output.output_type == "stream":
        output.text = _ADDRESS.sub("...", _WARNING_PLACE.sub("", output.text))
    elif output.output_type == "error":
        # Keep the student's own lines. The other frames name files on this machine.
        frames = [each for each in output.traceback[:-1] if _COLOUR_CODE.sub("", each).startswith("Cell In")]
        output.traceback = [*frames, output.traceback[-1]]
    else:
        output.data.pop(WIDGET_VIEW, None)
        if "text/plain" in output.data:
            output.data["text/plain"] = _ADDRESS.sub("...", output.data["text/plain"])
