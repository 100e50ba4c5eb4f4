"""The wrong variable or function, and names that have no value."""

from __future__ import annotations

import ast
import builtins
import difflib

from .. import reading
from ..editing import ANYWHERE, EditableSource, Function
from .rules import Edits, on

_MAX_OTHERS = 8
_MODULES = ("math", "random", "string", "itertools", "collections", "functools", "re", "statistics", "copy")
_SPECIAL = ("__init__", "__str__", "__repr__")
_ALIKE = [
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
        "floor ceil",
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


def _alike(name: str) -> list[str]:
    return [other for group in _ALIKE if name in group for other in group if other != name]


@on(ast.Name)
def other_variable(source: EditableSource, node: ast.Name) -> Edits:
    scope, parent = source.scope(node), source.parent[node]
    if isinstance(parent, ast.Call) and parent.func is node:
        return
    if not reading.is_defined(source, node):
        yield from _undefined(source, node)
    elif isinstance(node.ctx, ast.Load) or isinstance(parent, ast.Assign | ast.AugAssign):
        is_slip = node.id not in reading.variables(scope) and node.id not in reading.assigned(source.tree)
        for other in _nearest(node.id, reading.variables(scope)):
            is_typo = not isinstance(node.ctx, ast.Load) and node.id not in reading.read(scope)
            yield source.rewrite("wrong_name", node, 1 if is_slip or is_typo else 3, other, node.id)
        if node.id != "self" and "self" in reading.parameters(scope):
            yield source.rewrite("missing_self", node, 1, f"self.{node.id}", node.id)
        if is_slip and len(uses := _uses(scope, node.id)) > 1 and uses[0] is node:
            for other in _nearest(node.id, reading.variables(scope)):
                yield source.edit(
                    "wrong_name", node, 1, *(source.swap(use, other) for use in uses), name=node.id
                )


@on(ast.Constant)
def quoted_name(source: EditableSource, node: ast.Constant) -> Edits:
    known = (*reading.variables(source.scope(node)), *reading.assigned(source.tree))
    if (
        isinstance(name := node.value, str)
        and name in known
        and not isinstance(source.parent[node], ast.Expr)
    ):
        yield source.rewrite("quoted_name", node, 1, name, name)


def _uses(scope: reading.Scope, name: str) -> list[ast.Name]:
    return [node for node in reading.own_nodes(scope) if isinstance(node, ast.Name) and node.id == name]


def _undefined(source: EditableSource, node: ast.Name) -> Edits:
    scope, name = source.scope(node), node.id
    uses = [use for use in _uses(scope, name) if use in source.parent]
    if uses[:1] != [node]:
        return
    others = _nearest(name, [*reading.variables(scope), *reading.assigned(source.tree)])
    others += difflib.get_close_matches(name.capitalize(), ("True", "False", "None"), 1)
    others += [f"self.{name}"] * ("self" in reading.parameters(scope)) + [repr(name)]
    for other in dict.fromkeys(others):
        kind = "missing_self" if other.startswith("self.") else "unknown_name"
        yield source.edit(kind, node, 0, *(source.swap(use, other) for use in uses), name=name, runs=False)
    if name in _MODULES:
        patch = source.before(source.statement(node), f"import {name}")
        yield source.edit("missing_import", node, 0, patch, name=name)
    yield from _started(source, node, name)


def _started(source: EditableSource, node: ast.Name | ast.AugAssign, name: str) -> Edits:
    scope = source.scope(node)
    for start in ("0", "[]", "''", "()", "False", "{}"):
        patch = source.before(scope.body[0], f"{name} = {start}")
        yield source.edit("missing_start", node, 2, patch, name=name, runs=False)


@on(ast.FunctionDef, ast.Module)
def never_started(source: EditableSource, scope: reading.Scope) -> Edits:
    """A variable that gets its first value only in a loop or a branch, or only by adding to it."""
    certain = {*reading.parameters(scope), *(one.id for one in _set_outright(scope))}
    for name in reading.assigned(scope):
        reads = [use for use in _uses(scope, name) if _is_read(source, use)]
        first = min(reads, key=lambda use: source.statement(use).col_offset, default=None)
        if first and name not in certain and not _is_loop_variable(source, first):
            yield from _started(source, first, name)
        if first and isinstance(scope, Function) and name in reading.assigned(source.tree):
            patch = source.before(scope.body[0], f"global {name}")
            yield source.edit("missing_global", first, 2, patch, name=name, runs=False)


def _set_outright(scope: reading.Scope) -> list[ast.Name]:
    targets = (target for one in scope.body if isinstance(one, ast.Assign) for target in one.targets)
    return [name for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)]


def _is_read(source: EditableSource, use: ast.Name) -> bool:
    parent = source.parent.get(use)
    return bool(parent) and (isinstance(use.ctx, ast.Load) or isinstance(parent, ast.AugAssign))


def _is_loop_variable(source: EditableSource, use: ast.Name) -> bool:
    loops = [loop for outer in source.around(use) for loop in (outer, *getattr(outer, "generators", ()))]
    targets = (loop.target for loop in loops if isinstance(loop, ast.For | ast.comprehension))
    return any(getattr(name, "id", "") == use.id for target in targets for name in ast.walk(target))


@on(ast.Call)
def other_function(source: EditableSource, node: ast.Call) -> Edits:
    called = node.func
    if isinstance(called, ast.Name):
        own = [function.name for function in reading.functions(source)]
        is_known = reading.is_defined(source, called)
        others = _nearest(called.id, own) if called.id in own or not is_known else _alike(called.id)
        if not is_known:
            others += difflib.get_close_matches(called.id, dir(builtins), 2)
            others += [f"self.{called.id}"] * ("self" in reading.parameters(source.scope(node)))
        for other in others:
            kind, cost = ("wrong_function", 3) if is_known else ("unknown_name", 0)
            yield source.rewrite(kind, called, cost, other, called.id)
        if called.id in reading.variables(source.scope(node)) and len(node.args) == 1:
            yield source.rewrite(
                "wrong_brackets", node, 0, f"{called.id}[{source.of(node.args[0])}]", called.id
            )
    elif isinstance(called, ast.Attribute):
        name, end = called.attr, source.end(called)
        others = _alike(name)
        if name not in _METHODS:
            others += [*difflib.get_close_matches(name, _METHODS, 2), "append"]
        for other in dict.fromkeys(others):
            yield source.edit("wrong_function", called, 2, (end - len(name), end, other), name=name)
        if hasattr(builtins, name) and not node.args:
            yield source.rewrite("wrong_function", node, 2, f"{name}({source.of(called.value)})", name)
    yield from _arguments(source, node)


def _arguments(source: EditableSource, node: ast.Call) -> Edits:
    for left, right in zip(node.args, node.args[1:], strict=False):
        patches = source.swap(left, source.of(right)), source.swap(right, source.of(left))
        yield source.edit("swapped_values", node, 3, *patches)
    match node:
        case ast.Call(ast.Name() as outer, [ast.Call(ast.Name() as inner, [_])]):
            yield source.edit(
                "swapped_calls", node, 1, source.swap(outer, inner.id), source.swap(inner, outer.id)
            )
    for function in reading.functions(source):
        if reading.is_call_of(node, function.name) and len(node.args) < len(function.args.args):
            given = [source.of(argument) for argument in node.args]
            for name in reading.variables(source.scope(node))[:_MAX_OTHERS]:
                for arguments in ([*given, name], [name, *given]):
                    yield source.rewrite(
                        "missing_argument", node, 1, f"{function.name}({', '.join(arguments)})"
                    )


@on(ast.Attribute)
def not_called(source: EditableSource, node: ast.Attribute) -> Edits:
    parent = source.parent[node]
    is_method = node.attr in _METHODS or f"def {node.attr}(" in source.text
    if is_method and not (isinstance(parent, ast.Call) and parent.func is node):
        yield source.rewrite("not_called", node, 0, f"{source.of(node)}()", node.attr)


@on(ast.Name)
def function_not_called(source: EditableSource, node: ast.Name) -> Edits:
    parent = source.parent[node]
    for function in reading.functions(source):
        if function.name == node.id and not isinstance(parent, ast.Call | ast.keyword):
            given = reading.parameters(source.scope(node))[: len(function.args.args)]
            yield source.rewrite("not_called", node, 0, f"{node.id}({', '.join(given)})", node.id)


@on(ast.Subscript)
def square_brackets(source: EditableSource, node: ast.Subscript) -> Edits:
    owner = node.value
    name = owner.attr if isinstance(owner, ast.Attribute) else source.of(owner)
    is_function = name in _METHODS or hasattr(builtins, name) or f"def {name}(" in source.text
    if is_function and name not in reading.variables(source.scope(node)):
        yield source.rewrite("wrong_brackets", node, 0, f"{source.of(owner)}({source.of(node.slice)})", name)


@on(ast.FunctionDef)
def method_without_self(source: EditableSource, node: ast.FunctionDef) -> Edits:
    if isinstance(source.parent[node], ast.ClassDef) and "self" not in reading.parameters(node):
        at = source.text.index("(", source.start(node)) + 1
        yield source.edit("missing_self", node, 0, (at, at, "self, "), name=node.name)._replace(
            needs=ANYWHERE
        )


def misnamed(source: EditableSource, wanted: list[str]) -> Edits:
    """`wanted` are the names that visible tests call."""
    definitions = [node for node in source.nodes if isinstance(node, Function | ast.ClassDef)]
    known = {node.name for node in definitions} | reading.bound(source.tree)
    for name in (name for name in (*wanted, *_SPECIAL) if name not in known and name not in vars(builtins)):
        taken = _SPECIAL if name in _SPECIAL else (*wanted, *_SPECIAL)
        for node in (node for node in definitions if node.name not in taken):
            if name in _SPECIAL and not difflib.get_close_matches(node.name.strip("_"), [name.strip("_")]):
                continue
            at = source.text.index(node.name, source.start(node) + 4)
            uses = (use for use in source.nodes if isinstance(use, ast.Name) and use.id == node.name)
            patches = (at, at + len(node.name), name), *(source.swap(use, name) for use in uses)
            yield source.edit("function_name", node, 1, *patches, name=node.name)._replace(needs=ANYWHERE)
