"""Starts a real Redis on a free port and real workers, each in an empty folder."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import SANDTUTOR, wait_until

PASSWORD = "pa55word;of-the-tests"


class Process:
    """A background process whose output goes to a log file."""

    def __init__(self, words, cwd, ready=""):
        self._log = Path(tempfile.mkdtemp(dir=cwd), "log")
        with self._log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, words)), stdout=file, stderr=file, cwd=cwd, env=os.environ | {"COLUMNS": "200"}
            )
        self._ready = ready

    def started(self):
        """Wait until the log shows the `ready` text."""
        wait_until(lambda: self._ready in self.log or self.process.poll() is not None)
        assert self._ready in self.log, self.log
        return self

    @property
    def log(self):
        return self._log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster(contextlib.ExitStack):
    """Starts Redis and workers on request, and kills them on exit."""

    def __init__(self, folder):
        super().__init__()
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed.")
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"

    def start(self, *words, cwd=None, ready=""):
        process = Process(words, cwd or tempfile.mkdtemp(dir=self.folder), ready)
        self.callback(process.kill)
        return process

    def start_redis(self, *more):
        """Start Redis. It saves nothing to disk, unless the options in `more` say so."""
        words = ["--port", self.port, "--bind", "127.0.0.1", "--requirepass", PASSWORD, "--save", "", *more]
        self.redis = self.start("redis-server", *words, cwd=self.folder, ready="Ready to accept").started()

    def worker(self, *flags):
        """Start a worker with one core. Call `started()` on the result to wait for it."""
        return self.start(*SANDTUTOR, "worker", "--broker", self.url, "--jobs", 1, *flags, ready="Ctrl-C")

    def client(self):
        import redis  # The quick run lacks it, and imports this module.

        return contextlib.closing(redis.Redis.from_url(self.url))
