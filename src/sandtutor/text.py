"""Reads UTF-8 text, and makes text and file names safe to show or compare."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import PurePath

from sandtutor.errors import UsageError
from sandtutor.lazy_regex import lazy_regex

MAX_NAMED = 5
NOT_UTF8 = "is not saved as UTF-8 text. Open it in your editor, choose Save As, and set the encoding to UTF-8"

# Control characters, and the marks that reverse the direction of what follows them.
_UNSAFE = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DEVICE = lazy_regex(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d\xb9\xb2\xb3]) *(\.|\Z)", re.IGNORECASE)


def from_utf8(data: bytes, name: str, error: type[UsageError] = UsageError) -> str:
    """Read a file of one of our own formats, with or without a byte order mark, with any line ending."""
    try:
        if b"\0" not in data:  # UTF-16 can be valid UTF-8, with a zero beside each letter.
            return normalise(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        pass
    raise error(f"{name} {NOT_UTF8}.")


def normalise(text: str) -> str:
    """Drop a byte order mark, and turn every line ending into a newline."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str, keep: str = "") -> str:
    """Escape every character that a terminal would obey, except tab, newline and those in `keep`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def shorten(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def command(*words: str | PurePath) -> str:
    """Quote a command for a person to paste. On Windows it must suit both cmd and PowerShell."""
    import shlex  # Few runs show a command.

    plain = [word if isinstance(word, str) else word.as_posix() for word in words]
    if sys.platform != "win32":
        return shlex.join(plain)
    # A backslash before the closing quote would escape it.
    return " ".join(
        word if re.fullmatch(r"[\w./:-]+", word) else '"' + re.sub(r"(\\+)\Z", r"\1\1", word) + '"'
        for word in plain
    )


def is_device(name: str) -> bool:
    """Whether Windows takes this file name for a device, in any folder and with any ending."""
    return bool(_DEVICE.match(name))


def folded(name: str) -> str:
    """A key that is equal for two names which a Windows or macOS disk may treat as the same file."""
    return unicodedata.normalize("NFD", name).upper().casefold()


def as_typed(name: str) -> str:
    """Spell a file name as a learner would type it.

    macOS may list é as e plus an accent. There either spelling opens the file, but in a cell only one does.
    """
    return unicodedata.normalize("NFC", name) if sys.platform == "darwin" else name


def some(names: Sequence[str], separator: str = ", ") -> str:
    """List the first few names, and say how many more there are."""
    more = len(names) - MAX_NAMED
    return separator.join(names[:MAX_NAMED]) + f" and {more} more" * (more > 0)
