"""Each kind of edit is the proven cause for one wrong program, and is not tried where it would mislead."""

import re
from pathlib import Path

import pytest

from sandtutor.guest.repair import edits
from sandtutor.guest.repair.candidates import PieceCompiler
from sandtutor.guest.repair.editing import EditableSource
from sandtutor.tutor.causes import mistakes
from tests.support.exercises import with_cases
from tests.support.ladder import assert_adds
from tests.support.mistakes import exercise_for, said, versions

LISTS = ("f([3, 1, 2])", "f([5, 9, 5, 2, 7])", "f([4])")
WORDS = ("f('banana split')", "f('Hello World')", "f('a')")
NUMBERS = ("f(1)", "f(4)", "f(7)", "f(12)")

# kind: (the program, its tests, and the line if that is not the marked one)
REPAIRS = {
    # Conditions.
    "boundary": ("def f(age):\n  return age «>=|>» 18", ("f(17)", "f(18)", "f(40)")),
    "flipped_condition": ("def f(n):\n  if n % 2 «==|!=» 0:\n    return 'even'\n  return 'odd'", NUMBERS),
    "wrong_comparison": ("def f(xs):\n  return len(xs) «==|<=» 3", (*LISTS, "f([1, 2])")),
    "item_or_whole": ("def f(w):\n  return [c for c in w if c «in|==» 'aeiou']", WORDS),
    "identity_comparison": ("def f(xs):\n  return xs «==|is» sorted(xs)", LISTS),
    "one_kind_of_empty": ("def f(xs):\n  if «not xs|xs == []»:\n    return 0\n  return xs[0]", (*LISTS, "f([])", "f(())")),
    "wrong_test_for_empty": ("def f(xs):\n  if «not xs|xs == None»:\n    return 7\n  return xs[0]", (*LISTS, "f([])")),
    "and_or": ("def f(n):\n  return n < 2 «or|and» n > 10", NUMBERS),
    "and_before_or": ("def f(n):\n  return «(n < 2 or n > 5)|n < 2 or n > 5» and n % 2 == 0", NUMBERS),
    "extra_condition": ("def f(n):\n  return n > 3«| and n % 2 == 0»", (*NUMBERS, "f(2)")),
    "incomplete_condition": ("def f(c):\n  if c == 'y' or «c == |»'Y':\n    return 1\n  return 0", ("f('y')", "f('Y')", "f('n')")),
    "late_check": ("def f(xs):\n  «if not xs: return 'none'\n  first = xs[0]|first = xs[0]\n  if not xs: return 'none'»\n  return first", (*LISTS, "f([])"), 3),
    "branch_order": ("def f(n):\n  if «n > 10: return 'huge'|n > 3: return 'big'»\n  elif «n > 3: return 'big'|n > 10: return 'huge'»\n  return 'small'", NUMBERS, 3),
    "skipped_branch": ("def f(n):\n  s = ''\n  if n % 3 == 0: s += 'a'\n  «if|elif» n % 2 == 0: s += 'b'\n  return s", (*NUMBERS, "f(9)")),
    "separate_ifs": ("def f(n):\n  g = 'C'\n  if n > 10: g = 'A'\n  «elif|if» n > 3: g = 'B'\n  return g", NUMBERS),
    "missing_branch": ("def f(w):\n  if w == 'a': r = 'first'\n  «else|elif w.istitle()»: r = 'other'\n  return r", (*WORDS, "f('B c')")),
    "extra_branch": ("def f(w):\n«|  if w.istitle(): w = '?'\n»  return w + '!'", WORDS),
    "comparison_for_assignment": ("def f(xs):\n  seen = 'no'\n  if 5 in xs:\n    seen «=|==» 'yes'\n  return seen", LISTS),
    "quoted_value": ("def f(n):\n  if n > 5:\n    return «True|'True'»\n  return False", NUMBERS),
    "quoted_name": ("def f(w):\n  loud = w.upper()\n  print('loud', «loud|'loud'»)", WORDS),
    "text_for_number": ("def f(n):\n  return 'no. ' + «str(n)|n»", NUMBERS),
    "missing_f_prefix": ("def f(w):\n  return «f|»'Hi {w}'", WORDS),
    "compared_with_type": ("def f(x):\n  return 'whole' if «isinstance(x, int)|x == int» else 'other'", ("f(3)", "f('a')", "f(8)")),
    "type_in_quotes": ("def f(x):\n  return 'text' if type(x) == «str|'str'» else 'other'", ("f(3)", "f('a')", "f('bc')")),
    "float_equality": ("def f(a, b):\n  return «abs(a * 3 - b) < 1e-9|a * 3 == b»", ("f(0.1, 0.3)", "f(2.0, 6.0)", "f(1.0, 4.0)", "f(5.0, 4.0)")),
    # Numbers.
    "missing_factor": ("def f(base, height):\n  return base * height« / 2|»", ("f(3, 4)", "f(5, 7)")),
    "off_by_one": ("def f(xs):\n  return xs[len(xs)« - 1|»]", LISTS),
    "range_off_by_one": ("def f(n):\n  t = 0\n  for i in range(1, n« + 1|»):\n    t += i\n  return t", NUMBERS),
    "numbering_start": ("def f(xs):\n  return [f'{n}. {x}' for n, x in enumerate(xs«, 1|»)]", LISTS),
    "wrong_number": ("def f(days):\n  return days * «24|25»", NUMBERS),
    "wrong_truth_value": ("def f(w):\n  return w.upper(), «True|False»", WORDS),
    "wrong_position": ("def f(xs):\n  return sorted(xs)[«0|1»]", LISTS),
    "wrong_end": ("def f(w):\n  return w[«-|»3:]", WORDS),
    "wrong_slice": ("def f(w):\n  return w[«:3|3:»]", WORDS),
    "wrong_operator": ("def f(n):\n  return n «**|^» 3", NUMBERS),
    "wrong_division": ("def f(n):\n  return n «/|//» 2", NUMBERS),
    "missing_brackets": ("def f(a, b):\n  return «(a + b)|a + b» / 2", ("f(1, 2)", "f(4, 10)")),
    "wrong_amount": ("def f(xs):\n  t = 0\n  for x in xs:\n    t += «x|1»\n  return t", LISTS),
    "counted_twice": ("def f(xs):\n  t = 0\n  for x in xs:\n    t «=|+=» t + x\n  return t", LISTS),
    "overwritten_total": ("def f(xs):\n  t = 0\n  for x in xs:\n    t «+=|=» x\n  return t", LISTS),
    "start_value": ("def f(xs):\n  best = «xs[0]|0»\n  for x in xs:\n    if x < best: best = x\n  return best", LISTS),
    "wrong_value": ("def f(n):\n  big = False\n  if n > 5:\n    big = «True|False»\n  return big", NUMBERS),
    # Names.
    "wrong_name": ("def f(w, h):\n  return w * «h|w»", ("f(2, 3)", "f(5, 4)")),
    "unknown_name": ("def f(marks):\n  return sum(«marks|mark») * 2", LISTS),
    "missing_import": ("«import math|»\ndef f(n):\n  return math.isqrt(n)", NUMBERS, 3),
    "missing_start": ("def f(xs):\n«  t = 0\n|»  for x in xs:\n    t += x\n  return t", LISTS, 3),
    "missing_global": ("calls = 10\ndef f(n):\n«  global calls\n|»  calls += n\n  return calls", NUMBERS),
    "missing_self": ("class C:\n  def __init__(self, n):\n    «self.|»n = n\n  def get(self):\n    return self.n", ("C(3).get()", "C(8).get()")),
    "wrong_function": ("def f(xs):\n  return «max|min»(xs)", LISTS),
    "function_name": ("def «area|Area»(n):\n  return n * n", ("area(2)", "area(5)")),
    "not_called": ("def f(w):\n  return w.upper«()|»", WORDS),
    "wrong_brackets": ("def f(xs):\n  return len«(xs)|[xs]»", LISTS),
    "swapped_values": ("def f(a, b):\n  return «a - b|b - a»", ("f(1, 2)", "f(9, 4)")),
    "swapped_calls": ("def f(xs):\n  return [i for i in «range(len|len(range»(xs))]", LISTS),
    "missing_argument": ("def g(a, b):\n  return a * b\ndef f(n, m):\n  return g(n«, m|») + 1", ("f(2, 3)", "f(4, 5)")),
    "overwritten_parameter": ("def f(x, xs):\n  for i, «y|x» in enumerate(xs):\n    if xs[i] > x: return i\n  return -1", ("f(2, [1, 2, 5])", "f(9, [3, 4])", "f(0, [7])")),
    "missing_recursion": ("def f(xs):\n  return sum(«f|sum»(x) if type(x) is list else x for x in xs)", ("f([1, [2]])", "f([[[6]], [1, [2]]])")),
    "replaced_parameter": ("def f(n):\n«|  n = 5\n»  return n * n", NUMBERS),
    # Returns.
    "dropped_recursion": ("def f(n):\n  total = n\n  if n > 1:\n    «total += |»f(n - 1)\n  return total", NUMBERS),
    "missing_return": ("def f(xs):\n  for x in xs:\n    if x > 6:\n      return True\n«  return False|»", LISTS, 4),
    "value_not_returned": ("def f(n):\n  if n < 10:\n    return n\n  else:\n    «return |»f(n // 10)", ("f(7)", "f(52)", "f(813)")),
    "print_for_return": ("def f(n):\n  if n > 5:\n    «return |print»('big')\n  else:\n    «return |print»('small')", NUMBERS, 5),
    "return_for_print": ("def f(w):\n  «print|return »('Hi ' + w)", WORDS),
    "wrong_answer": ("def f(xs):\n  for i, x in enumerate(xs):\n    if x == 5:\n      return i\n  return «-1|None»", LISTS),
    "missing_condition": ("def f(xs):\n  seen = False\n  for x in xs:\n    if x == 5: seen = True\n  return «seen|True»", LISTS),
    "extra_return": ("def f(n):\n  n *= 3\n«|  return n\n»  n += 7\n  return n", NUMBERS),
    "empty_case": ("def f(xs):\n«  if not xs: return 0\n|»  return sum(xs) / len(xs)", (*LISTS, "f([])")),
    "zero_case": ("def f(n):\n«  if n == 0: return None\n|»  return 12 / n", (*NUMBERS, "f(0)")),
    "missing_raise": ("def f(n):\n  if n < 0:\n    «raise|return» ValueError('below')\n  return n", ("f(1)", "f(-1)")),
    "missing_base_case": ("def f(n):\n«  if n == 0: return 1\n|»  return n * f(n - 1)", ("f(0)", "f(3)", "f(5)")),
    # Flow.
    "early_return": ("def f(xs):\n  t = 0\n  for x in xs:\n    t += x\n«|  »  return t", LISTS),
    "early_break": ("def f(xs):\n  r = []\n  for x in xs:\n    if x == 5:\n      r.append(0)\n«|      break\n»    r.append(x)\n  return r", LISTS),
    "missing_break": ("def f(xs):\n  r = 0\n  for x in xs:\n    if x > 1:\n      r = x * 2\n«      break\n|»  print(r)\n  print(len(xs))", LISTS, 5),
    "indented_too_far": ("n = int(input())\nt = 0\nfor i in range(n):\n  t += i\n«|  »print(t)", ("3\n", "5\n")),
    "not_indented_enough": ("n = int(input())\nfor i in range(n):\n  s = i * i\n«  |»print(s)", ("3\n", "5\n")),
    "runs_every_time": ("def f(xs):\n  i = 0\n  while i < len(xs):\n    if xs[i] == 5: del xs[i]\n    «else: |»i += 1\n  return xs", ("f([5, 5, 1])", "f([1, 5, 5, 5, 2])", "f([2])")),
    "wrong_order": ("def f(xs):\n  «n = len(xs)\n  xs.clear()|xs.clear()\n  n = len(xs)»\n  return n, xs", LISTS, 3),
    "lost_value": ("def f(a, b):\n  «a, b = b, a|a = b\n  b = a»\n  return a - 2 * b", ("f(1, 5)", "f(7, 2)")),
    "never_called": ("def main():\n  print(input() * 2)\n«main()|»", ("ab\n", "c\n"), 1),
    "extra_line": ("def f(w):\n«|  w = w.replace('l', 'L')\n»  return w + '!'", WORDS),
    "extra_output": ("n = int(input())\n«|print('debug', n)\n»print(n * 2)", ("3\n", "5\n")),
    "reset_in_loop": ("def f(xs):\n«  r = []\n|»  for x in xs:\n«|    r = []\n»    r.append(x * 2)\n  return r", LISTS, 3),
    "missing_reset": ("def f(rows):\n  r = []\n  t = 0\n  for row in rows:\n«    t = 0\n|»    for x in row: t += x\n    r.append(t)\n  return r", ("f([[1, 2], [3]])", "f([[4], [5], [6, 1]])"), 3),
    "missing_update": ("def f(n):\n  t = 0\n  while n > 0:\n    t = max(t, n % 10)\n«    n //= 10\n|»  return t", ("f(0)", "f(274)"), 3),
    "if_for_while": ("def f(n):\n  «while|if» n % 2 == 0:\n    n //= 2\n  return n", NUMBERS),
    # Containers.
    "operator_for_assignment": ("def f(xs):\n  t = 0\n  t «=|+» xs[0] + xs[-1]\n  return t", LISTS),
    "repeated_items": ("def f(xs):\n  return «list(dict.fromkeys(xs + [5]))|xs + [5]»", LISTS),
    "replaced_twice": ("def f(w):\n  «return ''.join(chr(ord(c) - 1) for c in w)|for c in w:\n    w = w.replace(c, chr(ord(c) - 1))\n  return w»", ("f('bd')", "f('cb')", "f('gfe')"), 3),
    "positions_for_items": ("def f(xs):\n  return [x * x + x for x in «xs|range(len(xs))»]", LISTS),
    "index_for_item": ("def f(xs):\n  r = []\n  for i in range(len(xs)):\n    r.append((i, «xs[i]|i»))\n  return r", LISTS),
    "item_as_index": ("def f(xs):\n  t = 0\n  for x in xs:\n    t += «x|xs[x]» * x\n  return t", LISTS),
    "item_for_index": ("def f(xs):\n  for x in xs:\n    if x > 6:\n      return «xs.index(x)|x», x", (*LISTS, "f([8, 1])")),
    "whole_for_part": ("def f(ps):\n  r = []\n  for p in ps:\n    r.append(p«[1]|»)\n  return r", ("f([(1, 'a'), (2, 'b')])",)),
    "part_for_whole": ("def f(w):\n  return w.split()«|[0]»", WORDS),
    "part_of_answer": ("def f(xs):\n  return sorted(xs)«[0]|»", LISTS),
    "missing_length": ("def f(xs):\n  return [i * xs[i] for i in range(«len(xs)|xs»)]", LISTS),
    "loop_over_number": ("def f(n):\n  return [i * i for i in «range(n)|n»]", NUMBERS),
    "wrong_loop_items": ("def f(d):\n  return [k * v for k, v in d«.items()|»]", ("f({'a': 2, 'b': 3})",)),
    "changed_size_in_loop": ("def f(xs):\n  for i in «reversed(range(len(xs)))|range(len(xs))»:\n    if xs[i] == 5: del xs[i]\n  return xs", (*LISTS, "f([5, 5, 5, 1])")),
    "changed_while_looping": ("def f(xs):\n  for x in xs«[:]|»:\n    if x < 6: xs.remove(x)\n  return xs", LISTS),
    "removes_first_match": ("def f(xs):\n  while xs.count(5) > 1:\n    «xs.pop(len(xs) - 1 - xs[::-1].index(5))|xs.remove(5)»\n  return xs", LISTS),
    "none_from_method": ("def f(xs):\n  «|xs = »xs.sort()\n  return xs[0]", LISTS),
    "discarded_result": ("def f(w):\n  «w = |»w.upper()\n  return w", WORDS),
    "method_of_other_type": ("def f(t):\n  «t += (1,)|t.append(1)»\n  return t", ("f((3, 4))", "f((8,))")),
    "item_for_list": ("def f(xs):\n  r = []\n  for x in xs:\n    r += «[x]|x»\n  return r", LISTS),
    "list_for_item": ("def f(xs):\n  r = []\n  for x in xs:\n    r.append(«x|[x]»)\n  return r", LISTS),
    "list_or_tuple": ("def f(xs):\n  return xs + «[0]|(0,)»", LISTS),
    "wrong_container": ("def f(w):\n  r = «{}|[]»\n  for c in w:\n    r[c] = w.count(c)\n  return r", WORDS),
    "wrong_type": ("def f(xs):\n  return «tuple|»(sorted(xs))", LISTS),
    "text_not_number": ("a = «int(input())|input()»\nb = «int(input())|input()»\nprint(a + b)", ("1\n2\n", "21\n4\n")),
    "extra_call": ("def f(n):\n  return 1 + «|int»(n / 8)", NUMBERS),
    "reversed_order": ("def f(xs):\n  xs.sort(«reverse=True|»)\n  return xs[:2]", LISTS),
    "missing_sort": ("def f(xs):\n  return «sorted|»([x * 2 for x in xs])", LISTS),
    "wrong_measure": ("def f(ps):\n  return max(ps«, key=lambda p: p[1]|»)", ("f([('z', 1), ('a', 5)])", "f([('b', 2), ('c', 9)])")),
    "letter_case": ("def f(w):\n  return sum(c«.lower()|» in 'hb' for c in w)", WORDS),
    "printed_whole": ("row = input().split()\nprint(«*|»row)", ("a b\n", "c\n")),
    "unused_parameter": ("def f(xs, n):\n  return sorted(xs)«[:n]|»", ("f([3, 1, 2], 2)", "f([5, 9, 4, 7], 1)")),
    "line_ending": ("for c in input():\n  print(c«, end=''|»)", ("ab\n", "cde\n")),
    "printed_spaces": ("n = input()\nprint(n, '!'«, sep=''|»)", ("ab\n", "c\n")),
    "not_a_list_yet": ("def f(w):\n  return w == «w[::-1]|reversed(w)»", WORDS),
    "shared_by_class": ("class C:\n  «def __init__(self): self.|»xs = []\n  def add(self, x):\n    self.xs.append(x)\n    return self.xs", ("C().add(1); C().add(2)",)),
    "set_order": ("def f(xs):\n  return list(«dict.fromkeys|set»(xs))", LISTS),
    "order_lost": ("def f(xs):\n«|  xs.sort()\n»  return [x + 1 for x in xs]", LISTS),
    "file_mode": ("def f(w):\n  with open('log', «'a'|'w'») as file:\n    file.write(w)", ({"inputs": {"log": "a"}, "call": "f('b')", "outputs": {"log": "ab"}},)),
    "missing_line_break": ("def f(xs):\n  with open('log', 'w') as file:\n    for x in xs:\n      file.write(x« + '\\n'|»)", ({"call": "f('ab')", "outputs": {"log": "a\nb\n"}},)),
    "shared_list": ("def f(n):\n  rows = «[[] for _ in range(n)]|[[]] * n»\n  rows[0].append(1)\n  return rows", ("f(1)", "f(3)")),
    "shared_default": ("def f(x, r=[]):\n«  r = list(r)\n|»  r.append(x)\n  return r", ("f(1); f(2)", "f(1, [3])"), 1),
    "changed_argument": ("def f(xs):\n  «xs = sorted(xs)|xs.sort()»\n  return xs[0]", (*LISTS, "a = [2, 1]; f(a); a")),
}  # fmt: skip


# The same for mistakes that no general edit undoes, so that it takes the solution to guide the repair.
GUIDED = {
    "missing_filter": ("def f(xs):\n«  ys = []\n  for x in xs:\n    if x % 2: ys.append(x)|  ys = [y for y in xs]»\n  t = 0\n  for z in ys: t = t * 10 + z\n  return t", LISTS),
    "wrong_constant": ("def f(days):\n  return 5 + days * «24|60»", NUMBERS),
    "wrong_text": ("def f(n):\n  return «'Total: '|'Sum = '» + str(n)", NUMBERS),
    "missing_term": ("def f(w, h):\n  return 2 * w« + 3 * h|»", ("f(2, 3)", "f(5, 4)")),
    "extra_term": ("def f(w, h):\n  return w * h«| + w * 7»", ("f(2, 3)", "f(5, 4)")),
    "missing_operation": ("def f(w):\n  return w«.swapcase()|» + '!'", WORDS),
    "missing_condition_part": ("def f(n):\n  if n > 3« and n % 2 == 0|»:\n    return 'yes'\n  return 'no'", (*NUMBERS, "f(2)")),
    "wrong_index": ("def f(xs):\n  return xs[«len(xs) // 2|0»] * 2", LISTS),
    "slice_bounds": ("def f(w):\n  return w[«::2|:»] + '!'", WORDS),
    "recursive_argument": ("def f(n):\n  if n < 10:\n    return 1\n  return 1 + f(«n // 10|n - 70»)", ("f(7)", "f(52)", "f(813)")),
    "base_case_value": ("def f(w):\n  if not w:\n    return «w + '.'|len(w)»\n  return w[0] * 2 + f(w[1:])", WORDS),
    "recursive_step": ("def f(xs):\n  if not xs:\n    return []\n  return «[xs[-1]] + f(xs[:-1])|f(xs[2:]) * 2»", LISTS),
    "wrong_argument": ("def f(xs):\n  r = []\n  for x in xs:\n    r.append(«x % 3|len(r)»)\n  return r", LISTS),
    "wrong_output": ("n = int(input())\nprint(«n * n, 'm2'|n»)", ("3\n", "5\n")),
    "wrong_target": ("def f(w):\n  seen = {}\n  for c in w:\n    seen«[c]|» = w.count(c)\n  return seen", WORDS),
    "wrong_condition": ("def f(w):\n  if «w == w.lower()|len(w) > 11»:\n    return 'small'\n  return 'mixed'", WORDS),
    "loop_condition": ("def f(n):\n  k = 1\n  while «k * k <= n|k < 3»:\n    k += 1\n  return k", NUMBERS),
    "loop_range": ("def f(n):\n  r = []\n  for i in range(«0, 2 * n, 2|n»):\n    r.append(i)\n  return r", NUMBERS),
    "loop_items": ("def f(w):\n  r = []\n  for part in «w.split('a')|[w]»:\n    r.append(len(part))\n  return r", WORDS),
    "loop_variable": ("def f(ps):\n  r = []\n  for «k, v|k_v» in ps:\n    r.append(k * v)\n  return r", ("f([('a', 2), ('b', 1)])",)),
    "wrong_result": ("def f(xs):\n  return «max(xs) - min(xs)|len(xs)»", LISTS),
    "wrong_formula": ("def f(c):\n  warm = «c * 9 / 5 + 32|abs(c)»\n  return round(warm)", NUMBERS),
    "wrong_step": ("def f(xs):\n  r = []\n  for x in xs:\n    «r.insert(0, x * 3)|r = [x]»\n  return r", LISTS),
    "ends_too_soon": ("def f(n):\n  if n > 5:\n    «n = n * n - 3|return n»\n  return n + 100", NUMBERS),
    "wrong_parameters": ("def f(n«, step|»):\n  return n + step", ("f(1, 2)", "f(4, 7)")),
    "wrong_default": ("def f(n, step«=10|=[]»):\n  return n + step", ("f(1, 2)", "f(4)", "f(6)")),
    "missing_case": ("def f(n):\n«  if n % 7 == 0:\n    return 'bang'\n|»  return str(n)", NUMBERS),
    "missing_else": ("def f(xs):\n  r = []\n  for x in xs:\n    if x > 2:\n      r.append(x)\n«    else:\n      r.insert(0, -x)\n|»  return r", LISTS, 4),
    "missing_check": ("def f(xs):\n  t = 0\n  for x in xs:\n    «if x % 2: |»t += x\n  return t", LISTS),
    "needless_check": ("def f(xs):\n  t = 0\n  for x in xs:\n    «t += x|if str(x).startswith('5'):\n      t += x»\n  return t", LISTS),
    "missing_loop": ("n = int(input())\n«for i in range(n):\n  |»print('*' * n)", ("3\n", "5\n")),
    "missing_output": ("n = int(input())\nprint(n * 2)\n«print('Bye')|»", ("3\n", "5\n"), 2),
    "missing_step_before": ("def f(xs):\n  r = list(xs)\n«  r.insert(1, 0)\n|»  return r * 2", LISTS),
    "missing_step_after": ("def f(xs):\n  r = []\n  for x in xs:\n    r.append(x)\n«    r.append(-x)\n|»  return r", LISTS, 4),
    "misplaced_line": ("def f(n):\n«  n += 7\n|»  a = n * 2\n  b = n * n\n  c = n - a\n«|  n += 7\n»  return a, b, c", NUMBERS, 5),
    "unfinished_function": ("def f(xs):\n  «return max(xs) - min(xs)|pass»", LISTS, 1),
    "missing_definition": ("def f(n):\n  return n * 2\n«def g(n):\n  return n * n|»", ("f(3)", "g(4)", "g(5)"), None),
}  # fmt: skip


@pytest.mark.parametrize("kind", REPAIRS | GUIDED)
def test_an_experiment_proves_the_mistake(hasty, kind):
    marked, tests, *line = (REPAIRS | GUIDED)[kind]
    right, wrong, marked_line = versions(marked)
    exercise = with_cases(*tests) if isinstance(tests[0], dict) else exercise_for(right, *tests)
    feedback = hasty.review(wrong, exercise=exercise).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (kind, [*line, marked_line][0], True)
    assert_adds(feedback)
    assert "``" not in said(feedback)
    corrected = [text.strip() for text in right.split("\n") if text.strip() not in wrong]
    assert not [text for text in corrected if text in said(feedback)]
    assert hasty.review(right, exercise=exercise).feedback.cause is None


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("total = 1\nprint('Total', 'count')", "quoted_name"),
        ("def f(xs):\n  return enumerate(xs, len(xs))", "numbering_start"),
        ("print(open('log').read())", "file_mode"),
        ("def f(n):\n  turtle.left(n)\n  print(n)", "value_not_returned"),
        ("file.write('done\\n')", "missing_line_break"),
        ("for word in words:\n  print(f'{word}')", "off_by_one"),
    ],
)
def test_an_edit_is_not_tried_where_its_words_would_be_untrue(code, kind):
    assert kind not in {edit.kind for edit in edits.propose(EditableSource("answer.py", code), [])}


@pytest.mark.parametrize("number", ["f'{i« + 1|»}'", "str(i« + 1|»)"])
def test_numbering_from_zero_is_found_inside_text(hasty, number):
    right, wrong, _ = versions(f"def f(w):\n  return [{number} + w[i] for i in range(len(w))]")
    feedback = hasty.review(wrong, exercise=exercise_for(right, *WORDS)).feedback
    assert (feedback.cause, feedback.proven) == ("off_by_one", True)
    assert "add 1 to `i`, or take 1 from it" in feedback.hints[2]


@pytest.mark.parametrize(
    ("sum_", "quoted"), [("2 * n «+|*» 3 * n", "`2 * n * 3 * n`"), ("n «**|*» 3 + 50", "`n * 3`")]
)
def test_a_chain_of_like_operators_is_quoted_whole(hasty, sum_, quoted):
    right, wrong, _ = versions(f"def f(n):\n  return {sum_}")
    assert quoted in hasty.review(wrong, exercise=exercise_for(right, *NUMBERS)).feedback.hints[2]


def test_every_kind_has_words_and_a_program():
    sources = "".join(file.read_text() for file in Path(edits.__file__).parent.glob("*.py"))
    patterns_only = {"single_turn", "output_format"}
    assert mistakes.table().keys() == REPAIRS.keys() | GUIDED.keys() | patterns_only
    kinds = re.findall(r'source\.(?:edit|rewrite)\(\s*"(\w+)"', sources)
    assert len(kinds) > 50
    assert set(kinds) <= REPAIRS.keys()


@pytest.mark.parametrize("file", sorted(Path(edits.__file__).parent.glob("*.py")), ids=lambda file: file.name)
def test_edits_of_any_code_are_in_order_and_nearly_all_python(file):
    source = EditableSource(file.name, file.read_text())
    proposed = edits.propose(source, ["absent"])
    assert proposed
    for edit in proposed:
        ends = [at for patch in edit.patches for at in patch[:2]]
        assert (ends, edit.kind in REPAIRS, edit.line > 0) == (sorted(ends), True, True)
    pieces, sample = PieceCompiler(source, file.name, apart=False), proposed[::10]
    assert sum(all(pieces.with_patches(list(edit.patches))) for edit in sample) > 0.85 * len(sample)


def test_ending_a_slow_loop_on_its_first_turn_is_no_repair(hasty):
    code = "def is_leap(year):\n    n = 0\n    for _ in range(10**12):\n        n += 1\n    return n == 0\n"
    exercise = with_cases(
        {"call": "is_leap(2024)", "returns": "True"},
        files=["answer.py"],
        contents={"solution/answer.py": "def is_leap(year):\n    return year % 4 == 0\n"},
    )
    assert "A change at line 5" not in hasty.review(code, exercise=exercise).feedback.explanation


def test_a_stuck_loop_with_a_second_mistake_is_repaired(hasty):
    code = """\
def common(a, b):
    found = {}
    size = len(a)
    at = 0
    while at < size:
        if a[at] in b:
            found[a[at]] = True
    at = at + 1
    return found
"""
    exercise = with_cases(
        {"call": "common([1, 2, 2], [2, 3])", "returns": "[2]"},
        {"call": "common([4, 5], [5, 4])", "returns": "[4, 5]"},
        files=["answer.py"],
        contents={"solution/answer.py": "def common(a, b):\n    return list({x: 1 for x in a if x in b})\n"},
    )
    feedback = hasty.review(code, exercise=exercise).feedback
    assert (feedback.cause, feedback.proven) == ("missing_update", True)
