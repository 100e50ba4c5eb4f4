"""Questions that the edit rules and the findings ask about code: which names it uses, and how it can end."""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Iterable
from typing import Any, TypeVar

from ..syntax_tree.nodes import DEFS, children, positional_parameters, walk
from .editing import EditableSource, Function, FunctionOrModule, Loop

_Node = TypeVar("_Node", bound=ast.AST)
_BUILT_IN = frozenset(dir(builtins))
_DEFINITIONS = (*DEFS, ast.ClassDef)
_IDLE = frozenset((*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Pass))
IN_PLACE = ("append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "discard", "clear")


@functools.cache
def own_nodes(scope: ast.AST) -> list[ast.AST]:
    """The nodes in `scope`, depth first, without the insides of the functions and classes it defines."""
    found, pending = [], children(scope)[::-1]
    while pending:
        found.append(node := pending.pop())
        if not isinstance(node, _DEFINITIONS):
            pending += children(node)[::-1]
    return found


def find(scope: ast.AST, kind: type[_Node]) -> list[_Node]:
    """The `own_nodes` of `scope` that are of one class."""
    return [node for node in own_nodes(scope) if isinstance(node, kind)]


def uses(scope: ast.AST, name: str) -> list[ast.Name]:
    """The `own_nodes` of `scope` that read, set or delete this name."""
    return [node for node in find(scope, ast.Name) if node.id == name]


def loop_variables(loop: ast.For | ast.comprehension) -> list[str]:
    return [node.id for node in walk(loop.target) if isinstance(node, ast.Name)]


def parameters(scope: FunctionOrModule) -> list[str]:
    if isinstance(scope, ast.Module):
        return []
    return positional_parameters(scope) + [parameter.arg for parameter in scope.args.kwonlyargs]


@functools.cache
def assigned(source: EditableSource, outer: ast.AST) -> list[str]:
    """The names that assignments and loops set in `outer`, in source order."""
    bindings = filter(None, map(source.scopes.binding_at.get, own_nodes(outer)))
    return [*{one.name: None for one in bindings if isinstance(getattr(one.node, "ctx", None), ast.Store)}]


@functools.cache
def names_read(scope: ast.AST) -> set[str]:
    names = (node for node in walk(scope) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def variables(source: EditableSource, scope: FunctionOrModule) -> list[str]:
    """A function's parameters and assigned names, without `self`."""
    return [name for name in dict.fromkeys((*parameters(scope), *assigned(source, scope))) if name != "self"]


def variables_at(source: EditableSource, node: ast.AST) -> list[str]:
    """The `variables` of the function or module that `node` is in."""
    return variables(source, source.function_around(node))


@functools.cache
def bound(source: EditableSource, outer: ast.AST) -> set[str]:
    """The names that get a value in `outer` in any way."""
    return {binding.name for binding in filter(None, map(source.scopes.binding_at.get, own_nodes(outer)))}


@functools.cache
def is_unused(source: EditableSource, scope: FunctionOrModule, name: str) -> bool:
    """Whether a local variable is only ever given values and items, and none is taken from it."""
    for use in (use for use in walk(scope) if isinstance(use, ast.Name) and use.id == name):
        parent = source.parent(use)
        is_filled = (
            isinstance(getattr(parent, "ctx", None), ast.Store) and getattr(parent, "value", None) is use
        )
        is_added_to = isinstance(parent, ast.Attribute) and parent.attr in (
            "append",
            "add",
            "extend",
            "insert",
        )
        if isinstance(use.ctx, ast.Load) and not is_filled and not is_added_to:
            return False
    return name not in parameters(scope)


def is_defined(source: EditableSource, node: ast.Name) -> bool:
    """Whether the name is built in, or bound anywhere in a function, class or module around `node`.

    That is looser than Python's rule, by which a method cannot see its class's names. A prelude or an
    `import *` may define more.
    """
    around = (outer for outer in source.ancestors(node) if isinstance(outer, (*_DEFINITIONS, ast.Module)))
    return node.id in _BUILT_IN or any(node.id in bound(source, outer) for outer in around)


def steps(statements: Iterable[Any]) -> list[Any]:
    """The statements that do some work: no definitions, imports, `pass` or constants that stand alone."""
    return [
        one
        for one in statements
        if type(one) not in _IDLE and not (type(one) is ast.Expr and type(one.value) is ast.Constant)
    ]


def size(statements: Iterable[Any]) -> int:
    """Count the `steps`, with those inside them. An `if` that only leaves, as by `return`, is one."""
    return sum(map(size_of, statements))


@functools.cache
def size_of(statement: ast.AST) -> int:
    """The `size` of one statement."""
    inner = [part for part in children(statement) if isinstance(part, ast.stmt | ast.ExceptHandler)]
    return 1 + size(inner) - is_guard(statement) if steps([statement]) else 0


def last_statement(scope: FunctionOrModule) -> ast.stmt:
    """The statement that stands lowest in the text, however deep it is."""
    return max(steps(find(scope, ast.stmt)), key=lambda one: one.lineno, default=scope.body[-1])


def is_guard(statement: ast.AST) -> bool:
    match statement:
        case ast.If(body=[ast.Return() | ast.Raise() | ast.Break() | ast.Continue()]):
            return True
    return False


def is_constant(node: ast.AST | None, kind: type) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is kind


def is_call_of(node: ast.AST | None, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def calls_of_itself(scope: FunctionOrModule) -> list[ast.Call]:
    return [call for call in find(scope, ast.Call) if is_call_of(call, getattr(scope, "name", ""))]


def is_empty(node: ast.AST) -> bool:
    """Whether `node` is an empty list, tuple, dict or string literal."""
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
    """Whether the function has only placeholders, such as `pass`, as in an exercise's starter."""
    return all(map(does_nothing, function.body))


def tests_for_empty(test: ast.expr) -> bool:
    """Whether a condition has a part such as `not items`, `len(items) == 0` or `items == []`."""
    for node in walk(test):
        match node:
            case ast.UnaryOp(ast.Not(), ast.Name()):
                return True
            case ast.Compare(ast.Call(ast.Name("len")), _, [ast.Constant(0)]):
                return True
            case ast.Compare(ast.Name(), _, [other]) if is_empty(other):
                return True
    return False


def always_exits(block: list[ast.stmt], by: tuple[type, ...] = (ast.Return, ast.Raise)) -> bool:
    """Whether every path through `block` meets a statement of one of the classes in `by`."""
    if any(isinstance(statement, by) for statement in block):
        return True
    branches = (statement for statement in block if isinstance(statement, ast.If))
    return any(always_exits(branch.body, by) and always_exits(branch.orelse, by) for branch in branches)


def runs_only_once(loop: Loop) -> bool:
    """Whether the loop always returns or breaks in its first iteration."""
    return not find(loop, ast.Continue) and always_exits(loop.body, (ast.Return, ast.Break))


@functools.cache
def collections(source: EditableSource, scope: FunctionOrModule) -> list[str]:
    """The variables that the code uses as if they had items, as by indexing or looping over them."""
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
    return [name for name in variables(source, scope) if name in names]


def collections_at(source: EditableSource, node: ast.AST) -> list[str]:
    """The `collections` of the function or module that `node` is in."""
    return collections(source, source.function_around(node))


def first_change(within: ast.AST, name: str) -> ast.expr | None:
    """The first expression in `within` that changes the collection `name` in place."""
    for node in own_nodes(within):
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), method)) if method in (*IN_PLACE, "pop"):
                if owner == name:
                    return node
            case ast.Subscript(ast.Name(owner), _, ast.Store() | ast.Del()) if owner == name:
                return node
            case ast.AugAssign(ast.Name(owner) as target) if owner == name:
                return target
    return None


def replaced_parameters(function: Function) -> list[tuple[ast.Assign, str]]:
    """The assignments that always give a parameter another value before it is ever read, with its name."""
    found, unread = [], set(parameters(function))
    for statement in function.body:
        unread -= names_read(statement)
        match statement:
            case ast.Assign([ast.Name(name)]) if name in unread:
                found.append((statement, name))
    return found
