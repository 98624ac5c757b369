"""Which line of the user's program is behind a call, and which line brings about a change."""

from __future__ import annotations

import dis
import os
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from tinytorch.core.watching import pauses

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_ONLOOKERS = tuple(os.path.join(_OURS, name, "") for name in ("course", "viz"))
_LIBRARIES = (_OURS, "<frozen", *[sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib")])
_USER, _LIBRARY, _ONLOOKER = range(3)
_MOST_LINES = 20_000  # to follow while waiting for a change


class Place:
    """A line of the user's program. There is one object for each."""

    __slots__ = ("file", "is_in_constructor", "line", "makes", "seen")

    def __init__(self, file: str, line: int, is_in_constructor: bool = False) -> None:
        self.file, self.line, self.is_in_constructor = file, line, is_in_constructor
        self.seen: dict[str, int] = {}  # how often each operation was called here, lately
        self.makes: set[str] = set()  # the kinds of layer that are made here, as arguments of a container


@dataclass
class _Mention:
    """Where some code looks up a name, and how many layers have been traced to that."""

    line: int
    column: int
    uses: int = 0


class Places:
    def __init__(self) -> None:
        self._owners: dict[str, int] = {}
        self._by_line: dict[tuple[str, int], Place] = {}
        # By id, as hashing code is slow. Each entry holds its code, so that the id stays taken.
        self._by_position: dict[tuple[int, int], tuple[Place, CodeType]] = {}
        self._mentions: dict[CodeType, dict[str, list[_Mention]]] = {}

    def behind(self, frame: FrameType | None) -> tuple[Place | None, str]:
        """The user's line, and the library function that it called, such as "state_dict".

        The place is None for what our own pictures and checks do, which is no part of the user's program.
        """
        through = ""
        while frame is not None and not pauses:
            code = frame.f_code
            if known := self._by_position.get((id(code), frame.f_lasti)):
                return known[0], through
            owner = self._owners.get(code.co_filename)
            if owner is None:
                owner = self._owner_of(code.co_filename)
            if owner == _ONLOOKER:
                break
            if owner == _USER:
                place = self.at(frame, frame.f_lineno)
                self._by_position[id(code), frame.f_lasti] = place, code
                return place, through
            through, frame = code.co_name, frame.f_back
        return None, through

    def at(self, frame: FrameType, line: int) -> Place:
        place = Place(frame.f_code.co_filename, line, "__init__" in frame.f_code.co_qualname)
        return self._by_line.setdefault((place.file, line), place)

    def of_argument(self, frame: FrameType | None, kind: str) -> Place | None:
        """The line of one layer in a call that the user is making, as in a Sequential of many lines."""
        while frame is not None and not self.is_users(frame):
            frame = frame.f_back
        if frame is None:
            return None
        code = frame.f_code
        if code not in self._mentions:
            self._mentions[code] = _mentions_in(code)
        if not (mentions := self._mentions[code].get(kind)):
            return None
        first, last, start, end = next(islice(code.co_positions(), frame.f_lasti // 2, None))
        inside = [
            each
            for each in mentions
            if (first or 0, start or 0) <= (each.line, each.column) < (last or 0, end or 0)
        ]
        if not inside:
            return None
        mention = min(inside, key=lambda each: each.uses)  # layers of one kind are taken in their order
        mention.uses += 1
        place = self.at(frame, mention.line)
        place.makes.add(kind)
        return place

    def count_afresh(self) -> None:
        for place in self._by_line.values():
            place.seen.clear()

    def is_users(self, frame: FrameType) -> bool:
        return self.is_users_file(frame.f_code.co_filename)

    def is_users_file(self, file: str) -> bool:
        return (self._owners[file] if file in self._owners else self._owner_of(file)) == _USER

    def _owner_of(self, file: str) -> int:
        is_library = file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file
        self._owners[file] = _ONLOOKER if file.startswith(_ONLOOKERS) else _LIBRARY if is_library else _USER
        return self._owners[file]


def _mentions_in(code: CodeType) -> dict[str, list[_Mention]]:
    found: dict[str, list[_Mention]] = {}
    for step in dis.get_instructions(code):
        at = step.positions
        if step.opcode in dis.hasname and at and at.lineno and at.col_offset is not None:
            found.setdefault(step.argval, []).append(_Mention(at.lineno, at.col_offset))
    return found


class LineFinder:
    """Follows the program line by line for a short while, to see which line changes something.

    Appending to a list and stepping a scheduler call no tensor code, so no hook of an engine reports them.
    """

    def __init__(self, places: Places) -> None:
        self._places = places
        self._wanted: tuple[Callable[[], object], object, Callable[[Place], None]] | None = None
        self._last: Place | None = None
        self._left = 0
        self._method: tuple[str, Callable[[Place], None]] | None = None

    def find(self, measure: Callable[[], object], found: Callable[[Place], None]) -> bool:
        """Call `found` with the line after which `measure()` differs. False if we cannot look now."""
        if sys.gettrace() is not None:  # a debugger's, or our own
            return False
        self._wanted, self._last, self._left = (measure, measure(), found), None, _MOST_LINES
        frame: FrameType | None = sys._getframe()
        while frame is not None:
            if self._places.is_users(frame):
                frame.f_trace = self._on_line
                self._last = self._last or self._places.at(frame, frame.f_lineno)
            frame = frame.f_back
        sys.settrace(self._on_call)
        return True

    def find_call(self, name: str, found: Callable[[Place], None]) -> None:
        """Call `found` with the next line that calls a library's method of this name."""
        if sys.gettrace() is None:
            self._method, self._left = (name, found), 10 * _MOST_LINES
            sys.settrace(self._on_call)

    def stop(self) -> None:
        self._wanted = self._method = None
        if sys.gettrace() == self._on_call:
            sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, value: object) -> Any:
        if self._method is None:
            return self._on_line if self._places.is_users(frame) else None
        (name, found), caller = self._method, frame.f_back
        self._left -= 1
        if frame.f_code.co_name == name and caller is not None and self._places.is_users(caller):
            self._left = 0
            found(self._places.at(caller, caller.f_lineno))
        if self._left <= 0:
            self.stop()
        return None

    def _on_line(self, frame: FrameType, event: str, value: object) -> Any:
        if self._wanted is None:
            return None
        measure, before, found = self._wanted
        self._left -= 1
        try:
            if measure() != before and self._last is not None:
                self._left = 0
                found(self._last)
        except Exception:  # it would surface in the user's own line
            self._left = 0
        if self._left <= 0:
            self.stop()
        running = frame.f_back if event == "return" else frame
        if running is not None and self._places.is_users(running):
            self._last = self._places.at(running, running.f_lineno)
        return self._on_line
