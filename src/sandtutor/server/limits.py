"""Every limit by which a class shares its server. docs/class.md lists them. Plain `serve` has none of them.

shares.py applies those for each person, admission.py those on requests, and sockets.py those on connections.
"""

from typing import NamedTuple


class Rate(NamedTuple):
    """`burst` at once, and after that `per_minute`. What is slowed down and not refused waits `pause` s."""

    burst: int
    per_minute: int
    pause: float = 0.5


# For each person, the teacher too.
CHECKS = Rate(30, 20)  # This also bounds what can be found out about the hidden tests.
PROGRAMS = Rate(60, 60)  # Runs, checks and recordings for the stepper, together.
QUESTIONS = Rate(20, 10)  # To the model.
REQUESTS = Rate(200, 1200)  # Of any kind. The page saves a draft 2.5 times a second at most.
BYTES_PER_REQUEST = 500_000  # So many bytes, sent or received, count as one more request.
OPEN_REQUESTS = 24  # With those on WebSockets.
BODY_SECONDS = 120  # For the body of a request to arrive.
PROGRAMS_AT_ONCE = 3  # And as many again that are run from the page, which may wait for input.
QUESTIONS_AT_ONCE = 2  # One with the model, and one waiting.
REPLAY_BYTES = 2_000_000  # Of earlier runs, kept in memory for the stepper.

# A client that is refused again and again, and asks at once each time, would keep the server busy.
QUICK_REFUSALS = Rate(200, 300, pause=5)  # Of one person's requests; and of all with a wrong token, together.
QUICK_OPEN_REQUESTS = Rate(2000, 6000)  # All with no token, such as for the page's files.

# For the whole server.
REVIEWS_PER_CORE = 64  # Under way: more wait in the queue. As many again from the page's Run, with no queue.
DISK_THREADS = 4
QUEUED_QUESTIONS = 64
OPEN_FILES = 16_384  # If the system allows fewer, the next three shrink in proportion.
CONNECTIONS = 8192
SPARE_CONNECTIONS = 2048  # Idle, or with no valid link yet. Past this, the oldest is closed.
OPEN_PROGRESS_FILES = 1024  # Each takes three descriptors.
SPARE_BYTES = 64 << 20  # Received on all spare connections. Past this, the one with the most is closed.
LOG_LINES = Rate(100, 60)  # Of each level.
