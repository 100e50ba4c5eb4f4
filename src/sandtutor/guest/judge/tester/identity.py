"""Makes `is`, `type`, `isinstance` and `issubclass` in test code see through proxies.

A proxy cannot override these, so the test's syntax tree is rewritten to call the functions here.
"""

from __future__ import annotations

import ast
import builtins
import unittest
from collections.abc import Callable
from typing import Any

from ...bridge import proxies
from ...bridge.copies import HOOK_NAMES, IMMUTABLE
from ...bridge.proxies import ProxyClass, is_proxy
from ...original_builtins import BUILTINS

__builtins__ = BUILTINS

_SAME, _ADAPTED, _CLASS = HOOK_NAMES
_ADAPTED_NAMES = ("type", "isinstance", "issubclass")
_COPIED = (str, float, *IMMUTABLE)
_second_opinion_callbacks: list[Callable[[], None]] = []
# A test file with none of these needs no rewriting.
TRIGGERS = (b" is ", b" is\n", b"type(", b"isinstance", b"issubclass", b"__class__")


def same(one: Any, other: Any) -> bool:
    """Replaces `one is other`. A library's object in the learner's cell is the same as this side's copy."""
    one, other = unwrapped(one), unwrapped(other)
    if one is not other and type(one) is type(other) and type(one) in _COPIED:
        _second_opinion_callbacks[
            -1
        ]()  # Ask for a second opinion: one may be a copy of the other, made by the bridge.
    if is_proxy(one) == is_proxy(other) or one is None or other is None:
        return one is other
    proxy, own = (one, other) if is_proxy(one) else (other, one)
    return bool(proxy._peer_.is_copy_of(proxy, own))


def unwrapped(value: Any) -> Any:
    """Return the proxy inside a module that a test imported from the learner. Other values are unchanged."""
    return type.__getattribute__(type(value), "__dict__").get("_remote_", (value,))[0]


def type_of(value: Any, /, *more: Any, **named: Any) -> Any:
    """Replaces `type`."""
    if more:
        return type(value, *more, **named)
    return value._peer_.ask("type_of", value) if type(value) is ProxyClass else type(unwrapped(value))


def _class_of(value: Any) -> Any:
    return type_of(value) if is_proxy(value) else value.__class__


def is_subclass(kind: Any, wanted: Any, /) -> bool:
    """Replaces `issubclass`."""
    if type(wanted) is tuple:
        return any(is_subclass(kind, one) for one in wanted)
    if type(kind) is ProxyClass and type(wanted) is not ProxyClass:
        return issubclass(kind, wanted) or any(issubclass(b, wanted) for b in proxies.library_bases(kind))
    if type(wanted) is ProxyClass and type(kind) is not ProxyClass:
        wanted = proxies.own_copy(wanted) or wanted
    return issubclass(kind, wanted)


def is_instance(value: Any, wanted: Any, /) -> bool:
    """Replaces `isinstance`."""
    if type(wanted) is tuple:
        return any(is_instance(value, one) for one in wanted)
    if is_proxy(value):
        return isinstance(value, wanted) or any(
            isinstance(wanted, type) and type(wanted) is not ProxyClass and wanted in base.__mro__
            for base in _library_classes(value)
        )
    return isinstance(value, (type(wanted) is ProxyClass and proxies.own_copy(wanted)) or wanted)


def _library_classes(proxy: Any) -> list[type]:
    kind = type_of(proxy)
    return proxies.library_bases(kind) if type(kind) is ProxyClass else []


_REPLACEMENTS = {id(type): type_of, id(isinstance): is_instance, id(issubclass): is_subclass}


def install(ask_second_opinion: Callable[[], None]) -> None:
    """Add the hooks that rewritten code calls to the built-ins, and patch unittest's assertions likewise."""
    _second_opinion_callbacks.append(ask_second_opinion)
    hooks = same, lambda function: _REPLACEMENTS.get(id(function), function), _class_of
    vars(builtins).update(zip(HOOK_NAMES, hooks, strict=True))
    vars(unittest.case).update(isinstance=is_instance, issubclass=is_subclass)
    for name in ("assertIs", "assertIsNot"):
        setattr(unittest.TestCase, name, _seeing_through(getattr(unittest.TestCase, name)))


def _seeing_through(check: Any) -> Any:
    """Wrap `assertIs` or `assertIsNot` so that it compares with `same`."""

    def call(self: unittest.TestCase, expr1: object, expr2: object, msg: object = None) -> None:
        check(self, expr1, expr1 if same(expr1, expr2) else expr2, msg)

    return call


class _Rewriter(ast.NodeTransformer):
    """Turns `is`, `.__class__` and calls of `type`, `isinstance` and `issubclass` into calls of the hooks."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        if not isinstance(node.ops[0], ast.Is | ast.IsNot) or len(sides) > 2:
            return node
        if any(isinstance(side, ast.Constant) for side in sides):
            return node
        call = _call(_SAME, sides, node)
        return (
            call if isinstance(node.ops[0], ast.Is) else ast.copy_location(ast.UnaryOp(ast.Not(), call), node)
        )

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in _ADAPTED_NAMES and 0 < len(node.args) < 3:
            node.func = _call(_ADAPTED, [node.func], node.func)  # The name may be bound to something else.
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_read = node.attr == "__class__" and isinstance(node.ctx, ast.Load)
        return _call(_CLASS, [node.value], node) if is_read else node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = [*map(self.visit, node.body)]  # A pattern may hold no call.
        return node


def _call(name: str, args: list[ast.expr], at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(name, ast.Load()), at), args, []), at)


def rewritten(tree: ast.AST) -> Any:
    return _Rewriter().visit(tree)
