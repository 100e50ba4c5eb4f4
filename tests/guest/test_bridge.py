"""Teachers' ordinary test files, run against code in another cell. Plain pytest must agree on each."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandtutor import Exercise, ExerciseError, Policy, Runner
from tests.support.exercises import EXAMPLES, counts, with_tests, write

LEARNER = '''
"""A module with a little of everything."""
import collections, dataclasses, datetime, enum, json, random, time
from pathlib import Path

LIMIT = 3
Pair = collections.namedtuple("Pair", "left right")
class Colour(enum.Enum): RED = 1; BLUE = 2
class Empty(LookupError):
    def __init__(self, size): super().__init__(f"only {size}"); self.size = size

@dataclasses.dataclass(order=True, frozen=True)
class Vector:
    x: float
    y: float
    def __add__(self, other): return Vector(self.x + other.x, self.y + other.y)
    def __rmul__(self, factor): return Vector(factor * self.x, factor * self.y)
    def __abs__(self): return (self.x ** 2 + self.y ** 2) ** 0.5
    @classmethod
    def origin(cls): return cls(0, 0)

class Stack:
    def __init__(self): self.items = []; self._secret = 1
    def push(self, item): self.items.append(item); return self
    def pop(self):
        if not self.items: raise Empty(0)
        return self.items.pop()
    def __len__(self): return len(self.items)
    def __iter__(self): return iter(self.items)
    def __getitem__(self, at): return self.items[at]
    def __enter__(self): return self
    def __exit__(self, *error): self.items.clear()
    @property
    def top(self): return self.items[-1]
class Tall(Stack): pass

def same(value): return value
def add(a, b=1): "Adds."; return a + b
def count():
    n = 0
    while True: n += (yield n) or 1
def apply(function, items): return [function(item) for item in items]
def greet(person): person.greeted = True; return f"Hello, {person.name()}"
def extend(items): items.append([LIMIT]); return items
def shout(): print("Hi", input("Name? ").upper())
def roll(): return random.randint(1, 6)
def doubled(): return 2 * roll()
def wait(): time.sleep(100)
def read(name):
    with open(name) as file: return file.read()
def copy_upper(source, target): Path(target).write_text(Path(source).read_text().upper())
def parse(text): return json.loads(text)
def leave(): raise SystemExit(2)
'''

FEATURES = {
    "fixtures and parametrize": """
        @pytest.fixture
        def stack(made_by_conftest): return Stack().push(made_by_conftest)
        @pytest.mark.parametrize("n", [1, 2])
        def test_it(stack, n): assert stack.push(n).items == [7, n]
    """,
    "unittest and subTest": """
        class Some(unittest.TestCase):
            def setUp(self): self.stack = Stack()
            def test_it(self):
                for n in range(3):
                    with self.subTest(n=n): self.assertEqual(add(n), n + 1)
                self.assertAlmostEqual(add(0.1, b=0.2), 0.3)
                with self.assertRaisesRegex(Empty, "only 0"): self.stack.pop()
                self.assertCountEqual(self.stack.push(2).push(1), [1, 2])
    """,
    "raises and approx": """
        def test_it():
            with pytest.raises(LookupError, match="only") as caught: Stack().pop()
            assert type(caught.value) is Empty and caught.value.size == 0 and caught.value.args == ("only 0",)
            with pytest.raises(json.JSONDecodeError): parse("{")
            with pytest.raises(TypeError): add("a")
            assert [add(0.1, 0.2)] == pytest.approx([0.3])
        def test_exit():
            with pytest.raises(SystemExit) as caught: leave()
            assert caught.value.code == 2
    """,
    "classes and operators": """
        def test_it():
            assert Vector(1, 2) + Vector(2, 2) == Vector(3, 4) != Vector.origin()
            assert abs(2 * Vector(3, 4)) == 10 and Vector(0, 1) < Vector(1, 0)
            assert len({Vector(1, 1), Vector(1, 1)}) == 1 and repr(Vector(1, 2)) == "Vector(x=1, y=2)"
            with pytest.raises(AttributeError): Vector(1, 2).x = 3
            assert isinstance(Tall(), Stack) and issubclass(Tall, Stack) and not isinstance(Stack(), Tall)
            with Stack() as stack:
                assert stack.push(5) is stack and stack and 5 in stack and stack[0] == stack.top == 5
            assert not stack and stack._secret == 1 and not hasattr(stack, "nothing")
            assert Pair(1, 2) == (1, 2) and Pair(1, 2).right == 2 and isinstance(Pair(1, 2), tuple)
            assert Colour(1) is Colour.RED and [colour.name for colour in Colour] == ["RED", "BLUE"]
            assert add.__doc__ == "Adds." and answer.__doc__.startswith("A module")
    """,
    "generators": """
        def test_it():
            numbers = count()
            assert inspect.isgenerator(numbers)
            assert [next(numbers), next(numbers), numbers.send(5)] == [0, 1, 6]
            assert apply(str, (n for n in range(2))) == ["0", "1"]
    """,
    "callbacks and the test's objects": """
        class Person:
            def name(self): return "Ada"
        def test_it():
            seen, person, spy = [], Person(), mock.Mock(return_value=3)
            assert apply(lambda n: seen.append(n) or add(n), [1, 2]) == [2, 3] and seen == [1, 2]
            assert greet(person) == "Hello, Ada" and person.greeted and same(person) is person
            assert apply(spy, "a") == [3]
            spy.assert_called_once_with("a")
            with pytest.raises(ZeroDivisionError): apply(lambda n: 1 / n, [0])
    """,
    "changed arguments": """
        def test_it():
            items = [1]
            assert extend(items) is items and items == [1, [3]]
            stack = Stack()
            stack.items.append(4)
            assert stack.pop() == 4
    """,
    "plain values": """
        @pytest.mark.parametrize("value", [
            2**100, -0.0, 1j, b"\\xff", "\\ud800é", {1: {2}}, frozenset("a"), range(3), Fraction(1, 3), Decimal("1.10"),
            datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), collections.Counter("aab"), collections.deque([1], 2),
        ], ids=ascii)
        def test_it(value): assert (repr(same(value)), type(same(value))) == (repr(value), type(value))
    """,
    "capsys and input": """
        def test_patched(capsys, monkeypatch):
            monkeypatch.setattr("builtins.input", lambda prompt: "ada")
            shout()
            assert capsys.readouterr().out == "Hi ADA\\n"
        def test_stdin(capsys, monkeypatch):
            monkeypatch.setattr("sys.stdin", io.StringIO("bo\\n"))
            shout()
            assert capsys.readouterr().out == "Name? Hi BO\\n"
        def test_redirected():
            with mock.patch("builtins.input", side_effect=["cy"]), contextlib.redirect_stdout(io.StringIO()) as out: shout()
            assert out.getvalue() == "Hi CY\\n"
    """,
    "mock.patch": """
        def test_function():
            with mock.patch("answer.roll", return_value=50): assert doubled() == 100
            assert doubled() <= 12
        def test_constant(monkeypatch):
            monkeypatch.setattr(answer, "LIMIT", 9)
            assert extend([]) == [[9]]
        @pytest.mark.parametrize("target", ["answer.random.randint", "random.randint"])
        def test_library(target):
            with mock.patch(target, return_value=40): assert roll() == 40
            assert roll() <= 6
        def test_sleep():
            with mock.patch("time.sleep") as sleep: wait()
            sleep.assert_called_once_with(100)
        def test_open():
            with mock.patch("builtins.open", mock.mock_open(read_data="made up")): assert read("x") == "made up"
        def test_seed():
            random.seed(5); first = [roll() for _ in range(9)]; random.seed(5)
            assert [roll() for _ in range(9)] == first
    """,
    "files": """
        def test_it(tmp_path):
            (tmp_path / "in.txt").write_text("abc")
            copy_upper(tmp_path / "in.txt", str(tmp_path / "out.txt"))
            assert (tmp_path / "out.txt").read_text() == "ABC"
        def test_in_another_folder(tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            pathlib.Path("a.txt").write_text("a")
            assert read("a.txt") == "a"
        def test_tempfile():
            with tempfile.NamedTemporaryFile("w") as file:
                file.write("t"); file.flush()
                assert read(file.name) == "t"
    """,
    "data frames": """
        import numpy, pandas
        def test_it():
            frame = pandas.DataFrame({"a": [1.5, None], "b": ["x", None], "c": pandas.Categorical(["u", "v"]),
                "d": pandas.to_datetime(["2020-01-01", None]), "e": pandas.array([1, None], "Int64")}, index=["p", "q"])
            pandas.testing.assert_frame_equal(same([frame.copy()])[0], frame)
            pandas.testing.assert_frame_equal(apply(copy.copy, [frame.set_index(["b", "c"])])[0], frame.set_index(["b", "c"]))
            numpy.testing.assert_array_equal(add(numpy.eye(2)), numpy.eye(2) + 1)
            pandas.testing.assert_series_equal(add(frame["a"]), frame["a"] + 1)
            assert add(numpy.int64(1)) == 2
    """,
    "skips of the exercise's own": """
        def test_it(): assert add(1) == 2
        @pytest.mark.skip
        def test_later(): assert False
        @pytest.mark.xfail
        def test_known(): assert add(1) == 3
    """,
}
HEADER = """\
import collections, contextlib, copy, datetime, inspect, io, json, pathlib, random, tempfile, unittest
from decimal import Decimal
from fractions import Fraction
from unittest import mock
import pytest
import answer
from answer import *
"""
CONFTEST = {"conftest.py": "import pytest\n@pytest.fixture\ndef made_by_conftest(): return 7\n"}


@pytest.mark.slow
@pytest.mark.parametrize("feature", FEATURES)
def test_agrees_with_plain_pytest(runner, tmp_path, feature):
    tests = HEADER + textwrap.dedent(FEATURES[feature])
    write(tmp_path, {"answer.py": LEARNER, "test_answer.py": tests, **CONFTEST})
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
    plain = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    result = runner.check(with_tests(tests, contents=CONFTEST), LEARNER)
    assert plain.returncode == 0, plain.stdout
    assert result.test_results.failures == ()
    assert result.status == "passed"
    assert f"\n{result.test_results.passed} passed" in plain.stdout


@pytest.mark.parametrize(
    "test",
    [
        "def test_it(): assert add(1, b=2) == 4",
        "def test_it(): assert 4 == add(1, b=2)",
        "class T(unittest.TestCase):\n    def test_it(self): self.assertEqual(add(1, b=2), 4)",
        "class T(unittest.TestCase):\n    def test_it(self):\n        for b in (2, 3):\n            with self.subTest(b): self.assertEqual(4, add(1, b=b))",
    ],
)
def test_a_failure_shows_the_call_and_both_values(runner, test):
    result = runner.check(with_tests(HEADER + test), LEARNER)
    (failure,) = result.test_results.failures
    assert (failure.call, failure.expected, failure.actual) == ("add(1, b=2)", "4", "3")
    assert counts(result) == ("failed", 0, 1)


def test_an_exception_comes_with_the_learners_own_traceback(runner):
    tests = "from answer import f\ndef test_good(): assert f(1) == 1\ndef test_bad(): f(0)"
    result = runner.check(with_tests(tests), "def f(n):\n    print('got', n)\n    return 1 / n")
    assert (result.stdout, result.error.type, result.error.line) == ("got 0\n", "ZeroDivisionError", 3)
    assert 'File "answer.py", line 3, in f' in result.stderr
    assert (result.test_results.passes, result.test_results.failures[0].line) == (("test_good",), 3)


@pytest.mark.slow
def test_a_marker_gives_points(runner):
    tests = "import pytest, answer\n@pytest.mark.points(2.5)\ndef test_a(): pass\n@pytest.mark.points(4)\ndef test_b(): answer.f()\ndef test_c(): pass"
    for code, points in (("", 3.5), ("def (", 0), ("import socket", 0), ("1 / 0", 0)):
        tally = runner.check(with_tests(tests), code).test_results
        assert (tally.points, tally.max_points, tally.passed + tally.failed) == (points, 7.5, 3)


@pytest.mark.slow
@pytest.mark.parametrize("draw", ["random.randrange(100) + 1", "int(random.random() * 100) + 1"])
def test_a_conversation_passes_however_the_game_draws(runner, draw):
    folder = EXAMPLES / "guessing-game"
    code = (folder / "solution/game.py").read_text().replace("random.randint(1, 100)", draw)
    assert draw in code
    assert runner.check(Exercise.load(folder), code).status == "passed"
    lying = runner.check(Exercise.load(folder), code.replace("guess < secret", "guess > secret"))
    assert lying.test_results.passed == 0
    assert lying.test_results.failures[0].transcript.startswith("Your guess: 50\nToo ")


def test_a_conversation_has_arguments_an_exit_code_and_an_end_of_input(runner):
    tests = """
        def test_left_waiting(program): assert program("-v").read() == "['-v']\\n> "
        def test_to_the_end(program):
            run = program()
            assert run.send("a") == "A\\n> " and run.running
            assert run.end_input() == "bye\\n" and run.exit_code == 4
    """
    code = "import sys\nprint(sys.argv[1:])\ntry:\n    while True: print(input('> ').upper())\nexcept EOFError:\n    print('bye'); exit(4)"
    assert counts(runner.check(with_tests(tests), code)) == ("passed", 2, 0)


def test_a_program_that_crashes_fails_its_conversation(runner):
    tests = "def test_it(program): assert '4' in program().send(2)"
    result = runner.check(with_tests(tests), "print(int(input()) * 2)\nprint(oops)")
    assert (*counts(result), result.error.type, result.error.line) == ("failed", 0, 1, "NameError", 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        ("while True: pass", "timeout"),
        ("threading.Event().wait(99)", "timeout"),
        ("return __import__('itertools').count()", "timeout"),
        ("while True: print('x')", "failed"),
        ("[[0] * 10**6 for _ in range(999)]", "failed"),
        ("__import__('ctypes').string_at(0)", "failed"),
        ("__import__('os')._exit(0)", "failed"),
        ("f(n)", "failed"),
        ("while True: kept.append([0] * 10**5)", "failed"),
        ("while True: kept.append(open(__file__))", "failed"),
        ("return __import__('threading').Thread(target=spin).start()", "failed"),
    ],
)
def test_trouble_costs_that_test_alone(tight, trouble, status):
    tests = "import pytest, answer\n@pytest.mark.parametrize('n', range(5))\ndef test_it(n): assert list(answer.f(n)) == [n]"
    code = f"def f(n):\n    if n == 2:\n        {trouble}\n    print(len([0] * 10**6), open(__file__).name)\n    assert threading.active_count() == 1\n    return [n]"
    result = tight.check(
        with_tests(tests), f"import threading\nkept = []\nspin = threading.Event().wait\n{code}"
    )
    assert counts(result) == (status, 4, 1)
    assert result.test_results.failures[0].name == "test_it[2]"


def test_a_test_after_a_closed_stream_is_not_judged_since_plain_pytest_fails_it(tight):
    tests = "import answer\ndef test_a(): assert answer.close()\ndef test_b(): answer.show()"
    result = tight.check(
        with_tests(tests), "import sys\nshow = lambda: print()\nclose = lambda: sys.stdout.close()"
    )
    assert (counts(result), result.test_results.unjudged) == (("failed", 0, 1), ("test_b",))


@pytest.mark.parametrize("where", ["test_answer.py", "conftest.py", "hidden/test_more.py"])
@pytest.mark.parametrize(
    ("code", "status", "error"),
    [
        ("x = input()", "error", "EOFError"),
        ("import maths", "error", "ModuleNotFoundError"),
        ("exit()", "error", None),
        ("while True: pass", "timeout", "TimeoutError"),
        ("def g(): pass", "failed", None),
    ],
)
def test_a_module_that_does_not_load_fails_every_test(tight, where, code, status, error):
    tests = "def test_a(): pass\ndef test_b(): pass\n"
    contents = {"test_answer.py": tests} if where == "conftest.py" else {}
    contents[where] = "from answer import f\n" + tests * (where != "conftest.py")
    result = tight.check(with_tests(contents=contents), code)
    assert counts(result) == (status, 0, 2)
    assert not error or result.error.type == error


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test_answer.py": "import answer\ndef test_a(:"}, r"test_answer\.py, line 2: SyntaxError"),
        ({"test_answer.py": "import answer\nimport nowhere"}, r"test_answer\.py, line 2: ModuleNotFoundError"),
        ({"test_answer.py": "import answer\ndef test_a():\n    anwser.f()"}, r"test_a, line 3: NameError"),
        ({"test_answer.py": "def test_a(nothing): pass"}, "no fixture called 'nothing'"),
        ({"test_answer.py": "import pytest\n@pytest.mark.points('2')\ndef test_a(): pass"}, r"points\(2\)"),
        ({"test_answer.py": "def check_a(): pass"}, "found no test"),
        ({"test_answer.py": "def test_a(): pass", "conftest.py": "1 / 0"}, r"conftest\.py, line 1: ZeroDivisionError"),
        ({"test_answer.py": "import answer\nfrom math import sqroot"}, "cannot import name 'sqroot'"),
        ({"hidden/test_more.py": "open('gone.txt')"}, r"hidden/test_more\.py, line 1: FileNotFoundError"),
    ],
)  # fmt: skip
def test_a_mistake_in_a_test_file_is_not_charged_to_the_learner(runner, files, message):
    with pytest.raises(ExerciseError, match=message):
        runner.check(with_tests(contents=files), "def f(): pass")


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ("DATA = open('gone.txt')\ndef test_a(): pass", "gone.txt"),
        ("@pytest.fixture\ndef data(): return open('gone.txt')\ndef test_a(data): pass", "gone.txt"),
        ("@pytest.mark.parametrize('a, b', [(1, 2, 3)])\ndef test_a(a, b): pass", "parametrize"),
    ],
)
def test_a_failure_that_the_solution_shares_is_the_exercises(runner, tests, message):
    exercise = with_tests("import pytest, answer\n" + tests, contents={"solution/answer.py": "right = 1"})
    with pytest.raises(ExerciseError, match=f"(?s){message}.*same happens with the solution"):
        runner.check(exercise, "def f(): pass")


@pytest.mark.parametrize("solved", [False, True])
@pytest.mark.parametrize(
    ("files", "right", "wrong"),
    [
        ({"test_answer.py": "import answer\ndef test_a(): assert eval(answer.f()) == 1"}, "f = lambda: '1'", "f = lambda: 'one'"),
        ({"test_answer.py": "import answer\ndef test_a(): open('out.txt')"}, "open('out.txt', 'w').close()", ""),
        ({"conftest.py": "import answer\nLOW, HIGH = answer.LIMITS", "test_answer.py": "def test_a(): pass"}, "LIMITS = 1, 2", "LIMITS = ("),
        ({"conftest.py": "import answer\nLOW, HIGH = answer.LIMITS", "test_answer.py": "def test_a(): pass"}, "LIMITS = 1, 2", ""),
    ],
)  # fmt: skip
def test_a_learners_fault_that_shows_in_the_tests_own_code_is_a_result(runner, files, right, wrong, solved):
    exercise = with_tests(contents=files | {"solution/answer.py": right if solved else None})
    assert counts(runner.check(exercise, right)) == ("passed", 1, 0)
    assert counts(runner.check(exercise, wrong))[1:] == (0, 1)


@pytest.mark.slow
def test_the_bridges_own_work_counts_towards_the_total_time():
    tests = "import pytest, answer\n@pytest.mark.parametrize('n', range(2))\ndef test_it(n): list(answer.f())"
    with Runner(Policy(cpu_seconds=0.2, total_seconds=0.2)) as runner:
        result = runner.check(with_tests(tests), "from itertools import count as f")
    assert "test_it[1]" in result.test_results.unjudged


def test_a_warning_from_the_compiler_does_not_disturb_the_tests(runner):
    result = runner.check(with_tests("import answer\ndef test_it(): assert answer.same"), "same = 1 is 1")
    assert counts(result) == ("passed", 1, 0)


def test_a_name_that_a_star_import_did_not_bring_is_the_learners_fault(runner):
    assert counts(runner.check(with_tests("from answer import *\ndef test_a(): f()"), "")) == ("failed", 0, 1)


def test_a_package_of_several_files(runner):
    tests = "from shapes.circle import area\nfrom shapes import NAME\ndef test_it(): assert (area(1), NAME) == (3, 's')"
    code = {
        "shapes/__init__.py": "NAME = 's'",
        "shapes/circle.py": "from . import NAME\ndef area(r): return 3 * r",
    }
    assert runner.check(with_tests(tests, files=list(code)), code).status == "passed"


@pytest.mark.slow
def test_many_checks_at_once_have_no_false_timeout(runner):
    exercise = with_tests("from answer import f\ndef test_it():\n    for n in range(50): assert f(n) == n")
    with ThreadPoolExecutor(64) as pool:
        assert set(pool.map(lambda _: runner.check(exercise, "f = int").status, range(64))) == {"passed"}
