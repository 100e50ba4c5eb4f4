"""Lowers the CPU priority of a cell from outside it."""

import contextlib
import functools
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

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
            # A core that has only idle work counts as free, so new work goes there. Outside an autogroup,
            # that policy also makes all nice values alike, so there it is only for the lowest.
            if nice >= _LOWEST or _has_autogroups():
                os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
    # Where Linux groups processes by session, a nice value counts only within one. Each cell has its own.
    try:
        with open(f"/proc/{pid}/autogroup", "wb", buffering=0) as group:
            os.write(group.fileno(), b"%d" % nice)
    except OSError as error:  # Without CAP_SYS_ADMIN, the whole machine may make ten such changes a second.
        return not isinstance(error, BlockingIOError)
    return True


@functools.cache
def _has_autogroups() -> bool:
    """Whether Linux groups our cells by session. It does not under a cgroup that has a share of the CPU."""
    try:
        is_enabled = Path("/proc/sys/kernel/sched_autogroup_enabled").read_bytes().startswith(b"1")
        rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text("utf-8").splitlines()]
    except (OSError, ValueError):
        return False
    for _, controllers, path in rows:
        folder = Path(f"/sys/fs/cgroup{path}")
        if "cpu" in controllers.split(",") and path != "/":
            return False
        if not controllers and any(os.path.exists(one / "cpu.weight") for one in (folder, *folder.parents)):
            return False
    return is_enabled
