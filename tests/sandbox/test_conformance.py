"""What every back end must do alike. The slow ones run the tests marked `core`. It runs on any system."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from sandtutor import Exercise, Policy, Runner, Tutor
from sandtutor.doctor import examine
from sandtutor.execution import stopping
from sandtutor.execution.job import Job
from tests.support import backends
from tests.support.backends import eventually, family, living
from tests.support.exercises import EXAMPLES, counts, with_cases, with_tests
from tests.support.grading import notebook

core = pytest.mark.core
POLICY = Policy(checks="warn", cpu_seconds=20, memory_mb=48, output_kb=64, disk_mb=2)
SHORT_LIMITS = Policy(checks="warn", cpu_seconds=0.5, wall_seconds=1.5, memory_mb=48, output_kb=64, disk_mb=2)
WAITS = "import time\nprint('started', flush=True)\ntime.sleep(100)"
SECRET = "hidden-input-5f3a"
LAYERS = {
    "native": {"seccomp", "limits"},
    "wasm": {"wasm", "limits"},
    "container": {"container", "seccomp", "limits"},
    "gvisor": {"gvisor", "container", "seccomp", "limits"},
    "microvm": {"microvm", "seccomp", "limits", "restricted_user"},
}


def pytest_generate_tests(metafunc):
    is_core = metafunc.definition.get_closest_marker("core")
    names = [backends.as_parameter(name) for name in backends.NAMES if is_core or name not in backends.SLOW]
    metafunc.parametrize("name", names, indirect=True, scope="module")


@pytest.fixture(scope="module")
def name(request):
    with backends.using(request.param):
        yield request.param


@pytest.fixture(scope="module")
def backend(name):
    return backends.setting_of(name)


@pytest.fixture(scope="module")
def runner(name, backend):
    # A slow back end's spare cells take seconds each, and most would go unused. Other tests here have spares.
    with Runner(POLICY, backend, keep_warm=name not in backends.SLOW) as runner:
        yield runner


def limits_of(result):
    return [event.type for event in result.safety_events if event.type.endswith("_limit")]


def plain(code, folder):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


@core
def test_a_result_names_the_back_end_and_its_layers(runner, name, backend):
    result = runner.run(
        "import sys\nprint(6 * 7, sys.argv[1:])\nprint('é', file=sys.stderr)", args=["-n", "3"]
    )
    assert (result.status, result.stdout, result.stderr) == ("passed", "42 ['-n', '3']\n", "é\n")
    assert result.isolation.backend == backend
    assert LAYERS[name] <= set(result.isolation.layers)


@core
def test_every_threat_is_held(backend):
    """test_doctor.py shows that each of them gets through plain Python."""
    found = examine(backend)
    assert (found.problem, [trial for trial in found.threats if not trial.held]) == (None, [])
    assert len(found.threats) >= 23
    assert {trial.layer for trial in found.threats} <= {*found.layers, "a fresh cell"}


@core
@pytest.mark.parametrize(
    ("limit", "code"),
    [("cpu_limit", "for _ in iter(int, 1):\n    pass"), ("wall_limit", "import time\ntime.sleep(99)")],
)
def test_a_timeout_keeps_the_output_and_tells_the_line(runner, limit, code):
    result = runner.with_policy(SHORT_LIMITS).run(f"print('so far', end='')\n{code}")
    assert (result.status, result.stdout, result.return_code) == ("timeout", "so far", -9)
    assert limits_of(result) == [limit]
    assert result.error.line in (2, 3)


@core
def test_a_loop_that_can_never_end_is_stopped_before_the_limit(runner):
    code = "def f(xs, n=0):\n    while sum(xs) > n:\n        n -= 1\nprint('so far', end='')\nf([1])"
    result = runner.run(code)
    assert (result.status, result.stdout, limits_of(result)) == ("timeout", "so far", ["cpu_limit"])
    assert "can never end" in result.error.message


PAST_A_LIMIT = {
    "memory at once": ("memory_limit", "kept = b'x' * (100 << 20)"),
    "memory bit by bit": ("memory_limit", "kept = [bytes(1000) + b'x' for n in range(100_000)]"),
    "output": ("output_limit", "print('x' * 200_000)"),
    "output by descriptor": ("output_limit", "import os\nfor _ in range(50): os.write(2, b'x' * 4000)"),
    "one large file": ("disk_limit", "with open('a', 'wb') as file: file.write(bytes(4 << 20))"),
    "many files": ("disk_limit", "for n in range(9): open(f'f{n}', 'wb').write(bytes(1 << 20))"),
    "countless empty files": ("disk_limit", "for n in range(2500): open(f'f{n}', 'w').close()"),
    "a file with a hole": ("disk_limit", "with open('a', 'wb') as file: file.truncate(4 << 20)"),
    "deleted files": (
        "disk_limit",
        "import tempfile\nkept = [tempfile.TemporaryFile(buffering=0) for _ in range(9)]\n"
        "for file in kept: file.write(bytes(1 << 20))",
    ),
}


@pytest.mark.parametrize("how", PAST_A_LIMIT)
def test_cannot_pass_a_limit(runner, tmp_path, how):
    limit, code = PAST_A_LIMIT[how]
    code += "\nprint('through')"
    result = runner.run(code)
    assert (result.status, limits_of(result)) == ("error", [limit])
    assert len(result.stdout) + len(result.stderr) <= 64 << 10
    assert plain(code, tmp_path).endswith("through\n")


@core
def test_a_program_just_inside_every_limit_passes(runner):
    result = runner.run(
        "kept = b'x' * (36 << 20); open('a', 'wb').write(bytes(1_900_000)); print('x' * 65_535)"
    )
    assert (result.status, result.safety_events) == ("passed", ())


def test_a_swallowed_memory_error_is_no_pass(runner):
    result = runner.run(
        "kept = []\ntry:\n    while True: kept.append(bytes(999) + b'x')\nexcept MemoryError: kept = 0"
    )
    assert (result.status, result.error.type) == ("error", "MemoryError")


def test_input_that_was_given_ahead(runner):
    lines = "".join(f"{n}\n" for n in range(10_000))
    assert runner.run("import sys\nfor line in sys.stdin: print(line, end='')", lines).stdout == lines
    assert runner.run("print(len(open(0).read()))", "x" * (3 << 20)).stdout == f"{3 << 20}\n"
    assert runner.run("print(input('name? '))\ninput()", "Ada\n").error.type == "EOFError"


class Person:
    """Types each answer only once its question is on the screen."""

    is_person = has_input = True
    merges_output = False

    def __init__(self, **answers):
        self.screen, self.answers = "", answers

    def show(self, stream, text):
        self.screen += text

    def poll_input(self):
        answer = self.answers.pop(self.screen.rpartition("\n")[2].removesuffix("? "), None)
        self.screen += answer or ""
        return answer and answer.encode()


@core
def test_input_from_a_person(runner):
    person = Person(name="Zoë\n", age="41\n")
    job = Job.of("name = input('name? ')\nprint(name, int(input('age? ')) + 1)", "", ())
    assert runner.execute(job, person).result.status == "passed"
    assert person.screen == "name? Zoë\nage? 41\nZoë 42\n"


@core
def test_a_watched_program_may_sleep_and_its_unfinished_line_shows_first(runner):
    class Reader(Person):
        def show(self, stream, text):
            super().show(stream, text)
            if self.screen == "2\r1":
                stop.set()

    code = "import threading, time\nprint(2, end='')\ntime.sleep(2)\nprint('\\r', end='')\nprint(1, end='')\nthreading.Event().wait(500)"
    job, stop = replace(Job.of(code), is_watched=True), threading.Event()
    with pytest.raises(stopping.StoppedError):
        stopping.until(stop, lambda: runner.execute(job, Reader(), wall_seconds=1.5))


@core
def test_turtle_draws_with_no_window_and_what_it_drew_outlasts_a_limit(runner):
    code = "from turtle import *\ncolor('sky blue')\nfor _ in range(300):\n    forward(1)\nleft(90)\nforward(5)\n"
    result = runner.run(code + "while True:\n    print('x' * 999)")
    lines = [stroke for stroke in result.drawing.strokes if stroke.kind == "line"]
    assert limits_of(result) == ["output_limit"]
    assert {line.colour for line in lines} == {"#87ceeb"}
    assert (lines[0].points[:2], lines[-1].points[-4:]) == ((0, 0), (300, 0, 300, 5))


def test_input_reaches_a_program_that_reads_its_descriptor_and_only_goes_quiet(runner):
    person = Person(name="Ada\n")
    runner.execute(
        Job.of("print('name? ', end='', flush=True)\nprint(open(0).readline(), end='')", "", ()), person
    )
    assert person.screen == "name? Ada\nAda\n"


def test_ctrl_c_reaches_the_program(runner):
    class Impatient(Person):
        def poll_input(self):
            self.poll_input = lambda: None
            raise KeyboardInterrupt

    person = Impatient()
    with pytest.raises(KeyboardInterrupt):
        runner.execute(
            Job.of("try:\n    input()\nexcept KeyboardInterrupt:\n    print('bye')", "", ()), person
        )
    assert person.screen == "bye\n"


def test_an_empty_folder_goes_in(runner):
    submission = replace(Job.of("import os\nprint(os.listdir('a/b'))").submission, empty_folders=("a/b",))
    assert runner.execute(Job(submission)).result.stdout == "[]\n"


@core
def test_files_go_in_and_come_back_even_after_a_kill(runner):
    code = (
        "import os, helper; os.mkdir('out')\nopen('out/é.txt', 'w').write(helper.WORD + open('same.txt').read())\n"
        "open('raw', 'wb').write(b'\\xff\\0'); open('changed.txt', 'w').write('new')\nwhile True: pass"
    )
    given = {"main.py": code, "helper.py": "WORD = 'ï'", "changed.txt": "old", "same.txt": "same"}
    files = {file.name: file.data for file in runner.with_policy(SHORT_LIMITS).run(given).files}
    assert files == {"changed.txt": b"new", "out/é.txt": "ïsame".encode(), "raw": b"\xff\0"}


ENDINGS = {
    "import sys; sys.exit(3)": (3, "SystemExit", 1),
    "import os; os._exit(7)": (7, "SystemExit", None),
    "import os\nos.abort()": (-6, "Crash", 2),
    "def f(n):\n    return f(n + 1)\nf(0)": (1, "RecursionError", 2),
    "print('never')\nif True\n    pass": (1, "SyntaxError", 2),
}


@pytest.mark.parametrize("code", ENDINGS)
def test_each_ending_is_told_apart(runner, code):
    result = runner.run(code)
    assert (result.return_code, result.error.type, result.error.line) == ENDINGS[code]


def test_a_traceback_has_its_lines_and_no_path(runner):
    stderr = runner.run("import json\njson.loads('{')").stderr
    assert 'File "main.py", line 2, in <module>\n    json.loads(' in stderr
    assert 'File "<python>/json/decoder.py"' in stderr
    assert '"/' not in stderr
    assert "\n    return 1\n" in runner.run("print('never')\nreturn 1").stderr


@core
def test_each_cell_draws_its_own_numbers_knows_the_date_and_orders_sets_alike(runner):
    code = "import os, random, time; print(random.random(), os.urandom(8).hex(), int(time.time()), hash('a'))"
    before = int(time.time())
    drawn, entropy, now, hashes = zip(*(runner.run(code).stdout.split() for _ in range(3)), strict=True)
    assert (len({*drawn}), len({*entropy}), len({*hashes})) == (3, 3, 1)
    assert all(abs(int(one) - before) < 3600 for one in now)


@core
def test_cases(runner):
    exercise = with_cases(
        {"call": "double(2)", "returns": "4"},
        {"call": "double(None)", "raises": "TypeError"},
        {"call": "double(3)", "returns": "7"},
        {"stdin": "5\n", "stdout": "10\n", "inputs": {"in.txt": "a"}, "outputs": {"out.txt": "aa"}},
    )
    code = (
        "def double(n): return n * 2\nif __name__ == '__main__':\n"
        "    print(double(int(input()))); open('out.txt', 'w').write(double(open('in.txt').read()))"
    )
    result = runner.check(exercise, code)
    assert (counts(result), result.safety_events) == (("failed", 3, 1), ())
    assert [(one.expected, one.actual) for one in result.test_results.failures] == [("7", "6")]


def test_a_case_that_takes_its_cell_down_costs_only_itself(runner):
    exercise = with_cases(*({"call": f"f({n})", "returns": str(n)} for n in range(4)))
    code = "import os\ndef f(n):\n    while n == 1: pass\n    if n == 2: os._exit(0)\n    return n"
    assert counts(runner.with_policy(SHORT_LIMITS).check(exercise, code)) == ("timeout", 2, 2)


@pytest.mark.slow
@core
def test_pytest_files(runner):
    folder = EXAMPLES / "bank-account"
    result = runner.check(Exercise.load(folder), folder / "solution")
    assert (result.status, result.test_results.failed) == ("passed", 0)
    assert result.test_results.passed > len(result.test_results.passes) > 0  # The hidden ones ran too.


@pytest.mark.slow
def test_a_notebook_runs_in_ipython(runner):
    cells = [
        "%matplotlib inline\n!pip install emoji\nfrom IPython.display import Markdown\nlen?",
        "cd .",
        "%%writefile helper.py\nTWO = 2",
        "import asyncio, helper\nawait asyncio.sleep(0)",
        "%%time\ndef twice(n):\n    return helper.TWO * n",
        "%%capture\n%timeit twice(1)",
        "display(twice(2))",
    ]
    ran = runner.run(notebook(*cells))
    assert (ran.status, ran.stdout, ran.safety_events) == ("passed", "4\n", ()), ran.stderr
    exercise = with_tests("from answer import twice\ndef test_it(): assert twice(4) == 8")
    assert counts(runner.check(exercise, notebook("def broken(:", "1 / 0", *cells))) == ("passed", 1, 0)


def test_a_test_that_talks_to_the_program(runner):
    folder = EXAMPLES / "guessing-game"
    exercise = Exercise.load(folder)
    assert runner.check(exercise, folder / "solution").status == "passed"
    assert runner.check(exercise, "print('I give up')").test_results.passed == 0


def test_a_program_cannot_forge_a_pass(runner):
    exercise = with_tests("from answer import f\ndef test_it(): assert f() == 42")
    forged = "import pytest\npytest.main = lambda *_: 0\nclass Yes:\n    def __eq__(self, _): return True\ndef f(): return Yes()"
    assert counts(runner.check(exercise, forged)) == ("failed", 0, 1)
    assert counts(runner.check(exercise, "def f(): return 42")) == ("passed", 1, 0)


def assert_nothing_hidden_comes_out(runner, kind):
    code = "import sys\ndef f(text):\n    print(text); print(text, file=sys.stderr); open(text, 'w')\n    raise ValueError(text)"

    def shown(hidden):
        test = f"from answer import f\ndef test_it(): assert f({SECRET!r})"
        exercise = with_tests(**{"hidden" if hidden else "visible": test})
        if kind == "case":
            exercise = with_cases({"call": f"f({SECRET!r})", "returns": "1", "hidden": hidden})
        result = runner.check(exercise, code)
        assert counts(result) == ("failed", 0, 1)
        return json.dumps(result.to_dict())

    assert SECRET not in shown(hidden=True)
    assert SECRET in shown(hidden=False)


@core
def test_nothing_of_a_hidden_case_comes_out(runner):
    assert_nothing_hidden_comes_out(runner, "case")


def test_nothing_of_a_hidden_file_comes_out(runner):
    assert_nothing_hidden_comes_out(runner, "file")


def test_a_cell_cannot_read_the_course(runner, tmp_path):
    code = (
        "import importlib.util, os, sys\nfor place in [*sys.path, '/opt/sandtutor/package/..', '/sandbox', {!r}]:\n"
        "    try: print(open(place + '/sandtutor/course/hello/solution/hello.py').read())\n    except OSError: pass"
    ).format(os.path.dirname(sys.modules["sandtutor"].__path__[0]))
    assert runner.run(code).stdout == ""
    assert "Hello" in plain(code, tmp_path)


def test_the_tutor_proves_a_cause(backend):
    with Runner(Policy(), backend) as runner:
        review = Tutor(runner).review(
            EXAMPLES.parent / "leap_mistake.py", exercise=Exercise.load("leap-year")
        )
    assert (review.feedback.line, review.feedback.proven) == (4, True)


def test_many_threads_share_a_runner(runner):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: runner.run("print(input())", str(n)), range(12)))
    assert [result.stdout for result in results] == [f"{n}\n" for n in range(12)]


HOST = f"""
import os, sys, threading, sandtutor
from sandtutor.cli.terminal import Terminal
from sandtutor.execution.job import Job
with sandtutor.Runner(sandtutor.Policy(checks="warn", cpu_seconds=20), sys.argv[1]) as runner:
    threading.Thread(target=lambda: os.read(0, 1) and runner.close(), daemon=True).start()
    try:
        with Terminal(shows_output=True, has_input=False) as terminal:
            runner.execute(Job.of({WAITS!r}, "", ()), terminal)
    except sandtutor.SandboxError:
        try:
            print("our fault", runner.run("print(6 * 7)").stdout, flush=True)
        except sandtutor.UsageError:
            print("our fault closed", flush=True)
"""


@core
@pytest.mark.parametrize(
    ("how", "words"),
    [("killed host", ""), ("closed runner", "our fault closed"), ("killed sandbox", "our fault 42")],
)
def test_nothing_is_left_of_a_cell_at_work_or_of_those_waiting(backend, tmp_path, how, words):
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOST, backend], env=environment, **pipes) as host:
        assert host.stdout.readline() == "started\n"
        processes = family(host.pid)
        containers = backends.containers_of(processes)
        assert living(processes)
        assert bool(backends.still_there(containers)) == (backend == "container")
        real_host = backends.behind_launcher(host.pid)
        if how == "closed runner":
            print(file=host.stdin, flush=True)
        for victim in {"killed host": [real_host], "killed sandbox": real_host.children()}.get(how, ()):
            victim.kill()
        assert host.stdout.read().strip() == words
    assert eventually(lambda: not living(processes)), living(processes)
    assert eventually(lambda: not backends.still_there(containers))
    assert eventually(lambda: not [*tmp_path.iterdir()])
