"""Programs that can tell one Python from another get the same score on wasm as on the host's, or none.

The expected output is whatever this Python prints, so each version that runs these tests checks its own.
"""

import os
import subprocess
import sys

import pytest

from sandtutor import Policy, Runner, Tutor, UsageError
from tests.support import backends
from tests.support.exercises import counts, with_cases, with_tests, write

pytestmark = pytest.mark.needs("wasm")


def each_error(*statements, before=""):
    """A program that prints what each statement raises."""
    handler = "except Exception as error: print(type(error).__name__, error)"
    return "\n".join([before, *(f"try: {statement}\n{handler}" for statement in statements)])


SAME = {
    "a sum of floats": "print(sum([0.1] * 10), sum(x / 10 for x in range(4)), sum([0.1, 0.2], 0.3), sum((0.1, 0.2, 0.3)) / 3)",
    "other sums": "print(sum(range(10**5)), sum([[1], [2]], start=[]), sum({1: 0, 2: 0}), sum([]), sum, type(sum))",
    "sum misused": each_error("sum + 1", "sum[0]", "sum(1)", "sum(['a'])", "sum(['a'], '')", "sum()"),
    "dividing by zero": each_error(
        *("n / 0", "x / 0", "n / 0.0", "n // 0", "x // 0", "n % 0", "x % 0", "divmod(n, 0)", "divmod(x, 0)"),
        *(
            "0 ** -n",
            "x /= 0",
            "sum([]) / len([])",
            "sum([x]) / len('')",
            "abs(n) / float(str(0))",
            "f(x,\n 0)",
        ),
        before="n, x = 7, 7.5\ndef f(a, b): return (a\n    / b)",
    ),
    "an error of the program's own": each_error(
        "raise ZeroDivisionError('division by zero')", "raise ValueError(1)"
    ),
    "outside a function's domain": each_error(
        *(
            "math.sqrt(-1)",
            "math.log(0)",
            "math.log10(-1.5)",
            "math.asin(2)",
            "math.acosh(0)",
            "math.sin(math.inf)",
        ),
        before="import math",
    ),
    "containers": each_error(
        *("[1].index(5)", "names.index(name)", "range(3).index(9)", "names.remove(1)", "max([])", "min([])"),
        *("{[]: 1}", "{[]}", "1 in 5", "a, b = 1, 2, 3", "a, b = [1]", "names[3]", "{}['a']", "int('x')"),
        before="names, name = ['a'], 'b'",
    ),
    "classes": each_error(
        *("Shape()", "Slim().b = 1", "f(sizee=1)"),
        before="import abc\nclass Shape(abc.ABC):\n    @abc.abstractmethod\n    def area(self): pass\n"
        "class Slim: __slots__ = ()\ndef f(size): pass",
    ),
    "dates": each_error(
        *(
            "date(2023, 2, 30)",
            "date(2023, 13, 1)",
            "date(0, 1, 1)",
            "time(25)",
            "print(monthrange(2020, 1))",
        ),
        "datetime.strptime('2023-02-30', '%Y-%m-%d')",
        before="from datetime import *; from calendar import monthrange",
    ),
    "random sequences": "from random import *\nfor n in (1, -5, 2**40, 'a', 1.5, -0.1):\n    seed(n); deck = [*range(9)]; shuffle(deck)\n"
    "    print(deck, random(), randint(1, 6), choice('abc'), sample(deck, 3), choices('abc', k=3), randrange(10**20))",
    "random with floats": each_error(
        *("print(randint(1, 10 / 2))", "print(randrange(6.0))", "randint(1, 2.5)", "randrange(2.5)"),
        before="from random import *; seed(1)",
    ),
    "sets of text": "print(set('hello world'), set('the quick brown fox jumps over a remarkably_long_word'.split()), set(['é', '漢字', '😀', b'a']))",
    "hashes of text": "print([hash('abcdefghijklmnopqrstuvwxyz'[:n]) % 2**32 for n in range(27)])",
    "sets of numbers and pairs": "print({-1, -5, 8, 100}, {1.5, 2.5, 3.25}, {(a, b) for a in range(-2, 4) for b in range(6)}, {(), (1,)})",
    "tuples as keys": each_error(
        "print({(1, 'a'): 1}[Pair(1.0, 'a')], ((1, 2), 3) in {((1, 2), 3)})",
        "hash((1, []))",
        before="from collections import namedtuple; Pair = namedtuple('Pair', 'a b')",
    ),
    "newer names": each_error(
        *(
            "print([*itertools.batched('abc', 2)])",
            "print(math.sumprod([1], [2]))",
            "print((4).is_integer())",
        ),
        *("print(hasattr(date, 'strptime'))", "print(hasattr(Path, 'walk'), hasattr(math, 'fma'))"),
        before="import itertools, math; from math import *; from datetime import date; from pathlib import Path",
    ),
    "a newer import": "try: from itertools import batched\nexcept ImportError: print('old')\nelse: print('new')",
    "a library that uses newer names": "import statistics; print(statistics.fmean([1, 2], [1, 3]), statistics.correlation([1, 2], [2, 4]))",
    "asking for the version": "import sys; print(sys.version_info[:3], sys.version_info.minor, sys.version_info >= (3, 12))",
    "an event loop": "import asyncio\ntry: print(asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, 1)))\n"
    "except RuntimeError: print('none')",
    "an f-string with its own quotes": 'd = {\'a\': 1}; print(f"{d["a"]}")',
    "an f-string with a backslash": "print(f\"{'\\n'.join('ab')}\")",
    "an f-string with a line break": "print(f'{1 +\n1}')",
    "an f-string with a comment": "print(f'''{1  # one\n}''')",
    "f-strings of every version": "d = {'a': 1}; print(f\"{d['a']:>{3}}\\n#{'#'} {f'{1}'}\", f'''{d['a']\n}''', f'it\\'s {1:\\x20>2}' 'a')",
    "except without brackets": "try: int('x')\nexcept ValueError, TypeError: print('caught')",
    "a generic function": "def first[T](items: list[T]) -> T: return items[0]\nprint(first([1]))",
    "a type statement": "type Pair = tuple[int, int]\nprint(1)",
    "a t-string": "print(type(t'{1}').__name__)",
    "a class that names itself": "class Node:\n    def link(self, other: Node): pass\nprint('made')",
    "an annotation without its import": "def f() -> List[int]: pass\nprint('made')",
    "a colon for an equals sign": "age: print('asked')\ndef f():\n    name: print('never')\nprint(f())",
    "annotations that wait": "'Words.'\nfrom __future__ import annotations\ndef f(a: Later): pass\nprint(__doc__)",
    "ordinary annotations": "from dataclasses import *\n@dataclass\nclass P:\n    'Words.'\n    x: int = 1\n"
    "def f(a: 'P', *b: int) -> P: pass\nprint(P(), P.__doc__, f.__annotations__)",
}
if sys.platform == "linux":
    SAME["files"] = each_error(
        *("open('a')", "os.mkdir('d')", "open('d')", "open('f', 'w'); os.listdir('f')", "os.rmdir('d')"),
        before="import os; os.makedirs('d/e')",
    )

# Each prints `done` on the hosts named, and cannot here.
NO_SCORE = {
    "a removed module": ((3, 11), (3, 12), "import imghdr", "imghdr"),
    "a removed function": ((3, 11), (3, 12), "import unittest; unittest.makeSuite", "unittest.makeSuite"),
    "a removed class": ((3, 11), (3, 13), "from ast import Num", "ast.Num"),
    "a removed attribute": ((3, 11), (3, 13), "import ast; ast.parse('1').body[0].value.n", "Constant.n"),
    "negating NotImplemented": ((3, 11), (3, 13), "not (1).__eq__('a')", "behaviour"),
    "a message that is read and cannot be told": (
        (3, 11),
        (3, 13),
        "def one(): return 1\ntry: one() / 0\nexcept ZeroDivisionError as error: str(error)",
        "an error's wording",
    ),
    "a size that is too wide, though it is caught": (
        (3, 11),
        (4, 0),
        "try: len(range(10**10))\nexcept Exception: exit()",
        "sizes",
    ),
    "a file that is closed to its owner": (
        (3, 11),
        (4, 0),
        "import os; os.chmod(__file__, 0o400)",
        "files that",
    ),
    "a later function": ((3, 15), (4, 0), "import math; math.fmax(1, 2)", "math.fmax"),
    "a later built-in": ((3, 15), (4, 0), "frozendict()", "builtins.frozendict"),
    "a later comprehension": ((3, 15), (4, 0), "[*row for row in [[1]]]", "syntax"),
    "a lazy import": ((3, 15), (4, 0), "lazy import json", "syntax"),
}


@pytest.fixture(scope="module")
def wasm():
    with backends.using("wasm"), Runner(Policy(checks="warn", cpu_seconds=10), "wasm") as runner:
        yield runner


def plain(folder, code):
    command = [sys.executable, "-S", "-X", "utf8", write(folder, {"answer.py": code}) / "answer.py"]
    options = {"capture_output": True, "encoding": "utf-8", "env": os.environ | {"PYTHONHASHSEED": "0"}}
    return subprocess.run(command, cwd=folder, check=False, **options)


@pytest.mark.parametrize("name", SAME)
def test_the_score_is_that_of_the_hosts_python(wasm, tmp_path, name):
    there, here = plain(tmp_path, SAME[name]), wasm.run(SAME[name])
    assert here.stdout == there.stdout
    assert (here.status == "passed") == (there.returncode == 0)
    assert not here.error or f"\n{here.error.type}:" in there.stderr
    exercise = with_cases({"stdin": "", "stdout": there.stdout or "anything"})
    assert (wasm.check(exercise, SAME[name]).status == "passed") == (there.returncode == 0)


@pytest.mark.parametrize("name", NO_SCORE)
def test_what_only_the_hosts_python_can_do_gets_no_score(wasm, tmp_path, name):
    first, last, code, what = NO_SCORE[name]
    code += "\nprint('done')"
    exercise, runs = with_cases({"stdin": "", "stdout": "done"}), plain(tmp_path, code).stdout == "done\n"
    if first <= sys.version_info[:2] <= last:
        assert runs
        with pytest.raises(UsageError, match=f"needs {what}"):
            wasm.check(exercise, code)
    else:
        assert (wasm.check(exercise, code).status == "passed") == runs


@pytest.mark.parametrize("handler", ["as error: print(error)", "as error: print('no')", ": print('no')"])
def test_a_message_that_cannot_be_told_stops_no_run_and_no_check_that_ignores_it(wasm, handler):
    code = f"def one(): return 1\ntry: one() / 0\nexcept ZeroDivisionError {handler}"
    assert wasm.run(code).status == "passed"
    if "no" in handler:
        assert wasm.check(with_cases({"stdin": "", "stdout": "no"}), code).status == "passed"


def test_old_assertions_count_where_the_host_has_them(wasm):
    tests = "import unittest, answer\nclass T(unittest.TestCase):\n    def test_right(self): self.assertEquals(answer.N, 1)\n"
    tests += "    def test_wrong(self): self.assertEquals(answer.N, 2)"
    has_them = sys.version_info < (3, 12)
    assert counts(wasm.check(with_tests(tests), "N = 1"))[1:] == (has_them, 2 - has_them)


def test_a_test_file_sees_the_hosts_words_and_sums(wasm):
    with pytest.raises(ZeroDivisionError) as raised:
        _ = 1.5 / 0
    tests = f"""import answer, pytest
def test_words():
    with pytest.raises(ZeroDivisionError, match='^{raised.value}$'): answer.divide(1.5, 0)
def test_sum(): assert answer.apply(sum, [0.1] * 10) == sum([0.1] * 10) == {sum([0.1] * 10)}"""
    code = "def divide(a, b): return a / b\ndef apply(f, x): return f(x)"
    assert counts(wasm.check(with_tests(tests), code)) == ("passed", 2, 0)


@pytest.mark.needs("linux")  # It compares with the native back end.
@pytest.mark.parametrize(
    "code",
    [
        "for n in [1]:\n    sum = sum + n",
        "print(sum[1, 2])",
        "print(sum(['1', '2']))",
        "marks = []\nprint(sum(marks) / len(marks))",
        "import math\nprint(math.sqrt(-4))",
        "names = ['a']\nprint(names.index('b'))",
        'd = {\'a\': 1}\nprint(f"{d["a"]}")',
        "class Node:\n    def link(self, other: Node): pass",
    ],
)
def test_the_feedback_is_the_same(wasm, code):
    with Runner(backend="native") as native:
        there, here = (Tutor(runner).review(code).feedback for runner in (native, wasm))
    assert (here.cause, here.line, here.explanation) == (there.cause, there.line, there.explanation)
