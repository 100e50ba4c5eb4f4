"""Which modules a program may import, by a look at its text. Source is parsed only in a cell."""

import re

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+\.?(\w+)|import[ \t]+([\w., \t]{1,300}))", re.MULTILINE)


def imported(source: str) -> list[str]:
    return [
        name for found in _IMPORT.findall(source) for name in re.findall(r"(?<![.\w])\w+", " ".join(found))
    ]
