"""Differences between systems in starting processes, writing to them, and counting and sharing cores."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

# Arguments for Popen that keep the terminal's Ctrl-C from the child, so that we decide how it ends.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    APART = {"start_new_session": True}
_PREFERRED_NICE = -10


def usable_cores() -> int:
    """Count the cores that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prefer_this_thread() -> None:
    """Raise this thread's priority, where Linux allows it. Nothing that it starts inherits that."""
    if sys.platform != "linux":
        return
    with contextlib.suppress(OSError):
        if os.nice(0) == 0 and os.sched_getscheduler(0) == os.SCHED_OTHER:  # Else the operator has chosen.
            os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
            os.nice(_PREFERRED_NICE)
            # Linux may share the cores out by session first. A terminal's session is not ours to change.
            if os.getsid(0) == os.getpid():
                Path("/proc/self/autogroup").write_bytes(b"%d" % _PREFERRED_NICE)


def ignore_broken_pipes_here() -> None:
    """Block SIGPIPE on this thread, in case the program that embeds us has made that signal fatal."""
    if sys.platform != "win32" and hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
