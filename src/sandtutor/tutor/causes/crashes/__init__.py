"""Explains an exception from the values at the time that it was raised, and other bad ends of a program.

To add a cause for an exception:

1. Write a function from CrashContext to `Diagnosis | None`, in the file for its subject. It returns None
   unless it fits, and otherwise `crash.diagnosis(key)`. `names.missing_quotes` is a short example.
2. Add a table with that key to a file in `wording/`. `observed` and `why` must be true by themselves and
   suggest no fix, because a check may follow them with the hints of a proven repair.
3. List the function under the exception's type in `rules.py`. The first that fits wins.
4. Add a program and a near miss to CAUSES in tests/tutor/test_exceptions.py.

`context.py` describes what a rule can read. The facts themselves are collected in the cell, by
`guest/tracing/`.
"""

from sandtutor.tutor.causes.crashes.environment import unset_variable
from sandtutor.tutor.causes.crashes.exits import bad_exit, thread_failed
from sandtutor.tutor.causes.wording import Diagnosis, quote, where
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

__all__ = ["bad_exit", "diagnose", "exception", "thread_failed"]


def diagnose(evidence: Evidence) -> Diagnosis | None:
    """Explain the exception that ended the program or the test, if one did."""
    if not evidence.raised or evidence.raised.type == "SystemExit":
        return None
    from sandtutor.tutor.causes.crashes import rules  # They are many, and most runs need none.

    return unset_variable(evidence) or rules.first_match(evidence, evidence.raised)


def exception(evidence: Evidence) -> Feedback | None:
    """The feedback for a run that ended with an exception."""
    if not evidence.raised or not (diagnosis := diagnose(evidence)):
        return None
    stopped = f" on {where(evidence, evidence.place)}" if evidence.place.line else ""
    subject = "A cell of your notebook" if evidence.in_failed_cell else "Your program"
    return diagnosis.with_headline(f"{subject} stopped{stopped}: {quote(evidence.raised.type)}.")
