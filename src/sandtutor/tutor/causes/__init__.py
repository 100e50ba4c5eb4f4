"""Turns Evidence into Feedback. A cause is a function that recognises one kind of problem and words it.

To add a cause, find its kind here. Each of these files opens with the steps.

a syntax error                          syntax/__init__.py
an exception                            crashes/__init__.py
a wrong answer that an edit repairs     mistakes/__init__.py
a wrong answer that shows a pattern     patterns.py

For any other, write a function from Evidence to `Feedback | None` in one of the files below, with its wording
in the TOML file of the same name (see `wording.Wording`). List it in order.py, for runs, checks or both.
The first in a list that returns feedback wins. Then add a program that shows the cause, and a near miss that
must not, to CAUSES in tests/tutor/test_feedback.py. A cause for a run that passed must also be allowed for in
`_is_uneventful`.

blocked.py      the static checks refused the program
limits.py       it ran out of time, memory or another limit
resources.py    it lacked input, a file, a module, a window or the network
unavailable.py  it uses a library for what the sandbox lacks, such as pygame
drawings.py     its turtle drawing is not the expected one
checks.py       how a check went, and which explanation of a failed test comes first

Every sentence must be true of this code and this test, and none may give the corrected code. Advice that
names a command-line flag goes in `audiences.toml`.
"""

from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

_RAN_TO_THE_END = Feedback(headline="Your program ran to the end.")


def explain(evidence: Evidence) -> Feedback:
    """The feedback of the first cause that fits the evidence."""
    if _is_uneventful(evidence):
        return _RAN_TO_THE_END
    from sandtutor.tutor.causes import order  # The causes are slow to import.
    from sandtutor.tutor.notebooks import with_cell_named

    return with_cell_named(evidence, order.first_match(evidence) or _RAN_TO_THE_END)


def _is_uneventful(evidence: Evidence) -> bool:
    """Whether this is a run that passed, with nothing that any cause could be about."""
    result = evidence.result
    signs = evidence.raised, evidence.limit, evidence.clashes, evidence.in_failed_cell, result.stderr
    return result.status == "passed" and not evidence.is_check and not any(signs)
