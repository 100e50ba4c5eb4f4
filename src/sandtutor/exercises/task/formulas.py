r"""Teaches markdown-it the ways in which Jupyter and GitHub mark a formula. Each becomes a `math` token.

    in a line     $x$    $ x^2 $    $`x`$    \\(x\\)
    on its own    $$x$$    \\[x\\]    \begin{align}x\end{align}

mdit-py-plugins takes either both of `$ x^2 $` and `5 $ or 10 $` for formulas, or neither.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

_MAX_CHARACTERS = 5000
_MAX_LINES = 100
_DISPLAYED = re.compile(
    r"\$\$(?!\$)(?P<dollars>[^`]*?[^`$])\$\$(?!\$)|\\\\\[(?P<brackets>.+?)\\\\\]"
    r"|(?P<environment>\\begin\{([a-zA-Z]+\*?)\}.+?\\end\{\4\})",
    re.DOTALL,
)
_IN_LINE = re.compile(r"\$`(?P<ticks>[^`]+)`\$|\\\\\((?P<parentheses>.+?)\\\\\)", re.DOTALL)
_DOLLARS = re.compile(r"\$(?P<tex>(?:[^$\\`]|\\.)+)\$(?!\d)", re.DOTALL)
_ONLY_IN_TEX = re.compile(r"\\[a-zA-Z]|\^|_\{")
_MARKUP = re.compile(r"</[a-zA-Z]|\]\(|\*\*")
_OPERATION = re.compile(r"[\w)]\s*[=<>+*/-]\s*[\w(]|^\s*[a-zA-Z](?:_\w|\(.*\))?\s*$")
_PROSE = re.compile(r"[^\W\d_]{2}[,.]?\s+\w|\w[,.]?\s+[^\W\d_]{2}|[=<>+*/-]\s*$")
_TOKEN = re.compile(r"\\verb\*?([^a-zA-Z]).*?\1|%.*|\\[a-zA-Z]+|\\.|[{}]")
_PAIRS = (("{", "}"), ("\\left", "\\right"), ("\\begin", "\\end"))


def unpaired(tex: str) -> str | None:
    """Name the brackets of a formula that do not pair up, if any. Only the page can find other mistakes."""
    tokens = [found[0] for found in _TOKEN.finditer(tex)]
    pairs = _PAIRS[:1] if {"\\def", "\\gdef", "\\newcommand"}.intersection(tokens) else _PAIRS
    return next(
        (f"{one} and {other}" for one, other in pairs if tokens.count(one) != tokens.count(other)), None
    )


def plugin(parser: MarkdownIt) -> None:
    """Add the rules. They come before Markdown's own, which would read TeX's `\\`, `_` and `*` as theirs."""
    parser.inline.ruler.before("escape", "math", _in_text)
    parser.block.ruler.before("lheading", "math", _on_lines, {"alt": ["paragraph"]})


def _in_text(state: StateInline, silent: bool) -> bool:
    source, start = state.src, state.pos
    if source[start] not in "$\\":
        return False
    end = min(state.posMax, start + _MAX_CHARACTERS)
    displayed = _DISPLAYED.match(source, start, end)
    found = displayed or _IN_LINE.match(source, start, end)
    if not found:
        found = _DOLLARS.match(source, start, end)
        if not found or not _is_formula(found["tex"], source[start - 1 : start], source[found.end() :][:1]):
            return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content, token.markup, token.block = _tex(found), found[0], bool(displayed)
    state.pos = found.end()
    return True


def _is_formula(tex: str, before: str, after: str) -> bool:
    """Whether the text between two dollar signs is a formula, and not what lies between two prices."""
    if _ONLY_IN_TEX.search(tex):
        is_price = tex[0].isdigit() and tex[-1].isspace() and (after.isalpha() or after == "\\")
        return not is_price
    if before.isdigit() or before == "$" or _MARKUP.search(tex):
        return False
    if tex[0].isspace() or tex[-1].isspace():
        return bool(_OPERATION.search(tex)) and not _PROSE.search(tex) and not after.isalnum()
    if tex[0].isdigit() and _PROSE.search(tex):
        return False
    # `$HOME/$USER` and `"$" or "$"` end in a sign that no formula ends in.
    return tex[0] not in ",.;:)\"'" and tex[-1] not in '/:,("'


def _on_lines(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Take a formula that has lines to itself, before one that starts with `+` can become a list."""
    start = state.bMarks[first] + state.tShift[first]
    if state.is_code_block(first) or not state.src.startswith(("$$", "\\begin{", "\\\\["), start):
        return False
    lines = state.getLines(first, min(end, first + _MAX_LINES), state.blkIndent, False).lstrip()
    found = _DISPLAYED.match(lines, 0, _MAX_CHARACTERS)
    if not found or lines[found.end() :].partition("\n")[0].strip():
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content, token.markup = _tex(found), found[0]
        state.line = first + found[0].count("\n") + 1
    return True


def _tex(found: re.Match[str]) -> str:
    return next(filter(None, found.groupdict().values())).strip()
