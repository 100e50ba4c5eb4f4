"""`sandtutor check`: test a submission against an exercise, and print the score and the feedback."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from sandtutor import storage, text
from sandtutor.cli import files, model_settings, settings
from sandtutor.cli.display import bullet, paragraph, sign, styled, verbatim, verdict, width
from sandtutor.cli.review import cause, explanation, print_review_json, review_options, show_model_replies
from sandtutor.cli.trace_table import table
from sandtutor.errors import UsageError
from sandtutor.execution import pictures
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise, course
from sandtutor.exercises.folder import COURSE, is_assignment
from sandtutor.judge import CheckOutcome
from sandtutor.progress import Key, Progress
from sandtutor.result import Failure, Result, TestResults
from sandtutor.runner import Runner
from sandtutor.sandbox.names import BackendName
from sandtutor.submission import NOTEBOOK, Submission, submit
from sandtutor.tutor import Review, pipeline
from sandtutor.tutor.causes.wording import all_passed_headline
from sandtutor.tutor.feedback import EarlyFeedback, quotes_all
from sandtutor.tutor.request import ReviewRequest

_MAX_LISTED = 12
_MAX_LINES = 16


@click.command(cls=model_settings.AskCommand)
@click.argument("exercise")
@click.argument("submission", type=settings.PATH, required=False)
@settings.path_option("--gradescope", "FILE", "Write Gradescope's results.json to this path.")
@settings.path_option("--out", "DIR", "If a turtle drawing is wrong, save it and the expected one here.")
@review_options
def check(
    exercise: str,
    submission: Path | None,
    include: tuple[Path, ...],
    gradescope: Path | None,
    out: Path | None,
    hints: int | None,
    trace: bool,
    as_json: bool,
    ask: tuple[str, ...],
    backend: BackendName,
    **options: Any,
) -> None:
    """Test a program against an exercise.

    EXERCISE is a folder, or a built-in name such as leap-year. SUBMISSION is a file, a notebook or a folder.
    Without it, the exercise's files are taken from the current folder, or else from EXERCISE's.

    EXERCISE may also be an assignment's folder. Each part is then tested alone, and SUBMISSION may be a zip.
    """
    model = model_settings.pop_model(options, ask, as_json=as_json)
    policy = settings.policy(options)
    if is_assignment(Path(exercise)):
        from sandtutor.cli import check_assignment  # It is slow to import.
        from sandtutor.exercises import assignment

        output = check_assignment.Output(hints, trace, as_json, out, gradescope, model, ask)
        check_assignment.run(assignment.load(exercise), submission, include, policy, backend, output)
    task = Exercise.load(exercise)
    path = submission or _find_submission(exercise, task)
    if gradescope and not include and (path.is_dir() or path.is_file()):
        code, notes = _read_upload(path, task, gradescope)
    else:
        code, notes = submit(path, include, task.files), ()

    if out:
        files.make_folder(out)

    def show_and_save(result: Result) -> None:
        if not as_json:
            show_score(result)
        _save_progress(task, code.sources, result)

    request = ReviewRequest(policy, Job(code), task, "file" if gradescope else "terminal", always_trace=trace)
    early = EarlyReport()
    with Runner(policy, backend, keep_warm=False) as runner:
        review, checked = pipeline.review(
            runner, request, show_and_save, on_early=None if as_json else early.show
        )
    if gradescope and checked:
        _write_gradescope(gradescope, checked, review, notes, hints or 0)
    drawings = save_drawings(review, out)
    if as_json:
        print_review_json(review, hints, model, ask, trace=trace)
    else:
        show_feedback(review, drawings, hints or 0, early, trace=trace)
        show_model_replies(review, model, ask, err=False)
    sys.exit(0 if review.result.status == "passed" else 1)


def _find_submission(named: str, exercise: Exercise) -> Path:
    """The folder that holds the exercise's entry point: the current one, or else the exercise's own."""
    for folder in (Path(), Path(named)):
        entry = folder / exercise.files[0]
        if os.path.lexists(entry) or os.path.lexists(entry.with_suffix(NOTEBOOK)):
            return folder
    raise UsageError(
        f"There is no {exercise.files[0]} here. Name your file or its folder after the exercise."
    )


def _read_upload(path: Path, exercise: Exercise, results: Path) -> tuple[Submission, tuple[str, ...]]:
    """Select the files of a Gradescope upload as `grade` would, with notes on the choices made.

    If no file is clearly the answer, write the reason to `results`, which Gradescope needs, and exit.
    """
    from sandtutor.classroom import gradescope, learner_files

    try:
        return gradescope.select_files(path, exercise)
    except learner_files.SelectionError as error:
        gradescope.write_refusal(results, str(error))
        click.echo(verdict(str(error), good=False), err=True)
        sys.exit(1)


def _write_gradescope(
    results: Path, check: CheckOutcome, review: Review, notes: Sequence[str], hints: int
) -> None:
    from sandtutor.classroom import gradescope
    from sandtutor.tutor.assessment import assessment

    gradescope.write(results, assessment(check, review, searched=True), notes, hints)


def _save_progress(exercise: Exercise, sources: dict[str, str], result: Result) -> None:
    """Record an attempt at a built-in exercise. If that fails, print a warning and carry on."""
    if Path(exercise.content.origin).parent.parent == COURSE:
        try:
            with contextlib.closing(Progress(storage.progress_file())) as progress:
                progress.record(Key(course.BUILT_IN, exercise.name), sources, result)
        except storage.StorageError as error:
            click.echo(paragraph(f"This attempt is not in your progress. {error}", first="! "), err=True)


def _has_score(result: Result) -> bool:
    """Whether the code got far enough for a score to mean anything."""
    return result.status != "blocked" and (result.status != "error" or result.test_results.passed > 0)


class EarlyReport:
    """Prints the feedback on a first timeout, and remembers its cause so that that is not printed twice."""

    def __init__(self) -> None:
        self._cause: list[str] | None = None

    def show(self, early: EarlyFeedback) -> None:
        self._cause, headline = cause(early.feedback, early.code), early.feedback.headline
        named = headline if early.test in headline else f"{early.test}: {headline}"
        blocks = [verdict(named, good=False), *self._cause]
        click.echo("\n\n".join([*blocks, styled("  The other tests are still running…", "cyan")]) + "\n")

    def has_told(self, review: Review) -> bool:
        """Whether the review's line and explanation are the ones that were printed."""
        return self._cause == cause(review.feedback, review.evidence.code)


def show_score(result: Result, *, with_points: bool = True) -> None:
    """Print the score and the list of tests, which are known before the cause of a failure is."""
    tests, passed = result.test_results, result.status == "passed"
    if not _has_score(result):
        return
    score = all_passed_headline(tests.passed) if passed else _score_line(tests, with_points)
    blocks = [verdict(score, good=None if tests.is_undecided else passed), _list_tests(tests), *_notes(tests)]
    click.echo("\n\n".join(filter(None, blocks)))


def save_drawings(review: Review, out: Path | None) -> list[str]:
    """Save the two drawings of the failure that the feedback is about. Returns the blocks that say so."""
    failure = review.evidence.test and review.evidence.test.failure
    if not failure or not failure.expected_drawing or not failure.actual_drawing:
        return []
    pair = {"expected": failure.expected_drawing, "yours": failure.actual_drawing}
    saved = {}
    if out:
        files.make_folder(out)
        saved = files.save([pictures.as_file(one, f"{name}.svg") for name, one in pair.items()], out)
    lines = [_labelled(name, drawing.description) for name, drawing in pair.items()]
    ends = [paragraph(f"{name}: {outcome}") for name, outcome in saved.items()]
    notes = map(bullet, failure.actual_drawing.notes)
    return ["\n".join([*lines, *notes]), "\n".join(ends) or "  To see both drawings, add --out FOLDER."]


def show_feedback(
    review: Review, drawings: list[str], hints: int, early: EarlyReport, *, trace: bool
) -> None:
    """Print what went wrong in the first failed test, with the trace and hints that were asked for."""
    headline, test = review.feedback.headline, review.evidence.test
    blocks, after_score = [], _has_score(review.result)
    if not after_score:
        blocks += [verdict(headline, good=False), *_notes(review.result.test_results)]
    elif review.result.status != "passed":
        blocks += [paragraph(headline), *(details(test.failure, headline=headline) if test else [])]
        blocks += drawings
        if test and "\n" in test.setup.strip():
            blocks.append(_quoted("The test first does this:", test.setup.strip()))
        if test and test.printed.strip() and not test.failure.transcript:
            blocks.append(_quoted("Your code printed:", test.printed))
    if trace:
        passes = () if test or not review.evidence.trace else review.result.test_results.passes or ()
        blocks += [
            *(paragraph(f"The steps of {name}, which passed:") for name in passes[:1]),
            table(review.evidence),
        ]
    offers_trace = bool(not trace and review.evidence.trace and review.feedback.counterexample)
    blocks += explanation(review, hints, offers_trace=offers_trace, with_cause=not early.has_told(review))
    if blocks:
        click.echo("\n" * after_score + "\n\n".join(blocks))


def _notes(tests: TestResults) -> list[str]:
    return [bullet(note) for note in tests.notes or ()]


def _score_line(tests: TestResults, with_points: bool) -> str:
    """Such as "6 of 8 tests passed". Points are added only if they differ from those counts."""
    total, unjudged = tests.total, len(tests.unjudged or ())
    line = f"{tests.passed} of {total} test{'s' * (total != 1)} passed"
    if with_points and (tests.points, tests.max_points) != (tests.passed, total):
        line += f", for {tests.points:g} of {tests.max_points:g} points{' so far' if unjudged else ''}"
    return f"{line}, and {unjudged} could not be judged" if unjudged else line


def _list_tests(tests: TestResults) -> str:
    """A line for each test. Long lists are shortened, and hidden tests are only counted."""
    passes, failures = tests.passes or (), [failure.name for failure in tests.failures if not failure.hidden]
    rows = [_test_line(name, good=True) for name in passes]
    if len(passes) + len(failures) > _MAX_LISTED and len(passes) > 1:
        rows = [_test_line(f"{len(passes)} tests", good=True)] if failures else []
    rows += _first_tests(failures, good=False)
    for count, good in ((tests.passed - len(passes), True), (tests.failed - len(failures), False)):
        if count:
            rows.append(_test_line(f"{count} hidden test{'s' * (count > 1)}", good=good))
    rows += _first_tests([f"not judged: {name}" for name in tests.unjudged or ()], good=None)
    if tests.skipped:
        rows.append(f"  - {tests.skipped} skipped by the exercise")
    return "\n".join(rows)


def _first_tests(names: list[str], *, good: bool | None) -> list[str]:
    """A line for each of the first few tests, and one that counts the rest."""
    if len(names) > _MAX_LISTED:
        names = [*names[:_MAX_LISTED], f"and {len(names) - _MAX_LISTED} more"]
    return [_test_line(name, good=good) for name in names]


def _test_line(name: str, *, good: bool | None) -> str:
    return f"  {sign(good)} {text.shorten(text.printable(' '.join(name.split())), max(width() - 4, 20))}"


def details(failure: Failure, *, headline: str) -> list[str]:
    """Blocks of text with the parts of a failure that `headline` does not already show."""
    compared = {"expected": failure.expected, "yours": failure.actual} if not failure.diff else {}
    values = {label: value for label, value in {"call": failure.call, **compared}.items() if value}
    is_in_headline = quotes_all(headline, *values.values())
    blocks = [] if is_in_headline else ["\n".join(_labelled(*pair) for pair in values.items())]
    # From a line that starts with `assert`, the message is pytest's breakdown, in the test's own variables.
    first, _, rest = (failure.message or "").partition("\nassert ")[0].partition("\n")
    if rest.strip() and first == headline and not failure.diff:
        blocks.append(_quoted("The test adds:", rest.strip("\n")))
    if failure.diff:
        colours = {"-": "green", "+": "red"}
        lines = [
            styled(f"    {text.printable(line)}", colours.get(line[:1])) for line in failure.diff.split("\n")
        ]
        blocks.append("\n".join(["  With - for what was expected, and + for yours:", *lines]))
    if failure.transcript:
        blocks.append(_quoted("What was on the screen:", failure.transcript))
    return blocks


def _labelled(label: str, value: str) -> str:
    """A value beside its label, with further lines aligned below the first."""
    margin = " " * 14
    if "\n" not in value:
        return paragraph(value, margin, f"    {label:10}")
    lines = [margin + text.printable(line) for line in value.split("\n")[:_MAX_LINES]]
    return f"    {label:10}" + "\n".join(lines).removeprefix(margin)


def _quoted(title: str, output: str) -> str:
    """Output under a title. If it is long, its middle is left out."""
    lines = output.rstrip("\n").split("\n")
    if len(lines) > _MAX_LINES:
        lines = [*lines[: _MAX_LINES // 2], "…", *lines[-_MAX_LINES // 2 :]]
    return "\n".join([f"  {title}", *(verbatim(line, "    │ ") for line in lines)])
