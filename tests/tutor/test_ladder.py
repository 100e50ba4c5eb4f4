"""The three hints for each kind of mistake in a program's logic."""

import re

import pytest

from sandtutor.guest.repair import operations
from sandtutor.guest.repair.editing import EditableSource
from sandtutor.tutor.causes import mistakes, repairs
from sandtutor.tutor.causes.wording import Wording
from tests.support.ladder import assert_adds, restated
from tests.support.mistakes import exercise_for, said, versions

# What a program can have before its author has met functions, loops or lists.
FIRST_MISTAKES = """
and_or boundary branch_order comparison_for_assignment discarded_result extra_branch extra_call extra_condition
extra_line extra_output flipped_condition incomplete_condition indented_too_far late_check letter_case
line_ending lost_value missing_branch missing_brackets missing_f_prefix missing_start not_indented_enough
off_by_one output_format printed_spaces quoted_name quoted_value separate_ifs skipped_branch swapped_calls
swapped_values text_for_number text_not_number unknown_name wrong_comparison wrong_division wrong_function
wrong_name wrong_number wrong_operator wrong_order wrong_value
""".split()  # noqa: SIM905


MISTAKES = Wording(repairs.__file__, "mistakes")
CRASHES = Wording(repairs.__file__, "crashes/wording")
REPAIRS = Wording(repairs.__file__)
HINTS = ("idea", "kind", "change")
LISTS = ("f([3, 1, 2])", "f([5, 9, 5, 2, 7])", "f([4])", "f([])")


def tables(wording, within=None, path=""):
    """Yield the key and the entries of each table and variant, with those that it inherits."""
    for name, table in (wording.tables if within is None else within).items():
        if isinstance(table, dict):
            yield path + name, wording.table(path + name)
            yield from tables(wording, table, f"{path}{name}.")


def review(tutor, marked, *tests):
    right, wrong, _ = versions(marked)
    feedback = tutor.review(wrong, exercise=exercise_for(right, *tests)).feedback
    assert_adds(feedback)
    return feedback


def test_each_kind_has_three_hints_that_can_be_filled_in_and_only_known_keys():
    causes = {*CRASHES.tables, *MISTAKES.tables, *Wording(repairs.__file__, "limits.toml").tables}
    keys = {*HINTS, "tells_way", "tells_topic", "outlook", "same_as", "yields_to", "is_symptom"}
    for kind, table in tables(MISTAKES):
        assert {key for key, entry in table.items() if not isinstance(entry, dict)} <= keys, kind
        assert {*table.get("same_as", ()), *table.get("yields_to", ())} <= causes, kind
        for key in HINTS:
            assert table[key].format(where="w", part="p", name="n", function="f", returns="r"), kind


def test_the_first_mistakes_are_told_without_later_concepts():
    for kind, table in tables(MISTAKES):
        if kind.partition(".")[0] in FIRST_MISTAKES:
            words = " ".join(table[key] for key in HINTS)
            assert not re.search(r"(?i)function|loop|list|collection|type\b|method", words), kind
    assert set(FIRST_MISTAKES) <= mistakes.table().keys()


def test_a_hint_in_the_words_of_earlier_ones_is_caught():
    hints = [
        "Compare the first and the last item of your result with what the task wants.",
        "Items come out in the opposite order to the one that is needed.",
        "The order has to be turned round, so that what is now last comes first.",
    ]
    assert restated("", hints) == hints[2:]
    assert restated("Your items came out in the opposite order.", hints[:2]) == hints[1:2]


def test_no_hint_in_a_table_restates_the_text_before_it():
    others = (
        Wording(repairs.__file__, f"{name}.toml") for name in ("regularities", "checks", "empty_output")
    )
    found = []
    for wording in (MISTAKES, CRASHES, *others):
        for key, table in tables(wording):
            texts = {
                name: re.sub(r"{\w+}", "", text) for name, text in table.items() if isinstance(text, str)
            }
            hints = [texts[name] for name in (*HINTS, "hint1", "hint2", "hint3") if name in texts]
            before = " ".join(texts.get(name, "") for name in ("headline", "observed", "why", "question"))
            found += [(key, hint) for hint in restated(before, hints)]
    assert not found


def test_each_operation_has_words_under_one_topic():
    worded = [name for topic in REPAIRS.tables["operations"].values() for name in topic if name != "subject"]
    assert sorted(worded) == sorted(operations.OPERATIONS)


@pytest.mark.parametrize(
    ("marked", "added"),
    [
        ("return «[xs[-1]] + f(xs[:-1])|xs[0] + f(xs[1:])»", ["wrapping", "all_but_last", "last"]),
        ("if «len(xs) == 0|xs is None»: pass", ["emptiness"]),
        ("if «not xs|len(xs) == 1»: pass", ["truth"]),
        ("return «g(xs) + f(xs)|g(xs)»", ["recursion", "addition"]),
        ("return «g(xs).count(1)|xs»", ["own_function", "count"]),
        ("return «xs|-1»", ["variable"]),
        ("return «-1|xs»", ["fixed"]),
        ("return len(«xs|ys»)", []),
        ("return «(|xs»", []),
    ],
)
def test_only_the_operations_that_a_repair_brings_in_are_named(marked, added):
    right, wrong, _ = versions(f"def g(xs):\n  return len(xs) + 1\ndef f(xs):\n  {marked}")
    assert operations.added(EditableSource("main.py", wrong), [(0, len(wrong), right)]) == added


def test_what_a_condition_needed_and_what_it_takes_are_kept_for_the_hints(hasty):
    marked = "def f(xs):\n  r = []\n  for x in xs:\n    if «xs.count(x) == 1|x not in r»:\n      r.append(x)\n  return r"
    feedback = review(hasty, marked, *LISTS)
    assert feedback.cause == "wrong_condition"
    assert "`x not in r` was True" in feedback.explanation
    assert "needed" not in feedback.explanation + feedback.hints[0]
    assert "`x not in r` needed to be False" in feedback.hints[1]
    assert "a count of how often" in feedback.hints[2]
    assert "count" not in said(feedback).replace(feedback.hints[2], "")


def test_a_crash_that_shows_at_another_line_keeps_its_own_hints(hasty):
    marked = (
        "def f(xs):\n  r = []\n  for i in «range(len(xs))|xs»:\n    r.append(xs[i] + xs[i] * i)\n  return r"
    )
    feedback = review(hasty, marked, *LISTS)
    assert (feedback.cause, feedback.line, feedback.proven) == ("item_as_index", 3, True)
    assert "Its first line uses one way, and line 4 the other" in feedback.hints[1]


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("xs.sort()\n  xs.append(0)\n«  return xs|»", "does not have anywhere"),
        ("if xs:\n    return 1\n«  return 0|»", "The only `return` with a value is on line 3"),
        ("for x in xs:\n    if x > 6: return 1\n    if x < 2: return 2\n«  return 0|»", "on lines 3 and 4"),
    ],
)
def test_a_missing_return_is_told_by_the_returns_that_are_there(hasty, body, told):
    feedback = review(hasty, f"def f(xs):\n  {body}", *LISTS)
    assert feedback.cause == "missing_return"
    assert told in feedback.hints[1]


@pytest.mark.parametrize(
    ("parameters", "call", "told"),
    [
        ("«a|a, b»", "f(1)", "drop each"),
        ("«a, b|a»", "f(1, 2)", "add a parameter"),
        ("a, «b|c»", "f(1, b=2)", "rename"),
    ],
)
def test_parameters_that_do_not_fit_are_told_by_which_side_has_more(hasty, parameters, call, told):
    feedback = review(hasty, f"def f({parameters}):\n  return a + 1", call)
    assert feedback.cause == "wrong_parameters"
    assert told in feedback.hints[2]


def test_a_starter_that_is_defined_again_is_not_called_unwritten(hasty):
    feedback = review(hasty, "def f(xs):\n  pass\ndef f(xs):\n  return len(xs)« + 1|»", *LISTS)
    assert feedback.cause == "off_by_one"
    assert "not written" not in said(feedback)
