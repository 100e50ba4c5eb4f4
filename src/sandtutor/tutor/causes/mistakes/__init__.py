"""The wording for each kind of mistake in a program's logic, whether an experiment or a pattern found it.

To add a kind of mistake that an edit can repair:

1. Write the rule that proposes the edit, in `guest/repair/edits/`.
2. Add a table named after the edit's kind to one of the TOML files in this folder.
3. Add a program with that mistake to REPAIRS in tests/tutor/test_repairs.py.

A table holds the three hints, and each says more than all the text before it:

idea     what to think about or try, which gives nothing away
kind     the kind of mistake
change   what must change, in words and never as code

Each may use `{where}`, and the learner's own `{part}`, `{name}` and `{function}`. Each must be true of every
edit of its kind. A kind that a first program can have must not speak of functions, loops or lists.
"""

from sandtutor.tutor.causes.wording import Diagnosis, Wording, capitalise, quote, where
from sandtutor.tutor.evidence import Evidence, Place

_MISTAKES = Wording(__file__, ".")
_QUESTIONS = Wording(__file__, "../questions.toml")


def table() -> dict[str, dict[str, str]]:
    """The wording from all of the TOML files, by kind of mistake."""
    return _MISTAKES.tables


def describe(
    evidence: Evidence,
    kind: str,
    place: Place,
    observed: str = "",
    *,
    function: str,
    part: str = "",
    name: str = "",
) -> Diagnosis:
    """Fill in the wording for a kind of mistake. `part` is the code to quote, by default the whole line."""
    own = {
        "part": f"`{quote(part or evidence.text_at(place), 70).removesuffix(':')}`",
        "name": name if kind == "output_format" else f"`{quote(name, 40)}`",
        "function": f"`{quote(function, 40)}`" if function.isidentifier() else "your code",
        "where": where(evidence, place),
    }
    idea, sort, change = (capitalise(table()[kind][key].format(**own)) for key in ("idea", "kind", "change"))
    return Diagnosis(kind, place, observed, "", (idea, sort, change), question(evidence, place))


def question(evidence: Evidence, place: Place) -> str:
    """The question about a wrong answer. It is shown before the hints, so it names no mistake."""
    is_whole = not place.line or evidence.text_at(place).lstrip().startswith(("def ", "class "))
    situation = "test" if evidence.test else "no_test"
    return _QUESTIONS.say(f"{situation}.{'code' if is_whole else 'line'}", where=where(evidence, place))
