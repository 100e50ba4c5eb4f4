"""What the class as a whole did, gathered one learner at a time."""

import collections
import statistics

from msgspec import Struct

from sandtutor.classroom.rows import Row
from sandtutor.tutor.assessment import Assessment

_BANDS = 10
_MAX_EXAMPLES = 3
_MAX_NAMED = 30


class TestRate(Struct):
    name: str
    hidden: bool
    passed: int = 0
    tried: int = 0


class Example(Struct):
    number: int
    line_number: int | None
    line: str
    explanation: str


class Group(Struct):
    """Those who share a mistake or a safety event. `learners` are places in the roster, and the first few."""

    name: str
    detail: str = ""
    count: int = 0
    learners: list[int] = []
    examples: list[Example] = []

    def add(self, number: int) -> None:
        self.count += 1
        self.learners += [number][: _MAX_NAMED - len(self.learners)]


class Tally:
    def __init__(self) -> None:
        self.shares: list[float] = []
        self.unexplained = 0
        self.unjudged = 0
        self.environments: set[str] = set()
        self._tests: dict[tuple[bool, str, int], TestRate] = {}
        self._mistakes: dict[str, Group] = {}
        self._events: dict[tuple[str, str], Group] = {}

    def add(self, number: int, row: Row, assessment: Assessment) -> None:
        for kind in dict.fromkeys((event.type, event.detail) for event in assessment.events):
            self._events.setdefault(kind, Group(*kind)).add(number)
        if assessment.environment:
            self.environments.add(assessment.environment.label)
        self.unjudged += bool(assessment.unjudged)
        if row.share is None:
            return
        self.shares.append(row.share)
        seen: dict[tuple[bool, str], int] = collections.defaultdict(int)
        for test in assessment.tests:
            seen[test.hidden, test.name] += 1
            key = test.hidden, test.name, seen[test.hidden, test.name]
            rate = self._tests.get(key) or self._tests.setdefault(key, TestRate(test.name, test.hidden))
            rate.passed += test.state == "passed"
            rate.tried += test.state != "skipped"
        if row.status != "passed":
            self._add_mistake(number, assessment)

    def _add_mistake(self, number: int, assessment: Assessment) -> None:
        feedback, line = assessment.feedback, assessment.line.strip()
        if not feedback.cause:
            self.unexplained += 1
            return
        group = self._mistakes.setdefault(feedback.cause, Group(feedback.cause))
        group.add(number)
        if len(group.examples) < _MAX_EXAMPLES and line not in (one.line for one in group.examples):
            group.examples.append(
                Example(number, feedback.line, line, feedback.explanation or feedback.headline)
            )

    @property
    def mean(self) -> float:
        return statistics.fmean(self.shares)

    @property
    def median(self) -> float:
        return statistics.median(self.shares)

    @property
    def spread(self) -> list[tuple[str, int]]:
        """Full marks have a band of their own, with any score above them."""
        counts = collections.Counter(int(min(max(share, 0), 1) * _BANDS + 1e-9) for share in self.shares)
        labels = [*(f"{10 * band}\u2013{10 * band + 9}" for band in range(_BANDS)), "100"]
        return [(label, counts[band]) for band, label in enumerate(labels)]

    @property
    def tests(self) -> list[TestRate]:
        return [rate for rate in self._tests.values() if rate.tried]

    @property
    def mistakes(self) -> list[Group]:
        return sorted(self._mistakes.values(), key=lambda group: -group.count)

    @property
    def events(self) -> list[Group]:
        return sorted(self._events.values(), key=lambda group: -group.count)
