"""Takes a snapshot of an exception: the variables of the learner's frames, and the expression that failed."""

from __future__ import annotations

from gc import disable, enable, isenabled
from itertools import islice

from ..original_builtins import BUILTINS
from ..places import Places, last_entries
from .crash_frame import CrashFrame, ParsedFiles
from .expression import describe
from .flow_clues import of_recursion
from .safe_repr import variables, without_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_MAX_FRAMES = 5
_MAX_TEXT = 200
_MAX_ITEMS = 20
_SENDING_DEPTH = 20


def capture(error: BaseException, places: Places) -> dict[str, object]:
    """The fields of an `execution.snapshots.ExceptionSnapshot` for `error`."""
    _require_stack_depth(_SENDING_DEPTH)
    was_collecting = isenabled()
    disable()  # A collection would run the learner's `__del__` methods early.
    try:
        found: dict[str, object] = _trim(_snapshot(error, places), places.folder)
        return found
    finally:
        if was_collecting:
            enable()


def _require_stack_depth(depth: int) -> None:
    """Under a very low recursion limit, fail now and not while the report is being written."""
    if depth:
        _require_stack_depth(depth - 1)


def _snapshot(error: BaseException, places: Places) -> dict[str, object]:
    tail = last_entries(vars(BaseException)["__traceback__"].__get__(error))
    own = (entry for entry in reversed(tail) if places.relative(entry.tb_frame.f_code.co_filename))
    entries = list(islice(own, _MAX_FRAMES))
    found: dict[str, object] = {"variables": [variables(entry.tb_frame) for entry in entries]}
    if not entries:
        return found
    try:
        if type(error) is RecursionError:
            return found | {"clues": of_recursion(ParsedFiles(places), entries[-1].tb_frame.f_code)}
        crash = CrashFrame(entries, ParsedFiles(places))
        return found | describe(crash) | {"in_library": entries[0] is not tail[-1]}
    except Exception:  # The file has changed or gone, or there is no room to parse it.
        return found


def _trim(value: Any, folder: str) -> Any:
    """Cut strings and lists down to the host's limits, or it would reject the whole report."""
    if type(value) is str:
        text = without_folder(value, folder).encode(errors="backslashreplace").decode()
        return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"
    if type(value) is dict:
        return {_trim(key, folder): _trim(item, folder) for key, item in value.items() if item is not None}
    if type(value) is list:
        return [_trim(item, folder) for item in value[:_MAX_ITEMS]]
    return value
