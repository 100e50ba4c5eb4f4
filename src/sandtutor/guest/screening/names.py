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
_MAX_STEPS = 12
_MAX_MEANINGS = 8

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
        self.parent, self.node = parent, node
        # The function or module whose code runs this scope's. A class or a comprehension runs on the spot.
        self.runs_in: Scope = parent.runs_in if parent and not isinstance(node, _FUNCTIONS) else self
        self.is_class = isinstance(node, ast.ClassDef)
        self.function = node.name if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else ""
        self.bindings: dict[str, list[Binding]] = {}
        # Each node that binds or deletes a name, the scope that it stands in, and the value if that is plain.
        self.binders: dict[str, list[tuple[ast.AST, Scope, ast.expr | None]]] = {}
        self.outer: set[str] = set()
        self.globals: set[str] = set()

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope:
            is_global = name in scope.globals
            while is_global and scope.parent:
                scope = scope.parent
            visible = scope is self or not scope.is_class
            if visible and name in scope.bindings and (name not in scope.outer or not scope.parent):
                return scope
            scope = scope.parent
        return None


class Names:
    def __init__(self, tree: ast.AST) -> None:
        self.nodes: list[tuple[ast.AST, Scope]] = []
        self.top = Scope(None, tree)
        self.scopes: dict[ast.AST, Scope] = {}
        self.starred: list[str] = []
        self.imported: set[str] = set()
        self.bound: set[str] = set()
        self._assigned: set[ast.AST] = set()
        self._known: dict[ast.AST, frozenset[str]] = {}
        outside: dict[ast.AST, Scope] = {}
        pending: list[tuple[ast.AST, Scope]] = [(tree, self.top)]
        while pending:
            node, scope = pending.pop()
            self.nodes.append((node, scope))
            self._visit(node, scope)
            if isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
                outside.update(dict.fromkeys(_evaluated_outside(node), scope))
                scope = self.scopes[node] = Scope(scope, node)
            pending += [(child, outside.get(child, scope)) for child in reversed(children(node))]

    def _visit(self, node: ast.AST, scope: Scope) -> None:
        """Record what `node` binds."""
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) if node not in self._assigned:
                self._bind(scope, name, node)
            case ast.Name() | ast.Constant():
                pass
            case ast.Assign(targets=targets, value=value):
                self._assign(scope, targets, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(scope, [target], value)
            case ast.AnnAssign(target=target):
                self._assigned.add(target)  # `total: int` binds nothing.
            case ast.NamedExpr(target, value):
                while isinstance(scope.node, _COMPREHENSIONS) and scope.parent:
                    scope = scope.parent
                self._assign(scope, [target], value)
            case ast.Import(names=aliases):
                for alias in aliases:
                    self.imported.add(top := alias.name.partition(".")[0])
                    self._bind(scope, alias.asname or top, node, alias.name if alias.asname else top)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                self.imported.add("" if level else str(module).partition(".")[0])
                for alias in aliases:
                    if alias.name != "*":
                        dotted = None if level else f"{module}.{alias.name}"[:200]
                        self._bind(scope, alias.asname or alias.name, node, dotted)
                    elif module and not level and len(self.starred) < _MAX_MEANINGS:
                        self.starred.append(module[:200])
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                scope.outer.update(names)
                scope.globals.update(names if isinstance(node, ast.Global) else ())
            case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)) | ast.MatchMapping(rest=str(name)):
                self._bind(scope, name, node)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                self._bind(scope, name, node)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                self._bind(scope, name, node)

    def _assign(self, scope: Scope, targets: list[ast.expr], value: ast.expr) -> None:
        for target in targets:
            if isinstance(target, ast.Name):
                self._assigned.add(target)
                self._bind(scope, target.id, target, value)

    def _bind(self, scope: Scope, name: str, node: ast.AST, binding: Binding = None) -> None:
        owner = self.top if name in scope.globals else scope
        if owner.parent and name in owner.outer:  # It is `nonlocal`.
            owner = owner.parent.owner(name) or owner.parent
        self.bound.add(name)
        owner.bindings.setdefault(name, []).append(binding)
        owner.binders.setdefault(name, []).append(
            (node, scope, None if isinstance(binding, str) else binding)
        )

    def meanings(self, node: ast.expr, scope: Scope, steps: int = _MAX_STEPS) -> frozenset[str]:
        """The dotted names that `node` may stand for, such as `os.system` or `builtins.eval`."""
        if node not in self._known:
            if not steps:
                return frozenset()
            self._known[node] = frozenset()  # What `a = b; b = a` comes to.
            found = sorted({_canonical(name) for name in self._resolve(node, scope, steps - 1)})
            self._known[node] = frozenset(found[:_MAX_MEANINGS])
        return self._known[node]

    def _resolve(self, node: ast.expr, scope: Scope, steps: int) -> Iterator[str]:
        match node:
            case ast.Name(id=name):
                owner = scope.owner(name)
                if not owner:
                    yield name if name == "__builtins__" else f"builtins.{name}"
                    yield from (f"{module}.{name}" for module in self.starred)
                for binding in owner.bindings[name][:_MAX_MEANINGS] if owner else ():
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
        for _ in range(4 * _MAX_MEANINGS):
            if not pending:
                return found
            match pending.pop():
                case ast.IfExp(body=body, orelse=orelse):
                    pending += [body, orelse]
                case ast.Subscript(value=ast.List(elts=items) | ast.Tuple(elts=items)):
                    pending += items
                case ast.Name(id=name) if owner := scope.owner(name):
                    pending += owner.bindings[name][: 4 * _MAX_MEANINGS]
                case ast.Constant(value=str(text)):
                    found.append(text)
                case _:
                    found.append(None)
        return [None]


def _evaluated_outside(node: ast.AST) -> list[ast.AST]:
    """The parts of a function, class or comprehension that belong to the scope around it."""
    if isinstance(node, _COMPREHENSIONS):
        return [node.generators[0].iter]
    parts = [
        *getattr(node, "decorator_list", ()),
        *getattr(node, "bases", ()),
        *getattr(node, "keywords", ()),
    ]
    if isinstance(node, _FUNCTIONS):
        parts += [*node.args.defaults, *node.args.kw_defaults, getattr(node, "returns", None)]
        parts += [one.annotation for one in children(node.args) if isinstance(one, ast.arg)]
    return [part for part in parts if part]


def _canonical(dotted: str) -> str:
    top, dot, rest = dotted[:500].partition(".")
    return _SAME_MODULE.get(top, top) + dot + rest
