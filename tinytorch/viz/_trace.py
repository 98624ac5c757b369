"""A rehearsal of the backward pass: the real engine runs, we take notes, and nothing is kept or freed.

The notes are text, so they stay true after the student has gone on to call backward or change a weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from tinytorch.autograd import no_grad
from tinytorch.core.shapes import Shape
from tinytorch.graph.engine import backward_steps
from tinytorch.graph.node import JointNode, Node
from tinytorch.graph.passes import starting_point
from tinytorch.tensors import Tensor, get_rng_state, set_rng_state
from tinytorch.viz._facts import brief, survey
from tinytorch.viz._names import Names
from tinytorch.viz._outline import MOST_SHOWN, Graph
from tinytorch.viz._rules import calls_helpers, rule_of

MOST_STEPS = 200  # the rest of the pass runs too, but without notes
MOST_EXPLAINED = 3  # of one node's edges
_LARGEST_TO_PROBE = 10_000


@dataclass(frozen=True)
class Delivery:
    """What went along one edge."""

    position: int
    target: Node
    output: int
    sent: str
    before: str  # what had already arrived there, or ""
    after: str
    rule: str = ""
    local: str = ""  # the local derivative, if the node does nothing but multiply by it
    summed_from: Shape | None = None  # the shape that the input had been broadcast to


@dataclass(frozen=True)
class Step:
    node: Node
    incoming: str = ""
    deliveries: list[Delivery] = field(default_factory=list)
    fan_out: int = 0  # how many gradients it sent, counting those without notes
    hooked: bool = False
    first_nan: bool = False  # it was given numbers, and sent nan or inf
    error: str = ""  # why it could not run


class Trace:
    def __init__(self, root: Tensor, gradient: Tensor | None, variables: Mapping[str, Any]) -> None:
        edge, seed = starting_point(root, gradient)
        assert edge.node is not None
        self._names = Names(variables)
        self._root = root  # keeps the leaves alive
        self.graph, self.name, self.seed = Graph([edge.node]), self._names.of(root), brief(seed)
        self.facts = survey(self._nodes_in_sight(), self._names, [root])
        self.steps: list[Step] = []
        self.unseen = 0  # the nodes that ran after the notes stopped
        self.gradients: dict[Node, Tensor] = {}  # what reached each leaf
        self.new_grads: dict[Node, str] = {}  # what backward would leave in `.grad`
        self._arrived: dict[tuple[Node, int], Tensor] = {}

        random_state = get_rng_state()  # a hook or a custom Function may draw numbers
        try:
            with no_grad():
                for node, incoming, outgoing in backward_steps([(edge, seed)]):
                    self._note(node, incoming, outgoing)
        except Exception as error:  # backward would raise it too, so it is the last thing to show
            node = self.graph.order[len(self.steps) + self.unseen]
            self.steps.append(Step(node, error=f"{type(error).__name__}: {error}"))
            self.facts = survey([node], self._names) | self.facts
        finally:
            set_rng_state(random_state)
            del self._names, self._arrived  # they would keep the student's old tensors alive

    def _nodes_in_sight(self) -> list[Node]:
        """All that a picture of a noted step can show."""
        operations = self.graph.operations[: MOST_STEPS + MOST_SHOWN]
        nodes = [*self.graph.order[:MOST_STEPS], *operations, *self.graph.leaves[-MOST_SHOWN:]]
        for node in operations:
            inputs = dict.fromkeys(edge.node for edge in node.edges if edge.node)
            nodes += islice(inputs, MOST_EXPLAINED)
            nodes += islice((each for each in inputs if each.leaf), MOST_SHOWN)
        return list(dict.fromkeys(nodes))

    def _note(self, node: Node, incoming: list[Any], outgoing: list[Any]) -> None:
        if node.leaf and incoming[0] is not None:
            self.gradients[node] = incoming[0]
        if node in self.facts and len(incoming) == 1 and self.facts[node].results[0].grad is not None:
            self._note_new_grad(node, incoming[0])
        if len(self.steps) == MOST_STEPS:
            self.unseen += 1
            return

        sent = [(position, grad) for position, grad in enumerate(outgoing) if grad is not None]
        in_sight = [(position, grad) for position, grad in sent if node.edges[position].node in self.facts]
        deliveries = [
            self._deliver(node, incoming, *each, explain=rank < MOST_EXPLAINED)
            for rank, each in enumerate(in_sight)
        ]
        arrived = [grad for grad in incoming if grad is not None]
        first_nan = all(map(_is_finite, arrived)) and not all(_is_finite(grad) for _, grad in in_sight)
        said = " and ".join(map(brief, arrived[:2])) + (" and more" if len(arrived) > 2 else "")
        self.steps.append(Step(node, said, deliveries, len(sent), bool(node.hooks), first_nan))

    def _note_new_grad(self, node: Node, grad: Tensor | None) -> None:
        tensor = self._names.result(node)
        tensor = self._root if tensor is None else tensor
        if grad is not None and tensor.requires_grad:
            self.new_grads[node] = brief(grad if tensor._grad is None else tensor._grad + grad)

    def _deliver(
        self, node: Node, incoming: list[Any], position: int, sent: Tensor, explain: bool
    ) -> Delivery:
        edge = node.edges[position]
        assert edge.node is not None
        before = self._arrived.get((edge.node, edge.output))
        after = self._arrived[edge.node, edge.output] = sent if before is None else before + sent
        totals = (brief(sent), "" if before is None else brief(before), brief(after))
        if not explain:
            return Delivery(position, edge.node, edge.output, *totals)
        local, shape = _local_derivative(node, position, incoming, sent)
        rule = rule_of(edge, self._names) if edge.formula else ""
        rule = "" if local and calls_helpers(rule) else rule
        summed_from = shape if shape is not None and np.prod(shape) > sent.numel() else None
        return Delivery(position, edge.node, edge.output, *totals, rule, local, summed_from)


def _local_derivative(
    node: Node, position: int, incoming: list[Any], sent: Tensor
) -> tuple[str, Shape | None]:
    """What the edge multiplies the gradient by, and the shape of the product. We measure both.

    Given ones, an element-wise rule returns its local derivative. A matrix product returns something too,
    so a second, uneven gradient has to confirm that multiplying is all that the rule does.
    """
    grad = incoming[0]
    if isinstance(node, JointNode):  # its rule may be the student's own code, which should run only once
        is_simple = len(incoming) == 1 and grad is not None and grad.numel() == 1 and grad.item() != 0
        return brief(sent / grad.item()) if is_simple else "", None
    if max(grad.numel(), sent.numel()) > _LARGEST_TO_PROBE:
        return "", None
    wanted = {node.edges[position].node}
    uneven = grad._new(np.linspace(2, 3, grad.numel(), dtype=grad._array.dtype).reshape(grad.shape))
    local, response = (node.run([probe], wanted)[position] for probe in (grad.new_ones(grad.shape), uneven))
    assert local is not None and response is not None
    multiplies = grad.numel() == 1 or local.shape == grad.shape
    with np.errstate(all="ignore"):
        factor = uneven._array.reshape(()) if grad.numel() == 1 else uneven._array
        multiplies = multiplies and np.allclose(
            response._array, local._array * factor, 1e-2, 0, equal_nan=True
        )
    return brief(local) if multiplies else "", tuple(local.shape)


def _is_finite(grad: Tensor) -> bool:
    return grad.numel() > 100 * _LARGEST_TO_PROBE or bool(np.isfinite(grad._array).all())
