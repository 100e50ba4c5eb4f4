"""Measures and combines the edits of a candidate."""

from sandtutor.guest.repair.editing import ANYWHERE, Edit
from sandtutor.tutor.experiments.repair_cell import Candidate

_MAX_LIKELY_COST = 2  # An edit that costs no more than this undoes a slip that people often make.
_MAX_COMBINED_COST = 3


def size(candidate: Candidate) -> int:
    """How many statements it adds, removes or changes. Copies of one line with one mistake count once."""
    changed, total = set(), 0
    for edit in candidate:
        if edit.size:
            total += edit.size
        else:
            changed.add((edit.file, edit.line))
    return len(changed) + total


def cost(candidate: Candidate) -> float:
    """How unlikely the edits are to be the learner's real mistakes. Lower is likelier."""
    return sum(edit.cost + len(edit.also) / 10 for edit in candidate)


def is_likely(edit: Edit) -> bool:
    return edit.cost <= _MAX_LIKELY_COST


def may_combine(edit: Edit) -> bool:
    """Whether it may be one of several edits. Among many blind guesses, some set would pass by luck."""
    return edit.is_guided or edit.cost <= _MAX_COMBINED_COST


def is_reached(edit: Edit, covered: frozenset[str], *, by_line: bool) -> bool:
    """Whether the test ran the code that the edit changes. If not, the edit cannot help."""
    if edit.needs == ANYWHERE:
        return True
    return f"{edit.file}:{edit.needs if by_line and edit.needs else edit.function}" in covered


def fits(edit: Edit, candidate: Candidate) -> bool:
    """Whether the edit changes none of the text that the candidate does."""
    return not any(_overlap(edit, other) for other in candidate)


def without(candidate: Candidate, edit: Edit) -> Candidate:
    return tuple(other for other in candidate if other is not edit)


def _overlap(first: Edit, second: Edit) -> bool:
    return first.file == second.file and (
        first.patches == second.patches
        or any(one[0] < other[1] and other[0] < one[1] for one in first.patches for other in second.patches)
    )
