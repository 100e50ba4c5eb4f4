"""Words a mistake that an experiment found, with the learner's values at that line."""

from collections.abc import Sequence

from sandtutor.tutor.causes import mistakes
from sandtutor.tutor.causes.wording import Diagnosis, Wording, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Repair

_WORDS = Wording(__file__)
_MAX_FACTS, _MAX_VALUE_LENGTH, _MAX_LINES = 3, 50, 5
_ADDITIONS = ("missing_return", "missing_output", "missing_step_before", "missing_step_after")
# Guided kinds whose last hint would be the corrected code, or says enough, if it named the variables.
_NEED_NO_VARIABLES = (
    "wrong_name",
    "wrong_function",
    "wrong_constant",
    "wrong_text",
    "wrong_operator",
    "quoted_name",
    "extra_call",
    "extra_condition",
    "extra_term",
    "missing_start",
    "loop_variable",
)
# Causes of a crash that may only be where an earlier mistake came to light. A repair knows better.
_SYMPTOMS = frozenset(
    """index_past_end empty_sequence missing_key value_not_in_list division_by_zero none_value math_domain
    unchanging_loop repeating_loop endless_loop endless_recursion repeated_calls assertion_failed raised
    missing_return""".split()  # noqa: SIM905
)
# For a kind of edit, the other causes that describe the same mistake. Their wording is preferred, because it
# has the learner's values in it.
_UNDEFINED = ("misspelt_name", "unknown_name", "other_language_name", "missing_quotes", "name_out_of_scope")
_SAME_MISTAKE = {
    "empty_case": ("empty_sequence", "missing_return"),
    "zero_case": ("division_by_zero",),
    "missing_base_case": ("endless_recursion",),
    "missing_start": ("assignment_skipped", "no_starting_value", "used_before_defined"),
    "missing_argument": ("wrong_argument_count",),
    "loop_over_number": ("not_iterable",),
    "missing_length": ("collection_for_number",),
    "text_for_number": ("number_in_text",),
    "missing_update": ("unchanging_loop",),
    "unknown_name": _UNDEFINED,
}


def diagnose(evidence: Evidence, repair: Repair, apparent: Diagnosis | None) -> Diagnosis:
    """Explain the repair. `apparent` is the cause that the failure showed before any experiment.

    A crash is explained at once. Of a wrong answer, only the hints say what kind of mistake it is.
    """
    if apparent and _is_same(apparent, repair):
        found = apparent._replace(cause=repair.kind)
    elif apparent and _says_more(apparent, repair):
        found = apparent
    else:
        observed = (apparent and apparent.observed) or _seen(evidence, repair)
        names = {"function": repair.function, "part": repair.part, "name": repair.name}
        found = mistakes.describe(evidence, repair.kind, repair.place, observed, **names)
        if 0 < len(repair.uses) <= _MAX_FACTS + 1 and repair.kind not in _NEED_NO_VARIABLES:
            variables = join_words(f"`{quote(name, 40)}`" for name in repair.uses)
            idea, kind, change = found.hints
            found = found._replace(hints=(idea, kind, f"{change} {_WORDS.say('uses', variables=variables)}"))
    if not found.place.line or found.cause == "unfinished_function" or not is_about(found, repair):
        return found
    return found._replace(why=f"{found.why} {_outlook(evidence, repair)}".strip())


def is_about(found: Diagnosis, repair: Repair) -> bool:
    """Whether the diagnosis is of a line that the repair changes, or of something that it adds."""
    lines = (None, repair.place.line, *repair.also)
    return found.place.line in lines and (found.place.file == repair.place.file or not found.place.line)


def _is_same(apparent: Diagnosis, repair: Repair) -> bool:
    is_there = apparent.place == repair.place or not apparent.place.line
    return is_there and apparent.cause in (repair.kind, *_SAME_MISTAKE.get(repair.kind, ()))


def _says_more(apparent: Diagnosis, repair: Repair) -> bool:
    """Whether it is a mistake in itself, which no general edit names better and no proof places elsewhere."""
    place = apparent.place
    if apparent.cause in _SYMPTOMS or (apparent.cause or "_error").endswith(("_error", "_limit")):
        return False
    if place == repair.place:
        return not repair.is_slip or (apparent.cause in _UNDEFINED and repair.kind == "missing_start")
    return (
        not repair.proven
        or len(repair.also) > 1
        or (place.file == repair.place.file and place.line in repair.also)
    )


def _seen(evidence: Evidence, repair: Repair) -> str:
    """The values at the line when the mistake took effect, or "" if there are none to tell."""
    if not (seen := repair.observation):
        return ""
    is_known = evidence.test and seen.value == evidence.test.failure.actual  # The headline has it.
    is_plain = seen.code in seen.variables or not (seen.variables or seen.parts)
    whole = {} if is_known or is_plain else {seen.code: seen.value}
    causes, effects = _facts(seen.variables), _facts(seen.parts)[: _MAX_FACTS - 1] + (last := _facts(whole))
    if not causes and not effects:
        return ""
    facts = join_words(causes + effects)
    if causes and effects:
        facts = _WORDS.say("seen.so", causes=join_words(causes), effects=join_words(effects))
    told = _WORDS.say(
        f"seen.{'once' if seen.is_only else 'often'}", facts=facts, where=where(evidence, repair.place)
    )
    return f"{told} {_WORDS.say('seen.needed', value=seen.needed)}" if last and seen.needed else told


def _facts(values: dict[str, str]) -> list[str]:
    return [
        _WORDS.say(
            "seen.numbers" if code.startswith("range(") else "seen.fact", code=quote(code, 70), value=value
        )
        for code, value in values.items()
        if 0 < len(value) <= _MAX_VALUE_LENGTH
    ][:_MAX_FACTS]


def _outlook(evidence: Evidence, repair: Repair) -> str:
    """A sentence on where changes make every test pass, or else on copies of the mistake."""
    if not repair.proven:
        return _WORDS.say("outlook.copies", lines=_lines(repair.also)) if repair.also else ""
    is_spread = repair.goes_further or len(repair.also) >= _MAX_LINES
    alone = "new_line" if repair.kind in _ADDITIONS else "one_line"
    extent = "more_files" if is_spread else "more_lines" if repair.also else alone
    lines = _lines(sorted([repair.place.line or 0, *repair.also]))
    return _WORDS.say(f"outlook.{extent}", where=where(evidence, repair.place), lines=lines)


def _lines(numbers: Sequence[int]) -> str:
    return _WORDS.say(f"outlook.line{'s' * (len(numbers) > 1)}", numbers=join_words(map(str, numbers)))
