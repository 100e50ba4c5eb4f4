"""A request for a review, as data. It holds all that it needs, so it can be sent to another machine."""

from msgspec import Struct

from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.policy import Policy
from sandtutor.tutor.evidence import Audience


class ReviewRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """Run the job's program and explain what happened. With an `exercise`, check it against that instead."""

    policy: Policy
    job: Job
    exercise: Exercise | None = None
    audience: Audience = "terminal"
    always_trace: bool = False  # Record a step-by-step trace even if nothing failed.
    search: bool = True  # After a failed check, run the code again to look for the cause.
    peers: tuple[dict[str, str], ...] = ()  # Classmates' passing submissions, which guide that search.
    advise_if_passed: bool = False  # Code that passes gets its advice even without `search`.
    replay: bytes = b""  # For `Reviewer.record`: the `replay` of the trace that this request's review had.
    owner: str = ""  # Whose request it is, where many learners share the machine. See sharing.py.
