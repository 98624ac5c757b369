"""The frame around every demo: controls, the code that they stand for, a picture and a sentence.

A demo is a function from the values of its controls to a `Scene`. It keeps no state of its own, so the
same settings always give the same scene, and any setting can be tested without a browser.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets

from tinytorch.course.kit.controls import Control, Problem
from tinytorch.course.kit.html import AMBER, BLUE, GREY, callout, code_block, image, prose
from tinytorch.course.kit.sandbox import error_text, undisturbed
from tinytorch.viz import Picture

# Otherwise a menu's arrow is black in the dark theme, and the chosen button only a slightly different grey.
_STYLE = (
    "<style>.tinytorch-demo .widget-dropdown > select{appearance:auto;background-image:none}"
    ".tinytorch-demo .widget-toggle-button.mod-active"
    f"{{background:rgba({BLUE},0.25);box-shadow:inset 0 -3px rgb({BLUE})}}</style>"
)


@dataclass(frozen=True)
class Scene:
    picture: Picture | None
    code: str  # the lines that the controls stand for
    note: str  # what to notice, with `code` between backticks
    trouble: bool = False  # the code failed or misbehaved, and the note says how


class Demo:
    """Live when its cell is run, and a still picture of its first scene when the notebook is only read.

    `draw` gets one keyword argument for each control. Say `drifts` if the picture comes from long training,
    which differs from one processor to the next.
    """

    def __init__(
        self, title: str, draw: Callable[..., Scene], /, *, drifts: bool = False, **controls: Control
    ) -> None:
        self.title, self.controls = title, controls
        self.fault: Exception | None = None  # set while the scene is an apology for a bug of ours
        self._draw, self._drifts = draw, drifts
        self._stage = widgets.HTML()
        panel = widgets.Box([each.widget for each in controls.values()], layout={"flex_flow": "row wrap"})
        layout = {"border": f"1px solid rgba({GREY},0.45)", "padding": "6px 12px", "max_width": "826px"}
        self._frame = widgets.VBox(
            [widgets.HTML(_STYLE + self._heading()), panel, self._stage], layout=layout
        )
        self._frame.add_class("tinytorch-demo")
        for control in controls.values():
            control.changed = self._redraw
        self._redraw()

    def _redraw(self) -> None:
        self.fault = None
        try:
            with undisturbed():
                self.scene = self._draw(**{name: control.value for name, control in self.controls.items()})
        except Problem as problem:
            self.scene = Scene(None, "", str(problem), trouble=True)
        except Exception as error:  # Jupyter would hide it, and the picture would seem frozen
            self.fault = error
            self.scene = Scene(
                None, "", f"This setting could not be drawn. {error_text(error)}", trouble=True
            )
        scene = self.scene
        self._stage.value = (
            (code_block(scene.code) if scene.code else "")
            + (image(scene.picture, drifts=self._drifts) if scene.picture else "")
            + (callout(prose(scene.note), AMBER if scene.trouble else BLUE) if scene.note else "")
        )

    def _heading(self) -> str:
        return f'<div style="font-size:15px;line-height:1.6"><b>Try it:</b> {prose(self.title)}</div>'

    def __repr__(self) -> str:
        return f"<Demo: {self.title}>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        settings = prose(" · ".join(control.summary() for control in self.controls.values()))
        still = (
            f'<div style="border:1px solid rgba({GREY},0.45);padding:8px 14px;max-width:796px">'
            f"{self._heading()}<div>{settings}. <i>Run the lesson to use the controls.</i></div>"
            f"{self._stage.value}</div>"
        )
        return {**self._frame._repr_mimebundle_(**options), "text/plain": repr(self), "text/html": still}
