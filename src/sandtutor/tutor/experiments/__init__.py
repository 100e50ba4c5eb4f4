"""Finds a mistake by making small edits to the learner's code, and seeing whether the tests then pass.

A candidate is a set of edits. A probe is a test in a form that is fast to run on thousands of candidates.

repair_cell       the cell that proposes edits and runs candidates (its code is in `guest/repair/`)
proposals         the general edits, and those that right answers suggest
probes, trials    turn tests into probes, and run candidates on them
search            decides which `candidates` to try. `approach` rejects those that go round the learner's code
confirmation      has the real judge confirm a repair, since probes are less strict than tests
blame             chooses the edit to tell of. `placement` moves it, and `observation` finds the values there
reference         what the solution does, on the tests and on generated inputs
variations        generates those, with `shapes`, `text_shapes`, `script_cases` and `expected`
counterexamples   an input to show when only hidden tests fail
behaviour         what a program does when no small edit repairs it
"""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.execution.traces import CodeFinding, Trace
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import CheckOutcome
from sandtutor.judge.context import NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.tutor.evidence.experiments import Observation
from sandtutor.tutor.experiments import approach, candidates, confirmation, observation, probes
from sandtutor.tutor.experiments.blame import Blame
from sandtutor.tutor.experiments.placement import move_to_failing_line
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.proposals import Proposals
from sandtutor.tutor.experiments.reference import Reference
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, RepairCell
from sandtutor.tutor.experiments.search import RepairSearch
from sandtutor.tutor.experiments.trials import TrialCache

__all__ = ["ExperimentOutcome", "Reference", "investigate"]

_MAX_CHARACTERS = 20_000


class ExperimentOutcome(NamedTuple):
    """What the experiments found. The feedback is about the `lead`, at the line of one of the `edits`.

    Edits hold corrected code, so they must never reach the Evidence. `findings` and `suspect` are as in
    `evidence.Experiments`.
    """

    findings: tuple[CodeFinding, ...] = ()
    edits: Candidate = ()
    lead: Edit | None = None
    proven: bool = False
    suspect: CodeFinding | None = None
    observation: Observation | None = None
    operations: tuple[str, ...] = ()


def investigate(
    check: CheckOutcome,
    shown: TestOutcome | None,
    trace: Trace | None,
    reference: Reference,
    peers: Sequence[Mapping[str, str]],
) -> ExperimentOutcome:
    """Search for a repair of a failed check.

    `shown` and `trace` are the visible test to explain, if one failed. `peers` are more right answers.
    """
    if sum(map(len, check.context.job.submission.sources.values())) <= _MAX_CHARACTERS:
        # A repair cell has less memory than a check, and a submission may not fit in it.
        with contextlib.suppress(NotRunError, UsageError), contextlib.ExitStack() as cells:
            return _Investigation(check, shown, trace, reference, peers, cells).outcome()
    return ExperimentOutcome()


class _Investigation:
    """The experiments of one review. The test that is shown comes first among its tests and probes."""

    def __init__(
        self,
        check: CheckOutcome,
        shown: TestOutcome | None,
        trace: Trace | None,
        reference: Reference,
        peers: Sequence[Mapping[str, str]],
        cells: contextlib.ExitStack,
    ) -> None:
        context, exercise = check.context, check.context.exercise
        self._context, self._shown, self._trace, self._reference = context, shown, trace, reference
        self._budget, self._confirm = Budget(), confirmation.Confirmer(context)
        others = [test for test in check.tests if test is not shown and test.state != "unjudged"]
        others.sort(key=lambda test: (test.state != "failed", test.hidden))
        self._tests = [shown, *others] if shown else others
        calls = [test.case.call or "" for test in self._tests if test.case and not test.hidden]
        scripts = (script for (hidden, _), (script, _) in reference.scripts.items() if not hidden)
        self._names = {name for call in itertools.chain(calls, *scripts) for name in probes.names_used(call)}
        new_cell = functools.partial(RepairCell, context, self._budget, calls)
        self._cells = {hidden: cells.enter_context(new_cell()) for hidden in (False, True)}
        answers = [one for one in (exercise.solution, *exercise.alternatives, *peers) if one]
        guide_cell = cells.enter_context(new_cell())
        self._proposals = Proposals(self._cells[False], sorted(self._names), answers, guide_cell)
        self._trials = TrialCache(self._cells, self._budget)
        self._usable = self._trials.calibrate(self._probes(), reference.steps_on)

    def outcome(self) -> ExperimentOutcome:
        found = self._by_probes() if self._usable and self._usable[0].failed else self._by_the_judge()
        if lead := found.lead:
            at_line = tuple(edit for edit in found.edits if edit.line == lead.line)
            told = (lead,) if lead in at_line else at_line
            found = found._replace(operations=self._cells[False].operations(lead.file, told))
        return found._replace(findings=self._proposals.findings)

    def _probes(self) -> Iterator[Probe]:
        """A probe for each case, and for each test in a file whose calls were recorded from the solution."""
        for test in self._tests:
            if test.case:
                yield probes.of_case(self._context, test, test.case)
            elif test.state != "skipped" and (
                known := self._reference.scripts.get((test.hidden, test.number))
            ):
                script, expected = known
                own = self._cells[test.hidden].run_once(probes.trial_input(script=script))
                yield probes.of_script(test, script, expected, own.behaviours[0])

    def _by_probes(self) -> ExperimentOutcome:
        """Look for a proven repair, and failing that for a partial one or a suspect line."""
        trials, proposals, usable = self._trials, self._proposals, self._usable
        failing = {probe.subject for probe in usable if probe.failed}
        # The lines and functions that the failing tests ran, and those that other functions' tests did.
        met = {place for probe in usable if probe.failed for place in trials.covered((), probe)}
        sound = {place for one in usable if one.subject not in failing for place in trials.covered((), one)}
        proposals.sound = {place for place in sound if not place.endswith(("<module>", "__"))}
        search = RepairSearch(
            trials, self._budget, proposals, usable, self._reference.variations(), self._names
        )
        blame, is_shown = Blame(trials, proposals, usable), usable[0].test is self._tests[0]
        found = next(filter(None, (self._confirmed(repair, blame) for repair in search.repairs())), None)
        if not found and is_shown and (edits := search.partial_repair()):
            found = ExperimentOutcome(
                edits=edits, lead=blame.described(blame.lead(edits), edits, proven=False)
            )
        if not found or not found.lead:
            return ExperimentOutcome(suspect=None if self._shown else blame.suspect(met))
        if not self._shown or not is_shown:
            return found
        seen = observation.observe(self._context, found.lead, found.edits, usable[0].input, self._trace)
        at_line = tuple(edit for edit in found.edits if edit.line == found.lead.line)
        if seen and not trials.passing([at_line], usable[:1]):  # Then that value alone would not have helped.
            seen = replace(seen, needed="")
        return found._replace(observation=seen)

    def _confirmed(self, repair: Candidate, blame: Blame) -> ExperimentOutcome | None:
        lead = blame.lead(repair)
        placed = move_to_failing_line(lead, self._context, self._shown, self._trace)
        moved = tuple(placed if edit is lead else edit for edit in repair)
        if self._trials.passing([moved], self._usable):
            repair, lead = moved, placed
        if not self._confirm.passes(repair):
            return None
        return ExperimentOutcome(edits=repair, lead=blame.described(lead, repair, proven=True), proven=True)

    def _by_the_judge(self) -> ExperimentOutcome:
        """For a failing test that has no probe. The other tests' probes still rule candidates out."""
        proposals, trials, confirm = self._proposals, self._trials, self._confirm
        defined = (one.function for one in proposals.findings if one.kind == "defined")
        proposals.suspects = {"<module>", *defined}
        needed = [*self._usable, *self._reference.variations()]
        for repair in confirmation.few_candidates(proposals, self._trace):
            if trials.passing([repair], needed) and confirm.passes(repair, self._tests[0]):
                repair = self._shortened(repair, needed)  # noqa: PLW2901
                room = proposals.limit - candidates.size(repair)
                keeps_approach = (
                    not needed[len(self._usable) :]
                    or approach.wasted(repair, proposals.removals, trials, needed, room) is not None
                )
                if keeps_approach and confirm.passes(repair):
                    return ExperimentOutcome(edits=repair, lead=repair[0], proven=True)
        return ExperimentOutcome()

    def _shortened(self, repair: Candidate, needed: list[Probe]) -> Candidate:
        for edit in repair:
            shorter = candidates.without(repair, edit)
            if shorter and self._trials.passing([shorter], needed) and self._confirm.passes(shorter):
                repair = shorter
        return repair
