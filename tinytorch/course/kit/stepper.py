"""The backward pass of any tensor, with buttons."""

import tinytorch as torch
from tinytorch.course.kit.controls import Slider
from tinytorch.course.kit.demo import Demo, Scene
from tinytorch.viz.parts import Steps, callers_variables


def stepper(tensor: torch.Tensor, gradient: torch.Tensor | None = None) -> Demo:
    """Step forward and back through what `tensor.backward(gradient)` would do, without doing it."""
    steps = Steps(tensor, gradient, callers_variables())

    def draw(turn: int) -> Scene:
        code = f"{steps._call}  # rehearsed only: no .grad changes"
        return Scene(steps[turn], code, steps._sentence(turn), trouble=steps._is_trouble(turn))

    start = len(steps) - 1 if steps._fails else 1
    return Demo(
        "press next, and follow the gradient back to the leaves.",
        draw,
        turn=Slider("step", range(len(steps)), start, arrows=True),
    )
