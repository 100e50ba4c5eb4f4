"""Removing an exercise that a model made, and putting it back."""

import shutil

import pytest

from sandtutor import Policy
from sandtutor.exercises import course, folder
from sandtutor.progress import StorageError
from sandtutor.server.catalog import ExerciseCatalog, NotFoundError


@pytest.fixture
def start(tmp_path):
    for name in ("taught/hello", "generated/made"):
        shutil.copytree(folder.COURSE / "hello", tmp_path / name)
    return lambda: ExerciseCatalog(course.load(tmp_path / "taught"), tmp_path / "generated", Policy())


def test_a_removal_outlasts_a_restart_and_can_be_undone(start):
    key = start().key_of("made")
    for _ in range(2):  # As from two tabs.
        assert start().set_removed("made", is_removed=True).is_removed
    catalog = start()
    assert ([entry.key.exercise for entry in catalog], catalog.problems) == (["hello"], [])
    assert catalog.taken_names() == {"hello", "made"}
    with pytest.raises(NotFoundError, match="has been removed"):
        catalog["made"]
    catalog.set_removed("made", is_removed=False)
    assert catalog["made"].key == start()["made"].key == key


@pytest.mark.parametrize("name", ["hello", ".playground", "../taught/hello"])
def test_only_a_made_exercise_can_be_removed(start, name):
    with pytest.raises(NotFoundError):
        start().set_removed(name, is_removed=True)
    assert "hello" in start()


def test_a_removal_that_fails_changes_nothing(start, tmp_path):
    catalog = start()
    (tmp_path / "generated/.removed").touch()
    with pytest.raises(StorageError):
        catalog.set_removed("made", is_removed=True)
    assert "made" in catalog
