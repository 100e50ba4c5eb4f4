"""Compares text that a program printed, or wrote to a file, with the expected text.

The cell puts markers around each prompt of `input()` and each typed line. So the output can be read with or
without them, and a "reading" is the text that one PromptMode gives.
"""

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
    """How to treat the prompts of `input()` when output is compared. Later modes keep more text."""

    WITHOUT_PRINTED_PROMPTS = enum.auto()
    WITHOUT_PROMPTS = enum.auto()
    WITH_PROMPTS = enum.auto()
    WITH_PROMPT_LINES = enum.auto()
    AS_ON_SCREEN = enum.auto()  # Expected text may have been copied from a terminal, typing and all.


UNPROMPTED = (PromptMode.WITHOUT_PROMPTS, PromptMode.WITHOUT_PRINTED_PROMPTS)


class _Turn(NamedTuple):
    """The output up to and including one call of `input()`.

    `text` was printed before the call, and `echo` is the typed line as a terminal shows it. The last turn is
    the text after the last call, and has `asks` false.
    """

    text: str
    prompt: str = ""
    echo: str = ""
    asks: bool = False


class CaseOutput:
    """A case's standard output, split at its calls of `input()`.

    `plain` is all that the program wrote. The rest leave out what was printed while the module was imported:
    `own` is the case's own output, and `transcript` adds the typed lines to that.
    """

    def __init__(self, stdout: str, stdin: str = "") -> None:
        on_import, _, compared = stdout.rpartition(output_markers.CALL)
        if output_markers.PROMPT not in stdout:
            self._turns, self.plain = [_Turn(compared)], on_import + compared
            self.own = self.transcript = compared
            return
        self._turns = _turns(compared, stdin)
        self.own = "".join(turn.text + turn.prompt for turn in self._turns)
        self.plain = "".join(turn.text + turn.prompt for turn in _turns(on_import, "")) + self.own
        self.transcript = "".join(turn.text + turn.prompt + turn.echo for turn in self._turns)

    @property
    def asks_plainly(self) -> bool:
        """Whether every prompt ends in `:`, `?` or `>`, and so is unlikely to be part of an answer."""
        prompts = (turn.prompt or turn.text.rpartition("\n")[2] for turn in self._turns[:-1])
        return all(not prompt.strip() or prompt.rstrip().endswith(_PROMPT_ENDS) for prompt in prompts)

    def reading(self, mode: PromptMode, *, gap: str = "", only: Container[str] | None = None) -> str:
        """Return the output as one text, with its prompts treated as `mode` says.

        `gap` replaces each prompt that is left out. With `only`, just those prompts are kept.
        """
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
        """Return the program's prompts that occur in the expected text."""
        prompts = list(dict.fromkeys(turn.prompt for turn in self._turns))[:MAX_PROMPTS]
        folded = expected.casefold()
        return {prompt for prompt in prompts if prompt.strip() and prompt.strip().casefold() in folded}

    def starts_to_ask_like(self, expected: str) -> bool:
        """Whether `expected` has the program's first prompt at the same place, typos aside."""
        before = 0
        for turn in self._turns:
            before += len(turn.text)
            if prompt := turn.prompt[:_COMPARED].casefold():
                wanted = expected[before : before + len(prompt)].casefold()
                return difflib.SequenceMatcher(None, wanted, prompt).ratio() >= _ALIKE
        return False


def _turns(stdout: str, stdin: str) -> list[_Turn]:
    """Split marked output into turns.

    The program can print the markers itself, or answer its own `input()`. So a line counts as typed only if
    it is really in `stdin`.
    """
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
    """Advance `lines` past the one that ends in `typed`, and say whether there was one.

    The program may have read earlier lines, or the start of this one, from `sys.stdin`.
    """
    return any(line.endswith(typed) for line in lines)


def _without_printed_prompt(turn: _Turn) -> str:
    """Drop an unfinished line before a bare `input()`, as from `print("Number: ", end="")`."""
    return turn.text if turn.prompt or not turn.asks else turn.text[: turn.text.rfind("\n") + 1]


def lines_of(text: str, case: Case) -> list[str]:
    """Split a text into the lines that are compared, normalised and sorted as the case asks."""
    if case.exact:
        lines = text.split("\n")
    else:
        text = text.replace("\ufeff", "")  # A program that copies a file copies its byte order mark too.
        lines = [line for line in map(str.rstrip, _without_noise(text).split("\n")) if line]
    return sorted(lines, key=str.casefold if case.ignore_case else None) if case.unordered else lines


def same_text(expected: str, actual: str, case: Case) -> bool:
    """Whether two texts are equal under the case's options."""
    wanted, given = (
        lines_of(text.casefold() if case.ignore_case else text, case) for text in (expected, actual)
    )
    if case.tolerance is None or len(wanted) != len(given):
        return wanted == given
    wanted, given = (_NUMBER.split("\n".join(lines)) for lines in (wanted, given))
    numbers = zip(map(float, wanted[1::2]), map(float, given[1::2]), strict=True)
    return wanted[::2] == given[::2] and all(close(*pair, case) for pair in numbers)


def _without_noise(text: str) -> str:
    """Round away floating-point noise, so that 0.30000000000000004 becomes 0.3.

    A number with fewer digits was formatted on purpose, and stays.
    """

    def rounded(found: re.Match[str]) -> str:
        is_noisy = "." in found[0] and _NOISY_DIGITS < len(found[0]) < 30
        return repr(float(f"{float(found[0]):.12g}")) if is_noisy and abs(float(found[0])) < 1e9 else found[0]

    return _NUMBER.sub(rounded, text)


def first_missing(words: tuple[str, ...], text: str, case: Case) -> int | None:
    """Return the index of the first of `words` that `text` lacks, or None if it has them all.

    Each must occur as whole words, and after the one before unless the case is `unordered`.
    """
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
    """Return where the first occurrence of `word` from `start` on ends, or None."""
    if case.tolerance is not None and _NUMBER.fullmatch(word):
        near = (one for one in _NUMBER.finditer(text, start) if close(float(word), float(one[0]), case))
        return next((one.end() for one in near), None)
    # 4 is no part of 164, 0.4, 4.5 or -4.
    before = r"(?<!\w)(?<!\d\.)(?<!(?<!\w)-)" if word[0].isdigit() else r"(?<!\w)" * _is_wordy(word[0])
    after = r"(?!\w|\.\d)" if word[-1].isdigit() else r"(?!\w)" * _is_wordy(word[-1])
    found = re.compile(before + re.escape(word) + after).search(text, start)
    return found.end() if found else None


def _is_wordy(character: str) -> bool:
    """Whether a word that starts or ends in this character needs a word boundary there.

    Scripts from U+2E80 up, such as Chinese, put no space between words.
    """
    return (character.isalnum() or character == "_") and character < "\u2e80"
