"""The commands, as a person or a script uses them."""

import json
import os
import subprocess
import sys

import pexpect
import pytest

from sandtutor import Policy, Runner
from sandtutor.execution import supervisor
from sandtutor.execution.job import Job
from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def terminal(write):
    started = []

    def start(code, *flags):
        arguments = ["-m", "sandtutor", "run", str(write("a.py", code)), *flags]
        started.append(pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=60))
        return started[-1]

    yield start
    for child in started:
        child.close(force=True)


def finish(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_the_examples(cli):
    ran = cli("run", EXAMPLES / "average.py")
    assert (ran.returncode, ran.stdout, ran.stderr) == (
        0,
        "maths: 82.3\nhistory: 67.0\nmusic: no marks yet\n",
        "",
    )
    ran = cli("run", EXAMPLES / "guess.py", stdin="".join(f"{n}\n" for n in range(1, 21)))
    assert ran.stdout.endswith("That's it!\n")


@pytest.mark.parametrize(
    ("page", "flags", "start"),
    [("README.md", (), "  is_leap(2023) should"), ("docs/feedback.md", ("--trace", "--hints", "1"), "✗ 4")],
)
def test_the_docs_show_what_a_mistake_really_looks_like(cli, page, flags, start):
    ran = cli("check", "leap-year", EXAMPLES / "leap_mistake.py", *flags)
    assert ran.returncode == 1
    assert ran.stdout[ran.stdout.index(start) :] in (EXAMPLES.parent / page).read_text(encoding="utf-8")


def test_json_holds_the_result_and_the_feedback(cli, write, runner):
    ran = cli("run", write("a.py", "print('é\x9b')\n1 / 0"), "--json")
    answer = json.loads(ran.stdout)
    assert (ran.returncode, ran.stderr, ran.stdout.isascii()) == (1, "", True)
    assert answer.keys() == {*runner.run("").to_dict(), "feedback"}
    assert (answer["stdout"], answer["feedback"]["cause"]) == ("é\x9b\n", "division_by_zero")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["nothing.py"], 2, "no such file"),
        (["a.py", "--stdin", "nothing.txt"], 2, "--stdin nothing.txt"),
        (["a.py", "--include", "nothing.txt"], 2, "nothing.txt"),
        (["a.py", "--cpu-seconds", "0"], 2, "--cpu-seconds must be"),
        (["a.py", "--include", "a.py", "b.py"], 2, "an --include of its own"),
        (["a.py", "-n", "3"], 2, "after `--`"),
        (["a.py", "--checks", "off"], 2, "--checks"),
        (["a.py", "--out", "a.py"], 2, "--out"),
        (["a.py", "--backend", "microvm"], 3, "The microvm back end "),
        (["a.py", "--checks", "strict"], 1, "was not run"),
        (["a.py", "--deny-imports", "math,os"], 1, "ruled out"),
    ],
    ids=str,
)
def test_exit_codes_and_their_messages(cli, write, arguments, code, words):
    write("a.py", "import os")
    ran = cli("run", *arguments)
    assert (ran.returncode, ran.stdout) == (code, "")
    assert words in ran.stderr
    assert "Traceback" not in ran.stderr


def test_every_policy_field_is_a_flag(cli):
    usage = cli("run", "--help").stdout
    assert all(f"--{name.replace('_', '-')} " in usage for name in Policy.__struct_fields__)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_input_and_arguments(cli, write, encoding):
    write("a.py", "import sys; print(repr(input()), sys.argv)")
    write("in.txt", "Zoë\r\n".encode(encoding))
    assert (
        cli("run", "a.py", "--stdin", "in.txt", "--", "-n", "--json").stdout
        == "'Zoë' ['a.py', '-n', '--json']\n"
    )


@pytest.mark.parametrize(("name", "encoding"), [("in.txt", "cp1252"), ("home/config.toml", "utf-16")])
def test_input_and_settings_must_be_utf_8(cli, write, tmp_path, name, encoding):
    write("a.py", "")
    write("in.txt", "")
    write(name, "# Zoë".encode(encoding))
    ran = cli("run", "a.py", "--stdin", "in.txt", SANDTUTOR_HOME=str(tmp_path / "home"))
    assert (ran.returncode, name in ran.stderr, "set the encoding to UTF-8" in ran.stderr) == (2, True, True)


@pytest.mark.parametrize(
    "read", ["sys.stdin.read()", "''.join(sys.stdin)", "sys.stdin.buffer.read()", "open(0).read()"]
)
def test_piped_input_reaches_the_program(cli, write, read):
    lines = 10_000 if "sys" in read else 3
    assert (
        cli("run", write("a.py", f"import sys; print(len({read}))"), stdin="abcd\n" * lines).stdout
        == f"{5 * lines}\n"
    )


def test_a_program_that_wants_no_input_takes_none(write):
    source, sink = os.pipe()
    os.write(sink, b"for the next command")
    subprocess.run(
        [sys.executable, "-m", "sandtutor", "run", write("a.py", "import time; time.sleep(0.8)")],
        stdin=source,
        check=True,
    )
    os.close(sink)
    with open(source, "rb") as rest:
        assert rest.read() == b"for the next command"


@pytest.mark.slow
def test_a_missing_neighbour_names_include_and_include_mends_it(cli, write):
    write("work/a.py", "import helper\nprint(open('data/marks.csv').read(), open('far.txt').read())")
    write("work/helper.py", "")
    write("work/data/marks.csv", "72")
    write("far.txt", "far")
    assert "--include helper.py" in cli("run", "work/a.py").stderr
    assert "--include data/marks.csv" in cli("run", "work/a.py", "--include", "work/helper.py").stderr
    ran = cli("run", "work/a.py", "--include", "helper.py", "--include", "work/data", "--include", "far.txt")
    assert ran.stdout == "72 far\n"


@pytest.mark.slow
def test_a_flag_beats_the_environment_which_beats_the_config_file(cli, write, tmp_path):
    write("a.py", "print('x' * 9000)")
    write("config.toml", "output_kb = 7")  # Beside the submission, so never read.
    write("home/config.toml", "format = 1\r\noutput-kb = 1\r\ndeny_imports = ['os']".encode("utf-8-sig"))

    def kept(*flags, **environment):
        ran = cli("run", "a.py", "--json", *flags, **environment)
        return len(json.loads(ran.stdout)["stdout"]) >> 10

    home = {"SANDTUTOR_HOME": str(tmp_path / "home")}
    assert kept() == 8
    assert kept(**home) == 1
    assert kept(**home, SANDTUTOR_OUTPUT_KB="2") == 2
    assert kept("--output-kb", 3, **home, SANDTUTOR_OUTPUT_KB="2") == 3


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("cpu = 1", "no setting called 'cpu'"),
        ("memory_mb = 'a'", "memory_mb must"),
        ("a b", "line 1"),
        ("format = 2", "format 1"),
    ],
)
def test_a_bad_config_file_is_named(cli, write, tmp_path, config, words):
    write("config.toml", config)
    ran = cli("run", write("a.py", ""), SANDTUTOR_HOME=str(tmp_path))
    assert ran.returncode == 2
    assert "config.toml" in ran.stderr
    assert words in ran.stderr


def test_out_keeps_files_and_replaces_nothing(cli, write, tmp_path):
    code = (
        "import os; os.mkdir('link')\nfor name in ('a.py', '.bashrc', 'link/x'): open(name, 'w').write('new')"
    )
    write("a.py", code)
    (tmp_path / "link").symlink_to(write("elsewhere/keep", "").parent)
    assert "--out" in cli("run", "a.py").stderr
    assert "saved as a-2.py" in cli("run", "a.py", "--out", ".").stderr
    assert ((tmp_path / "a.py").read_text(), (tmp_path / "a-2.py").read_text()) == (code, "new")
    assert not (tmp_path / ".bashrc").exists()
    assert not (tmp_path / "elsewhere/x").exists()


@pytest.mark.needs("science")
def test_out_keeps_a_plot(cli, tmp_path):
    assert cli("run", EXAMPLES / "plot.py", "--out", "pictures").returncode == 0
    assert (tmp_path / "pictures/figure-1.png").read_bytes().startswith(b"\x89PNG")


def test_a_programs_text_cannot_command_the_terminal(cli, write):
    code = "E = '\x1b]0;x\x07\x9b\u202e'; print('\x1b[1;32m' + E); open(E, 'w'); raise ValueError(E)"
    ran = cli("run", write("a.py", code))
    assert ran.stdout == "\\x1b]0;x\\x07\\x9b\\u202e\n"
    assert not set("\x1b\x07\x9b\u202e") & set(ran.stderr)


def test_at_a_terminal_output_comes_at_once_and_waiting_is_free(terminal):
    code = "import os, sys\nprint('tty', any(map(os.isatty, range(3))))\nprint('Hello,', input('Name? '))"
    child = terminal(code, "--wall-seconds", "0.5")
    child.expect_exact("tty False\r\nName? ")
    assert child.expect([pexpect.TIMEOUT, "\n"], timeout=1.5) == 0
    child.sendline("Ada")
    child.expect_exact("Hello, Ada")
    assert finish(child) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "words", "code"), [("d", "more input than there was", 1), ("c", "Stopped.", 130)]
)
def test_control_keys_at_a_prompt(terminal, key, words, code):
    child = terminal("input('? ')")
    child.expect_exact("? ")
    child.sendcontrol(key)
    child.expect_exact(words)
    assert finish(child) == code


@pytest.mark.slow
def test_a_thread_cannot_compute_for_free_while_the_program_waits(terminal):
    child = terminal(
        "import threading\nthreading.Thread(target=exec, args=('while 1: pass',)).start()\ninput()"
    )
    child.expect_exact("CPU time")
    assert finish(child) == 1


def test_waiting_for_a_person_has_a_limit_too(monkeypatch):
    class Absent:
        is_person = has_input = True
        merges_output = False

        def poll_input(self):
            return None

    assert supervisor.MAX_WAIT_SECONDS == 600
    monkeypatch.setattr(supervisor, "MAX_WAIT_SECONDS", 0.3)
    with Runner(Policy(wall_seconds=0.2)) as runner:
        outcome = runner.execute(Job.of("input()", "", ()), Absent())
    assert (outcome.result.status, outcome.wanted_input) == ("timeout", True)


@pytest.mark.slow
def test_ctrl_c_reaches_the_program_first(terminal):
    child = terminal(
        "try: input('? ')\nexcept KeyboardInterrupt: print('saved')\nfor _ in iter(int, 1): pass"
    )
    child.expect_exact("? ")
    child.sendcontrol("c")
    child.expect_exact("saved")
    assert finish(child) == 130


def test_the_two_output_streams_keep_their_order_at_a_terminal(terminal):
    child = terminal("import sys\nfor n in range(50): print(n, file=[sys.stdout, sys.stderr][n % 2])\n1 / 0")
    child.expect_exact(
        "".join(f"{n}\r\n" for n in range(50)) + 'Traceback (most recent call last):\r\n  File "a.py"'
    )
    assert finish(child) == 1
