"""The command line's side of a cluster: the Reviewer for `--broker`, and the `worker` command."""

import importlib.util
import signal
import time

import click

from sandtutor.cli import display
from sandtutor.errors import UsageError
from sandtutor.service import Reviewer
from sandtutor.service.local import LocalReviewer

_SECONDS_BETWEEN_MESSAGES = 20


def reviewer(url: str, timeout: float, *, says_why: bool = False) -> Reviewer:
    """Return a ClusterReviewer. With `says_why`, it prints the reason whenever it has to wait."""
    _check_installed()
    from sandtutor.service.cluster.reviewer import ClusterReviewer

    next_time = 0.0

    def print_reason(why: str) -> None:
        nonlocal next_time
        if says_why and time.monotonic() > next_time:
            next_time = time.monotonic() + _SECONDS_BETWEEN_MESSAGES
            click.echo("\r" + display.paragraph(f"Waiting up to {timeout:g} s. {why}", first="! "), err=True)

    return ClusterReviewer(url, timeout, print_reason)


def work(url: str, local: LocalReviewer) -> None:
    """Run a worker until Ctrl-C or SIGTERM."""
    _check_installed()
    from sandtutor.service.cluster.worker import Worker

    def announce(address: str) -> None:
        layers = ", ".join(worker.info.isolation.layers)
        ready = f"Working for Redis at {address}, on {local.cores} core{'s' * (local.cores != 1)}."
        about = f"Sandbox: {worker.info.isolation.backend} ({layers}). Ctrl-C stops it."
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
