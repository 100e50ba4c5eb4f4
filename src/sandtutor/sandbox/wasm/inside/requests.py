"""How code in the guest sends a request to the agent, and tells a user's code from a library's."""

from os import write

# `inspect.currentframe` would add a Python call to every exception that raised.py sees.
from sys import _getframe
from types import FrameType

WORK_FOLDER = "/sandbox/work"
USER_FILES = (WORK_FOLDER, "<prelude>", "<setup>", "<call>")
_REQUESTS = 200  # A descriptor that the kernel treats as always open.
frame_at = _getframe  # In a function, `frame_at(1)` is the frame that called it.


class InsideJob:
    """What is known of the cell's job. `is_check` is set unless it is a plain run."""

    is_check = False


def ask_agent(request: str) -> int:
    """Send a request that `FileCalls._request` handles: "copy", "timer" or "missing", with its arguments."""
    return write(_REQUESTS, request.encode())


def is_user_code(frame: FrameType) -> bool:
    """Whether `frame` runs the learner's or the exercise's code, and not a library's."""
    return frame.f_code.co_filename.startswith(USER_FILES)


def report_if_scored(feature: str) -> None:
    """Report an unsupported feature that matters only to a test. A check ends, and a plain run goes on."""
    if InsideJob.is_check:
        ask_agent(f"missing {feature}")
