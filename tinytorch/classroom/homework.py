"""A lesson's exercises as the source of an nbgrader assignment. nbgrader then releases and marks it.

An exercise is a task, a code cell that ends by calling a check, and a folded hint and solution.
"""

import ast
import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from tinytorch.classroom import notebook
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.groundwork import Statement, groundwork, statements
from tinytorch.classroom.material import installed_course, lesson_files
from tinytorch.classroom.notebook import Cell
from tinytorch.core.files import contents, rewrite

CONFIG = "nbgrader_config.py"
STUB_SETTING = 'c.ClearSolutions.code_stub = {"python": ""}'
_CONFIG_TEXT = f"""c = get_config()
c.CourseDirectory.course_id = "tinytorch"
c.ExecutePreprocessor.timeout = 30  # seconds for one cell. An answer that takes longer gets no points
# An answer's cell has its starting code already, so nothing need stand where the solution was.
{STUB_SETTING}
"""
_KEEP_TAG = "homework"
_BEGIN, _END = "### BEGIN SOLUTION", "### END SOLUTION"
_FOLD = r"(?si)<details[^>]*>\s*<summary>\W*(?:<\w+>)?{}(?:(?!</summary>).)*</summary>(.*?)</details>"
_HINT, _SOLUTION = re.compile(_FOLD.format("Hint")), re.compile(_FOLD.format("Solution"))
_TEST = """with redirect_stderr(sys.stdout):  # a warning must not cost you the points
    verdict = {call}
display(verdict)
verdict.assert_right()"""
_HOW = (
    "Keep the lesson at hand, and run these cells from the top. Write each answer in the cell under its "
    "task, and run the next cell to check it. That cell is what marks your work. Save before you hand in, "
    "and keep the file's name."
)


@dataclass(frozen=True)
class Exercise:
    task: str
    hint: str
    start: str  # the code that the student is given
    solution: str
    call: str  # of the check


@dataclass(frozen=True)
class Assignment:
    name: str
    exercises: int
    config_lacks_stub: bool


def find_lesson(wanted: str) -> Path:
    """A notebook's path, or the number or name of one of our lessons."""
    path = Path(wanted).expanduser()
    for each in (path, Path(f"{path}.ipynb")):
        if each.is_file():
            return each
    lessons = lesson_files(installed_course())
    for lesson in lessons:
        number, _, topic = lesson.stem.partition("_")
        if re.sub(r"[ -]", "_", wanted.lower()).zfill(2) in (number, topic, lesson.stem, lesson.name):
            return lesson
    span = f"from {lessons[0].name[:2]} to {lessons[-1].name[:2]}"
    raise CourseError(f"there is no lesson or file {wanted!r}. Give a number {span}, or a notebook's path.")


def write_homework(lessons: list[Path], course: Path, name: str | None, points: float) -> Assignment:
    """Write course/source/NAME. A file that is there already, and differs, stops it before any is written."""
    lessons = list(dict.fromkeys(lessons))
    name = name or "hw-" + "-".join(re.sub(r"\W.*|_.*", "", each.stem) for each in lessons)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise CourseError(f"an assignment's name is made of letters, digits, - and _, unlike {name!r}.")
    if not 0 < points < float("inf"):
        raise CourseError(f"--points must be a number above 0, not {points:g}.")
    folder, files, count = course / "source" / name, dict[str, bytes](), 0
    for lesson in lessons:
        cells = _assignment_cells(lesson, points)
        count += sum("points" in cell["metadata"].get("nbgrader", {}) for cell in cells)
        code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
        for file, content in {
            lesson.name: _as_file(cells),
            **_own_modules(code, lesson.parent, set()),
        }.items():
            if files.setdefault(file, content) != content:
                raise CourseError(f"two different files are called {file}. Rename one of them.")
    for file, content in files.items():
        if contents(folder / file) not in (None, content):
            raise CourseError(f"{folder / file} exists, and differs. Remove it, or choose another --name.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in {
        course / CONFIG: _CONFIG_TEXT.encode(),
        **{folder / k: v for k, v in files.items()},
    }.items():
        if not path.exists():
            rewrite(path, None, content)
    return Assignment(name, count, b"code_stub" not in (course / CONFIG).read_bytes())


def _assignment_cells(path: Path, points: float) -> list[Cell]:
    cells = notebook.read(path)["cells"]
    for cell in cells:
        cell["source"] = cell["source"].replace("\r\n", "\n")
    exercises = {at: found for at in range(len(cells)) if (found := _exercise_at(cells, at, path))}
    if not exercises:
        raise CourseError(
            f"{path} has no exercises. An exercise is a task, then a code cell whose last line calls a "
            "check, as `check.name(answer)` does."
        )
    given = _given_code(cells, exercises)
    titles = re.findall(r"(?m)^# (.*)", "".join(cell["source"] for cell in cells[:1] if _is_prose(cell)))
    made = [_cell("markdown", f"# Homework · {titles[0] if titles else path.stem}\n\n{_HOW}", "about")]
    pending, names = ["import sys\nfrom contextlib import redirect_stderr"], Counter[str]()
    for at in range(max(exercises) + 1):
        pending += [given[at]] if at in given else []
        if not (exercise := exercises.get(at)):
            continue
        check = re.sub(r"(?a)\W", "_", exercise.call.partition("(")[0].rpartition(".")[2])
        names[check] += 1
        name = check if names[check] == 1 else f"{check}-{names[check]}"
        if pending:
            made.append(_cell("code", "\n\n".join(pending), f"{name}-given"))
            pending = []
        worth = f"**{points:g} point{'' if points == 1 else 's'}**"
        # nbgrader would take the whole cell for the solution if it had no marked part.
        answer = exercise.start if _BEGIN in exercise.start else _with_solution(exercise)
        made += [
            _cell("markdown", f"{exercise.task}\n\n{worth}\n\n{exercise.hint}".strip(), f"{name}-task"),
            _cell("code", answer, f"{name}-answer", solution=True, locked=False),
            _cell("code", _TEST.format(call=exercise.call), f"{name}-test", grade=True, points=points),
        ]
    return made


def _with_solution(exercise: Exercise) -> str:
    return "\n".join(filter(None, [exercise.start, _BEGIN, exercise.solution, _END]))


def _is_prose(cell: Cell) -> bool:
    return bool(cell["cell_type"] == "markdown")


def _exercise_at(cells: list[Cell], at: int, path: Path) -> Exercise | None:
    if cells[at]["cell_type"] != "code":
        return None
    before = cells[at - 1]["source"] if at and _is_prose(cells[at - 1]) else ""
    after = "".join(cell["source"] for cell in takewhile(_is_prose, cells[at + 1 :]))
    folded = _SOLUTION.search(after)
    start, call = _split_off_check(cells[at]["source"], is_exercise=bool(folded))
    before = re.sub(r"(?si).*</details>", "", before) if _SOLUTION.search(before) else before
    task = re.split(r"(?m)^(?=#{2,} (?:Exercise|Step)\b)", before)[-1].strip()
    # A prediction needs the lesson around it, and can be found by trying.
    if not call or "**Predict" in task or call.endswith("(guess)"):
        return None
    blocks = re.findall(r"(?s)```(?:python|py)?\n(.*?)```", folded[1]) if folded else []
    solution = _split_off_check("\n".join(map(textwrap.dedent, blocks)), is_exercise=False)[0]
    if not solution and _BEGIN not in start and not re.search(r"(?m)(?<![\w.])\.\.\.\s*(#.*)?$", start):
        raise CourseError(
            f"in {path}, the cell that ends in `{call}` may hold the answer. Put `...` in its place and a "
            f"folded solution below, or mark it with {_BEGIN} and {_END}."
        )
    hint = _HINT.search(after[: folded.start()] if folded else after)
    task = re.sub(
        r"(?<!!)\[([^\]]*)\]\((?![a-z]+:)[^)\s]*\.(?:ipynb|md)[^)\s]*\)", r"\1", task
    )  # stay behind
    return Exercise(task, hint[0] if hint else "", start, solution, call)


def _split_off_check(source: str, is_exercise: bool) -> tuple[str, str]:
    """The code, and the call of a check that ends it, if one does."""
    try:
        last = statements(source)[-1].text
    except (SyntaxError, IndexError):  # the bug to fix may be a SyntaxError
        last = source.strip().rpartition("\n")[2]
    try:
        call = ast.unparse(ast.parse(last, mode="eval"))
    except SyntaxError:
        return source.strip(), ""
    callee = re.match(r"([\w.]+)\(.*\)$", call)
    if callee and (is_exercise or re.match(r"\w*checks?\.", callee[1]) or call.endswith(".assert_right()")):
        return source[: source.rindex(last)].strip(), call.removesuffix(".assert_right()")
    return source.strip(), ""


def _given_code(cells: list[Cell], exercises: dict[int, Exercise]) -> dict[int, str]:
    """By cell, the lesson's own code that the exercises need."""
    by_cell: dict[int, list[Statement]] = {}
    kept: set[Statement] = set()
    for at, cell in enumerate(cells):
        tags, earlier = cell["metadata"].get("tags", []), [each for part in by_cell.values() for each in part]
        if exercise := exercises.get(at):
            by_cell[at] = _parsed(exercise.start) + _parsed(exercise.solution) + _parsed(exercise.call)
            names = _needs(by_cell[at]) | _offered(exercise, earlier)
            theirs = {each for place in exercises if place < at for each in by_cell[place]}
            kept |= groundwork(names, earlier) - theirs
        elif cell["cell_type"] == "code" and "raises-exception" not in tags:
            by_cell[at] = _parsed(cell["source"])
            if _KEEP_TAG in tags:
                kept |= groundwork(_needs(by_cell[at]), earlier)
    given = {}
    for at, part in by_cell.items():
        lines = re.findall(r"(?m)^%load_ext tinytorch *$", cells[at]["source"])  # decides what `torch` is
        if kept.intersection(part):
            lines += [each.text for each in part if each in kept or "seed(" in each.text]
        is_tagged = _KEEP_TAG in cells[at]["metadata"].get("tags", [])
        if at not in exercises and (lines or is_tagged):
            given[at] = cells[at]["source"] if is_tagged else "\n".join(lines)
    return given


def _parsed(source: str) -> list[Statement]:
    try:
        return statements(source)
    except SyntaxError:
        return []


def _needs(code: list[Statement]) -> set[str]:
    names: set[str] = set()
    for each in reversed(code):
        names = (
            (names | each.uses) - each.sets if each.kind == "definition" else (names - each.sets) | each.uses
        )
    return names


def _offered(exercise: Exercise, earlier: list[Statement]) -> set[str]:
    """What another right answer might use: the lesson's imports, and any function that the task names."""
    named = set(re.findall(r"`(\w+)", exercise.task + exercise.hint))
    defined = {name for each in earlier if each.kind == "definition" for name in each.sets}
    imported = {name for each in earlier if each.kind == "import" for name in each.sets}
    own = set(re.findall(r"\w+", exercise.start))
    return ((named & defined) - own) | (imported - {"demo", "plt"})


def _own_modules(code: str, folder: Path, seen: set[str]) -> dict[str, bytes]:
    """The files beside a notebook that it imports, such as an instructor's checks."""
    files = {}
    for names in re.findall(r"(?m)^\s*(?:from|import) +([\w, ]+)", code):
        for name in {f"{word}.py" for word in re.findall(r"\w+", names)} - seen:
            seen.add(name)
            if (folder / name).is_file():
                files[name] = (folder / name).read_bytes()
                files |= _own_modules(files[name].decode(errors="replace"), folder, seen)
    return files


def _cell(kind: str, source: str, name: str, **role: Any) -> Cell:
    plain = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": True}
    return {"cell_type": kind, "source": source, "metadata": {"nbgrader": plain | {"task": False} | role}}


def _as_file(cells: list[Cell]) -> bytes:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return notebook.unrun({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4})
