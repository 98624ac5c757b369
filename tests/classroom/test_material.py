"""`tinytorch lessons`. That a wheel carries the files is checked by `.ci/installs`."""

import re

from tests.support.lessons import LESSONS, ROOT
from tinytorch.classroom.material import prose_of
from tinytorch.cli import main


def test_copies_every_lesson_and_all_that_they_link_to(tmp_path):
    folder = tmp_path / "new" / "我的 course"
    assert main(["lessons", str(folder)]) == 0
    for lesson in LESSONS:
        copy = folder / "notebooks" / lesson.name
        assert copy.read_bytes() == lesson.read_bytes()
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", re.sub(r"(?s)```.*?```|`.*?`", "", prose_of(copy)))
        assert [link for link in links if not (copy.parent / link).exists()] == []


def test_never_overwrites_but_replaces_what_is_missing(tmp_path, capsys):
    main(["lessons", str(tmp_path)])
    worked, deleted, emptied = (tmp_path / "notebooks" / lesson.name for lesson in LESSONS[:3])
    worked.write_text("my answers")
    emptied.write_text("")
    deleted.unlink()
    capsys.readouterr()

    assert main(["lessons", str(tmp_path)]) == 0
    assert (worked.read_text(), emptied.read_text()) == ("my answers", "")
    assert deleted.read_bytes() == LESSONS[1].read_bytes()
    printed = capsys.readouterr().out
    assert "Copied 1 of" in printed
    assert re.findall(r"(?m)^  notebooks.(.*)", printed) == [worked.name, emptied.name]


def test_copying_the_course_onto_itself_changes_nothing(capsys):
    assert main(["lessons", str(ROOT)]) == 0
    assert "Copied 0 of" in capsys.readouterr().out


def test_says_so_when_the_folder_is_a_file(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert main(["lessons", str(tmp_path / "notes")]) == 1
    assert "cannot use" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"
