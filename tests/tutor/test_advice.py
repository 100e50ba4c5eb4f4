"""A blocked program, or one that lacks a resource, is told a way forward, with three hints and a question."""

import pytest

from sandtutor import Tutor
from tests.support.ladder import assert_climbs


def check_help(feedback):
    assert_climbs(feedback)
    assert "{" not in " ".join((*feedback.hints, feedback.question))


@pytest.mark.parametrize(
    ("code", "why", "instead"),
    [
        ('import os\nos.system("pause")', "other programs", "`input()`"),
        ('import os\npause = 1\nos.system("whoami")', "other programs", "`open()`"),
        ('import os\nos.system("pip install x")', "other programs", "from a terminal"),
        ('import subprocess\nsubprocess.run(["python", "b.py"])', "other programs", "`import` it"),
        ("import webbrowser", "other programs", "print its address"),
        ("import multiprocessing", "more processes", "`threading`"),
        ("import requests", "network", "Save the page"),
        ("import requests\nreply = requests.get(url)\nreply.json()", "network", "`json.load()`"),
        ("import socket", "network", "--include"),
        ("import ctypes", "below Python", "`bytearray`"),
        ('import os\nos.remove("old.txt")', "change files", "fresh folder"),
        ('import os\nos.remove("/home/ada/old.txt")', "outside", "fresh folder"),
        ('import os\nos.path.exists("a.txt")', "change files", "FileNotFoundError"),
        ("import os\n[1].remove(1)", "change files", "A plain `open()`"),
        ('open("C:/Users/ada/a.txt")', "outside", "--include"),
        ('open("/Users/ada/a.txt", "w")', "outside", "--out"),
        ("import signal", "operating system", "`time`"),
        ("age = eval(input())", "text as code", "what was typed"),
        ('exec("a = 1")', "text as code", "dictionary"),
        ("while True: pass", "nothing ends it", "condition"),
        ("import math", "ruled out", "teacher"),
    ],
)
def test_a_block_gives_why_and_a_way_to_the_same_end(strict, code, why, instead):
    review = strict.review(code)
    assert review.result.status == "blocked"
    assert why in review.feedback.explanation
    assert instead in review.feedback.explanation
    check_help(review.feedback)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("input()", "no_input_left"),
        ("while True:\n try: input(); break\n except: pass", "no_input_left"),
        ({"main.py": "import random\nrandom.seed()", "random.py": ""}, "name_clash"),
        ("import tkinter", "no_window"),
        ("open('/' + 'nowhere/a', 'w')", "file_denied"),
        ("import socket\nsocket.socket()", "network_denied"),
        ("import os\nos.system('pause')", "process_denied"),
        ("open('marks.csv')", "missing_file"),
        ("import helpr", "missing_module"),
    ],
)
def test_a_missing_resource_has_hints_and_a_question(tight, code, cause):
    feedback = Tutor(tight).review(code).feedback
    assert feedback.cause == cause
    check_help(feedback)


def test_a_file_left_out_has_hints_and_a_question(tutor, tmp_path):
    (tmp_path / "a.py").write_text("open('marks.csv')")
    (tmp_path / "marks.csv").write_text("1")
    feedback = tutor.review(tmp_path / "a.py").feedback
    assert feedback.cause == "file_left_out"
    check_help(feedback)
