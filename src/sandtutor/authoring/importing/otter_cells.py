"""Handles Otter's markup inside cells: fenced settings, ignored lines, and solutions with their prompts."""

import re
from collections.abc import Iterator
from typing import Any

import nbformat

from sandtutor.authoring.importing.assignment import FormatError

_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
_DROPPED = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
_BEGIN_SOLUTION = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
_SOLUTION_LINE = re.compile(r"# ?SOLUTION")
_TARGETS = re.compile(r"\s*[\w.]+(\[[^=]*\])?(, *[\w.]+(\[[^=]*\])?)* *=(?!=)")


def new_cell(kind: str, source: str) -> Any:
    return nbformat.NotebookNode(cell_type=kind, metadata=nbformat.NotebookNode(), source=source)  # type: ignore[no-untyped-call]


def unfenced(cells: list[Any]) -> Iterator[Any]:
    """The cells, with each ```otter block of a Markdown cell as a raw cell of its own."""
    for cell in cells:
        parts = _FENCED.split(cell.source) if cell.cell_type == "markdown" else [""]
        if len(parts) == 1:
            yield cell
            continue
        for at, part in enumerate(parts):
            if part.strip():
                yield new_cell("raw" if at % 2 else "markdown", part.strip("\n"))


def without_ignored(source: str) -> str:
    """The source without its `# IGNORE` lines and `# BEGIN IGNORE` blocks."""
    lines, is_inside = [], False
    for line in source.split("\n"):
        if re.match(r"\s*#\s*BEGIN\s*IGNORE", line, re.IGNORECASE):
            is_inside = True
        elif line.rstrip().endswith("# END IGNORE"):
            is_inside = False
        elif not is_inside and not line.rstrip().endswith("# IGNORE"):
            lines.append(line)
    if is_inside:
        raise FormatError("a # BEGIN IGNORE has no # END IGNORE. Add it.")
    return "\n".join(lines)


def without_solutions(source: str) -> str:
    """A code cell as the student gets it, with `...` or the teacher's prompt for each solution."""
    lines, is_inside = [], False
    for line in source.split("\n"):
        if line.rstrip().endswith("# END SOLUTION"):
            is_inside = False
        elif is_inside or line.rstrip().endswith(_DROPPED):
            continue
        elif begin := _BEGIN_SOLUTION.match(line):
            is_inside = True
            lines += [] if begin[2] else [f"{begin[1]}..."]
        elif _SOLUTION_LINE.search(line):
            targets = _TARGETS.match(line[:500])
            lines.append(f"{targets[0]} ..." if targets else line.removesuffix(line.lstrip()) + "...")
        else:
            lines.append(line)
    if is_inside:
        raise FormatError("a # BEGIN SOLUTION has no # END SOLUTION. Add it.")
    return "\n".join(lines)
