"""`view` is given the sizes in another order. It moves no values, so the dimensions get mixed up."""

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.records import Backward, Call

_READS_DIMENSIONS = names.PRODUCTS | {
    "sequence_layer",
    "cross_entropy",
    "nll_loss",
    "scaled_dot_product_attention",
}
_KEEPS_DIMENSIONS = names.COPIES | names.PARTS | names.ACTIVATIONS | names.DROPOUTS | names.CUTS | {
    "stack", "unsqueeze", "div", "mul", "sub", "add", "batch_norm", "layer_norm", "pad", "log_softmax",
}  # fmt: skip


class ViewForPermute(Rule):
    kind, lesson = "view-for-permute", 3

    def on_sampled_backward(self, backward: Backward) -> None:
        seen: set[Call] = set()
        for user in backward.calls:
            if user.name not in _READS_DIMENSIONS or not user.inputs or not user.requires_grad:
                continue
            for call in user.inputs[0].ancestry(
                lambda each: each.name in _KEEPS_DIMENSIONS and each not in seen
            ):
                if call.name in ("view", "reshape") and call.inputs and call not in seen:
                    self._look(call, user)
                seen.add(call)

    def _look(self, view: Call, user: Call) -> None:
        source = view.inputs[0]
        old, new = (tuple(size for size in call.shape if size > 1) for call in (source, view))
        # Numbers that were just drawn, counted off or laid out mean nothing by their dimensions.
        if source.name in ("leaf", "randn", "arange", "view", "reshape") or old == new:
            return
        if sorted(old) == sorted(new):
            fix = (
                f"Use .permute({', '.join(map(str, _order(source.shape, view.shape)))})."
                if len(source.shape) == len(view.shape)
                else "Use .permute(...), which moves dimensions."
            )
        elif source.requires_grad and _moves_heads(old, new):
            fix = f"Use .view({old[0]}, {old[1]}, {new[1]}, {new[3]}), and then .transpose(1, 2)."
        elif (
            source.requires_grad
            and _moves_heads(new, old)
            and source.name in ("matmul", "scaled_dot_product_attention")
        ):
            fix = "Call .transpose(1, 2) first, and then .reshape(...)."
        else:
            return
        self.report(
            Case(
                view.place,
                [user.place],
                f"{view.name} keeps the values in their old order, so it cannot swap dimensions.",
                f"It turned {list(source.shape)} into {list(view.shape)}, and {user.name} then read values"
                " that do not belong together.",
                fix,
            )
        )


def _order(old: tuple[int, ...], new: tuple[int, ...]) -> list[int]:
    order: list[int] = []
    for size in new:
        order.append(next(dim for dim, each in enumerate(old) if each == size and dim not in order))
    return order


def _moves_heads(whole: tuple[int, ...], split: tuple[int, ...]) -> bool:
    """(batch, time, width) against (batch, heads, time, width / heads)."""
    return len(whole) == 3 and len(split) == 4 and whole[:2] == (split[0], split[2]) and split[1] != split[2]
