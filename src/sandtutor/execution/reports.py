"""Reads the guest's control stream. After the learner's code starts, anything at all may be in it."""

import re
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from sandtutor.result import Denial

_MOST_LINE = 1 << 19
_MOST_DUMPED = 300
# What faulthandler writes when the guest crashes or is interrupted.
_DUMPED_FRAME = re.compile(rb'  File "(.{1,600})", line (\d{1,8}) in (.{1,600})')

_Short = Annotated[str, Meta(max_length=2000)]
_Long = Annotated[str, Meta(max_length=20_000)]
_Small = Annotated[int, Meta(ge=-1, le=10**8)]


class Frame(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    file: _Short
    line: _Small
    function: _Short


_Frames = Annotated[tuple[Frame, ...], Meta(max_length=200)]


class _Report(Struct, frozen=True, tag_field="kind", tag=True, forbid_unknown_fields=True):
    pass


class Loading(_Report, frozen=True):
    """The files are in place. Whatever goes wrong from here on is the source's doing."""


class Loaded(_Report, frozen=True):
    valid: tuple[str, ...]


class Waiting(_Report, frozen=True):
    on: bool


class Denied(_Report, frozen=True):
    type: Denial
    detail: _Short
    frames: _Frames


class Raised(_Report, frozen=True):
    """`frames` are the learner's own, innermost first. `subject` is the file, module or name at issue."""

    type: _Short
    message: _Long
    frames: _Frames = ()
    subject: _Short = ""
    errno: _Small | None = None
    in_source: bool = False  # A syntax error in one of the learner's files, not in text given to `eval`.
    retried: bool = False


class Finished(_Report, frozen=True):
    code: Annotated[int, Meta(ge=0, le=255)]


Report = Loading | Loaded | Waiting | Denied | Raised | Finished

_DECODER: msgspec.json.Decoder[Report] = msgspec.json.Decoder(Report)
# No report nests, and the decoder would recurse into a value that came before the tag.
_START = b'{"kind":"'


class Reader:
    def __init__(self) -> None:
        self.dumped: list[Frame] = []
        self._partial = b""

    def feed(self, data: bytes) -> Iterator[Report]:
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > _MOST_LINE:
            self._partial = b"?"
        for line in filter(None, lines):
            if line.startswith(_START):
                try:
                    yield _DECODER.decode(line)
                except (msgspec.DecodeError, UnicodeError):
                    continue
            elif len(self.dumped) < _MOST_DUMPED and (found := _DUMPED_FRAME.fullmatch(line)):
                file, function = (part.decode("ascii", "replace") for part in found.group(1, 3))
                self.dumped.append(Frame(file, int(found[2]), function))
