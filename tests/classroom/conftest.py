import pytest

from tests.support.small_course import SmallCourse


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The commands take this for the installed course."""
    small = SmallCourse(tmp_path / "clone")
    for module in ("commands", "working_copy"):
        monkeypatch.setattr(f"tinytorch.classroom.{module}.installed_course", lambda: small.root)
    monkeypatch.chdir(tmp_path)
    return small
