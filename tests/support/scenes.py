"""Every scene of a demo, for tests that hold its sentence against an oracle of their own."""

import itertools
import re


def scenes(demo, **chosen):
    """Yield (settings, scene) for every setting of every control, or for the settings chosen for it."""
    options = {name: chosen.get(name) or control.settings() for name, control in demo.controls.items()}
    for combination in itertools.product(*options.values()):
        settings = dict(zip(options, combination, strict=True))
        yield settings, demo.scene_at(**settings)


def numbers(text):
    """The numbers in a sentence, apart from those in `code`."""
    plain = re.sub(r"`[^`]*`|(?<=\d),(?=\d{3})", "", text)
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?|-?\binf\b|\bnan\b", plain)]
