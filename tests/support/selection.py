"""The pytest plugin that decides which tests run, and reports what it left out.

    (no option)    the quick run, which leaves out:
                   - tests marked `needs(...)` for something that a light installation lacks (see NEEDS),
                   - tests marked `slow`,
                   - of a parametrized test, all cases but the first, the middle and the last.
    --rest         exactly what the quick run leaves out
    --all          both
    PATH, -k, -m   all that was named, unless it needs a package that is not installed

Tests that need Linux are left out of every run on other systems.
"""

import collections
import os
import re
import sys
import zlib
from importlib.util import find_spec
from typing import NamedTuple

import pytest

IS_LINUX = sys.platform == "linux"


class Need(NamedTuple):
    """Something that a test can ask for with `@pytest.mark.needs(NAME)`."""

    description: str
    package: str | None = None  # Its presence shows that the `dev` extra has supplied this need.
    linux_only: bool = False
    in_quick_run: bool = False


NEEDS = {
    "linux": Need("Linux", linux_only=True, in_quick_run=True),
    "root": Need("root", linux_only=True),
    "science": Need("numpy, pandas or matplotlib", "pandas", linux_only=True),
    # On other systems it is the default back end, and is always installed.
    "wasm": Need("the wasm back end", "wasmtime", in_quick_run=not IS_LINUX),
    "chromium": Need("Chromium", "playwright", linux_only=True),
    "firefox": Need("Firefox", linux_only=True),
    "redis": Need("Redis and Celery", "celery", linux_only=True),
    "nginx": Need("nginx", linux_only=True),
    "container": Need("a container engine"),
    "microvm": Need("QEMU", linux_only=True),
    "ollama": Need("Ollama and a model", linux_only=True),
    "network": Need("the network"),
    "schemathesis": Need("schemathesis", "schemathesis"),
    "hatchling": Need("hatchling", "hatchling"),
}
# A test that uses one of these fixtures needs no mark.
NEEDS_OF_FIXTURES = {"browser": "chromium", "engine": "container", "machine": "linux", "terminal": "linux"}
# Nor does a case of a table that names one of these packages.
SCIENCE_PACKAGE = re.compile(r"\b(?:numpy|pandas|matplotlib)\b")
# A file's own mark is read from its text, because the file may not be importable without what it needs.
FILE_MARK = re.compile(r"^pytestmark = .*?\bneeds\((.*?)\)", re.MULTILINE)

# A file with one of these needs takes minutes, though it has few tests.
LONG_NEEDS = {"network", "ollama", "wasm"}

SLOW = "Marked slow"
EXTRA_CASE = "Further cases of tables (the first, middle and last are run)"


def pytest_addoption(parser):
    group = parser.getgroup("sandtutor")
    group.addoption("--all", action="store_true", help="run every test, not only the quick run")
    group.addoption("--rest", action="store_true", help="run only what the quick run leaves out")
    group.addoption("--sample", type=int, default=1, metavar="N", help="run one test in N, chosen by name")


def pytest_configure(config):
    if config.option.help:
        return
    config.option.loadscopereorder = False  # xdist's own order of files gives way to `longest_first`.
    config.pluginmanager.register(Selection(mode_of(config)))


def mode_of(config):
    """Return "all", "rest", "named" or "quick"."""
    option = config.option
    if option.all or option.rest:
        return "all" if option.all else "rest"
    is_named = option.file_or_dir or option.keyword or option.markexpr or getattr(option, "lf", False)
    return "named" if is_named else "quick"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Use a worker for each core, up to 8. Use none for a single file, or when output is not captured."""
    files = {name.partition("::")[0] for name in config.option.file_or_dir}
    if config.option.capture == "no" or (len(files) == 1 and files.pop().endswith(".py")):
        return 0
    return min(len(os.sched_getaffinity(0)) if IS_LINUX else os.cpu_count(), 8)


def pytest_runtest_setup(item):
    if "root" in needs_of(item) and os.geteuid():
        pytest.skip("needs root")


def needs_of(item):
    """Return the names of what a test needs, from its marks, its fixtures and its parameters."""
    names = [name for marker in item.iter_markers("needs") for name in marker.args]
    names += [NEEDS_OF_FIXTURES[name] for name in item.fixturenames if name in NEEDS_OF_FIXTURES]
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(isinstance(value, str) and SCIENCE_PACKAGE.search(value) for value in values):
        names.append("science")
    return names


def unmet_need(names, mode):
    """Return why a test with these needs is left out in this mode, or None if it is not."""
    needs = [NEEDS[name] for name in names]
    if not IS_LINUX and any(need.linux_only for need in needs):
        return "Needs Linux"
    for need in needs:
        if mode == "quick" and not need.in_quick_run:
            return f"Needs {need.description}"
        if mode == "named" and need.package and not find_spec(need.package):
            return f"Needs {need.description}, which --all installs"
    return None


def left_out_of_quick_run(items):
    """Map each test that the quick run leaves out to the reason."""
    reasons, tables = {}, collections.defaultdict(list)
    for item in items:
        if reason := unmet_need(needs_of(item), "quick") or (item.get_closest_marker("slow") and SLOW):
            reasons[item] = reason
        else:
            tables[item.parent, item.originalname].append(item)
    for cases in tables.values():
        kept = {cases[0], cases[len(cases) // 2], cases[-1]}
        reasons |= {case: EXTRA_CASE for case in cases if case not in kept}
    return reasons


def longest_first(items):
    """Sort the tests by file, so that a parallel run does not end with one worker on a long file."""
    sizes = collections.Counter(item.path for item in items)
    long = {
        item.path
        for item in items
        for marker in item.getparent(pytest.Module).iter_markers("needs")
        if LONG_NEEDS.intersection(marker.args)
    }
    return sorted(items, key=lambda item: (item.path not in long, -sizes[item.path], item.path))


class Selection:
    """Applies the rule to one run, and remembers what it left out for the summary."""

    def __init__(self, mode):
        self.mode = mode
        self.tests_left_out = {}  # The number of tests, by reason.
        self.files_left_out = {}  # The reason, by path.

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector):
        if isinstance(collector, pytest.Module) and (reason := self._reason_for_file(collector.path)):
            self.files_left_out[collector.nodeid] = reason
            collector.collect = list  # Collects nothing, so the file is never imported.
        return (yield)

    def _reason_for_file(self, path):
        marker = FILE_MARK.search(path.read_text(encoding="utf-8"))
        return marker and unmet_need(re.findall(r"\w+", marker[1]), self.mode)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, config, items):
        # Before pytest sorts the tests by fixture, so that each table is still in its written order.
        not_quick = left_out_of_quick_run(items) if self.mode in ("quick", "rest") else {}
        yield
        kept, dropped, reasons = [], [], collections.Counter()
        for item in items:
            reason = not_quick.get(item) if self.mode == "quick" else unmet_need(needs_of(item), self.mode)
            was_in_quick_run = self.mode == "rest" and item not in not_quick
            is_in_sample = zlib.crc32(item.nodeid.encode()) % config.option.sample == 0
            (kept if is_in_sample and not reason and not was_in_quick_run else dropped).append(item)
            if reason:
                reasons[reason] += 1
        config.hook.pytest_deselected(items=dropped)
        items[:] = longest_first(kept)
        self.tests_left_out = dict(reasons)
        if hasattr(config, "workeroutput"):  # With xdist, workers collect and the main process reports.
            config.workeroutput["left_out"] = self.tests_left_out, self.files_left_out

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        if left_out := getattr(node, "workeroutput", {}).get("left_out"):
            self.tests_left_out, self.files_left_out = left_out

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter):
        parts = collections.defaultdict(list)
        for reason, count in sorted(self.tests_left_out.items(), key=lambda pair: -pair[1]):
            parts[reason].append(f"{count} test{'s' * (count != 1)}")
        for path, reason in self.files_left_out.items():
            parts[reason].append(path.rpartition("/")[2])
        if parts:
            terminalreporter.section("left out")
        for reason, what in parts.items():
            terminalreporter.line(f"{reason}: {', '.join(what)}")
        if self.mode == "quick":
            terminalreporter.line("To run these too: python3 start.py test --all. To run only these: --rest.")
