"""Finds uses of the built-ins, dotted names and methods that an exercise forbids.

A learner may give their own variable, function or attribute a forbidden name. So `Shadowing` asks whether a
name can still be the built-in where it is read, and `Receivers` whose object an attribute belongs to.
"""

from __future__ import annotations

import _ast as ast
import builtins
from _collections_abc import Iterator

from .names import Names, Scope, children

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_BRANCHES = (*_LOOPS, ast.If, ast.Try, ast.TryStar, ast.Match, ast.IfExp, ast.BoolOp)
_CONTAINERS = (ast.List, ast.Tuple, ast.Set)
_NEVER_FUNCTIONS = (
    *(*_CONTAINERS, ast.Constant, ast.Dict, ast.JoinedStr, ast.BinOp, ast.UnaryOp, ast.Compare),
    *(ast.ListComp, ast.SetComp, ast.DictComp),
)
_BUILT_IN_TYPES = (list, tuple, dict, set, str, bytes, int, float)
_NAMES_FIELDS = {"namedtuple", "NamedTuple", "SimpleNamespace", "make_dataclass", "setattr"}
_AFTER_IMPORT = 1 << 62
_MAX_STEPS = 64
_MAX_BINDINGS = 50


def find(files: list[tuple[str, Names]], forbidden: set[str]) -> Iterator[tuple[str, int, str]]:
    """The file, line and name of each use. A forbidden module is reported where it is imported."""
    receivers = Receivers(files)
    for file, names in files:
        shadowing = Shadowing(names, forbidden)
        called = {node.func for node, _ in names.nodes if isinstance(node, ast.Call)}
        for node, scope in names.nodes:
            if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
                continue
            if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                continue
            used = {name.removeprefix("builtins.") for name in names.meanings(node, scope)} & forbidden
            if isinstance(node, ast.Name) and node.id in forbidden:
                if receivers.is_starred(node.id, names):
                    used.discard(node.id)
                elif shadowing.reads_built_in(node, scope, is_called=node in called):
                    used.add(node.id)
            elif isinstance(node, ast.Attribute) and node.attr in forbidden:
                is_own = receivers.is_own(node, scope, names, is_called=node in called)
                used.update([] if is_own else [node.attr])
            for name in used - names.imported:
                yield file, node.lineno, name


class Shadowing:
    """Whether a name that a file binds is read before that binding has happened."""

    def __init__(self, names: Names, forbidden: set[str]) -> None:
        self._names = names
        self._order: dict[ast.AST, int] = {}
        self._loop: dict[ast.AST, ast.AST] = {}
        self._conditional: set[ast.AST] = set()
        self._first_run: dict[Scope, int] = {}
        if any(hasattr(builtins, name) and name in forbidden for name in names.bound):
            self._number()
            self._find_first_runs()

    def _number(self) -> None:
        """Number the nodes in the order in which they take effect, and note those that may be skipped."""
        pending = [(self._names.nodes[0][0], False)]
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
            if loop := self._loop.get(node) or (node if isinstance(node, _LOOPS) else None):
                self._loop.update(dict.fromkeys(inside, loop))
            # `except E as name` and a pattern bind their names before the block below them runs.
            own = [(node, True)]
            rest = [(child, False) for child in reversed(inside)]
            pending += rest + own if isinstance(node, ast.ExceptHandler) else own + rest

    def _find_first_runs(self) -> None:
        """For each function, the first point in the top-level code from which a call can reach it."""
        bodies: dict[object, list[Scope]] = {}
        calls: dict[Scope, list[tuple[int, object]]] = {}
        for node, scope in self._names.nodes:
            if isinstance(node, (*_DEFINITIONS, ast.Lambda)):
                name = getattr(node, "name", "")
                is_special = name.startswith("__") and isinstance(scope.node, ast.ClassDef)
                for key in (node, getattr(scope.node, "name", "") if is_special else name):
                    bodies.setdefault(key, []).append(self._names.scopes[node])
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                bodies.setdefault(_last_name(node.targets[0]), []).append(self._names.scopes[node.value])
            elif isinstance(node, ast.Call):
                handed = [node.func, *node.args, *(word.value for word in node.keywords)]
                made = calls.setdefault(scope.runs_in, [])
                made += [(self._order[node], _last_name(one) or one) for one in handed]
        for moment, first in sorted(calls.get(self._names.top, []), key=lambda call: call[0]):
            pending = [first]
            while pending:
                for body in bodies.pop(pending.pop(), ()):
                    if body not in self._first_run:
                        self._first_run[body] = moment
                        pending += [key for _, key in calls.get(body, ())]

    def _moment(self, node: ast.AST, scope: Scope) -> int:
        function = scope.runs_in
        return self._first_run.get(function, _AFTER_IMPORT) if function.parent else self._order[node]

    def reads_built_in(self, read: ast.Name, scope: Scope, *, is_called: bool) -> bool:
        owner = scope.owner(read.id)
        if not owner or not self._order or not hasattr(builtins, read.id):
            return False
        while owner:
            if self._is_bound(read, scope, owner, is_called=is_called):
                return False
            if owner.parent and not owner.is_class:
                return is_called  # Python raises UnboundLocalError, but `sum = sum(x)` can mean nothing else.
            owner = self._names.top if owner.parent and read.id in self._names.top.bindings else None
        return True

    def _is_bound(self, read: ast.Name, scope: Scope, owner: Scope, *, is_called: bool) -> bool:
        if owner.parent and not owner.is_class and (scope.runs_in is not owner or owner.runs_in is not owner):
            return True  # A variable of an enclosing function, or of a comprehension.
        here, now = self._order[read], self._moment(read, scope)
        earlier = []
        for node, place, value in owner.binders[read.id][:_MAX_BINDINGS]:
            is_beside = place.runs_in is scope.runs_in
            if isinstance(node, ast.arg) or (
                self._order[node] < here if is_beside else self._moment(node, place) <= now
            ):
                earlier.append((self._moment(node, place), self._order[node], node, is_beside, value))
            elif not is_called and read in self._loop and self._loop[read] is self._loop.get(node):
                return True  # From an earlier round of the loop.
        for *_, node, is_beside, value in sorted(earlier, key=lambda binding: binding[:2], reverse=True):
            is_certain = is_beside and node not in self._conditional
            if isinstance(getattr(node, "ctx", None), ast.Del):
                if is_certain:
                    return False
            elif isinstance(node, ast.ExceptHandler):
                if read.lineno <= (node.end_lineno or 0):
                    return True
            elif not is_called or is_certain or not isinstance(value, _NEVER_FUNCTIONS):
                return True
        return False


_Source = tuple[ast.AST, Scope, Names]


class Receivers:
    """Whether an attribute is one that the learner's own files define, on an object of theirs."""

    def __init__(self, files: list[tuple[str, Names]]) -> None:
        self._modules = {file.removesuffix(".py").replace("/", "."): names for file, names in files}
        self._classes: set[str] = set()
        self._methods: set[str] = set()
        self._fields: set[str] = set()
        self._stored: dict[str, list[_Source]] = {}
        self._returned: dict[str, list[_Source]] = {}
        self._calls: dict[str, list[tuple[ast.Call, Scope, Names]]] = {}
        self._iterated: dict[ast.AST, ast.expr] = {}
        self._has_arrays = any({"numpy", "pandas"} & names.imported for _, names in files)
        for _, names in files:
            for node, scope in names.nodes:
                self._note(node, scope, names)

    def _note(self, node: ast.AST, scope: Scope, names: Names) -> None:
        match node:
            case ast.ClassDef(name=name):
                self._classes.add(name)
                self._fields.update(names.scopes[node].bindings)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) if scope.is_class:
                self._methods.add(name)
            case ast.AnnAssign(target=ast.Name(id=name)) if scope.is_class:
                self._fields.add(name)
            case ast.Attribute(attr=name, ctx=ast.Store()):
                self._fields.add(name)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    if isinstance(target, ast.Attribute):
                        self._stored.setdefault(target.attr, []).append((value, scope, names))
            case ast.Return(value=ast.expr() as value):
                self._returned.setdefault(scope.function, []).append((value, scope, names))
            case ast.For(target=target, iter=items) | ast.comprehension(target=target, iter=items):
                self._iterated[target] = items
            case ast.Call(func=function, args=given, keywords=words):
                self._calls.setdefault(_last_name(function), []).append((node, scope, names))
                if _last_name(function) in _NAMES_FIELDS:
                    self._fields.update(word.arg or "" for word in words)
                    for item in (one for arg in given[1:2] for one in getattr(arg, "elts", [arg])):
                        self._fields.update((names.text(item, scope) or "").replace(",", " ").split())

    def is_starred(self, name: str, names: Names) -> bool:
        """Whether `from module import *` brings the name from another of the learner's files."""
        starred = (self._modules.get(module) for module in names.starred)
        return any(other and other is not names and name in other.top.bindings for other in starred)

    def is_own(self, node: ast.Attribute, scope: Scope, names: Names, *, is_called: bool) -> bool:
        for meaning in names.meanings(node.value, scope):
            if module := self._modules.get(meaning):
                return node.attr in module.top.bindings
        is_common = self._has_arrays or any(hasattr(kind, node.attr) for kind in _BUILT_IN_TYPES)
        if node.attr not in self._fields:
            # A class may inherit it from one that the exercise provides.
            return _last_name(node.value) == "self" and not is_common
        origins = self._origins(node.value, scope, names)
        if "foreign" in origins:
            return False
        return origins == {"own"} or not is_common or not (is_called or node.attr in self._methods)

    def _origins(self, start: ast.expr, scope: Scope, names: Names) -> set[str]:
        """Where a value may come from: the learner's `own` class, a `foreign` one, or somewhere `unknown`."""
        found: set[str] = set()
        pending: list[tuple[_Source, int]] = [((start, scope, names), 0)]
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

    def _steps(
        self, node: ast.AST, scope: Scope, names: Names, depth: int
    ) -> Iterator[str | tuple[_Source, int]]:
        """An origin, or the expressions to look at next. At `depth` 1, a container's items are meant."""
        sources: list[_Source] = []
        match node:
            case ast.Constant(value=None):
                return
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in self._classes:
                yield "own"
                return
            case ast.Call(func=function) if _last_name(function) in self._classes:
                yield "own"
                return
            case ast.Name(ctx=ast.Store()) if node in self._iterated:
                sources, depth = [(self._iterated[node], scope, names)], depth + 1
            case ast.Name(id=name, ctx=ast.Load()) if owner := scope.owner(name):
                binders = owner.binders[name][:_MAX_STEPS]
                sources = [(value or binder, place, names) for binder, place, value in binders]
            case ast.arg():
                yield from self._arguments(node, scope, depth)
                return
            case ast.Call(func=ast.Name(id="super")) if scope.parent:
                bases = getattr(scope.parent.node, "bases", [])
                yield from ("own" if _last_name(base) in self._classes else "foreign" for base in bases)
                return
            case ast.Call(func=function) if _last_name(function) in self._returned:
                sources = self._returned[_last_name(function)]
            case ast.Attribute(attr=name) if name in self._stored:
                sources = self._stored[name]
            case ast.Subscript(value=value):
                sources, depth = [(value, scope, names)], depth + 1
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Dict(values=items) if depth:
                sources, depth = [(item, scope, names) for item in items[:_MAX_STEPS]], depth - 1
            case ast.ListComp(elt=item) if depth:
                sources, depth = [(item, names.scopes[node], names)], depth - 1
        if sources:
            yield from ((source, depth) for source in sources[:_MAX_STEPS])
        else:
            yield "foreign" if not depth and self._is_foreign(node, scope, names) else "unknown"

    def _arguments(self, parameter: ast.arg, scope: Scope, depth: int) -> Iterator[str | tuple[_Source, int]]:
        """What the learner's own calls pass for a parameter."""
        function, is_method = scope.node, bool(scope.parent and scope.parent.is_class)
        assert isinstance(function, (*_DEFINITIONS, ast.Lambda))
        listed = [*function.args.posonlyargs, *function.args.args]
        is_method = is_method and "staticmethod" not in map(
            _last_name, getattr(function, "decorator_list", ())
        )
        at = listed.index(parameter) - is_method if parameter in listed else 1 << 20
        if at < 0 or _last_name(parameter.annotation) in self._classes:
            yield "own"
            return
        called_as = scope.function
        if called_as == "__init__" and scope.parent:
            called_as = getattr(scope.parent.node, "name", "")
        passed = [
            ((value, place, names), depth)
            for call, place, names in self._calls.get(called_as, [])[:_MAX_STEPS]
            for value in (
                *call.args[at : at + 1],
                *(w.value for w in call.keywords if w.arg == parameter.arg),
            )
        ]
        yield from passed
        if not passed:
            yield "unknown"

    def _is_foreign(self, node: ast.AST, scope: Scope, names: Names) -> bool:
        """A literal, a library, or what a library or a built-in type has made."""
        if isinstance(node, ast.Import):
            return not any(alias.name in self._modules for alias in node.names)
        if isinstance(node, ast.Call):
            makers = {name.removeprefix("builtins.") for name in names.meanings(node.func, scope)}
            kinds = {"sorted", "numpy", "pandas", *(kind.__name__ for kind in _BUILT_IN_TYPES)}
            return any(name.partition(".")[0] in kinds for name in makers)
        return isinstance(node, _NEVER_FUNCTIONS) and not isinstance(node, ast.BinOp | ast.UnaryOp)


def _last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))
