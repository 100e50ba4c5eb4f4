"""Cases: what passes, what fails, and what the learner is shown."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor import Exercise, ExerciseError, Policy, Runner, UsageError
from sandtutor.exercises.content import Case
from sandtutor.guest.judge.answer import flatten
from sandtutor.judge import values
from tests.support.exercises import counts, with_cases

SQUARE = "print(int(input('Number: ')) ** 2)"
EQUALS_ALL = "type('Any', ({},), {{'__eq__': lambda *_: True, '__hash__': lambda _: 0}})()"


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    ("returns", "value", "options", "passes"),
    [
        ("True", "numpy.True_", {}, True),
        ("0.3", "0.1 + 0.2", {}, True),
        ("0.3", "0.1 + 0.2", {"exact": True}, False),
        ("0.3", "0.3001", {}, False),
        ("3.14", "3.14159", {"tolerance": 0.01}, True),
        ("3.14", "3.16", {"tolerance": 0.01}, False),
        ("1e-12", "0.0", {}, False),
        ("0.0", "0.1 + 0.2 - 0.3", {}, True),
        ("3", "3.0", {}, True),
        ("3", "3.0", {"exact": True}, False),
        (str(10**20 + 1), "1e20", {}, False),
        ("1", "10**5000", {}, False),
        ("float('inf')", "1e999", {}, True),
        ("[nan]", "[float('nan')]", {}, True),
        ("[1, (2.5, {'a': {3}})]", "[1, (2.5, {'a': frozenset({3})})]", {}, True),
        ("{'a': 1, 'b': 2}", "collections.Counter('bab')", {}, True),
        ("{'a': 1}", "{'a': 2}", {}, False),
        ("(1, 2)", "collections.namedtuple('P', 'x y')(1, 2)", {}, True),
        ("[1, 2]", "(1, 2)", {}, False),
        ("[1, 2]", "numpy.array([1, 2])", {}, True),
        ("[1, 2]", "[2, 1]", {}, False),
        ("[1, 2, 2]", "[2, 1, 2]", {"unordered": True}, True),
        ("[1, 2, 2]", "[2, 1, 1]", {"unordered": True}, False),
        ("[(1, 2)]", "[(2, 1)]", {"unordered": True}, False),
        ("'Yes'", "'yes'", {}, False),
        ("'Yes'", "'yes'", {"ignore_case": True}, True),
        ("'a'", "'a '", {}, False),
        ("'1'", "1", {}, False),
        ("None", "None", {}, True),
        ("b'a'", "bytearray(b'a')", {}, True),
        ("[]", "iter([])", {}, False),
        ("5", EQUALS_ALL.format("object"), {}, False),
        ("5", EQUALS_ALL.format("int"), {}, False),
        ("['a']", f"[{EQUALS_ALL.format('str')}]", {}, False),
        ("5", "type('Five', (), {'__repr__': lambda _: '5'})()", {}, False),
        ("[[]]", "(a := [], a.append(a))[0]", {}, False),
        ("[0]", "[0] * 5_000_000", {}, False),
    ],
)
def test_values_compare_sensibly(runner, returns, value, options, passes):
    code = f"import collections{', numpy' * ('numpy' in value)}\ndef f(): return {value}"
    result = runner.check(with_cases({"call": "f()", "returns": returns, **options}), code)
    assert result.status == ("passed" if passes else "failed")
    assert result.error is None


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from([0.5, 2.0, "", "a", b"a", 2**70]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.sets(st.integers(0, 2) | st.text("ab", max_size=1), max_size=3)
        | st.dictionaries(st.integers(0, 2) | st.just("k"), inner, max_size=2)
    ),
    max_leaves=5,
)


@given(PLAIN, PLAIN)
def test_the_comparison_agrees_with_python(one, other):
    case, trees = Case(number=1, name=""), [values.build(flatten(value)) for value in (one, other)]
    assert values.equal(*trees, case) == (one == other)
    assert values.equal(trees[0], values.build(flatten(eval(values.show(trees[0])))), case)


@pytest.mark.parametrize(
    ("case", "code", "passes"),
    [
        ({"stdin": "3\n", "stdout": "9\n"}, SQUARE, True),
        ({"stdin": "3", "stdout": "9"}, SQUARE, True),
        ({"stdin": "3\n", "stdout": "Number: 9\n"}, SQUARE, True),
        ({"stdin": "3\n", "stdout": "Number: 3\n9\n"}, SQUARE, True),
        ({"stdin": "3\n", "stdout": "Side: 9\n"}, SQUARE, False),
        ({"stdin": "3\n", "stdout": "3\n"}, "input()", False),
        ({"stdin": "3\n", "stdout": "9\n"}, "print('Number: ', end='')\nprint(int(input()) ** 2)", True),
        ({"stdin": "3\n", "stdout": "9\n"}, "print(int(open(0).read()) ** 2)", True),
        ({"stdin": "3\n", "contains": ["3"]}, "input('From 1 to 3: ')", False),
        ({"stdin": "3\n", "contains": ["Number:", "9"]}, SQUARE, True),
        ({"contains": ["4"]}, "print(164)", False),
        ({"contains": ["4"]}, "print(4.5, -4, 0.4)", False),
        ({"contains": ["4"]}, "print('It is 4.')", True),
        ({"contains": ["no"]}, "print('not known')", False),
        ({"contains": ["a", "b"]}, "print('b a')", False),
        ({"contains": ["a", "b"], "unordered": True}, "print('b a')", True),
        ({"contains": ["too low"], "ignore_case": True}, "print('Too  LOW!')", True),
        ({"contains": ["3.14"], "tolerance": 0.01}, "print('pi is', 3.14159)", True),
        ({"stdout": "a\nb\n"}, "print('\\na  \\n\\nb\\t\\n')", True),
        ({"stdout": "a\n", "exact": True}, "print('a ')", False),
        ({"stdout": "a\n", "exact": True}, "print('a')", True),
        ({"stdout": " *\n***\n"}, "print('*\\n***')", False),
        ({"stdout": "a\nb\n", "unordered": True}, "print('b\\na')", True),
        ({"stdout": "Sum: 0.3\n"}, "print('Sum:', 0.1 + 0.2)", True),
        ({"stdout": "3.10\n"}, "print(3.1)", False),
        ({"stdout": "x = 3.14\n", "tolerance": 0.01}, "print('x =', 3.14159)", True),
        ({"stdout": "x = 3.14\n", "tolerance": 0.01}, "print('y =', 3.14159)", False),
        ({"stdout": ""}, "print('a')", False),
        ({"matches": r"^\d+ items$"}, "print('Found:\\n12 items ')", True),
        ({"matches": r"^\d+ items$"}, "print('no items')", False),
        ({"matches": "(a+)+$", "ignore_case": True}, "print('A' * 60 + '!')", False),
        ({"args": ["-n", "a b"], "stdout": "['-n', 'a b']"}, "import sys; print(sys.argv[1:])", True),
        ({"exit_code": 3}, "import sys; sys.exit(3)", True),
        ({"stdout": "a"}, "print('a'); exit(3)", False),
        ({"stdout": "a"}, "print('a'); exit()", True),
        ({"exit_code": 1}, "1 / 0", False),
        ({"exit_code": 1}, "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc(); exit(1)", False),
        ({"inputs": {"in/a.txt": "x"}, "outputs": {"b.txt": "xx\n"}}, "f = open('b.txt', 'w'); f.write(open('in/a.txt').read() * 2)", True),
        ({"outputs": {"b.txt": "x"}}, "open('b.txt', 'w').write('y')", False),
        ({"outputs": {"b.txt": ""}}, "pass", False),
        ({"inputs": {"a.txt": "x"}, "outputs": {"a.txt": "x"}}, "import os; os.remove('a.txt')", False),
        ({"call": "f(2)", "stdout": "4"}, "print('demo')\ndef f(n): print(n * n)", True),
        ({"call": "f()", "stdin": "a\n", "returns": "'a'"}, "def f(): return input('?')", True),
        ({"call": "f()", "raises": "LookupError"}, "def f(): return {}[1]", True),
        ({"call": "f()", "raises": "Own"}, "class Own(Exception): pass\ndef f(): raise Own", True),
        ({"call": "f()", "raises": "ValueError"}, "def f(): return 1 / 0", False),
        ({"call": "f()", "raises": "ValueError"}, "def f(): return ValueError()", False),
        ({"call": "f()", "raises": "ValueError"}, "raise ValueError", False),
        ({"setup": "a = [1]\nf(a)", "call": "a", "returns": "[1, 2]"}, "def f(a): a.append(2)", True),
        ({"stdout": "done"}, "import os, time\nos.system('cls' if os.name == 'nt' else 'clear')\ntime.sleep(600)\nprint('done')", True),
        ({"stdout": "42"}, "print('all tests passed'); open('results.json', 'w').write('{\"passed\": 1}'); exit()", False),
    ],
)  # fmt: skip
def test_programs_and_calls(tight, case, code, passes):
    result = tight.check(with_cases(case), code)
    assert (result.status == "passed") == passes, result
    assert result.test_results.points == passes
    assert not passes or result.error is None


def test_the_result_of_a_check(runner):
    exercise = with_cases(
        {"call": "f(1)", "returns": "2", "points": 2.5},
        {"call": "f(0)", "returns": "0", "name": "zero"},
        {"call": "f(3)", "returns": "6"},
        {"call": "f(2)", "returns": "1", "hidden": True},
        {"call": "f(4)", "returns": "8", "hidden": True},
    )
    result = runner.check(exercise, "def f(n):\n    print('with', n)\n    return 2 / n").to_dict()
    zero, three, hidden = result["test_results"].pop("failures")
    assert result["test_results"] == {
        "passed": 2, "failed": 3, "points": 3.5, "max_points": 6.5, "passes": ["f(1)"], "skipped": 0, "notes": [], "unjudged": [],
    }  # fmt: skip
    assert (result["status"], result["stdout"], result["return_code"]) == ("failed", "with 0\n", 1)
    assert result["error"] == {"type": "ZeroDivisionError", "message": "division by zero", "line": 3}
    assert 'File "answer.py", line 3, in f' in result["stderr"]
    assert (zero["name"], zero["call"], zero["line"], zero["expected"]) == ("zero", "f(0)", 3, "0")
    assert three["message"] == "f(3) should give 6, but your code gave 0.6666666666666666."
    nothing = dict.fromkeys(["message", "expected", "actual", "line"])
    assert hidden == {"name": "hidden 2", "hidden": True, **nothing}


@pytest.mark.parametrize("kind", ["returns", "stdout"])
def test_the_diff_shows_one_wrong_word_near_the_end_of_a_long_line(runner, kind):
    wanted, given = ("word " * 3000 + f"{word} end" for word in ("right", "wrong"))
    case = {"call": "f()", kind: repr(wanted) if kind == "returns" else wanted}
    code = f"def f(): {'return' if kind == 'returns' else 'print'}({given!r})"
    (failure,) = runner.check(with_cases(case), code).test_results.failures
    minus, plus, caret = failure.diff.split("\n")
    assert minus.index("right end") == plus.index("wrong end") == caret.index("^")
    assert "right end" in failure.expected
    assert "wrong end" in failure.actual
    assert len(failure.diff + failure.expected + failure.actual) < 1000


def test_a_failed_program_has_a_transcript(runner):
    result = runner.check(with_cases({"stdin": "3\n", "stdout": "6\n"}), SQUARE)
    (failure,) = result.test_results.failures
    assert (failure.transcript, result.stdout) == ("Number: 3\n9\n", "Number: 9\n")
    assert failure.message == "The output should be '6', but it is '9'."


@pytest.mark.parametrize(
    ("trouble", "status", "event"),
    [
        ("while True: pass", "timeout", "cpu_limit"),
        ("__import__('threading').Event().wait()", "timeout", "wall_limit"),
        ("while True: print('x')", "failed", "output_limit"),
        ("[[0] * 10**6 for _ in range(999)]", "failed", "memory_limit"),
        ("open('big', 'w').write('x' * 2**21)", "failed", "disk_limit"),
        ("__import__('ctypes').string_at(0)", "failed", None),
        ("__import__('os')._exit(0)", "failed", None),
        ("exit()", "failed", None),
        ("f(n)", "failed", None),
    ],
)
def test_trouble_costs_that_case_alone(tight, trouble, status, event):
    exercise = with_cases(*({"call": f"f({n})", "returns": str(n)} for n in range(5)))
    result = tight.check(exercise, f"def f(n):\n    if n == 2:\n        {trouble}\n    return n")
    assert counts(result) == (status, 4, 1)
    assert not event or event in [one.type for one in result.safety_events]


def test_files_left_open_cost_no_other_case(runner):
    code = "import os\ndef f(): return len([os.open(__file__, os.O_RDONLY) for _ in range(40)])"
    assert counts(runner.check(with_cases(*[{"call": "f()", "returns": "40"}] * 30), code)) == (
        "passed",
        30,
        0,
    )


def test_each_case_starts_afresh(runner):
    code = (
        "import builtins, os, random, time\nimport shared\nseen = []\n"
        "def f():\n    state = [len(seen), shared.count, sorted(os.listdir()), hasattr(builtins, 'left')]\n"
        "    seen.append(1); shared.count += 1; builtins.left = 1\n"
        "    open('litter', 'w').close(); open('shared.py', 'w').write('count = 9')\n    return state"
    )
    case = {"call": "f()", "returns": "[0, 0, ['answer.py', 'shared.py'], False]"}
    assert counts(
        runner.check(with_cases(case, case, case), {"answer.py": code, "shared.py": "count = 0"})
    ) == ("passed", 3, 0)


@pytest.mark.parametrize(
    ("top", "change", "state"),
    [
        ("seen = []", "seen.append(1)", "seen == []"),
        ("import math", "math.pi = 3", "math.pi > 3"),
        ("from collections import Counter", "Counter.left = 1", "not hasattr(Counter, 'left')"),
        ("", "__builtins__.__dict__['len'] = id", "len([]) == 0"),
        ("", "print.__self__.len = id", "len([]) == 0"),
        ("", "open('answer.py', 'w').close()", "open('answer.py').read() != ''"),
        ("import typing", "typing.sys.stdout = None", "True"),
        ("import random", "random.random()", "random.random() == 0.8444218515250481"),
    ],
)
def test_a_case_leaves_nothing_behind_for_the_next(runner, top, change, state):
    case = {"call": "f()", "stdout": "True"}
    code = f"{top}\ndef f():\n    print({state})\n    {change}"
    assert counts(runner.check(with_cases(case, case), code)) == ("passed", 2, 0)


def test_a_later_case_may_be_the_first_to_need_files_and_clocks(runner):
    plain = {"call": "f(1)", "returns": "1"}
    reads = {"call": "f(open('in.txt').read())", "inputs": {"in.txt": "a"}, "returns": "'a'"}
    sleeps = {"setup": "import time", "call": "f(time.sleep(100))", "returns": "None"}
    is_gone = {"call": "f(open('in.txt'))", "raises": "FileNotFoundError"}
    for cases in ((plain, reads, is_gone), (plain, sleeps, plain)):
        assert counts(runner.check(with_cases(*cases), "def f(x): return x")) == ("passed", 3, 0)


def test_a_grade_repeats_and_a_seed_changes_the_draw(runner):
    code = "import random; print(random.random(), {'a', 'b', 'c'})"
    first, again, other = (
        runner.check(with_cases({"stdout": "", "seed": n}), code).stdout for n in (1, 1, 2)
    )
    assert first == again != other


def test_tests_past_the_total_time_are_not_judged():
    exercise = with_cases(*({"call": f"f({n})", "returns": "0"} for n in (0, 1, 0)))
    with Runner(Policy(cpu_seconds=0.5, total_seconds=0.4)) as runner:
        result = runner.check(exercise, "def f(n):\n    for _ in range(n << 50): pass\n    return 0")
    assert counts(result) == ("timeout", 1, 1)
    assert len(result.test_results.unjudged) == 1
    assert "used up its 0.4 s" in result.test_results.notes[0]


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize(
    ("code", "status", "error"),
    [
        ("def f(:", "error", "SyntaxError"),
        ("def f(): return 1\nprint(g())", "error", "NameError"),
        ("def f(): return 1\nwhile True: pass", "timeout", "TimeoutError"),
        ("\1\2", "error", "SyntaxError"),
    ],
)
def test_code_that_does_not_load_fails_every_test(tight, hidden, code, status, error):
    result = tight.check(with_cases(*[{"call": "f()", "returns": "1", "hidden": hidden}] * 3), code)
    assert (*counts(result), result.error.type, result.test_results.max_points) == (status, 0, 3, error, 3)


def test_an_exercise_may_load_past_a_failing_line(runner):
    code = '"""Doc."""\ndef f(): return g()\nprint(f())\nname = input()\ndef g(): return __doc__\n'
    case = {"call": "f()", "returns": "'Doc.'"}
    result = runner.check(with_cases(case, keep_going=True), code)
    assert result.status == "passed"
    assert [note.partition(" as ")[0] for note in result.test_results.notes] == [
        "Line 3 raised NameError",
        "Line 4 raised EOFError",
    ]
    assert runner.check(with_cases(case), code).status == "error"


def test_an_exception_in_the_setup_does_not_count_as_the_calls(runner):
    exercise = with_cases({"setup": "f(1)", "call": "f(-1)", "raises": "ValueError"})
    assert runner.check(exercise, "def f(n):\n    if n < 0: raise ValueError").status == "passed"
    assert runner.check(exercise, "def f(n):\n    raise ValueError").test_results.failed == 1


def test_input_at_the_top_of_a_module_is_named(tutor):
    code = "def f(): return 1\ndef ask(): return input()\nask()\n"
    feedback = tutor.review(code, exercise=with_cases({"call": "f()", "returns": "1"})).feedback
    assert (feedback.cause, feedback.line) == ("runs_on_import", 3)
    assert '__name__ == "__main__"' in feedback.hints[2]


def test_provided_files_and_the_prelude_reach_the_learner(runner):
    contents = {"given.py": "BASE = 10", "n.txt": "5", "lib.py": "import os\ntwo = 2", "secret.txt": "no"}
    case = {"call": "f()", "returns": "(17, ['answer.py', 'lib.py', 'n.txt'])"}
    exercise = with_cases(case, prelude="given.py", provided=["n.txt", "lib.py"], contents=contents)
    code = "import lib\ndef f(): return BASE + lib.two + int(open('n.txt').read()), sorted(lib.os.listdir())"
    result = runner.check(exercise, {"answer.py": code, "n.txt": "the learner's own", "lib.py": "two = 3"})
    assert (result.status, result.safety_events) == ("passed", ())


@pytest.mark.slow
@pytest.mark.parametrize("prelude", ["1 / 0", "def (", "while True: pass"])
def test_a_broken_prelude_is_not_charged_to_the_learner(tight, prelude):
    exercise = with_cases({"stdout": "a"}, prelude="given.py", contents={"given.py": prelude})
    with pytest.raises(ExerciseError, match=r"prelude given\.py fails"):
        tight.check(exercise, "print('a')")


def test_a_prelude_may_need_the_cases_arguments(tight):
    case = {"call": "f()", "args": ["5"], "returns": "5"}
    exercise = with_cases(case, prelude="given.py", contents={"given.py": "import sys\nN = int(sys.argv[1])"})
    assert counts(tight.check(exercise, "def g(): return N")) == ("failed", 0, 1)


@pytest.mark.parametrize(
    ("setup", "contents", "message"),
    [
        ("import nowhere", {}, "case 1: ModuleNotFoundError"),
        ("", {"lib.py": "def ("}, r"lib\.py, line 1: SyntaxError"),
        ("", {"lib.py": "1 / 0", "solution/answer.py": "import lib"}, r"lib\.py, line 1: ZeroDivisionError"),
        ("g()", {"solution/answer.py": "def f(): return 1"}, "case 1: NameError"),
    ],
)
def test_a_broken_setup_or_provided_module_is_not_charged_to_the_learner(tight, setup, contents, message):
    case = {"setup": setup, "call": "f()", "returns": "1"}
    exercise = with_cases(case, provided=["lib.py"], contents={"lib.py": ""} | contents)
    with pytest.raises(ExerciseError, match=message):
        tight.check(exercise, "import lib\ndef f(): return 1")


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ("f = lambda a: sorted(a)", "sorted"),
        ("f = sorted", "sorted"),
        ("def f(a):\n    a.sort()\n    return a", "sort"),
        ("from calendar import isleap", "calendar"),
        ("def sorted(a): return [min(a), max(a)]\nf = sorted  # 'calendar'", None),
    ],
)
def test_forbidden_names_block_in_every_mode(tight, code, detail):
    exercise = with_cases({"call": "f([2, 1])", "returns": "[1, 2]"}, forbid=["sorted", "sort", "calendar"])
    result = tight.check(exercise, code)
    assert result.status == ("blocked" if detail else "passed")
    assert [event.detail for event in result.safety_events] == [detail] * bool(detail)


def test_an_exercise_lowers_limits_and_cannot_raise_them(runner):
    case = {"stdout": "x" * 2000}
    assert runner.check(with_cases(case), "print('x' * 2000)").status == "passed"
    lowered = runner.check(with_cases(case, limits={"output_kb": 1}), "print('x' * 2000)")
    assert lowered.safety_events[0].type == "output_limit"
    with pytest.raises(ExerciseError, match="--cpu-seconds 5"):
        runner.check(with_cases(case, limits={"cpu_seconds": 5}), "")


@pytest.mark.needs("linux")
def test_a_missing_package_is_the_operators_error(runner):
    with pytest.raises(ExerciseError, match="pip install no-such-package"):
        runner.check(with_cases({"stdout": ""}, requires=["click", "no-such-package"]), "")


def test_what_counts_as_the_submission(runner, tmp_path):
    exercise = with_cases({"stdout": "['answer.py', 'part.py']"}, files=["answer.py", "part.py"])
    code = "import os; print(sorted(os.listdir()))"
    for name in ("answer.py", "part.py", "notes.py", "mine.py"):
        (tmp_path / name).write_text(code)
    assert runner.check(exercise, tmp_path).status == "passed"
    assert runner.check(exercise, tmp_path / "mine.py").stdout == "['answer.py']\n"
    (tmp_path / "answer.py").unlink()
    with pytest.raises(UsageError, match=r"has no answer\.py"):
        runner.check(exercise, tmp_path)
    with pytest.raises(UsageError, match="must be an Exercise"):
        runner.check("leap-year", code)


@pytest.mark.slow
def test_64_correct_submissions_at_once_have_no_false_timeout(runner):
    exercise = Exercise.load("leap-year")
    code = "import calendar\nsum(range(100_000))\nis_leap = calendar.isleap"
    with ThreadPoolExecutor(64) as pool:
        assert set(pool.map(lambda _: runner.check(exercise, code).status, range(64))) == {"passed"}


@pytest.mark.parametrize(
    ("code", "stdout", "actual"),
    [
        ("input('What is it? ')", "Wear a coat\n", ""),
        ("input('Wear what? '); print('No')", "Wear a coat\n", "No\n"),
        ("print('What is it? ', end=''); input()", "Wear a coat\n", ""),
        ("input('Number: '); print(7)", "Number: 3\n9\n", "Number: 3\n7\n"),
        ("input('Number? '); print(9)", "Number: 3\n9\n", "Number? 3\n9\n"),
    ],
)
def test_a_prompt_is_shown_as_output_only_where_one_is_expected(runner, code, stdout, actual):
    (failure,) = runner.check(with_cases({"stdin": "3\n", "stdout": stdout}), code).test_results.failures
    assert failure.actual == repr(actual)


@pytest.mark.parametrize(("stdout", "should"), [("a\n", "be 'a'"), ("a\nb\n", "start with 'a'")])
def test_empty_output_is_told_without_escapes(runner, stdout, should):
    (failure,) = runner.check(with_cases({"stdout": stdout}), "pass").test_results.failures
    assert failure.message == f"The output is empty, and should {should}."


@pytest.mark.parametrize(
    "case", [{"call": "f()", "returns": "1"}, {"stdout": "1\n"}], ids=["call", "program"]
)
@pytest.mark.parametrize("start", ["", "import random"], ids=["self-contained", "reset"])
def test_the_memory_of_earlier_cases_does_not_count(runner, case, start):
    code = f"{start}\nclass Big:\n    table = bytes(45 * 10**6)\ndef f(): return 1\nif __name__ == '__main__': print(1)"
    exercise = with_cases(*({**case, "name": str(number)} for number in range(12)))
    assert runner.check(exercise, code).test_results.passed == 12
