"""The source text and the label of a node, which are slow to make and are asked for again and again."""

from __future__ import annotations

import ast
import functools

from ...syntax_tree.nodes import last_name
from .. import queries


@functools.cache
def unparse(node: ast.AST) -> str:
    """As `ast.unparse`. Call `forget` after changing a node."""
    return node.id if type(node) is ast.Name else ast.unparse(node)


@functools.cache
def first_line(statement: ast.stmt) -> str:
    """The code of a statement. For a loop or a branch it is the first line, without the colon."""
    match statement:
        case ast.If(test) | ast.While(test):
            return f"{type(statement).__name__.lower()} {unparse(test)}"
        case ast.For(target, items):
            return f"for {unparse(target)} in {unparse(items)}"
        case ast.With(items):
            return f"with {', '.join(map(unparse, items))}"
    return unparse(statement)


@functools.cache
def label(node: ast.AST) -> str:
    """What a node is and does, without the names of variables."""
    if type(node) is ast.Name:
        return "Name"
    operators = (getattr(node, "op", None), *getattr(node, "ops", ()))
    detail = repr(node.value) if isinstance(node, ast.Constant) else last_name(getattr(node, "func", None))
    return "".join([type(one).__name__ for one in (node, *operators) if one]) + detail


def forget() -> None:
    """Drop all that is remembered, and with it the copies of answers that it keeps alive."""
    for remembered in (unparse, first_line, label, queries.size_of):
        remembered.cache_clear()
