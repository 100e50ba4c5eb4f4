"""Builds small exercises for tests, and summarizes the results of checking them."""

import os
import re
import subprocess
import sys
import textwrap

from sandtutor import Exercise
from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples" / "exercises"


def with_cases(*cases, **settings):
    """Return an exercise for answer.py with these cases."""
    return Exercise.from_dict({"files": ["answer.py"], "case": list(cases), **settings})


def with_tests(visible=None, *, hidden=None, contents=(), **settings):
    """Return an exercise for answer.py with a visible and a hidden test file, given as text."""
    tests = {"test_answer.py": visible, "hidden/test_more.py": hidden, **dict(contents)}
    contents = {name: textwrap.dedent(text) for name, text in tests.items() if text is not None}
    return Exercise.from_dict({"files": ["answer.py"], "contents": contents, **settings})


def write(folder, files):
    """Write files, given as text or bytes by relative path, into a folder, and return the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def counts(result):
    """Return the status, and the numbers of tests that passed and failed."""
    return result.status, result.test_results.passed, result.test_results.failed


def unjudgeable(folder, *more_cases):
    """Write an exercise whose second case cannot be judged for the program EVEN.

    With no solution, nothing tells whether EVEN's prompt is a part of the expected output.
    """
    cases = [("2", "even", ""), ("4", "Number: even", 'name = "<b>four</b>"\npoints = 2'), *more_cases]
    tables = (f'[[case]]\nstdin = "{typed}"\nstdout = "{shown}"\n{rest}\n' for typed, shown, rest in cases)
    return write(folder, {"exercise.toml": 'format = 1\nfiles = ["answer.py"]\n' + "".join(tables)})


EVEN = "print('odd' if int(input('Number: ')) % 2 else 'even')\n"


def verdicts(result):
    """Return "passed", "failed" or "unjudged" for each test, by name."""
    tests = result.test_results
    return (
        dict.fromkeys(tests.passes, "passed")
        | {failure.name: "failed" for failure in tests.failures}
        | dict.fromkeys(tests.unjudged, "unjudged")
    )


def plain_verdicts(folder, files, tests="test_answer.py"):
    """Like `verdicts`, but from plain pytest with no sandbox. Only for code that the calling test wrote."""
    command = [sys.executable, "-m", "pytest", "-q", "-rA", "--tb=no", "--capture=sys", tests]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "MPLBACKEND": "agg"}
    files = {name: textwrap.dedent(text) for name, text in files.items()}
    ran = subprocess.run(command, cwd=write(folder, files), env=environment, capture_output=True, check=False)
    found = re.findall(r"^(PASSED|FAILED|ERROR) \S+?::(\S+)", ran.stdout.decode(), re.MULTILINE)
    assert found, ran.stdout
    return {name: "passed" if word == "PASSED" else "failed" for word, name in found}
