"""A guest's file descriptors: the kinds of open file, and the table of them."""

import itertools

from sandtutor.sandbox.cell import Stream
from sandtutor.sandbox.wasm.kernel import abi
from sandtutor.sandbox.wasm.kernel.abi import Errno, ErrnoError
from sandtutor.sandbox.wasm.kernel.process import GuestProcess
from sandtutor.sandbox.wasm.kernel.tree import FileSystem, Inode, PathParts, RegularFile

MAX_OPEN = 128
_CHUNK = 1 << 16


class OpenFile:
    """The base of all open files, which by itself acts as /dev/null. `copies` counts its descriptors."""

    mode = abi.S_IFCHR | 0o666

    def __init__(self, flags: int) -> None:
        self.flags = flags
        self.copies = 0

    def is_readable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        return b""

    def write(self, data: memoryview) -> int:
        return len(data)

    def close(self) -> None:
        pass


class OpenPipe(OpenFile):
    """One of the cell's streams to or from the host."""

    mode = abi.S_IFIFO | 0o600

    def __init__(self, flags: int, process: GuestProcess, stream: Stream) -> None:
        super().__init__(flags)
        self._process, self._stream = process, stream

    def is_readable(self) -> bool:
        return bool(self.flags & abi.O_READ) and self._process.is_readable(self._stream)

    def read(self, size: int) -> bytes:
        return self._process.read(self._stream, size) if size else b""

    def write(self, data: memoryview) -> int:
        for start in range(0, len(data), _CHUNK):
            self._process.emit(self._stream, bytes(data[start : start + _CHUNK]))
            self._process.deliver_signals()
        return len(data)


class OpenInode(OpenFile):
    """An open file or folder of the FileSystem. `at` is its offset."""

    def __init__(self, flags: int, tree: FileSystem, parts: PathParts, node: Inode) -> None:
        super().__init__(flags)
        self.parts, self.node, self.at = parts, node, 0
        self._tree = tree
        tree.hold(node)

    @property
    def file(self) -> RegularFile:
        if not isinstance(self.node, RegularFile):
            raise ErrnoError(Errno.ISDIR)
        return self.node

    def read(self, size: int) -> bytes:
        data = bytes(self.file.data[self.at : self.at + size])
        self.at += len(data)
        return data

    def write(self, data: memoryview) -> int:
        if self.flags & abi.O_APPEND:
            self.at = len(self.file.data)
        written = self._tree.write(self.file, self.at, data)
        self.at += written
        return written

    def close(self) -> None:
        self._tree.release(self.node)


class DescriptorTable:
    """One cell's descriptors. It starts with stdin, stdout, stderr, commands and reports."""

    def __init__(self, process: GuestProcess) -> None:
        self._table: dict[int, OpenFile] = {}
        self.add(OpenPipe(abi.O_READ, process, Stream.STDIN))
        self.add(OpenPipe(abi.O_WRITE, process, Stream.STDOUT))
        self.add(OpenPipe(abi.O_WRITE, process, Stream.STDERR))
        self.add(OpenPipe(abi.O_READ, process, Stream.CONTROL))
        self.add(OpenPipe(abi.O_WRITE, process, Stream.CONTROL))

    def __contains__(self, number: int) -> bool:
        return number in self._table

    def check_room(self) -> None:
        if len(self._table) >= MAX_OPEN:
            raise ErrnoError(Errno.MFILE)

    def add(self, opened: OpenFile) -> int:
        self.check_room()
        number = next(number for number in itertools.count() if number not in self._table)
        self._table[number] = opened
        opened.copies += 1
        return number

    def copy(self, number: int, to: int) -> int:
        """Duplicate a descriptor onto `to`, or onto the lowest free number if `to` is negative."""
        opened = self.get(number)
        if to < 0:
            return self.add(opened)
        if to >= MAX_OPEN:
            raise ErrnoError(Errno.BADF)
        opened.copies += 1
        if to in self._table:
            self.close(to)
        self._table[to] = opened
        return to

    def get(self, number: int, right: int = 0) -> OpenFile:
        """Return the open file, or fail with EBADF unless it was opened with the flag `right`."""
        opened = self._table.get(number)
        if not opened or opened.flags & right != right:
            raise ErrnoError(Errno.BADF)
        return opened

    def get_inode(self, number: int, right: int = 0) -> OpenInode:
        """Like `get`, but fail with ESPIPE unless it is in the file system."""
        opened = self.get(number, right)
        if not isinstance(opened, OpenInode):
            raise ErrnoError(Errno.SPIPE)
        return opened

    def close(self, number: int) -> None:
        opened = self.get(number)
        del self._table[number]
        opened.copies -= 1
        if not opened.copies:
            opened.close()
