"""The messages between the host and an agent. Each is MessagePack, after four bytes that give its length."""

from collections.abc import Iterator
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from sandtutor.sandbox.cell import FEATURE_NAME, MAX_ENTRIES, CellSpec, Interruption, Stream, Usage

_T = TypeVar("_T")
_MAX_FROM_AN_AGENT = 32 << 20  # A listing: 8 MB of content, and 2,000 long names.
_ListedFile = tuple[bytes, Annotated[int, Meta(ge=0)], bytes | None]


class _AgentMessage(Struct, frozen=True, tag=True, array_like=True, forbid_unknown_fields=True):
    """The base of the messages in both directions."""


class Data(_AgentMessage, frozen=True):
    """Bytes on one of the cell's streams, in either direction."""

    stream: Stream
    data: bytes


class Open(_AgentMessage, frozen=True):
    """Start a cell.

    `now` and `entropy` are for a VM, which wakes from its snapshot with an old clock and the same random
    state as every other copy.
    """

    spec: CellSpec
    now: float
    entropy: bytes


class Interrupt(_AgentMessage, frozen=True):
    """Signal the cell, as `Cell.interrupt` describes."""

    reason: Interruption


class Kill(_AgentMessage, frozen=True):
    """Kill the cell's process, but keep its files for ListFiles."""


class ListFiles(_AgentMessage, frozen=True):
    """Ask for a Listing of the work folder, as `Cell.files` describes."""

    budget: int
    unchanged: dict[str, bytes]


class Close(_AgentMessage, frozen=True):
    """The host is done, and the agent should exit."""


class Ready(_AgentMessage, frozen=True):
    """The cell is locked down, and has no job yet. `release` identifies the code that the agent runs."""

    layers: tuple[str, ...]
    host_paths: dict[str, str]
    missing: dict[str, str] = {}
    caveats: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    release: str = ""


class Failed(_AgentMessage, frozen=True):
    """The agent could not start a cell. `is_damaged` means that its build must be made again."""

    reason: Annotated[str, Meta(max_length=2000)]
    is_damaged: bool = False


class UsageUpdate(_AgentMessage, frozen=True):
    """The cell's usage so far. It is sent before each CONTROL chunk, before CellEnded, and periodically."""

    cpu_seconds: Annotated[float, Meta(ge=0, le=1e9)]
    usage: Usage


class CellEnded(_AgentMessage, frozen=True):
    """The cell's process has ended. A negative `code` is a signal."""

    code: Annotated[int, Meta(ge=-64, le=255)]


class Listing(_AgentMessage, frozen=True):
    """The answer to ListFiles: each file's name, size, and content if it fitted the budget."""

    files: Annotated[list[_ListedFile], Meta(max_length=MAX_ENTRIES)]


class Unsupported(_AgentMessage, frozen=True):
    """The cell was stopped because it needs the feature `name`. An empty name means threads."""

    name: Annotated[str, Meta(pattern=rf"\A({FEATURE_NAME})?\Z")]


ToAgent = Data | Open | Interrupt | Kill | ListFiles | Close
FromAgent = Data | Ready | Failed | UsageUpdate | CellEnded | Listing | Unsupported

_encode = msgspec.msgpack.Encoder().encode


def pack(message: ToAgent | FromAgent) -> bytes:
    body = _encode(message)
    return len(body).to_bytes(4, "big") + body


class Unpacker(Generic[_T]):
    """Turns a stream of bytes into messages of the types `kinds`, each of at most `max_size` bytes."""

    def __init__(self, kinds: Any, max_size: int) -> None:
        self._decode = msgspec.msgpack.Decoder(kinds).decode
        self._max_size = max_size
        self._partial = bytearray()

    def feed(self, data: bytes) -> Iterator[_T]:
        """Yield the messages that `data` completes.

        Raises ValueError on one that is malformed or too long.
        """
        self._partial += data
        while len(self._partial) >= 4:
            end = 4 + int.from_bytes(self._partial[:4], "big")
            if end > self._max_size:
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
