"""Decides whether a case has left the process clean, so that the next case can use the same cell.

A library may keep state anywhere: `logging` its handlers, `decimal` its context, pyplot its figures. So a
cell is reused only if each module that the code imports is known to keep none, and is unchanged.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable
from operator import is_
from typing import Any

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


class LibraryState:
    """A snapshot of the libraries that the code may import, to compare with after each case."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._words: set[str] = set()
        self._may_outlive_case = False
        self._namespaces: list[tuple[Any, list[object]]] = []
        self._modules = {*sys.modules}
        for source in sources:
            self.add_source(source)
        self._lowest_free = lowest_free_descriptor()

    def add_source(self, source: str) -> None:
        """Take snapshots for code that is about to run.

        Any word on a line with `import` is assumed to be a module's name.
        """
        self._may_outlive_case |= any(word in source for word in _OUTLIVES_A_CASE)
        self._may_outlive_case |= "yield" in source and "finally" in source  # So could a suspended generator.
        if "import" not in source:
            return
        lines = (line for line in source.replace("\\\n", " ").split("\n") if "import" in line)
        words = {*_WORD.findall(" ".join(lines))} - self._words
        self._words |= words
        for name in words & _STATELESS & self._modules:
            names = vars(sys.modules[name])
            classes = [vars(value) for value in names.values() if isinstance(value, type)]
            watched = classes if name in ("random", "time") else [names, *classes]
            self._namespaces += [(one, [*one.values()]) for one in watched]

    def is_unchanged(self, own_modules: Collection[str]) -> bool:
        """Whether the libraries are as in a new process. `own_modules` are the learner's."""
        own = {"__main__", *own_modules, *(name.partition(".")[0] for name in own_modules)}
        return (
            not self._may_outlive_case
            and sys.modules.keys() - self._modules <= own
            and (self._words & self._modules) - own <= _STATELESS
            and all(_still_holds(*pair) for pair in self._namespaces)
            and lowest_free_descriptor() == self._lowest_free  # An open file could be flushed later.
        )


def _still_holds(names: Any, values: list[object]) -> bool:
    """Whether a namespace has the very same objects as before."""
    return len(names) == len(values) and all(map(is_, names.values(), values))
