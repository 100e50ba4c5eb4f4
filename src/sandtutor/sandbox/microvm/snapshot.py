"""A VM that has booted and loaded the guest, saved just before it is given its cell."""

import contextlib
import os
import time
from pathlib import Path

from sandtutor.errors import SandboxError
from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.microvm import qemu
from sandtutor.sandbox.microvm.image import Image
from sandtutor.sandbox.native.gauges import cpu_clock
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.transport import GoneError, Transport

_STATE, _WITH_KVM = "state", "kvm"
_MIN_ROOM_MB = 512
_SPARE_MB = 384  # For the kernel, the agent and its packages.
# Of CPU and on the clock. A KVM that does not work spins, and a busy host must not be taken for one.
_WITH_KVM_SECONDS, _BOOT_SECONDS = (8, 60), (300, 600)
GET_KVM = (
    "KVM needs a /dev/kvm that you can write (the kvm group), and in a cloud, nested virtualisation. "
    "Then run `sandtutor setup microvm` again."
)


class Snapshot:
    """Made on first use, for each size of machine. One size serves all the cells of a usual policy."""

    def __init__(self, guest: Image, room_mb: int) -> None:
        self._guest = guest
        self._megabytes = guest.megabytes + _SPARE_MB + max(room_mb, guest.megabytes)
        program = os.stat(qemu.find())
        machine = program.st_mtime, program.st_size, qemu.may_have_kvm(), _processor()
        name = builds.name_for("snapshot", guest.about.serial, self._megabytes, machine)
        self._folder = builds.BuildCache("microvm").ensure(name, self._make)
        self.has_kvm = (self._folder / _WITH_KVM).exists()
        if not self.has_kvm and os.environ.get("SANDTUTOR_REQUIRE_KVM"):
            raise SandboxError(
                f"SANDTUTOR_REQUIRE_KVM is set, and KVM does not work here, so nothing was run. {GET_KVM}"
            )

    def wake(self) -> Transport:
        """On a thread that outlives the VM."""
        try:
            state = (self._folder / _STATE).read_bytes()
            os.utime(self._folder)  # It is in use, and must not be cleared away.
        except OSError:
            raise SandboxError("The VM's snapshot has been removed. Start sandtutor again.") from None
        transport, monitor = qemu.start(
            self._guest, self._folder, self._megabytes, kvm=self.has_kvm, wakes=True
        )
        # Whoever waits for its cell hears what went wrong, in QEMU's own words.
        with contextlib.closing(monitor), contextlib.suppress(GoneError):
            monitor.wake(state)
        return transport

    def _make(self, folder: Path) -> None:
        builds.tell(f"Booting a VM of {self._megabytes} MB, to save it. This happens once.")
        if qemu.may_have_kvm():
            try:
                self._boot(folder, kvm=True)
            except GoneError as error:
                builds.tell(f"  KVM does not work here ({error}), so the VM is emulated.")
            else:
                (folder / _WITH_KVM).touch()
                return
        try:
            self._boot(folder, kvm=False)
        except GoneError as error:
            raise SandboxError(
                f"The VM did not boot, so nothing was run: {error}. Try another --kernel."
            ) from None

    def _boot(self, folder: Path, *, kvm: bool) -> None:
        with (folder / qemu.MEMORY).open("wb") as memory:
            memory.truncate(self._megabytes << 20)
        transport, monitor = qemu.start(self._guest, folder, self._megabytes, kvm=kvm, wakes=False)
        try:
            # `init` speaks once as it starts, and once when it has loaded the guest.
            _wait_for_word(transport, *(_WITH_KVM_SECONDS if kvm else _BOOT_SECONDS))
            _wait_for_word(transport, *_BOOT_SECONDS)
            (folder / _STATE).write_bytes(monitor.save())
        finally:
            monitor.close()
            transport.retire()
            transport.wait()


def room_for(spec: CellSpec) -> int:
    return max(_MIN_ROOM_MB, 1 << ((spec.memory_bytes + spec.disk_bytes - 1) >> 20).bit_length())


def _wait_for_word(transport: Transport, cpu_seconds: float, wall_seconds: float) -> None:
    end = time.monotonic() + wall_seconds
    while not (heard := transport.receive(0.2)):
        if time.monotonic() > end or cpu_clock(transport.process.pid) > cpu_seconds:
            raise GoneError("it did not start in time")
    if isinstance(heard[-1], messages.Failed):
        raise GoneError(heard[-1].reason)


def _processor() -> list[str]:
    """A saved machine wakes only on the kind of processor that it ran on."""
    lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    return [line for line in lines if line.startswith(("model name", "flags"))]
