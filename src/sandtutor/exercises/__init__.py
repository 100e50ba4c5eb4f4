"""Reads and validates exercises. `Exercise` is the public class.

An exercise may be a stranger's work, so nothing in it is run here. Its code runs only in cells.

    content   the data of a loaded exercise. `Case` declares every key of a `[[case]]`
    folder    finds an exercise on disk, and reads its files safely
    manifest  builds the Content from exercise.toml's settings and the files
    cases     reads one `[[case]]`, with `literals` for its expected value
    table     typed access to a TOML table, with helpful errors
    layout    tells tests, hidden tests and the solution apart by their names
    alternatives  reads the right answers besides the solution
    task      reads the task: its Markdown, formulas and links
    exercism  reads Exercism's layout
    assignment  the parts of one homework
    course    an ordered set of exercises
    needs     checks an exercise's limits and packages against the installation
"""

import os
from collections.abc import Mapping
from typing import Any, Self

from sandtutor.errors import UsageError
from sandtutor.exercises.content import Content
from sandtutor.submission import Code, Submission, submit


class Exercise:
    """A task with its tests. Make one with `load` or `from_dict`; it never changes afterwards."""

    __slots__ = ("__weakref__", "_content")

    def __init__(self, content: Content) -> None:
        if not isinstance(content, Content):
            raise UsageError("Make an Exercise with Exercise.load or Exercise.from_dict.")
        self._content = content

    @classmethod
    def load(cls, where: str | os.PathLike[str]) -> Self:
        """Read an exercise's folder, an Exercism folder, or the built-in exercise of that name."""
        from sandtutor.exercises.folder import load  # The parsers are slow to import.

        return cls(load(where))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Make an exercise without a folder.

        `data` has the keys of exercise.toml, and also `name`, `task` and `contents`, which maps file names to
        their content.
        """
        from sandtutor.exercises.manifest import from_dict

        return cls(from_dict(data))

    @property
    def content(self) -> Content:
        """Internal: everything in the exercise, with its solution and hidden tests. Never show it."""
        return self._content

    @property
    def name(self) -> str:
        return self._content.name

    @property
    def title(self) -> str:
        return self._content.title

    @property
    def task(self) -> str:
        """What the learner is asked to do, in Markdown, without its comments."""
        return self._content.task

    @property
    def files(self) -> tuple[str, ...]:
        """The names of the files that the learner writes. The first is the entry point."""
        return self._content.files

    @property
    def starter(self) -> dict[str, str]:
        """The text that each of `files` starts with."""
        return dict(self._content.starter)

    def __repr__(self) -> str:
        return f"<Exercise {self.name!r}>"


def submission_for(exercise: Exercise, code: Code | Submission) -> Submission:
    """Read `code` as an answer to the exercise. Raises UsageError if either cannot be used."""
    if not isinstance(exercise, Exercise):
        raise UsageError(f"exercise must be an Exercise, not {type(exercise).__name__}. See Exercise.load.")
    return code if isinstance(code, Submission) else submit(code, wanted=exercise.files)
