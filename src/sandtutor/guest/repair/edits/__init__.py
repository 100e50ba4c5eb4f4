"""Proposes small edits that undo the mistakes which beginners often make, in any program.

Each module holds the rules for one family of mistakes. To add a kind of edit, write a function there with
`@on(NODE_CLASS)` that yields `source.edit(KIND, ...)` or `source.rewrite(KIND, ...)`, as
`conditions.joined_conditions` does. Then give KIND its words: see tutor/causes/mistakes/__init__.py.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator

from .. import queries
from ..editing import ANYWHERE, Edit, EditableSource, Function
from . import conditions, containers, files, flow, forms, names, numbers, returns
from .rules import RULES

__all__ = ["conditions", "containers", "files", "flow", "forms", "numbers", "propose", "returns"]

_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_MAX_COPIES = 4


def propose(source: EditableSource, wanted: list[str]) -> list[Edit]:
    """All distinct edits for a file, likeliest first. `wanted` are the names that visible tests call."""
    edits = [edit for node in source.editable for rule in RULES[type(node)] for edit in rule(source, node)]
    edits += names.misnamed(source, wanted)
    distinct = {edit.patches: edit for edit in sorted(edits, key=lambda edit: -edit.cost)}
    edits = [*distinct.values(), *_repeated(source, distinct.values())]
    return sorted(edits, key=lambda edit: (edit.cost, edit.line))


def _repeated(source: EditableSource, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Combine edits that fix copies of one mistake, since people copy a line or function with its bug."""
    copies: dict[tuple[object, ...], dict[int, Edit]] = {}
    for edit in edits:
        if not edit.also:
            copies.setdefault(_signature(source, edit), {}).setdefault(edit.line, edit)
    for by_line in copies.values():
        if 1 < len(by_line) <= _MAX_COPIES:
            first, *others = sorted(by_line.values(), key=lambda edit: edit.line)
            patches = tuple(sorted({patch for edit in by_line.values() for patch in edit.patches}))
            yield first._replace(needs=ANYWHERE, also=tuple(edit.line for edit in others), patches=patches)


def _signature(source: EditableSource, edit: Edit) -> tuple[object, ...]:
    """What copies of an edit share: the line and the change, with placeholders for the variables."""
    if edit.kind == "quoted_value":  # Whoever quotes one value usually quotes them all.
        return edit.kind, edit.function
    placeholders = _placeholders(source, edit.function)
    texts = (source.lines[edit.line - 1].partition("#")[0], edit.part, *(new for _, _, new in edit.patches))
    return edit.kind, *(
        "".join(_WORD.sub(lambda word: placeholders.get(word[0], word[0]), text).split()) for text in texts
    )


@functools.cache
def _placeholders(source: EditableSource, function: str) -> dict[str, str]:
    scopes = (node for node in source.editable if isinstance(node, Function) and node.name == function)
    variables = queries.variables(source, next(scopes, source.root))
    return {name: f"${number}" for number, name in enumerate(variables)}
