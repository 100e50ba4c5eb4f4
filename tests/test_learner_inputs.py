"""Input that trips up other graders: unusual encodings, pasted text, and files that are not programs."""

import codecs
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor import Exercise

SOURCE = "# café\nwords = '''déjà\nvu – €5'''\nprint(words)\nprint(len(words) / 0)\n"  # noqa: RUF001
BODY = SOURCE.partition("\n")[2]

SAVED = {
    "BOM": SOURCE.encode("utf-8-sig"),
    "CRLF": SOURCE.replace("\n", "\r\n").encode(),
    "CR": SOURCE.replace("\n", "\r").encode(),
    "declared": f"# coding: mac-roman\n{BODY}".encode("mac-roman"),
    "declared, with CR": f"# coding: cp1252\n{BODY}".replace("\n", "\r").encode("cp1252"),
}
UNDECODABLE = {
    "UTF-16": SOURCE.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 in Russian": "print('Привет, мир, привет')".encode("utf-16"),
    "UTF-16 with no mark": "print(1)".encode("utf-16-le"),
    "UTF-32": SOURCE.encode("utf-32"),
    "Windows-1251": "print('Привет')".encode("cp1251"),
    "Windows-1252": SOURCE.encode("cp1252"),
    "declared UTF-8, saved Windows-1252": f"# coding: utf-8\n{BODY}".encode("cp1252"),
    "a mark against its declaration": codecs.BOM_UTF8 + b"# coding: latin-1\n",
    "a comment that Python takes for a declaration": b"# decoding: exercise 3\n",
    **{name: f"# coding: {name}\n#-a".encode() for name in ("punycode", "idna", "utf-7", "zlib", "utf-16")},
}


def seen(result):
    return result.status, result.stdout, result.stderr, result.error


@pytest.mark.parametrize("how", SAVED)
def test_a_file_gives_the_same_result_however_it_was_saved(runner, tmp_path, how):
    clean = runner.run(SOURCE)
    assert (clean.stdout, clean.error.line) == ("déjà\nvu – €5\n", 5)  # noqa: RUF001
    (tmp_path / "main.py").write_bytes(SAVED[how])
    assert seen(runner.run(tmp_path / "main.py")) == seen(clean)
    assert runner.run({"main.py": "import other", "other.py": SAVED[how]}).stdout == clean.stdout


def test_text_with_a_bom_and_crlf_is_the_same_too(runner):
    assert seen(runner.run("\ufeff" + SOURCE.replace("\n", "\r\n"))) == seen(runner.run(SOURCE))
    assert runner.run("print(repr(input()))", stdin="Ada\r\n").stdout == "'Ada'\n"


@pytest.mark.parametrize("how", UNDECODABLE)
def test_no_encoding_is_guessed(tutor, how):
    review = tutor.review({"main.py": UNDECODABLE[how]})
    assert (review.result.status, review.result.stdout) == ("error", "")
    assert (review.feedback.cause, "Save it as UTF-8" in review.result.stderr) == ("source_encoding", True)


def test_source_that_cannot_be_decoded_fails_no_test(runner):
    tests = runner.check(Exercise.load("hello"), {"hello.py": UNDECODABLE["UTF-16"]}).test_results
    assert (tests.passed, tests.failed, tests.is_undecided) == (0, 0, True)


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "Привет"), ("shift_jis", "表示")])
def test_a_declared_encoding_is_used(runner, encoding, word):
    source = f"#!/usr/bin/python\n# -*- coding: {encoding} -*-\nprint('{word}')"
    assert runner.run({"main.py": source.encode(encoding)}).stdout == f"{word}\n"


def test_a_declared_encoding_cannot_hide_code_from_the_checks(runner):
    assert runner.run("# coding: utf-7\n# +AAo-print('hidden')\nprint('seen')").stdout == "seen\n"
    # In HZ, a tilde at the end of a line joins it to the next.
    assert runner.run({"main.py": b"# coding: hz\nimport sub~\nprocess"}).status == "blocked"


@pytest.mark.parametrize(
    ("code", "cause", "words"),
    [
        ("print(\u201chi\u201d)", "curly_quotes", "curly quotes"),
        ("print(\u2018hi\u2019)", "curly_quotes", "curly quotes"),
        (">>> x = 1\n>>> print(x)\n1", "pasted_prompt", ">>>"),
        ("name = input('Name? ')", "no_input_left", "more input than there was"),
        (
            "while True:\n try: n = int(input()); break\n except: print('again')",
            "no_input_left",
            "more input",
        ),
        (
            "import time\nwhile True:\n try: input(); break\n except: time.sleep(1)",
            "no_input_left",
            "`except`",
        ),
        ("def ask():\n try: return input()\n except: return ask()\nask()", "no_input_left", "more input"),
        ("def f(n):\n    return n * f(n - 1)\nf(3)", "endless_recursion", "base case"),
        (
            "import sys; sys.setrecursionlimit(10**6)\ndef f(n): return f(n - 1)\nf(3)",
            "endless_recursion",
            "base case",
        ),
        (
            "import sys; sys.setrecursionlimit(10**6)\ndef f(text): return f(text + 'x')\nf('')",
            "endless_recursion",
            "base case",
        ),
        (
            "import functools, sys; sys.setrecursionlimit(10**6)\n@functools.cache\ndef f(n): return f(n - 1)\nf(3)",
            "endless_recursion",
            "base case",
        ),
    ],
)
def test_is_an_error_that_feedback_names(tutor, code, cause, words):
    review = tutor.review(code)
    assert (review.result.status, review.feedback.cause) == ("error", cause)
    assert words in review.feedback.headline + review.feedback.explanation


def test_a_caught_eof_error_stays_legal(runner):
    code = "for _ in range(3):\n try: name = input()\n except EOFError: name = 'world'\nprint('hello', name)"
    assert seen(runner.run(code)) == ("passed", "hello world\n", "", None)


def test_a_menu_that_clears_the_screen_runs(runner):
    result = runner.run(
        'import os, time\nos.system("cls" if os.name == "nt" else "clear")\ntime.sleep(1)\nprint(1)'
    )
    assert (result.status, result.stdout) == ("passed", "1\n")
    assert [event.type for event in result.safety_events] == ["risky_import", "blocked_call"]
    assert result.duration_ms >= 1000


def test_bytes_that_are_not_text_become_a_replacement_character(runner):
    result = runner.run("import sys; sys.stdout.buffer.write(b'a\\xffb\\xe2\\x82')")
    assert (result.status, result.stdout) == ("passed", "a\ufffdb\ufffd")


@pytest.mark.parametrize(
    ("code", "status", "stdout"),
    [
        ("import random\nprint(random.randint(1, 6))", "error", ""),
        ("from random import randint\nprint(randint(1, 6))", "error", ""),
        ("import random\nprint('hello')", "passed", "hello\nhello\n"),
    ],
)
def test_a_file_called_random_hides_the_module(tutor, code, status, stdout):
    review = tutor.review({"random.py": code})
    assert (review.result.status, review.result.stdout) == (status, stdout)
    assert review.feedback.cause == "name_clash"
    assert "random.py" in review.feedback.headline


def test_output_before_an_endless_loop_is_kept(tight):
    result = tight.run("print('start')\nwhile True: pass")
    assert (result.status, result.stdout) == ("timeout", "start\n")


def test_fifty_thousand_short_prints_are_all_kept(runner):
    result = runner.run("for n in range(50_000): print(n)")
    assert (result.status, result.stdout) == ("passed", "".join(f"{n}\n" for n in range(50_000)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "x = 1\nwhile True: print('x')",
        "items = [1]\nwhile True: items.append(len(items))",
        "items = [1]\nfor item in items: items.append(item)",
    ],
)
def test_a_loop_without_end_is_stopped_and_named(tutor, code):
    review = tutor.review(code)
    assert review.result.status in ("error", "timeout")
    assert "loop on line 2" in review.feedback.explanation


def a_zip():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "print(1)")
    return data.getvalue()


DEEP = {
    "brackets": "x = " + "(" * 100_000 + ")" * 100_000,
    "minus signs": "x = " + "-" * 500_000 + "1",
    "sums": "x = " + "1+" * 400_000 + "1",
    "attributes": "x = a" + ".b" * 400_000,
    "calls": "f" + "()" * 400_000,
    "lambdas": "x = " + "lambda: " * 100_000 + "1",
    "branches": "if a: pass\n" + "elif a: pass\n" * 50_000,
    "blocks": "".join(" " * depth + "if a:\n" for depth in range(500)) + " " * 500 + "pass",
    "a mistake inside brackets": "x = " + "{(" * 90 + "a b" + ")}" * 90,
}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(a_zip(), "source_binary", id="zip"),
        pytest.param(bytes(range(256)) * 10, "source_binary", id="bytes"),
        pytest.param(bytes(range(1, 256)) * 10, "source_binary", id="bytes with no zero"),
        pytest.param("print(1)\0", "source_binary", id="a zero"),
        pytest.param("print('\ud800')", "source_binary", id="half a character"),
        pytest.param("x = 1\n" * 170_000, "source_too_large", id="over 1 MB"),
        pytest.param(b"#" * 30_000_000, "source_too_large", id="30 MB"),
        pytest.param("{\\rtf1\\ansi print(1)}", "rich_text", id="rich text"),
        *(pytest.param(code, None, id=name) for name, code in DEEP.items()),
    ],
)
def test_what_is_no_program_gets_a_clear_answer(tutor, content, cause):
    review = tutor.review({"main.py": content})
    assert (review.result.status, review.result.return_code) == ("error", 1)
    assert review.result.error.type in ("SyntaxError", "IndentationError")
    assert review.feedback.cause in (
        [cause] if cause else ["source_too_deep", "syntax_error", "missing_comma"]
    )
    assert len(review.result.stderr) < 600_000


def test_a_large_real_program_still_runs(runner):
    assert (
        runner.run("words = [\n" + "    'a word of some length',\n" * 34_000 + "]\nprint(len(words))").stdout
        == "34000\n"
    )


@given(st.one_of(st.binary(), st.text(), st.text("([{}])'\"\\\n\t #:=,.*@fx1")))
def test_any_source_at_all_gets_a_review(tutor, content):
    review = tutor.review({"main.py": content})
    assert review.to_dict()["result"]["status"] in ("passed", "error")
    assert review.feedback.headline
