"""Shows a learner's values as short text, without running their `__repr__` or any other code of theirs."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from itertools import islice
from types import BuiltinFunctionType, FrameType, FunctionType, GeneratorType, MethodType, ModuleType

from ..original_builtins import BUILTINS
from .classes import attributes, class_name, in_slot, is_c_class, is_one_of, module_of, names_in, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_WIDTH = 80
_MAX_VARIABLES = 12
_MAX_DEPTH = 4
_HUGE = 10**40
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: "[]", dict: "{}"}
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_NAMED = (frozenset, deque, Counter, OrderedDict, defaultdict, *_VIEWS)
DEFINITIONS = (FunctionType, BuiltinFunctionType, ModuleType, type)


def show(value: object, width: int = _WIDTH) -> str:
    """Like `repr`, cut to `width`. An object of the learner's own class is shown by its attributes."""
    try:
        text = _show(value, width, 0)
    except Exception:
        text = f"<{type_name(value)}>"
    return text if len(text) <= width else text[: width - 1] + "…"


def variables(frame: FrameType) -> dict[str, str]:
    """A frame's variables as text. At the top level, functions, classes and modules are left out."""
    names = frame.f_locals
    at_top = names is frame.f_globals
    data = (
        (name[:_WIDTH], show(value))
        for name, value in names_in(names, 500).items()
        if name[:_WIDTH].isidentifier()
        and not name.startswith("_" if at_top and "_oh" in names else "__")  # IPython's history.
        and not (at_top and issubclass(type(value), DEFINITIONS))
    )
    return dict(islice(data, _MAX_VARIABLES))


def without_folder(text: str, folder: str) -> str:
    """Remove the work folder's path from shown text, even where `show` has cut the path short."""
    if not folder:
        return text
    *cut, rest = text.replace(folder + "/", "").replace(folder, ".").split("…")
    for number, piece in enumerate(cut):
        size = next((size for size in range(len(folder), 1, -1) if piece.endswith(folder[:size])), 0)
        cut[number] = piece[: len(piece) - size]
    return "…".join([*cut, rest])


def _show(value: Any, room: int, depth: int) -> str:
    """Show a value in about `room` characters. `depth` counts the collections that it is nested in."""
    kind = type(value)
    if kind is int:
        return repr(value) if -_HUGE < value < _HUGE else f"<about {value.bit_length() * 3 // 10} digits>"
    if kind is str or kind is bytes or kind is bytearray:
        room = max(room, 1)
        return repr(value) if len(value) <= room else repr(value[:room]).removesuffix(")")[:-1] + "…"
    if value is None or kind is bool or kind is float or kind is complex:
        return repr(value)
    if kind is range:
        ends = (value.start, value.stop, value.step)[: 2 if value.step == 1 else 3]
        return f"range({', '.join([_show(end, room, depth) for end in ends])})"
    if depth > _MAX_DEPTH or room <= 0:
        return "…"
    for base in (*_BRACKETS, *_VIEWS):
        if issubclass(kind, base):
            return _collection(value, base, room, depth)
    return definition(value) or _from_library(value, room, depth) or _object(value, room, depth)


def _collection(value: Any, base: Any, room: int, depth: int) -> str:
    parts: list[str] = []
    for item in dict.items(value) if base is dict else base.__iter__(value):
        if room <= 0:
            parts.append("…")
            break
        pieces = item if base is dict else (item,)
        parts.append(": ".join([_show(piece, room - 1, depth + 1) for piece in pieces]))
        room -= len(parts[-1]) + 2
    if not parts and base in (set, frozenset):
        return f"{base.__name__}()"
    text = (", ".join(parts) + "," * (base is tuple and len(parts) == 1)).join(_BRACKETS.get(base, "[]"))
    return f"{type_name(value)}({text})" if issubclass(type(value), _NAMED) else text


def definition(value: Any) -> str:
    """Show a class, function, generator or module by its name. Gives "" for anything else."""
    if issubclass(type(value), type):
        return f"<class {class_name(value)}>"
    if type(value) is MethodType or type(value) is staticmethod:
        value = value.__func__
    if type(value) is ModuleType:
        what, name = "module", attributes(value, 5).get("__name__")
    elif is_one_of(type(value), FunctionType, BuiltinFunctionType, GeneratorType):
        what, name = "generator" if type(value) is GeneratorType else "function", value.__name__
    else:
        return ""
    return f"<{what} {name[:_WIDTH]}>" if type(name) is str else f"<{what}>"


def _from_library(value: Any, room: int, depth: int) -> str:
    """Show a Fraction, a Decimal, a date or time, or a numpy value. Gives "" for anything else.

    Methods are called only on classes written in C. The name alone proves nothing: a learner's class can have
    any.
    """
    kind, name = type(value), type_name(value)
    if name == "Fraction":
        parts = in_slot(value, "_numerator"), in_slot(value, "_denominator")
        return name + _show(parts, room, depth) if type(parts[0]) is int else ""
    module = module_of(kind) if is_c_class(kind) else ""
    if module == "decimal" and name == "Decimal" and value.__sizeof__() < 200:
        return repr(value)
    if module == "datetime" and name != "timezone" and getattr(value, "tzinfo", None) is None:
        return repr(value)
    if module == "numpy" and hasattr(kind, "tolist"):
        if max(value.size, *value.shape, 0) > 30 or value.nbytes > 2000:
            return f"<{name} of shape {value.shape}>"
        items = _show(value.tolist(), room, depth)
        return f"array({items})" if name == "ndarray" else items
    return ""


def _object(value: Any, room: int, depth: int) -> str:
    """Show an object by its stored attributes, and an exception by its arguments."""
    kind, name = type(value), type_name(value)
    if issubclass(kind, BaseException):
        stored = [("", part) for part in vars(BaseException)["args"].__get__(value)[:3]]
    else:
        stored = [(f"{key[:_WIDTH]}=", item) for key, item in attributes(value).items() if key[-1:] != "_"]
        if not stored or module_of(kind).partition(".")[0] in ("_io", "guest", "pandas", "turtle"):
            return f"<{name}>"
    each = room // max(min(len(stored), 3), 1)
    parts: list[str] = []
    room -= len(name)
    for label, item in stored[:8]:
        if room <= 0:
            parts.append("…")
            break
        parts.append(label + _show(item, min(each, room), depth + 1))
        room -= len(parts[-1]) + 2
    return f"{name}({', '.join(parts)})"
