"""Follows imports and plain assignments to find what an expression refers to, such as `os.system`."""

from __future__ import annotations

import _ast as ast
from _collections_abc import Iterator

from ..syntax_tree.tree import SyntaxTree
from . import catalogue

_SAME_MODULE = {"posix": "os", "nt": "os", "__builtins__": "builtins"}
_MAX_STEPS = 12
_MAX_MEANINGS = 8


class AliasResolver:
    """Resolves the expressions of one file. `star_imports` are the modules of its `from module import *`."""

    def __init__(self, tree: SyntaxTree) -> None:
        self.tree = tree
        imports = (tree.parent(star.node) for star in tree.scopes.bindings.get("*", ()))
        self.star_imports = [one.module[:200] for one in imports if not one.level][:_MAX_MEANINGS]
        self._known: dict[ast.AST, frozenset[str]] = {}

    def meanings(self, node: ast.expr, steps: int = _MAX_STEPS) -> frozenset[str]:
        """The dotted names that `node` may stand for, such as `os.system` or `builtins.eval`."""
        if node not in self._known:
            if not steps:
                return frozenset()
            self._known[node] = frozenset()  # Ends a cycle such as `a = b; b = a`.
            found = sorted({_canonical(name) for name in self._resolve(node, steps - 1)})
            self._known[node] = frozenset(found[:_MAX_MEANINGS])
        return self._known[node]

    def _resolve(self, node: ast.expr, steps: int) -> Iterator[str]:
        match node:
            case ast.Name(id=name):
                bindings = self.tree.bindings_of(node)
                if not bindings:
                    yield name if name == "__builtins__" else f"builtins.{name}"
                    yield from (f"{module}.{name}" for module in self.star_imports)
                for binding in bindings[:_MAX_MEANINGS]:
                    if binding.value:
                        yield from self.meanings(binding.value, steps)
                    elif isinstance(binding.node, ast.alias):
                        yield from self._imported_name(binding.node)
            case ast.Attribute(value=value, attr=attribute):
                yield from (f"{base}.{attribute}" for base in self.meanings(value, steps))
            case ast.Call(func=function, args=[first, *rest]):
                called = self.meanings(function, steps)
                if called & catalogue.IMPORT_CALLS and (module := self.literal_text(first)):
                    yield from (module, module.partition(".")[0])
                if "builtins.getattr" in called and rest and (attribute := self.literal_text(rest[0]) or ""):
                    yield from (f"{base}.{attribute}" for base in self.meanings(first, steps))

    def _imported_name(self, alias: ast.alias) -> Iterator[str]:
        statement = self.tree.parent(alias)
        if isinstance(statement, ast.Import):
            yield alias.name if alias.asname else alias.name.partition(".")[0]
        elif not statement.level:
            yield f"{statement.module}.{alias.name}"[:200]

    def value(self, node: ast.expr) -> ast.expr:
        """What `node` was set to, if it is a name that is set just once. Otherwise `node` itself."""
        bindings = self.tree.bindings_of(node) if isinstance(node, ast.Name) else []
        return (bindings[0].value or node) if len(bindings) == 1 else node

    def literal_text(self, node: ast.expr) -> str | None:
        """The string that `node` is, or that it was set to just once."""
        node = self.value(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            return (node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value)[:500]
        return None

    def possible_texts(self, node: ast.expr) -> list[str | None]:
        """Every string that `node` may be, through conditionals and assignments. None stands for unknown."""
        found: list[str | None] = []
        pending: list[ast.expr | None] = [node]
        for _ in range(4 * _MAX_MEANINGS):
            if not pending:
                return found
            match pending.pop():
                case ast.IfExp(body=body, orelse=orelse):
                    pending += [body, orelse]
                case ast.Subscript(value=ast.List(elts=items) | ast.Tuple(elts=items)):
                    pending += items
                case ast.Name() as name if bindings := self.tree.bindings_of(name):
                    pending += [binding.value for binding in bindings[: 4 * _MAX_MEANINGS]]
                case ast.Constant(value=str(text)):
                    found.append(text)
                case _:
                    found.append(None)
        return [None]


def _canonical(dotted: str) -> str:
    top, dot, rest = dotted[:500].partition(".")
    return _SAME_MODULE.get(top, top) + dot + rest
