"""Finds a mistake by making small edits to the learner's code, and seeing whether the tests then pass.

A candidate is one edit or two. A probe is a test in a form that is fast to run on thousands of candidates.

repair_cell   the cell that proposes edits and runs candidates (its code is in `guest/repair/`)
probes        turns tests into probes
trials        runs candidates on probes, and remembers what they did
search        decides which candidates to try, and ranks those that pass
reference     what the solution does, on the tests and on `variations` of their inputs
placement     moves a repair to the line where the learner saw the failure

Probes are less strict than the real tests, so the judge confirms a repair before it counts as proven.
"""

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

__all__ = ["ExperimentOutcome", "Reference", "edited", "investigate"]

_MAX_CHARACTERS = 20_000
_MAX_CONFIRMATIONS = 3
_MAX_JUDGED_EDITS = 20
_PLAIN_MISTAKES = ("one_turn", "not_called", "incomplete_condition", "overwritten_parameter")
_JUDGE_SECONDS = 6  # For all confirmations in one review.


class ExperimentOutcome(NamedTuple):
    """What the experiments found. The feedback is about the first of the `edits`.

    `edits` hold corrected code, so they must never reach the Evidence. `findings` and `suspect` are as in
    `evidence.Experiments`.
    """

    findings: tuple[CodeFinding, ...] = ()
    edits: Candidate = ()
    proven: bool = False
    suspect: CodeFinding | None = None


class _Confirmer:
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


def investigate(
    check: CheckOutcome, shown: TestOutcome | None, trace: Trace | None, reference: Reference
) -> ExperimentOutcome:
    """Search for a repair of a failed check.

    `shown` and `trace` are the visible test to explain, if one failed.
    """
    if sum(map(len, check.context.job.submission.sources.values())) <= _MAX_CHARACTERS:
        # A repair cell has less memory than a check, and a submission may not fit in it.
        with contextlib.suppress(NotRunError, UsageError):
            return _experiment(check, shown, trace, reference)
    return ExperimentOutcome()


def _experiment(
    check: CheckOutcome, shown: TestOutcome | None, trace: Trace | None, reference: Reference
) -> ExperimentOutcome:
    """Look for a proven repair, and failing that for a partial one or a suspect line."""
    context, budget, confirm = check.context, Budget(), _Confirmer(check.context)
    tests = [*check.tests, *([shown] if shown and shown not in check.tests else [])]
    tests.sort(key=lambda test: (test is not shown, test.state != "failed", test.hidden))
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
            # The failing test has no probe, so the judge has to try each edit, which is slow.
            harmless = trials.passing(_likeliest(edits, trace), usable)
            tried = (one for one in harmless[:_MAX_JUDGED_EDITS] if confirm.passes(one, tests[0]))
            found = next(filter(confirm.passes, tried), ())
            return ExperimentOutcome(findings, found, bool(found))
        search = RepairSearch(trials, budget, edits, usable, reference.variations())
        # The lines and functions that the failing tests ran.
        met = {place for probe in usable if probe.failed for place in trials.covered((), probe)}
        stubs = [one for one in findings if one.kind == "unwritten" and f"{one.file}:{one.function}" in met]
        repairs = search.repairs(pairs=not stubs)
        for repair in itertools.islice(repairs, _MAX_CONFIRMATIONS):
            placed = move_to_failing_line(repair.edits, context, shown, trace)
            for candidate in dict.fromkeys([*trials.passing([placed], usable), repair.edits]):
                if confirm.passes(candidate):
                    return ExperimentOutcome(findings, candidate, proven=True)
        partial_repair = search.partial_repair() if usable[0].test is tests[0] else None
    plain = (one for one in findings if one.kind in _PLAIN_MISTAKES and f"{one.file}:{one.line}" in met)
    tested = (finding for finding in stubs if finding.function == usable[0].subject)
    suspect = None if shown else next(itertools.chain(tested, plain), None)
    return ExperimentOutcome(findings, partial_repair.edits if partial_repair else (), suspect=suspect)


def _probes(
    context: CheckContext, tests: list[TestOutcome], reference: Reference, cells: dict[bool, RepairCell]
) -> Iterator[Probe]:
    """A probe for each case, and for each test in a file whose calls were recorded from the solution."""
    for test in tests:
        if test.case:
            yield probes.of_case(context, test, test.case)
        elif test.state != "skipped" and (known := reference.scripts.get((test.hidden, test.number))):
            script, expected = known
            own = cells[test.hidden].run_once(probes.trial_input(script=script))
            yield probes.of_script(test, script, expected, own.behaviours[0])


def _likeliest(edits: Sequence[Edit], trace: Trace | None) -> list[Candidate]:
    """The first few edits in lines that ran, for the judge to try one by one.

    This is for a failing test that has no probe, such as one that talks to the program.
    """
    ran = {(step.file, step.line) for step in trace.steps} if trace and not trace.cut else None
    reached = (edit for edit in edits if not ran or edit.needs <= 0 or (edit.file, edit.needs) in ran)
    return [(edit,) for edit in itertools.islice(reached, 10 * _MAX_JUDGED_EDITS)]
