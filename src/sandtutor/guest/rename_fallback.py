"""Emulates renaming between folders, which Landlock always refuses in Linux 5.13 to 5.18."""

from __future__ import annotations

import errno
import os
import stat
import sys
from _collections_abc import Callable
from io import FileIO

from .denials import beneath
from .loading import write_file
from .original_builtins import BUILTINS
from .places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_MAX_OPEN_FILES = 128
_rename = os.rename


def allow_between_folders(places: Places) -> None:
    """Make `os.rename` and `os.replace` move by copying, if they are refused within the work folder."""
    for name in ("rename", "replace"):
        setattr(os, name, _with_fallback(getattr(os, name), places))


def _with_fallback(real: Callable[..., None], places: Places) -> Callable[..., None]:
    """Wrap `os.rename` or `os.replace`, to copy when it fails with EXDEV inside the work folder."""

    def rename(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
        try:
            return real(src, dst, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)
        except OSError as error:
            if error.errno != errno.EXDEV or (src_dir_fd, dst_dir_fd) != (None, None):
                raise
            source, target = (os.path.abspath(os.fsdecode(path)) for path in (src, dst))
            if not all(beneath(path, [places.folder]) for path in (source, target)):
                raise
        try:
            return _move(source, target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(src), None, os.fspath(dst)) from None

    rename.__name__ = rename.__qualname__ = real.__name__
    return rename


def _move(source: str, target: str) -> None:
    """Move a file or folder by copying it, and keep its times and mode."""
    status = os.stat(source)
    is_folder = stat.S_ISDIR(status.st_mode)
    _make_empty(target, is_folder)
    if is_folder:
        for name in os.listdir(source):
            _move(f"{source}/{name}", f"{target}/{name}")
        if os.getcwd() == source:
            os.chdir(target)
        os.rmdir(source)
    else:
        with FileIO(source) as file:
            content = file.readall()
        os.remove(source)  # First, so that the disk need not hold it twice.
        write_file(target, content)
        _reopen(status, target)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.chmod(target, stat.S_IMODE(status.st_mode))


def _make_empty(target: str, is_folder: bool) -> None:
    """Replace `target` with an empty file or folder. It uses a rename, so that the kernel's rules apply."""
    empty = f"{os.path.dirname(target)}/.{os.urandom(8).hex()}"
    if is_folder:
        os.mkdir(empty)
    else:
        write_file(empty, b"")
    try:
        _rename(empty, target)
    except OSError:
        (os.rmdir if is_folder else os.remove)(empty)
        raise


def _reopen(old: os.stat_result, target: str) -> None:
    """Point the handles that are open on the old file at the new one, or later writes would be lost."""
    if sys.platform != "linux":
        return
    import fcntl

    for handle in range(_MAX_OPEN_FILES):
        try:
            if not os.path.samestat(os.fstat(handle), old):
                continue
        except OSError:
            continue
        new = os.open(target, fcntl.fcntl(handle, fcntl.F_GETFL))
        os.lseek(new, os.lseek(handle, 0, os.SEEK_CUR), os.SEEK_SET)
        os.dup2(new, handle, inheritable=False)
        os.close(new)
