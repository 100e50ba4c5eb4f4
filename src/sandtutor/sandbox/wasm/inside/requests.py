"""The way to the agent, for what this Python has no C call for."""

from os import write
from types import FrameType

WORK_FOLDER = "/sandbox/work"
PROGRAMS_FILES = (WORK_FOLDER, "<prelude>", "<setup>", "<call>")
_REQUESTS = 200


class InsideJob:
    is_check = False


def ask_agent(request: str) -> int:
    return write(_REQUESTS, request.encode())


def is_programs(frame: FrameType) -> bool:
    """The learner's or the exercise's, and not a library's."""
    return frame.f_code.co_filename.startswith(PROGRAMS_FILES)


def report_if_scored(lack: str) -> None:
    """End a check for something that only a test could mind. A plain run goes on."""
    if InsideJob.is_check:
        ask_agent(f"missing {lack}")
