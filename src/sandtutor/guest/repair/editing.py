"""Edits to a learner's file, and the methods that build them as patches of its text."""

from __future__ import annotations

import ast
import itertools
import re
from typing import NamedTuple

from ..syntax_tree.nodes import DEFS, walk
from ..syntax_tree.tree import SyntaxTree

Patch = tuple[int, int, str]  # The start and end offsets of some text, and what replaces it.
Function = ast.FunctionDef | ast.AsyncFunctionDef
Code = ast.expr | ast.stmt
FunctionOrModule = Function | ast.Module
Loop = ast.For | ast.While
ANYWHERE = -1

_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.Dict, ast.ListComp)


class Edit(NamedTuple):
    """One candidate fix: its patches, and what the tutor needs in order to rank and describe it.

    `kind` names the mistake. `part` and `name` quote the learner's own code at `line`, never the fix. `cost`
    is low for a mistake that people often make. The edit can affect only a test that runs the line `needs`,
    where 0 stands for any line of the function and ANYWHERE for any test. `also` lists other lines with the
    same mistake. `size` counts the statements that it adds or removes, and is 0 if it changes its own line.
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
    size: int = 0
    is_guided: bool = False  # A right answer suggested it.
    uses: tuple[str, ...] = ()  # The learner's variables that the new code reads, for a guided edit.


def patch_order(patch: Patch) -> tuple[int, int, int]:
    """A sort key by position. Of lines that are inserted at one place, the most indented come first."""
    start, end, new = patch
    return start, end, len(new.lstrip()) - len(new)


class EditableSource(SyntaxTree):
    """A learner's file, with the methods that the rules in `edits` use to make patches and edits.

    `editable` holds the nodes that the rules look at, breadth first. `functions` are the top-level `def`s.
    """

    def __init__(self, file: str, text: str) -> None:
        super().__init__(file, ast.parse(text), text)
        # Before Python 3.12, what is inside an f-string has no exact position.
        self.editable = dict.fromkeys(walk(self.root, opaque=(ast.JoinedStr,)))
        self.functions = [node for node in self.root.body if isinstance(node, Function)]

    def as_operand(self, node: ast.expr) -> str:
        """The node's text, in brackets if it needs them next to an operator."""
        return self.text_of(node) if isinstance(node, _ATOMS) else f"({self.text_of(node)})"

    def outer_nodes(self, node: ast.AST) -> list[ast.AST]:
        """The nodes that contain `node`, innermost first, but only those inside its function."""
        return [*itertools.takewhile(lambda outer: not isinstance(outer, Function), self.ancestors(node))]

    def function_around(self, node: ast.AST) -> FunctionOrModule:
        """The `def` that `node` is written in, or else the module."""
        found: FunctionOrModule = self.enclosing(node, DEFS)
        return found

    def for_loops_around(self, node: ast.AST) -> list[ast.For | ast.comprehension]:
        """The `for` statements and the clauses of comprehensions that `node` is part of."""
        loops = (loop for outer in self.outer_nodes(node) for loop in getattr(outer, "generators", [outer]))
        return [loop for loop in loops if isinstance(loop, ast.For | ast.comprehension)]

    def loop_around(self, node: ast.AST) -> Loop | None:
        """The innermost loop that has `node` in its body. A loop's `else` does not count."""
        for inner, outer in itertools.pairwise([node, *self.outer_nodes(node)]):
            if isinstance(outer, Loop) and inner in outer.body:
                return outer
        return None

    def is_elif(self, node: ast.AST) -> bool:
        return isinstance(node, ast.If) and self.text.startswith("elif", self.start(node))

    def indent(self, statement: ast.stmt) -> str:
        """The text in front of a statement.

        If the statement shares its line with another, that is not just spaces, and an edit that uses it fails
        to compile.
        """
        return self.text[self.line_start(statement.lineno) : self.start(statement)]

    def replace(self, node: Code, new: str) -> Patch:
        return self.start(node), self.end(node), new

    def exchange(self, first: ast.expr, second: ast.expr) -> tuple[Patch, Patch]:
        return self.replace(first, self.text_of(second)), self.replace(second, self.text_of(first))

    def replace_operator(self, left: ast.expr, right: ast.expr, new: str) -> Patch:
        """Replace the operator between two operands, whatever brackets surround them."""
        start = self.end(left)
        gap = self.text[start : self.start(right)]
        found = re.search(r"[^\s()\\](?:[^()\n]*[^\s()\\])?", gap)
        return (start + found.start(), start + found.end(), f" {new} ") if found else (start, start, "?")

    def insert_before(self, statement: ast.stmt, *lines: str) -> Patch:
        at, indent = self.line_start(statement.lineno), self.indent(statement)
        return at, at, "".join(f"{indent}{line}\n" for line in lines)

    def insert_after(self, statement: ast.stmt, *lines: str) -> Patch:
        at, indent = self.line_start((statement.end_lineno or 0) + 1) - 1, self.indent(statement)
        return at, at, "".join(f"\n{indent}{line}" for line in lines)

    def dedented(self, statements: list[ast.stmt]) -> list[str]:
        """The lines of these statements without their indentation, to be inserted elsewhere."""
        first, last = statements[0], statements[-1]
        lines = self.text[self.start(first) : self.end(last)].split("\n")
        return [line.removeprefix(self.indent(first)) for line in lines]

    def indent_like(self, statements: list[ast.stmt], model: ast.stmt) -> tuple[Patch, ...]:
        """Give the statements the indentation of `model`. Their code stays free for other edits."""
        old, new = self.indent(statements[0]), self.indent(model)
        starts = map(self.line_start, range(statements[0].lineno, (statements[-1].end_lineno or 0) + 1))
        return tuple((at, at + len(old), new) for at in starts if self.text.startswith(old, at))

    def remove(self, statements: list[ast.stmt]) -> Patch:
        """Replace statements with `pass`, so that later lines keep their numbers."""
        start, end = self.start(statements[0]), self.end(statements[-1])
        return start, end, "pass" + "\n" * self.text.count("\n", start, end)

    def edit(
        self, kind: str, node: Code, cost: int, *patches: Patch, name: str = "", runs: bool = True
    ) -> Edit:
        """Make an Edit that points the learner to `node`.

        Pass `runs=False` if the mistake can fail a test that never runs the line of `node`.
        """
        scope = node if isinstance(node, Function) else self.function_around(node)
        function = scope.name if isinstance(scope, Function) else "<module>"
        statement = self.statement(node)
        needs = statement.lineno if runs and not isinstance(statement, Function) else 0
        part = self.text_of(node).partition("\n")[0][:100]
        size = int(all(start == end and "\n" in new for start, end, new in patches))
        ordered = tuple(sorted(patches, key=patch_order))
        return Edit(kind, self.file, node.lineno, function, part, name, cost, needs, (), ordered, size)

    def rewrite(
        self, kind: str, node: Code, cost: int, new: str, name: str = "", *, only: Code | None = None
    ) -> Edit:
        """Make an Edit that points to `node`, and replaces it, or `only` that part of it, with `new`."""
        return self.edit(kind, node, cost, self.replace(only or node, new), name=name)
