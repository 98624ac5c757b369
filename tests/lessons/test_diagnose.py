"""`diagnose` is silent on a lesson's code, but for the mistakes that it makes on purpose."""

import json
import subprocess
import sys

import nbformat
import pytest

from tests.support.lessons import each_lesson


@pytest.mark.slow
@each_lesson
def test_only_tagged_cells_get_findings(lesson, tmp_path):
    command = ["diagnose", "--engine", "tinytorch", "--json", tmp_path / "found.json", lesson]
    done = subprocess.run([sys.executable, "-m", "tinytorch", *command], capture_output=True, text=True)
    assert done.returncode in (0, 1) and "may have been missed" not in done.stderr, done.stderr
    assert "The program failed" not in done.stderr, done.stderr
    cells = [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]
    tagged = {number for number, cell in enumerate(cells, 1) if "silent-bug" in cell.metadata.get("tags", ())}
    found = json.loads((tmp_path / "found.json").read_bytes())
    assert [each for each in found if not tagged & {line["cell"] for line in each["lines"]}] == []
