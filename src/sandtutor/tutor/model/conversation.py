"""A short conversation with a model about one attempt.

A fault of the model's gives a Reply, never an exception.
"""

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.result import Record
from sandtutor.tutor.feedback import Feedback, Review
from sandtutor.tutor.model import client, guard, outgoing, prompts
from sandtutor.tutor.model.address import ModelEndpoint
from sandtutor.tutor.model.wire import NoReplyError

MAX_TURNS = 12
MAX_QUESTION_LENGTH = 1000
_MAX_QUESTION_TOKENS = 1500
_TEMPERATURE = 0.2


class Reply(Record, frozen=True):
    """One turn's outcome: the model's `text`, or else a `reason` and a `notice` to show instead."""

    text: str | None = None
    reason: str | None = None
    notice: str | None = None


class Conversation:
    """One learner's exchange with the model about one Review. Use it from one thread at a time."""

    def __init__(self, endpoint: ModelEndpoint, review: Review) -> None:
        self._endpoint, self._review = endpoint, review
        self._earlier: list[tuple[str, str]] = []
        self._learners_words: list[str] = []
        self._turns = 0
        self._prompt_tokens = prompts.MAX_PROMPT_TOKENS  # It falls once the server has refused that many.
        self._note: str | None = None

    @property
    def feedback(self) -> Feedback:
        """The review's feedback, with the model's explanation in `model_note` once there is one."""
        return replace(self._review.feedback, model_note=self._note)

    def explain(self) -> Reply:
        """Ask the model why the program was blocked or failed. If nothing went wrong, nothing is sent."""
        if self._review.result.status == "passed":
            return Reply(reason="passed", notice="Nothing went wrong, so there is nothing to explain.")
        if self._review.result.test_results.is_undecided:
            return Reply(reason="passed", notice="No test failed, so there is nothing to explain.")
        reply = self._turn(prompts.explain(self._review))
        self._note = reply.text or self._note
        return reply

    def probe(self) -> Reply:
        """Have the model ask the learner a diagnostic question. Their answer goes to `ask`."""
        passed = self._review.result.status == "passed" or self._review.result.test_results.is_undecided
        return self._turn(prompts.PROBE_AFTER_A_PASS if passed else prompts.PROBE)

    def ask(self, words: str) -> Reply:
        """Send the learner's question or answer to the model."""
        check_question(words)
        self._learners_words = [*self._learners_words[-MAX_TURNS:], words]
        return self._turn(prompts.answer(words.strip()))

    def _turn(self, request: str) -> Reply:
        if self._turns >= MAX_TURNS:
            notice = "That is enough talk about this attempt. Change your code, and try it again."
            return Reply(reason="over", notice=notice)
        self._turns += 1

        def fitted(size: int) -> list[client.ChatMessage]:
            self._prompt_tokens = size
            return prompts.messages(self._review, self._earlier, request, size)

        try:
            words = client.chat(
                self._endpoint,
                fitted(self._prompt_tokens),
                tokens=prompts.REPLY_TOKENS,
                temperature=_TEMPERATURE,
                shorten=fitted,
            )
        except NoReplyError as error:
            return Reply(reason=error.reason, notice=error.notice)
        words = guard.strip_invisible(words)
        if reason := guard.objection(words, self._review, self._learners_words):
            return Reply(reason=reason, notice=guard.NOTICES[reason])
        self._earlier.append((request, outgoing.clean(words)))
        return Reply(words)


def check_question(words: object) -> None:
    """Raise UsageError unless this is text that is short enough to send."""
    if not isinstance(words, str) or not words.strip():
        raise UsageError("A question is some text, such as 'Why is the answer None?'")
    if len(words) > MAX_QUESTION_LENGTH or outgoing.tokens(outgoing.clean(words)) > _MAX_QUESTION_TOKENS:
        raise UsageError(
            f"That question is too long. Keep it to a few sentences, {MAX_QUESTION_LENGTH:,} letters."
        )
