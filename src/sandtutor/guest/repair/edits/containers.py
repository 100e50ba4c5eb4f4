"""Lists, tuples, sets and text: what a loop goes over, what changes in place, and how they grow."""

from __future__ import annotations

import ast

from .. import reading
from ..editing import EditableSource, Function
from .rules import Edits, on

_IN_PLACE = ("append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "discard", "clear")
_AS_A_VALUE = {
    "sort": "sorted({0}, {1})",
    "reverse": "{0}[::-1]",
    "append": "{0} + [{1}]",
    "extend": "{0} + {1}",
}


@on(ast.For, ast.comprehension)
def loop_over(source: EditableSource, loop: ast.For | ast.comprehension) -> Edits:
    over, text = loop.iter, source.of(loop.iter)
    match over:
        case ast.Call(ast.Name("range"), [*_, ast.Call(ast.Name("len"), [items])]):
            yield source.rewrite("positions_for_items", over, 2, source.of(items))
        case ast.Call(ast.Name("range"), [*_, ast.Name(name) as last]):
            yield source.edit("missing_length", over, 1, source.swap(last, f"len({name})"), name=name)
            yield source.rewrite("missing_length", over, 1, name, name)
        case ast.Call(ast.Name("enumerate"), [items]):
            yield source.rewrite("positions_for_items", over, 2, source.of(items))
        case ast.Call(ast.Name("len"), [items]):
            yield source.rewrite("loop_over_number", over, 0, f"range({text})")
            yield source.rewrite("loop_over_number", over, 0, source.of(items))
        case ast.Name() | ast.Attribute() | ast.BinOp() | ast.Tuple():
            yield source.rewrite("loop_over_number", over, 1, f"range({text.strip('()')})")
            yield source.rewrite("item_as_index", over, 2, f"range(len({text}))", source.of(loop.target))
            if isinstance(loop.target, ast.Tuple):
                for new in (f"enumerate({text})", f"{text}.items()"):
                    yield source.rewrite("wrong_loop_items", over, 1, new)
            else:
                for new in (f"{text}.values()", f"{text}.split()"):
                    yield source.rewrite("wrong_loop_items", over, 3, new)
    if isinstance(loop, ast.For):
        yield from _inner_range(source, loop)
        yield source.rewrite("changed_while_looping", over, 1, f"list({text})", text)
        measured = [name for name in reading.read(over) if f"len({name})" in text]
        shrinks = [name for name in measured if name in reading.assigned(loop) or _first_change(loop, name)]
        kind, name = ("changed_size_in_loop", min(shrinks)) if shrinks else ("loop_direction", "")
        yield source.rewrite(kind, over, 2 if shrinks else 5, f"list({text})[::-1]", name)
    if isinstance(loop.target, ast.Tuple) and len(names := loop.target.elts) == 2:
        patches = source.swap(names[0], source.of(names[1])), source.swap(names[1], source.of(names[0]))
        yield source.edit("swapped_values", loop.target, 2, *patches)


def _inner_range(source: EditableSource, loop: ast.For) -> Edits:
    match source.loop_around(loop), loop.iter:
        case ast.For(ast.Name(outer)), ast.Call(ast.Name("range"), [*_, end] as ends) if len(ends) < 3:
            for new in (
                f"{outer} + 1, {source.of(end)}",
                f"{outer}, {source.of(end)}",
                outer,
                f"{outer} + 1",
            ):
                yield source.rewrite("inner_range", loop.iter, 3, f"range({new})")


@on(ast.ClassDef)
def shared_by_class(source: EditableSource, node: ast.ClassDef) -> Edits:
    start = next((one for one in node.body if isinstance(one, Function) and one.name == "__init__"), None)
    for one in node.body:
        if isinstance(one, ast.Assign) and isinstance(one.value, ast.List | ast.Dict):
            line = f"self.{source.of(one)}"
            patch = (
                source.before(start.body[0], line)
                if start
                else source.swap(one, f"def __init__(self): {line}")
            )
            yield source.edit("shared_by_class", one, 1, patch, name=source.of(one.targets[0]))


@on(ast.For)
def whole_for_part(source: EditableSource, loop: ast.For) -> Edits:
    """A use of the loop's variable where its item was meant, or one piece of that item."""
    if not isinstance(loop.target, ast.Name):
        return
    name, counts = loop.target.id, reading.is_call_of(loop.iter, "range")
    nodes = (node for node in reading.own_nodes(loop) if isinstance(node, ast.Name) and node in source.parent)
    uses = [node for node in nodes if node.id == name and node is not loop.target]
    bare = [use for use in uses if not isinstance(source.parent[use], ast.Subscript | ast.Slice)]
    owners = [one for one in reading.collections(source.scope(loop)) if one in reading.read(loop.iter)]
    news = [f"{owner}[{name}]" for owner in owners] if counts else [f"{name}[0]", f"{name}[1]"]
    kind = "index_for_item" if counts else "whole_for_part"
    for new in news:
        for use in bare:
            yield source.rewrite(kind, use, 2, new, name)
        if len(bare) > 1:
            yield source.edit(kind, bare[0], 2, *(source.swap(use, new) for use in bare), name=name)
    if not counts and isinstance(loop.iter, ast.Name):
        for use in bare:
            yield source.rewrite("item_for_index", use, 3, f"{loop.iter.id}.index({name})", name)


@on(ast.Call)
def in_place(source: EditableSource, node: ast.Call) -> Edits:
    match node.func:
        case ast.Attribute(owner, method) if method in _IN_PLACE:
            parent, text = source.parent[node], source.of(owner)
        case _:
            return
    arguments = ", ".join([*map(source.of, node.args), *map(ast.unparse, node.keywords)])
    if not isinstance(parent, ast.Expr):
        kind = "none_from_method"
        yield source.rewrite(kind, node, 0, f"({source.of(node)} or {text})", method)
        if isinstance(parent, ast.AugAssign):
            yield source.edit(kind, node, 0, source.swap(parent, source.of(node)), name=method)
        if method in _AS_A_VALUE:
            yield source.rewrite(kind, node, 0, f"({_AS_A_VALUE[method].format(text, arguments)})", method)
    elif method == "append":
        for new in (f"{text} += ({arguments},)", f"{text} += {arguments}"):
            yield source.rewrite("method_of_other_type", node, 4, new, text)
        if (
            len(node.args) == 1
            and isinstance(item := node.args[0], ast.List | ast.Tuple)
            and len(item.elts) == 1
        ):
            yield source.rewrite("list_for_item", item, 1, source.of(item.elts[0]))
    elif method in ("sort", "reverse"):
        yield source.rewrite(
            "changed_argument", node, 2, f"{text} = {_AS_A_VALUE[method].format(text, arguments)}", text
        )
    elif method == "remove":
        last = f"len({text}) - 1 - {text}[::-1].index({arguments})"
        yield source.rewrite("removes_first_match", node, 2, f"{text}.pop({last})", text)


@on(ast.Expr)
def discarded(source: EditableSource, node: ast.Expr) -> Edits:
    value = node.value
    match value:
        case ast.Call(ast.Attribute(_, method)) if method in _IN_PLACE:
            return
        case (
            ast.Call(ast.Attribute(ast.Name(name)))
            | ast.BinOp(ast.Name(name))
            | ast.Subscript(ast.Name(name))
        ):
            yield source.rewrite("discarded_result", node, 1, f"{name} = {source.of(value)}", name)
        case ast.Call(ast.Name(called), [ast.Name(name), *_]) if called != "print":
            yield source.rewrite("discarded_result", node, 1, f"{name} = {source.of(value)}", name)


@on(ast.AugAssign, ast.BinOp)
def item_for_list(source: EditableSource, node: ast.AugAssign | ast.BinOp) -> Edits:
    if not isinstance(node.op, ast.Add):
        return
    for item in (node.value,) if isinstance(node, ast.AugAssign) else (node.left, node.right):
        if isinstance(item, ast.Name | ast.Subscript | ast.Call):
            inner = (
                item.args[0]
                if isinstance(item, ast.Call) and reading.is_call_of(item, "list", "tuple") and item.args
                else item
            )
            for new in (f"[{source.of(inner)}]", f"({source.of(inner)},)"):
                yield source.rewrite("item_for_list", item, 1, new)
        elif isinstance(item, ast.List | ast.Tuple) and len(item.elts) == 1:
            other = "({},)" if isinstance(item, ast.List) else "[{}]"
            yield source.rewrite("list_or_tuple", item, 2, other.format(source.of(item.elts[0])))
            yield source.rewrite("list_for_item", item, 2, source.atom(item.elts[0]))


@on(ast.Assign)
def kind_of_container(source: EditableSource, node: ast.Assign) -> Edits:
    name, value = source.of(node.targets[0]), node.value
    if reading.is_empty(value):
        for new in sorted({"[]", "()", "{}", "set()"} - {source.of(value)}):
            yield source.edit("wrong_container", node, 2, source.swap(value, new), name=name)
    elif isinstance(value, ast.Name | ast.Attribute):
        yield source.edit("shared_list", node, 1, source.swap(value, f"{source.of(value)}.copy()"), name=name)
        yield source.edit("missing_sort", node, 4, source.swap(value, f"sorted({source.of(value)})"))
    elif isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult) and isinstance(value.left, ast.List):
        new = f"[{source.of(value.left)[1:-1]} for _ in range({source.of(value.right)})]"
        yield source.edit("shared_list", node, 1, source.swap(value, new), name=name)


@on(ast.FunctionDef)
def own_copy(source: EditableSource, function: Function) -> Edits:
    for name in reading.parameters(function):
        if name in reading.collections(function) and (change := _first_change(function, name)):
            patch = source.before(function.body[0], f"{name} = {name}.copy()")
            is_default = any(isinstance(default, ast.List | ast.Dict) for default in function.args.defaults)
            kind, place = ("shared_default", function) if is_default else ("changed_argument", change)
            yield source.edit(kind, place, 1, patch, name=name, runs=False)


def _first_change(within: ast.AST, name: str) -> ast.expr | None:
    for node in reading.own_nodes(within):
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), method)) if method in (*_IN_PLACE, "pop"):
                if owner == name:
                    return node
            case ast.Subscript(ast.Name(owner), _, ast.Store() | ast.Del()) if owner == name:
                return node
            case ast.AugAssign(ast.Name(owner) as target) if owner == name:
                return target
    return None
