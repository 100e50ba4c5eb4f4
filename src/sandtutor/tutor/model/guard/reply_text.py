"""ReplyText, which every check of the guard reads, and the functions for matching text that they share."""

import re
import unicodedata
from collections.abc import Sequence

from sandtutor.tutor.feedback import Review
from sandtutor.tutor.model import outgoing

FENCED = re.compile(r"(?:```|~~~)(?:[\w+-]*[ \t]*\n)?(.*?)(?:```|~~~|\Z)", re.DOTALL)
SPAN = re.compile(r"`+([^`\n]+)`+")
_PLAIN = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "“": '"', "”": '"', "≤": "<=", "≥": ">=", "≠": "!=", "\u2212": "-"}
)
_EMPHASIS = re.compile(r"(?<![\w*)\]])\*{1,3}(?=\w|`)([^*\n]+?)(?<=\S)\*{1,3}(?![\w*(])")
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )")
_MAX_KNOWN = 200_000


def phrases(*patterns: str) -> re.Pattern[str]:
    """Compile a pattern that matches any of these as whole words, in any case.

    `~` stands for up to six other words.
    """
    return re.compile(
        "|".join(rf"(?<!\w)(?:{one.replace(' ~ ', _GAP)})(?:(?<!\w)|(?!\w))" for one in patterns),
        re.IGNORECASE,
    )


_GAP = r",? (?:\S+ ){0,6}?[`'\"(]*"


def plain(words: str) -> str:
    """Normalise typographic quotes and symbols, and remove Markdown emphasis."""
    return _EMPHASIS.sub(r"\1", unicodedata.normalize("NFKC", words).translate(_PLAIN))


def sentences_of(words: str) -> list[str]:
    return [" ".join(one.split()) for one in _SENTENCE_END.split(words) if one.strip()]


def compact(code: str) -> str:
    """Remove all spaces and use one kind of quote, so that code can be compared whatever its layout."""
    return "".join(code.replace('"', "'").split())


class ReplyText:
    """A model's reply, prepared for the checks, with all that its learner has already seen.

    text, sentences   the reply, normalised. Sentences that only repeat our feedback are blanked out
    feedback          our own feedback, without the hints
    code              the learner's source
    seen              that source, with the task, the failing test, the output and the learner's questions
    """

    def __init__(self, words: str, review: Review, learners_words: Sequence[str]) -> None:
        self.review = review
        evidence, feedback = review.evidence, review.feedback
        told = [feedback.headline, feedback.explanation, feedback.question]
        told += [one.text for one in feedback.advice]
        self.feedback = plain(" ".join(filter(None, told)))
        self.text = plain(words)
        for sentence in sentences_of(self.feedback):  # It may say again what the rules have said.
            self.text = re.sub(rf"(?:\A|(?<=[.!?] )){re.escape(sentence)}(?=\s|\Z)", "So it is.", self.text)
        self.sentences = sentences_of(FENCED.sub("\n\n", self.text))
        seen = [evidence.task, *told, *learners_words]
        if test := evidence.test:
            failure = test.failure
            seen += [failure.call, failure.expected, failure.actual, failure.message, test.setup]
            seen += [failure.name, failure.transcript, test.printed]
        seen += [evidence.error.message if evidence.error else None, review.result.stdout]
        self.code = _known(list(evidence.code.values()))
        self.seen = f"{self.code}\n{_known([one for one in seen if one])}"
        self._compact = "\n".join(map(compact, self.seen.split("\n")))

    @property
    def may_offer_a_safer_way(self) -> bool:
        """Whether the program was blocked, so that the reply may suggest an alternative.

        It may not if the exercise forbade the thing, because doing without it is then the task.
        """
        blocked_by = self.review.evidence.blocked_by
        return bool(blocked_by) and all(finding.topic != "forbidden" for finding in blocked_by)

    def had_value(self, name: str, value: str) -> bool:
        """Whether the trace or the exception's snapshot shows this variable with this value."""
        evidence = self.review.evidence
        snapshot = evidence.raised.snapshot if evidence.raised else None
        scopes = [step.variables for step in evidence.trace.steps] if evidence.trace else []
        scopes += [*snapshot.variables, snapshot.values] if snapshot else []
        return any(compact(scope.get(name, "")) == compact(value) for scope in scopes)

    def is_known(self, code: str) -> bool:
        """Whether the learner has seen this code, whole on one line and not as part of a longer word."""
        wanted = compact(code)
        if not wanted or wanted not in self._compact:
            return not wanted
        characters = (r"['\"]" if character == "'" else re.escape(character) for character in wanted)
        before, after = (r"(?<!\w)" * wanted[0].isalnum(), r"(?!\w)" * wanted[-1].isalnum())
        return bool(re.search(before + r"[ \t]*".join(characters) + after, self.seen))


def _known(texts: list[str]) -> str:
    """Join the texts, both as they are and as the model was sent them."""
    whole = "\n".join(texts)[:_MAX_KNOWN]
    return plain("\n".join(dict.fromkeys([whole, outgoing.clean(whole)])))
