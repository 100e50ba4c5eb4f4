"""Reads the source of the assertion that failed, to tell where each of its values came from.

Tests put the expected value on either side, and often compare something that they worked out from the
learner's answer. What is found here only words the failure, and never decides a verdict.
"""

from __future__ import annotations

import ast
import enum
import re
from collections.abc import Container, Iterator
from types import CodeType
from typing import Any, NamedTuple

from ...original_builtins import BUILTINS
from ...syntax_tree.nodes import COMPREHENSIONS, FUNCTIONS, last_name
from .calls import Call

__builtins__ = BUILTINS

# Nothing of the learner's can come from these.
_PURE_BUILTINS = BUILTINS.keys() - {"open", "input", "eval", "exec", "globals", "locals", "__import__"}
_PURE_MODULES = (
    *("collections", "datetime", "decimal", "fractions", "functools", "itertools", "math", "operator"),
    *("pytest", "random", "re", "statistics", "string", "textwrap"),
)
_EXPECTED = re.compile(r"(?i)(?<![a-z])(expected|want(ed)?|correct)(?![a-z])")


class Rank(enum.IntEnum):
    """How sure it is that the test supplied a value, and not the learner's code. Later ones are surer."""

    FROM_CALLS = enum.auto()
    UNKNOWN = enum.auto()
    FROM_ARGUMENTS = enum.auto()
    OWN = enum.auto()
    LITERAL = enum.auto()


class Origin(NamedTuple):
    """Where a value in an assertion came from.

    `calls` are those of the learner's code that went into it, and `result_of` is the one whose result it
    is, unchanged.
    """

    text: str
    calls: list[Call]
    result_of: Call | None
    rank: Rank


class Assertion:
    """The statement at one line of a test file, in the function with this `code`.

    `parameters` are the names of that function which `parametrize` fills.
    """

    def __init__(
        self, source: bytes, code: CodeType, line: int, calls: list[Call], parameters: Container[str]
    ) -> None:
        self._module = ast.parse(source)
        self._code = code
        self._calls = calls
        self._parameters = parameters
        self._path = _statements_around(self._module, line)
        self.statement = self._path[-1] if self._path else ast.Pass()

    def checked(self, comparisons: int) -> list[ast.expr]:
        """The expressions that it checked. `comparisons` counts those that pytest saw it make."""
        match self.statement:
            case ast.Assert(ast.BoolOp(ast.And(), parts)) if 0 < comparisons <= len(parts):
                is_known = all(isinstance(part, ast.Compare) for part in parts)
                return _sides(parts[comparisons - 1]) if is_known else []
            case ast.Assert(test):
                return _sides(test)
            case ast.With(body=[*_, ast.Expr(value) | ast.Assign(value=value)]):
                return [value]
            case ast.Expr(ast.Call(func, args)) if last_name(func).startswith("assert"):
                return args[:2]
        return []

    def origin(self, node: ast.expr, value: Any = None) -> Origin:
        """Follow an expression back through the statements before it. `value` is what it gave."""
        wanted, calls, made_by = _names(node), self._calls_in(node), node
        given_to: list[Call] = []
        may_be_changed = False
        for statement, is_certain in self._earlier():
            bound, changed, source = _effect(statement)
            if not wanted & (bound | changed):
                continue
            if isinstance(made_by, ast.Name) and made_by.id in bound | changed:
                is_plain = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
                made_by = source if is_plain else ast.Constant(None)
            made = self._calls_in(source, every=not bound or isinstance(statement, ast.For))
            if isinstance(statement, ast.Expr) and self.last_call(source):
                # A test also works out what to expect from the arguments that it has passed.
                given_to += [call for call in made if call.used]
                may_be_changed |= bool(given_to and changed & _names(node))
                continue
            calls += made
            wanted = (wanted - bound if is_certain else wanted) | _names(source)
            if not is_certain:
                around = _statements_around(self._module, statement.lineno)
                wanted.update(*(_names(_effect(one)[2]) for one in around if one not in self._path))
        text = ast.unparse(node)
        if not _names(node) - {"pytest"}:
            rank = Rank.LITERAL
        elif calls:
            rank = Rank.FROM_CALLS
        elif _EXPECTED.search(text) or (self._are_own(wanted) and not may_be_changed):
            rank = Rank.FROM_ARGUMENTS if given_to else Rank.OWN
        else:
            rank = Rank.UNKNOWN
        return Origin(text, calls + given_to, self._result_of(made_by, value), rank)

    def last_call(self, node: ast.expr) -> Call | None:
        """The call of the learner's code that the expression is, if it is one."""
        call = max(self._calls_in(node), key=lambda call: call.number, default=None)
        if not call or not isinstance(node, ast.Call):
            return None
        is_alias = isinstance(node.func, ast.Name) and node.func.id not in BUILTINS
        return call if is_alias or last_name(node.func) == call.name else None

    def _result_of(self, node: ast.expr, value: Any) -> Call | None:
        is_passed_in = isinstance(node, ast.Name) and node.id not in self._parameters
        call = self._calls[-1] if is_passed_in and self._calls else self.last_call(node)
        return call if call and call.result == id(value) else None

    def _calls_in(self, node: ast.expr, *, every: bool = False) -> list[Call]:
        """The calls that an expression made when it last ran, or with `every` on all of its turns."""
        lines = range(getattr(node, "lineno", 0), (getattr(node, "end_lineno", 0) or 0) + 1)
        count = sum(isinstance(part, ast.Call) for part in ast.walk(node))
        calls = [call for call in self._calls if count and call.sites.get(self._code, (-1,))[0] in lines]
        if every or any(isinstance(part, COMPREHENSIONS) for part in ast.walk(node)):
            return calls
        names = {last_name(part.func) for part in ast.walk(node) if isinstance(part, ast.Call)}
        if names <= _PURE_BUILTINS | {"approx"}:
            calls = [call for call in calls if call.name in names]
        latest = {call.sites[self._code]: call for call in calls}
        return sorted(latest.values(), key=lambda call: call.number)[-count:]

    def _earlier(self) -> Iterator[tuple[ast.stmt, bool]]:
        """The earlier statements of its function, last first, and whether each is sure to have run."""
        scopes = [one for one in self._path if isinstance(one, FUNCTIONS)]
        inside = (
            one for one in ast.walk(scopes[-1] if scopes else self._module) if isinstance(one, ast.stmt)
        )
        before = [one for one in inside if one.lineno < getattr(self.statement, "lineno", 0)]
        for statement in sorted(before, key=lambda one: -one.lineno):
            around = _statements_around(self._module, statement.lineno)[:-1]
            yield statement, all(one in self._path or isinstance(one, ast.With | ast.Try) for one in around)

    def _are_own(self, names: set[str]) -> bool:
        """Whether all of these names, which the function does not assign, stand for the test's own values."""
        pending, seen = [*names], set(names)
        for name in pending:
            if name in self._code.co_varnames[: self._code.co_argcount]:
                if name not in self._parameters:
                    return False
                continue
            needs = _module_level(self._module, name)
            if needs is None and name not in _PURE_BUILTINS and name not in self._assigned():
                return False
            pending += (needs or set()) - seen
            seen |= needs or set()
        return True

    def _assigned(self) -> set[str]:
        return {name for statement, _ in self._earlier() for name in _effect(statement)[0]}


def _sides(test: ast.expr) -> list[ast.expr]:
    match test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return [left, right]
        case ast.UnaryOp(ast.Not(), operand):
            return [operand]
    return [test]


def _statements_around(node: ast.AST, line: int) -> list[ast.stmt]:
    """The statements that a line is part of, outermost first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.excepthandler) and child.lineno <= line <= (
            child.end_lineno or 0
        ):
            return [*([child] if isinstance(child, ast.stmt) else []), *_statements_around(child, line)]
    return []


def _names(node: ast.AST) -> set[str]:
    """The names that some code reads and does not bind itself."""
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
    bound = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    return {name.id for name in names} - {name.id for name in names if type(name.ctx) is ast.Store} - bound


def _effect(statement: ast.stmt) -> tuple[set[str], set[str], ast.expr]:
    """The names that a statement binds, those whose objects it may change, and the value that it uses."""
    match statement:
        case ast.Assign(targets, value):
            pass
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.For(target, value):
            targets = [target]
        case ast.With([ast.withitem(value, ast.expr() as target), *_]):
            targets = [target]
        case ast.AugAssign(target, _, value):
            return set(), {part.id for part in ast.walk(target) if isinstance(part, ast.Name)}, value
        case ast.Expr(ast.Call(func, args) as value) if not last_name(func).startswith(("assert", "print")):
            given = [*args, *([func.value] if isinstance(func, ast.Attribute) else [])]
            return set(), {one.id for one in given if isinstance(one, ast.Name)} - {"self"}, value
        case ast.If(value) | ast.While(value):
            return set(), set(), value
        case _:
            return set(), set(), ast.Constant(None)
    names = [part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
    bound = {name.id for name in names if type(name.ctx) is ast.Store}
    return bound, {name.id for name in names} - bound, value


def _module_level(module: ast.Module, name: str) -> set[str] | None:
    """The names that a global's value is made from, or None if that is not known or may be the learner's."""
    for statement in reversed(module.body):
        match statement:
            case ast.FunctionDef() if statement.name == name:
                return _names(statement)
            case ast.Assign() if name in _effect(statement)[0]:
                return _names(statement.value)
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    if (alias.asname or alias.name) == name:
                        return set() if getattr(statement, "module", alias.name) in _PURE_MODULES else None
    return None
