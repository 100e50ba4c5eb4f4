"""Hides from programs the names in the standard library that the host's Python does not have yet."""

import gc
import pkgutil
import sys
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

from ..requests import frame_at, is_user_code


def adopt(version: tuple[int, int], by_owner: dict[str, list[str]]) -> set[str]:
    """Hide the newer names. Returns those that only the host has, as `math.fmax` or `Path.link_to`."""
    host_only = set()
    for path, names in by_owner.items():
        owner = pkgutil.resolve_name(path)
        host_only |= {f"{path.rpartition('.')[2]}.{name}" for name in {*names} - {*dir(owner)}}
        if version < sys.version_info[:2] and path != "builtins":
            newer = {name for name in dir(owner) if not name.startswith("_")} - {*names}
            (_hide_in_module if isinstance(owner, ModuleType) else _hide_in_class)(owner, newer)
    vars(sys)["_clear_internal_caches"]()
    return host_only


def _hide_in_module(module: ModuleType, names: set[str]) -> None:
    """Hide `names` from programs, but not from libraries. Those that the module's functions use must stay."""
    loader: Any = module.__loader__
    if code := loader.get_code(module.__name__):
        names -= {*_names_in_functions(code)}
    hidden = {name: vars(module).pop(name) for name in names & vars(module).keys()}
    if not hidden:
        return
    if hasattr(module, "__all__"):
        vars(module)["__all__"] = [name for name in module.__all__ if name not in hidden]
    earlier = vars(module).get("__getattr__")

    def look_up(name: str) -> Any:
        if name in hidden and not is_user_code(frame_at(1)):
            return hidden[name]
        if earlier:
            return earlier(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


def _names_in_functions(code: CodeType) -> Iterator[str]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from inner.co_names
            yield from _names_in_functions(inner)


def _hide_in_class(owner: type, names: set[str]) -> None:
    for name in names:
        definer = next(one for one in owner.__mro__ if name in vars(one))
        (entries,) = gc.get_referents(vars(definer))  # A built-in class refuses `setattr`.
        if hasattr(entries[name], "__get__") and not hasattr(entries[name], "__set__"):
            entries[name] = _NewerMethod(name, entries[name])


class _NewerMethod:
    """A descriptor that makes a method missing for programs, and leaves it there for libraries."""

    def __init__(self, name: str, method: Any) -> None:
        self._name, self._method = name, method

    def __get__(self, instance: object, owner: type) -> Any:
        if is_user_code(frame_at(1)):
            whose = f"type object {owner.__name__!r}" if instance is None else f"{owner.__name__!r} object"
            raise AttributeError(f"{whose} has no attribute {self._name!r}")
        return self._method.__get__(instance, owner)
