"""Decides whether a case has left the process clean, so that the next case can use the same cell.

A library may keep state anywhere: `logging` its handlers, `decimal` its context, pyplot its figures. So a
cell is reused only if each module that the code imports is known to keep none, and is unchanged.

Most answers only compute. If nothing in the code leads out of its own module, there are no files, streams,
built-ins or clocks to reset between its cases. Both checks go by the words in the source. They keep cases
from affecting each other by accident, and are no wall: cases that must not meet never share a cell.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable
from operator import is_
from typing import Any

from ..sleeps import move_datetime
from .workspace import lowest_free_descriptor

# The workspace itself resets `random` and `time`.
_STATELESS = {
    *("__future__", "abc", "bisect", "cmath", "collections", "copy", "dataclasses", "datetime", "enum"),
    *("fractions", "functools", "heapq", "itertools", "json", "math", "operator", "random", "re", "string"),
    *("textwrap", "time", "typing"),
}
_WORD = re.compile(r"\w+")
# An object's finalizer could run in a later case, and a notebook's magics can change anything.
_OUTLIVES_A_CASE = ("__del__", "get_ipython")
_PLAIN_IMPORT = re.compile(r"\s*(?:from (\w+) import [\w\s,*]+|import (\w+)(?: as \w+)?\s*)")
_NEED_A_RESET = {"datetime", "random", "time"}
# The names by which code gets at files, streams or other namespaces without importing anything for them.
_WAYS_OUT = {
    *("open", "input", "exit", "quit", "help", "license", "breakpoint", "eval", "exec"),
    *("getattr", "setattr", "delattr", "attrgetter", "methodcaller", "vars", "globals", "locals"),
    *("__builtins__", "__globals__", "__self__", "__dict__", "__getattribute__", "__subclasses__"),
    *("f_back", "f_builtins", "f_globals", "f_locals", "sys", "_sys", "os", "builtins", "bltns"),
}


class LibraryState:
    """A snapshot of the libraries that the code may import, to compare with after each case.

    `is_self_contained` says that none of the code so far can reach anything that a reset would restore.
    """

    def __init__(self, sources: Iterable[str]) -> None:
        self.is_self_contained = True
        self._words: set[str] = set()
        self._may_outlive_case = False
        self._namespaces: list[tuple[Any, list[object]]] = []
        self._modules: set[str] = set()
        self._lowest_free: int | None = None
        for source in sources:
            self.add_source(source)

    def watch_process(self) -> None:
        """Treat the code as not self-contained from now on, and note the modules and the open files."""
        if self.is_self_contained:
            self.is_self_contained = False
            self._modules, self._lowest_free = {*sys.modules}, lowest_free_descriptor()

    def add_source(self, source: str) -> None:
        """Take snapshots for code that is about to run.

        Any word on a line with `import` is assumed to be a module's name.
        """
        self._may_outlive_case |= any(word in source for word in _OUTLIVES_A_CASE)
        self._may_outlive_case |= "yield" in source and "finally" in source  # So could a suspended generator.
        if self.is_self_contained and not _WAYS_OUT.isdisjoint(_WORD.findall(source)):
            self.watch_process()
        if "import" not in source:
            return
        lines = [line for line in source.replace("\\\n", " ").split("\n") if "import" in line]
        if not all(map(_only_computes, lines)):
            self.watch_process()
        words = {*_WORD.findall(" ".join(lines))} - self._words
        self._words |= words
        for name in filter(sys.modules.__contains__, words & _STATELESS):
            if name == "datetime":
                move_datetime()  # It changes the classes, which must not count against the code.
            names = vars(sys.modules[name])
            classes = [vars(value) for value in names.values() if isinstance(value, type)]
            watched = classes if name in ("random", "time") else [names, *classes]
            self._namespaces += [(one, [*one.values()]) for one in watched]

    def is_unchanged(self, own_modules: Collection[str]) -> bool:
        """Whether the libraries are as in a new process. `own_modules` are the learner's."""
        if self._may_outlive_case or not all(_still_holds(*pair) for pair in self._namespaces):
            return False
        if self.is_self_contained:
            return True
        own = {"__main__", *own_modules, *(name.partition(".")[0] for name in own_modules)}
        return (
            sys.modules.keys() - self._modules <= own
            and (self._words & self._modules) - own <= _STATELESS
            and lowest_free_descriptor() == self._lowest_free  # An open file could be flushed later.
        )


def _only_computes(line: str) -> bool:
    """Whether a line imports one module, which can have a snapshot and needs no reset."""
    found = _PLAIN_IMPORT.fullmatch(line)
    name = found and (found[1] or found[2])
    return name in _STATELESS and name in sys.modules and name not in _NEED_A_RESET


def _still_holds(names: Any, values: list[object]) -> bool:
    """Whether a namespace has the very same objects as before."""
    return len(names) == len(values) and all(map(is_, names.values(), values))
