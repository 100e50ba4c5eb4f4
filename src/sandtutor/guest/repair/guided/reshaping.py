"""Rewrites a right answer's function in the learner's style, so that the two differ only where it matters.

A rewrite need not keep the meaning in every case, since any edit that comes of it is tested.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable
from typing import Any

from ...syntax_tree.nodes import walk
from .. import queries
from ..editing import FunctionOrModule

_Block = list[ast.stmt]
_Rewrite = Callable[[ast.stmt], "str | None"]
_BLOCKS = ("body", "orelse")


def like(own: FunctionOrModule, other: FunctionOrModule) -> FunctionOrModule:
    """A copy of `other` that has loops, branches and indexes where `own` has them."""
    kinds = {type(node) for node in queries.own_nodes(own)}
    counts = any(queries.is_call_of(loop.iter, "range") for loop in queries.find(own, ast.For))
    rewrites: list[_Rewrite] = []
    if kinds & {ast.For, ast.While} and not kinds & {ast.ListComp, ast.DictComp, ast.GeneratorExp}:
        rewrites.append(_comprehension_as_loop)
    if ast.If in kinds and ast.IfExp not in kinds:
        rewrites.append(_choice_as_branches)
    if any(queries.is_constant(node.value, bool) for node in queries.find(own, ast.Return)):
        rewrites.append(_condition_as_branches)
    if ast.While in kinds and ast.For not in kinds:
        rewrites += [_items_as_range, _range_as_while]
    elif ast.For in kinds and ast.While not in kinds:
        rewrites += [_while_as_range, _items_as_range if counts else _range_as_items]
    module = ast.parse(ast.unparse(other))
    copy: Any = module if isinstance(other, ast.Module) else module.body[0]
    for rewrite in rewrites:
        copy.body = _rewritten(copy.body, rewrite)
    return copy  # type: ignore[no-any-return]


def _rewritten(block: _Block, rewrite: _Rewrite) -> _Block:
    result: _Block = []
    for statement in block:
        for field in _BLOCKS if isinstance(statement, ast.If | ast.For | ast.While | ast.With) else ():
            setattr(statement, field, _rewritten(getattr(statement, field, []), rewrite))
        text = rewrite(statement)
        result += ast.parse(text).body if text else [statement]
    return result


def _code(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"


def _nested(*lines: str, body: _Block = []) -> str:  # noqa: B006 (never changed)
    """Each line inside the one before, and then the `body`."""
    inner = [f"{' ' * len(lines)}{line}" for one in body for line in ast.unparse(one).split("\n")]
    return "\n".join([*(" " * depth + line for depth, line in enumerate(lines)), *inner])


def _with_value(statement: ast.Return | ast.Assign, value: str) -> str:
    opening = "return" if isinstance(statement, ast.Return) else f"{ast.unparse(statement.targets[0])} ="
    return f"{opening} {value}"


def _comprehension_as_loop(statement: ast.stmt) -> str | None:
    if not isinstance(statement, ast.Return | ast.Assign):
        return None
    match statement.value:
        case ast.DictComp(key, item, clauses) | ast.Call(
            ast.Name("dict"), [ast.ListComp(ast.Tuple([key, item]), clauses)]
        ):
            start, step = "{}", f"result_[{_code(key)}] = {_code(item)}"
        case ast.ListComp(item, clauses):
            start, step = "[]", f"result_.append({_code(item)})"
        case ast.Call(ast.Name("sum"), [ast.GeneratorExp(item, clauses) | ast.ListComp(item, clauses)]):
            start, step = "0", f"result_ += {_code(item)}"
        case _:
            return None
    headers = (
        [f"for {_code(one.target)} in {_code(one.iter)}:", *(f"if {_code(test)}:" for test in one.ifs)]
        for one in clauses
    )
    return (
        f"result_ = {start}\n{_nested(*itertools.chain(*headers), step)}\n{_with_value(statement, 'result_')}"
    )


def _choice_as_branches(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.Return | ast.Assign) and isinstance(choice := statement.value, ast.IfExp):
        first, second = (_with_value(statement, _code(one)) for one in (choice.body, choice.orelse))
        return f"if {_code(choice.test)}: {first}\nelse: {second}"
    return None


def _condition_as_branches(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Return(ast.Compare() | ast.BoolOp() as test):
            return f"if {_code(test)}: return True\nelse: return False"
    return None


def _items_as_range(statement: ast.stmt) -> str | None:
    match statement:
        case ast.For(ast.Name(item), ast.Name(items), body, []):
            position = f"{item}_at"
        case ast.For(
            ast.Tuple([ast.Name(position), ast.Name(item)]),
            ast.Call(ast.Name("enumerate"), [ast.Name(items)], []),
            body,
            [],
        ):
            pass
        case _:
            return None
    for node in walk(statement):
        if isinstance(node, ast.Name) and node.id == item and isinstance(node.ctx, ast.Load):
            node.id = f"{items}[{position}]"  # It is parsed again, as an index.
    return _nested(f"for {position} in range(len({items})):", body=body)


def _range_as_items(statement: ast.stmt) -> str | None:
    match statement:
        case ast.For(
            ast.Name(position),
            ast.Call(
                ast.Name("range"),
                [ast.Call(ast.Name("len"), [ast.Name(items)]) as end]
                | [ast.Constant(0), ast.Call(ast.Name("len"), [ast.Name(items)]) as end],
            ),
            body,
            [],
        ):
            text = _nested(f"for {position}_item in {items}:", body=body)
            uses = sum(getattr(node, "id", "") == position for one in body for node in walk(one))
            if end and text.count(index := f"{items}[{position}]") == uses:
                return text.replace(index, f"{position}_item")
    return None


def _range_as_while(statement: ast.stmt) -> str | None:
    match statement:
        case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [_, *_] as bounds), body, []):
            given = [*map(ast.unparse, bounds)]
            start, end, step, *_ = [*(given if given[1:] else ["0", *given]), "1"]
            test = f"while {name} {'>' if step.startswith('-') else '<'} {end}:"
            return f"{name} = {start}\n{_nested(test, body=body)}\n {name} += {step}"
    return None


def _while_as_range(statement: ast.stmt) -> str | None:
    """Turn a loop that counts in ones into a `for`. It is taken to start at 0, as nearly all do."""
    match statement:
        case ast.While(ast.Compare(ast.Name(name), [ast.Lt()], [end]), [_, *_, last] as body, []):
            if ast.unparse(last) in (f"{name} += 1", f"{name} = {name} + 1"):
                return _nested(f"for {name} in range({_code(end)}):", body=body[:-1])
    return None
