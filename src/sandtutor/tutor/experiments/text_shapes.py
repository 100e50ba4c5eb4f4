"""The shape of text that comes in lines: typed input, and data files."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sandtutor.tutor.experiments.shapes import Chance, Collection, Constants, Record, Shape

_SEPARATORS = (", ", ",", ";", "\t", ": ", ":", " ")
_WHOLE, _DECIMAL = re.compile(r"0|-?[1-9]\d{0,40}", re.ASCII), re.compile(r"-?\d{1,15}\.\d{1,15}", re.ASCII)
_MAX_LINES = 50


class Lines(Shape):
    """Lines of numbers, words or fields.

    If `is_typed` and every sample has as many lines, each line answers its own question. Otherwise the lines
    are a list, and what surrounds it stays: a heading, a count of the lines, or a last line such as `done`.
    """

    def __init__(self, samples: Sequence[str], constants: Constants, *, is_typed: bool) -> None:
        super().__init__(samples)
        lines = [line for one in samples for line in one.splitlines()[:_MAX_LINES]]
        self._separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in lines))
        self._has_fields = not is_typed and all(self._separator in line for line in lines)
        self._end = "\n" if any(one.endswith("\n") for one in samples) else ""
        rows = [self._parse(one) for one in self.samples]
        self._first: list[Any] = []
        self._last: list[Any] = []
        self._is_counted = all(one and one[0] == len(one) - 1 for one in rows) and max(map(len, rows)) > 2
        if not self._is_counted and all(rows) and max(map(len, rows)) > 1:
            first, last = ([rows[0][at]] * all(one[at] == rows[0][at] for one in rows) for at in (0, -1))
            is_heading = not is_typed and not re.search(r"\d", str(first)) and re.search(r"\d", str(rows))
            self._first = first if len(rows) > 1 or is_heading else []
            self._last = last if len(rows) > 1 or (is_typed and str(last[0]) in constants.texts) else []
        self._is_fixed = is_typed and len(set(map(len, rows))) == 1 and not (self._is_counted or self._last)
        bodies = list(map(self._body, self.samples))
        self._shape = (
            Record(bodies, constants) if self._is_fixed else Collection(bodies, constants, is_lines=is_typed)
        )

    def _parse(self, text: str) -> list[Any]:
        rows = []
        for line in text.splitlines()[:_MAX_LINES]:
            fields = tuple(map(number_or_text, line.split(self._separator)))
            has_fields = self._has_fields or any(type(field) is not str for field in fields)
            rows.append(fields if has_fields and len(fields) > 1 else number_or_text(line))
        return rows

    def _body(self, text: str) -> list[Any]:
        rows = self._parse(text)
        return rows[len(self._first) + self._is_counted : len(rows) - len(self._last)]

    def _text(self, body: list[Any]) -> str:
        rows = [*self._first, *[len(body)] * self._is_counted, *body, *self._last]
        lines = [self._separator.join(map(str, row)) if type(row) is tuple else str(row) for row in rows]
        return "\n".join(lines) + self._end * bool(lines)

    def fits(self, value: Any) -> bool:
        if type(value) is not str or value.count("\n") > _MAX_LINES:
            return False
        body = self._body(value)
        return self._shape.fits(body) and not any(row in body for row in self._last)

    def changes(self, value: Any) -> Iterable[Any]:
        return map(self._text, self._shape.changes(self._body(value)))

    def _invent(self, chance: Chance) -> Any:
        return self._text(self._shape.draw(chance))


def number_or_text(word: str) -> Any:
    return int(word) if _WHOLE.fullmatch(word) else float(word) if _DECIMAL.fullmatch(word) else word
