"""Makes Edits from the differences between a learner's statements and those of a right answer."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...syntax_tree.nodes import children, walk
from .. import queries
from ..editing import ANYWHERE, Edit, EditableSource, FunctionOrModule, Patch
from . import kinds
from .alignment import Block, Change
from .answers import Answer
from .text import first_line, label, unparse
from .variables import FRESH

_COST = 4  # More than for the slips that general edits undo, whose words are more exact.
_LARGE = 8  # Nodes in the old and new code together. A larger change costs more.
_NAME = re.compile(r"[^\W\d]\w*")
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_MIRRORED |= {ast.Eq: ast.Eq, ast.NotEq: ast.NotEq}
_Pair = tuple[Any, Any]


class EditMaker:
    """Makes the edits for one function of the learner's, with code from one answer."""

    def __init__(self, source: EditableSource, scope: FunctionOrModule, answer: Answer) -> None:
        self._source, self._scope = source, scope
        known = queries.bound(source, source.root)
        self._needs = {name: line for name, line in answer.needs.items() if name not in known}

    def edits(self, changes: Sequence[Change]) -> list[Edit]:
        """An edit for each change. A statement that is deleted here and inserted there is one edit."""
        edits = {change: self.edit(change) for change in changes}
        for change in (change for change in changes if change.verb in ("before", "after")):
            text = unparse(change.new[0])
            for other in edits:
                if other.verb == "delete" and unparse(other.old[0]) == text:
                    patches = *edits.pop(change).patches, *edits.pop(other).patches
                    edits[change] = self._source.edit(
                        "misplaced_line", other.old[0], _COST, *patches, runs=False
                    )
                    break
        return [*edits.values()]

    def parts(self, changes: Sequence[Change]) -> Iterator[Edit]:
        """Smaller edits: one for each place in which a replaced statement differs."""
        for change in (change for change in changes if change.verb == "replace"):
            pairs = _differences(change.old[0], _in_the_form_of(change.old[0], change.new[0]), apart=True)
            yield from (self._part(*pair) for pair in pairs if isinstance(pair[0], ast.expr))

    def edit(self, change: Change) -> Edit:
        source, (verb, olds, news) = self._source, change
        old = olds[0]
        match verb:
            case "replace":
                return self._replacement(old, _in_the_form_of(old, news[0]))
            case "unwrap":
                return source.rewrite("needless_check", old, _COST, " True", only=old.test)
            case "filter":
                added = source.end(old), source.end(old), f" if ({unparse(news[0])})"
                return self._made("missing_filter", source.parent(source.parent(old)), _COST, added)
            case "delete":
                is_branch = isinstance(old, ast.If)
                patch = source.replace(old.test, " False") if is_branch else source.remove([old])
                edit = source.edit(kinds.of_deletion(old), old, _COST, patch)
                return edit._replace(size=queries.size([old]) - queries.size(getattr(old, "orelse", ())))
            case "wrap":
                kind = "missing_check" if isinstance(news[0], ast.If) else "missing_loop"
                return self._made(kind, old, _COST, *self._wrapped(olds, first_line(news[0])))._replace(
                    size=1
                )
            case "branch":
                news = (ast.If(news[0].test, news[0].body, []),)
                at = source.start(old) + 2 * source.is_elif(old)
                patch = at, at, f"\n{source.indent(old)}".join([*_lines(news), "el"])
            case "else":
                patch = source.insert_after(old, "else:", *(f"    {line}" for line in _lines(news)))
            case _:
                patch = (source.insert_before if verb == "before" else source.insert_after)(
                    old, *_lines(news)
                )
        kind, place, name = kinds.of_insertion(source, verb, old, news[0])
        size = queries.size(news)
        edit = self._made(kind, place, _COST + size - 1, patch, name=name)
        return edit._replace(needs=0, size=size, uses=self._variables_in(*news))

    def signature(self, other: FunctionOrModule) -> list[Edit]:
        """An edit of the parameters, if the answer has more, fewer, or other default values."""
        source, scope = self._source, self._scope
        if isinstance(scope, ast.Module) or isinstance(other, ast.Module):
            return []
        own, theirs = (
            (len(queries.parameters(one)), *map(ast.dump, one.args.defaults)) for one in (scope, other)
        )
        if own == theirs:
            return []
        start = source.text.index("(", source.start(scope))
        end = max([start, *(source.end(node) for node in walk(scope.args) if hasattr(node, "lineno"))])
        patch = start + 1, source.text.index(")", end), unparse(other.args)
        kind = "wrong_default" if own[0] == theirs[0] else "wrong_parameters"
        return [self._made(kind, scope, _COST, patch)._replace(needs=ANYWHERE)]

    def whole_body(self, other: FunctionOrModule) -> list[Edit]:
        """The edit that writes a function which has only placeholders."""
        scope, body = self._scope, tuple(queries.steps(other.body))
        assert not isinstance(scope, ast.Module)
        patch = self._source.insert_before(scope.body[0], *_lines(body))
        return [self._made("unfinished_function", scope, _COST, patch)._replace(size=queries.size(body))]

    def _replacement(self, old: Any, new: Any) -> Edit:
        source = self._source
        for pair in _differences(old, new, apart=False):
            if isinstance(pair[0], ast.expr):
                return self._part(*pair)
        end = source.end(old)
        if hasattr(old, "body"):
            end = source.text.index(
                ":", max(source.end(node) for node in _header(old) if hasattr(node, "lineno"))
            )
        patch = source.start(old) + 2 * source.is_elif(old), end, first_line(new)
        kind, place, name = kinds.of_statement(source, old, new)
        edit = self._made(kind, place, _COST + 2, patch, name=name)
        if type(old) is not type(new):  # Its variables may be no use in the learner's kind of statement.
            return edit
        return edit._replace(uses=self._variables_in(*(_header(new) if hasattr(new, "body") else [new])))

    def _part(self, old: ast.expr, new: ast.expr) -> Edit:
        is_bare = any(isinstance(node, ast.Slice | ast.Starred) for node in (new, *getattr(new, "elts", ())))
        patch = self._source.replace(old, unparse(new) if is_bare else f"({unparse(new)})")
        kind, place, name = kinds.of_expression(self._source, old, new)
        replaced = walk(old)
        cost = _COST + (len(walk(new)) + len(replaced) * (-1 if kinds.contains(new, old) else 1) > _LARGE)
        edit = self._made(kind, place, cost, patch, name=name)
        names = (node for node in walk(place) if isinstance(node, ast.Name) and node not in replaced)
        kept = (node for node in names if isinstance(node.ctx, ast.Load))
        return edit._replace(uses=self._variables_in(new, *kept))

    def _variables_in(self, *nodes: ast.AST) -> tuple[str, ...]:
        """The learner's variables that some code reads. Empty if that is all of them, or not enough."""
        names = {name for node in nodes for name in queries.names_read(node)}
        known = queries.variables(self._source, self._scope)
        if names.issuperset(known) or any(name.startswith(FRESH) for name in names):
            return ()
        return tuple(name for name in known if name in names)

    def _wrapped(self, olds: Block, header: str) -> list[Patch]:
        source = self._source
        if not olds[1:] and not hasattr(olds[0], "body"):
            return [(source.start(olds[0]), source.start(olds[0]), f"{header}: ")]
        indent = source.indent(olds[0])
        starts = [source.line_start(line) for line in range(olds[0].lineno, olds[-1].end_lineno + 1)]
        first, *others = (at + len(indent) for at in starts if source.text.startswith(indent, at))
        return [(first, first, f"{header}:\n{indent} "), *((at, at, " ") for at in others)]

    def _made(self, kind: str, place: Any, cost: int, *patches: Patch, name: str = "") -> Edit:
        """An Edit that also brings the imports and constants that its new code needs."""
        names = {name for _, _, new in patches for name in _NAME.findall(new)} if self._needs else set()
        needed = ((0, 0, f"{line}\n") for name, line in self._needs.items() if name in names)
        return self._source.edit(kind, place, cost, *patches, *needed, name=name)


def definition(source: EditableSource, answer: Answer, name: str) -> list[Edit]:
    """The edit that adds a function which the learner's file lacks, if the answer has it."""
    function = answer.scopes.get(name)
    if not isinstance(function, ast.FunctionDef) or not source.root.body:
        return []
    last = source.root.body[-1]
    patch = source.insert_after(last, *_lines((function,)))
    edit = source.edit("missing_definition", last, _COST, patch, name=name)
    return [edit._replace(needs=ANYWHERE, size=1 + queries.size(function.body))]


def _lines(statements: Block) -> list[str]:
    return [line for statement in statements for line in unparse(statement).split("\n")]


def _header(statement: ast.AST) -> list[ast.AST]:
    """The nodes of a statement, without those of the statements inside it."""
    return [node for part in children(statement) if not isinstance(part, ast.stmt) for node in walk(part)]


def _in_the_form_of(old: ast.stmt, new: ast.stmt) -> ast.stmt:
    """`new` with or without an operator such as `+=`, as `old` is written."""
    match old, new:
        case ast.Assign(value=ast.BinOp()), ast.AugAssign(target, operator, value):
            return ast.Assign([target], ast.BinOp(target, operator, value), lineno=0)
        case ast.AugAssign(), ast.Assign(
            [ast.Name(name) as target], ast.BinOp(ast.Name(left), operator, value)
        ):
            return ast.AugAssign(target, operator, value) if left == name else new
    return new


def _differences(old: Any, new: Any, *, apart: bool) -> list[_Pair]:
    """The smallest parts in which two nodes differ. Unless `apart`, one part that holds all of them."""
    if type(old) is not type(new):
        return [(old, new)]
    if isinstance(old, ast.Name):
        return [] if old.id == new.id else [(old, new)]
    if isinstance(old, ast.Compare):
        new = _facing(old, new)
    olds, news = ([part for part in children(one) if not isinstance(part, ast.stmt)] for one in (old, new))
    if isinstance(old, ast.JoinedStr):  # Before Python 3.12, its parts have no exact position.
        return [] if kinds.same(old, new) else [(old, new)]
    if _layout(old) != _layout(new):
        return [(old, new)]
    found = [pair for parts in zip(olds, news, strict=True) for pair in _differences(*parts, apart=apart)]
    is_expression = all(isinstance(part, ast.expr) for part, _ in found)
    if _detail(old) != _detail(new):
        return [(old, new), *found] if apart and is_expression else [(old, new)]
    return found if is_expression and (apart or len(found) < 2) else [(old, new)]


def _layout(node: ast.AST) -> list[object]:
    """A node's class, and which of its fields hold how many expressions."""
    fields = (getattr(node, field, None) for field in node._fields if field not in ("body", "orelse"))
    return [type(node), *(len(one) if isinstance(one, list) else isinstance(one, ast.expr) for one in fields)]


def _detail(node: ast.AST) -> object:
    """What sets a node apart from others with the same parts."""
    names = (getattr(node, field, "") for field in ("id", "attr", "arg"))
    return "" if isinstance(node, ast.Call) else (label(node), *names)


def _facing(old: ast.Compare, new: ast.Compare) -> ast.Compare:
    """`new`, with its sides exchanged if that puts one of them where `old` has it."""
    is_crossed = kinds.same(old.left, new.comparators[0]) or kinds.same(old.comparators[0], new.left)
    if is_crossed and len(new.ops) == 1 and (mirrored := _MIRRORED.get(type(new.ops[0]))):
        return ast.Compare(new.comparators[0], [mirrored()], [new.left])
    return new
