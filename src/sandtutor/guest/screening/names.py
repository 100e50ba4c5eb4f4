"""What a name in the learner's code stands for, through scopes, imports and plain aliases.

Nothing here recurses over the tree, because a learner chooses its depth.
"""

from __future__ import annotations

import _ast as ast
from _collections_abc import Iterator

from . import catalogue

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SAME_MODULE = {"posix": "os", "nt": "os", "__builtins__": "builtins"}
_MOST_STEPS = 12
_MOST_MEANINGS = 8

Binding = str | ast.expr | None  # An imported name, an assigned expression, or something else.


def children(node: ast.AST) -> list[ast.AST]:
    """Without operators and contexts. The `ast` module has the like, and is slow to import."""
    found: list[ast.AST] = []
    for field in node._fields:
        value = getattr(node, field)
        for item in value if isinstance(value, list) else (value,):
            if isinstance(item, ast.AST) and (item._fields or isinstance(item, ast.stmt)):
                found.append(item)
    return found


class Scope:
    def __init__(self, parent: Scope | None, node: ast.AST) -> None:
        self.parent = parent
        self.is_class = isinstance(node, ast.ClassDef)
        self.function = node.name if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else ""
        self.bindings: dict[str, list[Binding]] = {}
        self.outer: set[str] = set()

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope:
            visible = scope is self or not scope.is_class
            if visible and name in scope.bindings and (name not in scope.outer or not scope.parent):
                return scope
            scope = scope.parent
        return None


class Names:
    def __init__(self, tree: ast.AST) -> None:
        self.nodes: list[tuple[ast.AST, Scope]] = []
        self._top = Scope(None, tree)
        self._starred: list[str] = []
        self._assigned: set[ast.AST] = set()
        self._known: dict[ast.AST, frozenset[str]] = {}
        pending: list[tuple[ast.AST, Scope]] = [(tree, self._top)]
        while pending:
            node, scope = pending.pop()
            self.nodes.append((node, scope))
            inner = self._visit(node, scope)
            pending += [(child, inner) for child in reversed(children(node))]

    def _visit(self, node: ast.AST, scope: Scope) -> Scope:
        """Record what `node` binds, and return the scope of its children."""
        match node:
            case ast.Name(id=name, ctx=ast.Store()) if node not in self._assigned:
                self._bind(scope, name, None)
            case ast.Name() | ast.Constant():
                pass
            case ast.Assign(targets=targets, value=value):
                self._assign(scope, targets, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target, value):
                self._assign(scope, [target], value)
            case ast.Import(names=aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self._bind(scope, alias.asname or top, alias.name if alias.asname else top)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                for alias in aliases:
                    if alias.name != "*":
                        self._bind(
                            scope,
                            alias.asname or alias.name,
                            None if level else f"{module}.{alias.name}"[:200],
                        )
                    elif module and not level and len(self._starred) < _MOST_MEANINGS:
                        self._starred.append(module[:200])
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                scope.outer.update(names)
            case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self._bind(scope, name, None)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                self._bind(scope, name, None)
        if isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
            return Scope(scope, node)
        return scope

    def _assign(self, scope: Scope, targets: list[ast.expr], value: ast.expr) -> None:
        for target in targets:
            if isinstance(target, ast.Name):
                self._assigned.add(target)
                self._bind(scope, target.id, value)

    def _bind(self, scope: Scope, name: str, binding: Binding) -> None:
        (self._top if name in scope.outer else scope).bindings.setdefault(name, []).append(binding)

    def meanings(self, node: ast.expr, scope: Scope, steps: int = _MOST_STEPS) -> frozenset[str]:
        """The dotted names that `node` may stand for, such as `os.system` or `builtins.eval`."""
        if node not in self._known:
            if not steps:
                return frozenset()
            self._known[node] = frozenset()  # What `a = b; b = a` comes to.
            found = sorted({_canonical(name) for name in self._resolve(node, scope, steps - 1)})
            self._known[node] = frozenset(found[:_MOST_MEANINGS])
        return self._known[node]

    def _resolve(self, node: ast.expr, scope: Scope, steps: int) -> Iterator[str]:
        match node:
            case ast.Name(id=name):
                owner = scope.owner(name)
                if not owner:
                    yield name if name == "__builtins__" else f"builtins.{name}"
                    yield from (f"{module}.{name}" for module in self._starred)
                for binding in owner.bindings[name][:_MOST_MEANINGS] if owner else ():
                    if isinstance(binding, str):
                        yield binding
                    elif binding and owner:
                        yield from self.meanings(binding, owner, steps)
            case ast.Attribute(value=value, attr=attribute):
                yield from (f"{base}.{attribute}" for base in self.meanings(value, scope, steps))
            case ast.Call(func=function, args=[first, *rest]):
                called = self.meanings(function, scope, steps)
                if called & catalogue.IMPORT_CALLS and (module := self.text(first, scope)):
                    yield from (module, module.partition(".")[0])
                if "builtins.getattr" in called and rest and (attribute := self.text(rest[0], scope) or ""):
                    yield from (f"{base}.{attribute}" for base in self.meanings(first, scope, steps))

    def value(self, node: ast.expr, scope: Scope) -> ast.expr:
        """`node`, or what it was set to if it is a name that is set just once."""
        if isinstance(node, ast.Name) and (owner := scope.owner(node.id)):
            first, *others = owner.bindings[node.id][:2]
            if isinstance(first, ast.expr) and not others:
                return first
        return node

    def text(self, node: ast.expr, scope: Scope) -> str | None:
        node = self.value(node, scope)
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            return (node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value)[:500]
        return None

    def choices(self, node: ast.expr, scope: Scope) -> list[str | None]:
        """Every text that `node` may be, through conditionals and assignments. None stands for unknown."""
        found: list[str | None] = []
        pending: list[Binding] = [node]
        for _ in range(4 * _MOST_MEANINGS):
            if not pending:
                return found
            match pending.pop():
                case ast.IfExp(body=body, orelse=orelse):
                    pending += [body, orelse]
                case ast.Subscript(value=ast.List(elts=items) | ast.Tuple(elts=items)):
                    pending += items
                case ast.Name(id=name) if owner := scope.owner(name):
                    pending += owner.bindings[name][: 4 * _MOST_MEANINGS]
                case ast.Constant(value=str(text)):
                    found.append(text)
                case _:
                    found.append(None)
        return [None]


def _canonical(dotted: str) -> str:
    top, dot, rest = dotted[:500].partition(".")
    return _SAME_MODULE.get(top, top) + dot + rest
