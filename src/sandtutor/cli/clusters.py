"""What `--broker` sets up, and what `worker` prints."""

import importlib.util
import signal
import time

import click

from sandtutor.cli import display
from sandtutor.errors import UsageError
from sandtutor.service import Reviewer
from sandtutor.service.local import LocalReviewer

_QUIET_SECONDS = 20


def sender(url: str, patience: float, *, says_why: bool = False) -> Reviewer:
    _check_installed()
    from sandtutor.service.cluster.reviewer import ClusterReviewer

    next_time = 0.0

    def say(why: str) -> None:
        nonlocal next_time
        if says_why and time.monotonic() > next_time:
            next_time = time.monotonic() + _QUIET_SECONDS
            click.echo("\r" + display.paragraph(f"Waiting up to {patience:g} s. {why}", first="! "), err=True)

    return ClusterReviewer(url, patience, say)


def work(url: str, local: LocalReviewer) -> None:
    _check_installed()
    from sandtutor.service.cluster.worker import Worker

    def announce(place: str) -> None:
        layers = ", ".join(worker.notice.isolation.layers)
        ready = f"Working for Redis at {place}, on {local.cores} core{'s' * (local.cores != 1)}."
        about = f"Sandbox: {worker.notice.isolation.backend} ({layers}). Ctrl-C stops it."
        click.echo(f"{display.verdict(ready, good=True)}\n{display.paragraph(about)}\n")

    display.start_log()
    with local:
        worker = Worker(url, local)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: worker.stop())
        worker.serve(announce)
    click.echo("\nStopped. Other workers take over what was under way.")


def _check_installed() -> None:
    if not all(map(importlib.util.find_spec, ("celery", "redis"))):
        raise UsageError(
            '--broker needs the extra `cluster`. In sandtutor\'s folder, run: pip install ".[cluster]"'
        )
