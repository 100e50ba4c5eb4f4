"""Records what the exercise's solution does, for candidates to be compared with.

This is done once for each exercise, in cells that hold no learner's code.
"""

import contextlib
import functools
from collections import Counter

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.execution.reports import Behaved, Recorded
from sandtutor.exercises.content import Case
from sandtutor.judge import CheckContext, output, values
from sandtutor.judge.context import NotRunError
from sandtutor.judge.suites import SuiteRun
from sandtutor.tutor.experiments import variations
from sandtutor.tutor.experiments.probes import Probe, trial_input
from sandtutor.tutor.experiments.repair_cell import Budget, RepairCell

_MAX_VARIATIONS, _MIN_PER_FUNCTION = 60, 20
_VARIATION_STEPS = 5000
_RECORDING_SECONDS, _CELL_SECONDS = 2, 1.5


class Reference:
    """The solution's behaviour on variations of the visible cases, and on the tests in files.

    `scripts` maps (is hidden, test number) to the calls that such a test makes, and what the solution did on
    them. With no solution, it is empty and there are no variations.
    """

    def __init__(self, context: CheckContext) -> None:
        self._varied: list[tuple[Case, Behaved]] = []
        self.scripts: dict[tuple[bool, int], tuple[tuple[str, ...], Behaved]] = {}
        if context.exercise.solution:
            solution = context.with_files(context.exercise.solution)
            # A teacher's solution may well use what the exercise forbids its learners.
            solution = solution.varied(
                replace(solution.job, forbid=()),
                total_seconds=_RECORDING_SECONDS,
                cpu_seconds=0.5,
                wall_seconds=1.5,
            )
            with (
                contextlib.suppress(NotRunError, UsageError),
                RepairCell(solution, Budget(_CELL_SECONDS)) as cell,
            ):
                self._vary(solution, cell)
                self._record(solution, cell)

    def _vary(self, solution: CheckContext, cell: RepairCell) -> None:
        cases = variations.vary([case for case in solution.exercise.cases if not case.hidden])
        if cases:
            (run,) = cell.attempt([()], [_variation_input(case) for case in cases], cover=True)
            pairs = zip(cases, run.behaviours, strict=True)
            self._varied = _balanced(
                [
                    (case, behaviour)
                    for case, behaviour in pairs
                    if not behaviour.overran and not behaviour.raised
                ]
            )

    def _record(self, solution: CheckContext, cell: RepairCell) -> None:
        recording = solution.varied(replace(solution.job, trace="script"))
        for hidden in (False, True):
            for test in SuiteRun(recording, hidden=hidden).judge():
                trace_reports = test.outcome.trace_reports if test.outcome and test.state == "passed" else ()
                for script in (
                    one.script for one in trace_reports if isinstance(one, Recorded) and one.script
                ):
                    run = cell.run_once(trial_input(script=script))
                    if not run.behaviours[0].overran:
                        self.scripts[hidden, test.number] = script, run.behaviours[0]

    def variations(self) -> list[Probe]:
        """Probes that a candidate passes by agreeing with the solution on an input that no test has."""
        return [
            Probe(_variation_input(case), functools.partial(_agrees, case, behaviour))
            for case, behaviour in self._varied
        ]


def _balanced(varied: list[tuple[Case, Behaved]]) -> list[tuple[Case, Behaved]]:
    """Choose a limited number of variations, taking each distinct answer in turn.

    Otherwise code that always returns False could agree with most of them.
    """
    seen: Counter[tuple[str, int]] = Counter()
    turns = []
    for case, behaviour in varied:
        key = variations.subject(case), id(behaviour)
        seen[key] += 1
        turns.append((seen[key], case, behaviour))
    kept: dict[str, list[tuple[Case, Behaved]]] = {}
    for _, case, behaviour in sorted(turns, key=lambda turn: turn[0]):
        kept.setdefault(variations.subject(case), []).append((case, behaviour))
    return [
        pair
        for group in kept.values()
        for pair in group[: max(_MAX_VARIATIONS // len(kept), _MIN_PER_FUNCTION)]
    ]


def _variation_input(case: Case) -> dict[str, object]:
    return trial_input(case) | {"steps": _VARIATION_STEPS}


def _agrees(case: Case, expected: Behaved, other: Behaved) -> bool:
    """Whether `other` has the solution's value and output, compared as the case would compare them."""
    if other.raised:
        return False
    if case.stdout is not None:
        wanted_text, given_text = (
            output.CaseOutput(one.stdout).reading(output.PromptMode.WITHOUT_PROMPTS)
            for one in (expected, other)
        )
        if not output.same_text(wanted_text, given_text, case):
            return False
    if case.returns is None or expected.words == other.words:
        return True
    wanted, given = values.build(expected.words), values.build(other.words)
    return bool(wanted and given and values.equal(wanted, given, case))
