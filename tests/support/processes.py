"""Starting sandtutor as a process, finding its cells from outside, and waiting for something to happen."""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

SANDTUTOR = (sys.executable, "-P", "-m", "sandtutor")
# A first line for a program, so that `named` can find its process. It needs the static checks set to warn.
NAME_ITSELF = "import ctypes; ctypes.CDLL(None).prctl(15, b'{}')\n"


class ProcessInfo(NamedTuple):
    parent: int
    state: str
    name: str


def eventually(condition, seconds=30):
    """Call `condition` until it gives a true value or time is up, and return its last value."""
    end = time.monotonic() + seconds
    while not (found := condition()) and time.monotonic() < end:
        time.sleep(0.02)
    return found


def wait_until(condition):
    """Like `eventually`, but fail the test if time is up."""
    found = eventually(condition)
    assert found, "It did not happen in 30 s."
    return found


def spinning(name):
    """Return a program that names its process and loops for ever. It needs the static checks set to warn."""
    return f"import ctypes\nctypes.CDLL(None).prctl(15, b'{name}')\nwhile True:\n    pass\n"


def processes():
    """Return Linux's process table, by process id."""
    table = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            head, _, tail = Path(f"/proc/{entry}/stat").read_text(errors="replace").rpartition(") ")
            state, parent = tail.split()[:2]
            table[int(entry)] = ProcessInfo(int(parent), state, head.partition("(")[2])
    return table


def descendants(pid):
    table, found = processes(), [pid]
    for parent in found:
        found += [child for child, info in table.items() if info.parent == parent]
    return found[1:]


def running(pids):
    """Return those of the processes that have not ended."""
    table = processes()
    return [pid for pid in pids if pid in table and table[pid].state not in "ZX"]


def named(name, ancestor):
    """Return the running processes below `ancestor` that have given themselves this name."""
    pids, table = descendants(ancestor), processes()
    return [pid for pid in pids if pid in table and table[pid].name == name and table[pid].state not in "ZX"]


def wait_for_named(ancestor, name):
    """Wait for a process below `ancestor` to give itself this name. Return its id, or None."""
    return next(iter(eventually(lambda: named(name, ancestor))), None)
