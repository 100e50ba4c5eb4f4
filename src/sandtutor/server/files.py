"""Converts and checks the files that the page sends, which hold either text or base64."""

import binascii

from sandtutor.errors import UsageError
from sandtutor.progress import File
from sandtutor.progress.drafts import contents
from sandtutor.submission import MAX_SOURCE_BYTES, UNDECODABLE, clean_source

__all__ = ["as_text", "contents", "decode_upload"]


def as_text(data: bytes) -> str | None:
    """Decode the bytes as UTF-8, or return None if they are not text that an editor can show."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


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
