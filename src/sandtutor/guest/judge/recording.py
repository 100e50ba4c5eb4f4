"""Records what a test asks of the solution as a script of Python expressions.

The tutor's repair experiments replay that script on edited code, without pytest or the bridge.
"""

from __future__ import annotations

import marshal
from ast import literal_eval
from types import FunctionType, ModuleType
from typing import Any

_MAX_STEPS = 200
_MAX_CHARACTERS = 10_000


class _UnwritableError(Exception):
    """A value cannot be written as an expression."""


class Recorder:
    """Builds the script of one test at a time, from the requests that cross the bridge.

    In a script, `_[n]` is the value of step n, `_given(x)` a mutable argument, and `_module(name)` an import.
    """

    def __init__(self) -> None:
        self._lasting: dict[int, tuple[object, str]] = {}
        self._made: dict[int, tuple[object, str]] = {}
        self._steps: list[str] | None = []

    def take(self) -> list[str]:
        """Return the script of the test that has just ended, and start a new one.

        It is empty if the test cannot be replayed, as when a callback or a mock took part.
        """
        steps, self._steps, self._made = self._steps, [], {}
        return steps or []

    def write(self, verb: str, values: Any) -> str | None:
        """Return the expression for a request, or None if it is not a step of the script.

        Call it before the request is handled, since the solution may change the arguments.
        """
        try:
            match verb, values:
                case "import", [name, ()]:
                    return f"_module({name!r})"
                case "get", [target, name]:
                    return f"{self._text(target)}.{name}"
                case "set", [target, name, value]:
                    return f"setattr({self._text(target)}, {name!r}, {self._text(value)})"
                case "call", [target, args, named]:
                    parts = [*map(self._text, args), *(f"{key}={self._text(value)}" for key, value in named)]
                    return f"{self._text(target)}({', '.join(parts)})"
                case "operate", [target, name, args]:
                    return f"{self._text(target)}.{name}({', '.join(map(self._text, args))})"
                case "value", [target, _]:
                    return self._text(target)
                case "end_test" | "drop_unused" | "report" | "dir" | "locate" | "type_of", _:
                    return None
        except _UnwritableError:
            pass
        self._steps = None
        return None

    def keep(self, text: str, value: object) -> None:
        """Add an expression as the next step, and remember its value so that later steps can refer to it."""
        if "_[" not in text and isinstance(value, ModuleType | FunctionType | type):
            self._lasting[id(value)] = value, text
        elif self._steps is not None and len(self._steps) < _MAX_STEPS:
            if not _literal(value):
                self._made[id(value)] = value, f"_[{len(self._steps)}]"
            self._steps.append(text)
        else:
            self._steps = None

    def _text(self, value: Any) -> str:
        """Write a value as an expression: a reference to an earlier step, or a literal."""
        if known := self._made.get(id(value)) or self._lasting.get(id(value)):
            return known[1]
        if text := _literal(value):
            return f"_given({text})" if type(value) in (list, dict, set) else text
        if type(value) in (list, tuple):
            return f"{type(value).__name__}([{', '.join(map(self._text, value))}])"
        raise _UnwritableError


def _literal(value: Any) -> str:
    """Return the value's repr if that is a short literal, and otherwise an empty string."""
    try:
        if len(marshal.dumps(value)) < _MAX_CHARACTERS:
            literal_eval(repr(value))
            return repr(value)
    except (ValueError, SyntaxError, RecursionError):
        pass
    return ""
