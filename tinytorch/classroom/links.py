"""The README's table of lessons, with a Binder link for each once the project has a public address."""

import re
from pathlib import Path
from urllib.parse import quote

from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.git import git
from tinytorch.classroom.material import COPY, Lesson, lessons_in
from tinytorch.core.files import rewrite

START, END = "<!-- lessons -->", "<!-- /lessons -->"

_PROVIDERS = {"github.com": "gh", "gitlab.com": "gl"}
_ADDRESS = re.compile(
    r"""(?ix)
    (?: (?:https?|ssh|git|git\+https|git\+ssh):// (?:.*@)? (?P<host>[\w.-]+) (?::\d+)? /
      | (?!.*://) (?:.*@)? (?P<bare_host>[\w-]+\.[\w.-]+) [:/]  # git@host:owner/repo, or host/owner/repo
    ) (?P<path>[^?\#]*) .*"""
)
_EXAMPLE = "https://github.com/OWNER/REPO"


def write_links(project: Path, url: str | None, branch: str | None) -> str:
    """Rewrite the table in the project's README, and return the Binder address that its links start with."""
    lessons = lessons_in(project)
    current = git(project, "branch", "--show-current")
    repository = _remote(project, current) if url is None else url
    tracked = git(project, "config", f"branch.{current}.merge").removeprefix("refs/heads/")
    binder = binder_address(repository, branch or tracked or current or "HEAD")
    _replace_table(project / "README.md", lesson_table(lessons, binder))
    return binder


def binder_address(url: str, branch: str) -> str:
    """Where Binder serves a repository. A user name or token in `url` appears in no result and no message.

    >>> binder_address("git@github.com:OWNER/REPO.git", "main")
    'https://mybinder.org/v2/gh/OWNER/REPO/main'
    """
    found = _ADDRESS.fullmatch(url.strip())
    if not found:
        raise CourseError(f"Binder needs the public address of the repository, in the form {_EXAMPLE}")
    host = re.sub(r"^(www|ssh|altssh)\.", "", (found["host"] or found["bare_host"]).lower())
    if host not in _PROVIDERS:
        raise CourseError(
            f"Binder links are for public repositories on github.com or gitlab.com, and this one is on "
            f"{host}. Push a copy to one of those, then run: tinytorch links {_EXAMPLE}"
        )
    path = found["path"].strip("/").removesuffix(".git")
    most = "1" if host == "github.com" else "20"  # GitLab's groups nest
    if not re.fullmatch(rf"(?a)[\w.-]+(/[\w.-]+){{1,{most}}}", path) or "/-/" in path:
        raise CourseError(
            f"give the repository's own address, as https://{host}/OWNER/REPO, and any branch with --branch."
        )
    repository = path if host == "github.com" else quote(path, safe="")
    return f"https://mybinder.org/v2/{_PROVIDERS[host]}/{repository}/{quote(branch, safe='')}"


def lesson_table(lessons: list[Lesson], binder: str | None) -> list[str]:
    """The lines between the markers. Without an address they show the pattern that the links will follow."""
    rows = [["Lesson", "The question", "Run it online"], [":--"] * 3]
    for lesson in lessons:
        path = f"notebooks/{quote(lesson.file)}"
        run = f"[Binder]({binder}?urlpath=lab/tree/{COPY}/{path})"
        rows.append([f"[{lesson.name}]({path})", lesson.question.replace("|", r"\|"), run])
    table = [f"| {' | '.join(row if binder else row[:2])} |" for row in rows]
    if binder:
        return table
    return [
        *table,
        "",
        "**No Binder links yet:** this copy has no public address. Once it has one, `tinytorch links` adds a",
        "link to every row. This is their pattern, not a working link:",
        f"`https://mybinder.org/v2/gh/OWNER/REPO/BRANCH?urlpath=lab/tree/{COPY}/notebooks/LESSON.ipynb`",
    ]


def _replace_table(readme: Path, table: list[str]) -> None:
    """Work on bytes, so that everything outside the markers stays exactly as it was."""
    before = readme.read_bytes()
    start, end = START.encode(), END.encode()
    if before.count(start) != 1 or before.count(end) != 1 or before.index(start) > before.index(end):
        raise CourseError(f"README.md must be UTF-8, with one {START} and then one {END} around the table.")
    head, tail = before[: before.index(start)], before[before.index(end) + len(end) :]
    newline = "\r\n" if b"\r\n" in before else "\n"
    after = head + newline.join([START, "", *table, "", END]).encode() + tail
    if after != before:
        rewrite(readme, before, after)


def _remote(project: Path, branch: str) -> str:
    remotes = git(project, "remote").split()
    choices = [
        git(project, "config", f"branch.{branch}.remote"),
        remotes[0] if len(remotes) == 1 else "origin",
    ]
    for name in choices:
        if name in remotes:
            return git(project, "remote", "get-url", "--", name)
    problem = "several git remotes, and none is called origin" if remotes else "no git remote"
    raise CourseError(f"this folder has {problem}. Give the address: tinytorch links {_EXAMPLE}")
