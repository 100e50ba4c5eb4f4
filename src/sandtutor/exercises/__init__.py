"""The exercise format. An exercise is a stranger's work: it is checked here, and runs only in cells."""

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
        """Takes the keys of exercise.toml, with `name`, `task` and `contents` in place of a folder."""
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
        """In Markdown."""
        return self._content.task

    @property
    def files(self) -> tuple[str, ...]:
        """What the learner writes. The first is the entry point."""
        return self._content.files

    @property
    def starter(self) -> dict[str, str]:
        return dict(self._content.starter)

    def __repr__(self) -> str:
        return f"<Exercise {self.name!r}>"


def submission_for(exercise: Exercise, code: Code | Submission) -> Submission:
    """Read `code` as an answer to the exercise. Raises UsageError if either cannot be used."""
    if not isinstance(exercise, Exercise):
        raise UsageError(f"exercise must be an Exercise, not {type(exercise).__name__}. See Exercise.load.")
    return code if isinstance(code, Submission) else submit(code, wanted=exercise.files)
