"""What goes into a working copy: each lesson with nothing run, the docs, and links that lead somewhere."""

import os
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from tinytorch.classroom import notebook
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.git import as_published
from tinytorch.classroom.material import is_project
from tinytorch.classroom.verdicts import verdicts

_FOLDERS = ("notebooks", "docs")
_PACKAGE = Path(__file__).parents[1]
_CODE_OR_LINK = re.compile(
    r"(?s)```.*?```|`[^`\n]*`|!?\[(?P<words>[^\]]*)\]\((?P<path>\.\./[^)#\s]*)(?P<part>#[^)\s]*)?\)"
)


@dataclass
class Handout:
    """The files for the copy in `folder`. Each is named by its place there, as "docs/errors.md"."""

    course: Path
    folder: Path
    files: dict[str, bytes] = field(default_factory=dict)
    work: dict[str, bytes] = field(default_factory=dict)  # originals that a student has worked in
    problems: dict[str, str] = field(default_factory=dict)

    def gather(self, originals: bool) -> None:
        paths = (path for folder in _FOLDERS for path in (self.course / folder).rglob("*") if path.is_file())
        for name in sorted(path.relative_to(self.course).as_posix() for path in paths):
            if any(part.startswith((".", "__")) for part in name.split("/")):
                continue
            try:
                content = (self.course / name).read_bytes()
                self.files[name] = (
                    self._as_it_is(name, content) if originals else self._for_a_student(name, content)
                )
            except CourseError as error:
                self.problems[name] = str(error)
            except OSError as error:
                self.problems[name] = f"{self.course / name} cannot be read: {error.strerror}."

    def _as_it_is(self, name: str, content: bytes) -> bytes:
        if name.endswith(".ipynb"):
            self._lesson(name, content)  # to note any work in it, which must never count as untouched
        return content

    def _for_a_student(self, name: str, content: bytes) -> bytes:
        if name.endswith(".md"):
            text = content.decode(errors="surrogateescape")
            return self._relinked(name, text).encode(errors="surrogateescape")
        if not name.endswith(".ipynb"):
            return content
        lesson = self._lesson(name, content)
        for cell in lesson["cells"]:
            if cell["cell_type"] == "markdown":
                cell["source"] = self._relinked(name, cell["source"])
        return notebook.unrun(lesson)

    def _lesson(self, name: str, content: bytes) -> notebook.Notebook:
        """The lesson as its author left it, as far as that can be known. Work that is in it is noted."""
        path = self.course / name
        try:
            lesson = notebook.parse(content, path)
        except CourseError as error:
            self.problems[name] = str(error)
            return notebook.parse(as_published(self.course, name) or content, path)
        if not is_project(self.course) or not notebook.shows_work(lesson):
            return lesson
        answered, edited = set(verdicts(lesson).values()) - {"untried"}, True
        with suppress(CourseError):
            published = as_published(self.course, name)
            edited = notebook.fingerprint(published, path) != notebook.fingerprint(content, path)
            lesson = notebook.parse(published, path)
        if answered or edited:
            self.work[name] = content
        return lesson

    def _relinked(self, name: str, markdown: str) -> str:
        """Links between lessons and docs stay as they are. Those that lead elsewhere are redirected."""

        def relink(link: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(name, "..", unquote(link["path"] or ".")))
            if not link["path"] or target.split("/")[0] in _FOLDERS:
                return link[0]
            if not (place := self._place_of(target)):
                return link["words"]
            way = Path(os.path.relpath(place, (self.folder / name).parent)).as_posix()
            return f"{link[0].partition('[')[0]}[{link['words']}]({quote(way)}{link['part'] or ''})"

        return _CODE_OR_LINK.sub(relink, markdown)

    def _place_of(self, target: str) -> Path | None:
        if self.folder.is_relative_to(self.course):
            return self.course / target
        # Jupyter opens nothing outside its folder, so a copy that lies elsewhere gets the source to read.
        source = _PACKAGE.parent / target
        if not source.is_relative_to(_PACKAGE) or ".." in source.parts or not source.exists():
            return None
        for file in source.glob("*.py") if source.is_dir() else [source]:
            self.files[f"source/{file.relative_to(_PACKAGE.parent).as_posix()}"] = file.read_bytes()
        return self.folder / "source" / target
