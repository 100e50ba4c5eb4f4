"""Lets a thread's cells give way to other cells, on a machine that many learners share.

A Supervisor asks `allowance` how much CPU time its cell may use before the cell's priority is lowered.
"""

import contextlib
import math
from collections.abc import Iterator
from contextvars import ContextVar

_allowance: ContextVar[float] = ContextVar("allowance", default=math.inf)


@contextlib.contextmanager
def lowered_after(cpu_seconds: float) -> Iterator[None]:
    """Lower the priority of each cell of this block, once it has used so much CPU time."""
    token = _allowance.set(cpu_seconds)
    try:
        yield
    finally:
        _allowance.reset(token)


def allowance() -> float:
    return _allowance.get()
