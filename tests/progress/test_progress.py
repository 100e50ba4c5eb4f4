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
from sandtutor.progress import DraftEdit, File, Key, Progress, StorageError, drafts, history
from tests.support.exercises import write
from tests.support.paths import SUPPORT
from tests.support.processes import wait_until
from tests.support.servers import events, serving

KEY = Key("course", "hello")
ONE = {"exercise.toml": 'format = 1\nfiles = ["a.py"]\n[[case]]\nstdout = "1"\n'}
FORMAT_1 = SUPPORT / "stored/progress-1"


@pytest.fixture
def progress(tmp_path):
    with contextlib.closing(Progress(tmp_path / "new" / "progress.sqlite")) as progress:
        yield progress


def code(text):
    return [File("a.py", text)]


def save(progress, texts, base, **more):
    """Save an edit of these files. Returns the draft's revision and texts, and whether it clashed."""
    saved = progress.save(KEY, DraftEdit([File(*one) for one in texts.items()], base, **more))
    return saved.draft.revision, {file.name: file.text for file in saved.draft.files}, saved.has_clashed


def kept(progress):
    """The history, newest first, as each version's reason and texts."""
    return [
        (one.reason, *(file.text for file in progress.files_of(KEY, one.id)))
        for one in progress.versions(KEY)
    ]


def write_format_1(home):
    """Write the progress.sqlite that commit 8ea55b7 wrote, and return what its server read back from it."""
    home.mkdir(exist_ok=True)
    with contextlib.closing(sqlite3.connect(home / "progress.sqlite")) as db:
        db.executescript((FORMAT_1 / "progress.sql").read_text(encoding="utf-8"))
    return json.loads((FORMAT_1 / "served.json").read_text(encoding="utf-8"))


@pytest.mark.slow
def test_a_file_in_format_1_is_served_with_nothing_lost(tmp_path):
    served = write_format_1(tmp_path)
    with serving(tmp_path) as server:

        def get(path):
            return server.http.get(f"/page/{path}").json()

        standings = {one["name"]: one["standing"] for one in get("overview")["exercises"]}
        assert {name: one for name, one in standings.items() if one != "new"} == served["standings"]
        for name, lesson in served["lessons"].items():
            assert get(f"lessons/{name}")["draft"] == lesson["draft"]
            versions = get(f"lessons/{name}/versions")
            assert [one | {"files": get(f"lessons/{name}/versions/{one['id']}")} for one in versions] == [
                one | {"reason": "check" if one["status"] else "replaced"} for one in lesson["versions"]
            ]


def test_work_goes_on_from_format_1_and_drops_none_of_it(tmp_path, runner):
    before = write_format_1(tmp_path)["lessons"]["hello"]["draft"]
    leap_year, hello = Key(course.BUILT_IN, "leap-year"), Key(course.BUILT_IN, "hello")
    with contextlib.closing(Progress(tmp_path / "progress.sqlite")) as progress:
        progress.record(leap_year, {"leap.py": ""}, runner.run(""))
        assert len(progress.versions(leap_year)) == 56 > history.MAX_VERSIONS_OF_A_KIND
        stale = DraftEdit([File("hello.py", "stale")], before["revision"] - 1, at=1, is_left_over=True)
        saved = progress.save(hello, stale)
        assert (saved.draft.to_dict(), saved.has_clashed) == (before, True)
        assert not progress.save(hello, DraftEdit([File("hello.py", "new")], before["revision"])).has_clashed


@pytest.mark.needs("linux")
def test_a_new_file_is_private_and_has_a_version(progress, tmp_path):
    path = tmp_path / "new" / "progress.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
    assert path.stat().st_mode & 0o077 == 0


def test_edits_to_different_files_are_merged_and_a_clash_sets_one_aside(progress):
    assert save(progress, {"a": "1", "b": "1"}, 0, tab="x", at=1) == (1, {"a": "1", "b": "1"}, False)
    assert save(progress, {"a": "x"}, 1, tab="x", at=2) == (2, {"a": "x", "b": "1"}, False)
    assert save(progress, {"b": "y"}, 1, tab="y", at=3) == (3, {"a": "x", "b": "y"}, False)
    assert save(progress, {"b": "y"}, 1, tab="z", at=3) == (3, {"a": "x", "b": "y"}, False)
    assert kept(progress) == []
    sql = "'); DROP TABLE drafts; --\0"
    assert save(progress, {"a": sql}, 1, tab="y", at=4) == (4, {"a": sql, "b": "y"}, True)
    assert save(progress, {}, 2, tab="x", at=5, removed=["b"]) == (5, {"a": sql}, True)
    assert kept(progress) == [("clash", sql, "y"), ("clash", "x", "y")]


def test_an_edit_is_applied_once_and_never_after_a_later_one_of_its_tab(progress):
    save(progress, {"a": "first"}, 0, tab="x", at=1)
    # The tab never got the answer, so it still gives the old base.
    assert save(progress, {"a": "third"}, 0, tab="x", at=3) == (2, {"a": "third"}, False)
    assert save(progress, {"a": "second"}, 0, tab="x", at=2) == (2, {"a": "third"}, False)
    save(progress, {"a": "other"}, 2, tab="y", at=4)
    assert save(progress, {"a": "third"}, 0, tab="x", at=3) == (3, {"a": "other"}, False)
    assert kept(progress) == []


def test_an_edit_follows_only_those_of_another_tab_that_it_has_shown(progress):
    save(progress, {"a": "shown"}, 0, tab="x", at=1)
    assert save(progress, {"a": "on top"}, 0, tab="y", at=2, follows={"x": 1}) == (2, {"a": "on top"}, False)
    save(progress, {"a": "not shown"}, 2, tab="x", at=3)
    assert save(progress, {"a": "more"}, 2, tab="y", at=4, follows={"x": 1}) == (4, {"a": "more"}, True)
    # This base is from a file that has been moved away, so it says nothing of what the tab has shown.
    assert save(progress, {"a": "old"}, 99, tab="z", at=5) == (5, {"a": "old"}, True)


def test_a_left_over_edit_replaces_only_an_earlier_one(progress):
    save(progress, {"a": "noon"}, 0, at=12)
    assert save(progress, {"a": "morning"}, 0, at=9, is_left_over=True) == (1, {"a": "noon"}, True)
    assert save(progress, {"a": "evening"}, 0, at=18, is_left_over=True) == (2, {"a": "evening"}, True)
    assert kept(progress) == [("clash", "noon"), ("clash", "morning")]


def test_keeping_a_version_leaves_the_draft_as_it_is(progress):
    starter = [File("a", "start"), File("b", "start")]
    progress.save(KEY, DraftEdit([File("b", "never saved")], 0, keep="deletion"), starter)
    assert (progress.draft(KEY), kept(progress)) == (None, [("deletion", "start", "never saved")])


def test_files_that_outgrow_the_limits_are_set_aside_and_saving_goes_on(progress):
    names = [str(number) for number in range(drafts.MAX_FILES)]
    save(progress, dict.fromkeys(names, ""), 0)
    for too_much in ({"one more": "kept"}, {"0": "x" * drafts.MAX_DRAFT_BYTES}):
        assert save(progress, too_much, 1) == (1, dict.fromkeys(names, ""), True)
        assert set(too_much.values()) < set(kept(progress)[0])
    revision, texts, has_clashed = save(progress, {"new": ""}, 1, removed=["0"], order=["new"])
    assert (revision, list(texts), has_clashed) == (2, ["new", *names[1:]], False)


def test_many_runs_and_checks_push_out_no_pass_and_no_deletion(progress, runner, monkeypatch):
    monkeypatch.setattr(history, "MAX_VERSIONS_OF_A_KIND", 3)
    passed, failed = runner.run(""), runner.run("1 / 0")
    progress.record(KEY, {"a": "right", "b": b"\xff"}, passed)
    assert progress.files_of(KEY, 1) == [File("a", "right"), File("b", base64="/w==")]
    save(progress, {"a": "deleted"}, 0, keep="deletion")
    for text in "1234544":
        save(progress, {"a": text}, 0, keep="run")
    for text in "abcd":
        progress.record(KEY, {"a": text}, failed)
    assert kept(progress) == [
        *(("check", text) for text in "dcb"),
        *(("run", text) for text in "453"),
        ("deletion", "deleted"),
        ("check", "right", None),
    ]
    assert progress.standings() == {KEY: "solved"}


def test_large_versions_are_dropped_sooner_but_never_the_newest_of_a_kind():
    half = history.MAX_BYTES_OF_A_KIND // 2
    versions = [(5, "run", half), (4, "passed", 3 * half), (3, "run", half), (2, "run", 1), (1, "clash", 1)]
    assert list(history.surplus(versions)) == [2]


def test_writers_at_once_lose_nothing(tmp_path):
    def write_one(number):
        with contextlib.closing(Progress(tmp_path / "shared")) as progress:
            progress.save(KEY, DraftEdit(code(str(number)), 0))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_one, range(16)))
    with contextlib.closing(Progress(tmp_path / "shared")) as progress:
        texts = [progress.draft(KEY).files[0].text, *(text for _, text in kept(progress))]
    assert sorted(map(int, texts)) == list(range(16))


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
                saved[0] = answer.json()["draft"]["revision"]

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
        "0 of 30 solved. To go on: sandtutor exercise start hello\n"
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


@pytest.mark.slow
def test_start_brings_the_saved_draft_and_overwrites_nothing(cli, tmp_path):
    home = {"SANDTUTOR_HOME": str(tmp_path / "home")}
    write(tmp_path / "biology/week-1/one", ONE | {"README.md": "The task", "a.py": "# starter"})
    mine = [File("a.py", "# é"), File("data/b.bin", base64="/w=="), File("readme.md", "My notes")]
    write_format_1(tmp_path / "home")
    with contextlib.closing(Progress(tmp_path / "home/progress.sqlite")) as progress:
        progress.save(Key("biology", "one"), DraftEdit(mine, 0))

    def start(*words):
        ran = cli("exercise", "start", *words, **home)
        found = (path for path in (tmp_path / words[1]).rglob("*") if path.is_file())
        return ran, {path.relative_to(tmp_path / words[1]).as_posix(): path.read_bytes() for path in found}

    ran, files = start("biology/week-1/one", "mine")
    assert files == {
        "a.py": "# é".encode(),
        "data/b.bin": b"\xff",
        "readme.md": b"My notes",
        "task-README.md": b"The task",
    }
    assert "with your saved draft" in ran.stdout
    assert "--include mine/data/b.bin" in ran.stdout
    ran, again = start("kitchen-scales", "mine")
    assert (ran.returncode, again) == (2, files)
    assert start("kitchen-scales", "scales")[1]["kitchen.py"] == b"# my kitchen.py\n"
    assert start("biology/week-1/one", "fresh", "--starter")[1] == {
        "README.md": b"The task",
        "a.py": b"# starter",
    }
    write(tmp_path, {"home/progress.sqlite": "damaged" * 100})
    ran, files = start("biology/week-1/one", "other")
    assert ("not your draft" in ran.stderr, files["a.py"]) == (True, b"# starter")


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
                versions = [progress.files_of(key, one.id) for one in progress.versions(key)]
            assert [File("a.py", "second")] in versions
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
