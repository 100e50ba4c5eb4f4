"""Learns what the sample values of an input have in common, and makes more values of that kind.

A shape keeps the types, the range and every rule that all of its samples share, such as being sorted. The
task may depend on any of those without saying so. `learn` is the entry point.
"""

import contextlib
import itertools
import operator
import random
import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

_SMALL, _HUGE = 200, 9999
_MAX_ITEMS, _MAX_LETTERS = 8, 30
_MAX_ATTEMPTS, _DRAWS_PER_INPUT = 12, 300
_RUNS = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_NUMBER = r"(?<![\w.])-?\d{1,9}(?:\.\d{1,6})?(?![\w.])"


class Constants(NamedTuple):
    """The literals in a solution's source.

    `bounds` are the numbers that it uses with `<` or `>`, and `divisors` those in a test like `% 4 == 0`.
    """

    numbers: tuple[float, ...] = ()
    bounds: tuple[float, ...] = ()
    divisors: tuple[int, ...] = ()
    texts: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: str) -> "Constants":
        quoted = r"""'{3}[\s\S]*?'{3}|"{3}[\s\S]*?"{3}|#.*|'([^'\n]*)'|"([^"\n]*)\""""
        texts = [single or double for single, double in re.findall(quoted, source)]
        code = re.sub(quoted, "''", source)
        bounds = re.findall(rf"[<>]=? ?({_NUMBER})", code) + re.findall(rf"({_NUMBER}) ?[<>]", code)
        numbers = tuple(dict.fromkeys(map(float, re.findall(_NUMBER, code))))
        divisors = tuple(map(int, re.findall(r"% ?([1-9]\d{0,2}) ?[=!]= ?0", code)[:10]))
        words = tuple(dict.fromkeys(filter(None, texts)))
        return cls(numbers[:30], tuple(map(float, bounds[:30])), divisors, words)


class Chance(random.Random):
    """Random choices that often repeat a length or a value within one input, so that ties are common.

    `draws` counts the values that were drawn, to bound the work.
    """

    draws = 0

    def start_input(self) -> None:
        self._last_draw = self.draws + _DRAWS_PER_INPUT
        self.length = self.choice((0, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6))
        self.used: list[Any] = []
        self._reuse = self.choice((0, 0.2, 0.5))

    @property
    def is_spent(self) -> bool:
        """Whether this input has taken too many draws. Retries in nested values would multiply them."""
        return self.draws > self._last_draw

    def earlier(self, shape: "Shape") -> list[Any]:
        """Sometimes, a list with one value of that shape which this input has already."""
        if self.used and self.random() < self._reuse and shape.fits(value := self.choice(self.used)):
            return [value]
        return []


class Shape:
    """A kind of value. This base class allows only the samples themselves."""

    def __init__(self, samples: Sequence[Any]) -> None:
        self.samples = _distinct(samples)

    def fits(self, value: Any) -> bool:
        """Whether the value is small, and follows the rules."""
        return any(type(value) is type(one) and value == one for one in self.samples)

    def changes(self, value: Any) -> Iterable[Any]:
        """Values that are one small change away. Some may not fit."""
        return self.samples

    def draw(self, chance: Chance) -> Any:
        """A random value, which nearly always fits."""
        if chance.is_spent:
            return self.samples[0]
        for _ in range(_MAX_ATTEMPTS):
            chance.draws += 1
            (value,) = chance.earlier(self) or [self._invent(chance)]
            if chance.is_spent or self.fits(value):
                break
        chance.used.append(value)
        return value

    def _invent(self, chance: Chance) -> Any:
        return chance.choice(self.samples)


def learn(samples: Sequence[Any], constants: Constants, *, is_item: bool = False) -> Shape:
    """The shape that all the samples have. `is_item` means that they are the items of a collection."""
    kinds = list(dict.fromkeys(map(type, samples)))
    if len(kinds) != 1:
        return _Either(samples, constants, is_item)
    kind = kinds[0]
    if kind is bool:
        return Shape([False, True])
    if kind in (int, float) and all(abs(one) < 1e300 for one in samples):
        return _Number(samples, constants, is_item)
    if kind is str:
        return _text_shape(samples, constants, is_item)
    if kind in (list, tuple) and _are_records(samples):
        return Record(samples, constants, is_item=is_item)
    return Collection(samples, constants) if kind in (list, tuple, set, dict) else Shape(samples)


class _Either(Shape):
    """Values of several types, each with a shape of its own. Lists and tuples share their rules."""

    def __init__(self, samples: Sequence[Any], constants: Constants, is_item: bool) -> None:
        super().__init__(samples)
        self._shapes: dict[type, Shape] = {}
        for kind in dict.fromkeys(map(type, samples)):
            alike = (list, tuple) if kind in (list, tuple) else (kind,)
            own = [one if type(one) is kind else kind(one) for one in samples if type(one) in alike]
            self._shapes[kind] = learn(own, constants, is_item=is_item)

    def fits(self, value: Any) -> bool:
        return type(value) in self._shapes and self._shapes[type(value)].fits(value)

    def changes(self, value: Any) -> Iterable[Any]:
        return self._shapes[type(value)].changes(value)

    def _invent(self, chance: Chance) -> Any:
        return self._shapes[type(chance.choice(self.samples))].draw(chance)


class _Number(Shape):
    """Whole numbers or floats, in the samples' range and of their sign."""

    def __init__(self, samples: Sequence[Any], constants: Constants, is_item: bool) -> None:
        super().__init__(samples)
        self._kind = type(samples[0])
        self._step = step = 1 if self._kind is int else 0.5 if max(map(abs, samples)) > 1 else 0.125
        least, most = min(samples), max(samples)
        low, high = _nearest(least, most), -_nearest(-most, -least)
        if len(self.samples) < 3 or (is_item and high - low < 5):  # Too few to show a range.
            room = 0 if is_item and len(samples) > 2 * len(self.samples) else 4 * step
            low, high = low - room, high + room
        elif not is_item and all(abs(one - most) > 1 for one in constants.numbers if one > 2):
            high = max(high, low + 12 * step)  # Nothing in the solution suggests that the range ends here.
        reach = max(high - low, 10 * step)
        near = [one for one in constants.bounds if low - reach <= one <= high + reach]
        low, high = min([low, *(one - step for one in near)]), max([high, *(one + step for one in near)])
        if least < 0 == most:  # A task that allows zero and less is almost never closed to more.
            high = 9 * step
        high += max(constants.divisors, default=0)
        limit = max([_SMALL, 2 * low, -2 * high, *(abs(one) + step for one in constants.numbers)])
        self._low = max(low, -limit if least < 0 else min(least, step))
        self._high = min(high, limit if most >= 0 else max(most, -step))
        multiples = [
            (self._low // one + turn) * one for one in constants.numbers if one > 1 for turn in (1, 2, 3)
        ]
        marks = [
            *constants.bounds,
            0,
            *constants.numbers,
            self._low,
            self._high,
            *multiples,
            *self.samples[:12],
        ]
        close = (self._kind(mark + change) for mark in marks for change in (0, -step, step))
        self._marks = [one for one in dict.fromkeys(close) if self.fits(one)] or self.samples

    def fits(self, value: Any) -> bool:
        return type(value) is self._kind and self._low <= value <= self._high

    def changes(self, value: Any) -> Iterable[Any]:
        return [value - self._step, value + self._step, self._kind(value // 2), *self._marks]

    def _invent(self, chance: Chance) -> Any:
        way = chance.random()
        if way < 0.35:
            return chance.choice(self._marks)
        centre, steps = min(max(0, self._low), self._high), 9 if way < 0.8 else _SMALL
        below, above = (
            min(int(gap / self._step), steps) for gap in (centre - self._low, self._high - centre)
        )
        return self._kind(round(centre + self._step * chance.randint(-max(below, 0), max(above, 0)), 6))


def _nearest(least: float, most: float) -> float:
    """The end of a range that is nearer to zero. A wide or huge range is extended to small numbers."""
    return 2 if least > _HUGE or (least > 10 and most >= 4 * least) else least


_TEXT_RULES: tuple[Callable[[str], object], ...] = (
    bool,
    lambda text: text == text.strip(),
    lambda text: "  " not in text,
    lambda text: text == text.lower(),
    lambda text: text == text.upper(),
    lambda text: text == text.title(),
    lambda text: text == text.capitalize(),
    lambda text: text[:1].isupper(),
    lambda text: text[:1].isalnum() or not text,
    lambda text: text[:1] != "0" or text == "0",
    lambda text: text[-1:] in (".", "!", "?"),
    lambda text: " " in text,
    lambda text: len(text) == 1,
)


def _text_shape(samples: Sequence[str], constants: Constants, is_item: bool) -> Shape:
    """Tell apart words from a fixed set, text in a fixed format such as a date, and free text."""
    distinct = _distinct(samples)
    named = [one for one in distinct if one in constants.texts]
    is_repeated = len(samples) >= 3 and len(distinct) <= len(samples) * (0.8 if is_item else 0.5)
    if is_repeated or any(len(one) > 1 for one in named) or len(named) * 2 > len(distinct):
        return Shape(distinct)
    runs = [_RUNS.findall(one) for one in distinct]
    formats = {tuple("a" if run.isalpha() else "0" if run.isdigit() else run for run in one) for one in runs}
    marks = set(next(iter(formats)))
    if len(formats) == 1 and len(marks) > 1 and marks != {"a", " "} and len(runs[0]) <= _MAX_LETTERS:
        return _Formatted(distinct)
    return _Text(distinct, constants, is_item)


class _Formatted(Shape):
    """Text whose words, numbers and punctuation always come in the same order. Its parts are mixed."""

    def __init__(self, samples: Sequence[str]) -> None:
        super().__init__(samples)
        self._parts: list[list[str]] = []
        for column in zip(*map(_RUNS.findall, samples), strict=True):
            more: Iterable[int] = ()
            if all(one.isdecimal() and len(one) < 9 for one in column):
                numbers = list(map(int, column))
                more = range(min(numbers), max(numbers), (max(numbers) - min(numbers)) // 12 + 1)
            self._parts.append(_distinct([*column, *(str(one).zfill(min(map(len, column))) for one in more)]))

    def fits(self, value: Any) -> bool:
        runs = _RUNS.findall(value) if type(value) is str else []
        return len(runs) == len(self._parts) and all(map(operator.contains, self._parts, runs))

    def changes(self, value: Any) -> Iterable[Any]:
        runs = _RUNS.findall(value)
        return ("".join(_with(runs, at, new)) for at, part in enumerate(self._parts) for new in part)

    def _invent(self, chance: Chance) -> Any:
        return "".join(map(chance.choice, self._parts))


class _Text(Shape):
    """Free text. It has the samples' characters, and other letters if the samples use many."""

    def __init__(self, samples: Sequence[str], constants: Constants, is_item: bool) -> None:
        super().__init__(samples)
        self._is_item = is_item
        seen = dict.fromkeys("".join(samples))
        special = "".join(one for one in constants.texts if len(one) <= 10 and " " not in one)
        self._letters = [*seen]
        plain = {letter.lower() for letter in seen if letter.isalpha() and letter not in special}
        for letters in _CLASSES:
            own = seen.keys() & set(letters)
            if own and (len(own) > 3 if letters.isdigit() else len(plain) > 4):
                self._letters += [*letters, *(letter for letter in special * 2 if letter in letters)]
        self._allowed = set(self._letters)
        self._words = [word for one in samples for word in one.split() if len(word) <= 12]
        self._rules = _shared(_TEXT_RULES, samples)
        lengths = {len(one) for one in samples}
        self._length = min(lengths) if len(lengths) == 1 and len(samples) > 2 else None

    def fits(self, value: Any) -> bool:
        if type(value) is not str or not self._allowed.issuperset(value):
            return False
        is_short = len(value) <= _MAX_LETTERS if self._length is None else len(value) == self._length
        return is_short and all(rule(value) for rule in self._rules)

    def changes(self, value: Any) -> Iterable[Any]:
        yield from self.samples[: 4 * self._is_item]
        yield from map(" ".join, _rearranged(value.split(" ")))
        yield from map("".join, _rearranged(list(value)))
        yield from (value.lower(), value.upper(), *self._words[:6])

    def _invent(self, chance: Chance) -> Any:
        if not self._letters or (self._is_item and chance.random() < 0.7):
            return chance.choice(self.samples)
        model, way = chance.choice(self.samples)[:_MAX_LETTERS], chance.random()
        if way < 0.3 and self._words and " " in self._allowed:
            return " ".join(chance.choices(self._words, k=min(chance.length, 4)))
        # A few letters that follow each other in the alphabet give repeats and near misses.
        start = chance.randrange(len(self._letters))
        few = self._letters[start : start + 3] if way < 0.6 else self._letters
        few = few + [one for one in chance.used if type(one) is str and len(one) == 1]
        text = "".join(chance.choices(few, k=self._length or chance.length))
        if way > 0.92:
            text += text[-2::-1]
        end = model[-1:] * (not model[-1:].isalnum())
        forms = (text, text.lower(), text.upper(), text.title(), text.capitalize() + end, text[:1])
        return next(filter(self.fits, forms), model)


def _is_sorted(items: Sequence[Any]) -> bool:
    return all(itertools.starmap(operator.le, itertools.pairwise(items)))


def _is_unique(items: Sequence[Any]) -> bool:
    return len(_distinct(items)) == len(items)


def _is_descending(items: Sequence[Any]) -> bool:
    return _is_sorted(items[::-1])


def _has_unique_keys(items: Sequence[Any]) -> bool:
    return all(type(item) in (list, tuple) for item in items) and _is_unique([item[0] for item in items])


_COLLECTION_RULES: tuple[Callable[[Any], object], ...] = (
    bool,
    lambda items: len({type(item) for item in items}) <= 1,
    lambda rows: all(type(row) is list and len(row) == len(rows[0]) for row in rows),
    lambda rows: all(type(row) is list and len(row) == len(rows) for row in rows),
)
_ORDER_RULES = (_is_sorted, _is_descending, _is_unique, _has_unique_keys)


class Collection(Shape):
    """Lists, tuples, sets or dicts of any length. A dict is treated as a list of pairs.

    With `is_lines`, the items are what a person types, so they may repeat and come in any order.
    """

    def __init__(self, samples: Sequence[Any], constants: Constants, *, is_lines: bool = False) -> None:
        super().__init__(samples)
        self._kind = type(samples[0])
        lists = list(map(self._items, self.samples))
        items = [item for one in lists for item in one[:50]]
        self._item = learn(items, constants, is_item=True) if items else None
        if self._kind is dict and items:
            self._item = Record(items, constants, is_item=True)
        self._rules = _shared(_COLLECTION_RULES, lists)
        if sum(len(one) - 1 for one in lists if one) >= 2 and self._kind is not set and not is_lines:
            self._rules += _shared(_ORDER_RULES[2 * (self._kind is dict) :], lists)
        if self._kind is dict:
            self._rules += _shared([lambda pairs: _is_unique([value for _, value in pairs])], lists)
        lengths = {len(one) for one in lists}
        self._length = min(lengths) if len(lengths) == 1 and len(lists) > 2 else None
        if isinstance(self._item, Record):  # A vector may have a fixed length, but a table seldom has.
            self._length = None
        # A dict that always has the same keys is a record.
        keys = [list(one) for one in self.samples]
        is_record = self._kind is dict and len(keys) > 1 and all(one == keys[0] for one in keys)
        self._fields = Record([tuple(one.values()) for one in self.samples], constants) if is_record else None

    def _items(self, value: Any) -> list[Any]:
        return list(
            value.items() if self._kind is dict else sorted(value, key=repr) if self._kind is set else value
        )

    def _built(self, items: Iterable[Any]) -> Any:
        return dict(zip(self.samples[0], items, strict=True)) if self._fields else self._kind(items)

    def fits(self, value: Any) -> bool:
        if type(value) is not self._kind:
            return False
        if self._fields:
            return list(value) == list(self.samples[0]) and self._fields.fits(tuple(value.values()))
        items = self._items(value)
        if len(items) > _MAX_ITEMS if self._length is None else len(items) != self._length:
            return False
        return all(self._item and self._item.fits(item) for item in items) and _holds(self._rules, items)

    def changes(self, value: Any) -> Iterable[Any]:
        if self._fields:
            yield from map(self._built, self._fields.changes(tuple(value.values())))
        elif self._item:
            items = self._items(value)
            yield from map(self._built, _rearranged(items))
            for at, item in enumerate(items[:_MAX_ITEMS]):
                others = itertools.islice(self._item.changes(item), 6)
                yield from (self._built(_with(items, at, other)) for other in others)

    def _invent(self, chance: Chance) -> Any:
        if self._fields or not self._item:
            return self._built(self._fields.draw(chance) if self._fields else ())
        length = self._length or (chance.length if chance.random() < 0.7 else chance.randint(1, 5))
        items: list[Any] = []
        unique = [rule for rule in self._rules if rule in (_is_unique, _has_unique_keys)]
        for _ in range(2 * length):
            if len(items) < length and _holds(unique, more := [*items, self._item.draw(chance)]):
                items = more
        if _is_sorted in self._rules or _is_descending in self._rules:
            with contextlib.suppress(TypeError):
                items.sort(reverse=_is_sorted not in self._rules)
        return self._built(items)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_inside(value: Any, whole: Any) -> bool:
    return value in whole or any(type(item) in (list, tuple) and value in item for item in whole)


_RELATIONS: tuple[Callable[[Any, Any], object], ...] = (
    _is_inside,
    lambda one, other: len(one) == len(other),
    lambda one, other: type(one) is int and 0 <= one < len(other),
    lambda one, other: type(one) is int and 0 <= one <= len(other),
    lambda one, other: type(one) is int and one == len(other),
    lambda one, other: type(one) is int and one == len(other) - 1,
)
_ORDERINGS: tuple[Callable[[Any, Any], object], ...] = (lambda one, other: _is_number(one) and one <= other,)


class Record(Shape):
    """A fixed number of fields, each with its own shape, such as the arguments of a call.

    It also keeps the relations between two fields, such as one being an index of the other.
    """

    def __init__(self, samples: Sequence[Any], constants: Constants, *, is_item: bool = False) -> None:
        super().__init__(samples)
        self._kind = type(samples[0])
        columns = list(zip(*(samples if is_item else self.samples), strict=True))
        if len(self.samples) == 1:  # Keep the count: a word that many cases repeat is not meant to vary.
            columns = list(zip(*samples, strict=True))
        self.fields = [learn(column, constants, is_item=is_item) for column in columns]
        self._relations = [
            (first, second, relation)
            for first, second in itertools.permutations(range(min(len(columns), _MAX_ITEMS)), 2)
            for relation in _RELATIONS + _ORDERINGS * (len(self.samples) > 1)
            if all(_holds([relation], one[first], one[second]) for one in samples)
        ]

    def fits(self, value: Any) -> bool:
        return (
            type(value) is self._kind
            and len(value) == len(self.fields)
            and all(_holds([relation], value[one], value[other]) for one, other, relation in self._relations)
            and all(field.fits(item) for field, item in zip(self.fields, value, strict=True))
        )

    def changes(self, value: Any) -> Iterable[Any]:
        for at, field in enumerate(self.fields):
            ties = [other for other in value if _is_number(other)]
            for other in (*field.changes(value[at]), *filter(field.fits, ties)):
                yield self._kind(_with(value, at, other))

    def _invent(self, chance: Chance) -> Any:
        items = [field.draw(chance) for field in self.fields]
        for first, second, relation in self._relations:
            whole = items[second]
            if not _holds([relation], items[first], whole) and type(whole) in (list, tuple, str, dict):
                options = [one for one in (*whole, *range(len(whole) + 1)) if _holds([relation], one, whole)]
                items[first] = chance.choice(options or [items[first]])
        return self._kind(items)


def _are_records(samples: Sequence[Any]) -> bool:
    """Whether each position has its own meaning, as in `("Ann", 12)`, and unlike in `[3, 1, 2]`."""
    layouts = {tuple(float if _is_number(item) else type(item) for item in one) for one in samples}
    kinds = set(next(iter(layouts)))
    is_flat_tuple = type(samples[0]) is tuple and not kinds & {list, tuple, dict}
    return len(layouts) == 1 and 0 < len(samples[0]) <= _MAX_ITEMS and (len(kinds) > 1 or is_flat_tuple)


def _rearranged(items: list[Any]) -> Iterator[list[Any]]:
    """The items with some dropped, repeated or moved."""
    half = len(items) // 2
    yield from (
        [],
        items[:1],
        items[:half],
        items[half:],
        items[::-1],
        items[1:] + items[:1],
        items + items[:1],
    )
    for at in range(min(len(items), _MAX_ITEMS)):
        yield items[:at] + items[at + 1 :]
        yield items[: at + 1] + items[at:]


def _with(items: Sequence[Any], at: int, new: Any) -> list[Any]:
    return [*items[:at], new, *items[at + 1 :]]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _holds(rules: Iterable[Callable[..., object]], *values: Any) -> bool:
    """Whether every rule holds. One that does not apply to values of these types does not hold."""
    try:
        return all(rule(*values) for rule in rules)
    except (TypeError, ValueError, IndexError):
        return False


def _shared(
    rules: Iterable[Callable[[Any], object]], samples: Sequence[Any]
) -> list[Callable[[Any], object]]:
    return [rule for rule in rules if all(_holds([rule], sample) for sample in samples)]
