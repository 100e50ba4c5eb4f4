"""Collects what a program prints, up to its limit, and removes the host's paths from its error output."""

import codecs
import re
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from sandtutor.execution.console import Console
from sandtutor.lazy_regex import lazy_regex
from sandtutor.sandbox.cell import OUR_PACKAGE, Stream

_T = TypeVar("_T")
_OUR_FRAME = lazy_regex(rf'^[ |]{{2,40}}File "{OUR_PACKAGE}/.*\n', re.MULTILINE)
_OUR_WARNING = lazy_regex(rf"^{OUR_PACKAGE}/[\w/]+\.py:\d+:", re.MULTILINE)


class Output:
    """Both output streams of one run, as text. A console, if there is one, gets each piece as it arrives."""

    def __init__(self, limit: int, host_paths: Mapping[str, str], console: Console | None) -> None:
        self.overflowed = False
        self._room = limit
        self._host_paths = host_paths
        self._console = console
        self._parts: dict[Stream, list[str]] = {Stream.STDOUT: [], Stream.STDERR: []}
        self._undecoded: dict[Stream, bytes] = {}  # The start of a character whose end is still to come.
        self._errors = Stream.STDOUT if console and console.merges_output else Stream.STDERR
        self._unshown = ""

    def add(self, stream: Stream, data: bytes) -> None:
        self.overflowed |= len(data) > self._room
        data = data[: self._room]
        self._room -= len(data)
        data = self._undecoded.pop(stream, b"") + data
        text, used = codecs.utf_8_decode(data, "replace", False)
        if used < len(data):
            self._undecoded[stream] = data[used:]
        self._append(stream, text)

    def _append(self, stream: Stream, text: str) -> None:
        if not text:
            return
        self._parts[stream].append(text)
        if self._console and stream is self._errors:
            text = self._unshown + text
            cut = self._safe_end(text)
            self._unshown = text[cut:]
            self._console.show(stream, self.scrub(text[:cut]))
        elif self._console:
            self._console.show(stream, text)

    def _safe_end(self, text: str) -> int:
        """How much of the text can be shown now.

        An unfinished line of a traceback must wait, since half of a path cannot be recognised. Any other
        line, such as a prompt, must show at once.
        """
        start = text.rfind("\n") + 1
        return start if text.startswith('  File "', start) and len(text) - start < 5000 else len(text)

    def finish(self) -> tuple[str, str]:
        """Flush what is left, and return stdout and stderr."""
        if not self.overflowed:  # A character that the limit cut in two is not the program's fault.
            while self._undecoded:
                stream, rest = self._undecoded.popitem()
                self._append(stream, rest.decode(errors="replace"))
        if self._console and self._unshown:
            self._console.show(self._errors, self.scrub(self._unshown))
        return "".join(self._parts[Stream.STDOUT]), self.scrub("".join(self._parts[Stream.STDERR]))

    def scrub_all(self, report: _T) -> _T:
        """Apply `scrub` to every string in a report."""

        def scrubbed(part: object) -> object:
            if isinstance(part, dict):
                return {key: scrubbed(item) for key, item in part.items()}
            if isinstance(part, list | tuple):
                return [*map(scrubbed, part)]
            return self.scrub(part)[: len(part)] if isinstance(part, str) else part

        return msgspec.convert(scrubbed(msgspec.to_builtins(report)), type(report))

    def scrub(self, text: str) -> str:
        """Replace the host's paths, and drop sandtutor's own frames from tracebacks."""
        for path in sorted(self._host_paths, key=len, reverse=True) if "/" in text else ():
            if path in text:
                shown = self._host_paths[path]
                text = text.replace(f"{path}/", f"{shown}/" if shown else "")
                text = re.sub(re.escape(path) + r"(?![\w.-])", shown or ".", text)
        # The guest hides its frames from an uncaught error, but cannot from the rest.
        if OUR_PACKAGE in text:
            text = _OUR_WARNING.sub("sys:1:", _OUR_FRAME.sub("", text))
        return text
