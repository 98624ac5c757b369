"""Copies of the lessons for Colab, which fetches one file and so has to be told to install the package."""

import posixpath
import re
from pathlib import Path
from urllib.parse import quote

from tinytorch.classroom import notebook
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.material import lesson_files
from tinytorch.core.files import contents, rewrite

FOLDER = "colab"
_MARK = "tinytorch_colab_copy"  # in a copy's metadata
_CODE_OR_LINK = re.compile(r"(?s)```.*?```|`[^`\n]*`|\]\((?![a-z]+:|#)(?P<path>[^)\s]+)\)")


def address_of(repository: str, branch: str, lesson_file: str) -> str:
    """`repository` is GitHub's OWNER/REPO."""
    return (
        f"https://colab.research.google.com/github/{repository}/blob/{quote(branch)}/{FOLDER}/{lesson_file}"
    )


def write_copies(project: Path, repository: str, branch: str) -> None:
    folder = project / FOLDER
    copies = {folder / path.name: _copy(path, repository, branch) for path in lesson_files(project)}
    ours = {path for path in folder.glob("*.ipynb") if _MARK.encode() in path.read_bytes()}
    for path in sorted(copies.keys() - ours):
        if path.exists():
            raise CourseError(f"{path} is not a copy that this command made. Move it, and run this again.")
    folder.mkdir(exist_ok=True)
    for path, content in copies.items():
        if (before := contents(path)) != content:
            rewrite(path, before, content)
    for path in ours - copies.keys():
        path.unlink()


def _copy(path: Path, repository: str, branch: str) -> bytes:
    def absolute(link: re.Match[str]) -> str:
        if not link["path"]:
            return link[0]
        folder, name = posixpath.split(target := posixpath.normpath(f"notebooks/{link['path']}"))
        if folder == "notebooks" and re.match(r"\d.*\.ipynb", name):
            return f"]({address_of(repository, branch, name)})"
        kind = "raw" if name.endswith((".svg", ".png", ".jpg", ".gif")) else "blob"
        return f"](https://github.com/{repository}/{kind}/{quote(branch)}/{target})"

    lesson = notebook.read(path)
    for cell in lesson["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = _CODE_OR_LINK.sub(absolute, cell["source"])
    # Not the [course] extra, which would replace the ipywidgets that Colab's own pages are made for.
    package = f"tinytorch-course @ git+https://github.com/{repository}@{quote(branch)}"
    install = (
        "# Run this first. To keep your work, choose File → Save a copy in Drive.\n"
        f'%pip install --quiet "{package}" anywidget'
    )
    lesson["cells"].insert(1, {"cell_type": "code", "source": install, "metadata": {}})
    lesson["metadata"][_MARK] = "Written by `tinytorch links`, which will overwrite any change."
    return notebook.unrun(lesson)
