"""Explains a program that failed for want of an environment variable. A cell's environment starts empty."""

import re

from sandtutor.lazy_regex import lazy_regex
from sandtutor.tutor.causes.crashes.phrases import WORDING
from sandtutor.tutor.causes.wording import Diagnosis, quote, where
from sandtutor.tutor.evidence import Evidence, Place

_LOOKUP = r"(?:\w+\.)?(?:getenv|environ\.get)\([^,()]*\)"  # With no default.
_ASSIGNED = lazy_regex(rf"\s*([\w.]+)\s*(?::[^=]*)?=\s*{_LOOKUP}\s*(?:#|$)")
_GUARD = lazy_regex(r"\s*(?:(?:el)?if\s+(?:not\s+(\S.*?)|(\S.*?)\s+(?:is|==)\s+None)\s*:|assert\s+([^,]+))")
_NOT_IN = lazy_regex(r"\s*if\s+\S+\s+not in\s+(?:\w+\.)?environ\s*:")
_GUARD_LINES = 4  # How far above a `raise` or an exit its `if` may be.


def unset_variable(evidence: Evidence) -> Diagnosis | None:
    """The program looked up a variable that it must have, or stopped itself when it found one to be unset."""
    raised, place = evidence.raised, evidence.place
    snapshot = raised and raised.snapshot
    if raised and snapshot and raised.type == "KeyError":
        table = snapshot.owner or next(iter(snapshot.operands), None)
        if table and table.type == "_Environ":
            return diagnosis(evidence, "key", place, key=quote(raised.message, 60))
    is_on_purpose = raised and (
        raised.type == "SystemExit" or (snapshot and snapshot.form in ("raise", "assert"))
    )
    guard = _guard(evidence) if is_on_purpose else None
    return diagnosis(evidence, "guard", guard) if guard else None


def diagnosis(evidence: Evidence, variant: str, place: Place, **fields: object) -> Diagnosis:
    """Word one way to miss a variable, which was looked up or tested at `place`."""
    has_dotenv = any("dotenv" in source for source in evidence.code.values())
    return WORDING.diagnosis(
        f"empty_environment.{variant}",
        place,
        there=where(evidence, place),
        dotenv=WORDING.say("empty_environment.dotenv") if has_dotenv else "",
        **fields,
    )


def _guard(evidence: Evidence) -> Place | None:
    """The `assert`, or the `if` around the last line, if all that it tests is whether a variable is set."""
    file, last = evidence.place.file, evidence.place.line or 0
    lines = [line[:300] for line in evidence.code.get(file, "").split("\n")]
    if not 0 < last <= len(lines):
        return None
    above = range(last - 1, max(last - _GUARD_LINES, 0), -1)
    outer = next(
        (at for at in above if lines[at - 1].strip() and _depth(lines[at - 1]) < _depth(lines[last - 1])),
        last,
    )
    for number in (last, outer):
        if _NOT_IN.match(lines[number - 1]):
            return Place(file, number)
        if found := _GUARD.match(lines[number - 1]):
            tested = next(filter(None, found.groups())).strip().removesuffix(" is not None")
            is_set_by = re.compile(rf"\s*{re.escape(tested)}\s*(?::[^=]*)?=(?!=)").match
            sources = [line for line in lines if is_set_by(line)]
            if re.fullmatch(_LOOKUP, tested) or (sources and all(map(_ASSIGNED.match, sources))):
                return Place(file, number)
    return None


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
