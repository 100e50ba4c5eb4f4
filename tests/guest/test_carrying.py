"""What courses' tests do beyond calling a function. Each test gets the verdict that plain pytest gives it."""

import pytest

from tests.support.exercises import plain_verdicts, verdicts, with_tests

PROGRAM = """\
import os, sys
runs = 0
def double(n):
    global runs
    runs += 1
    return 2 * n
if __name__ == "__main__" or os.environ.get("TALK"):
    name = input("Name: ")
    print("Hi", name, *sys.argv[1:])
    if name == "quit": sys.exit(3)
    if name == "boom": raise ValueError("boom")
    if name == "more": print(input("More: ").upper(), file=sys.stderr)
"""
CLASSES = '''\
"""Shapes."""
import abc, asyncio, collections, dataclasses, enum, functools, io, logging, math, pickle, re, typing, uuid, warnings
from math import sqrt
class Shape(abc.ABC):
    sides = 0
    def __init__(self, name): self.name, self._size, self.__id = name, 2, 7
    @abc.abstractmethod
    def area(self): ...
    def describe(self): return f"{self.name} {self.area()}"
    def __str__(self): return self.name
class Square(Shape):
    def area(self): return self._size ** 2
    @property
    def size(self): return self._size
    @staticmethod
    def unit(): return 1
@dataclasses.dataclass
class Point:
    x: int
    y: "int" = 0
class Colour(enum.Enum): RED = 1
class Bag(dict): pass
class Loose:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n == other.n
class Half:
    def __float__(self): return 0.5
    def __eq__(self, other): return other == 0.5
    def __lt__(self, other): return 0.5 < other
    def __sub__(self, other): return 0.5 - other
class Short(ValueError):
    code = 4
    def __init__(self, n): super().__init__(f"need {n}")
def scale(items: list[int], by: typing.Optional[float] = None, *, loud=False) -> "list[float]":
    """Scales."""
    return [item * (by or 1) for item in items]
def numbers():
    try: yield 1
    except KeyError: yield "caught"
async def later(n): await asyncio.sleep(0); return n
def things(): return re.compile("a"), io.StringIO(), map(str, []), collections.UserList([1]), uuid.UUID(int=1)
def chained():
    try: {}[1]
    except KeyError as error: raise Short(2) from error
def noisy(): warnings.warn("old", DeprecationWarning); logging.getLogger("shapes").info("hello %s", 1)
def timed(function):
    @functools.wraps(function)
    def call(*args): return function(*args)
    return call
def save(name):
    with open(name, "wb") as file: pickle.dump({"p": Point(1)}, file)
def total(shapes): return sum(shape.area() for shape in shapes)
'''
FILES = """\
import os, urllib.request
def lines(name):
    with open(name) as file: return file.read().split()
def ask(): return lines(input())
def append(name):
    with open(name, "a") as file: file.write("more ")
def page(): return urllib.request.urlopen("nowhere").read()
def setting(): return os.environ.get("MODE")
class Keeper:
    def __init__(self, items): self.items = items
    def count(self): return len(sorted(self.items))
"""
CHART = """\
import matplotlib.pyplot as plt, numpy as np
def draw(ax=None):
    ax = ax or plt.gca()
    ax.bar(["a", "b"], [1, 2]); ax.set_xlabel("day"); plt.show()
    return ax
def pick(): return np.random.randint(10**6)
"""
EXAMPLES = '''\
def double(n):
    """
    >>> double(2)
    4
    """
    return 2 * n
def triple(n):
    """
    >>> assert triple(2) == 6
    >>> triple(0)
    0
    """
    return n
'''
KINDS = {
    "running again": (PROGRAM, """
        import importlib, importlib.util, io, runpy, sys, pytest
        from pathlib import Path
        from unittest.mock import patch
        import answer
        HERE = Path(__file__).parent
        def test_reload(capsys, monkeypatch):
            monkeypatch.setenv("TALK", "1"); monkeypatch.setattr(sys, "argv", ["x"])
            with patch("builtins.input", return_value="Ada") as asked: assert importlib.reload(answer) is answer
            asked.assert_called_once_with("Name: ")
            assert capsys.readouterr().out == "Hi Ada\\n"
        def test_fresh_import():
            answer.double(1); del sys.modules["answer"]
            assert importlib.import_module("answer").runs == 0 and answer.runs == 1
        @pytest.mark.parametrize("run", [lambda: runpy.run_path("answer.py", run_name="__main__"), lambda: runpy.run_module("answer", run_name="__main__")], ids=["path", "module"])
        def test_runpy(run, capsys, monkeypatch):
            monkeypatch.setattr("sys.stdin", io.StringIO("Bo\\n")); monkeypatch.setattr(sys, "argv", ["x", "-v"])
            assert run()["name"] == "Bo" and capsys.readouterr().out == "Name: Hi Bo -v\\n"
        def test_exit():
            with patch("builtins.input", return_value="quit"), pytest.raises(SystemExit, match="3"): runpy.run_path("answer.py", run_name="__main__")
        def test_by_path():
            spec = importlib.util.spec_from_file_location("other", HERE / "answer.py")
            module = importlib.util.module_from_spec(spec); spec.loader.exec_module(module)
            assert module.double(2) == 4 and module.runs == 1
            module.runs = 10; module.double(1)
            assert module.runs == 11
        def test_exec():
            names = {"__name__": "__main__", "input": lambda _: "Cy"}
            exec(compile((HERE / "answer.py").read_text().replace("2 * n", "3 * n"), "x", "exec"), names)
            assert (names["name"], names["double"](1), names["runs"]) == ("Cy", 3, 1)
        exec(open("answer.py").read())
        def test_exec_into_the_tests_globals(): assert double(4) == 8
        def test_own_text():
            n = 3
            assert eval("answer.double(n)") == 6
            exec("assert double(2) == 4; made = 1", vars(answer))
            assert answer.made == 1
        def test_fails_on_own_text(): exec("assert double(2) == 5", vars(answer))
        def test_fails_on_a_crash():
            with patch("builtins.input", return_value="boom"): runpy.run_path("answer.py", run_name="__main__")
    """),
    "subprocess": (PROGRAM, """
        import os, subprocess, sys, pytest
        from subprocess import PIPE, Popen, run
        from unittest.mock import patch
        def test_run():
            with patch("builtins.input", return_value="no"):
                done = run([sys.executable, "answer.py", "-v"], input="Ada\\n", capture_output=True, text=True, timeout=20)
            assert (done.returncode, done.stdout, done.stderr) == (0, "Name: Hi Ada -v\\n", "")
        def test_bytes(): assert subprocess.check_output([sys.executable, "-u", "-m", "answer"], input=b"A") == b"Name: Hi A\\n"
        def test_exit_code():
            with pytest.raises(subprocess.CalledProcessError, match="status 3"): run([sys.executable, "answer.py"], input=b"quit", check=True)
        def test_traceback():
            done = run([sys.executable, "answer.py"], input=b"boom", stdout=PIPE, stderr=subprocess.STDOUT)
            assert done.returncode == 1 and done.stdout.endswith(b"ValueError: boom\\n")
        def test_interactive():
            with Popen([sys.executable, "-u", "answer.py"], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as child:
                child.stdin.write("more\\n"); child.stdin.flush()
                assert child.stdout.readline() == "Name: Hi more\\n" and child.poll() is None
                assert child.stdout.read(6) == "More: " and child.communicate("x\\n") == ("", "X\\n")
        def test_shell(tmp_path):
            (tmp_path / "in").write_text("Bo\\n")
            assert os.system(f"{sys.executable} answer.py < {tmp_path}/in > {tmp_path}/out") == 0
            assert (tmp_path / "out").read_text() == "Name: Hi Bo\\n"
            assert subprocess.getstatusoutput(f"echo quit | {sys.executable} answer.py 'a b'") == (3, "Name: Hi quit a b")
        def test_code(): assert run([sys.executable, "-c", "import answer"], env={"TALK": "1"}, input=b"Z", stdout=PIPE).stdout == b"Name: Hi Z\\n"
        def test_fails(): assert run([sys.executable, "answer.py"], stdin=subprocess.DEVNULL).returncode == 0
    """),
    "reading it": (CLASSES, """
        import ast, dataclasses, inspect, json, typing, pytest
        import answer
        from answer import Point, Shape, Square, scale
        def test_source():
            assert inspect.getsource(scale).startswith("def scale(") and "class Bag" in inspect.getsource(answer)
            assert ast.get_docstring(ast.parse(open(answer.__file__).read())) == answer.__doc__ == "Shapes."
        def test_signature():
            given = inspect.signature(scale).parameters
            assert list(given) == ["items", "by", "loud"] and given["items"].default is inspect.Parameter.empty
            assert given["loud"].kind is inspect.Parameter.KEYWORD_ONLY and given["by"].annotation == typing.Optional[float]
            assert scale.__code__.co_argcount == 2 and scale.__defaults__ == (None,) and inspect.getdoc(scale) == "Scales."
        def test_annotations():
            assert scale.__annotations__["items"] == list[int] != scale.__annotations__["by"]
            assert typing.get_type_hints(Point) == {"x": int, "y": int}
        def test_vars():
            square = Square("s")
            assert vars(square) == square.__dict__ == {"name": "s", "_size": 2, "_Shape__id": 7}
            vars(square)["_size"] = 3
            assert square.area() == 9 and json.dumps(vars(Point(1))) == '{"x": 1, "y": 0}'
            assert "area" in vars(Square) and "describe" not in vars(Square) and vars(answer)["scale"] is scale
            assert isinstance(vars(Square)["unit"], staticmethod) and isinstance(Square.size, property)
        def test_dataclass():
            x, y = dataclasses.fields(Point)
            assert (x.name, x.type, y.default) == ("x", int, 0) and x.default is dataclasses.MISSING
            assert dataclasses.is_dataclass(Point) and dataclasses.asdict(Point(1)) == {"x": 1, "y": 0}
        def test_names():
            assert str(type(Point(1))) == "<class 'answer.Point'>" and Square("s").__class__.__name__ == "Square"
            assert (scale.__name__, scale.__module__, Square.__bases__) == ("scale", "answer", (Shape,))
            assert [name for name, _ in inspect.getmembers(answer, inspect.isgeneratorfunction)] == ["numbers"]
            assert Shape.__str__ is not object.__str__ and Point.__str__ is object.__str__
        def test_fails_on_an_attribute(): assert "name" not in vars(Square("s"))
        def test_fails_on_a_method(): assert Point.__str__ is not object.__str__
        def test_fails_on_an_alias(): assert answer.sqrt is not __import__("math").sqrt
        def test_fails_on_a_docstring(): assert Square.area.__doc__
    """),
    "types": (CLASSES, """
        import abc, asyncio, collections.abc, enum, inspect, io, logging, math, pickle, re, types, unittest, uuid, pytest
        import answer
        from answer import *
        def test_library_classes():
            pattern, stream, mapped, items, one = things()
            assert isinstance(pattern, re.Pattern) and type(stream) is io.StringIO and isinstance(stream, io.IOBase)
            assert type(mapped) == map and isinstance(mapped, collections.abc.Iterator) and items == [1] and one == uuid.UUID(int=1)
            assert type(scale) is types.FunctionType and inspect.isfunction(scale) and answer.math is math
        def test_bases():
            assert issubclass(Shape, abc.ABC) and type(Shape) is abc.ABCMeta and type(Point) is type and inspect.isabstract(Shape)
            assert issubclass(Colour, enum.Enum) and isinstance(Colour.RED, enum.Enum) and issubclass(Bag, dict)
            assert isinstance(Bag(), dict) and type(Bag()) is not dict and not isinstance(Point(1), collections.abc.Hashable)
        class TestUnit(unittest.TestCase):
            def test_it(self):
                self.assertIs(type(things()[0]), re.Pattern); self.assertIsInstance(Square("s"), abc.ABC)
                with self.assertLogs("shapes", "INFO") as logs, self.assertWarns(DeprecationWarning): noisy()
                self.assertEqual(logs.output, ["INFO:shapes:hello 1"])
        def test_numbers():
            assert Half() == 0.5 and Half() != 1 and Half() < 1 and abs(Half() - 0.4) < 0.2 and Half() == pytest.approx(0.5)
        def test_exceptions():
            with pytest.raises(Short, match="need 2") as caught: chained()
            assert isinstance(caught.value.__cause__, KeyError) and str(Short(1)) == "need 1" and Short.code == 4
        def test_generator_and_coroutine():
            made = numbers(); next(made)
            assert made.throw(KeyError()) == "caught" and asyncio.run(later(2)) == 2
        def test_decorator():
            def mine(n):
                "Mine."
                return n
            assert (timed(mine)(1), timed(mine).__name__, timed(mine).__doc__) == (1, "mine", "Mine.")
        def test_repr_and_pickle(tmp_path):
            assert eval(repr(Point(1, 2))) == Point(1, 2) == pickle.loads(pickle.dumps(Point(1, 2)))
            save(tmp_path / "p")
            with open(tmp_path / "p", "rb") as file: assert pickle.load(file)["p"].x == 1
        def test_subclass():
            class Dot(Shape):
                sides = 1
                def __init__(self): super().__init__("dot"); self.extra = 1
                def area(self): return 0
                def __str__(self): return super().__str__().upper()
                @property
                def twice(self): return 2 * self._size
            assert (Dot().describe(), str(Dot()), Dot().twice, total([Dot(), Square("s")])) == ("dot 0", "DOT", 4, 4)
            assert isinstance(Dot(), Shape)
        def test_fails_on_an_abstract_subclass():
            class Nothing(Shape): pass
            Nothing("n")
        def test_fails_on_a_loose_equality(): assert Loose(1) != None
        def test_fails_on_a_type(): assert not isinstance(things()[0], re.Pattern)
        def test_fails_on_a_warning():
            import warnings
            with warnings.catch_warnings(action="error"): noisy()
    """),
    "files and patches": (FILES, """
        import os, pytest
        from unittest import mock
        from answer import *
        def test_a_path_that_the_test_gives(): assert lines(os.path.join("data", "a.txt")) == ["a"]
        def test_a_path_that_the_test_types():
            with mock.patch("builtins.input", side_effect=["data/b.txt"]): assert ask() == ["b"]
        def test_a_file_that_the_test_writes_again():
            with open("log.txt", "w") as file: file.write("new ")
            append("log.txt")
            assert open("log.txt").read() == "new more "
        def test_a_spy():
            with mock.patch("builtins.open", wraps=open) as spy: assert lines("log.txt") == ["new", "more"]
            spy.assert_called_once_with("log.txt")
        def test_any_library():
            with mock.patch("urllib.request.urlopen") as fetch:
                fetch.return_value.read.return_value = b"x"
                assert page() == b"x"
        def test_environment():
            with mock.patch.dict(os.environ, MODE="a"): assert setting() == "a"
            assert setting() is None
        def test_sharing_outlasts_many_values():
            mine = [1]; keeper = Keeper(mine)
            for _ in range(3): Keeper(list(range(4000))).count()
            mine.append(2)
            assert keeper.count() == 2 and keeper.items is mine
        def test_fails_on_a_spy():
            with mock.patch("builtins.sorted", wraps=sorted) as spy: Keeper([]).count()
            spy.assert_not_called()
    """),
    "figures": (CHART, """
        import matplotlib.pyplot as plt, numpy as np
        from matplotlib.axes import Axes
        from matplotlib.patches import Rectangle
        from unittest import mock
        from answer import draw, pick
        def setup_function(): plt.close("all")
        def test_current():
            ax = draw()
            assert plt.gca() is ax and type(ax) is Axes and plt.gca().get_xlabel() == "day" and len(plt.get_fignums()) == 1
            assert [bar.get_height() for bar in ax.patches if isinstance(bar, Rectangle)] == [1, 2]
        def test_given_axes():
            ax = plt.subplots()[1]
            with mock.patch("matplotlib.pyplot.show") as show: draw(ax)
            assert len(ax.patches) == 2 and show.call_count == 1
        def test_seed():
            np.random.seed(4); first = pick(); np.random.seed(4)
            assert pick() == first
        def test_fails(): draw(); assert not plt.gca().patches
    """),
    "the learner's examples": (EXAMPLES, """
        import doctest, unittest, answer
        def test_counts(): assert tuple(doctest.testmod(answer)) == (1, 3)
        def test_suite():
            ran = doctest.DocTestSuite(answer).run(unittest.TestResult())
            assert (ran.testsRun, len(ran.failures)) == (2, 1)
        def test_own_examples():
            test = doctest.DocTestParser().get_doctest(">>> double(3)\\n6", vars(answer), "own", None, 0)
            assert tuple(doctest.DocTestRunner().run(test)) == (0, 1)
        def test_fails(): assert doctest.testmod(answer).failed == 0
    """),
}  # fmt: skip
DATA = {"data/a.txt": "a", "data/b.txt": "b", "log.txt": "old"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_verdict_is_plain_pytests(lenient, tmp_path, kind):
    code, tests = KINDS[kind]
    plain = plain_verdicts(tmp_path, {"answer.py": code, "test_answer.py": tests, **DATA})
    assert plain == {name: "failed" if "test_fails" in name else "passed" for name in plain}
    for shared in (False, True):
        result = lenient.check(with_tests(tests, contents=DATA, shared_process=shared), code)
        assert verdicts(result) == plain, (shared, result.test_results)


def test_each_process_sets_logging_up_afresh(runner):
    tests = """
        import subprocess, sys
        def test_it():
            for name in "ab":
                subprocess.run([sys.executable, "answer.py", name], check=True)
                assert open(name).read() == "WARNING:root:hi\\n"
    """
    code = "import logging, sys\nlogging.basicConfig(filename=sys.argv[1])\nlogging.warning('hi')"
    assert runner.check(with_tests(tests), code).status == "passed"


def test_a_folder_that_the_test_puts_on_the_path(runner):
    tests = "import sys\nsys.path.insert(0, 'src')\nimport main, src.helper\ndef test_it(): assert main.f() == src.helper.N == 2"
    code = {"src/main.py": "import helper\ndef f(): return helper.N", "src/helper.py": "N = 2"}
    assert verdicts(runner.check(with_tests(tests, files=list(code)), code)) == {"test_it": "passed"}


@pytest.mark.parametrize(("starter", "verdict"), [("def max(items): ...", "failed"), ("", "unjudged")])
def test_a_wrong_function_with_a_built_ins_name_does_not_pass(runner, starter, verdict):
    tests = "from answer import *\ndef test_it(): assert max([1, 2]) == 2"
    exercise = with_tests(tests, contents={"answer.py": starter})
    assert verdicts(runner.check(exercise, "def max(items): return items[0]")) == {"test_it": verdict}
    assert verdicts(runner.check(exercise, "def max(items): return items[1]")) == {"test_it": "passed"}


def test_a_provided_modules_classes_are_one_on_both_sides(runner):
    given = "class Node: pass\nclass Bad(Exception): pass\ncalls = []"
    tests = """
        import pytest, answer, given
        def test_class(): assert isinstance(answer.make(), given.Node) and answer.is_node(given.Node())
        def test_error():
            with pytest.raises(given.Bad): answer.fail()
        def test_state(): answer.note(); assert not given.calls
    """
    code = "from given import *\nmake = lambda: Node()\nis_node = lambda one: isinstance(one, Node)\nnote = lambda: calls.append(1)\ndef fail(): raise Bad"
    result = runner.check(with_tests(tests, contents={"given.py": given}, provided=["given.py"]), code)
    assert verdicts(result) == {"test_class": "passed", "test_error": "passed", "test_state": "unjudged"}


@pytest.mark.needs("science")
@pytest.mark.parametrize(
    ("library", "name", "call"),
    [("numpy", "eye", "eye(2)"), ("numpy", "array", "array([1]).sum()"), ("pandas", "Series", "Series([1])")],
)
def test_a_spy_on_a_library_through_the_learners_module(runner, library, name, call):
    tests = f"""
        from unittest.mock import patch
        import answer, {library}
        def test_it():
            with patch("answer.{library}.{name}", wraps={library}.{name}) as spy:
                assert answer.make().sum() > 0
            spy.assert_called_once()
    """
    code = f"import {library}\ndef make(): return {library}.{call}"
    assert verdicts(runner.check(with_tests(tests), code)) == {"test_it": "passed"}


@pytest.mark.slow
def test_endings_that_a_test_expects_and_its_own_settings(runner, tmp_path):
    tests = """
        import pytest, warnings, answer
        from extra import REFUSALS
        def test_base():
            with pytest.raises(answer.Overdrawn): answer.fail(answer.Overdrawn)
        def test_name():
            with pytest.raises(answer.Exit): answer.fail(answer.Exit)
        def test_memory():
            with pytest.raises(MemoryError): answer.fail(MemoryError)
        def test_exit():
            with pytest.raises(REFUSALS): answer.leave()
        def test_uncaught(): answer.fail(answer.Overdrawn)
        def test_uncaught_exit(): answer.leave()
        def test_warning():
            with warnings.catch_warnings(record=True) as seen: answer.warn()
            assert len(seen) == 1
        def test_changing():
            count = answer.Count()
            assert count != 1 and count < 1
            count.n += 1
            assert count == 1
    """
    code = """\
import sys, warnings
class Overdrawn(BaseException): pass
class Exit(Exception): pass
class Count:
    n = 0
    __float__, __eq__, __lt__ = lambda s: float(s.n), lambda s, o: s.n == o, lambda s, o: s.n < o
def fail(kind): raise kind
def leave(): sys.exit(2)
def warn(): warnings.warn("old")
"""
    files = {"pytest.ini": "[pytest]\npythonpath = lib", "lib/extra.py": "REFUSALS = ValueError, SystemExit"}
    plain = plain_verdicts(tmp_path, {"test_answer.py": tests, "answer.py": code, **files})
    assert [*plain.values()].count("passed") == 6
    assert verdicts(runner.check(with_tests(tests, contents=files), code)) == plain


@pytest.mark.parametrize(
    ("use", "code"),
    [
        ("json.dumps(answer.f(0)) == '[[1]]'", "import collections\nf = lambda _: [collections.namedtuple('P', 'x')(1)]"),
        ("''.join(answer.f(0)) == 'a'", "import enum\nf = lambda _: [*enum.StrEnum('C', 'A')]"),
        ("isinstance(answer.f(P()), P)", "f = lambda p: type(p)()"),
    ],
)  # fmt: skip
def test_a_hidden_test_that_the_bridge_plainly_failed_is_not_called_the_learners(runner, use, code):
    tests = f"import json, answer\nclass P: pass\ndef test_it(): assert {use}"
    assert verdicts(runner.check(with_tests(hidden=tests), code)) == {"hidden 1": "unjudged"}


@pytest.mark.needs("linux")
def test_the_learners_cell_is_not_made_to_import_pytest(runner):
    tests = "import answer\ndef test_it(): assert not answer.has_pytest()"
    result = runner.check(
        with_tests(hidden=tests), "import sys\nhas_pytest = lambda: '_pytest' in sys.modules"
    )
    assert result.status == "passed"
