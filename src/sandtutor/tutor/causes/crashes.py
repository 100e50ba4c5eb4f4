"""What is left: an exception, read out from its traceback, or an exit that was not clean."""

from sandtutor.tutor.causes.wording import quote, tell, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

# For each exception: its cause, what it means, and a question to ask of that line.
_EXCEPTIONS = {
    "AssertionError": (
        "assertion_failed",
        "An `assert` found its condition to be false.",
        "Which values did the condition see?",
    ),
    "AttributeError": (
        "attribute_error",
        "The value before the dot has nothing of the name after it.",
        "What type is the value before the dot at that moment?",
    ),
    "IndexError": (
        "index_error",
        "It asked for a position that is not there. Positions start at 0, and end one before the length.",
        "How long is the sequence at that moment, and which position is asked for?",
    ),
    "KeyError": (
        "key_error",
        "It looked up a key that is not there.",
        "Which keys are there at that moment?",
    ),
    "NameError": (
        "name_error",
        "It used a name that has no value yet. Spelling and capitals count, and text needs quotes.",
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
        "It divided by zero, which has no answer.",
        "When can the number after the division sign be 0, and what should happen then?",
    ),
}


def exception(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type == "SystemExit":
        return None
    cause, meaning, question = _EXCEPTIONS.get(raised.type, (None, "", None))
    place, kind = evidence.place, quote(raised.type)
    sentences = [meaning]
    if message := quote(raised.message, 200).rstrip("."):
        sentences.append(f"Python says: {message}{'' if message.endswith(('?', '!', '…')) else '.'}")
    if len(evidence.frames) > 1 and evidence.frames[0].function.isidentifier():
        caller = evidence.frames[1]
        called_from = where(evidence, Place(caller.file, caller.line))
        sentences.append(
            f"That was inside `{quote(evidence.frames[0].function)}`, called from {called_from}."
        )
    return tell(
        evidence,
        cause,
        place,
        f"Your program stopped{f' on {where(evidence, place)}' if place.line else ''}: {kind}.",
        " ".join(filter(None, sentences)) or "Nothing caught it.",
        "Print the values that the line uses, just before it.",
        question,
    )


def bad_exit(evidence: Evidence) -> Feedback | None:
    result = evidence.result
    if not result.error:
        return None
    if result.return_code > 0:
        headline = f"Your program ended itself with exit code {result.return_code}."
        explanation = "Any exit code but 0 says that something went wrong."
        if result.stderr:
            explanation += " What it printed last may say why."
        return tell(evidence, "exit_code", evidence.place, headline, explanation)
    explanation = f"{result.error.message}, with no exception that could be caught."
    return tell(evidence, "crash", evidence.place, "Your program crashed Python itself.", explanation)


def thread_failed(evidence: Evidence) -> Feedback | None:
    if "Exception in thread " not in evidence.result.stderr:
        return None
    return tell(
        evidence,
        "thread_failed",
        evidence.place,
        "Your program ran to the end, but one of its threads did not.",
        "An exception ends only the thread that it is raised in. Its traceback says where.",
    )
