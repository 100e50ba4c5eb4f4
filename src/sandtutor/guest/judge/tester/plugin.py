"""The pytest plug-in that runs an exercise's tests, and reports each to the host.

It sends `Listed` for each test, then `Collected`, then `Started` and `Ended` for each. The host reads them in
sandtutor.judge.suites.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Generator
from pathlib import Path
from traceback import walk_stack, walk_tb
from typing import Any, NoReturn

import pytest
from _pytest import config as pytest_config

from ...bridge.errors import is_foreign
from ...program import GuestProgram
from .. import DOCTEST_SUFFIX
from . import failures, gradescope
from .doctests import DoctestFile, DoctestItem
from .import_hooks import LearnerModuleFinder
from .link import TestLink
from .programs import Program, ProgramSession

_OPTIONS = (
    "-q --capture=sys --tb=native -p no:cacheprovider -p no:faulthandler -p no:junitxml -p no:pastebin "
    "-p no:doctest -p no:stepwise -p no:setuponly -p no:setupplan -p no:unraisableexception "
    "-p no:threadexception -o verbosity_assertions=0 --disable-warnings -o addopts= -o required_plugins="
)
_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_Wrapper = Generator[None, Any, Any]
_Fields = dict[str, Any]  # The fields of a report to the host.
_NO_DETAILS: _Fields = {"expected": None, "actual": None, "error_type": "", "missing_name": ""}


class Plugin:
    """Hooks into pytest's collection, and replaces its loop over the tests."""

    def __init__(
        self, guest: GuestProgram, link: TestLink, finder: LearnerModuleFinder, job: dict[str, Any]
    ) -> None:
        self._guest = guest
        self._channel = guest.channel
        self._link = link
        self._finder = finder
        self._job = job
        self._is_shared: bool = job["is_shared"]
        self._needs_restart = False
        # For each file that failed to load, the report for all its tests. The key "" stands for every file.
        self._failed_files: dict[str, _Fields] = {}
        self._unlisted: list[str] = []
        # Set if the bridge guessed during collection or in a fixture, which any later test may rely on.
        self._all_need_second_opinion = False
        self._was_inspected = False  # Test code looked into a stub during collection.
        self._is_conftest_involved = False  # It has used the learner's code, so any file may depend on that.
        self._conversations: list[ProgramSession] = []
        self._ended: _Fields = {}
        self._compared: list[tuple[Any, Any]] = []
        self._calls_behind: list[int] = []  # The numbers of the calls that the test's failure comes from.

    def run(self) -> None:
        """Run pytest. It returns only if pytest stops before its tests; otherwise the host ends the cell.

        If conftest.py fails on the learner's code, pytest runs again with stubs, so that the tests can be
        listed.
        """
        folder, tests = self._link.folder, self._job["tests"]
        places = [f"--rootdir={folder}", f"--confcutdir={folder}", f"--basetemp={folder}/.tmp"]
        settings = next(filter(self._link.files.is_own, _SETTINGS), os.devnull)
        arguments = [*_OPTIONS.split(), "-c", settings, *places, "--", *tests]
        pytest.main(arguments, [self])
        if "" in self._failed_files:
            self._finder.set_stubbed(True)
            pytest.main(arguments, [self])
            self._unlisted = tests  # conftest.py fails with stubs too.
            self._list_and_run([])

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "points(number): what the test is worth")
        sys.meta_path.remove(self._finder)
        sys.meta_path.insert(0, self._finder)  # Ahead of pytest's own, whatever the files are called.

    @pytest.fixture
    def program(self) -> Callable[..., ProgramSession]:
        """The `program` fixture: a function that starts the learner's program."""

        def start(*args: object, seed: int = 0) -> ProgramSession:
            self._conversations.append(ProgramSession(self._link, tuple(map(str, args)), seed))
            return self._conversations[-1]

        return start

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> _Wrapper:
        """Record a conftest.py that fails to load, which fails every test."""
        try:
            result = yield
        except pytest_config.ConftestImportFailure as failure:
            self._fail_collection("", os.path.relpath(failure.path, self._link.folder), failure.cause)
            raise
        self._is_conftest_involved = self._link.used
        if self._link.unjudged:
            self._fail_collection("", "conftest.py", AssertionError())
        return result

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> DoctestFile | None:
        if not file_path.name.endswith(".py" + DOCTEST_SUFFIX):
            return None
        file = DoctestFile.from_parent(parent, path=file_path)
        file.link, file.is_bridged = self._link, not self._is_shared
        return file

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[Any] | None:
        """Collect nothing that the learner defined, whatever it is called."""
        is_local = self._is_shared and self._finder.is_learners(getattr(obj, "__module__", None))
        return [] if is_local or self._link.codec.is_theirs(obj) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> _Wrapper:
        """Record a file that fails to load with the learner's code, and still list its tests."""
        link = self._link
        link.used, self._finder.import_failed = self._is_conftest_involved, False
        report = yield
        is_bad_skip = report.skipped and (self._is_skip_for_the_code() or self._finder.was_inspected)
        if not (report.failed or is_bad_skip or link.violation or link.unjudged):
            return report
        file = collector.nodeid.partition("::")[0]
        is_second_try = file in self._failed_files
        error = report.call.excinfo.value if report.call.excinfo else AssertionError(link.violation)
        self._fail_collection(file, file, _root_cause(error))
        if report.passed:
            return report
        if is_second_try or self._finder.is_stubbed or not isinstance(collector, pytest.Module):
            self._unlisted.append(file)
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        # Its tests still count, so list them against a module in which every name exists.
        self._finder.set_stubbed(True)
        try:
            return collector.ihook.pytest_make_collect_report(collector=collector)
        finally:
            self._finder.set_stubbed(False)

    def _is_skip_for_the_code(self) -> bool:
        """Whether a skip was caused by the code under test, and so counts as a failure.

        That is so if the code did not load, or if the test read the starter's source in place of the
        learner's.
        """
        return self._finder.import_failed or (self._job["stubbed"] and self._link.provenance.has_source)

    def _may_skip_for_the_code(self, item: pytest.Item) -> bool:
        """Whether a test may have skipped itself only because it was given a stub.

        A stub lacks some things that a real module has, such as the names in its `dir`.
        """
        finder = self._finder
        has_looked = finder.was_inspected or finder.was_called
        return self._job["stubbed"] and has_looked and not item.get_closest_marker("skip")

    def _fail_collection(self, key: str, file: str, error: BaseException) -> None:
        """Record how the tests of the file `key` end, because `error` stopped their collection.

        An empty key means every file. If the error is the exercise's own, the host is told, and this does not
        return.
        """
        link = self._link
        if not link.unjudged and (self._is_own_mistake(error) or not link.used):
            self._give_up(self._mistake(file, error))
        if key not in self._failed_files:
            ended = {"outcome": "failed", **self._describe(error, None, preparing=True)}
            self._failed_files[key] = self._verdict(ended)
        link.violation = link.unjudged = None

    def _is_own_mistake(self, error: BaseException) -> bool:
        """Whether the test's own code is wrong. The host confirms that with no learner's code."""
        if is_foreign(error) or self._link.violation or self._link.broken or self._learners_traceback(error):
            return False
        if isinstance(error, pytest.FixtureLookupError):
            return True
        if type(error) is ModuleNotFoundError:
            return not self._finder.is_learners(error.name) and not self._link.needs_second_opinion
        if type(error) is NameError:
            *_, (frame, _) = walk_tb(error.__traceback__)
            is_starred = self._finder.starred or self._is_shared or self._link.provenance.has_source
            return self._link.files.is_own(frame.f_code.co_filename) and not is_starred
        return isinstance(error, SyntaxError) and self._link.files.is_own(error.filename or "")

    def _mistake(self, where: str, error: BaseException) -> _Fields:
        """Describe an error in a test file, as the fields of a `Mistake`."""
        line = getattr(error, "lineno", None)
        for frame, number in () if isinstance(error, SyntaxError) else walk_tb(error.__traceback__):
            if frame.f_code.co_filename.endswith("/" + where.partition("::")[0]):
                line = number
        message = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        if isinstance(error, SyntaxError) and error.filename:
            where = os.path.relpath(error.filename, self._link.folder)
        elif isinstance(error, pytest.FixtureLookupError):
            message = f"LookupError: there is no fixture called {error.argname!r}"
        module = error.name if isinstance(error, ModuleNotFoundError) else None
        return {
            "where": where.removesuffix(DOCTEST_SUFFIX)[:300],
            "line": line,
            "message": message[:1000],
            "module": module and module[:200],
            "after_a_call": self._finder.was_called,
        }

    def _give_up(self, mistake: _Fields) -> NoReturn:
        """Tell the host that the exercise has a mistake, and run nothing more."""
        self._channel.send("GaveUp", mistake=mistake)
        self._wait_for_the_end()

    def _wait_for_the_end(self) -> NoReturn:
        while True:
            self._channel.receive()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._list_and_run(session.items)

    def _list_and_run(self, collected: list[pytest.Item]) -> NoReturn:
        """Report the list of tests, and run those that earlier cells have not."""
        link = self._link
        link.comparisons.end_test(has_passed=True)
        if link.unjudged or link.violation:
            self._fail_collection("", "", AssertionError())
        items = self._list(collected)
        may_vary = link.has_received_data or link.provenance.has_source or self._is_shared
        self._channel.send("Collected", may_vary=may_vary or self._job["stubbed"] or bool(self._failed_files))
        if self._job["only_list"]:
            self._wait_for_the_end()
        self._was_inspected = self._finder.was_inspected
        self._all_need_second_opinion = self._link.needs_second_opinion or self._job["shares_modules"]
        todo = []
        for number, file in enumerate([*map(_file_of, items), *self._unlisted]):
            if failure := self._failed_files.get("") or self._failed_files.get(file):
                self._channel.send("Ended", number=number, **failure)
            elif number not in self._job["done"]:
                todo.append(number)
        for number, following in zip(todo, [*todo[1:], None], strict=False):
            self._run(number, items[number], None if following is None else items[following])
        self._channel.send("Finished", code=0)
        self._wait_for_the_end()

    def _list(self, collected: list[pytest.Item]) -> list[pytest.Item]:
        """Report and return the visible or the hidden tests, as the job says.

        A visible file may hold both.
        """
        items, wanted, hidden_files = [], self._job["hidden"], self._job["hidden_files"]
        is_hidden = [_file_of(item) in hidden_files or gradescope.is_hidden(item) for item in collected]
        last_hidden = {_file_of(item): at for at, item in enumerate(collected) if is_hidden[at]}
        # A hidden test may rely on what the visible ones before it in its file have done, so they run again.
        companions = [
            item
            for at, item in enumerate(collected)
            if wanted
            and not is_hidden[at]
            and at < last_hidden.get(_file_of(item), 0)
            and item.nodeid.partition("::")[2] not in self._job["stopped"]
        ]
        for item, hides in zip(collected, is_hidden, strict=True):
            if hides == wanted or item in companions:
                items.append(item)
            elif hides:
                file, first, last = gradescope.lines_of(item)
                file = self._link.files.relative(file) or ""
                self._channel.send("Withheld", file=file, first=first, last=last)
        self._unlisted = [file for file in self._unlisted if (file in hidden_files) == wanted]
        for item in items:
            self._channel.send(
                "Listed",
                name=_name(item, items)[:300],
                function=item.nodeid.partition("[")[0][:300],
                gradescope=gradescope.describe(getattr(item, "obj", None)),
                counts=item not in companions,
                **self._points(item),
            )
        for file in self._unlisted:
            name = file.removesuffix(DOCTEST_SUFFIX)
            self._channel.send("Listed", name=name, function=file, points=1, weighting="marker")
        return items

    def _points(self, item: pytest.Item) -> _Fields:
        """Read what a test is worth from its `points` marker or its `@weight`."""
        marker, weight = item.get_closest_marker("points"), gradescope.setting(item, "weight")
        points, weighting = (1, "none") if weight is None else (weight, "weight")
        if marker:
            points, weighting = [*marker.args, *marker.kwargs.values(), None][0], "marker"
        if type(points) not in (int, float) or not 0 <= points <= gradescope.MAX_POINTS:
            form = "the marker as @pytest.mark.points(2)" if marker else "the weight as @weight(2)"
            self._give_up(self._mistake(item.nodeid, ValueError(f"write {form}, from 0 up")))
        return {"points": float(points), "weighting": weighting}

    def _run(self, number: int, item: pytest.Item, following: pytest.Item | None) -> None:
        """Run one test with its fixtures, and report how it ended."""
        link, test = self._link, getattr(item, "obj", None)
        self._ended, self._compared, self._conversations = {"outcome": "passed"}, [], []
        self._calls_behind = []
        self._finder.begin_test()
        self._finder.was_inspected = self._was_inspected
        link.begin_test()
        link.is_collecting = False
        self._channel.send("Started", number=number)
        if self._is_shared:
            # A round trip through the host, so that it has finished with the last test's output.
            self._reset_learner()
        elif number == self._job["traced"]:
            link.ask("trace", tuple(self._job["traced_calls"]))
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        link.comparisons.end_test(has_passed=self._ended["outcome"] == "passed")
        if self._is_shared:
            _pass_on_output(item)
        ended = self._with_partial_credit(self._ended, item, test)
        if self._conversations:
            ended["transcript"] = self._conversations[-1].transcript[-20_000:]
            ended.pop("call", None)
        # An object that has seen an expected value could return it in a later test, so replace the cells.
        if link.comparisons.has_shown_a_value:
            self._needs_restart |= ended["outcome"] != "passed" or bool(link.unjudged or link.violation)
        self._needs_restart |= not self._reset_learner()
        if not self._job["has_solution"] and _is_expected_to_fail(item):
            ended = {"outcome": "skipped"}
        elif ended["outcome"] == "skipped" and self._may_skip_for_the_code(item):
            link.unsupported("skips itself for your code, when there is no solution to compare with")
        ended = self._verdict(ended) | {"needs_restart": self._needs_restart}
        if message := ended["outcome"] == "failed" and getattr(test, "__hide_errors__", None):
            ended |= _NO_DETAILS | {"message": str(message)[:2000], "call": None}
        ended["calls"] = [*self._calls_behind][:500]
        self._channel.send("Ended", number=number, gradescope=gradescope.describe(test), **ended)
        if self._needs_restart:
            self._wait_for_the_end()  # The host starts again with two new cells.

    def _with_partial_credit(self, ended: _Fields, item: pytest.Item, test: Any) -> _Fields:
        """Add the score that a `@partial_credit` test set. Less than full points is a failure."""
        score = gradescope.number(getattr(test, "__score__", None))
        if score is None or ended["outcome"] == "skipped":
            return ended
        ended = ended | {"score": max(min(score, gradescope.MAX_POINTS), -gradescope.MAX_POINTS)}
        if score < (points := self._points(item)["points"]) and ended["outcome"] == "passed":
            ended |= {"outcome": "failed", "message": f"The test gave {score:g} of its {points:g} points."}
        return ended

    def _verdict(self, ended: _Fields) -> _Fields:
        """Override the test's own result with what the bridge has recorded."""
        link = self._link
        if link.violation or (link.broken and not link.unjudged):
            ended = ended | _NO_DETAILS | {"outcome": "failed", "score": None, "mistake": None}
            return ended | {"message": link.broken or link.violation, "is_final": bool(link.violation)}
        if link.unjudged:
            return {"outcome": "unjudged", "message": link.unjudged}
        if ended["outcome"] == "failed" and link.suspects_bridge:
            ended = ended | {"suspects_bridge": True}
        return ended | {"needs_second_opinion": self._all_need_second_opinion or link.needs_second_opinion}

    def _reset_learner(self) -> bool:
        """End the test in the learner's cell, and return whether that cell can run another."""
        try:
            return Program.abandon_current() and self._link.ask("end_test") is True
        except BaseException:  # As when the bridge is broken.
            return False

    @pytest.hookimpl(wrapper=True)
    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> _Wrapper:
        """Keep the operands of a failed `assert`, to show as expected and actual."""
        self._compared.append((left, right))
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> _Wrapper:
        """Record the first failure or skip in a test's setup, call or teardown."""
        report = yield
        error, ended = call.excinfo.value if call.excinfo else None, self._ended
        if call.when == "setup":  # A fixture's value may serve later tests too.
            self._all_need_second_opinion |= self._link.needs_second_opinion
            self._needs_restart |= bool(self._link.unjudged)
        # pytest says NOTSET if a test has no parameters, as when it takes them from a stub.
        is_empty = self._job["stubbed"] and "NOTSET" in item.name
        has_failed = report.failed or (report.skipped and (is_empty or self._is_skip_for_the_code()))
        if has_failed and ended["outcome"] != "failed":
            ended |= {"outcome": "failed", "message": None if error else str(report.longrepr)[:2000]}
            if error and not self._link.unjudged:
                is_shown = not gradescope.setting(item, "hide_errors")
                ended |= self._describe(error, item, preparing=call.when == "setup", with_traceback=is_shown)
                if self._is_own_mistake(error) and not isinstance(item, DoctestItem):
                    ended["mistake"] = self._mistake(item.nodeid, error)
        elif report.skipped and ended["outcome"] == "passed" and not _is_in_subtest():
            text = report.longrepr[2] if type(report.longrepr) is tuple else ""
            why = text.removeprefix("Skipped").lstrip(": ")[:300]
            ended |= {"outcome": "skipped", "message": why and f"Its reason: {why}"}
        return report

    def _describe(
        self, error: BaseException, item: pytest.Item | None, *, preparing: bool, with_traceback: bool = True
    ) -> _Fields:
        """Describe a failure and its likely source, and have the learner's traceback printed.

        `preparing` means that it happened during collection or in a fixture.
        """
        link, unjudged = self._link, self._link.unjudged
        found, self._calls_behind = failures.describe(error, link, self._compared, item)
        if missing := self._finder.missing_name(error):
            found |= missing
        local = self._learners_traceback(error)
        is_top_level = bool(local and local.tb_frame.f_code.co_name == "<module>")
        import_failed = self._finder.import_failed or is_top_level
        theirs = failures.learners_error(error)
        is_theirs = theirs or local or missing or import_failed or link.violation or link.broken
        found["import_failed"] = import_failed and (preparing or self._finder.import_failed)
        found["suspects_bridge"] = link.is_about_a_proxy(error)
        found["suspects_exercise"] = not is_theirs and (preparing or isinstance(error, OSError | ImportError))
        if with_traceback and theirs and not link.broken:
            with contextlib.suppress(Exception):
                link.ask("report", theirs)  # The learner's cell prints its own traceback.
        elif with_traceback and local:
            with contextlib.redirect_stderr(sys.__stderr__):
                self._guest.ending.report(error.with_traceback(local))
        link.unjudged = unjudged  # Describing the failure must not make the test unjudged.
        return found

    def _learners_traceback(self, error: BaseException) -> Any:
        """Return the traceback from the learner's first frame on. Only a shared cell has one."""
        entry = error.__traceback__ if self._is_shared else None
        relative = self._guest.places.relative
        while entry and relative(entry.tb_frame.f_code.co_filename) not in self._job["sources"]:
            entry = entry.tb_next
        return entry


def _pass_on_output(item: Any) -> None:
    """Write what pytest captured to the real streams, so that the host sees a shared cell's output."""
    for _, stream, text in item._report_sections:
        if stream in ("stdout", "stderr"):
            with open(1 if stream == "stdout" else 2, "wb", closefd=False) as file:
                file.write(text.encode(errors="replace"))


def _root_cause(error: BaseException) -> BaseException:
    """Unwrap the exceptions in which pytest reports an error during collection."""
    wrappers = pytest.Collector.CollectError | pytest_config.ConftestImportFailure
    while isinstance(error, wrappers) and error.__cause__:
        error = error.__cause__
    return error


def _is_expected_to_fail(item: pytest.Item) -> bool:
    """Whether the test is marked as an expected failure, with no condition."""
    marker = item.get_closest_marker("xfail")
    is_marked = bool(marker and not marker.args and "condition" not in marker.kwargs)
    return is_marked or getattr(getattr(item, "obj", None), "__unittest_expecting_failure__", False)


def _is_in_subtest() -> bool:
    """Whether the report being made is a subtest's, which the report does not say yet.

    A test whose subtest is skipped goes on, and counts.
    """
    callers = {frame.f_code.co_name for frame, _ in walk_stack(sys._getframe())}
    return not callers.isdisjoint(("addSubTest", "add_skip", "__exit__"))


def _file_of(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[0]


def _name(item: pytest.Item, items: list[pytest.Item]) -> str:
    """Name a test as learners see it: with its file only if the tests are in several."""
    is_plain = isinstance(item, DoctestItem) or items[0].path == items[-1].path
    return item.nodeid.partition("::")[2] if is_plain else item.nodeid
