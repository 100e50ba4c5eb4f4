"""Writes the output files of a grading run from its cache, with one assessment in memory at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from sandtutor import text
from sandtutor.classroom import feedback_files, out_folder, report, rows
from sandtutor.classroom.class_stats import ClassStats
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.grading import GradingFailure, LearnerEntry
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.tutor.assessment import Assessment

_MISSING = GradingFailure("missing", "No submission was found.")
_WITHHELD = f"There is no {out_folder.GRADEBOOK} to upload until the solution passes."
_UNDECIDED = "Your teacher will decide whether this score counts."


class GradingSummary(NamedTuple):
    """What `grade` reports at the end. `reused` counts the learners that an earlier run had graded.

    `is_complete` is false if a fault in sandtutor or the exercise left a row unscored, or withheld the
    gradebook.
    """

    rows: list[rows.GradeRow]
    stats: ClassStats
    reused: int
    is_complete: bool
    gradebook: Gradebook | None
    warnings: list[str]


class Publisher:
    """Writes one run's files. `max_points` is the exercise's, for the rows that have no Result."""

    def __init__(self, out: OutFolder, title: str, max_points: float, hints: int) -> None:
        self._out, self._title, self._max_points, self._hints = out, title, max_points, hints
        self._rows: list[rows.GradeRow] = []
        self._stats = ClassStats()

    def publish(
        self, entries: list[LearnerEntry], book: Gradebook | None, warnings: list[str], *, is_trusted: bool
    ) -> GradingSummary:
        """Write the feedback files, grades.csv, the sheet to upload and the report.

        Unless the grades are trusted, no sheet is written, and that of an earlier run is removed.
        """
        out = self._out
        if book:
            entries = entries + [LearnerEntry(learner, failure=_MISSING) for learner in book.absent]
        for entry in entries:
            self._add_learner(entry)
        warnings = [*warnings, *self._unjudged_warnings()]
        is_withheld = bool(book) and not is_trusted
        if is_withheld:
            book, warnings = None, [*warnings, _WITHHELD]
            # So that an old sheet is removed as outdated, even if the cache has no record of it.
            out.cache.record_written(out_folder.GRADEBOOK, "")
        if book:
            self._fill(book)
            warnings += book.warnings()
        out.write(out_folder.GRADES, [rows.as_csv(self._rows)])
        if book:
            out.write(out_folder.GRADEBOOK, [book.as_bytes()])
        out.write(out_folder.REPORT, self._report(entries, warnings))
        out.remove_outdated()
        if out.set_aside:
            kept = text.some([str(out.path / name) for name in out.set_aside], "; ")
            warnings.append(f"What had been edited by hand is kept as {kept}.")
        reused = sum(not entry.failure and not entry.is_new for entry in entries)
        has_fault = any(entry.failure and entry.failure.kind in ("internal", "exercise") for entry in entries)
        return GradingSummary(self._rows, self._stats, reused, not (has_fault or is_withheld), book, warnings)

    def _assessment(self, entry: LearnerEntry) -> Assessment | None:
        return None if entry.failure else self._out.cache.assessment(entry.key)

    def _add_learner(self, entry: LearnerEntry) -> None:
        """Add a learner's row, count them in the statistics, and write their feedback file."""
        learner, assessment = entry.learner, self._assessment(entry)
        row = rows.make_row(entry, assessment, self._max_points)
        blocks = feedback_files.for_failure(entry.failure) if entry.failure else []
        if assessment:
            self._stats.add(len(self._rows), row, assessment)
            blocks = [_UNDECIDED] if learner.review_reason else []
            blocks += feedback_files.for_assessment(assessment, entry.notes, self._hints)
        own_name = learner.name if learner.id == learner.name else f"{learner.name}_{learner.id}"
        row.feedback = self._out.feedback_name(f"{learner.prefix}feedback" if learner.prefix else own_name)
        heading = f"{self._title}: feedback for {row.student}"
        self._out.write(row.feedback, [feedback_files.joined([heading, *blocks]).encode()])
        self._rows.append(row)

    def _unjudged_warnings(self) -> list[str]:
        if not (count := self._stats.unjudged):
            return []
        return [
            f"{count:,} submission{'s have' if count > 1 else ' has'} a test that could not be judged, and "
            "so no score. The code may be right, or may have forged a pass: read it, and give the points "
            "yourself."
        ]

    def _fill(self, book: Gradebook) -> None:
        """Enter the scores in the gradebook, and add what it says about each to that row's note."""
        for number, row in enumerate(self._rows):
            if row.status != "missing":
                row.note = f"{row.note} {rows.one_line(book.fill(number, row))}".strip()

    def _report(self, entries: list[LearnerEntry], warnings: list[str]) -> Iterator[bytes]:
        submissions = (
            (row, self._assessment(entry), {} if entry.failure else self._out.cache.sources(entry.key))
            for row, entry in zip(self._rows, entries, strict=True)
        )
        return report.render(
            title=self._title,
            rows=self._rows,
            unscored=[number for number, row in enumerate(self._rows) if row.score is None],
            stats=self._stats,
            submissions=submissions,
            warnings=warnings,
            searched=self._hints > 0,
        )
