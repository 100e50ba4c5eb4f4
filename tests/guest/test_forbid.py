"""`forbid` blocks the real built-in or method, and never the learner's own thing of the same name."""

import pytest

from sandtutor.guest.screening import Screening
from tests.support.exercises import with_cases

RULES = {"checks": "warn", "allow_imports": [], "deny_imports": [], "forbid": ["sum", "sort", "append"]}
STACK = "class Stack:\n def sort(self): ...\n def append(self, x): ...\n"
TALLY = "class Tally:\n sum = 0\n"


def blocked(code, **others):
    files = {"main.py": code} | {f"{name}.py": source for name, source in others.items()}
    screening = Screening([*files], RULES)
    for name, source in files.items():
        screening.add(name, source.encode())
    screening.finish()
    return {finding[1] for finding in screening.report["blocking"]}


@pytest.mark.parametrize(
    "code",
    [
        "sum = sum([1])",
        "sum: int = sum([1])",
        "sum: int\nprint(sum([1]))",
        "print(sum([1]))\nsum = 0",
        "print(sum([1]))\ndef sum(x): ...",
        "add = sum\nsum = 0",
        "sum = sum\nprint(sum([1]))",
        "print(sum := sum([1]))",
        "sum, n = sum([1]), 1",
        "for row in rows:\n sum = sum(row)",
        "for sum in [sum([1])]: ...",
        "if no:\n sum = 0\nprint(sum([1]))",
        "sum = 0\ndel sum\nprint(sum([1]))",
        "try: ...\nexcept OSError as sum: ...\nprint(sum([1]))",
        "def f(x): return sum(x)\nsum = f([1])",
        "def f(x): return sum(x)\ndef g(): return f([1])\nsum = g()",
        "def f(x): return sum(x)\nsum = list(map(f, rows))",
        "f = lambda x: sum(x)\nsum = f([1])",
        "sum = max(rows, key=lambda row: sum(row))",
        "sum = [sum(row) for row in rows]",
        "class A:\n def __init__(self): self.n = sum([1])\nsum = A().n",
        "def f(x):\n sum = sum(x)",
        "def f(x):\n global sum\n sum = sum(x)",
        "def f(x): return sum(x)\ndef never():\n global sum\n sum = 0",
        "def f(x, sum=sum): return sum(x)",
        "f = lambda x, sum=sum: sum(x)",
        "[sum for sum in [sum([1])]]",
        "class A:\n sum = sum([1])",
        "class A:\n sum = 0\n def f(self): return sum([1])",
        "def f():\n sum = 0\n def g():\n  nonlocal sum\n  sum = 1\nprint(sum([1]))",
        "def f():\n sum = 0\n def g():\n  global sum\n  return sum([1])",
        "import builtins\n" + TALLY + "builtins.sum([1])",
        "import numpy as np\n" + TALLY + "np.sum([1])",
        "import numpy as np\n" + TALLY + "a = np.array([1])\na.sum()",
        "import numpy\n" + TALLY + "def f(a): return a.sum()",
        "def f(a): return a.sum()",
    ],
)
def test_the_built_in_is_found_under_the_learner_s_own_name(code):
    assert blocked(code) == {"sum"}


@pytest.mark.parametrize(
    "code",
    [
        STACK + "def f(items): items.sort()",
        STACK + "items = [2, 1]\nitems.sort()",
        STACK + "def f(items): items.sort()\nf(Stack())\nf([1])",
        "class A:\n def __init__(self): self.items = []\n def sort(self): self.items.sort()",
        "class A:\n def __init__(self, items): self.items = items\n def sort(self): self.items.sort()",
        "class A(list):\n def f(self): self.sort()",
        "class A(list):\n def sort(self): super().sort()",
        "class A:\n def sort(self, items): list.sort(items)",
        "class A:\n @staticmethod\n def sort(items): items.sort()",
        "options.sort = True\ndef f(items): items.sort()",
    ],
)
def test_a_method_of_one_s_own_does_not_free_the_list_s(code):
    assert blocked(code) == {"sort"}


@pytest.mark.parametrize(
    "code",
    [
        "sum = 0\nfor n in x:\n sum = sum + n\nprint(sum)",
        "if a:\n sum = 1\nelse:\n sum = 2\nprint(sum)",
        "for n in x:\n if n: print(sum)\n sum = n",
        "def show(): print(sum)\nsum = 0\nshow()",
        "def start():\n global sum\n sum = 0\ndef show(): print(sum)\nstart()\nshow()",
        "def add(n):\n global sum\n sum = sum + n\nsum = 0\nadd(1)",
        "def f(x): return sum(x)\ndef sum(x): return x and x[0] + sum(x[1:])\nf([1])",
        "def f(x): return sum(x)\nmenu = {1: f}\ndef sum(x): ...",
        "sum = lambda x: x and sum(x[1:])\nsum([1])",
        "def f(sum, x): return sum(x)",
        "def f():\n def g(): return sum([1])\n def sum(x): ...\n return g()",
        "def f():\n sum = 0\n def g():\n  nonlocal sum\n  sum = sum + 1",
        "[sum for sum in x]",
        "[sum := n for n in x]\nprint(sum)",
        "with open('a') as sum: print(sum)",
        "try: ...\nexcept OSError as sum: print(sum)",
        "match x:\n case [*sum]: print(sum)",
        "sum = 0\nclass A:\n sum = sum",
        TALLY + "t = Tally()\nt.sum += 1\nprint(t.sum, Tally.sum)",
        TALLY + "import numpy\ndef show(t): print(t.sum)",
        "class A:\n def sum(self): ...\ndef f(a): return a.sum()",
        "class A:\n def __init__(self): self.sum = 0\nprint(A().sum)",
        "@dataclass\nclass A:\n sum: int\nprint(A(1).sum)",
        "A = namedtuple('A', 'count, sum')\nprint(A(1, 2).sum)",
        "print(SimpleNamespace(sum=1).sum)",
        STACK + "s = Stack()\ns.append(1)\nStack.sort(s)",
        STACK + "def make(): return Stack()\nmake().sort()",
        STACK + "def f(s): s.sort()\nf(Stack())",
        STACK + "def f(s: Stack): s.sort()",
        STACK + "for s in [Stack() for _ in x]: s.sort()",
        STACK + "class B(Stack):\n def sort(me): super().sort(); me.append(1)",
        "class Node:\n def __init__(self): self.next = None\n def append(self, x):\n"
        "  if self.next: self.next.append(x)\n  else: self.next = Node()",
    ],
)
def test_the_learner_s_own_is_not_blocked(code):
    assert blocked(code) == set()


@pytest.mark.parametrize(
    "code",
    [
        "import mine\nmine.sum([1])\nmine.Stack().sort()",
        "from mine import Stack, sum\nStack().sort()\nsum([1])",
        "from mine import *\nsum([1])",
    ],
)
def test_it_may_be_in_another_of_their_files(code):
    assert blocked(code, mine=STACK + "def sum(x): ...") == set()
    assert "sum" in blocked(code, mine=STACK + "sum = sum")


def test_a_check_tells_the_two_apart(runner):
    exercise = with_cases({"stdout": "6"}, forbid=["sum"])
    assert runner.check(exercise, "sum = sum([3, 1, 2])\nprint(sum)").status == "blocked"
    own = TALLY + "tally = Tally()\nfor n in [3, 1, 2]:\n tally.sum += n\nprint(tally.sum)"
    assert runner.check(exercise, own).status == "passed"
