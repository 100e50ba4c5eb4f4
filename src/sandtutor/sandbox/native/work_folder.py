"""Lists, reads and measures a cell's work folder from outside.

The program controls what is in it, so this goes by descriptor, follows no link, and opens only regular files
and folders.
"""

import contextlib
import ctypes
import os
import stat
import sys
from collections.abc import Iterator, Mapping

from sandtutor.sandbox.cell import MAX_DEPTH, MAX_ENTRIES
from sandtutor.sandbox.native.forkserver.wire import NOBODY

if sys.platform != "linux":
    raise ImportError("Linux only")

_MAX_MAPS = 1 << 20


class _OverfullError(Exception):
    """More entries, or deeper folders, than a work folder may have."""


def read_files(
    folder: int, budget: int, unchanged: Mapping[str, bytes]
) -> Iterator[tuple[str, int, bytes | None]]:
    """Yield the name, size and content of each new or changed file. Content past `budget` bytes is None."""
    with contextlib.suppress(_OverfullError):
        for path, parent, name, info in _walk(folder, skip_deep=True):
            if not stat.S_ISREG(info.st_mode):
                continue
            content = None
            if path in unchanged and len(unchanged[path]) == info.st_size:
                content = _read(parent, name, info)
                if content == unchanged[path]:
                    continue
            if info.st_size <= budget:
                budget -= info.st_size
                yield path, info.st_size, content or _read(parent, name, info)
            else:
                yield path, info.st_size, None


def tmpfs_is_full(folder: int) -> bool:
    space = os.fstatvfs(folder)
    return not space.f_bfree or not space.f_ffree


def is_full(folder: int, path: str, pid: int, limit: int) -> bool:
    """Whether a folder that the kernel does not cap has reached `limit` bytes, or has too many entries."""
    try:
        sizes = {info.st_ino: info.st_size for _, _, _, info in _walk(folder)}
    except _OverfullError:
        return True
    with _as_the_cells_user(), contextlib.suppress(OSError):
        sizes |= _deleted_but_held(path, pid, limit)
    return sum(sizes.values()) >= limit


def _deleted_but_held(path: str, pid: int, limit: int) -> dict[int, int]:
    """The sizes, by inode, of deleted files that still take room because the cell has them open or mapped."""
    for thread in os.listdir(f"/proc/{pid}/task"):
        task = f"/proc/{pid}/task/{thread}"
        with open(f"{task}/maps", "rb") as file:
            maps = file.read(_MAX_MAPS)
        if len(maps) == _MAX_MAPS:
            return {0: limit}  # Too many mappings to look through, and any may hold a file.
        if not maps:
            continue  # This thread has ended, and others live on.
        # The size of a file that only a mapping holds cannot be read, so it counts as the most it can be.
        marker = os.fsencode(path)
        sizes = {int(row.split()[4]): limit for row in maps.splitlines() if _is_deleted(row, marker)}
        for number in os.listdir(f"{task}/fd"):
            with contextlib.suppress(FileNotFoundError):
                info = os.stat(f"{task}/fd/{number}")
                if stat.S_ISREG(info.st_mode) and not info.st_nlink:
                    sizes[info.st_ino] = info.st_size
        return sizes
    return {}


def _is_deleted(row: bytes, folder: bytes) -> bool:
    return row.endswith(b" (deleted)") and folder in row


@contextlib.contextmanager
def _as_the_cells_user() -> Iterator[None]:
    """Access files as `nobody`, in this thread.

    In a container, root may not see another user's open files.
    """
    if os.geteuid():
        yield
        return
    libc = ctypes.CDLL(None)
    group, user = libc.setfsgid(NOBODY), libc.setfsuid(NOBODY)
    try:
        yield
    finally:
        libc.setfsuid(user)
        libc.setfsgid(group)


def _walk(top: int, *, skip_deep: bool = False) -> Iterator[tuple[str, int, str, os.stat_result]]:
    """Yield each entry's path, its folder's descriptor, its name and its stat.

    Raises _OverfullError on too many entries, and on too deep a folder unless `skip_deep`.
    """
    count = 0

    def inside(folder: int, prefix: str, depth: int) -> Iterator[tuple[str, int, str, os.stat_result]]:
        nonlocal count
        if depth > MAX_DEPTH:
            if skip_deep:
                return
            raise _OverfullError
        with contextlib.suppress(OSError), _opened(folder, prefix.rpartition("/")[2] or ".") as here:
            for name in sorted(os.listdir(here)):
                count += 1
                if count > MAX_ENTRIES:
                    raise _OverfullError
                try:
                    info = os.stat(name, dir_fd=here, follow_symlinks=False)
                except FileNotFoundError:
                    continue
                path = f"{prefix}/{name}" if prefix else name
                yield path, here, name, info
                if stat.S_ISDIR(info.st_mode):
                    yield from inside(here, path, depth + 1)

    return inside(top, "", 0)


@contextlib.contextmanager
def _opened(parent: int, name: str, flags: int = os.O_DIRECTORY) -> Iterator[int]:
    """Open an entry without following a link or blocking, whatever mode the program gave it."""
    flags |= os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    try:
        handle = os.open(name, flags, dir_fd=parent)
    except PermissionError:
        # The program took away its own user's right to look. The filter lets it make no link to follow.
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
        handle = os.open(name, flags, dir_fd=parent)
    try:
        if flags & os.O_DIRECTORY and not os.fstat(handle).st_mode & stat.S_IXUSR:
            os.fchmod(handle, stat.S_IRWXU)
        yield handle
    finally:
        os.close(handle)


def _read(parent: int, name: str, info: os.stat_result) -> bytes | None:
    try:
        with _opened(parent, name, 0) as handle, open(handle, "rb", closefd=False) as file:
            return file.read(info.st_size)
    except OSError:
        return None
