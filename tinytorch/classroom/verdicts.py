"""Which checks a saved notebook calls, and what they last said."""

import re

from tinytorch.classroom.notebook import Cell, Notebook, code_cells

_CALL = re.compile(r"(?m)^[^#\n]*?(?<![\w.])check\.(\w+)\s*\(")
_VERDICT = re.compile(r"(?m)^(✓ Right|✗ Not yet|○ Your turn)\.")
_STATUS = {"✓": "right", "✗": "wrong", "○": "untried"}


def verdicts(notebook: Notebook) -> dict[str, str]:
    """From each check's name to "right", "wrong" or "untried". If it is called twice, the best counts."""
    found: dict[str, set[str]] = {}
    for cell in code_cells(notebook):
        names, said = _CALL.findall(cell["source"]), _said(cell)
        for name in names:
            found.setdefault(name, set())
        for name, status in zip(reversed(names), reversed(said), strict=False):  # a cell shows its last line
            found[name].add(status)
    return {
        name: next((best for best in ("right", "wrong") if best in all_said), "untried")
        for name, all_said in found.items()
    }


def _said(cell: Cell) -> list[str]:
    texts = (
        output.get("data", {}).get("text/plain") or output.get("text", "")
        for output in cell.get("outputs", [])
    )
    return [_STATUS[heading[0]] for text in texts for heading in _VERDICT.findall(text)]
