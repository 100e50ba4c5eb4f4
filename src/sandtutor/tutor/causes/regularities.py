"""Says what a program does do, when its method is wrong and no small edit repairs it."""

from sandtutor.tutor.causes.wording import Diagnosis
from sandtutor.tutor.evidence import Evidence


def diagnose(evidence: Evidence) -> Diagnosis | None:
    return None
