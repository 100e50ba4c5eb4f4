"""Repairs that right answers guide: what they reach, what does not count as proven, and what stays secret."""

import ast
import contextlib
import random
from pathlib import Path

import pytest

from sandtutor import Exercise
from sandtutor.guest.repair import guided
from sandtutor.guest.repair.editing import EditableSource
from sandtutor.guest.repair.guided import Guidance
from sandtutor.tutor.causes import mistakes
from sandtutor.tutor.experiments.repair_cell import patches_of
from tests.support.exercises import with_cases
from tests.support.mistakes import exercise_for, said, versions

LISTS = ("f([3, 1, 2])", "f([5, 9, 5, 2, 7])", "f([4])")
EVENS = "def f(xs):\n  r = []\n  for x in xs:\n    if x % 2 == 0:\n      r.append(x * x)\n  return r\n"


def applied(code, edits):
    for start, end, new in reversed(patches_of(edits)["a.py"]):
        code = code[:start] + new + code[end:]
    return code


def routes(code, *answers):
    """Return the program at the end of each route, without its spaces and brackets."""
    found = []
    for route in Guidance(EditableSource("a.py", code), list(answers), ["f", "<module>"]).routes:
        text = applied(code, tuple(route))
        compile(text, "a.py", "exec")
        found.append((len(route), "".join(char for char in text if char not in " ()\n")))
    return found


@pytest.mark.parametrize(
    ("code", "repaired"),
    [
        ("def f(a):\n  out = []\n  for n in a:\n    if n % 2 == 0:\n      out.append(n)\n  return out", "out.appendn*n"),
        ("def f(a):\n  b = []\n  for i in range(len(a)):\n    if a[i] % 2 == 0:\n      b.append(a[i])\n  return b", "a[i]*a[i]"),
        ("def f(a):\n  b = []\n  i = 0\n  while i < len(a):\n    if a[i] % 3 == 0:\n      b.append(a[i] * a[i])\n    i += 1\n  return b", "a[i]%2"),
        ("def f(a):\n\tb = []\n\tfor é in a:\n\t\tb.append(é * é)\n\treturn b", "ifé%2==0:"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("answer", [EVENS, "def f(xs):\n  return [x * x for x in xs if x % 2 == 0]"])
def test_an_answer_is_read_in_the_learners_names_and_form_of_loop(code, repaired, answer):
    size, text = routes(code, answer)[0]
    assert size == 1
    assert repaired in text


def test_else_after_return_and_a_turned_condition_are_no_differences():
    code = "def f(n):\n  if n < 0:\n    return 'minus'\n  else:\n    return 'pluss'"
    size, text = routes(code, "def f(k):\n  if k >= 0:\n    return 'plus'\n  return 'minus'")[0]
    assert (size, text) == (1, "deffn:ifn<0:return'minus'else:return'plus'")


def test_an_edit_brings_its_import_and_an_answer_that_is_not_python_is_left_out():
    found = routes("def f(r):\n  return r * r", "%magic", "import math\ndef f(x):\n  return x * x * math.pi")
    assert found == [(1, "importmathdeffr:returnr*r*math.pi")]


def test_any_two_functions_give_edits_in_order_that_are_nearly_all_python():
    files = sorted(Path(guided.__file__).parents[2].glob("[jt]*/*.py"))
    functions = [
        node
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if type(node) is ast.FunctionDef
    ]
    for node in functions:
        node.name = "f"
    texts = [text for text in map(ast.unparse, functions) if text.count("\n") < 12]
    texts.append("def f(n):\n  return n == 1 or n == 1")
    rng, parsed = random.Random(0), []
    for code in [*rng.sample(texts, 25), texts[-1]]:
        answers = [*rng.sample(texts, 2), "def f(n):\n  return n == 1"]
        for edit in Guidance(EditableSource("a.py", code), answers, ["f"]).edits[::5]:
            ends = [at for patch in edit.patches for at in patch[:2]]
            assert ends == sorted(ends)
            assert edit.kind in mistakes.table()
            assert edit.part in code
            assert edit.name in code
            parsed.append(False)
            with contextlib.suppress(SyntaxError):
                parsed[-1] = bool(ast.parse(applied(code, (edit,))))
    assert sum(parsed) > 0.9 * len(parsed) > 100


def test_an_alternative_repairs_what_the_solution_is_too_unlike_for(hasty):
    solution = "def f(xs):\n  return sum(map(abs, map(int.__sub__, xs, xs[1:])))\n"
    right = (
        "def f(xs):\n  t = 0\n  for i in range(1, len(xs)):\n    t += abs(xs[i] - xs[i - 1])\n  return t\n"
    )
    wrong = "def f(v):\n  s = 0\n  for k in range(1, len(v)):\n    s += v[k]\n  return s\n"
    assert not hasty.review(wrong, exercise=exercise_for(solution, *LISTS)).feedback.proven
    review = hasty.review(wrong, exercise=exercise_for(solution, *LISTS, alternatives=[right]))
    assert (review.feedback.proven, review.feedback.line) == (True, 4)
    assert "abs" not in repr(review)


def test_three_mistakes_are_proven_and_their_lines_are_named(hasty):
    wrong = "def f(a):\n  b = [0]\n  for n in a:\n    if n % 3 == 1:\n      b.append(n + 7)\n  return b\n"
    feedback = hasty.review(wrong, exercise=exercise_for(EVENS, *LISTS)).feedback
    assert feedback.proven
    assert "Changes at lines 2, 4 and 5 are enough to make every test pass." in feedback.explanation


def test_the_explanation_has_the_values_at_which_the_runs_part(hasty):
    right = (
        "def f(x, xs):\n  for i in range(len(xs)):\n    if x <= xs[i]:\n      return i\n  return len(xs)\n"
    )
    exercise = exercise_for(right, "f(5, [1, 5, 9])", "f(3, [1, 5, 9])", "f(12, [1, 5, 9])")
    feedback = hasty.review(right.replace("<=", "<"), exercise=exercise).feedback
    assert feedback.explanation == (
        "At one point on line 3, `x` was 5, `xs` was [1, 5, 9] and `i` was 1, so `xs[i]` was 5 and `x < xs[i]` "
        "was False. A change at line 3 is enough to make every test pass."
    )
    assert feedback.hints[1].endswith("`x < xs[i]` needed to be True.")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("if x % 2: t += x * 2", "t += x * 2"), ("t *= x + 3", "t += x * x"), ("if x > 2: t += x * x", "if x > 2: t += x * 7")],
)  # fmt: skip
def test_no_needed_value_is_told_if_it_would_be_of_another_expression(hasty, right, wrong):
    code = "def f(xs):\n  t = 1\n  for x in xs:\n    {}\n  return t\n"
    feedback = hasty.review(code.format(wrong), exercise=exercise_for(code.format(right), *LISTS)).feedback
    assert (feedback.proven, feedback.line) == (True, 4)
    assert "needed to be" not in said(feedback)
    assert "x > 2" not in feedback.explanation


def test_the_last_hint_names_the_variables_that_the_line_reads(hasty):
    code = "def f(w, h, d):\n  base = {}\n  return base * d\n"
    exercise = exercise_for(code.format("abs(w - h)"), "f(2, 3, 4)", "f(7, 1, 2)")
    hints = hasty.review(code.format("100"), exercise=exercise).feedback.hints
    assert hints[2].endswith("reads `w` and `h`.")


def test_a_test_file_gets_a_guided_repair_with_the_values_of_the_call_that_failed(hasty):
    tests = "from answer import f\ndef test_f():\n  assert f(0) == 0\n  assert f(7) == 56\n"
    contents = {"solution/answer.py": "def f(n):\n  return n * n + n\n", "test_answer.py": tests}
    feedback = hasty.review("def f(k):\n  return k * k\n", exercise=with_cases(contents=contents)).feedback
    assert (feedback.cause, feedback.proven) == ("missing_term", True)
    assert "`k` was 7" in feedback.explanation


def test_a_test_that_talks_to_the_program_gets_a_guided_repair(hasty):
    tests = (
        "import runpy\nfrom unittest.mock import patch\ndef test_it(capsys):\n"
        "  with patch('builtins.input', return_value='2'):\n    runpy.run_module('answer')\n"
        "  assert capsys.readouterr().out == '48\\n'\n"
    )
    contents = {"solution/answer.py": "print(int(input()) * 24)\n", "test_answer.py": tests}
    feedback = hasty.review("print(int(input()) * 60)\n", exercise=with_cases(contents=contents)).feedback
    assert (feedback.cause, feedback.proven) == ("wrong_constant", True)


@pytest.mark.parametrize(
    "wrong",
    [
        # Returning the solution's expression would pass, and leave the loops with nothing to do.
        "def f(xs):\n  r = []\n  for x in xs:\n    for y in r:\n      if y > x:\n        r.remove(y)\n    r.append(x)\n  return r",
        "def f(xs):\n  p = 0\n  j = 1\n  while j < len(xs):\n    if xs[j] < xs[p]:\n      p = j\n  j = j + 1\n  return xs",
        "def f(xs):\n  if len(xs) < 2:\n    return xs\n  rest = f(xs[2:])\n  first = xs[:1]\n  return rest + rest + first",
    ],
)  # fmt: skip
def test_a_repair_that_goes_round_the_learners_method_is_not_proven(hasty, wrong):
    exercise = exercise_for("def f(xs):\n  return sorted(xs)\n", *LISTS)
    assert not hasty.review(wrong, exercise=exercise).feedback.proven


def test_a_placeholder_is_no_method_to_keep(hasty):
    code = "def g(x):\n  return x * {}\ndef f(xs):\n  {}\n"
    exercise = exercise_for(code.format(2, "return [g(x) for x in xs]"), "g(30)", *LISTS)
    for placeholder in ("return", "pass"):
        feedback = hasty.review(code.format(3, placeholder), exercise=exercise).feedback
        assert (feedback.line, feedback.proven) == (2, True)


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("def f(xs):\n  j = len(xs)\n  k = j // 2\n  xs[0], xs[«k|j»] = xs[«k|j»], xs[0]\n  return xs + [j, k]", "wrong_name"),
        ("def f(xs):\n  r «=|==» []\n  for x in xs:\n    r.append«(x * x)|[x * x]»\n  return r", "comparison_for_assignment"),
        ("def f(xs):\n  r = []\n  for i in range(len(xs)): r.append(«xs[i]|i[xs]» + 1)\n  return «r|xs»", "swapped_values"),
        ("def f(xs):\n  if len(xs) < 3:\n    return «xs[0]|3»\n  return sum(xs)", "wrong_result"),
        ("def f(xs):\n  if not xs: return 0\n  return 1 + f(«xs[1:]|xs[0]»)", "wrong_index"),
    ],
)  # fmt: skip
def test_the_slip_is_named_and_not_its_crash_or_a_way_round_it(hasty, marked, cause):
    right, wrong, line = versions(marked)
    feedback = hasty.review(wrong, exercise=exercise_for(right, *LISTS)).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, True)


def test_a_loop_that_ends_early_is_not_blamed_where_one_turn_is_enough(hasty):
    wrong = "def f(xs):\n  d = {}\n  for x in xs:\n    d[x] = 1\n    return d"
    exercise = exercise_for("def f(xs):\n  return list(dict.fromkeys(xs))", *LISTS)
    assert hasty.review(wrong, exercise=exercise).feedback.cause == "wrong_type"


def test_a_repair_may_not_do_without_the_learners_helper(hasty):
    wrong = "def fee(word):\n  print('$0' if word == 'hi' else '$50')\nprint(f'${fee(input())}')\n"
    exercise = exercise_for("print('$0' if input() == 'hi' else '$50')\n", "hi\n", "yo\n")
    feedback = hasty.review(wrong, exercise=exercise).feedback
    assert (feedback.cause, feedback.proven) == ("print_for_return", False)


def test_an_edit_that_passes_the_tests_by_luck_is_not_blamed(hasty):
    """Going backwards passes these tests, and fails where a letter follows the one before it."""
    solution = "def back(t):\n  return ''.join(chr(ord(c) - 1) for c in t)\n"
    wrong = "def back(t):\n  for c in t:\n    t = t.replace(c, chr(ord(c) - 1))\n  return t\n"
    exercise = exercise_for(solution, "back('bd')", "back('cb')", "back('gfe')")
    feedback = hasty.review(wrong, exercise=exercise).feedback
    assert (feedback.cause, feedback.line) == ("replaced_twice", 3)


def test_a_repeated_key_is_blamed_and_not_the_position_that_would_hide_it(hasty):
    wrong = (
        "def total_rain(filename):\n  days = {}\n  with open(filename) as f:\n    for line in f:\n"
        "      w = line.split()\n      days[w[0]] = int(w[1])\n  return sum(days.values())\n"
    )
    feedback = hasty.review(wrong, exercise=Exercise.load("rain-gauge")).feedback
    assert (feedback.cause, feedback.line) == ("overwritten_total", 6)


def test_code_cannot_carry_a_right_answer_out_of_the_repair_cell(hasty):
    """The function looks for the secret among its own constants, where a guided edit puts it."""
    solution = "def f(n):\n  word = 'SECRET' * 2\n  return len(word) * n\n"
    spy = (
        "def f(n):\n  word = str(f.__code__.co_consts)[:0]\n"
        "  return len(word) * n + 0 * len(str(f.__code__.co_consts))\n"
    )
    review = hasty.review(spy, exercise=exercise_for(solution, "f(1)", "f(4)"))
    assert review.feedback.proven
    assert "SECRET" not in repr(review) + said(review.feedback)


def test_a_line_that_must_be_added_elsewhere_is_not_placed_at_the_crash(hasty):
    wrong = "def f(xs):\n  for x in xs:\n    if x not in r:\n      r.append(x)\n  return r"
    exercise = exercise_for("def f(xs):\n  return list(dict.fromkeys(xs))", *LISTS)
    feedback = hasty.review(wrong, exercise=exercise).feedback
    assert feedback.explanation.endswith("A small change is enough to make every test pass.")
