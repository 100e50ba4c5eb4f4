"""The base class of the remote back ends: it starts cells ahead, uses each once, and destroys it."""

import contextlib
import os
import threading
import time
from abc import abstractmethod
from collections.abc import Callable

from msgspec.structs import replace

from sandtutor import clock
from sandtutor.errors import SandboxError
from sandtutor.processes import usable_cores
from sandtutor.result import Isolation
from sandtutor.sandbox.cell import Backend, Cell, CellSpec
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.cell import RemoteCell
from sandtutor.sandbox.remote.transport import DamagedBuildError, Transport, TransportError

_TRIES = 3
_SPECS_KEPT = 4  # A review takes cells of about so many specs.


class _PendingCell:
    """A cell that a transport has been asked for, and that may not be ready yet."""

    def __init__(self, transport: Transport, spec: CellSpec, slowdown: int) -> None:
        self.transport, self.spec = transport, spec
        self._ready: messages.Ready | None = None
        slowed = replace(spec, cpu_seconds=spec.cpu_seconds * slowdown)
        transport.send(messages.Open(slowed, time.time(), os.urandom(64)))

    def wait(self, seconds: float) -> messages.Ready:
        """Wait for the agent's Ready. Any message before it is left over from the transport's last cell."""
        end = clock.now() + seconds
        while not self._ready:
            if clock.now() > end:
                raise TransportError(f"it did not answer within {seconds:g} s")
            for message in self.transport.receive(0.2):
                if isinstance(message, messages.Failed):
                    raise (DamagedBuildError if message.is_damaged else TransportError)(message.reason)
                if isinstance(message, messages.Ready):
                    self._ready = message
        if not self.transport.is_usable:
            raise TransportError("a waiting cell was killed")
        return self._ready


class RemoteBackend(Backend):
    """A Backend whose cells run behind Transports. A subclass says how to launch one.

    Making it starts a cell for `first`, which shows that the sandbox works, and keeps that cell for use.
    """

    name: str
    start_seconds = 120.0
    slowdown = 1
    """How many seconds of its cells' CPU time count as one."""

    reuses_transports = False
    """Whether one transport can run several cells in turn, with nothing passing from one to the next."""

    def __init__(self, first: CellSpec, *, spares: int) -> None:
        self._spares = spares
        self._lock = threading.RLock()
        self._waiting: list[_PendingCell] = []
        self._transports: set[Transport] = set()
        self._closed = False
        self._first_ready: messages.Ready | None = None
        try:
            pending, self._first_ready = self._take(first, tries=1)
            self._accept(self._first_ready)
        except BaseException:
            self.close()
            raise
        self._waiting.append(pending)

    @abstractmethod
    def _launch(self, spec: CellSpec) -> Transport:
        """Start a transport for a cell of this spec, without waiting for it to be ready."""

    def _accept(self, ready: messages.Ready) -> None:
        """Record the layers and packages that the first cell reports. A subclass may refuse them."""
        self.isolation = Isolation(self.name, ready.layers)
        self.missing = ready.missing
        self.caveats = ready.caveats
        self.packages = frozenset(ready.packages)

    def _explain(self, why: str) -> str:
        """The user's message for a cell that could not be started."""
        return f"The {self.name} sandbox could not start a cell, so nothing was run: {why.rstrip('.')}."

    def _make_cell(self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None]) -> Cell:
        return RemoteCell(transport, ready, on_close)

    def prepare(self, spec: CellSpec) -> None:
        with self._lock:
            try:
                while not self._closed and self._count_waiting(spec) < self._spares:
                    self._waiting.append(self._open(spec))
            except SandboxError:
                return  # The next cell that is needed meets the same fault, and reports it.
            keep = 2 + 2 * usable_cores() if self.reuses_transports else _SPECS_KEPT * self._spares + 1
            while len(self._waiting) > keep:
                self._waiting.pop(0).transport.close()

    def _count_waiting(self, spec: CellSpec) -> int:
        return sum(self.reuses_transports or pending.spec == spec for pending in self._waiting)

    def start_cell(self, spec: CellSpec) -> Cell:
        pending, ready = self._take(spec, tries=_TRIES)
        return self._make_cell(pending.transport, ready, lambda: self._returned(pending.transport, spec))

    def _take(self, spec: CellSpec, *, tries: int) -> tuple[_PendingCell, messages.Ready]:
        """Return a ready cell. Its layers and release must be those of the first one."""
        while True:
            pending = self._pick(spec)
            try:
                ready = pending.wait(self.start_seconds)
                first = self._first_ready or ready
                if (ready.layers, ready.release) != (first.layers, first.release):
                    raise TransportError("it is not like the first, so start sandtutor again")
            except BaseException as error:
                pending.transport.close()
                tries -= 1
                if not isinstance(error, TransportError):
                    raise
                if not tries:
                    raise SandboxError(self._explain(str(error))) from error
            else:
                return pending, ready

    def _pick(self, spec: CellSpec) -> _PendingCell:
        """Take a waiting cell of this spec. Failing that, reuse another's transport, or launch a new one."""
        with self._lock:
            if self._closed:
                raise SandboxError("The sandbox was closed.")
            for dead in [pending for pending in self._waiting if not pending.transport.is_usable]:
                self._waiting.remove(dead)
                dead.transport.close()
            for pending in self._waiting:
                if pending.spec == spec:
                    self._waiting.remove(pending)
                    return pending
            if not (self.reuses_transports and self._waiting):
                return self._open(spec)
            other = self._waiting.pop(0)
        try:
            other.wait(self.start_seconds)
        except TransportError:
            other.transport.close()
        return _PendingCell(other.transport, spec, self.slowdown)

    def _open(self, spec: CellSpec) -> _PendingCell:
        transport = self._launch(spec)
        self._transports = {other for other in self._transports if not other.wait(0)} | {transport}
        return _PendingCell(transport, spec, self.slowdown)

    def _returned(self, transport: Transport, spec: CellSpec) -> None:
        """Replace a cell that was closed. Starting the next only now keeps the cores free during the run."""
        with self._lock:
            if self.reuses_transports and transport.is_usable and not self._closed:
                self._waiting.append(_PendingCell(transport, spec, self.slowdown))
            else:
                transport.close()
            if self._count_waiting(spec) >= self._spares:
                self.prepare(spec)
                return
        with contextlib.suppress(RuntimeError):  # Python is exiting.
            threading.Thread(target=self.prepare, args=[spec], daemon=True, name="sandtutor-spares").start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._waiting.clear()
        for transport in self._transports:
            transport.close()
        for transport in self._transports:
            transport.wait()
