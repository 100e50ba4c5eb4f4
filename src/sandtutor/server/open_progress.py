"""Keeps only some of a class's progress files open, and opens each on the thread that first uses it."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

from sandtutor.progress import Progress
from sandtutor.progress.in_class import ClassProgress


class OpenProgress:
    """The open files. Past `max_open`, the one that has been unused for longest is closed."""

    def __init__(self, max_open: int) -> None:
        self._max_open, self._lock = max_open, threading.Lock()
        self._idle: dict[_OnDemand, Progress] = {}  # Least recently used first.

    def at(self, path: Path) -> Progress:
        """A stand-in with the methods of the file's `Progress`. Nothing is opened until one is called."""
        return cast(Progress, _OnDemand(path, self))

    @contextlib.contextmanager
    def borrowed(self, owner: "_OnDemand", path: Path) -> Iterator[Progress]:
        with self._lock:
            progress = self._idle.pop(owner, None)
        progress = progress or ClassProgress(path)
        try:
            yield progress
        finally:
            with self._lock:
                self._idle[owner] = progress
                oldest = self._idle.pop(next(iter(self._idle))) if len(self._idle) > self._max_open else None
            if oldest:
                oldest.close()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.popitem()[1].close()


class _OnDemand:
    def __init__(self, path: Path, files: OpenProgress) -> None:
        self._path, self._files, self._lock = path, files, threading.Lock()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*args: object, **kwargs: object) -> Any:
            with self._lock, self._files.borrowed(self, self._path) as progress:
                return getattr(progress, name)(*args, **kwargs)

        return call
