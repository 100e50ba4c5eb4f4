"""Advice on code that ran. The rules are tested directly, on programs of our own, and then through a review."""

import json

import pytest

from sandtutor import Exercise, Policy
from sandtutor.classroom import feedback_files, gradescope
from sandtutor.execution.job import Job
from sandtutor.execution.reports import Remark
from sandtutor.exercises import submission_for
from sandtutor.guest.advice import find
from sandtutor.notebook import cells
from sandtutor.tutor import advice
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.request import ReviewRequest

AGE = 'age = input("Age: ")\nif age == 21:\n    print("yes")\nelse:\n    print("no")\n'
GRID = "grid = [[0] * 2] * 2\ngrid[0][0] = 1\nprint(grid)\n"
CLUMSY = "def big(n):\n    spare = 0\n    if n > 9:\n        return True\n    else:\n        return False\n    print(n)\n"

# For each table of words: programs that get it on the line marked with #, and then near misses that get nothing.
KINDS = {
    "text_vs_number.equal": (
        [
            "a = input()\nif a == 21: pass #",
            "a = 0\na = input()\na = a.strip()\nwhile 1 != a: a = input() #",
            "a, b = input().split()\nprint(b == len(a)) #",
            "for c in str(12):\n  print(c == 1) #",
            "import random\nn = random.randint(1, 9)\nprint(input() == n) #",
            "n = int(input())\nprint(n == '1') #",
        ],
        [
            "a = input()\na = int(a)\nprint(a == 21)",
            "a = input()\nif a.isdigit(): a = int(a)\nprint(a == 21)",
            "a = input()\nwhile a != 21:\n  a = int(input())",
            "a = input()\ndef f():\n  global a\n  a = 1\nf()\nprint(a == 1)",
            "def f(a):\n  if not a: a = input()\n  return a == 1",
            "a = 1\ntry:\n  a = input()\nexcept EOFError:\n  print(a == 1)",
            "def input(): return 1\nprint(input() == 1)",
            "p = input().split()\np[0] = int(p[0])\nprint(p[0] == 1)",
            "a = input()\nexec('a = 1')\nprint(a == 1)",
            "print('1' == 1)",
        ],
    ),
    "text_vs_number.among": (["a = input()\nprint(a in (1, 2)) #"], ["a = input()\nprint(a in (1, '2'))"]),
    "text_vs_number.order": (["def f():\n  return input() < 5 #"], ["def f():\n  return input() < '5'"]),
    "shared_rows": (
        [
            "g = [[0] * 2] * 2 #\ng[0][0] = 1",
            "g = 3 * [[]] #\ng[0].append(1)",
            "class A:\n  def f(self, n):\n    self.g = [[0] * n] * n #\n  def h(self): self.g[1][1] += 1",
        ],
        [
            "g = [[0] * 2] * 2\nprint(g[0][0])",
            "g = [[0] * 2] * 1\ng[0][0] = 1",
            "g = [[]] * 2\nfor i in (0, 1): g[i] = [0]\ng[0][0] = 1",
            "g = [[0]] * 2\ng = [r[:] for r in g]\ng[0][0] = 1",
            "g = [[0] * 2 for _ in 'ab']\ng[0][0] = 1",
        ],
    ),
    "shared_rows.appended": (
        ["g = []\nr = [0] * 2\nfor _ in 'ab':\n  g.append(r) #\ng[0][0] = 1"],
        ["g = []\nfor _ in 'ab':\n  r = [0] * 2\n  g.append(r)\ng[0][0] = 1"],
    ),
    "changed_while_looping": (
        [
            "for x in a:\n  if x: a.remove(x) #",
            "for i, x in enumerate(a):\n  del a[i] #",
            "for k in d.keys():\n  d.pop(k) #",
        ],
        [
            "for x in a:\n  if x:\n    a.remove(x)\n    break",
            "def f(a):\n  for x in a:\n    if x:\n      a.remove(x)\n    return a\n  for x in a: return a.pop()",
            "for x in a:\n  try: a.remove(x)\n  except ValueError: pass\n  else: break",
            "for x in a[:]: a.remove(x)",
            "for x in a:\n  a = a[:]\n  a.remove(x)",
            "for x in a: a.append(x)",
            "for i, x in enumerate(a):\n  a.pop(i)\n  a.insert(i, 0)",
            "for x in a: x.pop()",
        ],
    ),
    "always_true.lone_value": (
        ["if a == 'y' or 'yes': pass #", "if 'y' or 'n' in a: pass #", "def f(a): return a == 1 or 2 #"],
        ["print(a or 'yes')", "print(a == 1 and 'one' or 'many')", "if a == 1 or b: pass"],
    ),
    "always_true": (
        ["while a != 'y' or a != 'n': pass #", "print(a > 0 or a < 10) #"],
        ["print(a != 1 or b != 2)", "print(a < 0 or a > 0)", "print(f() != 1 or f() != 2)"],
    ),
    "never_true": (
        ["print(a < 0 and a > 100) #", "print(9 < a < -1) #", "print(a[0] == 'x' and a[0] == 'y') #"],
        ["print(a > 0 and a < 1)", "print(a == 1 and a == 1.0)", "print(1 <= a <= 1)"],
    ),
    "never_true.type_name": (["print(type(a) == 'int') #"], ["print(type(a).__name__ == 'int')"]),
    "incomplete_condition": (["if a == () or []: pass #", "if 'x' and 'y' in a: pass #"], ["print(a or [])"]),
    "incomplete_condition.inside": (["print(a == ('x' or 'y')) #"], ["print(a == (b or 'y'))"]),
    "not_called": (
        ["if a.isdigit: pass #", "print(input().lower == 'y') #", "def f(): pass\nif not f: pass #"],
        ["if a.lower: pass", "def f(): pass\nprint(f == g)", "def f(): pass\nf = f()\nif f: pass"],
    ),
    "branch_never_taken": (
        ["if a > 50: b()\nelif a > 90: c() #", "if a % 3 == 0: b()\nelif a % 3 == 0 and a % 5 == 0: c() #"],
        ["if a > 90: b()\nelif a > 50: c()", "if f(): b()\nelif f(): c()", "if a and b: d()\nelif a: c()"],
    ),
    "discarded_result": (
        ["a.upper() #", "a = input()\na.replace('a', 'b') #", "sorted(a) #", "a + 1 #", "int(a) #"],
        ["try: int(a)\nexcept ValueError: pass", "def f(a): int(a)", "a.replace('a', 'b')", "f() + 1"],
    ),
    "discarded_result.comparison": (["a == 1 #"], ["with b: a == 1", "a == a.append(1)"]),
    "none_from_method": (["a = [2, 1]\na = a.sort() #"], ["a = a.append(1)", "a = [2, 1]\na.sort()"]),
    "missing_f_prefix": (
        ["a = 1\nprint('is {a}') #"],
        ["print('is {a}')", "a = 1\nprint('{a}'.format(a=a))"],
    ),
    "reversed_operator": (["a = 0\na =+ 1 #"], ["a = 0\na = +1", "a =+1"]),
    "identity_comparison": (["print(a is 'x') #"], ["print(a is None, a is True)"]),
    "single_turn": (
        ["def f(a):\n  for x in a: #\n    if x: return 1\n    else: return 2"],
        [
            "def f(a):\n  for x in a: return x",
            "def f(a):\n  for x in a:\n    if x: continue\n    if a: return 1\n    return 2",
        ],
    ),
    "unreachable_code": (
        ["def f():\n  return 1\n  print(2) #"],
        ["def f():\n  return\n  yield", "def f(a):\n  if a: return 1\n  print(2)"],
    ),
    "unused_variable": (
        ["def f():\n  a = 1 #"],
        [
            "a = 1",
            "def f():\n  a = 1\n  return lambda: a",
            "def f():\n  a = 1\n  return locals()",
            "def f():\n  a, b = g()",
        ],
    ),
    "same_branches": (
        ["if a: b(1) #\nelse: b( 1 )"],
        ["if a: b(1)\nelse: b(1.0)", "if a: b(c + 1)\nelse: b(c - 1)"],
    ),
    "needless_if": (
        ["def f(a):\n  if a > 1: return True #\n  return False"],
        [
            "def f(a):\n  if a: return True\n  return False",
            "def f(a):\n  if a < 0: return True\n  if a > 1: return True\n  return False",
        ],
    ),
    "compared_with_true": (
        ["a = b > 1\nif a == True: pass #", "def f(a):\n  if a == True: pass #"],
        ["def f(a):\n  if a == True: return a + 1", "a = g()\nif a == True: pass"],
    ),
    "index_only": (
        ["for i in range(len(a)): print(a[i]) #"],
        [
            "for i in range(len(a)): print(i, a[i])",
            "for i in range(len(a)): a[i] = 0",
            "for i in range(len(a)): b(a[i])\nb(i)",
        ],
    ),
    "self_assignment": (["def f(a):\n  a = a #\n  return a"], ["a = 1\nclass A:\n  a = a"]),
    "needless_else": (
        ["if a: b()\nelse: pass #", "for x in a:\n  if x: b()\n  else: continue #"],
        ["for x in a:\n  if x: b()\n  else: continue\n  c()", "if a: b()\nelse: pass # a tie"],
    ),
}


def remarks_on(code):
    return [Remark(*row) for row in find({"main.py": code}, "main.py", {}, is_check=True)]


@pytest.mark.parametrize("key", KINDS)
def test_a_kind_is_found_on_its_line_and_its_near_misses_are_left_alone(key):
    programs, near_misses = KINDS[key]
    for program in programs:
        code, marked = program.replace("#", ""), program.partition("#")[0].count("\n") + 1
        assert [(one.key, one.lines[0]) for one in remarks_on(code)] == [(key, marked)], code
        assert "``" not in advice.word(remarks_on(code)[0], {"main.py": code}, "main.py").text
    assert {code: remarks_on(code) for code in near_misses if remarks_on(code)} == {}


def test_every_table_of_words_has_a_program():
    causes = {cause: table for cause, table in advice.WORDS.tables.items() if isinstance(table, dict)}
    variants = {
        f"{cause}.{key}" for cause, table in causes.items() for key in table if isinstance(table[key], dict)
    }
    assert variants | {cause for cause, table in causes.items() if "text" in table} == set(KINDS)


def test_a_run_passes_with_advice(tutor):
    review = tutor.review(AGE, stdin="21\n")
    assert (review.result.status, review.feedback.cause) == ("passed", None)
    assert review.feedback.to_dict()["advice"] == [
        {
            "cause": "text_vs_number",
            "line": 2,
            "text": "`age` is text here, and `21` is a number. Text never equals a number, even if they look the same.",
        }
    ]


def test_there_are_two_notes_at_most_and_none_after_a_failure(tutor):
    def causes(code):
        return [one.cause for one in tutor.review(code).feedback.advice]

    assert causes(GRID + CLUMSY) == ["shared_rows", "unreachable_code", "unused_variable"]
    assert causes(GRID + CLUMSY + "1 / 0") == ["shared_rows"]
    assert causes(GRID + "import socket") == []


@pytest.mark.parametrize(
    ("cause", "line", "is_kept"),
    [("boundary", 1, False), ("boundary", 2, False), ("text_not_number", 5, False), ("boundary", 5, True)],
)
def test_advice_does_not_repeat_the_feedback(cause, line, is_kept):
    feedback = Feedback(headline="", cause=cause, file="main.py", line=line)
    assert bool(advice.choose(remarks_on(AGE), feedback, 2)) == is_kept


def test_advice_names_another_file_and_skips_one_that_is_not_used(tutor):
    code = {"main.py": "import board", "board.py": "\n" + GRID, "old.py": AGE}
    assert [(one.cause, one.file, one.line) for one in tutor.review(code).feedback.advice] == [
        ("shared_rows", "board.py", 2)
    ]


def test_a_notebook_is_read_by_cell(runner):
    texts = [
        "%matplotlib inline\n!ls\na = input()",
        "a.upper()",
        "%%writefile b.py\nb = input() == 1",
        "if",
        GRID,
    ]
    code = {"main.py": cells.join((text, []) for text in texts)}
    (remark,) = advice.read(runner, code, "main.py", is_check=False)[:1]
    told = advice.word(remark, code, "main.py")
    assert code["main.py"].split("\n")[told.line - 1] == "grid = [[0] * 2] * 2"
    assert told.text.endswith("(This is line 1 of code cell 5.)")


@pytest.mark.parametrize(
    "code", ["a = " + "+".join(["1"] * 900) + " == 1", "a = input()\n" + "a = a + a\n" * 3000]
)
def test_code_that_is_hard_to_read_is_no_fault(runner, code):
    assert advice.read(runner, {"main.py": code}, "main.py", is_check=False) == []


@pytest.mark.parametrize("is_hidden", [False, True])
def test_feedback_files_and_gradescope_have_the_advice(local, tmp_path, is_hidden):
    case = {"call": "big(10)", "returns": "True"}
    exercise = Exercise.from_dict(
        {"files": ["main.py"], "case": [case, case | {"call": "big(11)", "hidden": is_hidden}]}
    )
    job = Job(submission_for(exercise, CLUMSY))
    assessed = local.assess(ReviewRequest(Policy(), job, exercise, "file"))
    told = "Line 2: `spare` gets a value here, but your code never uses it."
    assert told in feedback_files.joined(feedback_files.for_assessment(assessed, (), 0))
    gradescope.write(tmp_path / "results.json", assessed, (), 0)
    results = json.loads((tmp_path / "results.json").read_bytes())
    # With hidden tests it waits, since a note would tell the learner that they passed.
    waiting = [test["output"] for test in results["tests"] if test["visibility"] == "after_published"]
    assert (told in results["output"], told in "".join(waiting)) == (not is_hidden, is_hidden)
    assert results["score"] == 2
    unsearched = local.assess(ReviewRequest(Policy(), job, exercise, "file", search=False))
    assert (unsearched.feedback.advice, unsearched.may_improve, assessed.may_improve) == ((), True, False)


def test_the_terminal_shows_advice_apart_from_the_output(cli, tmp_path):
    (tmp_path / "grid.py").write_text(GRID, encoding="utf-8")
    done = cli("run", "grid.py")
    assert (done.returncode, done.stdout) == (0, "[[1, 0], [1, 0]]\n")
    assert "! Worth a look\n\n  1 │ grid = [[0] * 2] * 2\n  The rows of `grid` are all one" in done.stderr
