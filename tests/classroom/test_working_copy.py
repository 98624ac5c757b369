"""`tinytorch lessons`. That a wheel carries the files is checked by `.ci/installs`."""

import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import nbformat
import pytest

from tests.support.lessons import LESSONS, ROOT
from tests.support.small_course import answer, save
from tinytorch.classroom.material import prose_of
from tinytorch.classroom.notebook import read, shows_work
from tinytorch.cli import main


def is_unrun(path):
    cells = json.loads(path.read_bytes())["cells"]
    return not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_copies_every_lesson_unrun_and_all_that_they_link_to(tmp_path):
    folder = tmp_path / "new" / "我的 course"
    assert main(["lessons", str(folder)]) == 0
    for lesson in LESSONS:
        copy = folder / "notebooks" / lesson.name
        nbformat.validate(json.loads(copy.read_bytes()))
        assert is_unrun(copy) and not shows_work(read(copy))
        code = [
            [cell["source"] for cell in read(each)["cells"] if "outputs" in cell] for each in (copy, lesson)
        ]
        assert code[0] == code[1]
    for page in [*folder.glob("notebooks/*.ipynb"), *folder.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```|`.*?`", "", prose_of(page)))
        assert [link for link in links if not (page.parent / unquote(link)).exists()] == [], page


def test_a_copy_in_the_clone_links_to_its_own_lessons_and_the_real_source(course):
    guide = "[a](../notebooks/00_one.ipynb) [`b`](../tinytorch/__init__.py#top) `[c](../pyproject.toml)`"
    (course.root / "docs" / "guide.md").write_text(guide)
    main(["lessons"])
    assert (course.copy / "docs" / "guide.md").read_text() == guide.replace("../tiny", "../../tiny")


def test_a_flag_gives_the_originals(course):
    main(["lessons", "my-course", "--originals"])
    assert (course.root.parent / "my-course/notebooks/00_one.ipynb").read_bytes() == course.originals[
        0
    ].read_bytes()


TOUCHES = {
    "answered": lambda cells: cells[1].update(source="guess = 6"),
    "only run": lambda cells: cells[1].update(execution_count=1),
    "a note": lambda cells: cells[0].update(source=cells[0].source + " Aha."),
    "a tag": lambda cells: cells[1].metadata.update(tags=["ask"]),
    "a cell deleted": lambda cells: cells.pop(),
}


@pytest.mark.parametrize("touch", TOUCHES)
def test_an_upgrade_renews_untouched_lessons_and_never_a_touched_one(course, capsys, touch):
    main(["lessons"])
    touched, only_saved, deleted = course.mine
    work = save(touched, TOUCHES[touch])
    save(only_saved)
    deleted.unlink()
    for edition in ("second edition", "third edition"):
        course.publish(edition)
        assert main(["lessons"]) == 0
        assert touched.read_bytes() == work
        assert all(edition in path.read_text() and is_unrun(path) for path in (only_saved, deleted))
    assert re.findall(r"(?m)^  notebooks/(.*)", capsys.readouterr().out) == [touched.name] * 2


def test_a_withdrawn_lesson_goes_unless_it_is_touched(course):
    main(["lessons"])
    answer(course.mine[0])
    for path in course.originals[:2]:
        path.unlink()
    main(["lessons"])
    assert [path.exists() for path in course.mine] == [True, False, True]


def test_a_copy_made_by_the_release_is_upgraded(tmp_path):
    (tmp_path / "notebooks").mkdir()
    paths = [tmp_path / "notebooks" / lesson.name for lesson in LESSONS[:3]]
    for path in paths:
        shown = subprocess.run(
            ["git", "show", f"082a85c:notebooks/{path.name}"], cwd=ROOT, capture_output=True
        )
        if shown.returncode:
            pytest.skip("this clone lacks the release's commit")
        path.write_bytes(shown.stdout)
    save(paths[1])
    work = save(paths[2], TOUCHES["answered"])
    assert main(["lessons", str(tmp_path)]) == 0
    assert is_unrun(paths[0]) and is_unrun(paths[1]) and paths[2].read_bytes() == work


@pytest.mark.parametrize("git", ["none", "uncommitted", "committed"])
def test_work_in_the_originals_is_carried_over_once(course, git):
    if git != "none":
        course.commit()
    work = answer(course.originals[0])
    save(course.originals[1])
    if git == "committed":
        course.commit()
    main(["lessons"])
    assert course.mine[0].read_bytes() == course.originals[0].read_bytes() == work
    assert is_unrun(course.mine[1])

    course.publish("second edition")
    main(["lessons"])
    answer(course.originals[0], status="wrong", guess=5)
    main(["lessons"])
    assert course.mine[0].read_bytes() == work


@pytest.mark.parametrize("flags", [[], ["--originals"]])
def test_carried_work_is_never_renewed_even_if_it_is_all_that_we_could_hand_out(course, flags):
    def answer_and_clear(cells):
        for cell in cells[1:]:
            cell.update(source="guess = 6", outputs=[], execution_count=None)

    work = save(course.originals[0], answer_and_clear)
    for _ in range(2):
        main(["lessons", str(course.copy), *flags])
    course.publish("second edition")
    main(["lessons"])
    assert course.mine[0].read_bytes() == work


def test_the_advice_after_carrying_over_works(course, capsys):
    course.commit()
    work = answer(course.originals[0])
    main(["lessons"])
    renamed = course.mine[0].rename(course.copy / "notebooks" / "mine.ipynb")
    main(["lessons"])
    assert is_unrun(course.mine[0]) and "guess = 6" not in course.mine[0].read_text()
    course.git(*re.search(r"with: git (.*)", capsys.readouterr().out)[1].split())
    assert not shows_work(read(course.originals[0])) and renamed.read_bytes() == work


def test_work_in_both_places_stays_in_both(course, capsys):
    main(["lessons"])
    works = [answer(course.mine[0]), answer(course.originals[0], cell=2)]
    main(["lessons"])
    assert [course.mine[0].read_bytes(), course.originals[0].read_bytes()] == works
    assert "Both were kept:\n  notebooks/00_one.ipynb" in capsys.readouterr().out


def test_an_authors_committed_correction_is_not_taken_for_work(course):
    save(course.originals[0], TOUCHES["a note"])
    course.commit()
    main(["lessons"])
    assert is_unrun(course.mine[0]) and "Aha." in course.mine[0].read_text()


@pytest.mark.parametrize(
    "damage", [b"", b"[]", b'{"cells": [1]}', b'{"cells": [', '{"cells": "张量"}'.encode("gbk")]
)
def test_a_damaged_notebook_is_named_and_stops_nothing(course, capsys, damage):
    main(["lessons"])
    course.publish("second edition")
    for path in (course.mine[0], course.originals[1]):
        path.write_bytes(damage)
    assert main(["lessons"]) == 0
    errors = capsys.readouterr().err
    assert str(course.mine[0]) in errors and str(course.originals[1]) in errors
    assert course.mine[0].read_bytes() == course.originals[1].read_bytes() == damage
    assert ["first edition" in path.read_text() for path in course.mine[1:]] == [True, False]


def test_without_its_record_a_copy_loses_nothing(course):
    main(["lessons"])
    work = answer(course.mine[0])
    (course.copy / ".tinytorch-copy.json").write_text("[")
    assert main(["lessons"]) == 0
    course.publish("second edition")
    main(["lessons"])
    assert course.mine[0].read_bytes() == work and "second edition" in course.mine[1].read_text()


def test_the_originals_of_any_clone_are_never_cleared(course, capsys):
    other = shutil.copytree(course.root, course.root.with_name("other"))
    for clone in (course.root, other):
        assert main(["lessons", str(clone)]) == 0
        assert "Copied 0 of" in capsys.readouterr().out
        assert not is_unrun(clone / "notebooks" / "00_one.ipynb")


def test_says_so_when_the_folder_is_a_file(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["lessons", str(tmp_path / "notes")]) == 1
    assert "cannot use" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"
