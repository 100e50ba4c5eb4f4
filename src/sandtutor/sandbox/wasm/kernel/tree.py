"""The guest's file system, in the agent's memory: shared read-only files, and a work folder with a quota."""

import itertools
import time
from collections.abc import Iterator, Mapping

from sandtutor.sandbox.cell import MAX_DEPTH, MAX_ENTRIES
from sandtutor.sandbox.wasm.kernel.abi import MAX_NAME, Errno, ErrnoError

WORK_FOLDER = "/sandbox/work"
_BLOCK = 4096
_numbers = itertools.count(1)

PathParts = tuple[bytes, ...]


class Inode:
    """A file or folder. `holders` counts its name and its open files; at zero, its space is freed."""

    __slots__ = ("changed", "holders", "is_writable", "number")

    def __init__(self, *, writable: bool = False) -> None:
        self.number, self.is_writable, self.holders = next(_numbers), writable, 1
        self.changed = time.time_ns() if writable else 0


class RegularFile(Inode):
    """A file, which is writable if `data` is a bytearray."""

    __slots__ = ("data",)

    def __init__(self, data: bytearray | memoryview) -> None:
        super().__init__(writable=isinstance(data, bytearray))
        self.data = data


class Directory(Inode):
    __slots__ = ("entries",)

    def __init__(self, entries: dict[bytes, Inode] | None = None, *, writable: bool = False) -> None:
        super().__init__(writable=writable)
        self.entries = entries or {}

    def walk(self, prefix: bytes = b"") -> Iterator[tuple[bytes, RegularFile]]:
        """Yield the path and node of every file below, down to MAX_DEPTH."""
        for name, node in sorted(self.entries.copy().items()):
            if isinstance(node, RegularFile):
                yield prefix + name, node
            elif isinstance(node, Directory) and prefix.count(b"/") < MAX_DEPTH:
                yield from node.walk(prefix + name + b"/")


def folder_of(files: Mapping[str, bytearray | memoryview], *, writable: bool = False) -> Directory:
    """Build a Directory from a mapping of paths to contents."""
    top = Directory(writable=writable)
    for path, data in files.items():
        *parents, name = path.encode().split(b"/")
        here: Inode = top
        for parent in parents:
            assert isinstance(here, Directory)
            here = here.entries.get(parent) or here.entries.setdefault(parent, Directory(writable=writable))
        assert isinstance(here, Directory)
        here.entries[name] = RegularFile(data)
    return top


class FileSystem:
    """One cell's files: /sandbox holds the entries of `shared`, and the work folder. There are no links."""

    def __init__(self, shared: Directory, disk_bytes: int, entries: int = MAX_ENTRIES) -> None:
        self.work = Directory(writable=True)
        self._root = Directory({b"sandbox": Directory({**shared.entries, b"work": self.work})})
        self._max_blocks = self._blocks_left = disk_bytes // _BLOCK
        self._entries_left = entries

    @property
    def is_full(self) -> bool:
        return self._blocks_left <= 0 or self._entries_left <= 0

    def resolve(self, start: PathParts, path: bytes) -> PathParts:
        """Turn `path`, taken from the folder `start`, into the names that lead to it from the root."""
        if not path:
            raise ErrnoError(Errno.NOENT)
        parts = [] if path.startswith(b"/") else list(start)
        for name in path.split(b"/"):
            if len(name) > MAX_NAME:
                raise ErrnoError(Errno.NAMETOOLONG)
            if name == b"..":
                self.folder(tuple(parts))
                del parts[-1:]
            elif name not in (b"", b"."):
                parts.append(name)
        return tuple(parts)

    def find(self, parts: PathParts) -> Inode:
        node: Inode = self._root
        for name in parts:
            if not isinstance(node, Directory):
                raise ErrnoError(Errno.NOTDIR)
            if name not in node.entries:
                raise ErrnoError(Errno.NOENT)
            node = node.entries[name]
        return node

    def folder(self, parts: PathParts) -> Directory:
        node = self.find(parts)
        if not isinstance(node, Directory):
            raise ErrnoError(Errno.NOTDIR)
        return node

    def exists(self, parts: PathParts) -> bool:
        """Whether the path exists. Fails if its parent does not."""
        return not parts or parts[-1] in self.folder(parts[:-1]).entries

    def add(self, parts: PathParts, node: Inode) -> None:
        if self.exists(parts):
            raise ErrnoError(Errno.EXIST)
        parent = self._parent(parts)
        if self._entries_left <= 0:
            raise ErrnoError(Errno.NOSPC)
        self._entries_left -= 1
        parent.entries[parts[-1]] = node

    def remove(self, parts: PathParts, *, is_folder: bool) -> None:
        node, parent = self.find(parts), self._parent(parts)
        if isinstance(node, Directory) != is_folder:
            raise ErrnoError(Errno.NOTDIR if is_folder else Errno.ISDIR)
        if isinstance(node, Directory) and node.entries:
            raise ErrnoError(Errno.NOTEMPTY)
        self.release(parent.entries.pop(parts[-1]))

    def rename(self, old: PathParts, new: PathParts) -> None:
        node, source, target = self.find(old), self._parent(old), self._parent(new)
        if old == new:
            return
        if new[: len(old)] == old:
            raise ErrnoError(Errno.INVAL)
        if self.exists(new):
            self.remove(new, is_folder=isinstance(node, Directory))
        target.entries[new[-1]] = source.entries.pop(old[-1])

    def _parent(self, parts: PathParts) -> Directory:
        """Return the path's folder, in order to change its entries. Fails with EROFS if it is read-only."""
        parent = self.folder(parts[:-1])
        if not parent.is_writable:
            raise ErrnoError(Errno.ROFS)
        parent.changed = time.time_ns()
        return parent

    def hold(self, node: Inode) -> None:
        if node.is_writable:  # The rest is shared with later cells, and never changes.
            node.holders += 1

    def release(self, node: Inode) -> None:
        if node.is_writable:
            node.holders -= 1
            if not node.holders:
                self._entries_left += 1
                if isinstance(node, RegularFile):
                    self.resize(node, 0)

    def resize(self, file: RegularFile, size: int) -> None:
        assert isinstance(file.data, bytearray)
        more = _blocks(size) - _blocks(len(file.data))
        if more > self._blocks_left:
            raise ErrnoError(Errno.FBIG if _blocks(size) > self._max_blocks else Errno.NOSPC)
        self._blocks_left -= more
        del file.data[size:]
        file.data += bytes(size - len(file.data))
        file.changed = time.time_ns()

    def write(self, file: RegularFile, at: int, data: memoryview) -> int:
        """Write as much of `data` as fits in the quota, and return how much that was."""
        room = (_blocks(len(file.data)) + self._blocks_left) * _BLOCK - at
        if data and room <= 0:
            raise ErrnoError(Errno.NOSPC)
        if data := data[:room]:
            self.resize(file, max(len(file.data), at + len(data)))
            file.data[at : at + len(data)] = data
        return len(data)

    def listing(
        self, budget: int, unchanged: Mapping[str, bytes]
    ) -> Iterator[tuple[bytes, int, bytes | None]]:
        """Yield the work folder's new or changed files, as `Cell.files` describes."""
        for name, file in self.work.walk():
            content = bytes(file.data)
            if unchanged.get(name.decode(errors="replace")) != content:
                fits = len(content) <= budget
                budget -= len(content) if fits else 0
                yield name, len(content), content if fits else None


def _blocks(size: int) -> int:
    return -(-size // _BLOCK)
