"""The exercises that a server offers. A request can name one of these, and never a path."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises import Exercise, course, needs
from sandtutor.policy import Policy
from sandtutor.progress import OWN_COURSE, Key, StorageError
from sandtutor.result import Record
from sandtutor.sandbox.cell import Backend

PLAYGROUND = Key(OWN_COURSE, ".playground")  # No exercise's name starts with a dot.
_GENERATED_UNIT = "Made for you"
_REMOVED = ".removed"  # A folder inside that of the made exercises. A course leaves out such names.


class NotFoundError(UsageError):
    """A request named an exercise or a version that does not exist."""


class CatalogEntry(NamedTuple):
    """An exercise, with the title of its unit and the key under which its progress is saved."""

    key: Key
    unit: str
    exercise: Exercise


class MadeExercise(Record, frozen=True):
    """An exercise that a model made. The learner may remove it from the list, and put it back."""

    name: str
    title: str
    is_removed: bool


class ExerciseCatalog:
    """The course's exercises by name, followed by those that a model has written into `generated_folder`.

    An exercise that cannot run under this policy and back end is left out, with the reason in `problems`.
    """

    def __init__(
        self,
        taught: course.Course,
        generated_folder: Path | None,
        policy: Policy,
        backend: Backend | None = None,
    ) -> None:
        self.title, self.problems = taught.title, list(taught.problems)
        self.generated_folder, self._policy, self._backend = generated_folder, policy, backend
        self._entries: dict[str, CatalogEntry] = {}
        for unit in taught.units:
            for exercise in unit.exercises:
                self._add(CatalogEntry(Key(taught.key, exercise.name), unit.title, exercise))
        self.is_empty = not self._entries
        for exercise in self._load(generated_folder):
            self.add_generated(exercise)
        removed = self._load(generated_folder and generated_folder / _REMOVED)
        self._removed = {one.name: one.title for one in removed if one.name not in self._entries}

    def _load(self, folder: Path | None) -> list[Exercise]:
        if not folder or not folder.is_dir():
            return []
        found = course.load(folder)
        self.problems += found.problems
        return [exercise for unit in found.units for exercise in unit.exercises]

    def made(self) -> list[MadeExercise]:
        listed = [entry.exercise for entry in self if entry.key.course == OWN_COURSE]
        return [
            *(MadeExercise(exercise.name, exercise.title, is_removed=False) for exercise in listed),
            *(MadeExercise(*pair, is_removed=True) for pair in self._removed.copy().items()),
        ]

    def taken_names(self) -> set[str]:
        """The names that a new exercise cannot have. With a removed one's, it would get its progress."""
        return {*self._entries, *self._removed}

    def set_removed(self, name: str, *, is_removed: bool) -> MadeExercise:
        """Move a made exercise off the list, or back. Nothing is deleted. Use one thread at a time."""
        made = next((one for one in self.made() if one.name == name), None)
        if not made or not self.generated_folder:
            raise NotFoundError(f"The model has made no exercise called {text.shorten(name, 80)!r} here.")
        if made.is_removed == is_removed:
            return made
        listed, removed = self.generated_folder / name, self.generated_folder / _REMOVED / name
        source, target = (listed, removed) if is_removed else (removed, listed)
        try:
            target.parent.mkdir(exist_ok=True)
            source.rename(target)
        except OSError as error:
            raise StorageError(f"The exercise could not be moved to {target}: {error.strerror}.") from None
        if is_removed:
            self._removed[name] = made.title
            del self._entries[name]
        else:
            self.add_generated(Exercise.load(listed))
            del self._removed[name]
        return MadeExercise(name, made.title, is_removed)

    def add_generated(self, exercise: Exercise) -> None:
        self._add(CatalogEntry(Key(OWN_COURSE, exercise.name), _GENERATED_UNIT, exercise))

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
        if name in self._removed:
            raise NotFoundError("This exercise has been removed. Put it back from the list of exercises.")
        if name not in self._entries:
            raise NotFoundError(f"There is no exercise called {text.shorten(name, 80)!r} here.")
        return self._entries[name]

    def key_of(self, name: str) -> Key:
        """The key under which progress is saved, for an exercise or the playground."""
        return PLAYGROUND if name == PLAYGROUND.exercise else self[name].key
