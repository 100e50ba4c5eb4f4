"""Finds the values at the line of a mistake, at the moment when the mistake took effect.

That is the first time that the line gives another value than it does once it is repaired.
"""

import re
from typing import Any

from sandtutor.execution.traces import Trace
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import CheckContext
from sandtutor.tutor.evidence.experiments import Observation
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, RepairCell, edited

_SECONDS = 2
# The repaired code may hold part of a right answer. So no more than such a value is taken from its cell.
_SMALL_VALUE = re.compile(r"True|False|-?\d{1,6}(\.\d{1,3})?")
_Visit = dict[str, str]


def observe(
    context: CheckContext, lead: Edit, repair: Candidate, probe: dict[str, Any], trace: Trace | None
) -> Observation | None:
    """Run the code on a visible test's input with and without the edits at the line of `lead`.

    A test in a file may make several calls, and `trace` is of the one that failed.
    """
    budget = Budget(_SECONDS)
    with RepairCell(context, budget) as cell:
        own = cell.watch(lead.file, lead.line, probe)
    if not own or not own.visits:
        return None
    repaired = None
    edits = tuple(edit for edit in repair if (edit.file, edit.line) == (lead.file, lead.line))
    if not any("\n" in new for edit in edits for _, _, new in edit.patches):
        with RepairCell(edited(context, edits), budget) as cell:
            repaired = cell.watch(lead.file, lead.line, probe)
    visits = [visit for visit in own.visits if not probe["script"] or _is_in(trace, visit)]
    # If the statement now does something else with its value, the two values cannot be compared.
    others = repaired.visits if repaired and repaired.opening == own.opening else ()
    for visit, other in zip(own.visits, others, strict=False):
        if visit in visits and _parts_ways(visit, other):
            needed = other[""] if _SMALL_VALUE.fullmatch(other[""]) else ""
            return _observation(own.code, visit, needed, is_only=len(visits) == 1)
    return _observation(own.code, visits[0], "", is_only=True) if len(visits) == 1 else None


def _parts_ways(own: _Visit, other: _Visit) -> bool:
    """Whether the line gives different values from the same variables."""
    is_alike = all(other.get(code, value) == value for code, value in own.items() if code.isidentifier())
    return is_alike and own.get("", "").removesuffix(".0") != other.setdefault("", "").removesuffix(".0")


def _is_in(trace: Trace | None, visit: _Visit) -> bool:
    variables = {code: value for code, value in visit.items() if code.isidentifier()}
    return bool(
        trace and variables and any(variables.items() <= one.variables.items() for one in trace.steps)
    )


def _observation(code: str, visit: _Visit, needed: str, *, is_only: bool) -> Observation:
    variables = {name: value for name, value in visit.items() if name.isidentifier()}
    parts = {part: value for part, value in visit.items() if part and part not in variables}
    return Observation(variables, parts, code, visit.get("", ""), needed, is_only)
