"""Removes the comments from a task's Markdown, so that a teacher's notes reach no learner and no model.

An HTML element that is hidden from view counts as a comment.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sandtutor.lazy_regex import lazy_regex

_OPEN, _CLOSE = "<!--", "-->"
# Markdown has no comments of its own, so authors define a link that leads nowhere: `[//]: # (note)`.
_UNUSED_LINK = (
    r"^[ \t>]*\[[^\[\]\n]*\]:[ \t]*(?:#|<>)"
    r"""(?:[ \t]+(?:\(.*\)|"[^"]*"|'[^']*'|\([^()]*\)))?[ \t]*$\n?"""
)
_TAG = r"""/?[a-zA-Z][\w-]*(?:[\s/](?:[^<>"']|"[^"]*"|'[^']*')*)?>"""
_MAY_HIDE = r"""<[a-z](?:[^<>"']|"[^"]*"|'[^']*')*?(?:hidden|style\s*=)"""
_MAY_HAVE_ONE = lazy_regex(rf"{_OPEN}|\]:[ \t]*(?:#|<>)|{_MAY_HIDE}", re.IGNORECASE)
_MARK = lazy_regex(rf"(?P<link>{_UNUSED_LINK})|{_OPEN}|<(?=(?P<tag>{_TAG}))|`+|\\[\\`<]", re.MULTILINE)
_REST_OF_LINE = lazy_regex(r"[ \t]*(?:\n|\Z)")
_MAX_PASSES = 10


class _Block(NamedTuple):
    """Where a block of text or code lies in the source, in characters."""

    start: int
    end: int
    is_code: bool


def without_comments(markdown: str) -> str:
    """Return the text without its comments. One inside code is an example, and stays.

    A comment that is never closed runs to the end, as it does in a browser.
    """
    # Taking a comment out can change what counts as code after it.
    for _ in range(_MAX_PASSES):
        if not _MAY_HAVE_ONE.search(markdown) or (shorter := _remove_once(markdown)) == markdown:
            return markdown
        markdown = shorter
    return _MAY_HAVE_ONE.split(markdown, maxsplit=1)[0]


def _remove_once(markdown: str) -> str:
    source = re.sub(r"\r\n?", "\n", markdown)
    kept, kept_to = [], 0
    for start, end in sorted(_comments(source)):
        # One that has its lines to itself takes them along.
        before = kept_to + len(source[kept_to:start].rstrip(" \t"))
        rest = _REST_OF_LINE.match(source, end) if not before or source[before - 1] == "\n" else None
        if start >= kept_to:
            kept.append(source[kept_to : before if rest else start])
        kept_to = max(kept_to, rest.end() if rest and start >= kept_to else end)
    return "".join([*kept, source[kept_to:]])


def _comments(source: str) -> Iterator[tuple[int, int]]:
    """Where each comment and each hidden element begins and ends. They may overlap."""
    from sandtutor.exercises.task.tree import Tag  # It is slow to import, and most tasks have no comment.

    unclosed: defaultdict[str, list[tuple[int, Tag]]] = defaultdict(list)
    for start, end, is_tag in _marks(source):
        if not is_tag:
            yield start, end
            continue
        tag = Tag(source[start:end])
        if tag.opens:
            unclosed[tag.name].append((start, tag))
        if (tag.closes or tag.is_void) and unclosed[tag.name]:
            begin, opening = unclosed[tag.name].pop()
            if opening.is_hidden:
                yield begin, end
    for begin, opening in itertools.chain(*unclosed.values()):
        if opening.is_known and opening.is_hidden:  # `<the hidden word>` is text.
            yield begin, len(source)


def _marks(source: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each comment and HTML tag outside code, and whether it is a tag."""
    blocks, at = _blocks(source), 0
    while mark := _MARK.search(source, at):
        start, at = mark.span()
        number = bisect.bisect(blocks, start, key=lambda block: block.start) - 1
        block = blocks[number] if number >= 0 and start < blocks[number].end else None
        if block and block.is_code:
            at = block.end
        elif mark[0].startswith("`") and block:
            closing = re.compile(f"(?<!`){mark[0]}(?!`)").search(source, at, block.end)
            at = closing.end() if closing else at
        elif mark["tag"]:
            yield start, mark.end("tag"), True
        elif mark["link"]:
            yield start, at, False
        elif mark[0] == _OPEN:
            found = source.find(_CLOSE, start + 2)  # `<!-->` is a whole comment.
            at = len(source) if found < 0 else found + len(_CLOSE)
            yield start, at, False


def _blocks(source: str) -> list[_Block]:
    """The blocks of code, and those of text in which backticks mark code. HTML blocks are neither."""
    from markdown_it import MarkdownIt  # It is slow to import.

    starts = [0, *itertools.accumulate(len(line) + 1 for line in source.split("\n"))]
    blocks = []
    for token in MarkdownIt("commonmark").enable("table").disable("inline").parse(source):
        if token.map and token.type in ("fence", "code_block", "inline"):
            # An indented comment is code to Markdown, but hardly to its author.
            is_note = token.type == "code_block" and token.content.lstrip().startswith(_OPEN)
            is_code = token.type != "inline" and not is_note
            blocks.append(_Block(starts[token.map[0]], starts[token.map[1]], is_code))
    return blocks
