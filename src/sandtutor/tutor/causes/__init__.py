"""Each cause is a small function with its wording beside it. The first that fits is what we say."""

from collections.abc import Callable

from sandtutor.tutor.causes import blocked, checks, crashes, limits, surroundings, syntax
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

_IN_ORDER: tuple[Callable[[Evidence], Feedback | None], ...] = (
    syntax.unreadable,
    syntax.invalid,
    blocked.blocked,
    checks.all_passed,
    checks.runs_on_import,
    limits.endless_recursion,
    limits.limit_reached,
    limits.too_many_threads,
    surroundings.no_input_left,
    surroundings.name_clash,
    surroundings.no_window,
    surroundings.denied,
    surroundings.left_out,
    surroundings.missing_file,
    surroundings.missing_module,
    crashes.exception,
    checks.test_failed,
    crashes.bad_exit,
    crashes.thread_failed,
)


def explain(evidence: Evidence) -> Feedback:
    found = filter(None, (cause(evidence) for cause in _IN_ORDER))
    return next(found, Feedback(headline="Your program ran to the end."))
