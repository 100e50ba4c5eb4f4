"""Finds what a wrong program does on many inputs, for when no small edit repairs it."""

from sandtutor.execution.traces import Trace
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.tutor.evidence import Regularity
from sandtutor.tutor.experiments.reference import Reference


def observe(
    check: CheckOutcome, shown: TestOutcome, trace: Trace | None, reference: Reference
) -> Regularity | None:
    return None
