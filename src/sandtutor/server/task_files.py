"""Gives the page a task, and the pictures and other files that it links to."""

import base64
import functools

from sandtutor.exercises import Exercise
from sandtutor.exercises.task import links
from sandtutor.progress import File
from sandtutor.server.catalog import NotFoundError


@functools.lru_cache(maxsize=8)
def task_of(exercise: Exercise) -> links.LinkedTask:
    """The parsed task. It is kept, because the page asks for each of its pictures in turn."""
    return links.resolve(exercise.content)


def linked_file(exercise: Exercise, number: int) -> File:
    """A file by its number in the task, so that a request can name none that the task does not link to.

    The content goes as base64 in JSON, which no browser runs or shows as a page.
    """
    files = [*task_of(exercise).files.items()]
    if number >= len(files):
        raise NotFoundError("The task links to no such file.")
    name, data = files[number]
    return File(name, base64=base64.b64encode(data).decode())
