"""Sorts the wrong answers to one part into groups, each with a heading that is true of all its members.

An answer joins the first kind of group that it shares with another: see `WrongAnswers.groups`. Source is
compared as text, and never parsed.
"""

import collections
import hashlib
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sandtutor import text
from sandtutor.classroom.report import words
from sandtutor.result import RAISES_PREFIX
from sandtutor.tutor.assessment import Assessment, GradedTest

_MAX_IN_HEADING = 70
_MAX_MESSAGE = 300
_MAX_SHOWN_CODE = 1200
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
# A comment, a string, a line's indentation, a word, or any other character. No branch can fail once begun.
_TOKEN = re.compile(
    r"""\#[^\n]* | (\"\"\"|''')(?:\\.?|[^\\])*?(?:\1|\Z) | "(?:\\.?|[^"\\\n])*"? | '(?:\\.?|[^'\\\n])*'?
    | \n[ \t]* | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)


class FailedTest(NamedTuple):
    """How one test failed. The texts are cut short, and `digest` covers all of them.

    `number` tells apart the tests that have one name.
    """

    number: int
    name: str
    message: str
    expected: str
    actual: str
    digest: bytes


class Answer(NamedTuple):
    """One learner's wrong answer. `kind` is its cause or error in words, if it has either.

    `line` is the one that the feedback points to. `line_key` and `code_key` ignore comments and spacing.
    """

    row_number: int
    kind: str
    is_proven: bool
    line: str
    line_key: bytes
    code_key: bytes
    failures: tuple[FailedTest, ...]


class Variant(NamedTuple):
    """The members of a group whose feedback points to one `line`, or to none.

    `kind` is set if they share one that the group's heading does not give.
    """

    line: str
    kind: str
    row_numbers: list[int]


class AnswerGroup(NamedTuple):
    """Wrong answers that are alike. `shared` are the failures that all of them have.

    `identical` lists the sets of members with the same code. If no line is known, `example` is the row and
    the text of the commonest program, or else the shortest, if it is short enough to show.
    """

    heading: str
    row_numbers: list[int]
    proven: int
    shared: list[FailedTest]
    variants: list[Variant]
    identical: list[list[int]]
    example: tuple[int, str] | None


def digest_of_code(sources: Iterable[str]) -> bytes:
    """A digest that is the same for programs that differ only in comments, blank lines and spacing."""
    files = []
    for source in sources:
        lines: list[tuple[int, list[str]]] = []
        for token in (found[0] for found in _TOKEN.finditer(f"\n{source}")):
            if token[0] == "\n":
                lines.append((len(token[1:].expandtabs()), []))
            elif token[0] != "#":
                lines[-1][1].append(token)
        depths = {width: at for at, width in enumerate(sorted({width for width, line in lines if line}))}
        files.append([(depths[width], line) for width, line in lines if line])
    return _digest(sorted(files))


def _digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()[:16]


class WrongAnswers:
    """The wrong answers to one part. Only a short summary of each is kept."""

    def __init__(self) -> None:
        self._answers: list[Answer] = []
        self._failures: dict[FailedTest, FailedTest] = {}  # So that equal ones are in memory once.
        self._short_programs: dict[bytes, tuple[int, str]] = {}

    def __len__(self) -> int:
        return len(self._answers)

    def add(
        self, row_number: int, assessment: Assessment, numbers: Sequence[int], sources: Mapping[str, str]
    ) -> None:
        """Add a wrong answer. `numbers` identify each of its tests among those of the whole class."""
        tests = zip(numbers, assessment.tests, strict=True)
        failed = (_failed_test(number, test) for number, test in tests if test.state == "failed")
        line, code_key = assessment.line.strip(), digest_of_code(sources.values())
        self._answers.append(
            Answer(
                row_number=row_number,
                kind=_kind(assessment),
                is_proven=assessment.feedback.proven,
                line=line,
                line_key=digest_of_code([line]) if line else b"",
                code_key=code_key,
                failures=tuple(self._failures.setdefault(one, one) for one in failed),
            )
        )
        if not line and len(sources) == 1 and len(source := "".join(sources.values())) <= _MAX_SHOWN_CODE:
            self._short_programs.setdefault(code_key, (row_number, source))

    def groups(self) -> list[AnswerGroup]:
        """The groups, largest first. The answers that fit none come last, as one group."""
        say = words.table("groups")
        # What the members of a group have in common, and its heading from any one of them.
        rules: list[tuple[Callable[[Answer], Hashable], Callable[[Answer], str]]] = [
            (lambda one: one.kind, lambda one: one.kind),
            (lambda one: one.line_key, lambda one: say["line"].format(line=_brief(one.line))),
            (lambda one: one.failures, lambda one: _about_failures(one.failures)),
            (lambda one: one.code_key, lambda _: say["code"]),
            (lambda one: one.failures[:1], lambda one: _about_failures(one.failures[:1])),
            (lambda one: () if one.kind else tuple(test.number for test in one.failures), _about_tests),
        ]
        groups, left = [], self._answers
        for key, heading in rules:
            alike = [members for members in _split(filter(key, left), key) if len(members) > 1]
            groups += [self._group(heading(members[0]), members) for members in alike]
            taken = {one.row_number for members in alike for one in members}
            left = [one for one in left if one.row_number not in taken]
        groups.sort(key=lambda group: -len(group.row_numbers))
        return [*groups, self._group(say["rest"], left)._replace(example=None)] if left else groups

    def _group(self, heading: str, members: list[Answer]) -> AnswerGroup:
        shared = set(members[0].failures).intersection(*(one.failures for one in members))
        by_line = _split(members, lambda one: (one.line_key, one.kind))
        by_line.sort(key=lambda same: not same[0].line)
        by_code, rows = _split(members, lambda one: one.code_key), _row_numbers(members)
        own_rows, examples = set(rows), []
        for same in by_code:
            if (program := self._short_programs.get(same[0].code_key)) and program[0] in own_rows:
                examples.append((-len(same), len(program[1]), program))
        return AnswerGroup(
            heading=heading,
            row_numbers=rows,
            proven=sum(one.is_proven for one in members),
            shared=[one for one in members[0].failures if one in shared],
            variants=[
                Variant(same[0].line, same[0].kind * (same[0].kind != heading), _row_numbers(same))
                for same in by_line
            ],
            identical=[_row_numbers(same) for same in by_code if len(same) > 1],
            example=min(examples)[-1] if examples and not by_line[0][0].line else None,
        )


def _split(answers: Iterable[Answer], key: Callable[[Answer], Hashable]) -> list[list[Answer]]:
    """The sets of answers with an equal key, largest first."""
    found = collections.defaultdict(list)
    for answer in answers:
        found[key(answer)].append(answer)
    return sorted(found.values(), key=lambda members: -len(members))


def _row_numbers(answers: Iterable[Answer]) -> list[int]:
    return [one.row_number for one in answers]


def _failed_test(number: int, test: GradedTest) -> FailedTest:
    one = test.failure
    texts = (one.message, one.expected, one.actual, one.diff) if one else (None,) * 4
    message, expected, actual = (text.shorten(part or "", _MAX_MESSAGE) for part in texts[:3])
    return FailedTest(number, test.name, message, expected, actual, _digest(texts))


def _kind(assessment: Assessment) -> str:
    """The cause in words. Without words for it, a crash is named by its exception."""
    if heading := words.table("causes").get(assessment.feedback.cause or ""):
        return heading
    if not (error := assessment.result.error):
        return ""
    is_syntax = error.type in _SYNTAX_ERRORS and assessment.result.status == "error"
    return words.table("groups")["syntax" if is_syntax else "error"].format(type=_brief(error.type))


def _about_failures(failures: Sequence[FailedTest]) -> str:
    say, (first, *others) = words.table("groups"), failures
    actual = first.actual.removeprefix(RAISES_PREFIX)
    is_short = all(0 < len(value) <= _MAX_IN_HEADING for value in (first.expected, actual))
    key = (
        "raises"
        if actual != first.actual
        else "value"
        if is_short and actual != first.expected
        else "message"
    )
    heading = say[key].format(test=_brief(first.name), actual=actual, expected=first.expected)
    return say["several"].format(first=heading, count=len(failures)) if others else heading


def _about_tests(answer: Answer) -> str:
    template = words.table("groups")["tests" if answer.failures[1:] else "one_test"]
    return template.format(count=len(answer.failures), test=_brief(answer.failures[0].name))


def _brief(value: str) -> str:
    return text.shorten(value, _MAX_IN_HEADING)
