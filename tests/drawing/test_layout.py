import re
from graphlib import CycleError
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinytorch.drawing.layout import Link, draw_dag
from tinytorch.drawing.svg import Drawing


def box(width=80, height=40):
    drawing = Drawing()
    drawing.rect(0, 0, width, height, fill="blue")
    return drawing


def read(drawing):
    """The (left, top, right, bottom) of each box and label, and points all along each arrow."""
    content = ElementTree.fromstring(drawing.picture("a graph").svg)[-1]
    boxes, arrows = [], []
    for element in content:
        if element.tag.endswith("}g"):
            x, y = map(float, re.findall(r"[-\d.]+", element.get("transform")))
            boxes.append((x, y, x + float(element[0].get("width")), y + float(element[0].get("height"))))
        elif element.tag.endswith("}path"):
            points = np.array(re.findall(r"[-\d.]+", element.get("d")), dtype=float).reshape(-1, 2)
            t = np.linspace(0, 1, 9)[:, None]
            blend = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
            arrows.append(np.vstack([blend @ points[at : at + 4] for at in range(0, len(points) - 1, 3)]))
    return boxes, arrows


sizes = st.tuples(st.integers(30, 200), st.integers(20, 110))
ends = st.tuples(st.integers(0, 11), st.integers(0, 11), st.booleans())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(sizes, min_size=12, max_size=12), st.lists(ends, max_size=24), st.sampled_from([300, 5000]))
def test_nothing_overlaps_and_no_arrow_passes_through_a_box(shapes, pairs, width):
    boxes = {key: box(*size) for key, size in enumerate(shapes)}
    links = [Link(min(a, b), max(a, b), box(24, 16) if tagged else None) for a, b, tagged in pairs if a != b]
    placed, arrows = read(draw_dag(boxes, links, width))

    assert len(placed) == len(boxes) + sum(link.label is not None for link in links)
    assert len(arrows) == len(links)
    assert min(min(each) for each in placed) >= 0
    for a, b in combinations(placed, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    for link, points in zip(links, arrows, strict=True):
        x, y = points.T
        hit = [b for b in placed if ((b[0] + 1 < x) & (x < b[2] - 1) & (b[1] + 1 < y) & (y < b[3] - 1)).any()]
        assert [round(right - left) for left, _, right, _ in hit] == ([24] if link.label else [])


def test_runs_to_the_right_if_that_fits_and_otherwise_down():
    boxes, links = {key: box() for key in "abc"}, [Link("a", "b"), Link("b", "c")]
    assert draw_dag(boxes, links).height == 40
    assert draw_dag(boxes, links, width=200).width == 80


def test_an_input_used_twice_goes_between_its_users_so_that_nothing_crosses():
    boxes = {"w": box(51), "x": box(52), "a": box(53), "b": box(54)}
    placed, _ = read(draw_dag(boxes, [Link("w", "a"), Link("x", "a"), Link("w", "b")]))
    top = {"wxab"[round(right - left) - 51]: top for left, top, right, _ in placed}
    assert (top["x"] < top["w"]) == (top["a"] < top["b"])


def test_an_empty_graph_is_an_empty_drawing():
    assert draw_dag({}, []).width == 0


def test_refuses_a_cycle():
    with pytest.raises(CycleError):
        draw_dag({"a": box(), "b": box()}, [Link("a", "b"), Link("b", "a")])
