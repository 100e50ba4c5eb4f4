"""A check from the page: it is reviewed, and recorded in the learner's progress.

In a class, a deadline is graded by the checks that had arrived. So there a check goes on to its Result even
if its page has gone, and one that has no Result yet is recorded without a score, in case the server dies.
"""

import asyncio
import time
from collections.abc import Callable

from sandtutor.execution.stopping import StoppedError
from sandtutor.progress import StorageError
from sandtutor.result import Result
from sandtutor.server import files, messages
from sandtutor.server.accounts import Account
from sandtutor.server.shares import OverShareError
from sandtutor.server.state import AppState
from sandtutor.tutor import Review
from sandtutor.tutor.request import ReviewRequest

Reviewed = tuple[ReviewRequest, Review]
_UNRECORDED_SECONDS = 0.25  # Most checks have their Result by then, and are written only once.


class Check:
    """One press of Check. `send` takes the events for the page."""

    def __init__(
        self,
        app: AppState,
        account: Account,
        message: messages.CheckMessage,
        send: Callable[[messages.LiveEvent], object],
    ) -> None:
        self._arrived = time.time()  # A wait in the queue must not make a check late for a deadline.
        self._app, self._account, self._files, self._to_page = app, account, message.files, send
        self._key, _, self._exercise = app.catalog[message.name]
        self._has_result = self._is_left = False

    async def run(self) -> Reviewed:
        if not (share := self._account.share):
            return await self._app.programs.run(self._review)
        share.count("checks")
        task = self._app.keep(self._run_and_record())
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._is_left = True
            if self._has_result:
                task.cancel()
            else:
                share.left_checks.append(task)
            raise

    async def _run_and_record(self) -> Reviewed:
        timer = asyncio.get_running_loop().call_later(_UNRECORDED_SECONDS, self._record_if_unscored)
        try:
            return await self._app.programs.run(self._review)
        except OverShareError:  # It was never let in.
            raise
        except (Exception, asyncio.CancelledError):
            if recording := self._record_if_unscored():
                await asyncio.wait([recording])
            raise
        finally:
            timer.cancel()

    def _send(self, event: messages.LiveEvent) -> None:
        if not self._is_left:  # The connection may be serving another request by now.
            self._to_page(event)

    def _record_if_unscored(self) -> asyncio.Task[bool] | None:
        return None if self._has_result else self._app.keep(self._app.disk.run(lambda: self._record(None)))

    def _review(self) -> Reviewed:
        contents = files.contents(self._files)
        request = self._app.check_request(self._account, self._exercise, contents, always_trace=True)
        return request, self._app.reviewer.review(
            request, self._on_result, on_early=lambda early: self._send(messages.EarlyEvent(early))
        )

    def _on_result(self, result: Result) -> None:
        # It is saved first, so that a pass that the learner has seen is never lost.
        if self._record(result):
            self._app.activity.checked(self._account.person, self._key, result)
        self._has_result = True
        if self._is_left:
            raise StoppedError("Nobody waits for the feedback.")
        self._send(messages.ResultEvent(result))

    def _record(self, result: Result | None) -> bool:
        try:
            self._account.progress.record(self._key, files.contents(self._files), result, at=self._arrived)
        except StorageError as error:
            self._send(messages.WarningEvent(str(error)))
            return False
        return True
