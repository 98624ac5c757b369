"""Demos for lesson 04: broadcasting."""

from tinytorch import viz
from tinytorch.course.kit.controls import Shape
from tinytorch.course.kit.demo import Demo, Scene
from tinytorch.course.kit.sandbox import run
from tinytorch.drawing.text import count

__all__ = ["shapes"]


def shapes() -> Demo:
    """Any two shapes, lined up and stretched."""
    return Demo(
        "type two shapes. Can you make only one stretch? Can you make them clash?",
        _draw_shapes,
        a=Shape("shape of a", "2, 1, 3", largest=32),
        b=Shape("shape of b", "2, 1", largest=32),
    )


def _draw_shapes(a: tuple[int, ...], b: tuple[int, ...]) -> Scene:
    code = f"a = torch.ones({a})\nb = torch.ones({b})\nc = a + b"
    picture = viz.broadcast(a, b)
    try:
        names = run(code)
    except RuntimeError:
        note = (
            "`a + b` raises a `RuntimeError`. Only a size of 1 can stretch: make one of the marked sizes 1."
        )
        return Scene(picture, code, note, trouble=True)
    c = names["c"]
    note = f"`c` has shape `{tuple(c.shape)}`: "
    if c.numel():
        from_a, from_b = (count(names[name].numel(), "number") for name in "ab")
        note += f"{count(c.numel(), 'sum')}, from {from_a} in `a` and {from_b} in `b`."
    else:
        note += "a size of 0 is allowed, and leaves no elements at all."
    return Scene(picture, code, note)
