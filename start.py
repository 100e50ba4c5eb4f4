"""Installs sandtutor into .venv if necessary, then runs it. Needs only Python.

python3 start.py serve                      or any other sandtutor command
python3 start.py test                       the quick run of the tests, which says what it left out
python3 start.py test --all                 every test; --rest for only those that the quick run leaves out
python3 start.py test PATH [PYTEST ARGS]    the tests that you name
python3 start.py lint                       ruff, mypy, import-linter, and the page's checks
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
TYPE_CHECKS = [
    ["mypy", "--platform", name, f"--cache-dir=.mypy_cache/{name}"] for name in ("linux", "darwin", "win32")
]
PAGE_TYPES = ["python", "web/types/generate.py"]  # Writes the server's types for the page's type check.
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], *TYPE_CHECKS, ["lint-imports"], PAGE_TYPES)
REPORT_SCRIPT = "../src/sandtutor/classroom/report/script.js"  # It is used as it is, with no build.
PAGE_LINTERS = (
    ["fmt", "--check", ".", REPORT_SCRIPT],
    ["lint", ".", REPORT_SCRIPT],
    ["check", "--frozen-lockfile", "src/main.ts", "src/teacher/main.ts", REPORT_SCRIPT],
)


def succeeds(*command: object, quietly: bool = False) -> bool:
    """Run a set-up command. It prints to stderr, as stdin and stdout belong to the learner's program."""
    output = subprocess.DEVNULL if quietly else sys.stderr
    words = [str(word) for word in command]
    return subprocess.call(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output) == 0


def find_pip() -> "list[object]":
    """Return a pip command that installs into .venv."""
    if succeeds(PYTHON, "-m", "pip", "--version", quietly=True) or succeeds(
        PYTHON, "-m", "ensurepip", quietly=True
    ):
        return [PYTHON, "-m", "pip"]
    if succeeds(sys.executable, "-m", "pip", "--version", quietly=True):
        return [sys.executable, "-m", "pip", "--python", PYTHON]
    sys.exit("This Python comes without pip. On Debian and Ubuntu: sudo apt install python3-venv")


def set_up(extra: str) -> None:
    """Install sandtutor with these comma-separated extras, unless a stamp file says that it is up to date."""
    # Installing is what builds the page, so a change to the page's source calls for a new installation too.
    inputs = [ROOT / "pyproject.toml", *sorted(ROOT.glob("web/*.*"))]
    inputs += sorted([*ROOT.glob("web/src/**/*.ts"), *ROOT.glob("web/styles/*.css")])
    wanted = hashlib.sha256(b"".join(map(Path.read_bytes, inputs)) + os.fsencode(ROOT)).hexdigest()
    stamps = [stamp.name for stamp in VENV.glob("installed-*") if stamp.read_text() == wanted]
    installed = {name for stamp in stamps for name in ("", *stamp.partition("-")[2].split(","))}
    if PYTHON.exists() and ("dev" in installed or installed.issuperset(extra.split(","))):
        return
    print("Setting up sandtutor in .venv. This happens once.", file=sys.stderr)
    if not PYTHON.exists() and not succeeds(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV):
        sys.exit("Python could not make a virtual environment; see above.")
    if not succeeds(*find_pip(), "install", "--quiet", "--editable", f"{ROOT}[{extra}]" if extra else ROOT):
        sys.exit("The installation failed; see above. It needs the network this one time.")
    succeeds(PYTHON, "-m", "compileall", "-q", ROOT / "src")
    (VENV / f"installed-{extra}").write_text(wanted)


def extras_for(words: "list[str]") -> str:
    """Return the extras that a command line needs."""
    if words[:1] == ["lint"]:
        return "dev"
    if words[:1] == ["test"]:
        return "dev" if "--all" in words or "--rest" in words else "test"
    # Other systems always get the wasm back end, and its programs cannot use the science packages.
    wanted = {
        "cluster": "SANDTUTOR_BROKER" in os.environ or any(word.startswith("--broker") for word in words),
        "science": sys.platform == "linux",
        "wasm": "wasm" in (*words, os.environ.get("SANDTUTOR_BACKEND")) or "--backend=wasm" in words,
    }
    return ",".join(name for name in wanted if wanted[name])


def main(words: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file must start on any Python, to say so)
        sys.exit("sandtutor needs Python 3.11 or later, and this is " + sys.version.split()[0])
    task = words[0] if words else ""
    set_up(extras_for(words))
    if task == "lint":
        os.environ.setdefault("DENO_TLS_CA_STORE", "system,mozilla")
        failed = [subprocess.call([BIN / name, *rest], cwd=ROOT) for name, *rest in LINTERS]
        failed += [subprocess.call([BIN / "deno", *words], cwd=ROOT / "web") for words in PAGE_LINTERS]
        sys.exit(any(failed))
    command = [str(PYTHON), "-P", "-m", "sandtutor", *words]
    if task == "serve":  # For the page to say how the server is started again.
        os.environ["SANDTUTOR_LAUNCHER"] = f"{sys.executable}\n{ROOT / 'start.py'}"
    if task == "test":
        os.chdir(ROOT)
        if os.name == "nt":  # The tests read and write files as UTF-8.
            os.environ.setdefault("PYTHONUTF8", "1")
        command = [str(PYTHON), "-m", "pytest", "--numprocesses=auto", "--dist=loadfile", *words[1:]]
    if os.name == "nt":
        for number in (signal.SIGINT, signal.SIGBREAK):  # They reach sandtutor too, which deals with them.
            signal.signal(number, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
