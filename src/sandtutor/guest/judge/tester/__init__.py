"""The cell that runs an exercise's test files under real pytest.

Usually the learner's code is in another cell, and must not be able to read the tests or decide a verdict.
These files run the tests and guard them, in reading order:

    plugin        runs the tests, and reports each to the host
    failures      describes a failure, from the test's `calls` and the source of its `assertions`
    link          the tests' end of the bridge
    import_hooks  gives a test a proxy for each of the learner's modules; `namespaces` has their globals
    access        what the learner's code may do with a test's objects
    comparisons   decides whether a learner's object equals a test's value
    provenance    tracks which text came from the learner's side
    files         which files the learner's side may see, change or name
    dynamic_code  sends `exec` and `eval` of the learner's text to the learner's cell
    delegation    does the same for library functions such as `inspect` and `pickle`

These make more of Python work across the bridge:

    identity      `is`, `type` and `isinstance` on proxies
    patches       `mock.patch`, `monkeypatch` and other changes to the process
    subclasses    a test's subclass of a learner's class
    programs      the `program` fixture
    processes     `subprocess` and `os.system`; `commands` parses the command line

`doctests` and `gradescope` support those two kinds of test.
"""

from __future__ import annotations

import importlib
import io
import os
import sys
from typing import Any

from _pytest import config as pytest_config

from ... import plots, sleeps
from ...determinism import seed_random
from ...program import ROLES, GuestProgram
from ..workspace import Workspace
from . import comparisons, delegation, failures, gradescope, identity, processes
from .dynamic_code import DynamicCode
from .import_hooks import LearnerModuleFinder
from .link import TestLink
from .plugin import Plugin


def serve(guest: GuestProgram, job: dict[str, Any]) -> None:
    """Set up the bridge and its guards, and run pytest. The host builds `job` in judge/suite_cells.py."""
    folder, is_shared = guest.places.folder, job["is_shared"]
    (sleeps.skip_sleeps if is_shared else sleeps.move_clocks)()
    workspace = Workspace(guest, job) if is_shared else None
    if not workspace:
        sys.path.insert(0, folder)
        guest.channel.send("Loaded")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.argv = [job["learners_modules"][0]]
    sys.stdout = sys.stderr if job["stubbed"] else io.StringIO()  # For pytest's own report.
    seed_random(0)
    plots.keep_figures_open()
    sources = [data for name, data in job["files"].items() if name.endswith(".py")]
    if any(b"check_submitted_files" in source or b"SUBMISSION_BASE" in source for source in sources):
        gradescope.look_for_submissions_in(folder)

    failures.keep_messages_apart()
    link = TestLink(guest.channel, folder, job)
    finder = LearnerModuleFinder(link, job["learners_modules"], bridged=not is_shared)
    finder.is_stubbed = job["stubbed"]
    processes.install(link, finder.modules, [f"{folder}/{name}" for name in job.get("sources", ())])
    if workspace:
        workspace.serve_imports()
        link.files.share_all()
    else:
        link.files.watch()
        link.patches.install(link.ask_second_opinion)
    if not workspace and not job["stubbed"]:
        _guard(link, job, sources)
    sys.meta_path.insert(0, finder)
    if workspace:
        guest.channel.receive()  # Wait until the host has started its clocks.
    Plugin(guest, link, finder, job).run()


def _guard(link: TestLink, job: dict[str, Any], sources: list[bytes]) -> None:
    """Install the guards that keep the learner's side from running code or deciding comparisons here.

    They replace library functions. The baseline is set afterwards, so that those do not count as a test's
    patches.
    """
    identity.install(link.ask_second_opinion)
    comparisons.compare_sets_here()
    learners = [job["files"][name].decode(errors="replace") for name in job["learners_files"]]
    delegation.install(link, learners, sources)
    DynamicCode(link, job["files"]).install()
    link.patches.set_baseline()


def _preload_plugin(name: str) -> None:
    """Import one of pytest's plug-ins before the fork, and make it faster to register.

    pytest inspects every name in a plug-in's `dir` for hooks and fixtures, so `dir` is cut down to those.
    """
    names = vars(importlib.import_module(f"_pytest.{name}"))
    candidates = [
        key
        for key, value in names.items()
        if key.startswith("pytest_") or type(value).__module__.startswith("_pytest")
    ]
    names["__dir__"] = candidates.copy


ROLES["tester"] = serve
for _plugin in pytest_config.default_plugins:
    _preload_plugin(_plugin)
for _module in ("encodings.utf_8_sig", "getpass", "pdb", "runpy", "secrets", "_pytest._argcomplete"):
    __import__(_module)
