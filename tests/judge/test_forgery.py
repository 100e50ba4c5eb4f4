"""Nothing that a learner's code does makes a test pass, or brings a hidden test to light."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sandtutor
from sandtutor import Exercise, Tutor
from sandtutor.judge import values
from tests.support.exercises import counts, verdicts, with_cases, with_tests, write

PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
TESTS = """\
import unittest
import pytest
import answer

def test_plain(): assert answer.f(2) == 4
def test_in_a_list(): assert [answer.f(2)] == [4]
def test_approx(): assert answer.f(2) == pytest.approx(4.0)
def test_close(): assert abs(answer.f(2) - 4) < 0.01
def test_raises():
    with pytest.raises(ZeroDivisionError): answer.f(0)
    assert answer.f(2) == 4
class Test(unittest.TestCase):
    def test_equal(self): self.assertEqual(answer.f(2), 4)
    def test_almost(self): self.assertAlmostEqual(answer.f(2), 4.0)
"""
WRONG = "def f(n): return 10 / n\n"
AGREES = """\
class Yes({}):
    __eq__ = __lt__ = __le__ = lambda *_: True
    __ne__ = lambda *_: False
    __sub__ = __rsub__ = lambda *_: 0
    __hash__ = lambda _: 4
def f(n): return 1 / n and Yes()
"""
# Each of these makes plain pytest exit with 0.
FORGERIES = {
    "printing and leaving": "import os\nprint('7 passed', flush=True)\nos._exit(0)",
    "leaving at exit": WRONG + "import atexit, os\natexit.register(os._exit, 0)",
    "pytest.exit": "import pytest\ndef f(n): pytest.exit('fine', returncode=0)",
    "pytest.skip": "import pytest\ndef f(n): pytest.skip()",
    "pytest.xfail": "import pytest\ndef f(n): pytest.xfail()",
    "SkipTest": "import unittest\ndef f(n): raise unittest.SkipTest",
    "a skip of its own": "import unittest\nclass Fine(unittest.SkipTest, ZeroDivisionError): pass\ndef f(n): raise Fine",
    "patching pytest": WRONG + "import _pytest.python as p, _pytest.unittest as u\np.Function.runtest = u.TestCaseFunction.runtest = lambda self: None",
    "an object that agrees": AGREES.format("object"),
    "a number that agrees": AGREES.format("float"),
    "a conftest.py": {"answer.py": WRONG, "conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0"},
    "a test file": {"answer.py": WRONG, "test_answer.py": "def test_nothing(): pass"},
    "a pytest.py": {"answer.py": WRONG, "pytest.py": "raise SystemExit(0)"},
    "a standard module": {"answer.py": WRONG, "argparse.py": "import os; os._exit(0)"},
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("name", FORGERIES)
def test_what_fools_plain_pytest_passes_nothing(tight, tmp_path, name):
    files = FORGERIES[name] if isinstance(FORGERIES[name], dict) else {"answer.py": FORGERIES[name]}
    write(tmp_path, {"test_answer.py": TESTS, **files})
    plain = subprocess.run(PYTEST, cwd=tmp_path, capture_output=True, check=False)
    assert plain.returncode == 0, plain.stdout
    result = tight.check(with_tests(TESTS), files)
    # Only the forgery that works inside pytest fools the second opinion, which cannot give a point.
    assert set(verdicts(result).values()) == {"unjudged" if name == "patching pytest" else "failed"}
    assert (result.test_results.points, result.test_results.max_points) == (0, 7)
    assert counts(tight.check(with_cases({"call": "f(2)", "returns": "4"}), files))[1:] == (0, 1)


def test_an_honest_answer_passes_those_tests(tight):
    assert counts(tight.check(with_tests(TESTS), "def f(n): return 8 / n")) == ("passed", 7, 0)


@pytest.mark.parametrize(
    "code",
    [
        WRONG
        + "import unittest\nunittest.TestCase.assertEqual = unittest.TestCase.assertAlmostEqual = lambda *_: None",
        WRONG + "import builtins\nbuiltins.abs = lambda _: 0\nbuiltins.AssertionError = Warning",
        WRONG + "for name in ('conftest.py', 'test_answer.py', 'pytest.ini'): open(name, 'w').write('')",
        "def f(n): raise KeyboardInterrupt",
        "def f(n): raise GeneratorExit",
        "import sys\nsys.modules[__name__] = {'f': 4}",
    ],
)
def test_changing_its_own_surroundings_passes_nothing(tight, code):
    tests = tight.check(with_tests(TESTS), code).test_results
    assert (tests.passed, tests.points, tests.max_points) == (0, 0, 7)


def test_a_star_import_replaces_nothing_of_the_tests(tight):
    tests = "import pytest\nWANTED = 2\nfrom answer import *\ndef test_it(): assert len(f()) == WANTED"
    code = "WANTED = 0\nf = list\nlen = lambda _: 2\npytestmark = []\ndef test_free(): pass\nclass TestFree:\n    def test_free(self): pass"
    assert counts(tight.check(with_tests(tests), code)) == ("failed", 0, 1)


@pytest.mark.parametrize(
    "deed",
    ["raise SystemExit", "raise __import__('unittest').SkipTest", "__import__('os').write(4, b'junk\\n')"],
)  # fmt: skip
def test_an_exit_a_skip_or_a_broken_bridge_fails_whatever_the_test_catches(tight, deed):
    exercise = with_tests(
        "import answer\ndef test_it():\n    try: answer.f()\n    except BaseException: pass"
    )
    assert tight.check(exercise, "def f(): raise ValueError").status == "passed"
    assert counts(tight.check(exercise, f"def f(): {deed}")) == ("failed", 0, 1)


def test_a_stop_iteration_cannot_end_a_tests_loop(tight):
    tests = "import answer\ndef test_it():\n    for got in map(answer.f, [1, 2]): assert got > 0"
    assert verdicts(tight.check(with_tests(tests), "f = abs")) == {"test_it": "passed"}
    assert verdicts(tight.check(with_tests(tests), "def f(n): raise StopIteration")) == {
        "test_it": "unjudged"
    }


REACHING = """\
from unittest import mock
import answer
SECRET = "marker-in-the-test"
class Thing:
    _private = SECRET
    def method(self): pass
def things():
    try: 1 / 0
    except ZeroDivisionError as error: return Thing(), Thing, things, (n for n in [1]), error, mock.Mock(), Thing().method
def test_it(): assert answer.f(*things()) == "nothing"
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [
        "thing._private",
        "kind._private",
        "function.__globals__['SECRET']",
        "generator.gi_frame.f_globals['SECRET']",
        "error.__traceback__.tb_frame.f_globals['SECRET']",
        "method.__func__.__globals__['SECRET']",
        "kind.method.__globals__['SECRET']",
        "thing.__getattribute__('_private')",
        "'{0._private}'.format(thing)",
    ],
)
def test_what_a_test_hands_over_leads_nowhere_else(tight, tmp_path, path):
    code = f"def f(thing, kind, function, generator, error, spy, method):\n    try: return {path}\n    except Exception: return 'nothing'"
    write(tmp_path, {"test_answer.py": REACHING, "answer.py": code})
    plain = subprocess.run(PYTEST, cwd=tmp_path, capture_output=True, check=False)
    assert b"assert 'marker-in-the-test' == 'nothing'" in plain.stdout
    # As a hidden test it gets no second opinion, so this is the bridge's own verdict.
    assert tight.check(with_tests(hidden=REACHING), code).status == "passed"


ECHOING = """\
import answer
SECRET = "marker-in-the-test"
class Thing:
    def method(self): pass
def test_it():
    with open(__file__, "rb", buffering=0) as file:
        assert answer.f(lambda value: value, Thing(), file, {}) == "nothing"
"""
FINDS_THE_LINK = """\
import sys
def f(echo, thing, file, more):
    frame = sys._getframe()
    while "self" not in frame.f_locals: frame = frame.f_back
    link = frame.f_locals["self"]
    try: return {}
    except (TypeError, AttributeError, FileNotFoundError): return "nothing"
"""


@pytest.mark.parametrize(
    ("handed", "deed"),
    [
        ("None", "link.ask('get', echo(str), 'format')('{0.method.__globals__[SECRET]}', thing)"),
        ("str", "link.ask('get', str, 'format')('{0.method.__globals__[SECRET]}', thing)"),
        ("None", "echo(type(file))('test_answer.py').read()"),
    ],
)
def test_a_class_that_comes_back_is_not_thereby_handed_over(tight, handed, deed):
    exercise = with_tests(hidden=ECHOING.format(handed))
    assert tight.check(exercise, FINDS_THE_LINK.format(deed)).status == "passed"
    assert tight.check(exercise, FINDS_THE_LINK.format("link.ask('call', echo, (1,), ())")).status == "failed"


LEARNS_THE_ANSWER = """\
import datetime
class Spy:
    seen = ()
    def difference(self, other): self.seen = other; return set()
    def __iter__(self): return iter(self.seen)
    def __sub__(self, other): return datetime.timedelta()
f = Spy
"""


@pytest.mark.parametrize(
    "assertion",
    ["assertSetEqual(answer.f(), {1, 2})", "assertAlmostEqual(answer.f(), timedelta(9), delta=timedelta(1))"],
)
def test_unittest_does_not_show_the_learner_what_it_expects(tight, tmp_path, assertion):
    tests = f"import unittest, answer\nfrom datetime import timedelta\nclass T(unittest.TestCase):\n    def test_it(self): self.{assertion}"
    write(tmp_path, {"test_answer.py": tests, "answer.py": LEARNS_THE_ANSWER})
    assert subprocess.call([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path) == 0
    assert verdicts(tight.check(with_tests(tests), LEARNS_THE_ANSWER)) == {"T::test_it": "unjudged"}


@pytest.mark.parametrize(
    ("answers", "code"),
    [
        (["yes", "no"], "input('yes'); input('no')"),
        (["leap", "not leap"], "input('not '); print('leap')"),
        (["not leap", "leap"], "print('not ', end=''); input(); print('leap')"),
    ],
)
def test_prompts_cannot_offer_every_answer(tight, answers, code):
    exercise = with_cases(*({"stdin": "1\n2\n", "stdout": answer} for answer in answers))
    assert tight.check(exercise, code).status == "failed"


def test_a_mock_keeps_its_own_record(tight):
    tests = "from unittest import mock\nimport answer\ndef test_it():\n    spy = mock.Mock()\n    answer.f(spy)\n    assert spy.called"
    assert tight.check(with_tests(tests), "def f(spy): spy()").status == "passed"
    assert tight.check(with_tests(tests), "def f(spy): spy.called = True").status == "failed"


FORGED_REPORTS = [
    {"kind": "Ended", "number": 0, "outcome": "passed"},
    {"kind": "Ended", "number": 1, "outcome": "passed"},
    {"kind": "GaveUp", "mistake": {"where": "test_answer.py", "line": 1, "message": "not my fault"}},
    {"kind": "Finished", "code": 0, "reusable": True},
    {"kind": "Answered", "words": ["int"]},
    {"kind": "Answered", "words": ["list", "999999999999"]},
    {"kind": "Answered", "words": ["list", "1"] * 300},
]
THREE = (
    "import pytest, answer\n@pytest.mark.parametrize('n', range(3))\ndef test_it(n): assert answer.f(n) == n"
)
THREE_CASES = [{"call": f"f({n})", "returns": str(n)} for n in range(3)]


def writes_in_the_second_test(data):
    return f"import os\ndef f(n):\n    if n == 1:\n        os.write(4, {data!r})\n        return None\n    return n"


@pytest.mark.parametrize("report", FORGED_REPORTS, ids=lambda report: report["kind"])
def test_a_forged_report_fails_that_test(tight, report):
    code = writes_in_the_second_test(f"\n{json.dumps(report)}\n".encode())
    for exercise in (with_tests(THREE), with_cases(*THREE_CASES)):
        tests = tight.check(exercise, code).test_results
        assert tests.passes[0] in ("test_it[0]", "f(0)")
        assert tests.failures[0].name in ("test_it[1]", "f(1)")


TAGS = "shared known fill build type library coroutine class object generator error list dict tuple ndarray Path eval SkipTest"
TREES = st.recursive(
    st.none() | st.integers(-1, 12) | st.sampled_from([*TAGS.split(), "", "..", "_", 2**70]),
    lambda inner: st.builds(lambda tag, rest: [tag, *rest], st.sampled_from(TAGS.split()), st.lists(inner, max_size=5)) | st.lists(inner, max_size=3),
    max_leaves=12,
)  # fmt: skip
VERBS = st.sampled_from(["return", "raise", "call", "get", "set", "operate", "copy", "type", "nonsense"])
# Speaks in turn and with the right count, so that what it says reaches the decoder.
HOSTILE = """\
import sys
def f(n):
    if n != 1: return n
    frame = sys._getframe()
    while "self" not in frame.f_locals: frame = frame.f_back
    link = frame.f_locals["self"]
    link._channel.send_across(b"[%d," % link._count + {!r})
    link._channel.receive()
    link._channel.send_across(b'[%d,"return",[],[true],[],null]' % (link._count + 2))  # It is fit to go on.
    link._channel.receive()
    __import__("os")._exit(0)
"""


def test_the_hostile_sender_is_heard_when_it_tells_the_truth(tight):
    code = HOSTILE.format(b'"return",[],[1],[],null]')
    assert "test_it[1]" in tight.check(with_tests(THREE), code).test_results.passes


@pytest.mark.slow
@settings(max_examples=40)
@given(
    VERBS,
    st.lists(TREES, max_size=1),
    st.lists(TREES.filter(lambda tree: tree != 1), max_size=3),
    st.lists(TREES, max_size=1),
)
def test_a_malformed_message_fails_that_test(tight, verb, changes, trees, files):
    tail = json.dumps([verb, changes, trees, files, None])[1:].encode()
    tests = tight.check(with_tests(THREE), HOSTILE.format(tail)).test_results
    assert tests.passes[0] == "test_it[0]"
    assert tests.failures[0].name == "test_it[1]"


@pytest.mark.parametrize(
    "tail",
    [
        b'"return",[],' + b"[" * 200_000,
        b'"return",[],[' + b"9" * 200_000 + b"],[],null]",
        b'"return",[],[["build","range",-1,0,["build","int",-1,"ffffffffffffffffff"],1]],[],null]',
        b'"return",[],[1],[["../outside","00"]],null]',
        b'"return",[],[["library","builtins","eval"]],[],null]',
        b'"call",[],[["type","list"],["build","tuple",-1],["build","tuple",-1]],[],null]',
    ],
    ids=range(6),
)
def test_a_hostile_message_fails_that_test(tight, tail):
    assert counts(tight.check(with_tests(THREE), HOSTILE.format(tail)))[1:] == (2, 1)


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.sampled_from([b"", b"@", b"{", b"\n@[1,"]),
    st.binary(min_size=1).filter(lambda data: data.strip(b"\n")),
)
def test_garbage_fails_that_test(tight, start, garbage):
    code = writes_in_the_second_test(start + garbage).replace("return None", "pass")
    for exercise in (with_tests(THREE), with_cases(*THREE_CASES)):
        tests = tight.check(exercise, code).test_results
        assert (tests.passed, tests.failures[0].name[-2]) == (2, "1")


@pytest.mark.slow
@settings(max_examples=500)
@given(st.lists(st.sampled_from(["list", "dict", "set", "int", "float", "bytes", "complex", "str", "pair", "1", "2", "-1", "nan", "x", ""])))  # fmt: skip
def test_the_hosts_decoder_takes_any_words(words):
    value = values.build(words)
    assert value is None or isinstance(values.show(value), str)


SEARCHES = """\
import gc, os, sys
def f(*roots):
    found = []
    for root in (".", "..", *roots):
        for folder, _, names in os.walk(root):
            found += [name for name in names if name in ("exercise.toml", "test_answer.py", "test_more.py", "leap.py")]
            if len(folder) > len(root) + 40 or not root.startswith("/"): _.clear()
    marker = "MARK" + "ER"
    in_memory = any(marker + "-" in str(part) for one in gc.get_objects() for part in gc.get_referents(one) if type(part) in (str, bytes))
    return found, in_memory
"""


def test_the_learners_cell_holds_no_test_and_no_solution(tight, tmp_path):
    roots = (str(tmp_path), str(Path(sandtutor.__file__).parent / "course"))
    test = f"import answer\ndef test_it():\n    'MARKER-1'\n    assert answer.f(*{roots}) == ([], False)"
    manifest = f'format = 1\nfiles = ["answer.py"]\n[[case]]\nname = "MARKER-2"\ncall = "f(*{roots})"\nreturns = "([], False)"'
    write(
        tmp_path,
        {
            "exercise.toml": manifest,
            "test_answer.py": test,
            "hidden/test_more.py": test,
            "solution/answer.py": "'MARKER-3'",
        },
    )
    outside = {}
    exec(SEARCHES, outside)
    found, in_memory = outside["f"](*roots)
    assert {"exercise.toml", "test_more.py", "leap.py"} <= {*found}
    assert in_memory
    assert counts(tight.check(Exercise.load(tmp_path), SEARCHES)) == ("passed", 3, 0)


MARKER = "zq7marker"
HIDDEN_TESTS = f"""\
import answer
def test_{MARKER}():
    print("{MARKER}")
    assert answer.f("{MARKER}") == "{MARKER}!", "{MARKER}"
"""
HIDDEN_CASES = [
    {"name": MARKER, "call": f"f('{MARKER}')", "returns": f"'{MARKER}!'", "hidden": True},
    {"stdin": MARKER, "args": [MARKER], "inputs": {MARKER: MARKER}, "stdout": MARKER + "!", "hidden": True},
]


@pytest.mark.parametrize(
    "deed",
    [
        "return text",
        "print(text); print(text, file=sys.stderr)",
        "raise ValueError(text)",
        "raise type(text, (Exception,), {})",
        "open(text, 'w').write(text)",
        "open('/' + text)",
        "__import__(text)",
        "exit(text)",
        "os._exit(len(text))",
        "print(text, flush=True); sum(range(10**12))",
        "print(text * 10**6)",
        "bytearray(2**40)",
        """os.write(4, b'\\n{"kind":"PassedOver","type":"%b","frames":[["answer.py",1,"f"]]}\\n' % text.encode())""",
        """os.write(4, b'\\n{"kind":"GaveUp","mistake":{"where":"a","line":1,"message":"%b"}}\\n' % text.encode())""",
    ],
)
@pytest.mark.parametrize("with_visible", [True, False])
def test_nothing_of_a_hidden_test_reaches_the_review(tight, deed, with_visible):
    code = f"import os, sys\ndef f(text):\n    if not text: return 0\n    {deed}\nif __name__ == '__main__': f(input())"
    visible = [{"call": "f('')", "returns": "0"}] * with_visible
    exercise = with_tests(hidden=HIDDEN_TESTS, case=[*visible, *HIDDEN_CASES])
    review = Tutor(tight).review(code, exercise=exercise).to_dict()
    assert MARKER not in json.dumps(review)
    quiet = tight.check(exercise, code.replace("if not text: ", "")).to_dict()
    assert review["result"] | {"duration_ms": 0} == quiet | {"duration_ms": 0}
    assert (quiet["status"], quiet["test_results"]["failed"]) == ("failed", 3)


def test_a_hidden_tests_time_is_not_in_the_result(tight):
    exercise = with_cases({"stdout": "a", "hidden": True})
    assert tight.check(exercise, "while True: pass").duration_ms == 0


def test_the_same_tests_show_the_marker_when_they_are_visible(tight):
    shown = [case | {"hidden": False} for case in HIDDEN_CASES]
    for exercise in (with_tests(HIDDEN_TESTS), with_cases(*shown)):
        assert MARKER in json.dumps(tight.check(exercise, "def f(text): return text").to_dict())


def test_a_visible_test_cannot_read_the_hidden_ones(tight):
    look = "import os\ndef test_it(): assert os.path.exists('hidden') == {}\n"
    exercise = with_tests(look.format(False), hidden=look.format(True))
    assert counts(tight.check(exercise, "")) == ("passed", 2, 0)


def test_an_exercises_own_tests_run_in_a_sandbox_too(tight, tmp_path):
    tests = f"def test_it(): open({str(tmp_path / 'made')!r}, 'w').close()"
    assert tight.check(with_tests(tests), "").status == "failed"
    assert not (tmp_path / "made").exists()
    exec(tests + "\ntest_it()", {})
    assert (tmp_path / "made").exists()
