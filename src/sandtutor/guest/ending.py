"""Ends a program as Python would, without the cost of tearing down the whole interpreter."""

from __future__ import annotations

import atexit
import gc
import sys
from _io import _IOBase
from errno import errorcode
from os import _exit
from types import TracebackType

from . import console
from .channel import Channel
from .places import Places, hide_our_frames
from .tracing import exception_snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# Memory that is freed to make room for reporting a MemoryError. Nothing writes to it, so it costs only
# address space.
_RESERVE_BYTES = 6 << 20
_reserve = [bytes(_RESERVE_BYTES)]


class Ending:
    """Reports a program's uncaught exception, runs what Python runs at exit, and ends the cell."""

    def __init__(self, channel: Channel, places: Places) -> None:
        self._channel = channel
        self._places = places
        self.own_modules: list[str] = []
        self.takes_snapshots = False
        self.is_spent = False  # The cell has run out of memory, so it cannot be reused for another test.

    def exit_code(self, error: BaseException) -> int:
        """Report an exception that the program did not catch, and return the exit code for it."""
        if not isinstance(error, SystemExit):
            self.report(error)
            return 1
        if error.code:
            self._channel.send(
                "Raised", type="SystemExit", message="", frames=self._places.of(error.__traceback__)
            )
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        print(error.code, file=sys.stderr)
        return 1

    def describe(self, error: BaseException, *, retried: bool = False) -> None:
        """Tell the host about an exception, without printing it."""
        self._channel.send("Raised", **self.description(error), retried=retried)

    def description(self, error: BaseException) -> dict[str, object]:
        """The fields of an `execution.reports.Raised` for `error`."""
        frames = self._places.of(error.__traceback__)
        syntax = error if isinstance(error, SyntaxError) else None
        file = syntax and self._places.relative(syntax.filename)
        if syntax and file and isinstance(syntax.lineno, int):
            frames.insert(0, (file, syntax.lineno, "<module>"))
        return {
            "type": type(error).__name__[:100],
            "message": _safe_str(syntax.msg if syntax else error)[:2000],
            "frames": frames,
            "subject": _subject(error)[:250],
            "errno": _errno(error),
            "in_source": bool(file),
            "snapshot": None if file else self._snapshot(error),
        }

    def _snapshot(self, error: BaseException) -> dict[str, object] | None:
        if not self.takes_snapshots or isinstance(error, MemoryError):
            return None
        try:
            return exception_snapshot.capture(error, self._places)
        except Exception:  # The program may have replaced any built-in. Its Result must not depend on this.
            return None

    def report(self, error: BaseException, *, retried: bool = False) -> None:
        """Tell the host about an exception, and print its traceback."""
        _reserve.clear()
        self.is_spent |= isinstance(error, MemoryError)
        self.describe(error, retried=retried)
        self.print_traceback(error)

    def print_traceback(self, error: BaseException) -> None:
        """Print the traceback as Python would, without our own frames."""
        console.flush()
        hide_our_frames(error)
        if isinstance(error, SyntaxError) and error.text is None and self._places.relative(error.filename):
            error.text = _line_of(error)
        try:
            sys.excepthook(type(error), error, error.__traceback__)
        except Exception:
            sys.__excepthook__(type(error), error, error.__traceback__)

    def give_up(self, error: EOFError) -> NoReturn:
        """End the program with `error` at once, without raising it, so that no `except` can catch it."""
        frame, traceback = sys._getframe().f_back, None
        while frame:
            traceback = TracebackType(traceback, frame, frame.f_lasti, frame.f_lineno)
            frame = frame.f_back
        error.__context__ = None
        self.report(error.with_traceback(traceback), retried=True)
        self.leave(1)

    def wind_down(self) -> None:
        """Do what Python does at exit: wait for threads, run `atexit` functions, and flush open files."""
        if threading := sys.modules.get("threading"):
            getattr(threading, "_shutdown", lambda: None)()
        atexit._run_exitfuncs()
        flush_open_files()
        if not threading or getattr(threading, "active_count", int)() <= 1:
            self._release_globals()

    def _release_globals(self) -> None:
        """Drop the learner's modules, so that `__del__` methods run while globals still exist."""
        sys.modules.pop("__main__", None)
        for name in self.own_modules:
            sys.modules.pop(name, None)
        gc.collect()

    def leave(self, code: int) -> NoReturn:
        """Send the exit code, then wait to be killed, so that the host can still inspect the process."""
        try:
            console.flush()
            self._channel.send("Finished", code=code)
            self._channel.receive()
        finally:
            _exit(code)


def renew_reserve() -> None:
    """Set aside the memory for reporting a MemoryError again, if a report has freed it."""
    if not _reserve:
        _reserve.append(bytes(_RESERVE_BYTES))


def flush_open_files() -> None:
    # The fork server froze its own objects, so this lists only what the cell made.
    for item in gc.get_objects():
        if issubclass(type(item), _IOBase):
            try:
                item.flush()
            except Exception:  # It is closed, or the disk is full.
                continue


def _line_of(error: SyntaxError) -> str | None:
    """Read the line of a syntax error from its file. In WebAssembly, the compiler cannot do that."""
    try:
        with open(error.filename or "", encoding="utf-8") as file:
            return file.readlines()[(error.lineno or 0) - 1]
    except Exception:
        return None


def _safe_str(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return "<exception str() failed>"


def _errno(error: BaseException) -> str | None:
    """The name of an OSError's number, such as ENOENT. WebAssembly's numbers differ from the host's."""
    return errorcode.get(error.errno) if isinstance(error, OSError) and type(error.errno) is int else None


def _subject(error: BaseException) -> str:
    """The file, module or name that the exception is about."""
    if isinstance(error, OSError):
        return "" if error.filename is None else _safe_str(error.filename)
    if isinstance(error, ImportError | NameError | AttributeError):
        return _safe_str(error.name or "")
    return ""
