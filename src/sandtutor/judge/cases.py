"""Runs an exercise's `[[case]]` tests.

The learner's cell (guest/judge/cases.py) is sent each case's input and never the expected result. It reports
what the code did, and `expectations` compares that on the host.
"""

import contextlib
import functools
import marshal
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from sandtutor.errors import ExerciseError
from sandtutor.execution import files, reports, spec
from sandtutor.execution.drawings import blank, from_json, size_of
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises.content import Case
from sandtutor.guest.judge import IN_SETUP
from sandtutor.judge import differences
from sandtutor.judge.batches import Batcher
from sandtutor.judge.context import CheckContext, NotRunError, trimmed
from sandtutor.judge.expectations import CaseRun, JudgePrompts, Mismatch, Unjudged, first_mismatch
from sandtutor.judge.lookahead import Lookahead
from sandtutor.judge.outcomes import TestOutcome, import_notes
from sandtutor.judge.output import CaseOutput, PromptMode
from sandtutor.judge.prompts import ModesByKey, PromptHistory
from sandtutor.result import Drawing, ProgramError, Result
from sandtutor.sandbox.cell import CellLostError
from sandtutor.submission import submit

_LEARNERS_REPORTS = (reports.Imported, reports.Answered, reports.PassedOver)
_MAX_PRINTED = 2000
_SEARCH_DONE = (
    64  # Set in the exit code of a search that ran to its end. Each lower bit stands for a prompt mode.
)
_SEARCH_PROGRAM = f"""\
import functools, marshal, re, sys
pattern, flags, *modes = marshal.load(sys.stdin.buffer)
is_in = functools.cache(re.compile(pattern, flags).search)
sys.exit({_SEARCH_DONE} + sum(any(map(is_in, texts)) << bit for bit, texts in enumerate(modes)))
"""
_Files = Mapping[str, bytes | None]


def judge_cases(context: CheckContext, cases: Sequence[Case]) -> list[TestOutcome]:
    """Run the cases in order, and return an outcome for each.

    They share a cell for as long as it stays reusable, so they must be all hidden or all visible.
    """
    tests: list[TestOutcome] = []
    sources = [f"{case.setup}\n{case.call}" for case in cases]
    unloadable: TestOutcome | None = None
    solution_modes = functools.cache(lambda: _solution_modes(context, hidden=cases[0].hidden))
    pace, batcher = context.pace, Batcher(cases, _command_for)
    ahead = Lookahead(lambda at: _run_ahead(context, cases[at], sources), pace.width, _RanAhead.discard)

    def judge(learner: Supervisor, case: Case) -> TestOutcome:
        judge_prompts = functools.partial(context.prompts.judge, case, solution_modes=solution_modes)
        return _judge_case(context, learner, case, judge_prompts)

    with contextlib.ExitStack() as cells, ahead:
        learner: Supervisor | None = None
        for at, case in enumerate(cases):
            if unloadable and _imports_alike(case, unloadable.case):
                tests.append(TestOutcome.of(case).failed_like(unloadable))
            elif not context.has_time:
                tests.append(context.out_of_time(TestOutcome.of(case)))
            elif learner and not pace.is_slow and batcher.answer(learner, at):
                tests.append(judge(learner, case))
            else:
                if not learner or not learner.reusable:
                    cells.close()
                    pace.go_on()
                if pace.is_slow:
                    ahead.reach(at, range(at + 1, len(cases)))
                if ran := ahead.take(at):
                    cells.close()
                    cells.push(ran.cell)
                    learner = ran.learner
                else:
                    if not learner or not learner.reusable:
                        learner = cells.enter_context(context.learner_cell("cases", sources))
                    _run_case(learner, case)
                tests.append(judge(learner, case))
                pace.note(tests[-1])
                unloadable = tests[-1] if tests[-1].import_failed else unloadable
    return tests


class _RanAhead(NamedTuple):
    """A cell in which a case has run before its turn. Closing `cell` destroys it."""

    learner: Supervisor
    cell: contextlib.ExitStack

    def discard(self) -> None:
        self.learner.not_found.clear()  # The check must not learn of a case that it did not use.
        self.cell.close()


def _run_ahead(context: CheckContext, case: Case, sources: list[str]) -> _RanAhead:
    with contextlib.ExitStack() as cell:
        learner = cell.enter_context(context.learner_cell("cases", sources))
        _run_case(learner, case)
        return _RanAhead(learner, cell.pop_all())


def _solution_modes(context: CheckContext, *, hidden: bool) -> ModesByKey | None:
    """Find the prompt modes in which the solution passes each case, or None with no solution.

    For a visible case, no hidden case is run.
    """
    if not context.exercise.solution:
        return None
    solution = context.with_files(context.exercise.solution)
    solution.prompts = PromptHistory(is_solution=True)
    with contextlib.suppress(NotRunError):
        for kind in sorted({False, hidden}):
            judge_cases(solution, context.exercise.cases_of(hidden=kind))
    return solution.prompts.modes


def import_alone(context: CheckContext, like: Case | None = None) -> TestOutcome:
    """Import the learner's code and call nothing, to see whether it loads.

    With `like`, it gets that case's arguments, files and seed, and runs as a program if that case does.
    """
    context.start()
    case = Case(number=0, name="import", call="", returns="None")
    if like:
        call, stdin = ("", "") if like.call else (None, like.stdin)
        case = replace(case, call=call, stdin=stdin, inputs=like.inputs, args=like.args, seed=like.seed)
    return judge_cases(context, [case])[0]


def _imports_alike(case: Case, other: Case | None) -> bool:
    """Whether both cases import the code under the same conditions, so one failed import fails both."""
    if not other or case.call is None:
        return False
    return (case.inputs, case.args, case.seed) == (other.inputs, other.args, other.seed)


def _command_for(case: Case) -> dict[str, Any]:
    """What the learner's cell is told about a case. It must never hold an expected value."""
    return {
        "call": case.call,
        "setup": case.setup,
        "stdin": case.stdin.encode(),
        "args": list(case.args),
        "inputs": {name: content.encode() for name, content in case.inputs.items()},
        "seed": case.seed,
        "may_raise": bool(case.raises),
        "has_outputs": bool(case.outputs),
    }


def _run_case(learner: Supervisor, case: Case) -> None:
    learner.forget_trial()
    learner.inbox.clear()
    learner.failed_cells.clear()
    learner.run(_command_for(case))


def _judge_case(
    context: CheckContext, learner: Supervisor, case: Case, judge_prompts: JudgePrompts
) -> TestOutcome:
    """Compare what the cell did in the case that it has just run with what the case expects."""
    run = _observe(context, learner, case, judge_prompts)
    began = time.thread_time()
    mismatch = first_mismatch(case, run)
    if case.drawing:  # Comparing dense drawings can take seconds, and nothing else would bound their sum.
        context.spend(time.thread_time() - began)
    outcome = _as_shown(case, run, mismatch)
    if context.keeps_output(hidden=case.hidden, failed=bool(mismatch) and not isinstance(mismatch, Unjudged)):
        written = files.collect(learner.cell, context.job.submission.files() | _command_for(case)["inputs"])
        outcome = replace(outcome, result=replace(outcome.result, files=written))
    else:
        outcome = trimmed(outcome)
    test = replace(
        TestOutcome.of(case),
        outcome=outcome,
        import_failed=case.call is not None and not run.imported,
        seconds=context.charge(learner),
        notes=import_notes(learner.inbox),
    )
    if not mismatch:
        return test
    if isinstance(mismatch, Unjudged):
        return test.unjudged(mismatch.message)
    transcript = run.printed.transcript if case.call is None or case.stdin else None
    in_setup = bool(run.answer and run.answer.raised and run.answer.words == (IN_SETUP,))
    test = replace(test, in_setup=in_setup, printed=differences.both_ends(run.printed.own, _MAX_PRINTED))
    if mismatch.wrong_drawing and not case.hidden:
        from sandtutor.judge import drawings  # It is slow to import.

        pair = drawings.side_by_side(run.expected_drawing(), run.outcome.result.drawing or blank())
        if context.keeps_drawings(sum(map(size_of, pair))):
            return test.failed(**mismatch._asdict(), transcript=transcript, drawings=pair)
    return test.failed(**mismatch._asdict(), transcript=transcript)


def _expected_drawing(context: CheckContext, case: Case) -> Drawing:
    """What the solution draws in a case. It runs once, in a cell that holds no learner's code."""

    def draw() -> Drawing:
        solution, problem = context.with_files(context.exercise.solution), "cannot be run"
        with (
            contextlib.suppress(NotRunError),
            solution.learner_cell("cases", [f"{case.setup}\n{case.call}"]) as cell,
        ):
            cell.run(_command_for(case))
            run = _observe(solution, cell, case, lambda *_: "passed")
            drawing = run.outcome.result.drawing or blank()
            ending = Case(number=0, name="", call=case.call, raises=case.raises, exit_code=case.exit_code)
            if not first_mismatch(ending, run) and not drawing.is_cut:
                return drawing
            problem = "draws too much to compare" if drawing.is_cut else "does not run to its end"
        raise ExerciseError(
            f"{context.exercise.origin}, case {case.number}: the solution {problem}, so there is no "
            "drawing to compare with. That is a mistake in the exercise, not in the submission. Correct it."
        )

    return context.cached((Drawing, marshal.dumps(_command_for(case), 2)), draw)


def _observe(context: CheckContext, learner: Supervisor, case: Case, judge_prompts: JudgePrompts) -> CaseRun:
    """Collect what the cell printed, answered and wrote in the case that has just run."""
    answers = [report for report in learner.inbox if isinstance(report, reports.Answered)]
    outcome = context.outcome_builder.ran(learner, with_files=False, lives_on=bool(answers))
    foreign = not all(isinstance(report, _LEARNERS_REPORTS) for report in learner.inbox)
    found = learner.cell.files(files.MAX_BYTES, {}) if case.outputs else ()
    written = {name: data for name, _, data in found if name in case.outputs}
    return CaseRun(
        outcome=outcome,
        printed=CaseOutput(outcome.result.stdout, case.stdin),
        imported=reports.Imported() in learner.inbox,
        answer=answers[0] if answers else None,
        garbled=learner.reader.garbled or foreign or len(answers) > 1,
        files=_as_compared(context, case, written),
        judge_prompts=judge_prompts,
        search=functools.partial(_search, context, case.ignore_case),
        expected_drawing=functools.partial(_expected_drawing, context, case),
    )


def _as_compared(context: CheckContext, case: Case, written: _Files) -> _Files:
    """Remove Windows line endings and byte order marks that written files may have from a provided one.

    They stay if the expected text has them too.
    """
    compared = dict(written)
    for extra, plain in ((b"\r\n", b"\n"), (b"\xef\xbb\xbf", b"")):
        for name, content in compared.items():
            if not content or extra not in content or extra in case.outputs.get(name, "").encode():
                continue
            if any(extra in data and b"\0" not in data for data in context.exercise.provided.values()):
                compared[name] = content.replace(extra, plain)
    return compared


def would_pass(context: CheckContext, case: Case, behaviour: reports.Behaved) -> bool:
    """Whether the behaviour that a repair experiment recorded meets a case.

    Experiments isolate their runs less strictly than a check does, so this must never decide a grade.
    """
    error = ProgramError(behaviour.raised[0], "", None) if behaviour.raised else None
    isolation = context.backend.isolation
    result = Result(status="passed", return_code=behaviour.exit_code, error=error, isolation=isolation)
    if case.drawing:
        result = replace(result, drawing=from_json(behaviour.drawing))
    written = {name: content.encode(errors="replace") for name, content in behaviour.files.items()}
    run = CaseRun(
        outcome=Outcome(result, context.job.submission),
        printed=CaseOutput(behaviour.stdout, case.stdin),
        imported=behaviour.loaded,
        answer=reports.Answered(behaviour.words, behaviour.raised) if behaviour.loaded else None,
        garbled=False,
        files=_as_compared(context, case, written),
        judge_prompts=lambda *_: "passed",
        search=functools.partial(_search, context, case.ignore_case),
        expected_drawing=functools.partial(_expected_drawing, context, case),
        is_experiment=True,
    )
    return not first_mismatch(case, run)


def _as_shown(case: Case, run: CaseRun, mismatch: Mismatch | None) -> Outcome:
    """Prepare a case's run for the Result. An exception or exit code that the case expects is no error."""
    outcome, result = run.outcome, replace(run.outcome.result, stdout=run.printed.plain)
    if case.call is None:
        if not result.error or (result.error.type == "SystemExit" and result.return_code == case.exit_code):
            return replace(outcome, result=replace(result, error=None), raised=None, frames=())
    elif not mismatch and result.error:
        return replace(outcome, result=replace(result, error=None, return_code=0), raised=None)
    return replace(outcome, result=result)


def _search(
    context: CheckContext, ignore_case: bool, pattern: str, texts: Mapping[PromptMode, list[str]]
) -> frozenset[PromptMode]:
    """Return the prompt modes in one of whose texts the pattern is found.

    A regular expression can take exponential time, so it runs in a cell of its own, with no learner's code.
    """
    flags = int(re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    policy = replace(context.policy, checks="warn", deny_imports=())
    job = Job(submit(_SEARCH_PROGRAM), marshal.dumps([pattern, flags, *texts.values()], 4))
    with context.backend.start_cell(replace(spec.cell_spec(policy), packages=("judge",))) as cell:
        learner = Supervisor(cell, policy)
        if not learner.load(job):
            raise CellLostError("The sandbox failed before it had loaded a pattern.")
        learner.run({})
        context.charge(learner)
        code = learner.return_code or 0
        found = code if _SEARCH_DONE <= code < 2 * _SEARCH_DONE and not learner.limit else 0
        return frozenset(mode for bit, mode in enumerate(texts) if found >> bit & 1)
