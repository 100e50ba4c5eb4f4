"""`sandtutor worker`: handle requests that `grade` and `serve` send through Redis."""

from typing import Any

import click

from sandtutor.cli import clusters, settings
from sandtutor.processes import usable_cores
from sandtutor.sandbox.names import BackendName
from sandtutor.service.local import CORES_PER_INTERPRETER, SLOTS_PER_CORE, LocalReviewer
from sandtutor.service.pool import PoolReviewer


@click.command(cls=settings.ConfigurableCommand)
@settings.setting("broker", required=True, metavar="URL", help="The Redis that `grade` and `serve` send to.")
@settings.jobs_option
@settings.sandbox_options
def worker(broker: str, jobs: int | None, backend: BackendName, **limits: Any) -> None:
    """Take work from `grade` and `serve` on other machines.

    The limits below are ceilings: this worker takes no request that asks for more.
    """
    policy, cores = settings.policy(limits), jobs or usable_cores()
    if cores > CORES_PER_INTERPRETER:
        clusters.work(broker, PoolReviewer(policy, backend, cores))
    else:
        clusters.work(broker, LocalReviewer(policy, backend, cores, SLOTS_PER_CORE * cores))
