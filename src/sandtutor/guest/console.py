"""The program's standard streams, and its `input()`."""

from __future__ import annotations

import builtins
import io
import sys
from _collections_abc import Callable
from time import monotonic

from .channel import Channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# A program may catch EOFError and go on. One that keeps asking is in a retry loop that cannot end.
_RETRIES = 10
_SLOW_RETRIES = 3
_SLOW_SECONDS = 1.0


class _LiveInput(io.RawIOBase):
    """Tells the host when the program waits for input, so that it fetches some and stops the clock."""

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
    """Output goes line by line, as at a terminal: what was printed must survive a kill."""
    for name, number, errors in (("stdout", 1, "strict"), ("stderr", 2, "backslashreplace")):
        raw = io.FileIO(number, "w", closefd=False)
        _install(name, raw, io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", errors, line_buffering=True))
    _read_from(io.FileIO(0, closefd=False))


def announce_waits(channel: Channel) -> None:
    _read_from(_LiveInput(io.FileIO(0, closefd=False), channel))


def _read_from(raw: io.RawIOBase) -> None:
    _install("stdin", raw, io.TextIOWrapper(io.BufferedReader(raw), "utf-8", "replace"))


def _install(name: str, raw: io.RawIOBase, stream: io.TextIOBase) -> None:
    vars(raw)["name"] = f"<{name}>"
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)


def flush() -> None:
    for name in ("stdout", "stderr", "__stdout__", "__stderr__"):
        try:
            getattr(sys, name).flush()
        except Exception:  # The program may have closed or replaced it.
            continue


def end_retry_loops(give_up: Callable[[EOFError], object]) -> None:
    real_input = builtins.input
    misses: list[float] = []

    def ask(prompt: object = "", /) -> str:
        try:
            answer = real_input(prompt)
        except EOFError as error:
            misses.append(monotonic())
            slow = len(misses) >= _SLOW_RETRIES and misses[-1] - misses[0] > _SLOW_SECONDS
            if slow or len(misses) >= _RETRIES:
                give_up(error)
            error.__traceback__ = None  # A bare `raise` adds no entry, so this frame stays out of sight.
            raise
        misses.clear()
        return answer

    ask.__name__ = ask.__qualname__ = "input"
    ask.__doc__ = real_input.__doc__
    # Unlike a function, and like the built-in, this does not turn into a method inside a class.
    builtins.input = staticmethod(ask)
