"""Reads right answers, and finds in them the functions that are most like a learner's."""

from __future__ import annotations

import ast
import functools
from collections import Counter

from .. import queries
from ..editing import Function, FunctionOrModule
from .text import label

_MAX_NEAREST = 24


class Answer:
    """One file of a right answer. `needs` has, by name, the top-level imports and constants that it makes."""

    def __init__(self, root: ast.Module) -> None:
        self.root, self.scopes = root, scopes(root)
        self.needs: dict[str, str] = {}
        for statement in root.body:
            match statement:
                case ast.Import(names) | ast.ImportFrom(module=str(), names=names):
                    self.needs |= {one.asname or one.name: ast.unparse(statement) for one in names}
                case ast.Assign([ast.Name(name)], value) if name.isupper() and not queries.names_read(value):
                    self.needs[name] = ast.unparse(statement)


@functools.cache
def parse(text: str) -> Answer | None:
    """None if it is not plain Python, as a notebook with magics is not."""
    try:
        return Answer(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError):
        return None


def scopes(root: ast.Module) -> dict[str, FunctionOrModule]:
    """The module as "<module>", and each function or method by its dotted name."""
    found: dict[str, FunctionOrModule] = {"<module>": root}
    pending: list[tuple[str, ast.AST]] = [("", root)]
    for prefix, outer in pending:
        for node in queries.own_nodes(outer):
            if isinstance(node, Function):
                found[prefix + node.name] = node
            if isinstance(node, Function | ast.ClassDef):
                pending.append((f"{prefix}{node.name}.", node))
    return found


def nearest(
    answers: list[Answer], name: str, own: dict[str, FunctionOrModule]
) -> list[tuple[Answer, FunctionOrModule]]:
    """The answers' functions that stand for the learner's function `name`, the most similar first.

    If an answer has none of that name, any of its functions that the learner lacks may be the one. A program
    may also have its code in `main` where the other has it at the top level.
    """
    shape = _shape(own[name])
    distinct: dict[object, tuple[float, Answer, FunctionOrModule]] = {}
    for answer in answers:
        spare = [other for key, other in answer.scopes.items() if key not in own or key == "<module>"]
        for other in [answer.scopes[name]] if name in answer.scopes and name != "<module>" else spare:
            if queries.steps(other.body):
                theirs = _shape(other)
                distinct.setdefault(frozenset(theirs.items()), (similarity(shape, theirs), answer, other))
    best = sorted(distinct.values(), key=lambda found: -found[0])[:_MAX_NEAREST]
    return [(answer, other) for _, answer, other in best]


def similarity(first: Counter[str], second: Counter[str]) -> float:
    """From 0 for nothing in common, to 1 for equal counts."""
    shared = sum(min(count, second[key]) for key, count in first.items() if key in second)
    return shared / (first.total() + second.total() - shared or 1)


def _shape(scope: FunctionOrModule) -> Counter[str]:
    return Counter(map(label, queries.own_nodes(scope)))
