"""A column meets a flat vector, so that every prediction is compared with every target."""

from tinytorch.diagnose.rule import Case, Rule, behind
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import FROM_MODEL, Call

_PAIRWISE = frozenset(["sub", "rsub", "add", "mul", "div", "eq", "ne", "isclose"])
_POINTWISE = _PAIRWISE | names.RESHAPES | names.COPIES | {
    "pow", "power", "square", "abs", "neg", "sqrt", "clamp", "relu", "softplus", "logsigmoid",
    "log", "log1p", "min", "minimum", "max", "maximum", "where", "lt", "le", "gt", "ge", "detach",
}  # fmt: skip


class OuterBroadcast(Rule):
    kind, lesson = "outer-broadcast", 4
    sampled = (*names.ERRORS, "mean", "sum", "norm", "count_nonzero")

    def on_call(self, call: Call) -> None:
        if not call.inputs:
            return
        if call.name in names.ERRORS and (pair := _column_and_row(call)):
            self._report(call, *pair)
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
        for call, column, row in suspects:
            learning = [each for each in (column, row) if each.requires_grad]
            predicted = [each for each in (column, row) if each.marks & FROM_MODEL]
            if len(learning) == 1 or (not learning and (len(predicted) == 1 or (is_loss and predicted))):
                self._report(call, column, row)
                return

    def _report(self, call: Call, column: Call, row: Call) -> None:
        size = row.shape[0]
        self.report(
            Case(
                call.place,
                [each.place for each in (column, row) if each.marks & FROM_MODEL],
                f"shapes [{size}, 1] and [{size}] were broadcast to [{size}, {size}].",
                f"So each of the {size} samples was paired with all {size}, and not only with itself.",
                "Give the two one shape, with .squeeze(1) on the column.",
                column.place if column.marks & FROM_MODEL else row.place,
            )
        )


def _column_and_row(call: Call) -> tuple[Call, Call] | None:
    if len(call.inputs) == 2:
        row, column = sorted(call.inputs, key=lambda input: len(input.shape))
        if len(row.shape) == 1 and row.shape[0] > 1 and column.shape == (*row.shape, 1):
            return column, row
    return None


def _is_on_purpose(call: Call, column: Call, row: Call) -> bool:
    """The column was made for this very line, or the two are the same numbers."""
    passing = names.RESHAPES | names.COPIES | names.TRANSPOSES | {"getitem"}
    was_stood_up = column.name in passing and bool(column.inputs) and len(column.inputs[0].shape) == 1
    if was_stood_up and column.place is call.place:
        return True
    return column.inputs[:1] == [row] or row.inputs[:1] == [column] or behind(column) is behind(row)
