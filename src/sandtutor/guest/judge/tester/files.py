"""The tests' work folder: which of its files the learner's side may see, change, or get a test to open."""

from __future__ import annotations

import errno
import sys
from collections.abc import Callable, Iterable, Mapping
from os import O_RDONLY, O_RDWR, O_WRONLY, PathLike, fsdecode, getcwd
from os.path import normpath
from typing import TYPE_CHECKING, Any

from ...bridge.folders import SharedFolder
from ...watching.originals import BUILTINS

if TYPE_CHECKING:
    from .link import TestLink

__builtins__ = BUILTINS

_CODE = (".py", ".pyc", ".pyd", ".pth", ".so")  # A file like this could be imported.
_WRITING = (O_WRONLY | O_RDWR) & ~O_RDONLY  # In WebAssembly, reading has a bit of its own.
_CHANGES = {"os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.truncate"}
_WITH_TWO_PATHS = ("os.link", "os.rename", "os.symlink")
_EVENTS = frozenset({"open", *_CHANGES})
_MAX_NAME = 4096


class TestsFolder(SharedFolder):
    """`own` are the exercise's files, among them the `provided` ones, and `learners` the submitted ones."""

    def __init__(
        self, link: TestLink, own: Iterable[str], provided: Iterable[str], learners: Mapping[str, bytes]
    ) -> None:
        super().__init__(link.folder, [*own, *learners])
        self._link = link
        self._private = {*own} - {*provided}
        self._learners = learners
        self._outdated: set[str] = set()  # The learner's code has changed its own copy of these.
        self._given: set[str] = set()  # The last names of the files that the test has passed to the learner.
        self._has_changed = self._is_open = False
        self._is_busy = False

    def relative(self, path: Any) -> str | None:
        name = fsdecode(path)
        whole = normpath(name if name.startswith("/") else f"{getcwd()}/{name}")
        return whole[len(self._folder) + 1 :] if whole.startswith(self._folder + "/") else None

    def is_own(self, path: Any) -> bool:
        """Whether it is one of the exercise's files, as its author wrote it."""
        name = self.relative(path)
        return name in self.originals and name not in self._learners

    def is_private(self, path: Any) -> bool:
        """Whether it is one of the exercise's files that the learner's cell does not have."""
        return self._is_secret(self.relative(path) or "")

    def share_all(self) -> None:
        """For when the learner's code is in this cell too, and the other holds the same files."""
        self._private.clear()
        self._has_changed = self._is_open = True

    def hand_over(self, values: Iterable[Any]) -> None:
        """Let a data file of the exercise cross, when the test gives its path to the learner's code."""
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
        return name.rpartition("/")[2] not in self._given and self._link.provenance.learner_has_named(name)

    def changes(self) -> list[Any]:
        changes: list[Any] = self._unwatched(super().changes) if self._has_changed else []
        self._outdated -= {name for name, _ in changes}
        self._given |= {name.rpartition("/")[2] for name, content in changes if content is not None}
        return changes

    def put(self, name: str, content: bytes | str | None) -> None:
        if not self._is_open and (name in self.originals or name.endswith(_CODE)):
            self._outdated.add(name)
            self._link.doubt()
            return
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        self._link.provenance.hear_output(f"\n{name}\n{text}\n")
        self._unwatched(super().put, name, content)

    def _unwatched(self, work: Callable[..., Any], *args: Any) -> Any:
        self._is_busy = True
        try:
            return work(*args)
        finally:
            self._is_busy = False

    def watch(self) -> None:
        """From now on, look at each file that anything in this cell opens or changes."""

        def on_event(event: str, args: tuple[Any, ...]) -> None:
            if event in _EVENTS and not self._is_busy:
                writes = event != "open" or bool(args[2] & _WRITING)
                self._has_changed |= writes
                for path in args[: 2 if event in _WITH_TWO_PATHS else 1]:
                    self._check(path, writes=writes, replaces=writes and (event != "open" or args[1] == "w"))

        sys.addaudithook(on_event)

    def _check(self, path: Any, *, writes: bool, replaces: bool) -> None:
        link = self._link
        if isinstance(path, int):
            if link.is_serving or path in link.descriptors:
                raise link.unsupported("opens a file by a number that your code may have given")
            return
        if not (name := self.relative(path)):
            return
        if name in self._learners:
            link.provenance.hear_source(self._learners[name].decode(errors="replace"))
        is_chosen = self._is_secret(name) and not _is_importing() and not link.provenance.is_constant(path)
        if (is_chosen and self._is_named(name)) or (writes and link.is_serving and name.endswith(_CODE)):
            link.unsupported("opens one of its own files by a name that your code gave")
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", path)
        if name in self._outdated and not replaces and name not in self._learners:
            raise link.unsupported("reads a Python file or a file of the exercise that your code has changed")


def _is_importing() -> bool:
    """Python and pytest read source files to run them and to quote them, and show the learner neither."""
    frame: Any = sys._getframe(3)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("pathlib", "tokenize")):
        frame = frame.f_back
    caller = frame.f_globals.get("__name__", "")
    return bool(caller.startswith(("_pytest.assertion", "importlib._bootstrap", "_frozen_importlib")))
