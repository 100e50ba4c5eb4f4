"""What the sandbox lacks is explained as its limit, and never with advice to install something."""

import importlib.util

import pytest

from sandtutor import Policy, Tutor
from sandtutor.sandbox import libraries
from sandtutor.sandbox.wasm.unsupported import is_unsupported
from sandtutor.tutor.causes import unavailable
from tests.support.exercises import with_cases
from tests.support.ladder import assert_climbs
from tests.support.model_servers import dead_port

# These stand in for the library, on a machine that has it and on one that has not.
ABSENT = "import sys; sys.modules[{!r}] = None\n"
PYGAME = (
    "import sys, types; pygame = sys.modules['pygame'] = types.ModuleType('pygame')\n"
    "pygame.display = types.SimpleNamespace(set_mode=print)\nimport pygame\n"
)


def said(feedback):
    return " ".join([feedback.headline, feedback.explanation, *feedback.hints])


@pytest.mark.parametrize(
    ("module", "code", "cause", "words"),
    [
        ("pygame", "import pygame", "no_window", "needs a window"),
        ("PyQt5", "import sys, PyQt5 as qt", "no_window", "needs a window"),
        ("flask", "from flask import Flask", "no_network", "no browser can connect"),
        ("pymongo", "import pymongo", "no_network", "needs a network"),
        ("winsound", "import winsound", "no_device", "no speaker"),
        ("cv2", "import cv2; cv2.VideoCapture(0)", "no_device", "no camera"),
        ("msvcrt", "import msvcrt", "no_device", "`input()`"),
        ("pyperclip", "import pyperclip", "no_device", "clipboard"),
        ("RPi", "import RPi", "no_device", "a board"),
        ("curses", "import curses", "no_window", "control of the screen"),
        ("dotenv", "from dotenv import load_dotenv", "empty_environment", "`.env`"),
    ],
)
def test_a_missing_library_is_explained_by_what_it_needs(tutor, module, code, cause, words):
    feedback = tutor.review(ABSENT.format(module) + code).feedback
    assert (feedback.cause, feedback.line) == (cause, 2)
    assert words in said(feedback)
    assert "install" not in said(feedback)
    assert_climbs(feedback)


def test_every_need_has_words():
    assert all(f"unavailable.{use.need}" in unavailable.WORDING for use in libraries.USES)


def test_in_a_check_it_is_explained_and_not_scored(tutor):
    exercise = with_cases({"call": "f()", "returns": "1"})
    review = tutor.review("import pgzrun\ndef f(): return 1", exercise=exercise)
    assert (review.feedback.cause, review.result.test_results.failed) == ("no_window", 0)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (PYGAME + "pygame.display.set_mode((9, 9))\nrunning = True\nwhile running: pass", "no_window"),
        (PYGAME + "pygame.display.set_mode((9, 9))\n1 / 0", "division_by_zero"),
        (PYGAME + "while True: pass\npygame.display.set_mode((9, 9))", "endless_loop"),
        (PYGAME + "import pygame.mixr", "missing_module"),
        (ABSENT.format("cv2") + "import cv2\ncv2.imread('a.png')", "missing_module"),
        ({"main.py": "import keyboard", "keyboard.py": "1 / 0"}, "division_by_zero"),
    ],
    ids=["game loop", "own crash", "own loop", "misspelt", "no camera asked for", "own file"],
)
def test_a_library_is_blamed_only_for_what_it_lacks(hasty, code, cause):
    assert hasty.review(code).feedback.cause == cause


@pytest.mark.needs("linux")
def test_an_installed_library_that_fails(tutor):
    assert tutor.review("import curses\ncurses.initscr()").feedback.cause == "no_window"


@pytest.mark.needs("linux")
def test_a_library_with_its_own_error_for_no_network(runner):
    code = "import httpx\nhttpx.Client(verify=False, trust_env=False).get({!r})"
    with dead_port() as url:
        review = Tutor(runner.with_policy(Policy(checks="warn", cpu_seconds=20))).review(code.format(url))
    assert (review.result.error.type, review.feedback.cause) == ("ConnectError", "network_denied")


def test_webassembly_does_not_send_such_a_program_to_another_sandbox(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: True)
    assert [is_unsupported(name) for name in ("pygame", "flask", "cv2")] == [False, False, True]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("print(os.environ['admin'])", 2),
        ("os.environ.pop('admin')", 2),
        ("int(os.getenv('PORT'))", 2),
        ("os.path.join(os.getenv('HOME'), 'a')", 2),
        ("KEY = os.environ.get('KEY')\ndef f():\n    return 'Bearer ' + KEY\nf()", 2),
        ("key = os.getenv('KEY')\nif not key:\n    raise ValueError('no key')", 3),
        ("key = os.getenv('KEY')\nif key is None:\n    print('no key')\n    exit(1)", 3),
        ("if 'KEY' not in os.environ: exit('no key')", 2),
        ("assert os.getenv('KEY')", 2),
    ],
)
def test_an_unset_variable_is_explained_by_the_empty_environment(tutor, code, line):
    feedback = tutor.review(f"import os\n{code}").feedback
    assert (feedback.cause, feedback.line) == ("empty_environment", line)
    assert "the environment starts empty" in feedback.explanation
    assert_climbs(feedback)


@pytest.mark.parametrize(
    "code",
    [
        "environ = {}\nenviron['admin']",
        "int({}.get('PORT'))",
        "key = os.getenv('KEY')\nkey = ''\nif not key:\n    raise ValueError",
        "key = os.getenv('KEY')\nif not key:\n    print('none')\nraise ValueError",
        "if not os.getenv('KEY', ''): exit(1)",
    ],
)
def test_other_failures_are_not_blamed_on_the_environment(tutor, code):
    review = tutor.review(f"import os\n{code}")
    assert (review.result.status, "environment" in said(review.feedback)) == ("error", False)


def test_a_dot_file_cannot_be_included(tutor):
    feedback = tutor.review("open('.env')").feedback
    assert "never enters the sandbox" in feedback.explanation
    assert_climbs(feedback)
