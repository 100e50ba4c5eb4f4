"""Builds the Evidence for a check.

Hidden test results and corrected code are removed here, so feedback never sees them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sandtutor.execution.outcome import Outcome
from sandtutor.execution.traces import Trace
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.tutor import experiments, failing_test, faults, notebooks, tracing
from sandtutor.tutor.causes import headlines
from sandtutor.tutor.evidence import Evidence, Experiments, FailingTest, Place, Repair
from sandtutor.tutor.experiments import ExperimentOutcome, Reference, candidates, counterexamples
from sandtutor.tutor.run_evidence import gather


class TracedTest(NamedTuple):
    """A test for which a trace has been asked already."""

    test: TestOutcome
    trace: Trace | None


def examine(
    check: CheckOutcome,
    peers: Sequence[dict[str, str]],
    *,
    search: bool,
    always_trace: bool,
    known: TracedTest | None = None,
) -> Evidence:
    """Choose the failing test to explain, trace it, run the experiments, and build the Evidence.

    Without `search`, nothing more is run, so there is no experiment, and no trace but a `known` one.
    """
    result, task = check.outcome.result, check.context.exercise.task
    visible = [test for test in check.tests if not test.hidden]
    if not check.outcome.has_run:
        return replace(gather(check.outcome), task=task)
    shown = failing_test.simplest(check)
    reference = fresh = None
    if search and any(test.state == "failed" for test in check.tests):
        reference = check.context.cached(Reference, lambda: Reference(check.context))
        if not shown and not check.outcome.import_failed:
            shown = fresh = counterexamples.find(check, reference)
    traced = shown or next((test for test in visible if always_trace and test.state == "passed"), None)
    if known and traced and traced.outcome is known.test.outcome:
        trace = known.trace
    else:
        trace = tracing.of_test(check.context, traced) if search and traced and traced.outcome else None
    test, outcome = None, check.outcome
    if shown and shown.failure:
        outcome = shown.outcome or replace(outcome, result=replace(result, stdout=""), limit=None)
        outcome = replace(outcome, import_failed=shown.import_failed)
        # A test that never ran has no error. If only a file is wrong, the case asked for the exception.
        if not shown.outcome or shown.wrong_file or shown.wrong_drawing:
            outcome = _without_error(outcome)
        test = failing_test.describe(check, shown, shown.failure, outcome.result.stdout)
        test = replace(test, is_fresh=shown is fresh)
        if outcome.failed_cells and (cell := _failed_cell_behind(outcome, test)):
            return replace(gather(replace(cell, import_failed=False), result), task=task, test=test)
    elif not outcome.import_failed:
        outcome = _without_error(outcome)
    found = regularity = None
    if reference:
        with faults.contained("trying edits"):
            experiment = experiments.investigate(check, shown, trace if shown else None, reference, peers)
            found = Experiments(_repair(experiment), experiment.findings, experiment.suspect)
            # If no test got out of its loop, there are no runs that end to compare the others with.
            is_always_stuck = all(one.outcome and one.outcome.stuck for one in check.tests)
            if shown and not experiment.proven and not is_always_stuck:
                from sandtutor.tutor.experiments import behaviour  # It is slow to import.

                regularity = behaviour.observe(check, shown, trace, reference)
    is_late = any(test.is_out_of_time for test in visible)
    evidence = gather(outcome, result, trace)
    return replace(
        evidence, task=task, test=test, experiments=found, regularity=regularity, ran_out_of_time=is_late
    )


def _without_error(outcome: Outcome) -> Outcome:
    return replace(outcome, result=replace(outcome.result, error=None), raised=None, frames=())


def _failed_cell_behind(outcome: Outcome, test: FailingTest) -> Outcome | None:
    """For a notebook, the outcome of the failed cell that made this test fail, if there is one."""
    raised = outcome.raised
    missing = raised.subject if raised and raised.type == "NameError" else ""
    missing = headlines.missing_name(gather(outcome), test) or missing
    return notebooks.cell_behind(outcome, missing, runs_program=test.runs_program)


def _repair(experiment: ExperimentOutcome) -> Repair | None:
    """Describe the edit that the feedback is about, without the code that it would put in."""
    if not (lead := experiment.lead):
        return None
    edits = experiment.edits if experiment.proven else (lead,)
    nearby = [edit for edit in edits if edit.file == lead.file and edit.kind != "missing_definition"]
    return Repair(
        kind=lead.kind,
        place=Place(lead.file, lead.line),
        function=lead.function,
        part=lead.part,
        name=lead.name,
        also=tuple(sorted({line for edit in nearby for line in (edit.line, *edit.also)} - {lead.line})),
        uses=() if experiment.edits[1:] else lead.uses,  # Beside other edits, it may hold only with them.
        operations=experiment.operations,
        is_slip=not lead.is_guided and (not edits[1:] or candidates.is_likely(lead)),
        proven=experiment.proven,
        goes_further=len(nearby) < len(edits),
        observation=experiment.observation,
    )
