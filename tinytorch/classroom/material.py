"""The course as files: where the notebooks and docs are, and what they are called."""

from dataclasses import dataclass
from pathlib import Path

from tinytorch.classroom import notebook
from tinytorch.classroom.errors import CourseError

COPY = "my-course"  # where a student works, unless they name another folder


@dataclass(frozen=True)
class Lesson:
    file: str  # "05_autograd.ipynb"
    name: str  # "05 Autograd"
    question: str  # "Where does `.grad` come from?"


def lessons_in(project: Path) -> list[Lesson]:
    """The lessons in the project's `notebooks` folder, in order."""
    paths = lesson_files(project)
    if not paths or not (project / "README.md").is_file():
        raise CourseError("run this in the project's folder, the one that holds README.md and notebooks.")
    return [_lesson(path) for path in paths]


def lesson_files(folder: Path) -> list[Path]:
    """A lesson is a notebook whose name starts with a number."""
    return sorted((folder / "notebooks").glob("[0-9]*.ipynb"))


def lesson_name(path: Path) -> str:
    number, _, words = path.stem.replace("_", " ").partition(" ")
    return f"{number} {words[:1].upper()}{words[1:]}".strip()


def _lesson(path: Path) -> Lesson:
    name = lesson_name(path)
    titles = (line[2:] for line in prose_of(path).splitlines() if line.startswith("# "))
    number, _, words = name.partition(" ")
    question = next(titles, "").removeprefix(f"{number} · ").strip()
    topic, colon, rest = question.partition(": ")  # "Autograd: where does `.grad` come from?"
    if colon and topic.casefold() == words.casefold():
        question = rest[:1].upper() + rest[1:]
    return Lesson(path.name, name, question)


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


def is_project(folder: Path) -> bool:
    """Whether this is a clone or a download of the whole project, whose notebooks are the originals."""
    return (folder / "pyproject.toml").is_file() and (folder / "tinytorch" / "__init__.py").is_file()
