"""Lets a thread's cells give way to other cells, on a machine that many learners share.

A Supervisor reports its cell's CPU time to `charge`, and gives the cell the nice value that it gets back.
"""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar


class Spending:
    """The CPU time that the cells of one `falling` block have used, and the time they waited for a core."""

    def __init__(self, steps: Mapping[float, int]) -> None:
        self.steps, self.cpu_seconds, self.starved_seconds = steps, 0.0, 0.0


_spending: ContextVar[Spending | None] = ContextVar("spending", default=None)


@contextlib.contextmanager
def falling(steps: Mapping[float, int]) -> Iterator[Spending]:
    """In this block, `steps` maps the CPU seconds that all cells have used to their nice value from then."""
    token = _spending.set(spending := Spending(steps))
    try:
        yield spending
    finally:
        _spending.reset(token)


def charge(cpu_seconds: float, starved_seconds: float = 0) -> int:
    """Add to this thread's `Spending`, and return the nice value that its cells should have now."""
    if not (spending := _spending.get()):
        return 0
    spending.cpu_seconds += cpu_seconds
    spending.starved_seconds += starved_seconds
    return max((nice for after, nice in spending.steps.items() if spending.cpu_seconds >= after), default=0)


def is_shared() -> bool:
    """Whether this thread is in a `falling` block."""
    return bool(_spending.get())
