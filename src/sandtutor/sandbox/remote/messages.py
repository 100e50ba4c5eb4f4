"""What a host and an agent say to each other: MessagePack, each message behind its length."""

from collections.abc import Iterator
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from sandtutor.sandbox.cell import LACKED, MAX_ENTRIES, CellSpec, Stream, Usage

_T = TypeVar("_T")
_MAX_FROM_AN_AGENT = 32 << 20  # A listing: 8 MB of content, and 2,000 long names.
_Text = Annotated[str, Meta(max_length=2000)]


class _Message(Struct, frozen=True, tag=True, array_like=True, forbid_unknown_fields=True):
    pass


class Data(_Message, frozen=True):
    stream: Stream
    data: bytes


class Open(_Message, frozen=True):
    """A VM wakes from a snapshot with an old clock, and with the same random state as all the others."""

    spec: CellSpec
    now: float
    entropy: bytes


class Interrupt(_Message, frozen=True):
    by_person: bool


class Kill(_Message, frozen=True):
    pass


class ListFiles(_Message, frozen=True):
    budget: int
    unchanged: dict[str, bytes]


class Close(_Message, frozen=True):
    pass


class Ready(_Message, frozen=True):
    """The cell is locked down, and has no job yet. `release` tells which code the agent runs."""

    layers: tuple[str, ...]
    host_paths: dict[str, str]
    missing: dict[str, str] = {}
    caveats: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    release: str = ""


class Failed(_Message, frozen=True):
    reason: _Text


class Meter(_Message, frozen=True):
    """It comes before each piece of CONTROL, before the end, and now and then between."""

    cpu_seconds: Annotated[float, Meta(ge=0, le=1e9)]
    usage: Usage


class CellEnded(_Message, frozen=True):
    code: Annotated[int, Meta(ge=-64, le=255)]


class Listing(_Message, frozen=True):
    files: Annotated[
        list[tuple[bytes, Annotated[int, Meta(ge=0)], bytes | None]], Meta(max_length=MAX_ENTRIES)
    ]


class Unsupported(_Message, frozen=True):
    """The cell was stopped because it needs this, or if this is empty, threads."""

    name: Annotated[str, Meta(pattern=rf"\A({LACKED})?\Z")]


ToAgent = Data | Open | Interrupt | Kill | ListFiles | Close
FromAgent = Data | Ready | Failed | Meter | CellEnded | Listing | Unsupported

_encode = msgspec.msgpack.Encoder().encode


def pack(message: ToAgent | FromAgent) -> bytes:
    body = _encode(message)
    return len(body).to_bytes(4, "big") + body


class Unpacker(Generic[_T]):
    def __init__(self, kinds: Any, most: int) -> None:
        self._decode = msgspec.msgpack.Decoder(kinds).decode
        self._most = most
        self._partial = bytearray()

    def feed(self, data: bytes) -> Iterator[_T]:
        """Raises ValueError on anything but a message."""
        self._partial += data
        while len(self._partial) >= 4:
            end = 4 + int.from_bytes(self._partial[:4], "big")
            if end > self._most:
                raise ValueError("a message is too long")
            if end > len(self._partial):
                return
            body = self._partial[4:end]
            del self._partial[:end]
            try:
                yield self._decode(body)
            except (msgspec.DecodeError, RecursionError) as error:
                raise ValueError("a message is malformed") from error


def from_host() -> Unpacker[ToAgent]:
    return Unpacker(ToAgent, 1 << 32)


def from_agent() -> Unpacker[FromAgent]:
    return Unpacker(FromAgent, _MAX_FROM_AN_AGENT)
