"""Advice fits its reader: someone at a terminal, on a page, or with a feedback file."""

import ast
import re
from pathlib import Path

import pytest

from sandtutor import Policy, Runner, Tutor
from sandtutor.tutor import causes
from sandtutor.tutor.causes import audiences

FLAG = re.compile(r"(?<![\w<!-])--[a-z]{2}")
FOR_A_TERMINAL = re.compile(rf"{FLAG.pattern}|terminal|\bpip\b|{{flag")
ADD_IT = ("add it with --include", "add it to your program's files", "whether the exercise takes it")
RAISE_IT = ("whoever started sandtutor can raise the limit", "ask your teacher about the limit")

# name: (a program, and words of its feedback for a terminal, a page and a file)
PROGRAMS = {
    "network": ("import socket", *ADD_IT),
    "json": ("import requests\nrequests.get(url).json()", *ADD_IT),
    "web page": ("import requests", "that file with --include", "that file to your", "takes that file"),
    "read outside": ('open("/home/ada/a.txt")', *ADD_IT),
    "denied": ("open('/' + 'nowhere/a', 'w')", "add --out FOLDER.", "download it.", "folder."),
    "write outside": ('open("/home/ada/a.txt", "w")', "add --out FOLDER.", "download it.", "folder."),
    "chdir": ('import os\nos.chdir("/home/ada")', "--include", "Add the files", "the exercise's files"),
    "pip": ('import os\nos.system("pip install x")', "from a terminal", "Whoever set up", "Ask your teacher"),
    "missing file": ("open('marks.csv')", *ADD_IT),
    "missing module": ("import helpr", *ADD_IT[:2], "hand it in beside your program"),
    "no input": ("input()", "or use --stdin.", "before the input ends.", "a line for each question."),
    "too large": ("#" * 1_100_000, "add that with --include", "add that to your", "takes that"),
    "output": ("print('x' * 10**6)", "raise --output-kb", *RAISE_IT),
    "memory": ("x = [0] * 10**9", "raise --memory-mb", *RAISE_IT),
}


@pytest.fixture(scope="module")
def tutor():
    with Runner(Policy(output_kb=8, memory_mb=64)) as runner:
        yield Tutor(runner)


def all_text(feedback):
    return " ".join([feedback.headline, feedback.explanation, *feedback.hints, feedback.question])


def check_each_audience(tutor, code, expected):
    for audience, words in zip(("terminal", "page", "file"), expected, strict=True):
        said = all_text(tutor.review(code, audience=audience).feedback)
        assert words in said
        assert "{" not in said
        assert audience == "terminal" or not FLAG.search(said)


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_reader_is_told_what_they_can_do(tutor, name):
    code, *expected = PROGRAMS[name]
    check_each_audience(tutor, code, expected)


def test_each_reader_is_told_what_to_do_about_a_file_left_out(tutor, tmp_path):
    (tmp_path / "a.py").write_text("open('marks.csv')")
    (tmp_path / "marks.csv").write_text("1")
    expected = ("`--include marks.csv`", "Add it to your program's files", "Ask your teacher")
    check_each_audience(tutor, tmp_path / "a.py", expected)


def test_no_feedback_for_a_page_or_a_file_can_name_a_flag():
    """Flags are only in `audiences`, and there only in the versions for a terminal."""
    advice = audiences.WORDING.tables.values()
    assert len(advice) > 10
    assert not [one for one in advice if FOR_A_TERMINAL.search(one["page"] + " " + one["file"])]

    folder = Path(causes.__file__).parent
    texts = [
        (path.name, path.read_text("utf-8")) for path in folder.rglob("*.toml") if path.stem != "audiences"
    ]
    for path in set(folder.rglob("*.py")) - {Path(audiences.__file__)}:
        constants = (
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Constant)
        )
        texts += [(path.name, node.value) for node in constants if isinstance(node.value, str)]
    assert len(texts) > 500
    assert not [(name, text) for name, text in texts if FLAG.search(text)]
