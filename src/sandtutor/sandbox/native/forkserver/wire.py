"""What the host, the fork server and a new cell say to each other. No learner's code reaches this."""

from __future__ import annotations

import _socket
import marshal
import sys

if sys.platform != "linux":
    raise ImportError("Linux only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _collections_abc import Sequence
    from typing import Any

# A cell's descriptors. Those at or above the limit on open files can never be made again once closed,
# which is why the seccomp filter can allow `sendmsg` on the status socket alone.
ORDERS, REPORTS = 3, 4
MAX_OPEN_FILES = 128
STATUS = 200
FIRST_ALIAS = 201

MAX_THREADS = 128
NOBODY = 65534
STOP_SIGNAL = 24  # SIGXCPU

# Stand-ins in the compiled filter, for what each cell fills in.
OWN_PID = 0x7ABCDEF1
NEW_THREAD = 0x00050FA0

NO_LANDLOCK = "Landlock is missing"
STUCK_AS_ROOT = "root cannot hand over to a restricted user here"
POLLED_THREADS = "Threads are polled here: a program may overshoot their limit for a moment."

_MOST = 1 << 17


class SetupError(Exception):
    """The lockdown cannot be completed. The text says why."""


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def send(socket: _socket.socket, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
    rights = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
    extras = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)] if rights else []
    socket.sendmsg([marshal.dumps(message)], extras, _socket.MSG_NOSIGNAL)


def receive(socket: _socket.socket) -> tuple[bytes, list[int], int]:
    """One message (empty once the other side has gone), its descriptors, and its sender's process id."""
    try:
        data, extras, _, _ = socket.recvmsg(_MOST, 256, _socket.MSG_CMSG_CLOEXEC)
    except ConnectionResetError:
        return b"", [], 0
    numbers = {kind: memoryview(raw).cast("i").tolist() for _, kind, raw in extras}
    return data, numbers.get(_socket.SCM_RIGHTS, []), numbers.get(_socket.SCM_CREDENTIALS, [0])[0]


def decode(data: bytes) -> dict[str, Any]:
    message: dict[str, Any] = marshal.loads(data)
    return message
