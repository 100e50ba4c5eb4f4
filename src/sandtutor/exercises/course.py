"""Loads a course: exercises in the order in which to do them, from the built-in set or a teacher's folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises import Exercise, folder
from sandtutor.exercises.table import Table
from sandtutor.submission import CLUTTER, name_fault

OUTLINE = "course.toml"
BUILT_IN = ":built-in"
_FORMAT = 1
_MAX_EXERCISES = 1000


class Unit(NamedTuple):
    """A titled group of exercises within a course."""

    title: str
    exercises: list[Exercise]


class Course(NamedTuple):
    """A course's exercises, by unit.

    Progress is saved under `key`. `problems` has a message for each exercise that could not be loaded.
    """

    key: str
    title: str
    units: list[Unit]
    problems: list[str]


def built_in() -> Course:
    return load(folder.COURSE)._replace(key=BUILT_IN)


def load(top: Path) -> Course:
    """Load the exercises under `top`, ordered by its course.toml or assignment.toml, or else by name.

    The course's key is the folder's name and not its path, so that progress survives a move.
    """
    name = top.resolve().name
    problems: list[str] = []
    try:
        title, unit_of = _outline(top)
        if folder.is_assignment(top) and not os.path.lexists(top / OUTLINE):
            title, parts = _assignment(top)
            found = [("Parts", path) for path in parts]
        else:
            found = list(_find(top, problems))
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    if len(found) > _MAX_EXERCISES:
        raise UsageError(f"{top} holds over {_MAX_EXERCISES:,} exercises. Serve a part of it.")
    names = {path.resolve().name for _, path in found}
    for missing in sorted(unit_of.keys() - names):
        problem = f"lists {missing}, and there is no such exercise"
        raise ExerciseError(f"{top / OUTLINE} {problem}. Correct the name.")
    rank = {one: number for number, one in enumerate(unit_of)}
    units: dict[str, list[Exercise]] = {}
    taken = set()
    for group, path in sorted(found, key=lambda one: rank.get(one[1].name, len(rank))):
        try:
            exercise = Exercise.load(path)
            if fault := name_fault(exercise.name) or (exercise.name in taken and "is used twice"):
                raise ExerciseError(f"{path}: its name {fault}. Rename the folder.")
        except UsageError as error:
            problems.append(str(error))
            continue
        taken.add(exercise.name)
        units.setdefault(unit_of.get(exercise.name) or group or "Exercises", []).append(exercise)
    problems = list(dict.fromkeys(problems))
    return Course(name, title or _words(name), [Unit(*unit) for unit in units.items()], problems)


def _find(top: Path, problems: list[str]) -> Iterator[tuple[str, Path]]:
    """Yield each exercise's folder, two levels deep at most, after the title of the folder that groups it.

    An assignment that cannot be read is added to `problems`, and its folder counts as any other.
    """
    if folder.is_exercise(top):
        yield "", top
        return
    for path in _folders(top):
        if folder.is_exercise(path):
            yield "", path
            continue
        title, inside = _words(path.name), list(filter(folder.is_exercise, _folders(path)))
        if folder.is_assignment(path):
            try:
                title, inside = _assignment(path)
            except UsageError as error:
                problems.append(str(error))
        yield from ((title, one) for one in inside)


def _assignment(top: Path) -> tuple[str, list[Path]]:
    """An assignment's title, and the folders of its exercises in order."""
    from sandtutor.exercises import assignment  # `check` imports this file, and has no use for that one.

    work = assignment.load(top)
    on_disk = {text.as_typed(path.name): path for path in work.folder.iterdir()}
    return work.title, [on_disk[part.name] for part, _ in work.tested_parts]


def _folders(path: Path) -> list[Path]:
    """List the subfolders in natural order, with `week-2` before `week-10`."""
    names = [name for name in os.listdir(path) if name[0] != "." and name not in CLUTTER]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()))
    return [path / name for name in names if (path / name).is_dir()]


def _words(name: str) -> str:
    """Turn a folder's name into a title: `week-2` becomes `Week 2`."""
    words = " ".join(re.findall(r"[^\W_]+", name))
    return words[:1].upper() + words[1:] or "Exercises"


def _outline(top: Path) -> tuple[str | None, dict[str, str]]:
    """Read course.toml. Returns the course's title, and the unit's title for each exercise in order."""
    if not os.path.lexists(top / OUTLINE):
        return None, {}
    origin = str(top / OUTLINE)
    table = Table(folder.parse(origin, folder.Folder(top).read(OUTLINE)), origin, ["format", "title", "unit"])
    if table.raw("format") != _FORMAT:
        table.refuse(f"this sandtutor reads format {_FORMAT}. Make the first line: format = {_FORMAT}")
    unit_of: dict[str, str] = {}
    for number, values in enumerate(table.tables("unit"), 1):
        unit = Table(values, f"{origin}, unit {number}", ["title", "exercises"])
        for name in unit.texts("exercises", '["hello", "leap-year"]', 250):
            if name in unit_of:
                unit.refuse(f"{name} is listed twice. Keep one.")
            unit_of[name] = unit.text("title", '"Loops"', 200) or f"Unit {number}"
    return table.text("title", '"First steps"', 200), unit_of
