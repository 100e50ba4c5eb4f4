"""Syntax errors get the same cause and line on every Python."""

import contextlib
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandtutor.tutor.causes.syntax import WORDING, rules
from sandtutor.tutor.causes.syntax.lines import MAX_TOKENS, TokenizedSource
from sandtutor.tutor.evidence import Place
from tests.support.ladder import assert_climbs

# cause: (a program, the line named, words that must be said, the program put right, a near miss)
CAUSES = {
    "rich_text": ("{\\rtf1\\ansi print(1)}", 1, "rich text", "print(1)", "{\\ 1}"),
    "pasted_prompt": ("x = 1\n>>> print(x)", 2, "`>>>`", "x = 1\npass", "print('>>> ' 1)"),
    "pasted_fence": ("```python\nprint(1)\n```", 1, "backticks", "print(1)", "print(`1`)"),
    "shell_command": ("pip install numpy", 1, "`pip install numpy`", "", "pip = 1 1"),
    "pasted_output": ("x = 1\nNameError: name 'y' is not defined", 2, "NameError", "x = 1", "NameError: int = 1 1"),
    "pasted_line_numbers": ("1 x = 5\n2 print(x)", 1, "margin", "x = 5\nprint(x)", "x = 1\n7 x"),
    "plain_words": ("x = 1\nThis adds the numbers", 2, "`This adds the numbers`", "x = 1\n# This adds the numbers", "my total = 1"),
    "foreign_comment": ("x = 1\n// add one", 2, "`//`", "x = 1\n# add one", "x = 7 //"),
    "other_language": ("#include <stdio.h>\nint main() {\n}", 1, "C or C++", "", "#include <a>\nif 1"),
    "else_if": ("if 1: pass\nelse if 2: pass", 2, "one word", "if 1: pass\nelif 2: pass", "if 1: pass\nelse\n  pass"),
    "foreign_function": ("function add(a) {\n}", 1, "`function add`", "def add(a):\n  pass", "function = 1 1"),
    "typed_declaration": ("int age = 5", 1, "`age`", "age = 5", "my age = 5"),
    "c_style_for": ("for (i = 0; i < 3; i++) {\n}", 1, "`for`", "for i in range(3):\n  pass", "for i in (1, 2);\n  pass"),
    "foreign_keyword": ("try:\n  pass\ncatch ValueError:\n  pass", 3, "`catch`", "try:\n  pass\nexcept ValueError:\n  pass", "catch = 1 1"),
    "braces_for_block": ("if (1 > 0) {\n  pass\n}", 1, "curly", "if (1 > 0):\n  pass", "if 1 in {1, 2}\n  pass"),
    "block_word": ("if 1 > 0 then\n  pass", 1, "`then`", "if 1 > 0:\n  pass", "if then\n  pass"),
    "keyword_as_name": ("class = '7B'", 1, "`class`", "form = '7B'", "match = 1 1"),
    "capitalised_keyword": ("If 2 > 1:\n  pass", 1, "`If`", "if 2 > 1:\n  pass", "If = 1 1"),
    "misspelt_keyword": ("whlie 1 > 2:\n  pass", 1, "`whlie`", "while 1 > 2:\n  pass", "whale size = 2"),
    "missing_space": ("class A:\n  def__init__(self):\n    pass", 2, "`def`", "class A:\n  def __init__(self):\n    pass", "default(x):\n  pass"),
    "print_statement": ("print 'hi'", 1, "Python 2", "print('hi')", "prnt 'hi'"),
    "python2_raise": ("raise ValueError, 'no'", 1, "`ValueError`", "raise ValueError('no')", "raise ValueError('a', 1 1)"),
    "import_order": ("import sqrt from math", 1, "order", "from math import sqrt", "from math import"),
    "needs_own_line": ("x = 1 import math", 1, "`x = 1`", "x = 1\nimport math", "from math import 1 1"),
    "curly_quotes": ("x = \u201chi\u201d", 1, "straight", 'x = "hi"', "print('It\u2019s fine)"),
    "apostrophe_in_text": ("print('It's late')", 1, "`It`", 'print("It\'s late")', "print('a, 'b')"),
    "quote_in_text": ('print("Say "hi" now")', 1, "`hi`", "print('Say \"hi\" now')", 'hi = 1\nprint("Say "hi" now")'),
    "mismatched_quotes": ("print(\"hi')", 1, "one kind", 'print("hi")', "print(\"it's)"),
    "unclosed_quote": ("x = 1\nprint('hi)", 2, "never closed", "x = 1\nprint('hi')", "print('hi'"),
    "missing_quotes": ("print(Hello, world!)", 1, "`Hello, world!`", "print('Hello, world!')", "a = b = 1\nprint(a b)"),
    "stray_character": ("x =\u00a01", 1, "no-break space", "x = 1", "x = '\u00a0' 1"),
    "stray_backslash": ("x = 6 \\ 2", 1, "backslash", "x = 6 / 2", "x = 6 + \\\n  2 2"),
    "backslash_in_text": ("open('C:\\Users')", 1, "`\\U`", "open('C:/Users')", "open(r'C:\\Users' 1)"),
    "fstring_braces": ("x = 1\nprint(f'Hi {x')", 2, "not properly closed", "x = 1\nprint(f'Hi {x}')", "print('Hi {x' 1)"),
    "leading_zero": ("month = 09", 1, "`09`", "month = 9", "month = 00 0.5"),
    "unbalanced_bracket": ("x = 1\nprint((x)\ny = 2\n", 2, "never closed", "x = 1\nprint((x))\ny = 2", "print(1 +)"),
    "foreign_operator": ("if 1 && 2: pass", 1, "`&&`", "if 1 and 2: pass", "if 1 & 2 pass"),
    "increment_operator": ("n = 1\nn++", 2, "`n` one larger", "n = 1\nn += 1", "n = 1 ++ 2 2"),
    "reversed_operator": ("if 1 =< 2: pass", 1, "`=<`", "if 1 <= 2: pass", "f = (x) => x"),
    "split_operator": ("if 1 < = 2: pass", 1, "`< =`", "if 1 <= 2: pass", "if 1 <= : pass"),
    "half_comparison": ("x = 3\nif x > 1 and < 5: pass", 2, "`<` after `and`", "x = 3\nif x > 1 and x < 5: pass", "if 1 and: pass"),
    "missing_value": ("total = 1 +", 1, "after `+`", "total = 1 + 2", "def f(a, /, *, b) pass"),
    "space_in_name": ("first name = 'Ada'", 1, "`first name`", "first_name = 'Ada'", "x = first name"),
    "hyphen_in_name": ("first-name = 'Ada'", 1, "`first-name`", "first_name = 'Ada'", "a - b = 1"),
    "name_starts_with_digit": ("2nd = 5", 1, "`2nd`", "second = 5", "y = 2x"),
    "assign_to_call": ("input() = name", 1, "`input()`", "name = input()", "f().x = 1 1"),
    "assign_to_literal": ("5 = x", 1, "`5`", "x = 5", "x[5] = 1 1"),
    "assign_to_expression": ("x + 1 = y", 1, "`x + 1`", "y = x + 1", "*a, b = 1 1"),
    "joined_assignments": ("a = 1, b = 2", 1, "`1, b`", "a = 1\nb = 2", "a, 1 = 2"),
    "missing_colon": ("x = 1\nif x[1:] == ': '  # a:\n    pass", 2, "`if`", "x = 1\nif x[1:] == ': ':\n    pass", "if 1: pass\nelse 2: pass"),
    "semicolon_for_colon": ("while 0;\n  pass", 1, "semicolon", "while 0:\n  pass", "x = 1; y = 2 2"),
    "stray_colon": ("print(1):", 1, "`print`", "print(1)", "x: int = 1 1"),
    "missing_def": ("greet(name):\n  pass", 1, "`greet`", "def greet(name):\n  pass", "greet(name):\npass"),
    "else_with_condition": ("if 1: pass\nelse x == 2: pass", 2, "`x == 2`", "if 1: pass\nelif x == 2: pass", "if 1: pass\nelse # no\n  pass"),
    "missing_condition": ("if 1: pass\nelif: pass", 2, "`elif`", "if 1: pass\nelse: pass", "if 1: pass\nelif 2 pass"),
    "assignment_in_condition": ("if x = 1: pass", 1, "compare `x` with `1`", "if x == 1: pass", "if f(x=1) pass"),
    "def_without_name": ("def (a):\n  pass", 1, "no name", "def f(a):\n  pass", "def f(a)\n  pass"),
    "def_without_brackets": ("def main:\n  pass", 1, "`main`", "def main():\n  pass", "class Main\n  pass"),
    "for_without_in": ("for i range(3):\n  pass", 1, "`i range(3)`", "for i in range(3):\n  pass", "for i in range(3)\n  pass"),
    "missing_comma": ("x = [\n  1,\n  2\n  3,\n]", 3, "`2` and `3`", "x = [\n  1,\n  2,\n  3,\n]", "x = ['a' 'b'] 1"),
    "missing_operator": ("total 5", 1, "`total` and `5`", "total = 5", "print(total 5)"),
    "implicit_multiplication": ("x = 1\ny = 2x", 2, "`2x`", "x = 1\ny = 2 * x", "y = 5kg"),
    "call_without_brackets": ("name = input 'Name? '", 1, "`input`", "name = input('Name? ')", "name = other 'a'"),
    "default_before_required": ("def f(a=1, b): pass", 1, "`b`", "def f(b, a=1): pass", "def f(a=1, *, b) pass"),
    "value_as_parameter": ("def greet('Ada'): pass", 1, "`'Ada'`", "def greet(name): pass", "def greet(a='Ada') pass"),
    "repeated_name": ("def f(a, a): pass", 1, "`a`", "def f(a, b): pass", "f(a, a) 1"),
    "positional_after_keyword": ("print(end='', 1)", 1, "`end`", "print(1, end='')", "print(end='', *a) 1"),
    "equals_in_brackets": ("ages = {'Ada' = 36}", 1, "`'Ada'`", "ages = {'Ada': 36}", "dict(ada=36) 1"),
    "missing_indent": ("if 1:\npass", 2, "`if` on line 1", "if 1:\n  pass", "x = 1\n  y = 2"),
    "tabs_and_spaces": ("if 1:\n\tx = 1\n        y = 2", 3, "1 tab", "if 1:\n\tx = 1\n\ty = 2", "if 1:\n  x = 1\n y = 2"),
    "wrong_indent": ("x = 1\n  y = 2", 2, "2 spaces", "x = 1\ny = 2", "if 1:\npass"),
    "misaligned_branch": ("if 1:\n  pass\n  else:\n    pass", 3, "line 1", "if 1:\n  pass\nelse:\n    pass", "else:\n  pass"),
    "detached_branch": ("if 1:\n  pass\nx = 1\nelse:\n  pass", 4, "Line 3", "if 1:\n  pass\n  x = 1\nelse:\n  pass", "x = 1\nelse:\n  pass"),
    "branch_after_else": ("if 1: pass\nelse: pass\nelif 2: pass", 3, "line 2", "if 1: pass\nelif 2: pass\nelse: pass", "elif 2: pass"),
    "branch_without_start": ("x = 1\nelif x: pass", 2, "no `if`", "x = 1\nif x: pass", "for x in '': pass\nelse: 1 1"),
    "try_without_except": ("try:\n  x = 1\nprint(x)", 1, "`except`", "try:\n  x = 1\nfinally:\n  pass", "try:\n  pass\nfinally:\n  1 1"),
    "return_outside_function": ("def f():\n  x = 1\nreturn x", 3, "`return`", "def f():\n  x = 1\n  return x", "return 1\nif 1"),
    "break_outside_loop": ("if 1:\n  break", 2, "`break`", "while 1:\n  break", "while 1:\n  break\n  1 1"),
    "syntax_error": ("x = 1\nnonlocal x", 2, "Python says", "x = 1", "eval('1 +')"),
}  # fmt: skip

# Python itself accepts these from the version given on.
ONCE_INVALID = {
    "fstring_quotes": ((3, 12), 'ages = {"a": 1}\nprint(f"{ages["a"]}")', 2),
    "python2_except": ((3, 14), "try:\n  pass\nexcept ValueError, e:\n  pass", 3),
}

# The line at fault is the first, unless another ends in "#!".
VARIANTS = {
    "pasted_prompt": ["In [1]: import math", ">>> for i in x:\n...     pass", "x = 1\n... print(x) #!", ">>>print(1)"],
    "shell_command": ["!pip install x", "$ python main.py", "python3 -m venv env", "%matplotlib inline"],
    "pasted_output": ["Traceback (most recent call last):\n  File \"a.py\", line 1", "Python 3.12.1 (main) on linux", "==== RESTART: a.py ====", "ZeroDivisionError: division by zero"],
    "pasted_line_numbers": ["1. import math\n2. x = 1", "10 def f():\n11     pass", "1: x = 1\n2: y = 2", "1  if x:\n2      pass", "1 | x = 1\n2 | y = 2", "1 import math"],
    "plain_words": ["Hello world", "this doesn't work yet", "Ask the user for a number.", "If the user wins add one"],
    "foreign_comment": ["/* note */", "/**\n * note\n */", "x = 1 // set the count", "x = 1; // note", "// don't", "-- a note", "<!-- note -->", "x = 1 /* a */"],
    "other_language": ["public class Main {\n}", "using namespace std;", "using System;", "import java.util.*;", "std::cout << x;"],
    "else_if": ["if a: pass\nelseif b: pass #!", "if a: pass\nelsif (b): #!\n  pass", "if a: pass\nElse If b: #!\n  pass"],
    "foreign_function": ["func f(a):\n  pass", "void main() {\n}", "int add(int a) {\n}", "define f():\n  pass", "Function f()"],
    "typed_declaration": ["var x = 1;", "let x = 1", "const X = 1", "String s = 'a';", "int[] a = [1]", "float x;", "def f(int a):\n  pass"],
    "c_style_for": ["for(;;) {}", "for (int i = 0; i < n; i++):\n  pass", "for i = 0; i < 3; i++ {\n}"],
    "foreign_keyword": ["foreach x in xs:\n  pass", "for each x in xs:\n  pass", "switch (x) {\n}", "switch x:\n  pass", "do {\n} while (x);", "throw ValueError()", "d = new Dog()", "repeat 3:\n  pass", "try: pass\ncatch: #!\n  pass"],
    "braces_for_block": ["def f() {\n  return 1\n}", "while x {", "class A {}", "if (x)\n{ #!\n  y = 1\n}", "if x: pass\nelse { #!\n}"],
    "block_word": ["while x do\n  pass", "if x then:\n  pass", "if x:\n  pass\nend if #!"],
    "keyword_as_name": ["lambda = 0.5", "from = 1", "for class in school: pass", "def f(a, in): pass", "def pass(): pass", "pupil.class = 1", "f(class='a')", "pass = input()"],
    "capitalised_keyword": ["Def f():\n  pass", "Import math", "FOR i in x:\n  pass", "While True:\n  pass", "if a AND b: pass", "if NOT a: pass", "for i IN x: pass", "if a: pass\nElse: #!\n  pass", "If (a):\n  pass", "From math import pi", "def f():\n  Return total #!"],
    "misspelt_keyword": ["improt math", "def f():\n  retrun [] #!", "form math import pi", "fro i in x:\n  pass", "deff f():\n  pass", "if a: pass\nesle: #!\n  pass", "def f():\n  retrun a + b #!", "try: pass\nexept ValueError: #!\n  pass", "if a adn b: pass", "whille (x):\n  pass"],
    "print_statement": ['print "a", b', "print x", "print 'a' % x", "if x: print x", "print hello world"],
    "needs_own_line": ["for x in y: if x: pass", "if x: y = 1 return y", "x = return 1"],
    "curly_quotes": ["print(\u2018hi\u2019)", 'print("hi\u201d)', "print(\u201cit's\u201d)", "x = \u00abhi\u00bb"],
    "apostrophe_in_text": ["print('don't')", "print('I can't and won't')", "name = 'O'Brien'", "print('the dogs' bowls')"],
    "mismatched_quotes": ["x = 'hi\"", "x = '-\".join(a)", "print(\"a', b)", "if x == \"a':\n  pass"],
    "unclosed_quote": ['print(hi")', 'print("a, "b")', 'x = """a\nb\n', 'def f():\n  """One. #!\n  return 1\ndef g():\n  """Two."""\n  return 2', 'print("a",\n  "b) #!', 'print("one\ntwo")', 'print(f"{x})'],
    "missing_quotes": ["print(Hello world)", "x = input(What is your name?)", "x = input(Name: )", "name = Ada Lovelace"],
    "stray_character": ["x = $5", "x = 3 \u00d7 4", "x = 5 \u2013 1", "x\u200b = 1", "y = x\u00b2", "print\uff081)", "x = `a`", "\u00a0\u00a0x = 1"],
    "stray_backslash": ["print('a' \\n)", "x = 1 + \\ \n  2"],
    "backslash_in_text": ['p = "C:\\new\\"', "p = 'a\\xyz'", 'p = f"C:\\Users\\{x}"'],
    "fstring_braces": ['print(f"{}")', 'print(f"a}")', 'print(f"{a)")', 'print(f"{a:.2f")', 'print(f"{a} {b")'],
    "unbalanced_bracket": ["x = int(input('a')\nprint(x)", "print(1))", "x = [1, 2)", "x = [1,\n  2,\n\ndef f(): pass", "if (a > 1:\n  pass", "def f(a:\n  return a", "x = f(\n  g(1, #!\n  h(2),\n)", "x = {'a': [1, 2}", "print(a  # )", "x = 1\n} #!"],
    "foreign_operator": ["if a || b: pass", "if !a: pass", "if a === b: pass", "if a !== b: pass", "if a <> b: pass", "x = a ? 1 : 2", "f = (a) => a", "a->b = 1"],
    "increment_operator": ["i--", "i++;", "print(a[i++])"],
    "reversed_operator": ["if a => 1: pass", "if a =! 1: pass"],
    "split_operator": ["if a = = 1: pass", "a + = 1", "if a ! = 1: pass"],
    "half_comparison": ["if a == 1 or == 2: pass", "while 0 < a and <= 9: pass"],
    "missing_value": ["x =", "x = 5%", "if a and\n  b: pass", "f(a,, b)", "= 5", "import", "x = a.", "if a is > 1: pass", "if == 1: pass"],
    "space_in_name": ["def my func(): pass", "class My Dog: pass", "player 1 = 0", "for my item in x: pass", "my total += 1", "pass mark = 50", "is valid = True"],
    "hyphen_in_name": ["def my-func(): pass", "import my-file"],
    "name_starts_with_digit": ["def 2times(): pass", "x = 5kg", "1st_place = 'a'"],
    "assign_to_call": ["marks(0) = 1", "len(a) += 1", "a, f() = 1, 2"],
    "assign_to_literal": ["'name' = x", "True = 1", "None = 1"],
    "missing_colon": ["def f()\n  pass", "class A\n  pass", "for i in x\n  pass", "try\n  pass\nexcept: pass", "with a as b\n  pass", "if a print(a)", "if a: pass\nelse print(a) #!", "if (a and\n    b) #!\n  pass", "match a\n  case 1: pass", "match a:\n  case 1 #!\n    pass", "async def f()\n  pass", "if a y = 1", "if 1\n  pass\nprint('a)"],
    "assignment_in_condition": ["while a = 1: pass", "if (a = 1): pass", "if a % 2 = 0: pass", "if a == 1 or b = 2: pass", "x = [a for a in b if a = 1]", "assert f(a) = 1", "x = all(a = 1 for a in b)"],
    "for_without_in": ["for i = 1 to 10:\n  pass", "for x of xs:\n  pass", "for range(3):\n  pass", "for (x in xs):\n  pass"],
    "missing_def": ["f(x):\n  pass", "area(r: float) -> float:\n  pass", "class A:\n  __init__(self, n=1): #!\n    pass"],
    "missing_comma": ["print('a' x)", "def f(a b): pass", "x = {'a': 1 'b': 2}", "x = {\n  'a': 'b' #!\n  'c': 'd'\n}", "a = b = 1\nprint(a b) #!"],
    "missing_operator": ["x = 'a' b", "if a 5: pass", "x = (a + 1) b", "a = 1 b = 2"],
    "missing_indent": ["def f():", "def f():\n  # later\nx = 1 #!", "if a:\nelse: #!\n  pass", "def f():\n  if a:\n  pass #!"],
    "tabs_and_spaces": ["if a:\n    x = 1\n\ty = 2 #!", "if a:\n\tx = 1\n    y = 2 #!"],
    "wrong_indent": [" x = 1", "if a:\n    x = 1\n  y = 2 #!", "if a:\n  x = 1\n    y = 2 #!"],
    "misaligned_branch": ["if a:\n    pass\n  else: #!\n    pass", "def f():\n  if a:\n    pass\nelse: #!\n  pass", "try:\n  pass\n  except: #!\n  pass"],
    "try_without_except": ["try:\n  pass", "def f():\n  try: #!\n    pass\nx = 1"],
    "break_outside_loop": ["continue", "while a:\n  def f():\n    break #!", "for a in b: pass\nelse: break #!"],
    "syntax_error": ["x = 1 if a\nif 1", "del f()"],
}  # fmt: skip

VALID = [
    "match = case = type = lazy = print = end = do = 1\nmatch[1:], case(1).x = 1, 2\ncase: int = 1",
    "match -x:\n  case [1, *a] | {'k': 1, **a} if a: pass\n  case A(b=1): pass\n  case _: pass",
    "def f(a, /, b=1, *, c, d: None = None, **e) -> int: return lambda *a, b=1: a",
    "x = a ++ b -- c // d\nprint >> x, 1if a else 2\n... if x else ...",
    "x = f'{a!r:>{b}} {{}} {c[\"k\"]} {d=} \\N{BULLET} {e:%H:%M}' rf'\\{a}', b'\\u'",
    "from . import (a, b,)\nfrom ...c import *\nx = 00, 0.5, 09.5, 0x1F, 1_000, 1..real",
    "if a:\n\tif b: pass\n\telse: pass\n\f\nelif (c := 1): x = 1; y = 2;\nelse: \\\n  pass",
    "try: pass\nexcept* A: pass\nelse: pass\nfinally: pass",
    "gr\u00f6\u00dfe = \u0928\u093e\u092e = '\u201c>>> && //'  # it's {",
    "1\n2\n3 | x\n4 if a else b",
    "x = (\n1\n+ 2\n)\nfor a, in b: *c, d = e",
]


def refusal(code):
    """What Python's own compiler says of a program that the tests wrote."""
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(code, "main.py", "exec", dont_inherit=True)
        except SyntaxError as error:
            return error
    return None


def findings(code):
    """An unsure problem is reported only on a line that Python has refused."""
    problems = rules.problems(TokenizedSource(code, max_tokens=10**7))
    return [
        (problem.key.partition(".")[0], problem.token.line)
        for _, problem in problems
        if problem.certainty != "unsure"
    ]


def said(feedback):
    assert_climbs(feedback)
    return " ".join((feedback.headline, feedback.explanation, feedback.question, *feedback.hints))


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_is_named_and_its_near_miss_is_not(tutor, cause):
    code, line, words, _, near_miss = CAUSES[cause]
    feedback = tutor.review(code).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, False)
    assert words in f"{feedback.headline} {feedback.explanation}"
    assert f"line {line}" in feedback.hints[2]
    missed = tutor.review(near_miss)
    assert missed.result.error.type in ("SyntaxError", "IndentationError")
    assert missed.feedback.cause != cause


@pytest.mark.parametrize("cause", CAUSES)
def test_feedback_never_holds_the_corrected_line(tutor, cause):
    code, _, _, corrected, _ = CAUSES[cause]
    assert refusal(corrected) is None
    assert findings(corrected) == []
    words = said(tutor.review(code).feedback)
    new_lines = {line.strip() for line in corrected.split("\n") if line.strip() not in code}
    assert [line for line in new_lines - {"pass"} if line in words] == []


def test_every_cause_has_a_program():
    causes = {key for key in WORDING.tables if not key.startswith("source_")} - {"place", "unseen"}
    assert causes == {*CAUSES, *ONCE_INVALID}


@pytest.mark.parametrize(("cause", "code"), [(cause, code) for cause in VARIANTS for code in VARIANTS[cause]])
def test_a_variant_gets_its_cause_and_line(tutor, cause, code):
    line = code.partition("#!")[0].count("\n") + 1 if "#!" in code else 1
    feedback = tutor.review(code).feedback
    assert (feedback.cause, feedback.line) == (cause, line)
    assert f"line {line}" in said(feedback)


@pytest.mark.needs("linux")
@pytest.mark.parametrize("cause", ONCE_INVALID)
def test_what_a_later_python_accepts_is_a_problem_only_before_it(tutor, cause):
    since, code, line = ONCE_INVALID[cause]
    feedback = tutor.review(code).feedback
    assert (feedback.cause, feedback.line) == ((cause, line) if sys.version_info < since else (None, None))


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("if age = 18: pass", "line 1, column 8, just after `if age`."),
        ("for n in ns  # all\n  pass", "line 1, column 12, just after `for n in ns`."),
        ("x = 1\n  y = 2", "line 2, column 3."),
        ("x =\u00a01", "line 1, column 4, just after `x =`."),
    ],
)
def test_the_last_hint_says_what_to_change_and_then_where(tutor, code, hint):
    assert tutor.review(code).feedback.hints[2].endswith(f". The place is {hint}")


def test_a_problem_in_another_file_names_that_file(tutor):
    feedback = tutor.review({"main.py": "import shapes", "shapes.py": "x = 1\ny = (x\nz = 2"}).feedback
    assert (feedback.cause, feedback.file, feedback.line) == ("unbalanced_bracket", "shapes.py", 2)
    assert "line 2 of shapes.py" in feedback.hints[2]


def test_pythons_own_guesses_are_left_out(tutor):
    explanation = tutor.review("x = 1 if a").feedback.explanation
    assert explanation.startswith("Python says: invalid syntax. That is where")


@pytest.mark.parametrize("content", [bytes(range(256)), "x = 1\n" * 170_000], ids=["binary", "large"])
def test_an_unreadable_file_gets_hints_and_a_question(tutor, content):
    feedback = tutor.review({"main.py": content}).feedback
    assert feedback.cause.startswith("source_")
    assert "{" not in said(feedback)


@pytest.mark.parametrize("code", VALID)
def test_unusual_valid_code_has_no_problem(code):
    assert refusal(code) is None
    assert findings(code) == []


@pytest.mark.slow
def test_the_standard_library_has_no_problem():
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted(library.glob("*.py"))[::4]
    assert len(files) > 20
    assert {file.name: found for file in files if (found := findings(file.read_text("utf-8")))} == {}


@pytest.mark.parametrize(
    "piece",
    ["(", "a;", "a b;", "f'{", "f'{a}", "'\\", '"""a', "\\\n", "#\n", "if a:\n ", "print(a ", "\u201c", "1"],
)
def test_the_work_on_a_hostile_megabyte_is_bounded(piece):
    source = TokenizedSource(piece * (2**20 // len(piece)))
    assert sum(len(line.tokens) for line in source.lines) <= MAX_TOKENS
    problem = rules.first_problem(source, None)
    assert problem is None or problem.token.line <= len(source.rows)


@pytest.mark.slow
def test_a_problem_past_the_end_of_the_scan_gets_pythons_words(tutor):
    feedback = tutor.review("x = 1\n" * 20_000 + "if x\n  pass").feedback
    assert (feedback.cause, feedback.line) == ("syntax_error", 20_001)


WORDS = "if else elif for in def class try except return lambda print import from match case async not x If int new"
MARKS = "1 07 = == : ; , . ... + - * // ! ? \\ # ( ) [ ] { } ' \" ''' f' f\" 'a' \u201c \u00a0 \n \n\t \f"
PIECES = st.lists(st.sampled_from([*f"{WORDS} {MARKS}".split(" "), "\n  ", " "]), max_size=14)


@pytest.mark.slow
@settings(max_examples=600)
@given(st.one_of(st.text(), PIECES.map("".join), PIECES.map(" ".join)))
def test_no_text_breaks_a_rule_and_valid_text_has_no_problem(code):
    code = code.replace("\r", "\n").lstrip("\ufeff")
    source = TokenizedSource(code)
    problem = rules.first_problem(source, None)
    if problem:
        assert 1 <= problem.token.line <= len(source.rows)
        assert all(WORDING.feedback(problem.key, Place("a"), where="", file="", it="", **problem.words).hints)
    with contextlib.suppress(ValueError):  # Python refuses a zero byte with this.
        assert problem is None or refusal(code) is not None


def test_the_rules_are_not_loaded_until_there_is_a_syntax_error():
    code = "import sys, sandtutor.tutor; print([name for name in sys.modules if '.causes.syntax.' in name])"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "[]\n"
    )
