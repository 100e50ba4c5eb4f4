"""One process's connections to Redis: Celery's, and our own for leases and mail."""

import contextlib
import os
import secrets
import ssl
import threading
import time
import urllib.parse
from collections.abc import Callable

import celery
import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sandtutor.errors import UsageError
from sandtutor.service import wire
from sandtutor.service.cluster.protocol import (
    BEAT_SECONDS,
    LEASE_SECONDS,
    WANTED_SECONDS,
    Envelope,
    Event,
    WorkerInfo,
)

_TIMEOUT_SECONDS = 5
_TIMEOUTS = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
_WORKERS = "sandtutor:workers"
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_EXAMPLE = "redis://:PASSWORD@HOST:6379/0"


def key(kind: str, name: str) -> str:
    return f"sandtutor:{kind}:{name}"


class Broker:
    """`place` names it without its password. `problem` is why it did not answer last time."""

    def __init__(self, url: str) -> None:
        self.place, self.name = _place(url), secrets.token_hex(8)
        self.problem: str | None = None
        _check_options(url)
        self.redis = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 1), max_connections=1000, **_TIMEOUTS)
        self.app = _celery(url.replace(";", "%3B"))  # Celery would read a list of brokers.
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None

    def explain(self, error: Exception) -> str:
        if isinstance(error, redis.AuthenticationError):
            return f"Redis at {self.place} wants another password. Give it as in {_EXAMPLE}"
        return f"Redis at {self.place} cannot be used: {str(error).rstrip('.')}."

    def ping(self) -> str | None:
        """Why Redis does not answer, if it does not."""
        try:
            self.redis.ping()
        except redis.RedisError as error:
            return self.explain(error)
        return None

    def post(self, mailbox: str, job: str, event: Event) -> None:
        box, changes = key("mail", mailbox), self.redis.pipeline()
        changes.rpush(box, wire.encode(Envelope(job, event)))
        changes.expire(box, WANTED_SECONDS)
        changes.execute()

    def listen(self, on_letter: Callable[[Envelope], None], on_beat: Callable[[], None]) -> None:
        """Both are called on a thread of its own, which outlasts any outage."""
        if not self._listener:
            self._listener = threading.Thread(target=self._listen, args=[on_letter, on_beat], daemon=True)
            self._listener.start()

    def _listen(self, on_letter: Callable[[Envelope], None], on_beat: Callable[[], None]) -> None:
        next_beat = 0.0
        while not self._closed.is_set():
            try:
                if time.monotonic() >= next_beat:
                    on_beat()
                    next_beat, self.problem = time.monotonic() + BEAT_SECONDS, None
                if found := self.redis.blpop([key("mail", self.name)], BEAT_SECONDS / 4):
                    with contextlib.suppress(msgspec.DecodeError):
                        on_letter(wire.decode(found[1], Envelope))
            except redis.RedisError as error:
                next_beat, self.problem = 0, self.explain(error)
                self._closed.wait(BEAT_SECONDS / 2)

    def announce(self, notice: WorkerInfo) -> None:
        self.redis.set(key("worker", self.name), wire.encode(notice), ex=LEASE_SECONDS)
        self.redis.sadd(_WORKERS, self.name)

    def withdraw(self) -> None:
        self.redis.delete(key("worker", self.name))

    def workers(self) -> list[WorkerInfo]:
        names = sorted(map(os.fsdecode, self.redis.smembers(_WORKERS)))
        found = []
        for name, data in zip(names, self.redis.mget([key("worker", name) for name in names]), strict=True):
            if data is None:
                self.redis.srem(_WORKERS, name)
            else:
                with contextlib.suppress(msgspec.DecodeError):
                    found.append(wire.decode(data, WorkerInfo))
        return found

    def close(self) -> None:
        self._closed.set()
        if self._listener:
            self._listener.join()
        self.app.close()
        self.redis.close()


def _place(url: str) -> str:
    try:
        parts = urllib.parse.urlsplit(url)
        database = parts.path.strip("/") or "0"
        if (
            parts.scheme in ("redis", "rediss")
            and parts.hostname
            and database.isdecimal()
            and not parts.fragment
        ):
            return f"{parts.hostname}:{parts.port or 6379}"
    except ValueError:
        pass
    raise UsageError(
        f"--broker takes a URL such as {_EXAMPLE}, or rediss:// for TLS. In a password, write / as %2F, "
        "? as %3F and # as %23."
    )


def _check_options(url: str) -> None:
    """Celery and the Redis client read most of them differently."""
    parts = urllib.parse.urlsplit(url)
    given = urllib.parse.parse_qs(parts.query, keep_blank_values=True)
    if given and (parts.scheme != "rediss" or not set(given) <= set(_TLS_FILES)):
        raise UsageError(
            f"After its ?, --broker takes only {', '.join(_TLS_FILES)}, and only with rediss://."
        )


def _celery(url: str) -> celery.Celery:
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # Another program's settings would win over ours.
    app = celery.Celery("sandtutor", broker=url, set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_serializer="json",
        task_acks_late=True,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            "visibility_timeout": 60,
            "max_retries": 0,
            "socket_keepalive": True,
            **_TIMEOUTS,
        },
        # Celery's own default for rediss:// is to trust any certificate.
        broker_use_ssl=url.lower().startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    )
    return app
