"""A real Chromium, driven by Playwright. Playwright is imported on first use, as the quick run lacks it."""

import contextlib
import os
import shutil

# The headless shell is the same engine with no browser window round it. A visit takes under half the CPU time.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Without these, Chromium contacts Google's servers.
NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# A name for this machine under which a page is not a secure context, as on a school's network over HTTP.
LAB_HOST = "lab.test"
_LAB = [f"--host-resolver-rules=MAP {LAB_HOST} 127.0.0.1", f"--proxy-bypass-list={LAB_HOST}"]


def chromium_path():
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium will not start as root with its own sandbox on.
        yield playwright.chromium.launch(
            executable_path=chromium_path(),
            args=NO_BACKGROUND_TRAFFIC + _LAB,
            chromium_sandbox=os.geteuid() != 0,
        )
