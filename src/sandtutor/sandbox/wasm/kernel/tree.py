"""The guest's files, all in the warden's memory: a shared part to read, and a work folder with a quota."""

import itertools
import time
from collections.abc import Iterator, Mapping

from sandtutor.sandbox.cell import MAX_DEPTH, MAX_ENTRIES
from sandtutor.sandbox.wasm.kernel.abi import MAX_NAME, Errno, RefusedError

WORK_FOLDER = "/sandbox/work"
_BLOCK = 4096
_numbers = itertools.count(1)

Parts = tuple[bytes, ...]


class Node:
    """`holders` counts its name and each time that it is open. With none left, its room is free again."""

    __slots__ = ("changed", "holders", "is_writable", "number")

    def __init__(self, *, writable: bool = False) -> None:
        self.number, self.is_writable, self.holders = next(_numbers), writable, 1
        self.changed = time.time_ns() if writable else 0


class File(Node):
    __slots__ = ("data",)

    def __init__(self, data: bytearray | memoryview) -> None:
        super().__init__(writable=isinstance(data, bytearray))
        self.data = data


class Folder(Node):
    __slots__ = ("entries",)

    def __init__(self, entries: dict[bytes, Node] | None = None, *, writable: bool = False) -> None:
        super().__init__(writable=writable)
        self.entries = entries or {}

    def walk(self, prefix: bytes = b"") -> Iterator[tuple[bytes, File]]:
        for name, node in sorted(self.entries.copy().items()):
            if isinstance(node, File):
                yield prefix + name, node
            elif isinstance(node, Folder) and prefix.count(b"/") < MAX_DEPTH:
                yield from node.walk(prefix + name + b"/")


def folder_of(files: Mapping[str, bytearray | memoryview], *, writable: bool = False) -> Folder:
    top = Folder(writable=writable)
    for path, data in files.items():
        *parents, name = path.encode().split(b"/")
        here: Node = top
        for parent in parents:
            assert isinstance(here, Folder)
            here = here.entries.get(parent) or here.entries.setdefault(parent, Folder(writable=writable))
        assert isinstance(here, Folder)
        here.entries[name] = File(data)
    return top


class Tree:
    """There are no links, so a path leads where its names say. `shared` lies beside the work folder."""

    def __init__(self, shared: Folder, disk_bytes: int, entries: int = MAX_ENTRIES) -> None:
        self.work = Folder(writable=True)
        self._root = Folder({b"sandbox": Folder({**shared.entries, b"work": self.work})})
        self._most_blocks = self._blocks_left = disk_bytes // _BLOCK
        self._entries_left = entries

    @property
    def is_full(self) -> bool:
        return self._blocks_left <= 0 or self._entries_left <= 0

    def resolve(self, start: Parts, path: bytes) -> Parts:
        if not path:
            raise RefusedError(Errno.NOENT)
        parts = [] if path.startswith(b"/") else list(start)
        for name in path.split(b"/"):
            if len(name) > MAX_NAME:
                raise RefusedError(Errno.NAMETOOLONG)
            if name == b"..":
                self.folder(tuple(parts))
                del parts[-1:]
            elif name not in (b"", b"."):
                parts.append(name)
        return tuple(parts)

    def find(self, parts: Parts) -> Node:
        node: Node = self._root
        for name in parts:
            if not isinstance(node, Folder):
                raise RefusedError(Errno.NOTDIR)
            if name not in node.entries:
                raise RefusedError(Errno.NOENT)
            node = node.entries[name]
        return node

    def folder(self, parts: Parts) -> Folder:
        node = self.find(parts)
        if not isinstance(node, Folder):
            raise RefusedError(Errno.NOTDIR)
        return node

    def exists(self, parts: Parts) -> bool:
        """Its parent must."""
        return not parts or parts[-1] in self.folder(parts[:-1]).entries

    def add(self, parts: Parts, node: Node) -> None:
        if self.exists(parts):
            raise RefusedError(Errno.EXIST)
        parent = self._parent(parts)
        if self._entries_left <= 0:
            raise RefusedError(Errno.NOSPC)
        self._entries_left -= 1
        parent.entries[parts[-1]] = node

    def remove(self, parts: Parts, *, is_folder: bool) -> None:
        node, parent = self.find(parts), self._parent(parts)
        if isinstance(node, Folder) != is_folder:
            raise RefusedError(Errno.NOTDIR if is_folder else Errno.ISDIR)
        if isinstance(node, Folder) and node.entries:
            raise RefusedError(Errno.NOTEMPTY)
        self.release(parent.entries.pop(parts[-1]))

    def rename(self, old: Parts, new: Parts) -> None:
        node, source, target = self.find(old), self._parent(old), self._parent(new)
        if old == new:
            return
        if new[: len(old)] == old:
            raise RefusedError(Errno.INVAL)
        if self.exists(new):
            self.remove(new, is_folder=isinstance(node, Folder))
        target.entries[new[-1]] = source.entries.pop(old[-1])

    def _parent(self, parts: Parts) -> Folder:
        """For a change to its entries."""
        parent = self.folder(parts[:-1])
        if not parent.is_writable:
            raise RefusedError(Errno.ROFS)
        parent.changed = time.time_ns()
        return parent

    def hold(self, node: Node) -> None:
        if node.is_writable:  # The rest is shared with later cells, and never changes.
            node.holders += 1

    def release(self, node: Node) -> None:
        if node.is_writable:
            node.holders -= 1
            if not node.holders:
                self._entries_left += 1
                if isinstance(node, File):
                    self.resize(node, 0)

    def resize(self, file: File, size: int) -> None:
        assert isinstance(file.data, bytearray)
        more = _blocks(size) - _blocks(len(file.data))
        if more > self._blocks_left:
            raise RefusedError(Errno.FBIG if _blocks(size) > self._most_blocks else Errno.NOSPC)
        self._blocks_left -= more
        del file.data[size:]
        file.data += bytes(size - len(file.data))
        file.changed = time.time_ns()

    def write(self, file: File, at: int, data: memoryview) -> int:
        """As much as fits."""
        room = (_blocks(len(file.data)) + self._blocks_left) * _BLOCK - at
        if data and room <= 0:
            raise RefusedError(Errno.NOSPC)
        if data := data[:room]:
            self.resize(file, max(len(file.data), at + len(data)))
            file.data[at : at + len(data)] = data
        return len(data)

    def listing(
        self, budget: int, unchanged: Mapping[str, bytes]
    ) -> Iterator[tuple[bytes, int, bytes | None]]:
        for name, file in self.work.walk():
            content = bytes(file.data)
            if unchanged.get(name.decode(errors="replace")) != content:
                fits = len(content) <= budget
                budget -= len(content) if fits else 0
                yield name, len(content), content if fits else None


def _blocks(size: int) -> int:
    return -(-size // _BLOCK)
