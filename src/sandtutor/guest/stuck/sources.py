"""Finds the loops and functions, in the learner's syntax trees, that running code was compiled from."""

from __future__ import annotations

import _ast as ast
import warnings
from types import CodeType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import DEFS, walk
from ..syntax_tree.tree import SyntaxTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_FUTURE_ANNOTATIONS = 0x1000000
# These can start a line again, or go on with it, in the middle of an expression.
_REPEAT_A_LINE = (ast.ListComp, ast.SetComp, ast.DictComp, ast.Yield, ast.YieldFrom, ast.Await)
_DO_NOTHING = {ast.Pass, ast.Continue, ast.Expr, ast.Constant}


class Source:
    """One file, with its functions and `while` loops indexed in the way that a code object names them."""

    def __init__(self, tree: SyntaxTree) -> None:
        self.tree = tree
        self._functions: dict[tuple[str, int], Any] = {}
        self._loops: dict[Any, list[ast.While]] = {}
        for node, scope in tree.scopes.opened_by.items():
            if isinstance(node, DEFS):
                self._functions[scope.function_name, [*node.decorator_list, node][0].lineno] = node
        for node in tree.nodes:
            if type(node) is ast.While and _header_line_starts_a_turn(node):
                self._loops.setdefault(tree.scopes.of[node].node, []).append(node)

    def definition(self, code: CodeType) -> Any:
        """The `def` or the module that has this code's name and first line, or None."""
        is_module = code.co_name == "<module>"
        return self.tree.root if is_module else self._functions.get((code.co_name, code.co_firstlineno))

    def loops_around(self, code: CodeType, line: int) -> list[ast.While]:
        return [loop for loop in self._loops.get(self.definition(code), ()) if holds(loop, line)]

    def compiles_to(self, node: Any, code: CodeType) -> bool:
        """Whether `code` is what Python makes of the function or module around `node`.

        A program can run other code under its own file's name. A notebook, and a file under `keep_going`, are
        compiled one statement at a time.
        """
        statement = [node, *self.tree.ancestors(node)][-2]
        for module in (self.tree.root, ast.Module([statement], [])):
            with warnings.catch_warnings(action="ignore"):
                compiled = [
                    compile(module, code.co_filename, "exec", code.co_flags & _FUTURE_ANNOTATIONS, True)
                ]
            for one in compiled:
                compiled += [inner for inner in one.co_consts if type(inner) is CodeType]
            if code in compiled:
                return True
        return False


def holds(loop: ast.While, line: int) -> bool:
    """Whether the line is in the loop's condition or body."""
    return loop.lineno <= line <= (loop.body[-1].end_lineno or 0)


def is_empty(loop: ast.While, line: int) -> bool:
    """Whether the loop is a line such as `while True: pass`, for whose turns Python 3.11 traces nothing."""
    kinds = {type(node) for part in (loop.test, *loop.body) for node in walk(part)}
    return loop.lineno == line == loop.body[-1].end_lineno and kinds <= _DO_NOTHING


def _header_line_starts_a_turn(loop: ast.While) -> bool:
    """Whether a program that comes to the line of this `while` is as good as about to test the condition.

    If the condition or the body shares that line and others, some of the condition may have been evaluated
    already. That does no harm if evaluating it changes nothing.
    """
    is_apart = loop.lineno == loop.test.end_lineno and loop.lineno < loop.body[0].lineno
    if loop.body[0].lineno == loop.lineno != loop.body[-1].end_lineno:
        return False
    header = [loop.test, *(part for part in loop.body if part.lineno == loop.lineno)]
    if any(isinstance(node, _REPEAT_A_LINE) for part in header for node in walk(part)):
        return False
    return is_apart or not any(map(_may_have_an_effect, walk(loop.test)))


def _may_have_an_effect(node: Any) -> bool:
    return type(node) is ast.NamedExpr or (type(node) is ast.Call and getattr(node.func, "id", "") != "len")
