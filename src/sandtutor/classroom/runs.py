"""Decides whether a run of `grade` continues the last one in its folder, and so may replace its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from sandtutor.classroom import result_cache
from sandtutor.classroom.grading import LearnerEntry
from sandtutor.exercises import Exercise


class GradingRun(Struct, frozen=True):
    """What one run graded. It is stored as JSON in run.sqlite, so its fields cannot be renamed.

    `place` is the exercise's path. `tests` is a digest, and `submissions` has a digest for each learner.
    """

    name: str
    title: str
    place: str
    tests: str
    submissions: dict[str, str]

    @classmethod
    def of(cls, exercise: Exercise, entries: Sequence[LearnerEntry]) -> Self:
        content = exercise.content
        submissions = {ascii((one.learner.id, one.learner.name)): one.submission for one in entries}
        place = ascii(Path(content.origin).resolve().as_posix())
        name, title = (words.encode(errors="replace").decode() for words in (content.name, content.title))
        return cls(name, title, place, result_cache.digest_of_tests(exercise), submissions)

    def continues(self, last: "GradingRun") -> bool:
        """Whether this is a rerun of `last`.

        It is if the tests and at least half of the learners are the same, or if the exercise was corrected
        and at least half of the submissions are the same. A wrong "no" only moves the old files to
        `earlier/`.
        """
        if self.tests == last.tests:
            kept = len(last.submissions.keys() & self.submissions.keys())
        elif (self.place, self.title) == (last.place, last.title):
            kept = len(last.submissions.items() & self.submissions.items())
        else:
            return False
        return 2 * kept >= len(last.submissions)
