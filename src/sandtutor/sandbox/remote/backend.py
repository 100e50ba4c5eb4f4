"""What the back ends with a transport share: cells that are started ahead, lent once, and destroyed."""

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
from sandtutor.sandbox.remote.transport import GoneError, Transport

_TRIES = 3
_KINDS_KEPT = 4  # A review takes cells of about so many specs.


class _Opening:
    """A transport that has been asked for a cell."""

    def __init__(self, transport: Transport, spec: CellSpec, slower: int) -> None:
        self.transport, self.spec = transport, spec
        self._ready: messages.Ready | None = None
        transport.send(
            messages.Open(replace(spec, cpu_seconds=spec.cpu_seconds * slower), time.time(), os.urandom(64))
        )

    def wait(self, seconds: float) -> messages.Ready:
        """What comes before the answer is left over from the transport's last cell."""
        end = clock.now() + seconds
        while not self._ready:
            if clock.now() > end:
                raise GoneError(f"it did not answer within {seconds:g} s")
            for message in self.transport.receive(0.2):
                if isinstance(message, messages.Failed):
                    raise GoneError(message.reason)
                if isinstance(message, messages.Ready):
                    self._ready = message
        if not self.transport.is_usable:
            raise GoneError("a waiting cell was killed")
        return self._ready


class RemoteBackend(Backend):
    name: str
    start_seconds = 120.0
    slower = 1
    """How many seconds of its cells' CPU time count as one."""

    reuses_transports = False
    """Whether a transport can go on to another cell, which then has nothing of the last."""

    def __init__(self, first: CellSpec, *, spares: int) -> None:
        self._spares = spares
        self._lock = threading.RLock()
        self._waiting: list[_Opening] = []
        self._transports: set[Transport] = set()
        self._closed = False
        self._proof: messages.Ready | None = None
        try:
            opening, self._proof = self._take(first, tries=1)
            self._accept(self._proof)
        except BaseException:
            self.close()
            raise
        self._waiting.append(opening)

    @abstractmethod
    def _launch(self, spec: CellSpec) -> Transport:
        """Must not wait for it to start."""

    def _accept(self, proof: messages.Ready) -> None:
        """The first cell says what holds. Every later one must say the same."""
        self.isolation = Isolation(self.name, proof.layers)
        self.missing = proof.missing
        self.caveats = proof.caveats
        self.packages = frozenset(proof.packages)

    def _explain(self, why: str) -> str:
        return f"The {self.name} sandbox could not start a cell, so nothing was run: {why.rstrip('.')}."

    def _lend(self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None]) -> Cell:
        return RemoteCell(transport, ready, on_close)

    def prepare(self, spec: CellSpec) -> None:
        with self._lock:
            try:
                while not self._closed and self._count_waiting(spec) < self._spares:
                    self._waiting.append(self._open(spec))
            except SandboxError:
                return  # The next cell that is needed meets the same fault, and reports it.
            most = 2 + 2 * usable_cores() if self.reuses_transports else _KINDS_KEPT * self._spares + 1
            while len(self._waiting) > most:
                self._waiting.pop(0).transport.retire()

    def _count_waiting(self, spec: CellSpec) -> int:
        return sum(self.reuses_transports or opening.spec == spec for opening in self._waiting)

    def start_cell(self, spec: CellSpec) -> Cell:
        opening, ready = self._take(spec, tries=_TRIES)
        return self._lend(opening.transport, ready, lambda: self._returned(opening.transport, spec))

    def _take(self, spec: CellSpec, *, tries: int) -> tuple[_Opening, messages.Ready]:
        while True:
            opening = self._pick(spec)
            try:
                ready = opening.wait(self.start_seconds)
                if self._proof and (ready.layers, ready.release) != (self._proof.layers, self._proof.release):
                    raise GoneError("it is not like the first, so start sandtutor again")
            except BaseException as error:
                opening.transport.retire()
                tries -= 1
                if not isinstance(error, GoneError):
                    raise
                if not tries:
                    raise SandboxError(self._explain(str(error))) from None
            else:
                return opening, ready

    def _pick(self, spec: CellSpec) -> _Opening:
        with self._lock:
            if self._closed:
                raise SandboxError("The sandbox was closed.")
            for dead in [opening for opening in self._waiting if not opening.transport.is_usable]:
                self._waiting.remove(dead)
                dead.transport.retire()
            for opening in self._waiting:
                if opening.spec == spec:
                    self._waiting.remove(opening)
                    return opening
            if not (self.reuses_transports and self._waiting):
                return self._open(spec)
            other = self._waiting.pop(0)
        try:
            other.wait(self.start_seconds)
        except GoneError:
            other.transport.retire()
        return _Opening(other.transport, spec, self.slower)

    def _open(self, spec: CellSpec) -> _Opening:
        transport = self._launch(spec)
        self._transports = {other for other in self._transports if not other.wait(0)} | {transport}
        return _Opening(transport, spec, self.slower)

    def _returned(self, transport: Transport, spec: CellSpec) -> None:
        """Starting the next cell only now keeps the cores free for the run itself."""
        with self._lock:
            if self.reuses_transports and transport.is_usable and not self._closed:
                self._waiting.append(_Opening(transport, spec, self.slower))
            else:
                transport.retire()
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
            transport.retire()
        for transport in self._transports:
            transport.wait()
