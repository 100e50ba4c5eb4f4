"""Runs a course's tests with the course's own tool. It runs only in a cell, and uses nothing of the judge's.

It unpacks course.zip, and prints one line of JSON as each step begins and ends, so the verdicts so far
survive a program that hangs or crashes.

A cell starts no processes. So `subprocess.Popen` is replaced with InProcessPopen, which runs a Python script
in this process. A test that asks it for anything more gets no verdict.
"""

import contextlib
import doctest
import importlib
import io
import json
import os
import random
import runpy
import shlex
import signal
import subprocess
import sys
import traceback
import types
import unittest
import zipfile
from collections.abc import Iterator
from json import dumps  # These are bound now, because tests patch their modules.
from os import _exit, write
from signal import setitimer
from time import process_time
from typing import Any, NoReturn, Self

MARKER = "@baseline "
FOLDER = os.path.abspath("course")


class Reporter:
    """Tells the host of each step, and ends the run when one takes more than `hang_seconds` of CPU time."""

    def __init__(self, hang_seconds: float) -> None:
        self._output = os.dup(1)
        self._hang_seconds = hang_seconds
        self._began = 0.0
        self.unsupported = ""
        signal.signal(signal.SIGPROF, lambda *_: _exit(1))

    def begin(self, step: str, name: str) -> None:
        self.send(step=step, name=name, state="begun")
        self._began, self.unsupported = process_time(), ""
        setitimer(signal.ITIMER_PROF, self._hang_seconds)

    def end(self, step: str, name: str, state: str, message: str = "") -> None:
        setitimer(signal.ITIMER_PROF, 0)
        if self.unsupported:
            state, message = "unknown", f"the baseline cannot imitate {self.unsupported}"
        self.send(
            step=step, name=name, state=state, message=message[:300], seconds=process_time() - self._began
        )

    def send(self, **event: object) -> None:
        write(self._output, f"\n{MARKER}{dumps(event)}\n".encode())


class KeptOpen(io.BytesIO):
    """A buffer that ignores `close`, so that its content survives a script that closes its output."""

    def close(self) -> None:
        pass


class InProcessPopen:
    """A stand-in for Popen that runs a Python script in this process, once its input is complete."""

    reporter: Reporter

    def __init__(
        self, args: Any, *, stdin: Any = None, stdout: Any = None, stderr: Any = None, **options: Any
    ) -> None:
        self.args, self.returncode = args, None
        self._stdout, self._stderr, self._options = stdout, stderr, options
        self._is_text = any(options.get(key) for key in ("text", "universal_newlines", "encoding", "errors"))
        self._arguments = self._script_and_arguments(args)
        self._source = stdin if hasattr(stdin, "read") else None
        self.stdin = io.StringIO() if self._is_text else io.BytesIO()

    def __getattr__(self, name: str) -> NoReturn:
        self._refuse(f"Popen.{name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.wait()

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:  # noqa: A002
        typed = input or (self._source.read() if self._source else self.stdin.getvalue())
        output = io.TextIOWrapper(KeptOpen(), "utf-8", write_through=True)
        errors = output if self._stderr == subprocess.STDOUT else io.TextIOWrapper(KeptOpen(), "utf-8")
        with self._as_new_process(typed.encode() if isinstance(typed, str) else typed, output, errors):
            self.returncode = self._run_script()
        return self._deliver(output, self._stdout), self._deliver(errors, self._stderr)

    def wait(self, timeout: float | None = None) -> int | None:
        if self.returncode is None:
            self.communicate()
        return self.returncode

    poll = wait

    def kill(self) -> None:
        if self.returncode is None:
            self.returncode = -signal.SIGKILL

    terminate = kill

    def _script_and_arguments(self, args: Any) -> list[str]:
        if isinstance(args, str):
            lexer = shlex.shlex(args, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
            if any(word and set(word) <= set(lexer.punctuation_chars) for word in words):
                self._refuse(f"the shell command {args}")
        else:
            words = list(map(os.fspath, args))
        if os.path.basename(words[0]).startswith("python") and not words[0].endswith(".py"):
            words = words[2:] if words[1:2] == ["-u"] else words[1:]
        if not words or not words[0].endswith(".py"):
            self._refuse(f"the command {args}")
        return words

    @contextlib.contextmanager
    def _as_new_process(self, typed: bytes, output: io.TextIOBase, errors: io.TextIOBase) -> Iterator[None]:
        """Give the script its own streams, arguments, environment, random state and course modules."""
        saved = sys.stdin, sys.stdout, sys.stderr, sys.argv, sys.path[:]
        environment, state, modules = dict(os.environ), random.getstate(), _forget_course_modules()
        try:
            with contextlib.chdir(self._options.get("cwd") or "."):
                sys.stdin, sys.stdout, sys.stderr = (
                    io.TextIOWrapper(io.BytesIO(typed), "utf-8"),
                    output,
                    errors,
                )
                sys.argv = self._arguments[:]
                sys.path.insert(0, os.path.dirname(os.path.abspath(sys.argv[0])))
                os.environ.update(self._options.get("env") or {})
                yield
        finally:
            sys.stdin, sys.stdout, sys.stderr, sys.argv, sys.path[:] = saved
            os.environ.clear()
            os.environ.update(environment)
            random.setstate(state)
            _forget_course_modules()
            sys.modules.update(modules)

    def _run_script(self) -> int:
        try:
            runpy.run_path(self._arguments[0], run_name="__main__")
        except SystemExit as ending:
            if ending.code is None or isinstance(ending.code, int):
                return (ending.code or 0) % 256
            print(ending.code, file=sys.stderr)
            return 1
        except Exception:
            traceback.print_exc()
            return 1
        return 0

    def _deliver(self, stream: Any, target: Any) -> str | bytes | None:
        if target not in (None, subprocess.PIPE, subprocess.STDOUT, subprocess.DEVNULL):
            self._refuse("output to a file")
        if target != subprocess.PIPE:
            return None
        stream.flush()
        data = stream.buffer.getvalue()
        return io.TextIOWrapper(io.BytesIO(data), "utf-8").read() if self._is_text else data

    def _refuse(self, what: str) -> NoReturn:
        self.reporter.unsupported = what
        raise NotImplementedError(what)


def _forget_course_modules() -> dict[str, types.ModuleType]:
    """Take the modules that came from the course's folder out of `sys.modules`, and return them."""
    return {
        name: sys.modules.pop(name)
        for name, module in list(sys.modules.items())
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(FOLDER + os.sep)
    }


class PytestPlugin:
    """Reports each file that pytest collects, and each test. A test with a failed subtest has failed."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._state = self._message = ""

    def pytest_sessionstart(self) -> None:
        self._reporter.end("import", "", "passed")

    def pytest_collectstart(self, collector: Any) -> None:
        if collector.nodeid.endswith(".py"):
            self._reporter.begin("import", collector.nodeid)

    def pytest_collectreport(self, report: Any) -> None:
        if report.nodeid.endswith(".py"):
            self._reporter.end("import", report.nodeid, report.outcome, _summary(report))

    def pytest_itemcollected(self, item: Any) -> None:
        self._reporter.send(step="test", name=item.nodeid, state="unknown", message="it was not reached")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._state, self._message = "passed", ""
        self._reporter.begin("test", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if self._state != "failed" and (report.failed or (report.skipped and not is_subtest)):
            self._state, self._message = report.outcome, _summary(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._reporter.end("test", nodeid, self._state, self._message)


def _summary(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return crash.message if crash else report.longreprtext.strip().rpartition("\n")[2]


def run_pytest(reporter: Reporter, tests: list[str]) -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    import pytest

    options = "-q --capture=sys --tb=native --no-summary --continue-on-collection-errors -W ignore"
    unusable = "-p no:cacheprovider -p no:faulthandler"
    places = ["-c", os.devnull, f"--rootdir={FOLDER}", f"--confcutdir={FOLDER}", f"--basetemp={FOLDER}.tmp"]
    reporter.begin("import", "")  # The empty name stands for conftest.py, without which no test runs.
    pytest.main([*options.split(), *unusable.split(), *places, *tests], [PytestPlugin(reporter)])


def run_doctest(reporter: Reporter, file: str, starter: str) -> None:
    """Run the examples of the starter's docstrings in the namespace of the answer."""
    original = sys.modules[file.removesuffix(".py")] = types.ModuleType(file.removesuffix(".py"))
    original.__file__ = os.path.abspath(file)
    exec(compile(starter, file, "exec"), vars(original))
    tests = [test for test in doctest.DocTestFinder().find(original) if test.examples]
    del sys.modules[original.__name__]
    random.seed(0)
    reporter.begin("import", "")
    module = importlib.import_module(original.__name__)
    reporter.end("import", "", "passed")
    for test in tests:
        reporter.send(step="test", name=test.name, state="unknown", message="it was not reached")
    for test in tests:
        reporter.begin("test", test.name)
        test.globs, report = dict(vars(module)), io.StringIO()
        failed, _ = doctest.DocTestRunner(verbose=False).run(test, out=report.write)
        message = report.getvalue().partition("Failed example:")[2]
        reporter.end("test", test.name, "failed" if failed else "passed", message)


def run_gradescope(reporter: Reporter) -> None:
    """Run the tests as Gradescope's sample run_tests.py does, with FOLDER as /autograder/submission."""
    from gradescope_utils.autograder_utils import files, json_test_runner

    files.check_submitted_files.__defaults__ = (FOLDER,)
    stream = io.StringIO()
    json_test_runner.JSONTestRunner(stream=stream).run(unittest.defaultTestLoader.discover("tests"))
    results = json.loads(stream.getvalue())
    if not reporter.unsupported:
        maximum = sum(test.get("max_score", 0) for test in results["tests"])
        reporter.send(step="score", name="", state="passed", score=(results["score"], maximum))


def main() -> None:
    job = json.load(sys.stdin)
    with zipfile.ZipFile("course.zip") as archive:
        archive.extractall(FOLDER)
    os.chdir(FOLDER)
    sys.path[0] = FOLDER
    reporter = InProcessPopen.reporter = Reporter(job["hang_seconds"])
    subprocess.Popen = InProcessPopen
    random.seed(0)
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(0)
    match job["tool"]:
        case "pytest":
            run_pytest(reporter, job["tests"])
        case "doctest":
            run_doctest(reporter, job["entry"], job["starter"])
        case "gradescope":
            run_gradescope(reporter)


if __name__ == "__main__":
    main()
