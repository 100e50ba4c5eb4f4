"""The table of rules. Each looks at one kind of node, and knows nothing of any exercise."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from ..editing import Edit, EditableSource

Edits = Iterator[Edit]
_Rule = TypeVar("_Rule", bound=Callable[[EditableSource, Any], Edits])

RULES: dict[type[ast.AST], list[Callable[[EditableSource, Any], Edits]]] = {}


def on(*kinds: type[ast.AST]) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        for kind in kinds:
            RULES.setdefault(kind, []).append(rule)
        return rule

    return register
