"""What starting and feeding another process takes on each system."""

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


def ignore_broken_pipes_here() -> None:
    """On this thread. The program that uses us may have asked to be killed by one."""
    if sys.platform != "win32" and hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
