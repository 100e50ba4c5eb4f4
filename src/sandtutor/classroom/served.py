"""Tells whether an exercise is the one that a class was served under its name.

Work is saved by name, and two weeks may each have a `q1`. An exercise may also be moved or corrected. So it
is the same one as long as its folder, its task, its tests or its solution is as it once was.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from sandtutor.class_folder import ClassFolder
from sandtutor.classroom.result_cache import digest_of_tests
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.progress import Key


def record(folder: ClassFolder, exercises: Mapping[Key, Exercise]) -> None:
    """Note what is about to be served. Raises UsageError if it would take over another exercise's work."""
    for key, exercise in exercises.items():
        if is_another(folder, key, exercise):
            raise UsageError(
                f"The class has work on another exercise called {key.exercise}, from a folder that was also "
                f"called {key.course}. Rename {Path(exercise.content.origin).parent}, or the folder above."
            )
    folder.add_served({key: _digests(exercise) for key, exercise in exercises.items()})


def is_another(folder: ClassFolder, key: Key, exercise: Exercise) -> bool:
    """Whether the work that is saved under `key` is known to be for some other exercise."""
    known = folder.served_with_work(key)
    return bool(known) and known.isdisjoint(_digests(exercise))


def _digests(exercise: Exercise) -> set[str]:
    content = exercise.content
    signs = [str(Path(content.origin).resolve()), content.task.strip(), sorted(content.solution.items())]
    return {
        digest_of_tests(exercise),
        *(hashlib.sha256(ascii(one).encode()).hexdigest() for one in signs if one),
    }
