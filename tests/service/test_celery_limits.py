"""Where Celery's own mechanisms fall short, shown with plain Celery on a real Redis.

Each test is the reason for a mechanism in sandtutor/service/cluster, which names it in a comment. If one fails
after an upgrade, Celery may have learnt to do the job: try to delete ours.
"""

import contextlib
import signal
import sys
import time

import kombu
import pytest

from tests.service import plain_celery
from tests.support.cluster import Cluster
from tests.support.processes import wait_until

pytestmark = pytest.mark.needs("redis")


def start_worker(cluster):
    return cluster.start(sys.executable, "-P", plain_celery.__file__, cluster.url, ready=" ready.")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("celery")) as cluster:
        cluster.start_redis()
        yield cluster


@pytest.fixture(scope="module")
def worker(cluster):
    return start_worker(cluster).started()


@pytest.fixture
def app(cluster):
    with plain_celery.create_app(cluster.url) as app:
        yield app


@pytest.fixture
def client(cluster):
    with cluster.client() as client:
        yield client


@contextlib.contextmanager
def long_task(app, client, name):
    """Start a task that runs until the block ends, and give its id."""
    task = app.send_task("hold", [name], ignore_result=True)
    try:
        wait_until(lambda: client.exists(f"{name}:rounds"))
        yield task.id
    finally:
        client.set(f"{name}:release", 1)


def test_redelivery_repeats_a_task_that_is_still_running(app, client, worker):
    with long_task(app, client, "slow"):
        assert wait_until(lambda: int(client.get("slow:starts")) >= 2)
        assert worker.process.poll() is None


def test_a_task_that_redis_lost_stays_pending(app, client, worker):
    lost = app.send_task("count", ["lost"], queue="later")
    client.flushall()  # As after a restart with nothing saved.
    app.control.add_consumer("later")
    assert app.send_task("count", ["sent afterwards"], queue="later").get(timeout=30) >= 1
    assert (lost.state, client.get("lost"), client.llen("later")) == ("PENDING", None, 0)
    lost.forget()


def test_revoke_does_not_stop_a_running_task(app, client, worker):
    with long_task(app, client, "unwanted") as task_id:
        app.control.revoke(task_id, terminate=True)
        wait_until(lambda: "does not implement kill_job" in worker.log)
        rounds = int(client.get("unwanted:rounds"))
        assert wait_until(lambda: int(client.get("unwanted:rounds")) > rounds + 5)


def test_inspect_waits_out_its_timeout(app, worker):
    def ping():
        replies = []
        app.control.broadcast(
            "ping", reply=True, timeout=0.5, callback=lambda _: replies.append(time.monotonic())
        )
        return replies and time.monotonic() - replies[-1]

    waited_after_the_only_reply = wait_until(ping)
    assert waited_after_the_only_reply > 0.4


def test_a_control_command_is_lost_while_a_worker_reconnects(app, client, worker):
    def type_until_heard(text):
        wait_until(lambda: app.control.broadcast("typed", {"text": text}) or client.exists("typed"))

    type_until_heard("before")
    assert wait_until(app.control.inspect(limit=1).ping)  # So it has handled every earlier command.
    client.delete("typed")
    worker.process.send_signal(signal.SIGSTOP)
    try:
        assert client.client_kill_filter(_type="pubsub")
        app.control.broadcast("typed", {"text": "during"})
    finally:
        worker.process.send_signal(signal.SIGCONT)
    type_until_heard("after")
    assert set(client.lrange("typed", 0, -1)) == {b"after"}


def test_progress_is_lost_while_its_receiver_reconnects(app, client):
    received, consumer = [], app.backend.result_consumer
    consumer.on_message = lambda state: received.append(state["result"])
    consumer.consume_from("task")
    wait_until(lambda: client.pubsub_channels("celery-task-meta-task"))
    app.backend.store_result("task", 1, "PROGRESS")
    wait_until(lambda: consumer.drain_events(0.1) or received)
    client.client_kill_filter(_type="pubsub")
    for number in (2, 3):
        app.backend.store_result("task", number, "PROGRESS")
    wait_until(lambda: consumer.drain_events(0.1) or 3 in received)
    assert received == [1, 3]


def test_a_requeued_task_never_expires(app, client):
    with app.connection_for_write() as connection:
        queue = kombu.Queue("expiring", expires=60)(connection.default_channel)
        queue.declare()
        connection.Producer().publish("a learner's code", routing_key="expiring")
        assert client.ttl("expiring") > 0
        queue.get().requeue()
    assert (client.llen("expiring"), client.ttl("expiring")) == (1, -1)


def test_built_in_tasks_and_callbacks_run_unasked(app, client, worker):
    callback = app.signature("count", ["callback"], immutable=True)
    app.send_task("celery.accumulate", [1], link=callback, ignore_result=True)
    assert wait_until(lambda: client.get("callback"))


def test_pauses_between_reconnections_grow(tmp_path):
    with Cluster(tmp_path) as without_redis:
        worker = start_worker(without_redis)
        wait_until(lambda: "Trying again in 4.00 seconds" in worker.log)
        assert "Trying again in 2.00 seconds" in worker.log
