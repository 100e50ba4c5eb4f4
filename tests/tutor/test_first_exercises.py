"""Feedback on the syntax errors and crashes of the course's first exercises uses nothing that comes later."""

import re
import tomllib
from pathlib import Path

import pytest

import sandtutor
from tests.support.ladder import assert_climbs

COURSE = Path(sandtutor.__file__).parent / "course"
UNITS = tomllib.loads((COURSE / "course.toml").read_text("utf-8"))["unit"]
ORDER = [name for unit in UNITS for name in unit["exercises"]]

# The words for a concept: the exercise that teaches it, if one of the first does, and code that has it.
CONCEPTS = {
    r"variables?": ("picnic", None),
    r"strings?|`input|f-string": ("postcard", None),
    r"`int\b": ("film-length", r"\bint\b"),
    r"conditions?|`(if|elif|else)`|indent\w*": ("what-to-wear", None),
    r"functions?|parameters?|calls?|calling|caller|returns?|`def`": ("taxi-fare", r"\bdef\b"),
    r"booleans?|truth values?": ("big-wheel", None),
    r"loops?|`(for|while|break|range)`": (None, r"\b(for|while)\b"),
    r"lists?|tuples?|dictionar\w+|collections?|sequences?|index": (None, r"\["),
    r"methods?|objects?|class|attributes?|modules?|import\w*|exceptions?": (None, r"\w\.[a-z]"),
    r"(a|of|what|which|its|same) types?|`(type|len|dir)\b": (None, None),
    r"arguments?|operators?|keywords?|blocks?|statements?|expressions?|assign\w*|recursion": (None, None),
}

ASK = "degrees = int(input())\n"
FARE = "def fare(km, bags):\n"
MISTAKES = {
    "hello": [
        'print("Hello, world!"', 'print("Hello, world!"))', 'print("Hello, world!)', "print(\"Hello, world!')",
        "print(Hello, world!)", "print(Hello)", "print(hello, world)", 'print "Hello, world!"', 'Print("Hello")',
        'prnt("Hello")', 'say("Hello")', 'print["Hello"]', 'print{"Hello"}', 'print("Hello"]', ' print("Hello")',
        "print(\u201cHello\u201d)", "Hello, world!", "This is my first program", 'print("Hello"):', 'print("Hello").',
        '>>> print("Hello")', '// a note\nprint("Hello")', 'print("Hello, world"!)', 'console.log("Hello")',
        "print('It's me')", 'print("a")\n  print("b")', 'print("a") print("b")', 'print("Hello") + "!"',
        'print = "Hello"\nprint("a")', "python hello.py", 'print("Hello" world)', 'print("Say "hi" now")',
    ],
    "picnic": [
        "adults = 5\nprint(3adults)", "adults = 5\nprint(3(adults))", "adults = 5\nprint(adults x 3)",
        "adults = 5\nprint(adult)", "print(cost)\ncost = 4", "cost = cost * 4", "print(sandwiches)",
        'cost = 4\nprint("Cost: " + cost)', 'cost = 4\nprint("Cost:" cost)', 'cost = 4\nprint("Cost:".cost)',
        "5 * 3 = cost", "15 = cost", "total cost = 4", "total-cost = 4", "cost = 4 +", "cost = $4", "cost = 5 \u00d7 4",
        "int cost = 4", "a = 1, b = 2", "cost 4", 'cost = "4" * "2"', "cost = 4 / 0", "cost = 04", "2cost = 4",
        'print("Cost:" = 4)', "cost = 4\nprint(cost) = 4", "cost = 4 \\ 2", "cost = 4\ncost++", "cost = 4.5 ^ 2",
    ],
    "postcard": [
        'place = input "Where? "', "place = input(Where are you?)", 'input("Where? ") = place',
        'place = input\nprint("From " + place)', 'place = input()\nprint(f"From {place")', 'print(f"From {}")',
        'input()\nprint(f"From {place}")', 'place = input("a", "b")', "a = input()\nb = input()\nc = input()",
        'place = print("Where?")\nprint("From " + place)', 'place = raw_input()', 'print(f "From")',
    ],
    "film-length": [
        "length = input()\nprint(length // 60)", "length = input()\nprint(length % 60)", "print(int(input))",
        "length = input()\nint(length)\nprint(length // 60)", 'int("How many minutes? ")', 'int("1.5")', 'int("")',
        'int("2 15")', "length = int(input()\nprint(length)", 'length = int(print("Minutes?"))', "int(1, 2, 3)",
        "length = int(input())\nprint(length // (length - 12))", 'int = 5\nint("1")', "length = int input()",
    ],
    "what-to-wear": [
        ASK + "if degrees < 10\n    print(1)", ASK + "if degrees < 10:\nprint(1)", ASK + "if degrees = 10:\n    print(1)",
        ASK + "if degrees =< 10:\n    print(1)", ASK + "if degrees < = 10:\n    print(1)", ASK + "If degrees < 10:\n    print(1)",
        ASK + "if degrees < 10;\n    print(1)", ASK + "if degrees < 10 then\n    print(1)", ASK + "if (degrees) {\n}",
        ASK + "if degrees > 9 and < 20:\n    print(1)", ASK + "if degrees > 9 && degrees < 20:\n    print(1)",
        ASK + "if degrees < 10:\n    print(1)\nelse if degrees < 20:\n    print(2)", ASK + "if degrees < 10:",
        ASK + "if degrees < 10:\n    print(1)\nelse degrees > 9:\n    print(2)", ASK + "elif degrees < 10:\n    print(1)",
        ASK + "if degrees < 10:\n    print(1)\n    else:\n    print(2)", ASK + "if degrees < 10:\n    print(1)\nelif:\n    print(2)",
        ASK + "if degrees < 10:\n    print(1)\nprint(3)\nelse:\n    print(2)", ASK + "if degrees < 10:\n    print(1)\n  print(2)",
        ASK + "if degrees < 10:\n    print(1)\nesle:\n    print(2)", ASK + "if degrees < 10:\n\tprint(1)\n    print(2)",
        ASK + 'if degrees < 10:\n    wear = "coat"\nprint(wear)', ASK + 'if degrees < "10":\n    print(1)',
        "degrees = input()\nif degrees < 10:\n    print(1)", ASK + "if degrees:\n    pass\nelse:\n    pass\nelif 1:\n    pass",
    ],
    "taxi-fare": [
        "def fare(km, bags)\n    return 5", "fare(km, bags):\n    return 5", "def fare:\n    return 5", "def (km):\n    pass",
        "def fare(4, 0):\n    return 5", "def fare(km bags):\n    return 5", "function fare(km):\n    return 5",
        FARE + "    cost = 5\nreturn cost", FARE + "    return 5 + 3km", FARE + "    return kms\nfare(4, 0)",
        FARE + "    return km + price\nfare(4, 0)", FARE + "    return km + bags + price\nfare(4, 0)",
        FARE + "    cost = 5\nfare(4, 0)\nprint(cost)", FARE + "    print(5)\nfare(4, 0) + 1", FARE + "    km * 3\nfare(4, 0) + 1",
        FARE + "    return 5\nfare(4)", FARE + "    return 5\nfare(4, 0, 1)", FARE + "    return 5\nfare + 1",
        FARE + "    return fare(km, bags)\nfare(4, 0)", FARE + "    cost += km\nfare(4, 0)", FARE + "    return 3(km)\nfare(4, 0)",
        "cost = 5\n" + FARE + "    cost = cost + km\nfare(4, 0)", "fare(4, 0)\n" + FARE + "    return 5",
        FARE + "    return 5\ntaxi(4, 0)", FARE + "    return km(3)\nfare(4, 0)",
    ],
    "big-wheel": [
        "def can_ride(age):\n    return true\ncan_ride(9)", "def can_ride(age):\n    return age > 9 AND age < 99",
        "def can_ride(age):\n    return !age", "def can_ride(age):\n    return age > 9 or\n    age < 2",
        'def can_ride(age):\n    return age >= "12"\ncan_ride(9)', "def can_ride(age):\n    return age => 12",
    ],
    "leap-year": [
        "def is_leap(year):\n    return year % 4 = 0", "def is_leap(year):\n    return 4 % (year % 4)\nis_leap(2024)",
        "def is_leap(year):\n    if year % 4 == 0:\n        leap = True\n    return leap\nis_leap(2023)",
        "def is_leap(year):\n    if year % 4 == 0:\n        return True\nis_leap(2023) + 1",
    ],
}  # fmt: skip


def test_these_are_the_first_exercises_and_teach_what_is_claimed():
    assert list(MISTAKES) == ORDER[: len(MISTAKES)]
    for words, (exercise, _) in CONCEPTS.items():
        assert not exercise or re.search(words, (COURSE / exercise / "README.md").read_text("utf-8"))


@pytest.mark.parametrize("exercise", MISTAKES)
def test_feedback_uses_only_what_has_been_taught(tutor, exercise):
    taught, too_early = ORDER[: ORDER.index(exercise) + 1], []
    for code in MISTAKES[exercise]:
        feedback = tutor.review(code, stdin="12\n12\n").feedback
        assert feedback.cause, code
        assert_climbs(feedback)
        said = " ".join([feedback.headline, feedback.explanation, feedback.question, *feedback.hints])
        for words, (lesson, in_code) in CONCEPTS.items():
            if lesson not in taught and not (in_code and re.search(in_code, code)):
                found = re.finditer(rf"(?<![\w'])(?:{words})(?!\w)", said, re.IGNORECASE)
                too_early += [(code, feedback.cause, word[0]) for word in found]
    assert not too_early, "\n".join(map(str, too_early))
