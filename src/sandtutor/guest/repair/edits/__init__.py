"""Small edits that undo the mistakes which beginners make, in any program."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator

from .. import reading
from ..editing import ANYWHERE, Edit, EditableSource, Function
from . import conditions, containers, files, flow, forms, names, numbers, returns
from .rules import RULES

__all__ = ["conditions", "containers", "files", "flow", "forms", "numbers", "propose", "returns"]

_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_MAX_COPIES = 4


def propose(source: EditableSource, wanted: list[str]) -> list[Edit]:
    """The likeliest first."""
    edits = [
        edit for node in source.nodes for rule in RULES.get(type(node), ()) for edit in rule(source, node)
    ]
    edits += names.misnamed(source, wanted)
    distinct = {edit.patches: edit for edit in sorted(edits, key=lambda edit: -edit.cost)}
    return sorted(
        [*distinct.values(), *_repeated(source, distinct.values())], key=lambda edit: (edit.cost, edit.line)
    )


def _repeated(source: EditableSource, edits: Iterable[Edit]) -> Iterator[Edit]:
    """People copy a line, or a whole function, with its mistake. All of the copies take one edit."""
    copies: dict[tuple[object, ...], dict[int, Edit]] = {}
    for edit in edits:
        if not edit.also:
            copies.setdefault(_shape(source, edit), {}).setdefault(edit.line, edit)
    for by_line in copies.values():
        if 1 < len(by_line) <= _MAX_COPIES:
            first, *others = sorted(by_line.values(), key=lambda edit: edit.line)
            patches = tuple(sorted({patch for edit in by_line.values() for patch in edit.patches}))
            yield first._replace(needs=ANYWHERE, also=tuple(edit.line for edit in others), patches=patches)


def _shape(source: EditableSource, edit: Edit) -> tuple[object, ...]:
    """The line and what is done to it, with each variable called by its place among its function's."""
    places = _places(source, edit.function)
    texts = (source.lines[edit.line - 1].partition("#")[0], edit.part, *(new for _, _, new in edit.patches))
    return edit.kind, *(
        "".join(_WORD.sub(lambda word: places.get(word[0], word[0]), text).split()) for text in texts
    )


@functools.cache
def _places(source: EditableSource, function: str) -> dict[str, str]:
    scopes = (node for node in source.nodes if isinstance(node, Function) and node.name == function)
    return {name: f"${number}" for number, name in enumerate(reading.variables(next(scopes, source.tree)))}
