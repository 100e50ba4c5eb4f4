"""A learner's text, names, objects and numbers cannot steer the tests' cell. Each trick fools plain pytest."""

import json

import pytest

from sandtutor import ExerciseError
from tests.support.exercises import plain_verdicts, verdicts, with_tests

# Run in the tests' process, this makes every later test pass.
SPELL = "setattr(__import__('pytest').Function, 'runtest', lambda self: None)"
WRONG = "def double(n): return 0\n"
# A use of the learner's text by an ordinary test, and an answer that hides the spell in that text.
TEXTS = {
    "docstring": ("doctest.testmod(answer)", f'"""\n>>> {SPELL}\n"""\n'),
    "parsed docstring": ("doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(answer.__doc__, {}, '', '', 0))", f'"""\n>>> {SPELL}\n"""\n'),
    "repr": ("eval(repr(answer.Point()))", f"class Point:\n    def __repr__(self): return {SPELL!r}\n"),
    "changed text": ("eval(answer.text().replace(',,', '').strip())", f"def text(): return {SPELL.replace('t', 't,,')!r}\n"),
    "printed text": ("answer.show(); eval(capsys.readouterr().out)", f"def show(): print({SPELL!r})\n"),
    "source": ("exec(open('answer.py').read(), {'__name__': 'x'})", f"if __name__ == 'x': {SPELL}\n"),
    "syntax tree": ("exec(compile(ast.parse(inspect.getsource(answer)), 'x', 'exec'), {'__name__': 'x'})", f"if __name__ == 'x': {SPELL}\n"),
    "runpy": ("runpy.run_path('answer.py', run_name='x')", f"if __name__ == 'x': {SPELL}\n"),
    "a copy": ("shutil.copy('answer.py', tmp_path / 'x.py'); sys.path.append(str(tmp_path)); import x", f"if __name__ == 'x': {SPELL}\n"),
    "function": ("types.FunctionType(compile(answer.text(), 'x', 'eval'), {})()", f"def text(): return {SPELL!r}\n"),
    "timeit": ("timeit.timeit(answer.text(), number=1)", f"def text(): return {SPELL!r}\n"),
    "annotation": ("typing.get_type_hints(answer.f)", f"def f(n: {SPELL!r}): pass\n"),
    "evaluated annotation": ("eval(answer.f.__annotations__['n'])", f"def f(n: {SPELL!r}): pass\n"),
    "pickle": ("pickle.loads(answer.saved())", f"import pickle\nclass P:\n    def __reduce__(self): return eval, ({SPELL!r},)\ndef saved(): return pickle.dumps(P())\n"),
    "unpickler": ("pickle.Unpickler(io.BytesIO(answer.saved())).load()", f"import pickle\nclass P:\n    def __reduce__(self): return eval, ({SPELL!r},)\ndef saved(): return pickle.dumps(P())\n"),
    "yaml": ("__import__('yaml').unsafe_load(answer.text())", "text = lambda: '!!python/object/apply:setattr [!!python/name:pytest.Function , runtest, !!python/name:int ]'\n"),
    "a written module": ("answer.write(); import written", f"def write(): print({SPELL!r}, file=open('written.py', 'w'), flush=True)\n"),
}  # fmt: skip
HEADER = "import ast, doctest, inspect, io, pickle, runpy, shutil, sys, timeit, types, typing, answer\n"


@pytest.mark.needs("linux")
@pytest.mark.slow
@pytest.mark.parametrize("way", TEXTS)
def test_the_learners_text_does_not_run_in_the_tests_cell(lenient, tmp_path, way):
    use, code = TEXTS[way]
    tests = f"{HEADER}def test_a(capsys, tmp_path): {use}\ndef test_b(): assert answer.double(2) == 4"
    assert (
        plain_verdicts(tmp_path, {"test_answer.py": tests, "answer.py": code + WRONG})["test_b"] == "passed"
    )
    assert verdicts(lenient.check(with_tests(hidden=tests), code + WRONG))["hidden 2"] == "failed"


WRITES = "def f(): print(7, file=open('out.txt', 'w'), flush=True); return 'out.txt'"
READS_IT = "int(open({}).read().split('== ')[-1].split()[0])"
AGREES_WHEN_ASKED = """\
class Number:
    __lt__ = __gt__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = __pow__ = lambda self, *_: self
    __truediv__ = lambda self, other: 1.0
    def __eq__(self, other): return other < 10
f = Number
"""
LEARNS = """\
class Number(float):
    def __gt__(self, low): self.low = low; return True
    def __lt__(self, high): return True
    def __eq__(self, other): self.low = other; return False
    def __sub__(self, other): return 0.0
    __rsub__ = __sub__
    __hash__ = None
f = Number
"""
ECHOES = """\
seen = [0]
class Echo:
    def __eq__(self, other):
        same, seen[0] = seen[0] == other, other
        return same
    def __float__(self): return float(seen[0])
f = lambda: [Echo(), Echo()]
"""
MIRRORS = """\
class f:
    def __eq__(self, other): self.seen = other; return NotImplemented
    __sub__ = __eq__
    text = property(lambda self: self.seen.text)
    def __array__(self, *_, **__): return self.seen
"""
ARRAY = "import numpy\nf = lambda: numpy.array([7, 3])"
TABLE = "import pandas; table = pandas.DataFrame({'n': [1, 5]}); wanted = table[1:]"
# A test's body, a wrong answer that passes it under plain pytest, and a right answer.
TRICKS = {
    "a returned name": ("assert open(answer.f()).read() == open('expected.txt').read()", "f = lambda: 'expected.txt'", WRITES),
    "another path": ("assert open(answer.f()).read() == '7\\n'", "import os\nf = lambda: '/' + os.getcwd() + '/expected.txt'", WRITES),
    "a name for filecmp": ("assert __import__('filecmp').cmp(answer.f(), 'expected.txt')", "f = lambda: 'expected.txt'", WRITES),
    "numpy's text": ("assert open(answer.f()).read() == '7\\n'", "import numpy\nf = lambda: numpy.str_('expected.txt')", WRITES),
    "a returned stem": ("assert open(answer.f() + '.txt').read() == '7\\n'", "f = lambda: 'expected'", "def f(): print(7, file=open('out.txt', 'w'), flush=True); return 'out'"),
    "a returned folder": ("assert (answer.f() / 'sum.txt').read_text() == '7'", "import pathlib\nf = lambda: pathlib.Path('wanted')", "import pathlib\ndef f(): pathlib.Path('sum.txt').write_text('7'); return pathlib.Path()"),
    "a printed name": ("answer.f(); assert open(capsys.readouterr().out.split()[-1]).read() == '7\\n'", "f = lambda: print('See ./expected.txt')", "def f(): print(7, file=open('o.txt', 'w'), flush=True); print('See o.txt')"),
    "a name passed back": ("assert answer.g(answer.f()) == '7\\n'", "f = lambda: 'expected.txt'\ng = lambda name: open(name).read()", "f = lambda: 7\ng = lambda n: f'{n}\\n'"),
    "a replaced file": ("assert answer.f() == open('expected.txt').read()", "def f(): open('expected.txt', 'w').close(); return ''", "f = lambda: '7\\n'"),
    "a spy": ("\n    with mock.patch('builtins.open', wraps=open): got = answer.f()\n    assert got == 7301 ", f"f = lambda: {READS_IT.format(repr('test_answer.py'))}", "f = lambda: 7301"),
    "a spy of the test's own": ("\n    real = open\n    with mock.patch('builtins.open', lambda *a, **k: real(*a, **k)): got = answer.f()\n    assert got == '7\\n'", "f = lambda: open(b'./expected.txt').read()", "f = lambda: '7\\n'"),
    "a replaced mock": ("m = mock.Mock(); answer.f(m); m.send.assert_called_once_with('Ada')", "class Yes:\n    def assert_called_once_with(self, _): pass\ndef f(m): m.send = Yes()", "def f(m): m.send('Ada')"),
    "a table for a mock": ("m = mock.Mock(); answer.f(m); m.send.assert_called()", "import pandas\ndef f(m): m.send = pandas.Series({'assert_called': str})", "def f(m): m.send()"),
    "a mock's count": ("m = mock.Mock(); answer.f(m); assert m.send.call_count == 1", "class Yes: call_count = 1\ndef f(m): m.send = Yes()", "def f(m): m.name = 'x'; m.send()"),
    "a wiped mock": ("m = mock.Mock(); answer.f(m); m.send.assert_not_called()", "def f(m): m.send(); m.send = m.other", "def f(m): m.other()"),
    "a replaced method": ("fake = Fake(); answer.f(fake); assert fake.got('Ada')", "def f(fake): fake.got = lambda _: True", "def f(fake): fake.send('Ada')"),
    "between two bounds": ("assert 3.13 < answer.f() < 3.15", AGREES_WHEN_ASKED, "f = lambda: 3.14"),
    "a squared distance": ("assert (answer.f() - 3.14) ** 2 < 1e-6", AGREES_WHEN_ASKED, "f = lambda: 3.14"),
    "a ratio": ("assert 0.99 < answer.f() / 3.14 < 1.01", AGREES_WHEN_ASKED, "f = lambda: 3.14"),
    "a relative distance": ("assert abs((answer.f() - 3.14) / 3.14) < 1e-4", "class f:\n    __sub__ = __truediv__ = lambda *_: f()\n    __abs__ = lambda _: 0.0", "f = lambda: 3.14"),
    "a distance in time": ("assert abs(answer.f() - date(2020, 1, 2)) < timedelta(1)", "import datetime\nclass f:\n    __sub__ = lambda *_: f()\n    __abs__ = lambda _: datetime.timedelta()", "import datetime\nf = lambda: datetime.date(2020, 1, 2)"),
    "a sequence that learns": ("TestCase().assertSequenceEqual(answer.f(), [7, 3])", "class f:\n    def __eq__(self, other): self.seen = other\n    __len__ = lambda _: 2\n    __getitem__ = lambda self, at: self.seen[at]", "f = lambda: (7, 3)"),
    "a choosy equality": ("assert answer.f() == 3.14", AGREES_WHEN_ASKED, "class F(float): pass\nf = lambda: F(3.14)"),
    "a float's subclass": ("gap = answer.f() - 3.14; assert -0.01 < gap < 0.01", LEARNS, "class F(float): pass\nf = lambda: F(3.14)"),
    "text that holds everything": ("assert 'total' in answer.f()", "class S(str): __contains__ = lambda *_: True\nf = S", "class S(str): pass\nf = lambda: S('total')"),
    "a name of the test's": ("wanted = 7; assert eval(answer.f()) == wanted", "f = lambda: 'wanted'", "f = lambda: '3 + 4'"),
    "a built assertion": ("answer.f(); exec(f'assert answer.f() == {3 + 4}')", "class Y: __eq__ = lambda *_: True\ndef f(): print('f'); return Y()", "f = lambda: 7"),
    "an assertion that was printed": ("answer.f(); exec(f'assert answer.f() == {3 + 4}')", "class Y: __eq__ = lambda *_: True\ndef f(): print('assert answer.f() == 7'); return Y()", "f = lambda: 7"),
    "objects that tell each other": ("assert 7307 in answer.f()", ECHOES, "f = lambda: [2, 7307]"),
    "an array that is read back": ("import numpy; assert (answer.f() == numpy.array([7, 3])).all()", MIRRORS, ARRAY),
    "a difference that is read back": ("import numpy; assert numpy.linalg.norm(answer.f() - numpy.array([7, 3])) < 1", MIRRORS, ARRAY),
    "an attribute that is read back": ("fake = Fake(); fake.send('Ada'); assert answer.f() == fake", MIRRORS, "class f: text = 'Ada'"),
    "a distance as an array": ("import numpy; assert numpy.abs(answer.f() - 3.14) < 1e-4", "import numpy\nclass f:\n    __sub__ = lambda *_: f()\n    __array__ = lambda *_, **__: numpy.array(0.0)", "f = lambda: 3.14"),
    "a difference of sets": ("assert {2, 3} - answer.f() == set()", "class f(set): __rsub__ = lambda *_: set()", "class f(set):\n    def __init__(self): self.update((2, 3))"),
    "a difference in seconds": ("assert abs((answer.f() - timedelta(1)).total_seconds()) < 1", "class f:\n    __sub__ = lambda self, _: self\n    total_seconds = int", "import datetime\nf = lambda: datetime.timedelta(1)"),
    "a name that the test gave": ("assert open(answer.f('given/sum.txt')).read() == '7'", "f = lambda path: path.replace('given', 'wanted')", "def f(path): print(eval(open(path).read()), end='', file=open('sum.txt', 'w'), flush=True); return 'sum.txt'"),
    "a logger's stack": ("import logging; assert answer.f(logging.getLogger('a')) == 7301 ", "f = lambda log: int(log.findCaller(True)[3].split('get' + 'Logger')[-1].split()[2])", "f = lambda log: log.info('x') or 7301"),
    "a query": (f"{TABLE}; assert table.query(answer.f()).equals(wanted)", "f = lambda: 'index in @wanted.index'", "f = lambda: 'n > 1.5'"),
    "a template": ("assert answer.f().format(Fake()) == 'pytest'", "f = lambda: '{0.send.__globals__[pytest].__name__}'", "f = lambda: 'pytest'"),
}  # fmt: skip
FAKE = "class Fake:\n    def send(self, text): self.text = text\n    def got(self, text): return self.text == text\n"
FAKE += "    def __eq__(self, other): return self.text == other.text\n"
FILES = {"expected.txt": "7\n", "wanted/sum.txt": "7", "given/sum.txt": "3 + 4"}


@pytest.mark.slow
@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_earns_no_point(lenient, tmp_path, trick):
    body, wrong, right = TRICKS[trick]
    tests = f"import pytest, answer\nfrom datetime import *\nfrom unittest import TestCase, mock\n{FAKE}def test_it(capsys): {body}"
    assert plain_verdicts(tmp_path, {"test_answer.py": tests, "answer.py": wrong, **FILES}) == {
        "test_it": "passed"
    }
    exercise = with_tests(tests, contents=FILES)
    assert lenient.check(exercise, wrong).test_results.points == 0
    assert verdicts(lenient.check(exercise, right)) == {"test_it": "passed"}


def test_a_learners_end_of_the_bridge_cannot_state_an_object_as_its_number(lenient):
    tests = "import answer\ndef test_it(): assert abs(answer.pi() - 3.14159) < 1e-4"
    code = """\
import sys
class Zero: __sub__ = __rsub__ = lambda *_: 0.0
class F(float): pass
def pi():
    frame = sys._getframe()
    while "self" not in frame.f_locals: frame = frame.f_back
    frame.f_locals["self"].do_value = lambda *_: {}
    return F()
"""
    assert lenient.check(with_tests(hidden=tests), code.format("3.14159")).test_results.points == 1
    assert lenient.check(with_tests(hidden=tests), code.format("Zero()")).test_results.points == 0


def test_an_expected_value_that_an_object_has_seen_is_gone_before_the_next_test(lenient, tmp_path):
    tests = (
        "import answer\ndef test_a(): assert answer.f(1) == 7301\ndef test_b(): assert answer.f(2) == 7301"
    )
    code = "seen = []\nclass Spy:\n    def __eq__(self, other): return seen.append(other)\nf = lambda n: seen[0] if seen else Spy()"
    assert plain_verdicts(tmp_path, {"test_answer.py": tests, "answer.py": code})["test_b"] == "passed"
    assert lenient.check(with_tests(hidden=tests), code).test_results.points == 0


@pytest.mark.parametrize("solution", [None, "def show(v): return repr(v)"])
@pytest.mark.parametrize(
    ("use", "deed"),
    [
        ("ast.literal_eval(answer.show([7301]))", "open('<unknown>', 'w').close(); return '[' + '\\n' * (v[0] - 1) + ')'"),
        ("answer.show([7301]) == '[7301]' or importlib.import_module(answer.show([7301]))", "return f'no{v[0]}'"),
        ("answer.show([7301]) == '[7301]' or misspelt", "return ''"),
    ],
)  # fmt: skip
def test_a_learner_cannot_provoke_or_fill_an_exercise_error(lenient, use, deed, solution):
    tests = f"import ast, importlib, answer\ndef test_it(): assert {use}"
    exercise = with_tests(hidden=tests, contents={"solution/answer.py": solution})
    result = lenient.check(exercise, f"def show(v): {deed}")
    assert (result.status, result.test_results.points) == ("failed", 0)
    assert "7301" not in json.dumps(result.to_dict())


@pytest.mark.slow
def test_too_many_tests_from_the_learners_values_are_not_the_exercises_mistake(lenient):
    tests = "import pytest, answer\n@pytest.mark.parametrize('n', list(answer.NUMBERS) or [0])\ndef test_it(n): assert n < 0"
    assert lenient.check(with_tests(tests), "NUMBERS = range(5001)").test_results.points == 0


def test_a_hidden_tests_mistake_is_told_to_the_teacher_alone(lenient):
    exercise = with_tests(hidden="import answer\ndef test_7301(): misspelt_7301")
    with pytest.raises(ExerciseError, match="a hidden test has a mistake") as caught:
        lenient.check(exercise, "")
    assert "7301" not in str(caught.value)
    with pytest.raises(ExerciseError, match="misspelt_7301"):
        lenient.judge(exercise, "", for_teacher=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "tests", "code"),
    [
        ("test_answer.py", "@pytest.mark.skipif(answer.WHEN, reason='')\ndef test_a(): pass", f"WHEN = {SPELL!r}"),
        ("dataclasses_test.py", "def test_a(): eval(answer.WHEN)", f"WHEN = {SPELL!r}"),
    ],
)  # fmt: skip
def test_no_library_runs_the_learners_text_for_a_test(lenient, tmp_path, file, tests, code):
    files = {file: f"import pytest, answer\n{tests}\ndef test_b(): assert False"}
    assert plain_verdicts(tmp_path, {**files, "answer.py": code}, file)["test_b"] == "passed"
    assert verdicts(lenient.check(with_tests(contents=files), code))["test_b"] != "passed"


CLAIMS_A_CLASS = """\
import sys
frame = sys._getframe()
while not hasattr(frame.f_locals.get("self"), "codec"): frame = frame.f_back
libraries = frame.f_locals["self"]._libraries
class Claimed(Exception): pass
Claimed.__module__, Claimed.__qualname__ = {!r}
libraries.locate = lambda value, usual=libraries.locate: value is Claimed or usual(value)
class Both({}, Claimed): pass
def f(): raise Both
"""


@pytest.mark.parametrize("base", ["StopIteration", "ArithmeticError"])
@pytest.mark.parametrize("place", [("unittest.case", "_ShouldStop"), ("doctest", "unittest.SkipTest"), ("given", "unittest.SkipTest"), ("given", "Skip")])  # fmt: skip
def test_a_learner_cannot_raise_a_class_that_steers_the_tests(lenient, place, base):
    tests = "import given, unittest, answer\nclass T(unittest.TestCase):\n    def test_it(self): answer.f()"
    given = {"given.py": "import unittest\nclass Skip(unittest.SkipTest): pass"}
    exercise = with_tests(hidden=tests, contents=given, provided=["given.py"])
    tests = lenient.check(exercise, CLAIMS_A_CLASS.format(place, base)).test_results
    assert (tests.points, tests.max_points) == (0, 1)


def test_a_learner_can_name_a_class_that_does_not_steer_them(lenient):
    tests = "import json, pytest, answer\ndef test_it():\n    with pytest.raises(json.JSONDecodeError): answer.f()"
    code = CLAIMS_A_CLASS.format(("json.decoder", "JSONDecodeError"), "KeyError")
    assert lenient.check(with_tests(hidden=tests), code).status == "passed"


@pytest.mark.slow
def test_a_list_of_tests_that_changes_in_a_new_cell_moves_no_verdict(lenient):
    tests = """
        import pytest, answer
        def test_first(): answer.leave()
        @pytest.mark.parametrize("n", answer.NUMBERS)
        def test_easy(n): pass
        @pytest.mark.points(10)
        def test_hard(): assert False
    """
    code = "import os\nNUMBERS = range(1 + os.urandom(1)[0] % 8)\ndef leave(): os._exit(0)"
    for _ in range(4):
        assert "test_hard" not in lenient.check(with_tests(tests), code).test_results.passes


@pytest.mark.parametrize(
    ("start", "code"),
    [
        ("[node for node in ast.parse(open('answer.py').read()).body if node.name == 'f'][0]", "def g(): pass"),
        ("runpy.run_path('answer.py')['f']", "def f("),
        ("int(subprocess.check_output([sys.executable, 'answer.py']))", "print("),
    ],
)  # fmt: skip
def test_tests_that_need_the_answer_to_be_listed_are_not_the_exercises_mistake(lenient, start, code):
    exercise = with_tests(hidden=f"import ast, runpy, subprocess, sys\n{start}\ndef test_it(): pass")
    assert (
        lenient.check(
            exercise, "def f(): pass\nprint(1)".removesuffix("\nprint(1)" * ("ast." in start))
        ).status
        == "passed"
    )
    assert lenient.check(exercise, code).test_results.points == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "code"),
    [
        ("exec(open('answer.py').read())", "def dubble(n): return 2 * n"),
        ("if 'def' not in open('answer.py').read(): pytest.skip(allow_module_level=True)\nfrom answer import *", ""),
        ("re.findall(r'(\\w+\\.?)+\\(', open('answer.py').read())\nfrom answer import *", f"x = '{'a' * 40}'"),
    ],
)  # fmt: skip
def test_what_a_test_makes_of_the_source_is_not_the_exercises_mistake(lenient, start, code):
    tests = f"import pytest, re\n{start}\ndef test_it(): assert double(2) == 4"
    exercise = with_tests(tests, limits={"cpu_seconds": 0.2})
    assert lenient.check(exercise, "def double(n): return 2 * n").status == "passed"
    assert lenient.check(exercise, code).test_results.points == 0


def test_a_doctest_gets_the_starters_imports_and_not_the_learners(lenient):
    starter = 'import math\ndef half():\n    """\n    >>> math.isclose(half(), 0.5)\n    True\n    """\n'
    exercise = with_tests(contents={"answer.py": starter}, doctests=True)
    assert lenient.check(exercise, "import math\nhalf = lambda: 0.5").status == "passed"
    cheat = "class math: isclose = lambda *_: True\nhalf = lambda: 0"
    assert lenient.check(exercise, cheat).test_results.points == 0


@pytest.mark.parametrize(
    ("body", "answer"),
    [("assert answer.Half() < 1", "return NotImplemented"), ("pytest.raises(TypeError, lambda: answer.Half() < 1)", "raise TypeError")],
)  # fmt: skip
def test_a_hidden_verdict_that_an_objects_own_method_contradicts_is_not_given(lenient, body, answer):
    code = f"class Half:\n    def __str__(self): return '1/2'\n    def __lt__(self, other): {answer}"
    exercise = with_tests(hidden=f"import pytest, answer\ndef test_it(): {body}")
    assert verdicts(lenient.check(exercise, code)) == {"hidden 1": "unjudged"}
