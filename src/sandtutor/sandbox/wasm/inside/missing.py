"""Tells the warden when a program asks for something that is not here, and has no other way to go on.

The warden knows whether that is a slip of the program's or a lack of ours. If it is ours, the cell ends.
"""

import ast
import dis
import re
import sys
from types import FrameType, ModuleType
from typing import Any, NoReturn

from .requests import ask_warden, is_programs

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
_TOO_WIDE = re.compile(r"too large to convert to C (long|ssize_t)|islice.*sys\.maxsize")


def watch(ending: Any) -> None:
    sys.meta_path.append(_LastFinder())
    for name in _WITH_GAPS:
        _watch_names(__import__(name))
    describe = ending.description

    def describe_unless_too_wide(error: BaseException) -> Any:
        if type(error) in (OverflowError, ValueError) and _TOO_WIDE.search(str(error.args[:1])):
            ask_warden("missing 64_bits")
        return describe(error)

    ending.description = describe_unless_too_wide


class _LastFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "tzdata":
            ask_warden(f"missing {name}")
        elif "." not in name:
            _report(name, sys._getframe(1), {"ImportError", "ModuleNotFoundError"})


def _watch_names(module: ModuleType) -> None:
    def look_up(name: str) -> NoReturn:
        frame = sys._getframe(1)
        only_asks = is_programs(frame) and dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("CALL")
        if not only_asks:  # As `hasattr` does.
            _report(f"{module.__name__}.{name}", frame, {"AttributeError", "ImportError"})
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


def _report(name: str, frame: FrameType | None, expected: set[str]) -> None:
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
        ask_warden(f"missing {name}")


def _is_optional(frame: FrameType, expected: set[str]) -> bool:
    """Whether that line stands in a `try` that names the error, or in a top-level one of imports alone."""
    try:
        with open(frame.f_code.co_filename, "rb") as file:
            tree = ast.parse(file.read())
    except (OSError, SyntaxError, ValueError):
        return False
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and node.lineno <= frame.f_lineno <= (node.body[-1].end_lineno or 0):
            caught = {
                *re.findall(r"\w+", " ".join(ast.unparse(one.type) for one in node.handlers if one.type))
            }
            only_imports = all(isinstance(one, ast.Import | ast.ImportFrom) for one in node.body)
            if caught & expected or (node.handlers and only_imports and node in tree.body):
                return True
    return False
