"""Makes and removes work folders on the host's disk, for machines that refuse namespaces."""

from __future__ import annotations

import fcntl
import os
import stat
import sys
import time

from .aliases import open_to_all
from .wire import SetupError

if sys.platform != "linux":
    raise ImportError("Linux only")

_PREFIX = "sandtutor-cells-"
_OPEN = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def random_name() -> str:
    return os.urandom(12).hex()


def make_parent(temporary: str, *, for_another_user: bool) -> str:
    """Make the temporary folder that holds one server's work folders.

    The server keeps a lock on it, so a later server can tell that an unlocked one was left by a killed
    server.
    """
    for base in map(os.path.realpath, (temporary, "/tmp", "/var/tmp", "/dev/shm")):
        if os.access(base, os.W_OK) and (not for_another_user or open_to_all(base)):
            _remove_abandoned(base)
            parent = f"{base}/{_PREFIX}{random_name()}"
            os.mkdir(parent, 0o711 if for_another_user else 0o700)
            fcntl.flock(os.open(parent, _OPEN), fcntl.LOCK_EX)
            return parent
    raise SetupError("there is no temporary folder to work in; set TMPDIR to one")


def _remove_abandoned(base: str) -> None:
    """Remove what killed servers left in `base`: our folders that are unlocked and over a minute old."""
    for name in os.listdir(base) if os.access(base, os.R_OK) else ():
        if name.startswith(_PREFIX):
            try:
                handle = os.open(f"{base}/{name}", _OPEN)
            except OSError:
                continue
            try:
                info = os.fstat(handle)
                if info.st_uid == os.geteuid() and info.st_mtime < time.time() - 60:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_in_child(f"{base}/{name}")
            except OSError:
                continue
            finally:
                os.close(handle)


def open_folder(name: str, parent: int | None) -> int:
    """Open a folder, first restoring its owner's rights if the program took them away.

    The `chmod` cannot be led elsewhere, because seccomp lets a program make no link.
    """
    if os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode & stat.S_IRWXU != stat.S_IRWXU:
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
    return os.open(name, _OPEN, dir_fd=parent)


def remove(path: str) -> None:
    try:
        top = open_folder(path, None)
    except FileNotFoundError:
        return
    try:
        empty(top)
    finally:
        os.close(top)
    os.rmdir(path)


def remove_in_child(path: str) -> None:
    """Remove a folder without listing it in this process.

    File names that the server had listed would stay in its memory, where every later cell could read them.
    """
    try:
        os.rmdir(path)  # The host has nearly always emptied it.
    except OSError:
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            remove(path)
        finally:
            os._exit(0)


def empty(top: int) -> None:
    """Delete all that is in an open folder.

    Subfolders are moved to the top first, so depth cannot defeat it.
    """
    pending = _flatten(top, top)
    while pending:
        name = pending.pop()
        folder = open_folder(name, top)
        try:
            pending += _flatten(folder, top)
        finally:
            os.close(folder)
        os.rmdir(name, dir_fd=top)


def _flatten(folder: int, top: int) -> list[str]:
    """Delete the files in `folder`, and move its subfolders into `top`. Returns their new names."""
    moved = []
    with os.scandir(folder) as listing:
        entries = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing]
    for name, is_folder in entries:
        if is_folder:
            os.close(open_folder(name, folder))  # Moving a folder needs the right to write it.
            moved.append(random_name())
            os.rename(name, moved[-1], src_dir_fd=folder, dst_dir_fd=top)
        else:
            os.unlink(name, dir_fd=folder)
    return moved
