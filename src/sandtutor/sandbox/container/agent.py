"""The container's first process. It starts no cell unless it sees the walls that were asked for."""

import contextlib
import ctypes
import os
import re
import sys
from pathlib import Path

from msgspec.structs import replace

from sandtutor.sandbox import builds
from sandtutor.sandbox.native.agent import Agent, Host
from sandtutor.sandbox.native.forkserver import libc, wire
from sandtutor.sandbox.remote import messages

if sys.platform != "linux":
    raise ImportError("Linux only")

_READ_ALL = 3
_CGROUPS = Path("/sys/fs/cgroup")
_NO_CGROUPS = (
    "The engine set no limit on the container's memory or processes, so only the cell's own limits hold. "
    "Rootless podman needs cgroups v2 for that."
)


def main() -> None:
    for stream in (0, 1):
        with contextlib.suppress(OSError):  # gVisor would let a cell open them again, through /proc.
            os.fchmod(stream, 0)
    host = Host(0, 1)
    sites = [path for path in sys.path if path.endswith("/site-packages")]
    try:
        _check_walls()
        spec = host.wait_for_open().spec
        agent = Agent(host, sites)
        ready = agent.open(spec)
        has_cgroups = _is_limited("memory.max", "memory/memory.limit_in_bytes") and _is_limited(
            "pids.max", "pids/pids.max"
        )
        host.send(
            replace(
                ready,
                layers=(*["gvisor"] * _is_gvisor(), "container", *["cgroups"] * has_cgroups, *ready.layers),
                missing=ready.missing | ({} if has_cgroups else {"cgroups": _NO_CGROUPS}),
                packages=builds.packages_in(sites),
                release=builds.release(),
            )
        )
        agent.relay()
    except (OSError, wire.SetupError) as error:
        host.send(messages.Failed(wire.explain(error)))
    except EOFError:
        pass
    os._exit(0)  # With its first process, all of a container ends.


def _check_walls() -> None:
    status = Path("/proc/self/status").read_text()
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    addresses = (
        Path("/proc/net/if_inet6").read_text().splitlines() if os.path.exists("/proc/net/if_inet6") else []
    )
    devices = {row.split()[0] for row in routes} | {row.split()[-1] for row in addresses}
    mounts = Path("/proc/self/mounts").read_text()
    faults = {
        "shares the host's processes": os.getpid() != 1,
        "runs as root": 0 in (*os.getresuid(), *os.getresgid()),
        "has capabilities": "CapEff:\t0000000000000000" not in status,
        "has a root that can be written": not re.search(r"^\S+ / \S+ ro[, ]", mounts, re.MULTILINE),
        "has a network": bool(devices - {"lo"}),
    }
    for fault in filter(faults.get, faults):
        raise wire.SetupError(f"the container {fault}, though the engine was told otherwise")


def _is_gvisor() -> bool:
    """Its makers' own test: it has a kernel log of its own, which says so."""
    log = ctypes.create_string_buffer(1 << 14)
    with contextlib.suppress(OSError):
        libc.call("klogctl", _READ_ALL, log, len(log))
    return b"Starting gVisor" in log.value


def _is_limited(*files: str) -> bool:
    values = (path.read_text().strip() for path in map(_CGROUPS.joinpath, files) if path.exists())
    return any(value.isdigit() and int(value) < 1 << 60 for value in values)
