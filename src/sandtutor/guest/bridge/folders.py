"""Keeps the two cells' work folders equal, by copying the files that either side creates or changes."""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from io import FileIO
from os import DirEntry, mkdir, rmdir, scandir, stat, unlink  # Bound now, since a test may patch them.
from time import time_ns
from typing import Any

from ..loading import write_file
from ..original_builtins import BUILTINS

__builtins__ = BUILTINS

_FOLDER = "/"
_CLOCK_STEP_NS = 20_000_000  # A file this new could change again without a new timestamp.
_Stamp = tuple[int, int] | None  # A file's size and time. None if they cannot be relied on.


class SharedFolder:
    """One side's work folder, and what the other side knows of it.

    `originals` are the files that this side started with. They are not copied unless this side changes them.
    """

    def __init__(self, folder: str, originals: Iterable[str]) -> None:
        self.originals = {name: _stamp(stat(f"{folder}/{name}")) for name in originals}
        self._folder = folder
        self._stamps: dict[str, _Stamp] = {}
        self._known: dict[str, bytes | str] = {
            parent: _FOLDER for name in self.originals for parent in _parents(name)
        }

    def release(self, name: str) -> None:
        """Let an original file be copied to the other side, with the next changes."""
        self.originals.pop(name, None)
        for parent in _parents(name):
            self._known.pop(parent, None)

    def changes(self) -> list[Any]:
        """List what has changed here since the last call.

        Each change is a name with its content in Base64, or a slash for a folder, or None if it was deleted.
        """
        before, originals = self._known, {*self.originals}
        self._known = self._scan()
        gone = (before.keys() | originals) - self._known.keys() - self.originals.keys()
        new = ((name, content) for name, content in self._known.items() if before.get(name) != content)
        return [[name, None] for name in sorted(gone, reverse=True)] + [
            [name, content if isinstance(content, str) else b2a_base64(content).decode()]
            for name, content in new
        ]

    def apply(self, changes: list[Any]) -> None:
        """Apply the other side's `changes`. No name may lead out of the folder."""
        for name, content in changes:
            if {"", ".", ".."} & {*name.split("/")}:
                raise ValueError("a path that leaves the folder")
            self.put(name, content if content in (None, _FOLDER) else a2b_base64(content))

    def put(self, name: str, content: bytes | str | None) -> None:
        """Write a file, make a folder, or delete either, as the other side did."""
        path = f"{self._folder}/{name}"
        self.originals.pop(name, None)
        self._stamps.pop(name, None)
        changes_kind = name in self._known and (self._known[name] == _FOLDER) != (content == _FOLDER)
        if content is None or changes_kind:
            try:
                (rmdir if self._known.get(name) == _FOLDER else unlink)(path)
            except OSError:  # This side never had it, or has files of its own in that folder.
                return
            self._known.pop(name, None)
        if content is None:
            return
        for folder in (*_parents(name), *[name] * isinstance(content, str)):
            if self._known.get(folder) != _FOLDER:
                mkdir(f"{self._folder}/{folder}")
                self._known[folder] = _FOLDER
        if isinstance(content, bytes):
            write_file(path, content)
            self._known[name] = content

    def _scan(self) -> dict[str, bytes | str]:
        """Return the content of everything but unchanged originals, reading only files that may be new."""
        found: dict[str, bytes | str] = {}
        originals = {}
        pending = [""]
        for prefix in pending:
            with scandir(f"{self._folder}/{prefix}") as entries:
                # In order of creation, so that both sides list their copies in the same order.
                for entry in sorted(entries, key=DirEntry.inode):
                    name = prefix + entry.name
                    if entry.is_dir():
                        found[name] = _FOLDER
                        pending.append(name + "/")
                    elif (stamp := _stamp(entry.stat())) == self.originals.get(name):
                        originals[name] = stamp
                    elif stamp == self._stamps.get(name) and name in self._known:
                        found[name] = self._known[name]
                    else:
                        self._stamps[name] = stamp if time_ns() - stamp[1] > _CLOCK_STEP_NS else None
                        with FileIO(entry.path) as file:
                            found[name] = file.readall()
        self.originals = originals
        return found


def _stamp(status: Any) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _parents(name: str) -> list[str]:
    return [name[:end] for end, character in enumerate(name) if character == "/"]
