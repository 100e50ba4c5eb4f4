"""A real `sandtutor serve` on a port of its own, and a real browser to look at it."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from websockets.sync.client import connect

TOKEN = "t0ken-of-the-tests"
SANDTUTOR = (sys.executable, "-P", "-m", "sandtutor")
# Without these, Chromium calls on its makers' servers.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Site:
    def __init__(self, process, log, link):
        self.process, self._log, self.link = process, log, link
        self.url, _, self.token = link.partition("/#token=")
        self.port = int(self.url.rpartition(":")[2])
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=self.headers, trust_env=False, timeout=60)

    @property
    def log(self):
        return self._log.read_text()

    def run(self, code, **more):
        return self.http.post("/api/v1/run", json={"code": code, **more})

    def check(self, exercise, code):
        return self.http.post("/api/v1/check", json={"exercise": exercise, "code": code})

    def socket(self, **more):
        return connect(f"ws://127.0.0.1:{self.port}/live", proxy=None, max_size=None, **more)

    @contextlib.contextmanager
    def order(self, kind, name, code):
        files = code if isinstance(code, dict) else {"main.py": code}
        order = {
            "type": kind,
            "name": name,
            "files": [{"name": one, "text": text} for one, text in files.items()],
        }
        with self.socket() as socket:
            socket.send(json.dumps({"token": self.token, "order": order}))
            yield socket

    def cells(self, name):
        """The processes below the server that have given themselves this name."""
        return named(name, self.process.pid)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)


def events(socket, until):
    heard = []
    while until not in [event["type"] for event in heard]:
        heard += json.loads(socket.recv(30))
    return heard


def spinning(name):
    """A program that can be found from outside while it runs for ever. It needs the checks set to warn."""
    return f"import ctypes\nctypes.CDLL(None).prctl(15, b'{name}')\nwhile True:\n    pass\n"


def named(name, ancestor):
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            pid, called, state, parent = re.match(
                r"(\d+) \((.*)\) (\S) (\d+)", path.read_text(errors="replace"), re.DOTALL
            ).groups()
            stats[int(pid)] = called, state, int(parent)

    def is_below(pid):
        return pid == ancestor or (pid in stats and is_below(stats[pid][2]))

    return [
        pid for pid, (called, state, _) in stats.items() if called == name and state != "Z" and is_below(pid)
    ]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in 30 s."
        time.sleep(0.02)
    return found


@contextlib.contextmanager
def serving(home, *flags, port=0, command=SANDTUTOR, browser=False, **environment):
    usual = {"SANDTUTOR_HOME": str(home), "SANDTUTOR_TOKEN": TOKEN, "COLUMNS": "100"}
    words = [*command, "serve", "--port", port, *["--no-browser"] * (not browser), *flags]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as file:
        process = subprocess.Popen(
            list(map(str, words)), stdout=file, stderr=file, cwd=folder, env=os.environ | usual | environment
        )
        try:
            wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            site = Site(process, log, re.search(r"http://127\S+", log.read_text())[0])
            with site.http:
                yield site
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


def chromium_path():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium will not start as root with its own sandbox on.
        yield playwright.chromium.launch(
            executable_path=chromium_path(), args=QUIET, chromium_sandbox=os.geteuid() != 0
        )
