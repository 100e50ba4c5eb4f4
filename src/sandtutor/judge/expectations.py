"""Compares what the learner's code did in a case with what the case expects, and words the difference.

Each key that expects something is checked from `_mismatches`.
"""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from sandtutor import text
from sandtutor.execution import reports
from sandtutor.execution.drawings import blank
from sandtutor.execution.outcome import Outcome
from sandtutor.exercises import literals
from sandtutor.exercises.content import Case
from sandtutor.guest.judge import IN_SETUP
from sandtutor.judge import differences, output, prompts, values
from sandtutor.judge.outcomes import GARBLED, how_it_ended
from sandtutor.judge.output import UNPROMPTED, CaseOutput, PromptMode
from sandtutor.result import RAISES_PREFIX, Drawing

_TRACEBACK = "Traceback (most recent call last):"
_PROMPTS_COUNT_ALIKE = " A prompt of `input()` cannot count as output in one test and not in another."
_PROMPTED = (PromptMode.WITH_PROMPTS, PromptMode.WITH_PROMPT_LINES)

JudgePrompts = Callable[[str, CaseOutput, frozenset[PromptMode]], prompts.Verdict]


class CaseRun(NamedTuple):
    """What the learner's code did in one case, with the services that comparing it needs.

    - `files` holds the files that the case's `outputs` names.
    - `garbled` means that the code wrote to the cell's control stream.
    - `search` runs a regular expression in a cell, and returns the prompt modes in which it matches.
    - `judge_prompts` says whether a match in certain modes counts, given the earlier cases of this check.
    - `expected_drawing` returns what the solution draws in this case.
    - `is_experiment` means that it decides no grade and nobody reads its message, so it is worth less time.
    """

    outcome: Outcome
    printed: CaseOutput
    imported: bool
    answer: reports.Answered | None
    garbled: bool
    files: Mapping[str, bytes | None]
    judge_prompts: JudgePrompts
    search: Callable[[str, Mapping[PromptMode, list[str]]], frozenset[PromptMode]]
    expected_drawing: Callable[[], Drawing]
    is_experiment: bool = False


class Mismatch(NamedTuple):
    """One unmet expectation, with the fields of the Failure that reports it."""

    message: str
    expected: str | None = None
    actual: str | None = None
    diff: str | None = None
    wrong_output: bool = False
    wrong_file: str = ""
    wrong_drawing: str = ""


class Unjudged(Mismatch):
    """An expectation that may or may not be met. The message says why that is not known."""

    __slots__ = ()


def first_mismatch(case: Case, run: CaseRun) -> Mismatch | None:
    """Return the first expectation that the run does not meet, or None if it meets them all.

    It returns an Unjudged only if nothing else is wrong.
    """
    mismatch = None
    for mismatch in _mismatches(case, run):
        if not isinstance(mismatch, Unjudged):
            break
    return mismatch


def _mismatches(case: Case, run: CaseRun) -> Iterator[Mismatch]:
    """Yield each way in which the run differs from the case. A new kind of expectation is added here.

    One about the output should try `run.printed.reading(mode)` for every PromptMode, and pass the modes in
    which it is met to `_unless_met`, as `_check_matches` does.
    """
    yield from _check_exit(case, run) if case.call is None else _check_answer(case, run)
    if run.garbled:
        yield Mismatch(GARBLED)
    if case.stdout is not None:
        yield from _check_stdout(case, case.stdout, run)
    if case.contains:
        yield from _check_contains(case, run)
    if case.matches is not None:
        yield from _check_matches(case, case.matches, run)
    for name, wanted in case.outputs.items():
        if name not in run.files:
            message = f"There should be a file called {name}, and there is none."
            yield Mismatch(message, repr(wanted), wrong_file=name)
        else:
            written = (run.files[name] or b"").decode(errors="replace")
            if not output.same_text(wanted, written, case):
                yield _text_mismatch(case, wanted, written, f"The file {name}")._replace(wrong_file=name)
    if case.drawing:
        expected, actual = run.expected_drawing(), run.outcome.result.drawing or blank()
        from sandtutor.judge import drawings  # It is slow to import.

        if found := drawings.difference(case, expected, actual, quickly=run.is_experiment):
            yield Mismatch(found.message, wrong_drawing=found.kind) if found.kind else Unjudged(found.message)


def _unless_met(
    kind: str, run: CaseRun, modes: frozenset[PromptMode], mismatch: Callable[[], Mismatch]
) -> Iterator[Mismatch]:
    """Yield `mismatch()` unless the key `kind` is met in a prompt mode that the earlier cases allow.

    `modes` are the modes in which this output meets it.
    """
    verdict = run.judge_prompts(kind, run.printed, modes) if modes else "failed"
    if verdict == "unjudged":
        yield Unjudged(prompts.UNCLEAR)
    elif verdict == "failed":
        found = mismatch()
        yield found._replace(message=found.message + _PROMPTS_COUNT_ALIKE * bool(modes), wrong_output=True)


def _check_stdout(case: Case, expected: str, run: CaseRun) -> Iterator[Mismatch]:
    readings = {mode: run.printed.reading(mode) for mode in PromptMode}
    fitting = {reading for reading in set(readings.values()) if output.same_text(expected, reading, case)}
    others = {mode: reading for mode, reading in readings.items() if reading not in fitting}

    def mismatch() -> Mismatch:
        return _text_mismatch(case, expected, _closest_reading(expected, others, run.printed), "The output")

    yield from _unless_met("stdout", run, frozenset(readings.keys() - others.keys()), mismatch)


def _closest_reading(expected: str, readings: dict[PromptMode, str], printed: CaseOutput) -> str:
    """Choose the reading of the output to show beside the expected text: the one most like it.

    A prompt that merely starts like the expected text is still treated as a prompt.
    """
    if printed.prompts_in(expected):
        modes = [*_PROMPTED, *UNPROMPTED, PromptMode.AS_ON_SCREEN]
    elif printed.starts_to_ask_like(expected):
        modes = [*UNPROMPTED, PromptMode.AS_ON_SCREEN]
    else:
        modes = [*UNPROMPTED][:: -1 if printed.asks_plainly else 1]
    shown = [readings[mode] for mode in modes if mode in readings] or [*readings.values()]
    return max(shown, key=lambda reading: differences.first_differing_word(expected, reading))


def _check_matches(case: Case, pattern: str, run: CaseRun) -> Iterator[Mismatch]:
    readings = {mode: run.printed.reading(mode) for mode in PromptMode}
    texts = {mode: [reading] if case.exact else _also_trimmed(reading) for mode, reading in readings.items()}
    found = run.search(pattern, texts)
    # Prompts count only if the pattern has one of them. Typed text never counts.
    has_prompt = bool(run.printed.prompts_in(re.sub(r"\\(?=\W)", "", pattern)))
    counting = [*(_PROMPTED * has_prompt), *UNPROMPTED]
    shown = next((readings[mode] for mode in (*counting, *PromptMode) if mode not in found), "")
    modes = found if found.intersection(counting) else frozenset()
    message = "The output does not match the pattern."
    expected = f"text that matches {pattern}"
    yield from _unless_met("matches", run, modes, lambda: Mismatch(message, expected, repr(shown)))


def _also_trimmed(reading: str) -> list[str]:
    """The text as it is, and without trailing spaces and blank lines."""
    return [*{reading, "\n".join(filter(None, map(str.rstrip, reading.split("\n"))))}]


def _check_exit(case: Case, run: CaseRun) -> Iterator[Mismatch]:
    """Check that a program ended without a traceback, and with the expected exit code."""
    outcome, result = run.outcome, run.outcome.result
    expected = None if case.stdout is None else repr(case.stdout)
    if result.error and result.error.type != "SystemExit":
        yield Mismatch(how_it_ended(outcome), expected)
    if _TRACEBACK in result.stderr:
        yield Mismatch("Your program printed a traceback, so something in it failed.", expected)
    if result.return_code != case.exit_code:
        wanted, given = str(case.exit_code), str(result.return_code)
        message = f"The program should end with exit code {wanted}, but it ended with {given}."
        yield Mismatch(message, wanted, given)


@functools.lru_cache(256)
def _expected_answer(
    returns: str | None, raises: str | None
) -> tuple[tuple[str, ...] | None, values.Value | None, str | None]:
    """Return what a call should give in three forms: as a cell sends it, as a Value, and as text."""
    words = None if returns is None else literals.words_of(returns)
    value = values.build(words) if words else None
    return words, value, values.show(value) if value else raises and RAISES_PREFIX + raises


def _check_answer(case: Case, run: CaseRun) -> Iterator[Mismatch]:
    """Check a call's value or exception against `returns` and `raises`."""
    outcome, answer = run.outcome, run.answer
    words, wanted, expected = _expected_answer(case.returns, case.raises)
    if not answer or outcome.limit:
        yield Mismatch(how_it_ended(outcome, importing=not run.imported), expected)
        return
    if answer.words == words and not answer.raised and not case.raises:
        return
    call = text.shorten(" ".join((case.call or "").split()), 100)
    if answer.raised:
        is_from_call = answer.words != (IN_SETUP,)
        if is_from_call and case.raises and case.raises.rpartition(".")[2] in answer.raised:
            return
        if not case.raises or not is_from_call:
            yield Mismatch(how_it_ended(outcome), expected, RAISES_PREFIX + answer.raised[0])
        else:
            message = f"{call} should raise {case.raises}, but your code raised {answer.raised[0]}."
            yield Mismatch(message, expected, RAISES_PREFIX + answer.raised[0])
        return
    given = values.build(answer.words)
    if not given:
        yield Mismatch(GARBLED, expected)
    elif case.raises:
        actual = values.show(given)
        message = f"{call} should raise {case.raises}, but your code gave {_brief(actual)}."
        yield Mismatch(message, expected, actual)
    elif wanted and expected and not values.equal(wanted, given, case):
        actual = values.show(given)
        if diff := differences.of_values(expected, actual):
            problem = "gave another value than expected"
        elif expected == actual:
            problem = f"gave an object that looks like {_brief(expected)}, and is not a plain {wanted.kind}"
        else:
            problem = f"should give {_brief(expected)}, but your code gave {_brief(actual)}"
        yield Mismatch(f"{call} {problem}.", expected, actual, diff)


def _brief(shown: str) -> str:
    return text.shorten(shown, 60)


def _text_mismatch(case: Case, expected: str, actual: str, subject: str) -> Mismatch:
    """Describe how two texts differ. `subject` starts the message, as "The output" does."""
    wanted, given = output.lines_of(expected, case), output.lines_of(actual, case)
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
        return Mismatch(message, repr(expected), repr(actual))
    else:
        message = f"{subject} differs from what was expected."
    return Mismatch(message, repr(expected), repr(actual), differences.of_lines(wanted, given))


def _check_contains(case: Case, run: CaseRun) -> Iterator[Mismatch]:
    printed = run.printed
    first_missing = functools.cache(lambda reading: output.first_missing(case.contains, reading, case))
    readings = {mode: printed.reading(mode, gap="\n") for mode in PromptMode}
    # A prompt counts only if the case has that whole prompt. Typed text never counts.
    named = printed.prompts_in("\n".join(case.contains))
    counting = [
        *(printed.reading(mode, gap="\n", only=named) for mode in _PROMPTED),
        readings[PromptMode.WITHOUT_PROMPTS],
    ]
    is_met = None in map(first_missing, counting)
    modes = frozenset(mode for mode in PromptMode if is_met and first_missing(readings[mode]) is None)

    def mismatch() -> Mismatch:
        candidates = readings.values() if is_met else counting
        lacking = [reading for reading in candidates if first_missing(reading) is not None]
        number = max(first_missing(reading) or 0 for reading in lacking)
        after = f" after {case.contains[number - 1]!r}" if number and not case.unordered else ""
        message = f"The output should have {case.contains[number]!r}{after}, and does not."
        if not modes and first_missing(printed.own) is None:
            message += " The prompts of `input()` do not count as output."
        expected = f"text with {case.contains[number]!r}"
        return Mismatch(message, expected, repr(lacking[0 if is_met else -1].lstrip("\n")))

    yield from _unless_met("contains", run, modes, mismatch)
