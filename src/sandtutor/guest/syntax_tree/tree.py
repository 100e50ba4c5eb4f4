"""One parsed file, with what Python's nodes do not tell: their parents, their source text, their scopes."""

from __future__ import annotations

import _ast as ast
from itertools import accumulate

from ..original_builtins import BUILTINS
from .nodes import children
from .scopes import Binding, ScopeAnalysis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__builtins__ = BUILTINS


class SyntaxTree:
    """Wraps `root`, the module that was parsed from `text`. Only offsets and source text need the `text`.

    `parents` has every node but the root, depth first, and `nodes` is its keys.
    """

    def __init__(self, file: str, root: Any, text: str = "") -> None:
        self.file, self.root, self.text = file, root, text
        self.lines = text.split("\n")
        self._line_starts = [*accumulate((len(line) + 1 for line in self.lines), initial=0)]
        self.parents: dict[Any, Any] = {}
        pending: list[tuple[ast.AST, ast.AST]] = [(child, root) for child in reversed(children(root))]
        while pending:
            node, parent = pending.pop()
            self.parents[node] = parent
            for child in reversed(children(node)):
                pending.append((child, node))
        self.nodes = self.parents.keys()
        self.scopes = ScopeAnalysis(root, self.parents)

    def parent(self, node: ast.AST | None) -> Any:
        return self.parents.get(node)

    def ancestors(self, node: Any) -> Iterator[Any]:
        """The nodes that contain `node`, innermost first."""
        while node := self.parents.get(node):
            yield node

    def enclosing(self, node: ast.AST, kinds: tuple[type, ...]) -> Any:
        """The innermost ancestor of one of these classes, or else the module."""
        return next((outer for outer in self.ancestors(node) if isinstance(outer, kinds)), self.root)

    def statement(self, node: ast.AST) -> Any:
        """`node` if it is a statement, or else the one that it is part of."""
        return node if isinstance(node, ast.stmt) else self.enclosing(node, (ast.stmt,))

    def block(self, statement: ast.AST) -> list[ast.stmt]:
        """The list of statements that `statement` is one of."""
        blocks = (getattr(self.parent(statement), field, []) for field in ("body", "orelse", "finalbody"))
        return next((block for block in blocks if statement in block), [])

    def bindings_of(self, use: ast.Name) -> list[Binding]:
        """The places that set or delete the variable that `use` refers to, in source order."""
        return self.scopes.of[use].look_up(use.id)

    def line_start(self, line: int) -> int:
        """The offset in `text` at which this line starts."""
        return self._line_starts[line - 1]

    def start(self, node: Any) -> int:
        """The offset in `text` of the node's first character."""
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        """The offset in `text` just after the node's last character."""
        return self._offset(node.end_lineno, node.end_col_offset)

    def text_of(self, node: ast.AST) -> str:
        return self.text[self.start(node) : self.end(node)]

    def _offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        if not text.isascii():  # A node's columns count UTF-8 bytes.
            column = len(text.encode()[:column].decode(errors="ignore"))
        return self._line_starts[line - 1] + column

    def node_at(self, position: tuple[int | None, ...]) -> Any:
        """The innermost node at a position from a code object's `co_positions`, or None."""
        line, end_line, column, end_column = position
        ending_there = [
            node
            for node in self.nodes
            if getattr(node, "end_lineno", 0) == end_line and node.end_col_offset == end_column
        ]
        exact = [node for node in ending_there if (node.lineno, node.col_offset) == (line, column)]
        # For an attribute or method on a later line than its object, Python's position starts at the name.
        dotted = [node for node in ending_there if isinstance(getattr(node, "func", node), ast.Attribute)]
        return max(reversed(exact or dotted), key=lambda node: len([*self.ancestors(node)]), default=None)
