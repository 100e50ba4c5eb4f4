"""The maximum is the exercise's, whatever a submission makes its tests skip, add or leave out."""

import pytest

from tests.support.exercises import with_tests

ALL = "NAMES = 'abc'\na = b = c = lambda: 1"
ONE = "NAMES = 'a'\na = lambda: 1"
# Three tests, written for each name in turn.
WAYS = {
    "skipif": "@pytest.mark.skipif(not hasattr(answer, '{0}'), reason='to do')\ndef test_{0}(): assert answer.{0}()",
    "skip": "def test_{0}():\n    if not hasattr(answer, '{0}'): pytest.skip('to do')",
    "xfail": "@pytest.mark.xfail(not hasattr(answer, '{0}'), reason='')\ndef test_{0}(): assert answer.{0}()",
    "unittest": "@unittest.skipUnless(hasattr(answer, '{0}'), '')\nclass Test{0}(unittest.TestCase):\n    def test(self): pass",
    "if": "if hasattr(answer, '{0}'):\n    def test_{0}(): assert answer.{0}()",
    "source": "def test_{0}():\n    if '{0} =' not in open('answer.py').read(): pytest.skip()",
}  # fmt: skip
HEADER = "import pytest, unittest, answer\n"


def score(result):
    return result.status, result.test_results.points, result.test_results.max_points


@pytest.mark.parametrize("solution", [None, ALL])
@pytest.mark.parametrize("way", WAYS)
def test_a_test_that_is_left_out_for_the_code_still_counts(runner, way, solution):
    tests = HEADER + "\n".join(map(WAYS[way].format, "abc"))
    exercise = with_tests(tests, contents={"solution/answer.py": solution})
    assert score(runner.check(exercise, ALL)) == ("passed", 3, 3)
    assert score(runner.check(exercise, ONE)) == ("failed", 1, 3)


@pytest.mark.parametrize("shared", [False, True])
def test_the_learner_reads_why_it_was_skipped_unless_it_is_hidden(runner, shared):
    tests = HEADER + WAYS["skip"].format("b")
    result = runner.check(with_tests(tests, hidden=tests, shared_process=shared), ONE)
    assert [failure.message for failure in result.test_results.failures] == [
        "The test was skipped for your code, so it earns no points. Its reason: to do",
        None,
    ]


@pytest.mark.parametrize("solution", [None, ALL])
def test_a_skipped_file_counts_with_all_its_tests(runner, solution):
    whole = HEADER + "if not hasattr(answer, 'b'): pytest.skip(allow_module_level=True)\n"
    files = {"test_b.py": whole + "def test_b(): pass\ndef test_c(): pass", "solution/answer.py": solution}
    assert score(runner.check(with_tests("def test_a(): pass", contents=files), ONE)) == ("failed", 1, 3)


@pytest.mark.parametrize("solution", [None, ALL])
def test_the_exercises_own_skip_counts_for_nobody(runner, solution):
    tests = HEADER + "def test_a(): pass\n@pytest.mark.skipif(True, reason='')\ndef test_b(): pass"
    result = runner.check(with_tests(tests, contents={"solution/answer.py": solution}), ONE)
    assert (score(result), result.test_results.skipped) == (("passed", 1, 1), 1)


def test_a_test_that_is_skipped_for_the_solution_raises_no_maximum(runner):
    tests = HEADER + "\n".join(map(WAYS["skipif"].format, "ab"))
    assert score(runner.check(with_tests(tests, contents={"solution/answer.py": ONE}), ALL)) == (
        "passed",
        1,
        1,
    )


def test_tests_that_are_made_from_the_learners_values(runner):
    tests = HEADER + "@pytest.mark.parametrize('name', answer.NAMES)\ndef test_it(name): pass"
    exercise = with_tests(tests, contents={"solution/answer.py": ALL})
    assert score(runner.check(exercise, "NAMES = 'abcdef'")) == ("passed", 3, 3)
    assert score(runner.check(exercise, "NAMES = ''")) == ("failed", 0, 3)
    fewer = runner.check(exercise, ONE)
    assert (score(fewer), len(fewer.test_results.unjudged)) == (("failed", 1, 3), 2)


@pytest.mark.parametrize(("solution", "most", "unjudged"), [(ALL, 3, 0), (None, 2, 1)])
def test_a_file_that_cannot_be_listed_with_the_code_does_not_count_as_one_test(
    runner, solution, most, unjudged
):
    tests = "import answer\nassert len(answer.NAMES) == 3\ndef test_b(): pass\ndef test_c(): pass"
    files = {"test_b.py": tests, "solution/answer.py": solution}
    result = runner.check(with_tests("def test_a(): pass", contents=files), ONE)
    assert (score(result), len(result.test_results.unjudged)) == (("failed", 1, most), unjudged)


def test_code_that_cannot_run_has_the_same_maximum(runner):
    tests = HEADER + "@pytest.mark.parametrize('name', answer.NAMES)\ndef test_it(name): pass"
    assert score(runner.check(with_tests(tests, contents={"solution/answer.py": ALL}), "a(")) == (
        "error",
        0,
        3,
    )


@pytest.mark.parametrize(
    "test",
    [
        "@pytest.mark.skipif('b' not in dir(answer), reason='')\ndef test_b(): pass",
        "@pytest.mark.skipif('b' not in vars(answer), reason='')\ndef test_b(): pass",
        "def test_b():\n    if not __import__('inspect').isfunction(getattr(answer, 'b', 0)): pytest.skip()",
    ],
)
def test_a_skip_that_only_a_solution_could_explain_is_not_judged(runner, test):
    exercise = with_tests(f"{HEADER}def test_a(): pass\n{test}")
    assert score(runner.check(exercise, ALL)) == ("passed", 2, 2)
    result = runner.check(exercise, ONE)
    assert (score(result), result.test_results.unjudged) == (("failed", 1, 2), ("test_b",))


@pytest.mark.parametrize("marker", ["skip", "xfail"])
def test_with_no_solution_an_unconditional_marker_counts_for_nobody(runner, marker):
    exercise = with_tests(f"{HEADER}def test_a(): pass\n@pytest.mark.{marker}\ndef test_b(): answer.b()")
    assert [score(runner.check(exercise, code))[1:] for code in (ALL, ONE, "a(")] == [(1, 1), (1, 1), (0, 1)]
