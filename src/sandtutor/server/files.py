"""Converts and checks the files that the page sends, which hold either text or base64."""

import binascii
from collections.abc import Sequence

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.progress import File
from sandtutor.submission import MAX_SOURCE_BYTES, UNDECODABLE, clean_source, name_fault

MAX_FILES = 30


def as_text(data: bytes) -> str | None:
    """Decode the bytes as UTF-8, or return None if they are not text that an editor can show."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def contents(files: Sequence[File]) -> dict[str, str | bytes]:
    """Map each name to its content. Raises UsageError for a bad or repeated name, or too many files."""
    found: dict[str, str | bytes] = {}
    if len(files) > MAX_FILES:
        raise UsageError(f"There may be {MAX_FILES} files at most. Remove one.")
    for file in files:
        if problem := name_fault(file.name) or (file.name in found and "is used twice"):
            raise UsageError(f"The file name {text.shorten(file.name, 80)!r} {problem}.")
        found[file.name] = file.text or "" if file.base64 is None else _from_base64(file)
    return found


def decode_upload(file: File) -> File:
    """Prepare a picked file for the editor. Source is decoded as Python would; data keeps its bytes."""
    (content,) = contents([file]).values()
    data = content.encode() if isinstance(content, str) else content
    if len(data) > MAX_SOURCE_BYTES:
        raise UsageError(f"{file.name} is over 1 MB. `sandtutor run --include` takes larger files.")
    if file.name.endswith(".py"):
        if (source := clean_source(data)) is None:
            raise UsageError(f"{file.name} {UNDECODABLE}.")
        return File(file.name, source)
    if (decoded := as_text(data)) is None:
        return File(file.name, base64=binascii.b2a_base64(data, newline=False).decode())
    return File(file.name, decoded)


def _from_base64(file: File) -> bytes:
    try:
        return binascii.a2b_base64(file.base64 or "", strict_mode=True)
    except ValueError:
        raise UsageError(f"The content of {file.name} is not base64.") from None
