"""`sandtutor check` for an assignment: a section for each part, and then one total."""

import collections
import functools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import click

from sandtutor import text
from sandtutor.classroom import checking, gradescope, own_files
from sandtutor.classroom.checking import CheckedPart, PartChecker
from sandtutor.classroom.file_selection import NotHandedInError, SelectedFiles
from sandtutor.classroom.part_files import Selection
from sandtutor.classroom.rows import number
from sandtutor.cli import check, files
from sandtutor.cli.display import bullet, heading, paragraph, print_json, sign, verdict
from sandtutor.cli.review import review_as_json, show_model_replies
from sandtutor.errors import UsageError
from sandtutor.exercises import needs
from sandtutor.exercises.assignment import Assignment, Part
from sandtutor.policy import Policy
from sandtutor.runner import Runner
from sandtutor.sandbox.names import BackendName
from sandtutor.tutor.model import Model

_REMARKS = {
    "by_hand": "marked by your teacher",
    "missing": "not handed in",
    "unclear": "not tested",
    "not_checked": "not tested",
    "blocked": "blocked",
}


class Output(NamedTuple):
    """The options of `check` that say what to show and to write."""

    hints: int | None
    trace: bool
    as_json: bool
    out: Path | None
    gradescope: Path | None
    model: Model | None
    questions: Sequence[str]


def run(
    assignment: Assignment,
    path: Path | None,
    include: Sequence[Path],
    policy: Policy,
    backend: BackendName,
    output: Output,
) -> NoReturn:
    """Check every part, report as `output` asks, and exit."""
    for _, exercise in assignment.tested_parts:
        needs.policy_for(exercise.content, policy)
    selected = own_files.select(assignment, path, include)
    if not output.gradescope:
        _check_has_an_answer(selected, path)
    if output.out:
        files.make_folder(output.out)
    counts = collections.Counter(
        note for one in selected.values() if isinstance(one, SelectedFiles) for note in one.notes
    )
    shared_notes = [note for note in counts if counts[note] > 1]
    if not output.as_json:
        click.echo("\n\n".join([paragraph(assignment.title, ""), *map(bullet, shared_notes)]))
    with Runner(policy, backend, keep_warm=False) as runner:
        checker = PartChecker(runner, "file" if output.gradescope else "terminal", output.trace)
        parts = [
            _check_part(checker, place, part, selected.get(part.name), shared_notes, output)
            for place, part in enumerate(assignment.parts, 1)
        ]
    errors = [one for one in parts if one.error]
    if output.gradescope and not errors:
        gradescope.write_parts(output.gradescope, parts, output.hints or 0)
    is_passed = all(one.status in ("passed", "by_hand") for one in parts)
    tested = (one for one in parts if one.review)
    discussed = min(tested, key=lambda one: one.status == "passed", default=None)
    if output.as_json:
        print_json(_as_json(assignment, parts, discussed, output))
    else:
        click.echo(f"\n{heading('Total')}\n\n{_list_parts(parts)}\n\n{_total_line(parts, is_passed)}")
        if output.model and discussed and discussed.review and (output.questions or not is_passed):
            click.echo(f"\n{heading(f'About {discussed.graded.part.title}')}")
            show_model_replies(discussed.review, output.model, output.questions, err=False)
    if errors:
        names = text.some([one.graded.part.name for one in errors])
        raise UsageError(
            f"{names} could not be tested.{' No results were written.' * bool(output.gradescope)}"
        )
    sys.exit(0 if is_passed else 1)


def _check_has_an_answer(selected: Mapping[str, Selection], path: Path | None) -> None:
    """Refuse a submission that cannot be read at all, or that has nothing for any part."""
    errors = [one for one in selected.values() if isinstance(one, Exception)]
    reasons = dict.fromkeys(map(str, errors))
    if len(errors) < len(selected):
        return
    if all(isinstance(one, NotHandedInError) for one in errors):
        advice = "" if path else " Name your files' folder after the assignment."
        raise UsageError(
            f"No part has an answer {f'in {path}' if path else 'here'}. {' '.join(reasons)}{advice}"
        )
    if len(reasons) == 1:
        raise errors[0]


def _check_part(
    checker: PartChecker,
    place: int,
    part: Part,
    selection: Selection | None,
    shared_notes: Sequence[str],
    output: Output,
) -> CheckedPart:
    """Check one part, and print its section as the results come."""
    is_shown = bool(part.exercise) and not output.as_json
    if is_shown:
        notes = selection.notes if isinstance(selection, SelectedFiles) else ()
        own_notes = [bullet(note) for note in notes if note not in shared_notes]
        click.echo("\n\n".join([f"\n{heading(f'Part {place}: {part.title}')}", *own_notes]) + "\n")
    show_score = functools.partial(check.show_score, with_points=part.points is None)
    early = check.EarlyReport()
    checked = (
        checker.check(part, selection, show_score, early.show) if is_shown else checker.check(part, selection)
    )
    if checked.review:
        drawings = check.save_drawings(checked.review, output.out and output.out / part.name)
        if is_shown:
            check.show_feedback(checked.review, drawings, output.hints or 0, early, trace=output.trace)
    elif is_shown and checked.reason:
        click.echo(verdict(checked.reason, good=False if checked.status == "missing" else None))
    return checked


def _list_parts(parts: Sequence[CheckedPart]) -> str:
    """A line for each part, with its points."""
    titles = [text.printable(one.graded.part.title) for one in parts]
    lines = []
    for title, one in zip(titles, parts, strict=True):
        row = one.graded.row
        is_open = row.told is None
        score = f"{'?' if is_open else number(row.told)} of {number(row.max_score)}"
        if one.error and one.graded.part.points is None:  # Only its tests could say what it is worth.
            score = "?"
        remark = _REMARKS.get(one.status, "your teacher must look at it" * is_open)
        about = ", ".join(filter(None, [score, remark]))
        good = None if is_open else one.status == "passed"
        lines.append(f"  {sign(good)} {title:{max(map(len, titles))}}  {about}")
    return "\n".join(lines)


def _total_line(parts: Sequence[CheckedPart], is_passed: bool) -> str:
    total = checking.total(parts)
    score = f"{number(total.so_far)} of {number(total.max_points)} point{'s' * (total.max_points != 1)}"
    if total.points is not None:
        return verdict(f"{score}.", good=is_passed)
    if any(one.error and one.graded.part.points is None for one in parts):
        score = f"{number(total.so_far)} point{'s' * (total.so_far != 1)}"
    names = [one.graded.part.title for one in parts if one.graded.row.told is None]
    opening = "Every test passed. " * is_passed
    words = f"{opening}{score} so far, without {text.some(names)}."
    return verdict(words, good=True if is_passed else None)


def _as_json(
    assignment: Assignment, parts: Sequence[CheckedPart], discussed: CheckedPart | None, output: Output
) -> dict[str, object]:
    """The object of --json. The model, if there is one, is asked about the part that is `discussed`."""
    listed = []
    for one in parts:
        part, row, _, notes = one.graded
        model = output.model if one is discussed else None
        result = one.review and review_as_json(
            one.review, output.hints, model, output.questions, trace=output.trace
        )
        listed.append(
            {
                "name": part.name,
                "title": part.title,
                "status": one.status,
                "points": row.told,
                "max_points": row.max_score,
                "reason": one.reason,
                "notes": list(notes),
                "result": result,
            }
        )
    total = checking.total(parts)
    return {
        "title": assignment.title,
        "points": total.points,
        "points_so_far": total.so_far,
        "max_points": total.max_points,
        "parts": listed,
    }
