"""The built-in course's alternatives: each is a different answer, and a right one."""

import pytest

from sandtutor import Exercise
from sandtutor.exercises.folder import COURSE, built_in_names


@pytest.mark.slow
def test_each_exercise_has_alternatives_that_pass(runner):
    for name in built_in_names():
        exercise = Exercise.load(COURSE / name)
        answers = exercise.content.alternatives
        assert 2 <= len(answers) <= 4, name
        assert len({str(one) for one in (exercise.content.solution, *answers)}) == len(answers) + 1, name
        for answer in answers:
            result = runner.check(exercise, answer)
            assert (result.status, result.safety_events) == ("passed", ()), answer
