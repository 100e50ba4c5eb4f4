"""`exercise verify` for an assignment: adds up its points, and finds what would mix up its parts' files."""

import itertools
import math
from collections.abc import Iterator, Mapping

from sandtutor import text
from sandtutor.authoring.verify import WORDS, Verification
from sandtutor.exercises import folder
from sandtutor.exercises.assignment import Assignment
from sandtutor.exercises.content import Content
from sandtutor.file_names import bare, readings
from sandtutor.result import Record


class PartVerification(Record, frozen=True):
    """One part. It has no `verification` if it is marked by hand, and no `points` if those are unknown."""

    name: str
    points: float | None
    verification: Verification | None


class AssignmentVerification(Record, frozen=True):
    """The outcome for a whole assignment. `warnings` are about how its parts go together."""

    name: str
    title: str
    ok: bool
    points: float | None
    parts: tuple[PartVerification, ...]
    warnings: tuple[str, ...]


def combine(assignment: Assignment, verified: Mapping[str, Verification]) -> AssignmentVerification:
    """Put together the verifications of the parts, which are keyed by the parts' names."""
    parts = []
    for part in assignment.parts:
        found = verified.get(part.name)
        points = found.points if found and part.points is None else part.points
        parts.append(PartVerification(part.name, points, found))
    known = [one.points for one in parts if one.points is not None]
    return AssignmentVerification(
        name=assignment.name,
        title=assignment.title,
        ok=all(one.ok for one in verified.values()),
        points=round(math.fsum(known), 9) if len(known) == len(parts) else None,
        parts=tuple(parts),
        warnings=tuple(dict.fromkeys(warnings(assignment))),
    )


def warnings(assignment: Assignment) -> Iterator[str]:
    """Warn of exercises that are not listed, and of files that could be taken for another part's."""
    contents = {part.name: exercise.content for part, exercise in assignment.tested_parts}
    beside = {text.as_typed(path.name) for path in assignment.folder.iterdir() if folder.is_exercise(path)}
    if unlisted := sorted(beside - contents.keys()):
        yield WORDS.say("assignment.unlisted", names=text.some(unlisted))
    for one, other in itertools.combinations(contents, 2):
        yield from _same_names(one, contents[one], other, contents[other])
    for one, other in itertools.permutations(contents, 2):
        yield from _effects_on(one, contents[one], other, contents[other])


def _same_names(one: str, first: Content, other: str, second: Content) -> Iterator[str]:
    """Warn of files that two parts ask for by one name, unless they are meant to be one file."""
    for file, twin in itertools.product(first.files, second.files):
        if file == twin and first.starter[file].split() != second.starter[twin].split():
            yield WORDS.say("assignment.starters", one=one, other=other, file=file)
        elif file != twin and bare(_base(file)) == bare(_base(twin)):
            yield WORDS.say("assignment.alike", one=one, other=other, file=file, twin=twin)


def _effects_on(one: str, first: Content, other: str, second: Content) -> Iterator[str]:
    """Warn of how part `one` gets in the way of the files of the `other`."""
    for file in second.files:
        key = bare(_base(file))
        if key in (bare(_base(name)) for name in first.provided):
            yield WORDS.say("assignment.provided", one=one, other=other, file=file)
        for copy in first.files:
            if key in readings(_base(copy)) - {bare(_base(copy))}:
                yield WORDS.say("assignment.copy", one=one, other=other, file=file, copy=copy)
        is_shared = file in first.files and first.starter[file].split() == second.starter[file].split()
        if is_shared and (extra := [name for name in first.forbid if name not in second.forbid]):
            yield WORDS.say("assignment.forbid", one=one, other=other, file=file, names=text.some(extra))


def _base(name: str) -> str:
    return name.rpartition("/")[2]
