"""A Celery app with nothing of sandtutor's. `python plain_celery.py URL` runs its worker, on threads like ours."""

import sys
import time

import celery
from celery.worker.control import control_command


def create_app(url):
    url = url.replace(";", "%3B")
    app = celery.Celery("plain", broker=url, backend=url, set_as_current=False)
    app.conf.update(
        task_acks_late=True,
        # Redeliver as fast as it would take to replace a killed worker within seconds.
        broker_transport_options={
            "visibility_timeout": 1,
            "unacked_restore_interval": 0.2,
            "unacked_restore_throttle": 1,
        },
    )

    @app.task(name="count", shared=False)
    def count(name):
        return app.backend.client.incr(name)

    @app.task(name="hold", shared=False)
    def hold(name):
        """Run until the key NAME:release exists, and count the starts and the rounds."""
        client = app.backend.client
        client.incr(f"{name}:starts")
        while not client.exists(f"{name}:release"):
            client.incr(f"{name}:rounds")
            time.sleep(0.02)

    return app


@control_command()
def typed(state, text):
    state.app.backend.client.rpush("typed", text)


if __name__ == "__main__":
    app = create_app(sys.argv[1])
    app.set_default()
    app.worker_main(["worker", "-Pthreads", "-c32", "-linfo", "--without-mingle", "--without-gossip"])
