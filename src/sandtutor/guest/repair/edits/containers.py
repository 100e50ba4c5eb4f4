"""Edits to lists, tuples, sets and strings: how they are iterated over, changed in place and extended."""

from __future__ import annotations

import ast

from .. import queries
from ..editing import EditableSource, Function
from .rules import Edits, on

_AS_A_VALUE = {
    "sort": "sorted({0}, {1})",
    "reverse": "{0}[::-1]",
    "append": "{0} + [{1}]",
    "extend": "{0} + {1}",
}


@on(ast.For, ast.comprehension)
def loop_over(source: EditableSource, loop: ast.For | ast.comprehension) -> Edits:
    """Change what a loop iterates over: items or indexes, a copy, a dict's values, or the reverse order."""
    over, text = loop.iter, source.text_of(loop.iter)
    match over:
        case ast.Call(ast.Name("range"), [*_, ast.Call(ast.Name("len"), [items])]):
            yield source.rewrite("positions_for_items", over, 2, source.text_of(items))
        case ast.Call(ast.Name("range"), [*_, ast.Name(name) as last]):
            yield source.rewrite("missing_length", over, 1, f"len({name})", name, only=last)
            yield source.rewrite("missing_length", over, 1, name, name)
        case ast.Call(ast.Name("enumerate"), [items]):
            yield source.rewrite("positions_for_items", over, 2, source.text_of(items))
        case ast.Call(ast.Name("len"), [items]):
            yield source.rewrite("loop_over_number", over, 0, f"range({text})")
            yield source.rewrite("loop_over_number", over, 0, source.text_of(items))
        case ast.Name() | ast.Attribute() | ast.BinOp() | ast.Tuple():
            yield source.rewrite("loop_over_number", over, 1, f"range({text.strip('()')})")
            yield source.rewrite("item_as_index", over, 2, f"range(len({text}))", source.text_of(loop.target))
            if isinstance(loop.target, ast.Tuple):
                for new in (f"enumerate({text})", f"{text}.items()"):
                    yield source.rewrite("wrong_loop_items", over, 1, new)
            else:
                for new in (f"{text}.values()", f"{text}.split()"):
                    yield source.rewrite("wrong_loop_items", over, 3, new)
    if isinstance(loop, ast.For):
        yield source.rewrite("changed_while_looping", over, 1, f"list({text})", text)
        measured = [name for name in queries.names_read(over) if f"len({name})" in text]
        shrinks = [
            one
            for one in measured
            if one in queries.assigned(source, loop) or queries.first_change(loop, one)
        ]
        if shrinks:
            yield source.rewrite("changed_size_in_loop", over, 2, f"list({text})[::-1]", min(shrinks))
    if isinstance(loop.target, ast.Tuple) and len(names := loop.target.elts) == 2:
        yield source.edit("swapped_values", loop.target, 2, *source.exchange(*names))


@on(ast.ClassDef)
def shared_by_class(source: EditableSource, node: ast.ClassDef) -> Edits:
    """Give each object its own list or dict, in place of one that the class shares."""
    start = next((one for one in node.body if isinstance(one, Function) and one.name == "__init__"), None)
    for one in node.body:
        if isinstance(one, ast.Assign) and isinstance(one.value, ast.List | ast.Dict):
            line = f"self.{source.text_of(one)}"
            patch = (
                source.insert_before(start.body[0], line)
                if start
                else source.replace(one, f"def __init__(self): {line}")
            )
            yield source.edit("shared_by_class", one, 1, patch, name=source.text_of(one.targets[0]))


@on(ast.For)
def whole_for_part(source: EditableSource, loop: ast.For) -> Edits:
    """Index with a loop's variable, or into it, where it is used bare."""
    if not isinstance(loop.target, ast.Name):
        return
    name, counts = loop.target.id, queries.is_call_of(loop.iter, "range")
    uses = [use for use in queries.uses(loop, name) if use in source.editable and use is not loop.target]
    bare = [use for use in uses if not isinstance(source.parent(use), ast.Subscript | ast.Slice)]
    owners = [one for one in queries.collections_at(source, loop) if one in queries.names_read(loop.iter)]
    news = [f"{owner}[{name}]" for owner in owners] if counts else [f"{name}[0]", f"{name}[1]"]
    kind = "index_for_item" if counts else "whole_for_part"
    for new in news:
        for use in bare:
            yield source.rewrite(kind, use, 2, new, name)
        if len(bare) > 1:
            yield source.edit(kind, bare[0], 2, *(source.replace(use, new) for use in bare), name=name)
    if not counts and isinstance(loop.iter, ast.Name):
        for use in bare:
            yield source.rewrite("item_for_index", use, 3, f"{loop.iter.id}.index({name})", name)


@on(ast.Call)
def in_place(source: EditableSource, node: ast.Call) -> Edits:
    """Fix a call of a method that changes its object in place, such as using the None that `sort` returns."""
    match node.func:
        case ast.Attribute(owner, method) if method in queries.IN_PLACE:
            parent, text = source.parent(node), source.text_of(owner)
        case _:
            return
    arguments = ", ".join([*map(source.text_of, node.args), *map(ast.unparse, node.keywords)])
    as_a_value = _AS_A_VALUE.get(method, "").format(text, arguments)
    if not isinstance(parent, ast.Expr):
        kind = "none_from_method"
        yield source.rewrite(kind, node, 0, f"({source.text_of(node)} or {text})", method)
        if isinstance(parent, ast.AugAssign):
            yield source.rewrite(kind, node, 0, source.text_of(node), method, only=parent)
        if as_a_value:
            yield source.rewrite(kind, node, 0, f"({as_a_value})", method)
    elif method == "append":
        for new in (f"{text} += ({arguments},)", f"{text} += {arguments}"):
            yield source.rewrite("method_of_other_type", node, 4, new, text)
        match node.args:
            case [ast.List([item]) | ast.Tuple([item]) as wrapped]:
                yield source.rewrite("list_for_item", wrapped, 1, source.text_of(item))
    elif method in ("sort", "reverse"):
        yield source.rewrite("changed_argument", node, 2, f"{text} = {as_a_value}", text)
    elif method == "remove":
        last = f"len({text}) - 1 - {text}[::-1].index({arguments})"
        yield source.rewrite("removes_first_match", node, 2, f"{text}.pop({last})", text)


@on(ast.For)
def replaced_twice(source: EditableSource, loop: ast.For) -> Edits:
    """Build a new text, where a loop over a text's characters replaces each of them in that text."""
    match loop:
        case ast.For(ast.Name(item), ast.Name(text), [*_, ast.Assign([ast.Name(target)], value) as step]):
            match value:
                case ast.Call(ast.Attribute(ast.Name(owner), "replace"), [ast.Name(old), new]):
                    if owner == target and old == item:
                        patches = (
                            source.insert_before(loop, f"{text}_, {target} = {text}, ''"),
                            source.replace(loop.iter, f"{text}_"),
                            source.replace(step, f"{target} += {source.text_of(new)}"),
                        )
                        yield source.edit("replaced_twice", step, 2, *patches)


@on(ast.Expr)
def discarded(source: EditableSource, node: ast.Expr) -> Edits:
    """Assign a result that is thrown away, as in a lone `text.upper()`."""
    value = node.value
    match value:
        case ast.Call(ast.Attribute(_, method)) if method in queries.IN_PLACE:
            return
        case (
            ast.Call(ast.Attribute(ast.Name(name)))
            | ast.BinOp(ast.Name(name))
            | ast.Subscript(ast.Name(name))
        ):
            yield source.rewrite("discarded_result", node, 1, f"{name} = {source.text_of(value)}", name)
        case ast.Call(ast.Name(called), [ast.Name(name), *_]) if called != "print":
            yield source.rewrite("discarded_result", node, 1, f"{name} = {source.text_of(value)}", name)


@on(ast.Expr)
def operator_for_assignment(source: EditableSource, node: ast.Expr) -> Edits:
    """Change the first operator of a lone formula to `=`, which shares a key with `+`."""
    first = node.value
    while isinstance(first, ast.BinOp) and isinstance(first.left, ast.BinOp):
        first = first.left
    match first:
        case ast.BinOp(ast.Name(name) as left, _, right):
            patch = source.replace_operator(left, right, "=")
            yield source.edit("operator_for_assignment", node, 1, patch, name=name)


@on(ast.AugAssign, ast.BinOp)
def item_for_list(source: EditableSource, node: ast.AugAssign | ast.BinOp) -> Edits:
    """In an addition, wrap an item in a list or tuple, or unwrap one."""
    if not isinstance(node.op, ast.Add):
        return
    for item in (node.value,) if isinstance(node, ast.AugAssign) else (node.left, node.right):
        if isinstance(item, ast.Name | ast.Subscript | ast.Call):
            converted = getattr(item, "args", []) if queries.is_call_of(item, "list", "tuple") else []
            inner = source.text_of(converted[0] if converted else item)
            for new in (f"[{inner}]", f"({inner},)"):
                yield source.rewrite("item_for_list", item, 1, new)
        elif isinstance(item, ast.List | ast.Tuple) and len(item.elts) == 1:
            other = "({},)" if isinstance(item, ast.List) else "[{}]"
            yield source.rewrite("list_or_tuple", item, 2, other.format(source.text_of(item.elts[0])))
            yield source.rewrite("list_for_item", item, 2, source.as_operand(item.elts[0]))


@on(ast.Assign, ast.DictComp)
def key_for_value(source: EditableSource, node: ast.Assign | ast.DictComp) -> Edits:
    match node:
        case ast.DictComp(key, value) | ast.Assign([ast.Subscript(_, key)], value):
            if not isinstance(key, ast.Slice):
                yield source.edit("swapped_values", node, 2, *source.exchange(key, value))


@on(ast.Subscript)
def key_for_collection(source: EditableSource, node: ast.Subscript) -> Edits:
    if isinstance(node.value, ast.Name) and isinstance(node.slice, ast.Name):
        yield source.edit("swapped_values", node, 2, *source.exchange(node.value, node.slice))


@on(ast.Assign)
def kind_of_container(source: EditableSource, node: ast.Assign) -> Edits:
    """Start with another type of container, or assign a copy in place of a shared list."""
    name, value = source.text_of(node.targets[0]), node.value
    if queries.is_empty(value):
        for new in sorted({"[]", "()", "{}", "set()"} - {source.text_of(value)}):
            yield source.rewrite("wrong_container", node, 2, new, name, only=value)
    elif isinstance(value, ast.Name | ast.Attribute):
        yield source.rewrite("shared_list", node, 1, f"{source.text_of(value)}.copy()", name, only=value)
        yield source.rewrite("missing_sort", node, 4, f"sorted({source.text_of(value)})", only=value)
    elif isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult) and isinstance(value.left, ast.List):
        new = f"[{source.text_of(value.left)[1:-1]} for _ in range({source.text_of(value.right)})]"
        yield source.rewrite("shared_list", node, 1, new, name, only=value)


@on(ast.FunctionDef)
def own_copy(source: EditableSource, function: Function) -> Edits:
    """Copy an argument before the function changes it."""
    for name in queries.parameters(function):
        if name in queries.collections(source, function) and (change := queries.first_change(function, name)):
            patch = source.insert_before(function.body[0], f"{name} = {name}.copy()")
            is_default = any(isinstance(default, ast.List | ast.Dict) for default in function.args.defaults)
            kind, place = ("shared_default", function) if is_default else ("changed_argument", change)
            yield source.edit(kind, place, 1, patch, name=name, runs=False)
