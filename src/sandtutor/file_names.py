"""Matches the file names that learners upload to the names that an exercise asks for."""

import itertools
import re

from sandtutor.lazy_regex import lazy_regex

PROGRAM = lazy_regex(r"(\.py(?!c)\w?(\.txt)?|\.ipynb(\.txt|\.json)?)\Z", re.IGNORECASE)
_ENDING = lazy_regex(r"(\.py)?" + PROGRAM.pattern)
# What browsers and file managers add to a name that is taken, and then what Canvas and macOS add.
COPIED = lazy_regex(r"( ?\(\d{1,9}\)|( -)? copy( \d{1,9})?)\Z", re.IGNORECASE)
_COPY = lazy_regex(
    r"(\s?\(\d+\)|-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|( -)? copy( \d+)?| \d+)(?=(\.\w+){1,2}\Z)"
)
_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W\d_]+")
_OLD = {"old", "older", "backup", "backups"}


def is_like(given: str, wanted: str) -> bool:
    """Whether `given` is `wanted`, apart from capitals, separators, its ending and a copy suffix."""
    return bare(wanted) in readings(given)


def is_variant(given: str, wanted: str) -> bool:
    """Whether a program is named after another, as `leap_final.py` and `myLeap.py` are after `leap.py`."""
    stem = bare(wanted).removesuffix(".py")
    words = _words(given)
    return any("".join(words[at:]).startswith(stem) for at in range(min(len(words), 10)))


def mentions(given: str, stem: str) -> bool:
    """Whether some whole words of a name spell the `bare` name `stem`, as in `hw1_final` but not `hw10`."""
    words = _words(given)[:20]
    return any(stem in itertools.accumulate(words[at:]) for at in range(len(words)))


def says_old(path: str, wanted: str) -> bool:
    """Whether a path such as `backup/leap.py` calls this version of the `wanted` file an old one."""
    return bool(_OLD.intersection(_words(path)).difference(_words(wanted)))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:300])]


def copy_number(name: str) -> int | None:
    """Which copy of a file this is: 0 for `leap.py`, 2 for `leap (2).py`, and None for `leap copy.py`."""
    if not (found := _COPY.search(name[:300].lower())):
        return 0
    return int(found[0].strip("-() ")) if re.fullmatch(r"[-( ]+\d+\)?", found[0]) else None


def readings(given: str) -> set[str]:
    """The `bare` names that a file name may stand for: with a copy suffix such as -1, and without."""
    name, found = given[:300].lower(), set()
    for _ in range(3):
        found.add(bare(name))
        name = _COPY.sub("", name, count=1)
    return found


def bare(name: str) -> str:
    """Reduce a name for comparison: lower case, no separators, and any ending of a program as `.py`."""
    return _ENDING.sub(".py", name.lower()).replace(" ", "").replace("-", "").replace("_", "")
