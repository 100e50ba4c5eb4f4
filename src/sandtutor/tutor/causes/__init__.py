"""Turns Evidence into Feedback. A cause is a function that recognises one kind of problem and words it.

To add a cause, find its kind here. Each of these files opens with the steps.

a syntax error                          syntax/__init__.py
an exception                            crashes/__init__.py
a wrong answer that an edit repairs     mistakes/__init__.py
a wrong answer that shows a pattern     patterns.py

For any other, write a function from Evidence to `Feedback | None` in one of the files below, with its wording
in the TOML file of the same name (see `wording.Wording`). List it in `_RUN_CAUSES`, `_check_causes` or both.
The first in a list that returns feedback wins. Then add a program that shows the cause, and a near miss that
must not, to CAUSES in tests/tutor/test_feedback.py.

blocked.py      the static checks refused the program
limits.py       it ran out of time, memory or another limit
resources.py    it lacked input, a file, a module, a window or the network
unavailable.py  it uses a library for what the sandbox lacks, such as pygame
drawings.py     its turtle drawing is not the expected one
checks.py       how a check went, and which explanation of a failed test comes first

Every sentence must be true of this code and this test, and none may give the corrected code. Advice that
names a command-line flag goes in `audiences.toml`.
"""

from collections.abc import Callable

from sandtutor.tutor.causes import blocked, crashes, limits, resources, syntax, unavailable
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.notebooks import with_cell_named

_Causes = tuple[Callable[[Evidence], Feedback | None], ...]

_NOT_RUN_CAUSES: _Causes = (syntax.unreadable, syntax.invalid, blocked.blocked)
_RESOURCE_CAUSES: _Causes = (
    limits.too_many_threads,
    resources.name_clash,
    resources.no_window,
    resources.denied,
    resources.left_out,
    resources.missing_file,
    resources.missing_module,
)
_RUN_CAUSES: _Causes = (
    *_NOT_RUN_CAUSES,
    unavailable.library,
    limits.limit_reached,
    resources.no_input_left,
    *_RESOURCE_CAUSES,
    crashes.exception,
    crashes.bad_exit,
    crashes.thread_failed,
)


def _check_causes() -> _Causes:
    from sandtutor.tutor.causes import checks  # A plain run has no use for it.

    return (
        *_NOT_RUN_CAUSES,
        checks.all_passed,
        checks.undecided,
        checks.runs_on_import,
        unavailable.library,
        *_RESOURCE_CAUSES,
        checks.proven,
        resources.no_input_left,
        checks.failed,
    )


def explain(evidence: Evidence) -> Feedback:
    """The feedback of the first cause that fits the evidence."""
    causes = _check_causes() if evidence.is_check and not evidence.in_failed_cell else _RUN_CAUSES
    found = filter(None, (cause(evidence) for cause in causes))
    return with_cell_named(evidence, next(found, Feedback(headline="Your program ran to the end.")))
