"""The static checks find what they should, and leave honest code alone."""

import pytest
from msgspec.structs import asdict

from sandtutor import Policy, Runner
from sandtutor.guest.screening import Screening
from sandtutor.submission import submit

DANGEROUS = [
    ("import subprocess", "blocked_import", "subprocess"),
    ("import socket as s", "blocked_import", "socket"),
    ("from ctypes import CDLL", "blocked_import", "ctypes"),
    ("import math, multiprocessing.pool", "blocked_import", "multiprocessing.pool"),
    ("from urllib import request", "blocked_import", "urllib.request"),
    ("def f():\n    import _socket", "blocked_import", "_socket"),
    ("__import__('subprocess')", "blocked_import", "subprocess"),
    ("from importlib import import_module as load\nload(name='socket')", "blocked_import", "socket"),
    ("import os\nos.system('ls')", "blocked_call", "os.system"),
    ("import os\nos.system(input())", "blocked_call", "os.system"),
    ("import os\nos.system('clear; ls')", "blocked_call", "os.system"),
    ("import os\nos.system('cls' if x else 'ls')", "blocked_call", "os.system"),
    ("import os as o\no.fork()", "blocked_call", "os.fork"),
    ("import os.path\nos.popen('ls')", "blocked_call", "os.popen"),
    ("from os import system as go\ngo('ls')", "blocked_call", "os.system"),
    ("from os import *\nexecv('a', [])", "blocked_call", "os.execv"),
    ("import os\na = os\nb = a.system\nb('ls')", "blocked_call", "os.system"),
    ("import os\nlist(map(os.system, ['ls']))", "blocked_call", "os.system"),
    ("import os\ngetattr(os, 'system')('ls')", "blocked_call", "os.system"),
    ("__import__('os').system('ls')", "blocked_call", "os.system"),
    ("import posix\nposix.fork()", "blocked_call", "os.fork"),
    (
        "from concurrent.futures import ProcessPoolExecutor as P\nP()",
        "blocked_call",
        "concurrent.futures.ProcessPoolExecutor",
    ),
    ("open('/Users/ada/notes.txt')", "outside_path", "/Users/ada/notes.txt"),
    (r"open(r'C:\Users\ada\notes.txt')", "outside_path", r"C:\Users\ada\notes.txt"),
    ("open(file='c:/notes.txt')", "outside_path", "c:/notes.txt"),
    (r"open(r'\\server\share')", "outside_path", r"\\server\share"),
    ("open('~/notes.txt')", "outside_path", "~/notes.txt"),
    ("open('data/../../notes.txt')", "outside_path", "data/../../notes.txt"),
    (r"open('..\\notes.txt')", "outside_path", r"..\notes.txt"),
    ("open(b'/etc/passwd')", "outside_path", "/etc/passwd"),
    ("PATH = '/etc/passwd'\nopen(PATH)", "outside_path", "/etc/passwd"),
    ("open(f'/home/{name}')", "outside_path", "/home/"),
    ("from pathlib import Path\n(Path('/etc') / 'passwd').read_text()", "outside_path", "/etc"),
    ("import shutil\nshutil.copy('a', '/tmp/a')", "outside_path", "/tmp/a"),
    ("import pandas as pd\npd.read_csv('/data.csv')", "outside_path", "/data.csv"),
]
RISKY = [
    ("import os", "blocked_import", "os"),
    ("from pathlib import Path", "blocked_import", "pathlib"),
    ("import shutil", "blocked_import", "shutil"),
    ("__import__('os')", "blocked_import", "os"),
    ("eval('1')", "dynamic_code", "eval"),
    ("run = exec\nrun('1')", "dynamic_code", "exec"),
    ("list(map(eval, lines))", "dynamic_code", "eval"),
    ("import builtins\nbuiltins.eval('1')", "dynamic_code", "eval"),
    ("__import__(input())", "dynamic_code", "__import__"),
    ("def f(eval): pass\neval('1')", "dynamic_code", "eval"),
    ("class Tree:\n    def eval(self): return eval('1')", "dynamic_code", "eval"),
    ("try:\n    while True: pass\nexcept EOFError: pass", "endless_loop", "while True"),
    ("import os\nos.system(['clear', 'cls||clear'][x])", "blocked_call", "os.system"),
    ("while True: pass", "endless_loop", "while True"),
    ("while 1:\n    for x in y: break", "endless_loop", "while True"),
    ("while True:\n    def f(): return 1", "endless_loop", "while True"),
    ("import os\nos.system('cls')", "blocked_call", "os.system"),
    ("import os\nos.system('cls' if os.name == 'nt' else 'clear')", "blocked_call", "os.system"),
    ("from os import system\nc = 'clear'\nif x: c = 'CLS'\nsystem(c)", "blocked_call", "os.system"),
]
HONEST = [
    "def eval(tree): return 1\neval(2)",
    "def f(eval, open): return eval('1'), open('/etc')",
    "from calculator import eval\neval('1')",
    "tree.eval(); db.exec('x'); shop.system('ls'); door.open('/')",
    "import ast\nast.literal_eval('1')",
    "print('import subprocess; os.system(\"ls\")')  # eval(x)",
    "socket = 'wall'; subprocess = 2; system = print\nsystem(socket)",
    "open('notes.txt'); open('data/../notes.txt'); open('./a..b'); open('~draft.txt')",
    "'/a/b'.split('/'); '/a'.replace('/', '-')",
    "from urllib.parse import urlparse\nfrom http import HTTPStatus\nimport concurrent.futures, threading",
    "from . import socket",
    "while True:\n    if x: break",
    "while True:\n    for x in y: pass\n    else: break",
    "def f():\n    while True: return 1",
    "def f():\n    while True: yield 1",
    "while True: exit()",
    "import sys as s\nwhile True: s.exit(0)",
    "while True: raise SystemExit",
    "def leave(): quit()\ndef menu(): leave()\nwhile True: menu()",
    "try:\n    while True: input()\nexcept EOFError: pass",
    "try:\n    with f:\n        while True: input()\nexcept EOFError: pass",
    "with suppress(EOFError):\n    while True: input()",
    "def main():\n    while True: input()\ntry: main()\nexcept EOFError: pass",
    "def leave(): exit()\nwhile True: {'q': leave}[input()]()",
    "while x: pass",
    "a = b; b = a; a.b()",
]


def findings(code, **policy):
    """The checks alone, on the tests' own programs, which must not run."""
    sources = submit(code).sources
    screening = Screening(list(sources), asdict(Policy(**policy)))
    for file, source in sources.items():
        screening.add(file, source.encode())
    blocking, warnings = (screening.report[part] for part in ("blocking", "warnings"))
    assert all(found[0] != "risky_import" for found in blocking)
    assert all(found[0] != "blocked_import" for found in warnings)
    return [
        {(kind.replace("risky", "blocked"), detail) for kind, detail, *_ in part}
        for part in (blocking, warnings)
    ]


@pytest.mark.parametrize(("code", "kind", "detail"), DANGEROUS)
def test_blocks_unless_told_only_to_warn(code, kind, detail):
    assert findings(code)[0] == {(kind, detail)}
    assert (kind, detail) in findings(code, checks="strict")[0]
    blocking, warnings = findings(code, checks="warn")
    assert not blocking
    assert (kind, detail) in warnings


@pytest.mark.parametrize(("code", "kind", "detail"), RISKY)
def test_warns_and_blocks_only_under_strict(code, kind, detail):
    blocking, warnings = findings(code)
    assert not blocking
    assert (kind, detail) in warnings
    assert (kind, detail) in findings(code, checks="strict")[0]


@pytest.mark.parametrize("code", HONEST)
def test_leaves_honest_code_alone(code):
    assert findings(code, checks="strict") == [set(), set()]


def test_a_path_that_is_only_taken_apart_is_fine():
    assert findings("from pathlib import Path\nprint(Path('/home/a.txt').suffix)")[0] == set()


def test_the_learners_own_module_is_not_the_standard_one():
    assert findings({"main.py": "import socket", "socket.py": ""}) == [set(), set()]
    assert findings({"main.py": "import socket", "socket/other.py": ""})[0] == {("blocked_import", "socket")}


def test_the_operator_can_allow_and_deny_imports():
    assert findings("import socket, os.path", checks="strict", allow_imports=["socket", "os"]) == [
        set(),
        set(),
    ]
    assert findings("import os; os.fork()", allow_imports=["os"])[0] == {("blocked_call", "os.fork")}
    for checks in ("standard", "warn"):
        denied = findings("from math import pi; import mathematics", checks=checks, deny_imports=["math"])
        assert denied[0] == {("blocked_import", "math")}
    assert findings("from os import path", deny_imports=["os"], allow_imports=["os.path"]) == [set(), set()]


def test_a_blocked_program_does_not_run(runner):
    result = runner.run("print('ran')\nimport os\nimport subprocess").to_dict()
    assert (result["status"], result["stdout"], result["return_code"], result["error"]) == (
        "blocked",
        "",
        126,
        None,
    )
    assert result["safety_events"] == [
        {"type": "blocked_import", "detail": "subprocess", "line": 3},
        {"type": "risky_import", "detail": "os", "line": 2},
    ]


def test_every_submitted_file_is_screened(runner):
    (event,) = runner.run({"main.py": "import other", "other.py": "\nimport ctypes"}).safety_events
    assert event.to_dict() == {"type": "blocked_import", "detail": "ctypes", "line": 2, "file": "other.py"}


def test_allowing_an_import_does_not_open_the_sandbox():
    with Runner(Policy(allow_imports=["socket"])) as runner:
        result = runner.run("import socket\nsocket.socket()")
    assert (result.status, result.error.type) == ("error", "PermissionError")
    assert [(event.type, event.line) for event in result.safety_events] == [("network_denied", 2)]


def test_findings_are_bounded(runner):
    assert len(runner.run("import subprocess\n" * 5000).safety_events) == 50


def test_dots_are_no_way_out_after_a_change_of_folder():
    assert findings("import os; os.chdir('d'); open('../a'); os.chdir('..')")[0] == set()
    assert findings("import os; os.chdir('..')")[0] == {("outside_path", "..")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        f"from {'a' * 100_000} import " + "b," * 200_000 + "b",
        f"from {'a.' * 2000}a import " + "b," * 2000 + "b",
    ],
    ids=["a long name", "many dots"],
)
def test_source_that_is_costly_to_screen_costs_the_cell_and_not_the_host(runner, monkeypatch, code):
    monkeypatch.delattr(Screening, "add")
    # The import is screened and never run: Python 3.15 itself takes seconds over so many dots.
    assert runner.run(f"1 / 0\n{code}").status == "error"
