"""Has the real judge run edited code: to confirm a repair, or to search where a failing test has no probe."""

import contextlib
import itertools
from collections.abc import Iterator

from sandtutor import judge
from sandtutor.errors import ExerciseError
from sandtutor.execution.traces import Trace
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import CheckContext
from sandtutor.judge.context import NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.sandbox.cell import UnsupportedFeatureError
from sandtutor.tutor.experiments import candidates
from sandtutor.tutor.experiments.proposals import Proposals
from sandtutor.tutor.experiments.repair_cell import Candidate, edited

_JUDGE_SECONDS = 6  # For all confirmations in one review.
_MAX_SLIPS, _MAX_GUIDED, _MAX_ROUTES = 14, 8, 2


class Confirmer:
    """Runs the real tests on edited code, within one time budget for the whole review."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._seconds: float = _JUDGE_SECONDS

    def passes(self, candidate: Candidate, only: TestOutcome | None = None) -> bool:
        """Whether the edited code passes every test, or `only` one. False once the time is used up."""
        if self._seconds <= 0:
            return False
        context, passed = edited(self._context, candidate).varied(total_seconds=self._seconds), False
        with contextlib.suppress(ExerciseError, UnsupportedFeatureError, NotRunError):
            passed = judge.repeat(context, only).state == "passed" if only else judge.passes(context)
        self._seconds -= context.seconds_used
        return passed


def few_candidates(proposals: Proposals, trace: Trace | None) -> Iterator[Candidate]:
    """The likeliest repairs, for the judge to try one by one, which is slow.

    This is for a failing test that has no probe, such as one that talks to the program.
    """
    ran = {(step.file, step.line) for step in trace.steps} if trace and not trace.cut else None

    def is_reached(edit: Edit) -> bool:
        return not ran or edit.needs <= 0 or (edit.file, edit.needs) in ran

    slips = [(edit,) for edit in proposals.general if is_reached(edit)][:_MAX_SLIPS]
    yield from (one for one in slips if one[0].cost <= 1)
    guided = ((edit,) for edit in proposals.singles if edit.is_guided and is_reached(edit))
    routes = sorted((route for route in proposals.routes if route[1:]), key=candidates.size)
    others = (
        *routes[:_MAX_ROUTES],
        *itertools.islice(guided, _MAX_GUIDED),
        *(one for one in slips if one[0].cost > 1),
    )
    yield from sorted((one for one in others if candidates.size(one) <= proposals.limit), key=candidates.cost)
