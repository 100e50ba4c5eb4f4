"""Linux namespaces: each cell has its own mounts, process ids and IPC, and an empty network.

The server moves once into a read-only file tree that holds only the FileView. Each cell copies that tree,
which is cheap because it is small, and mounts its work folder in it.

The cells of one server share the empty network. One for each cell would add a sixth to the cost of a run, or
far more on a kernel with many network modules, and under load the kernel cannot tear them down fast enough.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import os
import sys

from . import libc
from .view import FileView, beneath

if sys.platform != "linux":
    raise ImportError("Linux only")

WORK_PARENT = "/sandbox"
WORK_FOLDER = f"{WORK_PARENT}/work"

# From <linux/sched.h> and <sys/mount.h>.
CLONE_VM, CLONE_FS, CLONE_FILES = 0x100, 0x200, 0x400
CLONE_NEWNS, CLONE_NEWUTS, CLONE_NEWIPC = 0x20000, 0x4000000, 0x8000000
CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET = 0x10000000, 0x20000000, 0x40000000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT = 1, 2, 4, 8, 32
MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 0x1000, 0x4000, 0x40000, 2

_STAGE = "/dev"  # Where the new root is built. Any folder that always exists will do: only we see the mount.


def leave_host(requests: int) -> None:
    """Move the server into new namespaces.

    It returns in a child that is process 1 of the new PID namespace, so when the server ends the kernel kills
    every cell. The original process only waits for it.
    """
    user, group = os.geteuid(), os.getegid()
    kinds = CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWPID | CLONE_NEWNET
    libc.call("unshare", kinds | (CLONE_NEWUSER if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, content in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(content)
    mount(None, "/", None, MS_REC | MS_PRIVATE)
    libc.call("sethostname", b"sandbox", 7)
    if child := os.fork():
        os.close(requests)  # Or the host would not notice that the server has gone.
        os.waitpid(child, 0)
        os._exit(0)
    libc.prctl(libc.PR_SET_PDEATHSIG, _signal.SIGKILL)


def enter_view(view: FileView) -> None:
    """Make the server's root a read-only tree that holds the view and nothing else."""
    sources = {root: os.open(root, libc.O_PATH) for root in view.roots}
    mount("tmpfs", _STAGE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755")
    os.makedirs(_STAGE + WORK_FOLDER)
    for root, source in sources.items():
        os.makedirs(_STAGE + os.path.dirname(root), exist_ok=True)
        if os.path.isdir(f"/proc/self/fd/{source}"):
            os.mkdir(_STAGE + root)
        else:
            os.mknod(_STAGE + root)
        mount(f"/proc/self/fd/{source}", _STAGE + root, None, MS_BIND | MS_REC)
        os.close(source)
    for hidden in view.hidden:
        mount("tmpfs", _STAGE + hidden, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0")
    mounted = _mounted_beneath(_STAGE)

    os.chdir(_STAGE)
    libc.call("pivot_root", b".", b".")
    libc.call("umount2", b".", MNT_DETACH)
    os.chdir("/")
    for path in mounted:
        _make_read_only(path)
    for name, target in sorted(view.links.items()):
        if not os.path.lexists(name):
            os.makedirs(os.path.dirname(name), exist_ok=True)
            os.symlink(target, name)
    _make_read_only("/")


class PidNamespaces:
    """Lets the server fork each cell into a PID namespace of its own."""

    def __init__(self) -> None:
        self._own = os.open("/proc/self/ns/pid", os.O_RDONLY)
        self._stack = ctypes.create_string_buffer(1 << 14)

    def open(self) -> int:
        """Put the children that are forked until `close` into a new namespace. Returns the pid of its holder.

        The holder is the namespace's process 1. The kernel shields that process from signals, so a cell in
        its place would survive its own `abort()`. The holder shares the server's memory, so it costs no copy,
        and it only ever pauses.
        """
        libc.call("unshare", CLONE_NEWPID)
        top = ctypes.addressof(self._stack) + len(self._stack) - 256 & ~15
        flags = CLONE_VM | CLONE_FS | CLONE_FILES | _signal.SIGCHLD
        return libc.call("clone", libc.function("pause"), top, flags, 0)

    def close(self) -> None:
        libc.call("setns", self._own, CLONE_NEWPID)


def enter_cell(disk_bytes: int, entries: int, user: int, group: int) -> None:
    """Give a new cell its own mounts and IPC, and mount its work folder."""
    libc.call("unshare", CLONE_NEWNS | CLONE_NEWIPC)
    mount_work_folder(disk_bytes, entries, user, group)


def mount_work_folder(disk_bytes: int, entries: int, user: int, group: int) -> None:
    """Mount a tmpfs whose size and number of inodes are the cell's disk limits."""
    options = f"size={disk_bytes},nr_inodes={entries + 1},mode=700,uid={user},gid={group}"
    mount("tmpfs", WORK_FOLDER, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, options)


def mount(source: str | None, target: str, kind: str | None, flags: int, options: str | None = None) -> None:
    texts = [text and os.fsencode(text) for text in (source, target, kind, options)]
    libc.call("mount", *texts[:3], flags, texts[3])


def _mounted_beneath(stage: str) -> list[str]:
    """List the mount points below `stage`, relative to it. Each must be made read-only by itself."""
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
    kept = os.statvfs(path).f_flag & (MS_NODEV | MS_NOEXEC)
    mount(None, path, None, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | kept)
