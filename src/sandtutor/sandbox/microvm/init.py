"""The VM's first process, which runs one cell. The snapshot is taken while it waits for the host's Open."""

import fcntl
import glob
import os
import struct
import sys
import time

from msgspec.structs import replace

from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import MAX_ENTRIES
from sandtutor.sandbox.microvm import MODULES, SITE
from sandtutor.sandbox.native.agent import HostConnection, LinuxAgent
from sandtutor.sandbox.native.forkserver import libc, namespaces, wire
from sandtutor.sandbox.remote import messages

if sys.platform != "linux":
    raise ImportError("Linux only")

_PORT_SECONDS = 30
_RNDADDENTROPY, _RNDRESEEDCRNG = 0x40085203, 0x5207
_LINUX_REBOOT_CMD_RESTART = 0x01234567  # With -no-reboot, this makes QEMU exit.


def main() -> None:
    try:
        namespaces.mount("proc", "/proc", "proc", 0)
        namespaces.mount("devtmpfs", "/dev", "devtmpfs", 0)
        port = _open_port()
        _serve(HostConnection(port, port))
    except Exception as error:
        os.write(2, f"{type(error).__name__}: {error}\n".encode())
    libc.call("reboot", _LINUX_REBOOT_CMD_RESTART)


def _open_port() -> int:
    """Load the kernel modules, and open the virtio serial port that leads to the host."""
    for path in sorted(glob.glob(f"{MODULES}/*")):
        with open(path, "rb") as file:
            module = file.read()
        libc.call("init_module", module, len(module), b"")
    end = time.monotonic() + _PORT_SECONDS
    while True:
        try:
            return os.open([*glob.glob("/dev/vport*"), "/dev/vport"][0], os.O_RDWR)
        except OSError:  # It appears shortly after its driver has loaded.
            if time.monotonic() > end:
                raise
        time.sleep(0.01)


def _serve(host: HostConnection) -> None:
    """Preload the guest, wait for the host's request, and run its cell.

    The two empty Ready messages tell snapshot.py that the VM has started, and that it can be saved.
    """
    host.send(messages.Ready((), {}))
    _reseed(b"There is nothing secret in a snapshot. Each copy gets entropy of its own.")
    agent = LinuxAgent(host, [SITE])
    agent.load(("judge", "pytest"))
    packages = builds.packages_in([SITE])
    host.send(messages.Ready((), {}))

    request = host.wait_for_open()
    time.clock_settime(time.CLOCK_REALTIME, request.now)
    _reseed(request.entropy)
    try:
        namespaces.mount_work_folder(request.spec.disk_bytes, MAX_ENTRIES, wire.NOBODY, wire.NOBODY)
        ready = agent.open(request.spec)
    except (OSError, wire.SetupError) as error:
        host.send(messages.Failed(wire.explain(error)))
        return
    host.send(replace(ready, layers=("microvm", *ready.layers), packages=packages))
    agent.relay()


def _reseed(entropy: bytes) -> None:
    """Add `entropy` to the kernel's random generator, and make it take effect at once."""
    with open("/dev/urandom", "wb") as device:
        fcntl.ioctl(device, _RNDADDENTROPY, struct.pack("ii", 8 * len(entropy), len(entropy)) + entropy)
        fcntl.ioctl(device, _RNDRESEEDCRNG)
