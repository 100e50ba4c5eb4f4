"""Sets up Celery's worker to run inside our process, on threads that share one warm sandbox."""

import functools
import logging
import re
import time
import warnings
from collections.abc import Callable
from typing import Annotated

import msgspec
from celery.worker import WorkController, state
from celery.worker.consumer import Consumer
from kombu.message import Message

from sandtutor.service.cluster.broker import Broker
from sandtutor.service.cluster.protocol import HEARTBEAT_SECONDS, TASK
from sandtutor.service.tasks import Mode

log = logging.getLogger("sandtutor.worker")

# The body of our task's message: its two arguments, no keyword arguments, and no callbacks.
_TaskBody = tuple[tuple[str, Mode], dict[str, None], dict[str, None]]


class _TaskHeaders(msgspec.Struct):
    """The headers of our task's message. Celery would stop on a malformed time limit or date."""

    id: str
    task: Annotated[str, msgspec.Meta(pattern=f"^{re.escape(TASK)}$")]
    timelimit: tuple[None, None] | None = None
    eta: None = None
    expires: None = None


def _accept_only_our_task(accept: Callable[[Message], None], message: Message) -> None:
    # Celery would also run its built-in tasks, and any callback that a message names.
    # See test_built_in_tasks_and_callbacks_run_unasked.
    try:
        msgspec.json.decode(message.body, type=_TaskBody)
        msgspec.convert(message.headers, _TaskHeaders)
    except msgspec.DecodeError:
        log.warning("dropped a message that is not a request")
        message.ack()  # type: ignore[no-untyped-call]
    else:
        accept(message)


def create(broker: Broker, handle: Callable[..., str], **options: object) -> WorkController:
    """Return a Celery worker whose only task calls `handle(task, request, mode)`. `options` go to Celery."""

    class RequestConsumer(Consumer):  # type: ignore[misc]
        def connect(self) -> object:
            # Celery's pauses between attempts grow to half a minute, which is longer than `serve` waits for a
            # worker, and no setting shortens them. See test_pauses_between_reconnections_grow.
            if problem := broker.ping():
                log.warning("%s Waiting for it.", problem)
                while broker.ping():
                    state.maybe_shutdown()
                    time.sleep(HEARTBEAT_SECONDS / 2)
                log.warning("Redis is back.")
            return super().connect()

        def create_task_handler(self) -> Callable[[Message], None]:
            return functools.partial(_accept_only_our_task, super().create_task_handler())

    for name in ("celery", "kombu"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # They would quote messages, which hold code.
        warnings.filterwarnings("ignore", module=name)
    broker.app.task(name=TASK, bind=True, shared=False)(handle)
    broker.app.set_default()  # Celery's threads look the task up in the default app.
    return broker.app.WorkController(
        consumer_cls=RequestConsumer,
        pool_cls="threads",
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        **options,
    )
