"""The order in which the causes are tried, for a run and for a check."""

from collections.abc import Callable

from sandtutor.tutor.causes import blocked, crashes, limits, resources, syntax, unavailable
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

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


def first_match(evidence: Evidence) -> Feedback | None:
    causes = _check_causes() if evidence.is_check and not evidence.in_failed_cell else _RUN_CAUSES
    return next(filter(None, (cause(evidence) for cause in causes)), None)
