"""The `class` commands: the files of the links, changes while the class is served, backups, the format."""

import contextlib
import csv
import itertools
import json
import sqlite3
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from sandtutor.class_folder import ClassFolder, link_files
from sandtutor.class_folder.activity import ActivityTable
from sandtutor.cli.group import commands
from sandtutor.exercises.course import BUILT_IN
from sandtutor.progress import DraftEdit, File, Key, StorageError
from sandtutor.progress.in_class import ClassProgress
from sandtutor.progress.read_only import ReadOnlyProgress
from tests.support.classes import RunningClass, free_port
from tests.support.grading import RIGHT, grade, scores_in
from tests.support.paths import SUPPORT
from tests.support.processes import wait_until
from tests.support.servers import events, started

URL = "https://python.example.edu"
LEAP = Key(BUILT_IN, "leap-year")
FORMAT_1 = SUPPORT / "stored/class-1"


@pytest.fixture(autouse=True)
def _with_a_roster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    Path("roster.csv").write_text("id,name\ns1,Ada\ns2,=Gödel\ns3,Eve\n", encoding="utf-8")


def run(*words, code=0):
    """Run a `class` command in this process, and return its output as one line."""
    done = CliRunner().invoke(commands, ["class", *words], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return " ".join(done.output.split())


def new(path="class", url=URL, code=0):
    return run("new", path, "--roster", "roster.csv", "--url", url, code=code)


def rows():
    with open("class/links.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def holders(links, path="class"):
    """The name of the person whom each link lets in, or None."""
    with contextlib.closing(ClassFolder(Path(path))) as folder:
        return [getattr(folder.holder_of(link_files.secret_in(one)), "name", None) for one in links]


def stored_in(path):
    return {one: one.read_bytes() for one in Path(path).rglob("*") if one.is_file()}


def test_a_new_class_has_its_secrets_only_in_two_private_files():
    said, (header, *learners) = new(), rows()
    teacher = Path("class/teacher-link.txt").read_text().strip()
    assert [header, *(row[:2] for row in learners)] == [
        ["id", "name", "link"],
        ["s1", "Ada"],
        ["s2", "'=Gödel"],
        ["s3", "Eve"],
    ]
    links = [teacher, *(row[2] for row in learners)]
    assert holders(links) == ["Teacher", "Ada", "=Gödel", "Eve"]
    assert [link in said for link in links] == [True, False, False, False]
    assert "delete them once the links are handed out" in said
    assert "plain HTTP" not in said + new("local", "http://localhost:8000")
    assert "`serve` will refuse it" in new("lab", "http://lab.example")
    stored = stored_in("class")
    for link, name in zip(links, ["teacher-link.txt", *["links.csv"] * 3], strict=True):
        assert [one.name for one in stored if link_files.secret_in(link).encode() in stored[one]] == [name]
    assert sys.platform == "win32" or {stat.S_IMODE(one.stat().st_mode) for one in stored} == {0o600}


def test_a_class_that_cannot_be_made_leaves_everything_as_it_was(tmp_path):
    new()
    Path("empty").mkdir()
    Path("roster.csv").write_text(f"Ada\n{'x' * 300}\n")
    before = stored_in(tmp_path), sorted(tmp_path.rglob("*"))
    for path, reason in {
        "class": "is a class already",
        ".": "has files in it",
        "roster.csv": "cannot be made a folder",
        "empty": "200 characters at most",
        "deep/new": "200 characters at most",
    }.items():
        assert reason in new(path, code=2)
    assert (stored_in(tmp_path), sorted(tmp_path.rglob("*"))) == before


def test_the_files_hold_every_new_link_and_no_dead_one_even_after_a_spreadsheet_saved_them():
    new()
    old = [row[2] for row in rows()[1:]]
    saved = f"Link;Mail;Name\n{old[2]};e@x;Eve\n{old[0]};a@x;Ada\n{old[1]};g@x;G\n"
    Path("class/links.csv").write_text(saved, encoding="utf-16")
    assert "is in the class already" in run("add", "class", "ada", code=2)
    printed = [run("link", "class", "ada"), run("add", "class", "Ada", "--id", "s4")]
    run("revoke", "class", "s2")
    Path("roster.csv").write_text("id,name\ns2,Gödel\ns5,Zoe\n", encoding="utf-8")
    assert "Added 1 learner: Zoe (s5)." in run("add", "class", "--roster", "roster.csv")
    assert holders([*old, *printed]) == [None, None, "Eve", "Ada", "Ada"]
    assert holders([run("link", "class", "--teacher")]) == ["Teacher"]
    assert "Start the server again" in run("url", "class", "https://new.example:8443")

    header, *learners = rows()
    links = [Path("class/teacher-link.txt").read_text(), *(row[2] for row in learners)]
    assert holders(links) == ["Teacher", "Ada", None, "Eve", "Ada", "Zoe"]
    assert {link.partition("#")[0].removesuffix("teacher") for link in links if link} == {
        "https://new.example:8443/"
    }
    assert [row[3] for row in (header, *learners)] == ["Mail", "a@x", "g@x", "e@x", "", ""]
    assert run("list", "class") == (
        "https://new.example:8443 has 5 learners. s1 Ada s2 =Gödel (link revoked) s3 Eve s4 Ada s5 Zoe"
    )

    Path("class/links.csv").write_text(saved + "José", encoding="cp1252")
    assert 'Save it as "CSV UTF-8"' in run("link", "class", "s2", code=2)
    Path("class/links.csv").unlink()
    assert "cannot be shown again" in run("link", "class", "s2")
    assert not Path("class/links.csv").exists()
    Path("roster.csv").write_text("id,name\ns6,Bo\n")
    assert "which has no others" in run("add", "class", "--roster", "roster.csv")
    assert holders(row[2] for row in rows()[1:]) == ["Bo"]


def test_if_the_file_cannot_be_written_no_link_is_lost_and_a_revoked_one_still_stops(monkeypatch):
    new()
    links = [row[2] for row in rows()[1:]]

    def refuse(*_):
        raise PermissionError(13, "It is locked")

    monkeypatch.setattr(Path, "replace", refuse)
    assert "close it, and try again" in run("link", "class", "s1", code=2)
    run("add", "class", "Zoe", code=2)
    assert "is revoked, but is still listed" in run("revoke", "class", "s3", code=2)
    assert (holders(links), "Zoe" in run("list", "class")) == (["Ada", "=Gödel", None], False)


def test_a_backup_under_saves_is_whole_and_has_no_secret():
    new()
    with contextlib.closing(ClassFolder(Path("class"))) as folder:
        *files, damaged = map(folder.work_file, folder.learners())
    saved, is_done = dict.fromkeys(files, 0), threading.Event()

    def type_in(file):
        with contextlib.closing(ClassProgress(file)) as progress:
            for number in itertools.takewhile(lambda _: not is_done.is_set(), itertools.count(1)):
                progress.save(LEAP, DraftEdit([File(name, f"{number} " * 5000) for name in "ab"], number - 1))
                saved[file] = number

    with ThreadPoolExecutor() as threads:
        typing = [threads.submit(type_in, file) for file in files]
        try:
            for out in "123":
                wait_until(lambda at=dict(saved): all(saved[file] > at[file] for file in files))
                before = dict(saved)
                run("backup", "class", out)
                for file in files:
                    with contextlib.closing(ReadOnlyProgress(Path(out, "work", file.name))) as copy:
                        draft = copy.draft(LEAP)
                    assert draft.revision >= before[file]
                    assert {one.text for one in draft.files} == {f"{draft.revision} " * 5000}
        finally:
            is_done.set()
        assert [one.result() for one in typing] == [None, None]
    assert {one.name for one in stored_in("3")} == {"class.sqlite", *(file.name for file in files)}
    assert holders([rows()[1][2]], "3") == ["Ada"]

    assert "has files in it" in run("backup", "class", "3", code=2)
    assert "inside the class's folder" in run("backup", "class", "class/copy", code=2)
    damaged.write_text("not a database" * 100)
    assert "The saved work of Eve is damaged" in run("backup", "class", "4", code=1)
    assert len(stored_in("4")) == 4


@pytest.mark.slow
def test_changes_reach_a_running_server_and_its_backup_can_be_served_and_graded(tmp_path, local):
    port = free_port()
    new(url=f"http://127.0.0.1:{port}")
    links = {row[1]: row[2] for row in rows()[1:]}

    @contextlib.contextmanager
    def serving(path):
        with (
            started(tmp_path / "home", "--class", tmp_path / path, port=port) as (process, log),
            RunningClass(tmp_path / path, links, process, log) as running,
        ):
            yield running

    def status(running, link):
        return running.client(link).http.get("/page/overview").status_code

    with serving("class") as running:
        with running["Ada"].request("check", "leap-year", {"leap.py": RIGHT}) as socket:
            events(socket, "result")
        run("add", "class", "Zoe")
        run("link", "class", "Ada")
        run("revoke", "class", "Eve")
        now = {row[1]: row[2] for row in rows()[1:]}
        tried = links["Ada"], links["Eve"], now["Ada"], now["Zoe"]
        assert [status(running, link) for link in tried] == [401, 401, 200, 200]
        run("backup", "class", "in")
    with serving("in") as running:
        assert len(running.client(now["Ada"]).http.get("/page/lessons/leap-year/versions").json()) == 1
    grade(tmp_path, local)
    assert scores_in(tmp_path / "out")["Ada"] == ("passed", "8")


def write_format_1(path):
    (path / "work").mkdir(parents=True)
    for dump in FORMAT_1.rglob("*.sql"):
        with contextlib.closing(sqlite3.connect(path / f"{dump.relative_to(FORMAT_1)}ite")) as db:
            db.executescript(dump.read_text(encoding="utf-8"))
    return json.loads((FORMAT_1 / "served.json").read_text(encoding="utf-8"))


def test_a_class_in_format_1_opens_with_nothing_lost(tmp_path, local):
    served = write_format_1(tmp_path / "in")
    assert holders(served["links"], "in") == [*served["links"].values()]
    assert run("list", "in").endswith("has 3 learners. s1 Ada s2 Kurt Gödel s3 Eve (link revoked)")
    grade(tmp_path, local, deadline=datetime.fromtimestamp(served["versions"][1]["saved_at"], UTC))
    assert scores_in(tmp_path / "out")["Ada"] == ("failed", "6")
    with contextlib.closing(ClassFolder(tmp_path / "in")) as folder:
        ada = folder.learners()[0]
        with contextlib.closing(ActivityTable(folder)) as activity:
            assert activity.read()[ada.key][LEAP].is_solved
        with contextlib.closing(ClassProgress(folder.work_file(ada))) as progress:
            assert progress.draft(LEAP).to_dict() == served["draft"]
            assert [
                one.to_dict() | {"files": [file.to_dict() for file in progress.files_of(LEAP, one.id)]}
                for one in progress.versions(LEAP)
            ] == served["versions"]


def test_a_newer_format_is_refused_untouched(tmp_path):
    write_format_1(tmp_path / "class")
    work = next((tmp_path / "class/work").iterdir())
    for path in (tmp_path / "class/class.sqlite", work):
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99")
    before = stored_in(tmp_path)
    for words in (
        ["list"],
        ["add", "Zoe"],
        ["link", "s1"],
        ["revoke", "s1"],
        ["url", URL],
        ["backup", "out"],
    ):
        assert "saved by a newer sandtutor" in run(words[0], "class", *words[1:], code=2)
    with pytest.raises(StorageError, match="saved by a newer sandtutor"):
        ReadOnlyProgress(work)
    assert stored_in(tmp_path) == before
