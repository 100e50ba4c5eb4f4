"""Keeps the latest reviews' requests, so that the stepper can have one recorded when a learner opens it."""

import secrets

from msgspec.structs import replace

from sandtutor.server.catalog import NotFoundError
from sandtutor.tutor import Review
from sandtutor.tutor.request import ReviewRequest

_MAX_KEPT = 30


class Replays:
    """Requests to record, by key. They stay on the server, since a forged one could name a hidden test."""

    def __init__(self, max_bytes: float) -> None:
        self._max_bytes = max_bytes  # The newest is kept whatever its size.
        self._requests: dict[str, ReviewRequest] = {}

    def keep(self, request: ReviewRequest, review: Review) -> str | None:
        """Return the key under which a review's steps can be asked for, or None if it has no trace."""
        trace = review.evidence.trace
        if not trace or not trace.replay:
            return None
        key = secrets.token_urlsafe(12)
        self._requests[key] = replace(request, replay=trace.replay)
        while len(self._requests) > _MAX_KEPT or self._size_of_older() > self._max_bytes:
            del self._requests[next(iter(self._requests))]
        return key

    def _size_of_older(self) -> int:
        *older, _ = self._requests.values()
        return sum(len(part) for one in older for part in (one.replay, *one.job.submission.files().values()))

    def __getitem__(self, key: str) -> ReviewRequest:
        if key not in self._requests:
            raise NotFoundError("These steps are no longer kept. Run or check your code again.")
        return self._requests[key]
