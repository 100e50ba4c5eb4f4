"""The cell's end of the control stream to the host.

Commands come from the host, which is trusted, as marshalled data with a length in front. Reports go back as
one line of JSON each, so that the host can skip whatever else lands in the stream.
"""

from __future__ import annotations

import marshal
from _json import encode_basestring_ascii
from os import read, write

from .original_builtins import BUILTINS

__builtins__ = BUILTINS

TYPE_CHECKING = False  # Importing `typing` would make every fork server slower to start and to fork.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_BRIDGE_BYTES = 8 << 20  # Bytes in one message over the bridge.


def pack(command: dict[str, Any]) -> bytes:
    """Encode a command for `Channel.receive`. The host calls this."""
    body = marshal.dumps(command, 4)
    return len(body).to_bytes(4, "big") + body


class Json(str):
    """A value of a report that is already JSON."""

    __slots__ = ()


class Channel:
    """Receives commands on one file descriptor, and sends reports on another.

    `send_first` sends the changes to a turtle drawing that are being held back, if there are any.
    """

    send_first: Callable[[], None] | None = None

    def __init__(self, commands: int, reports: int) -> None:
        self.commands = commands
        self.reports = reports

    def receive(self) -> Any:
        return marshal.loads(self._read(int.from_bytes(self._read(4), "big")))

    def send(self, kind: str, **fields: object) -> None:
        """Send a report. `kind` is the name of its class in `execution.reports`."""
        if self.send_first:
            self.send_first()
        self._write(f"\n{to_json({'kind': kind, **fields})}\n".encode())

    def send_across(self, message: bytes) -> None:
        """Send a message to the cell at the other end of the bridge. The host relays it unread."""
        self._write(b"\n@" + message + b"\n")

    def _write(self, data: bytes) -> None:
        line = memoryview(data)
        try:
            while line:
                line = line[write(self.reports, line) :]
        except OSError:
            pass  # The program closed the stream. The host still sees how the process ends.

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            chunk = read(self.commands, min(size - len(data), 1 << 16))
            if not chunk:
                raise EOFError("the host closed the control stream")
            data += chunk
        return data


def to_json(value: object) -> str:
    """Encode a report. The `json` package needs `re`, and the learner's code may have replaced either."""
    if isinstance(value, str):
        if type(value) is Json:
            return value
        text = encode_basestring_ascii(value.encode(errors="backslashreplace").decode())
        # The host limits a report's depth by counting its brackets, so those in strings are escaped.
        return text.replace("[", "\\u005b").replace("{", "\\u007b")
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(key)}:{to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(to_json, value)) + "]"
    return "null" if value is None else str(value).lower()
