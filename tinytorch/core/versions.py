"""Counting writes. This is how backward can tell that a value it saved has been overwritten."""

from __future__ import annotations

from tinytorch.core.grad_mode import mode
from tinytorch.core.source import Line, user_line


class VersionCounter:
    """Shared by a tensor, its views and its `detach()`. Not by its `.data`, which is why that is unsafe."""

    __slots__ = ("is_inference", "version", "was_saved", "written_at")

    def __init__(self) -> None:
        self.version = 0
        self.written_at: Line | None = None
        self.was_saved = False  # by some node, since the last recorded write
        self.is_inference = mode.inference  # if so, it may be written to only in inference mode

    def bump(self, line: Line | None = None) -> None:
        if self.is_inference and not mode.inference:
            raise RuntimeError(
                "Inplace update to inference tensor outside InferenceMode is not allowed. "
                "Write to a .clone() of it instead."
            )
        self.version += 1
        self.written_at = line or user_line()
