"""The rules for what the learner's code may do with an object that a test has passed to it.

They keep it from reaching the test's globals or frames, and from rewriting what a mock has recorded.
"""

from __future__ import annotations

import types
from typing import Any
from unittest import mock

from ...original_builtins import BUILTINS

__builtins__ = BUILTINS

# A mock's own attributes. With them the learner could rewrite what it has recorded, or reach other objects by
# a dotted name.
MOCK_CONTROLS = frozenset(name for name in dir(mock.NonCallableMock()) if not name.startswith("_"))
# These may only be called or iterated: `gi_frame` and `__globals__` would lead to the test itself.
_SEALED = (
    types.FunctionType,
    types.MethodType,
    types.BuiltinFunctionType,
    types.GeneratorType,
    types.CoroutineType,
    types.AsyncGeneratorType,
)
_HARMLESS = ("__name__", "__qualname__", "__module__", "__doc__")  # `functools.wraps` asks for them.
_FORMATTING = ("format", "format_map")  # A format string can read any attribute.
_NEVER = (types.FrameType, types.CodeType, types.ModuleType)
_TEST_MACHINERY = (
    "guest",
    "_pytest",
    "pluggy",
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
)


def may_cross(value: Any) -> bool:
    """Whether the learner's code may get a proxy for this object at all."""
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    # The methods of these read files and evaluate text.
    is_powerful = package == "pandas" or (package == "numpy" and hasattr(kind, "dump"))
    return issubclass(kind, BaseException) or not (
        is_powerful or package in _TEST_MACHINERY or issubclass(kind, _NEVER)
    )


def may_get(target: Any, name: str) -> bool:
    """Whether the learner's code may read this attribute of a test's object."""
    if name in _HARMLESS or (type(target) is types.GeneratorType and name in ("send", "close")):
        return True
    if isinstance(target, tuple) and name in ("_asdict", "_fields", "_replace"):
        return True
    is_class = isinstance(target, type)
    if is_mock(target) and (wrapped := vars(target).get("_mock_wraps")) is not None:
        # A mock with `wraps` exposes the wrapped object, and a module exposes all that it imports.
        is_function = name == "path" or callable(getattr(wrapped, "__dict__", {}).get(name, len))
        if not may_get(wrapped, name) or (isinstance(wrapped, types.ModuleType) and not is_function):
            return False
    return not (
        name.startswith("_")
        or isinstance(target, _SEALED)
        or (name in _FORMATTING and issubclass(target if is_class else type(target), str))
        or (is_class and name == "mro")
        or (is_mock(target) and name in MOCK_CONTROLS)
    )


def may_set(target: Any, name: str) -> bool:
    """Whether the learner's code may set or delete this attribute of a test's object.

    The test may later call a method, or ask a mock what it recorded, so neither may be replaced.
    """
    if name in _HARMLESS or isinstance(target, type) or not may_get(target, name):
        return False
    if is_mock(target):
        return not is_mock(vars(target).get(name, target._mock_children.get(name)))
    return not any(isinstance(vars(kind).get(name), _SEALED) for kind in type(target).__mro__) and not (
        is_mock(current := getattr(target, "__dict__", {}).get(name)) or type(current) in _SEALED
    )


def has_attribute(target: Any, name: str) -> bool:
    """Like `hasattr`, but without running any of the object's code."""
    owners = [*type(target).__mro__, *(target.__mro__ if isinstance(target, type) else ())]
    return name in getattr(target, "__dict__", ()) or any(name in vars(owner) for owner in owners)


def is_mock(value: Any) -> bool:
    return issubclass(type(value), mock.NonCallableMock)
