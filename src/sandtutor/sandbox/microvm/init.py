"""The VM's first process. All that it does before it waits for its cell is in the snapshot."""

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
from sandtutor.sandbox.native.agent import Agent, Host
from sandtutor.sandbox.native.forkserver import libc, namespaces, wire
from sandtutor.sandbox.remote import messages

if sys.platform != "linux":
    raise ImportError("Linux only")

_PORT_SECONDS = 30
_ADD_ENTROPY, _RESEED = 0x40085203, 0x5207
_RESTART = 0x01234567  # QEMU is told to end instead.


def main() -> None:
    try:
        namespaces.mount("proc", "/proc", "proc", 0)
        namespaces.mount("devtmpfs", "/dev", "devtmpfs", 0)
        port = _open_port()
        _serve(Host(port, port))
    except Exception as error:
        os.write(2, f"{type(error).__name__}: {error}\n".encode())
    libc.call("reboot", _RESTART)


def _open_port() -> int:
    for path in sorted(glob.glob(f"{MODULES}/*")):
        with open(path, "rb") as file:
            module = file.read()
        libc.call("init_module", module, len(module), b"")
    end = time.monotonic() + _PORT_SECONDS
    while True:
        try:
            return os.open([*glob.glob("/dev/vport*"), "/dev/vport"][0], os.O_RDWR)
        except OSError:  # It appears a moment after its driver has loaded.
            if time.monotonic() > end:
                raise
        time.sleep(0.01)


def _serve(host: Host) -> None:
    host.send(messages.Ready((), {}))
    _reseed(b"There is nothing secret in a snapshot. Each copy gets entropy of its own.")
    agent = Agent(host, [SITE])
    agent.load(("judge", "pytest"))
    packages = builds.packages_in([SITE])
    host.send(messages.Ready((), {}))

    order = host.wait_for_open()
    time.clock_settime(time.CLOCK_REALTIME, order.now)
    _reseed(order.entropy)
    try:
        namespaces.mount_work_folder(order.spec.disk_bytes, MAX_ENTRIES, wire.NOBODY, wire.NOBODY)
        ready = agent.open(order.spec)
    except (OSError, wire.SetupError) as error:
        host.send(messages.Failed(wire.explain(error)))
        return
    host.send(replace(ready, layers=("microvm", *ready.layers), packages=packages))
    agent.relay()


def _reseed(entropy: bytes) -> None:
    with open("/dev/urandom", "wb") as device:
        fcntl.ioctl(device, _ADD_ENTROPY, struct.pack("ii", 8 * len(entropy), len(entropy)) + entropy)
        fcntl.ioctl(device, _RESEED)
