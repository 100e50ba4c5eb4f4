"""The scope analysis: finds each place that binds a name, and the variable that a use of a name means.

These objects must form no reference cycles. Garbage left by a snapshot of an exception would start a
collection, which would run the learner's `__del__` methods early.
"""

from __future__ import annotations

import _ast as ast

from ..original_builtins import BUILTINS
from .nodes import COMPREHENSIONS, FUNCTIONS, children

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_OPEN_A_SCOPE = {*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef}
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.NamedExpr)
# The field that holds the name which a node binds. Type parameters exist from Python 3.12 on.
_NAME_FIELDS: dict[object, str] = {
    ast.arg: "arg",
    ast.MatchMapping: "rest",
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler), "name"),
    **dict.fromkeys((ast.MatchAs, ast.MatchStar), "name"),
    **{vars(ast).get(name): "name" for name in ("TypeVar", "TypeVarTuple", "ParamSpec")},
}


class Binding:
    """A place that sets or deletes a variable, such as an assignment's target, a parameter or an import.

    `owner` is the node of the scope that the variable belongs to. After `global`, `nonlocal` or a `:=` in a
    comprehension, that is not the scope in which `node` is written. `value` is the right-hand side of a plain
    `name = value`. A declaration, such as `total: int`, names a variable and gives it no value.
    """

    def __init__(self, name: str, node: Any, owner: ast.AST, parent: ast.AST) -> None:
        self.name, self.node, self.owner = name, node, owner
        is_assigned = isinstance(parent, _ASSIGNMENTS)
        self.value: ast.expr | None = vars(parent).get("value") if is_assigned else None
        self.is_declaration = is_assigned and self.value is None


class Scope:
    """The variables of one module, function, lambda, class body or comprehension."""

    def __init__(self, parent: Scope | None, node: ast.AST) -> None:
        self.parent, self.node = parent, node
        self.is_class = isinstance(node, ast.ClassDef)
        self.function_name: str = "" if self.is_class else getattr(node, "name", "")
        self.variables: dict[str, list[Binding]] = {}  # In source order, and without declarations.
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()

    @property
    def runs_in(self) -> Scope:
        """The function or module that executes this scope. A class body or a comprehension runs at once."""
        scope = self
        while scope.parent and not isinstance(scope.node, FUNCTIONS):
            scope = scope.parent
        return scope

    def owner(self, name: str) -> Scope | None:
        """The scope whose variable `name` means here. None for a built-in or an undefined name."""
        scope: Scope | None = self
        while scope:
            is_global = name in scope.globals
            while is_global and scope.parent:
                scope = scope.parent
            if name in scope.variables and (scope is self or not scope.is_class):
                return scope
            scope = scope.parent
        return None

    def look_up(self, name: str) -> list[Binding]:
        """The bindings of the variable that `name` means here."""
        return owner.variables[name] if (owner := self.owner(name)) else []


class ScopeAnalysis:
    """The scopes of one file. `parents` maps each node to its parent, in depth-first order.

    `of` gives the scope in which a node is evaluated, and `opened_by` the scope inside a function, class or
    comprehension. `bindings` lists the whole file's bindings by name, in source order, and `binding_at`
    has them by node. An `import *` binds the name "*".
    """

    def __init__(self, root: ast.AST, parents: dict[Any, Any]) -> None:
        self.module = Scope(None, root)
        self.of: dict[ast.AST, Scope] = {root: self.module}
        self.opened_by: dict[ast.AST, Scope] = {}
        self.bindings: dict[str, list[Binding]] = {}
        self.binding_at: dict[ast.AST, Binding] = {}
        for node, parent in parents.items():
            scope = self.of.setdefault(node, self.opened_by.get(parent) or self.of[parent])
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is not ast.Load:
                    self._bind(node.id, node, parent, scope)
            elif kind is ast.alias:
                self._bind(node.asname or node.name.partition(".")[0], node, parent, scope)
            elif kind in _NAME_FIELDS and (name := getattr(node, _NAME_FIELDS[kind])):
                self._bind(name, node, parent, scope)
            elif kind is ast.Global or kind is ast.Nonlocal:
                (scope.globals if kind is ast.Global else scope.nonlocals).update(node.names)
            if kind in _OPEN_A_SCOPE:
                self.opened_by[node] = Scope(scope, node)
                self.of.update(dict.fromkeys(_evaluated_outside(node), scope))

    def _bind(self, name: str, node: ast.AST, parent: ast.AST, owner: Scope) -> None:
        while type(parent) is ast.NamedExpr and isinstance(owner.node, COMPREHENSIONS) and owner.parent:
            owner = owner.parent
        if name in owner.globals:
            owner = self.module
        elif name in owner.nonlocals and owner.parent:
            owner = owner.parent.owner(name) or owner.parent
        binding = self.binding_at[node] = Binding(name, node, owner.node, parent)
        self.bindings.setdefault(name, []).append(binding)
        if not binding.is_declaration:
            owner.variables.setdefault(name, []).append(binding)


def _evaluated_outside(node: Any) -> list[ast.AST]:
    """The parts of a function, class or comprehension that belong to the scope around it."""
    if isinstance(node, COMPREHENSIONS):
        return [node.generators[0].iter]
    parts = [part for field in ("decorator_list", "bases", "keywords") for part in getattr(node, field, ())]
    if isinstance(node, FUNCTIONS):
        parts += [*node.args.defaults, *node.args.kw_defaults, getattr(node, "returns", None)]
        parts += [one.annotation for one in children(node.args) if isinstance(one, ast.arg)]
    return [part for part in parts if part]
