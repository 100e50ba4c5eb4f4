"""Tells the learner's frames from ours and from those of libraries."""

from __future__ import annotations

import os
import sys
from types import FrameType, TracebackType

Place = tuple[str, int, str]  # file, line, function

_OURS = os.path.dirname(__file__) + os.sep
_MOST = 100


class Places:
    folder = ""  # The work folder, once there is one.

    def relative(self, path: object) -> str | None:
        inside = isinstance(path, str) and path.startswith(self.folder + os.sep)
        return str(path)[len(self.folder) + 1 :] if inside else None

    def now(self) -> list[Place]:
        """The learner's innermost frames on this thread's stack, innermost first."""
        found: list[Place] = []
        frame: FrameType | None = sys._getframe()
        while frame and len(found) < _MOST:
            self._add(found, frame, frame.f_lineno)
            frame = frame.f_back
        return found

    def of(self, traceback: TracebackType | None) -> list[Place]:
        """The same, from a traceback, which may be a million entries long."""
        tail: list[TracebackType] = []
        while traceback:
            if len(tail) == 20 * _MOST:
                del tail[: 10 * _MOST]
            tail.append(traceback)
            traceback = traceback.tb_next
        found: list[Place] = []
        for entry in reversed(tail):
            self._add(found, entry.tb_frame, entry.tb_lineno)
        return found[:_MOST]

    def _add(self, found: list[Place], frame: FrameType, line: int | None) -> None:
        if (file := self.relative(frame.f_code.co_filename)) and line:
            found.append((file[:250], line, frame.f_code.co_name[:100]))


def hide_our_frames(error: BaseException) -> None:
    """Cut this package out of the traceback of `error`, and of the exceptions that it carries."""
    pending = [error]
    seen: set[int] = set()
    while pending and len(seen) < _MOST:
        error = pending.pop()
        if id(error) not in seen:
            seen.add(id(error))
            error.__traceback__ = _without_ours(error.__traceback__)
            pending += [linked for linked in (error.__cause__, error.__context__) if linked is not None]
            if isinstance(error, BaseExceptionGroup):
                pending += error.exceptions


def _without_ours(first: TracebackType | None) -> TracebackType | None:
    while first and _is_ours(first):
        first = first.tb_next
    entry = first
    for _ in range(20 * _MOST):  # Python prints no more than the last thousand.
        if entry is None:
            break
        while entry.tb_next and _is_ours(entry.tb_next):
            entry.tb_next = entry.tb_next.tb_next
        entry = entry.tb_next
    return first


def _is_ours(entry: TracebackType) -> bool:
    return entry.tb_frame.f_code.co_filename.startswith(_OURS)
