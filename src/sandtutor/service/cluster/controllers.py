"""Celery's worker, set up to run inside ours."""

import functools
import logging
import re
import time
import warnings
from collections.abc import Callable
from typing import Annotated

import msgspec
from celery import bootsteps
from celery.worker import WorkController, state
from celery.worker.consumer import Consumer
from kombu.message import Message

from sandtutor.execution.supervisor import TICK
from sandtutor.service.cluster.broker import Broker
from sandtutor.service.cluster.protocol import BEAT_SECONDS, TASK

log = logging.getLogger("sandtutor.worker")

_Body = tuple[tuple[str, str, str, str], dict[str, None], dict[str, None]]


class _Headers(msgspec.Struct):
    id: str
    task: Annotated[str, msgspec.Meta(pattern=f"^{re.escape(TASK)}$")]
    timelimit: tuple[None, None] | None = None
    eta: None = None
    expires: None = None


class _Waker(bootsteps.StartStopStep):  # type: ignore[misc]
    """Celery's loop sleeps through its threads' acknowledgements, and then takes no new order."""

    requires = ("celery.worker.components:Timer",)

    def start(self, controller: WorkController) -> None:
        controller.timer.call_repeatedly(2 * TICK, lambda: None)


def _take_only_orders(take: Callable[[Message], None], message: Message) -> None:
    """Celery has tasks of its own and follows a message's callbacks, and an odd header would stop it."""
    try:
        msgspec.json.decode(message.body, type=_Body)
        msgspec.convert(message.headers, _Headers)
    except msgspec.DecodeError:
        log.warning("dropped a message that is no order")
        message.ack()  # type: ignore[no-untyped-call]
    else:
        take(message)


def create(broker: Broker, task: Callable[..., None], **options: object) -> WorkController:
    class PromptConsumer(Consumer):  # type: ignore[misc]
        """Celery's own pauses between tries grow to half a minute."""

        def connect(self) -> object:
            if problem := broker.ping():
                log.warning("%s Waiting for it.", problem)
                while broker.ping():
                    state.maybe_shutdown()
                    time.sleep(BEAT_SECONDS / 2)
                log.warning("Redis is back.")
            return super().connect()

        def create_task_handler(self) -> Callable[[Message], None]:
            return functools.partial(_take_only_orders, super().create_task_handler())

    for name in ("celery", "kombu"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # They would quote what they cannot read.
        warnings.filterwarnings("ignore", module=name)
    broker.app.task(name=TASK, shared=False)(task)
    broker.app.set_default()  # Its threads look the task up there.
    broker.app.steps["worker"].add(_Waker)
    return broker.app.WorkController(
        consumer_cls=PromptConsumer,
        pool_cls="threads",
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        **options,
    )
