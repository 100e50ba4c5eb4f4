"""Proposes edits that move a learner's code towards right answers to the same exercise.

Each function, and the code outside functions, is compared with the one of that name in the nearest answers:

answers       finds those, and `reshaping` gives them the learner's form of loop and branch
variables     renames an answer's variables to the learner's
alignment     pairs the statements of the two, and lists the changes between them
changes       makes an Edit of each change, and `kinds` names the mistake that it undoes
borrowing     tries the answers' statements in other places too
text          remembers the source text of nodes

The edits hold code from the answers, so this must run in a cell where no learner's code does.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from .. import queries
from ..editing import Edit, EditableSource, FunctionOrModule
from . import alignment, borrowing, changes, reshaping, variables
from .answers import Answer, nearest, parse, scopes

_MAX_STATEMENTS = 80  # In one function. Alignment takes time with the square of this.
_MAX_PAIRS = 12_000  # Pairs of statements to align for one function, over all answers.
_MANY_VOTES = 3


class Guidance:
    """The edits that right answers suggest for one file.

    `routes` has a list of edits for each answer, which together turn one function into that answer's.
    """

    def __init__(self, source: EditableSource, texts: list[str], functions: list[str]) -> None:
        """`functions` names those that are to be repaired, where "<module>" is the code outside them."""
        self._source = source
        self._votes: Counter[object] = Counter()
        self._edits: dict[object, Edit] = {}
        self.routes: list[list[Edit]] = []
        answers, own = [*filter(None, map(parse, texts))], scopes(source.root)
        for name, scope in own.items():
            if (
                name.rpartition(".")[2] in functions
                and scope.body
                and queries.size(scope.body) <= _MAX_STATEMENTS
            ):
                self._compare(scope, nearest(answers, name, own))
        for name in (name for name in functions if name not in queries.bound(source, source.root)):
            for answer in answers:
                self._add_route(changes.definition(source, answer, name))

    @property
    def edits(self) -> list[Edit]:
        """Every distinct edit. One that several answers suggest costs less."""
        return [
            edit._replace(cost=edit.cost - (self._votes[key] >= _MANY_VOTES), is_guided=True)
            for key, edit in self._edits.items()
        ]

    def _compare(self, scope: FunctionOrModule, others: list[tuple[Answer, FunctionOrModule]]) -> None:
        source, pairs = self._source, 0
        statements = borrowing.StatementPool(source, scope)
        for answer, other in _as_the_learner_would(source, scope, others):
            maker = changes.EditMaker(source, scope, answer)
            if isinstance(scope, ast.FunctionDef) and queries.is_unwritten(scope):
                self._add_route(maker.whole_body(other))
                continue
            found = alignment.align(source, scope, other.body)
            self._add_route([*maker.signature(other), *maker.edits(found)])
            for edit in maker.parts(found):
                self._add(edit)
            statements.add(maker, other)
            if (pairs := pairs + queries.size(scope.body) * queries.size(other.body)) > _MAX_PAIRS:
                break
        for edit in statements.edits():
            self._edits.setdefault(edit.patches, edit)

    def _add_route(self, edits: list[Edit]) -> None:
        if edits and (route := [*map(self._add, edits)]) not in self.routes:
            self.routes.append(route)

    def _add(self, edit: Edit) -> Edit:
        self._votes[edit.patches] += 1
        return self._edits.setdefault(edit.patches, edit)


def _as_the_learner_would(
    source: EditableSource, scope: FunctionOrModule, others: list[tuple[Answer, FunctionOrModule]]
) -> Iterator[tuple[Answer, FunctionOrModule]]:
    """Each answer's function in the learner's style and names. Less likely choices of names come last."""
    own = variables.Variables(scope, source.root)
    later = []
    for answer, original in others:
        other = reshaping.like(scope, original)
        theirs = variables.Variables(other, answer.root)
        first, *rest = variables.mappings(own, theirs)
        theirs.rename(first)
        yield answer, other
        later += [(answer, other, theirs, mapping) for mapping in rest]
    for answer, other, theirs, mapping in later:
        theirs.rename(mapping)
        yield answer, other
