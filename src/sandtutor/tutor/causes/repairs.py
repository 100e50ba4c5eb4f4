"""Words a mistake that an experiment found, with the learner's values at that line."""

from collections.abc import Sequence

from sandtutor.tutor.causes import mistakes
from sandtutor.tutor.causes.wording import Diagnosis, Wording, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Repair

_WORDS = Wording(__file__)
_MAX_FACTS, _MAX_VALUE_LENGTH, _MAX_LINES = 3, 50, 5
_MAX_OPERATIONS, _MAX_USES = 2, 4
_TRUTH_VALUES = ("True", "False")


def diagnose(evidence: Evidence, repair: Repair, apparent: Diagnosis | None) -> Diagnosis:
    """Explain the repair. `apparent` is the cause that the failure showed before any experiment.

    A crash is explained at once. Of a wrong answer, only the hints say what kind of mistake it is.
    """
    if apparent and _is_same(apparent, repair):
        found = _with_one_way(apparent._replace(cause=repair.kind), repair)
    elif apparent and _says_more(apparent, repair):
        found = apparent
    elif apparent and evidence.raised and apparent.cause == repair.kind:  # It came to light at another line.
        found = apparent._replace(place=repair.place)
    else:
        found = _with_one_way(_described(evidence, repair, apparent.observed if apparent else ""), repair)
    if not found.place.line or found.cause == "unfinished_function" or not is_about(found, repair):
        return found
    return found._replace(why=f"{found.why} {_outlook(evidence, repair)}".strip())


def is_about(found: Diagnosis, repair: Repair) -> bool:
    """Whether the diagnosis is of a line that the repair changes, or of something that it adds."""
    lines = (None, repair.place.line, *repair.also)
    return found.place.line in lines and (found.place.file == repair.place.file or not found.place.line)


def _is_same(apparent: Diagnosis, repair: Repair) -> bool:
    is_there = apparent.place == repair.place or not apparent.place.line
    return is_there and apparent.cause in (repair.kind, *mistakes.of_kind(repair.kind).get("same_as", ()))


def _says_more(apparent: Diagnosis, repair: Repair) -> bool:
    """Whether it is a mistake in itself, which no general edit names better and no proof places elsewhere."""
    place = apparent.place
    if apparent.is_symptom:
        return False
    if place == repair.place:
        yields_to = mistakes.of_kind(repair.kind).get("yields_to", ())
        return not repair.is_slip or apparent.cause in yields_to
    return (
        not repair.proven
        or len(repair.also) > 1
        or (place.file == repair.place.file and place.line in repair.also)
    )


def _described(evidence: Evidence, repair: Repair, failure: str) -> Diagnosis:
    """The repair's own hints, under what the `failure` showed or else under the values at its line.

    What the line should have given is kept for the hints. A number nearly says what must change, so it
    comes in the last one.
    """
    seen, needed = _seen(evidence, repair)
    names = {"function": repair.function, "part": repair.part, "name": repair.name}
    found = mistakes.describe(evidence, repair.kind, repair.place, failure or seen, **names)
    if not needed:
        return found
    told = _WORDS.say(f"needed.{'with_values' if failure else 'alone'}", seen=seen, **needed)
    return _extended(found, 1 if needed["value"] in _TRUTH_VALUES else 2, told)


def _with_one_way(found: Diagnosis, repair: Repair) -> Diagnosis:
    """Add what the repaired code is made of to the hints, for a kind whose own words leave that open."""
    table, topics = mistakes.of_kind(repair.kind), _WORDS.tables["operations"]
    known = [(topic, topic[name]) for name in repair.operations for topic in topics.values() if name in topic]
    if known and table.get("tells_topic"):
        found = _extended(found, 1, _WORDS.say("way.topic", subject=known[0][0]["subject"]))
    operations = _WORDS.say("way.separator").join(words for _, words in known[:_MAX_OPERATIONS])
    variables = join_words(f"`{quote(name, 40)}`" for name in repair.uses) * (len(repair.uses) <= _MAX_USES)
    if not table.get("tells_way") or not (operations or variables):
        return found
    key = "variables" if not operations else "both" if variables else "operations"
    return _extended(found, 2, _WORDS.say(f"way.{key}", operations=operations, variables=variables))


def _extended(found: Diagnosis, number: int, sentence: str) -> Diagnosis:
    """The diagnosis with one more sentence in the hint at index `number`."""
    idea, kind, change = (
        f"{hint} {sentence}" if at == number else hint for at, hint in enumerate(found.hints)
    )
    return found._replace(hints=(idea, kind, change))


def _seen(evidence: Evidence, repair: Repair) -> tuple[str, dict[str, str]]:
    """A sentence with the values at the line when the mistake took effect, or "" if there are none to tell.

    With it come the `code` that the sentence ends on and the `value` that it needed, if that is known.
    """
    if not (seen := repair.observation):
        return "", {}
    is_known = evidence.test and seen.value == evidence.test.failure.actual  # The headline has it.
    is_plain = seen.code in seen.variables or not (seen.variables or seen.parts)
    whole = {} if is_known or is_plain else {seen.code: seen.value}
    causes, effects = _facts(seen.variables), _facts(seen.parts)[: _MAX_FACTS - 1] + (last := _facts(whole))
    if not causes and not effects:
        return "", {}
    facts = join_words(causes + effects)
    if causes and effects:
        facts = _WORDS.say("seen.so", causes=join_words(causes), effects=join_words(effects))
    told = _WORDS.say(
        f"seen.{'once' if seen.is_only else 'often'}", facts=facts, where=where(evidence, repair.place)
    )
    return told, {"code": quote(seen.code, 70), "value": seen.needed} if last and seen.needed else {}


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
    alone = mistakes.of_kind(repair.kind).get("outlook", "one_line")
    extent = "more_files" if is_spread else "more_lines" if repair.also else alone
    lines = _lines(sorted([repair.place.line or 0, *repair.also]))
    return _WORDS.say(f"outlook.{extent}", where=where(evidence, repair.place), lines=lines)


def _lines(numbers: Sequence[int]) -> str:
    return _WORDS.say(f"outlook.line{'s' * (len(numbers) > 1)}", numbers=join_words(map(str, numbers)))
