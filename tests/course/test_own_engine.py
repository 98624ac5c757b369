"""Lesson 14's demo with a student's own steps in it, and its tour of the source."""

import inspect
import re

import pytest

from tests.support.lessons import ROOT, code_cells
from tinytorch.course.demos.own_engine import engines, source
from tinytorch.course.kit import small_engine as finished


def demo(**steps):
    parts = {name: getattr(finished, name) for name in ("add", "mul", "order", "backward")}
    return engines(finished.Value, **parts | steps)


def test_a_finished_engine_agrees_with_ours_on_every_formula():
    shown = demo()
    for formula in shown.controls["formula"].extremes():
        shown.controls["formula"].set(formula)
        assert "They agree" in shown.scene.note
        assert "borrowed" not in shown.scene.picture.svg


def test_borrows_only_the_steps_that_are_blank():
    assert "with order borrowed" in demo(order=lambda result: ...).scene.picture.svg


@pytest.mark.parametrize(
    ("fault", "wrong"), [("overwrite", "`w`, `x` and `a`"), ("nearest first", "`w` and `x`")]
)
def test_shows_what_each_fault_spoils(fault, wrong):
    shown = demo()
    shown.controls["fault"].set(fault)
    assert f"They disagree about {wrong}." in shown.scene.note


def test_draws_the_students_own_mistake():
    shown = demo(mul=lambda a, b: finished.Value(a.number * b.number, [(a, 1.0), (b, 1.0)]))
    assert shown.scene.trouble
    assert "✗ wrong" in shown.scene.picture.svg


@pytest.mark.parametrize("step", ["mul", "order", "backward"])
@pytest.mark.parametrize("junk", [None, lambda *_: None, lambda *_: 1 / 0, lambda *_: "<b>"])
def test_a_step_that_fails_is_explained(step, junk):
    shown = demo(**{step: junk})
    assert shown.fault is None
    assert "Your engine did not run" in shown.scene.note


def test_the_tour_names_only_what_is_in_the_source():
    """If this fails, the engine has changed: bring the words of lesson 14 up to date."""
    tour = [
        cell
        for cell in code_cells(ROOT / "notebooks" / "14_build_your_own_autograd.ipynb")
        if "source" in cell.calls("demo")
    ]
    assert tour
    for cell in tour:
        name, *marked = re.findall(r'"(\w+)"', cell.source)
        ours = [line.split("|")[2] for line in cell.after.splitlines() if line.startswith("| `")]
        named = re.findall(r"`(node\.\w+)`", cell.after) + re.findall(r"`([\w.]+)`", "".join(ours))
        text = inspect.getsource(source(name).function)
        assert [word for word in marked + named if word not in text] == []
        for other in re.findall(r'`"(\w+)"`', cell.after):
            assert f"{other}(" in source(other)._repr_html_()
