"""The course as files: where the notebooks and docs are, what they are called, and handing out copies."""

import os
from dataclasses import dataclass
from pathlib import Path

from tinytorch.classroom import notebook
from tinytorch.classroom.errors import CourseError
from tinytorch.core.files import rewrite

_FOLDERS = ("notebooks", "docs")


@dataclass(frozen=True)
class Lesson:
    file: str  # "05_autograd.ipynb"
    name: str  # "05 Autograd"
    question: str  # "Where does `.grad` come from?"


def lessons_in(project: Path) -> list[Lesson]:
    """The lessons in the project's `notebooks` folder, in order: the files that start with a number."""
    paths = sorted((project / "notebooks").glob("[0-9]*.ipynb"))
    if not paths or not (project / "README.md").is_file():
        raise CourseError("run this in the project's folder, the one that holds README.md and notebooks.")
    return [_lesson(path) for path in paths]


def _lesson(path: Path) -> Lesson:
    number, _, words = path.stem.replace("_", " ").partition(" ")
    name = f"{number} {words[:1].upper()}{words[1:]}".strip()
    titles = (line[2:] for line in prose_of(path).splitlines() if line.startswith("# "))
    return Lesson(path.name, name, next(titles, "").removeprefix(f"{number} · ").strip())


def prose_of(path: Path) -> str:
    """The Markdown in a page or a notebook."""
    if path.suffix != ".ipynb":
        return notebook.decode(path.read_bytes(), path)
    cells = notebook.read(path)["cells"]
    return "\n\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")


def installed_course() -> Path:
    """A wheel carries the notebooks and docs inside the package. In a checkout they lie beside it."""
    here = Path(__file__).parent
    return here / "originals" if (here / "originals" / "notebooks").is_dir() else here.parents[1]


def copy_course(destination: Path) -> dict[Path, str]:
    """Copy the files that `destination` lacks. Says of each whether it was "copied", the "same" or "kept"."""
    course = installed_course()
    files = [path.relative_to(course) for folder in _FOLDERS for path in (course / folder).rglob("*")]
    return {
        file: _copy_if_absent(course / file, destination / file)
        for file in sorted(files)
        if (course / file).is_file() and not any(part.startswith((".", "__")) for part in file.parts)
    }


def _copy_if_absent(source: Path, target: Path) -> str:
    content = source.read_bytes()
    if os.path.lexists(target):
        return "same" if target.is_file() and target.read_bytes() == content else "kept"
    target.parent.mkdir(parents=True, exist_ok=True)
    rewrite(target, None, content)
    return "copied"
