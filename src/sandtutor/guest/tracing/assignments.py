"""Works out from the source which assignments can have given a variable its value."""

from __future__ import annotations

from _ast import ClassDef

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import COMPREHENSIONS, FUNCTIONS, LOOPS, kind, walk
from ..syntax_tree.scopes import Binding
from ..syntax_tree.tree import SyntaxTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

MAX_BINDINGS = 40  # Of one name. A file with more gets no clue about that name.


def in_any_scope(tree: SyntaxTree, name: str) -> list[Binding]:
    return tree.scopes.bindings.get(name, [])[:MAX_BINDINGS]


def are_too_many(tree: SyntaxTree, name: str) -> bool:
    return len(tree.scopes.bindings.get(name, ())) > MAX_BINDINGS


def to_attribute(tree: SyntaxTree, name: str) -> list[Any]:
    """The targets that set this attribute, on any object."""
    found = [node for node in tree.nodes if getattr(node, "attr", "") == name and kind(node.ctx) == "Store"]
    return found if len(found) <= MAX_BINDINGS else []


def definition_around(tree: SyntaxTree, node: Any) -> Any:
    """The function, lambda, class or module that `node` is written in."""
    return tree.enclosing(node, (*FUNCTIONS, ClassDef))


def loops_around(tree: SyntaxTree, node: Any) -> list[Any]:
    """The loops of its own function that `node` is in, innermost first."""
    loops = (outer for outer in tree.ancestors(node) if isinstance(outer, LOOPS))
    return [loop for loop in loops if definition_around(tree, loop) is definition_around(tree, node)]


def reaching(tree: SyntaxTree, use: Any) -> list[Any]:
    """The targets that can have been the last to set the variable before `use` reads it, latest first.

    An update such as `+=` is left out, since it only builds on an earlier value.
    """
    bindings = [] if are_too_many(tree, use.id) else tree.bindings_of(use)
    found = [binding.node for binding in bindings if kind(tree.parent(binding.node)) != "AugAssign"]
    is_nonlocal = any(definition_around(tree, node) is not definition_around(tree, use) for node in found)
    if is_nonlocal or (bindings and isinstance(bindings[0].owner, COMPREHENSIONS)):
        return found[::-1]  # The order of the lines says nothing about the order in which these run.
    here, start, loops = tree.statement(use), tree.start(use), loops_around(tree, use)
    earlier = [node for node in found if tree.start(node) < start and tree.statement(node) is not here]
    reached = []
    for target in reversed(earlier):
        reached.append(target)
        if _always_runs_before(tree, target, use):
            loops = [loop for loop in loops if loop not in tree.ancestors(target)]
            break
    from_earlier_iteration = [node for node in found if loops and loops[-1] in tree.ancestors(node)]
    return reached + [node for node in from_earlier_iteration if node not in earlier]


def _always_runs_before(tree: SyntaxTree, target: Any, use: Any) -> bool:
    statement = tree.statement(target)
    is_header = kind(statement) in ("For", "With") or kind(target) == "arg"
    block = [statement] if is_header else tree.block(statement)
    return any(outer in block for outer in tree.ancestors(use))


def controlling_loop(tree: SyntaxTree, node: Any) -> Any:
    """The `for` around `node` whose loop variable it uses, if nothing else sets that variable."""
    for name in [part for part in walk(node)[:12] if kind(part) == "Name"]:
        found = reaching(tree, name)
        loop = tree.parent(found[0]) if len(found) == 1 else None
        if kind(loop) == "comprehension" or (kind(loop) == "For" and loop in tree.ancestors(node)):
            return loop
    return None
