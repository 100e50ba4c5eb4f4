"""Tells the agent when a program asks for something that is not here, and has no other way to go on.

The agent knows whether that is a slip of the program's or a lack of ours. If it is ours, the cell ends.
"""

import ast
import dis
import functools
import re
import sys
from types import CodeType, FrameType, ModuleType
from typing import NoReturn

from .requests import ask_agent, is_programs

_WITH_GAPS = ("hashlib", "os", "shutil", "signal", "time")
_NAME = re.compile(r"\w{1,60}(\.\w{1,60})?", re.ASCII)
# These ask for what their caller has named.
_MESSENGERS = (
    "importlib",
    "_frozen_importlib",
    "_pytest.monkeypatch",
    "_pytest.outcomes",
    "pkgutil",
    "unittest.mock",
)


def watch() -> None:
    sys.meta_path.append(_LastFinder())
    for name in _WITH_GAPS:
        _watch_names(__import__(name))


class _LastFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "tzdata":
            ask_agent(f"missing {name}")
        elif "." not in name:
            report(name, sys._getframe(1), {"ImportError", "ModuleNotFoundError"})


def _watch_names(module: ModuleType) -> None:
    def look_up(name: str) -> NoReturn:
        frame = sys._getframe(1)
        only_asks = is_programs(frame) and dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("CALL")
        if not only_asks:  # As `hasattr` does.
            report(f"{module.__name__}.{name}", frame, {"AttributeError", "ImportError"})
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


def report(name: str, frame: FrameType | None, expected: set[str]) -> None:
    """Tell the agent, unless a library is asking, or the program expects one of these errors."""
    while (
        frame
        and (
            frame.f_code.co_filename == "<string>"
            or frame.f_globals.get("__name__", "").startswith(_MESSENGERS)
        )
        and not is_programs(frame)
    ):
        frame = frame.f_back
    if frame and is_programs(frame) and _NAME.fullmatch(name) and not _is_optional(frame, expected):
        ask_agent(f"missing {name}")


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
