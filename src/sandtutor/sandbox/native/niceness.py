"""Lowers the CPU priority of a cell from outside it."""

import contextlib
import os
import sys
from collections.abc import Iterable

if sys.platform != "linux":
    raise ImportError("Linux only")

NICE = 10  # About a tenth of the usual share of a core that is wanted by both.


def lower(pid: int, threads: Iterable[str]) -> bool:
    """Make a process and its threads nice. Return False if it should be tried again later.

    A failure costs only speed, so it is ignored: the process may have ended, or we may lack the right.
    """
    for thread in threads:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, int(thread), NICE)
    # Where Linux groups processes by session, a nice value counts only within one. Each cell has its own.
    try:
        with open(f"/proc/{pid}/autogroup", "wb", buffering=0) as group:
            os.write(group.fileno(), b"%d" % NICE)
    except OSError as error:  # Without CAP_SYS_ADMIN, the whole machine may make ten such changes a second.
        return not isinstance(error, BlockingIOError)
    return True
