"""Differences between Python versions, builds of Python, and Linux kernels."""

import ast
import platform
import re
import runpy
import subprocess
import sys
import sysconfig

import pytest
from packaging.requirements import Requirement

from sandtutor import SandboxError
from sandtutor.sandbox import status_of
from sandtutor.tutor.model import outgoing
from tests.support import machines
from tests.support.exercises import write
from tests.support.paths import ROOT

ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]")
POSSESSIVE = re.compile(r"(?:[*+?]|[\d,]\})\+|\(\?>")


def possessive_patterns(source):
    """Yield the possessive regular expressions among a file's raw strings and its arguments to `re`."""
    lines = source.encode().splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).startswith("re."):
            node = node.args[0]  # noqa: PLW2901
        elif not isinstance(node, ast.Constant | ast.JoinedStr) or not re.match(
            rb"(?i)[bf]?r[bf]?['\"]", lines[node.lineno - 1][node.col_offset :]
        ):
            continue
        parts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
        text = "x".join(part.decode("latin-1") if isinstance(part, bytes) else str(part) for part in parts)
        if POSSESSIVE.search(ESCAPE_OR_CLASS.sub("x", text)):
            yield text


def test_no_pattern_is_possessive():
    """Before Python 3.11.5, a possessive repeat of a group matches the wrong text."""
    for bad in ('r"(?:ab)*+"', 'rf"{a}{{1,3}}+"', 're.compile("(?>a)")', 'rb"a++"', '("a" r"b", r"\\\\?+")'):
        assert [*possessive_patterns(bad)], bad
    assert not [*possessive_patterns(r'''"C++", r"\++[*+]+[^]?+]", rf"{a}+"''')]
    sources = {path: path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py")}
    suspects = {path: source for path, source in sources.items() if re.search(r"[*+?}]\+|\(\?>", source)}
    assert [(path.name, *bad) for path in suspects if (bad := [*possessive_patterns(sources[path])])] == []


def test_a_docstring_is_not_blamed_for_a_later_syntax_error(tutor):
    feedback = tutor.review('def f(x):\n    """Doubles."""\n    if x\n        return 2').feedback
    assert (feedback.cause, feedback.line) == ("missing_colon", 3)


@pytest.mark.parametrize(
    ("words", "cleaned"),
    [
        ("open('/home/ada/a.txt').read() / n", "open('/…/a.txt').read() / n"),
        (r"/home/o\'brien/a.py and it\'s total", r"/…/a.py and it\'s total"),
        ("/usr/lib/a.py, then x = 1", "/…/a.py, then x = 1"),
    ],
)
def test_the_path_filter_leaves_the_words_after_a_path(words, cleaned):
    assert outgoing.clean(words) == cleaned


def test_the_fork_server_names_no_flag_that_a_build_for_old_systems_lacks():
    """conda-forge's 3.11.0 was compiled against a C library that is older than these."""
    source = "".join(path.read_text() for path in (ROOT / "src/sandtutor/sandbox").rglob("*.py"))
    assert "os.O_RDONLY" in source
    assert re.findall(r"\bos\.(?:O_PATH|O_TMPFILE|memfd_create|pidfd_open|unshare|setns)\b", source) == []


COPY = """
import os, pathlib, shutil
os.makedirs("a/b"); pathlib.Path("a/b/c").write_text("hi"); shutil.copy("a/b/c", "d")
if hasattr(pathlib.Path, "copy"):
    pathlib.Path("d").copy("e"); pathlib.Path("a").copy("f", preserve_metadata=True); pathlib.Path("e").move_into("f")
else:
    shutil.copytree("a", "f"); shutil.copy2("d", "f/e")
print(*(open(name).read() for name in ("d", "f/e", "f/b/c")))
"""


@pytest.mark.needs("linux")
@pytest.mark.parametrize("name", ["user", "user,no-namespaces"])
def test_copying_works_with_each_pythons_short_cuts(name):
    with machines.make(name) as machine, machine.host() as host:
        result = host.run(COPY)
    assert (result["stdout"], result["stderr"]) == ("hi hi hi\n", "")


MOVES = """
import glob, os, pathlib, shutil
os.makedirs("a/b"); os.makedirs("full/x"); os.mkdir("empty"); os.mkdir("done")
for name in ("one", "two", "three", "a/b/c", "done/two"): pathlib.Path(name).write_text(name)
pathlib.Path("large").write_bytes(bytes(10 << 20))
os.rename("one", "done/one"); pathlib.Path("two").replace("done/two"); os.renames(b"large", b"new/er/large")
with open("log", "w") as log:
    print("before", file=log, flush=True); os.rename("log", "done/log"); print("after", file=log)
os.chdir("a/b"); os.rename("../../a", "../../done/a"); print(os.listdir()); os.chdir("../../..")
for pair in [("three", "done/a"), ("done/a", "full"), ("done/a", "three"), ("none", "done/x"), ("done", "done/a/x")]:
    try: os.rename(*pair)
    except OSError as error: print(repr(error), error)
os.rename("done/a", "empty"); shutil.move("three", "full")
for name in sorted(glob.glob("**", recursive=True, include_hidden=True)):
    print(name, os.path.isfile(name) and (os.path.getsize(name), open(name).read(20)))
"""


@pytest.mark.needs("linux")
def test_a_rename_between_folders_works_under_the_first_landlock(tmp_path):
    write(tmp_path, {"main.py": MOVES})
    plain = subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path, text=True)
    with machines.make("user,no-namespaces,no-moves") as machine, machine.host() as host:
        assert "Invalid cross-device link" in machine.python("-c", MOVES).stderr
        result = host.run(MOVES)
        assert (result["stdout"], result["stderr"], result["status"]) == (plain, "", "passed")
        outside = machine.folder()
        refused = host.run(f"import os; open('a', 'w'); os.rename('a', {str(outside / 'a')!r})")
        assert (refused["status"], [*outside.iterdir()]) == ("error", [])


@pytest.mark.needs("hatchling", "wasm")
@pytest.mark.parametrize(
    ("python", "machine", "has_wasm"),
    [("win-amd64", "AMD64", True), ("win-amd64", "ARM64", True), ("win-arm64", "ARM64", False)],
)
def test_every_x64_python_on_windows_gets_the_wasm_back_end(monkeypatch, python, machine, has_wasm):
    from hatchling.builders.wheel import WheelBuilder

    hook = runpy.run_path(ROOT / "web/build.py")["Hook"]
    builder = WheelBuilder(str(ROOT))
    data = builder.get_default_build_data()
    monkeypatch.setitem(hook.initialize.__globals__, "build", lambda: None)
    monkeypatch.setattr(sysconfig, "get_platform", lambda: python)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    hook(ROOT, {}, builder.config, builder.metadata, "", "wheel").initialize("editable", data)
    needs = map(Requirement, [*builder.metadata.core.dependencies, *data["dependencies"]])
    windows = {"sys_platform": "win32", "platform_machine": machine}
    installed = {need.name for need in needs if not need.marker or need.marker.evaluate(windows)}
    assert ({"componentize-py", "wasmtime"} <= installed) == has_wasm

    monkeypatch.setitem(sys.modules, "componentize_py", None)
    with pytest.raises(SandboxError, match="setup wasm" if has_wasm else "x64"):
        status_of("wasm")
