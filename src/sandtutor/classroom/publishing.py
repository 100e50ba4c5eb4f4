"""Writes the output files of a grading run from its cache, with one learner's assessments in memory."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from sandtutor import text
from sandtutor.classroom import (
    feedback_files,
    learner_files,
    out_folder,
    overrides,
    pictures,
    report,
    rows,
    scoring,
)
from sandtutor.classroom.feedback_files import GradedPart
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.grading import GradingFailure, LearnerEntry, PartEntry
from sandtutor.classroom.marks import MarkHistory
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.classroom.overrides import TOTAL, Marks
from sandtutor.classroom.report import LearnerView, PartView
from sandtutor.classroom.report.class_stats import ClassStats
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.rows import GradeRow, Mark
from sandtutor.exercises.assignment import Assignment
from sandtutor.tutor.assessment import Assessment

if TYPE_CHECKING:
    import jinja2

_MISSING = GradingFailure("missing", "No submission was found.")
_WITHHELD = f"There is no {out_folder.GRADEBOOK} to upload until the solution passes."


class GradingSummary(NamedTuple):
    """What `grade` reports at the end. `reused` counts the learners that an earlier run had graded.

    `is_complete` is false if a fault in sandtutor or the exercise left a row unscored, or withheld the
    gradebook.
    """

    rows: list[GradeRow]
    stats: ClassStats
    reused: int
    is_complete: bool
    gradebook: Gradebook | None
    warnings: list[str]


def absent_entry(learner: Learner, assignment: Assignment) -> LearnerEntry:
    """The entry of a learner who is in the class, and handed in nothing."""
    names = (part.name for part, _ in assignment.tested_parts)
    return LearnerEntry(learner, {name: PartEntry(learner, name, failure=_MISSING) for name in names})


class Publisher:
    """Writes one run's files.

    `worth` has the points of each part and of the total, and `max_points` those of each part's tests.
    """

    def __init__(
        self,
        out: OutFolder,
        assignment: Assignment,
        worth: Mapping[str, float],
        max_points: Mapping[str, float],
        hints: int,
        templates: "jinja2.Environment",
    ) -> None:
        self._out, self._assignment, self._max_points, self._hints = out, assignment, max_points, hints
        self._rows: list[GradeRow] = []
        self._worth, self._templates = worth, templates
        self._stats = ClassStats()
        self._sheet_notes: dict[int, str] = {}
        self._unjudged = 0
        self._has_fault = False

    def publish(
        self,
        entries: list[LearnerEntry],
        marks: Marks,
        book: Gradebook | None,
        warnings: list[str],
        *,
        is_trusted: bool,
    ) -> GradingSummary:
        """Write the feedback files, grades.csv, the sheet to upload and the report.

        Unless the grades are trusted, no sheet is written, and that of an earlier run is removed.
        """
        out, assignment = self._out, self._assignment
        history = MarkHistory(out.cache, assignment, self._worth)
        for place, entry in enumerate(entries):
            self._add_learner(entry, history.checked(entry, marks.get(place, {})))
        warnings = [*warnings, *self._warnings()]
        is_withheld = bool(book) and not is_trusted
        if is_withheld:
            book, warnings = None, [*warnings, _WITHHELD]
            # So that an old sheet is removed as outdated, even if the cache has no record of it.
            out.cache.record_written(out_folder.GRADEBOOK, "")
        if book:
            self._fill(book)
            warnings += book.warnings()
        columns = [part.name for part in assignment.parts if not assignment.is_one_exercise]
        out.write(out_folder.GRADES, [rows.as_csv(self._rows, columns)])
        if book:
            out.write(out_folder.GRADEBOOK, [book.as_bytes()])
        out.write(out_folder.REPORT, self._report(entries, warnings))
        history.save(forgets=(out.path / out_folder.OVERRIDES).exists())
        out.create(
            out_folder.OVERRIDES, overrides.template(self._rows, [one.learner for one in entries], assignment)
        )
        out.remove_outdated()
        if out.set_aside:
            kept = text.some([str(out.path / name) for name in out.set_aside], "; ")
            advice = f"Marks in {out_folder.OVERRIDES} are used in every run."
            warnings.append(f"What had been edited by hand is kept as {kept}. {advice}")
        reused, is_complete = sum(map(_is_reused, entries)), not (self._has_fault or is_withheld)
        return GradingSummary(self._rows, self._stats, reused, is_complete, book, warnings)

    def _outcome(self, entry: PartEntry) -> Assessment | GradingFailure:
        return entry.failure or self._out.cache.assessment(entry.key)

    def _sources(self, entry: PartEntry | None) -> dict[str, str]:
        return self._out.cache.sources(entry.key) if entry and not entry.failure else {}

    def _add_learner(self, entry: LearnerEntry, marks: dict[str, Mark]) -> None:
        """Add a learner's row, count them in the statistics, and write their feedback file."""
        learner, parts = entry.learner, []
        for part in self._assignment.parts:
            tested = entry.parts.get(part.name)
            outcome = self._outcome(tested) if tested else _MISSING if entry.is_absent else None
            part_row = scoring.part_row(part, outcome, self._max_points[part.name], marks.get(part.name))
            parts.append(GradedPart(part, part_row, outcome, tested.notes if tested else ()))
        notes = [note for one in parts for note in one.notes]
        row = scoring.grade_row(learner, [one.row for one in parts], notes, marks.get(TOTAL))
        open_outcomes = [one.outcome for one in parts if one.row.score is None and row.score is None]
        self._unjudged += any(isinstance(one, Assessment) and one.unjudged for one in open_outcomes)
        failures = {one.kind for one in open_outcomes if isinstance(one, GradingFailure)}
        self._has_fault |= not failures.isdisjoint(("internal", "exercise"))
        sources = [self._sources(entry.parts.get(one.part.name)) for one in parts]
        self._stats.add(len(self._rows), row, [one.assessment for one in parts], sources)
        own_name = learner.name if learner.id == learner.name else f"{learner.name}_{learner.id}"
        row.feedback = self._out.feedback_name(f"{learner.prefix}feedback" if learner.prefix else own_name)
        blocks = feedback_files.for_learner(self._assignment, row, parts, learner.notes, self._hints)
        blocks += pictures.write_beside(self._out, row.feedback, parts)
        self._out.write(row.feedback, [feedback_files.joined(blocks).encode()])
        self._rows.append(row)

    def _warnings(self) -> Iterator[str]:
        """Warn of unjudged tests, and of marks that need a second look."""
        if count := self._unjudged:
            yield (
                f"{count:,} submission{'s have' if count > 1 else ' has'} a test that could not be judged, "
                "and so no score. The code may be right, or may have forged a pass: read it, and give the "
                f"points in {out_folder.OVERRIDES}."
            )
        marked = [(row.label, row.mark, row.max_score) for row in self._rows if row.mark]
        marked += [
            (f"{row.label}, {part.name}", part.mark, part.max_score)
            for row in self._rows
            for part in row.parts
            if part.mark
        ]
        if outdated := [name for name, mark, _ in marked if mark.is_outdated]:
            yield (
                f"These submissions have changed since you marked them: {text.some(outdated, '; ')}. Your "
                f"marks still count. Look again, and edit or remove their rows in {out_folder.OVERRIDES}."
            )
        if rescaled := [name for name, mark, _ in marked if mark.old_max is not None]:
            yield (
                f"The maximum has changed since you marked {text.some(rescaled, '; ')}. Your marks count as "
                f"they are written. Edit their rows in {out_folder.OVERRIDES}."
            )
        if extra := [name for name, mark, most in marked if (mark.score or 0) > most]:
            yield f"You gave more than full marks to {text.some(extra, '; ')}."

    def _fill(self, book: Gradebook) -> None:
        """Enter the scores in the gradebook, and add what it says about each to that row's note."""
        for number, row in enumerate(self._rows):
            if row.status != "missing":
                self._sheet_notes[number] = rows.one_line(book.fill(number, row))
                row.note = f"{row.note} {self._sheet_notes[number]}".strip()

    def _view(self, number: int, entry: LearnerEntry) -> LearnerView:
        """Read what the report shows of one learner."""
        parts, row, learner = [], self._rows[number], entry.learner
        for part, part_row in zip(self._assignment.parts, row.parts, strict=True):
            tested = entry.parts.get(part.name)
            outcome, said = self._outcome(tested) if tested else None, []
            if tested:
                said = [scoring.part_row(part, outcome, self._max_points[part.name]).note, *tested.notes]
            assessment = outcome if isinstance(outcome, Assessment) else None
            parts.append(PartView(part, part_row, assessment, self._sources(tested), [*filter(None, said)]))
        notes = [*filter(None, [learner.review_reason, *learner.notes, self._sheet_notes.get(number)])]
        is_open = row.is_in_doubt or any(one.row.tested is None or not one.assessment for one in parts)
        return LearnerView(row, parts, learner_files.for_display(learner.members) if is_open else {}, notes)

    def _report(self, entries: list[LearnerEntry], warnings: list[str]) -> Iterator[bytes]:
        return report.render(
            self._templates,
            assignment=self._assignment,
            rows=self._rows,
            stats=self._stats,
            learners=(self._view(number, entry) for number, entry in enumerate(entries)),
            warnings=warnings,
            searched=self._hints > 0,
        )


def _is_reused(entry: LearnerEntry) -> bool:
    """Whether something of a learner's was tested, and all of that by an earlier run."""
    tested = [one for one in entry.parts.values() if not one.failure]
    return bool(tested) and not any(one.is_new for one in entry.parts.values())
