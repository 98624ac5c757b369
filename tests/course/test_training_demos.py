"""The demos of lessons 09 to 13: what the lessons say of them, and data that they cannot use."""

import re

import pytest

import tinytorch as torch
from tests.support.lessons import ROOT, code_cells
from tests.support.pictures import texts
from tinytorch.course.demos import checkpoints, descent, devices, modules, window

ROUND = ("forward", "backward", "step")


def scene_of(demo, **settings):
    for name, setting in settings.items():
        demo.controls[name].set(setting)
    assert demo.fault is None
    return demo.scene


@pytest.mark.parametrize(
    ("rate", "zero", "says"),
    [
        (0.001, True, "part of the way"),
        (0.1, True, "has arrived"),
        (0.21, True, "closes in"),  # the valley's limit is 3/14
        (0.22, True, "It diverges"),
        (1.0, True, "outgrew `float32`"),
        (0.02, False, "never come to rest"),
    ],
)
def test_descent_names_the_kind_of_run(rate, zero, says):
    assert says in scene_of(descent.descent(), rate=rate, zero=zero, steps=50).note


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        (None, None),
        (torch.zeros(4, 3), torch.zeros(4)),
        (torch.zeros(0, 2), torch.zeros(0)),
        (torch.zeros(4, 2) / 0, torch.zeros(4)),
        (torch.zeros(4, 2), torch.arange(4)),
        (torch.zeros(4, 2), torch.zeros(4, 1)),
    ],
)
def test_boundary_explains_data_that_it_cannot_use(points, labels):
    scene = scene_of(modules.boundary(points, labels))
    assert scene.picture is None
    assert "points" in scene.note or "labels" in scene.note


def test_boundary_learns_the_students_own_labels():
    points = torch.rand(100, 2, generator=torch.Generator().manual_seed(0)) * 4 - 2
    note = scene_of(modules.boundary(points, points[:, 0] * points[:, 1] > 0), width=32).note
    assert int(re.search(r"~(\d+)%", note)[1]) >= 95


@pytest.mark.parametrize(("keep", "fails"), [(True, False), (False, True)])
def test_a_copy_that_is_thrown_away_moves_nothing(keep, fails):
    assert scene_of(devices.moves(), a_to="cuda:1", b_to="cuda:1", keep=keep).trouble is fails
    assert not torch.cuda.is_available()


@pytest.mark.parametrize(
    ("retain", "layers", "says", "states"),
    [
        (False, 0, "a second time", {"live", "freed"}),
        (True, 0, "inplace operation", {"live", "stale"}),
        (False, 1, "a second time", {"live", "freed"}),
        (True, 1, "added a stale", {"live"}),
    ],
)
def test_timeline_shows_each_way_that_the_second_round_fails(retain, layers, says, states):
    demo = window.timeline()
    model = demo.controls["model"].extremes()[layers]
    scene = scene_of(demo, retain=retain, model=model, presses=(*ROUND, "forward", "backward"))
    assert scene.trouble
    assert says in scene.note
    assert set(texts(scene.picture)) & {"live", "freed", "stale"} == states


def test_timeline_can_be_solved_by_recomputing():
    scene = scene_of(window.timeline(), retain=False, presses=(*ROUND, "forward", "recompute", "backward"))
    assert not scene.trouble
    assert "which is the true gradient" in scene.note


def test_staleness_agrees_with_the_table_in_the_lesson():
    cells = code_cells(ROOT / "notebooks" / "12_sliding_window.ipynb")
    table = "".join(next(cell for cell in cells if "typical error" in cell.source).outputs[0]["text"])
    exact, stale = (line.split() for line in table.splitlines()[-2:])
    note = scene_of(window.staleness(), size=4, rate=float(stale[0])).note
    assert re.findall(r"~(\d+%|\d\.\d+)", note) == [stale[2], stale[3], exact[3]]


@pytest.mark.parametrize("losses", [None, [], [torch.ones(2)], [float("nan")] * 3, [1.0, float("inf")]])
def test_patience_survives_any_record(losses):
    assert scene_of(checkpoints.patience(losses, losses)).note
