"""Boots the VM once and saves it just before it is given a cell, so that each cell can restore a copy."""

import contextlib
import os
import time
from pathlib import Path

from sandtutor.errors import SandboxError
from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.microvm import qemu
from sandtutor.sandbox.microvm.image import VmImage
from sandtutor.sandbox.native.monitor import cpu_clock
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.transport import Transport, TransportError

_STATE, _WITH_KVM = "state", "kvm"
_MIN_ROOM_MB = 512
_SPARE_MB = 384  # For the kernel, the agent and its packages.
# Timeouts, as CPU and wall seconds. A broken KVM spins and soon meets the first; a busy host does not.
_WITH_KVM_SECONDS, _BOOT_SECONDS = (8, 60), (300, 600)
GET_KVM = (
    "KVM needs a /dev/kvm that you can write (the kvm group), and in a cloud, nested virtualisation. "
    "Then run `sandtutor setup microvm` again."
)


class VmSnapshot:
    """A saved VM with `room_mb` for a cell's memory and disk. It is made on first use, and then cached."""

    def __init__(self, guest: VmImage, room_mb: int) -> None:
        self._guest = guest
        self._megabytes = guest.megabytes + _SPARE_MB + max(room_mb, guest.megabytes)
        program = os.stat(qemu.find())
        machine = program.st_mtime, program.st_size, qemu.may_have_kvm(), _processor()
        name = builds.name_for("snapshot", guest.info.serial, self._megabytes, machine)
        self._folder = builds.BuildCache("microvm").ensure(name, self._make)
        self.has_kvm = (self._folder / _WITH_KVM).exists()
        if not self.has_kvm and os.environ.get("SANDTUTOR_REQUIRE_KVM"):
            raise SandboxError(
                f"SANDTUTOR_REQUIRE_KVM is set, and KVM does not work here, so nothing was run. {GET_KVM}"
            )

    def restore(self) -> Transport:
        """Start a private copy of the VM. Call it on a thread that outlives the VM."""
        try:
            state = (self._folder / _STATE).read_bytes()
            os.utime(self._folder)  # It is in use, and must not be cleared away.
        except OSError:
            raise SandboxError("The VM's snapshot has been removed. Start sandtutor again.") from None
        transport, monitor = qemu.start(
            self._guest, self._folder, self._megabytes, kvm=self.has_kvm, from_snapshot=True
        )
        # A failure shows when the caller waits for the cell, and then with QEMU's own message.
        with contextlib.closing(monitor), contextlib.suppress(TransportError):
            monitor.restore(state)
        return transport

    def _make(self, folder: Path) -> None:
        """Boot and save the VM, with KVM if that works and otherwise emulated."""
        builds.show_progress(f"Booting a VM of {self._megabytes} MB, to save it. This happens once.")
        if qemu.may_have_kvm():
            try:
                self._boot(folder, kvm=True)
            except TransportError as error:
                builds.show_progress(f"  KVM does not work here ({error}), so the VM is emulated.")
            else:
                (folder / _WITH_KVM).touch()
                return
        try:
            self._boot(folder, kvm=False)
        except TransportError as error:
            raise SandboxError(
                f"The VM did not boot, so nothing was run: {error}. Try another --kernel."
            ) from None

    def _boot(self, folder: Path, *, kvm: bool) -> None:
        """Boot the image until it waits for its cell, and save its memory and state in `folder`."""
        with (folder / qemu.MEMORY).open("wb") as memory:
            memory.truncate(self._megabytes << 20)
        transport, monitor = qemu.start(self._guest, folder, self._megabytes, kvm=kvm, from_snapshot=False)
        try:
            # `init` sends one message as it starts, and one when it has loaded the guest.
            _wait_for_message(transport, *(_WITH_KVM_SECONDS if kvm else _BOOT_SECONDS))
            _wait_for_message(transport, *_BOOT_SECONDS)
            (folder / _STATE).write_bytes(monitor.save())
        finally:
            monitor.close()
            transport.close()
            transport.wait()


def room_for(spec: CellSpec) -> int:
    """The megabytes that a cell needs, rounded up to a power of two so that most cells share one snapshot."""
    return max(_MIN_ROOM_MB, 1 << ((spec.memory_bytes + spec.disk_bytes - 1) >> 20).bit_length())


def _wait_for_message(transport: Transport, cpu_seconds: float, wall_seconds: float) -> None:
    end = time.monotonic() + wall_seconds
    while not (received := transport.receive(0.2)):
        if time.monotonic() > end or cpu_clock(transport.process.pid) > cpu_seconds:
            raise TransportError("it did not start in time")
    if isinstance(received[-1], messages.Failed):
        raise TransportError(received[-1].reason)


def _processor() -> list[str]:
    """Describe this processor. A saved VM can be restored only on the kind that it ran on."""
    lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    return [line for line in lines if line.startswith(("model name", "flags"))]
