"""Runs several quick cases as one trial. Waking the cell for each would cost more than the cases themselves.

Only self-contained code is batched: it names no way to a file, a stream or a clock. A batch counts only if
the code did nothing but answer, within the limits of a single case. Otherwise its cases run one by one in a
new cell. That choice must never depend on whether an answer is right, or code could try one answer in a
batch and another alone.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from sandtutor.execution import reports
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises.content import Case
from sandtutor.guest.judge import output_markers

_MAX_CASES = 25
_QUICK_SECONDS = 0.01  # No batch follows a slower case.
_PATIENCE_SECONDS = 0.03  # A batch that takes longer is given up.


class Batcher:
    """Batches the `cases` of one check, until a batch fails. `command_for` gives a case's command."""

    def __init__(self, cases: Sequence[Case], command_for: Callable[[Case], dict[str, Any]]) -> None:
        self._cases, self._command_for = cases, command_for
        self._answers: dict[int, reports.Answered] = {}
        self._has_failed = False

    def answer(self, learner: Supervisor, at: int) -> bool:
        """Leave `learner` as if case `at` had just run alone, if a batch can answer it. Else return False.

        `learner` must still hold the trial of the case before. A batch that fails stops its cell.
        """
        if at not in self._answers and not self._has_failed and _only_answered(learner, _QUICK_SECONDS):
            self._run(learner, at)
        if answer := self._answers.pop(at, None):
            learner.inbox[:] = reports.Imported(), answer
        return bool(answer)

    def _run(self, learner: Supervisor, start: int) -> None:
        cases = [*itertools.takewhile(_is_plain_call, self._cases[start : start + _MAX_CASES])]
        if len(cases) < 2:
            return
        learner.forget_trial()
        learner.inbox.clear()
        learner.run({"batch": [*map(self._command_for, cases)]}, patience=_PATIENCE_SECONDS)
        answers = [report for report in learner.inbox if isinstance(report, reports.Answered)]
        self._has_failed = len(answers) != len(cases) or not _only_answered(learner)
        if self._has_failed:
            learner.stop()  # Later cases may have left something behind, such as a library's cache.
        else:
            self._answers = dict(enumerate(answers, start))
            learner.seconds /= len(cases)
            learner.uncounted_seconds /= len(cases)


def _is_plain_call(case: Case) -> bool:
    return bool(case.call) and not (case.stdin or case.inputs or case.outputs or case.drawing or case.raises)


def _only_answered(learner: Supervisor, within: float = math.inf) -> bool:
    """Whether the last trial left no trace but its answers, and took no longer than `within` seconds."""
    stdout, stderr = learner.output.finish()
    return (
        learner.reusable
        and learner.is_self_contained
        and learner.seconds - learner.uncounted_seconds <= within
        and not (stdout.removeprefix(output_markers.CALL) or stderr or learner.canvas.drawing())
        and not (learner.return_code or learner.raised or learner.denials or learner.not_found)
        and all(isinstance(report, reports.Imported | reports.Answered) for report in learner.inbox)
    )
