"""Starts a real `sandtutor serve` on a free port, and talks to it."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx
from websockets.sync.client import connect

from tests.support.backends import prepare_home
from tests.support.processes import SANDTUTOR, named, wait_until

TOKEN = "t0ken-of-the-tests"


class RunningServer:
    """A client for a server that a test started, with its process and its log."""

    def __init__(self, process, log, link):
        self.process, self._log, self.link = process, log, link
        self.url, self.token = re.fullmatch(r"(.*)/\w*#token=(.*)", link).groups()
        self.port = int(self.url.rpartition(":")[2])
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=self.headers, trust_env=False, timeout=60)

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8", errors="replace")

    def run(self, code, **more):
        return self.http.post("/api/v1/run", json={"code": code, **more})

    def check(self, exercise, code):
        return self.http.post("/api/v1/check", json={"exercise": exercise, "code": code})

    def socket(self, **more):
        return connect(f"ws://127.0.0.1:{self.port}/live", proxy=None, max_size=None, **more)

    @contextlib.contextmanager
    def request(self, kind, name, code):
        """Send a run or a check as the page does, and yield the WebSocket on which its events arrive."""
        files = code if isinstance(code, dict) else {"main.py": code}
        request = {
            "type": kind,
            "name": name,
            "files": [{"name": one, "text": text} for one, text in files.items()],
        }
        with self.socket() as socket:
            socket.send(json.dumps({"token": self.token, "request": request}))
            yield socket

    def cells(self, name):
        """Return the processes below the server that have given themselves this name."""
        return named(name, self.process.pid)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)


def events(socket, until):
    """Return the events from a WebSocket, up to the batch that has one of the type `until`.

    An "end" is left out, since it may or may not come in the same batch as the event before it.
    """
    received = []
    while until not in [event["type"] for event in received]:
        received += json.loads(socket.recv(30))
    return [event for event in received if event["type"] != "end"]


@contextlib.contextmanager
def serving(home, *flags, **options):
    """Run `sandtutor serve` with this SANDTUTOR_HOME, and yield a RunningServer."""
    with started(home, *flags, **options) as (process, log):
        site = RunningServer(process, log, re.search(r"http://127\S+", log.read_text())[0])
        with site.http:
            yield site


@contextlib.contextmanager
def started(home, *flags, port=0, command=SANDTUTOR, browser=False, **environment):
    """Run `sandtutor serve` until it is ready, and yield its process and the path of its log."""
    defaults = {"SANDTUTOR_HOME": prepare_home(home), "SANDTUTOR_TOKEN": TOKEN, "COLUMNS": "100"}
    words = [*command, "serve", "--port", port, *["--no-browser"] * (not browser), *flags]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as file:
        process = subprocess.Popen(
            list(map(str, words)),
            stdout=file,
            stderr=file,
            cwd=folder,
            env=os.environ | defaults | environment,
        )
        try:
            wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield process, log
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
