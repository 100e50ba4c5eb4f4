"""Enforces a cell's limit on threads. seccomp pauses each `clone` until it is approved or refused here."""

import errno
import fcntl
import os
import select
import struct
import sys
from collections.abc import Mapping
from typing import Any

from sandtutor.sandbox.native.forkserver.wire import MAX_THREADS

if sys.platform != "linux":
    raise ImportError("Linux only")

_SECCOMP_IOCTL_NOTIF_RECV, _SECCOMP_IOCTL_NOTIF_SEND = 0xC0502100, 0xC0182101
_FLAG_CONTINUE, _NOTIFICATION_SIZE = 1, 80


class ThreadLimiter:
    """Answers on the cell's seccomp listener. `refused` says whether any thread was turned down."""

    def __init__(self, descriptor: int, pid: int, poll: Any) -> None:
        self._descriptor, self._poll = descriptor, poll
        poll.register(descriptor, select.POLLIN)
        self.refused = False
        self._tasks = f"/proc/{pid}/task"
        self._admitted: set[str] = set()

    def serve(self, ready: Mapping[int, int]) -> None:
        """Answer a waiting request, if the poll's result `ready` shows one."""
        if ready.get(self._descriptor, 0) & select.POLLIN:
            self._answer()
        elif self._descriptor in ready:
            self._poll.unregister(self._descriptor)

    def _answer(self) -> None:
        request = bytearray(_NOTIFICATION_SIZE)
        try:
            fcntl.ioctl(self._descriptor, _SECCOMP_IOCTL_NOTIF_RECV, request)
            number, thread = struct.unpack_from("QI", request)
            verdict = (0, _FLAG_CONTINUE) if self._admit(str(thread)) else (-errno.EAGAIN, 0)
            fcntl.ioctl(self._descriptor, _SECCOMP_IOCTL_NOTIF_SEND, struct.pack("QqiI", number, 0, *verdict))
        except (FileNotFoundError, ProcessLookupError):
            return  # A signal interrupted the call, or the cell has ended.

    def _admit(self, asker: str) -> bool:
        """Whether the thread `asker` may start another."""
        living = set(os.listdir(self._tasks))
        # Another thread that we let through may not have finished its call, so count that one as made.
        self._admitted = (self._admitted & living) - {asker}
        if len(living) + len(self._admitted) >= MAX_THREADS:
            self.refused = True
            return False
        self._admitted.add(asker)
        return True
