"""A person's saved work in a class: every check is kept, within a cap, and errors name no path."""

import contextlib
import sqlite3

import pytest

from sandtutor.progress import DraftEdit, File, Key, StorageError, history
from sandtutor.progress.in_class import ClassProgress

KEY, OTHER = Key("course", "one"), Key("course", "two")


@pytest.fixture(scope="module")
def result(runner):
    return runner.run("")


@pytest.fixture
def progress(tmp_path):
    with contextlib.closing(ClassProgress(tmp_path / "work.sqlite", max_bytes=300_000)) as opened:
        yield opened


def save(progress, text, key=KEY, **more):
    base = draft.revision if (draft := progress.draft(key)) else 0
    return progress.save(key, DraftEdit([File("a.py", text)], base, **more))


def history_of(progress):
    return [(one.reason, progress.files_of(KEY, one.id)) for one in progress.versions(KEY)]


def test_every_check_is_kept_in_order_of_arrival_and_an_unchanged_file_is_stored_once(progress, result):
    count, data = history.MAX_VERSIONS_OF_A_KIND + 10, "x" * 100_000
    for number in range(count):  # Each is finished before one that arrived earlier.
        progress.record(KEY, {"a.py": str(number // 2), "data.txt": data}, result, at=1000 - number)
    save(progress, "late", keep="run", at=1)  # The only time that a client gives is not a check's.
    assert [one.saved_at for one in progress.versions(KEY)] == [*range(1000, 1000 - count, -1), 1]
    assert history_of(progress)[:-1] == [
        ("check", [File("a.py", str(number // 2)), File("data.txt", data)]) for number in range(count)
    ]


def test_at_the_cap_old_runs_go_first_then_growth_is_refused_and_a_draft_can_still_shrink(
    progress, result, tmp_path
):
    for letter in "ab":
        save(progress, letter * 60_000, keep="run")
    save(progress, "d" * 60_000)
    for letter in "xy":
        progress.record(KEY, {"a.py": letter * 60_000}, result)
    before = history_of(progress)
    assert [(reason, files[0].text[0]) for reason, files in before] == [
        ("check", "y"),
        ("check", "x"),
        ("run", "b"),
    ]
    for too_much in (
        lambda: progress.record(KEY, {"a.py": "z" * 130_000}, result),
        lambda: save(progress, "d" * 190_000),
        lambda: save(progress, "e" * 130_000, OTHER),
    ):
        with pytest.raises(StorageError, match=r"limit of 0\.3 MB") as refused:
            too_much()
        assert str(tmp_path) not in str(refused.value)
    assert (history_of(progress), progress.draft(OTHER)) == (before, None)

    with contextlib.closing(ClassProgress(tmp_path / "work.sqlite", max_bytes=1000)) as over:
        assert save(over, "d" * 60_000, keep="deletion").draft.files == [File("a.py", "d" * 60_000)]
        save(over, "short", tab="new", at=5)
    kept = [("deletion", [File("a.py", "d" * 60_000)]), *before[:2]]
    assert (history_of(progress), progress.draft(KEY).files) == (kept, [File("a.py", "short")])


@pytest.mark.parametrize("fault", ["damaged", "newer", "folder"])
def test_only_the_log_names_the_file_that_cannot_be_used(tmp_path, caplog, fault):
    path = tmp_path / "work.sqlite"
    if fault == "damaged":
        path.write_text("not a database" * 100)
    elif fault == "folder":
        path.mkdir()
    else:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99")
    with pytest.raises(StorageError, match="tell your teacher") as refused:
        ClassProgress(path)
    assert path.name not in str(refused.value)
    assert caplog.text.count(str(path)) == 1
