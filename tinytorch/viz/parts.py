"""The pieces of pictures that the course builds its own from. They are not public API."""

from tinytorch.viz._cards import STATE_COLOURS, Row, card, tag
from tinytorch.viz._facts import brief
from tinytorch.viz._graph import draw_graph
from tinytorch.viz._memory import draw_memory, slot_of
from tinytorch.viz._names import callers_variables
from tinytorch.viz._outline import backward_order
from tinytorch.viz._steps import Steps
from tinytorch.viz._values import describe, draw_tensor

__all__ = [
    "STATE_COLOURS", "Row", "Steps", "backward_order", "brief", "callers_variables", "card", "describe",
    "draw_graph", "draw_memory", "draw_tensor", "slot_of", "tag",
]  # fmt: skip
