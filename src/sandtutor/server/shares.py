"""One person's share of a class's server, and the executor that keeps each person within theirs."""

import asyncio
import contextlib
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from sandtutor.errors import BusyError
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.server import limits
from sandtutor.server.limits import Rate

_T = TypeVar("_T")
_TOO_OFTEN = {
    "checks": "You have checked your code many times in a short while. You can check again in {} s.",
    "programs": "You have run many programs in a short while. You can run the next in {} s.",
    "questions": "You have asked many questions in a short while. You can ask again in {} s.",
    "requests": "Too many requests have come with your link in a short while. Try again in {} s.",
}


class OverShareError(BusyError):
    """The person has used up their own share. The server may well have room for others."""


class TokenBucket:
    """Counts events against a Rate."""

    def __init__(self, rate: Rate, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._clock = rate, clock
        self._tokens, self._counted_at = float(rate.burst), clock()

    def take(self) -> float:
        """Count one event and return 0, or else return the seconds until there is room for one."""
        now, per_second = self._clock(), self._rate.per_minute / 60
        self._tokens = min(self._tokens + (now - self._counted_at) * per_second, self._rate.burst)
        self._counted_at = now
        if self._tokens < 1:
            return (1 - self._tokens) / per_second
        self._tokens -= 1
        return 0

    def charge(self, events: float) -> None:
        """Count events that have happened already, even if there was no room for them."""
        self._tokens -= events

    async def pace(self) -> None:
        """Count one event, or pause if there is no room for it."""
        if self.take():
            await asyncio.sleep(self._rate.pause)


class Work(NamedTuple):
    """A kind of work. A person may have `at_once` under way, and `running` of those in the executor."""

    name: str
    at_once: float
    running: int
    rate: str | None = None
    refusal: str = ""


PROGRAMS = Work(
    "programs",
    limits.PROGRAMS_AT_ONCE,
    limits.PROGRAMS_AT_ONCE,
    "programs",
    "Several of your programs are still running, perhaps in other tabs. Stop one, or wait for it to end.",
)
INTERACTIVE = PROGRAMS._replace(name="interactive")
QUESTIONS = Work(
    "questions", limits.QUESTIONS_AT_ONCE, 1, "questions", "Wait for the answer to your last question."
)
DISK = Work("disk", math.inf, 1)  # The limit on open requests bounds it.


class Share:
    """What one person has used. It outlives their connections and their link. Use it on the event loop only.

    `left_checks` are the checks that go on although their page has gone, oldest first.
    """

    def __init__(self) -> None:
        self.rates = {
            "checks": TokenBucket(limits.CHECKS),
            "programs": TokenBucket(limits.PROGRAMS),
            "questions": TokenBucket(limits.QUESTIONS),
            "requests": TokenBucket(limits.REQUESTS),
        }
        self.refusals = TokenBucket(limits.QUICK_REFUSALS)
        self.open_requests = 0
        self.left_checks: list[asyncio.Task[Any]] = []
        self._under_way: Counter[Work] = Counter()
        self._turns: dict[Work, asyncio.Semaphore] = {}

    def count(self, rate: str) -> None:
        """Count one event against a rate, or raise OverShareError."""
        if seconds := math.ceil(self.rates[rate].take()):
            raise OverShareError(_TOO_OFTEN[rate].format(seconds), seconds)

    @contextlib.asynccontextmanager
    async def turn(self, work: Work) -> AsyncIterator[None]:
        """Wait until the person's earlier work of this kind leaves room, or raise OverShareError."""
        if work is PROGRAMS:
            await self._make_room()
        if self._under_way[work] >= work.at_once:
            raise OverShareError(work.refusal)
        if work.rate:
            self.count(work.rate)
        self._under_way[work] += 1
        try:
            async with self._turns.setdefault(work, asyncio.Semaphore(work.running)):
                yield
        finally:
            self._under_way[work] -= 1

    async def _make_room(self) -> None:
        """Stop the oldest check that nobody waits for, if it would keep the next program out."""
        self.left_checks = [task for task in self.left_checks if not task.done()]
        if self.left_checks and self._under_way[PROGRAMS] >= PROGRAMS.at_once:
            (oldest := self.left_checks.pop(0)).cancel()
            await asyncio.wait([oldest])


# The share of the person whose request this task serves. admission.py sets it.
current: ContextVar[Share | None] = ContextVar("share", default=None)


class FairExecutor(BoundedExecutor):
    """An executor in which no person has more than their share of the slots and of the queue."""

    def __init__(self, work: Work, what: str, slots: int, max_queue: int) -> None:
        super().__init__(what, slots, max_queue)
        self._work = work

    async def run(self, work: Callable[[], _T]) -> _T:
        share = current.get()
        async with share.turn(self._work) if share else contextlib.nullcontext():
            return await super().run(work)
