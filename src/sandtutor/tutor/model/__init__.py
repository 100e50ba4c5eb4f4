"""An optional language model that adds words to a finished Review.

It gets text, returns text, and decides nothing.

conversation   one learner's exchange with the model, which goes through these in turn:
prompts        the instructions, with the Review as text from `packet`, cleaned by `outgoing`
client         the HTTP request, to the place that `address` has checked; `wire` reads the response
guard/         drops a reply that gives the answer away, or is unsafe or false

`drafting` asks for a new exercise, and `checkup` tests the connection. Only this module is imported with
sandtutor: the rest is slow to import, and a run without a model has no use for it.
"""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sandtutor.errors import UsageError
from sandtutor.tutor.feedback import Review

if TYPE_CHECKING:
    from sandtutor.tutor.model.conversation import Conversation

PromptListener = Callable[[str, dict[str, Any]], object]

OLLAMA = "http://127.0.0.1:11434/v1"
SECONDS = 60
_MAX_SECONDS = 3600
_MAX_NAME_LENGTH = 300


class Model:
    """The name and address of a language model. Making one contacts nothing, and threads may share it.

    `seconds` is the wait for one reply. `on_prompt` gets the URL and the body of each request before it is
    sent.

    `endpoint` and `with_prompt_listener` are for sandtutor's own packages, and not part of the library's API.
    """

    def __init__(
        self,
        name: str,
        url: str = OLLAMA,
        *,
        seconds: float = SECONDS,
        allow_remote: bool = False,
        key: str | None = None,
        on_prompt: PromptListener | None = None,
    ) -> None:
        from sandtutor.tutor.model import address

        if (
            not isinstance(name, str)
            or not 0 < len(name.strip()) <= _MAX_NAME_LENGTH
            or not name.isprintable()
        ):
            raise UsageError(
                f"A model's name is one line of text, such as qwen2.5-coder:7b, not {name!r:.80}."
            )
        if type(seconds) not in (int, float) or not 0 < seconds <= _MAX_SECONDS:
            raise UsageError(
                f"The wait for a model must be above 0 and at most {_MAX_SECONDS:,} s, not {seconds!r:.80}."
            )
        if not isinstance(allow_remote, bool):
            raise UsageError(f"allow_remote must be True or False, not {allow_remote!r:.80}.")
        if key is not None and not (isinstance(key, str) and key.isascii() and key.isprintable()):
            raise UsageError("A model server's key is one line of ASCII text.")
        if on_prompt is not None and not callable(on_prompt):
            raise UsageError(f"on_prompt must be a function, not {type(on_prompt).__name__}.")
        checked = address.checked_endpoint(name.strip(), url, seconds, key and key.strip(), allow_remote)
        self.endpoint = checked._replace(listeners=(on_prompt,) if on_prompt else ())

    @property
    def name(self) -> str:
        return self.endpoint.name

    @property
    def url(self) -> str:
        return self.endpoint.url

    def discuss(self, review: Review) -> "Conversation":
        """Start a conversation about one attempt. Nothing is sent until it is asked something."""
        from sandtutor.tutor.model.conversation import Conversation

        if not isinstance(review, Review):
            raise UsageError(f"discuss takes what Tutor.review returns, not {type(review).__name__}.")
        return Conversation(self.endpoint, review)

    def with_prompt_listener(self, listener: PromptListener) -> "Model":
        """A copy of this model that also calls `listener` with each request, after `on_prompt`."""
        other = copy.copy(self)
        other.endpoint = self.endpoint._replace(listeners=(*self.endpoint.listeners, listener))
        return other

    def __repr__(self) -> str:
        return f"<Model {self.name!r} at {self.url}>"
