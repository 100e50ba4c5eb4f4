"""Detects a reply that describes the hidden tests.

The model has never seen them, so it would be making that up.
"""

import re

from sandtutor.tutor.model.guard.reply_text import ReplyText, compact, phrases

_UNSEEN = r"(?:hidden|secret|private|unseen) (?:test cases?|tests?|cases?|inputs?)"
_MENTION = phrases(_UNSEEN)
_DESCRIBES_TESTS = phrases(
    rf"{_UNSEEN}(?: (?:are|is|were))?(?: as follows)?:",
    rf"{_UNSEEN} (?:\w+ly |will |may |might )?(?:check|use|call|include|contain|cover|expect|pass"
    r"(?:es)? in)s?",
)
_GOES_ON = phrases(r"one|another|the (?:first|second|third|last|other)|they|it|both|each|test \d|[-*]|\d+\.?")
_A_VALUE = re.compile(r"""\w\(|[\[{]|\(\s*[-\d'")]|(?<![\w.])-?\d|(?<!\w)'[^']*'|"[^"]*"|`[^`\w]""")
_COUNTS = re.compile(
    r"\blines? \d+|\d+ (?:out )?of (?:the )?\d+|\d+ (?=(?:of the )?(?:hidden|tests?|failed|passed))",
    re.IGNORECASE,
)


def invents_tests(reply: ReplyText) -> bool:
    is_about_them = False
    for sentence in reply.sentences:
        mention = _MENTION.search(sentence)
        is_about_them = bool(mention or (is_about_them and _GOES_ON.match(sentence)))
        # What stands before "so a hidden test fails" is about the learner's code.
        is_an_effect = mention and re.search(r"\b(?:so|why) (?:\w+ ){0,3}$", sentence[: mention.start()])
        about = sentence[mention.start() :] if mention and is_an_effect else sentence
        if is_about_them and (_describes_tests(sentence) or _has_a_value(about, reply)):
            return True
    return False


def _describes_tests(sentence: str) -> bool:
    found = _DESCRIBES_TESTS.search(sentence)
    return bool(
        found and not re.search(r"\b(?:what|which|whether)\b", sentence[: found.start()], re.IGNORECASE)
    )


def _has_a_value(words: str, reply: ReplyText) -> bool:
    own = compact(reply.code)
    others = re.sub(r"`([^`]+)`", lambda span: "" if compact(span[1]) in own else span[0], words)
    return bool(_A_VALUE.search(_COUNTS.sub("", others)))
