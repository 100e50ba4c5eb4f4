"""A mechanical check that feedback says each thing once. Whether a hint adds an idea takes a reader."""

import itertools
import re

_RUN = 6  # Words in a row.


def _runs(text):
    words = re.findall(r"[a-z']+", re.sub(r"`[^`]*`|[Ll]ine \d+", " ", text).lower())
    return {tuple(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1)}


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
