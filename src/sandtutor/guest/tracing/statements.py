"""Finds which lines make up one statement, since Python reports each of a statement's lines as it goes."""

from __future__ import annotations

import _ast as ast

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import children, walk

__builtins__ = BUILTINS

_PARTS = (ast.stmt, ast.ExceptHandler, ast.match_case)


class Statements:
    """The statements of one file. Of a compound statement, only the header counts."""

    def __init__(self, source: bytes) -> None:
        self._first: dict[int, int] = {}
        self._last: dict[int, int] = {}
        self.one_line_loops: set[int] = set()  # Each turn of these comes back to the same statement.
        spans = []
        for node in walk(compile(source, "", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)):
            if isinstance(node, _PARTS):
                spans.append(span := _span(node))
                if isinstance(node, ast.For | ast.While) and node.body[0].lineno <= span[1]:
                    self.one_line_loops.add(span[0])
        for start, last in sorted(spans):
            first = self.first_line(start)  # As in `if x: print(`, statements may share a line.
            self._first.update(dict.fromkeys(range(first, last + 1), first))
            self._last[first] = max(last, self.last_line(first))

    def first_line(self, line: int) -> int:
        return self._first.get(line, line)

    def last_line(self, first: int) -> int:
        return self._last.get(first, first)


def _span(statement: ast.stmt | ast.ExceptHandler | ast.match_case) -> tuple[int, int]:
    """The first and last line of a statement, with its decorators and without the statements inside it."""
    own = [child for child in children(statement) if not isinstance(child, _PARTS)]
    placed = [node for child in own for node in walk(child) if hasattr(node, "lineno")]
    is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
    starts = [getattr(node, "lineno", 1 << 30) for node in (statement, *placed)]
    ends = [getattr(node, "end_lineno", 0) for node in (placed if is_compound else [statement])]
    return min(starts), max(getattr(statement, "lineno", 0), *ends, 0)
