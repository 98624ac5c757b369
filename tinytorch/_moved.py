"""Where release 0.1 kept things. Its pickles name these files, so each has a stand-in that leads on."""

from __future__ import annotations

import operator
import sys
from types import ModuleType
from typing import Any

import tinytorch

_FILES = [
    "tensors.arithmetic", "tensors.comparison", "tensors.contraction", "tensors.conversion",
    "tensors.functions", "tensors.gathering", "tensors.in_place", "tensors.indexing", "tensors.joining",
    "tensors.ordering", "tensors.overwriting", "tensors.products", "tensors.random_fills",
    "tensors.reductions", "tensors.selection", "tensors.splitting", "tensors.statistics", "tensors.views",
    "viz._picture",
]  # fmt: skip

# Any other name in those files is that of a function of `tinytorch`, or else of a method of `Tensor`.
_RENAMED = {
    "Max": "return_types.max", "Min": "return_types.min", "Median": "return_types.median",
    "Sort": "return_types.sort", "TopK": "return_types.topk", "Picture": "viz.Picture",
    "where_method": "Tensor.where", "split_method": "Tensor.split", "legacy_type": "Tensor.type",
    "cuda": "Tensor.cuda",
}  # fmt: skip


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        path = name if name in tinytorch.__all__ else f"Tensor.{name}"
        return operator.attrgetter(_RENAMED.get(name, path))(tinytorch)


def leave_stand_ins() -> None:
    for file in _FILES:
        sys.modules[f"tinytorch.{file}"] = _StandIn(f"tinytorch.{file}")
