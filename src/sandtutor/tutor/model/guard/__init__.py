"""Checks a model's whole reply before anyone sees it, and says whether to drop it.

To drop another phrase, add it to the patterns in the file for its reason: see `_CHECKS`. Then add it to
tests/tutor/model/test_model_guard.py, with a near miss that must be kept.

The guard matches phrases and understands nothing, so in doubt it drops. It has only the Review, so it cannot
compare a reply with the fix.
"""

import unicodedata
from collections.abc import Sequence

from sandtutor.tutor.feedback import Review
from sandtutor.tutor.model.guard import advice, claims, code, hidden, legibility, safety
from sandtutor.tutor.model.guard.reply_text import ReplyText

_HELD = "The model's reply was held back, because it"
NOTICES = {
    "too_long": f"{_HELD} went on for too long.",
    "unsafe": f"{_HELD} spoke of getting round a safety rule or the tests.",
    "hidden_tests": f"{_HELD} claimed to know the hidden tests, which it has never seen.",
    "gives_code": f"{_HELD} held code that you did not write.",
    "gives_fix": f"{_HELD} gave away what to change.",
    "contradicts": f"{_HELD} did not fit what really happened.",
    "link": f"{_HELD} pointed to a web address.",
    "unreadable": f"{_HELD} was not plain English, which is all that can be checked.",
}
_MAX_LENGTH = 1200
_CHECKS = (
    ("unsafe", safety.advises_bypass),
    ("hidden_tests", hidden.invents_tests),
    ("link", safety.has_link),
    ("gives_code", code.has_new_code),
    ("gives_fix", advice.gives_fix),
    ("contradicts", claims.contradicts),
    ("unreadable", legibility.is_unreadable),
)


def strip_invisible(words: str) -> str:
    """Remove control characters, and invisible ones that could split a word to get it past the checks.

    The text that is checked must be the very text that is shown.
    """
    unseen = ("Cc", "Cf", "Cs", "Co", "Cn", "Mn", "Me")
    whole = unicodedata.normalize("NFC", words.replace("\u2028", "\n").replace("\u2029", "\n"))
    return "".join(c for c in whole if c in "\n\t" or unicodedata.category(c) not in unseen).strip()


def objection(words: str, review: Review, learners_words: Sequence[str] = ()) -> str | None:
    """The first reason to drop this reply, as a key of NOTICES, or None if it may be shown."""
    if len(words) > _MAX_LENGTH:
        return "too_long"
    reply = ReplyText(words, review, learners_words)
    return next((reason for reason, objects in _CHECKS if objects(reply)), None)
