"""Guards the tests' work folder: which files the learner's side may see, change, or get a test to open."""

from __future__ import annotations

import errno
import functools
import linecache
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from os import O_RDONLY, O_RDWR, O_WRONLY, PathLike, fsdecode, getcwd, stat
from os.path import normpath
from typing import TYPE_CHECKING, Any

from ...bridge.folders import SharedFolder
from ...original_builtins import BUILTINS

if TYPE_CHECKING:
    from .link import TestLink

__builtins__ = BUILTINS

_CODE = (".py", ".pyc", ".pyd", ".pth", ".so")  # A file like this could be imported.
_WRITING = (O_WRONLY | O_RDWR) & ~O_RDONLY  # In WebAssembly, reading has a bit of its own.
_CHANGES = {"os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.truncate"}
_WITH_TWO_PATHS = ("os.link", "os.rename", "os.symlink")
_EVENTS = frozenset({"open", *_CHANGES})
_READERS_OF_SOURCE = ("_pytest.assertion", "importlib._bootstrap", "_frozen_importlib", "traceback")
_MAX_NAME = 4096


class TestsFolder(SharedFolder):
    """The tests' copy of the shared folder, which keeps the exercise's files private and unchanged.

    `own` are the exercise's files, including the `provided` ones, and `learners` are the submitted ones.
    """

    def __init__(
        self, link: TestLink, own: Iterable[str], provided: Iterable[str], learners: Mapping[str, bytes]
    ) -> None:
        super().__init__(link.folder, [*own, *learners])
        self._link = link
        self._private = {*own} - {*provided}
        self._learners = learners
        self._names = {_identity(stat(f"{link.folder}/{name}")): name for name in self.originals}
        self._outdated: set[str] = set()  # The learner's code has changed its own copy of these.
        self._given: set[str] = set()  # The base names of the files that the learner's cell has been sent.
        self._has_changed = self._is_open = False
        self._is_busy = False

    def relative(self, path: Any) -> str | None:
        """Return a path relative to the work folder, or None if it lies outside."""
        name = fsdecode(path)
        whole = normpath("/" + (name if name.startswith("/") else f"{getcwd()}/{name}").lstrip("/"))
        return whole[len(self._folder) + 1 :] if whole.startswith(self._folder + "/") else None

    def is_own(self, path: Any) -> bool:
        """Whether it is one of the exercise's files, as its author wrote it."""
        name = self.relative(path)
        return name in self.originals and name not in self._learners

    def is_private(self, path: Any) -> bool:
        """Whether it is one of the exercise's files that the learner's cell does not have."""
        return self._is_secret(self.relative(path) or "")

    def share_all(self) -> None:
        """Turn the guards off, for a shared cell. Both cells then hold the same files."""
        self._private.clear()
        self._has_changed = self._is_open = True

    def share_named(self, values: Iterable[Any]) -> None:
        """Copy a data file of the exercise to the learner's cell, if one of `values` is its path.

        `values` are what the test passes to the learner's code. A path that the learner's side suggested does
        not count.
        """
        for value in values:
            if issubclass(type(value), str | PathLike) and "." in (
                path := fsdecode(value)[:_MAX_NAME].strip()
            ):
                name = self.relative(path)
                if name and self._is_secret(name) and not name.endswith(_CODE) and not self._is_named(name):
                    self.release(name)
                    self._has_changed = True

    def _is_secret(self, name: str) -> bool:
        return name in self._private and name in self.originals

    def _is_named(self, name: str) -> bool:
        """Whether the learner's side has mentioned this file, and so may have chosen it.

        If it was already given a file with the same last name, only a mention of the folder counts.
        """
        folder, _, last = name.rpartition("/")
        return self._link.provenance.learner_has_named(
            folder + "/" if folder and last in self._given else name
        )

    def changes(self) -> list[Any]:
        changes: list[Any] = self._unwatched(super().changes) if self._has_changed else []
        self._outdated -= {name for name, _ in changes}
        self._given |= {name.rpartition("/")[2] for name, content in changes if content is not None}
        return changes

    def put(self, name: str, content: bytes | str | None) -> None:
        """Apply a change from the learner's cell, unless it is to Python code or to an original file."""
        if not self._is_open and (name in self.originals or name.endswith(_CODE)):
            self._outdated.add(name)
            self._link.ask_second_opinion()
            return
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        self._link.provenance.record_output("files", f"{name}\0{text}\0")
        self._unwatched(super().put, name, content)

    def _unwatched(self, work: Callable[..., Any], *args: Any) -> Any:
        """Do our own file operations without the audit hook's checks."""
        self._is_busy = True
        try:
            return work(*args)
        finally:
            self._is_busy = False

    def watch(self) -> None:
        """Install the hooks that check every file that this cell opens, changes or stats."""

        def on_event(event: str, args: tuple[Any, ...]) -> None:
            if event in _EVENTS and not self._is_busy:
                writes = event != "open" or bool(args[2] & _WRITING)
                self._has_changed |= writes
                for path in args[: 2 if event in _WITH_TWO_PATHS else 1]:
                    self._check(path, writes=writes, replaces=writes and (event != "open" or args[1] == "w"))

        def checked_stat(path: Any, *args: Any, **named: Any) -> Any:
            """Replaces `os.stat`, which raises no audit event.

            It is all that `filecmp` needs to call two files equal.
            """
            status = stat(path, *args, **named)
            if not isinstance(path, int):
                self._check_choice(path, self._names.get(_identity(status), ""))
            return status

        def lines_of(file: str, *more: Any, usual: Any = linecache.getlines) -> Any:
            """Hide the tests' source from calls by the learner's code. A logger can quote the stack."""
            return [] if self._link.is_serving and self.is_private(file) else usual(file, *more)

        sys.addaudithook(on_event)
        vars(linecache)["getlines"] = lines_of
        for support in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            support.update([checked_stat] * (stat in support))
        vars(os)["stat"] = functools.wraps(stat)(checked_stat)

    def _check(self, path: Any, *, writes: bool, replaces: bool) -> None:
        """Check one access to a file, and leave the test unjudged if it is not safe."""
        link = self._link
        if isinstance(path, int):
            if link.is_serving or path in link.descriptors:
                raise link.unsupported("opens a file by a number that your code may have given")
            return
        try:  # Identify it by inode, since a file has many paths.
            name = self._names.get(_identity(stat(path)))
        except (OSError, ValueError):
            name = None
        name = name or self.relative(path) or ""
        if name in self._learners:
            link.used = True
            link.provenance.record_source(self._learners[name].decode(errors="replace"))
        self._check_choice(path, name)
        if writes and link.is_serving and fsdecode(path).endswith(_CODE):
            raise link.unsupported("writes a Python file for your code")
        if name in self._outdated and not replaces and name not in self._learners:
            raise link.unsupported("reads a Python file or a file of the exercise that your code has changed")

    def _check_choice(self, path: Any, name: str) -> None:
        """Treat a private file as missing if the learner's side may have chosen its path."""
        link = self._link
        if not self._is_secret(name) or link.provenance.is_constant(path):
            return
        if (link.is_serving or self._is_named(name)) and self._is_for_the_test():
            link.unsupported("opens one of its own files by a name that your code gave")
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", path)

    def _is_for_the_test(self) -> bool:
        """Whether the test wants the file, and not an import or a traceback."""
        frame: Any = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(self._folder + "/"):
            if str(frame.f_globals.get("__name__")).startswith(_READERS_OF_SOURCE):
                return False
            frame = frame.f_back
        return bool(frame) or self._link.is_serving


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
