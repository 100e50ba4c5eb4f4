"""Gathers clues about a missing name, attribute or key, or about a collection that changed during a loop.

Each clue is a dict with the fields of `execution.snapshots.Clue`. The tutor decides what it means.
"""

from __future__ import annotations

from itertools import islice
from sys import stdlib_module_names
from types import ModuleType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import FUNCTIONS, kind, last_name, walk
from . import assignments
from .assignments import definition_around
from .classes import ABSENT, attributes, class_name, is_c_class, names_in, namespaces
from .crash_frame import CrashFrame
from .safe_eval import is_plain
from .safe_repr import show
from .spelling import nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Clue = dict[str, object]

__builtins__ = BUILTINS

_MAX_KEYS = 300
_MODULES = stdlib_module_names | {"np", "numpy", "pd", "pandas", "plt", "matplotlib"}
_COMMON_BUILTINS = [name for name in BUILTINS if name[0] != "_" and name not in ("copyright", "credits")]
# What a method, or a context of a subscript, does to the size of a collection.
_SHRINKS, _GROWS = ("pop", "remove", "clear", "discard", "popitem", "Del"), ("add", "update", "Store")


def _clue(what: str, name: str = "", line: int = 0) -> Clue:
    return {"kind": what, "name": name, "line": line}


def of_name(crash: CrashFrame, node: Any) -> Iterator[Clue]:
    """Clues about a name that is not defined, such as a similar name, or a module that has it."""
    tree, name = crash.tree, node.id
    parent, scope = tree.parent(node), definition_around(tree, node)
    own = [item for item in (*crash.locals, *crash.globals) if not item.startswith("__")]
    # The built-ins are so many that a short name is near one of them by chance.
    built_in = [item for item in _COMMON_BUILTINS if len(name) > 3 or item.lower() == name.lower()]
    if any(item.startswith(f"{name}_") for item in own):  # A longer name of the learner's own is likelier.
        built_in = []
    is_called = getattr(parent, "func", None) is node
    if near := nearest(name, own + built_in if is_called or name[0].isupper() else own):
        yield _clue("near", near)
    if name in crash.globals or name in crash.builtins:
        yield _clue("outer" if name in crash.globals else "built_in")
    if kind(parent) == "Attribute" and name in _MODULES and _may_be_module(name, parent.attr):
        yield _clue("module")
    for label, value in crash.globals.items():
        if type(value) is ModuleType and label[:1] != "_" and name in attributes(value, 1000):
            yield _clue("in_module", label)
            break
    if is_called:
        yield _clue("called")
    if _may_lack_quotes(crash, node, parent):
        yield _clue("text")
    if isinstance(scope, FUNCTIONS) and kind(tree.parent(scope)) == "ClassDef":
        yield _clue("method", getattr(scope, "name", ""), scope.lineno)
        if scope.args.args and name in _attribute_names(crash.locals.get(scope.args.args[0].arg)):
            yield _clue("attribute", scope.args.args[0].arg)
    if tree.is_whole and not assignments.are_too_many(tree, name):
        yield _why_unbound(crash, node)


def _may_be_module(name: str, attribute: str) -> bool:
    """Whether `name.attribute` suggests a missing import. `queue.append` suggests a missing list."""
    is_method = any(hasattr(built_in, attribute) for built_in in (list, str, dict))
    return name == "copy" or not is_method


def _may_lack_quotes(crash: CrashFrame, node: Any, parent: Any) -> bool:
    """Whether an undefined name looks like a string whose quotes were forgotten."""
    name = node.id
    if kind(parent) == "Subscript" and parent.slice is node:
        table = crash.evaluate(parent.value)
        return type(table) is dict and name in names_in(table)
    if kind(parent) == "Compare" and node is not parent.left:
        other = crash.evaluate(parent.left)
        return type(other) is str and name.lower() in (other[:99].lower(), "yes", "no")
    is_shown = kind(parent) == "Call" and node in parent.args and last_name(parent.func) in ("print", "input")
    return bool((is_shown or kind(parent) == "Assign") and name.istitle() and name.isalpha() and name[2:])


def _why_unbound(crash: CrashFrame, node: Any) -> Clue:
    """The clue that says where the name is assigned, and so why it has no value at `node`."""
    tree = crash.tree
    targets, here = [binding.node for binding in tree.bindings_of(node)], tree.statement(node)
    if any(kind(item) == "ExceptHandler" or kind(getattr(item, "ctx", None)) == "Del" for item in targets):
        return _clue("deleted")
    assigning = [item for item in targets if kind(tree.parent(item)) != "AugAssign"]
    assigning = [item for item in assigning if tree.statement(item) is not here]
    if assigning:
        first, reached = assigning[0], node.lineno
        if definition_around(tree, first) is not definition_around(tree, node):
            while kind(definition_around(tree, crash.node)) != "Module" and (caller := crash.caller()):
                crash = caller
            if kind(definition_around(tree, first)) != "Module" or crash.code.co_name != "<module>":
                return _clue("not_run", line=first.lineno)
            reached = crash.node.lineno
        is_loop = kind(statement := tree.statement(first)) == "For" and first in walk(statement.target)
        return _clue("later" if first.lineno >= reached else "not_run", "for" * is_loop, first.lineno)
    if targets:
        return _clue("only_updated", line=targets[0].lineno)
    for binding in assignments.in_any_scope(tree, node.id):
        # A declaration makes no variable, unless it is a field, as of a dataclass.
        exists = kind(binding.owner) == "ClassDef" or not binding.is_declaration
        if exists and _are_linked(definition_around(tree, node), binding.owner):
            return _clue("elsewhere", getattr(binding.owner, "name", ""), binding.node.lineno)
    return _clue("nowhere")


def _are_linked(user: Any, holder: Any) -> bool:
    """Whether one definition contains or mentions the other. If not, they share a name only by chance."""

    def mentions(one: Any, other: Any) -> bool:
        return hasattr(other, "name") and str(other.name) in map(last_name, walk(one))

    return holder in walk(user) or mentions(user, holder) or mentions(holder, user)


def _attribute_names(value: Any) -> list[str]:
    names = list(attributes(value, 1000))
    if type(value) is not ModuleType:
        for namespace in namespaces(value if issubclass(type(value), type) else type(value))[:5]:
            names += names_in(namespace, 300)
    return names


def of_attribute(crash: CrashFrame, node: Any) -> Iterator[Clue]:
    """Clues about a missing attribute, such as a similar one, or the method that would have set it."""
    tree, value, name = crash.tree, crash.evaluate(node.value), node.attr
    if value is ABSENT:
        return
    names = [item for item in _attribute_names(value) if item.startswith("__") == name.startswith("__")]
    if near := nearest(name, names):
        yield _clue("near", near)
    is_class = issubclass(type(value), type)
    class_ = value if is_class else type(value)
    if is_c_class(class_):
        return
    yield from of_class(crash, class_)
    for store in assignments.to_attribute(tree, name):
        method = definition_around(tree, store)
        is_own = kind(tree.parent(method)) == "ClassDef" and tree.parent(method).name == class_name(class_)
        if is_own and kind(tree.parent(store)) != "AugAssign":
            yield _clue("of_objects" if is_class else "set_in", method.name, store.lineno)
            return
    for binding in assignments.in_any_scope(tree, name):
        scope = definition_around(tree, binding.node)
        is_in_init = kind(binding.node) == "Name" and getattr(scope, "name", "") == "__init__"
        if is_in_init and getattr(tree.parent(scope), "name", "") == class_name(class_):
            yield _clue("local", line=binding.node.lineno)
            return


def of_class(crash: CrashFrame, class_: Any) -> Iterator[Clue]:
    """A clue if the class has a misspelt `__init__`."""
    own = names_in(namespaces(class_)[0])
    if "__init__" not in own:
        near = "__int__" if "__int__" in own else nearest("__init__", own)
        if near and (definition := crash.files.definition(own[near])) and definition[0] is crash.tree:
            yield _clue("init", near, definition[1].lineno)


def of_key(table: Any, wanted: Any) -> Iterator[Clue]:
    """A clue if a dict has a key like the missing one, or a list has an item like the missing one."""
    if not is_plain(wanted):
        return
    keys = [key for key in islice(table, _MAX_KEYS) if is_plain(key)]
    for key in keys:
        if type(key) is not type(wanted) and str(key) == str(wanted):
            yield _clue("other_type", show(key))
            return
    if type(wanted) is str:
        texts = [key for key in keys if type(key) is str]
        similar = [key for key in texts if key != wanted and key.strip().lower() == wanted.strip().lower()]
        if near := (similar[0] if similar else nearest(wanted, texts)):
            yield _clue("near", show(near))


def of_change(crash: CrashFrame, container: Any, loop: Any) -> Iterator[Clue]:
    """Clues for the first line of `loop` that shrinks `container`, and the first that may grow it."""
    text, found = crash.tree.excerpt(container), {}
    for node in walk(loop):
        action = kind(node.ctx) if kind(node) == "Subscript" else getattr(node, "attr", "")
        what = "shrinks" if action in _SHRINKS else "grows" if action in _GROWS else ""
        if what and what not in found and crash.tree.excerpt(node.value) == text:
            found[what] = _clue(what, text, node.lineno)
    yield from found.values()
