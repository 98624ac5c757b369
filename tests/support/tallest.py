"""Find the settings at which a demo may be tallest. This runs in the kernel of a lesson that has been run.

Only a browser knows how text wraps. So we draw many scenes, keep those that no other beats in every way that
can add height, and leave it to the browser to measure them.
"""

import gc
import operator
import random
from xml.etree import ElementTree

from tinytorch.course.kit.controls import Buttons
from tinytorch.course.kit.demo import Demo

_RANDOM_SCENES, _RANDOM_PRESSES = 12, 120
_queue = []


def _bulk(scene):
    size = ElementTree.fromstring(scene.picture.svg).attrib if scene.picture else {"height": 0, "width": 0}
    lines = scene.code.splitlines()
    # Together, the two widths decide whether the code fits beside the picture.
    across = float(size["width"]) + 7.5 * max(map(len, lines), default=0)
    return float(size["height"]), len(lines), min(across, 850) // 10, len(scene.note) // 10


def suspects(demo):
    chance, found = random.Random(0), {}
    start = {name: control.setting for name, control in demo.controls.items()}
    options = {name: list(control.extremes()) for name, control in demo.controls.items()}
    for name, control in demo.controls.items():
        if isinstance(control, Buttons):
            names, most = [each[0] for each in control.settings(1)[1:]], max(map(len, options[name]))
            options[name] += [tuple(chance.choices(names, k=most)) for _ in range(_RANDOM_PRESSES)]

    def look(settings):
        if repr(settings) not in found:
            found[repr(settings)] = (_bulk(demo.scene_at(**settings)), settings)

    for _ in range(_RANDOM_SCENES):
        look({name: chance.choice(each) for name, each in options.items()})
    look(start)
    for name in [*options, *options]:  # climb: move each control in turn, from the tallest so far
        _, tallest = max(found.values(), key=lambda each: each[0][0] + 17 * each[0][1] + each[0][3])
        for setting in options[name]:
            look(tallest | {name: setting})
    distinct = dict(found.values())
    return [
        settings
        for bulk, settings in distinct.items()
        if not any(other != bulk and all(map(operator.ge, other, bulk)) for other in distinct)
    ]


def prepare():
    """Queue the suspects of every demo in this kernel, and say how many there are."""
    demos = [each for each in gc.get_objects() if type(each) is Demo]
    _queue[:] = [(demo, settings) for demo in demos for settings in suspects(demo)]
    return len(_queue)


def show(number):
    """Move the controls to that suspect. The demo then gets a class, by which the browser can wait for it."""
    demo, settings = _queue[number]
    for name, setting in settings.items():
        demo.controls[name].set(setting)
    demo._frame.add_class(f"suspect-{number}")
    return {
        "made_by": getattr(demo._draw, "func", demo._draw).__module__,
        "title": demo.title,
        "settings": repr(settings)[:200],
    }
