"""Starts QEMU, and saves or restores its machine. The VM has a console, one serial port and nothing else."""

import contextlib
import json
import os
import platform
import re
import shutil
import socket
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sandtutor.errors import SandboxError
from sandtutor.sandbox.microvm import OURS, SITE, image
from sandtutor.sandbox.remote.transport import Transport, TransportError

if sys.platform != "linux":
    raise ImportError("Linux only")

MEMORY = "memory"
PROGRAM = "qemu-system-x86_64"
_DIE_WITH_PARENT = Path(__file__).with_name("die_with_parent.py")
_ANSWER_SECONDS = 60
_DEVICES = (
    "-nodefaults -no-user-config -no-reboot -display none -nic none -smp 1 "
    "-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny "
    "-chardev file,id=console,path=/dev/stderr -serial chardev:console "
    "-chardev stdio,id=host,signal=off -device virtio-serial-device,max_ports=2 "
    "-device virtserialport,chardev=host,nr=1"
)


def find() -> str:
    """Return QEMU's path, or raise SandboxError that says how to install it."""
    if platform.machine() != "x86_64":
        raise SandboxError("The microvm back end needs Linux on x86-64. Here, use --backend container.")
    if not (path := shutil.which(PROGRAM)):
        raise SandboxError(
            f"The microvm back end needs {PROGRAM}, which is not on the path. Install it (`apt install "
            "qemu-system-x86`, or `dnf install qemu-system-x86-core`), then run `sandtutor setup microvm`."
        )
    return path


def may_have_kvm() -> bool:
    return os.access("/dev/kvm", os.R_OK | os.W_OK)


def start(
    guest: image.VmImage, folder: Path, megabytes: int, *, kvm: bool, from_snapshot: bool
) -> tuple[Transport, "QemuMonitor"]:
    """Start QEMU: to boot the image, or if `from_snapshot`, to wait for a saved state.

    The VM's memory is a file in `folder`. A restored VM maps it privately, so its writes never reach the
    file. QEMU is killed when the thread that calls this ends.
    """
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-I", "-S", str(_DIE_WITH_PARENT), str(os.getpid()), find(), *_DEVICES.split()]
    command += ["-M", "microvm,rtc=on,memory-backend=ram", "-m", f"{megabytes}M"]
    command += ["-accel", "kvm", "-cpu", "host"] if kvm else ["-accel", "tcg,tb-size=64", "-cpu", "max"]
    memory = str(folder / MEMORY).replace(",", ",,")
    shared = "off" if from_snapshot else "on"
    command += ["-object", f"memory-backend-file,id=ram,size={megabytes}M,mem-path={memory},share={shared}"]
    command += ["-chardev", f"socket,id=monitor,fd={theirs.fileno()}", "-mon", "monitor,mode=control"]
    command += ["-kernel", str(guest.folder / image.KERNEL), "-append", _kernel_arguments(guest)]
    command += ["-incoming", "defer"] if from_snapshot else ["-initrd", str(guest.folder / image.FILES)]
    with theirs:
        try:
            transport = Transport(command, pass_fds=[theirs.fileno()], env={}, cwd="/")
        except BaseException:
            ours.close()
            raise
    return transport, QemuMonitor(ours)


def _kernel_arguments(guest: image.VmImage) -> str:
    """The kernel's command line, which runs init.py as the first process."""
    # Emulated, the kernel hangs as it measures its clock. BogoMIPS are twice the host's rate, in MHz.
    found = re.search(r"bogomips\s*:\s*([\d.]+)", Path("/proc/cpuinfo").read_text())
    rate = f"tsc_early_khz={round(float(found[1]) * 500)} tsc=reliable" if found else ""
    python = f'rdinit="{guest.info.python}" PYTHONHOME="{guest.info.home}" PYTHONHASHSEED=0'
    start = f"PYTHONPATH={SITE} -- -S -P -X utf8 {OURS}/sandbox/remote/boot.py microvm.init"
    return f"console=ttyS0 loglevel=1 panic=-1 reboot=t {rate} {python} {start}"


class QemuMonitor:
    """A client of QEMU's control protocol, QMP. The state that it moves omits the memory, which is a file."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        connection.settimeout(_ANSWER_SECONDS)
        self._answers = connection.makefile("rb")

    def save(self) -> bytes:
        """Stop the machine, and return the state of its processor and devices."""
        with self._migration("migrate") as stream, stream.makefile("rb") as file:
            state = file.read()
        while (status := self._ask("query-migrate").get("status")) != "completed":
            if status == "failed":
                raise TransportError("the machine could not be saved")
        return state

    def restore(self, state: bytes) -> None:
        """Resume the machine from a state that `save` returned."""
        with self._migration("migrate-incoming") as stream:
            stream.sendall(state, socket.MSG_NOSIGNAL)

    @contextlib.contextmanager
    def _migration(self, command: str) -> Iterator[socket.socket]:
        """Start a migration, and yield the socket for its data. Every version of QEMU supports a socket."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self._ask("qmp_capabilities")
                without_memory = {"capability": "x-ignore-shared", "state": True}
                self._ask("migrate-set-capabilities", capabilities=[without_memory])
                self._ask("getfd", [theirs.fileno()], fdname="state")
            self._ask(command, uri="fd:state")
            ours.settimeout(_ANSWER_SECONDS)
            try:
                yield ours
            except OSError:
                raise TransportError("QEMU did not take or give the machine's state") from None

    def _ask(self, command: str, files: Sequence[int] = (), **arguments: object) -> dict[str, Any]:
        """Send a QMP command, with `files` as descriptors, and return its result."""
        try:
            request = json.dumps({"execute": command, "arguments": arguments}).encode()
            socket.send_fds(self._socket, [request], files, socket.MSG_NOSIGNAL)
            for answer in map(json.loads, self._answers):
                if "error" in answer:
                    raise TransportError(answer["error"]["desc"])
                if "return" in answer:
                    return dict(answer["return"])
        except (OSError, ValueError):
            pass
        raise TransportError("QEMU did not answer")

    def close(self) -> None:
        self._answers.close()
        self._socket.close()
