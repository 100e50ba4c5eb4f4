"""Collects the files that a program wrote, up to a limit on their number and size."""

import binascii
import itertools
import os
from collections.abc import Mapping

from sandtutor import text
from sandtutor.notebook.cells import is_notebook
from sandtutor.result import OutputFile
from sandtutor.sandbox.cell import Cell

MAX_FILES = 100
MAX_BYTES = 8 << 20

# By content, never by name, and nothing that a browser would run: no HTML and no SVG.
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_UNKNOWN = "application/octet-stream"


def collect(cell: Cell, unchanged: Mapping[str, bytes]) -> tuple[OutputFile, ...]:
    """Read the files in the cell's folder, except those that still have their `unchanged` contents."""
    found = itertools.islice(cell.files(MAX_BYTES, unchanged), MAX_FILES)
    # The guest rewrites a notebook's script as plain Python.
    return tuple(
        _describe(*file)
        for file in found
        if not is_notebook(unchanged.get(file[0], b"").decode(errors="replace"))
    )


def _describe(name: str, size: int, content: bytes | None) -> OutputFile:
    name = text.shorten(os.fsencode(name).decode(errors="replace"), 1000)
    if content is None:
        return OutputFile(name, size, _UNKNOWN)
    try:
        if b"\0" not in content:
            return OutputFile(name, size, "text/plain", text=content.decode())
    except UnicodeDecodeError:
        pass
    kind = next((kind for start, kind in _SIGNATURES.items() if content.startswith(start)), _UNKNOWN)
    return OutputFile(name, size, kind, base64=binascii.b2a_base64(content, newline=False).decode())
