"""A loop that can never end is stopped at once, and no loop that would have ended is."""

import re
import subprocess
import sys

import pytest

from sandtutor import Policy, Tutor
from sandtutor.execution.job import Job
from sandtutor.guest.stuck.watcher import SIGNAL
from sandtutor.sandbox.cell import Interruption
from tests.support import loops
from tests.support.exercises import counts, with_cases, with_tests
from tests.support.grading import notebook

# A program that calls `ask()` gets the host's question at that very point, and need not be slow.
ASK = f"import os\ndef ask(): os.kill(os.getpid(), {SIGNAL})\n"
NODES = """\
class Node:
    def __init__(self, after=None): self.after, self.count = after, 0
    def next(self): return self.after
a = Node(); b = Node(a); a.after = b
"""

STUCK = {
    "no step": "i = 0\nwhile i < 10:  # here\n    j = i + 1",
    "on one line": "while True: pass  # here",
    "a condition on two lines": "a, b = 1, [1]\nwhile (a and  # here\n       len(b)):\n    a = 2",
    "a step that `continue` skips": "def f(xs, i=0):\n    while i < len(xs):  # here\n        if xs[i] in xs[:i]:\n            continue\n        i += 1\nf([1, 2, 1])",
    "a binary search": "xs = list(range(3000)); low, high = 0, 2999\nwhile low < high:  # here\n    middle = (low + high) // 2\n    if xs[middle] < 5.5: low = middle\n    else: high = middle",
    "swaps that undo each other": "xs = [1, 1]\nwhile xs[0] >= xs[1]:  # here\n    xs[0], xs[1] = xs[1], xs[0]",
    "a cycle of three": "n = 27\nwhile n != 0:  # here\n    n = n // 2 if n % 2 == 0 else 3 * n + 1",
    "a result that is not kept": "s = 'a  b'\nwhile '  ' in s:  # here\n    s.replace('  ', ' ')",
    "a new list that equals the old": "xs = [3, 1]\nwhile xs:  # here\n    xs = [x for x in sorted(xs) if x]",
    "a sum that the condition does not use": "i, total, mean = 1, 0, 0.0\nwhile i < 9:  # here\n    total += i\n    mean += i / 9",
    "a product": "n, product = 5, 1\nwhile n > 0:  # here\n    product *= n",
    "the wrong direction": "i, total = 0, 0\nwhile i < 10:  # here\n    i -= 1\n    if i % 3 == 0: total += i",
    "a jump over the end": "n = 10**15 + 1\nwhile n != 0:  # here\n    n -= 2",
    "a remainder that stays": "year = 2023\nwhile year % 4:  # here\n    year += 4",
    "a float that misses": "x = 0\nwhile x != 1.0:  # here\n    x += 0.1",
    "an index that goes round": "xs, i, tries = [1, 2, 3, 4, 5], 0, {'n': 0}\nwhile xs[i] != 9:  # here\n    i = (i + 1) % 5\n    tries['n'] += 1",
    "the outer loop": "n = 3\nwhile n:  # here\n    i = 0\n    while i < n:\n        i += 1",
    "the inner loop": "n = 3\nwhile n:\n    i = 0\n    while i < n:  # here\n        i = 1\n    n -= 1",
    "a function that changes its own variable": "import math\ndef step(n, by=1): n -= by; return math.sqrt(n)\nn = 5\nwhile n:  # here\n    step(n)",
    "a ring of objects": NODES
    + "node = a\nwhile node is not None:  # here\n    node.count += 1\n    node = node.next()",
    "a factor that is not there": "n, d = 1, 2\nwhile n % d:  # here\n    d += 1",
    "an item that is put back": "xs = [1, 2]\nwhile xs:  # here\n    assert {'n': xs}\n    del xs[0]\n    xs.append(2)",
    "a set": "seen, n = {1}, 2\nwhile len(seen) < 3:  # here\n    seen.add(n)",
    "a branch that is never taken": "n = 1\nwhile n:  # here\n    if n > 1: print(input())",
}


@pytest.mark.parametrize("name", STUCK)
def test_a_loop_that_can_never_end_is_stopped_before_the_limit(runner, name):
    outcome = runner.execute(Job.of("print('so far', end='')\n" + STUCK[name]), None)
    result = outcome.result
    assert (result.status, result.stdout, result.return_code) == ("timeout", "so far", -9)
    assert "# here" in STUCK[name].split("\n")[outcome.stuck.line - 2]
    assert result.safety_events[-1].type == "cpu_limit"
    assert "can never end" in result.error.message


# Each has a `while` whose own variables stand still, or seem to run away, for many turns.
ENDS = {
    "the clock": "import time\nend = time.monotonic() + 0.01\nwhile time.monotonic() < end:",
    "chance": "import random\nrandom.seed(1)\nwhile random.randrange(300):",
    "input": "import sys\nwhile sys.stdin.read(1):",
    "an iterator": "left = iter([1] * 99 + [0])\nwhile next(left):",
    "a generator": "def g():\n    yield from range(99, -1, -1)\nstep = g().__next__\nwhile step():",
    "a closure": "def make(n=99):\n    def step():\n        nonlocal n; n -= 1; return n\n    return step\nstep = make()\nwhile step():",
    "a default argument": "def step(n=[99]):\n    n[0] -= 1\n    return n[0]\nwhile step():",
    "a function's attribute": "def step():\n    step.n -= 1\n    return step.n\nstep.n = 99\nwhile step():",
    "a property": "class A:\n    n = 99\n    @property\n    def go(self):\n        A.n -= 1; return A.n\na = A()\nwhile a.go:",
    "__bool__": "class A:\n    n = 99\n    def __bool__(self):\n        A.n -= 1; return A.n > 0\na = A()\nwhile a:",
    "__eq__": "class A:\n    n = 99\n    def __eq__(self, _):\n        A.n -= 1; return A.n < 0\na = [A()]\nwhile 1 not in a:",
    "a subclass of list": "class A(list):\n    def __len__(self): return self.pop()\na = A(range(99))\nwhile len(a):",
    "a replaced built-in": "import builtins\nleft = [*range(99)]\nbuiltins.abs = lambda _: left.pop()\nwhile abs(1):",
    "an object's own dict": "class A: pass\na = A(); a.n = 0; d = a.__dict__\nwhile a.n < 99:\n    d['n'] += 1",
    "one dict for two objects": "class A: pass\na, b = A(), A(); a.n = 0; b.__dict__ = a.__dict__\nwhile a.n < 99:\n    b.n += 1",
    "the module's own dict": "n = 0\nclass A: pass\na = A(); a.__dict__ = globals()\nwhile n < 99:\n    a.n += 1",
    "a private name": "class A:\n    def step(self): self.__n += 1\na = A(); a._A__n = a.__n = 0\nwhile a._A__n < 99:\n    a.step()",
    "identity": "xs = [int('1000') for _ in range(99)]; last = xs[-1]\nwhile xs[0] is not last:\n    xs.append(xs.pop(0))",
    "1 and True": "xs = [1] * 99 + [True]\nwhile xs[0] is not True:\n    xs = xs[1:] + xs[:1]",
    "the sign of zero": "xs = [0.0] * 99 + [-0.0]\nwhile str(xs[0]) == '0.0':\n    xs = xs[1:] + xs[:1]",
    "the order of a dict": "d = dict.fromkeys(range(99))\nwhile list(d)[0] < 98:\n    d = dict(list(d.items())[1:] + list(d.items())[:1])",
    "the order of a set": "s = set(range(99))\nwhile (n := s.pop()) < 98:\n    s.add(n)",
    "lists that come to be one": "xs = [[0] for _ in range(30)]\nwhile xs[0] is not xs[-1]:\n    xs = xs[1:] + xs[-1:]",
    "infinity": "x = 1e250\nwhile x > 0:\n    x = x * 10 + 0 * x",
    "a float too large": "n = 10**250\nwhile n:\n    n *= 10; x = n * 0.5",
    "a number too long to show": "n = 10**4200\nwhile n:\n    n *= 10; s = str(n)",
    "an index past the end": "xs, i = [1] * 99, 0\nwhile xs[i]:\n    i += 1",
    "a caught error": "i = -99\nwhile True:\n    i += 1\n    try: 1 / i\n    except ZeroDivisionError: break",
    "`finally`": "i = 0\nwhile True:\n    try: i += 1\n    finally:\n        if i > 99: break",
    "a finalizer": "class A:\n    def __del__(self):\n        global go; go = False\ngo, xs = True, [None] * 99 + [A()]\nwhile go:\n    xs = xs[1:] + [None] if xs[0] else xs[1:] + xs[:1]",
    "squares of remainders": "while n < 99:\n    x = n % 1009\n    for _ in range(40): x = x * x % 1009\n    n += 1",
    "a timer": "import signal\ndef stop(*_):\n    global go; go = False\ngo = True\nsignal.signal(signal.SIGALRM, stop); signal.setitimer(0, 0.05)\nwhile go:",
    "a thread": "import threading\ngo = [1]\nthreading.Timer(0.05, go.clear).start()\nwhile go:",
    "a profile function": "import sys\nleft = [1] * 999\ndef f(): pass\nsys.setprofile(lambda *_: left and left.pop() and None)\nwhile left:\n    f()",
    "other code under the same name": "def step(): return 1\nleft = [*range(99)]\nexec(compile('\\n' * (step.__code__.co_firstlineno - 1) + 'def step(): return left.pop()', __file__, 'exec'))\nwhile step():",
}


def asking(code):
    """Make the program's loop ask on its first turn, and print how it ended."""
    before, header, body = code.rpartition("\nwhile ")
    condition, _, body = body.partition("\n")
    loop = f"{header}{condition}\n    if is_first: is_first = False; ask()\n{body}"
    return f"{ASK}is_first, n = True, 0\n{before}{loop}\nprint('ended')"


def ending(stdout, stderr):
    return stdout, stderr.strip().rpartition("\n")[2].partition(":")[0]


@pytest.mark.parametrize("name", ENDS)
def test_a_loop_that_ends_in_an_odd_way_is_left_to_end(lenient, name, tmp_path):
    (tmp_path / "main.py").write_text(code := asking(ENDS[name]))
    plain = subprocess.run(
        [sys.executable, "main.py"], input="x" * 99, cwd=tmp_path, capture_output=True, text=True, check=False
    )
    result = lenient.run(code, stdin="x" * 99)
    assert result.status != "timeout"
    assert ending(result.stdout, result.stderr) == ending(plain.stdout, plain.stderr)


def test_a_programs_own_question_is_answered_like_the_hosts(lenient):
    """Or the tests that use `ask()` could not fail."""
    assert Interruption.ASK_IF_STUCK == SIGNAL
    code = asking("import signal  # So that the host does not ask.\nwhile True:")
    assert lenient.execute(Job.of(code), None).stuck


@pytest.mark.parametrize("seed", range(6))
def test_no_generated_loop_that_ends_late_is_stopped(lenient, seed):
    code = loops.program_of_late_loops(seed, 30, "ask()")
    printed = []
    exec(code, {"ask": lambda: None, "print": printed.append})
    result = lenient.run(ASK + code)
    assert (result.status, result.stdout.splitlines()) == ("passed", [*map(str, printed)])


def test_a_loop_whose_garbage_is_not_collected_still_runs_out_of_memory(tight):
    result = tight.run("import gc\ngc.disable()\nwhile True:\n    a = [0] * 50\n    a.append(a)")
    assert result.error.type == "MemoryError"


def test_looking_at_a_loop_keeps_none_of_its_objects_alive(lenient):
    code = """\
class A:
    def __del__(self): print('freed')
def has_one(a):
    found = (x > 0 for x in a.xs if a)
    return any(found)
def f():
    a, is_first, i = A(), True, 0
    a.me, a.xs = None, [1, 2]
    while a and i < 99:
        if is_first: is_first = False; ask()
        a.me = a; a.me = None; i += has_one(a)
    a = None
    print('after', i, __import__('sys').gettrace())
f()
"""
    assert lenient.run(ASK + code).stdout == "freed\nafter 99 None\n"


def test_looking_at_a_loop_takes_nothing_from_the_recursion_limit(lenient):
    code = """\
def depth():
    try: return 1 + depth()
    except RecursionError: return 1
def f(levels):
    if levels: return f(levels - 1)
    found, is_first = [], True
    while len(found) < 3:
        found.append(depth())
        if is_first: is_first = False; ask()
    print(len(set(found)))
f(900)
"""
    assert lenient.run(ASK + code).stdout == "1\n"


ANSWER = "def f(n):\n    while n > 1:\n        n - 1\n    return n\n"
TESTS = "from answer import f\ndef test_a(): assert f(5) == 1\ndef test_b(): assert f(1) == 1\n"
CASES = ({"call": "f(5)", "returns": "1"}, {"call": "f(1)", "returns": "1"})


@pytest.mark.parametrize(
    ("exercise", "code"),
    [
        pytest.param(with_cases(*CASES), ANSWER, id="cases"),
        pytest.param(
            with_cases(*CASES, keep_going=True), f"import math\n'text'\n{ANSWER}1 / 0", id="keep_going"
        ),
        pytest.param(with_cases(*CASES), notebook("x = 1", ANSWER), id="notebook"),
        pytest.param(with_tests(TESTS, shared_process=True), ANSWER, id="shared_process"),
        pytest.param(with_tests(TESTS), ANSWER, id="test file"),
    ],
)
def test_a_stuck_test_gets_the_status_and_score_that_it_gets_at_the_limit(tight, exercise, code, monkeypatch):
    early = tight.check(exercise, code)
    monkeypatch.setattr("sandtutor.execution.stuck_loops.FIRST_QUESTION_SECONDS", 99)
    late = tight.check(exercise, code)
    assert counts(early) == counts(late) == ("timeout", 1, 1)
    assert early.test_results.points == late.test_results.points
    assert early.safety_events[-1].type == late.safety_events[-1].type
    assert early.test_results.failures[0].message.endswith("it was in a loop that can never end.")
    assert "reached its limit" in late.test_results.failures[0].message


def test_a_test_that_expects_to_interrupt_the_loop_still_can(runner):
    tests = """
    import signal, pytest
    from answer import f
    def test_it_never_ends():
        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(ZeroDivisionError): f(5)
    """
    assert runner.check(with_tests(tests, shared_process=True), ANSWER).status == "passed"


def test_the_feedback_does_not_claim_that_the_limit_was_reached(runner):
    policy = Policy(cpu_seconds=900, wall_seconds=600)
    review = Tutor(runner.with_policy(policy)).review("i = 0\nwhile i < 10:\n    i -= 1")
    assert (review.result.status, review.result.safety_events[-1].type) == ("timeout", "wall_limit")
    assert review.feedback.headline == "Your program got into a loop that can never end, and was stopped."
    assert review.feedback.line == 2
    assert not any(word in str(review.feedback) for word in ("600", "creep", "waiting", "--"))


def test_the_feedback_gives_the_value_after_as_many_turns_as_it_says(tutor):
    explanation = tutor.review("i = 0\nwhile i < 10:\n    i -= 1").feedback.explanation
    turns, last = re.search(r"Over ([\d,]+) of its turns, `i` went from 0 to (-\d+)", explanation).groups()
    assert int(turns.replace(",", "")) == -int(last)
