"""The places that give a name a value, and which of them can have been the last to do so."""

from __future__ import annotations

from ..original_builtins import BUILTINS
from .source import COMPREHENSIONS, Source, bound_name, kind, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_MOST = 40


def everywhere(source: Source, name: str) -> list[Any]:
    return sorted(source.bindings.get(name, ()), key=start)[:_MOST]


def are_too_many(source: Source, name: str) -> bool:
    return len(source.bindings.get(name, ())) > _MOST


def stores(source: Source, attribute: str) -> list[Any]:
    found = source.bindings.get(f".{attribute}", [])
    return sorted(found, key=start) if len(found) <= _MOST else []


def start(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def owner(source: Source, binding: Any) -> Any:
    """The function, class, module or comprehension whose name it is."""
    for outer in source.around(binding):
        if kind(outer) == "comprehension":
            return source.parent(outer)
        if kind(outer) not in ("Tuple", "List", "Starred"):
            break
    scope, name = source.scope(binding), bound_name(binding)
    body = scope.body if type(scope.body) is list else []
    if any(kind(statement) == "Global" and name in statement.names for statement in body):
        return source.nodes[0]
    return scope


def visible(source: Source, use: Any) -> list[Any]:
    """The bindings of the variable that this Name node stands for."""
    found = [(owner(source, binding), binding) for binding in everywhere(source, use.id)]
    scope = source.scope(use)
    for outer in source.around(use):
        own = [binding for holder, binding in found if holder is outer]
        if own and (kind(outer) != "ClassDef" or outer is scope):
            return own
    return []


def reaching(source: Source, use: Any) -> list[Any]:
    """Latest first. One such as `+=` is left out, since it only carries on from another."""
    if are_too_many(source, use.id):
        return []
    found = [binding for binding in visible(source, use) if kind(source.parent(binding)) != "AugAssign"]
    scope, holders = source.scope(use), list(source.around(use))
    if any(source.scope(item) is not scope or kind(owner(source, item)) in COMPREHENSIONS for item in found):
        return found[::-1]
    here, loops = source.statement(use), source.loops(use)
    earlier = [item for item in found if start(item) < start(use) and source.statement(item) is not here]
    reached = []
    for binding in reversed(earlier):
        reached.append(binding)
        if _always_runs_before(source, binding, holders):
            loops = [loop for loop in loops if loop not in source.around(binding)]
            break
    again = [item for item in found if item not in earlier and loops and loops[-1] in source.around(item)]
    return reached + again


def _always_runs_before(source: Source, binding: Any, holders: list[Any]) -> bool:
    statement = source.statement(binding)
    if kind(statement) in ("For", "With") or kind(binding) == "arg":
        return statement in holders
    blocks = [getattr(source.parent(statement), field, ()) for field in ("body", "orelse", "finalbody")]
    return any(statement in block and any(holder in block for holder in holders) for block in blocks)


def loop_behind(source: Source, node: Any) -> Any:
    """The `for` around `node` that alone sets a variable in it."""
    for name in [part for part in within(node)[:12] if kind(part) == "Name"]:
        found = reaching(source, name)
        loop = source.parent(found[0]) if len(found) == 1 else None
        if kind(loop) == "comprehension" or (kind(loop) == "For" and loop in source.around(node)):
            return loop
    return None
