"""Inspects each exception as it is raised, before a program can catch it.

It gives the exception the wording and errno that it has on the host, and reports one that was raised only
because this Python is not the host's.
"""

import ast
import dis
import re
import sys
from types import CodeType, FrameType, ModuleType
from typing import Any

from . import cpython_parity, missing
from .host_python.messages import Rewording
from .requests import ask_agent, frame_at, is_user_code, report_if_scored

_TOOL = 4  # One of the two numbers in `sys.monitoring` that have no owner.
_WITH_NAMES = {AttributeError, ImportError, NameError}
_WITH_WORDS = {AttributeError, OverflowError, TypeError, ValueError, ZeroDivisionError}
_LIBRARY = {*sys.stdlib_module_names, "unittest.case"}
_RAISE = dis.opmap["RAISE_VARARGS"]
_TOO_WIDE = r"(?P<size>too large to convert to C (long|ssize_t)|islice.*sys\.maxsize)"
_ALLOWED_BEFORE_3_14 = r"|NotImplemented should not be used|cannot pickle 'itertools\."


class ExceptionMonitor:
    """A `sys.monitoring` tool for exceptions. `host_only` holds the names that only the host's Python has."""

    def __init__(self, version: tuple[int, int], host_only: set[str]) -> None:
        self._limits = re.compile(_TOO_WIDE + _ALLOWED_BEFORE_3_14 * (version < (3, 14)))
        self._host_only = host_only
        self._rewording = Rewording(version)

    def start(self) -> None:
        monitoring = vars(sys)["monitoring"]
        monitoring.use_tool_id(_TOOL, "sandtutor")
        monitoring.register_callback(_TOOL, monitoring.events.RAISE, self._on_raise)
        monitoring.set_events(_TOOL, monitoring.events.RAISE)

    def _on_raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        """Python calls this in each frame that the error passes."""
        kind = type(error)
        if kind in _WITH_WORDS:
            text = error.args[0] if error.args else None
            if type(text) is str and code.co_code[offset] != _RAISE:
                if self._rewording.may_apply(text):
                    self._reword(error, frame_at(1))
                elif (found := self._limits.search(text)) and is_user_code(frame_at(1)):
                    ask_agent("missing 64_bits" if found["size"] else "missing older_behaviour")
        elif kind in cpython_parity.LINUX_NUMBERS:
            cpython_parity.renumber(error)
        if kind in _WITH_NAMES and is_user_code(frame := frame_at(1)):
            for name in self._host_only.intersection(_names_of(error)):
                missing.report(name, frame, {kind.__name__, "AttributeError"})

    def _reword(self, error: BaseException, frame: FrameType) -> None:
        """Give a new error the host's wording.

        If that is unknown and a handler reads it, a check gets no score.
        """
        is_new = error.__traceback__ and not error.__traceback__.tb_next
        if is_new and not self._rewording.apply(error, frame) and _is_read(error, frame):
            report_if_scored("older_messages")


def _names_of(error: Any) -> list[str]:
    """The qualified names, such as `math.fmax`, that a failed lookup or import may have been for."""
    if isinstance(error, NameError):
        return [f"builtins.{error.name}"]
    if isinstance(error, ImportError):
        return [f"{error.name}.{getattr(error, 'name_from', '')}"]
    if type(error.obj) is ModuleType:
        return [f"{vars(error.obj).get('__name__')}.{error.name}"]
    owner = error.obj if issubclass(type(error.obj), type) else type(error.obj)
    return [f"{one.__name__}.{error.name}" for one in owner.__mro__ if one.__module__ in _LIBRARY]


def _is_read(error: BaseException, frame: FrameType | None) -> bool:
    """Whether a handler on the way up gives the error a name, and uses it."""
    catching = {one.__name__ for one in type(error).__mro__}
    while frame:
        for statement in missing.tries_around(frame) if is_user_code(frame) else ():
            for handler in statement.handlers:
                used = {node.id for node in ast.walk(handler) if isinstance(node, ast.Name)}
                if handler.name in used and catching & used:
                    return True
        frame = frame.f_back
    return False
