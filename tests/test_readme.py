"""The README and the docs show what their examples really make."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def run(code, folder):
    (folder / "example.py").write_text(code, encoding="utf-8")
    return subprocess.run([sys.executable, "example.py"], cwd=folder, capture_output=True, text=True)


def test_the_readmes_finding_is_real(tmp_path):
    (tmp_path / "train.py").write_text(blocks("README.md", "python")[0], encoding="utf-8")
    command = [sys.executable, "-m", "tinytorch", "diagnose", "--engine", "tinytorch", "train.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == blocks("README.md", "text")[0]


def test_the_explained_error_and_its_graph_are_real(tmp_path):
    error = run(blocks("docs/pictures.md", "python")[-1], tmp_path).stderr
    assert error[error.rindex("RuntimeError: ") :] == blocks("docs/pictures.md", "text")[-1]
    made, shown = (
        path.read_text(encoding="utf-8") for path in (tmp_path / "graph.svg", ROOT / "docs/graph.svg")
    )
    assert made == shown


def test_the_example_of_pictures_runs(tmp_path):
    done = run(blocks("docs/pictures.md", "python")[0], tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert [path.name for path in tmp_path.glob("*.svg")] == ["graph.svg"]
