"""What `grade` keeps in its folder: when a result is used again, and that nothing there is lost."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import sandtutor
from sandtutor import Policy, UsageError
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.classroom.result_cache import ResultCache
from sandtutor.classroom.runs import GradingRun
from sandtutor.exercises import folder
from sandtutor.service.local import LocalReviewer
from sandtutor.storage import StorageError
from sandtutor.tutor import environment, installed
from tests.support.exercises import write
from tests.support.grading import RIGHT, WRONG, grade, rows_in, scores_in
from tests.support.paths import SUPPORT

CLASS = {"ada.py": RIGHT, "alan.py": WRONG}
FORMAT_1 = SUPPORT / "stored/grading-run-1"


def results_in(out):
    paths = [*out.glob("grade*.csv"), *out.glob("*.html"), *out.glob("feedback/*")]
    return {path.relative_to(out): path.read_bytes() for path in paths}


@pytest.fixture
def exercise(tmp_path):
    return shutil.copytree(folder.locate("leap-year"), tmp_path / "leap-year")


@pytest.fixture
def site_packages(tmp_path, monkeypatch):
    """A folder of packages on this process's path."""
    (tmp_path / "site-packages").mkdir()
    os.utime(tmp_path / "site-packages", (0, 0))
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    return tmp_path / "site-packages"


@pytest.mark.needs("linux")
def test_the_environment_is_the_cell_s_and_the_report_names_it(tmp_path, local):
    seen = local.runner.run("import sys; print(*sys.version.split(), end='')")
    assert (local.environment.python, local.environment.backend) == (seen.stdout, seen.isolation.backend)
    in_a_cell = int(local.environment.packages.partition("-")[0])
    assert in_a_cell > 10
    grade(tmp_path, local, CLASS)
    said = f"Graded by Python {seen.stdout.split()[0]} in the {seen.isolation.backend} sandbox."
    assert said in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_a_new_package_has_everything_graded_again(tmp_path, site_packages):
    with LocalReviewer(Policy(), "auto", cores=1) as first:
        assert [grade(tmp_path, first, CLASS).reused for _ in range(2)] == [0, 2]
        write(site_packages, {"shapes-1.0.dist-info/RECORD": ""})
        assert grade(tmp_path, first).reused == 0
    for reused in (0, 2):
        with LocalReviewer(Policy(), "auto", cores=1) as later:
            assert grade(tmp_path, later).reused == reused


def test_each_kind_of_change_to_a_package_shows(site_packages):
    seen = [installed.packages()]
    for files in ({"a-1.dist-info/RECORD": "1"}, {"a-1.dist-info/RECORD": "2"}, {"b.py": "1"}, {"b.py": "2"}):
        write(site_packages, files)
        seen.append(installed.packages())
    assert len(set(seen)) == 5
    write(site_packages, {"__pycache__/b.pyc": ""})
    assert installed.packages() == seen[-1]


@pytest.mark.parametrize("part", ["python", "backend", "sandtutor"])
def test_any_other_change_of_the_environment_has_everything_graded_again(tmp_path, local, monkeypatch, part):
    grade(tmp_path, local, CLASS)
    other = msgspec.structs.replace(local.environment, **{part: "other"})
    monkeypatch.setattr(LocalReviewer, "environment", other)
    assert [grade(tmp_path, local).reused for _ in range(2)] == [0, 2]


def test_a_change_to_our_code_shows_in_a_clone(tmp_path):
    clone = shutil.copytree(Path(sandtutor.__file__).parent, tmp_path / "sandtutor")
    with (clone / "judge/score.py").open("a") as file:
        file.write("# Changed.\n")
    code = "from sandtutor.tutor.environment import own_code; print(own_code())"
    changed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip()
    assert len(changed) == len(environment.own_code())
    assert changed != environment.own_code()


@pytest.mark.slow
@pytest.mark.parametrize("other", ["exercise", "exercise in the same folder", "class"])
def test_other_work_in_the_same_folder_loses_nothing(tmp_path, local, exercise, other):
    grade(tmp_path, local, CLASS, exercise=exercise)
    write(tmp_path / "out", {"feedback/alan.txt": "my words"})
    first = results_in(tmp_path / "out")
    if other != "exercise":
        shutil.rmtree(tmp_path / "in")
        write(tmp_path / "in", {"kurt.py": RIGHT, "zed.py": RIGHT})
    if other == "exercise in the same folder":
        write(exercise, {"test_more.py": "def test_it(): pass"})
        write(tmp_path / "in", {name: f"{code}# Week 2\n" for name, code in CLASS.items()})
    summary = grade(tmp_path, local, exercise="hello" if other == "exercise" else exercise)
    assert results_in(tmp_path / "out/earlier/leap-year") == first
    assert "earlier/leap-year" in " ".join(summary.warnings)
    assert results_in(tmp_path / "out") != first


def test_a_corrected_or_renamed_exercise_is_graded_in_place(tmp_path, local, exercise):
    grade(tmp_path, local, CLASS, exercise=exercise)
    manifest = (exercise / "exercise.toml").read_text()
    write(exercise, {"exercise.toml": manifest.replace("is_leap(2200)", "is_leap(2201)")})
    grade(tmp_path, local, exercise=exercise)
    assert scores_in(tmp_path / "out")["alan"] == ("failed", "7")
    assert grade(tmp_path, local, exercise=exercise.rename(tmp_path / "week-1")).reused == 2
    assert not (tmp_path / "out/earlier").exists()


def test_a_run_in_format_1_opens_with_nothing_lost(tmp_path, local):
    """It does not say what graded it, so its programs are graded again, and nothing of it is removed."""
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    write(tmp_path / "out", {"grades.csv": (FORMAT_1 / "grades.csv").read_bytes()})
    with contextlib.closing(sqlite3.connect(tmp_path / "out/run.sqlite")) as db:
        db.executescript((FORMAT_1 / "run.sql").read_text())
        stored = db.execute("SELECT key, sources FROM assessments").fetchall()
    files = msgspec.json.decode((FORMAT_1 / "submissions.json").read_bytes())
    assert grade(tmp_path, local, files, exercise=tmp_path / "exercise", hints=3).reused == 0
    assert scores_in(tmp_path / "out") == scores_in(FORMAT_1)
    assert list(rows_in(tmp_path / "out")[0]) == list(rows_in(FORMAT_1)[0])
    assert rows_in(tmp_path / "out/earlier/results") == rows_in(FORMAT_1)
    with contextlib.closing(ResultCache(tmp_path / "out/run.sqlite")) as cache:
        assert {cache.assessment(key).result.status for key, _ in stored} == {"passed", "failed", "blocked"}
        assert [cache.sources(key) for key, _ in stored] == [msgspec.json.decode(one) for _, one in stored]


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "saved by a newer sandtutor"), (b"junk" * 99, "Move it away")]
)
def test_a_run_that_cannot_be_read_is_left_as_it_is(tmp_path, local, content, reason):
    path = write(tmp_path / "out", {"run.sqlite": content or b""}) / "run.sqlite"
    if not content:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(UsageError, match=reason):
        grade(tmp_path, local, {"ada.py": RIGHT})
    assert path.read_bytes() == before


def test_a_score_that_was_damaged_is_graded_again(tmp_path, local):
    grade(tmp_path, local, CLASS)
    path = tmp_path / "out/run.sqlite"
    path.write_bytes(path.read_bytes().replace(b'"points":6', b'"points":7'))
    assert grade(tmp_path, local).reused == 1
    assert scores_in(tmp_path / "out")["alan"] == ("failed", "6")


@pytest.mark.slow
def test_no_damaged_byte_gives_a_traceback_or_another_result(tmp_path, local):
    grade(tmp_path, local, CLASS)
    path = tmp_path / "out/run.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as db:
        keys = db.execute("SELECT key FROM assessments").fetchall()
    with contextlib.closing(ResultCache(path)) as cache:
        right = {key: cache.assessment(key) for (key,) in keys}
        run = msgspec.json.decode(cache.last_run(), type=GradingRun)
    whole, outcomes = path.read_bytes(), set()
    for at in [*range(100), *[at for at, byte in enumerate(whole) if byte][100::41]]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ (0x80, 1, 0xFF)[at % 3]]) + whole[at + 1 :])
        try:
            with contextlib.closing(OutFolder(path.parent)) as out:
                for key, assessment in right.items():
                    outcomes.add(is_saved := bool(out.cache.saved_environment(key, searched=False)))
                    if not is_saved:
                        out.cache.save(key, assessment, {})
                    assert out.cache.assessment(key) == assessment
                out.begin(run)
                out.write("grades.csv", [b""])
                out.remove_outdated()
        except StorageError as error:
            outcomes.add("Move it away" in str(error) or "newer" in str(error) or str(error))
    assert outcomes == {True, False}
