"""What the rest of the program says about a missing name, attribute or key, or a list that changed."""

from __future__ import annotations

from itertools import islice
from sys import stdlib_module_names
from types import ModuleType

from ..original_builtins import BUILTINS
from . import bindings
from .classes import ABSENT, attributes, class_name, is_fixed, names_in, namespaces
from .safe_eval import is_plain
from .safe_repr import show
from .sites import CrashSite
from .source import FUNCTIONS, kind, last_name, within
from .spelling import nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Lead = dict[str, object]

__builtins__ = BUILTINS

_MAX_KEYS = 300
_MODULES = stdlib_module_names | {"np", "numpy", "pd", "pandas", "plt", "matplotlib"}
_COMMON_BUILTINS = [name for name in BUILTINS if name[0] != "_" and name not in ("copyright", "credits")]
_SHRINK = ("pop", "remove", "clear", "discard", "popitem")


def _lead(what: str, name: str = "", line: int = 0) -> Lead:
    return {"kind": what, "name": name, "line": line}


def of_name(site: CrashSite, node: Any) -> Iterator[Lead]:
    source, name = site.source, node.id
    parent, scope = source.parent(node), source.scope(node)
    own = [item for item in (*site.locals, *site.globals) if not item.startswith("__")]
    # The built-ins are so many that a short name is near one of them by chance.
    built_in = [item for item in _COMMON_BUILTINS if len(name) > 3 or item.lower() == name.lower()]
    is_called = getattr(parent, "func", None) is node
    if near := nearest(name, own + built_in if is_called or name[0].isupper() else own):
        yield _lead("near", near)
    if name in site.globals or name in site.builtins:
        yield _lead("outer" if name in site.globals else "built_in")
    if kind(parent) == "Attribute" and name in _MODULES and _is_like_module(name, parent.attr):
        yield _lead("module")
    for label, value in site.globals.items():
        if type(value) is ModuleType and label[:1] != "_" and name in attributes(value, 1000):
            yield _lead("in_module", label)
            break
    if is_called:
        yield _lead("called")
    if _is_like_text(site, node, parent):
        yield _lead("text")
    if kind(scope) in FUNCTIONS and kind(source.parent(scope)) == "ClassDef":
        yield _lead("method", getattr(scope, "name", ""), scope.lineno)
        if scope.args.args and name in _attribute_names(site.locals.get(scope.args.args[0].arg)):
            yield _lead("attribute", scope.args.args[0].arg)
    if source.is_whole and not bindings.are_too_many(source, name):
        yield _binding(site, node)


def _is_like_module(name: str, attribute: str) -> bool:
    """`queue.append` is more likely a list that was never made."""
    is_method = any(hasattr(built_in, attribute) for built_in in (list, str, dict))
    return name == "copy" or not is_method


def _is_like_text(site: CrashSite, node: Any, parent: Any) -> bool:
    name = node.id
    if kind(parent) == "Subscript" and parent.slice is node:
        table = site.peek(parent.value)
        return type(table) is dict and name in names_in(table)
    if kind(parent) == "Compare" and node is not parent.left:
        other = site.peek(parent.left)
        return type(other) is str and name.lower() in (other[:99].lower(), "yes", "no")
    is_said = kind(parent) == "Call" and node in parent.args and last_name(parent.func) in ("print", "input")
    return bool((is_said or kind(parent) == "Assign") and name.istitle() and name.isalpha() and name[2:])


def _binding(site: CrashSite, node: Any) -> Lead:
    source = site.source
    seen, here = bindings.visible(source, node), source.statement(node)
    if any(kind(item) == "ExceptHandler" or kind(getattr(item, "ctx", None)) == "Del" for item in seen):
        return _lead("deleted")
    fresh = [item for item in seen if kind(source.parent(item)) != "AugAssign"]
    fresh = [item for item in fresh if source.statement(item) is not here]
    if fresh:
        first, reached = fresh[0], node.lineno
        if source.scope(first) is not source.scope(node):
            while kind(source.scope(site.node)) != "Module" and (caller := site.caller()):
                site = caller
            if kind(source.scope(first)) != "Module" or site.code.co_name != "<module>":
                return _lead("not_run", line=first.lineno)
            reached = site.node.lineno
        is_loop = kind(statement := source.statement(first)) == "For" and first in within(statement.target)
        return _lead("later" if first.lineno >= reached else "not_run", "for" * is_loop, first.lineno)
    if seen:
        return _lead("only_updated", line=seen[0].lineno)
    for item in bindings.everywhere(source, node.id):
        holder = bindings.owner(source, item)
        if _are_linked(source.scope(node), holder):
            return _lead("elsewhere", getattr(holder, "name", ""), item.lineno)
    return _lead("nowhere")


def _are_linked(user: Any, holder: Any) -> bool:
    """Two functions that never call each other share a name by chance."""

    def mentions(one: Any, other: Any) -> bool:
        return hasattr(other, "name") and str(other.name) in map(last_name, within(one))

    return holder in within(user) or mentions(user, holder) or mentions(holder, user)


def _attribute_names(value: Any) -> list[str]:
    names = list(attributes(value, 1000))
    if type(value) is not ModuleType:
        for namespace in namespaces(value if issubclass(type(value), type) else type(value))[:5]:
            names += names_in(namespace, 300)
    return names


def of_attribute(site: CrashSite, node: Any) -> Iterator[Lead]:
    source, value, name = site.source, site.peek(node.value), node.attr
    if value is ABSENT:
        return
    names = [item for item in _attribute_names(value) if item.startswith("__") == name.startswith("__")]
    if near := nearest(name, names):
        yield _lead("near", near)
    is_class = issubclass(type(value), type)
    made_by = value if is_class else type(value)
    if is_fixed(made_by):
        return
    yield from of_class(site, made_by)
    for store in bindings.stores(source, name):
        holder = source.parent(source.scope(store))
        is_own = kind(holder) == "ClassDef" and holder.name == class_name(made_by)
        if is_own and kind(source.parent(store)) != "AugAssign":
            yield _lead("of_objects" if is_class else "set_in", source.scope(store).name, store.lineno)
            return
    for binding in bindings.everywhere(source, name):
        scope = source.scope(binding)
        is_maker = kind(binding) == "Name" and getattr(scope, "name", "") == "__init__"
        if is_maker and getattr(source.parent(scope), "name", "") == class_name(made_by):
            yield _lead("local", line=binding.lineno)
            return


def of_class(site: CrashSite, made_by: Any) -> Iterator[Lead]:
    own = names_in(namespaces(made_by)[0])
    if "__init__" not in own:
        near = "__int__" if "__int__" in own else nearest("__init__", own)
        if near and (definition := site.files.definition(own[near])) and definition[0] is site.source:
            yield _lead("init", near, definition[1].lineno)


def of_key(table: Any, wanted: Any) -> Iterator[Lead]:
    """Also of an item that a list lacks."""
    if not is_plain(wanted):
        return
    keys = [key for key in islice(table, _MAX_KEYS) if is_plain(key)]
    for key in keys:
        if type(key) is not type(wanted) and str(key) == str(wanted):
            yield _lead("other_type", show(key))
            return
    if type(wanted) is str:
        texts = [key for key in keys if type(key) is str]
        alike = [key for key in texts if key != wanted and key.strip().lower() == wanted.strip().lower()]
        if near := (alike[0] if alike else nearest(wanted, texts)):
            yield _lead("near", show(near))


def of_change(site: CrashSite, container: Any, loop: Any) -> Iterator[Lead]:
    """The first line of `loop` that takes from `container`, and the first that may add to it."""
    text, found = site.source.text(container), {}
    for node in within(loop):
        if kind(node) == "Attribute":
            what = "shrinks" if node.attr in _SHRINK else "grows" if node.attr in ("add", "update") else ""
        elif kind(node) == "Subscript":
            what = {"Del": "shrinks", "Store": "grows"}.get(kind(node.ctx), "")
        else:
            continue
        if what and what not in found and site.source.text(node.value) == text:
            found[what] = _lead(what, text, node.lineno)
    yield from found.values()
