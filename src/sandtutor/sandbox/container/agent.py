"""The container's first process. It checks that the container is isolated, and then runs one cell."""

import contextlib
import ctypes
import os
import re
import sys
from pathlib import Path

from msgspec.structs import replace

from sandtutor.sandbox import builds
from sandtutor.sandbox.native.agent import HostConnection, LinuxAgent
from sandtutor.sandbox.native.forkserver import libc, wire
from sandtutor.sandbox.remote import messages

if sys.platform != "linux":
    raise ImportError("Linux only")

_SYSLOG_ACTION_READ_ALL = 3
_CGROUPS = Path("/sys/fs/cgroup")
# For memory and for processes: the file in cgroups v2, and in v1.
_LIMIT_FILES = (("memory.max", "memory/memory.limit_in_bytes"), ("pids.max", "pids/pids.max"))
_NO_CGROUPS = (
    "The engine set no limit on the container's memory or processes, so only the cell's own limits hold. "
    "Rootless podman needs cgroups v2 for that."
)


def main() -> None:
    for stream in (0, 1):
        with contextlib.suppress(OSError):  # gVisor would let a cell open them again, through /proc.
            os.fchmod(stream, 0)
    host = HostConnection(0, 1)
    sites = [path for path in sys.path if path.endswith("/site-packages")]
    try:
        _check_isolation()
        spec = host.wait_for_open().spec
        agent = LinuxAgent(host, sites)
        ready = agent.open(spec)
        has_cgroups = all(map(_is_limited, _LIMIT_FILES))
        layers = (*["gvisor"] * _is_gvisor(), "container", *["cgroups"] * has_cgroups, *ready.layers)
        missing = ready.missing | ({} if has_cgroups else {"cgroups": _NO_CGROUPS})
        ready = replace(ready, layers=layers, missing=missing)
        host.send(replace(ready, packages=builds.packages_in(sites), release=builds.release()))
        agent.relay()
    except (OSError, wire.SetupError) as error:
        host.send(messages.Failed(wire.explain(error)))
    except EOFError:
        pass
    os._exit(0)  # The whole container ends with its first process.


def _check_isolation() -> None:
    """Raise SetupError unless the container, seen from inside, is as restricted as engine.py asked."""
    status = Path("/proc/self/status").read_text()
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    ipv6 = Path("/proc/net/if_inet6")
    addresses = ipv6.read_text().splitlines() if os.path.exists(ipv6) else []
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
    """Whether we run under gVisor. Its makers' own test is to look for its name in the kernel log."""
    log = ctypes.create_string_buffer(1 << 14)
    with contextlib.suppress(OSError):
        libc.call("klogctl", _SYSLOG_ACTION_READ_ALL, log, len(log))
    return b"Starting gVisor" in log.value


def _is_limited(files: tuple[str, ...]) -> bool:
    """Whether any of these cgroup files sets a limit."""
    values = (path.read_text().strip() for path in map(_CGROUPS.joinpath, files) if path.exists())
    return any(value.isdigit() and int(value) < 1 << 60 for value in values)
