"""The messages and constants that the host, the fork server and a new cell share.

Messages are marshalled dicts on Unix sockets. `marshal` is safe here because a cell closes its socket before
it reads its job, so no learner's code can write to one.
"""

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
COMMANDS, REPORTS = 3, 4
MAX_OPEN_FILES = 128
STATUS = 200
FIRST_ALIAS = 201

MAX_THREADS = 128
NOBODY = 65534
STOP_SIGNAL = 24  # SIGXCPU

# Placeholders in the compiled filter. filter.py replaces them with the cell's pid, and an action for `clone`.
OWN_PID = 0x7ABCDEF1
NEW_THREAD = 0x00050FA0

POLLED_THREADS = "Threads are polled here: a program may overshoot their limit for a moment."

_MAX_MESSAGE = 1 << 17


class SetupError(Exception):
    """A cell cannot be started. The text says why, and `step` names the layer or call at fault, if known."""

    def __init__(self, reason: str, step: str = "") -> None:
        super().__init__(reason)
        self.step: str = step


def stuck_as_root(error: OSError) -> SetupError:
    """The error for a root that cannot become `nobody`, or give it a folder."""
    reason = f"root cannot hand over to a restricted user here ({error.strerror})"
    return SetupError(reason, "restricted_user")


def failure(error: Exception) -> dict[str, Any]:
    """The message that makes `decode` raise `error` on the other side, as a SetupError."""
    step = error.step if isinstance(error, SetupError) else getattr(error, "filename", "")
    return {"failed": (explain(error), step)}


def explain(error: Exception) -> str:
    """An error as a phrase for a message, without Python's "[Errno 1]"."""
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
        data, extras, _, _ = socket.recvmsg(_MAX_MESSAGE, 256, _socket.MSG_CMSG_CLOEXEC)
    except ConnectionResetError:
        return b"", [], 0
    numbers = {kind: memoryview(raw).cast("i").tolist() for _, kind, raw in extras}
    return data, numbers.get(_socket.SCM_RIGHTS, []), numbers.get(_socket.SCM_CREDENTIALS, [0])[0]


def decode(data: bytes) -> dict[str, Any]:
    """Parse a message. Raises SetupError if it reports a failure."""
    message: dict[str, Any] = marshal.loads(data)
    if "failed" in message:
        raise SetupError(*message["failed"])
    return message
