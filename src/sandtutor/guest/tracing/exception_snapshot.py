"""What a program was doing, and with which values, at the moment of an exception."""

from __future__ import annotations

from collections import deque
from gc import disable, enable, isenabled
from itertools import islice
from types import TracebackType

from ..original_builtins import BUILTINS
from ..places import Places
from .expression import describe
from .safe_repr import variables, without_folder
from .sites import CrashSite, Files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_MAX_FRAMES = 5
_MAX_ENTRIES = 2000
_MAX_TEXT = 200
_MAX_ITEMS = 20
_SENDING_DEPTH = 20


def capture(error: BaseException, places: Places) -> dict[str, object]:
    _descend(_SENDING_DEPTH)
    was_collecting = isenabled()
    disable()  # A collection would run the learner's `__del__` methods early.
    try:
        found: dict[str, object] = _fit(_look(error, places), places.folder)
        return found
    finally:
        if was_collecting:
            enable()


def _descend(depth: int) -> None:
    """Under a very low recursion limit, fail here and not while the report is being written."""
    if depth:
        _descend(depth - 1)


def _look(error: BaseException, places: Places) -> dict[str, object]:
    tail: deque[TracebackType] = deque(maxlen=_MAX_ENTRIES)
    entry = vars(BaseException)["__traceback__"].__get__(error)
    while entry:
        tail.append(entry)
        entry = entry.tb_next
    own = (entry for entry in reversed(tail) if places.relative(entry.tb_frame.f_code.co_filename))
    entries = list(islice(own, _MAX_FRAMES))
    found: dict[str, object] = {"variables": [variables(entry.tb_frame) for entry in entries]}
    if not entries or type(error) is RecursionError:
        return found
    try:
        return (
            found | describe(CrashSite(entries, Files(places))) | {"in_library": entries[0] is not tail[-1]}
        )
    except Exception:  # The file has changed or gone, or there is no room to parse it.
        return found


def _fit(value: Any, folder: str) -> Any:
    """Within the host's bounds, or else the whole report would be thrown away."""
    if type(value) is str:
        text = without_folder(value, folder).encode(errors="backslashreplace").decode()
        return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"
    if type(value) is dict:
        return {_fit(key, folder): _fit(item, folder) for key, item in value.items() if item is not None}
    if type(value) is list:
        return [_fit(item, folder) for item in value[:_MAX_ITEMS]]
    return value
