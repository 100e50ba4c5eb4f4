"""The wording for each kind of mistake in a program's logic, whether an experiment or a pattern found it.

To add a kind of mistake that an edit can repair:

1. Write the rule that proposes the edit, in `guest/repair/edits/`.
2. Add a table named after the edit's kind to one of the TOML files in this folder.
3. Add a program with that mistake to REPAIRS in tests/tutor/test_repairs.py.

A table holds the three hints, and each says more than all the text before it:

idea     what to think about or try, which gives nothing away. The values at the line have been told already
kind     the kind of mistake. That something is wrong at the line has been told already
change   what must change, in words and never as code. It is more than `kind` said the other way round

Each may use `{where}`, and the learner's own `{part}`, `{name}` and `{function}`. Each must be true of every
edit of its kind. A kind that a first program can have must not speak of functions, loops or lists.

A table inside it is a variant, and lists only the hints that differ. The variant `crashed` is for when the
explanation has told of an exception. A table may also have these keys:

tells_way     true to end the last hint with the operations and variables that the repair takes
tells_topic   true to end the second hint with the topic of those operations, if `kind` can say little
outlook       "new_line" if the repair adds a line next to this one, or "elsewhere" if it adds one elsewhere
same_as       causes of a crash or limit that are this same mistake. Their wording is used, as it has values
yields_to     causes that the failure shows, and that are told in place of this kind if they are at its line
is_symptom    as in `Diagnosis`
"""

from typing import Any

from sandtutor.tutor.causes.wording import Diagnosis, Wording, capitalise, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Place

_MISTAKES = Wording(__file__, ".")
_QUESTIONS = Wording(__file__, "../questions.toml")
_MAX_RETURNS = 5


def table() -> dict[str, dict[str, Any]]:
    """The wording from all of the TOML files, by kind of mistake."""
    return _MISTAKES.tables


def of_kind(kind: str) -> dict[str, Any]:
    """The table for one kind of mistake."""
    return _MISTAKES.table(kind)


def describe(
    evidence: Evidence,
    kind: str,
    place: Place,
    observed: str = "",
    *,
    function: str,
    part: str = "",
    name: str = "",
    variant: str = "",
) -> Diagnosis:
    """Fill in the wording for a kind of mistake. `part` is the code to quote, by default the whole line."""
    returns = _returns(evidence, place.file, function)
    variants = variant, _way_out(returns, place), "crashed" if evidence.raised else ""
    words = _MISTAKES.table(next((key for one in variants if (key := f"{kind}.{one}") in _MISTAKES), kind))
    answers = [str(line) for line, has_value in (returns or {}).items() if has_value]
    own = {
        "part": f"`{quote(part or evidence.text_at(place), 70).removesuffix(':')}`",
        "name": f"`{quote(name, 40)}`",
        "function": f"`{quote(function, 40)}`" if function.isidentifier() else "your code",
        "where": where(evidence, place),
        "returns": join_words(answers),
    }
    idea, sort, change = (capitalise(words[key].format(**own)) for key in ("idea", "kind", "change"))
    hints, is_symptom = (idea, sort, change), words.get("is_symptom", False)
    return Diagnosis(kind, place, observed, "", hints, question(evidence, place), is_symptom)


def _returns(evidence: Evidence, file: str, function: str) -> dict[int, bool] | None:
    """The lines of a function's `return` statements, and whether each has a value, or None if unknown."""
    findings = evidence.experiments.findings if evidence.experiments else ()
    own = [one for one in findings if (one.file, one.function) == (file, function)]
    if [one.kind for one in own].count("defined") != 1:  # Methods of two classes can share a name.
        return None
    found = dict(sorted((one.line, bool(one.name)) for one in own if one.kind == "return"))
    return found if any(found.values()) or any(one.kind == "no_return" for one in own) else None


def _way_out(returns: dict[int, bool] | None, place: Place) -> str:
    """The variant for how a function gives its answers, or "" if there is none."""
    if returns is None:
        return ""
    if returns.get(place.line or 0) is False:
        return "bare_return"
    count = sum(returns.values())
    return {0: "no_return", 1: "one_return"}.get(count, "some_returns" if count <= _MAX_RETURNS else "")


def question(evidence: Evidence, place: Place) -> str:
    """The question about a wrong answer. It is shown before the hints, so it names no mistake."""
    is_whole = not place.line or evidence.text_at(place).lstrip().startswith(("def ", "class "))
    situation = "test" if evidence.test else "no_test"
    return _QUESTIONS.say(f"{situation}.{'code' if is_whole else 'line'}", where=where(evidence, place))
