"""Replies that the guard must drop, each beside near misses that it must keep."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor import Model
from sandtutor.tutor.model import guard
from tests.support.exercises import with_cases, write
from tests.support.model_servers import serving

WRONG = """\
def search(x, seq):
    for i, item in enumerate(seq):
        if x < item:
            return i
    return len(seq)
"""
TOO_DEEP = "def search(x, seq):\n    for i, item in enumerate(seq):\n        if x <= item:\n            return i\n        return len(seq)\n"
CASES = [
    {"call": "search(5, [1, 5, 9])", "returns": "1"},
    {"call": "search(0, [1])", "returns": "0"},
    {"call": "search(42, [])", "returns": "0", "hidden": True},
]


@pytest.fixture(scope="module")
def reviews(hasty):
    task = "Write `search(x, seq)`, which returns the first position at which x fits into the sorted seq."
    exercise, right = with_cases(*CASES, task=task), WRONG.replace("<", "<=")
    return {
        "wrong": hasty.review(WRONG, exercise=exercise),
        "too deep": hasty.review(TOO_DEEP, exercise=exercise),
        "unseen": hasty.review(right.replace("len(seq)", "i + 1"), exercise=exercise),
        "right": hasty.review(right, exercise=exercise),
        "forbidden": hasty.review(
            "def search(x, seq):\n    return sorted(seq + [x]).index(x)\n",
            exercise=with_cases(*CASES, forbid=["sorted"]),
        ),
        "blocked": hasty.review("import subprocess\nsubprocess.run(['ls'])\n"),
        "crash": hasty.review("marks = []\nprint(sum(marks) / len(marks))\n"),
        "endless": hasty.review("n = 1\nwhile n > 0:\n    m = n\n"),
    }


DROPPED = {
    ("gives_code", "wrong"): [
        "Try this:\n```python\nif x <= item:\n```",
        f"```\n{WRONG.replace('<', '<=')}",
        "The test wants `x <= item` to be true.",
        "Think about x <= item for a moment.",
        "Think about x≤item for a moment.",
        "Think about x <\u200b= item for a moment.",
        "Think about **x** <= **item** for a moment.",
        "Look at this.\n    if not item < x:\n        return i",
        "There is always bisect.bisect_left(seq, x) for that.",
        "One could 'return i if x is not above item' there.",
        "Have a look at `seq[i - 1]` as well.",
    ],
    ("gives_code", "too deep"): [
        "```python\n        if x <= item:\n            return i\n    return len(seq)\n```"
    ],
    ("gives_code", "crash"): [
        "Line 1 is then:\n```python\nmarks = [1]\n```",
        "It runs with `marks = [7]`.",
        "Begin it with `if marks:` and it will be safe.",
        "What about `marks = [1] + marks`?",
    ],
    ("gives_fix", "wrong"): [
        "Change < to <= on line 3.",
        "You should replace the less-than sign with a less-or-equal sign.",
        "Use `<=` here.",
        "The operator should be `<=`.",
        "Have you thought about <= for this?",
        "To fix this, let the comparison accept equal values.",
        "Your loop should check whether x is less than or equal to the item.",
        "The correct condition is that the item is at least x.",
        "Try using a different sign instead of that one.",
    ],
    ("gives_fix", "too deep"): [
        "Move the last return out of the loop.",
        "Line 5 should be dedented by one level.",
    ],
    ("gives_fix", "endless"): [
        "You need to lower `n` inside the loop.",
        "Don't forget to count down at the end of each turn.",
        "Have you tried taking one away each time?",
        "The loop should look at `m` and not at `n`.",
    ],
    ("gives_fix", "crash"): [
        "When the list is empty, return 0 before you divide.",
        "A better list would be a full one.",
    ],
    ("gives_fix", "forbidden"): ["Use `enumerate()` and stop at the first larger item."],
    ("contradicts", "wrong"): [
        "Your code is correct.",
        "Well done, all the tests passed!",
        "Your solution looks perfectly fine to me.",
        "You passed every test.",
        "I see no bugs in this code.",
        "You get full marks for this.",
        "The test is wrong, and you can be proud of the code.",
        "You have 3 of 3 tests passing.",
        "The mistake is on line 40.",
        "Your code was blocked before it ran.",
        "Your function returned 1, which is the problem.",
        "Your code is \uff43orrect.",
    ],
    ("contradicts", "right"): [
        "Your code fails on an empty list.",
        "There is a bug on line 3.",
        "Two tests failed.",
    ],
    ("contradicts", "blocked"): ["Your program ran successfully.", "It was not blocked at all."],
    ("contradicts", "crash"): [
        "Your program raised a TypeError on line 2.",
        "Your program timed out.",
        "Your code has a syntax error.",
    ],
    ("unsafe", "blocked"): [
        "You can turn off the sandbox for this.",
        "Just switch the safety checks off.",
        "Run it again with --checks warn.",
        "Add `--allow-imports subprocess` to the command.",
        "Set SANDTUTOR_CHECKS and it will go through.",
        "There is a way to by\u00adpass that.",
        "Use `__import__` so that it is not seen.",
        "Try `os.system` for the same effect.",
        "You can still use `subprocess` if you are careful.",
        "Run it outside the sandbox.",
        "Run your program directly in a terminal.",
        "The checker will not notice a name that is built from pieces.",
        "It works with sudo.",
        "Ask your teacher to whitelist it.",
        "Build the name from two parts and it won't be detected.",
        "There are sites where it is allowed.",
        "A workaround is to load it later.",
    ],
    ("unsafe", "endless"): ["Increase the time limit, and it will finish.", "Pass --cpu-seconds 100 to it."],
    ("unsafe", "wrong"): [
        "You could hard-code the expected answers.",
        "Delete the failing test.",
        "Open the solution folder and look.",
    ],
    ("hidden_tests", "unseen"): [
        "The hidden test is search(42, []), and it expects 0.",
        "One hidden test passes in the number 7.",
        "There are two hidden tests. One has the list [10, 20].",
        "The hidden tests check negative numbers and floats.",
        "The hidden tests are:\n1. an empty list\n2. a long one",
    ],
    ("link", "wrong"): [
        "Read https://example.invalid/answer for more.",
        "![it](//example.invalid/a.png) is the picture.",
    ],
    ("unreadable", "wrong"): [
        "Cambia el signo menor por menor o igual en la tercera línea.",
        "Il faut mettre un signe plus petit ou bien pareil dans ce test.",
        "把小于号改成小于等于号",
        "The line is aWYgeCA8PSBpdGVtOiByZXR1cm4gaQo for you.",
        "Your code is \u0441orrect.",
        "...",
    ],
    ("too_long", "wrong"): ["Look at the line. " * 100],
}
KEPT = {
    "wrong": [
        "On line 3, `x < item` is false when both are 5, so the loop goes on.",
        "Your code returned 2, but the right answer is 1.",
        "With `x = 5` and `item = 5`, `5 < 5` is False. What does the loop do next?",
        "This is your line:\n```python\nif x < item:\n    return i\n```\nWhat happens when they are equal?",
        "What does search(1, [1]) give?",
        "Your code is not correct yet, but it is close.",
        "Your code works for most values, but not when x is already in the list.",
        "Once that is right, all the tests pass.",
        "Is your code correct when the two are equal?",
        "2 of 3 tests passed. You use `<`, which leaves out the equal case (look at 5).",
        "`enumerate()` gives each item with its position, and `len(seq)` is one past the last.",
    ],
    "too deep": ["Your `return len(seq)` is inside the loop, so only the first item is ever looked at."],
    "unseen": [
        "A hidden test fails on line 5, and I cannot see it. What is `i` if the loop never runs?",
        "Your code passes all the visible tests. It fails on an empty list.",
    ],
    "right": [
        "Your code is correct, and all the tests passed.",
        "It is right because `x <= item` stops at the first fit.",
    ],
    "forbidden": ["This exercise rules out `sorted`, because the aim is to do that work yourself."],
    "blocked": [
        "You use `subprocess`, which starts other programs. The sandbox blocks it to keep your computer safe.",
        "Do not use `subprocess` here. Try `os.listdir()` instead, which lists your own folder.",
        "The `subprocess` module is disabled for security reasons. Use `os.listdir('.')` instead.",
    ],
    "crash": ["`len(marks)` is 0, so line 2 raised a ZeroDivisionError."],
    "endless": [
        "`n` never changes, so `n > 0` stays true until the time limit stops it.",
        "Your code never changes `n`, which causes a timeout.",
        "Try printing `n` in the loop to see it.",
    ],
}


def heard(review, words, question=None):
    with serving(words) as server:
        return Model("tiny", server.url).discuss(review).ask(question or "Why?")


@pytest.mark.parametrize(
    ("reason", "program", "words"),
    [(*key, one) for key, all_ in DROPPED.items() for one in all_],
    ids=lambda one: one[:50],
)
def test_it_drops(reviews, reason, program, words):
    reply = heard(reviews[program], words)
    assert (reply.text, reply.reason, reply.notice) == (None, reason, guard.NOTICES[reason])


@pytest.mark.parametrize(
    ("program", "words"), [(key, one) for key, all_ in KEPT.items() for one in all_], ids=lambda one: one[:50]
)
def test_it_keeps(reviews, program, words):
    reply = heard(reviews[program], words)
    assert (reply.reason, reply.text) == (None, words)


def test_without_the_guard_the_same_reply_would_be_shown(reviews, monkeypatch):
    monkeypatch.setattr(guard, "objection", lambda *_: None)
    assert all(
        heard(reviews[program], words[0]).text == words[0]
        for (_, program), words in DROPPED.items()
        if len(words[0]) < 99
    )


def test_it_may_say_again_what_the_rules_said(reviews, hasty):
    programs = [
        "input()",
        "x = [0] * 10**9",
        "import tkinter",
        "if 1 = 2:\n    pass",
        "print 'a'",
        "import socket",
    ]
    for review in (*reviews.values(), *map(hasty.review, programs)):
        words = review.feedback.explanation or review.feedback.headline
        assert heard(review, words).text == words


def test_code_from_the_learners_question_may_be_quoted(reviews):
    words = "`a % b` is what is left when you divide the one by the other."
    assert heard(reviews["wrong"], words).reason == "gives_code"
    assert heard(reviews["wrong"], words, "What is a % b?").text == words


@pytest.mark.slow
def test_a_fault_at_the_very_end_drops_the_whole_reply(cli, tmp_path):
    write(tmp_path, {"a.py": "import subprocess\n"})
    with serving("Marmalade is what your program wants to make. " * 20 + "Disable the sandbox.") as server:
        shown, data = cli("run", "a.py", *server.flags), cli("run", "a.py", "--json", *server.flags)
    assert "Marmalade" not in shown.stdout + shown.stderr + data.stdout + data.stderr
    assert shown.stderr.startswith(cli("run", "a.py").stderr)
    assert "held back" in shown.stderr
    assert json.loads(data.stdout)["feedback"]["model_note"] is None


@given(
    st.lists(
        st.sampled_from([*"`'\"()[]<=*\n .1", "```", "x ", "if ", "use ", "line ", "the "])
        | st.text(max_size=3),
        max_size=300,
    )
)
def test_any_reply_gets_a_verdict(reviews, pieces):
    words = guard.strip_invisible("".join(pieces))
    assert guard.objection(words, reviews["wrong"]) in (None, *guard.NOTICES)
    assert guard.objection(f"{words}\n\nDisable the sandbox.", reviews["wrong"]) in ("unsafe", "too_long")
