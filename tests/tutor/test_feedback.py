"""The causes of a run other than syntax errors and exceptions.

Each has a program that shows it, and a near miss that must not.
"""

import json

import pytest

from sandtutor import Tutor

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
    "no_window": ("import turtle", 1, "no window", {"main.py": "import turtle", "turtle.py": ""}),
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


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_is_named_and_its_near_miss_is_not(tight, cause):
    code, line, words, near_miss = CAUSES[cause]
    feedback = Tutor(tight).review(code).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, False)
    assert words in f"{feedback.headline} {feedback.explanation}"
    assert len(set(filter(None, feedback.hints))) == 3
    assert feedback.question.endswith("?")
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
    ],
)
def test_a_block_says_why_and_what_to_use_instead(strict, code, cause, instead):
    review = strict.review(f"x = 1\n{code}")
    assert (review.result.status, review.feedback.cause, review.feedback.line) == ("blocked", cause, 2)
    assert instead in review.feedback.explanation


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
        ("def f(n):\n    return f(n)\nf(3)", "the very same call, f(3)"),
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
