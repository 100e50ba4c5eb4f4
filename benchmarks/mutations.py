"""Makes small, seeded changes to a program, without running it.

Each change replaces one span of the text and leaves the rest as it was, since some tests read the source.
"""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

OPERATORS: dict[type[ast.AST], tuple[bytes, bytes]] = {
    ast.Add: (b"+", b"-"),
    ast.Sub: (b"-", b"+"),
    ast.Mult: (b"*", b"+"),
    ast.Div: (b"/", b"//"),
    ast.FloorDiv: (b"//", b"/"),
    ast.Mod: (b"%", b"//"),
    ast.Pow: (b"**", b"*"),
    ast.And: (b"and", b"or"),
    ast.Or: (b"or", b"and"),
    ast.Lt: (b"<", b"<="),
    ast.LtE: (b"<=", b"<"),
    ast.Gt: (b">", b">="),
    ast.GtE: (b">=", b">"),
    ast.Eq: (b"==", b"!="),
    ast.NotEq: (b"!=", b"=="),
    ast.In: (b"in", b"not in"),
    ast.NotIn: (b"not in", b"in"),
    ast.Is: (b"is", b"is not"),
    ast.IsNot: (b"is not", b"is"),
}
DROPPABLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Raise, ast.Break)


class Edit(NamedTuple):
    """Replaces the bytes from `start` to `end` of a file."""

    kind: str
    start: int
    end: int
    text: bytes


class Mutant(NamedTuple):
    """A changed answer. `files` is all of it, and `change` says what differs."""

    files: dict[str, bytes]
    change: str


def parse(source: bytes) -> ast.Module | None:
    """The syntax tree, or None if this version of Python cannot read the source."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def mutants(files: Mapping[str, bytes], count: int, seed: str) -> list[Mutant]:
    """Up to `count` different mutants, with each kind of change as likely as any other.

    A larger count gives the same mutants first, so cached verdicts stay useful.
    """
    generator = random.Random(seed)
    by_kind: dict[str, list[tuple[str, Edit]]] = defaultdict(list)
    for name, source in files.items():
        for edit in dict.fromkeys(Source(source).edits()):
            by_kind[edit.kind].append((name, edit))
    found: list[Mutant] = []
    while len(found) < count and (left := [edits for edits in by_kind.values() if edits]):
        edits = generator.choice(left)
        name, edit = edits.pop(generator.randrange(len(edits)))
        source = files[name]
        changed = source[: edit.start] + edit.text + source[edit.end :]
        if parse(changed):
            index = source.count(b"\n", 0, edit.start)
            old, new = (
                text.split(b"\n")[index].decode(errors="replace").strip() for text in (source, changed)
            )
            found.append(
                Mutant({**files, name: changed}, f"{name}:{index + 1}, {edit.kind}: {old}  =>  {new}")
            )
    return found


class Source:
    """Lists the edits that can be made to one file."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer(rb"\r\n?|\n", text))]

    def edits(self) -> Iterator[Edit]:
        tree = parse(self._text)
        for node in _tested_nodes(tree) if tree else ():
            yield from self._edits_of(node)

    def _edits_of(self, node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, DROPPABLE):
            yield Edit("dropped statement", *self._span(node), b"pass")
        match node:
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                yield from self._swap("operator", left, operator, right)
            case ast.BoolOp(operator, [left, right, *_]):
                yield from self._swap("operator", left, operator, right)
            case ast.Compare(left, [operator, *_], [right, *_]):
                yield from self._swap("comparison", left, operator, right)
            case ast.Constant(bool(value)):
                yield Edit("constant", *self._span(node), repr(not value).encode())
            case ast.Constant(int(value) | float(value)):
                yield Edit("constant", *self._span(node), repr(value + 1).encode())
            case ast.Constant(str()) | ast.JoinedStr():
                start, end = self._span(node)
                if quote := re.match(rb"""[a-zA-Z]*("{3}|'{3}|"|')""", self._text[start:end]):
                    yield Edit("text", start + quote.end(), start + quote.end(), b"x")
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                # Only where it is set, and also everywhere: tests that look at attributes tell those apart.
                _, end = self._span(node)
                yield Edit("renamed attribute", end, end, b"_x")
                uses = re.compile(rb"(\.%b)\b" % re.escape(name.encode()))
                if first := uses.search(self._text):
                    rest = uses.sub(rb"\1_x", self._text[first.start() :])
                    yield Edit("renamed attribute", first.start(), len(self._text), rest)
            case ast.ClassDef(body=body):
                for method in body:
                    if isinstance(method, ast.FunctionDef):
                        start, _ = self._span(method)
                        end = self._text.index(b"(", start)
                        yield Edit("renamed method", end, end, b"_x")

    def _swap(self, kind: str, left: ast.AST, operator: ast.AST, right: ast.AST) -> Iterator[Edit]:
        """Yield the edit that replaces the operator between two nodes."""
        if type(operator) in OPERATORS:
            old, new = OPERATORS[type(operator)]
            start = self._text.find(old, self._span(left)[1], self._span(right)[0])
            if start >= 0:
                yield Edit(kind, start, start + len(old), new)

    def _span(self, node: ast.AST) -> tuple[int, int]:
        return (
            self._line_starts[node.lineno - 1] + node.col_offset,
            self._line_starts[node.end_lineno - 1] + node.end_col_offset,
        )


def _tested_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Every node but those in docstrings, annotations and the block under `if __name__ == ...`."""
    match node:
        case ast.Expr(ast.Constant()) | ast.If(ast.Compare(ast.Name("__name__"))) | ast.arg():
            return
    yield node
    if isinstance(node, ast.JoinedStr):  # Before Python 3.12, the positions inside it are unreliable.
        return
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _tested_nodes(child)
