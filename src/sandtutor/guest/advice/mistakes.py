"""Rules for statements that surely do not do what they seem to."""

from __future__ import annotations

import _ast as ast

from ..syntax_tree.nodes import FUNCTIONS, LOOPS, last_name, walk
from .source import TEXT, TEXT_METHODS, Remark, Source, always_leaves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_SHRINK, _GROW = ("remove", "pop", "discard"), ("append", "insert", "extend", "add")
_EXITS = (ast.Break, ast.Return, ast.Raise)


def repeated_row(source: Source, node: ast.Assign) -> Iterator[Remark]:
    """`grid = [[0] * 3] * 3`, if a row is changed later."""
    match node:
        case ast.Assign([grid], ast.BinOp(ast.List([row]), ast.Mult(), times)) | ast.Assign(
            [grid], ast.BinOp(times, ast.Mult(), ast.List([row]))
        ) if getattr(times, "value", None) not in (0, 1) and _is_list(source, row):
            if changes := _changes_to_a_row(source, grid):
                yield Remark("shared_rows", node, grid, related=changes)


def appended_row(source: Source, node: ast.For) -> Iterator[Remark]:
    """A loop that does nothing but `grid.append(row)`, if a row is changed later."""
    match node.body:
        case [ast.Expr(ast.Call(ast.Attribute(grid, "append"), [ast.Name() as row]) as call)]:
            if _is_list(source, row) and (changes := _changes_to_a_row(source, grid)):
                yield Remark("shared_rows.appended", call, grid, row, [*changes, *source.origins(row)])


def _is_list(source: Source, node: ast.AST) -> bool:
    """Whether the expression is a list that is written out, or a variable that is only ever given one."""
    values = [one.value for one in source.reaching(node)] if isinstance(node, ast.Name) else [node]
    lists = (
        one.left if isinstance(one, ast.BinOp) and isinstance(one.op, ast.Mult) else one for one in values
    )
    return bool(values) and all(isinstance(one, ast.List | ast.ListComp) for one in lists)


def _changes_to_a_row(source: Source, grid: ast.expr) -> list[ast.AST]:
    """The places that change one row of `grid`. There are none if its rows may be replaced or copied."""
    name, changes = source.text_of(grid), list[ast.AST]()
    if isinstance(grid, ast.Name):
        uses: list[Any] = [
            use for use in source.reads.get(name, ()) if source.bindings_of(use) == source.bindings_of(grid)
        ]
        is_set_again = len(source.bindings_of(grid)) > 1
    else:
        uses = [one for one in source.nodes if isinstance(one, ast.Attribute) and source.text_of(one) == name]
        is_set_again = sum(isinstance(use.ctx, ast.Store) for use in uses) > 1
    for row in map(source.parent, uses):
        if isinstance(row, ast.Subscript):
            if isinstance(row.ctx, ast.Store):
                return []
            outer = source.parent(row)
            is_set = (
                isinstance(outer, ast.Subscript) and outer.value is row and isinstance(outer.ctx, ast.Store)
            )
            changes += [outer] * (is_set or source.method(outer) in (*_SHRINK, *_GROW))
    return [] if is_set_again else changes


def changed_while_looping(source: Source, loop: ast.For) -> Iterator[Remark]:
    """`names.remove(name)` inside `for name in names`, if the loop surely goes on afterwards."""
    items: Any = loop.iter
    if source.built_in(items) == "enumerate" and items.args:
        items = items.args[0]
    elif source.method(items) in ("keys", "items", "values") and isinstance(items, ast.Call):
        items = vars(items.func)["value"]
    if not isinstance(items, ast.Name | ast.Attribute):
        return
    name, removals = source.text_of(items), list[ast.AST]()
    for node in (node for statement in loop.body for node in walk(statement, opaque=FUNCTIONS)):
        if type(node) is type(items) and source.text_of(node) == name:
            parent = source.parent(node)
            if isinstance(node.ctx, ast.Store) or source.method(parent) in _GROW:
                return  # It may be another list by then, or keep its length.
            is_deleted = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Del)
            removals += [parent] * (source.method(parent) in _SHRINK or (is_deleted and parent.value is node))
    for removal in removals:
        if not _may_leave_after(source, removal, loop):
            yield Remark("changed_while_looping", removal, items, related=[loop])


def _may_leave_after(source: Source, node: ast.AST, loop: ast.For) -> bool:
    """Whether something between `node` and the end of this turn can end the loop."""
    for outer in source.ancestors(node):
        if outer is loop:
            break
        if isinstance(outer, _EXITS):
            return True
        later = (
            [*source.after(outer), *getattr(outer, "finalbody", ())] if isinstance(outer, ast.stmt) else []
        )
        later += outer.orelse if isinstance(outer, ast.Try) else []
        for one in (one for statement in later for one in walk(statement)):
            ends_another_loop = isinstance(one, ast.Break) and source.enclosing(one, LOOPS) is not loop
            if (isinstance(one, _EXITS) and not ends_another_loop) or last_name(one) in ("exit", "quit"):
                return True
    return False


def discarded_result(source: Source, node: ast.Expr) -> Iterator[Remark]:
    """`name.upper()`, `total + 1` or `total == 0` on a line of its own."""
    value, is_shown = node.value, source.is_notebook and source.parent(node) is source.root
    if is_shown or source.enclosing(node, (ast.Try, ast.With)) is not source.root:
        return  # There it may be meant to raise an exception.
    inner_calls = (one for one in walk(value)[1:] if isinstance(one, ast.Call))
    if not all(source.built_in(one) == "len" or source.method(one) in TEXT_METHODS for one in inner_calls):
        return  # One of those may change something.
    match value:
        case ast.Compare(_, [ast.Eq()]):
            yield Remark("discarded_result.comparison", node, value)
        case ast.BinOp(_, ast.Add() | ast.Sub() | ast.Mult()):
            yield Remark("discarded_result", node, value)
        case ast.Call(ast.Attribute(owner, name)):
            is_of_text = source.type_of(owner) == TEXT and source.type_of(value) and name != "index"
            if is_of_text or (source.method(value) in TEXT_METHODS and not value.args):
                yield Remark("discarded_result", node, value)
        case ast.Call(_, [ast.Name(), *_]):
            converts = ("int", "float") if source.enclosing(node, FUNCTIONS) is source.root else ()
            if source.built_in(value) in ("sorted", "reversed", "round", "abs", "str", *converts):
                yield Remark("discarded_result", node, value)


def none_from_method(source: Source, call: ast.Call) -> Iterator[Remark]:
    """`marks = marks.sort()` and `print(marks.reverse())`."""
    if (source.method(call), len(call.args)) in (("sort", 0), ("reverse", 0), ("append", 1)):
        parent = source.parent(call)
        is_used = isinstance(parent, ast.Assign) or source.built_in(parent) == "print"
        # Another file's class may have such a method too.
        if is_used and _is_list(source, vars(call.func)["value"]):
            yield Remark("none_from_method", call, call)


def missing_f_prefix(source: Source, node: ast.Constant) -> Iterator[Remark]:
    """`print("Hello, {name}")`, where `name` is a variable that nothing uses."""
    if isinstance(node.value, str) and source.built_in(source.parent(node)) in ("print", "input"):
        for after_bracket in node.value.split("{")[1:]:
            inside, closed, _ = after_bracket.partition("}")
            if closed and source.scopes.of[node].look_up(inside.partition(":")[0]) and "{{" not in node.value:
                yield Remark("missing_f_prefix", node, f"{{{inside}}}")


def reversed_operator(source: Source, node: ast.Assign) -> Iterator[Remark]:
    """`total =+ 1`."""
    if "=+" in source.text[source.end(node.targets[-1]) : source.start(node.value) + 1]:
        target = node.targets[-1]
        if isinstance(target, ast.Name) and len(source.bindings_of(target)) > 1:
            yield Remark("reversed_operator", node, target)


def single_turn(source: Source, loop: ast.For) -> Iterator[Remark]:
    """A loop that chooses between two answers on its first turn."""
    inside = [node for statement in loop.body for node in walk(statement, opaque=FUNCTIONS)]
    returns = [node for node in inside if isinstance(node, ast.Return)]
    goes_on = any(isinstance(node, ast.Continue | ast.Break) for node in inside)
    if len(returns) > 1 and not goes_on and any(always_leaves(one, (ast.Return,)) for one in loop.body):
        yield Remark("single_turn", loop, related=returns)


RULES: tuple[tuple[Any, Any], ...] = (
    (ast.Assign, repeated_row),
    (ast.For, appended_row),
    (ast.For, changed_while_looping),
    (ast.Expr, discarded_result),
    (ast.Call, none_from_method),
    (ast.Constant, missing_f_prefix),
    (ast.Assign, reversed_operator),
    (ast.For, single_turn),
)
