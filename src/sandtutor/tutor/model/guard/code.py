"""Detects code in a reply that the learner has not already seen.

Quoting their code, naming things and giving values is allowed.
"""

import re
import textwrap
from collections.abc import Iterator

from sandtutor.tutor.model.guard.reply_text import FENCED, SPAN, ReplyText

_NUMBERED = re.compile(r"^ *\d+ ?[|│] ?", re.MULTILINE)
_STATEMENT = re.compile(
    r"\s*(?:(?:def|class|if|elif|for|while|with|except)\b.*:|(?:else|try|finally):|from \S+ import .*"
    r"|(?:return|import|raise|yield)\b.*|break|continue|[\w.\[\]]+ ?[-+*/%]?= ?\S.*|[\w.]+\(.*\))\s*"
)
_TEXT = r"""'[^'\n]*'|"[^"\n]*\""""
_GROUP = r"(?:\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\)|\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\])"
_OPERAND = rf"(?:\w+(?:\.\w+|{_GROUP})*|{_GROUP})"
_OPERATOR = r"(?: ?(?:[<>=!+*/%-]=|//|\*\*|[<>=+*%]) ?| [-/] )"
_BARE = re.compile(rf"(?<![\w.]){_OPERAND}(?:{_OPERATOR}-?(?:{_OPERAND}|{_TEXT}))*")
_QUOTED = re.compile(r"""(?<!\w)(['"])((?:return|if|elif|for|while|import|def|not) [^'"\n]+)\1""")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_ONE_NAME = re.compile(r"\.?[^\W\d][\w.]*(?:\(\))?:?|--include(?: \S+)?|[^\w\s]{1,3}")
_CONSTANTS = {"True", "False", "None", "inf", "nan"}
_PLAIN_CALLS = {"abs", "bool", "float", "int", "len", "list", "range", "round", "str", "type"}
# As in "the < sign": it is spoken of, and has no operands.
_NAMED_OPERATOR = re.compile(
    r"\b(?:the|to|with|of|about|use|using|change|replace|not) (?:[<>=!]=|[<>]|//)(?=\s)", re.I
)


def has_new_code(reply: ReplyText) -> bool:
    fenced = FENCED.findall(reply.text)
    prose = FENCED.sub("\n", reply.text)
    if not all(_is_excerpt(block, reply) for block in (*fenced, *_unfenced(prose))):
        return True
    bare = _NAMED_OPERATOR.sub(" … ", SPAN.sub(" … ", prose))
    pieces = [*SPAN.findall(prose), *(quoted for _, quoted in _QUOTED.findall(bare))]
    pieces += [found for found in _BARE.findall(bare) if re.search(rf"{_OPERATOR}|\w[(\[]", _outline(found))]
    return not all(_is_harmless(piece.strip(), reply) for piece in pieces)


def _outline(found: str) -> str:
    """Strip what looks like code and is prose: an aside in brackets, or the ending of "item(s)"."""
    return re.sub(r"^\(.*\)$|\(s\)$", "", found)


def _unfenced(prose: str) -> Iterator[str]:
    """The runs of lines that look like Python statements, outside any code fence."""
    run: list[str] = []
    for line in [*prose.split("\n"), ""]:
        if _STATEMENT.fullmatch(line.strip("`")):
            run.append(line.strip("`"))
        elif run:
            yield "\n".join(run)
            run = []


def _is_excerpt(block: str, reply: ReplyText) -> bool:
    """Whether the block is a run of lines that the learner has seen, in the same order and indentation.

    Their own lines in another order, or at another depth, may well be the fix.
    """
    lines = [line for line in _NUMBERED.sub("", block).expandtabs(4).split("\n") if line.strip()]
    if len(lines) <= 1:
        return reply.is_known("".join(lines))
    own = [line for line in reply.seen.expandtabs(4).split("\n") if line.strip()]
    starts = (at for at, line in enumerate(own) if line.strip() == lines[0].strip())
    return any(_shape(own[at : at + len(lines)]) == _shape(lines) for at in starts)


def _shape(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(line.rstrip() for line in lines))


def _is_harmless(code: str, reply: ReplyText) -> bool:
    """Whether a piece of inline code is a single name, is already known, or only states values."""
    if _ONE_NAME.fullmatch(code) or reply.is_known(code.removesuffix("...")) or _is_values(code, reply):
        return True
    # `x = 3` tells a value if x had it, and is otherwise a line of code.
    said = re.fullmatch(r"([^=]+?)(?<![-+*/%<>!]) ?==? ?([^=]+)", code)
    if not said or _NAME.search(_without_constants(said[2])):
        return False
    return reply.had_value(said[1], said[2]) or _is_values(said[1], reply)


def _is_values(code: str, reply: ReplyText) -> bool:
    """Whether it has only values, like `5 < 5`, or passes values to a function that the learner uses."""
    outline = _without_constants(code)
    call = re.fullmatch(r"([^\W\d][\w.]*)\((.*)\)", outline)
    if not call:
        return not _NAME.search(outline) and not re.search(r"\[[^\]]*:|\.\w+\(|^[+*/%<>=!]|^- ", outline)
    name = call[1]
    is_used = f"def {name}(" in reply.code or (name in _PLAIN_CALLS and f"{name}(" in reply.code)
    return not _NAME.search(call[2]) and (is_used or reply.may_offer_a_safer_way)


def _without_constants(code: str) -> str:
    return _NAME.sub(lambda name: "0" if name[0] in _CONSTANTS else name[0], re.sub(_TEXT, "0", code))
