"""Feedback, which is what the learner is told, and the Review that holds it."""

from sandtutor.result import RAISES_PREFIX, Failure, Record, Result
from sandtutor.tutor.evidence import Evidence


class Advice(Record, frozen=True, omit_defaults=True):
    """A remark on one line of code that ran: a sure mistake, or a note on clumsy code.

    `cause` is a fixed key such as `shared_rows`. `file` is set only when `line` lies outside the entry point.
    """

    cause: str
    line: int
    text: str
    file: str | None = None


class Feedback(Record, frozen=True, kw_only=True):
    """The explanation of one problem, for the learner.

    `cause` is a fixed key such as `missing_colon`, or None if the cause is not known. It is `proven` if an
    experiment confirmed it. `hints` get more exact one by one, and none gives the corrected code. `line` is a
    line of `file`. `advice` is about other things than the cause, and never affects points.

    If only hidden tests failed, `counterexample` is how the code failed on the generated input that the
    headline names. It is no test, so the Result does not have it.
    """

    headline: str
    explanation: str = ""
    cause: str | None = None
    file: str | None = None
    line: int | None = None
    proven: bool = False
    hints: tuple[str, ...] = ()
    question: str | None = None
    model_note: str | None = None
    counterexample: Failure | None = None
    advice: tuple[Advice, ...] = ()


class EarlyFeedback(Record, frozen=True):
    """Feedback on the first visible test that reached a limit, given while other tests are still to run.

    `test` is its name, and `code` the learner's files. It has no hints and no advice. The final feedback is
    about the same test, and may name the mistake more exactly.
    """

    test: str
    feedback: Feedback
    code: dict[str, str]


class Review(Record, frozen=True):
    """All that is known about one run or check, and safe to show its learner.

    `is_complete` is false if a fault of sandtutor's own, or a class's busy server, cut the feedback short.
    The result holds even then.
    """

    result: Result
    evidence: Evidence
    feedback: Feedback
    is_complete: bool = True


def quotes_all(sentence: str, *values: str | None) -> bool:
    """Whether a sentence has each of a failure's values in full, so that they need not be shown again.

    A sentence names an exception without the prefix, and quotes a text without its last newline.
    """
    quoted = (value.removeprefix(RAISES_PREFIX).replace("\\n'", "'") for value in values if value)
    return all(value in sentence.replace("\\n'", "'") for value in quoted)
