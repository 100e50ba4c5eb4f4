"""The built-in course: its order, its lessons, and how fairly its tests judge."""

import re

import pytest

from sandtutor import Exercise
from sandtutor.authoring.verify import verify
from sandtutor.exercises.folder import COURSE
from tests.support import course_answers
from tests.support.course_answers import NAMES


@pytest.fixture(scope="module", params=NAMES)
def exercise(request):
    return Exercise.load(COURSE / request.param)


def test_the_order_lists_each_folder_once():
    folders = [path.name for path in COURSE.iterdir() if path.is_dir() and path.name != "__pycache__"]
    assert sorted(NAMES) == sorted(folders)


def test_it_starts_with_hello():
    assert NAMES[0] == "hello"


def test_it_verifies_with_visible_and_hidden_tests(runner, exercise):
    """An exercise with no solution does not verify."""
    found = verify(runner, exercise)
    assert (found.ok, found.problems, found.warnings) == (True, (), ())
    assert 0 < found.hidden < found.tests


def test_the_starter_is_valid_python(exercise):
    for file in exercise.files:
        compile((COURSE / exercise.name / file).read_bytes(), file, "exec")


def test_the_lesson_has_its_headings_and_fits_a_narrow_pane(exercise):
    assert exercise.task.startswith(f"# {exercise.title}\n")
    # The docs quote leap-year, which is all task.
    assert "\n## Your task\n" in exercise.task or exercise.name == "leap-year"
    code = "".join(re.findall(r"^```\w*\n(.*?)^```", exercise.task, re.DOTALL | re.MULTILINE))
    assert [line for line in code.splitlines() if len(line) > 60] == []


def test_another_right_answer_passes(runner, exercise):
    result = runner.check(exercise, course_answers.right(exercise))
    assert result.status == "passed", result.test_results.failures
    assert not result.safety_events


def test_beginners_mistakes_fail(runner, exercise):
    mistakes = list(course_answers.mistakes(exercise))
    assert mistakes
    for mistake in mistakes:
        assert runner.check(exercise, mistake).status in {"failed", "error"}, mistake


def test_the_untouched_starter_is_told_a_cause(tutor, exercise):
    starter = {file: (COURSE / exercise.name / file).read_text(encoding="utf-8") for file in exercise.files}
    feedback = tutor.review(starter, exercise=exercise).feedback
    assert feedback.cause
    assert "\\n" not in feedback.headline


@pytest.mark.parametrize(
    ("code", "cause", "words"),
    [
        ("# To do.", "no_output", "no instructions yet"),
        ("input('Well? ')", "no_input_left", "input"),
        ('"Hello, world!"', "value_not_printed", "stands alone"),
        ('print("hello, world!")', "output_format", "the capital letters"),
        ('print("Hello world!")', "output_format", "the punctuation differs"),
        ('print("Hello, world")', "output_format", "the punctuation differs"),
        ('print(" Hello, world!")', "output_format", "the spaces"),
        ("print(Hello, world!)", "missing_quotes", "Put a quote"),
        ("Hello, world!", "missing_quotes", "Put a quote"),
        ("Hello = world = 1\nHello, world!", "syntax_error", ""),
        ('Print("Hello, world!")', "unknown_name", "capitals"),
    ],
)
def test_the_first_slips_are_named(tutor, code, cause, words):
    feedback = tutor.review(code, exercise=Exercise.load(COURSE / "hello")).feedback
    assert feedback.cause == cause
    assert words in " ".join([feedback.explanation, *feedback.hints])
