"""Each cause is a small function with its wording beside it. The first that fits is what we say."""

from collections.abc import Callable

from sandtutor.tutor.causes import blocked, crashes, limits, surroundings, syntax
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.notebooks import with_cell_named

_Causes = tuple[Callable[[Evidence], Feedback | None], ...]

_NOT_RUN: _Causes = (syntax.unreadable, syntax.invalid, blocked.blocked)
_SURROUNDINGS: _Causes = (
    limits.too_many_threads,
    surroundings.name_clash,
    surroundings.no_window,
    surroundings.denied,
    surroundings.left_out,
    surroundings.missing_file,
    surroundings.missing_module,
)
_OF_A_RUN: _Causes = (
    *_NOT_RUN,
    limits.limit_reached,
    surroundings.no_input_left,
    *_SURROUNDINGS,
    crashes.exception,
    crashes.bad_exit,
    crashes.thread_failed,
)


def _of_a_check() -> _Causes:
    from sandtutor.tutor.causes import checks  # A plain run has no use for it.

    return (
        *_NOT_RUN,
        checks.all_passed,
        checks.undecided,
        checks.runs_on_import,
        *_SURROUNDINGS,
        checks.proven,
        surroundings.no_input_left,
        checks.failed,
    )


def explain(evidence: Evidence) -> Feedback:
    causes = _of_a_check() if evidence.is_check and not evidence.in_failed_cell else _OF_A_RUN
    found = filter(None, (cause(evidence) for cause in causes))
    return with_cell_named(evidence, next(found, Feedback(headline="Your program ran to the end.")))
