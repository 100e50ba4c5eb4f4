"""Keeps the files that either side makes in its work folder the same on both."""

from __future__ import annotations

import os
from collections.abc import Iterable
from io import FileIO
from typing import Any

from ..loading import write_file

# On the test's side a file like this could be imported.
_CODE = (".py", ".pyc", ".pyd", ".pth", ".so")
_FOLDER = "/"


class SharedFolder:
    """`private` are the files that a side started with. They never cross, and are never replaced."""

    def __init__(self, folder: str, private: Iterable[str]) -> None:
        self._folder = folder
        self._private = {name.partition("/")[0] for name in private}
        self._known: dict[str, bytes | str] = {}

    def changes(self) -> list[Any]:
        before, self._known = self._known, self._scan()
        gone = [[name, None] for name in sorted(before.keys() - self._known.keys(), reverse=True)]
        new = ((name, content) for name, content in self._known.items() if before.get(name) != content)
        return gone + [
            [name, content.hex() if isinstance(content, bytes) else content] for name, content in new
        ]

    def apply(self, changes: list[Any]) -> None:
        for name, content in changes:
            if {"", ".", ".."} & {*name.split("/")}:
                raise ValueError("a path that leaves the folder")
            if self._crosses(name):
                self._put(name, content if content in (None, _FOLDER) else bytes.fromhex(content))

    def _put(self, name: str, content: bytes | str | None) -> None:
        path = f"{self._folder}/{name}"
        if content is None:
            if name in self._known:
                (os.rmdir if self._known.pop(name) == _FOLDER else os.unlink)(path)
            return
        if isinstance(content, str):
            os.makedirs(path, exist_ok=True)
        else:
            write_file(path, content)
        self._known[name] = content

    def _crosses(self, name: str) -> bool:
        return name.partition("/")[0] not in self._private and not name.endswith(_CODE)

    def _scan(self) -> dict[str, bytes | str]:
        found: dict[str, bytes | str] = {}
        pending = [""]
        for prefix in pending:
            with os.scandir(f"{self._folder}/{prefix}") as entries:
                for entry in entries:
                    if not self._crosses(name := prefix + entry.name):
                        continue
                    if entry.is_dir():
                        found[name] = _FOLDER
                        pending.append(name + "/")
                    else:
                        with FileIO(entry.path) as file:
                            found[name] = file.readall()
        return found
