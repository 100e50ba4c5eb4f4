"""Keeps the learner's process in step with the test's, as if the two were one process.

The test's patches, current folder, arguments and environment are applied here (tester/patches.py sends them).
Warnings, log records and skipped sleeps are collected for the test.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import warnings
from collections.abc import Iterator, Mapping
from os import chdir, environ, getcwd
from typing import Any

from .. import sleeps
from ..bridge.names import UNLISTED_CLASSES, Location
from ..original_builtins import BUILTINS

__builtins__ = BUILTINS

_ABSENT = object()
_MAX_EVENTS = 200  # Warnings and log records between two messages.


class ProcessState:
    """Applies the test's changes to this process, and queues events for the test."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._usual: dict[tuple[Location, str], Any] = {}
        self._patches: dict[tuple[Location, str], Any] = {}
        self._is_subprocess = False
        self._slept = 0.0
        self._events: list[tuple[Any, ...]] = []
        sources = [data for name, data in files.items() if name.endswith(".py")]
        if any(b"warn" in source for source in sources):
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", ResourceWarning)
            warnings.showwarning = lambda message, *_, **_named: self.note("warning", message)
        if any(b"logging" in source for source in sources):
            self._follow_logs()

    def _follow_logs(self) -> None:
        """Queue each log record as an event, so that the test's `caplog` can get it."""
        logger = __import__("logging").Logger
        usual = logger.callHandlers

        def call_handlers(self_: Any, record: Any) -> None:
            self.note("log", record.name, record.levelno, record.getMessage())
            usual(self_, record)

        logger.callHandlers = call_handlers

    def note(self, *event: Any) -> None:
        """Queue an event for the next message to the test."""
        if len(self._events) < _MAX_EVENTS and not self._is_subprocess:
            self._events.append(event)

    def set_baseline(self) -> None:
        """Remember the folder, environment and streams, to notice if the learner's code changes them."""
        self._state = _state()

    def take_events(self) -> tuple[Any, ...] | None:
        """Return the queued events, and empty the queue.

        The test cannot follow the learner's own changes to the process, so those ask for a second opinion.
        """
        if self._state != _state():
            self.note("second_opinion")
        events, self._events = self._events, []
        if (slept := sleeps.skipped_seconds()) > self._slept:
            events.append(("slept", slept - self._slept))
            self._slept = slept
        return tuple(events) or None

    def find(self, module: str, name: str) -> Any:
        """Return this side's copy of a library's object, as it is without the test's patches."""
        if self._usual.get(((module, ""), name), _ABSENT) is not _ABSENT:
            return self._usual[(module, ""), name]
        if module == "builtins" and name not in BUILTINS and name in UNLISTED_CLASSES:
            return UNLISTED_CLASSES[name]
        found = sys.modules.get(module) or __import__(module, fromlist=["_"])
        return functools.reduce(getattr, name.split(".") if name else (), found)

    def change(self, *change: Any) -> None:
        """Apply one change that the test has made on its side."""
        match change:
            case "folder", folder:
                chdir(folder)
            case "argv", words:
                sys.argv = list(words)
            case "path", places:
                sys.path[:0] = [place for place in places if place not in sys.path]
            case "environ", pairs:
                environ.clear()
                environ.update(pairs)
            case "call", module, name, args, named:
                self.find(module, name)(*args, **dict(named))
            case "level", name, level if "logging" in sys.modules:
                sys.modules["logging"].getLogger(name).setLevel(level)
            case "patch", owner, name, *replacement:
                key = owner, name
                self._usual.setdefault(key, vars(self.find(*owner)).get(name, _ABSENT))
                self._patches[key] = replacement[0] if replacement else self._usual[key]
                if not self._is_subprocess:
                    self._set(key, self._patches[key])

    def _set(self, key: tuple[Location, str], value: Any) -> None:
        owner = self.find(*key[0])
        if value is not _ABSENT:
            setattr(owner, key[1], value)
        elif key[1] in vars(owner):
            delattr(owner, key[1])

    @contextlib.contextmanager
    def as_another_process(
        self, folder: str, variables: tuple[tuple[str, str], ...] | None
    ) -> Iterator[None]:
        """Suspend the test's patches, and use another folder and environment meanwhile."""
        for key, usual in self._usual.items():
            self._set(key, usual)
        before = getcwd(), tuple(environ.items())
        self._is_subprocess = True
        try:
            self.change("folder", folder)
            self.change("environ", before[1] if variables is None else variables)
            yield
        finally:
            self._is_subprocess = False
            self.change("folder", before[0])
            self.change("environ", before[1])
            for key, value in self._patches.items():
                self._set(key, value)


def _state() -> tuple[object, ...]:
    try:
        folder = getcwd()
    except OSError:  # The program has removed it.
        folder = ""
    screen = getattr(sys.stdout, "stands_for", sys.stdout)  # A notebook's replayed cells print nothing.
    return folder, dict(vars(environ)["_data"]), id(sys.stdin), id(screen), id(sys.stderr)
