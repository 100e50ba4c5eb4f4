"""Generates loops that do end, but look for a while as if they might not."""

import contextlib
import random
import re
import textwrap

MAX_TURNS = 400
NUMBERS = ("a", "b", "c", "x", "xs[0]", "d['k']", "box.n", "other.n", "TOTAL")
# `ys` and `other` are sometimes second names for `xs` and `box`.
START = """\
global TOTAL
a, b, c, x, TOTAL = {0}, {1}, {2}, {3} / 4, {4}
xs, d, seen, s, box, flag = [{5}, 2, 1], {{'k': {6}}}, {{1, 2}}, 'abcab', Box({7}), False
ys, other = {8}, {9}
"""
SHARED = """\
class Box:
    def __init__(self, n):
        self.n = n
    def step(self, by=1):
        self.n += by
        return self.n
def bump(items, by):
    global TOTAL
    TOTAL -= 1
    items[0] += by
    return by
"""
STEPS = (
    "{n} += {k}",
    "{n} -= {k}",
    "{n} += {e}",
    "{n} = {e}",
    "{n}, {m} = {m}, {n}",
    "flag = not flag",
    "flag = {t}",
    "ys[0] += {k}",
    "xs = xs[:]",
    "xs, ys = ys, xs",
    "xs.append(xs.pop(0))",
    "ys.reverse()",
    "xs = [v + {k} for v in xs]",
    "s = s[1:] + s[0]",
    "seen.add({n} % 7)",
    "other.step({k})",
    "bump(ys, {k})",
    "for v in xs[1:]: {n} += v",
    "if {t}: continue",
    "if {t}: break",
    "if {t}: return",
    "if {t}: {n} = {e}",
    "if {t}:\n    {n} += {k}\nelse:\n    {m} -= {k}",
    "try:\n    {n} += {k}\nexcept TypeError:\n    break",
    "v = 0\nwhile v < 2:\n    v += 1\n    {n} -= {k}",
    "c = 1 // ({n} - {far})",
)
EXPRESSIONS = (
    *(
        "{n} + {k}",
        "{k} - {n}",
        "-{n}",
        "{n} * {k}",
        "{n} % {p}",
        "{n} // {p}",
        "{n} / {p}",
        "abs({n})",
        "{n} + {m}",
    ),
    *(
        "{n} - {m}",
        "max({n}, {k})",
        "min({n}, {far})",
        "{k} if {t} else {n}",
        "{n} * 0.5",
        "sum(xs)",
        "len(seen)",
    ),
)
TESTS = (
    *("{n} < {far}", "{n} > {far}", "{n} != {far}", "{n} == {far}", "{n} >= {far}", "{n} <= {far}", "{n}"),
    *(
        "{e} != {far}",
        "{e} < {far}",
        "{e} > {far}",
        "{n} % {big} != {k}",
        "{n} % {p} == 0",
        "{n} < {m} + {far}",
    ),
    *(
        "{n} not in ({far}, {big})",
        "-{big} < {n} < {big}",
        "{t} and {t}",
        "{t} or {t}",
        "not ({t})",
        "flag",
        "True",
    ),
    *("s[0] != 'z'", "xs is ys", "all(v < {big} for v in ys)", "({n} * {k} + {p}) % {big}", "len(seen) < 7"),
)


def _filled(template, rng):
    choices = {
        "n": lambda: rng.choice(NUMBERS[: rng.choice((2, 9))]),
        "m": lambda: rng.choice(NUMBERS),
        "k": lambda: rng.choice((1, 1, 2, 3, 4, -1, -2, 0)),
        "p": lambda: rng.choice((2, 3, 4)),
        "far": lambda: rng.choice((-1, 1)) * rng.randrange(30, 200),
        "big": lambda: rng.randrange(30, 200),
        "e": lambda: f"({_filled(rng.choice(EXPRESSIONS), rng)})",
        "t": lambda: f"({_filled(rng.choice(TESTS), rng)})",
    }
    return re.sub(r"\{(\w+)\}", lambda field: str(choices[field[1]]()), template)


def _function(rng):
    """A function with one random loop. `EVERY_TURN` marks the start of its body."""
    aliases = rng.choice(("xs", "xs[:]")), rng.choice(("box", "Box(0)"))
    start = START.format(*(rng.randrange(-9, 10) for _ in range(8)), *aliases)
    steps = [_filled(rng.choice(STEPS), rng) for _ in range(rng.randint(1, 4))]
    body = textwrap.indent("\n".join(["EVERY_TURN", *steps]), "    ")
    loop = f"is_first, v = True, 0\nwhile {_filled(rng.choice(TESTS), rng)}:\n{body}\nreturn a, b, c, x, xs\n"
    return "def loop():\n" + textwrap.indent(start + loop, "    ")


def _turns(function):
    """Run it in plain Python, and count its turns up to MAX_TURNS."""
    names = {"turns": []}
    counted = function.replace("EVERY_TURN", f"turns.append(0); assert len(turns) < {MAX_TURNS}")
    with contextlib.suppress(AssertionError, ArithmeticError, TypeError):
        exec(f"{SHARED}{counted}loop()", names)
    return len(names["turns"])


def program_of_late_loops(seed, count, on_first_turn):
    """A program that runs `count` loops, each of which ends after 25 turns or more, perhaps by an error."""
    rng, parts = random.Random(seed), []
    while len(parts) < count:
        if 25 <= _turns(function := _function(rng)) < MAX_TURNS:
            parts.append(function.replace("EVERY_TURN", f"if is_first: is_first = False; {on_first_turn}"))
    call = "try: print(loop())\nexcept (ArithmeticError, TypeError) as error: print(type(error).__name__)\n"
    return SHARED + "".join(part + call for part in parts)
