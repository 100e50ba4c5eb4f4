"""Tests whether a model can be reached and answers, for `sandtutor doctor`."""

import time

from msgspec.structs import replace

from sandtutor.result import Record
from sandtutor.tutor.model import Model, client
from sandtutor.tutor.model.client import ChatMessage
from sandtutor.tutor.model.wire import NoReplyError

_GREETING = [ChatMessage("user", "Reply with the one word: ready")]
_TOKENS = 100


class Checkup(Record, frozen=True, kw_only=True):
    """The outcome of that test.

    It is `local` if nothing was seen to leave this machine. `detail` is the server's own account of a
    problem.
    """

    name: str
    ok: bool
    url: str | None = None
    local: bool = False
    seconds: float | None = None
    reason: str | None = None
    problem: str | None = None
    detail: str | None = None


def check_up(model: Model) -> Checkup:
    """Send the model a short greeting. This is a real request, so it also loads the model."""
    checkup = Checkup(name=model.name, ok=False, url=model.url)
    began = time.monotonic()
    try:
        client.chat(model.endpoint, _GREETING, tokens=_TOKENS, temperature=0)
    except NoReplyError as error:
        return replace(checkup, reason=error.reason, problem=error.notice, detail=error.detail or None)
    seconds = round(time.monotonic() - began, 1)
    return replace(checkup, ok=True, local=not model.endpoint.allow_remote, seconds=seconds)
