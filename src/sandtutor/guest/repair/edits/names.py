"""Edits to names: the wrong variable or function, and names that have no value."""

from __future__ import annotations

import ast
import builtins
import difflib
import itertools
from typing import Any

from ...syntax_tree.nodes import walk
from .. import queries
from ..editing import ANYWHERE, EditableSource, Function, FunctionOrModule
from .rules import Edits, on

_MAX_OTHERS = 8
_MODULES = ("math", "random", "string", "itertools", "collections", "functools", "re", "statistics", "copy")
_SPECIAL = ("__init__", "__str__", "__repr__")
_CONFUSED = [
    group.split()
    for group in (
        "min max",
        "any all",
        "len sum",
        "int float round",
        "sorted reversed set",
        "append extend add",
        "remove pop",
        "index count",
        "sort reverse",
        "upper lower capitalize title",
        "strip lstrip rstrip",
        "startswith endswith",
        "keys values items",
        "floor ceil trunc",
        "sin cos tan",
        "log log2 log10",
        "radians degrees",
        "sqrt exp",
        "mean median",
        "randint randrange",
        "find rfind",
        "read readline readlines",
        "isdigit isalpha isalnum",
        "isupper islower",
    )
]
_METHODS = sorted({name for kind in (str, list, dict, set) for name in dir(kind) if name[0] != "_"})


def _nearest(name: str, others: list[str]) -> list[str]:
    if len(others) > _MAX_OTHERS:
        others = difflib.get_close_matches(name, others, _MAX_OTHERS, 0)
    return [other for other in others if other != name]


def _confused_with(name: str) -> list[str]:
    return [other for group in _CONFUSED if name in group for other in group if other != name]


@on(ast.Name)
def other_variable(source: EditableSource, node: ast.Name) -> Edits:
    """Replace a variable with another one of the same function, or with an attribute of `self`."""
    scope, parent = source.function_around(node), source.parent(node)
    if isinstance(parent, ast.Call) and parent.func is node:
        return
    if not queries.is_defined(source, node):
        yield from _undefined(source, node)
    elif isinstance(node.ctx, ast.Load) or isinstance(parent, ast.Assign | ast.AugAssign):
        variables = queries.variables(source, scope)
        is_not_a_variable = node.id not in (*variables, *queries.assigned(source, source.root))
        for other in _nearest(node.id, variables):
            is_typo = not isinstance(node.ctx, ast.Load) and node.id not in queries.names_read(scope)
            # A value that is worked out and never used was probably meant to be.
            is_forgotten = isinstance(node.ctx, ast.Load) and queries.is_unused(source, scope, other)
            cost = 1 if is_not_a_variable or is_forgotten else 2 if is_typo else 3
            yield source.rewrite("wrong_name", node, cost, other, node.id)
        if node.id != "self" and "self" in queries.parameters(scope):
            yield source.rewrite("missing_self", node, 1, f"self.{node.id}", node.id)
        if is_not_a_variable and len(uses := queries.uses(scope, node.id)) > 1 and uses[0] is node:
            for other in _nearest(node.id, variables):
                patches = (source.replace(use, other) for use in uses)
                yield source.edit("wrong_name", node, 1, *patches, name=node.id)


@on(ast.Assign, ast.Return, ast.Expr, ast.If, ast.While)
def other_variable_throughout(source: EditableSource, node: Any) -> Edits:
    """Replace every use of a variable in one line, as in both halves of a swap."""
    names = [one for one in walk(getattr(node, "test", node)) if isinstance(one, ast.Name)]
    variables = queries.variables(source, source.function_around(node))
    for name in variables:
        if len(uses := [one for one in names if one.id == name and one in source.editable]) > 1:
            for other in _nearest(name, variables):
                patches = (source.replace(use, other) for use in uses)
                yield source.edit("wrong_name", uses[0], 3, *patches, name=name)


@on(ast.For)
def own_loop_variable(source: EditableSource, loop: ast.For) -> Edits:
    """Rename a loop's variable that hides a parameter: nowhere else, or where its parts are used."""
    for target in walk(loop.target):
        if isinstance(target, ast.Name) and target.id in queries.parameters(source.function_around(loop)):
            uses = (use for use in queries.uses(loop, target.id) if use in source.editable)
            indexed = [use for use in uses if getattr(source.parent(use), "value", None) is use]
            for renamed in ([target], [target, *indexed]):
                patches = (source.replace(use, f"{target.id}_") for use in renamed)
                yield source.edit("overwritten_parameter", loop, 1, *patches, name=target.id)


@on(ast.FunctionDef)
def replaced_parameter(source: EditableSource, function: ast.FunctionDef) -> Edits:
    """Remove an assignment that throws a parameter's value away, as a leftover `n = 5` does."""
    for statement, name in queries.replaced_parameters(function):
        yield source.edit("replaced_parameter", statement, 0, source.remove([statement]), name=name)


@on(ast.FunctionDef)
def swapped_parameters(source: EditableSource, function: ast.FunctionDef) -> Edits:
    for first, second in itertools.pairwise(function.args.args[:4]):
        if first.arg != "self":
            patches = (
                (at := source.start(old), at + len(old.arg), new.arg)
                for old, new in ((first, second), (second, first))
            )
            yield source.edit("swapped_values", function, 5, *patches)


@on(ast.Constant)
def quoted_name(source: EditableSource, node: ast.Constant) -> Edits:
    """Remove the quotes from a string that is the name of a variable."""
    known = (*queries.variables_at(source, node), *queries.assigned(source, source.root))
    is_statement = isinstance(source.parent(node), ast.Expr)
    if isinstance(name := node.value, str) and name in known and not is_statement:
        yield source.rewrite("quoted_name", node, 1, name, name)


def _undefined(source: EditableSource, node: ast.Name) -> Edits:
    """Fix all uses of an undefined name at once: correct it, quote it, import it, or give it a value."""
    scope, name = source.function_around(node), node.id
    uses = [use for use in queries.uses(scope, name) if use in source.editable]
    if uses[:1] != [node]:
        return
    others = _nearest(name, [*queries.variables(source, scope), *queries.assigned(source, source.root)])
    others += difflib.get_close_matches(name.capitalize(), ("True", "False", "None"), 1)
    others += [f"self.{name}"] * ("self" in queries.parameters(scope)) + [repr(name)]
    for other in dict.fromkeys(others):
        kind = "missing_self" if other.startswith("self.") else "unknown_name"
        yield source.edit(kind, node, 0, *(source.replace(use, other) for use in uses), name=name, runs=False)
    if name in _MODULES:
        patch = source.insert_before(source.statement(node), f"import {name}")
        yield source.edit("missing_import", node, 0, patch, name=name)
    yield from _starting_values(source, node, name)


def _starting_values(source: EditableSource, node: ast.Name | ast.AugAssign, name: str) -> Edits:
    scope = source.function_around(node)
    for start in ("0", "[]", "''", "()", "False", "{}"):
        patch = source.insert_before(scope.body[0], f"{name} = {start}")
        yield source.edit("missing_start", node, 2, patch, name=name, runs=False)


@on(ast.FunctionDef, ast.Module)
def never_started(source: EditableSource, scope: FunctionOrModule) -> Edits:
    """Give a starting value, or `global`, to a variable that is set only in a loop, a branch or by `+=`."""
    certain = {*queries.parameters(scope), *(one.id for one in _assigned_unconditionally(scope))}
    for name in queries.assigned(source, scope):
        reads = [use for use in queries.uses(scope, name) if _is_read(source, use)]
        first = min(reads, key=lambda use: source.statement(use).col_offset, default=None)
        if first and name not in certain and not _is_loop_variable(source, first):
            yield from _starting_values(source, first, name)
        if first and isinstance(scope, Function) and name in queries.assigned(source, source.root):
            patch = source.insert_before(scope.body[0], f"global {name}")
            yield source.edit("missing_global", first, 2, patch, name=name, runs=False)


def _assigned_unconditionally(scope: FunctionOrModule) -> list[ast.Name]:
    targets = (target for one in scope.body if isinstance(one, ast.Assign) for target in one.targets)
    return [name for target in targets for name in walk(target) if isinstance(name, ast.Name)]


def _is_read(source: EditableSource, use: ast.Name) -> bool:
    is_read = isinstance(use.ctx, ast.Load) or isinstance(source.parent(use), ast.AugAssign)
    return is_read and use in source.editable


def _is_loop_variable(source: EditableSource, use: ast.Name) -> bool:
    return any(use.id in queries.loop_variables(loop) for loop in source.for_loops_around(use))


@on(ast.Call)
def other_function(source: EditableSource, node: ast.Call) -> Edits:
    """Call a function or method with a similar name, or one that is often confused with this one."""
    called = node.func
    if isinstance(called, ast.Name):
        own = [function.name for function in source.functions]
        is_known = queries.is_defined(source, called)
        others = _nearest(called.id, own) if called.id in own or not is_known else _confused_with(called.id)
        if not is_known:
            others += difflib.get_close_matches(called.id, dir(builtins), 2)
            others += [f"self.{called.id}"] * ("self" in queries.parameters(source.function_around(node)))
        for other in others:
            kind, cost = ("wrong_function", 3) if is_known else ("unknown_name", 0)
            yield source.rewrite(kind, called, cost, other, called.id)
        if called.id in queries.variables_at(source, node) and len(node.args) == 1:
            new = f"{called.id}[{source.text_of(node.args[0])}]"
            yield source.rewrite("wrong_brackets", node, 0, new, called.id)
    elif isinstance(called, ast.Attribute):
        name, end = called.attr, source.end(called)
        others = _confused_with(name)
        if name not in _METHODS:
            others += [*difflib.get_close_matches(name, _METHODS, 2), "append"]
        for other in dict.fromkeys(others):
            yield source.edit("wrong_function", called, 2, (end - len(name), end, other), name=name)
        if hasattr(builtins, name) and not node.args:
            yield source.rewrite("wrong_function", node, 2, f"{name}({source.text_of(called.value)})", name)
    yield from _arguments(source, node)


@on(ast.Call)
def missing_recursion(source: EditableSource, node: ast.Call) -> Edits:
    """Hand a part of the input to the function itself, in place of a built-in that goes one level deep."""
    function = source.function_around(node)
    if isinstance(function, Function) and queries.is_call_of(node, "sum", "len", "max", "min", "list"):
        parts = {name for loop in source.for_loops_around(node) for name in queries.loop_variables(loop)}
        if len(function.args.args) == 1 and [source.text_of(one) in parts for one in node.args] == [True]:
            yield source.rewrite("missing_recursion", node, 2, function.name, only=node.func)


def _arguments(source: EditableSource, node: ast.Call) -> Edits:
    """Swap two arguments or two nested calls, or add a missing argument."""
    for left, right in zip(node.args, node.args[1:], strict=False):
        yield source.edit("swapped_values", node, 3, *source.exchange(left, right))
    match node:
        case ast.Call(ast.Name() as outer, [ast.Call(ast.Name() as inner, [_])]):
            yield source.edit("swapped_calls", node, 1, *source.exchange(outer, inner))
    for function in source.functions:
        if queries.is_call_of(node, function.name) and len(node.args) < len(function.args.args):
            given = [source.text_of(argument) for argument in node.args]
            for name in queries.variables_at(source, node)[:_MAX_OTHERS]:
                for arguments in ([*given, name], [name, *given]):
                    new = f"{function.name}({', '.join(arguments)})"
                    yield source.rewrite("missing_argument", node, 1, new)


@on(ast.Attribute)
def not_called(source: EditableSource, node: ast.Attribute) -> Edits:
    parent = source.parent(node)
    is_method = node.attr in _METHODS or f"def {node.attr}(" in source.text
    if is_method and not (isinstance(parent, ast.Call) and parent.func is node):
        yield source.rewrite("not_called", node, 0, f"{source.text_of(node)}()", node.attr)


@on(ast.Name)
def function_not_called(source: EditableSource, node: ast.Name) -> Edits:
    parent = source.parent(node)
    for function in source.functions:
        if function.name == node.id and not isinstance(parent, ast.Call | ast.keyword):
            given = queries.parameters(source.function_around(node))[: len(function.args.args)]
            yield source.rewrite("not_called", node, 0, f"{node.id}({', '.join(given)})", node.id)


@on(ast.Subscript)
def square_brackets(source: EditableSource, node: ast.Subscript) -> Edits:
    """Call a function that is followed by square brackets."""
    owner = node.value
    name = owner.attr if isinstance(owner, ast.Attribute) else source.text_of(owner)
    is_function = name in _METHODS or hasattr(builtins, name) or f"def {name}(" in source.text
    if is_function and name not in queries.variables_at(source, node):
        new = f"{source.text_of(owner)}({source.text_of(node.slice)})"
        yield source.rewrite("wrong_brackets", node, 0, new, name)


@on(ast.FunctionDef)
def method_without_self(source: EditableSource, node: ast.FunctionDef) -> Edits:
    if isinstance(source.parent(node), ast.ClassDef) and "self" not in queries.parameters(node):
        at = source.text.index("(", source.start(node)) + 1
        edit = source.edit("missing_self", node, 0, (at, at, "self, "), name=node.name)
        yield edit._replace(needs=ANYWHERE)


def misnamed(source: EditableSource, wanted: list[str]) -> Edits:
    """Rename a function or class to a missing name: one that tests call, or a special method's."""
    definitions = [node for node in source.editable if isinstance(node, Function | ast.ClassDef)]
    known = {node.name for node in definitions} | queries.bound(source, source.root)
    for name in (name for name in (*wanted, *_SPECIAL) if name not in known and name not in vars(builtins)):
        taken = _SPECIAL if name in _SPECIAL else (*wanted, *_SPECIAL)
        for node in (node for node in definitions if node.name not in taken):
            if name in _SPECIAL and not difflib.get_close_matches(node.name.strip("_"), [name.strip("_")]):
                continue
            at = source.text.index(node.name, source.start(node) + 4)
            uses = (use for use in source.editable if isinstance(use, ast.Name) and use.id == node.name)
            patches = (at, at + len(node.name), name), *(source.replace(use, name) for use in uses)
            yield source.edit("function_name", node, 1, *patches, name=node.name)._replace(needs=ANYWHERE)
