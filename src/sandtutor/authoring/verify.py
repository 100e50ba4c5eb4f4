"""`exercise verify`: checks an exercise by running its solution, its starter and submissions that cheat."""

import contextlib
import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from sandtutor import text
from sandtutor.authoring import cheats
from sandtutor.authoring.gaps import Gap, find_gaps
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.exercises.content import SHARED_PROCESS_COST, Content
from sandtutor.exercises.task import formulas, links, tree
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.result import Failure, Record
from sandtutor.runner import Runner
from sandtutor.tutor.causes.wording import Wording

MAX_PROBLEMS = 10
WORDS = Wording(__file__)


class ExerciseProblem(Record, frozen=True):
    """A mistake that makes the exercise unfit to hand out, with the failed test if there is one."""

    message: str
    failure: Failure | None = None


class Verification(Record, frozen=True):
    """The outcome of verifying an exercise. It may quote hidden tests, so it is for teachers only."""

    name: str
    ok: bool
    tests: int = 0
    hidden: int = 0
    starter_fails: int = 0
    problems: tuple[ExerciseProblem, ...] = ()
    warnings: tuple[str, ...] = ()
    alternatives: int = 0
    gaps: tuple[Gap, ...] = ()
    points: float | None = None


def verify(runner: Runner, exercise: Exercise, *, with_gaps: bool = False) -> Verification:
    """Check that the solution passes, twice with the same results, and that the starter does not.

    Each alternative must pass too. `with_gaps` also looks for wrong edits that the tests let through.
    """
    content = exercise.content
    if missing := [file for file in content.files if file not in content.solution][:1]:
        problem = ExerciseProblem(f"There is no solution to try. Put yours in solution/{missing[0]}.")
        return Verification(content.name, False, problems=(problem,))
    first, second = (runner.judge(exercise, content.solution, for_teacher=True) for _ in range(2))
    starter = runner.judge(exercise, content.starter, for_teacher=True).outcome.result
    need_sharing = _tests_needing_shared_process(runner, first)
    problems = [*_solution_problems(first, need_sharing), *_repeat_problems(first, second)]
    is_solved = not problems
    if is_solved:
        problems += itertools.islice(_alternative_problems(runner, exercise), MAX_PROBLEMS)
    if starter.status == "passed":
        advice = "Take the answer out of it, or add a test."
        problems.append(ExerciseProblem(f"The starter {content.files[0]} passes every test. {advice}"))
    counted = [test for test in first.tests if test.state != "skipped"]
    return Verification(
        name=content.name,
        ok=not problems,
        tests=len(counted),
        hidden=sum(test.hidden for test in counted),
        starter_fails=starter.test_results.failed,
        problems=tuple(problems),
        warnings=(*_warnings(first, second, bool(need_sharing)), *cheats.weak_tests(runner, first)),
        alternatives=len(content.alternatives),
        gaps=tuple(find_gaps(runner, first)) if with_gaps and is_solved else (),
        points=first.outcome.result.test_results.max_points,
    )


def _alternative_problems(runner: Runner, exercise: Exercise) -> Iterator[ExerciseProblem]:
    """A problem for each alternative that does not pass every test."""
    content = exercise.content
    for number, files in enumerate(content.alternatives, 1):
        check = runner.judge(exercise, dict.fromkeys(content.files, "") | files, for_teacher=True)
        if check.outcome.result.status == "passed":
            continue
        if check.outcome.result.status == "blocked":
            found = check.outcome.screening.blocking[0]
            yield ExerciseProblem(
                WORDS.say("alternative.blocked", number=number, line=found.line, name=found.detail)
            )
        elif test := next((one for one in check.tests if one.state in ("failed", "unjudged")), None):
            why = text.shorten((test.failure and test.failure.message) or test.reason, 300).rstrip(".")
            message = WORDS.say("alternative.fails", number=number, test=_label(content, test), why=why)
            yield ExerciseProblem(message, test.failure)


def _solution_problems(check: CheckOutcome, need_sharing: list[TestOutcome]) -> Iterator[ExerciseProblem]:
    """The reasons why the solution does not pass, if it does not."""
    content, outcome, result = check.context.exercise, check.outcome, check.outcome.result
    entry = f"solution/{content.files[0]}"
    failed = [test for test in check.tests if test.state in ("failed", "unjudged")]
    if result.status == "blocked":
        found = outcome.screening.blocking[0]
        fix = "Take it out of `forbid`, or do without it" if found.topic == "forbidden" else "Do without it"
        yield ExerciseProblem(
            f"solution/{found.file}, line {found.line}: `{found.detail}` is blocked. {fix}."
        )
    elif result.error and result.status == "error" and not result.test_results.passed and not need_sharing:
        place = f"{entry}, line {result.error.line}" if result.error.line else entry
        yield ExerciseProblem(
            f"{place}: it does not load ({result.error.type}: {result.error.message}). Correct it."
        )
    elif not failed and result.status != "passed":
        yield ExerciseProblem("Every test was skipped, so no submission could pass. Let one run.")
    else:
        for test in failed[:MAX_PROBLEMS]:
            yield _test_problem(content, test, needs_sharing=test in need_sharing)
        if len(failed) > MAX_PROBLEMS:
            yield ExerciseProblem(f"The solution does not pass {len(failed) - MAX_PROBLEMS} more tests.")


def _test_problem(content: Content, test: TestOutcome, *, needs_sharing: bool) -> ExerciseProblem:
    is_unjudged = test.state == "unjudged"
    why = (test.failure and test.failure.message) or test.reason
    advice = "Change the test." if is_unjudged else "Correct the test or the solution."
    if needs_sharing:
        advice = "It passes with `shared_process = true` in exercise.toml. Set that, or change the test."
    what = "gets no verdict" if is_unjudged else "fails"
    return ExerciseProblem(
        f"{_label(content, test)} {what}: {text.shorten(why, 300).rstrip('.')}. {advice}", test.failure
    )


def _tests_needing_shared_process(runner: Runner, check: CheckOutcome) -> list[TestOutcome]:
    """The tests that the solution passes only with `shared_process`, unless that would break another."""
    content = check.context.exercise
    in_files = [test for test in check.tests if not test.case and test.state != "skipped"]
    if content.shared_process or all(test.state == "passed" for test in in_files):
        return []
    with contextlib.suppress(UsageError):
        shared = Exercise(replace(content, cases=(), shared_process=True))
        tests = runner.judge(shared, content.solution, for_teacher=True).tests
        passing = {(test.hidden, test.name) for test in tests if test.state == "passed"}
        if all((test.hidden, test.name) in passing for test in in_files if test.state == "passed"):
            # A file that cannot be collected counts as one test, whose name is not among those that pass.
            all_pass = all(test.state in ("passed", "skipped") for test in tests)
            unpassed = (test for test in in_files if test.state != "passed")
            return [test for test in unpassed if all_pass or (test.hidden, test.name) in passing]
    return []


def _repeat_problems(first: CheckOutcome, second: CheckOutcome) -> Iterator[ExerciseProblem]:
    """A problem if two checks of the solution have different results."""
    one, other = ([(test.name, test.state) for test in check.tests] for check in (first, second))
    if one != other:
        names = sorted({name for name, _ in {*one} ^ {*other}})
        yield ExerciseProblem(
            f"Two runs of the solution differ in {text.some(names)}. A grade must repeat: "
            "do not depend on the time, or on randomness that `random.seed` does not set."
        )


def _warnings(first: CheckOutcome, second: CheckOutcome, suggests_sharing: bool) -> Iterator[str]:
    content = first.context.exercise
    if suggests_sharing or (content.shared_process and content.has_test_files):
        yield SHARED_PROCESS_COST
    if not content.task.strip():
        yield "There is no task for the learner to read. Write it in README.md."
    task = links.resolve(content)
    yield from dict.fromkeys(task.problems)
    for tex in (str(node.children[0]) for node in tree.elements(task.nodes) if node.tag == "math"):
        if unpaired := formulas.unpaired(tex):
            yield WORDS.say("task.formula", formula=text.shorten(" ".join(tex.split()), 60), signs=unpaired)
    yield from dict.fromkeys(note for test in first.tests for note in test.notes)
    pairs = zip(first.tests, second.tests, strict=False)
    if changed := [test.name for test, again in pairs if _printed(test) != _printed(again)]:
        yield f"The solution printed something else on its second run, in {text.some(changed)}."


def _printed(test: TestOutcome) -> str | None:
    return test.outcome.result.stdout if test.outcome else None


def _label(content: Content, test: TestOutcome) -> str:
    """Where the teacher finds a test: its case number in the manifest, or its pytest id."""
    if test.case:
        return f"{content.origin.rpartition('/')[2]}, case {test.case.number}"
    files = (content.hidden if test.hidden else content.visible).tests
    return test.name if test.name.startswith(files) else f"{files[0]}::{test.name}"
