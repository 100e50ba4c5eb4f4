"""Statistics about the whole class for the report, collected one learner at a time."""

import collections
import statistics
from collections.abc import Mapping, Sequence

from msgspec import Struct

from sandtutor.classroom.report.wrong_answers import WrongAnswers
from sandtutor.classroom.rows import GradeRow, PartRow
from sandtutor.tutor.assessment import Assessment


class TestRate(Struct):
    """How many learners ran one test, and the rows of those who did not pass it."""

    number: int
    name: str
    hidden: bool
    tried: int = 0
    failed_rows: list[int] = []

    @property
    def passed(self) -> int:
        return self.tried - len(self.failed_rows)


class EventGroup(Struct):
    """The learners who share safety events of one type."""

    type: str
    details: list[str]
    row_numbers: list[int]


class PartStats:
    """The pass rates, wrong answers and safety events of one part."""

    def __init__(self) -> None:
        self.wrong_answers = WrongAnswers()
        self._tests: dict[tuple[bool, str, int], TestRate] = {}
        self._events: dict[tuple[str, str], list[int]] = collections.defaultdict(list)

    def add(self, row_number: int, row: PartRow, assessment: Assessment, sources: Mapping[str, str]) -> None:
        for kind in dict.fromkeys((event.type, event.detail) for event in assessment.events):
            self._events[kind].append(row_number)
        if row.tested is None:
            return
        numbers, seen = [], collections.Counter[tuple[bool, str]]()  # Several tests may have the same name.
        for test in assessment.tests:
            seen[test.hidden, test.name] += 1
            key = test.hidden, test.name, seen[test.hidden, test.name]
            rate = self._tests.setdefault(key, TestRate(len(self._tests), test.name, test.hidden))
            rate.tried += test.state != "skipped"
            rate.failed_rows += [row_number] * (test.state == "failed")
            numbers.append(rate.number)
        if assessment.has_failed_test:
            self.wrong_answers.add(row_number, assessment, numbers, sources)

    @property
    def tests(self) -> list[TestRate]:
        return [rate for rate in self._tests.values() if rate.tried]

    @property
    def events(self) -> list[EventGroup]:
        """The events, commonest first. Those of one type with the same learners are listed together."""
        groups: dict[tuple[str, tuple[int, ...]], EventGroup] = {}
        for (kind, detail), rows in self._events.items():
            groups.setdefault((kind, tuple(rows)), EventGroup(kind, [], rows)).details.append(detail)
        return sorted(groups.values(), key=lambda group: -len(group.row_numbers))


class ClassStats:
    """`shares` are the totals as fractions, and `parts` has the statistics of each part by its name."""

    def __init__(self) -> None:
        self.shares: list[float] = []
        self.environments: set[str] = set()
        self.parts: dict[str, PartStats] = collections.defaultdict(PartStats)

    def add(
        self,
        row_number: int,
        row: GradeRow,
        assessments: Sequence[Assessment | None],
        sources: Sequence[Mapping[str, str]],
    ) -> None:
        """Count a learner. `assessments` and `sources` have an item for each of `row.parts`."""
        self.shares += [row.share] if row.share is not None else []
        for part, assessment, files in zip(row.parts, assessments, sources, strict=True):
            if assessment:
                self.parts[part.name].add(row_number, part, assessment, files)
                self.environments.update([assessment.environment.label] if assessment.environment else [])

    @property
    def mean(self) -> float:
        return statistics.fmean(self.shares)

    @property
    def median(self) -> float:
        return statistics.median(self.shares)
