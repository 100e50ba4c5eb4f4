"""Each cause has a program that shows it, and a near miss that must not."""

import json

import pytest

from sandtutor import Policy, Runner, Tutor

# cause: (a program, the line named, words that must be said, a near miss)
CAUSES = {
    "pasted_prompt": ("x = 1\n>>> print(x)", 2, "prompt", "print('>>> ' 1)"),
    "curly_quotes": ("x = \u201chi\u201d", 1, "straight", "print('It\u2019s fine)"),
    "stray_character": ("x =\u00a01", 1, "no-break space", "x = '\u00a0' 1"),
    "else_if": ("if 1: pass\nelse if 2: pass", 2, "one word", "if 1: pass\nelse\n  pass"),
    "else_with_condition": (
        "if 1: pass\nelse x == 2: pass",
        2,
        "whatever is left",
        "if 1: pass\nelse # no\n  pass",
    ),
    "pasted_fence": ("```python\nprint(1)\n```", 1, "backticks", "print(`1`)"),
    "shell_command": ("pip install numpy", 1, "terminal", "pip = 1 1"),
    "backslash_in_text": ("open('C:\\Users')", 1, "Windows", "x = 1 \\ 2"),
    "thread_failed": (
        "import threading; threading.Thread(target=[].pop).start()",
        None,
        "thread",
        "print(1)",
    ),
    "missing_colon": ("x = 1\nif x[1:] == ': '  # a:\n    pass", 2, "colon", "if 1: pass\nelse 2: pass"),
    "unclosed_quote": ("print('hi)", 1, "quote", "print('hi'"),
    "unbalanced_bracket": ("x = 1\nprint((x)\n", 2, "never closed", "print(1 +)"),
    "print_statement": ("print 'hi'", 1, "Python 2", "prnt 'hi'"),
    "assignment_in_condition": ("if x = 1: pass", 1, "compare", "x + 1 = 2"),
    "missing_indent": ("if 1:\npass", 2, "indented", "x = 1\n  y = 2"),
    "tabs_and_spaces": ("if 1:\n\tx = 1\n        y = 2", 3, "tabs", "if 1:\n  x = 1\n y = 2"),
    "wrong_indent": ("x = 1\n  y = 2", 2, "column", "if 1:\npass"),
    "syntax_error": ("x = 1\nreturn x", 2, "outside function", "eval('1 +')"),
    "endless_recursion": (
        "def f():\n    f()\nf()",
        2,
        "`f`",
        "def f(n): return f(n - 1) / n if n else 1 / 0\nf(99)",
    ),
    "endless_loop": ("x = 0\nwhile True:\n    x += 1", 2, "nothing ends it", "x = 1\nwhile x: pass"),
    "cpu_limit": (
        "def f(): pass\nn = 1\nwhile n > 0:\n    f()",
        3,
        "0.5 s of CPU",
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
    "division_by_zero": ("def f(n):\n    return 1 / n\nf(0)", 2, "called from line 3", "1 / 'a'"),
    "name_error": ("print(totl)", 1, "'totl'", "def f():\n    x += 1\nf()"),
    "exit_code": ("raise SystemExit(3)", 1, "exit code 3", "raise SystemExit(0)"),
    "crash": ("import os\nos.abort()", 2, "SIGABRT", "import os; os._exit(6)"),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_is_named_and_its_near_miss_is_not(tight, cause):
    code, line, words, near_miss = CAUSES[cause]
    feedback = Tutor(tight).review(code).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, False)
    assert words in f"{feedback.headline} {feedback.explanation}"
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


@pytest.fixture(scope="module")
def strict():
    with Runner(Policy(checks="strict", deny_imports=["math"])) as runner:
        yield Tutor(runner)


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
    ],
)
def test_a_timeout_names_the_loop_that_is_at_fault(tight, code, line):
    assert Tutor(tight).review(code).feedback.line == line
