"""Collects what a program prints, up to its limit, with no host path in its error output."""

import codecs
import re
import time
from collections.abc import Mapping

from sandtutor.execution.console import Console
from sandtutor.sandbox.cell import Stream

_Decoder = codecs.getincrementaldecoder("utf-8")


class Output:
    def __init__(self, limit: int, host_paths: Mapping[str, str], console: Console | None) -> None:
        self.overflowed = False
        self.stalled_seconds = 0.0  # Spent on a slow reader, such as a pager. Not the program's doing.
        self._room = limit
        self._host_paths = host_paths
        self._console = console
        self._parts: dict[Stream, list[str]] = {Stream.STDOUT: [], Stream.STDERR: []}
        self._decoders = {stream: _Decoder("replace") for stream in self._parts}
        self._unshown = ""

    def add(self, stream: Stream, data: bytes) -> None:
        self.overflowed |= len(data) > self._room
        data = data[: self._room]
        self._room -= len(data)
        began = time.monotonic()
        self._append(stream, self._decoders[stream].decode(data))
        self.stalled_seconds += time.monotonic() - began

    def _append(self, stream: Stream, text: str) -> None:
        if not text:
            return
        self._parts[stream].append(text)
        if self._console and stream is Stream.STDOUT:
            self._console.show(stream, text)
        elif self._console:
            # A path may arrive in two pieces, so hold back what could be the start of one.
            text = self._unshown + text
            cut = len(text) if text.endswith("\n") else max(text.rfind("\n"), text.rfind('"')) + 1
            cut = cut if "/" in text[cut:] else len(text)
            self._unshown = text[cut:]
            self._console.show(stream, self.scrub(text[:cut]))

    def finish(self) -> tuple[str, str]:
        if not self.overflowed:  # A character that the limit cut in two is not the program's fault.
            for stream, decoder in self._decoders.items():
                self._append(stream, decoder.decode(b"", final=True))
        if self._console and self._unshown:
            self._console.show(Stream.STDERR, self.scrub(self._unshown))
        return "".join(self._parts[Stream.STDOUT]), self.scrub("".join(self._parts[Stream.STDERR]))

    def scrub(self, text: str) -> str:
        for path in sorted(self._host_paths, key=len, reverse=True) if "/" in text else ():
            if path in text:
                shown = self._host_paths[path]
                text = text.replace(f"{path}/", f"{shown}/" if shown else "")
                text = re.sub(re.escape(path) + r"(?![\w.-])", shown or ".", text)
        return text
