"""The kernel's calls on files. They take the C library's usual arguments, and returning None means 0."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterator

from sandtutor.sandbox.cell import FEATURE_NAME
from sandtutor.sandbox.wasm.kernel import abi
from sandtutor.sandbox.wasm.kernel.abi import AT_FDCWD, Errno, ErrnoError, GuestMemory, Signal
from sandtutor.sandbox.wasm.kernel.descriptors import MAX_OPEN, DescriptorTable, OpenFile, OpenInode
from sandtutor.sandbox.wasm.kernel.process import GuestProcess
from sandtutor.sandbox.wasm.kernel.tree import (
    WORK_FOLDER,
    Directory,
    FileSystem,
    Inode,
    PathParts,
    RegularFile,
)

_NULL = (b"dev", b"null")
_REQUESTS, _MAX_IN_A_REQUEST = 200, 200
_BILLION = 10**9
_MAX_OFFSET = 1 << 62
_W_OK, _UTIME_NOW, _UTIME_OMIT = 2, -1, -2


class FileCalls:
    """One cell's file calls, with its descriptors, its current folder and its open listings."""

    def __init__(self, guest: GuestMemory, process: GuestProcess, tree: FileSystem) -> None:
        self._guest, self._process, self._tree = guest, process, tree
        self._open = DescriptorTable(process)
        self._cwd = tree.resolve((), WORK_FOLDER.encode())
        self._listings: dict[int, Iterator[tuple[bytes, Inode]]] = {}

    def _parts(self, path: int, start: int = AT_FDCWD) -> PathParts:
        """Read a path from the guest, and resolve it from the open folder `start`."""
        here = self._cwd if start == AT_FDCWD else self._open.get_inode(start).parts
        return self._tree.resolve(here, self._guest.text(path))

    def call_openat(self, start: int, path: int, flags: int, _mode: int) -> int:
        parts = self._parts(path, start)
        if parts == _NULL:
            return self._open.add(OpenFile(flags))
        self._open.check_room()
        if flags & abi.O_CREAT and (flags & abi.O_EXCL or not self._tree.exists(parts)):
            self._tree.add(parts, RegularFile(bytearray()))
        node = self._tree.folder(parts) if flags & abi.O_DIRECTORY else self._tree.find(parts)
        if flags & abi.O_WRITE:
            file = _writable_file(node)
            if flags & abi.O_TRUNC:
                self._tree.resize(file, 0)
        return self._open.add(OpenInode(flags, self._tree, parts, node))

    def call_open(self, path: int, flags: int, mode: int) -> int:
        return self.call_openat(AT_FDCWD, path, flags, mode)

    def call_fopen(self, *_: int) -> None:
        """Always fail.

        Python uses it only for absent settings files, and a source line that it can do without.
        """
        raise ErrnoError(Errno.NOENT)

    def call_close(self, number: int) -> None:
        self._open.close(number)

    def call_read(self, number: int, address: int, size: int) -> int:
        self._guest.view(address, size)
        data = self._open.get(number, abi.O_READ).read(size)
        self._guest.view(address, len(data))[:] = data
        return len(data)

    def call_write(self, number: int, address: int, size: int) -> int:
        data = self._guest.view(address, size)
        return self._request(data) if number == _REQUESTS else self._open.get(number, abi.O_WRITE).write(data)

    def _request(self, data: memoryview) -> int:
        """Handle a request from inside/requests.py, for something that this Python has no C call for."""
        with contextlib.suppress(ValueError):
            match bytes(data[:_MAX_IN_A_REQUEST]).decode("ascii").split():
                case ["copy", number, to]:
                    return self._open.copy(int(number), int(to))
                case ["timer", number, seconds, interval] if int(number) in (Signal.ALRM, Signal.PROF):
                    self._process.set_timer(int(number), float(seconds), float(interval))
                    return 0
                case ["missing", name] if re.fullmatch(FEATURE_NAME, name):
                    self._process.on_missing(name)
                    return 0
        raise ErrnoError(Errno.INVAL)

    def call_pread(self, number: int, address: int, size: int, at: int) -> int:
        view = self._guest.view(address, size)
        data = self._open.get_inode(number, abi.O_READ).file.data[_offset(at) : at + size]
        view[: len(data)] = data
        return len(data)

    def call_pwrite(self, number: int, address: int, size: int, at: int) -> int:
        file = self._open.get_inode(number, abi.O_WRITE).file
        return self._tree.write(file, _offset(at), self._guest.view(address, size))

    def call_lseek(self, number: int, offset: int, whence: int) -> int:
        if type(self._open.get(number)) is OpenFile:
            return 0
        opened = self._open.get_inode(number)
        start = {0: 0, 1: opened.at, 2: len(opened.file.data)}.get(whence, -_MAX_OFFSET)
        opened.at = _offset(start + offset)
        return opened.at

    def call___wasilibc_tell(self, number: int) -> int:
        return self.call_lseek(number, 0, 1)

    def call_ftruncate(self, number: int, size: int) -> None:
        self._tree.resize(self._open.get_inode(number, abi.O_WRITE).file, _offset(size))

    def call_truncate(self, path: int, size: int) -> None:
        self._tree.resize(_writable_file(self._tree.find(self._parts(path))), _offset(size))

    def call_fsync(self, number: int, *_: int) -> None:
        self._open.get(number)

    call_fdatasync = call_posix_fadvise = call_fsync

    def call_fcntl(self, number: int, command: int, _more: int) -> int:
        flags = self._open.get(number).flags
        return flags if command == abi.F_GETFL else 0

    def call_isatty(self, _number: int) -> None:
        pass

    def call_ioctl(self, *_: int) -> None:
        raise ErrnoError(Errno.NOTTY)

    def call_fstat(self, number: int, address: int) -> None:
        opened = self._open.get(number)
        self._write_stat(opened.node if isinstance(opened, OpenInode) else Inode(), opened.mode, address)

    def call_fstatat(self, start: int, path: int, address: int, _flags: int) -> None:
        parts = self._parts(path, start)
        self._write_stat(Inode() if parts == _NULL else self._tree.find(parts), OpenFile.mode, address)

    def call_stat(self, path: int, address: int) -> None:
        self.call_fstatat(AT_FDCWD, path, address, 0)

    call_lstat = call_stat

    def _write_stat(self, node: Inode, mode: int, address: int) -> None:
        size = len(node.data) if isinstance(node, RegularFile) else 0
        if isinstance(node, RegularFile | Directory):
            mode = abi.S_IFREG | 0o444 if isinstance(node, RegularFile) else abi.S_IFDIR | 0o555
            mode |= 0o200 * node.is_writable
        fields = (1, node.number, 1, mode, size, 4096, -(-size // 512), *divmod(node.changed, _BILLION) * 3)
        abi.STAT.pack_into(self._guest.view(address, abi.STAT.size), 0, *fields)

    def call_faccessat(self, start: int, path: int, mode: int, _flags: int) -> None:
        if not self._tree.find(self._parts(path, start)).is_writable and mode & _W_OK:
            raise ErrnoError(Errno.ROFS)

    def call_access(self, path: int, mode: int) -> None:
        self.call_faccessat(AT_FDCWD, path, mode, 0)

    def call_utimensat(self, start: int, path: int, times: int, _flags: int) -> None:
        self._touch(self._tree.find(self._parts(path, start)), times)

    def call_futimens(self, number: int, times: int) -> None:
        self._touch(self._open.get_inode(number).node, times)

    def call_utimes(self, path: int, _times: int) -> None:
        self.call_utimensat(AT_FDCWD, path, 0, 0)

    def _touch(self, node: Inode, times: int) -> None:
        """Set a node's modification time from the two timespecs at `times`, or to now if that is null."""
        if not node.is_writable:
            raise ErrnoError(Errno.ROFS)
        size = abi.TIMESPEC.size
        seconds, rest = 0, _UTIME_NOW
        if times:
            seconds, rest = abi.TIMESPEC.unpack(self._guest.view(times + size, size))
        if rest != _UTIME_OMIT:
            node.changed = time.time_ns() if rest == _UTIME_NOW else seconds * _BILLION + rest % _BILLION

    def call_readlink(self, path: int, *_: int) -> None:
        self.call_readlinkat(AT_FDCWD, path)

    def call_readlinkat(self, start: int, path: int, *_: int) -> None:
        self._tree.find(self._parts(path, start))
        raise ErrnoError(Errno.INVAL)

    def call_realpath(self, *_: int) -> None:
        """Always return null. Python calls it only as it starts, and goes on without."""

    def call_mkdirat(self, start: int, path: int, _mode: int) -> None:
        self._tree.add(self._parts(path, start), Directory(writable=True))

    def call_mkdir(self, path: int, mode: int) -> None:
        self.call_mkdirat(AT_FDCWD, path, mode)

    def call_unlinkat(self, start: int, path: int, flags: int) -> None:
        self._tree.remove(self._parts(path, start), is_folder=bool(flags & abi.AT_REMOVEDIR))

    def call_unlink(self, path: int) -> None:
        self.call_unlinkat(AT_FDCWD, path, 0)

    def call_rmdir(self, path: int) -> None:
        self.call_unlinkat(AT_FDCWD, path, abi.AT_REMOVEDIR)

    def call_renameat(self, old_start: int, old: int, new_start: int, new: int) -> None:
        self._tree.rename(self._parts(old, old_start), self._parts(new, new_start))

    def call_rename(self, old: int, new: int) -> None:
        self.call_renameat(AT_FDCWD, old, AT_FDCWD, new)

    def call_chdir(self, path: int) -> None:
        parts = self._parts(path)
        self._tree.folder(parts)
        self._cwd = parts

    def call_getcwd(self, address: int, size: int) -> int:
        path = b"/" + b"/".join(self._cwd) + b"\0"
        if len(path) > size:
            raise ErrnoError(Errno.RANGE)
        self._guest.view(address, len(path))[:] = path
        return address

    def call_opendir(self, path: int) -> int:
        """Start a listing. The handle is the address of a buffer, in which `readdir` puts each entry."""
        entries = self._tree.folder(self._parts(path)).entries
        if len(self._listings) >= MAX_OPEN:
            raise ErrnoError(Errno.MFILE)
        handle = self._guest.allocate(bytes(abi.DIRENT.size + abi.MAX_NAME + 1))
        self._listings[handle] = iter(sorted(entries.items()))
        return handle

    def call_readdir(self, handle: int) -> int:
        for name, node in itertools.islice(self._listings.get(handle, ()), 1):
            kind = abi.DT_DIR if isinstance(node, Directory) else abi.DT_REG
            entry = abi.DIRENT.pack(node.number, kind) + name + b"\0"
            self._guest.view(handle, len(entry))[:] = entry
            return handle
        return 0

    def call_closedir(self, handle: int) -> None:
        if self._listings.pop(handle, None):
            self._guest.call("free", handle)

    def call_poll(self, address: int, count: int, milliseconds: int) -> int:
        if not 0 <= count <= MAX_OPEN:
            raise ErrnoError(Errno.INVAL)
        size = count * abi.POLLFD.size
        asked = [row[:2] for row in abi.POLLFD.iter_unpack(self._guest.view(address, size))]

        def events(number: int, wanted: int) -> int:
            if number not in self._open:
                return abi.POLLNVAL if number >= 0 else 0
            return wanted & (abi.POLLOUT | abi.POLLIN * self._open.get(number).is_readable())

        seconds = None if milliseconds < 0 else milliseconds / 1000
        self._process.wait(lambda: any(itertools.starmap(events, asked)), seconds)
        answers = [(*row, events(*row)) for row in asked]
        self._guest.view(address, size)[:] = b"".join(itertools.starmap(abi.POLLFD.pack, answers))
        return sum(bool(answer[2]) for answer in answers)

    def call_select(self, *_: int) -> None:
        """Always fail. inside/polyfills.py gives Python a `select` that is built on `poll`."""
        raise ErrnoError(Errno.INVAL)


def _writable_file(node: Inode) -> RegularFile:
    if not isinstance(node, RegularFile):
        raise ErrnoError(Errno.ISDIR)
    if not node.is_writable:
        raise ErrnoError(Errno.ROFS)
    return node


def _offset(value: int) -> int:
    if not 0 <= value < _MAX_OFFSET:
        raise ErrnoError(Errno.INVAL)
    return value
