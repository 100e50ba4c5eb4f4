"""Finds uses of the built-ins, dotted names and methods that an exercise forbids.

A learner may give their own variable, function or attribute a forbidden name. So `Shadowing` asks whether a
name can still be the built-in where it is read, and `Receivers` whose object an attribute belongs to.
"""

from __future__ import annotations

import _ast as ast
import builtins
from _collections_abc import Iterator

from ..syntax_tree.nodes import FUNCTIONS, LOOPS, children, keyword_values, last_name
from ..syntax_tree.scopes import Scope
from ..syntax_tree.tree import SyntaxTree
from .aliases import AliasResolver

_BRANCHES = (*LOOPS, ast.If, ast.Try, ast.TryStar, ast.Match, ast.IfExp, ast.BoolOp)
_CONTAINERS = (ast.List, ast.Tuple, ast.Set)
_NEVER_FUNCTIONS = (
    *(*_CONTAINERS, ast.Constant, ast.Dict, ast.JoinedStr, ast.BinOp, ast.UnaryOp, ast.Compare),
    *(ast.ListComp, ast.SetComp, ast.DictComp),
)
_BUILT_IN_TYPES = (list, tuple, dict, set, str, bytes, int, float)
_CALLS_THAT_DEFINE_FIELDS = {"namedtuple", "NamedTuple", "SimpleNamespace", "make_dataclass", "setattr"}
_AFTER_IMPORT = 1 << 62
_MAX_STEPS = 64
_MAX_BINDINGS = 50


def find(files: list[AliasResolver], forbidden: set[str]) -> Iterator[tuple[str, int, str]]:
    """Yield the file, line and name of each use. A forbidden module is left to the check of imports."""
    receivers = Receivers(files)
    for file in files:
        tree, imported = file.tree, _imported_packages(file.tree)
        shadowing = Shadowing(tree, forbidden)
        for node in tree.nodes:
            if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
                continue
            if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                continue
            is_called = getattr(tree.parent(node), "func", None) is node
            used = {name.removeprefix("builtins.") for name in file.meanings(node)} & forbidden
            if isinstance(node, ast.Name) and node.id in forbidden:
                if receivers.is_star_imported(node.id, file):
                    used.discard(node.id)
                elif shadowing.reads_built_in(node, is_called=is_called):
                    used.add(node.id)
            elif isinstance(node, ast.Attribute) and node.attr in forbidden:
                used.update([] if receivers.is_own(node, file, is_called=is_called) else [node.attr])
            for name in used - imported:
                yield tree.file, node.lineno, name


def _imported_packages(tree: SyntaxTree) -> set[str]:
    imports = [node for node in tree.nodes if isinstance(node, (ast.Import, ast.ImportFrom))]
    modules = [alias.name for node in imports if isinstance(node, ast.Import) for alias in node.names]
    modules += [str(node.module) for node in imports if isinstance(node, ast.ImportFrom) and not node.level]
    return {module.partition(".")[0] for module in modules}


class Shadowing:
    """Decides whether a name that the file binds, such as `sum`, is still the built-in where it is read."""

    def __init__(self, tree: SyntaxTree, forbidden: set[str]) -> None:
        self._tree, self._scopes = tree, tree.scopes
        self._order: dict[ast.AST, int] = {}
        self._loop: dict[ast.AST, ast.AST] = {}
        self._conditional: set[ast.AST] = set()
        self._first_run: dict[Scope, int] = {}
        if any(hasattr(builtins, name) and name in tree.scopes.bindings for name in forbidden):
            self._number()
            self._find_first_runs()

    def _number(self) -> None:
        """Number the nodes in the order in which they take effect, and note those that may be skipped."""
        pending: list[tuple[ast.AST, bool]] = [(self._tree.root, False)]
        while pending:
            node, is_done = pending.pop()
            if is_done:
                self._order[node] = len(self._order)
                continue
            inside = children(node)
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr):
                inside.sort(key=lambda child: isinstance(getattr(child, "ctx", None), ast.Store))
            elif isinstance(node, ast.For | ast.AsyncFor):
                inside[:2] = node.iter, node.target
            if node in self._conditional or isinstance(node, _BRANCHES):
                self._conditional.update(inside)
            if loop := self._loop.get(node) or (node if isinstance(node, LOOPS) else None):
                self._loop.update(dict.fromkeys(inside, loop))
            # `except E as name` and a pattern bind their names before the block below them runs.
            own = [(node, True)]
            rest = [(child, False) for child in reversed(inside)]
            pending += rest + own if isinstance(node, ast.ExceptHandler) else own + rest

    def _find_first_runs(self) -> None:
        """For each function, the first point in the top-level code from which a call can reach it."""
        bodies: dict[object, list[Scope]] = {}
        calls: dict[Scope, list[tuple[int, object]]] = {}
        for node in self._tree.nodes:
            scope = self._scopes.of[node]
            if isinstance(node, FUNCTIONS):
                name = getattr(node, "name", "")
                is_special = name.startswith("__") and isinstance(scope.node, ast.ClassDef)
                for key in (node, getattr(scope.node, "name", "") if is_special else name):
                    bodies.setdefault(key, []).append(self._scopes.opened_by[node])
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                bodies.setdefault(last_name(node.targets[0]), []).append(self._scopes.opened_by[node.value])
            elif isinstance(node, ast.Call):
                used = [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
                made = calls.setdefault(scope.runs_in, [])
                made += [(self._order[node], last_name(one) or one) for one in used]
        for time, first in sorted(calls.get(self._scopes.module, []), key=lambda call: call[0]):
            pending = [first]
            while pending:
                for body in bodies.pop(pending.pop(), ()):
                    if body not in self._first_run:
                        self._first_run[body] = time
                        pending += [key for _, key in calls.get(body, ())]

    def _time(self, node: ast.AST) -> int:
        """How far the top-level code has got, by `_order`, when `node` can first run."""
        function = self._scopes.of[node].runs_in
        return self._first_run.get(function, _AFTER_IMPORT) if function.parent else self._order[node]

    def reads_built_in(self, read: ast.Name, *, is_called: bool) -> bool:
        owner = self._scopes.of[read].owner(read.id)
        if not owner or not self._order or not hasattr(builtins, read.id):
            return False
        while owner:
            if self._is_bound(read, owner, is_called=is_called):
                return False
            if owner.parent and not owner.is_class:
                return is_called  # Python raises UnboundLocalError, but `sum = sum(x)` can mean nothing else.
            owner = self._scopes.module if owner.parent and read.id in self._scopes.module.variables else None
        return True

    def _is_bound(self, read: ast.Name, owner: Scope, *, is_called: bool) -> bool:
        """Whether `owner`'s variable may have a value by the time that `read` runs."""
        function = self._scopes.of[read].runs_in
        if owner.parent and not owner.is_class and (function is not owner or owner.runs_in is not owner):
            return True  # A variable of an enclosing function, or of a comprehension.
        here, now = self._order[read], self._time(read)
        earlier = []
        for binding in owner.variables[read.id][:_MAX_BINDINGS]:
            node = binding.node
            in_same_function = self._scopes.of[node].runs_in is function
            is_earlier = self._order[node] < here if in_same_function else self._time(node) <= now
            if is_earlier or isinstance(node, ast.arg):
                earlier.append((self._time(node), self._order[node], node, in_same_function, binding.value))
            elif not is_called and read in self._loop and self._loop[read] is self._loop.get(node):
                return True  # From an earlier iteration of the loop.
        for *_, node, in_same_function, value in sorted(earlier, key=lambda row: row[:2], reverse=True):
            is_certain = in_same_function and node not in self._conditional
            if isinstance(getattr(node, "ctx", None), ast.Del):
                if is_certain:
                    return False
            elif isinstance(node, ast.ExceptHandler):
                if read.lineno <= (node.end_lineno or 0):
                    return True
            elif not is_called or is_certain or not isinstance(value, _NEVER_FUNCTIONS):
                return True
        return False


_NodeInFile = tuple[ast.AST, AliasResolver]
# An origin, or a node to look at next with its depth: 0 for its value, 1 for the items of that, and so on.
_Step = str | tuple[_NodeInFile, int]


class Receivers:
    """Decides whether `x.sort` is an attribute of the learner's own object, by tracing where `x` is from."""

    def __init__(self, files: list[AliasResolver]) -> None:
        self._modules = {file.tree.file.removesuffix(".py").replace("/", "."): file for file in files}
        self._classes: set[str] = set()
        self._methods: set[str] = set()
        self._fields: set[str] = set()
        self._stored: dict[str, list[_NodeInFile]] = {}
        self._returned: dict[str, list[_NodeInFile]] = {}
        self._calls: dict[str, list[tuple[ast.Call, AliasResolver]]] = {}
        self._has_arrays = any({"numpy", "pandas"} & _imported_packages(file.tree) for file in files)
        for file in files:
            for node in file.tree.nodes:
                self._note(node, file)

    def _note(self, node: ast.AST, file: AliasResolver) -> None:
        """Record what `node` defines, stores, returns or calls."""
        scope = file.tree.scopes.of[node]
        match node:
            case ast.ClassDef(name=name):
                self._classes.add(name)
                self._fields.update(file.tree.scopes.opened_by[node].variables)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) if scope.is_class:
                self._methods.add(name)
            case ast.AnnAssign(target=ast.Name(id=name)) if scope.is_class:
                self._fields.add(name)
            case ast.Attribute(attr=name, ctx=ast.Store()):
                self._fields.add(name)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    if isinstance(target, ast.Attribute):
                        self._stored.setdefault(target.attr, []).append((value, file))
            case ast.Return(value=ast.expr() as value):
                self._returned.setdefault(scope.function_name, []).append((value, file))
            case ast.Call(func=function, args=given, keywords=keywords):
                self._calls.setdefault(last_name(function), []).append((node, file))
                if last_name(function) in _CALLS_THAT_DEFINE_FIELDS:
                    self._fields.update(keyword.arg or "" for keyword in keywords)
                    for item in (one for arg in given[1:2] for one in getattr(arg, "elts", [arg])):
                        self._fields.update((file.literal_text(item) or "").replace(",", " ").split())

    def is_star_imported(self, name: str, file: AliasResolver) -> bool:
        """Whether `from module import *` brings the name from another of the learner's files."""
        others = (self._modules.get(module, file) for module in file.star_imports)
        return any(other is not file and name in other.tree.scopes.module.variables for other in others)

    def is_own(self, node: ast.Attribute, file: AliasResolver, *, is_called: bool) -> bool:
        """Whether the attribute is one that the learner's files define, on an object of theirs."""
        for meaning in file.meanings(node.value):
            if module := self._modules.get(meaning):
                return node.attr in module.tree.scopes.module.variables
        is_common = self._has_arrays or any(hasattr(kind, node.attr) for kind in _BUILT_IN_TYPES)
        if node.attr not in self._fields:
            # A class may inherit it from one that the exercise provides.
            return last_name(node.value) == "self" and not is_common
        origins = self._origins(node.value, file)
        if "foreign" in origins:
            return False
        return origins == {"own"} or not is_common or not (is_called or node.attr in self._methods)

    def _origins(self, start: ast.expr, file: AliasResolver) -> set[str]:
        """Where a value may come from: the learner's `own` class, a `foreign` one, or somewhere `unknown`."""
        found: set[str] = set()
        pending: list[tuple[_NodeInFile, int]] = [((start, file), 0)]
        seen = set(pending)
        for source, depth in pending:
            if len(pending) > _MAX_STEPS:
                return found | {"unknown"}
            for step in self._steps(*source, depth):
                if isinstance(step, str):
                    found.add(step)
                elif step not in seen:
                    seen.add(step)
                    pending.append(step)
        return found

    def _steps(self, node: ast.AST, file: AliasResolver, depth: int) -> Iterator[_Step]:
        """Follow a value back by one step."""
        sources: list[_NodeInFile] = []
        scope, parent = file.tree.scopes.of[node], file.tree.parent(node)
        match node:
            case ast.Constant(value=None):
                return
            case _ if last_name(getattr(node, "func", node)) in self._classes:
                yield "own"
                return
            case ast.Name(ctx=ast.Store()) if isinstance(parent, ast.For | ast.comprehension):
                sources, depth = [(parent.iter, file)], depth + 1
            case ast.Name(ctx=ast.Load()):
                sources = [(one.value or one.node, file) for one in file.tree.bindings_of(node)[:_MAX_STEPS]]
            case ast.arg():
                yield from self._arguments(node, scope, depth)
                return
            case ast.Call(func=ast.Name(id="super")) if scope.parent:
                bases = getattr(scope.parent.node, "bases", [])
                yield from ("own" if last_name(base) in self._classes else "foreign" for base in bases)
                return
            case ast.Call(func=function) if last_name(function) in self._returned:
                sources = self._returned[last_name(function)]
            case ast.Attribute(attr=name) if name in self._stored:
                sources = self._stored[name]
            case ast.Subscript(value=value):
                sources, depth = [(value, file)], depth + 1
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items) if depth:
                sources, depth = [(item, file) for item in items[:_MAX_STEPS]], depth - 1
            case ast.ListComp(elt=item) if depth:
                sources, depth = [(item, file)], depth - 1
        if sources:
            yield from ((source, depth) for source in sources[:_MAX_STEPS])
        else:
            yield "foreign" if not depth and self._is_foreign(node, file) else "unknown"

    def _arguments(self, parameter: ast.arg, scope: Scope, depth: int) -> Iterator[_Step]:
        """Follow a parameter back to what the learner's own calls pass for it."""
        function = scope.node
        assert isinstance(function, FUNCTIONS)
        listed = [*function.args.posonlyargs, *function.args.args]
        is_static = "staticmethod" in map(last_name, getattr(function, "decorator_list", ()))
        is_method = bool(scope.parent and scope.parent.is_class) and not is_static
        at = listed.index(parameter) - is_method if parameter in listed else 1 << 20
        if at < 0 or last_name(parameter.annotation) in self._classes:
            yield "own"
            return
        called_as = scope.function_name
        if called_as == "__init__" and scope.parent:
            called_as = getattr(scope.parent.node, "name", "")
        passed = [
            ((value, file), depth)
            for call, file in self._calls.get(called_as, [])[:_MAX_STEPS]
            for value in (*call.args[at : at + 1], *keyword_values(call, parameter.arg))
        ]
        yield from passed
        if not passed:
            yield "unknown"

    def _is_foreign(self, node: ast.AST, file: AliasResolver) -> bool:
        """Whether `node` is a literal, a library, or a call of a library or of a built-in type."""
        if isinstance(statement := file.tree.parent(node), ast.Import):
            return not any(alias.name in self._modules for alias in statement.names)
        if isinstance(node, ast.Call):
            makers = {name.removeprefix("builtins.") for name in file.meanings(node.func)}
            kinds = {"sorted", "numpy", "pandas", *(kind.__name__ for kind in _BUILT_IN_TYPES)}
            return any(name.partition(".")[0] in kinds for name in makers)
        return isinstance(node, _NEVER_FUNCTIONS) and not isinstance(node, ast.BinOp | ast.UnaryOp)
