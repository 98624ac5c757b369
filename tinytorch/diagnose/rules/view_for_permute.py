"""`view` is given the sizes in another order. It moves no values, so the dimensions get mixed up."""

import math

from tinytorch.diagnose.rule import Case, Rule, behind, operation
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
_KEEPS_CHANNELS = names.COPIES | names.ACTIVATIONS | names.DROPOUTS | names.spelled(
    "relu_ batch_norm max_pool1d max_pool2d avg_pool1d avg_pool2d"
)  # fmt: skip
_USES_DIMENSIONS = names.spelled("getitem sum mean max amax argmax cumsum matmul")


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
                    self._look(call, user, backward.calls)
                seen.add(call)

    def _look(self, view: Call, user: Call, calls: list[Call]) -> None:
        source = view.inputs[0]
        old, new = (tuple(size for size in call.shape if size > 1) for call in (source, view))
        # Numbers that were just drawn, counted off or laid out mean nothing by their dimensions,
        if source.name in ("leaf", "arange", "view", "reshape") or old == new:
            return
        # unless the program goes by these dimensions elsewhere, as to work out the targets.
        if source.name == "randn" and not any(
            call.name in _USES_DIMENSIONS and call.inputs[:1] == [source] and call.shape for call in calls
        ):
            return
        if sorted(old) == sorted(new):
            if _cuts_rows(source, view):
                return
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
        elif _puts_channels_last(source, view, user):
            order = ", ".join(map(str, [0, *range(2, len(source.shape)), 1]))
            fix = f"Call .permute({order}) first, and then .reshape(...)."
        else:
            return
        self.report(
            Case(
                view.place,
                [user.place],
                f"{view.name} keeps the values in their old order, so it cannot swap dimensions.",
                f"It turned {list(source.shape)} into {list(view.shape)}, and {operation(user)} then read"
                " values that do not belong together.",
                fix,
            )
        )


def _order(old: tuple[int, ...], new: tuple[int, ...]) -> list[int]:
    order: list[int] = []
    for size in new:
        order.append(next(dim for dim, each in enumerate(old) if each == size and dim not in order))
    return order


def _cuts_rows(source: Call, view: Call) -> bool:
    """Each row of a result is cut into pieces, which by chance are as long as there are rows."""
    rank = len(view.shape)
    if not source.requires_grad or len(source.shape) != rank or source.shape[:-2] != view.shape[:-2]:
        return False
    if rank > 2 and behind(source, _KEEPS_CHANNELS).name != "linear":
        return False  # only a linear layer's features can be grouped at will
    sizes = view.option(1, "shape", -1)  # they are known only for a sampled call
    count = sizes[-2] if isinstance(sizes, tuple) else view.option(rank - 1, "shape", -1)
    return count == -1 and source.shape[-1] % view.shape[-1] == 0


def _puts_channels_last(source: Call, view: Call, user: Call) -> bool:
    """A convolution's channels are asked for as the last dimension, and are then read as features."""
    if not behind(source, _KEEPS_CHANNELS).name.startswith("conv") or len(source.shape) < 3:
        return False
    channels, places = source.shape[1], source.shape[2:]
    # Rows or whole maps may be as long as there are channels, and then it is those that were asked for.
    is_ambiguous = math.prod(places) == 1 or any(
        channels == math.prod(places[at:]) for at in range(len(places))
    )
    reads_last = user.name in ("linear", "sequence_layer") or (
        user.name in names.LOSSES and len(view.shape) == 2
    )
    return view.shape[-1] == channels > 1 and reads_last and not is_ambiguous


def _moves_heads(whole: tuple[int, ...], split: tuple[int, ...]) -> bool:
    """(batch, time, width) against (batch, heads, time, width / heads)."""
    return len(whole) == 3 and len(split) == 4 and whole[:2] == (split[0], split[2]) and split[1] != split[2]
