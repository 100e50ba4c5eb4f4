"""Reads what is graded from a class's folder: each learner's last check of each part, up to a deadline.

A check's files are exactly those that the page tested, so none has to be looked for. Nothing is written.
"""

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.class_folder import ClassFolder, Person
from sandtutor.classroom import served
from sandtutor.classroom.archives import Member, UnreadableError
from sandtutor.classroom.file_selection import SelectedFiles
from sandtutor.classroom.grading import LearnerEntry, PartEntry
from sandtutor.classroom.learner_files import SelectionError
from sandtutor.classroom.part_files import AbsentError, OmittedPartError, Selection
from sandtutor.classroom.result_cache import ResultCache
from sandtutor.classroom.roster import Learner, Roster
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise, course, submission_for
from sandtutor.exercises.assignment import Assignment
from sandtutor.exercises.folder import COURSE
from sandtutor.progress import OWN_COURSE, Key, StorageError, Version, drafts
from sandtutor.progress.read_only import ReadOnlyProgress

_UNREADABLE = "The saved work cannot be read."


class _Check(NamedTuple):
    """One check in a learner's saved work."""

    file: Path
    key: Key
    version: Version

    def contents(self) -> dict[str, str | bytes]:
        with contextlib.closing(ReadOnlyProgress(self.file)) as progress:
            return drafts.contents(progress.files_of(self.key, self.version.id) or [])


# The checks, for each exercise of which a learner has saved anything.
_Work = dict[Key, list[_Check]]


def read(path: Path, assignment: Assignment, deadline: datetime | None, courses: Sequence[str]) -> Roster:
    """Every learner of the class, with or without work. `courses` are those that --course names."""
    with contextlib.closing(ClassFolder(path)) as folder:
        files = {person: folder.work_file(person) for person in folder.learners()}
    names = {exercise.name for _, exercise in assignment.tested_parts}
    saved: dict[Person, _Work] = {}
    warnings = []
    for person, file in files.items():
        try:
            saved[person] = _saved_work(file, names)
        except StorageError as error:
            warnings.append(f"{person.name}: {error}")
    try:
        keys, doubts = _keys(assignment, list(saved.values()), courses)
    except UsageError as error:
        raise UsageError(" ".join([f"{path}: {error}", *warnings[:1]])) from None
    if not courses:
        _check_was_served(path, assignment, keys)
    reader = _Reader(assignment, keys, deadline)
    learners = [reader.learner(person, saved.get(person)) for person in files]
    if deadline and deadline > datetime.now(UTC):
        warnings.append("The deadline has not passed yet, so learners can still change what counts.")
    return Roster("class", learners, [], [*doubts, *warnings])


def _check_was_served(path: Path, assignment: Assignment, keys: Mapping[str, set[Key]]) -> None:
    with contextlib.closing(ClassFolder(path)) as folder:
        for part, exercise in assignment.tested_parts:
            for key in keys[part.name]:
                if served.is_another(folder, key, exercise):
                    raise UsageError(
                        f"{path}: the {part.name} that was served had another folder, task, tests and "
                        f"solution. To grade those checks with this one anyway, add --course {key.course}."
                    )


def changed_results(entries: Sequence[LearnerEntry], cache: ResultCache) -> list[str]:
    """A warning if any tests went differently now than the learner saw on the page."""

    def differs(seen: Version, entry: PartEntry) -> bool:
        if entry.failure or seen.status == "unjudged":
            return False
        tests = cache.assessment(entry.key).result.test_results
        return (tests.passed, tests.total) != (seen.passed, seen.total)

    names = [
        learner.name
        for learner, parts in entries
        if any(differs(seen, parts[name]) for name, seen in learner.checks.items())
    ]
    warning = (
        f"The tests went differently on the page for {text.some(names, '; ')}. The scores here are of this "
        "run. Has the exercise changed, or was it served with other limits?"
    )
    return [warning] * bool(names)


def _saved_work(file: Path, names: set[str]) -> _Work:
    with contextlib.closing(ReadOnlyProgress(file)) as progress:
        return {
            key: [_Check(file, key, one) for one in progress.versions(key) if one.reason == "check"]
            for key in progress.standings()
            if key.exercise in names and key.course != OWN_COURSE
        }


def _keys(
    assignment: Assignment, saved: Sequence[_Work], named: Sequence[str]
) -> tuple[dict[str, set[Key]], list[str]]:
    """The keys under which each part's work is saved, and warnings.

    A key has the name of the folder that was served. If there is work under a folder that the exercise is
    in, that is the one. If not, the folder was renamed or this is a copy, and only one course may have any.
    """
    started = {key for work in saved for key in work}
    checked = {key for work in saved for key, checks in work.items() if checks}
    if not checked:
        raise UsageError(
            f"no learner has checked {assignment.name}. Work is found by the name of its exercise's folder, "
            "which must be the same as when it was served."
        )
    courses, warnings = sorted({key.course for key in checked}), []
    listed = text.some(courses)
    if unknown := [name for name in named if name not in courses]:
        raise UsageError(f"{assignment.name} was not checked in {unknown[0]}, but in: {listed}.")
    choose = f"Say which counts with --course NAME: {listed}. To count several, repeat the option."
    keys = {
        part.name: {Key(name, exercise.name) for name in named or _courses_around(assignment, part.name)}
        for part, exercise in assignment.tested_parts
    }
    if not any(found & started for found in keys.values()):
        if len(courses) > 1:
            raise UsageError(f"{assignment.name} was checked in more than one course. {choose}")
        keys = {part.name: {Key(courses[0], exercise.name)} for part, exercise in assignment.tested_parts}
        warnings.append(
            f"The checks are from the course {courses[0]}, and {assignment.folder} is in no folder of that "
            "name. Make sure that it is the same work."
        )
    keys = {part: found & checked or found for part, found in keys.items()}
    used = set().union(*keys.values()) & checked
    if not used:
        raise UsageError(f"{assignment.name} was checked only in another course. {choose}")
    if not named and any(len(found & checked) > 1 for found in keys.values()):
        raise UsageError(f"{assignment.name} was checked in more than one course. {choose}")
    if not named and (others := sorted({key.course for key in checked - used})):
        warnings.append(
            f"Checks under the same name in {text.some(others)} were left out. If that is this course under "
            "another name, give both names with --course."
        )
    return keys, warnings


def _courses_around(assignment: Assignment, part: str) -> set[str]:
    """The courses that a part can be in: `--exercises` names its folder, or one of the two above it."""
    folder = assignment.folder if assignment.is_one_exercise else assignment.folder / part
    if folder.resolve().parent == COURSE.resolve():
        return {course.BUILT_IN}
    paths = folder.absolute(), folder.resolve()
    return {top.resolve().name for path in paths for top in (path, path.parent, path.parent.parent)}


class _Part(NamedTuple):
    """The check that counts for one learner's part, if any. Without one, the `notes` say why."""

    exercise: Exercise
    check: _Check | None
    notes: tuple[str, ...]


class _Reader:
    """Makes a `Learner` of each person. Files are read again when they are needed, to save memory."""

    def __init__(
        self, assignment: Assignment, keys: Mapping[str, set[Key]], deadline: datetime | None
    ) -> None:
        self._assignment, self._keys, self._deadline = assignment, keys, deadline

    def learner(self, person: Person, work: _Work | None) -> Learner:
        """`work` is None if it cannot be read."""
        learner = Learner(person.name, person.id, "class")
        learner.chosen = lambda: dict.fromkeys(self._keys, SelectionError(_UNREADABLE))
        if work is not None:
            parts = {
                part.name: self._part(part.name, one, work) for part, one in self._assignment.tested_parts
            }
            learner.members = [*self._members(parts)]
            learner.chosen = functools.partial(_selections, parts)
            learner.checks = {name: part.check.version for name, part in parts.items() if part.check}
        return learner

    def _part(self, name: str, exercise: Exercise, work: _Work) -> _Part:
        keys = self._keys[name] & work.keys()
        checks = sorted((one for key in keys for one in work[key]), key=_arrival)
        end = self._deadline.timestamp() if self._deadline else float("inf")
        in_time = [one for one in checks if one.version.saved_at <= end]
        late = checks[len(in_time) :]
        if not in_time:
            why = "There is a draft, which was never checked." if keys else "Nothing was checked."
            if late:
                why = f"Nothing was checked by the deadline. The first check came at {self._when(late[0])}."
            return _Part(exercise, None, (why,))
        last, notes = in_time[-1], []
        best = max(reversed(in_time), key=lambda one: one.version.passed or 0)
        of_part = "" if len(self._keys) == 1 else f" of {name}"
        if best is not last and last.version.status != "unjudged":
            notes.append(
                f"The check{of_part} that counts is the last one, from {self._when(last)}. An earlier one, "
                f"from {self._when(best)}, passed more tests: {_passed(best)}."
            )
        if late:
            notes.append(
                f"A check{of_part} from {self._when(late[-1])} is after the deadline, and does not count"
                + (f": it passed {_passed(late[-1])} tests." if late[-1].version.total else ".")
            )
        return _Part(exercise, last, tuple(notes))

    def _when(self, check: _Check) -> str:
        zone = self._deadline.tzinfo if self._deadline else None
        return f"{datetime.fromtimestamp(check.version.saved_at, UTC).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"

    def _members(self, parts: Mapping[str, _Part]) -> Iterator[Member]:
        """The files that count, for the teacher to read. Those of several parts are in a folder each."""
        for part, check in ((name, one.check) for name, one in parts.items() if one.check):
            with contextlib.suppress(UsageError):  # Grading the part meets the same error, and reports it.
                for name, content in check.contents().items():
                    path = (*[part] * (len(parts) > 1), *name.split("/"))
                    yield Member(path, len(_as_bytes(content)), functools.partial(_load, check, name))


def _selections(parts: Mapping[str, _Part]) -> dict[str, Selection]:
    """Each part's files, made into a submission as they were for the page's Check."""
    selections: dict[str, Selection] = {}
    unchecked = OmittedPartError if any(part.check for part in parts.values()) else AbsentError
    for name, (exercise, check, notes) in parts.items():
        try:
            selections[name] = (
                SelectedFiles(submission_for(exercise, check.contents()), notes)
                if check
                else unchecked(" ".join(notes))
            )
        except UsageError as error:
            selections[name] = SelectionError(_UNREADABLE if isinstance(error, StorageError) else str(error))
    return selections


def _arrival(check: _Check) -> tuple[float, int]:
    return check.version.saved_at, check.version.id


def _passed(check: _Check) -> str:
    return f"{check.version.passed} of {check.version.total}"


def _load(check: _Check, name: str, _size: int) -> bytes:
    try:
        return _as_bytes(check.contents()[name])
    except StorageError:
        raise UnreadableError("cannot be read") from None


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
