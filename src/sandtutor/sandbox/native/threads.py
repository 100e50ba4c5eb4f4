"""Holds a cell to its number of threads. The kernel stops each `clone` here until the host answers."""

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

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_CONTINUE = 1


class ThreadGate:
    def __init__(self, descriptor: int, pid: int) -> None:
        self._descriptor = descriptor
        self.refused = False
        self._tasks = f"/proc/{pid}/task"
        self._admitted: set[str] = set()

    def attend(self, ready: Mapping[int, int], poll: Any) -> None:
        if ready.get(self._descriptor, 0) & select.POLLIN:
            self._answer()
        elif self._descriptor in ready:
            poll.unregister(self._descriptor)

    def _answer(self) -> None:
        request = bytearray(80)
        try:
            fcntl.ioctl(self._descriptor, _RECEIVE, request)
            number, thread = struct.unpack_from("QI", request)
            verdict = (0, _CONTINUE) if self._admit(str(thread)) else (-errno.EAGAIN, 0)
            fcntl.ioctl(self._descriptor, _SEND, struct.pack("QqiI", number, 0, *verdict))
        except (FileNotFoundError, ProcessLookupError):
            return  # A signal interrupted the call, or the cell has ended.

    def _admit(self, asker: str) -> bool:
        living = set(os.listdir(self._tasks))
        # Another thread that we let through may not have finished its call, so count that one as made.
        self._admitted = (self._admitted & living) - {asker}
        if len(living) + len(self._admitted) >= MAX_THREADS:
            self.refused = True
            return False
        self._admitted.add(asker)
        return True
