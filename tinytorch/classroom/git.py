"""Asking git about the project, where there is a git to ask."""

import shutil
import subprocess
from pathlib import Path


def git(project: Path, *arguments: str) -> str:
    """What git prints, or nothing if it cannot answer. A repository further up is someone else's."""
    if not (project / ".git").exists() or not shutil.which("git"):
        return ""
    command = ["git", "-C", str(project), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace").stdout.strip()


def as_published(project: Path, name: str) -> bytes:
    """A file as it was last pulled, before any edits or commits made here. Empty if git does not know."""
    commit = git(project, "merge-base", "HEAD", "@{upstream}") or "HEAD"
    return git(project, "cat-file", "blob", f"{commit}:{name}").encode()
