"""Words a mistake that an experiment found, with the learner's values at that line."""

import re

from sandtutor.tutor.causes import mistakes
from sandtutor.tutor.causes.wording import Diagnosis, join_words
from sandtutor.tutor.evidence import Evidence, Repair

_WORD = re.compile(r"""'[^']*'|"[^"]*"|#.*|(?<![\w.])([^\W\d]\w*)""")
_MAX_VALUES, _MAX_VALUE_LENGTH = 3, 40
# For a kind of edit, the causes of a crash or a pattern that describe the same mistake. Their wording is
# preferred, because it has the learner's values in it.
_SAME_MISTAKE = {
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


def diagnose(evidence: Evidence, repair: Repair, apparent: Diagnosis | None) -> Diagnosis:
    """Explain the repair. `apparent` is the cause that the failure showed before any experiment."""
    same_causes = (repair.kind, *_SAME_MISTAKE.get(repair.kind, ()))
    if apparent and apparent.place == repair.place and apparent.cause in same_causes:
        found = apparent._replace(cause=repair.kind)
    else:
        observed = (apparent and apparent.observed) or _values_at_mistake(evidence, repair)
        names = {"function": repair.function, "part": repair.part, "name": repair.name}
        found = mistakes.describe(evidence, repair.kind, repair.place, observed, **names)
    return found._replace(why=" ".join(filter(None, [found.why, _other_lines(repair), _outlook(repair)])))


def _values_at_mistake(evidence: Evidence, repair: Repair) -> str:
    """A sentence with the values that the line's variables had when the mistake took effect, or ""."""
    if not evidence.trace or repair.step is None:
        return ""
    *earlier, step = evidence.trace.steps[: repair.step + 1]
    before = next((one.variables for one in reversed(earlier) if one.depth == step.depth), {})
    names = dict.fromkeys(_WORD.findall(f"{repair.part} {evidence.text_at(repair.place)[:500]}"))
    known = [
        f"`{name}` was {before[name]}" for name in names if 0 < len(before.get(name, "")) <= _MAX_VALUE_LENGTH
    ]
    if not known or step.event == "call":
        return ""
    return f"When line {repair.place.line} ran in this test, {join_words(known[:_MAX_VALUES])}."


def _other_lines(repair: Repair) -> str:
    lines = [str(line) for line in repair.also[:5]]
    return f"The same goes for line{'s' * (len(lines) > 1)} {join_words(lines)}." if lines else ""


def _outlook(repair: Repair) -> str:
    """A sentence on how much is left to do once this mistake is corrected, or "" if that is not known."""
    if repair.is_enough:
        return "Put that right, and every test passes."
    return "After that, only one more small thing is left." if repair.proven else ""
