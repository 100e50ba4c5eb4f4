"""Behaviour that is particular to Windows or macOS, as far as it can be tested on any system."""

import contextlib
import socket
import sys
import unicodedata
from pathlib import Path, PureWindowsPath

import pytest

from sandtutor import Exercise, ExerciseError, UsageError, server, text
from sandtutor.authoring import scaffold
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.cli import files
from sandtutor.result import OutputFile
from sandtutor.submission import submit

DECOMPOSED = unicodedata.normalize("NFD", "café.txt")


@pytest.fixture
def on(monkeypatch):
    """A function that sets `sys.platform` for this test."""
    return lambda platform: monkeypatch.setattr(sys, "platform", platform)


@pytest.fixture
def out(tmp_path):
    with contextlib.closing(OutFolder(tmp_path)) as out:
        yield out


def test_a_command_is_quoted_for_the_systems_shell(on):
    words = "run", PureWindowsPath("C:\\Zoë\\a.py"), "a&b c", "my folder\\"
    on("win32")
    assert text.command(*words) == 'run C:/Zoë/a.py "a&b c" "my folder\\\\"'
    on("darwin")
    assert text.command(*words) == "run 'C:/Zoë/a.py' 'a&b c' 'my folder\\'"


def test_a_program_cannot_write_to_a_device_or_a_short_name(on, tmp_path):
    on("win32")
    refused = ["CON", "nul.txt", "com¹ .log", "conout$", "aux/a", "a.", "a /b", "a?", "GIT~1/hooks/update"]
    fates = files.save([OutputFile(name, 1, "text/plain", "x") for name in [*refused, "cone.txt"]], tmp_path)
    assert [name for name, fate in fates.items() if "because of its name" in fate] == refused
    assert [path.name for path in tmp_path.iterdir()] == ["cone.txt"]


def test_an_exercise_is_not_named_after_a_device(on, tmp_path):
    assert scaffold.module_name("Aux") == "answer"
    on("win32")
    with pytest.raises(UsageError, match="keeps the name con for a device"):
        scaffold.write_scaffold(tmp_path / "con" / "loops")


def test_feedback_has_a_name_of_its_own_on_any_disk(out):
    names = [out.feedback_name(one) for one in ("Zoë", "ZOE\u0308", "CONIN$", "aux ")]
    assert [Path(name).stem for name in names] == ["Zoë", "ZOE\u0308-2", "_CONIN$", "_aux "]


def test_other_capitals_are_no_edit(out, tmp_path):
    out.write("feedback/ada.txt", [b"first"])
    (tmp_path / "feedback/ada.txt").rename(tmp_path / "feedback/Ada.txt")
    out.write("feedback/Ada.txt", [b"second"])
    assert out.set_aside == []


def test_a_file_that_is_briefly_open_is_waited_for(on, out, tmp_path, monkeypatch):
    on("win32")
    replace, refusals = Path.replace, [PermissionError(13, "Access is denied")] * 2

    def held(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    out.write("grades.csv", [b"new"])
    assert (tmp_path / "grades.csv").read_bytes() == b"new"


def test_an_included_file_keeps_its_place_when_the_folder_has_two_paths(tmp_path):
    (tmp_path / "private/data").mkdir(parents=True)
    (tmp_path / "private/main.py").touch()
    (tmp_path / "private/data/a.txt").touch()
    (tmp_path / "tmp").symlink_to("private")
    assert [*submit(tmp_path / "tmp/main.py", [tmp_path / "private/data/a.txt"]).data] == ["data/a.txt"]


def test_on_macos_a_name_goes_in_as_it_is_typed(on, tmp_path):
    scaffold.write_scaffold(folder := tmp_path / "menu")
    (folder / DECOMPOSED).touch()
    manifest = folder / "exercise.toml"
    manifest.write_bytes('provided = ["café.txt"]\n'.encode() + manifest.read_bytes())
    on("darwin")
    assert [*submit(folder / "menu.py", [folder / DECOMPOSED]).data] == ["café.txt"]
    assert [*Exercise.load(folder).content.provided] == ["café.txt"]


def test_capitals_do_not_disguise_a_link_to_the_solution(tmp_path):
    scaffold.write_scaffold(folder := tmp_path / "menu")
    (folder / "solution").rename(folder / "Solution")
    (folder / "notes.txt").symlink_to("Solution/menu.py")
    with pytest.raises(ExerciseError, match="learners must not get"):
        Exercise.load(folder)


def test_a_built_in_name_as_powershell_completes_it():
    assert Exercise.load(".\\leap-year\\").name == "leap-year"


def test_on_windows_no_more_connections_are_taken_than_select_can_watch(on, monkeypatch):
    on("win32")
    monkeypatch.setattr(server, "_MAX_WINDOWS_CONNECTIONS", 1)
    with server.listen(0) as listener, contextlib.ExitStack() as clients:
        for _ in range(3):
            clients.enter_context(socket.create_connection(listener.getsockname()))
        with listener.accept()[0], pytest.raises(ConnectionAbortedError):
            listener.accept()
        listener.accept()[0].close()
