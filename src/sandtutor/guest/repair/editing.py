"""One of the learner's files as a tree, and edits to it as patches of its text."""

from __future__ import annotations

import ast
import itertools
import re
from typing import NamedTuple

Patch = tuple[int, int, str]
Function = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.While
ANYWHERE = -1

_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.Dict, ast.ListComp)
_BLOCKS = ("body", "orelse", "finalbody")


class Edit(NamedTuple):
    """`part` and `name` are the learner's own words at `line`, never the new ones.

    A low `cost` marks a mistake that people often make. The edit can matter only to a test that runs the line
    `needs`; 0 stands for any line of the function, and ANYWHERE for any test. `also` are the lines of the
    same mistake made again.
    """

    kind: str
    file: str
    line: int
    function: str
    part: str
    name: str
    cost: int
    needs: int
    also: tuple[int, ...]
    patches: tuple[Patch, ...]


class EditableSource:
    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        self.tree = ast.parse(text)
        self.lines = text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]
        self.nodes: list[ast.AST] = [self.tree]
        self.parent: dict[ast.AST, ast.AST] = {}
        for node in self.nodes:
            if isinstance(node, ast.JoinedStr):
                continue  # Before Python 3.12, what is inside an f-string has no exact place.
            for child in ast.iter_child_nodes(node):
                if child._fields or isinstance(child, ast.stmt):
                    self.parent[child] = node
                    self.nodes.append(child)

    def _offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        return self._starts[line - 1] + (column if text.isascii() else len(text.encode()[:column].decode()))

    def start(self, node: ast.expr | ast.stmt) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: ast.expr | ast.stmt) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def line_start(self, line: int) -> int:
        return self._starts[line - 1]

    def of(self, node: ast.expr | ast.stmt) -> str:
        return self.text[self.start(node) : self.end(node)]

    def atom(self, node: ast.expr) -> str:
        """Its text, fit to stand beside any operator."""
        return self.of(node) if isinstance(node, _ATOMS) else f"({self.of(node)})"

    def around(self, node: ast.AST) -> list[ast.AST]:
        """What it lies in, innermost first, as far out as its function."""
        found = []
        while node in self.parent:
            node = self.parent[node]
            found.append(node)
            if isinstance(node, Function):
                break
        return found

    def scope(self, node: ast.AST) -> Function | ast.Module:
        outermost = [self.tree, *self.around(node)][-1]
        return outermost if isinstance(outermost, Function) else self.tree

    def loop_around(self, node: ast.AST) -> Loop | None:
        """A loop's `else` is not in it."""
        for inner, outer in itertools.pairwise([node, *self.around(node)]):
            if isinstance(outer, Loop) and inner in outer.body:
                return outer
        return None

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(one for one in (node, *self.around(node)) if isinstance(one, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        blocks = (getattr(self.parent[statement], field, ()) for field in _BLOCKS)
        return next(block for block in blocks if isinstance(block, list) and statement in block)

    def is_elif(self, node: ast.AST) -> bool:
        return isinstance(node, ast.If) and self.text.startswith("elif", self.start(node))

    def indent(self, statement: ast.stmt) -> str:
        """One that shares its line with another gets nonsense, and its edits then fail to compile."""
        return self.text[self.line_start(statement.lineno) : self.start(statement)]

    def swap(self, node: ast.expr | ast.stmt, new: str) -> Patch:
        return self.start(node), self.end(node), new

    def swap_sign(self, left: ast.expr, right: ast.expr, new: str) -> Patch:
        """The operator between two operands, whatever brackets stand around them."""
        start = self.end(left)
        gap = self.text[start : self.start(right)]
        found = re.search(r"[^\s()\\](?:[^()\n]*[^\s()\\])?", gap)
        return (start + found.start(), start + found.end(), f" {new} ") if found else (start, start, "?")

    def before(self, statement: ast.stmt, *lines: str) -> Patch:
        at, indent = self.line_start(statement.lineno), self.indent(statement)
        return at, at, "".join(f"{indent}{line}\n" for line in lines)

    def after(self, statement: ast.stmt, *lines: str) -> Patch:
        at, indent = self._starts[statement.end_lineno or statement.lineno] - 1, self.indent(statement)
        return at, at, "".join(f"\n{indent}{line}" for line in lines)

    def flush_left(self, statements: list[ast.stmt]) -> list[str]:
        """Their lines without their indentation, to be put somewhere else."""
        first, last = statements[0], statements[-1]
        lines = self.text[self.start(first) : self.end(last)].split("\n")
        return [line.removeprefix(self.indent(first)) for line in lines]

    def remove(self, statements: list[ast.stmt]) -> Patch:
        start, end = self.start(statements[0]), self.end(statements[-1])
        return start, end, "pass" + "\n" * self.text.count("\n", start, end)

    def edit(
        self,
        kind: str,
        node: ast.expr | ast.stmt,
        cost: int,
        *patches: Patch,
        name: str = "",
        runs: bool = True,
    ) -> Edit:
        """`node` is what the learner is pointed to. Unless it `runs`, it can fail a test that skips it."""
        scope = node if isinstance(node, Function) else self.scope(node)
        function = scope.name if isinstance(scope, Function) else "<module>"
        statement = self.statement(node)
        needs = statement.lineno if runs and not isinstance(statement, Function) else 0
        part = self.of(node).partition("\n")[0][:100]
        return Edit(
            kind, self.file, node.lineno, function, part, name, cost, needs, (), tuple(sorted(patches))
        )

    def rewrite(self, kind: str, node: ast.expr | ast.stmt, cost: int, new: str, name: str = "") -> Edit:
        return self.edit(kind, node, cost, self.swap(node, new), name=name)
