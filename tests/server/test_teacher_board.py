"""Who counts as stuck, which mistakes count as present, and what of that survives a restart."""

import contextlib

import pytest

from sandtutor import result as results
from sandtutor.class_folder import ClassFolder
from sandtutor.exercises import course
from sandtutor.policy import Policy
from sandtutor.server.activity import Activity
from sandtutor.server.catalog import PLAYGROUND, ExerciseCatalog
from sandtutor.server.teacher_board import board
from sandtutor.tutor import Review
from sandtutor.tutor.feedback import Feedback
from tests.support.classes import make_class

AND_OR, LOOP = "`and` and `or` are mixed up", "A loop never ends"


@pytest.fixture(scope="module")
def catalog():
    return ExerciseCatalog(course.built_in(), None, Policy())


class Lab:
    """A class's activity, on a clock that the test moves."""

    def __init__(self, folder, catalog):
        self.folder, self.catalog, self.minutes = folder, catalog, 1000
        self.people = {one.name: one for one in [folder.teacher(), *folder.learners()]}
        self.names = {one.key: one.name for one in self.people.values()}
        self.activity = Activity(folder, lambda: 60 * self.minutes)

    def restart(self):
        self.activity.close()
        self.activity = Activity(self.folder, lambda: 60 * self.minutes)

    def check(self, name, passed, cause=None, exercise="leap-year", unjudged=()):
        tests = results.TestResults(passed, 4 - passed - len(unjudged), (), passed, 4, unjudged=unjudged)
        review = reviewed("passed" if passed == 4 else "failed", cause, test_results=tests)
        self.activity.checked(self.people[name], self.catalog.key_of(exercise), review.result)
        self.activity.explained(self.people[name], self.catalog.key_of(exercise), review)

    def run(self, name, error=None, cause=None, exercise="leap-year"):
        problem = error and results.ProgramError(error, "", 1)
        review = reviewed("error" if error else "passed", cause, error=problem)
        self.activity.ran(self.people[name], self.catalog.key_of(exercise), review)

    def edit(self, name, exercise="leap-year"):
        self.activity.edited(self.people[name], self.catalog.key_of(exercise))

    def board(self, known=""):
        return board(self.catalog, self.folder.learners(), self.activity, 60 * self.minutes, known)

    def stuck(self):
        return [(self.names[one.learner], self.minutes - one.since / 60) for one in self.board().stuck]

    def mistakes(self):
        groups = self.board().mistakes
        return [(group.heading, [self.names[one.learner] for one in group.sightings]) for group in groups]


def reviewed(status, cause, **more):
    result = results.Result(status=status, return_code=0, isolation=None, **more)
    return Review(result, None, Feedback(headline="It went wrong.", cause=cause))


@pytest.fixture
def lab(tmp_path, catalog):
    make_class(tmp_path / "class", "http://localhost")
    with contextlib.closing(ClassFolder(tmp_path / "class")) as folder:
        lab = Lab(folder, catalog)
        yield lab
        lab.activity.close()


def test_stuck_counts_from_the_first_failure_since_the_last_progress_or_break(lab):
    lab.check("Alan", 1)
    assert lab.stuck() == []
    lab.minutes += 5
    lab.run("Ada", "NameError")
    lab.minutes += 5
    lab.run("Ada", "NameError")
    lab.check("Alan", 1)
    assert lab.stuck() == [("Alan", 10), ("Ada", 5)]
    for name in ("Ada", "Alan"):
        lab.run(name)  # That mends a crash, and says nothing of the tests.
    assert lab.stuck() == [("Alan", 10)]
    lab.check("Alan", 2)
    lab.minutes += 1
    lab.check("Alan", 0)
    lab.check("Alan", 2)  # No better than before.
    lab.minutes += 14
    lab.edit("Alan")
    lab.minutes += 14
    assert lab.stuck() == [("Alan", 29)]
    lab.minutes += 2
    assert lab.stuck() == []
    lab.check("Alan", 2)
    lab.check("Alan", 2)
    assert lab.stuck() == [("Alan", 0)]
    lab.edit("Alan", "hello")
    assert lab.stuck() == []


def test_nobody_is_stuck_on_what_is_solved_unjudged_or_untested(lab):
    lab.check("Ada", 4)
    for _ in range(3):
        lab.check("Ada", 0)
        lab.check("Alan", 3, unjudged=("hidden 1",))
        lab.run("Eve", "NameError", exercise=PLAYGROUND.exercise)
        lab.check("Teacher", 0)
    assert lab.stuck() == []
    assert [one.scores.get("leap-year").is_solved for one in lab.board().learners[:2]] == [True, False]


def test_each_learner_counts_once_with_their_newest_mistake_until_it_is_mended(lab):
    lab.check("Ada", 1, "endless_loop", "hello")
    lab.minutes += 1
    lab.check("Ada", 1, "and_or")
    lab.check("Alan", 1, "repeating_loop")
    lab.check("Eve", 1, "unchanging_loop")
    assert lab.mistakes() == [(LOOP, ["Alan", "Eve"]), (AND_OR, ["Ada"])]
    lab.run("Alan", "KeyError")
    lab.check("Eve", 1)
    lab.check("Ada", 4)
    stops, rest = "The code stops with `KeyError`", "Wrong answers that fit no group"
    assert lab.mistakes() == [(LOOP, ["Ada"]), (stops, ["Alan"]), (rest, ["Eve"])]
    lab.run("Alan")
    lab.folder.revoke(lab.people["Eve"])
    assert lab.mistakes() == [(LOOP, ["Ada", "Alan"])]
    lab.minutes += 16
    assert lab.mistakes() == []


def test_only_changed_scores_are_sent_and_all_survives_a_restart(lab):
    lab.check("Ada", 1, "and_or")
    known = lab.board().revision
    lab.edit("Ada")
    lab.check("Alan", 1, "and_or")
    lab.check("Alan", 1, "and_or")
    assert [one.scores is not None for one in lab.board(known).learners] == [False, True, False]
    before = lab.board()
    lab.restart()
    after = lab.board(before.revision)
    assert (after.learners, after.stuck, after.mistakes) == (before.learners, before.stuck, before.mistakes)
    assert lab.stuck() == [("Alan", 0)]
    # A pass that a killed server saved for the learner, and did not get to note.
    lab.activity.reconcile(lab.people["Alan"], {lab.catalog.key_of("leap-year"): "solved"})
    assert lab.board(after.revision).learners[1].scores["leap-year"].is_solved
    assert lab.stuck() == []
