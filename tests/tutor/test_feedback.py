"""The causes of a run other than syntax errors and exceptions.

Each has a program that shows it, and a near miss that must not.
"""

import json

import pytest

from sandtutor import Policy, Runner, Tutor
from tests.support.ladder import assert_climbs

# cause: (a program, the line named, words that must be said, a near miss)
CAUSES = {
    "thread_failed": (
        "import threading; threading.Thread(target=[].pop).start()",
        None,
        "thread",
        "print(1)",
    ),
    "endless_recursion": (
        "def f():\n    f()\nf()",
        2,
        "`f`",
        "def f(n): return f(n - 1) / n if n else 1 / 0\nf(99)",
    ),
    "endless_loop": ("x = 0\nwhile True:\n    x += 1", 2, "nothing ends it", "x = 1\nwhile x: pass"),
    "unchanging_loop": (
        "def f(): pass\nn, step = 1, 2\nwhile n > 0:\n    f()\n    step += 1",
        3,
        "`n` never changed from 1.",
        "import time\nend = time.time() + 99\nwhile time.time() < end: pass",
    ),
    "repeating_loop": (
        "row, lo, hi, steps = [1, 3, 5, 7, 9], 0, 4, 0\nwhile lo <= hi:\n    mid = (lo + hi) // 2\n    steps += 1\n"
        "    if row[mid] == 9: break\n    lo = mid - 1",
        2,
        "`lo` was 1 and `mid` was 2 at the start of one turn, and again at a later one. From there it does the same steps over and over, so it can never end.",
        "import random\nn = 0\nwhile n < 2:\n    n = random.randrange(2)",
    ),
    "repeated_calls": (
        "def f(n):\n    return n if n < 2 else f(n - 1) + f(n - 2)\nf(50)",
        2,
        "made the call f(1) ",
        "def f(n, path):\n    return n and f(n - 1, 2 * path) + f(n - 1, 2 * path + 1)\nf(40, 1)",
    ),
    "changed_while_looping": (
        "names = ['a']\nfor name in names:\n    sum(range(60)); names.append(name)",
        2,
        "`names` grows while the loop goes over it",
        "names = []\nfor n in range(10**10): names.append(n); names.pop()",
    ),
    "cpu_limit": (
        "n, goal = 1, 10\nwhile n != goal:\n    n += 2",
        2,
        "`n` went from 1 to ",
        "import time; time.sleep(9)",
    ),
    "wall_limit": ("import time\ntime.sleep(9)", 2, "waiting", "sum(range(10**12))"),
    "memory_limit": ("x = 1\nx = [0] * 10**9", 2, "48 MB", "x = [0] * 10**5"),
    "output_limit": ("for n in range(10**7):\n    print(n)", 1, "8 KB", "print(1)"),
    "disk_limit": (
        "f = open('a', 'w')\nfor n in range(10**7): f.write('x' * 999)",
        2,
        "1 MB",
        "open('a', 'w')",
    ),
    "too_many_threads": (
        "import threading; threading.stack_size(1 << 17)\nfor _ in range(999): threading.Thread(target=threading.Event().wait, daemon=True).start()",
        2,
        "ThreadPoolExecutor",
        "raise RuntimeError('other')",
    ),
    "no_input_left": ("x = 1\ninput()", 2, "line 2", "import pickle; pickle.loads(b'')"),
    "name_clash": (
        {"main.py": "import random\nrandom.seed()", "random.py": ""},
        2,
        "Rename",
        {"queue.py": "class queue: pass\nqueue().pop()"},
    ),
    "no_window": ("import tkinter", 1, "no window", {"main.py": "import tkinter", "tkinter.py": ""}),
    "file_denied": ("x = 1\nopen('/' + 'nowhere/a', 'w')", 2, "/nowhere/a", "open('nowhere')"),
    "network_denied": (
        "import socket\nsocket.socket()",
        2,
        "--include",
        "import socket; socket.socketpair()",
    ),
    "process_denied": ("import os\nos.system('ls')", 2, "other programs", "import os; os.system('clear')"),
    "missing_file": ("open('marks.csv')", 1, "--include", "open('.')"),
    "missing_module": ("import helpr", 1, "--include", "from math import nothing"),
    "exit_code": ("raise SystemExit(3)", 1, "exit code 3", "raise SystemExit(0)"),
    "crash": ("import os\nos.abort()", 2, "SIGABRT", "import os; os._exit(6)"),
}


@pytest.fixture(scope="module")
def brief():
    """A Tutor that soon stops a loop that prints, but not before its trace has ended."""
    with Runner(Policy(output_kb=64)) as runner:
        yield Tutor(runner)


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_is_named_and_its_near_miss_is_not(tight, cause):
    code, line, words, near_miss = CAUSES[cause]
    feedback = Tutor(tight).review(code).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, False)
    assert words in f"{feedback.headline} {feedback.explanation}"
    assert_climbs(feedback)
    assert Tutor(tight).review(near_miss).feedback.cause != cause


@pytest.mark.parametrize(
    ("code", "cause", "instead"),
    [
        ("import subprocess", "blocked_import", "open()"),
        ("import multiprocessing", "blocked_import", "threading"),
        ("import requests", "blocked_import", "--include"),
        ("import ctypes", "blocked_import", "bytearray"),
        ("import shutil", "blocked_import", "open()"),
        ("import signal", "blocked_import", "time"),
        ("import math", "blocked_import", "teacher"),
        ("open('/Users/ada/a.txt')", "outside_path", "by its name alone"),
        ("eval('1')", "dynamic_code", "int()"),
        ("while True: pass", "endless_loop", "break"),
        ("while True:\n    for n in 'a': break", "endless_loop", "leaves only an inner loop"),
        ("while x == 1 or 2: pass", "endless_loop", "counts as true"),
        ("while x != 1 or x != 2: pass", "endless_loop", "one side of it is true"),
    ],
)
def test_a_block_says_why_and_what_to_use_instead(strict, code, cause, instead):
    review = strict.review(f"x = 1\n{code}")
    assert (review.result.status, review.feedback.cause, review.feedback.line) == ("blocked", cause, 2)
    assert instead in review.feedback.explanation
    assert_climbs(review.feedback)


@pytest.mark.parametrize(
    ("test", "body", "cause", "line", "words"),
    [
        (
            "more == 'y' or 'Y'",
            "",
            "endless_loop",
            2,
            "on line 2 is always true. In `or 'Y'`, the value stands alone",
        ),
        ("more != 'n' or more != 'N'", "", "endless_loop", 2, "No value can equal two different things"),
        (
            "True",
            "for n in more: break",
            "endless_loop",
            2,
            "`break` on line 4 leaves only the inner loop, on line 4",
        ),
        ("True", "", "no_input_left", 3, "no amount of input would be enough"),
        ("more != 'q' or more == 'y'", "", "no_input_left", 3, "had not ended when the lines ran out"),
        ("more == 'y' or 'Y'", "if more == 'q': break", "no_input_left", 3, "had not ended"),
    ],
)
def test_a_loop_that_uses_up_the_input_is_blamed_if_it_cannot_end(tutor, test, body, cause, line, words):
    code = f"more = input()\nwhile {test}:\n    more = input()\n    {body}"
    feedback = tutor.review(code, stdin="y\nn\nn\n").feedback
    assert (feedback.cause, feedback.line) == (cause, line)
    assert words in feedback.explanation
    assert ("--stdin" in feedback.explanation) == ("had not ended" in words)
    assert_climbs(feedback)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("while True:\n    for n in range(9):\n        if n > 5:\n            break\n    print(n)", "`break` on line 4 leaves only the inner loop, on line 2"),
        ("n = 0\nwhile n < 5:\n    n = 1 - n\n    print(n)", "came back to the same values"),
        ("n = 0\nwhile n < 5:\n    print(n)\nn += 1", "No line inside the loop changes `n`"),
        ("n = 0\nwhile n < 5:\n    print(n)\n    n += n", "is on line 4"),
        ("def f(n):\n    return n * f(n - 1)\nf(3)", "`f` has no base case"),
        ("def f(n):\n    rest = f(n - 1)\n    if n: return rest\nf(3)", "before it comes to any test"),
        ("def f(n):\n    if n == 1: return 1\n    return f(n - 1)\nf(0)", "moving away. The function tests only `n == 1` on line 2."),
        ("def f(n):\n    if n == 0: return 1\n    return f(n - 1)\nf(5000)", "too many calls away"),
        ("def f(s):\n    if len(s) == 1: return s\n    return f(s[1:])\nf('')", "as small as it gets"),
    ],
)  # fmt: skip
def test_what_cannot_end_is_traced_to_its_reason_and_no_limit_is_to_be_raised(brief, code, words):
    feedback = brief.review(code).feedback
    assert words in " ".join([feedback.explanation, *feedback.hints])
    assert "raise" not in feedback.explanation
    assert_climbs(feedback)


@pytest.mark.parametrize(
    "code",
    [
        "n, turns = 0, 0\nwhile n < 5:\n    n = 1 - n\n    turns += 1\n    if turns > 10**9: n = 5\n    print(n)",
        "def step(): pass\nn = 0\nwhile n < 5:\n    n = 1 - n\n    print(step())",
        "n, long = 0, [0] * 500\nwhile long[-1] < 10**9:\n    long[-1] += 1\n    n = 1 - n\n    print(n)",
    ],
)
def test_a_loop_that_may_yet_end_is_not_said_to_repeat(brief, code):
    review = brief.review(code)
    assert review.evidence.loop.turns.turns > 100
    assert review.feedback.cause == "output_limit"


@pytest.mark.parametrize(
    ("files", "line", "words"),
    [
        (
            {"numbers.py": "from fractions import Fraction\nprint(Fraction(1, 2))"},
            1,
            "imports `numbers` itself",
        ),
        ({"main.py": "x = 1\nimport fractions", "numbers.py": "print(1 / 0)"}, 2, "imports `numbers` itself"),
        ({"main.py": "import fractions", "numbers.py": ""}, 1, "imports `numbers` itself"),
        (
            {"main.py": "import numbers\nnumbers.Real", "numbers.py": ""},
            2,
            "`import numbers` finds your own file",
        ),
    ],
)
def test_a_file_that_hides_a_module_from_a_library_is_named(tutor, files, line, words):
    feedback = tutor.review(files).feedback
    assert (feedback.cause, feedback.line) == ("name_clash", line)
    assert words in feedback.explanation
    assert_climbs(feedback)


def test_a_crash_in_an_own_module_with_a_librarys_name_is_no_clash(tutor):
    assert (
        tutor.review({"main.py": "import numbers", "numbers.py": "1 / 0"}).feedback.cause
        == "division_by_zero"
    )


@pytest.mark.slow
def test_a_program_stuck_inside_a_built_in_is_located(tight):
    assert Tutor(tight).review("x = 1\nsum(range(10**12))").feedback.line == 2


def test_a_mistake_in_another_file_names_that_file(tutor):
    review = tutor.review({"main.py": "import größe\ngröße.f()", "größe.py": "def f():\n\n    1 / 0"})
    assert (review.result.error.file, review.result.error.line) == ("größe.py", 3)
    assert "line 3 of größe.py" in review.feedback.headline


def test_an_unknown_exception_is_read_out_and_given_no_cause(tutor):
    feedback = tutor.review("class Oops(Exception): pass\nraise Oops('x' * 10**5)").feedback
    assert feedback.cause is None
    assert ": Oops." in feedback.headline
    assert len(feedback.explanation) < 400


def test_a_correct_program_is_told_of_no_mistake(tutor):
    feedback = tutor.review("import os\nprint(eval('1'))").feedback.to_dict()
    assert feedback.pop("headline") == "Your program ran to the end."
    assert not any(feedback.values())
    assert set(feedback) >= {"explanation", "cause", "line", "proven", "hints", "question", "model_note"}


def test_evidence_holds_no_host_path(tutor, tmp_path):
    (tmp_path / "a.py").write_text("open(__file__ + '.txt')")
    packet = json.dumps(tutor.review(tmp_path / "a.py").to_dict())
    assert "a.py.txt" in packet
    assert str(tmp_path) not in packet
    assert "/sandbox/" not in packet


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("def slow():\n    for n in range(10**10): pass\nwhile True:\n    slow()\n    break", 2),
        ("def quick():\n    for n in range(99): pass\nx = 1\nwhile x:\n    quick()", 4),
        ("match 1:\n    case 1:\n        while True: pass", 3),
        (
            "import threading, time\ndef tick():\n    while True: time.sleep(1)\n"
            "threading.Thread(target=tick, daemon=True).start()\nwhile time: pass",
            5,
        ),
        (
            "import threading\ndef spin():\n    while threading: pass\n(t := threading.Thread(target=spin)).start(); t.join()",
            3,
        ),
        ("i = 0\nwhile i < 9:\n    j = 0\n    while j < 50:\n        j += 1", 2),
        ("i = 0\nwhile i < 9:\n    j = 0\n    while j < 50:\n        i += 1", 4),
    ],
)
def test_a_timeout_names_the_loop_that_is_at_fault(tight, code, line):
    assert Tutor(tight).review(code).feedback.line == line


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def f(n):\n    return f(n - 2) if n else 0\nf(3)", "f(3), f(1), f(-1), f(-3), and later"),
        ("def f(n):\n    return f(n)\nf(3)", "The very same call, f(3)"),
        ("go = True\nwhile True:\n    if not go:\n        break", "`go` never changed from True"),
        (
            "class Tank:\n    def drain(self):\n        self.level = 5\n        while self.level: pass\nTank().drain()",
            "`self.level` never changed from 5",
        ),
    ],
)
def test_what_does_not_end_is_shown_with_its_values(tight, code, words):
    assert words in Tutor(tight).review(code).feedback.explanation


def test_a_list_that_changes_out_of_sight_is_not_called_unchanged(tight):
    code = "xs = [0] * 500\nwhile xs:\n    xs[-1] += 1"
    assert "never changed" not in Tutor(tight).review(code).feedback.explanation
