"""What nbval cannot see: the demos with their controls moved, and the exercises with answers in them."""

import pytest

from tests.support.lessons import ROOT, each_lesson
from tests.support.rehearsal import rehearse

pytestmark = pytest.mark.slow


@each_lesson
def test_no_setting_breaks_a_demo(lesson):
    demos = rehearse(lesson).demos
    assert demos
    faults = [f"demo.{demo.name} {fault}" for demo in demos for fault in demo.faults[:5]]
    assert not faults, "\n".join(faults)


@each_lesson
def test_every_control_changes_the_picture(lesson):
    assert {demo.name: demo.idle_controls for demo in rehearse(lesson).demos if demo.idle_controls} == {}


@each_lesson
def test_every_demo_has_a_test_of_its_sentence(lesson):
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests/course/demos").glob("*.py"))
    names = {demo.name for demo in rehearse(lesson).demos} - {"stepper"}  # its words are those of `viz.steps`
    assert [name for name in names if f"def test_{name}_" not in tests] == []


@each_lesson
def test_demos_and_checks_leave_the_students_state_alone(lesson):
    assert rehearse(lesson).disturbed == []


@each_lesson
def test_leaves_no_files_behind(lesson):
    assert rehearse(lesson).files_left == []
