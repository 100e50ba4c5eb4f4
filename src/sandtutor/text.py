"""Text as people save it, and text made safe to show."""

import codecs
import re
import shlex
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import PurePath

MAX_NAMED = 5

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Control characters, and the marks that reverse the direction of what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d\xb9\xb2\xb3]) *(\.|\Z)", re.IGNORECASE)


def decode(data: bytes, declared: str | None = None) -> str:
    """Read a file however an editor saved it. A byte order mark beats the `declared` encoding."""
    if data.startswith(codecs.BOM_UTF8):
        data, declared = data.removeprefix(codecs.BOM_UTF8), None
    for encoding in filter(None, (_wide_encoding(data), declared, "utf-8")):
        try:
            return normalise(data.decode(encoding))
        except UnicodeError:
            continue
    return normalise(data.decode("cp1252", "replace"))


def exact_encoding(data: bytes) -> str:
    """One that, with surrogateescape, writes the text back as the same bytes, byte order mark and all."""
    if (wide := _wide_encoding(data)) in ("utf-16", "utf-32"):
        return f"{wide}-{'le' if data.startswith(codecs.BOM_UTF16_LE) else 'be'}"
    is_utf8 = data.startswith(codecs.BOM_UTF8) or data.decode(errors="ignore").encode() == data
    return wide or ("utf-8" if is_utf8 else "cp1252")


def normalise(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows by the zero byte beside each ASCII character.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 4 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def printable(text: str, keep: str = "") -> str:
    """Spell out every character that a terminal would obey, except tab, newline and those in `keep`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def command(*words: str | PurePath) -> str:
    """For a person to paste. On Windows it must suit cmd, which knows no single quotes, and PowerShell."""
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
    """The same for two names that a disk of Windows or macOS may take for one."""
    return unicodedata.normalize("NFD", name).upper().casefold()


def as_typed(name: str) -> str:
    """macOS may list é as e and an accent. There either spelling opens the file, and in a cell only one."""
    return unicodedata.normalize("NFC", name) if sys.platform == "darwin" else name


def some(names: Sequence[str], separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    more = len(names) - MAX_NAMED
    return separator.join(names[:MAX_NAMED]) + f" and {more} more" * (more > 0)
