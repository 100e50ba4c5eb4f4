"""Tries the statements of right answers in every place of a learner's function where they might fit.

Alignment finds where a statement belongs only if the two programs are alike. This covers the others.
"""

from __future__ import annotations

import ast
import itertools
from collections import Counter
from collections.abc import Iterator

from ...syntax_tree.nodes import walk
from .. import queries
from ..editing import Edit, EditableSource, FunctionOrModule
from .alignment import Change, first_line, negated
from .changes import EditMaker
from .variables import FRESH

_MAX_EDITS = 400
_TESTED = (ast.If, ast.While)
_UPDATES = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete)


class StatementPool:
    """The distinct statements of the answers that use only variables which the learner has."""

    def __init__(self, source: EditableSource, scope: FunctionOrModule) -> None:
        self._source = source
        self._own = queries.steps(queries.find(scope, ast.stmt))
        self._makers: dict[str, EditMaker] = {}
        self._votes: Counter[str] = Counter()

    def add(self, maker: EditMaker, other: FunctionOrModule) -> None:
        """Take the text of each statement now, since the answer's variables may be renamed again."""
        for node in queries.steps([node for node in walk(other)[1:] if isinstance(node, ast.stmt)]):
            texts = [first_line(node) + ": pass" * hasattr(node, "body")]
            if queries.is_guard(node):
                texts.append(f"{first_line(node)}: {ast.unparse(node.body[0])}")
            for text in texts if not isinstance(node, ast.Try | ast.Match) else ():
                if FRESH not in text:
                    self._makers.setdefault(text, maker)
                    self._votes[text] += 1

    def edits(self) -> Iterator[Edit]:
        """A limited number of edits, first those with a statement that many answers have."""
        found = (
            self._makers[text].edit(change)
            for text, _ in self._votes.most_common()
            for change in self._changes(ast.parse(text).body[0])
        )
        return (edit._replace(cost=edit.cost + 1) for edit in itertools.islice(found, _MAX_EDITS))

    def _changes(self, new: ast.stmt) -> Iterator[Change]:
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
