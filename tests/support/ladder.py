"""A mechanical check that feedback says each thing once. Whether a hint adds an idea takes a reader."""

import itertools
import re

_RUN = 6  # Words in a row.
_MIN_NEW_WORDS = 3
_STEM = 5  # Letters. That makes one word of "compare" and "comparison".
# Words that any hint may have without saying anything.
_EMPTY = set(
    """a all also an and another any are as at be been but by can change code does each else for from give gives
    has have here how if in into is it its just line lines mistake need needed needs no not now of on one only or
    other right should so some something than that the their them then there these they thing this those to
    value values was way what when where which with wrong you your yours""".split()  # noqa: SIM905
)


def _words(text):
    return re.findall(r"[a-z']+", re.sub(r"`[^`]*`|[Ll]ine \d+", " ", text).lower())


def _runs(text):
    words = _words(text)
    return {tuple(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1)}


def _stems(text):
    words = {word.removesuffix("s")[:_STEM] for word in _words(text) if word not in _EMPTY}
    return words | set(re.findall(r"`[^`]*`", text)) - {"``"}


def restated(before, hints):
    """Return the hints that are made almost wholly of the words of the text `before` and of earlier hints."""
    return [
        hint
        for at, hint in enumerate(hints)
        if len(_stems(hint) - _stems(" ".join([before, *hints[:at]]))) < _MIN_NEW_WORDS
    ]


def assert_adds(feedback):
    """There is a question and three hints, and each hint has words of its own."""
    assert feedback.question.endswith("?")
    assert len(feedback.hints) == 3
    before = f"{feedback.headline} {feedback.explanation} {feedback.question}"
    assert not (hints := restated(before, feedback.hints)), (before, hints)


def assert_climbs(feedback):
    """There is a question and three hints, no part repeats another's words, and hint 3 is more than a place."""
    parts = [feedback.headline, feedback.explanation, feedback.question, *feedback.hints]
    assert len(set(filter(None, parts))) == 6
    assert feedback.question.endswith("?")
    assert not re.match(r"(On .*?, l|L)ook at ", feedback.hints[2])
    for one, other in itertools.combinations(parts, 2):
        assert not _runs(one) & _runs(other), (one, other)
    assert not [
        part for part in parts if "  " in part or re.search(r" [.,](?: |$)|``", re.sub(r"`[^`]+`", "x", part))
    ]
