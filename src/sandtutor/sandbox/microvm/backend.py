"""The microVM back end's host side: it restores a saved VM for each cell, and keeps some ready."""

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
from sandtutor.sandbox.microvm.snapshot import GET_KVM, VmSnapshot, room_for
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.backend import RemoteBackend
from sandtutor.sandbox.remote.cell import RemoteCell
from sandtutor.sandbox.remote.transport import Transport

_SPARES = 1
_SLOWDOWN = 15  # When it is emulated.
_EMULATED = (
    f"The VM is emulated, so programs are slow, and are given {_SLOWDOWN} times their limit of CPU time. "
    f"QEMU's makers do not count emulation as a security boundary. {GET_KVM}"
)


class MicrovmBackend(RemoteBackend):
    """Uses KVM where it works. Otherwise the VM is emulated, and programs get more CPU time."""

    name = "microvm"
    start_seconds = 600  # Emulated, importing pandas and matplotlib takes 15 s on an idle host.
    how_to_add_packages = "To add it, install it where sandtutor is, and run: sandtutor setup microvm {}"

    def __init__(self, first: CellSpec, *, keep_warm: bool) -> None:
        qemu.find()
        self._image = image.find()
        self._snapshots: dict[int, VmSnapshot] = {}
        self._has_kvm = self._snapshot(first).has_kvm
        self.slowdown = 1 if self._has_kvm else _SLOWDOWN
        # QEMU is killed when the thread that started it ends, so one lasting thread starts every VM.
        self._launcher = ThreadPoolExecutor(1, "sandtutor-vms")
        super().__init__(first, spares=_SPARES if keep_warm else 0)

    def _snapshot(self, spec: CellSpec) -> VmSnapshot:
        room = room_for(spec)
        if room not in self._snapshots:
            self._snapshots[room] = VmSnapshot(self._image, room)
        return self._snapshots[room]

    def start_cell(self, spec: CellSpec) -> Cell:
        self._snapshot(spec)  # It may take a boot, which must not hold up the other cells.
        return super().start_cell(spec)

    def _launch(self, spec: CellSpec) -> Transport:
        try:
            restoring = self._launcher.submit(self._snapshot(spec).restore)
        except RuntimeError:
            raise SandboxError("The sandbox was closed.") from None
        return restoring.result()

    def _accept(self, ready: messages.Ready) -> None:
        super()._accept(ready)
        self.isolation = Isolation(self.name, (*["kvm"] * self._has_kvm, *ready.layers))
        self.missing = {**ready.missing, **({} if self._has_kvm else {"kvm": _EMULATED})}

    def _explain(self, why: str) -> str:
        return f"{super()._explain(why)} To build its image again, run `sandtutor setup microvm`."

    def _make_cell(self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None]) -> Cell:
        return _VmCell(transport, ready, on_close, self.slowdown)

    def close(self) -> None:
        super().close()
        self._launcher.shutdown(wait=False)


class _VmCell(RemoteCell):
    """A cell whose CPU time is corrected by what QEMU really used.

    A VM cannot tell when the host had no core for it, and counts that time as its program's.
    """

    def __init__(
        self, transport: Transport, ready: messages.Ready, on_close: Callable[[], None], slowdown: int
    ) -> None:
        super().__init__(transport, ready, on_close)
        self._slowdown = slowdown
        self._threads = Path(f"/proc/{transport.process.pid}/task")
        self._ran, self._waited_before = self._times()
        self._waited = self._waited_before
        self._reported = self._cpu = 0.0

    def _times(self) -> tuple[float, float]:
        """How long QEMU has run, and how long its busiest thread has waited for a core."""
        rows = [(0, 0)]
        with contextlib.suppress(OSError):
            for thread in os.listdir(self._threads):
                ran, waited, _ = map(int, (self._threads / thread / "schedstat").read_bytes().split())
                rows.append((ran, waited))
        return sum(ran for ran, _ in rows) / 1e9, max(waited for _, waited in rows) / 1e9

    def cpu_seconds(self) -> float:
        if (reported := super().cpu_seconds()) > self._reported:
            ran, _ = self._times()
            more = reported - self._reported
            self._cpu += min(more, ran - self._ran) if ran > self._ran else more
            self._reported, self._ran = reported, ran
        return self._cpu / self._slowdown

    def usage(self) -> Usage:
        usage = super().usage()
        self._waited = max(self._waited, self._times()[1])
        lost = self._waited - self._waited_before + self.cpu_seconds() * (self._slowdown - 1)
        return replace(usage, starved_seconds=usage.starved_seconds + lost)


def status() -> str:
    """Give the image's size. Raises SandboxError if QEMU or the image is missing."""
    qemu.find()
    return f"an image of {image.find().megabytes} MB"
