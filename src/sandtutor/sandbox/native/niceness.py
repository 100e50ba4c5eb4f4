"""Lowers the CPU priority of a cell from outside it."""

import contextlib
import os
import sys
from collections.abc import Iterable

if sys.platform != "linux":
    raise ImportError("Linux only")

# From this nice value on, a core that has only such work counts as idle, so Linux puts new work there.
_IDLE = 15


def lower(pid: int, threads: Iterable[str], nice: int) -> bool:
    """Make a process and its threads nice. Return False if it should be tried again later.

    A failure costs only speed, so it is ignored: the process may have ended, or we may lack the right.
    """
    for thread in threads:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, int(thread), nice)
            if nice >= _IDLE:
                os.sched_setscheduler(int(thread), os.SCHED_IDLE, os.sched_param(0))
    # Where Linux groups processes by session, a nice value counts only within one. Each cell has its own.
    try:
        with open(f"/proc/{pid}/autogroup", "wb", buffering=0) as group:
            os.write(group.fileno(), b"%d" % nice)
    except OSError as error:  # Without CAP_SYS_ADMIN, the whole machine may make ten such changes a second.
        return not isinstance(error, BlockingIOError)
    return True
