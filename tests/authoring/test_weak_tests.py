"""`exercise verify` names the tests that a cheat passes, and leaves sound ones alone."""

import pytest

from sandtutor.authoring.verify import verify
from tests.support.exercises import with_cases, with_tests

CHANGES, NONE, EVERY = "takes items out", "returns nothing", "every answer"
SOLUTION = """\
def total(items): return sum(items)
def largest(items): return max(items)
def ordered(items): return sorted(items)
def tidy(items): items.sort()
def wipe(items): items.clear()
def keys(table): return list(table)
def is_even(n): return n % 2 == 0
def find(items, item): return items.index(item) if item in items else None
def evens(items): return [n for n in items if is_even(n)]
def tell(n): print("even" if is_even(n) else "odd")
def word(n): return "It is " + ("even" if is_even(n) else "odd")
def greet(): print("Hello and goodbye")
class Bag:
    def __init__(self): self.items = []
    def add(self, items): self.items += items
    def first(self): return self.items[0]
    def is_empty(self): return self.items == []
"""


def cheats_in(found):
    assert found.ok, found.problems
    return {kind: line for line in found.warnings for kind in (CHANGES, NONE, EVERY) if kind in line}


def verified(runner, bodies, **settings):
    tests = "from answer import total, largest, ordered, tidy, wipe, keys, is_even, find, evens, tell, word, greet, Bag\n"
    tests += "".join(f"def test_{number}(capsys): {body}\n" for number, body in enumerate(bodies))
    return verify(runner, with_tests(tests, contents={"solution/answer.py": SOLUTION}, **settings))


@pytest.mark.slow
@pytest.mark.parametrize("shared_process", [False, True])
@pytest.mark.parametrize(
    ("kind", "bodies"),
    [
        (CHANGES, ["a = [3, 1]; assert total(a) == sum(a)", "a = [1, 3]; assert largest(items=a) == max(a)",
                   "a = [3, 1]; assert ordered(a) == sorted(a)", "a = [3, 1]; tidy(a); assert a == sorted(a)",
                   "a = {1: 2}; assert keys(a) == list(a)"]),
        (NONE, ["assert not is_even(3)", "assert not evens([1])", "b = Bag(); b.add([1]); assert not b.is_empty()"]),
        (EVERY, ["tell(2); assert 'even' in capsys.readouterr().out", "tell(3); assert 'odd' in capsys.readouterr().out"]),
        (EVERY, ["assert 'even' in word(2) and 'odd' in word(3)"]),
    ],
)  # fmt: skip
def test_each_weak_test_is_named(runner, kind, bodies, shared_process):
    found = cheats_in(verified(runner, [*bodies, "assert total([1, 2]) == 3"], shared_process=shared_process))
    assert list(found) == [kind]
    assert f"passes {', '.join(f'test_{number}' for number in range(len(bodies)))}" in found[kind]
    assert f"test_{len(bodies)}" not in found[kind]


@pytest.mark.slow
def test_sound_tests_are_left_alone(runner):
    bodies = [
        "a = [3, 1]; wanted = sum(a); assert total(a) == wanted",
        "a = [3, 1]; assert ordered(a[:]) == sorted(a)",
        "assert largest([9, 1]) == 9 and total([]) == 0",
        "assert evens([1, 3]) == []",
        "a = [3, 1]; tidy(a); assert a == [1, 3]",
        "a = [3, 1]; wipe(a); assert a == []",
        "b = Bag(); b.add([5, 6]); assert b.first() == 5",
        "assert is_even(3) is False",
        "assert is_even(2) and not is_even(3)",
        "assert find([1], 2) is None",
        "tell(2); assert capsys.readouterr().out == 'even\\n'",
        "assert 'even' in word(2) and 'odd' not in word(2)",
        "greet(); assert 'Hello' in capsys.readouterr().out",
        "greet(); assert 'goodbye' in capsys.readouterr().out",
    ]
    assert cheats_in(verified(runner, bodies)) == {}


PROGRAM = {"solution/answer.py": "print('Result', 'odd' if int(input('Number: ')) % 2 else 'even')"}


@pytest.mark.parametrize(
    ("even", "odd", "is_weak"),
    [
        ({"contains": ["even"]}, {"contains": ["odd"]}, True),
        ({"matches": "^Result ev.n$"}, {"matches": "^Result o+d+$", "hidden": True}, True),
        ({"matches": r"\AResult even\s*\Z"}, {"matches": r"\AResult odd\s*\Z"}, False),
        ({"contains": ["Result"]}, {"contains": ["Result"]}, False),
        ({"contains": ["even"]}, {"stdout": "Result odd"}, False),
    ],
)
def test_cases_that_any_long_output_passes(runner, even, odd, is_weak):
    found = cheats_in(
        verify(runner, with_cases({"stdin": "2"} | even, {"stdin": "3"} | odd, contents=PROGRAM))
    )
    assert list(found) == [EVERY] * is_weak
    assert not is_weak or 'passes "run, typing 2", "run, typing 3".' in found[EVERY]


@pytest.mark.slow
def test_a_conversation_that_any_long_output_passes(runner):
    tests = "def test_even(program): assert 'even' in program().send(2)\ndef test_odd(program): assert 'odd' in program().send(3)"
    assert (
        "passes test_even, test_odd." in cheats_in(verify(runner, with_tests(tests, contents=PROGRAM)))[EVERY]
    )


def test_a_test_with_no_points_is_not_worth_cheating(runner):
    tests = "import answer, pytest\n@pytest.mark.points(0)\ndef test_it(): assert not answer.is_even(3)"
    assert cheats_in(verify(runner, with_tests(tests, contents={"solution/answer.py": SOLUTION}))) == {}


def test_a_case_that_works_out_its_answer_too_late(runner):
    case = {"setup": "a = [3, 1]", "call": "ordered(a) == sorted(a)", "returns": "True"}
    assert list(cheats_in(verify(runner, with_cases(case, contents={"solution/answer.py": SOLUTION})))) == [
        CHANGES
    ]
