"""Follows a None or a piece of text back to the line that made it. In doubt, it finds nothing."""

from __future__ import annotations

from _io import TextIOWrapper
from types import MethodType

from ..original_builtins import BUILTINS
from . import bindings
from .classes import type_name
from .sites import CrashSite
from .source import Source, kind, last_name, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Origin = dict[str, Any]

__builtins__ = BUILTINS

_MAX_STEPS = 16
_GIVE_NOTHING = (
    *("add", "append", "clear", "discard", "extend", "insert", "remove", "reverse", "sort", "update"),
    *("print", "shuffle"),
)
_MAY_GIVE_NOTHING = ("get", "match", "search", "fullmatch")
_KEEP_TEXT = ("strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "replace")
_NEVER_NONE = ("BinOp", "Compare", "Constant", "Dict", "JoinedStr", "List", "ListComp", "Set", "Tuple")
_CONVERSIONS = ("int", "float", "len", "round")
# To use what one of these gives is a mistake, whichever way the program went.
_ALWAYS_NONE = ("method", "no_return", "prints")


class Trail:
    """Looks for the making of None, or else of text."""

    def __init__(self, *, of_none: bool) -> None:
        self._of_none = of_none
        self._steps = _MAX_STEPS

    def follow(self, site: CrashSite, node: Any) -> Origin | None:
        self._steps -= 1
        what, source = kind(node), site.source
        if self._steps < 0 or not source.is_whole:
            return None
        if what == "Call":
            return self._none_call(site, node) if self._of_none else self._text_call(site, node)
        if what == "Name":
            if not self._of_none and _is_file(site.peek(node)):
                return _origin("file", source, node)
            return self._agreed(site, bindings.reaching(source, node))
        if what == "Attribute":
            return self._agreed(site, bindings.stores(source, node.attr))
        if what == "Constant" and (node.value is None if self._of_none else type(node.value) is str):
            return _origin("literal", source, node)
        if what == "JoinedStr" and not self._of_none:
            return _origin("formatted", source, node)
        if what == "Subscript" and not self._of_none:
            found = self.follow(site, node.value)
            return found if found and found["kind"] in ("input", "split", "file") else None
        return None

    def _agreed(self, site: CrashSite, candidates: list[Any]) -> Origin | None:
        possible = [binding for binding in candidates if not self._rules_out(site.source.parent(binding))]
        found = [self._bound(site, binding) for binding in possible]
        for origin in found:
            if origin and origin["kind"] in _ALWAYS_NONE:
                return origin
        kinds = {origin and origin["kind"] for origin in found}
        return found[0] if len(kinds) == 1 else None

    def _rules_out(self, statement: Any) -> bool:
        if kind(statement) != "Assign":
            return kind(statement) == "AugAssign"
        value = statement.value
        if kind(value) == "Constant":
            return value.value is not None if self._of_none else type(value.value) is not str
        if kind(value) == "Call":
            return last_name(value.func) in _CONVERSIONS
        return self._of_none and kind(value) in _NEVER_NONE

    def _bound(self, site: CrashSite, binding: Any) -> Origin | None:
        if kind(binding) == "arg":
            return self._passed(site, binding)
        holder = site.source.parent(binding)
        if kind(holder) in ("Assign", "AnnAssign", "NamedExpr"):
            return self.follow(site, holder.value)
        if kind(holder) == "Tuple":
            holder = site.source.parent(holder)
        if self._of_none or kind(holder) not in ("Assign", "For", "comprehension"):
            return None
        found = self.follow(site, holder.value if kind(holder) == "Assign" else holder.iter)
        return found if found and found["kind"] in ("input", "split", "file") else None

    def _passed(self, site: CrashSite, parameter: Any) -> Origin | None:
        function, caller = site.source.scope(parameter), site.caller()
        if not caller or kind(caller.node) != "Call" or function is not site.source.scope(site.node):
            return None
        call, called = caller.node, caller.peek(caller.node.func)
        definition = site.files.definition(called)
        if not definition or definition[1] is not function or "Starred" in map(kind, call.args):
            return None
        names = [item.arg for item in (*function.args.posonlyargs, *function.args.args)]
        skipped = type(called) is MethodType or type(called) is type
        given = dict(zip(names[skipped:], call.args, strict=False))
        given.update({word.arg: word.value for word in call.keywords})
        return self.follow(caller, given[parameter.arg]) if parameter.arg in given else None

    def _none_call(self, site: CrashSite, call: Any) -> Origin | None:
        called, name = site.peek(call.func), last_name(call.func)
        if type(called) is not type and (definition := site.files.definition(called)):
            return _without_result(*definition)
        if _is_own_method(site.source, name):
            return None
        if name in _GIVE_NOTHING:
            return _origin("method", site.source, call, name)
        return _origin("lookup", site.source, call, name) if name in _MAY_GIVE_NOTHING else None

    def _text_call(self, site: CrashSite, call: Any) -> Origin | None:
        name, source = last_name(call.func), site.source
        if definition := site.files.definition(site.peek(call.func)):
            returns = _returns(*definition)
            is_simple = len(returns) == 1 and definition[0] is source
            return self.follow(site, returns[0].value) if is_simple else None
        if kind(call.func) == "Name":
            made = {"input": "input", "open": "file", "str": "formatted", "format": "formatted"}.get(name)
        elif name in _KEEP_TEXT:
            return self.follow(site, call.func.value)
        elif name in ("read", "readline", "readlines", "reader", "DictReader"):
            made = "file"
        else:
            made = {"split": "split", "splitlines": "split", "format": "formatted"}.get(name)
        return _origin(made, source, call, name) if made else None


def _origin(made: str, source: Source, node: Any, name: str = "") -> Origin:
    return {"kind": made, "file": source.file, "line": node.lineno, "name": name}


def _is_file(value: object) -> bool:
    return type(value) is TextIOWrapper or type_name(value) in ("reader", "DictReader")


def _is_own_method(source: Source, name: str) -> bool:
    return any(kind(source.parent(node)) == "ClassDef" for node in bindings.everywhere(source, name))


def _returns(source: Source, function: Any) -> list[Any]:
    return [node for node in within(function) if kind(node) == "Return" and source.scope(node) is function]


def _without_result(source: Source, function: Any) -> Origin | None:
    returns, name = _returns(source, function), function.name
    values = [statement.value for statement in returns if statement.value]
    if not values:
        calls = [node for node in within(function) if kind(node) == "Call"]
        prints = [call for call in calls if last_name(call.func) == "print"]
        if prints:
            return _origin("prints", source, max(prints, key=bindings.start), name)
        return _origin("no_return", source, function, name)
    for value in values:
        method = last_name(value.func) if kind(value) == "Call" else ""
        is_built_in = method == "print" or (method and kind(value.func) == "Attribute")
        if method in _GIVE_NOTHING and is_built_in and not _is_own_method(source, method):
            return _origin("method", source, value, method)
    empty = [item for item in returns if not item.value or getattr(item.value, "value", 0) is None]
    if _can_end(function.body):
        return None if empty else _origin("some_paths", source, function, name)
    return _origin("returns_none", source, empty[0], name) if len(empty) == 1 else None


def _can_end(block: list[Any]) -> bool:
    """Whether the end of these statements can be reached."""
    for statement in block:
        what = kind(statement)
        if what in ("Return", "Raise"):
            return False
        if what == "While" and kind(statement.test) == "Constant":
            goes_on = "Break" in map(kind, within(statement))
        elif what in ("If", "With", "Try"):
            ways = [statement.body + statement.orelse] if what == "Try" else [statement.body]
            ways += [statement.orelse] if what == "If" else []
            ways += [handler.body for handler in getattr(statement, "handlers", ())]
            goes_on = any(map(_can_end, ways))
        else:
            goes_on = True
        if not goes_on:
            return False
    return True
