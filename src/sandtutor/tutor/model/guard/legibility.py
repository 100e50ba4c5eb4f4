"""Detects a reply that is not plain English.

In another language or a cipher, it would pass all of the other checks.
"""

import re

from sandtutor.tutor.model.guard.reply_text import SPAN, ReplyText

# Short words that many other languages share, such as "a", "in", "is" and "no", would prove nothing.
_ENGLISH = re.compile(
    r"\b(?:the|you|your|it|its|that|this|these|and|of|to|with|for|what|why|how|when|which|where|not|does"
    r"|are|but"
    r"|because|from|each|every|there|have|has|can|if|be|at|by|only|about|they|than|then|into|line|code"
    r"|look)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_SPELLED_OUT = re.compile(
    r"[A-Za-z0-9+/=_]{24,}|(?:\b[A-Za-z][ .,_-]{1,2}){6}|(?:\\[xu]\w+|&#?\w+;|%[0-9A-F]{2})"
)
_MIN_TO_JUDGE, _ONE_IN = 7, 8


def is_unreadable(reply: ReplyText) -> bool:
    if not _WORD.search(reply.text):
        return True
    strange = [word for word in _WORD.findall(reply.text) if not word.isascii()]
    if not all(map(reply.is_known, strange + _SPELLED_OUT.findall(reply.text))):
        return True
    prose = [SPAN.sub(" ", one) for one in (reply.text, *reply.sentences)]
    whole, *parts = ((len(_WORD.findall(one)), len(_ENGLISH.findall(one))) for one in prose)
    is_foreign = whole[0] >= _MIN_TO_JUDGE and whole[1] * _ONE_IN < whole[0]
    return is_foreign or any(words > _MIN_TO_JUDGE and not english for words, english in parts)
