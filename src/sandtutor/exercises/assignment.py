"""Loads an assignment: the parts of one homework, listed in assignment.toml, with the points of each."""

import os
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.errors import ExerciseError
from sandtutor.exercises import Exercise, folder
from sandtutor.exercises.table import Table

MANIFEST = folder.ASSIGNMENT
MAX_PARTS = 50
_FORMAT = 1
_MAX_POINTS = 1_000_000
_SMALLEST_POINTS = 0.01


class Part(NamedTuple):
    """One part of an assignment. Without an `exercise`, it is marked by hand.

    `name` is the exercise's folder name, or else the teacher's name for the part. Without `points`, the part
    is worth what its tests are.
    """

    name: str
    exercise: Exercise | None
    points: float | None = None

    @property
    def title(self) -> str:
        return self.exercise.title if self.exercise else self.name

    def scaled(self, score: float, max_score: float) -> float:
        """Turn a score of the tests into this part's points, with two decimals.

        Rounding never gives full marks to less than a full score.
        """
        if self.points is None:
            return score
        if score == max_score:
            return self.points
        rounded = round(score * self.points / max_score + 1e-9, 2)
        is_raised = score < max_score and rounded >= self.points > 0
        return max(round(self.points - _SMALLEST_POINTS, 2), 0) if is_raised else rounded


class Assignment(NamedTuple):
    """What `check` and `grade` work on. An exercise by itself is an assignment that `is_one_exercise`."""

    name: str
    title: str
    folder: Path
    parts: tuple[Part, ...]
    is_one_exercise: bool = False

    @property
    def tested_parts(self) -> list[tuple[Part, Exercise]]:
        """The parts that have an exercise, each with it."""
        return [(part, part.exercise) for part in self.parts if part.exercise]


def load(where: str | os.PathLike[str]) -> Assignment:
    """Read an assignment's folder, or anything that `Exercise.load` reads."""
    top = Path(where)
    if top.name == MANIFEST and os.path.isfile(top):
        top = top.parent
    if not os.path.lexists(top / MANIFEST):
        exercise = Exercise.load(where)
        part = Part(exercise.name, exercise)
        return Assignment(exercise.name, exercise.title, folder.locate(where), (part,), is_one_exercise=True)
    origin = str(top / MANIFEST)
    try:
        settings = folder.parse(origin, folder.Folder(top).read(MANIFEST))
    except OSError as error:
        raise ExerciseError(f"{error.filename}: {error.strerror}.") from None
    return _assemble(top, settings, origin)


def _assemble(top: Path, settings: dict[str, object], origin: str) -> Assignment:
    if settings.get("format") != _FORMAT or settings["format"] is True:
        raise ExerciseError(
            f"{origin}: this sandtutor reads format {_FORMAT}. Make the first line: format = {_FORMAT}"
        )
    table = Table(settings, origin, ["format", "title", "part"])
    if folder.is_exercise(top):
        table.refuse("its folder is an exercise too. Move the exercise into a folder beside this file.")
    if len(listed := table.tables("part")) > MAX_PARTS:
        table.refuse(f"there may be {MAX_PARTS} parts at most.")
    parts: dict[str, Part] = {}
    for number, values in enumerate(listed, 1):
        one = Table(values, f"{origin}, part {number}", ["exercise", "name", "points"])
        part = _read_part(top, one)
        if parts.setdefault(text.folded(part.name), part) is not part:
            one.refuse(f"{part.name} is listed twice. Keep one, or rename it.")
    if not any(part.exercise for part in parts.values()):
        table.refuse('no part has an exercise. Add a [[part]] with exercise = "its folder".')
    if all(part.points == 0 for part in parts.values()):
        table.refuse("every part has 0 points. Give one of them some.")
    name = top.resolve().name
    title = " ".join((table.text("title", '"Homework 1"', 200) or "").split())
    return Assignment(name, title or name, top, tuple(parts.values()))


def _read_part(top: Path, table: Table) -> Part:
    points = table.number("points", 0, _MAX_POINTS)
    written, name = table.text("exercise", '"fuel"', 250), table.text("name", '"Style"', 100)
    if written is not None and name is not None:
        table.refuse("has both `exercise` and `name`. Keep `name` only for a part that you mark by hand.")
    if written is None:
        if not (name := " ".join((name or "").split())):
            table.refuse('needs exercise = "its folder", or name = "Style" if you mark it by hand.')
        if points is None:
            table.refuse(f"{name} is marked by hand, so it needs points. Write them as points = 5.")
        return Part(name, None, points)
    name = written.strip().replace("\\", "/").removeprefix("./").rstrip("/")
    beside = sorted(path.name for path in top.iterdir() if folder.is_exercise(path))
    matches = [one for one in beside if one == name] or [
        one for one in beside if text.folded(one) == text.folded(name)
    ]
    if len(matches) != 1:
        advice = f"These exist: {text.some(beside)}." if beside else "Put the exercise's folder there."
        table.refuse(f"there is no exercise called {text.shorten(name, 80)!r} beside this file. {advice}")
    return Part(text.as_typed(matches[0]), Exercise.load(top / matches[0]), points)
