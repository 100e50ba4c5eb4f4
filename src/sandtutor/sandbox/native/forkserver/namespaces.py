"""A file tree, process table and IPC of the cell's own, and a network with nothing in it.

The server moves once into a read-only tree that holds only the view. Each cell copies that tree, which is
cheap because it is small, and mounts its work folder in it.

One server's cells share the empty network. One each would add a sixth to the cost of a run, far more on a
kernel with many network modules, and the kernel tears them down too slowly to keep up under load.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import os
import sys

from . import libc
from .view import View, beneath

if sys.platform != "linux":
    raise ImportError("Linux only")

WORK_PARENT = "/sandbox"
WORK_FOLDER = f"{WORK_PARENT}/work"

_MOUNTS, _HOSTNAME, _IPC, _USERS = 0x20000, 0x4000000, 0x8000000, 0x10000000
_PIDS, _NETWORK = 0x20000000, 0x40000000
_SHARE_MEMORY_AND_FILES = 0x100 | 0x200 | 0x400
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC, _REMOUNT = 1, 2, 4, 8, 32
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_DETACH = 2
_STAGE = "/dev"  # Any folder that always exists. It is covered in our namespace only.


def leave_host(requests: int) -> None:
    """Continue in a child that is the first process of a new table. When it ends, so does every cell."""
    user, group = os.geteuid(), os.getegid()
    libc.call("unshare", _MOUNTS | _HOSTNAME | _IPC | _PIDS | _NETWORK | (_USERS if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, content in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(content)
    mount(None, "/", None, _RECURSIVE | _PRIVATE)
    libc.call("sethostname", b"sandbox", 7)
    if child := os.fork():
        os.close(requests)  # Or the host would not notice that the server has gone.
        os.waitpid(child, 0)
        os._exit(0)
    libc.prctl(libc.PR_SET_PDEATHSIG, _signal.SIGKILL)


def enter_view(view: View) -> None:
    sources = {root: os.open(root, libc.O_PATH) for root in view.roots}
    mount("tmpfs", _STAGE, "tmpfs", _NO_SUID | _NO_DEVICES, "mode=755")
    os.makedirs(_STAGE + WORK_FOLDER)
    for root, source in sources.items():
        os.makedirs(_STAGE + os.path.dirname(root), exist_ok=True)
        if os.path.isdir(f"/proc/self/fd/{source}"):
            os.mkdir(_STAGE + root)
        else:
            os.mknod(_STAGE + root)
        mount(f"/proc/self/fd/{source}", _STAGE + root, None, _BIND | _RECURSIVE)
        os.close(source)
    for hidden in view.hidden:
        mount("tmpfs", _STAGE + hidden, "tmpfs", _NO_SUID | _NO_DEVICES, "mode=0")
    mounted = _mounted_beneath(_STAGE)

    os.chdir(_STAGE)
    libc.call("pivot_root", b".", b".")
    libc.call("umount2", b".", _DETACH)
    os.chdir("/")
    for path in mounted:
        _make_read_only(path)
    for name, target in sorted(view.links.items()):
        if not os.path.lexists(name):
            os.makedirs(os.path.dirname(name), exist_ok=True)
            os.symlink(target, name)
    _make_read_only("/")


class ProcessTables:
    """Forks each cell into a process table of its own."""

    def __init__(self) -> None:
        self._own = os.open("/proc/self/ns/pid", os.O_RDONLY)
        self._stack = ctypes.create_string_buffer(1 << 14)

    def open(self) -> int:
        """Until `close`, children go into a new table. Returns its first process, which holds it open.

        The kernel shields a table's first process from signals, so a cell in that place would survive its
        own `abort()`. The holder shares the server's memory, so it costs no copy, and only ever pauses.
        """
        libc.call("unshare", _PIDS)
        top = ctypes.addressof(self._stack) + len(self._stack) - 256 & ~15
        return libc.call("clone", libc.function("pause"), top, _SHARE_MEMORY_AND_FILES | _signal.SIGCHLD, 0)

    def close(self) -> None:
        libc.call("setns", self._own, _PIDS)


def enter_cell(disk_bytes: int, entries: int, user: int, group: int) -> None:
    libc.call("unshare", _MOUNTS | _IPC)
    mount_work_folder(disk_bytes, entries, user, group)


def mount_work_folder(disk_bytes: int, entries: int, user: int, group: int) -> None:
    options = f"size={disk_bytes},nr_inodes={entries + 1},mode=700,uid={user},gid={group}"
    mount("tmpfs", WORK_FOLDER, "tmpfs", _NO_SUID | _NO_DEVICES | _NO_EXEC, options)


def mount(source: str | None, target: str, kind: str | None, flags: int, options: str | None = None) -> None:
    texts = [text and os.fsencode(text) for text in (source, target, kind, options)]
    libc.call("mount", *texts[:3], flags, texts[3])


def _mounted_beneath(stage: str) -> list[str]:
    """Remounting is not recursive, and a root may have other mounts inside it."""
    with open("/proc/self/mountinfo", "rb") as table:
        rows = [line.split() for line in table]
    points = {row[0]: os.fsdecode(row[4].decode("unicode_escape").encode("latin-1")) for row in rows}
    parents = {row[0]: row[1] for row in rows}
    # What was mounted there before lies covered, and is not among the descendants of our own mount.
    at_stage = {number for number, point in points.items() if point == stage}
    ours = at_stage - {parents[number] for number in at_stage}
    while more := {number for number, parent in parents.items() if parent in ours} - ours:
        ours |= more
    return [points[n].removeprefix(stage) for n in ours if points[n] != stage and beneath(points[n], stage)]


def _make_read_only(path: str) -> None:
    # A user namespace may add restrictions to a mount, but must repeat those that it has.
    kept = os.statvfs(path).f_flag & (_NO_DEVICES | _NO_EXEC)
    mount(None, path, None, _REMOUNT | _BIND | _READ_ONLY | _NO_SUID | kept)
