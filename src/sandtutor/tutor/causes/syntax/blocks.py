"""Syntax rules that span lines: indentation, `else` without its `if`, a misplaced `return` or `break`."""

from collections.abc import Iterator
from dataclasses import dataclass

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import HEADERS, LogicalLine, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem

# For each word that continues a statement: what it may follow, and what starts such a statement.
_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}


@dataclass
class _Block:
    """An indented block that is still open.

    `first` and `latest` are its own lines, not those of inner blocks.
    """

    first: LogicalLine | None = None
    latest: LogicalLine | None = None
    in_function: bool = False
    in_loop: bool = False

    @property
    def indent(self) -> str:
        return self.first.indent if self.first else ""

    def inside(self, word: str, first: LogicalLine | None = None) -> "_Block":
        in_function = word == "def" or (self.in_function and word != "class")
        in_loop = word in ("for", "while") or (self.in_loop and word not in ("def", "class"))
        return _Block(first, None, in_function, in_loop)


class Blocks:
    """Takes a file's lines in order, keeps track of the open blocks, and reports their problems."""

    def __init__(self) -> None:
        self._open = [_Block()]
        self._previous: LogicalLine | None = None
        self._last_of: dict[str, LogicalLine] = {}
        self._last_at: dict[tuple[str, int], LogicalLine] = {}

    def add(self, line: LogicalLine) -> Iterator[SyntaxProblem]:
        closed = []
        while _width(line.indent) < _width(self._open[-1].indent):
            closed.append(self._open.pop())
        if problem := self._indentation(line, closed) or self._branch(line):
            yield problem
        block = self._open[-1]
        yield from _lone_tries(closed if _word(line) in ("except", "finally") else [*closed, block])
        block.latest = self._previous = line
        self._last_of[_word(line)] = self._last_at[_word(line), _width(line.indent)] = line
        for statement in line.statements:
            if problem := self._outside(statement, block):
                yield problem.late()
            block = block.inside(statement.word) if statement.colon else block

    def end(self) -> Iterator[SyntaxProblem]:
        """The problems that show only at the end of the file."""
        if self._previous and _opens(self._previous):
            yield problems.after("missing_indent.at_end", self._previous.last, word=_word(self._previous))
        yield from _lone_tries(self._open)

    def _indentation(self, line: LogicalLine, closed: list[_Block]) -> SyntaxProblem | None:
        """Check the line's indentation, and open a block if it starts one. It has ended those in `closed`."""
        block, previous = self._open[-1], self._previous
        width, usual = _width(line.indent), _width(block.indent)
        wants_more = previous is not None and _opens(previous)
        # Python measures twice, with a tab as eight columns and as one, and the two must agree.
        longer = len(line.indent) - len(block.indent)
        agrees = (width > usual, width == usual) == (longer > 0, longer == 0)
        fits = width > usual and not closed if wants_more else width == usual
        other = closed[-1].first if closed and width != usual else block.first
        is_mixed = other is not None and {" ", "\t"} <= set(line.indent + other.indent)
        if other and (not agrees or (is_mixed and not fits and width != usual)):
            mine, theirs = _describe(line.indent), _describe(other.indent)
            return problems.at(
                "tabs_and_spaces", line.first, mine=mine, theirs=theirs, other=other.first.line
            )
        if previous and wants_more:
            if not fits:
                key = "missing_indent.empty" if closed or _word(line) in _FOLLOWS else "missing_indent"
                return problems.at(key, line.first, word=_word(previous), other=previous.first.line)
            self._open.append(block.inside(_word(previous), line))
        elif not fits:
            mine = _describe(line.indent)
            if not previous:
                return problems.at("wrong_indent.first", line.first, mine=mine)
            if problem := self._misaligned(line):
                return problem
            if closed:
                theirs, outer = _describe(closed[-1].indent), _describe(block.indent)
                return problems.at("wrong_indent.between", line.first, mine=mine, theirs=theirs, outer=outer)
            theirs = _describe(previous.indent)
            return problems.at(
                "wrong_indent", line.first, mine=mine, theirs=theirs, other=previous.first.line
            )
        return None

    def _branch(self, line: LogicalLine) -> SyntaxProblem | None:
        """Check that an `elif`, `else`, `except` or `finally` follows something that it can continue."""
        word, latest = _word(line), self._open[-1].latest
        if word not in _FOLLOWS or (latest and _word(latest) in _FOLLOWS[word]):
            return None
        partner = _FOLLOWS[word][0]
        if latest and _word(latest) in ("else", "finally") and not self._has_inner(partner, latest):
            return problems.at("branch_after_else", line.first, word=_word(latest), other=latest.first.line)
        level = self._last_at.get((partner, _width(line.indent)))
        block = self._open[-1].first
        if level and block and level.first.line < block.first.line:
            level = None  # It belongs to an earlier block.
        if level and latest and _word(latest) not in HEADERS and not self._has_inner(partner, latest):
            return problems.at(
                "detached_branch",
                line.first,
                partner=partner,
                other=level.first.line,
                between=latest.first.line,
            )
        return self._misaligned(line) or problems.at("branch_without_start", line.first, partner=partner)

    def _has_inner(self, partner: str, latest: LogicalLine) -> bool:
        return partner in self._last_of and self._last_of[partner].first.line > latest.first.line

    def _misaligned(self, line: LogicalLine) -> SyntaxProblem | None:
        partner = _FOLLOWS[_word(line)][0] if _word(line) in _FOLLOWS else None
        other = self._last_of.get(partner) if partner else None
        if not other or other.indent == line.indent:
            return None
        mine, theirs = _describe(line.indent), _describe(other.indent)
        return problems.at(
            "misaligned_branch", line.first, partner=partner, other=other.first.line, mine=mine, theirs=theirs
        )

    def _outside(self, statement: Statement, block: _Block) -> SyntaxProblem | None:
        """Check for `return` or `yield` outside a function, and `break` or `continue` outside a loop."""
        if statement.word in ("return", "yield") and not block.in_function:
            return problems.at("return_outside_function", statement.first)
        if statement.word in ("break", "continue") and not block.in_loop:
            return problems.at("break_outside_loop", statement.first)
        return None


def _lone_tries(blocks: list[_Block]) -> Iterator[SyntaxProblem]:
    for block in blocks:
        if block.latest and _word(block.latest) == "try":
            yield problems.at("try_without_except", block.latest.first)


def _word(line: LogicalLine) -> str:
    return line.statements[0].word


def _opens(line: LogicalLine) -> bool:
    return line.statements[-1].colon is line.last


def _width(indent: str) -> int:
    return len(indent.expandtabs(8))


def _describe(indent: str) -> str:
    """An indentation in words, such as "1 tab and 2 spaces"."""
    counts = ((indent.count("\t"), "tab"), (indent.count(" "), "space"))
    parts = (f"{count} {name}{'s' * (count > 1)}" for count, name in counts if count)
    return " and ".join(parts) or "no spaces"
