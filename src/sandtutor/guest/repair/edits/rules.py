"""The registry of edit rules. A rule takes one node and yields edits; it knows nothing of any exercise."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ..editing import Edit, EditableSource

Edits = Iterator[Edit]
_Rule = TypeVar("_Rule", bound=Callable[[EditableSource, Any], Edits])

RULES: dict[type[ast.AST], list[Callable[[EditableSource, Any], Edits]]] = defaultdict(list)


def on(*kinds: type[ast.AST]) -> Callable[[_Rule], _Rule]:
    """A decorator that registers a rule for nodes of these classes."""

    def register(rule: _Rule) -> _Rule:
        for kind in kinds:
            RULES[kind].append(rule)
        return rule

    return register
