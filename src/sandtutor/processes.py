"""Differences between systems in starting processes, writing to them, and counting cores."""

import os
import signal
import subprocess
import sys
from typing import Any

# For Popen. The terminal's Ctrl-C then reaches us alone, and we decide what becomes of the other.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    APART = {"start_new_session": True}


def usable_cores() -> int:
    """Count the cores that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ignore_broken_pipes_here() -> None:
    """On this thread. The program that uses us may have asked to be killed by one."""
    if sys.platform != "win32" and hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
