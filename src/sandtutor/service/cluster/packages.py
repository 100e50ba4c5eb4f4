"""Matches the packages that a request imports with those of the workers, so a missing one costs no points."""

import functools
from collections.abc import Sequence
from importlib import metadata

from sandtutor.errors import UsageError
from sandtutor.sandbox.cell import Backend
from sandtutor.service.cluster.protocol import WorkerInfo
from sandtutor.service.imports import imported
from sandtutor.tutor.request import ReviewRequest


@functools.cache
def installed() -> tuple[str, ...]:
    """Return this machine's packages, under both their import names and their distribution names."""
    found = metadata.packages_distributions()
    return tuple(sorted({*found, *(name.lower() for names in found.values() for name in names if name)}))


def offered(backend: Backend) -> tuple[str, ...]:
    """Return the packages that a program can import in this back end."""
    return installed() if backend.packages is None else tuple(sorted(backend.packages))


def named_by(request: ReviewRequest) -> set[str]:
    """Return what the submission and the exercise import or require, apart from their own modules."""
    submission = request.job.submission
    sources, files, required = [*submission.sources.values()], [*submission.sources], set()
    if request.exercise:
        content = request.exercise.content
        given = content.provided | content.visible.files | content.hidden.files
        sources += [data.decode(errors="replace") for name, data in given.items() if name.endswith(".py")]
        sources.append(content.prelude or "")
        files, required = [*files, *given], set(content.requires)
    own = {name.partition("/")[0].removesuffix(".py") for name in files}
    return required | {name for source in sources for name in imported(source)} - own


def workers_with(names: set[str], workers: Sequence[WorkerInfo], *, to_grade: bool) -> list[WorkerInfo]:
    """Return the workers that have the named packages. Raise UsageError if none does.

    A name counts as a package only if some worker has it or, with `to_grade`, this machine does. Any other
    name is from the standard library, or is the learner's mistake.
    """
    needed = {name for worker in workers for name in names.intersection(worker.packages)}
    if to_grade:
        needed |= names.intersection(installed())
    if able := [worker for worker in workers if needed.issubset(worker.packages)]:
        return able
    lacking = " and ".join(sorted(needed.difference(workers[0].packages)))
    raise UsageError(f"No worker has every package that this needs: {workers[0].name} lacks {lacking}.")
