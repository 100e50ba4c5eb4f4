"""Finds imports, calls and literal paths that the sandbox would refuse, or that deserve a warning."""

import ast
import sys
from collections.abc import Iterator

from sandtutor import text
from sandtutor.guest.habits import CLEAR_SCREEN
from sandtutor.policy import Policy
from sandtutor.result import StaticEvent
from sandtutor.screening import catalogue
from sandtutor.screening.finding import Finding, Severity
from sandtutor.screening.names import Names, Scope

_Use = tuple[StaticEvent, str, Severity, str]
# Python loads these before it looks at the learner's folder, so no file can stand in for them.
_CANNOT_BE_HIDDEN = {"os", "runpy", "importlib", *sys.builtin_module_names}


def find(names: Names, file: str, own_modules: set[str], policy: Policy) -> Iterator[Finding]:
    finder = _Finder(names, own_modules - _CANNOT_BE_HIDDEN, policy)
    for node, scope in names.nodes:
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Call | ast.Name | ast.Attribute):
            for kind, detail, severity, topic in finder.uses(node, scope):
                shown = text.shorten(detail, 200).encode(errors="backslashreplace").decode()
                yield Finding(kind, shown, file, node.lineno, severity, topic)


class _Finder:
    def __init__(self, names: Names, own_modules: set[str], policy: Policy) -> None:
        self._names = names
        self._own = own_modules
        self._allowed = dict.fromkeys(policy.allow_imports, "")
        self._denied = dict.fromkeys(policy.deny_imports, "")
        self._called: set[ast.AST] = set()

    def uses(self, node: ast.AST, scope: Scope) -> Iterator[_Use]:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield from self._import(alias.name, alias.name)
            case ast.ImportFrom(module=str(module), names=aliases, level=0):
                for alias in aliases:
                    yield from self._import(f"{module}.{alias.name}", module)
            case ast.Call(func=function):
                self._called.add(function)
                yield from self._call(node, scope)
                yield from self._mention(node, scope)
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if node not in self._called:
                yield from self._mention(node, scope)

    def _import(self, dotted: str, written: str) -> Iterator[_Use]:
        """Every finding starts as `blocked_import`; one that only warns is reported as `risky_import`."""
        if dotted.partition(".")[0] in self._own:
            return
        allowed = catalogue.lookup(self._allowed, dotted) or ""
        denied = catalogue.lookup(self._denied, dotted) or ""
        if len(denied) > len(allowed):
            yield "blocked_import", max(written, denied, key=len), Severity.DENIED, "denied"
        elif not allowed:
            for table, severity in (
                (catalogue.DANGEROUS_MODULES, Severity.DANGEROUS),
                (catalogue.RISKY_MODULES, Severity.RISKY),
            ):
                if entry := catalogue.lookup(table, dotted):
                    yield "blocked_import", max(written, entry, key=len), severity, table[entry]

    def _mention(self, node: ast.expr, scope: Scope) -> Iterator[_Use]:
        """Handing a function on, as in `map(eval, lines)`, is as good as calling it."""
        if node not in self._called:
            for meaning in self._names.meanings(node, scope):
                yield from _function(meaning)

    def _call(self, call: ast.Call, scope: Scope) -> Iterator[_Use]:
        for meaning in self._names.meanings(call.func, scope):
            if meaning in catalogue.IMPORT_CALLS:
                given = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "name")]
                if given and (module := self._names.text(given[0], scope)):
                    yield from self._import(module, module)
                    continue
            if meaning == "os.system" and self._only_clears_screen(call, scope):
                yield "blocked_call", meaning, Severity.RISKY, "clear"
            else:
                yield from _function(meaning)
            if count := catalogue.PATH_CALLS.get(meaning):
                named = [word.value for word in call.keywords if word.arg in catalogue.PATH_KEYWORDS]
                yield from self._paths([*call.args[:count], *named], scope)
        if isinstance(call.func, ast.Attribute) and call.func.attr in catalogue.PATH_METHODS:
            yield from self._paths([call.func.value], scope, objects_only=True)

    def _only_clears_screen(self, call: ast.Call, scope: Scope) -> bool:
        commands = self._names.choices(call.args[0], scope) if call.args else [None]
        return all(command and command.strip().lower() in CLEAR_SCREEN for command in commands)

    def _paths(self, nodes: list[ast.expr], scope: Scope, *, objects_only: bool = False) -> Iterator[_Use]:
        for node in nodes:
            start, is_object = self._start_of(node, scope)
            if start and (is_object or not objects_only) and catalogue.is_outside(start):
                yield "outside_path", start, Severity.DANGEROUS, "path"

    def _start_of(self, node: ast.expr, scope: Scope) -> tuple[str | None, bool]:
        """The literal that a path begins with, and whether it was made into a `Path`."""
        is_object = False
        for _ in range(12):
            match node := self._names.value(node, scope):
                case ast.BinOp(left=left, op=ast.Add() | ast.Div() | ast.Mod()):
                    node = left
                case ast.JoinedStr(values=[first, *_]):
                    node = first
                case ast.Call(func=ast.Attribute(value=value, attr="expanduser" | "resolve"), args=[]):
                    node = value
                case ast.Call(func=function, args=[first, *_]):
                    called = self._names.meanings(function, scope)
                    is_object = is_object or bool(called & catalogue.PATH_CLASSES)
                    if not called & {*catalogue.PATH_CLASSES, "os.path.join", "os.path.expanduser"}:
                        break
                    node = first
                case _:
                    break
        return self._names.text(node, scope), is_object


def _function(meaning: str) -> Iterator[_Use]:
    if topic := catalogue.DANGEROUS_CALLS.get(meaning):
        yield "blocked_call", meaning, Severity.DANGEROUS, topic
    elif meaning in catalogue.DYNAMIC_CALLS or meaning in catalogue.IMPORT_CALLS:
        yield "dynamic_code", meaning.removeprefix("builtins."), Severity.RISKY, "dynamic"
