"""Detects what a test changes in libraries and in its process, so that the learner's cell can do the same.

guest/judge/process_state.py applies the changes there.
"""

from __future__ import annotations

import functools
import logging
import sys
from collections.abc import Callable, Iterator
from os import getcwd
from types import ModuleType
from typing import Any
from unittest import mock

import pytest

from ...bridge.names import Libraries, Location
from ...original_builtins import BUILTINS

__builtins__ = BUILTINS

# Tests often assign to these modules' names directly. Others are watched once mock or monkeypatch is used.
_ALWAYS_WATCHED = ("builtins", "datetime", "math", "os", "os.path", "random", "secrets", "time")
_REPEATED = (("random", "seed"), ("numpy.random", "seed"), ("sys", "setrecursionlimit"))
# Not sent as patches: the streams, the path and the environment cross in other ways, and the rest control how
# the tests' own modules are imported.
_NOT_FOLLOWED = {"stdin", "stdout", "stderr", "modules", "path", "meta_path", "environ"}
_ABSENT = object()

Change = tuple[Any, ...]


class Patches:
    """Watches patched names, seeds, log levels, the folder, `sys.argv`, `sys.path` and the environment."""

    def __init__(self, libraries: Libraries, folder: str) -> None:
        self._libraries = libraries
        self._folder = folder
        self._calls: list[Change] = []
        self._modules: dict[str, dict[str, Any]] = {}
        # (owner's location, name) -> (owner's namespace, original value, value last sent)
        self._watched: dict[tuple[Location, str], tuple[Any, Any, Any]] = {}
        self._state: dict[str, Any] = {"folder": folder, "argv": tuple(sys.argv), "environ": (), "path": ()}
        self._path: list[str] = []
        self._environ: dict[Any, Any] = {}

    def install(self, ask_second_opinion: Callable[[], None]) -> None:
        """Hook `mock.patch`, `monkeypatch.setattr`, and the calls that must be repeated in the other cell."""
        self._follow_calls(
            sys.modules["random"], "getstate", ask_second_opinion
        )  # Each cell has its own random generator.
        for module, name in _REPEATED:
            if module in sys.modules:
                self._follow_calls(sys.modules[module], name, functools.partial(self._repeat, module, name))
        self._follow_calls(logging.Logger, "setLevel", self._set_level)
        self._follow_calls(mock._patch, "get_original", lambda one: self._watch(one.getter(), one.attribute))
        self._follow_calls(pytest.MonkeyPatch, "setattr", self._watch_monkeypatch)
        self._watch(sys, "exit")

    def set_baseline(self) -> None:
        """Take the snapshot of the libraries that later changes are compared with."""
        self._modules = {name: dict(vars(sys.modules[name])) for name in _ALWAYS_WATCHED}

    def _follow_calls(self, owner: Any, name: str, note: Callable[..., object]) -> None:
        """Wrap a function so that `note` is called first, with the same arguments."""
        real = getattr(owner, name)

        @functools.wraps(real)
        def call(*args: Any, **named: Any) -> Any:
            note(*args, **named)
            return real(*args, **named)

        setattr(owner, name, call)

    def _repeat(self, module: str, name: str, /, *args: Any, **named: Any) -> None:
        self._calls.append(("call", module, name, args, tuple(named.items())))

    def _set_level(self, logger: logging.Logger, level: int | str) -> None:
        self._calls.append(("level", logger.name, level))

    def _watch_monkeypatch(
        self, _patch: object, target: Any, name: Any = None, *_: Any, **_named: Any
    ) -> None:
        if type(target) is str:
            name, target = sys.modules["_pytest.monkeypatch"].derive_importpath(target, False)
        self._watch(target, name)

    def _watch(self, owner: Any, name: str) -> None:
        """Start to watch one attribute of a library's module or class."""
        if issubclass(type(owner), ModuleType | type) and (place := self._libraries.locate(owner)):
            is_scanned = any(owner is sys.modules[module] for module in _ALWAYS_WATCHED)
            # pytest patches its own classes, and the learner's side would have to import it to follow.
            is_pytests = place[0].partition(".")[0] == "_pytest"
            if not is_scanned and not is_pytests and not (owner is sys and name in (*_NOT_FOLLOWED, "argv")):
                usual = vars(owner).get(name, _ABSENT)
                self._watched.setdefault((place, name), (vars(owner), usual, usual))

    def location_before(self, value: Any) -> Location | None:
        """Return where a library's function was, if the test has since replaced it."""
        for ((module, owner), name), (_, usual, _) in self._watched.items():
            if usual is value and callable(value) and not owner:
                return module, name
        return None

    def changes(self) -> Iterator[Change]:
        """Yield what has changed since the last call."""
        calls, self._calls = self._calls, []
        yield from calls
        self._scan_modules()
        for key, (names, usual, sent) in list(self._watched.items()):
            if (value := names.get(key[1], _ABSENT)) is not sent:
                self._watched[key] = names, usual, value
                yield ("patch", *key) if value is usual or value is _ABSENT else ("patch", *key, value)
        for name, value in self._state_now().items():
            if value != self._state[name]:
                self._state[name] = value
                yield name, value

    def _scan_modules(self) -> None:
        """Find the names that a test has assigned directly in the `_ALWAYS_WATCHED` modules."""
        for module, last in self._modules.items():
            now = vars(sys.modules[module])
            if now != last:
                for name in now.keys() - _NOT_FOLLOWED:
                    if now[name] is not last.get(name) and not name.startswith(("_", "@")):
                        usual = last.get(name, _ABSENT)
                        self._watched.setdefault(((module, ""), name), (now, usual, usual))
                self._modules[module] = dict(now)

    def _state_now(self) -> dict[str, Any]:
        here = getcwd()
        state: dict[str, Any] = {
            "folder": here if here.startswith(self._folder) else self._folder,
            "argv": tuple(sys.argv),
        }
        if sys.path != self._path:
            self._path = list(sys.path)
            places = map(str, self._path)
            state["path"] = tuple(one for one in places if one.startswith(self._folder) or one[:1] != "/")
        variables = sys.modules["os"].environ
        if (raw := getattr(variables, "_data", variables)) != self._environ:
            self._environ = dict(raw)
            state["environ"] = tuple(pair for pair in variables.items() if not pair[0].startswith("PYTEST_"))
        return state
