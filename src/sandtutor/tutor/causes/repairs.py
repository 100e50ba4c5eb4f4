"""A mistake that an experiment found."""

import re

from sandtutor.tutor.causes import mistakes
from sandtutor.tutor.causes.wording import Diagnosis, listed
from sandtutor.tutor.evidence import Evidence, Repair

_WORD = re.compile(r"""'[^']*'|"[^"]*"|#.*|(?<![\w.])([^\W\d]\w*)""")
_MAX_VALUES, _WIDEST = 3, 40
# Where a crash or a pattern tells of one of these, it has the same thing to say, and has the values too.
_SAME_STORY = {
    "empty_case": ("empty_sequence", "missing_return"),
    "zero_case": ("division_by_zero",),
    "missing_base_case": ("endless_recursion",),
    "missing_start": ("assignment_skipped", "no_starting_value"),
    "wrong_name": ("misspelt_name",),
    "loop_over_number": ("not_iterable",),
    "missing_update": ("unchanging_loop",),
    "unknown_name": (
        "misspelt_name",
        "unknown_name",
        "other_language_name",
        "missing_quotes",
        "name_out_of_scope",
    ),
}


def diagnose(evidence: Evidence, repair: Repair, seen: Diagnosis | None) -> Diagnosis:
    """`seen` is what the failure itself showed, before any experiment."""
    stories = (repair.kind, *_SAME_STORY.get(repair.kind, ()))
    if seen and seen.place == repair.place and seen.cause in stories:
        found = seen._replace(cause=repair.kind)
    else:
        observed = (seen and seen.seen) or _values(evidence, repair)
        found = mistakes.describe(
            evidence,
            repair.kind,
            repair.place,
            observed,
            function=repair.function,
            part=repair.part,
            name=repair.name,
        )
    return found._replace(why=" ".join(filter(None, [found.why, _again(repair), _outlook(repair)])))


def _values(evidence: Evidence, repair: Repair) -> str:
    if not evidence.trace or repair.step is None:
        return ""
    *earlier, step = evidence.trace.steps[: repair.step + 1]
    before = next((one.variables for one in reversed(earlier) if one.depth == step.depth), {})
    names = dict.fromkeys(_WORD.findall(f"{repair.part} {evidence.text_at(repair.place)[:500]}"))
    known = [f"`{name}` was {before[name]}" for name in names if 0 < len(before.get(name, "")) <= _WIDEST]
    if not known or step.event == "call":
        return ""
    return f"When line {repair.place.line} ran in this test, {listed(known[:_MAX_VALUES])}."


def _again(repair: Repair) -> str:
    lines = [str(line) for line in repair.also[:5]]
    return f"The same goes for line{'s' * (len(lines) > 1)} {listed(lines)}." if lines else ""


def _outlook(repair: Repair) -> str:
    if repair.is_enough:
        return "Put that right, and every test passes."
    return "After that, only one more small thing is left." if repair.proven else ""
