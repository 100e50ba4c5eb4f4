"""What a reviewer can be asked. An order holds all that it needs, so no disk is shared."""

from msgspec import Struct

from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.policy import Policy
from sandtutor.submission import Submission


class _Order(Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    policy: Policy


class Run(_Order, frozen=True):
    job: Job
    always_trace: bool = False


class Check(_Order, frozen=True):
    exercise: Exercise
    submission: Submission
    always_trace: bool = False


class Assess(_Order, frozen=True):
    """With `search`, experiments look for the cause of a failure."""

    exercise: Exercise
    submission: Submission
    search: bool


Order = Run | Check | Assess
