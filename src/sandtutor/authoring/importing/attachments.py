"""Turns the pictures that were pasted into a notebook's text into files that its task links to."""

import binascii
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

_SUFFIXES = {"image/svg+xml": "svg", **{f"image/{kind}": kind for kind in ("png", "jpeg", "gif", "webp")}}


def task_and_pictures(cells: Sequence[Any]) -> tuple[str, dict[str, bytes]]:
    """The text of the Markdown cells, and the pictures attached to them by path."""
    texts, pictures = [], dict[str, bytes]()
    for cell in (cell for cell in cells if cell.cell_type == "markdown"):
        source, attached = cell.source, cell.get("attachments")
        for name, bundle in attached.items() if isinstance(attached, dict) else ():
            spellings = "|".join(re.escape(one) for one in (name, quote(name, errors="replace")))
            address = re.compile(rf"""attachment:(?:{spellings})(?=[\s)>"']|$)""")
            # A picture that the text no longer names may have been part of the solution.
            if address.search(source) and (picture := _picture_in(bundle)):
                path = f"attachments/picture-{len(pictures) + 1}.{picture[0]}"
                source, pictures[path] = address.sub(path, source), picture[1]
        texts.append(source)
    return "\n\n".join(texts) + "\n", pictures


def _picture_in(bundle: object) -> tuple[str, bytes] | None:
    """The suffix and content of an attachment. An SVG may be there as text, and the rest is base64."""
    for kind, content in bundle.items() if isinstance(bundle, dict) else ():
        if kind in _SUFFIXES and isinstance(content, str):
            data = content.encode(errors="replace")
            try:
                return _SUFFIXES[kind], data if b"<" in data else binascii.a2b_base64(data)
            except binascii.Error:
                continue
    return None
