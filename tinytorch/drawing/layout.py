"""Boxes and arrows for any small graph without cycles.

The classic recipe has three parts. Put each box in a layer, so that every arrow goes to a later one. Order
each layer so that few arrows cross. Then slide each box towards its neighbours. An arrow gets a slot of its
own in every layer that it passes, and so does its label, which is why nothing can overlap.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, chain, combinations, pairwise
from typing import Any

from tinytorch.drawing.svg import PAGE_WIDTH, Drawing, Point

_BETWEEN_BOXES, _BESIDE_ARROWS = 18, 12
_ROUNDS = 6


@dataclass(frozen=True)
class Link:
    """An arrow from an earlier box to a later one. If `backwards`, its head is at the earlier one."""

    source: Hashable
    target: Hashable
    label: Drawing | None = None
    colour: str = "muted"
    weight: float = 1.5
    dashed: bool = False
    backwards: bool = False


@dataclass(eq=False)
class _Slot:
    """Room in one layer for a box, a label or a passing arrow. Layers follow one another `along` the flow."""

    part: Drawing | None
    length: float
    breadth: float
    is_box: bool = False
    along: float = 0  # the centre
    across: float = 0
    half_layer: float = 0
    before: list["_Slot"] = field(default_factory=list)
    after: list["_Slot"] = field(default_factory=list)


def draw_dag(
    boxes: Mapping[Any, Drawing], links: Sequence[Link], width: float = PAGE_WIDTH, gap: float | None = None
) -> Drawing:
    """From left to right if that fits in `width`, and otherwise whichever way is narrower.

    `gap` is half the length of the shortest arrow.
    """
    sideways = _draw(boxes, links, downwards=False, room=0, gap=gap or 21)
    if sideways.width <= width:
        return sideways
    upright = _draw(boxes, links, downwards=True, room=width, gap=gap or 14)
    return min(upright, sideways, key=lambda drawing: drawing.width)


def _draw(
    boxes: Mapping[Any, Drawing], links: Sequence[Link], downwards: bool, room: float, gap: float
) -> Drawing:
    def point(along: float, across: float) -> Point:
        return (across, along) if downwards else (along, across)

    def slot(part: Drawing | None, is_box: bool = False) -> _Slot:
        length, breadth = point(part.width, part.height) if part else (0, 0)
        return _Slot(part, length, breadth, is_box)

    # Boxes take the even layers. The odd ones are for labels.
    depth = _depths(list(boxes), links)
    layers: list[list[_Slot]] = [[] for _ in range(2 * max(depth.values(), default=0) + 1)]
    slots = {key: slot(part, is_box=True) for key, part in boxes.items()}
    for key in boxes:
        layers[2 * depth[key]].append(slots[key])
    routes = []
    for link in links:
        passed = range(2 * depth[link.source] + 1, 2 * depth[link.target])
        stops = [slot(link.label if layer == passed[-1] else None) for layer in passed]
        for layer, stop in zip(passed, stops, strict=True):
            layers[layer].append(stop)
        routes.append([slots[link.source], *stops, slots[link.target]])
        for earlier, later in pairwise(routes[-1]):
            earlier.after.append(later)
            later.before.append(earlier)

    _untangle(layers)
    _straighten(layers, room)
    _space_out(layers, gap)

    drawing = Drawing()
    for link, route in zip(links, routes, strict=True):
        points = [point(*place) for place in _curve(route)]
        points = points[::-1] if link.backwards else points
        drawing.line(points, link.colour, weight=link.weight, dashed=link.dashed, curved=True, arrow=True)
    for each in chain(*layers):
        if each.part:
            drawing.place(each.part, *point(each.along - each.length / 2, each.across - each.breadth / 2))
    return drawing


def _depths(keys: list[Hashable], links: Sequence[Link]) -> dict[Hashable, int]:
    """Each box comes as late as it can, so that an input sits just before the box that first uses it."""
    users: dict[Hashable, list[Hashable]] = {key: [] for key in keys}
    for link in links:
        users[link.source].append(link.target)
    to_go: dict[Hashable, int] = {}
    for key in TopologicalSorter(users).static_order():
        to_go[key] = max((to_go[user] + 1 for user in users[key]), default=0)
    last = max(to_go.values(), default=0)
    return {key: last - to_go[key] for key in keys}


def _untangle(layers: list[list[_Slot]]) -> None:
    """Sort each layer by where its neighbours are, sweeping to and fro, and keep the best order seen."""
    best, fewest = [], float("inf")
    for sweep in range(_ROUNDS):
        for layer in layers if sweep % 2 else reversed(layers):
            pulls = {slot: _pull(slot, slot.before if sweep % 2 else slot.after) for slot in layer}
            layer.sort(key=pulls.__getitem__)
            has_boxes = any(slot.is_box for slot in layer)
            for rank, slot in enumerate(layer):  # a layer of arrows only passes its neighbours' places on
                slot.across = (rank + 0.5) / len(layer) if has_boxes else pulls[slot] + rank * 1e-5
        if (crossings := sum(map(_crossings, layers))) < fewest:
            best, fewest = [list(layer) for layer in layers], crossings
    layers[:] = best


def _pull(slot: _Slot, neighbours: list[_Slot]) -> float:
    """Where the neighbours would like it to be. Rounded, because Pythons differ in how they add."""
    return (
        round(sum(other.across for other in neighbours) / len(neighbours), 6) if neighbours else slot.across
    )


def _crossings(layer: list[_Slot]) -> int:
    ends = [(slot.across, later.across) for slot in layer for later in slot.after]
    return sum((a - c) * (b - d) < 0 for (a, b), (c, d) in combinations(ends, 2))


def _straighten(layers: list[list[_Slot]], room: float) -> None:
    """Slide the slots towards their neighbours, keeping their order, their distance, and within `room`."""
    packed = [_packed(layer) for layer in layers]
    breadths = [
        at[-1] + layer[-1].breadth / 2 if layer else 0 for layer, at in zip(layers, packed, strict=True)
    ]
    room = max(*breadths, min(room or float("inf"), 1.3 * max(breadths)))
    rows = list(zip(layers, packed, breadths, strict=True))
    for layer, places, breadth in rows:
        for slot, place in zip(layer, places, strict=True):
            slot.across = place + (room - breadth) / 2
    for sweep in range(4 * _ROUNDS):
        for layer, places, breadth in rows if sweep % 2 else reversed(rows):
            wishes = [
                _pull(slot, slot.before + slot.after) - at for slot, at in zip(layer, places, strict=True)
            ]
            for slot, place, shift in zip(layer, places, _never_falling(wishes), strict=True):
                slot.across = place + min(max(shift, 0), room - breadth)
    everything = list(chain(*layers))
    edge = min((slot.across - slot.breadth / 2 for slot in everything), default=0)
    for slot in everything:
        slot.across -= edge


def _packed(layer: list[_Slot]) -> list[float]:
    """The centres of the slots when they stand as close as they may."""
    distances = [
        (a.breadth + b.breadth) / 2 + (_BETWEEN_BOXES if a.is_box and b.is_box else _BESIDE_ARROWS)
        for a, b in pairwise(layer)
    ]
    return list(accumulate(distances, initial=layer[0].breadth / 2)) if layer else []


def _never_falling(values: list[float]) -> list[float]:
    """The nearest sequence that never falls: neighbours that disagree settle on their mean.

    >>> _never_falling([1, 4, 2, 5])
    [1.0, 3.0, 3.0, 5.0]
    """
    groups: list[tuple[float, int]] = []
    for total in values:
        size = 1
        while groups and groups[-1][0] / groups[-1][1] > total / size:
            earlier_total, earlier_size = groups.pop()
            total, size = total + earlier_total, size + earlier_size
        groups.append((total, size))
    return [total / size for total, size in groups for _ in range(size)]


def _space_out(layers: list[list[_Slot]], gap: float) -> None:
    start = 0.0
    for layer in layers:
        length = max((slot.length for slot in layer), default=0)
        for slot in layer:
            slot.along, slot.half_layer = start + length / 2, length / 2
        climb = max((abs(slot.across - later.across) for slot in layer for later in slot.after), default=0)
        start += length + gap + min(climb / 8, 14)  # an arrow that moves far sideways needs room to turn


def _curve(route: list[_Slot]) -> list[Point]:
    """Straight through each layer, and bending only between layers, where there is nothing to hit."""
    first, *stops, last = route
    leave, enter = _port(first, first.after, stops[0]), _port(last, last.before, stops[-1])
    stretches = [(first.along + first.length / 2, first.along + first.half_layer, leave)]
    stretches += [(s.along - s.half_layer, s.along + s.half_layer, s.across) for s in stops if s.half_layer]
    stretches += [(last.along - last.half_layer, last.along - last.length / 2, enter)]
    head = 7  # an arrowhead needs a straight run
    stretches[0] = (stretches[0][0], stretches[0][1] + head, leave)
    stretches[-1] = (stretches[-1][0] - head, stretches[-1][1], enter)

    points = [(stretches[0][0], leave)]
    for start, end, across in stretches:
        along, was = points[-1]
        if start > along:
            points += [((along + start) / 2, was), ((along + start) / 2, across), (start, across)]
        points += [((start + end) / 2, across), ((start + end) / 2, across), (end, across)]
    return points


def _port(box: _Slot, neighbours: list[_Slot], neighbour: _Slot) -> float:
    """Arrows spread out along the side of a box, in the order in which they arrive."""
    rank = sorted(neighbours, key=lambda slot: slot.across).index(neighbour)
    return box.across + (rank - (len(neighbours) - 1) / 2) * min(14, box.breadth / (len(neighbours) + 1))
