"""Lowers the CPU priority of a cell from outside it."""

import contextlib
import os
import struct
import sys
from collections.abc import Iterable

from sandtutor.sandbox.native.forkserver import libc

if sys.platform != "linux":
    raise ImportError("Linux only")

_SCHED_ATTR = struct.Struct("IIQiIQQQ")  # Size, policy, flags, nice, priority, runtime, deadline, period.
# From Linux 6.12, a thread that wakes may interrupt one with a longer time slice. Earlier ones ignore this.
_SLICE_NANOSECONDS = 20_000_000
_LOWEST = 19


def lower(pid: int, threads: Iterable[str], nice: int) -> bool:
    """Make a process and its threads nice. Return False if it should be tried again later.

    A failure costs only speed, so it is ignored: the process may have ended, or we may lack the right.
    """
    attributes = _SCHED_ATTR.pack(_SCHED_ATTR.size, os.SCHED_BATCH, 0, nice, 0, _SLICE_NANOSECONDS, 0, 0)
    for thread in map(int, threads):
        with contextlib.suppress(OSError):
            libc.call("sched_setattr", thread, attributes, 0)
            if nice >= _LOWEST:  # A core that has only such work counts as free, so new work goes there.
                os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
    # Where Linux groups processes by session, a nice value counts only within one. Each cell has its own.
    try:
        with open(f"/proc/{pid}/autogroup", "wb", buffering=0) as group:
            os.write(group.fileno(), b"%d" % nice)
    except OSError as error:  # Without CAP_SYS_ADMIN, the whole machine may make ten such changes a second.
        return not isinstance(error, BlockingIOError)
    return True
