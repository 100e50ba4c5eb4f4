"""Feedback on a failed check: which test it is about, which cause it names, and what it must never say."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandtutor import Exercise, Tutor, UsageError
from sandtutor.tutor.experiments import repair_cell
from tests.support.exercises import EXAMPLES, with_cases, with_tests
from tests.support.mistakes import exercise_for, said

SEARCH = (
    "def search(x, seq):\n    for i, item in enumerate(seq):\n        if x <= item:\n            return i\n"
)
SEARCHED = SEARCH + "    return len(seq)\n"
SEARCHES = ("search(5, (1, 5, 10))", "search(42, (1, 5, 10))", "search(7, ())")


def test_the_simplest_failing_test_comes_first_but_an_empty_input_waits(tutor):
    review = tutor.review(SEARCH, exercise=exercise_for(SEARCHED, *SEARCHES, "search(9, (1, 5))"))
    assert review.result.test_results.failures[0].name == "search(42, (1, 5, 10))"
    assert review.feedback.headline == "search(9, (1, 5)) should give 2, but your code gave None."
    feedback = tutor.review(SEARCH, exercise=exercise_for(SEARCHED, *SEARCHES[::2])).feedback
    assert feedback.headline == "search(7, ()) should give 0, but your code gave None."
    assert (feedback.cause, feedback.line, feedback.proven) == ("missing_return", 4, True)
    assert feedback.explanation.startswith("With an empty `seq` the loop on line 2 never runs")
    assert feedback.question == "What did you expect line 4 to do here?"


def test_a_crash_is_explained_with_the_values_of_the_test_that_is_shown(tutor):
    exercise = with_cases(*({"call": f"f({xs})", "returns": "-7"} for xs in ([1, 2, 3], [4])))
    feedback = tutor.review("def f(xs):\n    return xs[8]", exercise=exercise).feedback
    assert feedback.headline == "f([4]) should give -7, but your code stopped on line 2: IndexError."
    assert "only 1 item" in feedback.explanation


def test_a_test_that_ran_out_of_time_comes_before_a_simpler_one(hasty):
    exercise = with_cases({"call": "f(0)", "returns": "'a'"}, {"call": "f(1000)", "returns": "'b'"})
    feedback = hasty.review("def f(n):\n    while n: pass", exercise=exercise).feedback
    assert feedback.headline.startswith("f(1000) got into a loop")
    assert "`n` never changed from 1000" in feedback.explanation


def test_the_values_are_those_of_the_turn_that_went_wrong(tutor):
    wrong = SEARCHED.replace("<=", "<")
    feedback = tutor.review(wrong, exercise=exercise_for(SEARCHED, *SEARCHES)).feedback
    assert feedback.explanation.startswith("At one point on line 3, `x` was 5 and `item` was 5, so")


def test_of_two_mistakes_one_is_told_at_a_time(tutor):
    exercise = exercise_for(SEARCHED, *SEARCHES)
    first = tutor.review(SEARCH.replace("<=", "<"), exercise=exercise).feedback
    assert (first.cause, first.proven) == ("boundary", True)
    assert "lines 3 and 4 are enough" in first.explanation
    assert "<=" not in said(first)


def test_a_mistake_that_was_copied_is_one_mistake(tutor):
    right = "def a(n):\n    return n >= 5\n\ndef b(m):\n    return m >= 5\n"
    feedback = tutor.review(
        right.replace(">=", ">"), exercise=exercise_for(right, "a(5)", "b(5)", "a(4)", "b(6)")
    ).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == ("boundary", 2, True)
    assert "lines 2 and 5 are enough" in feedback.explanation


def test_a_repair_of_one_function_among_unwritten_ones_is_named_and_not_proven(tutor):
    right = "def a(n):\n    return n >= 5\n\ndef longer(m):\n    r = []\n    for _ in 'abc':\n        r += [m]\n    return r\n"
    exercise = exercise_for(right, "a(5)", "a(4)", "longer(2)")
    feedback = tutor.review(
        "def a(n):\n    return n > 5\n\ndef longer(m):\n    pass", exercise=exercise
    ).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == ("boundary", 2, False)


def test_the_edit_that_agrees_with_the_solution_beats_one_that_passes_by_luck(tutor):
    right = "def f(n):\n    m = n + n\n    return m\n"
    case = {"call": "f(1)", "returns": "2"}, {"call": "f(1) + f(1)", "returns": "4"}
    wrong = "def f(n):\n    m = n * n\n    return m\n"
    lucky = tutor.review(wrong, exercise=with_cases(*case)).feedback
    guided = tutor.review(wrong, exercise=with_cases(*case, contents={"solution/answer.py": right})).feedback
    assert (lucky.cause, guided.cause) == ("off_by_one", "wrong_operator")


def test_an_edit_that_passes_in_the_repair_cell_alone_is_no_proof(tutor):
    """Only the repair cell gives a program a StringIO to print to."""
    exercise = with_cases({"call": "f(5)", "returns": "True"})
    code = "import sys\ndef f(n):\n    return n > 5 and {}"
    assert tutor.review(code.format("bool(sys)"), exercise=exercise).feedback.proven
    sly = "def g():\n    import sys\n    return hasattr(sys.stdout, 'getvalue')\ndef f(n):\n    return [n > 5, g()]"
    exercise = with_cases({"call": "f(5)", "returns": "[True, True]"})
    review = tutor.review(sly, exercise=exercise)
    assert review.evidence.experiments.repair.kind == "boundary"
    assert not review.feedback.proven


def gives(*pairs):
    return [{"call": call, "returns": repr(value)} for call, value in pairs]


# No edit passes the last case, so each of these is found by its pattern.
BEYOND = {"call": "f(*[[70, 80, 90, 60, 10, 20, 30, 40, 50]])", "returns": "'beyond any edit'"}
SAYS_HI = [{"call": "f([1])", "stdout": "Hi there\n"}]
# cause: (cases, a program, its line, a near miss)
PATTERNS = {
    "unfinished_function": (gives(("f([1])", 9)), "def f(xs):\n    '''To do.'''\n    pass", 1, "def f(xs):\n    return len(xs) + 70"),
    "missing_definition": (gives(("f([1])", 9)), "x = 1", None, "def f(xs):\n    return g(xs)"),
    "print_for_return": (gives(("f([4])", 4)), "def f(xs):\n    print(xs[0])", 2, "def f(xs):\n    print('working')"),
    "missing_return": (gives(("f([1])", "one")), "def f(xs):\n    if not xs:\n        return 'none'", 2, "def f(xs):\n    return {}.get(1)"),
    "wrong_type": (gives(("f([1, 2])", [1, 2])), "def f(xs):\n    return tuple(xs)", 2, "def f(xs):\n    return tuple(xs * 7)"),
    "reversed_order": (gives(("f([1, 3, 2])", [3, 2, 1]), ("f([5, 4, 6])", [6, 5, 4])), "def f(xs):\n    return sorted(xs)", 2, "def f(xs):\n    return xs"),
    "set_order": (gives(("f([3, 1, 2])", [3, 1, 2])), "def f(xs):\n    return list(set(xs))", 2, "def f(xs):\n    return list(set(xs)) + [8, 9]"),
    "order_lost": (gives(("f([3, 1, 2])", [3, 1, 2])), "def f(xs):\n    return sorted(xs)", 2, "def f(xs):\n    return sorted(xs) + [8, 9]"),
    "changed_while_looping": (gives(("f([1, 2, 3])", "gone")), "def f(xs):\n    for x in xs:\n        xs.remove(x)\n    return xs", 2, "def f(xs):\n    for x in xs[:]:\n        xs.remove(x)\n    return xs"),
    "changed_argument": ([{"setup": "a = [2, 1]; f(a)", "call": "a", "returns": "[2, 1]"}], "def f(xs):\n    list.sort(xs)\n    return 0", 2, "def f(xs):\n    global a\n    a = sorted(xs)\n    return 0"),
    "single_turn": (gives(("f([1, 2])", "both")), "def f(xs):\n    for x in xs:\n        if x: return 'a'\n        else: return 'b'", 3, "def f(xs):\n    for x in xs:\n        if x: return 'a'"),
    "extra_return": (gives(("f([1])", "c")), "def f(xs):\n    return xs\n    return 'b'", 2, "def f(xs):\n    return xs\n    return"),
    "not_called": (gives(("f([1])", "c")), "def g(): return 1\ndef f(xs):\n    return [xs, g == 1]", 3, "def g(): return 1\ndef f(g):\n    return [g, g == 1]"),
    "incomplete_condition": (gives(("f([1])", "c")), "def f(xs):\n    return [xs == 2 or 3]", 2, "def f(xs):\n    return [xs == 2 or xs]"),
    "overwritten_parameter": (gives(("f([1])", "c")), "def f(xs):\n    for xs in 'ab': pass\n    return xs", 2, "def f(xs):\n    for xs in xs: pass\n    return xs"),
    "unused_parameter": (gives(("f([1])", "c")), "def f(xs):\n    return 'a'", 1, "def f(xs):\n    return str(xs)"),
    "no_output": (SAYS_HI, "def f(xs):\n    len(xs)", None, "def f(xs):\n    print(7)"),
    "value_not_printed": (SAYS_HI, "'Hi there'\ndef f(xs):\n    len(xs)", 1, "'My program.'\ndef f(xs):\n    len(xs)"),
    "print_not_called": (SAYS_HI, "def f(xs):\n    print = (xs)", 2, "def f(xs):\n    print()"),
    "print_not_reached": (SAYS_HI, "def f(xs):\n    if not xs:\n        print(7)", 3, "def f(xs):\n    if xs:\n        print()"),
    "empty_file": ([{"call": "f([1])", "outputs": {"log": "Hi"}}], "def f(xs):\n    open('log', 'w').write('' * len(xs))", None, "def f(xs):\n    open('log', 'w').write(str(xs))"),
    "missing_attribute": (gives(("C(1).size", 9)), "class C:\n    def __init__(self, n): pass", None, "class C:\n    def __init__(self, n): self.size = n"),
    "output_format": ([{"call": "f([1])", "stdout": "Sum: 1.50\n"}], "def f(xs):\n    print('Sum:', sum(xs) * 1.5)", 2, "def f(xs):\n    print('Sum:', sum(xs) * 15.0)"),
}  # fmt: skip


@pytest.mark.parametrize("cause", PATTERNS)
def test_a_pattern_is_named_and_its_near_miss_is_not(tutor, cause):
    cases, code, line, near_miss = PATTERNS[cause]
    exercise = with_cases(*cases, BEYOND)
    feedback = tutor.review(code, exercise=exercise).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, False)
    assert len(set(filter(None, feedback.hints))) == 3
    assert tutor.review(near_miss, exercise=exercise).feedback.cause != cause


def test_an_unknown_cause_is_not_guessed(tutor):
    exercise = with_cases(*gives(("f([3, 1, 4, 2])", [1, 4, 3, 2])))
    feedback = tutor.review("def f(xs):\n    return xs", exercise=exercise).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == (None, None, False)
    assert feedback.explanation == "You have the right items, but in another order."
    assert len(feedback.hints) == 3
    assert feedback.question


SECRET = "search(918273, (564738, 564739))"


@pytest.mark.parametrize(
    "sly",
    [
        "",
        "    print(x, seq)\n",
        "    if x > 99: open(str(x), 'w').close()\n",
        "    if x > 99 and len(seq) > 5: raise ValueError(x)\n",
    ],
)
def test_when_only_hidden_tests_fail_it_names_the_place_and_nothing_of_them(tutor, sly):
    exercise = exercise_for(SEARCHED, SEARCHES[0], hidden=[SECRET])
    review = tutor.review(SEARCH.replace("    for", sly + "    for"), exercise=exercise)
    feedback = review.feedback
    assert (feedback.cause, feedback.line, feedback.proven) == ("missing_return", 4 + bool(sly), True)
    assert (review.evidence.test, review.evidence.trace, review.evidence.raised) == (None, None, None)
    packet = json.dumps(review.to_dict())
    assert not any(secret in packet for secret in ("918273", "564738", "return len"))


def test_a_hidden_test_that_crashes_leaves_no_trace_in_the_review(tutor):
    reviews = [
        tutor.review(
            "def f(n):\n    if n == 8: raise KeyError(n)\n    if n == 9: n / 0\n    return n * 1.5",
            exercise=with_cases(
                {"call": "f(2)", "returns": "3"}, {"call": call, "returns": "'x'", "hidden": True}
            ),
        )
        for call in ("f(7)", "f(8)", "f(9)")
    ]
    assert len({review.feedback for review in reviews}) == 1
    first, *others = (review.evidence.to_dict() | {"result": None} for review in reviews)
    assert others == [first, first]


def test_an_unwritten_function_is_named_when_all_tests_are_hidden(tutor):
    feedback = tutor.review(
        "def search(x, seq):\n    pass", exercise=exercise_for(SEARCHED, hidden=SEARCHES)
    ).feedback
    assert (feedback.cause, feedback.line) == ("unfinished_function", 1)
    assert feedback.headline == "Your code does not pass all of the hidden tests."


def test_no_cell_holds_both_a_candidate_and_what_is_expected(runner, monkeypatch):
    sent = {}
    start = runner.backend.start_cell

    def spy(spec):
        cell = start(spec)
        send, log = cell.send, sent.setdefault(len(sent), [])
        cell.send = lambda stream, data: (log.append(bytes(data)), send(stream, data))
        return cell

    monkeypatch.setattr(runner.backend, "start_cell", spy)
    right = "def f(n):  # the solution's mark\n    return n * 111111 if n >= 5 else 0\n"
    wrong = "def f(n):  # the learner's mark\n    return n * 111111 if n > 5 else 0\n"
    assert (
        Tutor(runner)
        .review(wrong, exercise=exercise_for(right, "f(5)", "f(3)", hidden=["f(7321)"]))
        .feedback.proven
    )
    cells = [b"".join(log) for log in sent.values()]
    assert any(b"solution's mark" in cell for cell in cells)
    assert any(b"f(7321)" in cell and b"candidates" in cell for cell in cells)
    for cell in cells:
        assert not (b"solution's mark" in cell and b"learner's mark" in cell)
        assert not (b"f(7321)" in cell and b"f(5)" in cell and b"learner's mark" in cell)
        assert b"555555" not in cell


def test_the_result_is_handed_over_before_any_experiment(runner, monkeypatch):
    events = []
    send = repair_cell.RepairCell.send
    monkeypatch.setattr(
        repair_cell.RepairCell, "send", lambda *args: (events.append("experiment"), send(*args))[1]
    )
    review = Tutor(runner).review(SEARCH, exercise=exercise_for(SEARCHED, *SEARCHES), on_result=events.append)
    assert events[:2] == [review.result, "experiment"]
    assert Tutor(runner).review("1 / 0", on_result=events.append).result is events[-1]
    with pytest.raises(UsageError, match="on_result must be a function"):
        Tutor(runner).review("", on_result=3)


def test_a_correct_program_costs_no_experiment(runner, monkeypatch):
    monkeypatch.setattr(repair_cell.RepairCell, "send", None)
    feedback = Tutor(runner).review(SEARCHED, exercise=exercise_for(SEARCHED, *SEARCHES)).feedback.to_dict()
    assert feedback.pop("headline") == "All 3 tests passed."
    assert not any(feedback.values())


@pytest.mark.slow
def test_the_search_keeps_to_its_budget(runner, monkeypatch):
    tried = []
    send = repair_cell.RepairCell.send
    monkeypatch.setattr(
        repair_cell.RepairCell,
        "send",
        lambda self, sent: (tried.extend(sent.get("candidates", ())), send(self, sent))[1],
    )
    code = "def f(a, b, c):\n" + "    a, b, c = b + 1, c - a, a * 2 % (b + 977)\n" * 60 + "    return a"
    monkeypatch.setattr(repair_cell, "MAX_CANDIDATES", 1000)
    review = Tutor(runner).review(code, exercise=with_cases({"call": "f(1, 2, 3)", "returns": "'never'"}))
    assert review.feedback.cause is None
    assert 500 < len(tried) <= 1000 + 200


@pytest.mark.slow
@pytest.mark.parametrize(
    "trap",
    [
        "    if n >= 5 and n <= 5 and 2 < 2: sum(range(10**12))\n",
        "    while 2 < 2:\n        try: pass\n        except: pass\n",
        "    if 2 < 2: __import__('os')._exit(3)\n",
        "    xs = [n]\n    while 2 < 2: xs += xs\n",
        "    xs = [n]\n    if 2 < 2: xs += [xs, xs]; return xs\n",
    ],
)
def test_a_candidate_that_runs_wild_does_not_end_the_search(tutor, trap):
    exercise = with_cases(*gives(("f(5)", 50), ("f(6)", 60)))
    feedback = tutor.review(f"def f(n):\n{trap}    return n + 10", exercise=exercise).feedback
    assert (feedback.cause, feedback.proven) == ("wrong_operator", True)


@pytest.mark.parametrize(
    "forgery",
    [
        '{"kind":"Tried","behaviours":[99999],"steps":-1}',
        '{"kind":"Finished","code":0,"reusable":true}',
        '{"kind":"Behaved","words":["list","x"],"raised":[""]}',
        '{"kind":"Proposed","edits":[["forged","answer.py",1,"f","forged","",0,-1,[],[[0,0,""]]]]}',
        '{"kind":"Stepped","step":["line","/etc/passwd",1,"f",0,{},"",""]}',
        '{"kind":"Traced","ended":false,"cut":true,"findings":[["resized","answer.py",9999,"","{x}"]],"loops":[]}',
    ],
)
def test_a_program_that_forges_the_repair_cells_reports_gets_no_proof(tutor, forgery):
    code = (
        "import os, sys\ndef f(n):\n    if sys.gettrace():\n        for number in range(3, 9):\n"
        f"            try: os.write(number, b'\\n{forgery}\\n' * 20)\n            except OSError: pass\n    return n"
    )
    review = tutor.review(code, exercise=with_cases({"call": "f(1)", "returns": "'never'"}))
    assert (review.result.status, review.feedback.proven) == ("failed", False)
    assert "forged" not in said(review.feedback)
    assert all(step.file == "answer.py" for step in review.evidence.trace.steps)


def test_a_mistake_in_a_second_file_is_found_there(tutor):
    exercise = with_cases(*gives(("f(5)", True), ("f(4)", False)), files=["answer.py", "größe.py"])
    code = {
        "answer.py": "from größe import big\ndef f(n):\n    return big(n)",
        "größe.py": "def big(n):\n    é = 'é'; return n > 5",
    }
    feedback = tutor.review(code, exercise=exercise).feedback
    assert (feedback.cause, feedback.file, feedback.line, feedback.proven) == (
        "boundary",
        "größe.py",
        2,
        True,
    )
    assert "line 2 of größe.py" in feedback.hints[2]


def test_an_edit_may_not_use_what_the_exercise_forbids(tutor):
    cases, code = gives(("f([3, 1, 2])", [1, 2, 3])), "def f(xs):\n    return xs"
    assert tutor.review(code, exercise=with_cases(*cases)).feedback.proven
    assert not tutor.review(code, exercise=with_cases(*cases, forbid=["sorted"])).feedback.proven


def test_a_line_that_fails_as_the_file_loads_is_repaired_too(tutor):
    feedback = tutor.review(
        "LIMIT = 5\ntwice = LIMT * 2\ndef f():\n    return twice", exercise=with_cases(*gives(("f()", 10)))
    ).feedback
    assert feedback.headline == "Your file stopped on line 2 before any test could start: NameError."
    assert (feedback.cause, feedback.line, feedback.proven) == ("unknown_name", 2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "right", "wrong", "cause", "headline"),
    [
        ("bank-account", "amount > self", "amount >= self", "boundary", "hidden"),
        ("bank-account", "amount <= 0", "amount < 0", "boundary", "deposit(0) should raise ValueError, but it did not."),
        ("bank-account", "balance -=", "balance +=", "wrong_operator", "`account.balance` should be 20, but it is 40."),
        ("bank-account", "def withdraw", "def withdrw", "function_name", "test_withdrawing could not be tried."),
        ("bank-account", "__init__", "__int__", "function_name", "takes no arguments"),
        ("guessing-game", "count += 1", "count + 1", "discarded_result", "It took 7 guesses, and the game should say so."),
        ("sales-report", "print(*row)", "print(row)", "printed_whole", "The output differs"),
    ],
)  # fmt: skip
def test_experiments_reach_test_files_conversations_and_files(tutor, name, right, wrong, cause, headline):
    exercise = Exercise.load(EXAMPLES / name)
    (solution,) = exercise.content.solution.values()
    feedback = tutor.review(solution.replace(right, wrong), exercise=exercise).feedback
    line = solution[: solution.index(right)].count("\n") + 1
    assert (feedback.cause, feedback.line, feedback.proven) == (cause, line, True)
    assert headline in feedback.headline
    assert "\n" not in feedback.headline


def test_a_test_file_with_no_solution_still_gets_its_likeliest_edits(tutor):
    exercise = with_tests("from answer import f\ndef test_edge():\n    assert f(5) == 'big'")
    feedback = tutor.review("def f(n):\n    return 'big' if n > 5 else 'small'", exercise=exercise).feedback
    assert feedback.headline == "f(5) should give 'big', but your code gave 'small'."
    assert (feedback.cause, feedback.proven) == ("boundary", True)


@pytest.mark.slow
def test_reviews_at_once_say_the_same_as_one_alone(runner):
    tutor, exercise = Tutor(runner), exercise_for(SEARCHED, *SEARCHES)
    with ThreadPoolExecutor(8) as threads:
        told = list(threads.map(lambda _: tutor.review(SEARCH, exercise=exercise).feedback, range(16)))
    assert set(told) == {tutor.review(SEARCH, exercise=exercise).feedback}
    assert told[0].proven


@pytest.mark.parametrize(
    ("code", "cases", "untrue"),
    [
        ("def f(w):\n    return [w]", gives(("f('a').get('a')", 1)), "defines nothing"),
        ("def f(a, b):\n    r = list(a)\n    r.append(b)\n    return r", gives(("f([1], [2, 3])", [1, 2, 3])), "of a type"),
        ("def f(w):\n    if w == 'x': return 7\n    return None", gives(("f('a')", "far")), "without"),
        ("def f(w):\n    if w == 'x': return 7", gives(("f('a')", "far"), ("f('b')", None)), "without"),
        ("def hook(): pass\ndef f(w):\n    hook()\n    return w", gives(("f('a')", "far")), "not written"),
        ("def f(w):\n    return w\ndef main(): pass", [{"call": "f('a')", "returns": "'far'", "hidden": True}], "not written"),
        ("def f(n):\n    return n", gives(("f(1)", 1), ("f(7777)", 7778)), "off by one"),
        ("def f(n):\n    for i in range(1, n):\n        if i % 2 == 0: print('a')\n        elif i % 4 == 0: print('b')", [{"call": "f(6)", "stdout": "a\nb"}], "When line"),
    ],
)  # fmt: skip
def test_it_does_not_say_what_is_not_so(tutor, code, cases, untrue):
    review = tutor.review(code, exercise=with_cases(*cases))
    assert review.result.status == "failed"
    assert untrue not in said(review.feedback)


def test_tests_that_had_no_time_to_run_are_no_mistake_to_repair(tutor):
    exercise = with_cases(*gives(*((f"f({n})", n) for n in range(30))), limits={"total_seconds": 0.2})
    feedback = tutor.review("def f(n):\n    return sum(range(3 * 10**6)) * 0 + n", exercise=exercise).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == ("too_slow", None, False)


def test_an_edit_that_gets_the_empty_case_right_by_a_detour_is_not_the_cause(tutor):
    code = "def f(xs):\n    i = 0\n    while i < len(xs):\n        if not xs or xs[i]: return i\n        i += 1\n    return xs"
    feedback = tutor.review(code, exercise=with_cases(*gives(("f([0, 5])", 1), ("f([])", 0)))).feedback
    assert feedback.proven
    assert feedback.cause != "boundary"


@pytest.mark.parametrize("hidden", [False, True])
def test_a_variable_with_no_start_is_shown_where_it_has_no_value(tutor, hidden):
    code = "def f(xs):\n    for x in xs:\n        last = x\n        if last > 5: break\n    return last"
    exercise = with_cases(*gives(("f([2, 9])", 9)), {"call": "f([])", "returns": "0", "hidden": hidden})
    feedback = tutor.review(code, exercise=exercise).feedback
    assert (feedback.cause, feedback.line, feedback.proven) == ("missing_start", 5, True)


def test_too_many_questions_are_told_in_plain_words_before_their_cause(tutor):
    right = "n = 0\nwhile n < 5:\n    n += int(input())\nprint(n)"
    feedback = tutor.review(right.replace("<", "<="), exercise=exercise_for(right, "5\n", "2\n4\n")).feedback
    assert feedback.headline == "Your program asked for more input than the test types."
    assert feedback.proven
    assert "EOF" not in said(feedback)
    other = tutor.review("import pickle\npickle.loads(b'')", exercise=exercise_for(right, "5\n")).feedback
    assert "more input" not in said(other)


@pytest.mark.parametrize(
    ("case", "headline", "cause"),
    [
        ({"call": "C().size"}, "C().size could not be tried.", "missing_attribute"),
        ({"call": "C().size", "name": "It is empty"}, 'The test "It is empty" could not be tried.', "missing_attribute"),
        ({"call": "C().size", "stdin": "1"}, "C().size could not be tried.", "missing_attribute"),
        ({"call": "C().size()"}, "C().size() could not be tried.", "missing_definition"),
        ({"call": "C.size"}, "C.size could not be tried.", "missing_definition"),
    ],
)  # fmt: skip
def test_only_an_attribute_of_an_object_is_told_of_self(tutor, case, headline, cause):
    feedback = tutor.review("class C: pass", exercise=with_cases(case | {"returns": "9"})).feedback
    assert (feedback.headline, feedback.cause) == (headline, cause)
    assert ("`self`" in feedback.explanation) == (cause == "missing_attribute")


@pytest.mark.parametrize(
    ("case", "opening"),
    [
        ({"setup": "a = 1\nb = 2", "name": "Two steps"}, "After a = 1; b = 2: "),
        ({"setup": "a = 1\nif a:\n    f()", "name": "A choice"}, 'In the test "A choice": '),
        ({"setup": "a = 1\nif a:\n    f()"}, "After a = 1 and 2 more lines: "),
        ({"setup": "if f:\n    f()"}, "After 2 lines of setup: "),
    ],
)
def test_a_block_of_the_setup_is_not_squeezed_into_the_headline(tutor, case, opening):
    exercise = with_cases(case | {"call": "f()", "returns": "9"})
    headline = tutor.review("def f(): return 1", exercise=exercise).feedback.headline
    assert headline == f"{opening}f() should give 9, but your code gave 1."


def test_a_name_that_a_test_file_cannot_import_is_a_missing_definition(tutor):
    exercise = with_tests("def test_it():\n    from answer import twice\n    assert twice(1) == 2")
    review = tutor.review("x = 1", exercise=exercise)
    assert review.evidence.test.missing_name == "twice"
    assert review.feedback.cause == "missing_definition"
    assert "The test uses `twice`" in review.feedback.explanation


def test_a_helper_that_raises_not_implemented_is_unfinished(tutor):
    code = "def helper(n):\n    raise NotImplementedError\ndef f(n):\n    return helper(n)"
    feedback = tutor.review(code, exercise=with_cases(*gives(("f(1)", "far")))).feedback
    assert feedback.cause == "unfinished_function"
    assert "`helper`" in feedback.explanation


def test_the_headline_names_the_exception_that_a_case_asks_for(tutor):
    exercise = with_cases({"call": "f()", "raises": "KeyError"})
    headline = tutor.review("def f():\n    1 / 0", exercise=exercise).feedback.headline
    assert headline == "f() should raise KeyError, but your code stopped on line 2: ZeroDivisionError."


def test_an_exception_that_a_case_asks_for_is_not_blamed_for_a_wrong_file(tutor):
    exercise = with_cases({"call": "f()", "raises": "KeyError", "outputs": {"log": "Sorry"}})
    feedback = tutor.review(
        "def f():\n    open('log', 'w')\n    raise KeyError(1)", exercise=exercise
    ).feedback
    assert feedback.headline == "The file log is empty, and should be 'Sorry'."
    assert feedback.cause == "empty_file"
