"""What a check tells the student, and a grader."""

from dataclasses import dataclass
from typing import Literal

from tinytorch.course.kit.html import AMBER, GREEN, GREY, callout, image, prose
from tinytorch.viz import Picture

# Saved notebooks are read for these headings, to tell how far a student has come.
_LOOKS = {"right": ("✓ Right.", GREEN), "wrong": ("✗ Not yet.", AMBER), "untried": ("○ Your turn.", GREY)}


@dataclass(frozen=True, repr=False)
class Verdict:
    """True only if the answer is right."""

    status: Literal["right", "wrong", "untried"]
    message: str
    picture: Picture | None = None

    def __bool__(self) -> bool:
        return self.status == "right"

    def assert_right(self) -> None:
        """For nbgrader, Otter or pytest: raise AssertionError unless the answer is right."""
        if not self:
            raise AssertionError(repr(self))

    def __repr__(self) -> str:
        return f"{_LOOKS[self.status][0]} {self.message}"

    def _repr_html_(self) -> str:
        heading, colour = _LOOKS[self.status]
        picture = image(self.picture) if self.picture else ""
        return callout(f"<b>{heading}</b> {prose(self.message)}{picture}", colour)


class Wrong(Exception):
    """The answer is wrong, and the message says how."""

    def __init__(self, message: str, picture: Picture | None = None) -> None:
        super().__init__(message)
        self.picture = picture


class Untried(Exception):
    """The cell is still as we wrote it: a blank not filled in, or the bug not yet touched."""
