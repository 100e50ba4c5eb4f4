"""Describes frames and the objects that they refer to as boxes, without running any of the learner's code.

A box is the fields of an `execution.recordings.Box`. Each of its values is text, or the number of a box.
No reference to an object is kept, so that each is freed just when it would have been.
"""

from __future__ import annotations

from collections import OrderedDict, deque
from itertools import islice
from types import FrameType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType

from ..original_builtins import BUILTINS
from .classes import (
    ABSENT,
    attributes,
    class_name,
    inherited,
    is_c_class,
    is_one_of,
    module_of,
    names_in,
    namespaces,
    type_name,
)
from .safe_repr import DEFINITIONS, definition, show, without_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from typing import Any

    Box = tuple[int, str, str, str, list[str], list[str | int], int]
    Contents = tuple[str, str, list[str], list[Any], int]  # Its kind, note, labels, values and length.

__builtins__ = BUILTINS

MAX_OBJECTS = 60
MAX_ITEMS = 50
MAX_TEXT = 60
_MAX_VALUES = 600  # In all the objects of one step.
_MAX_NAMES = 1000
# Classes go by their ids here, since hashing a class would call its metaclass.
_PLAIN = {id(kind) for kind in (int, float, complex, bool, str, bytes, range, type(None))}
_COLLECTIONS: tuple[Any, ...] = (list, dict, tuple, set, frozenset, deque)
_DEFINITIONS = (*DEFINITIONS, MethodType)
_IMMUTABLE_MODULES = ("datetime", "decimal", "fractions")
# What turtle keeps in each turtle, besides private names. It would bury the attributes of a subclass.
_OF_TURTLE = {
    "screen",
    "drawingLineItem",
    "turtle",
    "currentLineItem",
    "currentLine",
    "items",
    "stampItems",
    "undobuffer",
}


class Boxes:
    """Makes the boxes for one step after another. An object keeps its number for as long as it is in view.

    `modules` are the names of the learner's modules, whose classes and instances are shown in full.
    """

    def __init__(self, modules: Collection[str], folder: str) -> None:
        self._modules, self._folder = modules, folder
        self._count = 0
        self._numbers: dict[tuple[int, int], int] = {}
        self._earlier: dict[tuple[int, int], int] = {}
        self._pending: list[tuple[int, object]] = []
        self._slots: dict[int, dict[str, Any]] = {}  # See `_slots_of`. A class can change between steps.

    def new_number(self) -> int:
        self._count += 1
        return self._count

    def of_frame(self, number: int, frame: FrameType, file: str, *, at_top: bool, given: object) -> Box:
        """The variables of a call, or with `at_top` of its module. `given` is a return value, or ABSENT."""
        names = names_in(frame.f_globals if at_top else frame.f_locals, _MAX_NAMES)
        private = "_" if at_top and "_oh" in names else "__"  # IPython's history.
        shown = [
            name
            for name, value in names.items()
            if not name.startswith(private)
            and name.isidentifier()
            and not (at_top and issubclass(type(value), _DEFINITIONS) and self._is_left_out(name, value))
        ]
        labels = [name[:MAX_TEXT] for name in shown[:MAX_ITEMS]] + [""] * (given is not ABSENT)
        values = [names[name] for name in shown[:MAX_ITEMS]] + [given] * (given is not ABSENT)
        kind, name = ("module", "") if at_top else ("call", frame.f_code.co_name[:MAX_TEXT])
        return number, kind, name, file, labels, self._values(values), max(len(shown) - MAX_ITEMS, 0)

    def of_objects(self) -> list[Box]:
        """End the step, with the objects that its frames lead to. The nearest get the room first."""
        boxes, room = [], _MAX_VALUES
        for number, value in self._pending:  # It grows during the loop.
            kind, note, labels, items, length = self._contents(value, min(max(room, 3), MAX_ITEMS))
            name = f"class {class_name(value)}" if issubclass(type(value), type) else type_name(value)  # type: ignore[arg-type]
            boxes.append((number, kind, name, note, labels, self._values(items), length - len(items)))
            room -= len(items)
        self._earlier, self._numbers, self._pending, self._slots = self._numbers, {}, [], {}
        return boxes

    def text(self, value: object) -> str:
        text = show(value, MAX_TEXT)
        return without_folder(text, self._folder) if "/" in text else text

    def _values(self, items: Iterable[object]) -> list[str | int]:
        return [repr(item) if _is_short(item) else self._value(item) for item in items]

    def _value(self, value: object) -> str | int:
        """The number of the value's box, or its text if it needs none or there is no room for one."""
        if id(type(value)) in _PLAIN:
            return self.text(value)
        key = id(value), id(type(value))
        if key in self._numbers:
            return self._numbers[key]
        if text := self._as_constant(value):
            return text
        if len(self._pending) >= MAX_OBJECTS:
            return f"<{type_name(value)}, not drawn>"
        number = self._numbers[key] = self._earlier.get(key) or self.new_number()
        self._pending.append((number, value))
        return number

    def _as_constant(self, value: Any) -> str:
        """The text of a value that nothing changes, such as a function or a date. Otherwise ""."""
        kind = type(value)
        if kind is tuple and not value:
            return "()"  # There is only one, and arrows to it would mislead.
        if issubclass(kind, _COLLECTIONS) or self._slots_of(kind):
            return ""
        if issubclass(kind, type) and self._class_variables(value):
            return ""
        if type(member := attributes(value, 5).get("_name_")) is str:  # Of an Enum.
            return f"{type_name(value)}.{member}"[:MAX_TEXT]
        is_constant = definition(value) or issubclass(kind, BaseException | int | float | str)
        return self.text(value) if is_constant or module_of(kind) in _IMMUTABLE_MODULES else ""

    def _is_left_out(self, name: str, value: Any) -> bool:
        """Whether a module's variable is only what `def`, `class` or `import` has made."""
        value = value.__func__ if type(value) is MethodType else value  # As `from random import *` brings.
        if type(value) is FunctionType:
            module = value.__module__
            is_own = type(module) is str and module in self._modules
            return not is_own or type(value.__name__) is not str or value.__name__ == name
        return not (issubclass(type(value), type) and self._class_variables(value))

    def _is_own(self, kind: type) -> bool:
        return not is_c_class(kind) and module_of(kind) in self._modules

    def _slots_of(self, kind: type) -> dict[str, Any]:
        """The descriptors of `__dict__` and `__slots__`, for a class whose instances are shown by them."""
        if id(kind) not in self._slots:
            is_shown = self._is_own(kind) or class_name(kind) == "SimpleNamespace"
            is_shown = is_shown and not issubclass(kind, (type, BaseException, int, float, str))
            is_shown = is_shown and inherited(kind, "_member_map_") is ABSENT  # An Enum.
            self._slots[id(kind)] = {
                name: slot
                for namespace in (namespaces(kind)[-2::-1] if is_shown else ())
                for name, slot in names_in(namespace, 200).items()
                if is_one_of(type(slot), MemberDescriptorType, GetSetDescriptorType)
                and slot.__name__ == name
                and (name == "__dict__" or type(slot) is MemberDescriptorType)
            }
        return self._slots[id(kind)]

    def _class_variables(self, kind: type) -> dict[str, Any]:
        """The data that one of the learner's classes holds for all of its instances."""
        if type(kind) is not type or not self._is_own(kind) or issubclass(kind, tuple):
            return {}
        return {
            name: value
            for name, value in names_in(namespaces(kind)[0], 200).items()
            if not name.startswith("_") and inherited(type(value), "__get__") is ABSENT
        }

    def _contents(self, value: Any, most: int) -> Contents:
        kind = type(value)
        for base in _COLLECTIONS:
            if issubclass(kind, base):
                return self._collection(value, base, most)
        if issubclass(kind, type):
            stored = self._class_variables(value)
        elif slots := self._slots_of(kind):
            stored = _stored_in(value, slots)
            if "undobuffer" in stored and inherited(kind, "pencolor") is not ABSENT:
                stored = {
                    name: one for name, one in stored.items() if name[:1] != "_" and name not in _OF_TURTLE
                }
        else:
            is_known = kind is bytearray or module_of(kind) == "numpy" or type_name(value).startswith("dict_")
            return "fields", self.text(value) if is_known else "", [], [], 0
        labels = [name[:MAX_TEXT] for name in islice(stored, most)]
        return "fields", "", labels, [*islice(stored.values(), most)], len(stored)

    def _collection(self, value: Any, base: Any, most: int) -> Contents:
        length = base.__len__(value)
        if base is dict:
            # An OrderedDict has an order of its own, but reading it hashes the keys.
            is_ordered = type(value) is OrderedDict and length <= _MAX_NAMES
            is_ordered = is_ordered and all(id(type(key)) in _PLAIN for key in dict.keys(value))
            pairs = [*islice(value.items() if is_ordered else dict.items(value), most)]
            return "mapping", "", [self.text(key) for key, _ in pairs], [item for _, item in pairs], length
        items = [*islice(base.__iter__(value), most)]
        fields = inherited(type(value), "_fields") if base is tuple and type(value) is not tuple else None
        if type(fields) is tuple and len(fields) == length and all(type(name) is str for name in fields):
            return "fields", "", [name[:MAX_TEXT] for name in fields[:most]], items, length
        return "set" if base is set or base is frozenset else "sequence", "", [], items, length


def _is_short(value: Any) -> bool:
    """Whether a value is one of the most common, whose own `repr` can be shown as it is."""
    kind = type(value)
    if kind is str:
        return len(value) < MAX_TEXT // 2 and "/" not in value
    return -(10**15) < value < 10**15 if kind is int else kind is float or kind is bool or value is None


def _stored_in(value: object, slots: dict[str, Any]) -> dict[str, Any]:
    """An instance's attributes, read through the interpreter's own descriptors for its class."""
    stored = {}
    for name, slot in slots.items():
        try:
            item = slot.__get__(value)
        except (AttributeError, TypeError):  # It is not set, or the descriptor was taken from another class.
            continue
        stored.update(names_in(item, _MAX_NAMES) if name == "__dict__" else {name: item})
    return stored
