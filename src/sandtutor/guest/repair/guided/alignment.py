"""Pairs the statements of a learner's function with those of a right answer, with the fewest changes."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from .. import queries
from ..editing import EditableSource, FunctionOrModule
from .text import first_line

Block = tuple[Any, ...]
_EXITS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
_HEADED = (ast.If, ast.While, ast.For)
_TOKEN = re.compile(r"\w+|[^\w\s(),]+")
_MAX_WRAPPED = 3
_COST = attrgetter("cost")
_OPPOSITES = (
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
)
_OPPOSITE: dict[type, type] = {one: other for pair in _OPPOSITES for one, other in (pair, pair[::-1])}


class Change(NamedTuple):
    """One difference, between the learner's statements `old` and the answer's statements `new`.

    replace         `old` becomes `new`. For a loop or a branch, that is only its first line
    before, after   `new` is inserted before or after `old`
    else            the `if` in `old` gets `new` as its `else`
    branch          the `if` in `old` gets another branch in front of it
    wrap            `old` goes inside the loop or branch in `new`
    delete          `old` is removed. For an `if`, that is only its first branch
    unwrap          the `if` in `old` is always taken
    filter          the comprehension that goes through the expression `old` gets the condition `new`
    """

    verb: str
    old: Block
    new: Block = ()


class _Script:
    """Changes in source order, with a cost of about 1 for each statement."""

    __slots__ = ("changes", "cost")

    def __init__(self, cost: float = 0, changes: tuple[Change, ...] = ()) -> None:
        self.cost, self.changes = cost, changes

    def then(self, other: _Script) -> _Script:
        return _Script(self.cost + other.cost, self.changes + other.changes)


def align(source: EditableSource, scope: FunctionOrModule, block: list[ast.stmt]) -> tuple[Change, ...]:
    """The changes that turn the body of `scope` into `block`."""
    return _Aligner(source).inside(scope.body, block).changes


def words(line: str) -> frozenset[str]:
    return frozenset(_TOKEN.findall(line))


def exits(statement: ast.If) -> bool:
    """Whether the code after this `if` runs only if its first branch is not taken."""
    return queries.always_exits(statement.body, _EXITS)


def negated(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [operator], rights):
            return ast.Compare(left, [_OPPOSITE[type(operator)]()], rights)
    return ast.UnaryOp(ast.Not(), test)


def flattened(block: list[ast.stmt] | Block) -> Block:
    """An answer's statements, with each `else` that follows a `return` written as plain statements."""
    found: list[ast.stmt] = []
    for one in queries.steps(block):
        if isinstance(one, ast.If) and one.orelse and exits(one):
            found += [ast.If(one.test, one.body, []), *flattened(one.orelse)]
        else:
            found.append(one)
    return tuple(found)


class _Aligner:
    """A tree edit distance over statements, by dynamic programming."""

    def __init__(self, source: EditableSource) -> None:
        self._source = source
        self._best = functools.cache(self._search)
        self._flat = functools.cache(flattened)
        self._line = functools.cache(lambda statement: (line := first_line(statement), words(line)))
        self._deletion = functools.cache(_deletion)
        self._turned = functools.cache(lambda test, body: ast.If(negated(test), list(body), []))

    def inside(self, olds: list[ast.stmt], news: list[ast.stmt] | Block) -> _Script:
        return self._best(tuple(queries.steps(olds)), self._flat(tuple(news)), olds[-1])

    def _search(self, olds: Block, news: Block, last: ast.stmt) -> _Script:
        """The cheapest script for the rest of two blocks. What is left over is inserted after `last`."""
        if not olds:
            return _Script(queries.size(news), tuple(Change("after", (last,), (one,)) for one in news))
        return min(self._options(olds, news), key=_COST)

    def _options(self, olds: Block, news: Block) -> Iterator[_Script]:
        old, source = olds[0], self._source
        deletion, others = self._deletion(old)
        yield deletion.then(self._best(others + olds[1:], news, old))
        if not news:
            return
        new = news[0]
        if not source.is_elif(old):
            yield _script(queries.size_of(new), "before", old, new).then(self._best(olds, news[1:], old))
        if isinstance(old, ast.If) and isinstance(new, ast.If):
            yield from self._branches(olds, news, others)
        elif (isinstance(old, _HEADED) and isinstance(new, _HEADED)) or type(old) is type(new) is ast.With:
            if ast.If not in (type(old), type(new)) or ast.While in (type(old), type(new)):
                yield self._paired(old, new).then(self._best(olds[1:], news[1:], old))
        elif type(old) is type(new) is ast.Try:
            yield self.inside(old.body, new.body).then(self._best(olds[1:], news[1:], old))
        elif not hasattr(old, "body") and not hasattr(new, "body"):
            yield self._replacement(old, new).then(self._best(olds[1:], news[1:], old))
        if isinstance(new, _HEADED) and not new.orelse and not source.is_elif(old):
            for count in range(1, min(len(olds), len(new.body), _MAX_WRAPPED) + 1):
                if source.block(olds[count - 1]) is source.block(old):
                    wrap = _Script(1.2, (Change("wrap", olds[:count], (new,)),))
                    inner = self.inside([*olds[:count]], new.body)
                    yield wrap.then(inner).then(self._best(olds[count:], news[1:], olds[count - 1]))
        if isinstance(old, ast.If) and not others:
            yield _script(1.1, "unwrap", old).then(
                self._best((*queries.steps(old.body), *olds[1:]), news, old)
            )

    def _branches(self, olds: Block, news: Block, others: Block) -> Iterator[_Script]:
        """The ways to pair two `if` statements. An `else` after a `return` is the same as none."""
        old, new = olds[0], news[0]
        theirs, is_last = self._flat(tuple(new.orelse)), exits(new)
        if theirs or is_last:
            branch = _script(queries.size_of(new) - queries.size(new.orelse), "branch", old, new)
            yield branch.then(self._best(olds, theirs + news[1:], old))
        forms = [(new, theirs, news[1:])]
        if theirs:
            forms.append((self._turned(new.test, theirs), self._flat(tuple(new.body)), news[1:]))
        elif is_last and len(news) == 2 and isinstance(news[1], _EXITS):
            forms.append((self._turned(new.test, news[1:]), (), self._flat(tuple(new.body))))
        for form, orelse, rest in forms:
            paired = self._paired(old, form)
            if exits(form) or exits(old):
                yield paired.then(self._best(others + olds[1:], orelse + rest, old))
            if old.orelse:
                paired = paired.then(self.inside(old.orelse, orelse))
            elif orelse:
                paired = paired.then(_Script(queries.size(orelse), (Change("else", (old,), orelse),)))
            yield paired.then(self._best(olds[1:], rest, old))

    def _paired(self, old: Any, new: Any) -> _Script:
        return self._replacement(old, new).then(self.inside(old.body, new.body))

    def _replacement(self, old: ast.stmt, new: ast.stmt) -> _Script:
        (line, own), (other, theirs) = self._line(old), self._line(new)
        if line == other:
            return _Script()
        shared = len(own & theirs) / len(own | theirs)
        return _script(1.3 - shared + 0.3 * (type(old) is not type(new)), "replace", old, new)


def _deletion(old: ast.stmt) -> tuple[_Script, Block]:
    """The script that deletes a statement, and the statements of its `else`, which are left."""
    others = tuple(queries.steps(old.orelse)) if isinstance(old, ast.If) else ()
    return _script(queries.size_of(old) - queries.size(others), "delete", old), others


def _script(cost: float, verb: str, old: ast.stmt, *new: ast.stmt) -> _Script:
    return _Script(cost, (Change(verb, (old,), new),))
