"""A notebook as a file: reading one without Jupyter, and telling its contents from passing state."""

import codecs
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tinytorch.classroom.errors import CourseError

Notebook = dict[str, Any]
Cell = dict[str, Any]

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# What Jupyter notes by itself, about the machine, a run or the screen. All other metadata is someone's work.
NOTEBOOK_STATE = {"kernelspec", "language_info", "widgets", "signature"}
CELL_STATE = {"execution", "ExecuteTime", "collapsed", "scrolled", "trusted"}


def read(path: Path) -> Notebook:
    try:
        return parse(path.read_bytes(), path)
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from None


def parse(content: bytes, path: Path) -> Notebook:
    """Whatever this returns has the shape that the rest of the classroom relies on."""
    try:
        notebook: Notebook = json.loads(decode(content, path))
        if isinstance(notebook["cells"], list) and isinstance(notebook.setdefault("metadata", {}), dict):
            for cell in notebook["cells"]:
                _normalise(cell)
            return notebook
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    reason = (
        "it holds the marks of a git conflict"
        if b"\n<<<<<<< " in content
        else "it cannot be read as a notebook"
    )
    raise CourseError(f"{path} is damaged: {reason}.")


def _normalise(cell: Cell) -> None:
    """A text may be stored whole or as a list of lines. Join them all."""
    cell["cell_type"], cell["source"] = str(cell["cell_type"]), "".join(cell["source"])
    cell["metadata"] = {**cell.get("metadata", {})}
    for output in cell.get("outputs", []):
        if "text" in output:
            output["text"] = "".join(output["text"])
        for kind, value in output.get("data", {}).items():
            if not kind.endswith("json"):
                output["data"][kind] = "".join(value)


def decode(content: bytes, path: Path) -> str:
    """The text of a notebook or a page. If it is in another encoding than UTF-8, the error says which."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if path.suffix == ".ipynb" and not wide and not content.rstrip().endswith(b"}"):
            raise ValueError("cut short, or not text at all") from error
        encoding = "UTF-16" if wide else _narrow_encoding(content)
        raise CourseError(
            f"{path} is not saved as UTF-8: it looks like {encoding}. "
            "Open it in a text editor, and save it as UTF-8."
        ) from None


def _narrow_encoding(content: bytes) -> str:
    # Western text often decodes as GBK too, but into rare characters, outside the everyday set GB 2312.
    foreign = [character for character in content.decode("gbk", "replace") if not character.isascii()]
    everyday = sum(bool(character.encode("gb2312", "ignore")) for character in foreign)
    return "GBK" if everyday > len(foreign) / 2 else "an older encoding, such as Windows-1252"


def cell_ids(sources: Iterable[str]) -> Iterator[str]:
    """The ids that `refresh` gives. Each follows from its cell's text, so it is the same in every run."""
    seen: Counter[str] = Counter()
    for source in sources:
        seen[source] += 1
        yield hashlib.sha256(f"{seen[source]} {source}".encode(errors="replace")).hexdigest()[:8]


def without(metadata: dict[str, Any], state: set[str]) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if key not in state and value != []}


def code_cells(notebook: Notebook) -> list[Cell]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code" and cell["source"].strip()]


def shows_work(notebook: Notebook) -> bool:
    """Whether it was edited or run since `refresh` stored it or `unrun` cleared it. Saving is no work."""
    cells, code = notebook["cells"], code_cells(notebook)
    return (
        [cell.get("id") for cell in cells] != list(cell_ids(cell["source"] for cell in cells))
        or [cell.get("execution_count") for cell in code]
        not in ([None] * len(code), [*range(1, len(code) + 1)])
        or any(WIDGET_VIEW in output.get("data", {}) for cell in code for output in cell.get("outputs", []))
    )


def unrun(notebook: Notebook) -> bytes:
    """The notebook as a file, with no outputs and no run numbers."""
    cells = []
    for cell, name in zip(
        notebook["cells"], cell_ids(cell["source"] for cell in notebook["cells"]), strict=True
    ):
        lines, metadata = cell["source"].splitlines(keepends=True), without(cell["metadata"], CELL_STATE)
        cleared: Cell = {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
        cells.append(cell | {"id": name, "source": lines, "metadata": metadata} | cleared)
    whole = notebook | {
        "cells": cells,
        "metadata": without(notebook["metadata"], {"widgets"}),
        "nbformat_minor": 5,
    }
    return (json.dumps(whole, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode(errors="replace")


def fingerprint(content: bytes, path: Path) -> str:
    """Changes with all that a person can do to a file, but not when Jupyter merely opens and saves it."""
    if path.suffix == ".ipynb":
        notebook = parse(content, path)
        cells = [
            [
                cell.get(part) or None
                for part in ("cell_type", "source", "outputs", "execution_count", "attachments")
            ]
            + [without(cell["metadata"], CELL_STATE)]
            for cell in notebook["cells"]
        ]
        content = json.dumps([cells, without(notebook["metadata"], NOTEBOOK_STATE)], sort_keys=True).encode()
    elif path.suffix in (".md", ".svg", ".py"):
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:16]
