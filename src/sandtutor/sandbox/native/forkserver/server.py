"""Forks a cell for each request, and destroys it when the host lets go of it, or dies."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import select
import sys
from _collections_abc import Callable

from . import canary, folders, libc, namespaces, wire
from .lockdown import Plan, limit_open_files, lock_down

if sys.platform != "linux":
    raise ImportError("Linux only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


class _ForkedCell:
    def __init__(self, pid: int, holder: int | None, status: int, folder: str) -> None:
        self.pid: int | None = pid
        self.holder = holder
        self.status: int | None = status
        self.folder = folder


class Server:
    def __init__(
        self,
        plan: Plan,
        tables: namespaces.ProcessTables | None,
        work_parent: str,
        memory_file: int,
        guest: Callable[[str], object],
    ) -> None:
        self._plan = plan
        self._tables = tables
        self._work_parent = work_parent
        self._memory_file = memory_file
        self._guest = guest
        self._poll = select.poll()
        self._actions: dict[int, Callable[[], None]] = {}
        self._cells: set[_ForkedCell] = set()
        self._exit = ctypes.create_string_buffer(512)  # Four zeros, the wait status, and the rusage.
        self._serving = True

    def serve(self, requests: _socket.socket, host: int) -> None:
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
        data, descriptors, _ = wire.receive(requests)
        if not data:
            self._stop()
            return
        *streams, status = descriptors
        try:
            self._start_cell(wire.decode(data), streams, status)
        except (OSError, wire.SetupError) as error:
            _report_failure(status, error)
        for stream in streams:
            os.close(stream)

    def _start_cell(self, request: dict[str, Any], streams: list[int], status: int) -> None:
        folder, holder = namespaces.WORK_FOLDER, None
        if not self._tables:
            folder = f"{self._work_parent}/{folders.random_name()}"
            os.mkdir(folder, 0o700)
            try:
                os.chown(folder, self._plan.user, self._plan.group)
            except OSError as error:
                os.rmdir(folder)
                raise wire.SetupError(f"{wire.STUCK_AS_ROOT} ({error.strerror})") from None
        # The limit is on top of what the interpreter and the packages loaded ahead take.
        size = int(os.pread(self._memory_file, 32, 0).split()[0]) * os.sysconf("SC_PAGE_SIZE")
        request["address_space"] = size + request["memory"]
        pid = None
        try:
            holder = self._tables.open() if self._tables else None
            pid = os.fork()
        finally:
            if pid == 0:
                self._become_cell(request, streams, status, folder)
            if self._tables:
                self._tables.close()
            if pid is None:
                self._clear_away(holder, folder)
        assert pid
        cell = _ForkedCell(pid, holder, status, folder)
        self._cells.add(cell)
        self._watch(status, 0, lambda: self._release(cell))
        self._when_ended(pid, lambda: self._reap(cell))

    def _become_cell(self, request: dict[str, Any], streams: list[int], status: int, folder: str) -> NoReturn:
        try:
            try:
                for number, stream in enumerate(streams):
                    os.dup2(stream, number)
                status = os.dup2(status, wire.STATUS)
                report = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, status)
                handles = lock_down(self._plan, request, folder)
                layers = canary.layers_that_hold(self._plan, request) if request["canary"] else []
            except Exception as error:
                _report_failure(status, error)
            else:
                ready = {"folder": folder, "layers": layers, "address_space": request["address_space"]}
                wire.send(report, ready, handles)
                report.close()
                for handle in handles:
                    os.close(handle)
                limit_open_files()
                self._guest(folder)
        finally:
            os._exit(1)

    def _reap(self, cell: _ForkedCell) -> None:
        """How a cell ended never becomes a Python object here, or a later cell could find it in memory."""
        libc.call("wait4", cell.pid, ctypes.byref(self._exit, 4), 0, ctypes.byref(self._exit, 8))
        cell.pid = None
        if cell.status is not None:
            try:
                os.write(cell.status, self._exit)
            except OSError:
                self._forget(cell.status)
                cell.status = None
        ctypes.memset(self._exit, 0, len(self._exit))
        self._finish(cell)

    def _release(self, cell: _ForkedCell) -> None:
        assert cell.status is not None
        self._forget(cell.status)
        cell.status = None
        if cell.pid:
            os.kill(cell.pid, _signal.SIGKILL)  # Until we reap it, that number can be no other process.
        self._finish(cell)

    def _finish(self, cell: _ForkedCell) -> None:
        if cell.pid is None and cell.status is None:
            self._cells.remove(cell)
            self._clear_away(cell.holder, cell.folder)

    def _clear_away(self, holder: int | None, folder: str) -> None:
        if holder:
            os.kill(holder, _signal.SIGKILL)
            self._when_ended(holder, lambda: os.waitpid(holder, 0))
        if not self._tables:
            folders.remove_unseen(folder)

    def _when_ended(self, pid: int, action: Callable[[], object]) -> None:
        def ended() -> None:
            self._forget(handle)
            action()

        handle = libc.pidfd_open(pid)
        self._watch(handle, select.POLLIN, ended)

    def _watch(self, descriptor: int, events: int, action: Callable[[], None]) -> None:
        self._actions[descriptor] = action
        self._poll.register(descriptor, events)

    def _forget(self, descriptor: int) -> None:
        del self._actions[descriptor]
        self._poll.unregister(descriptor)
        os.close(descriptor)


def _report_failure(status: int, error: Exception) -> None:
    report = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, status)
    try:
        wire.send(report, {"failed": wire.explain(error)})
    except OSError:
        return  # The host no longer wants this cell.
    finally:
        report.close()
