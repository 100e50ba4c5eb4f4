"""Explains an exception that no specific rule fits, or that came from the learner's `raise` or `assert`."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis

# For each exception: its general cause, what it means, and a question to ask of that line.
_MEANINGS = {
    "AssertionError": (
        "assertion_failed",
        "An `assert` found its condition to be false.",
        "Which values did the condition see?",
    ),
    "AttributeError": (
        "attribute_error",
        "What can be written after a dot depends on the value before it.",
        "What type is the value before the dot at that moment?",
    ),
    "IndexError": (
        "index_error",
        "That position is not there. Positions start at 0, and end one before the length.",
        "How long is the sequence at that moment, and which position is asked for?",
    ),
    "KeyError": ("key_error", "That key is not there.", "Which keys are there at that moment?"),
    "NameError": (
        "name_error",
        "A name must be given a value before it is used. Spelling and capitals count, and text needs quotes.",
        "Where does that name get its value, and does that line run first?",
    ),
    "TypeError": (
        "type_error",
        "A value's type does not suit what was done with it, or a call has the wrong arguments.",
        "What type is each value on that line?",
    ),
    "UnboundLocalError": (
        "unbound_local",
        "A function read one of its own names before giving it a value. A name that a function assigns "
        "anywhere is its own, even if the same name exists outside.",
        "Where in the function does that name first get a value?",
    ),
    "ValueError": (
        "value_error",
        "A value had the right type, but was not one that could be used there.",
        "Which value arrived on that line, and where did it come from?",
    ),
    "ZeroDivisionError": (
        "division_by_zero",
        "Dividing by zero has no answer.",
        "When can the number that is divided by be 0, and what should happen then?",
    ),
}
_UNKNOWN = (None, "", "What did you expect that line to do with those values?")


def fallback(crash: CrashContext) -> Diagnosis:
    """No rule fits: give Python's message, the values on that line, and what this type of exception means."""
    cause, meaning, question = _MEANINGS.get(crash.type, _UNKNOWN)
    said = (
        f"Python says: {_sentence(crash.message)}" if crash.message else f"Nothing caught the {crash.type}."
    )
    if not crash.place.line:
        return crash.diagnosis(
            cause,
            said,
            meaning,
            hint1="This happened outside your own lines, where your code was being used.",
            hint2="Compare the names, parameters and results that the task asks for with yours.",
            look_at="the first line of each function that the task asks for, and at what it gives back",
            question="How does the task say that your code will be used?",
        )
    return crash.diagnosis(
        cause,
        said + (crash.values() or crash.inside()),
        meaning,
        hint1="Print the values that the line uses, just before it.",
        hint2="Find the first value that is not what you expected, and follow it back to where it was made.",
        look_at=f"`{crash.source}`" if crash.source else "each value in turn",
        question=question,
    )


def raised_on_purpose(crash: CrashContext) -> Diagnosis:
    words = f", with the message: {_sentence(crash.message)}" if crash.message else "."
    return crash.diagnosis(
        None,
        f"The `raise` on {crash.where()} gave {crash.type}{words}" + (crash.values() or crash.variables()),
        "Nothing caught it, so it ended the work there." + crash.inside(),
        hint1="Your own code chose to raise this. Work out why it got to that line.",
        hint2="The values may be wrong, or the condition before it, or a caller may need to catch it.",
        look_at="the `raise`, and then at the condition that leads to it",
        question="Should these values lead to that `raise`, and if so, what is meant to catch it?",
    )


def assertion_failed(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "assert":
        return None
    return crash.diagnosis(
        "assertion_failed",
        f"The `assert` on {crash.where()} found `{crash.source}` to be false.{crash.values()}",
        "An `assert` stops everything when what it claims is not so. The mistake may be in the claim, or in "
        "the code that it checks.",
        hint1="Work out by hand what each part of the condition should be.",
        hint2="Print each part just before the `assert`, and compare it with what you worked out.",
        look_at=f"`{crash.source}`, and follow the part that surprises you back to where it is made",
        question="Which is wrong here: the value, or what the `assert` expects of it?",
    )


def _sentence(message: str) -> str:
    return message if message.endswith((".", "?", "!", "…")) else f"{message}."
