"""What every cause uses to build its feedback: the Diagnosis, and the templates for its wording."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sandtutor import text
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback
from sandtutor.wording import Tables


class Diagnosis(NamedTuple):
    """An explanation without a headline, so that it can go under that of a run or of a failing test.

    `observed` says what happened, with the learner's own values, and `why` gives the rule of Python behind
    it. Each of the `hints` says more than all the text before it: an idea or a thing to try, the kind of
    mistake or where it comes from, and what must change, in words. A cause `is_symptom` if it may only be
    where an earlier mistake came to light, so that a repair knows better.
    """

    cause: str | None
    place: Place
    observed: str
    why: str
    hints: tuple[str, str, str]
    question: str
    is_symptom: bool = False

    def with_headline(self, headline: str) -> Feedback:
        return Feedback(
            headline=headline,
            explanation=f"{self.observed} {self.why}".strip(),
            cause=self.cause,
            file=self.place.file,
            line=self.place.line,
            hints=self.hints,
            question=self.question,
        )


class Wording(Tables):
    """Templates of feedback.

    A key is a dotted path, such as "missing_key.near". A table inherits each entry that it lacks from the
    tables around it, so a variant lists only what differs. Templates are filled in by `str.format`.
    """

    def __contains__(self, key: str) -> bool:
        found: Any = self._top(key)
        for part in key.split("."):
            if not isinstance(found, dict) or part not in found:
                return False
            found = found[part]
        return True

    def _top(self, key: str) -> dict[str, Any]:
        """The top level of the data, cut down to the entry that `key` starts with."""
        first = key.partition(".")[0]
        return {} if (found := self.entry(first)) is None else {first: found}

    def table(self, key: str) -> dict[str, Any]:
        """A table's entries, with those that it inherits."""
        table, entries = self._top(key), {}
        for part in key.split("."):
            table = table[part]
            entries.update(table)
        return entries

    def say(self, key: str, /, **fields: object) -> str:
        """Fill in one template, such as "missing_key.why"."""
        table, _, entry = key.rpartition(".")
        template: str = (self.table(table) if table else self._top(key))[entry]
        return template.format(**fields)

    def diagnosis(self, key: str, place: Place, /, **fields: object) -> Diagnosis:
        """Fill in a table of `observed`, `why`, `question`, `hint1`, `hint2` and `hint3`.

        The first two may be left out. The cause is the table's `cause` ("" for none), or else the first part
        of `key`. Each text gets a capital, and loses the spaces around a field that is empty. A table may
        also set `is_symptom`.
        """
        table = {"observed": "", "why": "", "cause": key.partition(".")[0], **self.table(key)}
        observed, why, question, hint1, hint2, hint3 = (
            capitalise(_fill(table[entry], fields))
            for entry in ("observed", "why", "question", "hint1", "hint2", "hint3")
        )
        hints, is_symptom = (hint1, hint2, hint3), table.get("is_symptom", False)
        return Diagnosis(table["cause"] or None, place, observed, why, hints, question, is_symptom)

    def feedback(self, key: str, place: Place, /, **fields: object) -> Feedback:
        """Like `diagnosis`, for a table that also has a `headline`."""
        return self.diagnosis(key, place, **fields).with_headline(self.say(f"{key}.headline", **fields))


def _fill(template: str, fields: dict[str, object]) -> str:
    for name, value in fields.items():
        if value == "":
            template = template.replace(f" {{{name}}}", "")
    return template.format(**fields).strip()


def all_passed_headline(count: int) -> str:
    return f"All {count} tests passed." if count > 1 else "The test passed."


def where(evidence: Evidence, place: Place) -> str:
    """The place as it stands in a sentence: "line 3", "line 3 of shapes.py" or "your program"."""
    if not place.line:
        return "your program"
    return f"line {place.line}" + ("" if place.file == evidence.entry else f" of {place.file}")


def quote(words: str, limit: int = 120) -> str:
    """Fit text from the learner's program into a sentence: on one line, and at most `limit` characters."""
    return text.shorten(" ".join(words.split()), limit)


def join_words(parts: Iterable[str], word: str = "and") -> str:
    """Join the parts as in "a, b and c"."""
    *first, last = [*parts] or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def capitalise(words: str) -> str:
    return words[:1].upper() + words[1:]
