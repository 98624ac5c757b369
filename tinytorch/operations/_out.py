"""The `out=` argument. The operation runs as usual, and its result is then copied into `out`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from tinytorch.core.source import warn
from tinytorch.graph.node import should_record
from tinytorch.graph.tensor_base import TensorBase

# The operations in these files may convert their result for `out=`, and may write it over an input.
_ELEMENTWISE_FAMILIES = ("arithmetic", "comparison", "math", "where")


def written_to(out: Any, result: Any, function: Callable[..., Any], inputs: list[Any]) -> Any:
    """Copy what `function` made of `inputs` into `out`, unless PyTorch would refuse to."""
    name = function.__name__
    if isinstance(result, tuple) and isinstance(out, tuple | list):
        return type(result)(*[written_to(*pair, function, inputs) for pair in zip(out, result, strict=True)])
    if not isinstance(out, TensorBase) or not isinstance(result, TensorBase) or name.endswith("_"):
        raise TypeError(f"{name}() cannot write its result to out={type(out).__name__}.")
    if should_record(out, result):
        raise RuntimeError(
            f"{name}(): functions with out=... arguments don't support automatic differentiation, "
            "but one of the arguments requires grad. Leave out= away, and use the result."
        )
    if function.__module__.rpartition(".")[2] not in _ELEMENTWISE_FAMILIES:
        inputs = [
            item for given in inputs for item in (given if isinstance(given, list | tuple) else [given])
        ]
        if any(isinstance(item, TensorBase) and item._counter is out._counter for item in inputs):
            raise RuntimeError(f"unsupported operation: {name}() cannot write to the memory that it reads.")
        if out._array.dtype != result._array.dtype:
            raise RuntimeError(
                f"Expected out tensor to have dtype {result._array.dtype}, not {out._array.dtype}."
            )
    if out._array.size and out._array.shape != result._array.shape:
        warn(f"An output with one or more elements was resized, to {list(result._array.shape)}.")
    return cast(Any, out)._receive(result)
