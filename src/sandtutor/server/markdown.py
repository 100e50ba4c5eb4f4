"""Parses a task's Markdown into a tree of plain data, so that the page never has to parse HTML."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sandtutor.result import Record

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MAX_CHARACTERS = 100_000


class MarkdownNode(Record, frozen=True, omit_defaults=True):
    """One HTML element. `value` is a link's address, a list's first number, or a code block's language."""

    tag: str
    children: "list[MarkdownNode | str]"
    value: str | None = None


def parse(markdown: str) -> list[MarkdownNode | str]:
    """Return the top-level nodes, without the opening title, which the page shows separately."""
    tokens = _PARSER.parse(markdown[:_MAX_CHARACTERS])
    return _nodes(tokens[3:] if tokens and tokens[0].tag == "h1" else tokens)


def _nodes(tokens: Sequence[Token], depth: int = 0) -> list[MarkdownNode | str]:
    """Nest markdown-it's flat list of tokens. An element that lies too deep is replaced by its children."""
    stack: list[list[MarkdownNode | str]] = [[]]
    for token in (token for token in tokens if not token.hidden):
        if token.nesting > 0:
            node = MarkdownNode(
                token.tag, [], str(token.attrGet("href") or token.attrGet("start") or "") or None
            )
            is_shallow = len(stack) + depth < _PARSER.options["maxNesting"]
            stack[-1] += [node] * is_shallow
            stack.append(node.children if is_shallow else stack[-1])
        elif token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1] += _nodes(token.children or (), len(stack))
        else:
            stack[-1].append(_leaf(token))
    return stack[0]


def _leaf(token: Token) -> MarkdownNode | str:
    """Convert a token with no children. A picture becomes its description, so that nothing is fetched."""
    if token.type in ("fence", "code_block"):
        return MarkdownNode("pre", [token.content.rstrip("\n")], token.info.strip() or None)
    if token.type == "code_inline":
        return MarkdownNode("code", [token.content])
    if token.type in ("hardbreak", "hr"):
        return MarkdownNode(token.tag, [])
    return " " if token.type == "softbreak" else token.content
