"""Each lesson in real JupyterLab, in a real browser."""

from functools import cache

import pytest

from tests.support.jupyterlab import jupyterlab, require_browser
from tests.support.lessons import LESSONS, ROOT, code_cells, each_lesson

pytestmark = pytest.mark.browser

ROOM = 600  # the height that a window of 1280 × 720 leaves for the notebook
TALLEST = (
    f"(__import__('sys').path.append({str(ROOT)!r}) or __import__('tests.support.tallest').support.tallest)"
)


@pytest.fixture(scope="module")
def open_lesson(tmp_path_factory):
    require_browser()
    with jupyterlab(LESSONS, tmp_path_factory.mktemp("jupyterlab")) as opener:
        yield opener


def heights_of_demos(tab):
    """Each demo at the settings where it may be tallest."""
    found = []
    for number in range(tab.evaluate(f"{TALLEST}.prepare()")):
        shown = tab.evaluate(f"{TALLEST}.show({number})")
        measure = """async demo => {
            await Promise.all([...demo.querySelectorAll("img")].map(image => image.decode()));
            return demo.getBoundingClientRect().height;
        }"""
        found.append(shown | {"height": tab.page.locator(f".suspect-{number}").evaluate(measure)})
    return found


@pytest.fixture(scope="module")
def visit(open_lesson):
    """Run a lesson and use its demos, once however many tests ask. Gives the heights of its demos."""

    @cache
    def visit(lesson):
        cells = code_cells(lesson)
        demos = sum("<Demo: " in str(cell.outputs) for cell in cells)
        with open_lesson(lesson.name) as tab:
            # A fresh clone is not trusted yet, and must show its pictures all the same.
            pictures = sum(str(cell.outputs).count("<img ") for cell in cells)
            drawn = (
                "[...document.querySelectorAll('.jp-RenderedHTML img')].filter(image => image.naturalWidth)"
            )
            tab.page.wait_for_function(f"{drawn}.length >= {pictures}")

            tab.run_all()
            for cell, live in zip(cells, tab.code_cells(), strict=True):
                errors = [output["evalue"] for output in live["outputs"] if "ename" in output]
                assert bool(errors) == ("raises-exception" in cell.tags), (cell.source, errors)
                assert live["execution_count"] == cell.execution_count, cell.source
            for demo in tab.demos(demos):
                assert tab.work(demo), f"no control changed the picture of: {demo.inner_text()}"
            assert tab.page.locator(".tinytorch-still:visible").count() == 0
            heights = heights_of_demos(tab)
            assert tab.log_console() == []
            assert tab.script_errors == []
        return heights

    return visit


@each_lesson
def test_shows_its_pictures_then_runs_and_its_demos_respond_and_fit(lesson, visit):
    heights = visit(lesson)
    assert min(each["height"] for each in heights) > 0
    assert [each for each in heights if each["height"] > ROOM] == []
