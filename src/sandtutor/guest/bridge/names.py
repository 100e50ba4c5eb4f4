"""Identifies by name the modules, classes and functions that both cells have a copy of."""

from __future__ import annotations

import sys
from collections.abc import Collection
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, ModuleType
from types import WrapperDescriptorType as SlotType
from typing import Any

from ..original_builtins import BUILTINS

__builtins__ = BUILTINS

Location = tuple[str, str]  # A module, and a qualified name in it. The name is empty for the module itself.

# Since Python 3.15, markers such as `dataclasses.MISSING` are of the class `sentinel`.
_NAMED = (type, FunctionType, BuiltinFunctionType, MethodType, BUILTINS.get("sentinel", type))
# Classes such as `function` and `list_iterator` say that they are in `builtins`, and are not.
UNLISTED_CLASSES = {kind.__name__: kind for kind in object.__subclasses__() if kind.__module__ == "builtins"}


class Libraries:
    """Converts between a library's objects and their Locations.

    A library is an installed module, or one that the exercise provides. `provided` holds the paths of those.
    """

    def __init__(self, folder: str, provided: Collection[str]) -> None:
        self._folder = folder + "/"
        self._provided = {self._folder + name for name in provided}

    def module(self, name: object) -> ModuleType | None:
        """Return the library module of that name if it is already loaded. Nothing is imported."""
        module = sys.modules.get(name) if type(name) is str and name != "__main__" else None
        if not isinstance(module, ModuleType):
            return None
        names = ModuleType.__getattribute__(module, "__dict__") if type(module) is ModuleType else {}
        place = names.get("__file__") or next(iter(names.get("__path__", ())), "")
        return module if names and (place in self._provided or not place.startswith(self._folder)) else None

    def resolve(self, module: str, name: str) -> Any:
        """Return the object at a location, or None. The lookup runs none of the library's code."""
        found: Any = self.module(module)
        for part in name.split(".") if name else ():
            found = vars(found).get(part) if issubclass(type(found), ModuleType | type) else None
        return UNLISTED_CLASSES.get(name) if found is None and module == "builtins" else found

    def locate(self, value: Any) -> Location | None:
        """Return where the other cell would find its own copy of `value`, or None."""
        kind = type(value)
        if kind is ModuleType:
            places = [(value.__name__, "")]
        elif kind in (SlotType, MethodDescriptorType):
            places = [(value.__objclass__.__module__, value.__qualname__)]
        elif issubclass(kind, _NAMED):
            module = getattr(value, "__module__", "")
            places = [(module, str(getattr(value, name, "?"))) for name in ("__qualname__", "__name__")]
        else:
            return None
        return next((place for place in places if self.resolve(*place) is value), None)

    def locate_constant(self, value: Any) -> Location | None:
        """Like `locate`, but also for an enum's member or a sentinel such as `dataclasses.MISSING`."""
        kind = type(value)
        if (place := self.locate(value)) or not (owner := self.locate(kind)):
            return place
        for prefix, holder in ((owner[1] + ".", kind), ("", sys.modules[owner[0]])):
            for name, item in vars(holder).items():
                if item is value:
                    return owner[0], prefix + name
        return None
