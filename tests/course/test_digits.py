"""The digits, and the pad on which a student paints more."""

import nbformat
import numpy as np
import pytest

import tinytorch as torch
from tests.support.jupyterlab import jupyterlab, require_browser
from tinytorch.course.demos.digits import paint
from tinytorch.course.digits import load_digits
from tinytorch.course.kit import ink
from tinytorch.course.kit.handwriting import STYLES, trace

# A model that needs no training: it answers with the digit whose mean image is nearest.
NEAREST_MEAN = """
import tinytorch as torch
from tinytorch.course.demos.digits import paint
from tinytorch.course.digits import drawn_digits
images, labels = drawn_digits()
means = torch.stack([images[labels == digit].mean(0).flatten() for digit in range(10)])
model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(64, 10))
model.load_state_dict({"1.weight": 2 * means, "1.bias": -(means**2).sum(1)})
paint(model)
"""


def test_the_data_is_the_published_test_set():
    images, labels = load_digits()
    assert [int((labels == digit).sum()) for digit in range(10)] == [
        178,
        182,
        177,
        183,
        181,
        182,
        181,
        179,
        174,
        180,
    ]
    assert (images[0, 0, 0] * 16).tolist() == [0, 0, 5, 13, 9, 1, 0, 0]
    assert (images.dtype, images.min().item(), images.max().item()) == (torch.float32, 0, 1)


def test_a_stroke_inks_the_dots_under_the_pen():
    expected = np.zeros((8, 8))
    expected[2] = 0.5
    assert (ink.pixels(ink.as_painted([[(0, 10 / 32), (1, 10 / 32)]], pen=2 / 32)) == expected).all()


@pytest.mark.parametrize("pen", [0.03, 0.14])
@pytest.mark.parametrize("manner", [{}, {"size": 0.2, "centre": (0.8, 0.2)}])
def test_a_tidied_digit_is_centred_full_height_and_normally_inked(pen, manner):
    dots = ink.tidied(trace(STYLES[0][0], **manner), pen)
    rows, columns = dots.nonzero()
    assert (rows.min(), rows.max()) == (0, 31)
    assert abs(columns.min() - (31 - columns.max())) <= 1
    assert 240 <= dots.sum() <= 380


def test_an_unsuitable_model_is_explained():
    small = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 10))
    assert "could not read an image" in paint(small).scene.note
    diverged = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(64, 10))
    torch.nn.init.constant_(diverged[1].bias, float("nan"))
    assert "train it again" in paint(diverged).scene.note


@pytest.mark.browser
@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "finger"])
def test_painting(tmp_path, touch):
    require_browser()
    from playwright import sync_api as playwright

    notebook = tmp_path / "pad.ipynb"
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(NEAREST_MEAN)], metadata=metadata), notebook
    )

    with jupyterlab([notebook], tmp_path) as open_lesson, open_lesson(notebook.name, touch=touch) as tab:
        tab.run_all()
        (demo,) = tab.demos(1)
        pad, mouse = demo.locator(".tinytorch-pad"), tab.page.mouse

        screen = tab.page.context.new_cdp_session(tab.page)

        def finger(kind, *points):
            touches = [{"x": x, "y": y} for x, y in points]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

        def draw(strokes):
            pad.scroll_into_view_if_needed()
            box = pad.bounding_box()
            for stroke in strokes:
                first, *rest = [
                    (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in stroke
                ]
                if touch:
                    finger("touchStart", first)
                    for point in rest:
                        finger("touchMove", point)
                    finger("touchEnd")
                else:
                    mouse.move(*first)
                    mouse.down()
                    for point in rest:
                        mouse.move(*point)
                    mouse.up()
            assert pad.bounding_box() == box  # the page did not scroll

        def says(words):
            playwright.expect(demo).to_contain_text(words, timeout=30_000)

        says("reads 3")
        draw(trace(STYLES[0][0], size=0.4, centre=(0.7, 0.6)))  # the first touch wipes the example
        says("reads 0")
        demo.get_by_role("button", name="undo").click()
        says("The pad is empty")
        playwright.expect(pad.locator("path")).to_have_attribute("d", "")
        draw(trace(STYLES[4][1]))  # two strokes
        says("reads 4")
        demo.get_by_role("button", name="thick").click()
        playwright.expect(pad.locator("path")).to_have_attribute("stroke-width", "0.14")
        demo.get_by_role("button", name="clear").click()
        says("The pad is empty")
        assert (tab.log_console(), tab.script_errors) == ([], [])
