"""The host's side of one native cell: its pipes, its usage, its signals and its files."""

import _socket
import contextlib
import os
import select
import signal
import struct
import sys
import time
from collections.abc import Callable, Iterator, Mapping

from sandtutor.sandbox.cell import MAX_ENTRIES, Cell, CellLostError, CellSpec, Interruption, Stream, Usage
from sandtutor.sandbox.native import niceness, work_folder
from sandtutor.sandbox.native.client import START_SECONDS, ForkServerClient
from sandtutor.sandbox.native.forkserver import folders, libc, wire
from sandtutor.sandbox.native.forkserver.wire import SetupError
from sandtutor.sandbox.native.monitor import ProcessMonitor
from sandtutor.sandbox.native.pipes import Pipes

if sys.platform != "linux":
    raise ImportError("Linux only")


class NativeCell(Cell):
    """A child of the fork server. Making it only sends the request: call `wait_until_locked` before use."""

    def __init__(self, server: ForkServerClient, spec: CellSpec, *, canary: bool = False) -> None:
        self.spec: CellSpec = spec
        self.on_close: Callable[[], None] | None = None
        self.is_lost: bool = False
        self._server = server
        self._nice = 0
        self._owned: list[int] = []
        self._poll = select.poll()
        self._pipes = Pipes(self._poll)
        self._status, far_status = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        try:
            # With this, the kernel tells us the child's process id as we know it.
            self._status.setsockopt(_socket.SOL_SOCKET, _socket.SO_PASSCRED, 1)
            self._pipes.open()
            limits = {"memory": spec.memory_bytes, "disk": spec.disk_bytes, "cpu": spec.cpu_seconds}
            far = [*self._pipes.far, far_status.fileno()]
            server.request({**limits, "entries": MAX_ENTRIES, "canary": canary}, far)
        except BaseException:
            self.close()
            raise
        finally:
            far_status.close()
            self._pipes.close_far()

    def wait_until_locked(self) -> list[str]:
        """Wait for the report of the lockdown. For a self-test cell, return the layers that worked.

        The report can be trusted, because the child has no job yet.
        """
        self._status.settimeout(START_SECONDS)
        data, handles, self._pid = wire.receive(self._status)
        self._owned += handles
        if not data or not data[0]:  # The server's exit record starts with a zero.
            raise SetupError("a cell ended before it was locked down")
        report = wire.decode(data)
        if len(handles) < 2:
            raise SetupError("this process has too many open files")
        self._pidfd, self._folder, *listener = handles
        self._taken_at = time.monotonic()
        self._path: str = report["folder"]
        baseline = report["address_space"] - self.spec.memory_bytes
        self._monitor = ProcessMonitor(self._pid, baseline, listener, self._poll)
        self.limits_threads: bool = bool(listener)
        self._on_tmpfs = self._server.in_namespaces
        self.host_paths = {**self._server.host_paths, self._path: ""}
        self._poll.register(self._status, select.POLLIN)
        layers: list[str] = report["layers"]
        return layers

    def has_ended(self) -> bool:
        return any(descriptor == self._status.fileno() for descriptor, _ in self._poll.poll(0))

    def send(self, stream: Stream, data: bytes) -> None:
        self._pipes.send(stream, data)

    def receive(self, timeout: float) -> list[tuple[Stream, bytes]]:
        ready = dict(self._poll.poll(max(timeout, 0) * 1000))
        if limiter := self._monitor.thread_limiter:
            limiter.serve(ready)
        ended = self._status.fileno() in ready
        chunks = self._pipes.exchange(ready, has_ended=ended)
        if ended:
            self.return_code = self._read_status()
        return chunks

    def _read_status(self) -> int:
        """Read the exit record, which the server sends once it has reaped the cell. Returns the exit code."""
        data, _, _ = wire.receive(self._status)
        if not data:
            self.is_lost = True
            raise CellLostError(
                "The sandbox's fork server stopped during the run. Run it again.",
                after_seconds=time.monotonic() - self._taken_at,
            )
        self._poll.unregister(self._status)
        status, user, user_micro, system, system_micro = struct.unpack_from("4xi4q", data)
        self._monitor.end(user + system + (user_micro + system_micro) / 1e6)
        return os.waitstatus_to_exitcode(status)

    def cpu_seconds(self) -> float:
        return self._monitor.cpu_seconds()

    def usage(self) -> Usage:
        return self._monitor.usage(disk_full=self._disk_is_full())

    def lower_priority(self, nice: int) -> None:
        is_due = nice > self._nice and self.return_code is None and not self.has_ended()
        if is_due and niceness.lower(self._pid, self._monitor.threads(), nice):
            self._nice = nice

    def _disk_is_full(self) -> bool:
        if self._on_tmpfs:
            return work_folder.tmpfs_is_full(self._folder)
        return work_folder.is_full(self._folder, self._path, self._pid, self.spec.disk_bytes)

    def interrupt(self, reason: Interruption) -> None:
        self._signal(reason)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            libc.call("pidfd_send_signal", self._pidfd, number, None, 0)

    def files(self, budget: int, unchanged: Mapping[str, bytes]) -> Iterator[tuple[str, int, bytes | None]]:
        return work_folder.read_files(self._folder, budget, unchanged)

    def close(self) -> None:
        """Destroy the cell. The server reaps it and removes its folder when the status socket hangs up."""
        with contextlib.suppress(OSError):
            if hasattr(self, "_pidfd") and self._pidfd in self._owned:
                self.kill()
                if not self._on_tmpfs:
                    with contextlib.suppress(OSError):  # The server removes what is left.
                        folders.empty(self._folder)
            self._status.shutdown(_socket.SHUT_RDWR)
        self._status.close()
        self._pipes.close()
        if hasattr(self, "_monitor"):
            self._monitor.close()
        while self._owned:
            os.close(self._owned.pop())
        closed, self.on_close = self.on_close, None
        if closed:
            closed()
