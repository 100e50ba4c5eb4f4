"""Finds a mistake by experiment: it edits the learner's code, and sees whether the tests then pass."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sandtutor import judge
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.execution.traces import CodeFinding, Trace
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import CheckContext, CheckOutcome
from sandtutor.judge.context import NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.sandbox.cell import UnsupportedFeatureError
from sandtutor.tutor.experiments import probes
from sandtutor.tutor.experiments.placement import move_to_failing_line
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.reference import Reference
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, RepairCell, edited
from sandtutor.tutor.experiments.search import RepairSearch
from sandtutor.tutor.experiments.trials import TrialCache

__all__ = ["Findings", "Reference", "edited", "investigate"]

_MAX_CHARACTERS = 20_000
_MAX_CONFIRMATIONS = 3
_MAX_JUDGED_EDITS = 20
_PLAIN_MISTAKES = ("one_turn", "not_called", "incomplete_condition", "overwritten_parameter")
_JUDGE_SECONDS = 6  # For all confirmations in one review.


class ExperimentOutcome(NamedTuple):
    """`edits` hold corrected code, so they must not reach the packet. The first is the one to speak of."""

    findings: tuple[CodeFinding, ...] = ()
    edits: Candidate = ()
    proven: bool = False
    suspect: CodeFinding | None = None


class _Confirmer:
    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._seconds: float = _JUDGE_SECONDS

    def passes(self, candidate: Candidate, only: TestOutcome | None = None) -> bool:
        if self._seconds <= 0:
            return False
        context, passed = edited(self._context, candidate).varied(total_seconds=self._seconds), False
        with contextlib.suppress(ExerciseError, UnsupportedFeatureError, NotRunError):
            passed = judge.repeat(context, only).state == "passed" if only else judge.passes(context)
        self._seconds -= context.seconds_used
        return passed


def investigate(
    check: CheckOutcome, shown: TestOutcome | None, trace: Trace | None, reference: Reference
) -> ExperimentOutcome:
    if sum(map(len, check.context.job.submission.sources.values())) <= _MAX_CHARACTERS:
        # A repair cell has less memory than a check, and a submission may not fit in it.
        with contextlib.suppress(NotRunError, UsageError):
            return _experiment(check, shown, trace, reference)
    return ExperimentOutcome()


def _experiment(
    check: CheckOutcome, shown: TestOutcome | None, trace: Trace | None, reference: Reference
) -> ExperimentOutcome:
    context, budget, confirm = check.context, Budget(), _Confirmer(check.context)
    tests = sorted(check.tests, key=lambda test: (test is not shown, test.state != "failed", test.hidden))
    tests = [test for test in tests if test.state != "unjudged"]
    calls = [test.case.call or "" for test in tests if test.case and not test.hidden]
    scripts = [
        step for (hidden, _), (script, _) in reference.scripts.items() if not hidden for step in script
    ]
    names = {name for call in calls + scripts for name in probes.names_used(call)}
    with RepairCell(context, budget, calls) as visible, RepairCell(context, budget, calls) as hidden:
        edits, findings = visible.propose(sorted(names))
        cells = {False: visible, True: hidden}
        trials = TrialCache(cells, budget)
        usable = trials.calibrate(_probes(context, tests, reference, cells))
        if not usable or not usable[0].failed:
            harmless = trials.passing(_likeliest(edits, trace), usable)
            tried = (one for one in harmless[:_MAX_JUDGED_EDITS] if confirm.passes(one, tests[0]))
            found = next(filter(confirm.passes, tried), ())
            return ExperimentOutcome(findings, found, bool(found))
        search = RepairSearch(trials, budget, edits, usable, reference.variations())
        met = {place for probe in usable if probe.failed for place in trials.covered((), probe)}
        stubs = [
            finding
            for finding in findings
            if finding.kind == "unwritten" and f"{finding.file}:{finding.function}" in met
        ]
        repairs = search.repairs(pairs=not stubs)
        for repair in itertools.islice(repairs, _MAX_CONFIRMATIONS):
            placed = move_to_failing_line(repair.edits, context, shown, trace)
            for candidate in dict.fromkeys([*trials.passing([placed], usable), repair.edits]):
                if confirm.passes(candidate):
                    return ExperimentOutcome(findings, candidate, proven=True)
        partial_repair = search.partial_repair() if usable[0].test is tests[0] else None
    plain = (
        finding
        for finding in findings
        if finding.kind in _PLAIN_MISTAKES and f"{finding.file}:{finding.line}" in met
    )
    tested = (finding for finding in stubs if finding.function == usable[0].subject)
    suspect = None if shown else next(itertools.chain(tested, plain), None)
    return ExperimentOutcome(findings, partial_repair.edits if partial_repair else (), suspect=suspect)


def _probes(
    context: CheckContext, tests: list[TestOutcome], reference: Reference, cells: dict[bool, RepairCell]
) -> Iterator[Probe]:
    for test in tests:
        if test.case:
            yield probes.of_case(context, test, test.case)
        elif test.state != "skipped" and (known := reference.scripts.get((test.hidden, test.number))):
            script, expected = known
            own = cells[test.hidden].run_once(probes.trial_input(script=script))
            yield probes.of_script(test, script, expected, own.behaviours[0])


def _likeliest(edits: Sequence[Edit], trace: Trace | None) -> list[Candidate]:
    """For a test that no lab can play, as when it talks to the program. The judge tries them one by one."""
    ran = {(step.file, step.line) for step in trace.steps} if trace and not trace.cut else None
    reached = (edit for edit in edits if not ran or edit.needs <= 0 or (edit.file, edit.needs) in ran)
    return [(edit,) for edit in itertools.islice(reached, 10 * _MAX_JUDGED_EDITS)]
