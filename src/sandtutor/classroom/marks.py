"""Finds the teacher's marks whose submission has changed since they were given.

A new or edited mark was given for the files that the last run graded, since those are what the teacher saw.
"""

from msgspec.structs import replace

from sandtutor.classroom import learner_files, result_cache
from sandtutor.classroom.grading import LearnerEntry
from sandtutor.classroom.overrides import TOTAL
from sandtutor.classroom.result_cache import ResultCache
from sandtutor.classroom.rows import Mark
from sandtutor.exercises.assignment import Assignment


class MarkHistory:
    """Compares each learner's files with those that were marked. Nothing is stored before `save`."""

    def __init__(self, cache: ResultCache, assignment: Assignment) -> None:
        self._cache, self._assignment = cache, assignment
        self._graded: list[tuple[str, str, str]] = []
        self._marked: list[tuple[str, str, str, str]] = []

    def checked(self, entry: LearnerEntry, marks: dict[str, Mark]) -> dict[str, Mark]:
        """A learner's marks, with `is_outdated` set. Call it for learners who have none, too."""
        learner, digests, checked = ascii(entry.learner.id or entry.learner.name), self._digests(entry), {}
        self._graded += [(learner, part, digest) for part, digest in digests.items()]
        for part, mark in marks.items():
            written = ascii((mark.score, mark.comment))
            then = self._cache.files_when_marked(learner, part, written) or digests[part]
            self._marked.append((learner, part, written, then))
            checked[part] = replace(mark, is_outdated=then != digests[part])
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
        return digests | {TOTAL: result_cache.combined(sorted(set(digests.values())))}

    def save(self) -> None:
        self._cache.record_files(self._graded, self._marked)
