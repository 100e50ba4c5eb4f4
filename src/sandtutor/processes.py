"""Differences between systems in starting processes, writing to them, and counting cores."""

import os
import signal
import subprocess
import sys
from typing import Any

# Arguments for Popen that keep the terminal's Ctrl-C from the child, so that we decide how it ends.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    APART = {"start_new_session": True}


def usable_cores() -> int:
    """Count the cores that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ignore_broken_pipes_here() -> None:
    """Block SIGPIPE on this thread, in case the program that embeds us has made that signal fatal."""
    if sys.platform != "win32" and hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
