"""Finds the teacher's marks whose submission or maximum has changed since they were given.

A new or edited mark was given for the files that the last run graded, since those are what the teacher saw.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from sandtutor.classroom import learner_files
from sandtutor.classroom.grading import LearnerEntry
from sandtutor.classroom.overrides import TOTAL
from sandtutor.classroom.result_cache import ResultCache
from sandtutor.classroom.rows import Mark
from sandtutor.exercises.assignment import Assignment


class MarkHistory:
    """Compares each learner's files with those that were marked. Nothing is stored before `save`."""

    def __init__(self, cache: ResultCache, assignment: Assignment, worth: Mapping[str, float]) -> None:
        self._cache, self._assignment, self._worth = cache, assignment, worth
        self._graded: list[tuple[str, str, str, float]] = []
        self._marked: list[tuple[str, str, str, str, float]] = []

    def checked(self, entry: LearnerEntry, marks: dict[str, Mark]) -> dict[str, Mark]:
        """A learner's marks, with what has changed since. Call it for learners who have none, too."""
        learner, digests, checked = entry.learner, self._digests(entry), {}
        # The id in a download may differ from the gradebook's, which is all that a missing learner has.
        listed = [learner.listed_as[0][0]] if len(learner.listed_as) == 1 else []
        ids = [*map(ascii, dict.fromkeys([*listed, learner.id or learner.name]))]
        self._graded += [(one, part, digests[part], self._worth[part]) for one in ids for part in digests]
        for part, mark in marks.items():
            written, now = ascii((mark.score, mark.comment)), (digests[part], self._worth[part])
            found = (self._cache.files_when_marked(one, part, written) for one in ids)
            digest, worth = next(filter(None, found), now)
            self._marked += [(one, part, written, digest, worth) for one in ids]
            is_rescaled = mark.score is not None and worth != self._worth[part]
            checked[part] = replace(
                mark, is_outdated=digest != digests[part], old_max=worth if is_rescaled else None
            )
        return checked

    def _digests(self, entry: LearnerEntry) -> dict[str, str]:
        """A digest of the files of each part and of the total. A part with none has all the learner's."""
        digests, everything = {}, ""
        for part in self._assignment.parts:
            tested = entry.parts.get(part.name)
            if tested and (tested.submission or (tested.failure and tested.failure.kind == "omitted")):
                digests[part.name] = tested.submission or "omitted"
            else:
                digests[part.name] = everything = everything or learner_files.digest(entry.learner.members)
        return digests | {TOTAL: " ".join(sorted(set(digests.values())))}

    def save(self, *, forgets: bool) -> None:
        """Store what was graded and marked. If it `forgets`, marks that were not seen again are dropped."""
        self._cache.record_files(self._graded, self._marked, forgets=forgets)
