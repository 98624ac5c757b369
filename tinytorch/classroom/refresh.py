"""Run a notebook afresh, and store it in a form that is the same on every machine and in every run."""

import hashlib
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

_SECONDS_PER_CELL = 600
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_WARNING_PLACE = re.compile(r"(?m)^\S.*?:\d+: (?=\w*Warning: )")
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,}")


class RefreshError(Exception):
    """A notebook could not be read or run. Its file is as it was."""


def refresh(path: Path) -> bool:
    """Re-execute and clean the notebook at `path`. Returns whether its file changed."""
    try:
        before = path.read_bytes()
        notebook = nbformat.reads(before.decode("utf-8-sig"), as_version=4)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise RefreshError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise RefreshError(f"{path} is not a notebook.") from None
    _execute(notebook, path)
    clean(notebook)
    after: bytes = (nbformat.writes(notebook) + "\n").encode()  # type: ignore[no-untyped-call]
    if after != before:
        draft = path.with_name(f".{path.name}.new")
        draft.write_bytes(after)
        draft.replace(path)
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
        raise RefreshError(f"{path} failed, and was left as it was. {advice}\n{details}") from None


def clean(notebook: Any) -> None:
    """Remove what differs between runs: widget state, timings, paths, addresses and random cell ids."""
    notebook.metadata, notebook.nbformat_minor = _METADATA, 5
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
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
        output.data.pop(_WIDGET_VIEW, None)
        if "text/plain" in output.data:
            output.data["text/plain"] = _ADDRESS.sub("...", output.data["text/plain"])
