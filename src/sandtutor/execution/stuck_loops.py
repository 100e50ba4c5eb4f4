"""Decides when to ask a busy program whether its loop can never end. guest/stuck makes the proof."""

import re
from collections.abc import Iterable

# With one of these, a program or its test may end a loop from outside, which no proof about the loop sees.
_MAY_INTERRUPT = re.compile(
    "signal|thread|time_?out|concurrent|multiprocessing|faulthandler|ctypes|setrlimit|monitoring"
)

# An answer costs the program about 1 ms, so the questions start late and soon become rare.
FIRST_QUESTION_SECONDS = 0.01
_GROWTH, _MAX_GAP_SECONDS = 4, 0.4


def first_question(*, expects_stuck: bool) -> float:
    """The CPU time of a trial at which to ask first."""
    return FIRST_QUESTION_SECONDS / (10 if expects_stuck else 1)


def next_question(cpu_seconds: float) -> float:
    """The CPU time of a trial at which to ask again, after asking at `cpu_seconds`."""
    return min(_GROWTH * cpu_seconds, cpu_seconds + _MAX_GAP_SECONDS)


def may_be_interrupted(sources: Iterable[str]) -> bool:
    """Whether any of this code seems to use a timer or a thread. A wrong guess costs only time."""
    return any(_MAY_INTERRUPT.search(source.lower()) for source in sources)
