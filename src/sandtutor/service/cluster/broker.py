"""One process's connections to Redis: the Celery app, whose Redis client we also use for our own keys."""

import contextlib
import logging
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
from kombu.exceptions import KombuError

from sandtutor.errors import UsageError
from sandtutor.service import wire
from sandtutor.service.cluster.protocol import HEARTBEAT_SECONDS, LEASE_SECONDS, WANTED_SECONDS, WorkerInfo

# What an outage raises. Celery's result backend raises RuntimeError when it fails to reconnect.
CONNECTION_ERRORS = (redis.RedisError, KombuError, OSError, RuntimeError)

_TIMEOUT_SECONDS = 5
_TIMEOUTS = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
_WORKERS = "sandtutor:workers"
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_EXAMPLE = "redis://:PASSWORD@HOST:6379/0"


def key(kind: str, name: str) -> str:
    """Return the name of one of our keys in Redis. The package's docstring lists the kinds."""
    return f"sandtutor:{kind}:{name}"


class Broker:
    """The connections to one Redis, with the list of its workers and a background thread for heartbeats."""

    def __init__(self, url: str) -> None:
        self.address = _address(url)  # Without the password, so it is safe to show.
        self.name = secrets.token_hex(8)  # Identifies this process in the cluster.
        self.problem: str | None = None  # Why the last heartbeat failed, if it did.
        _check_options(url)
        self.app = _celery_app(url.replace(";", "%3B"))  # Celery takes ; to separate several brokers.
        self.redis: redis.Redis = self.app.backend.client
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None

    def explain(self, error: BaseException) -> str:
        """Describe a connection error for the operator, without the password."""
        if isinstance(error, RuntimeError):  # Celery's own message says to restart, which is not needed.
            error = error.__cause__ or error
        if isinstance(error, redis.AuthenticationError):
            return f"Redis at {self.address} wants another password. Give it as in {_EXAMPLE}"
        return f"Redis at {self.address} cannot be used: {str(error).rstrip('.')}."

    def ping(self) -> str | None:
        """Return why Redis cannot be used, or None if it answers."""
        try:
            self.redis.ping()
        except redis.RedisError as error:
            return self.explain(error)
        return None

    def listen(self, receive: Callable[[float], None], heartbeat: Callable[[], None]) -> None:
        """Start a thread that calls `heartbeat` every second, and `receive(timeout)` the rest of the time.

        The thread survives any outage, and runs until `close`. A second call does nothing.
        """
        if not self._listener:
            self._listener = threading.Thread(target=self._listen, args=[receive, heartbeat], daemon=True)
            self._listener.start()

    def _listen(self, receive: Callable[[float], None], heartbeat: Callable[[], None]) -> None:
        next_heartbeat = 0.0
        while not self._closed.is_set():
            try:
                if time.monotonic() >= next_heartbeat:
                    heartbeat()
                    next_heartbeat, self.problem = time.monotonic() + HEARTBEAT_SECONDS, None
                receive(HEARTBEAT_SECONDS / 4)
            except CONNECTION_ERRORS as error:
                next_heartbeat, self.problem = 0, self.explain(error)
                self._closed.wait(HEARTBEAT_SECONDS / 2)
            except (ValueError, LookupError, TypeError):
                continue  # A malformed message must not end the thread.

    def announce(self, info: WorkerInfo) -> None:
        """List this process as a worker, for the next few seconds."""
        # Celery's `inspect` cannot know how many workers will reply, so each call lasts its whole timeout,
        # and every `grade` would start that much later. See test_inspect_waits_out_its_timeout.
        self.redis.set(key("worker", self.name), wire.encode(info), ex=LEASE_SECONDS)
        self.redis.sadd(_WORKERS, self.name)

    def workers(self) -> list[WorkerInfo]:
        """Return the workers that have announced themselves lately, and unlist the others."""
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
        self.redis.connection_pool.disconnect()


def _address(url: str) -> str:
    """Return the URL's host and port. Raise UsageError unless it is a Redis URL."""
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(url)
        is_redis, database = url.startswith(("redis://", "rediss://")), parts.path.strip("/") or "0"
        if is_redis and parts.hostname and database.isdecimal() and not parts.fragment:
            return f"{parts.hostname}:{parts.port or 6379}"
    raise UsageError(
        f"--broker takes a URL such as {_EXAMPLE}, or rediss:// for TLS. In a password, write / as %2F, "
        "? as %3F and # as %23."
    )


def _check_options(url: str) -> None:
    """Refuse query options other than TLS files: Celery's broker and backend read them differently."""
    parts = urllib.parse.urlsplit(url)
    given = urllib.parse.parse_qs(parts.query, keep_blank_values=True)
    if given and (parts.scheme != "rediss" or not set(given) <= set(_TLS_FILES)):
        raise UsageError(
            f"After its ?, --broker takes only {', '.join(_TLS_FILES)}, and only with rediss://."
        )


def _celery_app(url: str) -> celery.Celery:
    """Configure Celery to use this Redis as its broker and as its result backend."""
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # Another program's settings would override ours.
    logging.getLogger("celery.backends").setLevel(logging.CRITICAL + 1)  # We report outages ourselves.
    # Celery's default for rediss:// is to trust any certificate.
    tls = url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    app = celery.Celery("sandtutor", broker=url, backend=url, set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],  # Never pickle.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_use_ssl=tls,
        # Calls fail at once in an outage, so that a reviewer can say why it waits, and can be cancelled.
        task_publish_retry=False,
        result_backend_transport_options={"retry_policy": {"max_retries": 0}},
        # Redelivery clears a killed worker's tasks out of Redis: by then nobody wants them.
        broker_transport_options={
            "visibility_timeout": 60,
            "max_retries": 0,
            "socket_keepalive": True,
            **_TIMEOUTS,
        },
        result_expires=WANTED_SECONDS,
        result_backend_thread_safe=True,  # All threads share one subscription to results.
        redis_backend_use_ssl=tls,
        redis_max_connections=1000,
        redis_socket_keepalive=True,
        **{f"redis_{name}": seconds for name, seconds in _TIMEOUTS.items()},
    )
    return app
