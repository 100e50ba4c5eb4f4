"""Rules for code that works, but that has a part which it can do without."""

from __future__ import annotations

import _ast as ast

from ..syntax_tree.nodes import DEFS, LOOPS, walk
from .source import TRUTH, Remark, Source, always_leaves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_JUMPS = (ast.Return, ast.Break, ast.Continue)


def unreachable_code(source: Source, node: ast.stmt) -> Iterator[Remark]:
    """A statement after `return`, or after an `if` whose branches all return."""
    if always_leaves(node, _JUMPS):
        for statement in source.after(node):
            # A `yield` that is never reached still makes its function a generator.
            if not isinstance(statement, ast.Pass) and not (
                isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant | ast.Yield)
            ):
                yield Remark("unreachable_code", statement)
                return


def unused_variable(source: Source, node: ast.Assign) -> Iterator[Remark]:
    """A variable that is set and never read. Outside a function, a test or another file may read it."""
    match node.targets:
        case [ast.Name(name) as target] if source.is_whole and name[0] != "_" and not name.isupper():
            bindings, owner = source.bindings_of(target), source.scopes.binding_at[target].owner
            is_private = isinstance(owner, DEFS) or (
                owner is source.root and source.stands_alone and "print" in source.reads
            )
            is_read = any(source.bindings_of(use) is bindings for use in source.reads.get(name, ()))
            # A notebook's shell command can use a variable too.
            is_quoted = source.is_notebook and (f"${name}" in source.text or f"{{{name}}}" in source.text)
            if is_private and not is_read and not is_quoted and bindings and bindings[0].node is target:
                yield Remark("unused_variable", node, target)


def needless_if(source: Source, node: ast.If) -> Iterator[Remark]:
    """`if a < b: return True`, and otherwise `return False`, unless it is the last of several such tests."""
    block = source.block(node)
    before = block[: block.index(node)][-1:]
    if any(isinstance(one, ast.If) for one in (source.parent(node), *before)):
        return
    match node.body, node.orelse or source.after(node):
        case [ast.Return(ast.Constant(True))], [ast.Return(ast.Constant(False))]:
            if source.type_of(node.test) == TRUTH:
                yield Remark("needless_if", node, node.test)


def same_branches(source: Source, node: ast.If) -> Iterator[Remark]:
    """An `if` and an `else` with the same code. After an `elif`, the two may be kept apart for the reader."""
    is_elif = getattr(source.parent(node), "orelse", None) == [node]
    if len(node.body) == len(node.orelse) and not is_elif:
        pairs = zip(node.body, node.orelse, strict=True)
        if all(source.code_of(one) == source.code_of(other) for one, other in pairs):
            yield Remark("same_branches", node)


def compared_with_true(source: Source, node: ast.Compare) -> Iterator[Remark]:
    """`if found == True`, unless something shows that `found` can be other than True or False."""
    match node:
        case ast.Compare(left, [ast.Eq()], [ast.Constant(True)]) if source.is_condition(node):
            if not source.has_arrays and _may_be_only_truth(source, left):
                yield Remark("compared_with_true", node, left)


def _may_be_only_truth(source: Source, node: ast.expr) -> bool:
    """Whether it is True or False: by its type, as a function's answer, or as a parameter only tested."""
    if source.type_of(node) == TRUTH:
        return True
    if isinstance(node, ast.Name) and (bindings := source.reaching(node)):
        uses = (use for use in source.reads[node.id] if source.bindings_of(use) is source.bindings_of(node))
        return all(isinstance(one.node, ast.arg) for one in bindings) and all(
            source.is_condition(use) or _is_compared_with_truth(source.parent(use)) for use in uses
        )
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        functions = [one.node for one in source.reaching(node.func)]
        answers = [
            one.value for function in functions for one in walk(function) if isinstance(one, ast.Return)
        ]
        return bool(answers) and all(answer and source.type_of(answer) == TRUTH for answer in answers)
    return False


def _is_compared_with_truth(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and type(getattr(node.comparators[0], "value", None)) is bool


def index_only(source: Source, loop: ast.For) -> Iterator[Remark]:
    """`for i in range(len(names))`, where `i` and `names` are used only as `names[i]`."""
    match loop.target, loop.iter:
        case ast.Name() as index, ast.Call(
            ast.Name("range"),
            [ast.Call(ast.Name("len"), [ast.Name() as items])]
            | [ast.Constant(0), ast.Call(ast.Name("len"), [ast.Name() as items])],
        ):
            names = [one for statement in loop.body for one in walk(statement) if isinstance(one, ast.Name)]
            uses = [source.parent(one) for one in names if one.id in (index.id, items.id)]
            is_picked = all(
                isinstance(use, ast.Subscript)
                and isinstance(use.ctx, ast.Load)
                and (getattr(use.value, "id", ""), getattr(use.slice, "id", "")) == (items.id, index.id)
                for use in uses
            )
            outside = [
                use for use in source.reads.get(index.id, ()) if not _is_in_its_loop(source, use, index)
            ]
            is_dict = any(isinstance(one.value, ast.Dict | ast.DictComp) for one in source.bindings_of(items))
            if uses and is_picked and not outside and not is_dict and not source.has_arrays:
                yield Remark("index_only", loop, index, items)


def _is_in_its_loop(source: Source, use: ast.Name, index: ast.Name) -> bool:
    """Whether `use` is another variable than `index`, or is inside some loop that sets it."""
    loops = (outer for outer in source.ancestors(use) if isinstance(outer, ast.For))
    is_other = source.bindings_of(use) is not source.bindings_of(index)
    return is_other or any(getattr(loop.target, "id", "") == use.id for loop in loops)


def self_assignment(source: Source, node: ast.Assign) -> Iterator[Remark]:
    """`total = total`. In a class, that copies a variable from outside."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Name(other)) if name == other:
            if not source.scopes.of[node].is_class and len(source.bindings_of(vars(node)["value"])) > 1:
                yield Remark("self_assignment", node, name)


def needless_else(source: Source, node: ast.If) -> Iterator[Remark]:
    """`else: pass`, or `else: continue` at the end of a loop. With a comment, it is there for the reader."""
    parent = source.parent(node)
    is_last = isinstance(parent, LOOPS) and parent.body[-1] is node
    match node.orelse:
        case [ast.Pass() | ast.Continue() as only] if is_last or isinstance(only, ast.Pass):
            if "#" not in "".join(source.lines[node.body[-1].end_lineno : only.lineno]):
                yield Remark("needless_else", only)


RULES: tuple[tuple[Any, Any], ...] = (
    ((*_JUMPS, ast.If), unreachable_code),
    (ast.Assign, unused_variable),
    (ast.If, needless_if),
    (ast.If, same_branches),
    (ast.Compare, compared_with_true),
    (ast.For, index_only),
    (ast.Assign, self_assignment),
    (ast.If, needless_else),
)
