"""Compares what a program printed, or wrote to a file, with the expected text."""

import difflib
import enum
import functools
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from sandtutor.exercises.content import Case
from sandtutor.guest.judge import output_markers
from sandtutor.judge.values import close

_NUMBER = re.compile(r"((?<![\w.])-?(?:\d+\.\d+|\d+)(?:e[-+]?\d{1,3})?)", re.ASCII)
_NOISY_DIGITS = 15
MAX_PROMPTS = 200
_COMPARED, _ALIKE = 80, 0.75
_PROMPT_ENDS = (":", "?", ">", "\uff1a", "\uff1f")


class PromptMode(enum.IntEnum):
    """A way to turn a program's output and its calls of `input()` into one text. The barest comes first."""

    WITHOUT_PRINTED_PROMPTS = enum.auto()
    WITHOUT_PROMPTS = enum.auto()
    WITH_PROMPTS = enum.auto()
    WITH_PROMPT_LINES = enum.auto()
    AS_ON_SCREEN = enum.auto()  # Expected text may have been copied from a terminal, typing and all.


UNPROMPTED = (PromptMode.WITHOUT_PROMPTS, PromptMode.WITHOUT_PRINTED_PROMPTS)


class _Turn(NamedTuple):
    """What was printed up to one `input()`, and that call's prompt and what a screen shows after it."""

    text: str
    prompt: str = ""
    echo: str = ""
    asks: bool = False


class CaseOutput:
    """A case's standard output. What came before the call, as its module was imported, is not compared."""

    def __init__(self, stdout: str, stdin: str = "") -> None:
        on_import, _, compared = stdout.rpartition(output_markers.CALL)
        self._turns = _turns(compared, stdin)
        whole = _turns(on_import, "") + self._turns
        self.plain = "".join(turn.text + turn.prompt for turn in whole)
        self.transcript = "".join(turn.text + turn.prompt + turn.echo for turn in whole)

    @property
    def asks_plainly(self) -> bool:
        """Whether every prompt ends as prompts do, and so cannot pass for a part of an answer."""
        prompts = (turn.prompt or turn.text.rpartition("\n")[2] for turn in self._turns[:-1])
        return all(not prompt.strip() or prompt.rstrip().endswith(_PROMPT_ENDS) for prompt in prompts)

    def reading(self, mode: PromptMode, *, gap: str = "", only: Container[str] | None = None) -> str:
        """The output as one text. `gap` takes the place of a prompt that is left out, or is not in `only`."""
        parts = []
        for turn in self._turns:
            parts.append(
                _without_printed_prompt(turn) if mode is PromptMode.WITHOUT_PRINTED_PROMPTS else turn.text
            )
            if mode in UNPROMPTED or not turn.prompt or (only is not None and turn.prompt not in only):
                parts.append(gap * turn.asks)
            else:
                after = {PromptMode.WITH_PROMPT_LINES: "\n", PromptMode.AS_ON_SCREEN: turn.echo}.get(mode, "")
                parts.append(turn.prompt + after)
        return "".join(parts)

    def prompts_in(self, expected: str) -> set[str]:
        """The prompts that the expected text has."""
        prompts = list(dict.fromkeys(turn.prompt for turn in self._turns))[:MAX_PROMPTS]
        folded = expected.casefold()
        return {prompt for prompt in prompts if prompt.strip() and prompt.strip().casefold() in folded}

    def starts_to_ask_like(self, expected: str) -> bool:
        """Whether `expected` has the first prompt in its place, give or take a slip."""
        before = 0
        for turn in self._turns:
            before += len(turn.text)
            if prompt := turn.prompt[:_COMPARED].casefold():
                wanted = expected[before : before + len(prompt)].casefold()
                return difflib.SequenceMatcher(None, wanted, prompt).ratio() >= _ALIKE
        return False


def _turns(stdout: str, stdin: str) -> list[_Turn]:
    """The program can write the marks too, or answer its own `input()`. Only what `stdin` has is echoed."""
    text, *asked = stdout.split(output_markers.PROMPT)
    lines = iter(stdin.replace("\r", "\n").split("\n"))
    turns = []
    for part in asked:
        prompt, _, rest = part.partition(output_markers.TYPED)
        typed, _, following = rest.partition(output_markers.END)
        was_typed = not typed or _skip_to(typed, lines)
        turns.append(_Turn(text, prompt, f"{typed}\n" * was_typed, asks=True))
        text = following
    return [*turns, _Turn(text)]


def _skip_to(typed: str, lines: Iterator[str]) -> bool:
    """The program may have read earlier lines, or the start of this one, from `sys.stdin`."""
    return any(line.endswith(typed) for line in lines)


def _without_printed_prompt(turn: _Turn) -> str:
    """`print("Number: ", end="")` before a bare `input()` is a prompt too."""
    return turn.text if turn.prompt or not turn.asks else turn.text[: turn.text.rfind("\n") + 1]


def lines_of(text: str, case: Case) -> list[str]:
    """What counts of a text, line by line."""
    if case.exact:
        lines = text.split("\n")
    else:
        text = text.replace("\ufeff", "")  # A program that copies a file copies its byte order mark too.
        lines = [line for line in map(str.rstrip, _without_noise(text).split("\n")) if line]
    return sorted(lines, key=str.casefold if case.ignore_case else None) if case.unordered else lines


def same_text(expected: str, actual: str, case: Case) -> bool:
    wanted, given = (
        lines_of(text.casefold() if case.ignore_case else text, case) for text in (expected, actual)
    )
    if case.tolerance is None or len(wanted) != len(given):
        return wanted == given
    wanted, given = (_NUMBER.split("\n".join(lines)) for lines in (wanted, given))
    numbers = zip(map(float, wanted[1::2]), map(float, given[1::2]), strict=True)
    return wanted[::2] == given[::2] and all(close(*pair, case) for pair in numbers)


def _without_noise(text: str) -> str:
    """0.30000000000000004 becomes 0.3. A number with fewer digits was formatted on purpose."""

    def rounded(found: re.Match[str]) -> str:
        is_noisy = "." in found[0] and _NOISY_DIGITS < len(found[0]) < 30
        return repr(float(f"{float(found[0]):.12g}")) if is_noisy and abs(float(found[0])) < 1e9 else found[0]

    return _NUMBER.sub(rounded, text)


def first_missing(words: tuple[str, ...], text: str, case: Case) -> int | None:
    """Which of `words` is not in `text`, as whole words and after the one before."""
    tidy = functools.partial(_tidy, case=case)
    text, start = tidy(text), 0
    for number, word in enumerate(map(tidy, words)):
        end = _find(word, text, 0 if case.unordered else start, case)
        if end is None:
            return number
        start = end
    return None


def _tidy(text: str, case: Case) -> str:
    text = text.casefold() if case.ignore_case else text
    return text if case.exact else " ".join(_without_noise(text).split())


def _find(word: str, text: str, start: int, case: Case) -> int | None:
    if case.tolerance is not None and _NUMBER.fullmatch(word):
        near = (one for one in _NUMBER.finditer(text, start) if close(float(word), float(one[0]), case))
        return next((one.end() for one in near), None)
    # 4 is no part of 164, 0.4, 4.5 or -4.
    before = r"(?<!\w)(?<!\d\.)(?<!(?<!\w)-)" if word[0].isdigit() else r"(?<!\w)" * _is_wordy(word[0])
    after = r"(?!\w|\.\d)" if word[-1].isdigit() else r"(?!\w)" * _is_wordy(word[-1])
    found = re.compile(before + re.escape(word) + after).search(text, start)
    return found.end() if found else None


def _is_wordy(character: str) -> bool:
    """Scripts from U+2E80 up, such as Chinese, put no space between words."""
    return (character.isalnum() or character == "_") and character < "\u2e80"
