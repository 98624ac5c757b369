"""How far a student has come, as their saved notebooks show it. Nothing is run, and nothing is written."""

from dataclasses import dataclass, field
from pathlib import Path

from tinytorch.classroom import notebook
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.material import lesson_files, lesson_name
from tinytorch.classroom.verdicts import verdicts
from tinytorch.classroom.working_copy import handed_out


@dataclass(frozen=True)
class Standing:
    path: Path
    checks: dict[str, str] = field(default_factory=dict)
    started: bool = False
    damage: str = ""

    @property
    def solved(self) -> int:
        return list(self.checks.values()).count("right")


def standings(folder: Path) -> list[Standing]:
    given = handed_out(folder)
    return [_standing(path, given.get(f"notebooks/{path.name}")) for path in lesson_files(folder)]


def _standing(path: Path, given: str | None) -> Standing:
    try:
        lesson = notebook.read(path)
    except CourseError as error:
        return Standing(path, damage=str(error))
    checks = verdicts(lesson)
    if given == notebook.fingerprint(path.read_bytes(), path):
        return Standing(path, dict.fromkeys(checks, "untried"))
    return Standing(path, checks, bool(given or notebook.shows_work(lesson) or "right" in checks.values()))


def last_lesson(lessons: list[Standing]) -> Path | None:
    """The one that was last saved with work in it, or else the first that opens."""
    whole = [lesson for lesson in lessons if not lesson.damage]
    started = [lesson.path for lesson in whole if lesson.started]
    first = whole[0].path if whole else None
    return max(started, key=lambda path: (path.stat().st_mtime, path.name), default=first)


def table(lessons: list[Standing]) -> list[str]:
    width = max(len(lesson_name(lesson.path)) for lesson in lessons)
    rows = [f"{lesson_name(lesson.path):{width}}  {_summary(lesson)}" for lesson in lessons]
    solved, total = sum(each.solved for each in lessons), sum(len(each.checks) for each in lessons)
    rows += ["", f"{solved} of {total} exercises and predictions are solved, as last saved."]
    if any(lesson.started for lesson in lessons) and (last := last_lesson(lessons)):
        rows.append(f"You last worked on {lesson_name(last)}.")
    return rows + [lesson.damage for lesson in lessons if lesson.damage]


def _summary(lesson: Standing) -> str:
    if lesson.damage:
        return "cannot be read"
    left = ", ".join(name for name, status in lesson.checks.items() if status != "right")
    state = (
        "not started" if not lesson.started else f"to do: {left}" if left else "done" if lesson.checks else ""
    )
    return f"{lesson.solved} of {len(lesson.checks)}  {state}".rstrip()
