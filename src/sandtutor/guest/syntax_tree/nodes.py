"""Groups of node classes, and functions that need only a node and not the tree around it."""

from __future__ import annotations

import _ast as ast

from ..original_builtins import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
FUNCTIONS = (*DEFS, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_LEAVES = {ast.Name, ast.Constant}


def kind(node: object) -> str:
    """The name of the node's class, such as `Call`."""
    return type(node).__name__


def children(node: ast.AST) -> list[Any]:
    """Like `ast.iter_child_nodes`, but without operators and load or store contexts."""
    found: list[ast.AST] = []
    for field in () if type(node) in _LEAVES else node._fields:
        value = getattr(node, field)
        for item in value if type(value) is list else (value,):
            if isinstance(item, ast.AST) and (item._fields or isinstance(item, ast.stmt)):
                found.append(item)
    return found


def walk(root: ast.AST, opaque: tuple[type, ...] = ()) -> list[Any]:
    """`root` and every node in it, breadth first. A node of an `opaque` class is listed but not entered."""
    found = [root]
    for node in found:
        found += () if isinstance(node, opaque) else children(node)
    return found


def last_name(node: ast.AST | None) -> str:
    """`sort` for both `sort` and `scores.sort`, and "" for any other kind of node."""
    return getattr(node, "id", None) or getattr(node, "attr", "")


def positional_parameters(function: Any) -> list[str]:
    return [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]


def keyword_values(call: ast.Call, *names: str) -> list[ast.expr]:
    """What the call passes for the keyword arguments with these names."""
    return [keyword.value for keyword in call.keywords if keyword.arg in names]
