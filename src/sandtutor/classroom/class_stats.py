"""Statistics about the whole class for the report, collected one learner at a time."""

import collections
import statistics
from collections.abc import Sequence

from msgspec import Struct

from sandtutor.classroom.rows import GradeRow, PartRow
from sandtutor.tutor.assessment import Assessment

_BANDS = 10
_MAX_EXAMPLES = 3
_MAX_NAMED = 30


class TestRate(Struct):
    """How many learners passed one test, of those who ran it."""

    name: str
    hidden: bool
    passed: int = 0
    tried: int = 0


class MistakeExample(Struct):
    """One learner's instance of a common mistake."""

    row_number: int
    line_number: int | None
    line: str
    explanation: str


class LearnerGroup(Struct):
    """The learners who share a mistake or a safety event. `row_numbers` has only the first few."""

    name: str
    detail: str = ""
    count: int = 0
    row_numbers: list[int] = []
    examples: list[MistakeExample] = []

    def add(self, row_number: int) -> None:
        self.count += 1
        self.row_numbers += [row_number][: _MAX_NAMED - len(self.row_numbers)]


class ClassStats:
    """Scores, pass rates, common mistakes and safety events.

    `shares` are the scores as fractions. `unexplained` counts the failures with no known cause.
    """

    def __init__(self) -> None:
        self.shares: list[float] = []
        self.unexplained = 0
        self.environments: set[str] = set()
        self._tests: dict[tuple[bool, str, int], TestRate] = {}
        self._mistakes: dict[str, LearnerGroup] = {}
        self._events: dict[tuple[str, str], LearnerGroup] = {}

    def add(self, row_number: int, row: GradeRow, assessments: Sequence[Assessment | None]) -> None:
        """Count a learner. `assessments` has an item for each of `row.parts`."""
        self.shares += [row.share] if row.share is not None else []
        for part, assessment in zip(row.parts, assessments, strict=True):
            if assessment:
                self._add_part(row_number, part, assessment)

    def _add_part(self, row_number: int, row: PartRow, assessment: Assessment) -> None:
        for kind in dict.fromkeys((event.type, event.detail) for event in assessment.events):
            self._events.setdefault(kind, LearnerGroup(*kind)).add(row_number)
        if assessment.environment:
            self.environments.add(assessment.environment.label)
        if row.tested is None:
            return
        seen = collections.Counter[tuple[bool, str]]()  # Several tests may have the same name.
        for test in assessment.tests:
            seen[test.hidden, test.name] += 1
            key = test.hidden, test.name, seen[test.hidden, test.name]
            rate = self._tests.get(key) or self._tests.setdefault(key, TestRate(test.name, test.hidden))
            rate.passed += test.state == "passed"
            rate.tried += test.state != "skipped"
        if assessment.result.status != "passed":
            self._add_mistake(row_number, assessment)

    def _add_mistake(self, row_number: int, assessment: Assessment) -> None:
        feedback, line = assessment.feedback, assessment.line.strip()
        if not feedback.cause:
            self.unexplained += 1
            return
        group = self._mistakes.setdefault(feedback.cause, LearnerGroup(feedback.cause))
        group.add(row_number)
        if len(group.examples) < _MAX_EXAMPLES and line not in (one.line for one in group.examples):
            explanation = feedback.explanation or feedback.headline
            group.examples.append(MistakeExample(row_number, feedback.line, line, explanation))

    @property
    def mean(self) -> float:
        return statistics.fmean(self.shares)

    @property
    def median(self) -> float:
        return statistics.median(self.shares)

    @property
    def histogram(self) -> list[tuple[str, int]]:
        """A label and a count for each band of 10%. Full marks or more have a band of their own."""
        counts = collections.Counter(int(min(max(share, 0), 1) * _BANDS + 1e-9) for share in self.shares)
        labels = [*(f"{10 * band}\u2013{10 * band + 9}" for band in range(_BANDS)), "100"]
        return [(label, counts[band]) for band, label in enumerate(labels)]

    @property
    def tests(self) -> list[TestRate]:
        return [rate for rate in self._tests.values() if rate.tried]

    @property
    def mistakes(self) -> list[LearnerGroup]:
        return sorted(self._mistakes.values(), key=lambda group: -group.count)

    @property
    def events(self) -> list[LearnerGroup]:
        return sorted(self._events.values(), key=lambda group: -group.count)
