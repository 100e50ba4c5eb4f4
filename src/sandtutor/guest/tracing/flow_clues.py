"""Gathers clues from the shape of the code: what kept a name from its value, or a recursion from its end.

Like those of `clues.py`, each is a dict with the fields of `execution.snapshots.Clue`.
"""

from __future__ import annotations

from types import CodeType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import DEFS, LOOPS, kind, last_name, walk
from . import assignments
from .assignments import definition_around
from .crash_frame import ParsedFiles
from .parsing import ParsedFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Clue = dict[str, object]

__builtins__ = BUILTINS

_FILLING = ("append", "add", "extend", "insert", "update", "setdefault")
_JUMPS = ("Break", "Continue", "Return")
# The nodes that can keep a call from being made.
_CHOICES = ("If", "IfExp", "BoolOp", "For", "While", "comprehension", "Try", "Match", "Assert", "Lambda")
_MAX_TESTS = 3


def _clue(what: str, name: str = "", line: int = 0) -> Clue:
    return {"kind": what, "name": name, "line": line}


def of_name(tree: ParsedFile, use: Any) -> Iterator[Clue]:
    """Clues about a name that has no value: how it is used, and what stood in the way of its assignment."""
    parent, statement = tree.parent(use), tree.statement(use)
    is_item_set = kind(parent) == "Subscript" and parent.value is use and kind(parent.ctx) == "Store"
    if is_item_set or getattr(parent, "attr", "") in _FILLING:
        yield _clue("filled")
    is_updated = kind(statement) == "Assign" and use.id in (
        getattr(one, "id", "") for one in statement.targets
    )
    if is_updated or (kind(parent) == "AugAssign" and parent.target is use):
        yield _clue("updates")
    if not tree.is_whole or assignments.are_too_many(tree, use.id):
        return
    targets = [binding.node for binding in tree.bindings_of(use)]
    setters = [tree.statement(node) for node in targets if kind(tree.parent(node)) != "AugAssign"]
    if first := next((setter for setter in setters if setter is not statement), None):
        yield from _obstacle(tree, first, use)
    elif not targets:
        yield from _never_read(definition_around(tree, use), use.lineno)


def _obstacle(tree: ParsedFile, setter: Any, use: Any) -> Iterator[Clue]:
    """The `try`, `if`, loop or function that kept the statement `setter` from finishing before `use`."""
    around_use, home = [use, *tree.ancestors(use)], definition_around(tree, setter)
    if home is not definition_around(tree, use):
        if isinstance(home, DEFS) and home not in around_use:
            yield _clue("function", line=home.lineno)
        return

    def has_run(statement: Any) -> bool:
        return statement not in around_use and any(outer in around_use for outer in tree.block(statement))

    holder = tree.parent(setter)
    if kind(holder) == "Try" and setter in (*holder.body, *holder.orelse):
        is_handling = any(handler in around_use for handler in holder.handlers)
        is_after = has_run(holder) or any(last in around_use for last in holder.finalbody)
        jumps = any(kind(node) in _JUMPS for part in (*holder.body, *holder.orelse) for node in walk(part))
        if is_handling or (is_after and not jumps):
            yield _clue("raised" if setter is holder.body[0] else "cut_short", line=holder.lineno)
            return
    header: Any = next(filter(has_run, tree.ancestors(setter)), None)
    if isinstance(header, LOOPS) or kind(header) == "If":
        yield _clue("branch" if kind(header) == "If" else "loop", line=header.lineno)


def _never_read(function: Any, before: int) -> Iterator[Clue]:
    """A clue for the first parameter or variable that a function sets `before` a line, and never reads."""
    nodes = walk(function) if isinstance(function, DEFS) else []
    read = {node.id for node in nodes if kind(node) == "Name" and kind(node.ctx) == "Load"}
    made = [(node.arg, node.lineno) for node in nodes if kind(node) == "arg"]
    made += [(node.id, node.lineno) for node in nodes if kind(node) == "Name"]
    unused = [(name, line) for name, line in made if name not in read and name not in ("self", "cls", "_")]
    yield from (_clue("unused", name, line) for name, line in unused[:1] if line < before)


def of_recursion(files: ParsedFiles, code: CodeType) -> list[Clue]:
    """Clues about a function that overflowed the stack: its tests, or that it has no way to stop at all."""
    tree = files.of(code, code.co_firstlineno)
    found = (node for node in (tree.nodes if tree else ()) if isinstance(node, DEFS))
    function = next(
        (node for node in found if (node.name, node.lineno) == (code.co_name, code.co_firstlineno)), None
    )
    if not tree or not function:
        return []
    nodes = walk(function)
    calls = [node for node in nodes if kind(node) == "Call" and last_name(node.func) == function.name]
    if not calls:
        return []
    clues = [_clue("recursive", function.name, function.lineno)]
    choices = [node for node in nodes if kind(node) in _CHOICES]
    before_call = [
        node
        for line in function.body
        if line.lineno <= min(call.lineno for call in calls)
        for node in walk(line)
    ]
    if not any(kind(node) in _CHOICES for node in before_call):
        return [*clues, _clue("late_test" if choices else "no_test")]
    tests = [node for node in choices if kind(node) != "BoolOp"]
    if 0 < len(tests) <= _MAX_TESTS and all(kind(node) in ("If", "IfExp") for node in tests):
        clues += [_clue("test", tree.excerpt(node.test), node.lineno) for node in tests]
    return clues
