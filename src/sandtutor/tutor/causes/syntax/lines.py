"""Groups tokens into the logical lines and statements that the syntax rules read, and pairs brackets."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise

from sandtutor.tutor.causes.syntax.tokens import CLOSERS, NO_TOKEN, OPENERS, Scanner, Token


def words(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


HEADERS = words("if elif else for while def class try except finally with match case")
# These never stand inside brackets, so one that starts a line shows that a bracket above is still open.
STATEMENT_WORDS = words(
    "def class return import while try except finally elif with pass break continue raise del global assert"
)
ASSIGNMENTS = words("= += -= *= /= //= %= **= &= |= ^= <<= >>= @=")

# Some thousands of lines of ordinary code. It bounds the time that a hostile file can take.
MAX_TOKENS = 40_000


class TokenizedSource:
    """A file as logical lines. `is_whole` is false if it has too many tokens, and the rest was not read."""

    def __init__(self, text: str, max_tokens: int = MAX_TOKENS) -> None:
        self.text = text
        self.rows = text.split("\n")
        scan = Scanner(text).tokens()
        tokens = [token for token in islice(scan, max_tokens) if token is not NO_TOKEN]
        self.is_whole = next(scan, None) is None
        self.lines = [LogicalLine(self, group) for group in _logical_lines(tokens)]
        if not self.is_whole:
            del self.lines[-1:]
        for line, following in pairwise(self.lines):
            line.following = following
        uses = {(token.text, token.line) for token in tokens if token.kind == "name"}
        self._lines_with = Counter(name for name, _ in uses)

    def knows(self, token: Token) -> bool:
        """Whether this word is on another line too, which makes it likely to be a name and not English."""
        return self._lines_with[token.text] > 1

    def between(self, first: Token, last: Token) -> str:
        """The source from one token to another, including both."""
        return self.text[first.start : last.end]


class LogicalLine:
    """A logical line: one row of the file, or several that brackets or backslashes join."""

    def __init__(self, source: TokenizedSource, tokens: list[Token]) -> None:
        self.source, self.tokens = source, tokens
        self.first, self.last = tokens[0], tokens[-1]
        self.following: LogicalLine | None = None
        self.row = source.rows[self.first.line - 1]
        self.indent = self.row[: self.first.column].rpartition("\f")[2]
        for left, right in pairwise(tokens):
            left.after, right.before = right, left
        _mark_soft_keyword(self)
        self.statements = list(_statements(self))

    @cached_property
    def has_body(self) -> bool:
        """Whether the next line is indented further."""
        following = self.following
        return following is not None and len(following.indent.expandtabs()) > len(self.indent.expandtabs())


class Statement:
    """A simple statement, or a block's header without its `colon`.

    `head` is its first token after any `async`, and `word` is the text of that if it is a keyword. `outer`
    are its tokens outside all brackets, and `texts` the texts of all its tokens.
    """

    def __init__(self, line: LogicalLine, tokens: list[Token], colon: Token = NO_TOKEN) -> None:
        self.line, self.source, self.tokens, self.colon = line, line.source, tokens, colon
        self.first, self.last = tokens[0], tokens[-1]
        self.head = _head(self.first)
        self.word = self.head.text if self.head.kind == "keyword" else ""
        self.outer = [token for token in tokens if token.inside is NO_TOKEN]
        self.texts = {token.text for token in tokens}

    def find(self, *texts: str) -> Token:
        """The first token outside all brackets that has one of these texts, or NO_TOKEN."""
        return next((token for token in self.outer if token.text in texts), NO_TOKEN)


def _head(first: Token) -> Token:
    return first.after if first.text == "async" and first.after.text in ("def", "for", "with") else first


def _logical_lines(tokens: list[Token]) -> Iterator[list[Token]]:
    """Group the tokens by logical line. A closing bracket pairs with the nearest open one of any kind."""
    group: list[Token] = []
    inside, starts_row = NO_TOKEN, True
    for token in tokens:
        if token.kind == "newline":
            starts_row = True
            continue
        ends = inside is NO_TOKEN or token.text in STATEMENT_WORDS or group[-1].kind == "open_text"
        if starts_row and group and ends:
            yield group
            group, inside = [], NO_TOKEN
        starts_row = False
        if token.text in CLOSERS and inside:
            token.partner, inside.partner = inside, token
            inside = inside.inside
        token.inside = inside
        if token.text in OPENERS:
            inside = token
        group.append(token)
    if group:
        yield group


def _mark_soft_keyword(line: LogicalLine) -> None:
    """Make `match`, `case`, `type` and `lazy` keywords where they are used as such."""
    first, second = line.first, line.first.after
    if first.text in ("match", "case"):
        has_colon = any(token.text == ":" and not token.inside for token in line.tokens)
        opens = line.last.text == ":" or (first.text == "case" and has_colon and not _assigns_first(line))
        is_plain = second.starts_value or second.text in ("lambda", "await")
        if (opens and second.text in ("(", "[", "-", "+", "*", "~", "not")) or is_plain:
            first.kind = "name" if not has_colon and second.after.text == "=" else "keyword"
    for statement_start in line.tokens:
        after = statement_start.after
        if statement_start.text in ("type", "lazy") and statement_start.before.text in ("", ";", ":"):
            is_alias = after.kind == "name" and after.after.text in ("=", "[")
            if is_alias if statement_start.text == "type" else after.text in ("import", "from"):
                statement_start.kind = "keyword"


def _assigns_first(line: LogicalLine) -> bool:
    return next(token.text for token in line.tokens if token.text in ("=", ":") and not token.inside) == "="


def _statements(line: LogicalLine) -> Iterator[Statement]:
    """Split a logical line at semicolons, and at the colon that ends a header."""
    tokens: list[Token] = []
    is_header, lambdas = False, 0
    for token in line.tokens:
        if not tokens:
            head = _head(token)
            is_header, lambdas = head.kind == "keyword" and head.text in HEADERS, 0
        if token.inside is NO_TOKEN:
            if tokens and (token.text == ";" or (token.text == ":" and is_header and not lambdas)):
                yield Statement(line, tokens, token if token.text == ":" else NO_TOKEN)
                tokens = []
                continue
            lambdas += (token.text == "lambda") - (token.text == ":")
        tokens.append(token)
    if tokens:
        yield Statement(line, tokens)
