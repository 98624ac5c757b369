"""Quicker twins for the few formulas that training spends its time in.

The formula in tensor code is the definition. Its twin, a *kernel* kept under the name `_kernels`, does the
same on bare arrays, and may return None to leave a case to the formula. A test holds each pair equal.

Arrays have no history. So whenever a derivative is itself being recorded, the formula does the work.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from tinytorch.core.arrays import LARGE, quietly
from tinytorch.core.grad_mode import mode
from tinytorch.core.source import Line, user_line
from tinytorch.graph.cuts import note_cut
from tinytorch.graph.engine import backward_steps
from tinytorch.graph.node import JointNode, Node, edge_to, node_of, should_record
from tinytorch.graph.saved import Saved
from tinytorch.graph.tensor_base import TensorBase, wrap

if TYPE_CHECKING:
    from tinytorch.graph.node import Gradients
    from tinytorch.tensors.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])


def fused(kernel: Callable[..., Any]) -> Callable[[F], F]:
    """Let `kernel` stand in for a formula, except where arrays will not do: for a graph, and for halves."""

    def with_twin(formula: F) -> F:
        @functools.wraps(formula)
        def either(first: Tensor, *others: Any) -> Any:
            if first._array.itemsize > 2 and not (mode.recording and should_record(first, *others)):
                arrays = [first._array]
                for value in others:  # this runs so often that a comprehension's extra call would show
                    arrays.append(value._array if isinstance(value, TensorBase) else value)
                if (values := quietly(kernel, *arrays)) is not None:
                    result = wrap(values, first._device)
                    result._cut = first._cut
                    return note_cut(result, (first, *others)) if mode.off_at else result
            return formula(first, *others)

        return cast(F, either)

    return with_twin


def fused_op(label: str, kernel: Callable[..., Any], unsaved: int | None = None) -> Callable[[F], F]:
    """Let `kernel` stand in for a whole operation, which then leaves one node where it would leave many.

    The kernel returns its result, or a tuple of them, and a function for the backward pass. That gets the
    gradient of each result, and then the arguments again. It returns the arguments' gradients in order, each
    as a function that is called only if it is wanted. It may keep anything but a result, which the user is
    free to overwrite. All tensors are saved, except one at position `unsaved` that no gradient depends on.
    """

    def with_twin(formula: F) -> F:
        @functools.wraps(formula)
        def either(first: Tensor, *others: Any) -> Any:
            arguments = (first, *others)
            found = quietly(kernel, *_bare(arguments)) if _are_plain(first, others) else None
            if found is None:
                return formula(*arguments)
            values, backward = found
            results = tuple(map(first._new, _several(values)))
            if should_record(*arguments):
                node = FusedNode(label, user_line())
                node.remember(formula, backward, arguments, unsaved)
                for output, result in enumerate(results):
                    node.attach(result, output)
            else:
                for result in results:
                    note_cut(result, arguments)
            return results if isinstance(values, tuple) else results[0]

        return cast(F, either)

    return with_twin


class FusedNode(JointNode):
    """Stands for all the nodes that a formula would have recorded."""

    __slots__ = ("arguments", "backward", "formula", "positions")

    def remember(
        self, formula: Callable[..., Any], backward: Any, arguments: Sequence[Any], unsaved: int | None
    ) -> None:
        self.formula, self.backward, self.arguments = formula, backward, list(arguments)
        self.positions = [at for at, value in enumerate(arguments) if isinstance(value, TensorBase)]
        self.connect([arguments[at] for at in self.positions])
        for at in self.positions:
            if at != unsaved:
                self.arguments[at] = Saved(arguments[at], self)
                self.saved += (self.arguments[at],)

    def run(self, grads: Gradients, wanted: Container[Node | None]) -> Gradients:
        self.check_saved()
        some = next((grad for grad in grads if grad is not None), None)
        if some is None:
            return [None] * len(self.edges)
        arguments = [value.unpack() if isinstance(value, Saved) else value for value in self.arguments]
        asked = [at for at, edge in zip(self.positions, self.edges, strict=True) if edge.node in wanted]
        complete = [
            some._new(np.zeros(shape, kind)) if grad is None else grad
            for grad, (shape, kind, _) in zip(grads, self.results, strict=True)
        ]
        if mode.recording:
            found = self._by_formula(complete, arguments, asked)
        else:
            gradients = quietly(self.backward, *_bare(complete), *_bare(arguments))
            found = {at: some._new(quietly(gradients[at])) for at in asked}
        return [found.get(at) for at in self.positions]

    def _by_formula(self, grads: list[Tensor], arguments: list[Any], asked: list[int]) -> dict[int, Any]:
        """Record the formula after all, and send the gradients back through it as far as its arguments."""
        for at in asked:  # a node of its own for each, since one argument may be computed from another
            arguments[at] = arguments[at].view_as(arguments[at])
        ends = {node: at for at in asked if (node := node_of(arguments[at]))}
        roots = list(zip(map(edge_to, _several(self.formula(*arguments))), grads, strict=True))
        return {ends[node]: got[0] for node, got, _ in backward_steps(roots, None, ends) if node in ends}

    def free(self, line: Line) -> None:
        super().free(line)
        self.backward, self.arguments = None, []


def _are_plain(first: Tensor, others: Sequence[Any]) -> bool:
    """Kernels need not think of halves, empty or huge tensors, or of mixed dtypes and devices."""
    kind = first._array.dtype
    return kind.char in "fd" and all(
        value._array.dtype == kind and value._device is first._device and 0 < value._array.size < LARGE
        for value in (first, *others)
        if isinstance(value, TensorBase)
    )


def _bare(values: Sequence[Any]) -> list[Any]:
    return [value._array if isinstance(value, TensorBase) else value for value in values]


def _several(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)
