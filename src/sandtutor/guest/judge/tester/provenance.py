"""Tells whether source code or a file name that a test is about to use came from the learner's side.

A Python string does not know its origin. So all text that the learner's side sends is recorded, and searched.
When in doubt, a text counts as not the test's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Literal

from ...original_builtins import BUILTINS

__builtins__ = BUILTINS

Origin = Literal["test", "learner", "unknown"]

_WORD = re.compile(r"[^\W\d]\w*")
_NOT_WORDS = re.compile(r"\W+")
# The error when pytest probes a module for a private name. It is not recorded.
_PROBED = re.compile(r"module '[\w.]+' has no attribute '_\w+'")
_MAX_NAME = 4096


class Provenance:
    """Records the test's own text, and all text from the learner's side. `files` are the exercise's."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._own: dict[int, object] = {}
        self._own_code: list[CodeType] = []
        self._own_texts: set[str] = set()
        self._own_words: set[str] = set()
        self._sources: list[str] = []
        self._values: list[str] = []
        self._output: dict[str, list[str]] = {}
        self._bytes: list[bytes] = []
        self._test_start = 0
        self._squeezed: dict[int, tuple[int, str]] = {}

    def add_own_code(self, code: CodeType) -> None:
        """Record code that the exercise's author wrote. Its constants are the test's own."""
        self._own_code.append(code)

    def add_own_text(self, text: str) -> None:
        self._own[id(text)] = text

    def record_value(self, text: str) -> None:
        if not _PROBED.fullmatch(text):
            self._values.append(text)

    def record_bytes(self, data: bytes) -> None:
        self._bytes.append(data)

    def record_output(self, stream: str, text: str) -> None:
        """Record what the learner's code printed, or wrote to a file."""
        self._output.setdefault(stream, []).append(text)

    def record_source(self, text: str) -> None:
        if text not in self._sources:
            self._sources.append(text)

    @property
    def has_source(self) -> bool:
        """Whether a test has read the learner's source."""
        return bool(self._sources)

    def is_source(self, code: str) -> bool:
        """Whether this code is a part of the learner's source that a test has read."""
        return _squeezed(code) in self._joined(self._sources)

    def begin_test(self) -> None:
        self._test_start = len(self._values)

    def is_constant(self, value: object) -> bool:
        """Whether this very object is a constant in the test's code.

        Whatever crosses the bridge is a new object, so the learner cannot forge that.
        """
        while self._own_code:
            for constant in _constants((self._own_code.pop(),)):
                self._own[id(constant)] = constant
                if isinstance(constant, str):
                    self._own_texts.add(_squeezed(constant))
                    self._own_words.update(_WORD.findall(constant))
        # Python keeps one object for each single character.
        return id(value) in self._own and not (isinstance(value, str) and len(value) < 2)

    def origin_of(self, code: str) -> Origin:
        """Tell who wrote this Python source. The test may have cut, joined or changed what it received."""
        squeezed, received = _squeezed(code), self._joined(self._sources) + self._received()
        if self.is_constant(code) or not received:
            return "test"
        if squeezed in received:
            return "learner"
        if squeezed in self._own_texts or any(squeezed in text for text in self._file_texts(squeezed)):
            return "test"
        # Punctuation is ignored, or a word could be smuggled in pieces past a test that removes commas.
        letters = _NOT_WORDS.sub("", received).casefold()
        words = _WORD.findall(code)
        is_own = all(word in self._own_words and word.casefold() not in letters for word in words)
        return "test" if is_own else "unknown"

    def _file_texts(self, squeezed: str) -> Iterator[str]:
        """Yield the exercise's files in which to look for a text.

        A Python file counts only if it is the whole text, since any name in it would match a part.
        """
        for name, content in self._files.items():
            text = _squeezed(content.decode(errors="replace"))
            if text == squeezed or not name.endswith(".py"):
                yield text

    def learner_has_named(self, path: str) -> bool:
        """Whether the learner's side has sent this file's name, or folder's if it ends in `/`.

        A value from the current test also counts if the test need only add a suffix or a file name to it.
        """
        parts = _squeezed(path).casefold().split("/")
        last = parts[-1] or parts[-2] + "/"
        if ("." in last or not parts[-1]) and last in self._received().casefold():
            return True
        stems = {part.partition(".")[0] for part in parts} | {*parts}
        recent = (value for value in self._values[self._test_start :] if len(value) < _MAX_NAME)
        names = {_squeezed(value).casefold().rstrip("/").rpartition("/")[2] for value in recent}
        return any(map(_WORD.search, stems & names))

    def _received(self) -> str:
        """Return all values and output from the learner's side as one text, without white space."""
        while self._bytes:  # numpy's text arrives as UTF-32.
            data = self._bytes.pop()
            for encoding in ("utf-8", "utf-32-le", "utf-32-be"):
                self._values += filter(None, data.decode(encoding, "ignore").split("\0"))
        return "".join(map(self._joined, (self._values, *self._output.values())))

    def _joined(self, texts: list[str]) -> str:
        """Join a growing list of texts without white space, reusing the work of earlier calls."""
        done, joined = self._squeezed.get(id(texts), (0, ""))
        joined += _squeezed("".join(texts[done:]))
        self._squeezed[id(texts)] = len(texts), joined
        return joined


def _squeezed(text: str) -> str:
    """Remove all white space."""
    return "".join(text.split())


def _constants(items: tuple[object, ...] | frozenset[object]) -> Iterator[object]:
    """Yield the strings, bytes and code objects among these constants, at any depth."""
    for item in items:
        if isinstance(item, CodeType):
            yield item
            yield from _constants(item.co_consts)
        elif isinstance(item, tuple | frozenset):
            yield from _constants(item)
        elif isinstance(item, str | bytes):
            yield item
