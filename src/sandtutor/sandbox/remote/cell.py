"""The host's side of a cell that runs behind an agent."""

import time
from collections.abc import Callable, Iterator, Mapping

from sandtutor.sandbox.cell import Cell, CellLostError, Interruption, Stream, UnsupportedFeatureError, Usage
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.transport import Transport, TransportError

_LISTING_SECONDS = 60
_MAX_UNREAD = 64 << 20
_MESSAGE_COST = 100
_FEATURE_DESCRIPTIONS = {
    "": "threads",
    "64_bits": "sizes above 2**31",
    "file_modes": "files that cannot be read or written",
    "newer_syntax": "syntax that is newer than Python 3.14",
    "older_behaviour": "behaviour that Python had before 3.14",
    "older_messages": "an error's wording from before Python 3.14",
    "tzdata": "the list of time zones",
}


class RemoteCell(Cell):
    """A Cell made of messages on a Transport.

    The program may have taken the agent over, so all are checked.
    """

    def __init__(self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None]) -> None:
        self.host_paths = ready.host_paths
        self._transport = transport
        self._on_close: Callable[[], None] | None = on_close
        self._latest = messages.UsageUpdate(0, Usage())
        self._unread: list[tuple[Stream, bytes]] = []
        self._ended: int | None = None
        self._listing: messages.Listing | None = None
        self._unsupported: UnsupportedFeatureError | None = None
        self._taken_at = time.monotonic()

    def _send_message(self, message: messages.ToAgent) -> None:
        if self._on_close:  # After that, the transport may hold another cell.
            self._transport.send(message)

    def send(self, stream: Stream, data: bytes) -> None:
        self._send_message(messages.Data(stream, data))

    def receive(self, timeout: float) -> list[tuple[Stream, bytes]]:
        self._read_messages(0 if self._unread or self._ended is not None else timeout)
        chunks, self._unread = self._unread, []
        if self._unsupported and not chunks:  # What it printed until then is shown first.
            raise self._unsupported
        self.return_code = None if self._unsupported else self._ended
        return chunks

    def _read_messages(self, timeout: float) -> int:
        """Take in the agent's messages, and return roughly how many bytes of output they added."""
        try:
            received = self._transport.receive(timeout)
        except TransportError:
            raise self._lost() from None
        size = 0
        for message in received:
            match message:
                case messages.Data(stream, data) if stream is not Stream.STDIN:
                    self._unread.append((stream, data))
                    size += len(data) + _MESSAGE_COST
                case messages.UsageUpdate() if message.usage.starved_seconds >= 0:
                    self._latest = message
                case messages.CellEnded(code):
                    self._ended = code
                case messages.Listing():
                    self._listing = message
                case messages.Unsupported(name):
                    self._unsupported = UnsupportedFeatureError(_FEATURE_DESCRIPTIONS.get(name, name))
                case _:
                    raise self._lost()
        return size

    def _lost(self) -> CellLostError:
        """Close the transport, and return the error to raise.

        It gives no reason, because the transport's last output may now come from the program or a hidden
        test.
        """
        self._transport.close()
        after = time.monotonic() - self._taken_at
        return CellLostError("The sandbox stopped during the run. Run it again.", after_seconds=after)

    def cpu_seconds(self) -> float:
        return self._latest.cpu_seconds

    def usage(self) -> Usage:
        return self._latest.usage

    def interrupt(self, reason: Interruption) -> None:
        self._send_message(messages.Interrupt(reason))

    def kill(self) -> None:
        self._send_message(messages.Kill())

    def files(self, budget: int, unchanged: Mapping[str, bytes]) -> Iterator[tuple[str, int, bytes | None]]:
        """Ask the agent for the files, enforce `budget`, and drop any name that could leave the folder."""
        self._send_message(messages.ListFiles(budget, dict(unchanged)))
        end, room = time.monotonic() + _LISTING_SECONDS, _MAX_UNREAD
        while not self._listing:
            room -= self._read_messages(1)
            if room < 0 or time.monotonic() > end:
                raise self._lost()
        listing, self._listing = self._listing, None
        for raw, size, content in listing.files:
            name = raw.decode(errors="replace")
            if not {"", ".", ".."} & {*name.split("/")}:
                fits = content is not None and len(content) <= budget
                budget -= len(content or b"") if fits else 0
                yield name, size, content if fits else None

    def close(self) -> None:
        closed, self._on_close = self._on_close, None
        if closed:
            closed()
