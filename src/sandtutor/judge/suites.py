"""Runs an exercise's test files, and turns the reports of the tests' cell into TestOutcomes.

The pytest plug-in (guest/judge/tester/plugin.py) lists the tests, then reports the start and end of each. A
test that crashes a cell or reaches a limit fails alone: the remaining ones run in new cells.

Tests in one pair of cells may depend on each other. So a pair that was started ahead, on an idle core, is
used only if the test before its first did end the cells. It has then done just what a new pair would do.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from sandtutor import clock
from sandtutor.errors import ExerciseError
from sandtutor.execution import reports
from sandtutor.execution.outcome import Outcome
from sandtutor.execution.supervisor import TICK, Supervisor
from sandtutor.exercises import needs
from sandtutor.judge import differences
from sandtutor.judge.context import CheckContext, trimmed
from sandtutor.judge.lookahead import Lookahead
from sandtutor.judge.outcomes import (
    GARBLED,
    LISTED_FIELDS,
    TestOutcome,
    fields_of,
    how_it_ended,
    import_notes,
)
from sandtutor.judge.relay import Relay
from sandtutor.judge.suite_cells import SuiteCells
from sandtutor.sandbox.cell import CellLostError

MAX_TESTS = 5000
_MAX_PRINTED = 2000
_CANNOT_COPE = "The test could not cope with what your code gave it."
_NOT_LOADED = "The sandbox failed before it had loaded the tests."


class _RanAhead(NamedTuple):
    """What a pair of cells found that was started on the tests numbered in `waiting`, before their turn."""

    waiting: list[int]
    tests: list[TestOutcome]
    context: CheckContext
    list_may_vary: bool


class SuiteRun:
    """One run of the visible or the hidden test files.

    With `shared`, the learner's code runs in the tests' cell, whatever the exercise says. With `stubbed`, it
    does not run at all, and the tests import a mock module that has every name. `files` replace the
    exercise's files of the same names.
    """

    def __init__(
        self,
        context: CheckContext,
        *,
        hidden: bool,
        shared: bool = False,
        stubbed: bool = False,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        self._context = context
        self._hidden = hidden
        # Tracing needs the learner's code in a cell of its own, even with `shared_process`.
        shared = shared or (context.exercise.shared_process and not context.job.trace)
        self._cells = SuiteCells(context, hidden=hidden, shared=shared, files=files)
        self._ahead = Lookahead(self._run_ahead, context.pace.width)
        self._stubbed = stubbed
        self._suite = self._cells.suite
        self.list_may_vary = False  # With other code, the files might hold other tests.
        self._listed: list[TestOutcome] | None = None
        self._done: dict[int, TestOutcome] = {}
        self._left_out: set[int] = set()
        self._companions: set[int] = set()  # Visible tests that run again before the hidden ones.

    def judge(self, leave_out: Iterable[int] = ()) -> list[TestOutcome]:
        """Run the tests, and return their outcomes. Those numbered in `leave_out` are not run or returned."""
        if not self._suite.tests:
            return []
        self._left_out = {*leave_out}
        with self._ahead:
            while self._context.has_time and (self._listed is None or self._waiting()):
                self._context.pace.go_on()
                waiting = self._waiting()
                if not (waiting and self._take_from_ahead(waiting)):
                    self._run_the_rest()
                for _, test in sorted(self._done.items()):
                    self._context.pace.note(test)
        if not self._hidden:
            stopped = (test for test in self._done.values() if test.limit)
            self._context.stopped |= {test.name.rpartition(".py::")[2] for test in stopped}
        wanted = (test for test in self.counted_tests() if test.number not in self._left_out)
        return [self._done.get(test.number) or self._context.out_of_time(test) for test in wanted]

    def counted_tests(self) -> list[TestOutcome]:
        """List the tests that earn points, without those that run only to prepare for hidden ones."""
        return [test for test in self.list_tests() if test.number not in self._companions]

    def judge_one(self, test: TestOutcome, *, alone: bool = True) -> TestOutcome:
        """Run one test of an earlier run again: `alone`, or after the tests that came before it."""
        self._left_out = {*range(0 if alone else test.number, MAX_TESTS)} - {test.number}
        self._cells.traced = test if self._context.job.trace == "calls" else None
        self._run_the_rest()
        return self._done.get(test.number, replace(test, state="failed", outcome=None))

    def _waiting(self) -> dict[int, TestOutcome]:
        over = self._left_out | self._done.keys()
        return {test.number: test for test in self._listed or () if test.number not in over}

    def _run_the_rest(self) -> None:
        with self._cells.pair([*self._left_out, *self._done], stubbed=self._stubbed) as relay:
            self._follow(relay)

    def _reach(self, number: int, waiting: Iterable[int]) -> None:
        if self._context.pace.is_slow:
            self._ahead.reach(number, (one for one in waiting if one > number))

    def _run_ahead(self, first: int) -> _RanAhead:
        """Run one pair of cells from the test `first`, on another thread. It changes nothing in this run."""
        listed = self._listed or []
        other = SuiteRun(self._context.varied(), hidden=self._hidden)
        return other.resume(listed, {test.number: test for test in listed[:first]} | self._done.copy())

    def resume(self, listed: list[TestOutcome], done: dict[int, TestOutcome]) -> _RanAhead:
        """Run one pair of cells, as another run would that had listed and finished these tests."""
        self._listed, self._done = listed, done
        waiting = self._waiting()
        self._run_the_rest()
        tests = [test for number, test in done.items() if number in waiting]
        return _RanAhead([*waiting], tests, self._context, self.list_may_vary)

    def _take_from_ahead(self, waiting: dict[int, TestOutcome]) -> bool:
        """Record the outcomes from a pair that was started ahead on these very tests. False if none was."""
        self._reach(min(waiting), waiting)
        ran = self._ahead.take(min(waiting))
        if not ran or ran.waiting != [*waiting] or not (tests := self._context.merge(ran.context, ran.tests)):
            return False
        self._done |= {test.number: test for test in tests}
        self.list_may_vary |= ran.list_may_vary
        return True

    def list_tests(self) -> list[TestOutcome]:
        """List the tests. If no run has listed them yet, a cell with no learner's code does."""
        if self._listed is None and self._suite.tests:
            with self._cells.lister() as tester:
                self._listed = self._collect(_reports_of(tester), is_trusted=True)
                if self._listed is None:
                    raise self._tester_failed(tester)
        return self._listed or []

    def _collect(self, received: Iterator[reports.Report], *, is_trusted: bool) -> list[TestOutcome] | None:
        """Read the list of tests from a cell's reports. Returns None if the cell gave no usable list.

        Only a cell that no learner's code has influenced `is_trusted` to report a mistake in the exercise.
        """
        listed: list[TestOutcome] = []
        if self._listed is None:
            self._companions.clear()
        for report in received:
            match report:
                case reports.Listed() if len(listed) < MAX_TESTS:
                    about = fields_of(report, LISTED_FIELDS)
                    if not report.counts and self._listed is None:
                        self._companions.add(len(listed))
                    listed.append(TestOutcome(number=len(listed), hidden=self._hidden, **about))
                case reports.Withheld() if not self._cells.is_shared:
                    self._context.withheld.add(report)
                case reports.Listed() | reports.GaveUp() if not is_trusted:
                    return None
                case reports.Listed():
                    raise self._mistake(self._suite.tests[0], f"there may be {MAX_TESTS:,} tests at most")
                case reports.GaveUp(mistake=mistake):
                    raise mistake_error(self._context, mistake, in_hidden_test=self._hidden)
                case reports.Collected():
                    self.list_may_vary |= report.may_vary
                    return listed
        return None

    def _follow(self, relay: Relay) -> None:
        """Record the outcomes that one pair of cells reports, until the tests end or the cells fail."""
        received = relay.testers_reports()
        listed = self._collect(received, is_trusted=False)
        # The learner's values can change the list, and tests are numbered by the first cell's list. So a
        # later cell must give the same one.
        has_shifted = self._listed is not None and _outline(listed or []) != _outline(self._listed)
        if has_shifted or (not listed and (listed is None or self._cells.is_shared or self.list_may_vary)):
            self._fail_all(relay)
            return
        self._listed = listed if self._listed is None else self._listed
        tests = self._waiting()
        relay.check()
        self._cells.hold_to_limits(relay)
        cell = self._code_cell(relay)
        notes, seconds = import_notes(cell.inbox), self._charge(relay)
        on_import = self._outcome(cell, failed=True) if cell.raised else None
        if self._done:
            tests = {number: replace(test, follows_restart=True) for number, test in tests.items()}
        running, done_before, idle_since = None, len(self._done), relay.now()
        for report in received if tests else ():
            match report:
                case reports.Started(number=number) if number in tests and not running:
                    running = tests[number]
                    self._context.spend(max(relay.now() - idle_since, 0))
                    relay.begin()
                    self._reach(number, tests)
                case reports.PassedOver():
                    notes += import_notes([report])
                case reports.Ended(number=number) if (
                    number in tests and (running or tests[number]) is tests[number]
                ):
                    is_timed = bool(running)
                    test = replace(tests.pop(number), notes=notes[:100], seconds=seconds, outcome=on_import)
                    self._done[number] = test = self._ended(relay, test, report, ran=is_timed)
                    running, notes, seconds = None, (), 0
                    idle_since = relay.now() if is_timed else idle_since
                    has_limit = test.limit and test.outcome is not on_import
                    if report.needs_restart or has_limit or not tests or not self._context.has_time:
                        return
        # If the cells died between two tests, just restart them, unless this pair finished no test at all.
        if tests and (running or len(self._done) == done_before):
            test = running or tests[min(tests)]
            self._done[test.number] = self._aborted(relay, test)

    def _code_cell(self, relay: Relay) -> Supervisor:
        """Return the cell in which the learner's code was last running."""
        is_with_the_tests = self._cells.is_shared and relay.turn is relay.tester and not relay.learner.raised
        return relay.tester if is_with_the_tests else relay.learner

    def _ended(self, relay: Relay, test: TestOutcome, report: reports.Ended, *, ran: bool) -> TestOutcome:
        """Make a test's outcome from its report. `ran` is false if it failed during collection.

        What the host saw overrides the report: a test in which the learner's cell died or tampered has
        failed.
        """
        if ran:
            relay.learner.listen(0)
            relay.check()
            if relay.learner.is_over or relay.tampered or (self._cells.is_shared and relay.tester.limit):
                return self._aborted(relay, test)
            cell = self._code_cell(relay)
            if report.outcome != "failed":
                cell.raised = None
            test = replace(
                test,
                outcome=self._outcome(cell, failed=report.outcome == "failed"),
                seconds=test.seconds + self._charge(relay),
                notes=test.notes + import_notes(relay.learner.inbox),
            )
        test = replace(test, score=report.score, gradescope=report.gradescope or test.gradescope)
        if report.outcome == "unjudged":
            return test.unjudged(f"sandtutor cannot judge a test that {(report.message or '')[:200]}.")
        if report.outcome == "failed":
            return self._failed(relay, test, report)
        test = replace(test, state=report.outcome, skip_reason=report.message or "")
        return replace(test, needs_second_opinion=report.needs_second_opinion)

    def _failed(self, relay: Relay, test: TestOutcome, report: reports.Ended) -> TestOutcome:
        """Add the details of a reported failure to the test."""
        message, expected, actual, call = (
            part and relay.learner.output.scrub(relay.tester.output.scrub(part))
            for part in (report.message, report.expected, report.actual, report.call)
        )
        if test.outcome and test.error and (report.import_failed or test.limit):
            message = how_it_ended(test.outcome, importing=report.import_failed)
        test = replace(
            test,
            **fields_of(report, ("import_failed", "error_type", "missing_name", "mistake")),
            **fields_of(report, ("suspects_exercise", "suspects_bridge", "calls")),
            needs_second_opinion=self._may_be_the_bridge(relay) if test.limit else not report.is_final,
        )
        test = _with_printed(relay, test)
        return test.failed(
            message or "The test failed.",
            expected=expected,
            actual=actual,
            # A message of several lines is the author's own account of the difference.
            diff=None if "\n" in (message or "") else differences.of_values(expected, actual),
            call=call,
            transcript=report.transcript,
        )

    def _may_be_the_bridge(self, relay: Relay) -> bool:
        """Whether the bridge did enough work in this test to have caused it to reach a limit."""
        return relay.bridge_cpu >= self._context.policy.cpu_seconds / 4

    def _charge(self, relay: Relay) -> float:
        return self._context.charge(relay.learner, also_starved=relay.tester.starved)

    def _outcome(self, cell: Supervisor, *, failed: bool) -> Outcome:
        keeps_output = self._context.keeps_output(hidden=self._hidden, failed=failed)
        with_files = keeps_output and not self._cells.is_shared  # A shared cell's folder holds the tests.
        outcome = self._context.outcome_builder.ran(
            cell, with_files=with_files, lives_on=cell.return_code is None
        )
        return outcome if keeps_output else trimmed(outcome)

    def _aborted(self, relay: Relay, test: TestOutcome, *, importing: bool = False) -> TestOutcome:
        """Fail a test during which a cell died, reached a limit or tampered with the bridge."""
        cell, tester = self._code_cell(relay), relay.tester
        other = tester if cell is not tester else relay.learner
        relay.check()
        if not tester.loading:
            raise CellLostError(_NOT_LOADED)
        # A crash writes its stack to the same stream, a moment before the cell ends.
        until = clock.now() + 5 * TICK
        while relay.tampered and cell.reader.stacks and not cell.is_over and clock.now() < until:
            cell.listen(TICK)
        message, needs_second_opinion = None, False
        if not cell.is_over:
            cell.limit = other.limit if other.limit in ("cpu_limit", "wall_limit") else None
            if not cell.limit:
                message = GARBLED if relay.tampered else _CANNOT_COPE
                needs_second_opinion, cell.return_code = relay.was_out_of_turn or not relay.tampered, 1
        needs_second_opinion |= bool(cell.limit) and self._may_be_the_bridge(relay)
        cell.stop()
        outcome = self._outcome(cell, failed=True)
        test = replace(test, outcome=outcome, seconds=self._charge(relay), import_failed=importing)
        test = replace(
            test, needs_second_opinion=needs_second_opinion, calls=(relay.calls,) * bool(relay.calls)
        )
        return _with_printed(relay, test).failed(message or how_it_ended(outcome, importing=importing))

    def _fail_all(self, relay: Relay) -> None:
        """Fail every remaining test, because the cells gave no usable list of tests."""
        self.list_may_vary = True
        template = TestOutcome(name="", number=0, hidden=self._hidden, points=0, needs_second_opinion=True)
        if relay.is_healthy:
            template = template.failed("The tests could not be set up with your code.")
        else:
            if not (relay.has_crossed or self._cells.is_shared):
                # This raises, unless the cause was something that the tests read in the learner's source.
                self.list_tests()
            template = self._aborted(relay, template, importing=True)
        self.list_tests()
        seconds = template.seconds
        for number, test in self._waiting().items():
            self._done[number], seconds = replace(test.failed_like(template), seconds=seconds), 0

    def _tester_failed(self, tester: Supervisor) -> Exception:
        """Make the error for a cell that could not list the tests even with no learner's code."""
        if not tester.loading or tester.cell.return_code == -9:
            return CellLostError(_NOT_LOADED)
        if not tester.loading.fits:
            return self._mistake(self._suite.tests[0], "the exercise's files do not fit; raise --disk-mb")
        last_words = "\n".join(tester.output.finish()).strip().rpartition("\n")[2]
        why = f"it reached its {tester.limit.replace('_', ' ')}" if tester.limit else last_words[:300]
        files = ", ".join(self._suite.tests[:5])
        return self._mistake(files, f"pytest could not collect the tests ({why or 'it ended'})")

    def _mistake(self, where: str, problem: str) -> ExerciseError:
        return mistake_error(self._context, reports.Mistake(where, None, problem))


def mistake_error(
    context: CheckContext, mistake: reports.Mistake, *, in_hidden_test: bool = False
) -> ExerciseError:
    """Make the ExerciseError for a mistake in a test file.

    The mistake must come from a run with no learner's code, or the learner could write the message.
    """
    where = f"{context.exercise.name}/{mistake.where}" + (f", line {mistake.line}" if mistake.line else "")
    file = where.partition("::")[0]  # A hidden test's name is hidden too.
    if mistake.module:
        advice = needs.install_advice(mistake.module, context.backend)
        return ExerciseError(f"{file if in_hidden_test else where}: {mistake.message}. {advice}")
    if in_hidden_test and not context.for_teacher:
        return hidden_mistake_error(f"{file}: {mistake.message.partition(':')[0]}")
    return ExerciseError(
        f"{where}: {mistake.message.rstrip('.')}. "
        "That is a mistake in the exercise, not in the submission: correct the test file."
    )


def hidden_mistake_error(where: str) -> ExerciseError:
    """Make the ExerciseError for a hidden test's mistake, without details that a learner may not see."""
    return ExerciseError(
        f"{where}: a hidden test has a mistake in it, which is not the submission's. "
        "`sandtutor exercise verify` says what it is."
    )


def _with_printed(relay: Relay, test: TestOutcome) -> TestOutcome:
    """Add what was printed in the calls that the test's failure comes from, if those are known."""
    if not test.calls:
        return test
    return replace(test, printed=differences.both_ends(relay.printed_by(test.calls), _MAX_PRINTED))


def _outline(tests: list[TestOutcome]) -> list[tuple[str, float]]:
    """Reduce a list of tests to what must be equal in every run. A parameter's id may differ."""
    return [(test.name.partition("[")[0], test.points) for test in tests]


def _reports_of(tester: Supervisor) -> Iterator[reports.Report]:
    """Yield the reports of a cell that has no learner's cell beside it."""
    while tester.inbox or not tester.is_over:
        if not tester.inbox:
            tester.listen(TICK)
            tester.check_limits()
        elif not isinstance(report := tester.inbox.pop(0), reports.BridgeMessage):
            yield report
