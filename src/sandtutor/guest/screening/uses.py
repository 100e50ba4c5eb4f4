"""Finds imports, calls and literal paths that the sandbox would refuse, or that deserve a warning."""

from __future__ import annotations

import _ast as ast
from _collections_abc import Iterator

from ..stdlib_patches import only_clears_screen
from . import catalogue
from .catalogue import DANGEROUS, DENIED, RISKY
from .names import Names, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Use = tuple[str, str, str, str]  # The event, its detail, its severity, and what the program was after.
_OF_INTEREST = (ast.Import, ast.ImportFrom, ast.Call, ast.Name, ast.Attribute)


class UseFinder:
    def __init__(self, names: Names, own_modules: set[str], rules: dict[str, Any]) -> None:
        self.imported: set[str] = set()
        self.calls_id = False
        self._names = names
        self._own = own_modules
        self._allowed = set(rules["allow_imports"])
        self._denied = set(rules["deny_imports"])
        self._forbidden = set(rules.get("forbid", ()))
        self._called: set[ast.AST] = set()
        self._has_moved = False

    def all(self) -> Iterator[tuple[int, str, str, str, str]]:
        for node, scope in self._names.nodes:
            if isinstance(node, _OF_INTEREST):
                for use in self._uses(node, scope):
                    yield node.lineno, *use

    def _uses(self, node: ast.AST, scope: Scope) -> Iterator[_Use]:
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
        self.imported.add(top := dotted.partition(".")[0])
        if top in self._own:
            return
        if forbidden := catalogue.lookup(self._forbidden, dotted):
            yield "blocked_import", max(written, forbidden, key=len), DENIED, "forbidden"
            return
        allowed = catalogue.lookup(self._allowed, dotted) or ""
        denied = catalogue.lookup(self._denied, dotted) or ""
        if len(denied) > len(allowed):
            yield "blocked_import", max(written, denied, key=len), DENIED, "denied"
        elif not allowed:
            for table, severity in (
                (catalogue.DANGEROUS_MODULES, DANGEROUS),
                (catalogue.RISKY_MODULES, RISKY),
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
            self.calls_id |= meaning == "builtins.id"
            if meaning in catalogue.IMPORT_CALLS:
                given = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "name")]
                if given and (module := self._names.text(given[0], scope)):
                    yield from self._import(module, module)
                    continue
            if meaning == "os.system" and self._only_clears_screen(call, scope):
                yield "blocked_call", meaning, RISKY, "clear"
            else:
                yield from _function(meaning)
            if count := catalogue.PATH_CALLS.get(meaning):
                named = [word.value for word in call.keywords if word.arg in catalogue.PATH_KEYWORDS]
                yield from self._paths([*call.args[:count], *named], scope)
                self._has_moved |= meaning == "os.chdir"
        if isinstance(call.func, ast.Attribute) and call.func.attr in catalogue.PATH_METHODS:
            yield from self._paths([call.func.value], scope, objects_only=True)

    def _only_clears_screen(self, call: ast.Call, scope: Scope) -> bool:
        commands = self._names.choices(call.args[0], scope) if call.args else [None]
        return all(command is not None and only_clears_screen(command) for command in commands)

    def _paths(self, nodes: list[ast.expr], scope: Scope, *, objects_only: bool = False) -> Iterator[_Use]:
        for node in nodes:
            start, is_object = self._start_of(node, scope)
            if not start or (objects_only and not is_object):
                continue
            # After a `chdir`, nobody can tell from the text where ".." leads.
            if catalogue.is_rooted(start) or (catalogue.climbs_out(start) and not self._has_moved):
                yield "outside_path", start, DANGEROUS, "path"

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
        yield "blocked_call", meaning, DANGEROUS, topic
    elif meaning in catalogue.DYNAMIC_CALLS or meaning in catalogue.IMPORT_CALLS:
        yield "dynamic_code", meaning.removeprefix("builtins."), RISKY, "dynamic"
