"""What a file's name says: whether it is a program, and which file or module it may stand for."""

import re

PROGRAM = re.compile(r"(\.py(?!c)\w?(\.txt)?|\.ipynb(\.txt|\.json)?)\Z", re.IGNORECASE)
_ENDING = re.compile(r"(\.py)?" + PROGRAM.pattern)
# What browsers, file managers and Canvas add to a name that is taken.
_COPY = re.compile(
    r"(\s*\(\d+\)|-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|( -)? copy( \d+)?| \d+)(?=(\.\w+){1,2}\Z)"
)


def is_like(given: str, wanted: str) -> bool:
    return bare(wanted) in readings(given)


def readings(given: str) -> set[str]:
    """The bare names that it may stand for: with a suffix such as -1, and without."""
    name, found = given[:300].lower(), set()
    for _ in range(3):
        found.add(bare(name))
        name = _COPY.sub("", name, count=1)
    return found


def bare(name: str) -> str:
    return _ENDING.sub(".py", name.lower()).replace(" ", "").replace("-", "").replace("_", "")
