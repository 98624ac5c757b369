"""One step of the backward pass in words, and as a table of what was multiplied and added."""

from tinytorch.drawing.svg import PAGE_WIDTH, Drawing, column, label, row
from tinytorch.drawing.text import count, listing, shorten
from tinytorch.viz._cards import both_ends
from tinytorch.viz._trace import MOST_EXPLAINED, Delivery, Step, Trace

Table = dict[str, list[str]]  # a heading, and the entries under it

_COLOURS = {"sent": "orange", "arrived there": "orange", ".grad after": "orange", "the node's rule": "purple"}


def heading(trace: Trace, step: Step) -> str:
    facts = trace.facts[step.node]
    if facts.is_leaf:
        return f"the leaf {shorten(facts.results[0].name, 40)}".strip()
    return f"{shorten(facts.operation)}, the node of {both_ends(facts.title(), 32)}"


def amount(value: str) -> str:
    """A value within a sentence, where a point would look like a full stop."""
    return f"`{value.removesuffix('.')}`"


def sentence(trace: Trace, step: Step) -> str:
    """What happened, with code between backticks."""
    facts = trace.facts[step.node]
    subject = f"`{both_ends(facts.title(), 40)}`"
    if step.error:
        return f"Backward stops at {subject}. {_why_it_stops(trace, step)}"
    if not step.incoming:
        return f"No gradient reaches {subject}, so there is nothing to do."
    hook = "A hook has seen the gradient first, and may have changed it. " if step.hooked else ""
    if facts.is_leaf:
        if step.node not in trace.new_grads:
            return f"{subject} no longer requires grad, so its `.grad` is left alone."
        old, new = facts.results[0].grad, amount(trace.new_grads[step.node])
        ending = f"`.grad` becomes {new}" if old == "None" else f"it is added to `.grad`, making {new}"
        total = f"Every path to {subject} has arrived, with {amount(step.incoming)} in all."
        return f"{hook}{total} It is a leaf, so {ending}."

    shown = step.deliveries[:MOST_EXPLAINED]
    gifts = [f"{amount(each.sent)} to `{_receiver(trace, each)}`" for each in shown]
    gifts += [count(step.fan_out - len(shown), "more gradient")] if step.fan_out > len(shown) else []
    sends = listing(gifts) or "nothing"
    text = f"{hook}The gradient of {subject} is {amount(step.incoming)}, and its node sends {sends}."
    if met := next((each for each in shown if each.before), None):
        text += f" Two paths meet at `{_receiver(trace, met)}`, so their gradients add up."
    if spread := next((each for each in shown if each.summed_from is not None), None):
        name = _receiver(trace, spread)
        text += f" `{name}` was broadcast to {spread.summed_from}, so its shares are added up."
    return text + (" This is where nan or inf first appears." if step.first_nan else "")


def _why_it_stops(trace: Trace, step: Step) -> str:
    states = {kept.state: kept.name for kept in trace.facts[step.node].saved}
    if "freed" in states:
        return "An earlier backward has freed what this node saved. Run the forward pass again."
    if "stale" in states:
        return f"The saved `{states['stale']}` is stale: it has been overwritten since the forward pass."
    return "Its rule raises an error."


def _receiver(trace: Trace, delivery: Delivery) -> str:
    return both_ends(trace.facts[delivery.target].title(delivery.output), 24)


def workings(trace: Trace, step: Step) -> Drawing:
    """The arithmetic of the step, or the error that it raises."""
    facts = trace.facts[step.node]
    if step.error:
        lines = [shorten(line, 200) for line in step.error.splitlines()[:12]]
        return label("\n".join(lines), "red", size=11.5, mono=True)
    if facts.is_leaf:
        old = facts.results[0].grad or "None"
        new = trace.new_grads.get(step.node, old)
        return _draw_table(
            {".grad before": [old], "+ arrived": [step.incoming or "nothing"], ".grad after": [new]}
        )
    if not (shown := step.deliveries[:MOST_EXPLAINED]):
        return label("It sends nothing on.", "muted")
    has_local = any(each.local for each in shown)
    is_summed = any(each.summed_from is not None for each in shown)
    table = {
        "to": [_receiver(trace, each) for each in shown],
        "the node's rule": [each.rule for each in shown],
        "incoming grad": [step.incoming for _ in shown],
        "× local derivative": [each.local for each in shown] if has_local else [],
        "then": ["" if each.summed_from is None else "summed" for each in shown] if is_summed else [],
        "sent": [each.sent for each in shown],
        "arrived there": [_sum(each) for each in shown],
    }
    return _draw_table({title: entries for title, entries in table.items() if any(entries)})


def _sum(delivery: Delivery) -> str:
    whole = f"{delivery.before} + {delivery.sent} = {delivery.after}"
    return whole if delivery.before and len(whole) <= 28 else delivery.after


def _draw_table(table: Table) -> Drawing:
    """A row for each edge, or a column for each if the rows would be too long."""

    def title(text: str) -> Drawing:
        return label(text, "muted", size=12)

    def entry(heading: str, text: str, limit: int) -> Drawing:
        colour = _COLOURS.get(heading, "ink")
        return label(both_ends(text, limit), colour, size=12, mono=True, bold=colour == "orange")

    columns = [
        column(title(heading), *(entry(heading, text, 48) for text in entries), gap=2)
        for heading, entries in table.items()
    ]
    if (across := row(*columns, gap=24)).width <= PAGE_WIDTH:
        return across
    edges = len(next(iter(table.values())))
    limit = 80 // edges
    columns = [column(*(entry(h, table[h][at], limit) for h in table), gap=2) for at in range(edges)]
    return row(column(*map(title, table), gap=2), *columns, gap=20)
