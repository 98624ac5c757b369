"""A student's own copy of the course. A file that they have not touched is renewed, and no other ever is.

To tell the two apart, the copy keeps a record of each file's fingerprint as it was handed out.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.handout import Handout
from tinytorch.classroom.material import COPY, installed_course, is_project
from tinytorch.classroom.notebook import fingerprint
from tinytorch.core.files import contents, rewrite

_RECORD = ".tinytorch-copy.json"
# Release 0.1 handed out its files with no record, so this is the record of every copy that it made.
_RELEASED: dict[str, str] = json.loads(Path(__file__).with_name("released.json").read_bytes())


@dataclass
class Report:
    """What an update did. All but `problems` hold names, as "notebooks/00_start_here.ipynb"."""

    total: int = 0
    copied: list[str] = field(default_factory=list)
    renewed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # kept, though the course has a newer version
    carried: list[str] = field(default_factory=list)
    in_both: list[str] = field(default_factory=list)  # the original and the copy hold different work
    problems: list[str] = field(default_factory=list)
    failed: bool = False


def usual_folder() -> Path:
    """The copy that the current folder belongs to, or else my-course, in the project if there is one."""
    here, course = Path.cwd(), installed_course()
    for folder in (here, here.parent):
        released_copy = folder != course and (folder / "notebooks" / "00_start_here.ipynb").exists()
        if ((folder / _RECORD).exists() or released_copy) and not is_project(folder):
            return folder
    return (course if is_project(course) else here) / COPY


def handed_out(folder: Path, part: str = "given") -> dict[str, str]:
    """A record that is lost or damaged reads as empty, and then every file that differs counts as touched."""
    try:
        return {name: str(mark) for name, mark in json.loads((folder / _RECORD).read_bytes())[part].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def holds_originals(folder: Path) -> bool:
    return (
        is_project(folder) or (folder / "notebooks").resolve() == (installed_course() / "notebooks").resolve()
    )


def update(folder: Path, originals: bool = False) -> Report:
    """Make the copy, or bring it up to date. With `originals`, the lessons come with their outputs."""
    if holds_originals(folder):
        return Report()
    folder.mkdir(parents=True, exist_ok=True)
    handout = Handout(installed_course().resolve(), folder.resolve())
    handout.gather(originals)
    copy = _Copy(folder, handout)
    try:
        for name in handout.files:
            copy.update(name)
        copy.drop_withdrawn_lessons()
    finally:
        copy.save_record()
    return copy.report


class _Copy:
    def __init__(self, folder: Path, handout: Handout) -> None:
        self.folder, self.handout = folder, handout
        self.given, self.carried = handed_out(folder), handed_out(folder, "carried")
        self.report = Report(len(handout.files), problems=list(handout.problems.values()))

    def update(self, name: str) -> None:
        try:
            if (self.folder / name).is_symlink() or (self.folder / name).is_dir():
                self.report.kept.append(name)
            elif not self._carry_over(name):
                self._renew(name)
        except CourseError as error:
            self.report.kept.append(name)
            self.report.problems.append(f"{error} It was left as it is.")
        except OSError as error:
            self.report.problems.append(f"{self.folder / name} was left as it is: {error.strerror}.")
            self.report.failed = True

    def _renew(self, name: str) -> None:
        path, fresh = self.folder / name, self.handout.files[name]
        before = contents(path)
        mark, wanted = self._mark(name, before), fingerprint(fresh, self.handout.course / name)
        if mark == wanted:
            self.given[name] = wanted
        elif self._is_untouched(name, mark):
            self._write(name, before, fresh)
            self.given[name] = wanted
            (self.report.copied if before is None else self.report.renewed).append(name)
        else:
            self.report.kept.append(name)
            if self.given.get(name, wanted) != wanted:
                self.report.outdated.append(name)

    def _carry_over(self, name: str) -> bool:
        """Bring work that was saved in the original, once. The original is left as it is."""
        work, original = self.handout.work.get(name), self.handout.course / name
        if work is None or (new := fingerprint(work, original)) == self.carried.get(name):
            return False
        before = contents(self.folder / name)
        mark = self._mark(name, before)
        if mark != new and not self._is_untouched(name, mark):
            self.report.in_both.append(name)
            return False
        self._write(name, before, work)
        os.utime(self.folder / name, (original.stat().st_mtime,) * 2)  # which tells the last lesson
        self.carried[name] = new
        self.given.pop(name, None)
        self.report.carried.append(name)
        return True

    def drop_withdrawn_lessons(self) -> None:
        """Or a lesson that was renamed would be there twice."""
        for path in self.folder.glob("notebooks/[0-9]*.ipynb"):
            name = f"notebooks/{path.name}"
            if name in self.given and name not in self.handout.files | self.handout.problems:
                with suppress(CourseError, OSError):
                    if name not in self.carried and self._mark(name, contents(path)) == self.given[name]:
                        path.unlink()
                        del self.given[name]

    def save_record(self) -> None:
        record = json.dumps({"given": self.given, "carried": self.carried}, indent=1, sort_keys=True).encode()
        if (before := contents(self.folder / _RECORD)) != record:
            self._write(_RECORD, before, record)

    def _mark(self, name: str, content: bytes | None) -> str | None:
        return None if content is None else fingerprint(content, self.folder / name)

    def _is_untouched(self, name: str, mark: str | None) -> bool:
        if mark and mark == self.carried.get(name):
            return False
        if mark in (None, self.given.get(name), _RELEASED.get(name)):
            return True
        with suppress(CourseError):  # an original that was copied in by hand
            original = contents(self.handout.course / name)
            return name not in self.handout.work and mark == self._mark(name, original)
        return False

    def _write(self, name: str, before: bytes | None, after: bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        rewrite(self.folder / name, before, after)
