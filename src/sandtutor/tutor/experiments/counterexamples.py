"""Finds a small input, in no test, on which the learner's program is wrong."""

from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.tutor.experiments.reference import Reference


def find(check: CheckOutcome, reference: Reference) -> TestOutcome | None:
    """The judge's outcome of a generated visible case that the learner's code fails, if there is one."""
    return None
