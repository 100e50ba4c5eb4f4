"""Tries the statements of right answers in every place of a learner's function where they might fit.

Alignment finds where a statement belongs only if the two programs are alike. This covers the others.
"""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ...syntax_tree.nodes import COMPREHENSIONS, walk
from .. import queries
from ..editing import Edit, EditableSource, FunctionOrModule
from .alignment import Change, negated
from .changes import EditMaker
from .text import first_line, unparse
from .variables import FRESH

_MAX_EDITS, _MAX_OPERANDS = 450, 3
_UNSPLIT = (ast.Try, ast.Match)  # Their first line means nothing by itself.
_TESTED = (ast.If, ast.While)
_UPDATES = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete)


class StatementPool:
    """The distinct statements of the answers, as text in the learner's names."""

    def __init__(self, source: EditableSource, scope: FunctionOrModule) -> None:
        self._source = source
        self._own = queries.steps(queries.find(scope, ast.stmt))
        self._locals = set(queries.assigned(source, scope)) - set(queries.parameters(scope))
        self._makers: dict[str, EditMaker] = {}
        self._votes: Counter[str] = Counter()
        self._holes: dict[str, str] = {}

    def add(self, maker: EditMaker, other: FunctionOrModule) -> None:
        """Take the text of each statement now, since the answer's variables may be renamed again."""
        for node in walk(other)[1:]:
            texts = []
            if isinstance(node, ast.comprehension):
                texts = [f"if {unparse(test)}: pass" for test in node.ifs]
            elif isinstance(node, ast.stmt) and queries.steps([node]) and not isinstance(node, _UNSPLIT):
                texts = [first_line(node) + ": pass" * hasattr(node, "body")]
                if isinstance(node, ast.If) and queries.is_guard(node):
                    texts.append(f"{first_line(node)}: {unparse(node.body[0])}")
            for text in texts:
                self._makers.setdefault(text, maker)
                self._votes[text] += 1

    def edits(self) -> Iterator[Edit]:
        """A limited number of edits, first those with a statement that many answers have."""
        found = (
            self._makers[text].edit(change)
            for text, _ in self._votes.most_common()
            for change in (*self._changes(text), *self._with_other_operands(text), *self._as_filter(text))
        )
        return (edit._replace(cost=edit.cost + 1) for edit in itertools.islice(found, _MAX_EDITS))

    def _with_other_operands(self, text: str) -> Iterator[Change]:
        """If a condition has one variable besides parameters, ask it of what the learner's asks about."""
        for old in (old for old in self._own if isinstance(old, ast.If) and self._hole(text)):
            parts = (part for part in walk(old.test) if isinstance(part, ast.Name | ast.Subscript))
            operands = dict.fromkeys(
                unparse(part) for part in parts if queries.names_read(part) & self._locals
            )
            for test in self._asked_of(text, operands):
                if unparse(test) != unparse(old.test):
                    yield Change("replace", (old,), (ast.If(test, [], []),))

    def _as_filter(self, text: str) -> Iterator[Change]:
        """Likewise, ask it of the items of a comprehension that keeps them all."""
        for old in (old for old in self._own if not hasattr(old, "body") and self._hole(text)):
            for clause in (one for one in walk(old) if isinstance(one, ast.comprehension) and not one.ifs):
                for test in self._asked_of(text, queries.loop_variables(clause)):
                    yield Change("filter", (clause.iter,), (test,))

    def _hole(self, text: str) -> str:
        """The only variable of a condition that is not a parameter, or else ""."""
        if text not in self._holes:
            new = ast.parse(text).body[0]
            names = _free_names(new) if isinstance(new, ast.If) and not queries.is_guard(new) else ()
            holes = [name for name in names if name in self._locals or name.startswith(FRESH)]
            self._holes[text] = holes[0] if len(holes) == 1 else ""
        return self._holes[text]

    def _asked_of(self, text: str, operands: Iterable[str]) -> Iterator[ast.expr]:
        """The condition and its opposite, with each of the first few operands in place of its variable."""
        for operand in itertools.islice(operands, _MAX_OPERANDS):
            filled: Any = ast.parse(text).body[0]
            for node in _free_uses(filled):
                if node.id == self._hole(text) and isinstance(node.ctx, ast.Load):
                    node.id = operand
            test = ast.parse(unparse(filled.test), mode="eval").body
            yield from (test, negated(test))

    def _changes(self, text: str) -> Iterator[Change]:
        """Put a statement in each place that suits its kind, if the learner has all of its variables."""
        new = ast.parse(text).body[0]
        if any(name.startswith(FRESH) for name in _free_names(new)):
            return
        source, line = self._source, first_line(new)
        is_guard = queries.is_guard(new)
        is_known = any(first_line(old) == line for old in self._own)
        for old in self._own:
            if is_guard or (isinstance(new, _UPDATES) and not is_known):
                if not source.is_elif(old):
                    yield Change("before", (old,), (new,))
                if old is source.block(old)[-1] and isinstance(old, _UPDATES):
                    yield Change("after", (old,), (new,))
            if is_guard or first_line(old) == line:
                continue
            if type(old) is type(new) or (isinstance(old, _UPDATES) and isinstance(new, _UPDATES)):
                yield Change("replace", (old,), (new,))
            if isinstance(new, ast.If) and not is_known:
                yield from self._with_condition(old, new.test)

    def _with_condition(self, old: ast.stmt, test: ast.expr) -> Iterator[Change]:
        """Add a condition to one of the learner's, or put a step of a loop under it."""
        if isinstance(old, _TESTED):
            for word, parts in ((ast.And(), [old.test, test]), (ast.Or(), [test, old.test])):
                yield Change("replace", (old,), (type(old)(ast.BoolOp(word, parts), [], []),))
            yield Change("replace", (old,), (type(old)(negated(test), [], []),))
        elif isinstance(old, _UPDATES) and self._source.loop_around(old):
            for one in (test, negated(test)):
                yield Change("wrap", (old,), (ast.If(one, [], []),))


def _free_uses(statement: ast.stmt) -> list[ast.Name]:
    """The names in a statement, without those that a comprehension in it makes for itself."""
    nodes = walk(statement)
    inner = set()
    for outer in (node for node in nodes if isinstance(node, COMPREHENSIONS)):
        own = {name for one in outer.generators for name in queries.loop_variables(one)}
        inner |= {node for node in walk(outer) if isinstance(node, ast.Name) and node.id in own}
    return [node for node in nodes if isinstance(node, ast.Name) and node not in inner]


def _free_names(statement: ast.stmt) -> set[str]:
    return {node.id for node in _free_uses(statement)}
