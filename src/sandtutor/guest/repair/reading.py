"""What can be told from a function's text: its names, and where it can go."""

from __future__ import annotations

import ast
import builtins
import functools

from .editing import EditableSource, Function, Loop

Scope = Function | ast.Module
_BUILT_IN = frozenset(dir(builtins))
_INNER = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@functools.cache
def own_nodes(scope: ast.AST) -> list[ast.AST]:
    """In the order of the text, without the insides of the functions and classes that it defines."""
    found, pending = [], list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        found.append(node := pending.pop())
        if not isinstance(node, _INNER):
            pending += list(ast.iter_child_nodes(node))[::-1]
    return found


def parameters(scope: Scope) -> list[str]:
    if isinstance(scope, ast.Module):
        return []
    return [argument.arg for argument in (*scope.args.posonlyargs, *scope.args.args, *scope.args.kwonlyargs)]


@functools.cache
def assigned(scope: ast.AST) -> list[str]:
    nodes = own_nodes(scope)
    names = (node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return list(dict.fromkeys(names))


@functools.cache
def read(scope: ast.AST) -> set[str]:
    names = (node for node in ast.walk(scope) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def variables(scope: Scope) -> list[str]:
    return [name for name in dict.fromkeys((*parameters(scope), *assigned(scope))) if name != "self"]


@functools.cache
def bound(scope: ast.AST) -> set[str]:
    """Every name that gets a value in it, in any way."""
    names = set(assigned(scope))
    for node in own_nodes(scope):
        match node:
            case ast.arg(arg=name) | ast.alias(asname=str(name)) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.AST(name=str(name)):  # type: ignore[misc]
                names.add(name.partition(".")[0])
    return names


def is_defined(source: EditableSource, node: ast.Name) -> bool:
    """In the file itself, or built in. A prelude or an `import *` may define more."""
    scope: ast.AST = node
    while scope in source.parent:
        scope = source.parent[scope]
        if isinstance(scope, (*_INNER, ast.Module)) and node.id in bound(scope):
            return True
    return node.id in _BUILT_IN


def functions(source: EditableSource) -> list[Function]:
    return [node for node in source.tree.body if isinstance(node, Function)]


def returns(function: Scope) -> list[ast.Return]:
    return [node for node in own_nodes(function) if isinstance(node, ast.Return)]


def body(function: Function) -> list[ast.stmt]:
    """Without strings that stand alone."""
    return [one for one in function.body if not (isinstance(one, ast.Expr) and is_constant(one.value, str))]


def is_constant(node: ast.AST | None, kind: type) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is kind


def is_call_of(node: ast.AST | None, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def is_empty(node: ast.AST) -> bool:
    match node:
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]) | ast.Constant(value=""):
            return True
    return False


def does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Break() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def is_unwritten(function: Function) -> bool:
    """As a starter leaves it."""
    return all(map(does_nothing, function.body))


def tests_for_empty(test: ast.expr) -> bool:
    for node in ast.walk(test):
        match node:
            case ast.UnaryOp(ast.Not(), ast.Name()) | ast.Compare(
                ast.Call(ast.Name("len")), _, [ast.Constant(0)]
            ):
                return True
            case ast.Compare(ast.Name(), _, [other]) if is_empty(other):
                return True
    return False


def always_leaves(block: list[ast.stmt], by: tuple[type, ...] = (ast.Return, ast.Raise)) -> bool:
    for statement in block:
        if isinstance(statement, by):
            return True
        if isinstance(statement, ast.If) and all(
            always_leaves(branch, by) for branch in (statement.body, statement.orelse)
        ):
            return True
    return False


def has_one_turn(loop: Loop) -> bool:
    skips = any(isinstance(node, ast.Continue) for node in own_nodes(loop))
    return not skips and always_leaves(loop.body, (ast.Return, ast.Break))


@functools.cache
def collections(scope: Scope) -> list[str]:
    """The variables that it uses as if they had items."""
    names = set()
    for node in own_nodes(scope):
        match node:
            case ast.For(iter=ast.Name(name)) | ast.comprehension(iter=ast.Name(name)):
                names.add(name)
            case ast.Subscript(ast.Name(name)) | ast.Attribute(ast.Name(name)):
                names.add(name)
            case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name(name)]):
                names.add(name)
            case ast.Call(args=arguments) if not is_call_of(node, "range", "abs", "round", "print"):
                names.update(argument.id for argument in arguments if isinstance(argument, ast.Name))
    return [name for name in variables(scope) if name in names]
