"""The WebAssembly back end: its build, the course on it, and what it lacks. It runs on any system."""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from sandtutor import Exercise, ExerciseError, Policy, Runner, Tutor, UsageError
from sandtutor.authoring.verify import verify
from sandtutor.sandbox import open_backend
from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.wasm import versions
from sandtutor.sandbox.wasm.backend import build
from tests.support import backends, course_answers
from tests.support.course_answers import NAMES
from tests.support.exercises import counts, with_cases, with_tests, write
from tests.support.ordinary_programs import AS_IN_PLAIN_PYTHON
from tests.support.processes import SANDTUTOR

pytestmark = pytest.mark.needs("wasm")

THREAD = "import threading\nthreading.Thread(target=print).start()"


@pytest.fixture(scope="module", autouse=True)
def wasm():
    with backends.using("wasm"):
        yield


@pytest.fixture(scope="module")
def runner(wasm):
    with Runner(Policy(checks="warn", cpu_seconds=10), "wasm") as runner:
        yield runner


@pytest.fixture
def program(tmp_path):
    return write(tmp_path / "program", {"main.py": "print(6 * 7, hash('a'))"})


def test_the_build_shows_progress_needs_no_network_and_survives_being_killed(tmp_path, program, runner):
    home = tmp_path / "home"
    command = [*SANDTUTOR, "run", program]
    if sys.platform == "linux" and not subprocess.call(["unshare", "-rn", "true"]):
        command[:0] = ["unshare", "-rn"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    options = {"env": os.environ | {"SANDTUTOR_HOME": str(home)}, "stdin": subprocess.DEVNULL, **pipes}
    with subprocess.Popen(command, **options) as first:
        assert "This happens once" in first.stderr.readline()
        assert "1 of 4" in first.stderr.readline()
        builders = backends.family(first.pid)
        backends.behind_launcher(first.pid).kill()
    cache = home / "cache/wasm"
    assert [path.name[:8] for path in cache.iterdir() if path.is_dir()] == ["partial-"]
    assert backends.eventually(lambda: not backends.living(builders))

    # The first stage takes most of a minute. `.ci/images` builds the shared one with no network.
    shutil.copytree(python := build()[0], cache / python.name)
    with subprocess.Popen(command, **options) as one, subprocess.Popen(command, **options) as other:
        said = [one.communicate(), other.communicate()]
    # Every build has the same hash seed, so a grade is the same on every machine.
    assert {stdout for stdout, _ in said} == {runner.run(program).stdout}
    stderr = "".join(stderr for _, stderr in said)
    assert [stderr.count(f"{step} of 4") for step in (1, 4)] == [0, 1]
    assert "Waiting for another sandtutor" in stderr
    assert {path.name for path in cache.iterdir() if path.is_dir()} == {*versions.build_names()}
    assert " of 4" not in subprocess.run(command, check=True, **options).stderr


def test_a_damaged_build_is_made_again(cli, tmp_path, program):
    for folder in build():
        copy = shutil.copytree(folder, tmp_path / "home/cache/wasm" / folder.name, copy_function=shutil.copy)
    os.truncate(next(copy.glob("*.cwasm")), 1000)
    ran = cli("run", program, SANDTUTOR_HOME=str(tmp_path / "home"))
    assert (ran.returncode, ran.stdout[:3]) == (0, "42 ")
    assert ("4 of 4" in ran.stderr, "1 of 4" in ran.stderr) == (True, False)


def test_no_guest_can_reach_the_build(runner):
    (file,) = build()[1].glob("*.cwasm")
    code = (
        f"import os\nprint(os.path.exists({str(file)!r}), os.listdir('/'), sorted(os.listdir('/sandbox')))\n"
    )
    assert runner.run(code).stdout == "False ['sandbox'] ['lib', 'packages', 'work']\n"
    for change in (
        "open(json.__file__, 'a')",
        "os.remove(json.__file__)",
        "os.utime(json.__file__)",
        "os.mkdir('/x')",
    ):
        assert "Read-only file system" in runner.run(f"import json, os\n{change}").error.message


@pytest.mark.parametrize("name", NAMES)
def test_the_whole_course_passes(runner, name):
    exercise = Exercise.load(name)
    assert runner.check(exercise, exercise.content.solution).status == "passed"
    assert runner.check(exercise, course_answers.right(exercise)).status == "passed"
    for mistake in course_answers.mistakes(exercise):
        assert runner.check(exercise, mistake).status in {"failed", "error"}, mistake


@pytest.mark.parametrize("name", ["leap-year", "picnic"])
def test_an_exercise_verifies(runner, name):
    found = verify(runner, Exercise.load(name))
    assert (found.ok, found.problems, found.warnings) == (True, (), ())


UNSUPPORTED = {
    "threads": "threads",
    "asyncio": "threads",
    "the standard library": "lzma",
    "files and folders": "shutil.disk_usage",
}
ONLY_HERE = {
    "asyncio": (
        "import asyncio\nasync def f(): print(await asyncio.gather(asyncio.sleep(.01, 1)))\nasyncio.run(f())",
        "[1]\n",
    ),
    "a wait that times out": (
        "import threading, time; began = time.time(); print(threading.Event().wait(0.1), time.time() - began > 0.09)",
        "False True\n",
    ),
    "error numbers": (
        "import errno, os\nfor call in (open, os.mkdir, os.mkdir):\n    try: call('a')\n"
        "    except OSError as error: print(type(error).__name__, error, errno.errorcode[error.errno])",
        "FileNotFoundError [Errno 2] No such file or directory: 'a' ENOENT\nFileExistsError [Errno 17] File exists: 'a' EEXIST\n",
    ),
    "large numbers": (
        "import random, sys; random.seed(1); print(random.choice(range(10**15, 10**16)), len(random.sample(range(10**10), 2)), sys.maxsize)",
        f"{random.Random(1).choice(range(10**15, 10**16))} 2 {2**63 - 1}\n",
    ),
    "times of day": (
        "import datetime; print(datetime.datetime(2001, 2, 3, 16).strftime('%l %-l%P %k %-d %Q %%P'))",
        " 4 4pm 16 3 %Q %P\n",
    ),
    "no terminal": ("import os\ntry: os.get_terminal_size()\nexcept OSError: print(80)", "80\n"),
    "an import that it only tries": ("try: import readline\nexcept: print('no')", "no\n"),
    "a deep cached recursion": (
        "import functools, sys; sys.setrecursionlimit(10**5)\n@functools.cache\ndef f(n): return n and f(n - 1) + 1\nprint(f(5000))",
        "5000\n",
    ),
    "text files are UTF-8": ("open('a', 'w').write('é'); print(open('a', 'rb').read())", "b'\\xc3\\xa9'\n"),
    "select": (
        "import select, sys; print(select.select([sys.stdin], [], [], 5)[0] == [sys.stdin])",
        "True\n",
    ),
    "an import that it can do without": ("try: import numpy\nexcept ImportError: print('no')", "no\n"),
    "a name that it can do without": ("import os; print(hasattr(os, 'getuid'))", "False\n"),
    "the library": (
        "import csv, decimal, doctest, gzip, hashlib, logging, shelve, statistics, tomllib, uuid, xml.etree.ElementTree, zipfile\n"
        "print(gzip.decompress(gzip.compress(b'a')), len(str(uuid.uuid4())), 'é'.encode('cp1252'))",
        "b'a' 36 b'\\xe9'\n",
    ),
}


@pytest.mark.parametrize("name", ONLY_HERE)
def test_ordinary_programs_work(runner, name):
    code, printed = ONLY_HERE[name]
    result = runner.run(code, "x")
    assert (result.status, result.stdout) == ("passed", printed), result.stderr


@pytest.mark.parametrize(
    "name",
    [name for name in AS_IN_PLAIN_PYTHON if os.name != "nt" or "signal" not in AS_IN_PLAIN_PYTHON[name]],
)
def test_prints_what_plain_python_prints_or_says_what_it_lacks(runner, tmp_path, name):
    files = AS_IN_PLAIN_PYTHON[name]
    files = {"main.py": files} if isinstance(files, str) else files
    if name in UNSUPPORTED:
        with pytest.raises(UsageError, match=f"needs {UNSUPPORTED[name]}, which the WebAssembly sandbox"):
            runner.run(files)
        return
    typed = "one\ntwo\nthree\n"
    command = [sys.executable, "-X", "utf8", "main.py"]
    options = {"capture_output": True, "encoding": "utf-8", "cwd": write(tmp_path, files)}
    plain, result = subprocess.run(command, input=typed, check=False, **options), runner.run(files, typed)
    assert (result.stdout, result.return_code & 0xFF) == (plain.stdout, plain.returncode & 0xFF)
    assert not [event for event in result.safety_events if event.type.endswith("_denied")]


def test_a_long_report_of_where_it_was_is_not_itself_interrupted(runner):
    code = "print('so far', end='')\ndef f(n):\n    while not n: pass\n    f(n - 1)\nf(95)"
    hasty = runner.with_policy(Policy(cpu_seconds=0.02, wall_seconds=5))
    assert {(result.stdout, result.error.line) for result in map(hasty.run, [code] * 20)} == {("so far", 3)}


def test_local_time_is_the_hosts(runner):
    timestamp = 1_700_000_000
    code = f"import time; local = time.localtime({timestamp}); print(tuple(local), int(time.mktime(local)))"
    assert runner.run(code).stdout == f"{tuple(time.localtime(timestamp))} {timestamp}\n"


@pytest.mark.parametrize(
    ("code", "what"), [(THREAD, "threads"), ("import numpy", "numpy"), ("import click", "click")]
)
@pytest.mark.parametrize("kind", ["case", "file", "hidden"])
def test_what_it_lacks_is_never_a_failed_test(runner, code, what, kind):
    exercise = with_cases({"call": "f()", "returns": "1", "hidden": kind == "hidden"})
    if kind == "file":
        exercise = with_tests("from answer import f\ndef test_it(): assert f() == 1")
    swallowing = f"def f():\n    try:\n        {code.replace(chr(10), '; ')}\n    except Exception:\n        return 0\n    return 1"
    with pytest.raises(UsageError, match="a limit of this sandbox") as raised:
        Tutor(runner).review(swallowing, exercise=exercise)
    assert (f"needs {what}," in str(raised.value)) == (kind != "hidden")


@pytest.mark.parametrize(
    ("code", "what"),
    [
        (
            "try: import colorsys\nexcept ImportError: pass\nimport numpy as np; f = getattr(np, 'abs')",
            "numpy",
        ),
        ("exec('import numpy')", "numpy"),
        ("from unittest import mock\nwith mock.patch('os.getuid'): pass", "os.getuid"),
        ("from time import thread_time", "time.thread_time"),
        ("print(len(range(10**10)))", "sizes above 2"),
        ("import zoneinfo; zoneinfo.ZoneInfo('Europe/Paris')", "the list of time zones"),
    ],
)
def test_an_unsupported_feature_is_reported_however_it_is_reached(runner, code, what):
    with pytest.raises(UsageError, match=f"needs {what}"):
        runner.run(code)


def test_an_edit_that_needs_an_unsupported_feature_does_not_end_the_search(runner):
    exercise = with_cases(*({"call": f"f({n})", "returns": str(n > 1)} for n in range(4)))
    review = Tutor(runner).review(
        "def f(x):\n    if x > 1000:\n        import numpy\n    return x >= 1", exercise=exercise
    )
    assert (review.feedback.line, review.feedback.proven) == (4, True)


def test_a_test_that_would_skip_for_want_of_numpy_does_not_lower_the_maximum(runner):
    exercise = with_tests("import pytest\ndef test_it(): pytest.importorskip('numpy')\ndef test_more(): pass")
    with pytest.raises(UsageError, match="needs numpy"):
        runner.check(exercise, "")


def test_a_slip_in_a_name_is_still_the_learners(runner):
    assert runner.run("import mathh").error.type == "ModuleNotFoundError"
    assert runner.run("import msvcrt").error.type == "ModuleNotFoundError"  # As on Linux, on any host.
    assert runner.run("import os; os.listdri()").error.type == "AttributeError"
    assert runner.run({"main.py": "import numpy; print(numpy.MINE)", "numpy.py": "MINE = 1"}).stdout == "1\n"


def test_an_exercise_that_requires_a_package_is_refused_before_it_runs(runner):
    case = {"call": "1", "returns": "1"}
    with pytest.raises(ExerciseError, match=r"needs pandas, which this sandbox lacks\. The WebAssembly"):
        runner.check(with_cases(case, requires=["pandas"]), "")
    assert counts(runner.check(with_cases(case, requires=["pytest"]), "")) == ("passed", 1, 0)


def test_the_command_shows_the_output_so_far_and_a_plain_message(cli, tmp_path):
    ran = cli("run", write(tmp_path / "p", {"main.py": "print('before')\nimport numpy"}))
    assert (ran.returncode, ran.stdout) == (2, "before\n")
    assert ran.stderr.startswith("sandtutor: This needs numpy, which the WebAssembly sandbox does not have.")


def test_grade_gives_such_a_learner_no_score_and_goes_on(cli, tmp_path):
    right = course_answers.right(Exercise.load("leap-year"))
    right = right if isinstance(right, str) else right["leap.py"]
    write(tmp_path / "class", {"s1.py": right, "s2.py": f"{THREAD}\n{right}"})
    assert cli("grade", "leap-year", "class", "--out", "out").returncode == 0
    with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["status"], second["status"], second["score"]) == ("passed", "needs_review", "")
    assert "needs threads" in json.dumps(second)


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_auto_picks_it_off_linux(monkeypatch, system):
    monkeypatch.setattr("sandtutor.sandbox.sys", type("sys", (), {"platform": system}))
    backend = open_backend("auto", CellSpec(1 << 20, 1 << 20, 1), keep_warm=False)
    backend.close()
    assert backend.isolation.backend == "wasm"


def test_asking_for_it_without_its_packages_says_how_to_get_them(program):
    code = "import sys; sys.modules['wasmtime'] = None\nfrom sandtutor.cli import main; main()"
    ran = subprocess.run(
        [sys.executable, "-c", code, "run", program], capture_output=True, text=True, check=False
    )
    assert (ran.returncode, ran.stdout) == (3, "")
    assert "needs wasmtime" in ran.stderr
    assert "python3 start.py setup wasm" in ran.stderr


def test_gradescope_utils_is_there(runner):
    tests = "from gradescope_utils.autograder_utils.decorators import weight\nimport answer\n@weight(3)\ndef test_it(): assert answer.f() == 1"
    assert runner.check(with_tests(tests), "def f(): return 1").test_results.points == 3
