"""The packages that a machine has and that an order needs. A worker without one would give a wrong zero."""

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
    """By the names that import them, and those that install them."""
    found = metadata.packages_distributions()
    return tuple(sorted({*found, *(name.lower() for names in found.values() for name in names if name)}))


def offered(backend: Backend) -> tuple[str, ...]:
    return installed() if backend.packages is None else tuple(sorted(backend.packages))


def named_by(order: ReviewRequest) -> set[str]:
    submission = order.job.submission
    sources, files, required = [*submission.sources.values()], [*submission.sources], set()
    if order.exercise:
        content = order.exercise.content
        given = content.provided | content.visible.files | content.hidden.files
        sources += [data.decode(errors="replace") for name, data in given.items() if name.endswith(".py")]
        sources.append(content.prelude or "")
        files, required = [*files, *given], set(content.requires)
    own = {name.partition("/")[0].removesuffix(".py") for name in files}
    return required | {name for source in sources for name in imported(source)} - own


def equipped(workers: Sequence[WorkerInfo], names: set[str], *, to_grade: bool) -> list[WorkerInfo]:
    """Those that have each of `names` that any has. To grade, they must also have what this machine has."""
    needed = {name for worker in workers for name in names.intersection(worker.packages)}
    if to_grade:
        needed |= names.intersection(installed())
    if able := [worker for worker in workers if needed.issubset(worker.packages)]:
        return able
    lacking = " and ".join(sorted(needed.difference(workers[0].packages)))
    raise UsageError(f"No worker has every package that this needs: {workers[0].name} lacks {lacking}.")
