"""A clone with three short lessons, and what an author and a student do to them."""

import subprocess

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tinytorch.classroom.refresh import clean
from tinytorch.course import Verdict

NAMES = ["00_one.ipynb", "01_two.ipynb", "02_three.ipynb"]


class SmallCourse:
    def __init__(self, root):
        self.root, self.copy = root, root / "my-course"
        for name in ("pyproject.toml", "tinytorch/__init__.py", "notebooks/.keep", "docs/guide.md"):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text("")
        self.originals = [root / "notebooks" / name for name in NAMES]
        self.mine = [self.copy / "notebooks" / name for name in NAMES]
        self.publish("first edition")

    def publish(self, edition):
        for path in self.originals:
            cells = [new_markdown_cell(f"# {edition}")]
            for number, name in enumerate(["shape", "slope"], 1):
                source = f"guess = ...\ncheck.{name}(guess)"
                cells.append(new_code_cell(source, execution_count=number, outputs=[said("untried")]))
            notebook = new_notebook(cells=cells)
            clean(notebook)
            nbformat.write(notebook, path)

    def commit(self):
        for arguments in (["init"], ["add", "notebooks"], ["commit", "-m", "lessons"]):
            self.git(*arguments)

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *who, *arguments], cwd=self.root, check=True, capture_output=True)


def said(status):
    return new_output("execute_result", {"text/plain": repr(Verdict(status, "Why."))}, execution_count=1)


def save(path, change=lambda cells: None):
    """As JupyterLab would, which adds metadata of its own. Returns the file's bytes."""
    notebook = nbformat.read(path, 4)
    change(notebook.cells)
    notebook.metadata.language_info.version = "3.12.1"
    notebook.metadata.kernelspec.display_name = "Python 3 (ipykernel)"
    nbformat.write(notebook, path)
    return path.read_bytes()


def answer(path, cell=1, status="right", guess=6):
    def change(cells):
        source = cells[cell].source.replace("...", str(guess))
        cells[cell].update(source=source, outputs=[said(status)], execution_count=7)

    return save(path, change)
