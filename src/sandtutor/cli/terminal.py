"""Connects a sandboxed program to this process's stdin, stdout and stderr.

The program gets pipes, never the terminal itself.
"""

import codecs
import os
import queue
import re
import sys
import threading
from typing import Self, TextIO

from sandtutor import text
from sandtutor.sandbox.cell import Stream

if sys.platform == "win32":
    from sandtutor.cli import windows

_CHUNK_BYTES = 8192

# Colour codes are dropped. Escaped like other control characters, they would make the output unreadable.
_COLOURS = re.compile("\x1b\\[[0-9;]{0,40}m")


class Terminal:
    """The Console of `sandtutor run`. It reads and writes on threads, so neither can stall the run's clocks.

    `is_person` says that stdin is a terminal, and `is_watched` that the output shows on one too. `mid_line`
    says that the last output did not end with a newline.
    """

    def __init__(self, *, shows_output: bool, has_input: bool) -> None:
        self.is_person = sys.stdin is not None and sys.stdin.isatty()
        self.is_watched = self.is_person and shows_output and sys.stdout is not None and sys.stdout.isatty()
        # With --json a person would see no prompt, and would take the wait for a hang.
        self.has_input = has_input and sys.stdin is not None and (shows_output or not self.is_person)
        self.merges_output = shows_output and _outputs_are_same_file()
        self.mid_line = False
        self._shows_output = shows_output
        self._typed: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reading = False
        self._at_start = True
        # A pager may stall a write for minutes. The output limit bounds this queue.
        self._unwritten: queue.SimpleQueue[tuple[TextIO, str] | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._write_error: OSError | None = None

    def __enter__(self) -> Self:
        self._writer.start()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._unwritten.put(None)
        self._writer.join()
        if self._write_error and not kind:
            raise self._write_error

    def show(self, stream: Stream, words: str) -> None:
        """Queue output for writing, with colour codes dropped and other control characters escaped."""
        if self._write_error:
            raise self._write_error
        target = sys.stdout if stream is Stream.STDOUT else sys.stderr
        if self._shows_output and words and target:
            # A carriage return can only rewrite the program's own line, as progress bars do.
            self._unwritten.put((target, text.printable(_COLOURS.sub("", words), keep="\r")))
            self.mid_line = not words.endswith("\n")

    def _write(self) -> None:
        try:
            for target, words in iter(self._unwritten.get, None):
                target.write(words)
                target.flush()
        except OSError as error:
            self._write_error = error

    def poll_input(self) -> bytes | None:
        """Return new input, None if there is none yet, or b"" at its end.

        It reads only when the program asks, so one that needs no input takes none from a shell loop.
        """
        if not self._reading:
            self._reading = True
            threading.Thread(target=self._read, daemon=True).start()
        try:
            data = self._typed.get(timeout=0.001)
        except queue.Empty:
            return None
        self._reading = False
        if self._at_start:
            data, self._at_start = data.removeprefix(codecs.BOM_UTF8) or data, False
        if self.is_person and data.endswith(b"\n"):
            self.mid_line = False  # The terminal has echoed their Enter.
        return data

    def _read(self) -> None:
        try:
            if sys.platform == "win32":
                self._typed.put(windows.read_input(_CHUNK_BYTES))
            else:
                self._typed.put(os.read(sys.stdin.fileno(), _CHUNK_BYTES))
        except (OSError, ValueError):
            self._typed.put(b"")


def _outputs_are_same_file() -> bool:
    try:
        if sys.platform == "win32":
            return windows.outputs_are_same_file()
        return os.path.sameopenfile(1, 2)
    except OSError:
        return False
