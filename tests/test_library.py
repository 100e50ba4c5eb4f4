"""The library's contract: its names, its Result, what it submits, and what it refuses."""

import contextlib
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sandtutor
from sandtutor import Policy, Runner, SandboxError, SandtutorError, UsageError
from sandtutor.execution.reports import Reader

LIST_FILES = "import glob; print(sorted(glob.glob('**/*.*', recursive=True, include_hidden=True)))"


def test_the_public_names():
    assert sandtutor.__all__ == [
        "AsyncRunner",
        "BusyError",
        "Exercise",
        "ExerciseError",
        "Model",
        "Policy",
        "Result",
        "Runner",
        "SandboxError",
        "SandtutorError",
        "Tutor",
        "UsageError",
        "run",
    ]
    assert issubclass(UsageError, SandtutorError)
    assert issubclass(SandboxError, SandtutorError)


def test_one_call_needs_no_set_up():
    result = sandtutor.run("print(6 * 7)").to_dict()
    assert isinstance(result.pop("duration_ms"), int)
    assert set(result.pop("isolation")) == {"backend", "layers"}
    assert result == {
        "status": "passed",
        "stdout": "42\n",
        "stderr": "",
        "return_code": 0,
        "test_results": {"passed": 0, "failed": 0, "failures": [], "points": 0, "max_points": 0},
        "safety_events": [],
        "error": None,
        "files": [],
        "drawing": None,
    }
    assert sandtutor.run("import os", policy=Policy(checks="strict")).status == "blocked"


@pytest.mark.parametrize("code", ["1 / 0", "def (", "import ctypes", "\0", "while True: pass", "exit(2)"])
def test_every_result_has_every_key_and_is_immutable(tight, code):
    result = tight.run(code)
    assert json.loads(json.dumps(result.to_dict())).keys() == tight.run("").to_dict().keys()
    with pytest.raises(AttributeError):
        result.status = "passed"


def test_policy_defaults():
    assert Policy() == Policy(
        cpu_seconds=2,
        wall_seconds=6,
        total_seconds=60,
        memory_mb=256,
        output_kb=512,
        disk_mb=16,
        checks="standard",
    )
    assert Policy(cpu_seconds=1).wall_seconds == 3


@pytest.mark.parametrize(
    "bad",
    [
        {"cpu_seconds": 0},
        {"cpu_seconds": float("nan")},
        {"cpu_seconds": "2"},
        {"wall_seconds": float("inf")},
        {"memory_mb": 1.5},
        {"disk_mb": -1},
        {"output_kb": True},
        {"checks": "off"},
        {"allow_imports": ["os, sys"]},
        {"deny_imports": 3},
        {"allow_imports": ["os"], "deny_imports": ["os"]},
    ],
    ids=str,
)
def test_a_bad_policy_names_its_field(bad):
    with pytest.raises(UsageError, match=next(iter(bad))):
        Policy(**bad)


def test_a_back_end_is_never_swapped_for_another():
    with pytest.raises(UsageError, match="backend must be"):
        Runner(backend="none")
    with pytest.raises(SandboxError, match="The microvm back end "):
        Runner(backend="microvm")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"code": b"print(1)"}, "not bytes"),
        ({"code": Path("no-such-file.py")}, "no such file"),
        ({"code": {}}, "no .py file"),
        ({"code": {"a.py": "", "b.py": ""}}, "no main.py"),
        ({"code": {"main.py": 1}}, "str or bytes"),
        ({"code": {"main.py": "", "../a.py": ""}}, "inside the submission"),
        ({"code": {"main.py": "", "/a.py": ""}}, "inside the submission"),
        ({"code": {"main.py": "", "C:\\a.py": ""}}, "inside the submission"),
        ({"code": {"main.py": "", ".env": ""}}, "dot"),
        ({"code": {"main.py": "", "a\0": ""}}, "control character"),
        ({"code": {"main.py": "", "a": "", "a/b": ""}}, "as a folder"),
        ({"code": {"main.py": "", "a" * 300: ""}}, "too long"),
        ({"code": {"main.py": "", **{f"{n}.txt": "" for n in range(500)}}}, "500 files"),
        ({"code": {"main.py": "", "big": bytes(17 << 20)}}, "--disk-mb"),
        ({"code": {"main.py": "", **{f"{n}/{'d/' * 14}a": "" for n in range(140)}}}, "fewer files"),
        ({"code": Path("a\0")}, "not a path"),
        ({"code": "", "stdin": 3}, "stdin"),
        ({"code": "", "args": "-n 3"}, "list of strings"),
        ({"code": "", "args": [3]}, "list of strings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_callers_mistake_raises_and_is_no_status(runner, arguments, words):
    with pytest.raises(UsageError, match=words):
        runner.run(**arguments)


@pytest.fixture
def folder(tmp_path):
    for name in (
        "main.py",
        "b.py",
        "pkg/c.py",
        "notes.txt",
        ".env.py",
        ".git/d.py",
        "env/pyvenv.cfg",
        "env/e.py",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(LIST_FILES)
    (tmp_path / "link.py").symlink_to(tmp_path / "notes.txt")
    (tmp_path / "linked").symlink_to(tmp_path / "pkg")
    os.mkfifo(tmp_path / "pipe.py")
    return tmp_path


@pytest.mark.needs("linux")
def test_only_what_was_selected_is_submitted(runner, folder):
    assert runner.run(folder / "b.py").stdout == "['b.py']\n"
    assert runner.run(folder).stdout == "['b.py', 'main.py', 'pkg/c.py']\n"


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    ("name", "words"), [("link.py", "link"), (".env.py", "dot"), ("pipe.py", "ordinary")]
)
def test_a_link_a_dotfile_or_a_pipe_is_never_submitted(runner, folder, name, words):
    with pytest.raises(UsageError, match=words):
        runner.run(folder / name)


@pytest.mark.needs("linux")
def test_text_is_source_even_if_it_names_a_file(runner, folder):
    assert runner.run(str(folder / "b.py")).error.type == "SyntaxError"


@pytest.mark.needs("linux")
def test_a_denial_is_an_ordinary_exception_with_an_event(tight):
    result = tight.run(
        "import os, socket\nfor attempt in (os.fork, socket.socket, lambda: open('..' + '/x', 'w')):\n"
        "    try: attempt()\n    except OSError: print('no')"
    )
    assert (result.status, result.stdout) == ("passed", "no\n" * 3)
    denials = [(event.type, event.line) for event in result.safety_events if event.type.endswith("_denied")]
    assert denials == [("process_denied", 3), ("network_denied", 3), ("file_denied", 2)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "forged",
    [
        b'{"kind":"Finished","code":0}',
        b'{"kind":"Waiting","on":true}',
        b'{"kind":"Denied","type":"cpu_limit","detail":"","frames":[]}',
        b'{"kind":"Raised","type":"X","message":"","frames":[["main.py",99999,"f"],["/etc/passwd",1,"f"]]}',
        b'{"kind":"Raised","frames":' + b"[" * 100_000,
        b'{"kind":"Waiting","kind":' + b"[" * 400_000,
        b"\xff" * 1_700_000,
    ],
    ids=lambda forged: repr(forged[:30]),
)
def test_a_forged_report_gains_a_program_no_time(tight, forged):
    code = f"import os, time\nopen(4, 'wb', 0).write({forged[:99]!r} + {forged[99:100]!r} * {len(forged[99:])} + b'\\n')\n"
    review = sandtutor.Tutor(tight).review(code + "time.sleep(3); print('late')")
    assert review.result.status == ("passed" if b"Finished" in forged else "timeout")
    assert review.result.stdout == ""


@given(st.lists(st.binary() | st.sampled_from([b"\n", b'{"kind":"Raised",', b'"type":"', b'"}', b"\\ud800"])))
def test_the_report_reader_finds_its_way_back_after_any_bytes(chunks):
    reader = Reader()
    for chunk in chunks:
        list(reader.feed(chunk))
    assert [*reader.feed(b'\n{"kind":"Finished","code":3}\n')][-1].code == 3


def test_a_flood_of_reports_counts_as_output(runner):
    result = runner.run("import os\nfor _ in range(999): os.write(4, b'x\\n' * 30_000)")
    assert (result.status, result.safety_events[-1].type) == ("error", "output_limit")


@pytest.mark.slow
def test_many_runners_can_keep_cells_waiting():
    with contextlib.ExitStack() as stack:
        runners = [stack.enter_context(Runner()) for _ in range(25)]
        assert {one.run("print(1)").stdout for one in runners} == {"1\n"}
