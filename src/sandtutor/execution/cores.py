"""Measures how many of this process's cores have nothing to do."""

import contextlib
import os
import sys
import time
from collections.abc import Callable

from sandtutor.processes import usable_cores


def within_quota() -> int:
    """Count the usable cores that can be busy at once, which a container's CPU quota may limit."""
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max", "rb") as file:
        quota, period = map(int, file.read().split())  # The quota is `max` if there is none.
        return max(min(usable_cores(), quota // period), 1)
    return usable_cores()


def idle_during(wait: Callable[[], object]) -> float:
    """Call `wait`, and return the mean number of cores that were idle meanwhile. It is 0 if unknown."""
    began, before = time.perf_counter(), _idle_seconds()
    wait()
    after = _idle_seconds()
    if before is not None and after is not None:
        return (after - before) / max(time.perf_counter() - began, 1e-3)
    if sys.platform != "win32":
        with contextlib.suppress(AttributeError, OSError):  # macOS has only the mean of the last minute.
            return max(usable_cores() - os.getloadavg()[0], 0)
    return 0


def _idle_seconds() -> float | None:
    """The time that the usable cores have been idle since the machine started, if the system tells."""
    if sys.platform == "win32":
        import ctypes

        idle = ctypes.c_uint64()  # In units of 100 ns.
        is_known = ctypes.windll.kernel32.GetSystemTimes(ctypes.byref(idle), None, None)
        return idle.value / 1e7 if is_known else None
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError, ValueError, IndexError), open("/proc/stat") as file:
            ours = {f"cpu{number}" for number in os.sched_getaffinity(0)}
            rows = (line.split() for line in file if line.startswith("cpu"))
            return sum(int(row[4]) for row in rows if row[0] in ours) / os.sysconf("SC_CLK_TCK")
    return None
