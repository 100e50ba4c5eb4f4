"""Measures a cell's CPU time, memory and threads from outside it, through /proc and its CPU clock."""

import os
import re
import sys
import time
from typing import Any

from sandtutor.sandbox.cell import Usage
from sandtutor.sandbox.native.forkserver import wire
from sandtutor.sandbox.native.threads import ThreadLimiter

if sys.platform != "linux":
    raise ImportError("Linux only")

_MEMORY = re.compile(rb"\nVm(?:Peak|Size):\s*(\d+)(?:(?:.*\n)*?VmPTE:\s*(\d+))?(?:.*\n)*?Threads:\s*(\d+)")
_READY = b"\nState:\tR"
_READ_OFTEN = ("status", "schedstat")
_CPUCLOCK_SCHED = 2


def cpu_clock(pid: int) -> float:
    """The CPU seconds that another process has used."""
    return time.clock_gettime(~pid << 3 | _CPUCLOCK_SCHED)  # As clock_getcpuclockid() numbers it.


class ProcessMonitor:
    """Keeps the usage of one cell's process.

    `baseline` is the address space that it started with, which does not count as its memory. `listener` holds
    its seccomp listener, if it has one. gVisor tells a process's size but not its peak, so the peak is kept
    here too.
    """

    def __init__(self, pid: int, baseline: int, listener: list[int], poll: Any) -> None:
        self.thread_limiter = ThreadLimiter(listener[0], pid, poll) if listener else None
        self._pid, self._baseline = pid, baseline
        self._kept_open: dict[str, int] = {}
        self._cpu = 0.0
        self._rows: dict[str, bytes] = {}  # Each thread's last `schedstat`.
        self._ready: dict[str, float] = {}  # Since when a thread has been seen to be ready, and not to run.
        self._usage = Usage()
        self._has_ended = False

    def end(self, cpu_seconds: float) -> None:
        """Record the final CPU time and stop reading, because the pid may now be reused."""
        self._has_ended, self._cpu = True, cpu_seconds

    def cpu_seconds(self) -> float:
        if not self._has_ended:
            try:  # noqa: SIM105 - `suppress` takes longer than the reading, and each test takes several.
                self._cpu = cpu_clock(self._pid)
            except OSError:
                pass  # It has ended, and the last reading stands.
        return self._cpu

    def usage(self, *, disk_full: bool) -> Usage:
        """Take a new reading. Peaks, and a disk that was once full, carry over from earlier ones."""
        before = self._usage
        status = self._proc("status")
        found = _MEMORY.search(status) or self._status_of_a_living_thread()
        peak, page_tables, threads = map(int, found.groups(b"0")) if found else (0, 0, 0)
        waits = self._waits([f"task/{one}/" for one in self.threads()] if threads > 1 else [""], status)
        self._usage = Usage(
            starved_seconds=max([before.starved_seconds, *waits]),  # Of the thread that has waited longest.
            # Scattered mappings can cost the kernel more in page tables than they hold.
            peak_memory=max(before.peak_memory, (peak << 10) - self._baseline, page_tables << 10),
            disk_full=before.disk_full or disk_full,
            threads_refused=bool(self.thread_limiter and self.thread_limiter.refused),
            threads_exceeded=threads > wire.MAX_THREADS,
        )
        return self._usage

    def _waits(self, folders: list[str], status: bytes) -> list[float]:
        """How long each thread has waited for a core.

        The kernel adds a wait only when it ends, which at a low priority can take seconds. A thread that was
        ready to run at an earlier reading, and has not run since, has been waiting all that time.
        """
        earlier, self._ready, waits = self._ready, {}, []
        for folder in folders:
            now = time.monotonic()
            if not (row := self._proc(f"{folder}schedstat")):
                continue
            is_unchanged = self._rows.get(folder) == row
            self._rows[folder], since = row, earlier.get(folder, now) if is_unchanged else now
            if is_unchanged and _READY in (self._proc(f"{folder}status") if folder else status):
                self._ready[folder] = since
            waits.append(int(row.split()[1]) / 1e9 + now - since)
        if len(self._rows) > len(folders):
            self._rows = {folder: self._rows[folder] for folder in folders if folder in self._rows}
        return waits

    def _status_of_a_living_thread(self) -> re.Match[bytes] | None:
        """Read the memory from any thread. A main thread that has ended shows none, though others live on."""
        found = (_MEMORY.search(self._proc(f"task/{one}/status")) for one in self.threads())
        return next(filter(None, found), None)

    def threads(self) -> list[str]:
        """The ids of the process's threads."""
        try:
            return os.listdir(f"/proc/{self._pid}/task")
        except OSError:
            return []

    def _proc(self, name: str) -> bytes:
        """The start of a file in /proc/PID, or nothing if the process has ended."""
        if self._has_ended:
            return b""
        try:
            if name in self._kept_open:
                return os.pread(self._kept_open[name], 8192, 0)
            handle = os.open(f"/proc/{self._pid}/{name}", os.O_RDONLY)
            try:
                return os.read(handle, 8192)
            finally:
                if name in _READ_OFTEN:
                    self._kept_open[name] = handle
                else:
                    os.close(handle)
        except (FileNotFoundError, ProcessLookupError):
            return b""

    def close(self) -> None:
        while self._kept_open:
            os.close(self._kept_open.popitem()[1])
