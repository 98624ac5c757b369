"""A sequence layer takes dimension 0 for time, and is given a batch there, or the other way round."""

from tinytorch.diagnose.rule import Case, Rule
from tinytorch.observe.watch import names
from tinytorch.observe.watch.places import Place
from tinytorch.observe.watch.records import Backward, Call

# These leave the first two dimensions as they are, if the shapes agree.
_IN_STEP = names.ACTIVATIONS | names.DROPOUTS | names.COPIES | {
    "linear", "layer_norm", "embedding", "one_hot", "add", "add_", "sub", "mul", "div",
    "unsqueeze", "view", "reshape", "getitem", "sequence_layer",
}  # fmt: skip
_READERS = names.PRODUCTS | names.LOSSES - {"kl_div"}


class BatchFirst(Rule):
    kind, lesson = "batch-first", 22

    def on_sampled_backward(self, backward: Backward) -> None:
        for call in backward.calls:
            if (
                call.name == "sequence_layer"
                and _time_dim(call) == 0
                and len(call.shape) == 3
                and call.inputs
            ):
                given = call.inputs[0]
                if (
                    len(given.shape) == 3
                    and given.shape[1] > 1
                    and any(_is_a_batch(each) for each in _in_step(given))
                ):
                    self.report(
                        _case(
                            call,
                            None,
                            f"Dimension 0 of its input holds {given.shape[0]} samples that were drawn for a"
                            " batch.",
                        )
                    )
            elif call.requires_grad and call.inputs and (dim := _summarised_dim(call)) is not None:
                layer = next(
                    (each for each in _in_step(call.inputs[0]) if each.name == "sequence_layer"), None
                )
                if (
                    layer
                    and layer.inputs
                    and _time_dim(layer) == 1 - dim
                    and layer.inputs[0].shape[:2] == layer.shape[:2]
                    and _stands_for_the_sequences(call, layer, backward.calls)
                ):
                    self.report(
                        _case(
                            layer,
                            call,
                            f"Later, {call.name if call.name != 'getitem' else 'indexing'} treats dimension"
                            f" {dim}, of size {layer.shape[dim]}, as time.",
                        )
                    )


def _time_dim(layer: Call) -> int | None:
    batch_first = layer.option(-1, "batch_first")
    return None if batch_first is None else int(batch_first)


def _in_step(call: Call) -> list[Call]:
    """The calls behind this one whose first two dimensions mean what its own do."""
    sizes = call.shape[:2]
    found = call.ancestry(
        lambda each: each.name in _IN_STEP and each.shape[:2] == sizes and not _is_a_batch(each)
    )
    return [each for each in found if each.shape[:2] == sizes]


def _is_a_batch(call: Call) -> bool:
    """A DataLoader stacked it, or its rows were picked by a tensor of indices."""
    if call.through == "__next__":
        return call.shape[0] > 1 and (
            call.name == "stack" or (call.name == "getitem" and len(call.inputs) == 2)
        )
    is_picked = call.name == "getitem" and len(call.inputs) == 2 and call.option(1, "index") == "other"
    return (
        is_picked
        and len(call.inputs[1].shape) == 1
        and not call.inputs[0].requires_grad
        and _is_shuffled(call.inputs[1])
    )


def _is_shuffled(indices: Call) -> bool:
    return any(
        each.name in ("randperm", "randint")
        for each in indices.ancestry(lambda each: each.name in names.PARTS)
    )


def _summarised_dim(call: Call) -> int | None:
    """0 or 1, if this takes the last step, or the average, along that dimension of a batch of sequences."""
    shape = call.inputs[0].shape
    if len(shape) != 3 or len(call.shape) != 2:
        return None
    dim = None
    if call.name == "getitem":
        index = call.option(1, "index")
        parts = index if isinstance(index, tuple) else (index,)
        dim = next(
            (at for at, part in enumerate(parts[:2]) if type(part) is int and ... not in parts[:at]), None
        )
        if dim is not None and parts[dim] not in (-1, shape[dim] - 1) and (parts[dim] != 0 or dim == 0):
            return None
    elif call.name in ("mean", "sum", "max", "amax"):
        dim = call.option(1, "dim")
    return dim if dim in (0, 1) and shape[dim] > 1 else None


def _stands_for_the_sequences(summary: Call, layer: Call, calls: list[Call]) -> bool:
    """An average over the samples is also taken for a penalty, or on the way to the mean of a loss."""
    if summary.name == "getitem":
        return True
    later = {summary}
    for call in sorted(calls, key=lambda each: each.time):
        if any(input in later for input in call.inputs):
            later.add(call)
        elif (
            call.name == "getitem"
            and call.inputs[:1] == [layer]
            and _summarised_dim(call) == _time_dim(layer)
        ):
            return False  # the last step is taken rightly
    return any(call.name in _READERS or (call.name == "sub" and _has_target(call)) for call in later)


def _has_target(call: Call) -> bool:
    return any(input.shape and not input.requires_grad for input in call.inputs)


def _made_at(call: Call) -> Place | None:
    """The line that made the layer's weights. For a copy, the one that made the module around it."""
    for input in call.inputs[1:]:
        if input.leaf and input.leaf.is_registered:
            return input.leaf.made_at
    layer = call.layer
    while layer is not None and layer.is_built_in and layer.made_at is None:
        layer = layer.parent
    return layer.made_at if layer and layer.is_built_in else None


def _case(layer: Call, user: Call | None, evidence: str) -> Case:
    time = _time_dim(layer)
    return Case(
        layer.place,
        [user.place if user else None, _made_at(layer)],
        f"this layer takes dimension {time} for time, so it mixes different samples, and never sees a"
        " sequence.",
        evidence,
        (
            "With batch_first=True, the last step is output[:, -1]."
            if time
            else "Make the layer with batch_first=True."
        ),
        layer.layer and layer.layer.model,
    )
