"""Tools around training. `utils.data` feeds a model with batches."""

from typing import TYPE_CHECKING

from tinytorch.core.missing import missing_attribute
from tinytorch.utils import data, hooks

__all__ = ["data", "hooks"]

if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> object:
        raise missing_attribute(__name__, name)
