"""Sets up the program's standard streams and its `input()`."""

from __future__ import annotations

import builtins
import io
import os
import sys
from _collections_abc import Callable
from time import monotonic

from .channel import Channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _typeshed import WriteableBuffer

# A program may catch EOFError and go on. One that keeps asking is in a retry loop that cannot end.
_MAX_RETRIES = 10
_SLOW_RETRIES = 3
_SLOW_SECONDS = 1.0
_STREAMS = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__")
REAL_INPUT = builtins.input


class _LiveInput(io.RawIOBase):
    """Standard input that tells the host when the program waits, so it fetches a line and stops the clock."""

    def __init__(self, file: io.FileIO, channel: Channel) -> None:
        self._file = file
        self._channel = channel

    def readinto(self, buffer: WriteableBuffer, /) -> int | None:
        self._channel.send("Waiting", on=True)
        try:
            return self._file.readinto(buffer)
        finally:
            self._channel.send("Waiting", on=False)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()


def open_streams() -> None:
    """Open the standard streams. Output is line buffered, so that what was printed survives a kill."""
    for name, number, errors in (("stdout", 1, "strict"), ("stderr", 2, "backslashreplace")):
        raw = io.FileIO(number, "w", closefd=False)
        _install(name, raw, io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", errors, line_buffering=True))
    read_from(io.FileIO(0, closefd=False))


def set_stdin(data: bytes) -> None:
    """Make `data` the standard input. It is a real file, so that `open(0)` works too."""
    if data:
        handle = os.open(".typed", os.O_RDWR | os.O_CREAT | os.O_TRUNC)
        os.unlink(".typed")
        os.write(handle, data)
        os.lseek(handle, 0, os.SEEK_SET)
    else:
        handle = os.open(os.devnull, os.O_RDONLY)
    if handle:
        os.dup2(handle, 0)
        os.close(handle)
    open_streams()


def streams() -> list[Any]:
    return [*map(vars(sys).get, _STREAMS)]


def streams_are_intact(before: list[Any]) -> bool:
    """Whether the standard streams are still those in `before`, and still open."""
    try:
        os.fstat(0)
        return all(now is then and not now.closed for now, then in zip(streams(), before, strict=True))
    except (OSError, ValueError):
        return False


def announce_waits(channel: Channel) -> None:
    """Read standard input from a person, telling the host whenever the program waits for it."""
    read_from(_LiveInput(io.FileIO(0, closefd=False), channel))


def read_from(raw: io.RawIOBase) -> None:
    """Make `raw` the source of `sys.stdin`."""
    _install("stdin", raw, io.TextIOWrapper(io.BufferedReader(raw), "utf-8", "replace"))


def _install(name: str, raw: io.RawIOBase, stream: io.TextIOBase) -> None:
    vars(raw)["name"] = f"<{name}>"
    vars(stream)["mode"] = "w" if stream.writable() else "r"
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)


def flush() -> None:
    for name in ("stdout", "stderr", "__stdout__", "__stderr__"):
        try:
            getattr(sys, name).flush()
        except Exception:  # The program may have closed or replaced it.
            continue


def end_retry_loops(give_up: Callable[[EOFError], object]) -> None:
    """Wrap `input`, to call `give_up` when a program keeps asking after its input has run out."""
    real_input = builtins.input
    failures: list[tuple[list[int], float]] = []

    def ask(*args: object, **options: object) -> str:
        try:
            answer = real_input(*args, **options)
        except BaseException as error:
            if isinstance(error, EOFError):
                failures.append((_call_path(), monotonic()))
                if _is_retrying(failures):
                    give_up(error)
            error.__traceback__ = None  # A bare `raise` adds no entry, so this frame stays out of sight.
            raise
        failures.clear()
        return answer

    ask.__name__ = ask.__qualname__ = "input"
    ask.__doc__ = REAL_INPUT.__doc__
    # Unlike a function, and like the built-in, this does not turn into a method inside a class.
    builtins.input = staticmethod(ask)


def _call_path() -> list[int]:
    """The lines of the innermost calls: enough to tell two uses of a function apart, even in a recursion."""
    frame = sys._getframe(2)
    path: list[int] = []
    while frame.f_back and len(path) < 3:
        path.append(frame.f_lineno)
        frame = frame.f_back
    return path


def _is_retrying(failures: list[tuple[list[int], float]]) -> bool:
    """Whether the latest call of `input` has failed often, or for long, from the same place."""
    times = [when for path, when in failures if path == failures[-1][0]]
    slow = len(times) >= _SLOW_RETRIES and times[-1] - times[0] > _SLOW_SECONDS
    return slow or len(times) >= _MAX_RETRIES
