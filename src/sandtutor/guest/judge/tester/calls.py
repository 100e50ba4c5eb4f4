"""Keeps a record of the calls that one test makes to the learner's code, to describe its failure.

Calls are numbered from 1 in each test. The host and the learner's cell count them in the same way.
"""

from __future__ import annotations

import marshal
import re
import reprlib
import sys
from collections import deque
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any

from ...bridge.proxies import is_module, is_proxy
from ...original_builtins import BUILTINS

__builtins__ = BUILTINS

_MAX_CALLS = 500
_MAX_WITH_ARGUMENTS = 8  # Holding on to an argument keeps it shared with the learner's cell.
_MAX_PLAIN_BYTES = 5000
_FUNCTION = re.compile(r"<(?:built-in )?function (?:\S*\.)?(\S+?)(?: at 0x\w+)?>")


class _Text(str):
    """An argument that was written down before the call could change it."""

    __slots__ = ()
    __repr__ = str.__str__


class Call:
    """One call, or one run of the program, which has no name.

    `sites` are the places in the test's code that it was made from, as line and instruction. There are none
    if a library made it. Objects are known by their ids: `used` has those that it was given, and `touched`
    those that it may have made or changed.
    """

    def __init__(self, number: int, sites: dict[CodeType, tuple[int, int]]) -> None:
        self.number = number
        self.sites = sites
        self.name: str | None = None
        self.arguments: list[tuple[str, Any]] | None = None
        self.used: set[int] = set()
        self.touched: set[int] = set()
        self.result = 0  # The id of what it returned or raised.

    def text(self) -> str | None:
        """The call as it might be written, or None if that is not known."""
        if not self.name or self.arguments is None:
            return None
        return f"{self.name}({', '.join(key + _argument(value) for key, value in self.arguments)})"[:1000]


class CallLog:
    """The latest calls of the current test."""

    def __init__(self, folder: str) -> None:
        self._own = (folder + "/", "<doctest")
        self._methods: dict[int, tuple[str, int]] = {}
        self.calls: deque[Call] = deque(maxlen=_MAX_CALLS)

    @property
    def next_number(self) -> int:
        return self.calls[-1].number + 1 if self.calls else 1

    def name(self, function: Any, name: str, owner: Any) -> None:
        """Record under which name, and from which object, the test got a function."""
        self._methods.setdefault(id(function), (name, id(owner) * _is_object(owner)))

    def name_of(self, function: Any) -> str | None:
        return self._methods[id(function)][0] if id(function) in self._methods else None

    def begin(self, verb: str, values: tuple[Any, ...]) -> None:
        """Record a request that is about to be sent."""
        call = Call(self.next_number, self._sites())
        self.calls.append(call)
        if len(self.calls) > _MAX_WITH_ARGUMENTS:
            self.calls[-_MAX_WITH_ARGUMENTS - 1].arguments = None
        if verb != "call":
            return
        function, args, named = values
        if not is_proxy(function):  # A library's function, which `delegation` runs in the learner's cell.
            call.sites = {}
        call.name, owner = self._methods.get(id(function), (None, 0))
        given = [*(("", value) for value in args), *((f"{key}=", value) for key, value in named)]
        call.arguments = [(key, _as_given(value)) for key, value in given]
        call.touched = {id(value) for _, value in given if _is_object(value)} | {owner} - {0}
        call.used = call.touched | {id(value) for _, value in given if _is_container(value)}
        if not call.name:  # Such as a closure, which keeps its own state.
            call.used.add(id(function))
            call.touched.add(id(function))

    def end(self, number: int, result: Any) -> None:
        """Record what a call returned or raised."""
        for call in reversed(self.calls):
            if call.number == number:
                call.result = id(result)
                if result is None:  # Then it was called for its effect.
                    call.touched |= call.used
                elif is_proxy(result) or _is_container(result):
                    call.touched.add(id(result))
                return

    def with_causes(self, chosen: Iterable[Call]) -> list[int]:
        """The numbers of these calls, and of the earlier ones that made or changed what they were given."""
        numbers, used = {call.number for call in chosen}, set[int]()
        for call in [*self.calls][::-1]:
            if call.number in numbers or used & call.touched:
                numbers.add(call.number)
                used |= call.used
        return sorted(numbers)

    def _sites(self) -> dict[CodeType, tuple[int, int]]:
        sites: dict[CodeType, tuple[int, int]] = {}
        frame: FrameType | None = sys._getframe()
        while frame:
            # Reading `f_code` runs the cell's audit hooks, which is slow, so skip our own frames first.
            is_ours = frame.f_builtins is BUILTINS
            if not is_ours and (code := frame.f_code).co_filename.startswith(self._own):
                sites.setdefault(code, (frame.f_lineno, frame.f_lasti))
            elif sites:
                break
            frame = frame.f_back
        return sites


def shown(value: Any, how: Any = repr) -> str:
    """A value's `repr` or `str`, or its type if that fails."""
    try:
        return str(how(value))
    except Exception:
        return f"<{type(value).__name__} object>"


def _is_object(value: Any) -> bool:
    """Whether it is one of the learner's objects, as opposed to a module or a class."""
    return is_proxy(value) and not is_module(value) and not issubclass(type(value), type)


def _is_container(value: Any) -> bool:
    return any(type(value) is kind for kind in (list, dict, set))


def _as_given(value: Any) -> Any:
    """Write down a collection of plain values. Any other value is kept, since its `repr` may run code."""
    if not _is_container(value) and type(value) is not tuple:
        return value
    try:
        is_small = len(marshal.dumps(value)) < _MAX_PLAIN_BYTES
        return _Text(repr(value) if is_small else reprlib.repr(value))
    except (ValueError, RecursionError):
        return value


def _argument(value: Any) -> str:
    """Format an argument: by its name if it is a function, and by its type if its repr would not help."""
    text = shown(value)
    if function := _FUNCTION.fullmatch(text):
        return function[1]
    return f"<{type(value).__name__}>" if "\n" in text or " at 0x" in text else text
