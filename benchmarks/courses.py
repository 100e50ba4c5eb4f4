"""Compares each test's verdict with that of the course's own tool. Exits with 1 if a target is missed.

It checks the course's real answers, and small mutations of them. "Here" is sandtutor's judge; "there" is
plain pytest, doctest or gradescope_utils, with tests and answer together in one cell. The courses:

  helsinki     a clone of github.com/marekzelinka/mooc-programming-25, parts 1 to 12
  cs61a        hws/ of github.com/PKUFlyingPig/CS61A
  gradescope   python/src of github.com/gradescope/autograder_samples
  folders      any folders with pytest or unittest files beside answers

An exercise whose answer or tests import a networking module is left out. A right answer is one that passes
in full there. Nothing of a course runs outside the sandbox, so in the baseline an in-process stand-in serves
`subprocess.Popen`, and the work folder stands for Gradescope's /autograder/submission.
"""

import argparse
import contextlib
import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import course_layouts
from baseline import Baseline, OutcomeBuilder, Step
from course_layouts import Assignment, Files
from measure import Table
from mutations import mutants

from sandtutor import ExerciseError, Policy, Runner, UsageError
from sandtutor.judge.outcomes import TestOutcome

COURSES = {
    "helsinki": course_layouts.helsinki,
    "cs61a": course_layouts.cs61a,
    "gradescope": course_layouts.gradescope,
    "folders": course_layouts.folders,
}
REAL, SHARED, MUTANTS = "real answers", "with shared_process", "mutants"
ALIKE, UNJUDGED, NO_VERDICT = "alike", "unjudged", "no verdict there"
FALSE_PASS, FALSE_FAIL = "pass here and fail there", "fail here and pass there"
ONE_SIDED = "skipped or missing on one side"
DISAGREEMENTS = (FALSE_PASS, FALSE_FAIL, ONE_SIDED)


class Pair(NamedTuple):
    """One test's outcome in our judge (`here`) and in the course's tool (`there`). None if missing."""

    name: str
    here: TestOutcome | None
    there: Step | None

    @property
    def kind(self) -> str:
        here, there = (side.state if side else "missing" for side in (self.here, self.there))
        if here == "unjudged":
            return UNJUDGED
        if here == there or (here, there) == ("passed", "slow"):
            return ALIKE
        if there in ("unknown", "slow"):
            return NO_VERDICT
        return {("passed", "failed"): FALSE_PASS, ("failed", "passed"): FALSE_FAIL}.get(
            (here, there), ONE_SIDED
        )

    def describe(self) -> str:
        lines = [f"  {self.kind}: {self.name}"]
        if self.here:
            why = self.here.reason or (self.here.failure and self.here.failure.message) or ""
            lines.append(f"    here {self.here.state}: {one_line(why)}")
        if self.there:
            lines.append(f"    there {self.there.state}: {one_line(self.there.message)}")
        return "\n".join(line.removesuffix(": ") for line in lines)


@dataclass
class Trial:
    """One answer or mutant, judged on both sides. `refusal` says why the judge ran none of its tests.

    For a mutant, `is_right` is about the answer that it was made from.
    """

    group: str
    title: str
    is_right: bool
    pairs: list[Pair] = field(default_factory=list)
    full_marks: bool = False
    cut_short: bool = False
    blocked: bool = False
    refusal: str = ""

    def findings(self) -> list[str]:
        """Return a description of each disagreement, for the verbose report."""
        found = [pair.describe() for pair in self.pairs if pair.kind not in (ALIKE, NO_VERDICT)]
        if not found and self.is_right and self.group != MUTANTS and not self.full_marks:
            found = ["  every verdict is alike, and it does not get full marks"]
        return [f"  {self.refusal}"] if self.refusal else found


def one_line(text: str) -> str:
    return textwrap.shorten(text, 400)


def pair_up(tests: Sequence[TestOutcome], verdicts: OutcomeBuilder) -> Iterator[Pair]:
    """Match our tests with the baseline's tests, by name.

    Our names have no file part in a suite of one file. Where a file did not load, one side may know its
    tests and the other only the file.
    """
    unmatched = dict(verdicts.tests)
    full_names = {name.partition("::")[2]: name for name in unmatched} | {name: name for name in unmatched}
    whole_files = {test.name: test for test in tests if test.name.endswith(".py") and "::" not in test.name}
    for test in tests:
        file = test.name.partition("::")[0]
        if there := unmatched.pop(full_names.get(test.name, ""), None):
            yield Pair(test.name, test, there)
        elif file in whole_files and any(name.startswith(f"{file}::") for name in unmatched):
            continue
        elif unloaded := [
            step for name, step in verdicts.unloaded.items() if name in ("", file) or not file.endswith(".py")
        ]:
            yield Pair(test.name, test, unloaded[0])
        else:
            yield Pair(test.name, test, Step("test", test.name, "unknown") if verdicts.cut_short else None)
    for name, there in unmatched.items():
        yield Pair(name, whole_files.get(name.partition("::")[0]), there)


class Comparison:
    """Judges answers on both sides, and writes the verbose report."""

    def __init__(self, runner: Runner, baseline: Baseline, options: argparse.Namespace) -> None:
        self._runner, self._baseline, self._options = runner, baseline, options

    def trials(self, assignment: Assignment) -> list[Trial]:
        """Judge the real answer, with and without shared_process, and its mutants if it passes any test."""
        name, answer = assignment.name, assignment.answer
        verdicts = self._baseline.verdicts(assignment, answer)
        trials = [
            self._judge(group, f"{name}, {group}", assignment, answer, verdicts) for group in (REAL, SHARED)
        ]
        count = self._options.mutants if verdicts.any_passed() else 0
        for number, mutant in enumerate(mutants(answer, count, f"{self._options.seed} {name}"), 1):
            theirs = self._baseline.verdicts(assignment, mutant.files)
            trials.append(
                self._judge(
                    MUTANTS, f"{name}, mutant {number}: {mutant.change}", assignment, mutant.files, theirs
                )
            )
            trials[-1].is_right = trials[0].is_right
            if self._options.save and trials[-1].findings():
                save(
                    self._options.save / name / str(number),
                    assignment.provided | assignment.tests | mutant.files,
                )
        if self._options.verbose:
            problem = verdicts.first_problem()
            lines = [f"{name} is not a right answer. {one_line(problem)}"] if problem else []
            lines += ["\n".join([trial.title, *found]) for trial in trials if (found := trial.findings())]
            print("".join(f"{line}\n" for line in lines), end="", flush=True)
        return trials

    def has_same_score(self, assignment: Assignment) -> bool:
        """Whether the answer gets Gradescope's score, out of the same total."""
        theirs = self._baseline.verdicts(assignment, assignment.answer).score
        try:
            tests = self._runner.judge(assignment.exercise(), assignment.answer).tests
        except (ExerciseError, UsageError) as error:
            print(f"{assignment.name}: {error}")
            return False
        ours = sum(test.earned for test in tests), sum(test.points for test in tests)
        print(f"{assignment.name}: {ours[0]:g} of {ours[1]:g} here, {theirs[0]:g} of {theirs[1]:g} there")
        for test in tests if self._options.verbose else ():
            why = test.reason or (test.failure and test.failure.message) or ""
            print(
                f"  {test.name}: {test.state}, {test.earned:g} of {test.points:g}. {one_line(why)}".rstrip()
            )
        return all(map(math.isclose, ours, theirs))

    def _judge(
        self, group: str, title: str, assignment: Assignment, answer: Files, verdicts: OutcomeBuilder
    ) -> Trial:
        trial = Trial(group, title, is_right=not verdicts.first_problem(), cut_short=verdicts.cut_short)
        settings: dict[str, object] = {"shared_process": group == SHARED}
        if verdicts.cut_short and assignment.tool == "pytest":
            # The tests after a hang have no verdict to compare, so do not wait for each of them to time out.
            needed = 6 * self._options.cpu_seconds + 5 * sum(test.seconds for test in verdicts.tests.values())
            settings["limits"] = {"total_seconds": min(needed, self._runner.policy.total_seconds)}
        try:
            check = self._runner.judge(assignment.exercise(**settings), answer)
        except (ExerciseError, UsageError) as error:
            trial.refusal = f"refused: {one_line(str(error))}"
            return trial
        result = check.outcome.result
        if result.status == "blocked":
            trial.blocked, trial.refusal = (
                True,
                f"blocked: {[event.detail for event in result.safety_events]}",
            )
        else:
            trial.pairs = list(pair_up(check.tests, verdicts))
            trial.full_marks = (
                result.status == "passed" and result.test_results.points == result.test_results.max_points
            )
        return trial


def save(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def report_full_marks(table: Table, trials: list[Trial], *, has_targets: bool) -> None:
    real = [trial for trial in trials if trial.group == REAL]
    right = sum(trial.is_right for trial in real)
    table.row("right answers", f"{right} of {len(real)}; {len(real) - right} are not", "some", met=right > 0)
    for group, how, share in ((REAL, "by default", 0.95), (SHARED, SHARED, 1)):
        full = sum(trial.full_marks for trial in trials if trial.group == group and trial.is_right)
        target = ("all" if share == 1 else f"at least {share:.0%}") if has_targets else ""
        figure = f"{full} of {right}, {full / max(right, 1):.1%}"
        table.row(f"  with full marks {how}", figure, target, met=not target or full >= share * right)


def report_tests(table: Table, group: str, trials: list[Trial], *, allow_unjudged: bool) -> None:
    kinds = Counter(pair.kind for trial in trials for pair in trial.pairs)
    print()
    table.row(group, f"{len(trials)}, with {kinds.total()} tests")
    failing = sum(
        pair.kind == ALIKE and pair.there.state == "failed" for trial in trials for pair in trial.pairs
    )
    table.row(f"  {ALIKE}", f"{kinds[ALIKE]}, of which {failing} fail")
    for kind in (*DISAGREEMENTS, UNJUDGED, NO_VERDICT):
        answers = sum(any(pair.kind == kind for pair in trial.pairs) for trial in trials)
        target = "0" if kind in DISAGREEMENTS or (kind == UNJUDGED and not allow_unjudged) else ""
        figure = f"{kinds[kind]}, in {answers} answers" if answers else "0"
        table.row(f"  {kind}", figure, target, met=not (target and answers))
    table.row("  answers that hang or crash there", str(sum(trial.cut_short for trial in trials)))
    table.row("  answers that the static checks block", str(sum(trial.blocked for trial in trials)))
    refused = [trial for trial in trials if trial.refusal and not trial.blocked]
    # An exercise is sound if its real answer is right, so an error that a mutant provokes counts too.
    wrongly = sum(trial.is_right for trial in refused)
    table.row(
        "  answers that the judge refuses",
        f"{len(refused)}, {wrongly} in sound exercises",
        "0 in sound exercises",
        met=not wrongly,
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("course", choices=COURSES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only exercises whose name contains one of these")
    parser.add_argument("--mutants", type=int, default=3, metavar="N", help="for each answer; 3 by default")
    parser.add_argument("--seed", type=int, default=0, help="chooses the mutants")
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    parser.add_argument(
        "--cpu-seconds", type=float, default=Policy().cpu_seconds, help="the limit for a test"
    )
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the baseline's verdicts here")
    parser.add_argument(
        "--save",
        type=Path,
        metavar="DIR",
        help="write each mutant that -v would print to DIR/EXERCISE/NUMBER, with its tests",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="print each disagreement and unjudged test"
    )
    return parser.parse_intermixed_args()


def main() -> None:
    options = parse_options()
    warnings.filterwarnings("ignore", module="<unknown>")  # What the parser has to say about the answers.
    found = COURSES[options.course](options.folder.resolve())
    chosen = [one for one in found if not options.names or any(name in one.name for name in options.names)]
    assignments = [one for one in chosen if not one.needs_network()]
    if not assignments:
        raise SystemExit(f"{options.folder} has no such exercises that run without the network.")
    with (
        Runner(Policy(cpu_seconds=options.cpu_seconds)) as runner,
        contextlib.closing(Baseline(options.cpu_seconds, options.cache)) as baseline,
        ThreadPoolExecutor(options.threads) as pool,
    ):
        table, comparison = Table(runner.run("").isolation.layers), Comparison(runner, baseline, options)
        if options.course == "gradescope":
            alike = sum(map(comparison.has_same_score, assignments))
            figure = f"{alike} of {len(assignments)}"
            table.row("answers with Gradescope's score", figure, "all", met=alike == len(assignments))
            table.finish()
        trials = [trial for some in pool.map(comparison.trials, assignments) for trial in some]
    table.row("exercises left out for the network", str(len(chosen) - len(assignments)))
    report_full_marks(table, trials, has_targets=options.course == "helsinki")
    for group in (REAL, SHARED, MUTANTS):
        if some := [trial for trial in trials if trial.group == group]:
            report_tests(table, group, some, allow_unjudged=options.course != "cs61a" or group == MUTANTS)
    table.finish()


if __name__ == "__main__":
    main()
