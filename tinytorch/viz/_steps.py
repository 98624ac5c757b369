"""The backward pass as a series of pictures."""

import operator
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from tinytorch.drawing.layout import Link, draw_dag
from tinytorch.drawing.picture import Picture
from tinytorch.drawing.svg import PAGE_WIDTH, Drawing, column, label
from tinytorch.drawing.text import count, shorten
from tinytorch.graph.node import Node
from tinytorch.tensors import Tensor
from tinytorch.viz._cards import Row, card, colour_of, rows_of, tag
from tinytorch.viz._graph import ours, plain_link
from tinytorch.viz._names import callers_variables
from tinytorch.viz._narration import amount, heading, sentence, workings
from tinytorch.viz._outline import Arrow, Outline
from tinytorch.viz._trace import Step, Trace

_TALLEST = 740  # the node at work should not be far below the buttons


def steps(tensor: Tensor, gradient: Tensor | None = None) -> "Steps":
    """Pictures of what `tensor.backward(gradient)` would do: the start, and then one for each node.

    The real engine runs, but no `.grad` changes and nothing is freed. Your hooks and the `backward` of your
    own Functions are called once. If backward would fail, the last picture shows where and why. After 200
    nodes, one last picture stands for all the rest.

    >>> from tinytorch import viz
    >>> w = torch.tensor(3.0, requires_grad=True)
    >>> y = 2 * w
    >>> viz.steps(y)[1]
    <Picture: Step 1 of 2. The gradient of y is 1, and its node sends 2 to w.>
    >>> w.grad is None
    True
    """
    return Steps(tensor, gradient, callers_variables())


class Steps:
    """What `steps` returns. Index it, or loop over it, to get each `Picture`."""

    def __init__(self, tensor: Tensor, gradient: Tensor | None, variables: Mapping[str, Any]) -> None:
        trace = self._trace = Trace(ours(tensor), None if gradient is None else ours(gradient), variables)
        self._fails = bool(trace.steps[-1].error)
        self._call = f"{trace.name or '(...)'}.backward({'' if gradient is None else 'gradient'})"
        self._turns = {step.node: turn for turn, step in enumerate(trace.steps, 1) if not step.error}
        self._sent: dict[tuple[Node, int], tuple[int, str]] = {}  # along each edge: when, and what
        self._arrivals: dict[Node, list[tuple[int, str]]] = {trace.graph.order[0]: [(0, trace.seed)]}
        for turn, step in enumerate(trace.steps, 1):
            for delivery in step.deliveries:
                self._sent[step.node, delivery.position] = (turn, delivery.sent)
                self._arrivals.setdefault(delivery.target, []).append((turn, delivery.after))

    def __len__(self) -> int:
        return 1 + len(self._trace.steps) + (self._trace.unseen > 0 and not self._fails)

    def __iter__(self) -> Iterator[Picture]:
        return (self[turn] for turn in range(len(self)))

    def __repr__(self) -> str:
        return f"<Steps: the start, and {count(len(self) - 1, 'step')}. Index it to see one, as in [1].>"

    def __getitem__(self, turn: int) -> Picture:
        if not -len(self) <= operator.index(turn) < len(self):
            raise IndexError(f"There are steps 0 to {len(self) - 1}, and no step {turn}.")
        turn %= len(self)
        step, place = self._step(turn), f"Step {turn} of {len(self) - 1}"
        words = self._sentence(turn).replace("`", "")
        title = heading(self._trace, step) if step else "the rest" if turn else "the start"
        panel = workings(self._trace, step) if step else label(words, "muted", width=560)
        panel.height = max(panel.height, self._panel_height)  # so that the graph below holds still
        top = label(f"{place}: {title}", "red" if step and step.error else "ink", size=14, bold=True)
        return column(column(top, panel, gap=4), self._draw_graph(turn), gap=14).picture(f"{place}. {words}")

    def _step(self, turn: int) -> Step | None:
        return self._trace.steps[turn - 1] if 1 <= turn <= len(self._trace.steps) else None

    def _is_trouble(self, turn: int) -> bool:
        step = self._step(turn)
        return step is not None and (bool(step.error) or step.first_nan)

    def _sentence(self, turn: int) -> str:
        trace = self._trace
        if step := self._step(turn):
            return sentence(trace, step)
        if turn:
            return f"{count(trace.unseen, 'more node')} ran. The leaves show what they would get."
        subject = f"`{shorten(trace.name)}`" if trace.name else "the result"
        why = ", because it changes exactly as fast as itself" if trace.seed == "1." else ""
        return f"Backward starts at {subject} with a gradient of {amount(trace.seed)}{why}."

    @cached_property
    def _panel_height(self) -> float:
        tables = [workings(self._trace, step) for step in self._trace.steps[:30] if not step.error]
        return max([38, *(table.height for table in tables)])

    def _draw_graph(self, turn: int) -> Drawing:
        step = self._step(turn)
        if step and step.error and self._trace.unseen:  # so far in that we have no notes of its neighbours
            return self._card(step.node, turn)
        for outline in self._trace.graph.outlines(step.node if step else None):
            drawing = draw_dag(
                self._boxes(outline, turn), [self._link(each, turn) for each in outline.arrows]
            )
            if drawing.width <= PAGE_WIDTH and drawing.height <= _TALLEST:
                break
        return drawing

    def _boxes(self, outline: Outline, turn: int) -> dict[Hashable, Drawing]:
        return {**{node: self._card(node, turn) for node in outline.nodes}, **outline.rest_cards()}

    def _card(self, node: Node, turn: int) -> Drawing:
        facts, step = self._trace.facts[node], self._step(turn)
        turns = {0, len(self), *(when for when, _ in self._arrivals.get(node, ()))}
        widest = max(row.width for when in turns for row in self._progress(node, when))
        outline = None if step is None or step.node is not node else "red" if step.error else "orange"
        rows = rows_of(facts, with_grad=False) + self._progress(node, turn)
        return card(rows, colour_of(facts), outline=outline, least_width=widest)

    def _progress(self, node: Node, turn: int) -> list[Row]:
        """What has arrived at the node by now, and its `.grad` if it keeps one."""
        trace, results = self._trace, self._trace.facts[node].results
        is_over = turn > len(trace.steps)
        has_run = turn >= self._turns.get(node, len(trace.steps) + 1)
        arrivals = self._arrivals.get(node, [])
        so_far = [total for when, total in arrivals if when <= turn]
        is_complete = len(so_far) == len(arrivals) and (node in self._turns or not trace.unseen)
        if len(results) > 1 or (is_over and node not in self._turns):
            rows = [Row("has run", "orange") if has_run else Row("waiting", "muted")]
        elif so_far:
            rows = [Row(f"{'arrived' if is_complete else 'so far'} {so_far[-1]}", "orange")]
        else:
            rows = [Row("waiting", "muted")]
        if len(results) == 1 and results[0].grad is not None:
            changed = has_run and node in trace.new_grads
            grad = trace.new_grads[node] if changed else results[0].grad
            rows.append(Row(f".grad {grad}", "orange" if changed else "muted"))
        return rows

    def _link(self, arrow: Arrow, turn: int) -> Link:
        link = plain_link(arrow, self._trace.facts)
        if len(arrow.edges) != 1 or arrow.edges[0] not in self._sent:
            return link
        when, sent = self._sent[arrow.edges[0]]
        is_short = len(sent) <= 14 and "…" not in sent
        note = tag(sent, "orange", hidden=turn < when) if is_short else link.label
        if turn < when:
            return replace(link, label=note)
        return replace(link, label=note, colour="orange", weight=2.5 if turn == when else 1.5, backwards=True)
