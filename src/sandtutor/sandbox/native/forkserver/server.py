"""The fork server's loop: fork a cell for each request, and destroy it when the host closes it or dies."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import select
import sys
from _collections_abc import Callable

from . import folders, libc, wire
from .lockdown import LockdownPlan, lock_down_and_run, report
from .namespaces import WORK_FOLDER, PidNamespaces

if sys.platform != "linux":
    raise ImportError("Linux only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _ForkedCell:
    """The server's record of a cell. `pid` is None once it is reaped, and `status` once the host hangs up."""

    def __init__(self, pid: int, holder: int | None, status: int, folder: str) -> None:
        self.pid: int | None = pid
        self.holder = holder
        self.status: int | None = status
        self.folder = folder


class ForkServer:
    """A single-threaded event loop that forks cells and cleans up after them.

    `statm` is an open /proc/self/statm, since the server has no /proc once it is in its namespaces.
    """

    def __init__(
        self, plan: LockdownPlan, pids: PidNamespaces | None, work_parent: str, statm: int, guest: Any
    ) -> None:
        self._plan, self._pid_namespaces, self._work_parent = plan, pids, work_parent
        self._statm, self._guest = statm, guest
        self._poll = select.poll()
        self._actions: dict[int, Callable[[], None]] = {}
        self._cells: set[_ForkedCell] = set()
        self._exit_record = ctypes.create_string_buffer(512)  # Four zeros, the wait status, and the rusage.
        self._serving = True

    def serve(self, requests: _socket.socket, host: int) -> None:
        """Answer `requests` until that socket closes or the pidfd `host` ends. Then kill every cell."""
        # A process that the host forked may keep the socket open, so the host itself is watched too.
        self._watch(host, select.POLLIN, self._stop)
        self._watch(requests.fileno(), select.POLLIN, lambda: self._take_request(requests))
        try:
            while self._serving:
                # One at a time: an action may close a descriptor whose number the next one reuses.
                self._actions[self._poll.poll()[-1][0]]()
        finally:
            for pid in filter(None, (cell.pid for cell in self._cells)):
                os.kill(pid, _signal.SIGKILL)
                os.waitpid(pid, 0)

    def _stop(self) -> None:
        self._serving = False

    def _take_request(self, requests: _socket.socket) -> None:
        """Read one request, which brings a cell's five pipes and its status socket, and start that cell."""
        data, descriptors, _ = wire.receive(requests)
        if not data:
            self._stop()
            return
        *streams, status = descriptors
        try:
            self._start_cell(wire.decode(data), streams, status)
        except (OSError, wire.SetupError) as error:
            try:  # noqa: SIM105
                report(status, wire.failure(error), [])
            except OSError:
                pass  # The host no longer wants this cell.
        for stream in streams:
            os.close(stream)

    def _start_cell(self, request: dict[str, Any], streams: list[int], status: int) -> None:
        """Fork a cell, in a new PID namespace or else with a new work folder, and watch for its end."""
        folder, holder = WORK_FOLDER, None
        if not self._pid_namespaces:
            folder = f"{self._work_parent}/{folders.random_name()}"
            os.mkdir(folder, 0o700)
            try:
                os.chown(folder, self._plan.user, self._plan.group)
            except OSError as error:
                os.rmdir(folder)
                raise wire.stuck_as_root(error) from None
        # The limit is on top of what the interpreter and the packages loaded ahead take.
        size = int(os.pread(self._statm, 32, 0).split()[0]) * os.sysconf("SC_PAGE_SIZE")
        request["address_space"] = size + request["memory"]
        pid = None
        try:
            holder = self._pid_namespaces.open() if self._pid_namespaces else None
            pid = os.fork()
        finally:
            if pid == 0:
                lock_down_and_run(self._plan, request, folder, streams, status, self._guest)
            if self._pid_namespaces:
                self._pid_namespaces.close()
            if pid is None:
                self._clean_up(holder, folder)
        assert pid
        cell = _ForkedCell(pid, holder, status, folder)
        self._cells.add(cell)
        self._watch(status, 0, lambda: self._release(cell))
        self._when_ended(pid, lambda: self._reap(cell))

    def _reap(self, cell: _ForkedCell) -> None:
        """Collect an ended cell, and pass its exit status and CPU time to the host.

        They go through a buffer that is wiped, never a Python object, or a later cell could find them in
        memory.
        """
        record = self._exit_record
        libc.call("wait4", cell.pid, ctypes.byref(record, 4), 0, ctypes.byref(record, 8))
        cell.pid = None
        if cell.status is not None:
            try:
                os.write(cell.status, record)
            except OSError:
                self._unwatch(cell.status)
                cell.status = None
        ctypes.memset(record, 0, len(record))
        self._finish(cell)

    def _release(self, cell: _ForkedCell) -> None:
        """Kill a cell whose status socket the host has closed."""
        assert cell.status is not None
        self._unwatch(cell.status)
        cell.status = None
        if cell.pid:
            os.kill(cell.pid, _signal.SIGKILL)  # Until we reap it, that number can be no other process.
        self._finish(cell)

    def _finish(self, cell: _ForkedCell) -> None:
        """Clean up after a cell, once it is both reaped and released."""
        if cell.pid is None and cell.status is None:
            self._cells.remove(cell)
            self._clean_up(cell.holder, cell.folder)

    def _clean_up(self, holder: int | None, folder: str) -> None:
        if holder:
            os.kill(holder, _signal.SIGKILL)
            self._when_ended(holder, lambda: os.waitpid(holder, 0))
        if not self._pid_namespaces:
            folders.remove_in_child(folder)

    def _when_ended(self, pid: int, action: Callable[[], object]) -> None:
        def ended() -> None:
            self._unwatch(handle)
            action()

        handle = libc.pidfd_open(pid)
        self._watch(handle, select.POLLIN, ended)

    def _watch(self, descriptor: int, events: int, action: Callable[[], None]) -> None:
        self._actions[descriptor] = action
        self._poll.register(descriptor, events)

    def _unwatch(self, descriptor: int) -> None:
        del self._actions[descriptor]
        self._poll.unregister(descriptor)
        os.close(descriptor)
