"""Holds what a case's trial did against what the case expects."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from sandtutor import text
from sandtutor.execution import reports
from sandtutor.execution.outcome import Outcome
from sandtutor.exercises import literals
from sandtutor.exercises.content import Case
from sandtutor.judge import differences, printed, prompts, values
from sandtutor.judge.outcomes import GARBLED, how_it_ended
from sandtutor.judge.printed import UNPROMPTED, Printed, Way

_TRACEBACK = "Traceback (most recent call last):"
_PROMPTS_COUNT_ALIKE = " A prompt of `input()` cannot count as output in one test and not in another."
_PROMPTED = (Way.WITH_PROMPTS, Way.WITH_PROMPT_LINES)


class Trial(NamedTuple):
    """`files` are filled in only for a case with `outputs`.

    `search` tries a pattern in a cell, and gives the ways in one of whose texts it is found. `admit` says
    whether an expectation that is met in certain ways counts, after the earlier cases of this check.
    """

    outcome: Outcome
    printed: Printed
    imported: bool
    answer: reports.Answered | None
    garbled: bool
    files: Mapping[str, bytes | None]
    admit: Callable[[str, Printed, frozenset[Way]], prompts.Verdict]
    search: Callable[[str, Mapping[Way, list[str]]], frozenset[Way]]


class Miss(NamedTuple):
    message: str
    expected: str | None = None
    actual: str | None = None
    diff: str | None = None


UNJUDGED = Miss(prompts.UNCLEAR)


def first_miss(case: Case, trial: Trial) -> Miss | None:
    """The first expectation that the trial does not meet. It is UNJUDGED only if nothing else is wrong."""
    miss = None
    for miss in _misses(case, trial):
        if miss is not UNJUDGED:
            break
    return miss


def _misses(case: Case, trial: Trial) -> Iterator[Miss]:
    yield from _ending(case, trial) if case.call is None else _answer(case, trial)
    if trial.garbled:
        yield Miss(GARBLED)
    if case.stdout is not None:
        yield from _output(case, case.stdout, trial)
    if case.contains:
        yield from _words(case, trial)
    if case.matches is not None:
        yield from _pattern(case, case.matches, trial)
    for name, wanted in case.outputs.items():
        if name not in trial.files:
            yield Miss(f"There should be a file called {name}, and there is none.", repr(wanted))
        else:
            written = (trial.files[name] or b"").decode(errors="replace")
            if not printed.same_text(wanted, written, case):
                yield _other_text(case, wanted, written, f"The file {name}")


def _unless_admitted(
    kind: str, trial: Trial, ways: frozenset[Way], miss: Callable[[], Miss]
) -> Iterator[Miss]:
    verdict = trial.admit(kind, trial.printed, ways) if ways else "failed"
    if verdict == "unjudged":
        yield UNJUDGED
    elif verdict == "failed":
        told = miss()
        yield told._replace(message=told.message + _PROMPTS_COUNT_ALIKE * bool(ways))


def _output(case: Case, expected: str, trial: Trial) -> Iterator[Miss]:
    readings = {way: trial.printed.reading(way) for way in Way}
    fitting = {reading for reading in set(readings.values()) if printed.same_text(expected, reading, case)}
    others = {way: reading for way, reading in readings.items() if reading not in fitting}
    yield from _unless_admitted(
        "stdout",
        trial,
        frozenset(readings.keys() - others.keys()),
        lambda: _other_text(case, expected, _to_show(expected, others, trial.printed), "The output"),
    )


def _to_show(expected: str, readings: dict[Way, str], output: Printed) -> str:
    """The closest reading. A prompt that happens to start like the expected text is still a prompt."""
    if output.prompts_in(expected):
        ways = [*_PROMPTED, *UNPROMPTED, Way.AS_ON_SCREEN]
    elif output.starts_to_ask_like(expected):
        ways = [*UNPROMPTED, Way.AS_ON_SCREEN]
    else:
        ways = [*UNPROMPTED][:: -1 if output.asks_plainly else 1]
    shown = [readings[way] for way in ways if way in readings] or [*readings.values()]
    return max(shown, key=lambda reading: differences.parting_word(expected, reading))


def _pattern(case: Case, pattern: str, trial: Trial) -> Iterator[Miss]:
    readings = {way: trial.printed.reading(way) for way in Way}
    texts = {way: [reading] if case.exact else _also_trimmed(reading) for way, reading in readings.items()}
    found = trial.search(pattern, texts)
    # Prompts can satisfy only a pattern that has one of them, and typing can satisfy none.
    has_prompt = bool(trial.printed.prompts_in(re.sub(r"\\(?=\W)", "", pattern)))
    counting = [*(_PROMPTED * has_prompt), *UNPROMPTED]
    shown = (
        next(readings[way] for way in (*counting, *Way) if way not in found) if len(found) < len(Way) else ""
    )
    yield from _unless_admitted(
        "matches",
        trial,
        found if found.intersection(counting) else frozenset(),
        lambda: Miss("The output does not match the pattern.", pattern, repr(shown)),
    )


def _also_trimmed(reading: str) -> list[str]:
    return [*{reading, "\n".join(filter(None, map(str.rstrip, reading.split("\n"))))}]


def _ending(case: Case, trial: Trial) -> Iterator[Miss]:
    outcome, result = trial.outcome, trial.outcome.result
    expected = None if case.stdout is None else repr(case.stdout)
    if result.error and result.error.type != "SystemExit":
        yield Miss(how_it_ended(outcome), expected)
    if _TRACEBACK in result.stderr:
        yield Miss("Your program printed a traceback, so something in it failed.", expected)
    if result.return_code != case.exit_code:
        wanted, given = str(case.exit_code), str(result.return_code)
        yield Miss(
            f"The program should end with exit code {wanted}, but it ended with {given}.", wanted, given
        )


@functools.lru_cache(256)
def _wanted(
    returns: str | None, raises: str | None
) -> tuple[tuple[str, ...] | None, values.Value | None, str | None]:
    """As a cell would send it, as a value, and as it is shown."""
    words = None if returns is None else literals.words_of(returns)
    value = values.build(words) if words else None
    return words, value, values.show(value) if value else raises and f"raises {raises}"


def _answer(case: Case, trial: Trial) -> Iterator[Miss]:
    outcome, answer = trial.outcome, trial.answer
    words, wanted, expected = _wanted(case.returns, case.raises)
    if not answer or outcome.limit:
        yield Miss(how_it_ended(outcome, importing=not trial.imported), expected)
        return
    if answer.words == words and not answer.raised and not case.raises:
        return
    call = text.shorten(" ".join((case.call or "").split()), 100)
    if answer.raised:
        if not case.raises:
            yield Miss(how_it_ended(outcome), expected, f"raises {answer.raised[0]}")
        elif case.raises.rpartition(".")[2] not in answer.raised:
            message = f"{call} should raise {case.raises}, but your code raised {answer.raised[0]}."
            yield Miss(message, expected, f"raises {answer.raised[0]}")
        return
    given = values.build(answer.words)
    if not given:
        yield Miss(GARBLED, expected)
    elif case.raises:
        actual = values.show(given)
        yield Miss(
            f"{call} should raise {case.raises}, but your code gave {_brief(actual)}.", expected, actual
        )
    elif wanted and expected and not values.equal(wanted, given, case):
        actual = values.show(given)
        diff = differences.of_values(expected, actual)
        message = f"{call} should give {_brief(expected)}, but your code gave {_brief(actual)}."
        if expected == actual:
            message = (
                f"{call} gave an object that looks like {_brief(expected)}, and is not a plain {wanted.kind}."
            )
        yield Miss(f"{call} gave another value than expected." if diff else message, expected, actual, diff)


def _brief(shown: str) -> str:
    return text.shorten(shown, 60)


def _other_text(case: Case, expected: str, actual: str, subject: str) -> Miss:
    wanted, given = printed.lines_of(expected, case), printed.lines_of(actual, case)
    if case.exact:
        wanted, given = (
            [repr(line) for line in part.splitlines(keepends=True)] for part in (expected, actual)
        )
    if not actual.strip() and expected.strip():
        first, *others = expected.strip().splitlines()
        should = "start with" if others else "be"
        message = f"{subject} is empty, and should {should} {_brief(first.rstrip())!r}."
    elif "".join(expected.split()) == "".join(actual.split()):
        message = f"{subject} differs from what was expected in its spaces or line breaks."
    elif max(len(wanted), len(given)) == 1 and max(len(expected), len(actual)) < 50:
        message = f"{subject} should be {expected.rstrip()!r}, but it is {actual.rstrip()!r}."
        return Miss(message, repr(expected), repr(actual))
    else:
        message = f"{subject} differs from what was expected."
    return Miss(message, repr(expected), repr(actual), differences.of_lines(wanted, given))


def _words(case: Case, trial: Trial) -> Iterator[Miss]:
    output = trial.printed
    first_missing = functools.cache(lambda reading: printed.first_missing(case.contains, reading, case))
    readings = {way: output.reading(way, gap="\n") for way in Way}
    # Only a prompt that the case has can supply its words, and typing can supply none.
    named = output.prompts_in("\n".join(case.contains))
    counting = [
        *(output.reading(way, gap="\n", only=named) for way in _PROMPTED),
        readings[Way.WITHOUT_PROMPTS],
    ]
    is_met = None in map(first_missing, counting)
    ways = frozenset(way for way in Way if is_met and first_missing(readings[way]) is None)

    def miss() -> Miss:
        lacking = [
            one for one in (readings.values() if is_met else counting) if first_missing(one) is not None
        ]
        number = max(first_missing(reading) or 0 for reading in lacking)
        after = f" after {case.contains[number - 1]!r}" if number and not case.unordered else ""
        message = f"The output should have {case.contains[number]!r}{after}, and does not."
        if not ways and first_missing(output.plain) is None:
            message += " The prompts of `input()` do not count as output."
        return Miss(message, repr(list(case.contains)), repr(lacking[0 if is_met else -1].lstrip("\n")))

    yield from _unless_admitted("contains", trial, ways, miss)
