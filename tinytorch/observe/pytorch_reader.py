"""Reading real PyTorch, without patching it. Each method is described in `Reader`.

Names with an underscore are private there. Where one is missing, that detail is left out.
"""

import functools
import gc
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from tinytorch.core.source import Line
from tinytorch.observe.reader import End, Gradients, Handle, Held, OnStep, Tensor
from tinytorch.observe.records import State
from tinytorch.observe.values import Array, Shape

MADE_AT, FREED_AT = "tinytorch.made_at", "tinytorch.freed_at"  # keys of a node's `metadata`
_roles: dict[type, list[str]] = {}  # what each class of node may save


class PyTorchReader:
    def __init__(self, library: Any) -> None:
        self.library = library

    def array(self, tensor: Tensor) -> Array:
        plain = tensor.detach().to_dense().cpu()
        if plain.is_complex():
            raise NotImplementedError("Complex tensors cannot be shown. Use torch.view_as_real(...).")
        is_unknown_to_numpy = plain.is_floating_point() and plain.element_size() < 4
        array: Array = (plain.float() if is_unknown_to_numpy else plain).numpy(force=True)
        return array

    def memory(self, tensor: Tensor) -> Hashable:
        try:
            return tensor.untyped_storage().data_ptr() or id(tensor)
        except (RuntimeError, NotImplementedError):  # it has no storage of the usual kind
            return id(tensor)

    def end(self, tensor: Tensor) -> End:
        if tensor.grad_fn is not None or not tensor.requires_grad:
            return tensor.grad_fn, tensor.output_nr
        with self.library.inference_mode(False), self.library.enable_grad():
            return self.library.autograd.graph.get_gradient_edge(tensor).node, 0

    def edges(self, node: Handle) -> Sequence[End]:
        edges: Sequence[End] = node.next_functions
        return edges

    def leaf(self, node: Handle) -> Tensor | None:
        return node.variable if type(node).__name__ == "AccumulateGrad" else None

    def label(self, node: Handle) -> str:
        return str(node.name()).removeprefix("torch::autograd::")

    def clock(self, node: Handle) -> int:
        return int(node._sequence_nr()) if hasattr(node, "_sequence_nr") else 0

    def shapes(self, node: Handle) -> list[Shape]:
        return [tuple(each.shape) for each in getattr(node, "_input_metadata", ())]

    def held(self, node: Handle) -> list[Held]:
        found = []
        for role in _saved_roles(node):
            try:
                raws = getattr(node, f"_raw_saved_{role}")
            except RuntimeError:  # a whole list has been freed
                found.append(Held(_plain_role(role), "freed"))
                continue
            raws = raws if isinstance(raws, tuple) else (raws,)
            if any(getattr(raw, "unpack_hook", None) for raw in raws):
                continue  # reading it would run that hook, which for a checkpoint is a forward pass
            state = _state(node, role)
            if state == "freed":
                found.append(Held(_plain_role(role), state))
                continue
            tensors = [getattr(raw, "data", None) for raw in raws]
            found += [
                Held(_plain_role(role), state, each, self.memory(each), tuple(each.shape), role == "result")
                for each in tensors
                if each is not None and (state == "live" or len(tensors) == 1)
            ]
            if state == "stale" and len(tensors) > 1:  # it does not say which of them
                found.append(Held("", state))
        return found

    def lines(self, node: Handle) -> tuple[Line | None, Line | None]:
        return node.metadata.get(MADE_AT), node.metadata.get(FREED_AT)

    def cut_behind(self, tensor: Tensor) -> str:
        return ""

    def has_hooks(self, node: Handle, result: Tensor | None) -> bool:
        return bool(getattr(result, "_backward_hooks", None))

    def rule(self, node: Handle, position: int, name_of: Callable[[Held], str]) -> str:
        return ""  # its formulas are compiled

    def probe(self, node: Handle, grad: Tensor) -> Gradients | None:
        if not callable(node) or any(_is_packed(node, role) for role in _saved_roles(node)):
            return None
        try:
            sent = node(grad)
        except RuntimeError:
            return None
        return sent if isinstance(sent, tuple) else (sent,)

    def seed(self, root: Tensor, gradient: Tensor | None) -> Tensor:
        stand_in = root.detach().requires_grad_(root.requires_grad)  # so that PyTorch's own checks run
        if not root.requires_grad:
            stand_in.backward(gradient)
        return self.library.autograd.grad(stand_in, stand_in, gradient)[0]

    def rehearse(self, root: Tensor, seed: Tensor, nodes: Iterable[Handle], on_step: OnStep) -> None:
        def report(node: Handle, outgoing: Gradients, incoming: Gradients) -> None:
            on_step(node, incoming, outgoing)

        autograd, leaves = self.library.autograd, []
        with ExitStack() as undo:
            for node in nodes:
                if self.label(node) == "CheckpointFunctionBackward":
                    raise NotImplementedError("A checkpoint can be rehearsed only with use_reentrant=False.")
                if self.leaf(node) is not None:
                    leaves.append(node)
                else:
                    undo.callback(node.register_hook(functools.partial(report, node)).remove)
            for tensor in self._retaining():  # `autograd.grad` spares the leaves' `.grad`, but not theirs
                undo.callback(setattr, tensor, "grad", tensor.grad)
            ends = [autograd.graph.GradientEdge(leaf, 0) for leaf in leaves]
            # Given a gradient, PyTorch first imports SymPy, which takes a second.
            start = None if seed.numel() == 1 and seed.item() == 1 else seed
            grads = autograd.grad(root, ends, start, retain_graph=True, allow_unused=True)
        for leaf, grad in zip(leaves, grads, strict=True):
            on_step(leaf, [grad], [])

    def _retaining(self) -> list[Tensor]:
        """Every tensor that called `retain_grad()`. A node does not say, so we look through all objects."""
        kinds = [self.library.Tensor]
        for kind in kinds:  # the list grows as we go
            kinds += kind.__subclasses__()
        known = set(kinds)
        return [each for each in gc.get_objects() if type(each) in known and each.retains_grad]

    def streams_restored(self) -> AbstractContextManager[object]:
        cuda = self.library.cuda
        gpus = range(cuda.device_count()) if cuda.is_initialized() else []
        context: AbstractContextManager[object] = self.library.random.fork_rng(gpus)
        return context

    def record_lines(self) -> Callable[[], None]:
        from tinytorch.observe.pytorch_lines import start

        return start(self)


def _saved_roles(node: Handle) -> list[str]:
    if (kind := type(node)) not in _roles:
        _roles[kind] = [
            name.removeprefix("_raw_saved_") for name in dir(kind) if name.startswith("_raw_saved_")
        ]
    return _roles[kind]


def _plain_role(role: str) -> str:
    return {"self": "input", "tensors": ""}.get(role, role)


def _is_packed(node: Handle, role: str) -> bool:
    return getattr(getattr(node, f"_raw_saved_{role}", None), "unpack_hook", None) is not None


def _state(node: Handle, role: str) -> State:
    """PyTorch tells only by refusing to hand the value over."""
    try:
        getattr(node, "saved_tensors" if role == "tensors" and not callable(node) else f"_saved_{role}", None)
    except RuntimeError as error:
        return "freed" if "freed" in str(error) else "stale"
    return "live"
