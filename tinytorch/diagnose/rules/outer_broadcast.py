"""A column meets a flat vector, so that every prediction is compared with every target."""

from dataclasses import dataclass, field

from tinytorch.diagnose.rule import Case, Rule, behind
from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import FROM_MODEL, Backward, Call

_PAIRWISE = frozenset(["sub", "rsub", "add", "mul", "div", "eq", "ne", "isclose"])
_POINTWISE = _PAIRWISE | names.RESHAPES | names.COPIES | {
    "pow", "power", "square", "abs", "neg", "sqrt", "clamp", "relu", "softplus", "logsigmoid",
    "log", "log1p", "min", "minimum", "max", "maximum", "where", "lt", "le", "gt", "ge", "detach",
}  # fmt: skip
_TURNS = names.RESHAPES | names.COPIES | names.TRANSPOSES | {"getitem"}
_CHOICES = names.spelled("lt le gt ge max maximum")


@dataclass(eq=False)
class OuterBroadcast(Rule):
    kind, lesson = "outer-broadcast", 4
    sampled = (*names.ERRORS, "mean", "sum", "norm", "count_nonzero")
    _waiting: dict[Call, Case] = field(default_factory=dict)  # for the rest of their loss
    _meant: set[Place] = field(default_factory=set)

    def on_call(self, call: Call) -> None:
        if not call.inputs:
            return
        if call.name in names.ERRORS and (pair := _column_and_row(call)):
            self.report(_case(call, *pair))
            return
        if call.shape and call.name not in names.ERRORS:
            return  # a sum along one dimension keeps the pairs apart, as those who want pairs do
        for given in call.inputs[:2]:
            if len(given.shape) == 2 and given.shape[0] == given.shape[1] > 1:
                self._trace(given, given.shape, call.name in names.ERRORS)

    def _trace(self, table: Call, square: tuple[int, ...], is_loss: bool) -> None:
        """Go back from a table that is being summed up, to where it became one."""
        suspects = []
        steps = table.ancestry(lambda call: call.shape == square and not _column_and_row(call))
        for call in steps:
            if call.shape == square:
                if call.name not in _POINTWISE or not call.inputs:
                    return  # a real table took part, such as a mask, or distances
                if call.name in _PAIRWISE and (pair := _column_and_row(call)):
                    if _is_on_purpose(call, *pair):
                        return
                    suspects.append((call, *pair))
        if _weighs_by_rank(steps, square):
            return
        for call, column, row in suspects:
            learning = [each for each in (column, row) if each.requires_grad]
            predicted = [each for each in (column, row) if each.marks & FROM_MODEL]
            if len(learning) == 1 or (not learning and (len(predicted) == 1 or (is_loss and predicted))):
                if call.place in self._meant:
                    return
                if not learning:
                    self.report(_case(call, column, row))
                elif len(self._waiting) < 16:
                    self._waiting[call] = _case(call, column, row)
                return

    def on_sampled_backward(self, backward: Backward) -> None:
        """A loss that also pairs the predictions with each other compares two sets, on purpose."""
        if self._waiting:
            tables = {call.shape for call in backward.calls if _pairs_with_itself(call)}
            self._meant |= {call.place for call in self._waiting if call.shape in tables}
            self.review()

    def review(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for call, case in waiting.items():
            if call.place not in self._meant:
                self.report(case)


def _pairs_with_itself(call: Call) -> bool:
    if call.name not in _PAIRWISE or len(call.inputs) != 2 or not call.requires_grad:
        return False
    one, other = call.inputs
    return call.shape not in (one.shape, other.shape) and behind(one, _TURNS) is behind(other, _TURNS)


def _weighs_by_rank(steps: list[Call], square: tuple[int, ...]) -> bool:
    """As in quantile regression: each side of the table has its weight, which differs from row to row."""
    tables = [call for call in steps if call.shape == square and not _column_and_row(call)]
    return any(call.name in _CHOICES for call in tables) and any(
        input.shape in ((square[0], 1), square[:1]) and not input.marks & FROM_MODEL
        for call in tables
        for input in call.inputs
    )


def _case(call: Call, column: Call, row: Call) -> Case:
    size = row.shape[0]
    return Case(
        call.place,
        [each.place for each in (column, row) if each.marks & FROM_MODEL],
        f"shapes [{size}, 1] and [{size}] were broadcast to [{size}, {size}].",
        f"So each of the {size} samples was paired with all {size}, and not only with itself.",
        "Give the two one shape, with .squeeze(1) on the column.",
        column.place if column.marks & FROM_MODEL else row.place,
    )


def _column_and_row(call: Call) -> tuple[Call, Call] | None:
    if len(call.inputs) == 2:
        row, column = sorted(call.inputs, key=lambda input: len(input.shape))
        if len(row.shape) == 1 and row.shape[0] > 1 and column.shape == (*row.shape, 1):
            return column, row
    return None


def _is_on_purpose(call: Call, column: Call, row: Call) -> bool:
    """The column was made for this very line, or the two are the same numbers."""
    was_stood_up = column.name in _TURNS and bool(column.inputs) and len(column.inputs[0].shape) == 1
    if was_stood_up and column.place is call.place:
        return True
    return column.inputs[:1] == [row] or row.inputs[:1] == [column] or behind(column) is behind(row)
