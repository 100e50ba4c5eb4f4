"""Ordinary programs just work, and do what they do in plain Python."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandtutor import Policy, Runner, clock
from sandtutor.execution.supervisor import Supervisor
from tests.support import machines
from tests.support.ordinary_programs import AS_IN_PLAIN_PYTHON

machine = machines.fixture(machines.FEW)

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.mark.parametrize("name", AS_IN_PLAIN_PYTHON)
def test_does_what_plain_python_does(host, tmp_path, name):
    files = AS_IN_PLAIN_PYTHON[name]
    files = {"main.py": files} if isinstance(files, str) else files
    for file, content in files.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(content, encoding="utf-8")
    stdin = "one\ntwo\nthree\n"
    plain = subprocess.run(
        [sys.executable, "-X", "utf8", "main.py"],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=tmp_path,
        env={},
        check=False,
    )
    result = host.run(files, stdin, cpu_seconds=20)
    assert (result["stdout"], result["return_code"]) == (plain.stdout, plain.returncode)
    assert result["stderr"] == plain.stderr.replace(f"{tmp_path}/", "")
    assert result["status"] == ("error" if plain.returncode else "passed")
    assert not [event for event in result["safety_events"] if event["type"].endswith("_denied")]


@pytest.mark.needs("science")
def test_numpy_pandas_and_pictures_work_under_the_default_limits(host):
    result = host.run(
        "import matplotlib.pyplot as plt, numpy as np, pandas as pd\n"
        "table = pd.DataFrame({'kind': list('aab'), 'n': [1, 2, 4]}); table.to_csv('t.csv', index=False)\n"
        "print(pd.read_csv('t.csv').groupby('kind').n.sum().tolist(), (np.ones((300, 300)) @ np.ones(300))[0])\n"
        "table.plot(title='$x^2$'); plt.figure(); plt.bar([1], [2]); plt.show()\n"
        "figure, axes = plt.subplots(); axes.plot([1, 2]); figure.show(); figure.savefig('own.png')",
        checks="standard",
    )
    assert (result["status"], result["stdout"], result["stderr"]) == ("passed", "[3, 4] 300.0\n", "")
    assert result["safety_events"] == []
    assert {file["name"]: file["media_type"] for file in result["files"]} == {
        **dict.fromkeys(["figure-1.png", "figure-2.png", "figure-3.png", "own.png"], "image/png"),
        "t.csv": "text/plain",
    }


@pytest.mark.needs("science")
def test_numpy_loads_even_where_we_did_not_see_it_coming(host):
    assert host.run("print(__import__('num' + 'py').arange(4).sum())", cpu_seconds=20)["stdout"] == "6\n"


@pytest.mark.needs("science")
@pytest.mark.parametrize(
    "code", ["import random; print(random.random())", "import numpy; print(numpy.random.rand())"]
)
def test_each_run_draws_its_own_numbers(runner, code):
    assert len({runner.run(code).stdout for _ in range(5)}) == 5


def test_a_traceback_through_a_library_shows_no_host_path(host):
    result = host.run("import json, warnings; warnings.warn('hm')\njson.loads('{')")
    assert 'File "<python>/json/decoder.py"' in result["stderr"]
    assert result["stderr"].startswith("main.py:1: UserWarning")
    assert '"/' not in result["stderr"]
    assert result["error"]["line"] == 2


def test_written_files_come_back(host):
    code = (
        "import os; os.mkdir('out')\nforgotten = open('out/é.txt', 'w'); forgotten.write('never closed')\n"
        "open('raw', 'wb').write(b'\\xff\\0'); open('changed.txt', 'w').write('new'); open(b'\\xff', 'w').close()\n"
        "os.write(os.open('secret', os.O_CREAT | os.O_WRONLY, 0), b'shh')"
    )
    result = host.run({"main.py": code, "changed.txt": "old", "same.txt": "same"})
    assert {file["name"]: (file["size"], file["text"], file["base64"]) for file in result["files"]} == {
        "changed.txt": (3, "new", None),
        "out/é.txt": (12, "never closed", None),
        "raw": (2, None, "/wA="),
        "secret": (3, "shh", None),
        "\ufffd": (0, "", None),
    }


def test_written_files_are_bounded(runner):
    result = runner.run(
        "open('a-large', 'wb').write(bytes(9 << 20))\nfor n in range(300): open(f'f{n}', 'w').write('x')"
    )
    assert result.status == "passed"
    assert len(result.files) == 100
    assert [(file.size, file.data) for file in result.files[:2]] == [(9 << 20, None), (1, b"x")]


@pytest.mark.needs("science")
def test_a_picture_is_a_png(runner):
    (picture,) = runner.run("import pandas\npandas.Series([1, 2]).plot().figure.show()").files
    assert picture.data.startswith(PNG)


def test_a_lot_of_input_and_output_at_once(runner):
    lines = "".join(f"{n}\n" for n in range(70_000))
    assert runner.run("import sys\nfor line in sys.stdin: print(line, end='')", stdin=lines).stdout == lines
    assert runner.run("print('ignores it')", stdin=lines).status == "passed"


def test_arguments_arrive_as_they_are(runner):
    args = ["-n", "3", "two words", "$HOME", "é", ""]
    assert runner.run("import sys; print(sys.argv)", args=args).stdout == f"{['main.py', *args]}\n"


@pytest.mark.slow
@pytest.mark.parametrize("on_a_thread", [False, True])
def test_64_correct_programs_at_once_cause_no_timeout(on_a_thread):
    """Each needs a third of its wall limit on a core of its own, which it does not get."""
    code = (
        "import time\nend = time.process_time() + 0.2\nwhile time.process_time() < end: pass\nprint(input())"
    )
    if on_a_thread:
        code = f"import threading\nthreading.Thread(target=exec, args=({code!r}, {{}})).start()"
    with Runner(Policy(cpu_seconds=0.5, wall_seconds=0.6)) as runner, ThreadPoolExecutor(64) as pool:
        results = list(pool.map(lambda n: runner.run(code, stdin=str(n)), range(64)))
    assert [(result.status, result.stdout) for result in results] == [("passed", f"{n}\n") for n in range(64)]


@pytest.mark.parametrize("step", ["send", "check_limits"])
def test_a_delay_of_the_host_causes_no_timeout(runner, monkeypatch, step):
    usual = getattr(Supervisor, step)

    def late(supervisor, *arguments, **options):
        for _ in range(12):  # The clock would take one long gap for a suspended machine.
            time.sleep(0.1)
            clock.now()
        return usual(supervisor, *arguments, **options)

    monkeypatch.setattr(Supervisor, step, late)
    result = runner.with_policy(Policy(wall_seconds=1)).run("import time\ntime.sleep(0.2)")
    assert result.status == "passed"


@pytest.mark.needs("science")
def test_a_figure_shown_without_blocking_can_still_be_drawn_in(runner):
    result = runner.run(
        "import matplotlib; matplotlib.use('TkAgg'); import matplotlib.pyplot as plt\n"
        "for n in range(3): plt.plot([n, 1]); plt.pause(0.01)\nprint(len(plt.gca().lines))"
    )
    assert (result.stdout, [file.name for file in result.files]) == ("3\n", ["figure-1.png"])


def test_a_program_that_closes_its_input_cannot_signal_the_host(machine):
    code = "import signal, sandtutor; signal.signal(signal.SIGPIPE, signal.SIG_DFL)\n"
    code += "print(sandtutor.run('import os, time; os.close(0); time.sleep(0.1)', 'x' * 999_999).status)"
    assert machine.python("-c", code).stdout == "passed\n"
