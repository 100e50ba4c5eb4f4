"""Builds the Evidence for a check.

Hidden test results and corrected code are removed here, so feedback never sees them.
"""

import re

from msgspec.structs import replace

from sandtutor.execution.outcome import Outcome
from sandtutor.execution.traces import Trace
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.result import Failure
from sandtutor.tutor import experiments, notebooks, tracing
from sandtutor.tutor.causes import headlines
from sandtutor.tutor.evidence import Evidence, Experiments, FailingTest, Place, Repair
from sandtutor.tutor.experiments import ExperimentOutcome, Reference
from sandtutor.tutor.run_evidence import gather

_STRING_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_NAME = re.compile(r"(?<![\w.])(?!True|False|None)[^\W\d]\w*(?![\w(=])")
_SIZE_OF_A_NAME = 40  # It stands for data that the call does not show, so it counts as long.
_SIZE_WITHOUT_A_CALL = 500


def examine(check: CheckOutcome, *, search: bool, always_trace: bool) -> Evidence:
    """Choose the failing test to explain, trace it, run the experiments, and build the Evidence.

    Without `search`, nothing more is run, so there is no trace and no experiment.
    """
    result, task = check.outcome.result, check.context.exercise.task
    visible = [test for test in check.tests if not test.hidden]
    if not check.outcome.has_run:
        return replace(gather(check.outcome), task=task)
    shown = min((test for test in visible if test.state == "failed"), key=_complexity, default=None)
    traced = shown or next((test for test in visible if always_trace and test.state == "passed"), None)
    trace = tracing.of_test(check.context, traced) if search and traced and traced.outcome else None
    test, outcome = None, check.outcome
    if shown and shown.failure:
        outcome = shown.outcome or replace(outcome, result=replace(result, stdout=""), limit=None)
        outcome = replace(outcome, import_failed=shown.import_failed)
        # A test that never ran has no error. If only a file is wrong, the case asked for the exception.
        if not shown.outcome or shown.wrong_file:
            outcome = _without_error(outcome)
        test = _failing_test(check, shown, shown.failure, outcome.result.stdout)
        if outcome.failed_cells and (cell := _failed_cell_behind(outcome, test)):
            return replace(gather(replace(cell, import_failed=False), result), task=task, test=test)
    elif not outcome.import_failed:
        outcome = _without_error(outcome)
    found = None
    if search and any(test.state == "failed" for test in check.tests):
        failing = trace if shown else None
        reference = check.context.cached(Reference, lambda: Reference(check.context))
        experiment = experiments.investigate(check, shown, failing, reference)
        repair = _repair(check, shown, failing, experiment)
        found = Experiments(repair, experiment.findings, experiment.suspect)
    is_late = any(test.is_out_of_time for test in visible)
    evidence = gather(outcome, result, trace)
    return replace(evidence, task=task, test=test, experiments=found, ran_out_of_time=is_late)


def _without_error(outcome: Outcome) -> Outcome:
    return replace(outcome, result=replace(outcome.result, error=None), raised=None, frames=())


def _failed_cell_behind(outcome: Outcome, test: FailingTest) -> Outcome | None:
    """For a notebook, the outcome of the failed cell that made this test fail, if there is one."""
    raised = outcome.raised
    missing = raised.subject if raised and raised.type == "NameError" else ""
    missing = headlines.missing_name(gather(outcome), test) or missing
    return notebooks.cell_behind(outcome, missing, runs_program=test.runs_program)


def _failing_test(check: CheckOutcome, test: TestOutcome, failure: Failure, printed: str) -> FailingTest:
    exercise, case = check.context.exercise, test.case
    answers = [(other.returns or "").strip() for other in exercise.cases if not other.hidden]
    return FailingTest(
        failure=failure,
        setup=case.setup if case else "",
        printed=printed,
        runs_program=case.call is None if case else bool(failure.transcript),
        in_file=not case,
        none_is_an_answer="None" in answers or "None" in exercise.task,
        should_raise=(case.raises or "") if case and not test.wrong_file else "",
        wrong_output=test.wrong_output,
        wrong_file=test.wrong_file,
        missing_name=test.missing_name if test.missing_name.isidentifier() else "",  # A cell sent it.
    )


def _complexity(test: TestOutcome) -> tuple[bool, bool, int]:
    """A sort key that puts first the failing test that is best to show: the one with the shortest input.

    As in the Result's status, a timeout goes ahead of that, and then a failed import. A test that never ran
    comes last.
    """
    case, failure = test.case, test.failure
    if not test.outcome or not failure:
        return True, True, 1 << 60
    if case:
        given = [case.setup, case.stdin, *case.args, *case.inputs.values()]
        size = (len if case.setup else _size_of_call)(case.call or "") + sum(map(len, given))
    else:
        size = (
            len(failure.transcript)
            if failure.transcript
            else _size_of_call(failure.call or "") or _SIZE_WITHOUT_A_CALL
        )
    return test.outcome.result.status != "timeout", not test.import_failed, size


def _size_of_call(call: str) -> int:
    return len(call) + _SIZE_OF_A_NAME * len(_NAME.findall(_STRING_LITERAL.sub("", call[:2000])))


def _repair(
    check: CheckOutcome, shown: TestOutcome | None, trace: Trace | None, experiment: ExperimentOutcome
) -> Repair | None:
    """Describe the first edit that the experiments found, without the code that it would put in."""
    if not experiment.edits:
        return None
    edit = experiment.edits[0]
    steps = trace.steps if trace else ()
    place = edit.file, edit.line
    visits = [number for number, step in enumerate(steps) if (step.file, step.line) == place]
    if len(visits) > 1:
        # The line ran several times. The mistake took effect on the last visit before the edited code's trace
        # differs, which can be told only if the edit keeps the line numbers.
        keeps_lines = all("\n" not in new for _, _, new in edit.patches)
        other = None
        if shown and shown.outcome and not shown.outcome.result.error and keeps_lines:
            other = tracing.of_test(experiments.edited(check.context, (edit,)), shown, as_before=False)
        pairs = enumerate(zip(steps, other.steps if other else (), strict=False))
        divergence = next((number for number, (own, theirs) in pairs if own != theirs), -1)
        visits = [number for number in visits if number <= divergence]
    return Repair(
        kind=edit.kind,
        place=Place(edit.file, edit.line),
        function=edit.function,
        part=edit.part,
        name=edit.name,
        also=edit.also,
        proven=experiment.proven,
        is_enough=experiment.proven and len(experiment.edits) == 1,
        step=visits[-1] if visits else None,
    )
