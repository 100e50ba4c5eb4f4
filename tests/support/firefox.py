"""The system's own Firefox, driven over WebDriver BiDi, which it speaks with no driver program.

Playwright's BiDi support sends commands that Firefox ESR lacks. Selenium would install trio, which httpx and
Hypothesis then load in every other test.
"""

import contextlib
import itertools
import json
import shutil
import socket
import subprocess

from websockets.sync.client import connect

from tests.support.processes import eventually

CONTROL, ENTER = "\ue009", "\ue006"  # WebDriver's codes for these keys.
_FIND = """(selector, words) => [...document.querySelectorAll(selector)]
    .find((one) => one.checkVisibility() && one.textContent.includes(words))"""
_MIDDLE = """(one) => {
    one.scrollIntoView({block: "nearest"});
    const {x, y, width, height} = one.getBoundingClientRect();
    return JSON.stringify([x + width / 2, y + height / 2].map(Math.round));
}"""


def firefox_path():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    """One tab, used with a real pointer and real keys. `errors` are the exceptions that the page has thrown."""

    def __init__(self, connection):
        self._connection, self._numbers, self.errors = connection, itertools.count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._connection.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(60)))["type"] == "event":
            if (message["params"]["type"], message["params"]["level"]) == ("javascript", "error"):
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, width, height):
        size = {"width": width, "height": height}
        self._send("browsingContext.setViewport", context=self._context, viewport=size)
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._context, wait="complete")

    def find(self, selector, words="", then="() => true"):
        """Wait for a visible element with these words in it. Return what the function `then` makes of it."""
        found = f"[({_FIND})({json.dumps(selector)}, {json.dumps(words)})].filter(Boolean).map({then})[0]"
        script = {"expression": found, "target": {"context": self._context}, "awaitPromise": False}
        value = eventually(lambda: self._send("script.evaluate", **script)["result"].get("value"))
        assert value, f"There is no {selector} with {words!r}."
        return value

    def click(self, selector, words="", drag_by=0):
        """Press the middle of an element, and let go `drag_by` pixels to the right."""
        x, y = json.loads(self.find(selector, words, _MIDDLE))
        self._act(
            "pointer",
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "x": x + drag_by, "y": y},
            {"type": "pointerUp", "button": 0},
        )

    def type(self, keys):
        self._act("key", *({"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")))

    def hold(self, *keys):
        """Press the keys together."""
        self._act("key", *({"type": kind, "value": key} for kind in ("keyDown", "keyUp") for key in keys))

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])


@contextlib.contextmanager
def firefox(profile):
    """Yield a Tab of a Firefox that can reach only the loopback address. `profile` is a new folder."""
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # It never listens, so all that is sent through it is refused.
        preferences = {
            "network.proxy.type": 1,
            "network.proxy.socks": "127.0.0.1",
            "network.proxy.socks_port": proxy.getsockname()[1],
            "network.proxy.allow_bypass": False,
            "network.proxy.failover_direct": False,
            "network.dns.disabled": True,
            "network.trr.mode": 5,
            "focusmanager.testmode": True,  # The page has the focus, though there is no window.
        }
        profile.mkdir()
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()
        ]
        (profile / "user.js").write_text("\n".join(lines))
        command = [
            firefox_path(),
            "--headless",
            "--no-remote",
            "--remote-debugging-port=0",
            "--profile",
            profile,
        ]
        with subprocess.Popen(command, env={"HOME": str(profile)}) as process:
            try:
                note = profile / "WebDriverBiDiServer.json"
                port = json.loads(eventually(lambda: note.exists() and note.read_text(), seconds=90))[
                    "ws_port"
                ]
                with connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=60) as connection:
                    yield Tab(connection)
            finally:
                process.kill()
