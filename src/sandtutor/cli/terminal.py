"""Connects a running program to our own streams. The program gets pipes, never the terminal itself."""

import os
import queue
import sys
import threading

from sandtutor import text
from sandtutor.sandbox.cell import Stream

_CHUNK = 8192


class Terminal:
    def __init__(self, *, shows_output: bool, has_input: bool) -> None:
        self.is_person = sys.stdin is not None and sys.stdin.isatty()
        # With --json a person would see no prompt, and would take the wait for a hang.
        self.has_input = has_input and sys.stdin is not None and (shows_output or not self.is_person)
        self.mid_line = False
        self._shows_output = shows_output
        self._typed: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reading = False

    def show(self, stream: Stream, words: str) -> None:
        target = sys.stdout if stream is Stream.STDOUT else sys.stderr
        if self._shows_output and words and target:
            # A carriage return can only rewrite the program's own line, as progress bars do.
            target.write(text.printable(words, keep="\r"))
            target.flush()
            self.mid_line = not words.endswith("\n")

    def poll_input(self) -> bytes | None:
        """Reads only when asked, so that a program that wants no input takes none from a shell loop."""
        if not self._reading:
            self._reading = True
            threading.Thread(target=self._read, daemon=True).start()
        try:
            data = self._typed.get(timeout=0.001)
        except queue.Empty:
            return None
        self._reading = False
        if self.is_person and data.endswith(b"\n"):
            self.mid_line = False  # The terminal has echoed their Enter.
        return data

    def _read(self) -> None:
        try:
            self._typed.put(os.read(sys.stdin.fileno(), _CHUNK))
        except (OSError, ValueError):
            self._typed.put(b"")
