"""Tells the agent when a program needs a module or a name that is missing, and has no fallback for it.

The agent decides whether that is the program's mistake or a limit of this sandbox. For a limit, it ends the
cell.
"""

import ast
import dis
import functools
import re
import sys
from types import CodeType, FrameType, ModuleType
from typing import NoReturn

from .requests import ask_agent, frame_at, is_user_code

_INCOMPLETE_MODULES = ("hashlib", "os", "shutil", "signal", "time")
_NAME = re.compile(r"\w{1,60}(\.\w{1,60})?", re.ASCII)
# These modules look up names on their caller's behalf, so it is the caller that needs the name.
_INTERMEDIARIES = (
    "importlib",
    "_frozen_importlib",
    "_pytest.monkeypatch",
    "_pytest.outcomes",
    "pkgutil",
    "unittest.mock",
)


def install() -> None:
    sys.meta_path.append(_LastFinder())
    for name in _INCOMPLETE_MODULES:
        _watch_names(__import__(name))


class _LastFinder:
    """An import finder that is asked only once all others have failed, and reports the module."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "tzdata":
            ask_agent(f"missing {name}")
        elif "." not in name:
            report(name, frame_at(1), {"ImportError", "ModuleNotFoundError"})


def _watch_names(module: ModuleType) -> None:
    """Report each attribute that is looked up in `module` and is not there."""

    def look_up(name: str) -> NoReturn:
        frame = frame_at(1)
        in_call = dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("CALL")
        if not (in_call and is_user_code(frame)):  # A call such as `hasattr` only asks.
            report(f"{module.__name__}.{name}", frame, {"AttributeError", "ImportError"})
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


def report(name: str, frame: FrameType | None, expected: set[str]) -> None:
    """Report `name` as missing, unless a library asked for it or the program catches one of `expected`."""
    while frame and _is_intermediary(frame) and not is_user_code(frame):
        frame = frame.f_back
    if frame and is_user_code(frame) and _NAME.fullmatch(name) and not _is_optional(frame, expected):
        ask_agent(f"missing {name}")


def _is_intermediary(frame: FrameType) -> bool:
    is_exec = frame.f_code.co_filename == "<string>"
    return is_exec or frame.f_globals.get("__name__", "").startswith(_INTERMEDIARIES)


def _is_optional(frame: FrameType, expected: set[str]) -> bool:
    """Whether that line stands in a `try` that names the error, or in a top-level one of imports alone."""
    for node in tries_around(frame):
        caught = {*re.findall(r"\w+", " ".join(ast.unparse(one.type) for one in node.handlers if one.type))}
        only_imports = all(isinstance(one, ast.Import | ast.ImportFrom) for one in node.body)
        if caught & expected or (node.handlers and only_imports and not node.col_offset):
            return True
    return False


def tries_around(frame: FrameType) -> list[ast.Try]:
    """The `try` statements whose body holds the line that `frame` is on."""
    line = frame.f_lineno
    return [node for node in _tries(frame.f_code) if node.lineno <= line <= (node.body[-1].end_lineno or 0)]


@functools.lru_cache(100)
def _tries(code: CodeType) -> list[ast.Try]:
    try:
        with open(code.co_filename, "rb") as file:
            return [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.Try)]
    except (OSError, SyntaxError, ValueError):
        return []
