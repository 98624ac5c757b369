"""The subcommands of `tinytorch` that are for running a class: `lessons`, `links` and `site`."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.links import write_links
from tinytorch.classroom.material import copy_course
from tinytorch.classroom.site import build_site


def add_classroom_commands(commands: Any) -> None:
    def add(name: str, action: Callable[[argparse.Namespace], None], summary: str, more: str) -> Any:
        parser = commands.add_parser(name, help=summary, description=more)
        parser.set_defaults(command=partial(_run, action))
        return parser

    lessons = add(
        "lessons",
        _lessons,
        "copy the lessons into a folder of your own",
        "Copy the notebooks and the docs into DIR. A file that is already there is never overwritten.",
    )
    lessons.add_argument("folder", type=Path, metavar="DIR")

    links = add(
        "links",
        _links,
        "write a Binder link for each lesson into the README",
        "Rewrite the lesson table in README.md, with Binder links. Run it in the project's folder.",
    )
    links.add_argument("url", nargs="?", metavar="REPO_URL", help="https or ssh (default: the git remote)")
    links.add_argument("--branch", help="a branch, tag or commit (default: the current branch)")

    site = add(
        "site",
        _site,
        "build the lessons and docs as a static site",
        "Build a static site from the stored outputs, offline. Run it in the project's folder.",
    )
    site.add_argument("folder", nargs="?", type=Path, default="site", metavar="DIR", help="default: site")


def _run(action: Callable[[argparse.Namespace], None], options: argparse.Namespace) -> int:
    try:
        action(options)
    except CourseError as error:
        print(f"tinytorch: {error}", file=sys.stderr)
    except OSError as error:
        print(
            f"tinytorch: cannot use {error.filename or 'a file'}: {error.strerror or error}", file=sys.stderr
        )
    else:
        return 0
    return 1


def _lessons(options: argparse.Namespace) -> None:
    folder = options.folder.expanduser()
    results = copy_course(folder)
    kept = [file for file, result in results.items() if result == "kept"]
    print(f"Copied {list(results.values()).count('copied')} of {len(results)} files to {folder}.")
    if kept:
        print("These differ from the originals, and were kept. Rename one to get a fresh copy:")
        print(*(f"  {file}" for file in kept), sep="\n")
    print(f'Start with: jupyter lab "{folder}", and open notebooks/00_start_here.ipynb')


def _links(options: argparse.Namespace) -> None:
    binder = write_links(Path(), options.url, options.branch)
    print(f"The lesson table in README.md links to {binder}")
    print("The links work once that branch is pushed and the repository is public.")


def _site(options: argparse.Namespace) -> None:
    folder = options.folder.expanduser()
    clean = build_site(Path(), folder)
    print(f"Open {folder / 'index.html'}")
    if not clean:
        raise CourseError("the site was built, but has the faults that are listed above.")
