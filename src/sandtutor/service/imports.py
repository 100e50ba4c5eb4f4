"""Finds a program's imports with a regular expression, because the host never parses a learner's source."""

import re

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+\.?(\w+)|import[ \t]+([\w., \t]{1,300}))", re.MULTILINE)


def imported(source: str) -> list[str]:
    """Return the top-level names in import statements. It may include extra words, such as an alias."""
    return re.findall(r"(?<![.\w])\w+", " ".join(map(" ".join, _IMPORT.findall(source))))
