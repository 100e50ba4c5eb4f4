"""A scanner that splits any text into Python tokens, however broken the text is.

It takes linear time on hostile input: in its patterns nothing that can fail follows a long repeat, so none
backtracks.
"""

import keyword
import re
from collections.abc import Iterator
from typing import Literal

Kind = Literal[
    "name", "keyword", "constant", "number", "text", "open_text", "symbol", "stray", "newline", "edge"
]
Flaw = Literal["open_field", "empty_field", "lone_brace", "same_quotes"]

OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")

_TOKEN = re.compile(
    r"""
    (?P<space>[ \t\f]+|\#[^\n]*|\\\n)
  | (?P<newline>\n)
  | (?P<text>(?P<prefix>(?i:[bf]r|r[bft]|tr|[rbfu]|(?<!')t))?(?P<quote>"{3}|'{3}|["']))
  | (?P<number>0[xX][0-9a-fA-F_]+|0[bBoO][0-9_]+
      |(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][+-]?[0-9][0-9_]*)?[jJ]?)
  | (?P<name>[^\x00-/:-@\[-^`{-\x7f]+)
  | (?P<symbol>\.\.\.|[=!]==|&&|\|\||<>|=[<>]|->|(?:\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=?|[][(){},;.~])
  | (?P<stray>.)
    """,
    re.VERBOSE,
)
_BODIES = {
    quote: re.compile(pattern.replace("Q", quote[0]), re.DOTALL)
    for quotes, pattern in (
        (("'", '"'), r"[^Q\\\n]*(?:\\.[^Q\\\n]*)*"),
        (("'''", '"""'), r"[^Q\\]*(?:(?:\\.|Q(?!QQ))[^Q\\]*)*"),
    )
    for quote in quotes
}
_IN_TEXT = re.compile(r"""\\N\{[A-Za-z0-9 -]{3,99}\}|\\[^{}]|[{}"'\n]""")
_IN_RAW_TEXT = re.compile(r"""\\[^{}]|[{}"'\n]""")
_IN_FIELD = re.compile(
    r"""\#[^\n]*|[][(){}:]|(?:(?<!\w)(?P<prefix>(?i:[ft]r?|r[ft])))?(?P<quote>"{3}|'{3}|["'])"""
)
_EMPTY_FIELD = re.compile(r"\s*[}:]")
_MAX_NESTED_FIELDS = 20


class Token:
    """One token, linked to those around it. A link with nothing to point at is NO_TOKEN, which is false.

    before, after   its neighbours in the logical line
    inside          the opening bracket around it
    partner         for a bracket, the one that pairs with it
    kind            "text" is a string, "open_text" an unclosed one, and "stray" is no Python at all
    flaw            what is wrong inside an f-string
    """

    __slots__ = ("after", "before", "column", "flaw", "inside", "kind", "line", "partner", "start", "text")

    before: "Token"
    after: "Token"
    inside: "Token"
    partner: "Token"

    def __init__(self, kind: Kind, text: str, start: int, line: int, column: int) -> None:
        self.kind, self.text, self.start, self.line, self.column = kind, text, start, line, column
        self.flaw: Flaw | None = None
        self.before = self.after = self.inside = self.partner = self if kind == "edge" else NO_TOKEN

    def __bool__(self) -> bool:
        return self.kind != "edge"

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def touches_next(self) -> bool:
        """Whether there is no space between it and the next token."""
        return self.end == self.after.start

    @property
    def starts_value(self) -> bool:
        """Whether a value can start here.

        `(` and `[` do not count, since after a value they call or index it.
        """
        return self.kind in ("name", "constant", "number", "text", "open_text") or self.text == "{"

    @property
    def ends_value(self) -> bool:
        return self.kind in ("name", "constant", "number", "text") or self.text in CLOSERS

    @property
    def is_call(self) -> bool:
        return self.text == "(" and self.before.ends_value


NO_TOKEN = Token("edge", "", -1, 0, 0)


class _BadFieldError(Exception):
    def __init__(self, flaw: Flaw | None) -> None:
        self.flaw = flaw


class Scanner:
    """Splits one source text into tokens."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._reads_fields = True
        self._has_same_quotes = False

    def tokens(self) -> Iterator[Token]:
        """Yield the tokens.

        Spaces and comments are yielded as NO_TOKEN, so that a caller can bound all of the work.
        """
        source, at, line, line_start = self._source, 0, 1, 0
        while found := _TOKEN.match(source, at):
            group, end, token = found.lastgroup, found.end(), NO_TOKEN
            if group != "space":
                token = Token("stray", found[0], at, line, at - line_start)
                if group == "text":
                    end = self._read_text(token, found)
                else:
                    token.kind = _kind(group, token.text)
            yield token
            if group in ("space", "newline", "text") and (breaks := source.count("\n", at, end)):
                line, line_start = line + breaks, source.rfind("\n", at, end) + 1
            at = end

    def _read_text(self, token: Token, opening: re.Match[str]) -> int:
        """Read a string into `token`, and return where it ends."""
        prefix, quote = (opening["prefix"] or "").lower(), opening["quote"]
        end, closed = self._plain_end(opening.end(), quote)
        if self._reads_fields and ("f" in prefix or "t" in prefix):
            self._has_same_quotes = False
            try:
                end, closed = self._literal_end(opening.end(), quote, "r" in prefix, 0), True
                token.flaw = "same_quotes" if self._has_same_quotes else None
            except _BadFieldError as error:
                # A failed attempt may have read to the end of the file, so there must be no second one.
                token.flaw, self._reads_fields = error.flaw, False
        token.kind, token.text = "text" if closed else "open_text", self._source[token.start : end]
        return end

    def _plain_end(self, at: int, quote: str) -> tuple[int, bool]:
        """Where a string ends if its braces are ignored, and whether it is closed."""
        body = _BODIES[quote].match(self._source, at)
        end = body.end() if body else at
        closed = self._source.startswith(quote, end)
        return end + len(quote) * closed, closed

    def _literal_end(self, at: int, quote: str, raw: bool, depth: int, *, in_format: bool = False) -> int:
        """The end of an f-string as Python 3.12 reads it, or of the format that follows a field's colon."""
        source = self._source
        while found := (_IN_RAW_TEXT if raw else _IN_TEXT).search(source, at):
            mark, at = found[0], found.end()
            if source.startswith(quote, found.start()):
                if in_format:
                    break
                return found.start() + len(quote)
            if mark == "\n" and len(quote) == 1 and not in_format:
                break
            if mark in ("{", "}") and not in_format and source.startswith(mark, at):
                at += 1
            elif mark == "{":
                at = self._field_end(at, quote, raw, depth + 1)
            elif mark == "}":
                if in_format:
                    return at
                raise _BadFieldError("lone_brace")
        raise _BadFieldError("open_field" if in_format else None)

    def _field_end(self, at: int, quote: str, raw: bool, depth: int) -> int:
        """The end of one `{...}` field of an f-string."""
        if depth > _MAX_NESTED_FIELDS:
            raise _BadFieldError(None)
        if _EMPTY_FIELD.match(self._source, at):
            raise _BadFieldError("empty_field")
        brackets = 0
        while brackets >= 0 and (found := _IN_FIELD.search(self._source, at)):
            mark, at = found[0], found.end()
            if inner := found["quote"]:
                self._has_same_quotes |= inner.startswith(quote)
                end, closed = self._plain_end(at, inner)
                if not closed:
                    break
                prefix = (found["prefix"] or "").lower()
                at = self._literal_end(at, inner, "r" in prefix, depth) if prefix else end
            elif mark == "}" and not brackets:
                return at
            elif mark == ":" and not brackets:
                return self._literal_end(at, quote, raw, depth, in_format=True)
            else:
                brackets += (mark in OPENERS) - (mark in CLOSERS)
        raise _BadFieldError("open_field")


def _kind(group: str | None, text: str) -> Kind:
    match group:
        case "name" if text in ("True", "False", "None"):
            return "constant"
        case "name" if text.isidentifier():
            return "keyword" if keyword.iskeyword(text) else "name"
        case "symbol":
            return "constant" if text == "..." else "symbol"
        case "number":
            return "number"
        case "newline":
            return "newline"
    return "stray"
