"""The subcommands of `tinytorch` that are for taking a class or running one."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tinytorch.classroom import homework, lab, progress, working_copy
from tinytorch.classroom.browser import build_browser_edition
from tinytorch.classroom.errors import CourseError
from tinytorch.classroom.links import write_links
from tinytorch.classroom.material import installed_course, is_project, lesson_files
from tinytorch.classroom.site import build_site


def add_classroom_commands(commands: Any) -> None:
    def add(name: str, action: Callable[[argparse.Namespace], None], summary: str, more: str) -> Any:
        parser = commands.add_parser(name, help=summary, description=more)
        parser.set_defaults(command=partial(_run, action))
        return parser

    lessons = add(
        "lessons",
        _lessons,
        "make or update your own copy of the lessons",
        "Copy the lessons, with nothing run, and the docs into DIR. Run it again after an upgrade: it renews "
        "the files that you have not touched, and no others.",
    )
    start = add(
        "open",
        _open,
        "open your copy in JupyterLab, where you left off",
        "Do what `lessons` does, then open the lesson that you last worked on. Options after -- go to "
        "JupyterLab, as in: tinytorch open -- --port 9000",
    )
    solved = add(
        "progress",
        _progress,
        "show what you have solved in each lesson",
        "Count the checks that say Right in your saved notebooks. Nothing is run or changed.",
    )
    for parser in (lessons, start, solved):
        parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: my-course")
    for parser in (lessons, start):
        parser.add_argument("--originals", action="store_true", help="the lessons with their stored outputs")

    links = add(
        "links",
        _links,
        "write the README's table of lessons, with links that run them",
        "Rewrite the lesson table in README.md, with links to Colab, Binder and your site, and write the "
        "notebooks in colab/ that the Colab links open. Run it in the project's folder.",
    )
    links.add_argument("url", nargs="?", metavar="REPO_URL", help="https or ssh (default: the git remote)")
    links.add_argument("--branch", help="a branch, tag or commit (default: the current branch)")
    links.add_argument("--site", metavar="URL", help='where the site is published. It is kept; "" drops it')

    site = add(
        "site",
        _site,
        "build a static site, where the lessons can be read and run",
        "Build pages from the stored outputs, and an edition that runs in the browser. That one needs "
        "Pyodide, which is fetched unless you name a copy. Run it in the project's folder.",
    )
    site.add_argument("folder", nargs="?", type=Path, default="site", metavar="DIR", help="default: site")
    python = site.add_mutually_exclusive_group()
    python.add_argument("--pyodide", metavar="DIR", help="a Pyodide distribution: a folder, or its address")
    python.add_argument("--pages-only", action="store_true", help="no browser edition, and no download")

    assign = add(
        "homework",
        _homework,
        "write the lessons' exercises as an nbgrader assignment",
        "Write DIR/source/NAME, which holds the solutions, and DIR/nbgrader_config.py if there is none. "
        "nbgrader makes the students' version from these, and marks what they hand in.",
    )
    assign.add_argument("lessons", nargs="+", metavar="LESSON", help="a number, or a notebook of your own")
    assign.add_argument("--to", required=True, type=Path, metavar="DIR", help="nbgrader's course folder")
    assign.add_argument("--name", help="of the assignment (default: from the lessons, as hw-04-05)")
    assign.add_argument("--points", type=float, default=1, help="for each exercise (default: 1)")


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


def _folder(options: argparse.Namespace) -> Path:
    if options.folder:
        return Path(options.folder.expanduser())
    if getattr(options, "originals", False) and is_project(installed_course()):
        return installed_course()
    return working_copy.usual_folder()


def _typed(command: str) -> str:
    """A command as this user has to type it: run.py says so when it started us."""
    return f"{os.environ.get('TINYTORCH_COMMAND', 'tinytorch')} {command}"


def _lessons(options: argparse.Namespace) -> None:
    folder = _folder(options)
    if working_copy.holds_originals(folder):
        print(f"Copied 0 of the files: {folder} holds the originals. For a copy, name another folder.")
        return
    report = working_copy.update(folder, options.originals)
    print(f"Copied {len(report.copied)} of {report.total} files to {folder}.")
    _list("These were changed here, and were kept. Rename one to get a fresh copy:", report.kept)
    _tell(report, folder)
    if report.failed:
        raise CourseError("the copy is not complete, for the reason above.")
    flag = " --originals" if options.originals else ""
    print(f'Start with: {_typed("open")} "{folder}"{flag}')


def _open(options: argparse.Namespace) -> None:
    lab.require_jupyter()
    folder, course = _folder(options).resolve(), installed_course().resolve()
    report = working_copy.update(folder, options.originals)
    _list(
        "The course has a newer version of these. To get one, rename yours and start again:", report.outdated
    )
    _tell(report, folder)
    lesson = progress.last_lesson(progress.standings(folder))
    print(f"Opening {lesson or folder}", flush=True)
    # A copy inside the project links to the project's source, which Jupyter must be able to reach.
    lab.serve(course if folder.is_relative_to(course) else folder, lesson, options.for_jupyter)


def _tell(report: working_copy.Report, folder: Path) -> None:
    if report.renewed:
        print(f"Renewed {len(report.renewed)} that you had not touched.")
    _list(f"Your work in these originals is now in {folder} too. Carry on there:", report.carried)
    if report.carried and (installed_course() / ".git").exists():
        print("If `git pull` objects to that work, put the originals back with: git restore", *report.carried)
    _list(f"These originals hold other work than their copies in {folder}. Both were kept:", report.in_both)
    for problem in report.problems:
        print(f"tinytorch: {problem}", file=sys.stderr)


def _list(heading: str, names: list[str]) -> None:
    if names:
        print(heading, *(f"  {name}" for name in names), sep="\n")


def _progress(options: argparse.Namespace) -> None:
    folder = _folder(options)
    if not options.folder and not folder.exists() and is_project(installed_course()):
        folder = installed_course()  # there is no copy yet, so any work is in the originals
    if (
        not lesson_files(folder)
        and lesson_files(folder.resolve().parent)
        and folder.resolve().name == "notebooks"
    ):
        folder = folder.resolve().parent
    if not lesson_files(folder):
        raise CourseError(
            f"there are no lessons in {folder}. Name your copy, or make one: {_typed('lessons')}"
        )
    print(f"In {folder / 'notebooks'}:", "", *progress.table(progress.standings(folder)), sep="\n")


def _links(options: argparse.Namespace) -> None:
    places = write_links(Path(), options.url, options.branch, options.site)
    print("The lesson table in README.md is up to date.")
    if places.site:
        print(f"It sends readers to {places.site}")
    if places.github:
        print("Its Colab links open the notebooks in colab/. Commit those too.")
    if places.binder:
        print(f"It links to {places.binder}")
        print("The links work once that branch is pushed and the repository is public.")
    else:
        print("It has no Colab or Binder links, as there is no git remote on github.com or gitlab.com.")
        print(f"To add them: {_typed('links')} https://github.com/OWNER/REPO")


def _site(options: argparse.Namespace) -> None:
    folder = options.folder.expanduser()
    runs = False

    def add_browser_edition(place: Path) -> None:
        nonlocal runs
        if options.pages_only:
            return
        try:
            if not build_browser_edition(Path(), place, options.pyodide):
                print("This Pyodide has no matplotlib, so in the browser each plot's cell will be skipped.")
            runs = True
        except CourseError as error:
            print(f"tinytorch: the browser edition was left out: {error}", file=sys.stderr)
            print(
                "The pages will be for reading only. --pyodide DIR names a Pyodide on disk.", file=sys.stderr
            )

    clean = build_site(Path(), folder, add_browser_edition)
    print(f"Open {folder / 'index.html'}")
    if runs:
        print(f'"Run it" needs a web server, such as: python -m http.server --bind 127.0.0.1 -d "{folder}"')
    if not clean or (options.pyodide and not runs):
        raise CourseError("the site was built, but has the faults that are listed above.")


def _homework(options: argparse.Namespace) -> None:
    folder = options.to.expanduser()
    named = [
        each for word in options.lessons for each in ([word] if Path(word).exists() else word.split(","))
    ]
    lessons = [homework.find_lesson(each.strip()) for each in named if each.strip()]
    if not lessons:
        raise CourseError(f"name a lesson, as in: {_typed('homework')} 05 --to course")
    made = homework.write_homework(lessons, folder, options.name, options.points)
    total = f"Exercises: {made.exercises}. Points: {made.exercises * options.points:g}."
    print(f"Wrote {folder / 'source' / made.name}, with the solutions. {total}")
    if made.config_lacks_stub:
        print(f"Add this line to {folder / homework.CONFIG}, or each answer will end in an error:")
        print(f"  {homework.STUB_SETTING}")
    print(f"For the students' version, run this in {folder}: nbgrader generate_assignment {made.name}")
