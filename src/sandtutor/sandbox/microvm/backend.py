"""Wakes a VM from the snapshot for each cell, and keeps some woken ahead."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from sandtutor.errors import SandboxError
from sandtutor.result import Isolation
from sandtutor.sandbox.cell import Cell, CellSpec, Usage
from sandtutor.sandbox.microvm import image, qemu
from sandtutor.sandbox.microvm.snapshot import GET_KVM, Snapshot, room_for
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.backend import RemoteBackend
from sandtutor.sandbox.remote.cell import RemoteCell
from sandtutor.sandbox.remote.transport import Transport

_SPARES = 1
_SLOWER = 15  # When it is emulated.
_EMULATED = (
    f"The VM is emulated, so programs are slow, and are given {_SLOWER} times their limit of CPU time. "
    f"QEMU's makers do not count emulation as a security boundary. {GET_KVM}"
)


class MicrovmBackend(RemoteBackend):
    name = "microvm"
    start_seconds = 600  # Emulated, importing pandas and matplotlib takes 15 s on an idle host.
    how_to_add_packages = "To add it, install it where sandtutor is, and run: sandtutor setup microvm {}"

    def __init__(self, first: CellSpec, *, keep_warm: bool) -> None:
        qemu.find()
        self._image = image.find()
        self._snapshots: dict[int, Snapshot] = {}
        self._has_kvm = self._snapshot(first).has_kvm
        self.slower = 1 if self._has_kvm else _SLOWER
        self._parent = ThreadPoolExecutor(1, "sandtutor-vms")
        super().__init__(first, spares=_SPARES if keep_warm else 0)

    def _snapshot(self, spec: CellSpec) -> Snapshot:
        room = room_for(spec)
        if room not in self._snapshots:
            self._snapshots[room] = Snapshot(self._image, room)
        return self._snapshots[room]

    def start_cell(self, spec: CellSpec) -> Cell:
        self._snapshot(spec)  # It may take a boot, which must not hold up the other cells.
        return super().start_cell(spec)

    def _launch(self, spec: CellSpec) -> Transport:
        try:
            waking = self._parent.submit(self._snapshot(spec).wake)
        except RuntimeError:
            raise SandboxError("The sandbox was closed.") from None
        return waking.result()

    def _accept(self, proof: messages.Ready) -> None:
        super()._accept(proof)
        self.isolation = Isolation(self.name, (*["kvm"] * self._has_kvm, *proof.layers))
        self.missing = {**proof.missing, **({} if self._has_kvm else {"kvm": _EMULATED})}

    def _explain(self, why: str) -> str:
        return f"{super()._explain(why)} To build its image again, run `sandtutor setup microvm`."

    def _lend(self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None]) -> Cell:
        return _VmCell(transport, ready, on_close, self.slower)

    def close(self) -> None:
        super().close()
        self._parent.shutdown(wait=False)


class _VmCell(RemoteCell):
    """A VM cannot tell that the host had no core for it, and counts that time as its program's."""

    def __init__(
        self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None], slower: int
    ) -> None:
        super().__init__(transport, ready, on_close)
        self._slower = slower
        self._threads = Path(f"/proc/{transport.process.pid}/task")
        self._ran, self._waited_before = self._times()
        self._waited = self._waited_before
        self._said = self._cpu = 0.0

    def _times(self) -> tuple[float, float]:
        """How long QEMU has run, and how long its busiest thread has waited for a core."""
        rows = [(0, 0)]
        with contextlib.suppress(OSError):
            for thread in os.listdir(self._threads):
                ran, waited, _ = map(int, (self._threads / thread / "schedstat").read_bytes().split())
                rows.append((ran, waited))
        return sum(ran for ran, _ in rows) / 1e9, max(waited for _, waited in rows) / 1e9

    def cpu_seconds(self) -> float:
        if (said := super().cpu_seconds()) > self._said:
            ran, _ = self._times()
            self._cpu += min(said - self._said, ran - self._ran) if ran > self._ran else said - self._said
            self._said, self._ran = said, ran
        return self._cpu / self._slower

    def usage(self) -> Usage:
        usage = super().usage()
        self._waited = max(self._waited, self._times()[1])
        lost = self._waited - self._waited_before + self.cpu_seconds() * (self._slower - 1)
        return replace(usage, starved_seconds=usage.starved_seconds + lost)


def status() -> str:
    qemu.find()
    return f"an image of {image.find().megabytes} MB"
