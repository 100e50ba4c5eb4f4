"""Finds imports, calls and literal paths that the sandbox would refuse, or that deserve a warning."""

from __future__ import annotations

import _ast as ast
from _collections_abc import Iterator

from ..stdlib_patches import only_clears_screen
from ..syntax_tree.nodes import keyword_values
from . import catalogue
from .aliases import AliasResolver
from .catalogue import DANGEROUS, DENIED, RISKY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Use = tuple[str, str, str, str]  # The event, its detail, its severity and its topic.
_MODULES = {DANGEROUS: catalogue.DANGEROUS_MODULES, RISKY: catalogue.RISKY_MODULES}
_OF_INTEREST = (ast.Import, ast.ImportFrom, ast.Call, ast.Name, ast.Attribute)


class UseFinder:
    """Searches one file. It also notes which top-level packages are `imported`, and whether it `calls_id`."""

    def __init__(self, aliases: AliasResolver, own_modules: set[str], rules: dict[str, Any]) -> None:
        self.imported: set[str] = set()
        self.calls_id = False
        self._aliases = aliases
        self._own_modules = own_modules
        self._allowed = set(rules["allow_imports"])
        self._denied = set(rules["deny_imports"])
        self._forbidden = set(rules.get("forbid", ()))
        self._called: set[ast.AST] = set()
        self._has_changed_folder = False

    def find(self) -> Iterator[tuple[int, str, str, str, str]]:
        """Yield the line, event, detail, severity and topic of each finding."""
        for node in self._aliases.tree.nodes:
            if isinstance(node, _OF_INTEREST):
                for use in self._uses(node):
                    yield node.lineno, *use

    def _uses(self, node: ast.AST) -> Iterator[_Use]:
        match node:
            case ast.Import(names=names):
                for alias in names:
                    yield from self._import(alias.name, alias.name)
            case ast.ImportFrom(module=str(module), names=names, level=0):
                for alias in names:
                    yield from self._import(f"{module}.{alias.name}", module)
            case ast.Call(func=function):
                self._called.add(function)
                yield from self._call(node)
                yield from self._mention(node)
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if node not in self._called:
                yield from self._mention(node)

    def _import(self, dotted: str, written: str) -> Iterator[_Use]:
        """Check an import against the exercise's rules, the operator's lists and the catalogue.

        Every finding starts as `blocked_import`. `Screening` renames one that only warns to `risky_import`.
        """
        self.imported.add(top := dotted.partition(".")[0])
        if top in self._own_modules:
            return
        if forbidden := catalogue.lookup(self._forbidden, dotted):
            yield "blocked_import", max(written, forbidden, key=len), DENIED, "forbidden"
            return
        allowed = catalogue.lookup(self._allowed, dotted) or ""
        denied = catalogue.lookup(self._denied, dotted) or ""
        if len(denied) > len(allowed):
            yield "blocked_import", max(written, denied, key=len), DENIED, "denied"
        elif not allowed:
            for severity, table in _MODULES.items():
                if entry := catalogue.lookup(table, dotted):
                    yield "blocked_import", max(written, entry, key=len), severity, table[entry]

    def _mention(self, node: ast.expr) -> Iterator[_Use]:
        """Check a function that is not called here: passing it on, as in `map(eval, lines)`, counts too."""
        if node not in self._called:
            for meaning in self._aliases.meanings(node):
                yield from _risky_function(meaning)

    def _call(self, call: ast.Call) -> Iterator[_Use]:
        """Check a call: the function itself, a module that it imports, and the paths that it is given."""
        for meaning in self._aliases.meanings(call.func):
            self.calls_id |= meaning == "builtins.id"
            if meaning in catalogue.IMPORT_CALLS:
                given = [*call.args[:1], *keyword_values(call, "name")]
                if given and (module := self._aliases.literal_text(given[0])):
                    yield from self._import(module, module)
                    continue
            if meaning == "os.system" and self._only_clears_screen(call):
                yield "blocked_call", meaning, RISKY, "clear"
            else:
                yield from _risky_function(meaning)
            if count := catalogue.PATH_CALLS.get(meaning):
                named = keyword_values(call, *catalogue.PATH_KEYWORDS)
                yield from self._paths([*call.args[:count], *named])
                self._has_changed_folder |= meaning == "os.chdir"
        if isinstance(call.func, ast.Attribute) and call.func.attr in catalogue.PATH_METHODS:
            yield from self._paths([call.func.value], objects_only=True)

    def _only_clears_screen(self, call: ast.Call) -> bool:
        commands = self._aliases.possible_texts(call.args[0]) if call.args else [None]
        return all(command is not None and only_clears_screen(command) for command in commands)

    def _paths(self, nodes: list[ast.expr], *, objects_only: bool = False) -> Iterator[_Use]:
        """Find paths that lead out of the work folder. With `objects_only`, only `Path` objects count."""
        for node in nodes:
            start, is_object = self._literal_start(node)
            if not start or (objects_only and not is_object):
                continue
            # After a `chdir`, the source no longer shows where ".." leads.
            if catalogue.is_rooted(start) or (catalogue.climbs_out(start) and not self._has_changed_folder):
                yield "outside_path", start, DANGEROUS, "path"

    def _literal_start(self, node: ast.expr) -> tuple[str | None, bool]:
        """The literal that a path begins with, and whether it was made into a `Path`."""
        is_object = False
        for _ in range(12):
            match node := self._aliases.value(node):
                case ast.BinOp(left=left, op=ast.Add() | ast.Div() | ast.Mod()):
                    node = left
                case ast.JoinedStr(values=[first, *_]):
                    node = first
                case ast.Call(func=ast.Attribute(value=value, attr="expanduser" | "resolve"), args=[]):
                    node = value
                case ast.Call(func=function, args=[first, *_]):
                    called = self._aliases.meanings(function)
                    is_object = is_object or bool(called & catalogue.PATH_CLASSES)
                    if not called & {*catalogue.PATH_CLASSES, "os.path.join", "os.path.expanduser"}:
                        break
                    node = first
                case _:
                    break
        return self._aliases.literal_text(node), is_object


def _risky_function(meaning: str) -> Iterator[_Use]:
    if topic := catalogue.DANGEROUS_CALLS.get(meaning):
        yield "blocked_call", meaning, DANGEROUS, topic
    elif meaning in catalogue.DYNAMIC_CALLS or meaning in catalogue.IMPORT_CALLS:
        yield "dynamic_code", meaning.removeprefix("builtins."), RISKY, "dynamic"
