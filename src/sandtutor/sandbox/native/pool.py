"""Keeps one fork server running, and some locked-down cells waiting for a job."""

import contextlib
import threading
import time

from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.native.cell import NativeCell
from sandtutor.sandbox.native.client import ForkServerClient
from sandtutor.sandbox.native.forkserver.wire import SetupError, explain
from sandtutor.sandbox.native.launch import ServerProcess

_TRIES = 5
_CANARY = CellSpec(memory_bytes=32 << 20, disk_bytes=1 << 20, cpu_seconds=30)


class CellPool:
    """The cells for one set of preloaded packages.

    It starts its server on first use, and again if that has died or was stopped after `idle_seconds`.
    """

    def __init__(
        self, *, namespaces: bool, packages: tuple[str, ...], spares: int, idle_seconds: float | None = None
    ) -> None:
        self.layers: tuple[str, ...] = ()
        self.no_landlock = ""
        self.limits_threads = False
        self._namespaces = namespaces
        self._packages = packages
        self._wanted = spares
        self._idle_seconds = idle_seconds
        self._lock = threading.RLock()
        self._server: ForkServerClient | None = None
        self._is_checked = False
        self._canary: NativeCell | None = None
        self._forks_during_runs = False
        self._spares: list[NativeCell] = []
        self._in_use: set[NativeCell] = set()
        self._last_used = 0.0
        self._timer: threading.Timer | None = None
        self._closed = False

    def start_early(self, launched: ServerProcess) -> None:
        """Set a launched server and its canary going, without waiting. `start` still checks both.

        This is for a command, which uses one cell after another while other cores are idle. So each cell is
        forked while the one before it runs.
        """
        self._forks_during_runs = True
        self._begin(launched)

    def _begin(self, launched: ServerProcess | None = None) -> ForkServerClient:
        server = ForkServerClient(namespaces=self._namespaces, packages=self._packages, launched=launched)
        self._server = server
        with contextlib.suppress(OSError):  # `_check` meets the same fault, or learns its reason.
            self._canary = NativeCell(server, _CANARY, canary=True)
        return server

    def start(self) -> ForkServerClient:
        """Return the server, first starting and checking one if none is running."""
        with self._lock:
            if self._closed:
                raise SetupError("the sandbox was closed")
            if self._server and self._is_checked and not self._server.alive():
                self._stop()
            server = self._server or self._begin()
            if not self._is_checked:
                try:
                    self._check(server)
                except BaseException:
                    self._stop()
                    raise
                self._is_checked = True
                self._stop_when_idle()
            return server

    def _check(self, server: ForkServerClient) -> None:
        """Have a new server's first cell test its own lockdown, and record which layers held."""
        server.wait_until_ready()
        canary, self._canary = self._canary, None
        try:
            with canary or NativeCell(server, _CANARY, canary=True) as canary:
                layers = tuple(canary.wait_until_locked())
        except OSError as error:
            raise SetupError(explain(error)) from error
        if self.layers and layers != self.layers:
            raise SetupError(f"a new fork server has other layers than the first: {', '.join(layers)}")
        self.layers, self.no_landlock, self.limits_threads = layers, server.no_landlock, canary.limits_threads

    def take(self, spec: CellSpec) -> NativeCell:
        """Return a locked-down cell: a waiting one if there is one for `spec`, or else a new one."""
        # A killed server may fail a waiting cell, then a new one, and only then its socket. None of those
        # cells had a job, so it is safe to try again.
        for _ in range(_TRIES):
            server = self.start()
            try:
                return self._take(server, spec)
            except (OSError, SetupError) as error:
                reason = explain(error)
                with self._lock:
                    if self._server is server and isinstance(error, ConnectionError):
                        self._stop()
                    self._drop_spares(0)
        raise SetupError(reason)

    def _take(self, server: ForkServerClient, spec: CellSpec) -> NativeCell:
        with self._lock:
            cell = next((spare for spare in self._spares if spare.spec == spec), None)
            if cell:
                self._spares.remove(cell)
            else:
                cell = NativeCell(server, spec)
            self._in_use.add(cell)
            if self._forks_during_runs:
                self.fill(spec)
        try:
            cell.wait_until_locked()
            if cell.has_ended():
                raise SetupError("a waiting cell was killed")
        except BaseException:
            self._in_use.discard(cell)
            cell.close()
            raise
        cell.on_close = lambda: self._returned(cell, server)
        return cell

    def _returned(self, cell: NativeCell, server: ForkServerClient) -> None:
        """Replace a cell that was closed. Forking only now keeps the cores free during the run."""
        with self._lock:
            self._in_use.discard(cell)
            self._last_used = time.monotonic()
            if cell.is_lost and self._server is server:
                self._stop()  # While it falls, the server and its other children still look alive.
            if not self._forks_during_runs:
                self.fill(cell.spec)

    def fill(self, spec: CellSpec) -> None:
        """Start cells for `spec` until enough are waiting, and drop the oldest if there are too many."""
        with self._lock:
            try:
                while self._server and sum(spare.spec == spec for spare in self._spares) < self._wanted:
                    self._spares.append(NativeCell(self._server, spec))
            except OSError:
                return  # The next `take` meets the same fault, and deals with it.
            self._drop_spares(2 * self._wanted)

    def _drop_spares(self, keep: int) -> None:
        while len(self._spares) > keep:
            self._spares.pop(0).close()

    def _stop_when_idle(self) -> None:
        if self._idle_seconds:
            self._timer = threading.Timer(self._idle_seconds, self._check_idle, [self._idle_seconds])
            self._timer.daemon = True
            self._timer.start()

    def _check_idle(self, seconds: float) -> None:
        with self._lock:
            if self._server and (self._in_use or time.monotonic() - self._last_used < seconds):
                self._stop_when_idle()
            else:
                self._stop()

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._drop_spares(0)
        if self._canary:
            self._canary.close()
        server, self._server, self._canary, self._is_checked = self._server, None, None, False
        if server:
            server.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()
