"""Writes a run's files from its ledger, with one assessment in memory at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from sandtutor import text
from sandtutor.classroom import feedback_files, out_folder, report, rows
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.grading import GradingFailure, LearnerEntry
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.classroom.tally import Tally
from sandtutor.tutor.assessment import Assessment

_MISSING = GradingFailure("missing", "No submission was found.")
_WITHHELD = f"There is no {out_folder.GRADEBOOK} to upload until the solution passes."
_UNDECIDED = "Your teacher will decide whether this score counts."


class Summary(NamedTuple):
    """`reused` were graded by an earlier run. After a fault of ours or the exercise's, it is not whole."""

    rows: list[rows.Row]
    tally: Tally
    reused: int
    is_whole: bool
    gradebook: Gradebook | None
    warnings: list[str]


class Publisher:
    """`most` is the exercise's points, for rows that have no Result to say so."""

    def __init__(self, out: OutFolder, title: str, most: float, hints: int) -> None:
        self._out, self._title, self._most, self._hints = out, title, most, hints
        self._rows: list[rows.Row] = []
        self._tally = Tally()

    def publish(
        self, entries: list[LearnerEntry], book: Gradebook | None, warnings: list[str], *, is_trusted: bool
    ) -> Summary:
        """Grades that are not to be trusted get no sheet to upload, and an earlier run's is removed."""
        out = self._out
        entries = [
            *entries,
            *(LearnerEntry(learner, setback=_MISSING) for learner in (book.absent if book else ())),
        ]
        for entry in entries:
            self._add(entry)
        warnings = [*warnings, *self._about_unjudged()]
        is_withheld = bool(book) and not is_trusted
        if is_withheld:
            book, warnings = None, [*warnings, _WITHHELD]
            # So that it counts as outdated, even if this ledger did not write it.
            out.ledger.note_written(out_folder.GRADEBOOK, "")
        if book:
            self._fill(book)
            warnings = [*warnings, *book.warnings()]
        out.write(out_folder.GRADES, [rows.as_csv(self._rows)])
        if book:
            out.write(out_folder.GRADEBOOK, [book.as_bytes()])
        out.write(out_folder.REPORT, self._report(entries, warnings))
        out.remove_outdated()
        if out.set_aside:
            kept = _some([str(out.path / name) for name in out.set_aside])
            warnings = [*warnings, f"What had been edited by hand is kept as {kept}."]
        reused = sum(not entry.setback and not entry.is_new for entry in entries)
        is_whole = not any(entry.setback and entry.setback.kind in ("ours", "exercise") for entry in entries)
        return Summary(self._rows, self._tally, reused, is_whole and not is_withheld, book, warnings)

    def _assessment(self, entry: LearnerEntry) -> Assessment | None:
        return None if entry.setback else self._out.ledger.assessment(entry.key)

    def _add(self, entry: LearnerEntry) -> None:
        learner, found = entry.learner, self._assessment(entry)
        row = rows.row_of(entry, found, self._most)
        blocks = feedback_files.of_a_setback(entry.setback) if entry.setback else []
        if found:
            self._tally.add(len(self._rows), row, found)
            blocks = feedback_files.of_a_result(
                found.result, found.feedback, found.line, entry.notes, self._hints
            )
            blocks = [_UNDECIDED] * bool(learner.doubt) + blocks
        plain = learner.name if learner.id == learner.name else f"{learner.name}_{learner.id}"
        row.feedback = self._out.feedback_name(f"{learner.prefix}feedback" if learner.prefix else plain)
        self._out.write(
            row.feedback,
            [feedback_files.joined([f"{self._title}: feedback for {row.student}", *blocks]).encode()],
        )
        self._rows.append(row)

    def _about_unjudged(self) -> list[str]:
        if not (count := self._tally.unjudged):
            return []
        return [
            f"{count:,} submission{'s have' if count > 1 else ' has'} a test that could not be judged, and "
            "so no score. The code may be right, or may have forged a pass: read it, and give the points "
            "yourself."
        ]

    def _fill(self, book: Gradebook) -> None:
        for number, row in enumerate(self._rows):
            if row.status != "missing":
                row.note = f"{row.note} {rows.one_line(book.fill(number, row))}".strip()

    def _report(self, entries: list[LearnerEntry], warnings: list[str]) -> Iterator[bytes]:
        submissions = (
            (row, self._assessment(entry), {} if entry.setback else self._out.ledger.sources(entry.key))
            for row, entry in zip(self._rows, entries, strict=True)
        )
        return report.render(
            title=self._title,
            rows=self._rows,
            unscored=[number for number, row in enumerate(self._rows) if row.score is None],
            tally=self._tally,
            submissions=submissions,
            warnings=warnings,
            searched=self._hints > 0,
        )


def _some(names: list[str]) -> str:
    return text.some(names, "; ")
