"""`exercise verify` lists wrong edits of the solution that the tests let through, and tries the alternatives."""

import tomllib

from sandtutor import Exercise
from sandtutor.authoring.verify import verify
from sandtutor.cli.exercise import _describe_verification

CASES = [{"call": f"is_adult({age})", "returns": str(age > 17)} for age in (5, 17, 30)]


def exercise_with(cases, **contents):
    files = {"solution/main.py": "def is_adult(age):\n    return age >= 18\n"}
    files |= {f"alternatives/{name}.py": code for name, code in contents.items()}
    return Exercise.from_dict({"files": ["main.py"], "case": cases, "contents": files})


def test_the_suggested_case_closes_the_gap(runner):
    found = verify(runner, exercise_with(CASES), with_gaps=True)
    (gap,) = found.gaps
    assert found.ok
    assert ("- return age >= 18", "+ return age > 18") in [edit.diff for edit in gap.edits]
    assert "+ return age > 18" in _describe_verification(found)
    (case,) = tomllib.loads(gap.test)["case"]
    assert case == {"call": "is_adult(18)", "returns": "True"}
    assert verify(runner, exercise_with([*CASES, case]), with_gaps=True).gaps == ()


def test_an_alternative_that_fails_is_a_problem(runner):
    right, wrong = (f"def is_adult(age):\n    return age > {bound}" for bound in (17, 16))
    (problem,) = verify(runner, exercise_with(CASES, a=right, b=wrong)).problems
    assert problem.message.startswith("alternatives/, answer 2 in order of name, does not pass")
    assert "is_adult(17) should give False" in problem.message
