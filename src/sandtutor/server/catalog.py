"""The exercises that a server offers. A request can name one of these, and never a path."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises import Exercise, course, needs
from sandtutor.policy import Policy
from sandtutor.progress import Key
from sandtutor.sandbox.cell import Backend

PLAYGROUND = Key(":own", ".playground")  # No exercise's name starts with a dot.
_OWN_UNIT = "Made for you"


class NotFoundError(UsageError):
    pass


class CatalogEntry(NamedTuple):
    key: Key
    unit: str
    exercise: Exercise


class ExerciseCatalog:
    """`generated` is the folder of those that a model has made for this learner."""

    def __init__(
        self, taught: course.Course, generated: Path, policy: Policy, backend: Backend | None = None
    ) -> None:
        self.title, self.problems = taught.title, list(taught.problems)
        self.generated, self._policy, self._backend = generated, policy, backend
        self._entries: dict[str, CatalogEntry] = {}
        for unit in taught.units:
            for exercise in unit.exercises:
                self._add(CatalogEntry(Key(taught.key, exercise.name), unit.title, exercise))
        self.is_empty = not self._entries
        if generated.is_dir():
            own = course.load(generated)
            self.problems += own.problems
            for exercise in (one for unit in own.units for one in unit.exercises):
                self.add_generated(exercise)

    def add_generated(self, exercise: Exercise) -> None:
        self._add(CatalogEntry(Key(PLAYGROUND.course, exercise.name), _OWN_UNIT, exercise))

    def _add(self, entry: CatalogEntry) -> None:
        try:
            needs.policy_for(entry.exercise.content, self._policy)
            needs.check_installed(entry.exercise.content, self._backend)
        except ExerciseError as error:
            self.problems.append(str(error))
        else:
            self._entries.setdefault(entry.key.exercise, entry)

    def __iter__(self) -> Iterator[CatalogEntry]:
        return iter(list(self._entries.values()))

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> CatalogEntry:
        if name not in self._entries:
            raise NotFoundError(f"There is no exercise called {text.shorten(name, 80)!r} here.")
        return self._entries[name]

    def key_of(self, name: str) -> Key:
        return PLAYGROUND if name == PLAYGROUND.exercise else self[name].key
