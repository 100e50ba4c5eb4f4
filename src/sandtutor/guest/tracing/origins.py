"""Traces a None or a string back to the line that made it. When in doubt, it reports nothing.

A result has the fields of `execution.snapshots.Origin`.
"""

from __future__ import annotations

from _io import TextIOWrapper
from types import MethodType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import kind, last_name, positional_parameters, walk
from . import assignments
from .assignments import definition_around
from .classes import type_name
from .crash_frame import CrashFrame
from .parsing import ParsedFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Origin = dict[str, Any]

__builtins__ = BUILTINS

_MAX_STEPS = 16
_RETURN_NONE = (
    *("add", "append", "clear", "discard", "extend", "insert", "remove", "reverse", "sort", "update"),
    *("print", "shuffle"),
)
_MAY_RETURN_NONE = ("get", "match", "search", "fullmatch")
_KEEP_TEXT = ("strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "replace")
_NEVER_NONE = ("BinOp", "Compare", "Constant", "Dict", "JoinedStr", "List", "ListComp", "Set", "Tuple")
_CONVERSIONS = ("int", "float", "len", "round")
# Using a None with one of these origins is a mistake, whichever path the program took.
_ALWAYS_NONE = ("method", "no_return", "prints")


class OriginFinder:
    """One bounded search for the origin of a None or, if `of_none` is false, of a string."""

    def __init__(self, *, of_none: bool) -> None:
        self._of_none = of_none
        self._steps = _MAX_STEPS

    def follow(self, crash: CrashFrame, node: Any) -> Origin | None:
        """The origin of the value of the expression `node`."""
        self._steps -= 1
        what, tree = kind(node), crash.tree
        if self._steps < 0 or not tree.is_whole:
            return None
        if what == "Call":
            return self._none_call(crash, node) if self._of_none else self._text_call(crash, node)
        if what == "Name":
            if not self._of_none and _is_file(crash.evaluate(node)):
                return _origin("file", tree, node)
            return self._common_origin(crash, assignments.reaching(tree, node))
        if what == "Attribute":
            return self._common_origin(crash, assignments.to_attribute(tree, node.attr))
        if what == "Constant" and (node.value is None if self._of_none else type(node.value) is str):
            return _origin("literal", tree, node)
        if what == "JoinedStr" and not self._of_none:
            return _origin("formatted", tree, node)
        if what == "Subscript" and not self._of_none:
            found = self.follow(crash, node.value)
            return found if found and found["kind"] in ("input", "split", "file") else None
        return None

    def _common_origin(self, crash: CrashFrame, candidates: list[Any]) -> Origin | None:
        """The origin on which these assignment targets agree, or one that is always wrong."""
        possible = [binding for binding in candidates if not self._rules_out(crash.tree.parent(binding))]
        found = [self._assigned(crash, binding) for binding in possible]
        for origin in found:
            if origin and origin["kind"] in _ALWAYS_NONE:
                return origin
        kinds = {origin and origin["kind"] for origin in found}
        return found[0] if len(kinds) == 1 else None

    def _rules_out(self, statement: Any) -> bool:
        """Whether this assignment cannot have produced the kind of value that we look for."""
        if kind(statement) != "Assign":
            return kind(statement) == "AugAssign"
        value = statement.value
        if kind(value) == "Constant":
            return value.value is not None if self._of_none else type(value.value) is not str
        if kind(value) == "Call":
            return last_name(value.func) in _CONVERSIONS
        return self._of_none and kind(value) in _NEVER_NONE

    def _assigned(self, crash: CrashFrame, binding: Any) -> Origin | None:
        """Follow an assignment's target, a loop variable or a parameter to its value."""
        if kind(binding) == "arg":
            return self._passed(crash, binding)
        parent = crash.tree.parent(binding)
        if kind(parent) in ("Assign", "AnnAssign", "NamedExpr"):
            return self.follow(crash, parent.value)
        if kind(parent) == "Tuple":
            parent = crash.tree.parent(parent)
        if self._of_none or kind(parent) not in ("Assign", "For", "comprehension"):
            return None
        found = self.follow(crash, parent.value if kind(parent) == "Assign" else parent.iter)
        return found if found and found["kind"] in ("input", "split", "file") else None

    def _passed(self, crash: CrashFrame, parameter: Any) -> Origin | None:
        """Follow a parameter to the argument in the calling frame."""
        function, caller = definition_around(crash.tree, parameter), crash.caller()
        is_running = function is definition_around(crash.tree, crash.node)
        if not caller or kind(caller.node) != "Call" or not is_running:
            return None
        call, called = caller.node, caller.evaluate(caller.node.func)
        definition = crash.files.definition(called)
        if not definition or definition[1] is not function or "Starred" in map(kind, call.args):
            return None
        names = positional_parameters(function)
        skipped = type(called) is MethodType or type(called) is type
        given = dict(zip(names[skipped:], call.args, strict=False))
        given.update({keyword.arg: keyword.value for keyword in call.keywords})
        return self.follow(caller, given[parameter.arg]) if parameter.arg in given else None

    def _none_call(self, crash: CrashFrame, call: Any) -> Origin | None:
        """The origin of a None that this call returned."""
        called, name = crash.evaluate(call.func), last_name(call.func)
        if type(called) is not type and (definition := crash.files.definition(called)):
            return _why_returns_none(*definition)
        if _is_own_method(crash.tree, name):
            return None
        if name in _RETURN_NONE:
            return _origin("method", crash.tree, call, name)
        owner = last_name(call.func.value) if kind(call.func) == "Attribute" else ""
        if name == "getenv" or (owner, name) == ("environ", "get"):
            return _origin("environment", crash.tree, call, name)
        return _origin("lookup", crash.tree, call, name) if name in _MAY_RETURN_NONE else None

    def _text_call(self, crash: CrashFrame, call: Any) -> Origin | None:
        """The origin of a string that this call returned."""
        name, tree = last_name(call.func), crash.tree
        if definition := crash.files.definition(crash.evaluate(call.func)):
            returns = _returns(*definition)
            is_simple = len(returns) == 1 and definition[0] is tree
            return self.follow(crash, returns[0].value) if is_simple else None
        if kind(call.func) == "Name":
            made = {"input": "input", "open": "file", "str": "formatted", "format": "formatted"}.get(name)
        elif name in _KEEP_TEXT:
            return self.follow(crash, call.func.value)
        elif name in ("read", "readline", "readlines", "reader", "DictReader"):
            made = "file"
        else:
            made = {"split": "split", "splitlines": "split", "format": "formatted"}.get(name)
        return _origin(made, tree, call, name) if made else None


def _origin(made: str, tree: ParsedFile, node: Any, name: str = "") -> Origin:
    return {"kind": made, "file": tree.file, "line": node.lineno, "name": name}


def _is_file(value: object) -> bool:
    return type(value) is TextIOWrapper or type_name(value) in ("reader", "DictReader")


def _is_own_method(tree: ParsedFile, name: str) -> bool:
    return any(kind(tree.parent(one.node)) == "ClassDef" for one in assignments.in_any_scope(tree, name))


def _returns(tree: ParsedFile, function: Any) -> list[Any]:
    returns = (node for node in walk(function) if kind(node) == "Return")
    return [node for node in returns if definition_around(tree, node) is function]


def _why_returns_none(tree: ParsedFile, function: Any) -> Origin | None:
    """The origin of a None that this function of the learner's returned."""
    returns, name = _returns(tree, function), function.name
    values = [statement.value for statement in returns if statement.value]
    if not values:
        calls = [node for node in walk(function) if kind(node) == "Call"]
        prints = [call for call in calls if last_name(call.func) == "print"]
        if prints:
            return _origin("prints", tree, max(prints, key=tree.start), name)
        return _origin("no_return", tree, function, name)
    for value in values:
        method = last_name(value.func) if kind(value) == "Call" else ""
        is_built_in = method == "print" or (method and kind(value.func) == "Attribute")
        if method in _RETURN_NONE and is_built_in and not _is_own_method(tree, method):
            return _origin("method", tree, value, method)
    empty = [item for item in returns if not item.value or getattr(item.value, "value", 0) is None]
    if _can_fall_through(function.body):
        return None if empty else _origin("some_paths", tree, function, name)
    return _origin("returns_none", tree, empty[0], name) if len(empty) == 1 else None


def _can_fall_through(block: list[Any]) -> bool:
    """Whether execution can reach the end of these statements."""
    for statement in block:
        what = kind(statement)
        if what in ("Return", "Raise"):
            return False
        if what == "While" and kind(statement.test) == "Constant":
            continues = "Break" in map(kind, walk(statement))
        elif what in ("If", "With", "Try"):
            branches = [statement.body + statement.orelse] if what == "Try" else [statement.body]
            branches += [statement.orelse] if what == "If" else []
            branches += [handler.body for handler in getattr(statement, "handlers", ())]
            continues = any(map(_can_fall_through, branches))
        else:
            continues = True
        if not continues:
            return False
    return True
