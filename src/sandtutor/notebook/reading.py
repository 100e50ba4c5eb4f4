"""Reads an .ipynb file of any format version with nbformat, and makes its script."""

import re
import warnings
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.lazy_regex import lazy_regex
from sandtutor.notebook import cells

MAX_NOTEBOOK_BYTES = 50_000_000
MAX_CODE_CELLS = 2000
_MAX_BRACKETS = 1_000_000  # Each may become an object of several hundred bytes.
_CELL_TYPES = {"code", "markdown", "raw", "heading"}
_OTTER_CHECK = lazy_regex(r"""^[^#\n]{0,200}\.check\(\s*["']([^"'\n]{1,200})["']\s*\)""", re.MULTILINE)


class NotebookError(UsageError):
    """A notebook cannot be read."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name} {problem}.")


def looks_like_notebook(content: str | bytes) -> bool:
    """Whether the content is .ipynb JSON, for a notebook that was renamed or has no name."""
    whole = content if isinstance(content, str) else content.decode(errors="replace")
    is_json = text.normalise(whole[:64]).lstrip().startswith("{")
    return is_json and '"cell_type"' in whole and '"nbformat"' in whole


def read(name: str, content: str | bytes) -> Any:
    """Parse a notebook into format 4, with each cell's source as one string. Raises NotebookError."""
    import nbformat  # It is slow to import.

    if len(content) > MAX_NOTEBOOK_BYTES:
        raise NotebookError(name, f"is larger than {MAX_NOTEBOOK_BYTES // 1_000_000} MB")
    source = text.normalise(content) if isinstance(content, str) else text.from_utf8(content, name)
    if source.count("{") + source.count("[") > _MAX_BRACKETS:
        raise NotebookError(name, "has too much saved output to read. Clear its outputs, and save it again")
    try:
        # Jupyter opens a notebook that breaks the schema, so this does not validate either.
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(source), 4)  # type: ignore[no-untyped-call]
        info, kernel = (notebook.metadata.get(key) or {} for key in ("language_info", "kernelspec"))
        language = info.get("name") or kernel.get("language")
        for cell in notebook.cells:
            cell.source = text.normalise(cell.source).encode(errors="replace").decode()
            cell.cell_type = str(cell.cell_type)
    except Exception:  # nbformat lets through whatever a wrong type in the file leads to.
        raise NotebookError(name, "is not a valid notebook") from None
    if language and "python" not in str(language).lower():
        raise NotebookError(name, f"is a notebook in {text.shorten(str(language), 30)}, not in Python")
    for kind in {cell.cell_type for cell in notebook.cells} - _CELL_TYPES:
        raise NotebookError(name, f"has a cell of the unknown type {text.shorten(kind, 30)!r}")
    return notebook


def as_script(name: str, content: str | bytes) -> str:
    """Convert an .ipynb file to the script that stands for it in a submission."""
    code: list[tuple[str, list[str]]] = []
    for cell in read(name, content).cells:
        if _is_ignored(cell):
            continue
        if cell.cell_type == "code":
            grade_id = metadata_of(cell, "nbgrader").get("grade_id")
            code.append((cell.source, [as_id(str(grade_id))] if grade_id else []))
        for _, ids in code[-1:]:
            ids.extend(map(as_id, _otter_questions(cell)))
    if len(code) > MAX_CODE_CELLS:
        raise NotebookError(name, f"has more than {MAX_CODE_CELLS:,} code cells")
    return cells.join(code)


def as_id(name: str) -> str:
    """The form that a cell's id has in the script, where it must be one word."""
    return quote(name[:200], errors="replace")


def _otter_questions(cell: Any) -> Iterator[str]:
    """The names of the Otter questions that are checked once this cell has run."""
    tests = metadata_of(cell, "otter").get("tests")
    yield from map(str, tests[:100] if isinstance(tests, list) else ())
    yield from _OTTER_CHECK.findall(cell.source)[:100] if cell.cell_type == "code" else ()


def _is_ignored(cell: Any) -> bool:
    tags = cell.metadata.get("tags")
    is_tagged = isinstance(tags, list) and "otter_ignore" in tags
    return is_tagged or bool(metadata_of(cell, "otter").get("ignore"))


def metadata_of(cell: Any, tool: str) -> dict[str, Any]:
    found = cell.metadata.get(tool)
    return found if isinstance(found, dict) else {}
