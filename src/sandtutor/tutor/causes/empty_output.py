"""Explains a program that printed nothing, or left a file empty, where a test expected text."""

from sandtutor.tutor.causes.wording import Diagnosis, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest, Place

_ONLY_PRINT = "A program shows only what it is told to print."
_USE_PRINT = "The function that shows something on the screen is `print`."
_READ_THE_TASK = "Read the task again, and note what should appear on the screen."


def no_output(evidence: Evidence, test: FailingTest) -> Diagnosis:
    """Find why nothing was printed: a value stands alone, or `print` is not called or not reached."""
    findings = evidence.experiments.findings if evidence.experiments else ()
    trace = evidence.trace
    ran = {Place(step.file, step.line) for step in trace.steps} if trace else set()
    prints = [Place(finding.file, finding.line) for finding in findings if finding.kind == "prints"]
    for finding in findings:
        place = Place(finding.file, finding.line)
        # Any other text that stands alone may be meant as a comment.
        is_wanted = finding.kind == "lone_text" and finding.name in (test.failure.expected or "")
        if is_wanted or (finding.kind == "lone_value" and place in ran):
            return _not_shown(evidence, place)
        if finding.kind == "print_not_called" and place in ran:
            return _not_called(evidence, place)
    if prints and trace and not trace.cut and not any("print" in evidence.text_at(place) for place in ran):
        return _not_reached(evidence, prints[0])
    observed = "Your code ran, and printed no text."
    if test.runs_program and test.printed.strip():
        observed = "Your code asked for input, and printed no text but its questions, which do not count."
    lines = (line.strip() for code in evidence.code.values() for line in code.split("\n"))
    if all(not line or line.startswith("#") for line in lines):
        observed = (
            "Your file has no instructions yet: Python skips empty lines, and those that start with `#`."
        )
    hint3 = "Find the point at which the answer is known, and see what shows it."
    if prints:
        hint3 = f"On {where(evidence, prints[0])}, look at what `print` is given."
    return Diagnosis(
        "no_output",
        Place(evidence.entry),
        observed,
        _ONLY_PRINT,
        (_READ_THE_TASK, _USE_PRINT, hint3),
        "What should appear on the screen, and which line is to put it there?",
    )


def empty_file(evidence: Evidence, file: str) -> Diagnosis:
    name = quote(file, 60)
    return Diagnosis(
        "empty_file",
        Place(evidence.entry),
        f"{name} is there when the test looks, but has no text in it.",
        "Opening a file for writing empties it. After that it holds only what is written to it.",
        (
            "Read the task again, and note what should be in the file.",
            "Print each piece of text just before you write it.",
            f"Look at what is written to {name} after the last time that it is opened.",
        ),
        f"Which line is to put the text into {name}?",
    )


def _not_shown(evidence: Evidence, place: Place) -> Diagnosis:
    here = where(evidence, place)
    return Diagnosis(
        "value_not_printed",
        place,
        f"The value on {here} stands alone, so Python does nothing with it.",
        _ONLY_PRINT,
        (_READ_THE_TASK, _USE_PRINT, f"On {here}, look at what is done with the value."),
        f"What tells Python to show the value on {here}?",
    )


def _not_called(evidence: Evidence, place: Place) -> Diagnosis:
    here = where(evidence, place)
    return Diagnosis(
        "print_not_called",
        place,
        f"`print` is named on {here}, but not called.",
        "A function runs only when round brackets come straight after its name.",
        (
            _READ_THE_TASK,
            "Compare your line with a call in an example.",
            f"On {here}, look at what follows `print`.",
        ),
        "What should `print` be given to show?",
    )


def _not_reached(evidence: Evidence, place: Place) -> Diagnosis:
    here = where(evidence, place)
    return Diagnosis(
        "print_not_reached",
        place,
        f"In this test no `print` ran. The first is on {here}.",
        "A line inside a branch, a loop or a function runs only if the program goes in there.",
        (
            "Follow the program from the top with this test's input.",
            "Note each line that is skipped, and why.",
            f"Look at what has to happen for {here} to run.",
        ),
        "Which line should print in this test, and what keeps the program from it?",
    )
