"""Saved work, and the course from the command line."""

import contextlib
import json
import shlex
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from sandtutor import Exercise, ExerciseError
from sandtutor.exercises import course
from sandtutor.progress import DraftEdit, File, Key, Progress, StorageError
from tests.support.exercises import write
from tests.support.processes import wait_until
from tests.support.servers import events, serving

KEY = Key("course", "hello")
ONE = {"exercise.toml": 'format = 1\nfiles = ["a.py"]\n[[case]]\nstdout = "1"\n'}
# What format 1 wrote. Every later release must open it whole.
FORMAT_1 = """
CREATE TABLE drafts (course TEXT NOT NULL, exercise TEXT NOT NULL, revision INTEGER NOT NULL, files TEXT NOT NULL, edited_at REAL NOT NULL, PRIMARY KEY (course, exercise));
CREATE TABLE versions (id INTEGER PRIMARY KEY, course TEXT NOT NULL, exercise TEXT NOT NULL, saved_at REAL NOT NULL, status TEXT, passed INTEGER, total INTEGER, files TEXT NOT NULL);
CREATE INDEX versions_of_an_exercise ON versions (course, exercise, status);
INSERT INTO drafts VALUES ('course', 'hello', 7, '[{"name":"a.py","text":"é"},{"name":"b.png","base64":"AA=="}]', 1.5);
INSERT INTO versions VALUES (1, 'course', 'hello', 1.0, 'passed', 2, 2, '[{"name":"a.py","text":"old"}]');
PRAGMA user_version = 1;
"""


@pytest.fixture
def progress(tmp_path):
    with contextlib.closing(Progress(tmp_path / "new" / "progress.sqlite")) as progress:
        yield progress


def code(text):
    return [File("a.py", text)]


def test_a_file_in_format_1_opens_with_nothing_lost(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript(FORMAT_1)
    with contextlib.closing(Progress(tmp_path / "old")) as progress:
        assert progress.draft(KEY).to_dict() == {
            "revision": 7,
            "files": [{"name": "a.py", "text": "é"}, {"name": "b.png", "base64": "AA=="}],
        }
        assert [one.to_dict() for one in progress.versions(KEY)] == [
            {"id": 1, "saved_at": 1, "status": "passed", "passed": 2, "total": 2}
        ]
        assert (progress.files_of(KEY, 1), progress.standings()) == (code("old"), {KEY: "solved"})


@pytest.mark.needs("linux")
def test_a_new_file_is_private_and_has_a_version(progress, tmp_path):
    path = tmp_path / "new" / "progress.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert path.stat().st_mode & 0o077 == 0


def test_a_save_from_a_stale_tab_sets_the_other_aside(progress):
    assert progress.save(KEY, DraftEdit(code("first"), 0)) == (1, False)
    assert progress.save(KEY, DraftEdit(code("one tab"), 1)) == (2, False)
    assert progress.save(KEY, DraftEdit(code("one tab"), 1)) == (2, False)
    assert not progress.versions(KEY)
    assert progress.save(KEY, DraftEdit(code("'); DROP TABLE drafts; --\0"), 1)) == (3, True)
    assert [progress.files_of(KEY, one.id) for one in progress.versions(KEY)] == [code("one tab")]
    assert progress.draft(KEY).files == code("'); DROP TABLE drafts; --\0")


def test_a_left_over_edit_replaces_only_an_earlier_one(progress):
    progress.save(KEY, DraftEdit(code("noon"), 0, at=12))
    progress.save(KEY, DraftEdit(code("morning"), 0, at=9, is_left_over=True))
    assert progress.draft(KEY).files == code("noon")
    progress.save(KEY, DraftEdit(code("evening"), 0, at=18, is_left_over=True))
    assert progress.draft(KEY).files == code("evening")
    assert [progress.files_of(KEY, one.id) for one in progress.versions(KEY)] == [
        code("noon"),
        code("morning"),
    ]


def test_writers_at_once_lose_nothing(tmp_path):
    def save(number):
        with contextlib.closing(Progress(tmp_path / "shared")) as progress:
            progress.save(KEY, DraftEdit(code(str(number)), 0))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(16)))
    with contextlib.closing(Progress(tmp_path / "shared")) as progress:
        kept = [
            progress.draft(KEY).files,
            *(progress.files_of(KEY, one.id) for one in progress.versions(KEY)),
        ]
    assert sorted(int(files[0].text) for files in kept) == list(range(16))


def test_an_exercise_stays_solved(progress, runner):
    exercise = Exercise.load("hello")
    for source, standing in (("", "started"), ("print('Hello, world!')", "solved"), ("", "solved")):
        progress.record(KEY, {"hello.py": source}, runner.check(exercise, source))
        assert progress.standings() == {KEY: standing}


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_a_killed_server_loses_nothing_that_it_said_was_saved(tmp_path):
    saved = [0]

    def keep_saving(server):
        with contextlib.suppress(httpx.TransportError):
            while True:
                files = [{"name": "hello.py", "text": f"{saved[0] + 1}\n" + "#" * 50_000}]
                answer = server.http.put("/page/lessons/hello/draft", json={"files": files, "base": saved[0]})
                saved[0] = answer.json()["revision"]

    with serving(tmp_path) as server:
        saver = threading.Thread(target=keep_saving, args=[server])
        saver.start()
        wait_until(lambda: saved[0] > 5)
        with server.request("check", "hello", {"hello.py": "print('Hello, world!')"}) as line:
            events(line, "result")
            server.stop(signal.SIGKILL)
        saver.join()
    with serving(tmp_path) as server:
        assert (
            int(server.http.get("/page/lessons/hello").json()["draft"]["files"][0]["text"].split()[0])
            >= saved[0]
        )
        assert server.http.get("/page/overview").json()["exercises"][0]["standing"] == "solved"


@pytest.mark.slow
def test_the_course_can_be_taken_in_any_editor(cli, tmp_path):
    home = {"SANDTUTOR_HOME": str(tmp_path / "home")}
    assert cli("exercise", "list", **home).stdout.endswith(
        "0 of 24 solved. To go on: sandtutor exercise start hello\n"
    )
    assert "sandtutor check hello\n" in cli("exercise", "start", "hello").stdout
    assert cli("check", "hello", **home).returncode == 1
    write(tmp_path, {"hello/hello.py": "print('Hello, world!')\n"})
    assert cli("check", "hello", **home).returncode == 0
    assert "✓ hello " in cli("exercise", "list", **home).stdout
    assert json.loads(cli("exercise", "list", "--json", **home).stdout)[0]["standing"] == "solved"
    with serving(tmp_path / "home") as server:
        assert server.http.get("/page/overview").json()["exercises"][0]["standing"] == "solved"
    assert "exists already" in cli("exercise", "start", "hello").stderr
    assert (tmp_path / "hello/hello.py").read_text() == "print('Hello, world!')\n"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "files"), [("rain-gauge", 3), ("kitchen-scales", 3)])
def test_start_hands_out_no_test_and_its_commands_work(cli, tmp_path, name, files):
    said = cli("exercise", "start", name, "my work").stdout
    assert len(list((tmp_path / "my work").rglob("*"))) == files
    run, check = (shlex.split(line.partition("sandtutor")[2]) for line in said.splitlines()[-2:])
    assert cli(*run, stdin="1\n" * 5).returncode == 0
    assert "tests passed" in cli(*check).stdout


def test_a_check_works_where_nothing_can_be_saved(cli, tmp_path):
    write(tmp_path, {"home/progress.sqlite": "damaged" * 100, "hello.py": "print('Hello, world!')"})
    ran = cli("check", "hello", SANDTUTOR_HOME=str(tmp_path / "home"))
    said = " ".join(ran.stderr.split())
    assert (ran.returncode, "not in your progress" in said, "Move it away" in said) == (0, True, True)
    assert (tmp_path / "home/progress.sqlite").read_text() == "damaged" * 100


def test_a_damaged_byte_gives_a_message_or_loses_no_new_attempt(tmp_path, runner, monkeypatch):
    def connect_without_syncing(*args, connect=sqlite3.connect, **options):
        """Hundreds of commits would otherwise each wait for the disk."""
        db = connect(*args, **options)
        db.execute("PRAGMA synchronous = OFF")
        return db

    monkeypatch.setattr(sqlite3, "connect", connect_without_syncing)
    path, key, result = tmp_path / "progress.sqlite", Key("course", "one"), runner.run("")
    with contextlib.closing(Progress(path)) as progress:
        progress.save(key, DraftEdit([File("a.py", "draft")], 0))
        progress.record(key, {"a.py": "first"}, result)
    whole, outcomes = path.read_bytes(), set()
    for at in [at for at, byte in enumerate(whole) if byte][::3]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ (0x80, 1)[at % 2]]) + whole[at + 1 :])
        try:
            with contextlib.closing(Progress(path)) as progress:
                progress.record(key, {"a.py": "second"}, result)
                progress.draft(key)
                kept = [progress.files_of(key, one.id) for one in progress.versions(key)]
            assert [File("a.py", "second")] in kept
            outcomes.add("recorded")
        except StorageError:
            outcomes.add("refused")
    assert outcomes == {"recorded", "refused"}


def test_an_outline_orders_a_course(tmp_path):
    for name in ("a", "b", "c", "extra/b", ".git/x"):
        write(tmp_path / name, ONE)
    write(
        tmp_path,
        {
            "course.toml": '\ufeffformat = 1\r\ntitle = "Mine"\r\n[[unit]]\r\ntitle = "First"\r\nexercises = ["c", "a"]'
        },
    )
    found = course.load(tmp_path)
    assert [(unit.title, [one.name for one in unit.exercises]) for unit in found.units] == [
        ("First", ["c", "a"]),
        ("Exercises", ["b"]),
    ]
    assert (found.title, ["used twice" in one for one in found.problems]) == ("Mine", [True])
    assert [one.name for one in course.load(tmp_path / "a").units[0].exercises] == ["a"]


@pytest.mark.parametrize(
    ("outline", "words"),
    [
        ("", "format = 1"),
        ("format = 2", "reads format 1"),
        ('format = 1\n[[unit]]\nexercises = ["z"]', "lists z"),
        ('format = 1\n[[unit]]\nexercises = ["a", "a"]', "twice"),
        ("format = 1\n[unit]", "two pairs"),
    ],
)
def test_a_mistake_in_an_outline_is_named(tmp_path, outline, words):
    write(write(tmp_path / "a", ONE).parent, {"course.toml": outline})
    with pytest.raises(ExerciseError, match=words):
        course.load(tmp_path)
