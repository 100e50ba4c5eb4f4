"""Decides whether a run of `grade` continues the last one in its folder, and so may replace its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from sandtutor.classroom import result_cache
from sandtutor.classroom.grading import LearnerEntry
from sandtutor.exercises.assignment import Assignment


class GradingRun(Struct, frozen=True):
    """What one run graded. It is stored as JSON in run.sqlite, so its fields cannot be renamed.

    `place` is the exercise's or assignment's path. `tests` has a digest for each part, with spaces between,
    and `submissions` has the same for each learner.
    """

    name: str
    title: str
    place: str
    tests: str
    submissions: dict[str, str]

    @classmethod
    def of(cls, assignment: Assignment, entries: Sequence[LearnerEntry]) -> Self:
        exercises = [exercise for _, exercise in assignment.tested_parts]
        submissions = {
            ascii((learner.id, learner.name)): " ".join(sorted(one.submission for one in parts.values()))
            for learner, parts in (entry for entry in entries if not entry.is_absent)
        }
        origin = Path(exercises[0].content.origin) if assignment.is_one_exercise else assignment.folder
        name, title = (
            words.encode(errors="replace").decode() for words in (assignment.name, assignment.title)
        )
        tests = " ".join(sorted(map(result_cache.digest_of_tests, exercises)))
        return cls(name, title, ascii(origin.resolve().as_posix()), tests, submissions)

    def is_same_work(self, last: "GradingRun") -> bool:
        """Whether the teacher's marks for `last` can be meant for this run.

        They can if most of its parts have the same tests, or half of its learners have some file unchanged.
        The folder and the title say nothing, since they may be used week after week.
        """
        old_tests = last.tests.split()
        kept = sum(
            not {*digests.split()}.isdisjoint(self.submissions.get(learner, "").split())
            for learner, digests in last.submissions.items()
        )
        return 2 * sum(one in self.tests for one in old_tests) > len(old_tests) or 2 * kept >= len(
            last.submissions
        )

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
