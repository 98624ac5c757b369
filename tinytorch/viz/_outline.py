"""Choosing what to draw. A graph of any size becomes a few nodes, and one or two boxes for all the rest."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from tinytorch.drawing.svg import Drawing
from tinytorch.drawing.text import count
from tinytorch.graph.node import Node
from tinytorch.viz._cards import Row, card

EARLIER, LATER = "earlier", "later"  # in the forward pass

MOST_SHOWN = 20  # operations, and as many leaves
# Of a larger graph, how many operations and leaves to try, until the picture fits the page.
_PARTS = ((6, 6), (5, 3), (3, 2), (2, 1), (1, 1))


def backward_order(roots: Sequence[Node]) -> list[Node]:
    """Every node behind the roots, in the order in which backward would run them."""
    waiting, unvisited = dict.fromkeys(roots, 0), list(dict.fromkeys(roots))
    while unvisited:
        for edge in unvisited.pop().edges:
            if edge.node is not None:
                if edge.node not in waiting:
                    unvisited.append(edge.node)
                waiting[edge.node] = waiting.get(edge.node, 0) + 1
    ready = [(node.priority, node) for node in dict.fromkeys(roots) if not waiting[node]]
    heapq.heapify(ready)
    order = []
    while ready:
        order.append(heapq.heappop(ready)[1])
        for edge in order[-1].edges:
            if edge.node is not None:
                waiting[edge.node] -= 1
                if not waiting[edge.node]:
                    heapq.heappush(ready, (edge.node.priority, edge.node))
    return order


@dataclass(frozen=True)
class Arrow:
    """From a box to one that used its result. It stands for one edge or, between crowds, for many."""

    source: Hashable
    target: Hashable
    edges: tuple[tuple[Node, int], ...]  # those that start at a node that is shown, by node and position


@dataclass(frozen=True)
class Outline:
    nodes: list[Node]  # those that are shown
    rest: dict[str, list[Row]]  # what to write on the boxes for the others
    arrows: list[Arrow]

    def rest_cards(self) -> dict[Hashable, Drawing]:
        return {side: card(rows, dashed=True) for side, rows in self.rest.items()}

    def omissions(self) -> str:
        return "".join(f" Not drawn: {', '.join(row.said for row in rows)}." for rows in self.rest.values())


class Graph:
    """The nodes behind some tensors. It is walked once, so that trying several outlines is cheap."""

    def __init__(self, roots: Sequence[Node]) -> None:
        self.order = backward_order(roots)
        self.operations = [node for node in self.order if not node.leaf]
        self.leaves: list[Node] = [node for node in self.order if node.leaf]
        self._users: dict[Node | None, list[int]] = {}  # by their place among the operations, in order
        self._troubles: list[tuple[int, str]] = []
        for place, node in enumerate(self.operations):
            for edge in node.edges:
                self._users.setdefault(edge.node, []).append(place)
            for saved in node.saved:
                if (state := saved.state()) != "live":
                    self._troubles.append((place, state))
        self._users.pop(None, None)

    def outlines(self, focus: Node | None = None) -> Iterator[Outline]:
        """Smaller and smaller outlines, each of which shows `focus`."""
        if max(len(self.operations), len(self.leaves)) <= MOST_SHOWN:
            yield self._outline(range(len(self.operations)), self.leaves)
        is_leaf = focus is not None and focus.leaf is not None
        place = 0 if focus is None else self._users[focus][-1] if is_leaf else self.operations.index(focus)
        for most_operations, most_leaves in _PARTS:
            start = place - place % most_operations  # in pages, so that a picture holds still between steps
            window = range(len(self.operations))[start : start + most_operations]
            used = [edge.node for at in window for edge in self.operations[at].edges]
            near: list[Node] = [node for node in used if node and node.leaf]
            leaves = list(dict.fromkeys(near + self.leaves[-most_leaves:]))[:most_leaves]
            if focus is not None and is_leaf and focus not in leaves:
                leaves[-1] = focus
            yield self._outline(window, leaves)

    def _outline(self, window: range, leaves: Sequence[Node]) -> Outline:
        shown = dict.fromkeys([*leaves, *reversed(self.operations[window.start : window.stop])])
        pairs: dict[tuple[Hashable, Hashable], list[tuple[Node, int]]] = {}
        for node in shown:
            for position, edge in enumerate(node.edges):
                if edge.node is not None:
                    start = edge.node if edge.node in shown else EARLIER
                    pairs.setdefault((start, node), []).append((node, position))
            if users := self._users.get(node):
                if users[0] < window.start:
                    pairs[node, LATER] = []
                if users[-1] >= window.stop:
                    pairs[node, EARLIER] = []
        later = self.operations[: window.start]
        if later and self._leads_past(later, shown):
            pairs[EARLIER, LATER] = []

        arrows = []
        for (source, target), edges in pairs.items():
            is_few = 1 <= len(edges) <= 2 and source != EARLIER  # `x * x` gets two arrows
            groups = [[edge] for edge in edges] if is_few else [edges]
            arrows += [Arrow(source, target, tuple(group)) for group in groups]
        rest = {
            EARLIER: self._summary(range(window.stop, len(self.operations)), len(self.leaves) - len(leaves)),
            LATER: self._summary(range(window.start), 0),
        }
        return Outline(list(shown), {side: rows for side, rows in rest.items() if rows}, arrows)

    @staticmethod
    def _leads_past(later: list[Node], shown: dict[Node, None]) -> bool:
        known = {None, *later, *shown}
        return any(edge.node not in known for node in later for edge in node.edges)

    def _summary(self, places: range, leaves: int) -> list[Row]:
        rows = [Row(f"⋯ {count(len(places), 'more operation')}")] if places else []
        rows += [Row(f"⋯ {leaves:,} more {'leaf' if leaves == 1 else 'leaves'}")] if leaves else []
        states = Counter(state for place, state in self._troubles if place in places)
        return rows + [Row(f"{amount:,} saved", "muted", state=state) for state, amount in states.items()]
