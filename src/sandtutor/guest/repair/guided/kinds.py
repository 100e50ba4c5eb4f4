"""Names the mistake that a guided edit undoes, from what the edit changes.

Each kind has its words in tutor/causes/mistakes/. A place or a name that is returned is the learner's own.
"""

from __future__ import annotations

import ast
from typing import Any

from ...syntax_tree.nodes import children, last_name
from .. import queries
from ..editing import Code, EditableSource, FunctionOrModule, Loop
from .text import unparse

_Named = tuple[str, Code, str]  # The kind, the code to point at, and the name to quote.
_NUMBERS = (int, float)


def same(first: ast.AST, second: ast.AST) -> bool:
    return type(first) is type(second) and unparse(first) == unparse(second)


def contains(outer: ast.AST, inner: ast.AST) -> bool:
    """Whether `outer` is `inner` with one more operation on it."""
    owner = getattr(getattr(outer, "func", None), "value", outer)
    return any(same(part, inner) for part in (*children(outer), *[owner] * (owner is not outer)))


def of_expression(source: EditableSource, old: ast.expr, new: ast.expr) -> _Named:
    """The mistake if `new` is needed in place of `old`."""
    parent = source.parent(old)
    is_whole = isinstance(parent, ast.stmt)
    match old, new:
        case ast.Name(name) | ast.Attribute(attr=name), ast.Name() | ast.Attribute() if _is_called(
            source, old
        ):
            if not isinstance(old, ast.Attribute) or last_name(new) != name:
                return "wrong_function", old, name
        case ast.Name(name), ast.Name(other) if other in queries.variables_at(source, old):
            return "wrong_name", old, name
        case ast.Constant(str(text)), ast.Name(name) if text == name:
            return "quoted_name", old, name
        case ast.Constant(str()) | ast.JoinedStr(), ast.Constant(str()) | ast.JoinedStr():
            return "wrong_text", old, ""
        case ast.Constant(own), ast.Constant(other) if type(own) in _NUMBERS and type(other) in _NUMBERS:
            if not is_whole and not isinstance(parent, ast.Subscript | ast.Slice | ast.UnaryOp):
                return "wrong_constant", old, ""
        case ast.BinOp(left, _, right), ast.BinOp() if same(left, new.left) and same(right, new.right):
            return "wrong_operator", old, ""
        case _, ast.BoolOp() if contains(new, old) and _is_condition(source, old):
            return "missing_condition_part", old, ""
        case ast.BoolOp(), _ if contains(old, new):
            return "extra_condition", next((part for part in old.values if not same(part, new)), old), ""
        case _, ast.BinOp(op=operator) if contains(new, old) and not isinstance(old, ast.Constant):
            if not isinstance(parent, ast.Subscript | ast.Slice):
                return (
                    "missing_term" if isinstance(operator, ast.Add | ast.Sub) else "missing_factor",
                    old,
                    "",
                )
        case ast.BinOp(), _ if contains(old, new):
            return "extra_term", old, ""
        case ast.Call(called, [argument, *_]), _ if same(argument, new):
            return "extra_call", old, last_name(called)
        case _, ast.Call() | ast.Subscript() if contains(new, old) and not isinstance(old, ast.Constant):
            if not isinstance(getattr(old, "ctx", None), ast.Store) and not isinstance(parent, ast.For):
                return "missing_operation", old, ""
    return _by_role(source, old, is_slice=isinstance(new, ast.Slice) or not isinstance(old, ast.Slice))


def _by_role(source: EditableSource, old: ast.expr, *, is_slice: bool) -> _Named:
    """A kind that goes only by what the expression is for. Unless `is_slice`, a slice becomes an index."""
    if queries.is_call_of(old, "print"):
        return "wrong_output", old, ""
    inner: Any = old
    recursive = queries.calls_of_itself(source.function_around(old))
    for outer in source.outer_nodes(old):
        match outer:
            case ast.Subscript(slice=index) if inner is index:
                return (
                    "slice_bounds" if isinstance(index, ast.Slice) and is_slice else "wrong_index",
                    outer,
                    "",
                )
            case ast.Call(called) if inner is not called and outer in recursive:
                return "recursive_argument", outer, ""
            case ast.Call(ast.Name("print")):
                return "wrong_output", outer, ""
            case ast.While(test):
                return "loop_condition", test, ""
            case ast.If(test) | ast.IfExp(test) if inner is test:
                return "wrong_condition", test, ""
            case ast.For(target) | ast.comprehension(target) if inner is target:
                return "loop_variable", target, ""
            case ast.For(iter=items) | ast.comprehension(iter=items) if inner is items:
                return "loop_range" if queries.is_call_of(items, "range") else "loop_items", items, ""
            case ast.comprehension(ifs=tests) if inner in tests:
                return "wrong_condition", inner, ""
            case ast.Assign([target]) | ast.AugAssign(target) if inner is target:
                return "wrong_target", target, ""
            case ast.Expr(ast.Call(called, arguments)) if (
                inner is not old and old is not called and arguments
            ):
                return "wrong_argument", outer, last_name(called)
            case ast.stmt():
                return of_statement(source, outer, outer)
        inner = outer
    return "wrong_step", old, ""


def of_statement(source: EditableSource, old: ast.stmt, new: ast.stmt) -> _Named:
    """The mistake if the whole of `old` must become `new`."""
    calls = queries.calls_of_itself(source.function_around(old))
    match old, new:
        case ast.Return(), ast.Return() if calls:
            is_step = any(source.statement(call) is old for call in calls)
            is_base = old.lineno < calls[0].lineno or not queries.names_read(old)
            return "recursive_step" if is_step else "base_case_value" if is_base else "wrong_result", old, ""
        case ast.Return(), ast.Return():
            return "wrong_result", old, ""
        case ast.Assign([target]) | ast.AugAssign(target), ast.Assign([other]) | ast.AugAssign(other):
            if same(target, other) and type(getattr(old, "op", None)) is type(getattr(new, "op", None)):
                return (
                    "start_value" if _is_start(source, old) else "wrong_formula",
                    old,
                    source.text_of(target),
                )
            if same(old.value, new.value) and not same(target, other):
                return "wrong_target", target, ""
        case ast.For(iter=items), ast.For() | ast.While():
            return "loop_range" if queries.is_call_of(items, "range") else "loop_items", items, ""
        case ast.While(test), ast.For() | ast.While():
            return "loop_condition", test, ""
        case ast.If(test), ast.If():
            return "wrong_condition", test, ""
        case ast.If(test), ast.While(other) if same(test, other):
            return "if_for_while", old, ""
        case ast.Return(), _:
            return "ends_too_soon", old, ""
        case ast.Expr(ast.Call(ast.Name("print"))), ast.Return():
            return "print_for_return", old, ""
    return "wrong_step", old, ""


def _is_start(source: EditableSource, statement: ast.stmt) -> bool:
    """Whether it gives a variable its value before a loop that changes it."""
    match statement:
        case ast.Assign([ast.Name(name)]) if name not in queries.names_read(statement):
            block = source.block(statement)
            loops = (one for one in block[block.index(statement) :] if isinstance(one, Loop))
            return any(name in queries.assigned(source, loop) for loop in loops)
    return False


def of_deletion(old: ast.stmt) -> str:
    match old:
        case ast.If():
            return "extra_branch"
        case ast.Return():
            return "ends_too_soon"
        case ast.Break():
            return "early_break"
        case ast.Expr(ast.Call(ast.Name("print"))):
            return "extra_output"
        case ast.Expr(ast.Call(ast.Attribute(_, "sort"))):
            return "order_lost"
    return "extra_line"


def of_insertion(source: EditableSource, verb: str, old: ast.stmt, new: ast.stmt) -> _Named:
    """The mistake if `new` is missing beside `old`. `verb` says where, as in `alignment.Change`."""
    scope, loop = source.function_around(old), source.loop_around(old)
    match new:
        case _ if verb == "else":
            return "missing_else", old, ""
        case ast.Return() if verb == "after" and old.end_lineno == scope.body[-1].end_lineno and not loop:
            return "missing_return", queries.last_statement(scope), ""
        case ast.If():
            return "missing_case", old, ""
        case ast.For() | ast.While():
            return "missing_loop", old, ""
        case ast.Expr(ast.Call(ast.Name("print"))):
            return "missing_output", old, ""
        case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
            if isinstance(loop, ast.While) and name in queries.names_read(loop.test):
                if name not in queries.assigned(source, loop):
                    return "missing_update", loop, name
            elif read := _read_without_a_start(source, scope, name):
                return "missing_start", read, name
    return "missing_step_before" if verb == "before" else "missing_step_after", old, ""


def _read_without_a_start(source: EditableSource, scope: FunctionOrModule, name: str) -> ast.Name | None:
    """The first use of a variable's value, unless a line that always runs sets it before that."""
    earlier: list[ast.stmt] = []  # The blocks that have set it so far.
    for use in queries.uses(scope, name) if name not in queries.parameters(scope) else ():
        statement = source.statement(use)
        if isinstance(use.ctx, ast.Load) or isinstance(statement, ast.AugAssign):
            return None if any(one in earlier for one in source.ancestors(use)) else use
        if isinstance(statement, ast.For):
            break
        earlier += source.block(statement)
    return None


def _is_called(source: EditableSource, node: ast.expr) -> bool:
    return getattr(source.parent(node), "func", None) is node


def _is_condition(source: EditableSource, node: ast.expr) -> bool:
    return isinstance(node, ast.Compare | ast.BoolOp) or getattr(source.parent(node), "test", None) is node
