"""Reads the guest's control stream. After the learner's code starts, anything at all may be in it."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sandtutor.result import Denial, StaticEvent

_MOST_LINE = 1 << 20
_MOST_BRACKETS = 700
_MOST_BYTES = 4 << 20
_MOST_STACKS = 130
# What faulthandler writes when the guest crashes or is interrupted.
_DUMPED_FRAME = re.compile(rb'  File "([^"]{1,600})", line (\d{1,8}) in (.{1,600})')

_Short = Annotated[str, Meta(max_length=2000)]
_Long = Annotated[str, Meta(max_length=20_000)]
_Small = Annotated[int, Meta(ge=-1, le=10**8)]


class _Row(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    pass


class Frame(_Row, frozen=True):
    file: _Short
    line: _Small
    function: _Short


class Finding(_Row, frozen=True):
    """`topic` says what the program was after, so that feedback can offer another way there."""

    type: StaticEvent
    detail: str
    file: str
    line: int
    severity: Literal["risky", "dangerous", "denied"]
    topic: str


class Loop(_Row, frozen=True):
    """A `menu` is a `while True` with a way out, and an `endless` one has none."""

    file: str
    function: str
    line: int
    last_line: int
    kind: Literal["for", "while", "menu", "endless"]


class Clash(_Row, frozen=True):
    """A learner's file that hides a well-known module."""

    module: str
    imports_itself: bool


_Frames = Annotated[tuple[Frame, ...], Meta(max_length=200)]


class _Report(Struct, frozen=True, tag_field="kind", tag=True, forbid_unknown_fields=True):
    pass


class Loading(_Report, frozen=True):
    """Whatever goes wrong from here on is the source's doing."""

    fits: bool


class Loaded(_Report, frozen=True):
    """What the static checks found. It is sent before the learner's code starts, so it can be believed."""

    blocking: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    loops: tuple[Loop, ...] = ()
    clashes: tuple[Clash, ...] = ()
    catches_memory_error: bool = False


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


class Reader:
    """`stacks` has one entry for each thread that faulthandler wrote, and the main thread's comes last."""

    def __init__(self) -> None:
        self.stacks: list[list[Frame]] = []
        self._partial = b""
        self._room = _MOST_BYTES

    @property
    def overflowed(self) -> bool:
        return self._room < 0

    def feed(self, data: bytes) -> Iterator[Report]:
        self._room -= len(data)
        if self.overflowed:
            return
        *lines, self._partial = (self._partial + data).split(b"\n")
        if len(self._partial) > _MOST_LINE:
            self._partial = b"?"
        for line in filter(None, lines):
            if not line.startswith(b"{"):
                self._note_dumped(line)
            # The decoder recurses in C, and the guest escapes the brackets inside its strings.
            elif line.count(b"[") + line.count(b"{") <= _MOST_BRACKETS:
                try:
                    yield _DECODER.decode(line)
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    continue

    def _note_dumped(self, line: bytes) -> None:
        if line.endswith(b"(most recent call first):") and len(self.stacks) < _MOST_STACKS:
            self.stacks.append([])
        elif self.stacks and len(self.stacks[-1]) < 100 and (found := _DUMPED_FRAME.fullmatch(line)):
            file, function = (part.decode("ascii", "replace") for part in found.group(1, 3))
            self.stacks[-1].append(Frame(file, int(found[2]), function))
