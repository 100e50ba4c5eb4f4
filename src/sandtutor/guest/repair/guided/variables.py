"""Decides which variable of a right answer plays the part of which variable of the learner's."""

from __future__ import annotations

import ast
import builtins
from collections import Counter, defaultdict

from ...syntax_tree.nodes import children, walk
from .. import queries
from ..editing import FunctionOrModule
from .answers import similarity
from .text import forget, label

FRESH = "_new_"  # The prefix of a variable that the learner's code has no counterpart of.
_SAME_NAME = 0.15
_CLOSE_CALL = 0.7  # A second choice is tried if it scores at least this share of the first.


class Variables:
    """The variables of one function, each with a count of the ways in which it is used.

    A name that is read and never set counts too: the learner may have left out the line that sets it.
    """

    def __init__(self, scope: FunctionOrModule, module: ast.Module) -> None:
        self.parameters = queries.parameters(scope)
        self.uses: dict[str, Counter[str]] = defaultdict(Counter, {one: Counter() for one in self.parameters})
        self._nodes: list[tuple[ast.Name | ast.arg, str]] = []
        nodes = [node for statement in queries.steps(scope.body) for node in walk(statement)]
        if not isinstance(scope, ast.Module):
            nodes += walk(scope.args)
        stored = {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
        stored |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        outside = {*vars(builtins), *_defined_in(module)} - stored
        for parent in nodes:
            if isinstance(parent, ast.arg):
                self._nodes.append((parent, parent.arg))
                self.uses[parent.arg].update(())
            parts = children(parent)
            for at, node in enumerate(parts):
                is_called = getattr(parent, "func", None) is node
                if (
                    isinstance(node, ast.Name)
                    and node.id not in outside
                    and (node.id in stored or not is_called)
                ):
                    self._nodes.append((node, node.id))
                    self.uses[node.id].update(_ways(parent, at, parts, self.parameters))
        self.unset = set(self.uses) - stored

    def rename(self, mapping: dict[str, str]) -> None:
        """Change the names in the tree. `mapping` is by the names that it had at first."""
        for node, name in self._nodes:
            setattr(node, "id" if isinstance(node, ast.Name) else "arg", mapping.get(name, name))
        forget()


def mappings(own: Variables, theirs: Variables) -> list[dict[str, str]]:
    """The best map from an answer's variables to the learner's, and a second if the choice was close."""
    fixed = dict(zip(theirs.parameters, own.parameters, strict=False))
    fixed |= {name: name for name in theirs.unset}  # The exercise's prelude defines these.
    scores = {
        (name, other): similarity(ways, others) + _SAME_NAME * (name == other)
        for name, ways in theirs.uses.items()
        for other, others in own.uses.items()
        if name not in fixed and other not in fixed.values()
    }
    best = _greedy(scores)
    rivals = (_greedy({pair: scores[pair] for pair in scores if pair != one}) for one in best)
    second = max(rivals, key=lambda pairs: sum(map(scores.__getitem__, pairs)), default=best)
    is_close = sum(map(scores.__getitem__, second)) >= _CLOSE_CALL * sum(map(scores.__getitem__, best))
    fresh = {name: f"{FRESH}{number}" for number, name in enumerate(theirs.uses)}
    return [fresh | fixed | dict(pairs) for pairs in (best, *[second] * (is_close and second != best))]


def _greedy(scores: dict[tuple[str, str], float]) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for name, other in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[name, other] and not any(name == one or other == taken for one, taken in pairs):
            pairs.append((name, other))
    return pairs


def _ways(parent: ast.AST, at: int, parts: list[ast.AST], parameters: list[str]) -> list[str]:
    """Describe one use of a variable, from coarse to fine, so that near misses still count for something."""
    place = f"{type(parent).__name__.removeprefix('Aug')} {at}"
    beside = (part for part in parts[:2] if part is not parts[at] and isinstance(part, ast.expr))
    names = [
        (getattr(part, "id", "") in parameters and parameters.index(vars(part)["id"]) + 1) or label(part)
        for part in beside
    ]
    return [place, f"{label(parent)} {getattr(parent, 'attr', at)}", f"{place} {names}"]


def _defined_in(module: ast.Module) -> set[str]:
    """The names that a module's top level gives a value."""
    names = set()
    for node in queries.own_nodes(module):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                names.add(name)
            case ast.alias(name, other):
                names.add(other or name.partition(".")[0])
    return names
