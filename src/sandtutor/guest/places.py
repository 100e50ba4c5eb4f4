"""Finds the learner's frames in stacks and tracebacks, among ours and those of libraries."""

from __future__ import annotations

import os
import sys
from collections import deque
from types import FrameType, TracebackType

Place = tuple[str, int, str]  # file, line, function

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep  # The fork server's frames lie below ours.
_MAX_FRAMES = 100


class Places:
    """Turns frames into places (file, line, function). The learner's frames have a file in `folder`."""

    folder = ""  # The work folder, once there is one.

    def relative(self, path: object) -> str | None:
        """The path relative to the work folder, or None if it is not in there."""
        inside = isinstance(path, str) and path.startswith(self.folder + os.sep)
        return str(path)[len(self.folder) + 1 :] if inside else None

    def now(self) -> list[Place]:
        """The learner's innermost frames on this thread's stack, innermost first."""
        found: list[Place] = []
        frame: FrameType | None = sys._getframe()
        while frame and len(found) < _MAX_FRAMES:
            self._add(found, frame, frame.f_lineno)
            frame = frame.f_back
        return found

    def of(self, traceback: TracebackType | None) -> list[Place]:
        """The learner's innermost frames in a traceback, innermost first."""
        found: list[Place] = []
        for entry in reversed(last_entries(traceback)):
            self._add(found, entry.tb_frame, entry.tb_lineno)
        return found[:_MAX_FRAMES]

    def _add(self, found: list[Place], frame: FrameType, line: int | None) -> None:
        if (file := self.relative(frame.f_code.co_filename)) and line:
            found.append((file[:250], line, frame.f_code.co_name[:100]))


def hide_our_frames(error: BaseException) -> None:
    """Remove this package's frames from the traceback of `error` and of the exceptions linked to it."""
    pending = [error]
    seen: set[int] = set()
    while pending and len(seen) < _MAX_FRAMES:
        error = pending.pop()
        if id(error) not in seen:
            seen.add(id(error))
            error.__traceback__ = _without_our_frames(error.__traceback__)
            pending += [linked for linked in (error.__cause__, error.__context__) if linked is not None]
            if isinstance(error, BaseExceptionGroup):
                pending += error.exceptions


def _without_our_frames(first: TracebackType | None) -> TracebackType | None:
    following = None
    for entry in reversed(last_entries(first)):
        if not entry.tb_frame.f_code.co_filename.startswith(_OUR_FOLDER):
            if entry.tb_next is not following:
                entry.tb_next = following
            following = entry
    return following


def last_entries(entry: TracebackType | None) -> deque[TracebackType]:
    """The end of a traceback. It may have half a million entries, and Python prints only a thousand."""
    tail: deque[TracebackType] = deque(maxlen=2000)
    while entry:
        tail.append(entry)
        entry = entry.tb_next
    return tail
