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
from sandtutor.tutor.experiments.placing import where_it_shows
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.reference import Reference
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, RepairCell, edited
from sandtutor.tutor.experiments.search import Search
from sandtutor.tutor.experiments.trials import Trials

__all__ = ["Findings", "Reference", "edited", "investigate"]

_MAX_CHARACTERS = 20_000
_CONFIRMATIONS = 3
_BLIND_TRIES = 20
_PLAIN_MISTAKES = ("one_turn", "not_called", "incomplete_condition", "overwritten_parameter")
_JUDGE_SECONDS = 6  # For all that the ordinary judge does in one review.


class Findings(NamedTuple):
    """`edits` hold corrected code, so they must not reach the packet. The first is the one to speak of."""

    signs: tuple[CodeFinding, ...] = ()
    edits: Candidate = ()
    proven: bool = False
    suspect: CodeFinding | None = None


class _Judge:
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
) -> Findings:
    if sum(map(len, check.context.job.submission.sources.values())) <= _MAX_CHARACTERS:
        # A lab has less memory than a check, and a submission may not fit in it.
        with contextlib.suppress(NotRunError, UsageError):
            return _experiment(check, shown, trace, reference)
    return Findings()


def _experiment(
    check: CheckOutcome, shown: TestOutcome | None, trace: Trace | None, reference: Reference
) -> Findings:
    context, budget, confirm = check.context, Budget(), _Judge(check.context)
    tests = sorted(check.tests, key=lambda test: (test is not shown, test.state != "failed", test.hidden))
    tests = [test for test in tests if test.state != "unjudged"]
    calls = [test.case.call or "" for test in tests if test.case and not test.hidden]
    scripts = [
        step for (hidden, _), (script, _) in reference.scripts.items() if not hidden for step in script
    ]
    with RepairCell(context, budget, calls) as visible, RepairCell(context, budget, calls) as hidden:
        edits, signs = visible.propose(
            sorted({name for call in calls + scripts for name in probes.names_used(call)})
        )
        trials = Trials(visible, hidden, budget)
        usable = trials.calibrate(_probes(context, tests, reference, visible, hidden))
        if not usable or not usable[0].failed:
            harmless = trials.passing(_likeliest(edits, trace), usable)
            tried = (one for one in harmless[:_BLIND_TRIES] if confirm.passes(one, tests[0]))
            found = next(filter(confirm.passes, tried), ())
            return Findings(signs, found, bool(found))
        search = Search(trials, budget, edits, usable, reference.variations())
        met = {place for probe in usable if probe.failed for place in trials.covered((), probe)}
        stubs = [sign for sign in signs if sign.kind == "unwritten" and f"{sign.file}:{sign.function}" in met]
        repairs = search.repairs(pairs=not stubs)
        for repair in itertools.islice(repairs, _CONFIRMATIONS):
            placed = where_it_shows(repair.edits, context, shown, trace)
            for candidate in dict.fromkeys([*trials.passing([placed], usable), repair.edits]):
                if confirm.passes(candidate):
                    return Findings(signs, candidate, proven=True)
        progress = search.progress() if usable[0].test is tests[0] else None
    plain = (sign for sign in signs if sign.kind in _PLAIN_MISTAKES and f"{sign.file}:{sign.line}" in met)
    tested = (sign for sign in stubs if sign.function == usable[0].subject)
    suspect = None if shown else next(itertools.chain(tested, plain), None)
    return Findings(signs, progress.edits if progress else (), suspect=suspect)


def _probes(
    context: CheckContext,
    tests: list[TestOutcome],
    reference: Reference,
    visible: RepairCell,
    hidden: RepairCell,
) -> Iterator[Probe]:
    for test in tests:
        if test.case:
            yield probes.of_case(context, test, test.case)
        elif test.state != "skipped" and (known := reference.scripts.get((test.hidden, test.number))):
            script, solutions = known
            (own,) = (hidden if test.hidden else visible).attempt(
                [()], [probes.trial_input(script=script)], cover=True
            )
            yield probes.of_script(test, script, solutions, own.behaviours[0])


def _likeliest(edits: Sequence[Edit], trace: Trace | None) -> list[Candidate]:
    """For a test that no lab can play, as when it talks to the program. The judge tries them one by one."""
    ran = {(step.file, step.line) for step in trace.steps} if trace and not trace.cut else None
    reached = (edit for edit in edits if not ran or edit.needs <= 0 or (edit.file, edit.needs) in ran)
    return [(edit,) for edit in itertools.islice(reached, 10 * _BLIND_TRIES)]
