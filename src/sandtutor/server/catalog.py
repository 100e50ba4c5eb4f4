"""The exercises that a server offers. A request can name one of these, and never a path."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises import Exercise, course, needs
from sandtutor.policy import Policy
from sandtutor.progress import OWN_COURSE, Key
from sandtutor.sandbox.cell import Backend

PLAYGROUND = Key(OWN_COURSE, ".playground")  # No exercise's name starts with a dot.
_GENERATED_UNIT = "Made for you"


class NotFoundError(UsageError):
    """A request named an exercise or a version that does not exist."""


class CatalogEntry(NamedTuple):
    """An exercise, with the title of its unit and the key under which its progress is saved."""

    key: Key
    unit: str
    exercise: Exercise


class ExerciseCatalog:
    """The course's exercises by name, followed by those that a model has written into `generated_folder`.

    An exercise that cannot run under this policy and back end is left out, with the reason in `problems`.
    """

    def __init__(
        self, taught: course.Course, generated_folder: Path, policy: Policy, backend: Backend | None = None
    ) -> None:
        self.title, self.problems = taught.title, list(taught.problems)
        self.generated_folder, self._policy, self._backend = generated_folder, policy, backend
        self._entries: dict[str, CatalogEntry] = {}
        for unit in taught.units:
            for exercise in unit.exercises:
                self._add(CatalogEntry(Key(taught.key, exercise.name), unit.title, exercise))
        self.is_empty = not self._entries
        if generated_folder.is_dir():
            generated = course.load(generated_folder)
            self.problems += generated.problems
            for exercise in (one for unit in generated.units for one in unit.exercises):
                self.add_generated(exercise)

    def add_generated(self, exercise: Exercise) -> None:
        self._add(CatalogEntry(Key(PLAYGROUND.course, exercise.name), _GENERATED_UNIT, exercise))

    def _add(self, entry: CatalogEntry) -> None:
        try:
            needs.policy_for(entry.exercise.content, self._policy)
            needs.check_installed(entry.exercise.content, self._backend)
        except ExerciseError as error:
            self.problems.append(str(error))
        else:
            self._entries.setdefault(entry.key.exercise, entry)

    def __iter__(self) -> Iterator[CatalogEntry]:
        return iter(list(self._entries.values()))  # A copy, since another thread may add an exercise.

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> CatalogEntry:
        if name not in self._entries:
            raise NotFoundError(f"There is no exercise called {text.shorten(name, 80)!r} here.")
        return self._entries[name]

    def key_of(self, name: str) -> Key:
        """The key under which progress is saved, for an exercise or the playground."""
        return PLAYGROUND if name == PLAYGROUND.exercise else self[name].key
