"""Each cause is a small function with its wording beside it. The first that fits is what we say."""

from collections.abc import Callable

from sandtutor.tutor.causes import blocked, crashes, limits, resources, syntax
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
        *_RESOURCE_CAUSES,
        checks.proven,
        resources.no_input_left,
        checks.failed,
    )


def explain(evidence: Evidence) -> Feedback:
    causes = _check_causes() if evidence.is_check and not evidence.in_failed_cell else _RUN_CAUSES
    found = filter(None, (cause(evidence) for cause in causes))
    return with_cell_named(evidence, next(found, Feedback(headline="Your program ran to the end.")))
