"""Each cause of an exception has a program that shows it, and a near miss that must not."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sandtutor import Exercise
from sandtutor.execution.snapshots import Clue, ExceptionSnapshot, Operand, Origin
from sandtutor.tutor.causes.crashes import diagnose
from sandtutor.tutor.causes.crashes.phrases import WORDING
from tests.support.ladder import assert_climbs

DOG = "class Dog:\n    def __init__(self):\n        self.name = 'Rex'\n"
PEN = "import turtle\npen = turtle.Turtle"
ASK = "def ask():\n    try:\n        pick = int('ten')\n"

# cause, a program, the line named, words that must be said, a near miss that also raises
# fmt: off
CAUSES = [
    ("misspelt_name", "total = 1\nprint(totl)", 2, "no `totl`, but there is `total`", "total1 = 1\nprint(total2)"),
    ("misspelt_name", "Print(1)", 1, "capitals", "marks = [1]\nprint(mark)"),
    ("misspelt_name", "def f():\n    counter = 0\n    conter += 1\nf()", 3, "`counter`", "a = 1\nprint(b)"),
    ("unknown_name", "def f(size):\n    return width\nf(1)", 2, "there are: `size`", "width = 1\ndel width\nwidth"),
    ("missing_import", "random.randint(1, 6)", 1, "`random` is the name of a module", "queue.append(1)"),
    ("missing_import", "print(sqrt(4))", 1, "`math`", "print(root(4))"),
    ("missing_module_name", "import math\nprint(sqrt(4))", 2, "`math` module", "import math\nprint(e)"),
    ("missing_quotes", "ages = {'ann': 1}\nages[ann]", 2, "`ann` has no quotes", "ages = {'ann': 1}\nages[who]"),
    ("missing_quotes", "if 'no' == yes: pass", 1, "`yes`", "if 'no' == secret: pass"),
    ("other_language_name", "done = false", 1, "`false`", "print(true)\ntrue = 1"),
    ("used_before_defined", "greet()\ndef greet(): pass", 1, "before line 2", "if 0: a = 1\nprint(a)"),
    ("used_before_defined", "def f(): return rate\nf()\nrate = 2", 1, "line 3", "def f(): return rate\nif 0: rate = 2\nf()"),
    ("assignment_skipped", "x = 3\nif x > 5:\n    size = 1\nprint(size)", 4, "give it one is line 3", "print(size)\nsize = 1"),
    ("assignment_skipped", "def f(seq):\n    for i in seq: pass\n    return i\nf([])", 3, "`seq` is []", "try: 1 / 0\nexcept Exception as e: pass\ne"),
    ("no_starting_value", "for n in [1]:\n    total += n", 2, "`total` has no value yet", "total = 0\ndef f(): total += 1\nf()"),
    ("name_out_of_scope", "def f():\n    result = 3\nf()\nprint(result)", 4, "only inside `f`", "def f(i): pass\ndef g(): return i\ng()"),
    ("unbound_local", "count = 0\ndef f():\n    count += 1\nf()", 3, "hides the `count` outside", "def f():\n    count += 1\nf()"),
    ("missing_self", DOG + "    def bark(self): print(name)\nDog().bark()", 4, "`self` has one", DOG + "    def bark(self): print(age)\nDog().bark()"),
    ("missing_self", DOG + "    def bark(): pass\nd = Dog(); d.bark()", 4, "line 5 hands `bark`", DOG + "    def bark(self): pass\nd = Dog(); d.bark(1)"),
    ("missing_self", DOG + "        age = 3\nd = Dog()\nd.age", 4, "plain variable", DOG + "d = Dog()\nd.age"),
    ("misspelt_init", "class A:\n    def _init_(self, n): pass\nA(1)", 2, "`_init_`", "class A: pass\nA(1)"),
    ("class_for_object", DOG + "Dog.name", 4, "`Dog` is the class itself", DOG + "Dog.age"),
    ("class_for_object", PEN + "\npen.forward(9)", 3, "`pen` is the class itself", PEN + "()\npen.forward()"),
    ("class_for_object", PEN + "\npen.color('red')", 3, "`color` has no object", PEN + "\npen.forward(pen())"),
    ("bad_colour", PEN + "()\npen.color(255, 0, 0)", 3, "255, 0, 0, but", PEN + "()\nturtle.colormode(255)\npen.color(256, 0, 0)"),
    ("bad_colour", PEN + "()\npen.color('rde')", 3, "called 'rde'", PEN + "()\npen.shape('red')"),
    ("text_not_number", PEN + "()\nfar = input()\npen.forward(far)", 3, "`far` is the text '12'", PEN + "()\npen.forward([1])"),
    ("attribute_not_set", DOG + "    def feed(self): self.food = 1\nd = Dog()\nd.food", 6, "line 4, in `feed`", DOG + "d = Dog()\nd.food"),
    ("misspelt_attribute", "a = []\na.apend(1)", 2, "it does have `append`", "a = []\na.push(1)"),
    ("misspelt_attribute", "import math\n(math\n  .flor(1))", 3, "`floor`", "import math\nmath.nothing"),
    ("method_of_other_type", "a = (1,)\na.append(2)", 2, "`a` is the tuple (1,)", "a = (1,)\na.grow(2)"),
    ("no_such_attribute", "s = 'hi'\ns.length()", 2, "nothing called `length`", "s = 'hi'\ns.uper()"),
    ("text_not_number", "age = input()\nprint('é€', age + 1)", 1, "line 2, `age` is the text '12'", "age = 12\nprint('1' + 'st' + age)"),
    ("text_not_number", "def f(n):\n    return range(n)\nsize = input()\nf(size)", 3, "`input()`, on line 3", "range('many')"),
    ("text_not_number", "a, b = '1,2'.split(',')\nb / 2", 1, "splitting", "a, b = 'x,y'.split(',')\nb / 2"),
    ("text_not_number", "print(1, file=open('a', 'w'), flush=True)\nfor row in open('a'):\n    1 + row", 3, "a file, on line 2", "1 + [2]"),
    ("text_not_number", "n = input()\nprint(f'{1:3} {n:.2f}')", 1, "'12'", "n = 1.5\nf'{n:d}'"),
    ("number_in_text", "n = 5\nprint('Total: ' + n)", 2, "`n` is the number 5", "n = input()\nn + 5"),
    ("number_in_text", "a = [1]\n','.join(a)", 2, "`a` is [1]", "','.join([[]])"),
    ("not_a_number", "word = '3.5'\nint(word)", 2, "'3.5', from `word`", "int([])"),
    ("float_as_index", "a = [1, 2]\nmid = len(a) / 2\na[mid]", 2, "`mid` is the decimal number 1.0", "a = [1]\na[None]"),
    ("index_past_end", "marks = [1, 2, 3]\ni = 3\nmarks[i]", 3, "`i` is 3, but `marks` has only 3 items, at positions 0 to 2.", "marks = []\nmarks[0]"),
    ("index_past_end", "a = [1]\nfor i in range(len(a) + 1):\n    a[i]", 2, "On line 3, `i` is 1", "a = [5]\nfor i in a: a[i]"),
    ("index_past_end", "a, i = [1], 0\n[a[i] for i in range(2)]", 2, "only 1 item", "raise IndexError"),
    ("empty_sequence", "def f(seq): return seq[-1]\nf(())", 1, "`seq` is (), which is empty", "[1][1]"),
    ("empty_sequence", "a = []\nmax(a)", 2, "`max` has nothing", "max(1)"),
    ("item_as_index", "a = [10]\nfor m in a:\n    a[m]", 3, "`m` is 10", "a, b = [1], [10]\nfor m in b: a[m]"),
    ("wrong_index_type", "a = [{}]\na['name']", 2, "the list [{}]", "a = {}\na['name']"),
    ("missing_key", "ages = {'Ann': 3}\nwho = 'ann'\nages[who]", 3, "no key 'ann' (from `who`). Its only key is 'Ann'", "raise KeyError(1)"),
    ("missing_key", "menu = {12: 'tea'}\nmenu[input()]", 2, "'12' and 12 are different", "set().pop()"),
    ("value_not_in_list", "a = [1]\na.remove(3)", 2, "looked for 3 in `a`", "a = [1]\na.remove()"),
    ("none_from_method", "a = [1]\na = a.sort()\na[0]", 2, "None on line 3", "a = [1].sort()\na = None\na[0]"),
    ("none_from_method", "a = []\nfor n in 1, 2:\n    a = a.append(n)", 3, "`append()`", "class A:\n    def sort(self): pass\nx = A()\nx.sort()[0]"),
    ("none_from_method", "def f(a):\n    return a.sort()\nlen(f([]))", 2, "`sort()`", "def sort(a): pass\nlen(sort([]))"),
    ("none_from_function", "def area():\n    print(6)\na = area()\na + 1", 2, "prints but never returns", "def f(): return None\nf() + 1"),
    ("none_from_function", "def f(n):\n    n + 1\nfor x in f(1): pass", 1, "never returns", "def f(): return {}.get(1)\nf() + 1"),
    ("none_from_function", "def f(n):\n    if n: return 'a'\ndef g(s): s.upper()\ng(f(0))", 1, "can reach its end", "def f(n):\n    if n: return 1\n    else: return {}.get(1)\nf(0) + 1"),
    ("none_value", "best = {}.get(1)\nbest > 1", 2, "`get` on line 1", "sum([None])"),
    ("not_called", "word = 'a'.lower\nword + 'b'", 1, "`word` is a function", "sorted([1, 'a'], key=lambda x: x)"),
    ("not_callable", "r = 2\nr(r + 1)", 2, "`r` is the number 2", "r = [2]\nr(0)"),
    ("shadowed_builtin", "sum = 0\nsum([1])", 1, "the number 0", "total = 0\ntotal([1])"),
    ("wrong_brackets", "a = []\na.append[1]", 2, "`a.append` is a function", "a = 1\na[1]"),
    ("wrong_argument_count", "def add(a, b): pass\nadd(1, 2, 3)", 2, "2 parameters (`a`, `b`), but is given 3", "def f(): pass\nsorted([1], key=f)"),
    ("wrong_argument_count", "def add(a, b): pass\nadd(1)", 2, "none is left for `b`", "def add(a): pass\nadd(b=1)"),
    ("not_iterable", "a = [1]\nfor i in len(a): pass", 2, "`len(a)` is the number 1", "a = [1]\nfor i in range(a): pass"),
    ("collection_for_number", "a = [1]\nrange(a)", 2, "`a` is the list [1]", "range(1.5)"),
    ("not_subscriptable", "n = 12\nn[0]", 2, "`n` is the number 12", "len[0]"),
    ("item_for_list", "a, n = [1], 2\na += n", 2, "`n` is the number 2", "[1] + (2,)"),
    ("unchangeable_value", "s = 'hi'\ns[0] = 'H'", 2, "the text 'hi'", "s = 1\ns[0] = 1"),
    ("unhashable", "key = [1]\n{}[key]", 2, "`key` is the list [1]", "{}[(1,)]"),
    ("wrong_unpacking", "row = '1 2 3'\na, b = row.split()", 2, "2 names to fill, but `row.split()` gives 3", "a, b = int('x'), 1"),
    ("changed_size_in_loop", "d = {1: 1, 2: 2}\nfor k in d.keys():\n    del d[k]", 3, "through `d`", "raise RuntimeError('changed size during iteration')"),
    ("changed_size_in_loop", "a = [1, 2]\nfor i in range(len(a)):\n    a[i]\n    a.pop()", 4, "now has 1 item", "a, b = [1], [1, 2]\nfor i in range(2):\n    a[i]\n    b.pop()"),
    ("unlike_comparison", "a = [1]\na < 2", 2, "`a` is the list [1]", "'1' < 2"),
    ("unlike_types", "a = 'x'\na - 'y'", 2, "`a` is the text 'x'", "'1' - 2"),
    ("wrong_item_type", "a = ['1']\nsum(a)", 2, "`a` is ['1']", "sum(1)"),
    ("division_by_zero", "a = []\nsum(a) / len(a)", 2, "because `a` is empty", "raise ZeroDivisionError"),
    ("assertion_failed", "x = 4\nassert x == 5, 'no'", 2, "`x == 5` to be false. At that moment, `x` is 4", "assert 1 / 0"),
    ("assignment_skipped", ASK + "    except ValueError:\n        print(pick)\nask()", 5, "line 3 raised an exception before it could give it a value", "print(pick)\npick = 1"),
    ("no_starting_value", "def f():\n    j = j + 1\n    j = 0\nf()", 2, "from its own old value", "def f():\n    i = j + 1\n    j = 0\nf()"),
    ("no_starting_value", "def f():\n    sum += 1\nf()", 2, "`sum` has no value yet", "def f():\n    sum = sum([1])\nf()"),
    ("math_domain", "from math import sqrt\na, b, c = 3, 1, 2\nroot = (-b + sqrt(b ** 2 - 4 * a * c)) / (2 * a)", 3, "`sqrt` was given -23, from", "import math\nmath.sqrt('a')"),
    ("math_domain", "import math\nmath.log(0)", 2, "`log` was given 0. Only a number above 0", "import math\nmath.log(2, -1)"),
    ("wrong_argument_type", "seen = ['a']\n'a'.count(seen)", 2, "`seen` is the list ['a'], but `count` needs text", "'a'.count()"),
    ("unknown_keyword", "sorted([], revers=True)", 1, "called `revers`", "sorted()"),
    ("wrong_format", "n = 1.5\nf'{n:d}'", 2, "`n` is 1.5", "n = input()\nf'{n:d}'"),
    ("missing_in_module", "from math import squareroot", 1, "`math` has nothing called `squareroot`", "raise ImportError"),
    ("unlike_types", "n = 1\nn in 'abc'", 2, "`n` is the number 1", "1 in 2"),
    ("type_error", "n = 'ab'\nord(n)", 2, "`n` is 'ab'", "raise TypeError"),
    ("value_error", "s = 'a'\ns.split('')", 2, "`s` is 'a'", "raise ValueError"),
    (None, "def f(n):\n    raise ValueError('too low')\nf(-1)", 2, "too low. At that moment, `n` is -1", "1 / 0"),
    (None, "n = 10.0\nn ** 999", 2, "`n` is 10.0", "int('x')"),
]

# The wording that CAUSES does not reach: its key, a program, and words that must be in it.
VARIANTS = [
    ("other_language_name.nothing", "x = null", "capital"),
    ("other_language_name.printing", "printf('a')", "first Python program"),
    ("other_language_name.python2", "xrange(3)", "Take `x` off"),
    ("misspelt_name", "total = 1\ntoatl", "`toatl` has `at` where `total` has `ta`"),
    ("unknown_name", "print(size)", "before line 1"),
    ("unknown_name.in_function", "def f(n):\n    return n + size\nf(1)", "variables `f` cannot use"),
    ("unknown_name.unused", "def f(date):\n    return day\nf(1)", "`date` gets a value on line 1, but `f` never reads it"),
    ("unknown_name.in_function", "def f(n):\n    m = size\n    return n\nf(1)", "variables `f` cannot use"),
    ("unknown_name.called", "def reverse_all(): pass\nreverse([1])", "is called on line 2"),
    ("unknown_name.filled", "kept.append(1)", "empty collection"),
    ("unknown_name.called", "def f(): pass\ncount_dates()", "is called on line 2"),
    ("missing_self.parameter", "class A:\n    def f(): return self\nA.f()", "first parameter on line 2"),
    ("unbound_local.function", "def f():\n    max = max([1])\nf()", "Rename the variable on line 2"),
    ("assignment_skipped", "if 0: a = 1\nelse: a", "depends on which way the code goes"),
    ("assignment_skipped.loop", "for n in []:\n    if n: a = 1\na", "inside the loop on line 1"),
    ("assignment_skipped.function", "def f():\n    global a\n    a = 1\na", "function that starts on line 1"),
    ("assignment_skipped.raised", ASK + "    except ValueError: pass\n    pick\nask()", "line 3 raised"),
    ("assignment_skipped.raised", ASK + "    finally: pick\nask()", "line 3 raised"),
    ("assignment_skipped.cut_short", ASK + "        twice = 2\n    except ValueError: twice\nask()", "`try` on line 2"),
    ("assignment_skipped.branch", "if 0:\n    try: a = 1\n    except: pass\na", "`if` on line 1"),
    ("name_out_of_scope.expression", "[n for n in 'a']\nn", "one expression"),
    ("none_from_method.direct", "[].sort()[0]", "`sort()`"),
    ("none_from_method.print", "print(1) + 1", "only shows"),
    ("text_not_number", "a = ['1']\na[0] - 1", "`a[0]`"),
    ("text_not_number.literal", "a = '1'\na - 1", "on line 1"),
    ("text_not_number.formatted", "a = f'{1}'\na - 1", "too early"),
    ("number_in_text.kept", "label = 'a' + 1", "`str`"),
    ("number_in_text.write", "open('a', 'w').write(1)", "`write`"),
    ("not_a_number", "int('ten')", "'ten'"),
    ("not_a_number.empty", "float('')", "nothing in it"),
    ("not_a_number.several", "int('1 2')", "several"),
    ("float_as_index", "n = 1.0\n[1][n]", "line 1"),
    ("math_domain.angle", "import math\nmath.asin(2)", "given 2."),
    ("math_domain.factorial", "import math\nn = -1\nmath.factorial(n)", "given -1, from `n`"),
    ("item_for_list.tuple", "() + (1)", "comma"),
    ("unlike_types.collection", "a = [1]\na - 1", "on the side of `a`"),
    ("unlike_types.alike", "[1] - [2]", "the sign wrong"),
    ("unlike_types.collections", "[1] + (2,)", "one sort throughout"),
    ("unlike_types.prepend", "a = [1]\n1 + a", "The side to change is `1`"),
    ("unlike_types.power", "1.5 ^ 2", "power"),
    ("unlike_types.bits", "1.5 & 2", "two conditions"),
    ("unlike_types.unary", "-'a'", "Only a number"),
    ("unlike_comparison", "'a' < 1", "in order"),
    ("unlike_comparison.collections", "[1] < (1,)", "one sort throughout"),
    ("wrong_item_type", "max([1, 'a'])", "compares the items"),
    ("wrong_item_type.sum", "sum([[1]])", "adds only numbers"),
    ("division_by_zero", "n = 0\n1 / n", "`n` gets its value on line 1"),
    ("division_by_zero.literal", "1 % 0", "No input can be to blame"),
    ("wrong_format.remainder", "'a' % 2", "remainder"),
    ("changed_size_in_loop.somewhere", "d = {1: 1}\ndef f(): d[2] = 2\nfor k in d: f()", "something in it"),
    ("empty_sequence", "def f(a):\n    a.pop()\n    a[0]\nf([1])", "all are gone"),
    ("empty_sequence", "[][0]", "`[][0]` does not exist"),
    ("empty_sequence.parameter", "def f(a):\n    return a[0]\ndef g(a): a == []\nf([])", "the caller decides"),
    ("empty_sequence.other_empty", "def f(a):\n    if a == []: return 0\n    return a[0]\nf(())", "test on line 2"),
    ("empty_sequence.late_test", "def f(a):\n    return a[0] or len(a) == 0\nf(())", "on line 2 comes too late"),
    ("used_before_defined.loop", "print(n)\nfor n in 'a': pass", "`for` loop on line 2"),
    ("not_callable.hidden", "def low(a, low=0):\n    return low(a)\nlow(1)", "variable on line 1 hides"),
    ("not_subscriptable", "def f(a):\n    return f(a[0])\nf([1])", "from the call on line 2"),
    ("wrong_index_type", "d = {'1': 0}\nfor key in d: [5][key]", "not a position"),
    ("empty_sequence.store", "a = []\na[0] = 1", "growing is a step of its own"),
    ("index_past_end.fixed", "[1][1]", "Position 1"),
    ("index_past_end.negative", "[1][-2]", "count back"),
    ("index_past_end.ahead", "a = [1]\nfor i in range(len(a)): a[i + 1]", "lies ahead"),
    ("index_past_end.range", "a = [1]\nfor i in range(5): a[i]", "`range(5)` on line 2"),
    ("index_past_end.arguments", "import sys\nsys.argv[1]", "Put them after `--`"),
    ("index_past_end.store", "a, i = [1], 1\na[i] = 2", "never adds"),
    ("wrong_index_type.comma", "[1][0, 1]", "colon"),
    ("missing_key", "d = {}\nd[1]", "It is empty"),
    ("value_not_in_list.near", "['Ann'].remove('ann')", "'Ann' is there"),
    ("unhashable.somewhere", "set([[1]])", "A list is used"),
    ("wrong_unpacking.dictionary", "d = {'a': 1}\nfor k, v in d: pass", "only its keys"),
    ("not_iterable", "n = 1\nsum(n)", "`sum` needs"),
    ("not_iterable.type", "for n in list: pass", "name of a type"),
    ("not_iterable.lazy", "m = map(int, '1')\nlen(m)", "no length"),
    ("not_subscriptable.unordered", "d = {}\nd.keys()[0]", "no positions"),
    ("wrong_argument_count.built_in", "len(1, 2)", "It takes exactly one."),
    ("wrong_argument_type", "int([1])", "a number or text"),
    ("wrong_argument_type.position", "['a'].pop('a')", "takes a position"),
    ("class_for_object", DOG + "    def bark(self): pass\nDog.bark()", "no object to work on"),
    ("wrong_brackets.round", "a = [1]\na(0)", "square ones"),
    ("wrong_brackets.instruction", "print['a']", "round ones"),
    ("not_called", "d = {}\nfor k in d.items: pass", "`d.items` is a function"),
    ("not_called.built_in", "sum + 1", "no value of yours"),
    ("not_callable", "def f(n): n(1)\nf(2)", "`n` is the number 2"),
    ("not_callable.plain", "'a'(1)", "side by side"),
    ("method_of_other_type", "{}.values().count(1)", "method of lists"),
    ("no_such_attribute", "[].isempty()", "`dir`"),
    ("no_such_attribute.variable", "cost = 1\n'Cost:'.cost", "name of your own"),
    ("no_such_attribute.function", "def f(): pass\nf.seen", "has been stored on it"),
    ("exception.NameError", "a = 1\ndel a\na", "`del`"),
]
# fmt: on


@pytest.mark.parametrize(
    ("cause", "code", "line", "words", "near_miss"), CAUSES, ids=lambda part: str(part)[:20]
)
def test_a_cause_is_named_and_its_near_miss_is_not(tutor, cause, code, line, words, near_miss):
    feedback = tutor.review(code, stdin="12\n").feedback
    assert (feedback.cause, feedback.line) == (cause, line)
    assert words in feedback.explanation
    assert_climbs(feedback)
    other = tutor.review(near_miss, stdin="12\n")
    assert other.evidence.raised
    assert other.result.error.type != "SyntaxError"
    assert other.feedback.cause != cause


@pytest.fixture
def keys(monkeypatch):
    """The keys of the tables of wording that are filled in during a test."""
    used, fill = [], WORDING.diagnosis
    monkeypatch.setattr(
        WORDING, "diagnosis", lambda key, *rest, **fields: used.append(key) or fill(key, *rest, **fields)
    )
    return used


@pytest.mark.parametrize(("key", "code", "words"), VARIANTS, ids=[row[0] for row in VARIANTS])
def test_the_wording_fits_the_variant_of_a_cause(tutor, keys, key, code, words):
    feedback = tutor.review(code).feedback
    assert keys == [key]
    assert words in " ".join([feedback.explanation, *feedback.hints])
    assert_climbs(feedback)


def test_the_headline_names_the_crash_and_the_place_names_the_mistake(tutor):
    feedback = tutor.review({"main.py": "import sums\nsums.f() + 1", "sums.py": "\n\ndef f(): pass"}).feedback
    assert feedback.headline == "Your program stopped on line 2: TypeError."
    assert (feedback.cause, feedback.file, feedback.line) == ("none_from_function", "sums.py", 3)


def test_text_that_was_converted_is_not_blamed_on_input(tutor):
    feedback = tutor.review("n = input()\nn = int(n)\nn = str(n)\nn - 1", stdin="1\n").feedback
    assert (feedback.cause, feedback.line) == ("text_not_number", 3)
    assert "input" not in feedback.explanation


def test_a_value_that_changed_after_the_exception_is_not_quoted(tutor):
    feedback = tutor.review("a = [1]\ntry:\n    a - 1\nfinally:\n    a = 'later'").feedback
    assert "`a` is a list" in feedback.explanation
    assert "later" not in feedback.explanation


@pytest.mark.parametrize(
    ("code", "cause", "words"),
    [
        ("def first(seq):\n    return seq[0]", "empty_sequence", "`seq` is []"),
        ("def first(): pass", "wrong_argument_count", "takes 0 positional arguments"),
        ("def first(seq):\n    return input()", "no_input_left", "`input()` on line 2"),
    ],
)
def test_an_exception_in_a_test_is_diagnosed(tutor, code, cause, words):
    exercise = Exercise.from_dict({"files": ["main.py"], "case": [{"call": "first([])", "returns": "0"}]})
    diagnosis = diagnose(tutor.review(code, exercise=exercise).evidence)
    assert diagnosis.cause == cause
    assert words in diagnosis.observed
    assert "our program" not in str(diagnosis)


@pytest.mark.parametrize(
    "code",
    ["exit(3)", "import os; os.abort()", "import threading; threading.Thread(target=[].pop).start()"],
)
def test_an_ending_without_an_exception_has_hints_and_a_question(tutor, code):
    review = tutor.review(code)
    assert diagnose(review.evidence) is None
    assert_climbs(review.feedback)


def test_the_rules_are_not_imported_until_they_are_needed():
    code = "import sys, sandtutor.tutor.causes.crashes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "sandtutor.tutor.causes.crashes.exits" in loaded
    assert "crashes.rules" not in loaded


@pytest.fixture(scope="module")
def real_evidence(tutor):
    return [tutor.review(row[1], stdin="12\n").evidence for row in CAUSES]


ODD_TEXT = st.sampled_from(
    ["", "(", "²", "9" * 999, "x" * 1000, "\x1b[2J\n", "NoneType", "str", "list", "+", "pop"]
)
ODD_NUMBER = st.sampled_from([0, -1, 1, 10**9, -(10**30)])
ORIGINS = st.builds(
    Origin, st.sampled_from(["method", "prints", "input", "?"]), ODD_TEXT, ODD_NUMBER, ODD_TEXT
)
ODD_OPERAND = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("source", "type", "shown", "loop", "defined_in"), ODD_TEXT),
        **dict.fromkeys(("number", "length", "set_on", "loop_line", "defined_on"), ODD_NUMBER),
        **dict.fromkeys(("none_from", "text_from"), ORIGINS),
        **dict.fromkeys(("keys", "parameters", "item_types"), st.lists(ODD_TEXT, max_size=20).map(tuple)),
    },
)


@pytest.mark.slow
@given(st.lists(ODD_OPERAND, max_size=3), st.none() | ODD_TEXT, ODD_TEXT, ODD_NUMBER, st.booleans())
def test_a_false_snapshot_gives_short_and_printable_feedback(
    real_evidence, changes, word, name, line, is_lost
):
    for evidence in real_evidence:
        snapshot = evidence.raised.snapshot or ExceptionSnapshot()
        operands = (*snapshot.operands, Operand(), Operand(), Operand())
        false = replace(
            snapshot,
            word=snapshot.word if word is None else word,
            operands=tuple(replace(old, **change) for old, change in zip(operands, changes, strict=False)),
            clues=tuple(Clue(clue.kind, name, line) for clue in snapshot.clues),
        )
        found = diagnose(
            replace(evidence, raised=replace(evidence.raised, snapshot=None if is_lost else false))
        )
        assert evidence.text_at(found.place)
        for words in (found.observed, found.why, found.question, *found.hints):
            assert len(words) < 1000
            assert words.isprintable()
