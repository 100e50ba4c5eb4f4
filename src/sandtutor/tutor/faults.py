"""Contains a fault of sandtutor's own after the Result is final, so that it costs only feedback."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar

from sandtutor.execution import stopping

LOG_VARIABLE = "SANDTUTOR_FAULT_LOG"  # Names a file to which each fault is appended, by any process.
_failed_steps: ContextVar[list[str]] = ContextVar("failed_steps")


@contextlib.contextmanager
def collected() -> Iterator[list[str]]:
    """Give a list that gets the name of each step in this block whose fault was contained."""
    token = _failed_steps.set([])
    try:
        yield _failed_steps.get()
    finally:
        _failed_steps.reset(token)


@contextlib.contextmanager
def contained(step: str) -> Iterator[None]:
    """Log an exception in the block, and go on after it. A request to stop, and Ctrl-C, pass through.

    `step` completes "sandtutor failed while ...".
    """
    try:
        yield
    except stopping.StoppedError:
        raise
    except Exception as error:
        stopping.check()  # The stop may be what took the cell away.
        _failed_steps.get([]).append(step)
        _log(step, error)


def _log(step: str, error: Exception) -> None:
    """Log the exception's type and stack. Its message could quote a learner's code or a hidden test."""
    import logging  # Both are slow to import, and a review with no fault has no use for them.
    import traceback

    stack = traceback.extract_tb(error.__traceback__)
    summary = (
        f"sandtutor failed while {step}: {type(error).__name__} at "
        f"{os.path.basename(stack[-1].filename)}:{stack[-1].lineno}. "
        "The result stands, but the feedback may say less."
    )
    log = logging.getLogger("sandtutor.tutor")
    log.error("%s", summary)
    log.info("%s", "".join(stack.format()))
    if path := os.environ.get(LOG_VARIABLE):
        with contextlib.suppress(OSError), open(path, "a", encoding="utf-8") as file:
            file.write("".join([f"{summary}\n", *stack.format()]))
