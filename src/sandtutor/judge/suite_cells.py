"""Starts the cells in which an exercise's test files run, and decides which files and limits each gets."""

import builtins
import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from sandtutor.execution.supervisor import Supervisor
from sandtutor.guest.modules import module_name
from sandtutor.judge.context import CheckContext
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.relay import OutputForwarder, Relay
from sandtutor.sandbox.cell import Stream

_PYTEST_SECONDS = 5  # To start pytest and collect, on top of what a test may take.
_PYTEST_MB, _COPIES_MB = 24, 104
_DEFINED = re.compile(r"^(?:(?:async +)?def +|class +|(?=\w+ *=))(\w+)", re.MULTILINE)


class SuiteCells:
    """Starts the tests' cell and the learner's cell for the visible or the hidden test files.

    There are two even if `shared`. The tests' cell then holds the learner's code as well, and the other cell
    runs it only when a test starts it as a program. `files` replace the exercise's files of the same names.
    """

    def __init__(
        self, context: CheckContext, *, hidden: bool, shared: bool, files: Mapping[str, bytes] | None
    ) -> None:
        self.is_shared = shared
        self.suite = context.exercise.hidden if hidden else context.exercise.visible
        self.traced: TestOutcome | None = None  # The test whose `calls` to trace.
        self._context = context
        self._hidden = hidden
        self._files = self.suite.files | dict(files or {})
        self._sources = [
            data.decode() for name, data in self._files.items() if name.endswith((".py", ".doctest"))
        ]

    @contextlib.contextmanager
    def pair(self, done: list[int], *, stubbed: bool) -> Iterator[Relay]:
        """Start both cells on all tests but those numbered in `done`, and yield the relay between them."""
        context = self._context
        job = self._job(done=done, stubbed=stubbed, is_shared=self.is_shared and not stubbed)
        sources = [name for name in context.job.submission.sources if name in job["learners_files"]]
        given = {"files": job["files"], "sources": sources} if job["is_shared"] else {}
        with (
            self._tester(shared=job["is_shared"]) as tester,
            context.learner_cell(
                "learner", self._sources, forwarder := OutputForwarder(tester), **given
            ) as learner,
        ):
            if job["is_shared"]:
                context.load(tester, self._sources, **job | given)
                learner.policy = tester.policy
            relay = Relay(tester, learner, forwarder)
            tester.cell.send(Stream.STDIN, b"")
            tester.send({} if job["is_shared"] else job)
            forwarder.is_on = True
            yield relay
            context.not_found += tester.not_found

    def hold_to_limits(self, relay: Relay) -> None:
        """Lower a shared cell's limits to the learner's. Call it once the tests are collected."""
        if self.is_shared:
            relay.learner.policy = self._context.policy
            relay.tester.policy = replace(self._context.policy, memory_mb=relay.tester.policy.memory_mb)

    @contextlib.contextmanager
    def lister(self) -> Iterator[Supervisor]:
        """Start a cell that only lists the tests, and has none of the learner's code."""
        with self._tester(shared=False) as tester:
            tester.start_clocks()
            tester.cell.send(Stream.STDIN, b"")
            tester.send(self._job(done=[], stubbed=True, is_shared=False) | {"only_list": True})
            yield tester

    @contextlib.contextmanager
    def _tester(self, *, shared: bool) -> Iterator[Supervisor]:
        """Start the cell for pytest.

        Unless it is shared, its limits are well above the learner's, so that the learner's are reached first.
        """
        usual = self._context.cell_policy
        size_mb = sum(map(len, self._files.values())) >> 20
        policy = replace(
            usual,
            cpu_seconds=min((1 if shared else 4) * usual.cpu_seconds + _PYTEST_SECONDS, 86_400),
            wall_seconds=min((1 if shared else 2) * (usual.wall_seconds or 0) + _PYTEST_SECONDS, 86_400),
            memory_mb=min(usual.memory_mb + _PYTEST_MB + _COPIES_MB * (not shared), 1 << 20),
            output_kb=min(4 * usual.output_kb + 4096, 1 << 20),
            disk_mb=min(usual.disk_mb + 2 * size_mb + 4, 1 << 20),
        )
        spec = self._context.cell_spec(policy, "pytest", self._sources)
        with self._context.backend.start_cell(spec) as cell:
            yield Supervisor(cell, policy)

    def _job(self, *, done: list[int], stubbed: bool, is_shared: bool) -> dict[str, Any]:
        """Build the command that starts the tests' cell. `serve` in guest/judge/tester reads it."""
        exercise, submitted = self._context.exercise, self._context.job.submission.files()
        if stubbed:
            own = {name: exercise.starter[name].encode() for name in exercise.files}
        elif is_shared:
            own = {name: data for name, data in submitted.items() if name.rpartition("/")[2] != "conftest.py"}
        else:  # Only for tests to read. The guards in that cell keep it from running.
            own = {name: submitted[name] for name in exercise.files if name in submitted}
        own = {name: data for name, data in own.items() if not _clashes(name, self._files)}
        only_hidden = exercise.hidden.files.keys() - exercise.visible.files.keys()
        defined = _DEFINED.findall("\n".join([*exercise.starter.values(), *exercise.solution.values()]))
        return {
            "role": "tester",
            "files": own | self._files,
            "learners_files": [*own],
            "learners_modules": [*exercise.files],
            "provided": [*exercise.provided],
            "expected_names": sorted({*defined} & vars(builtins).keys()),
            "shares_modules": self._imports_provided_modules(),
            "tests": list(self.suite.tests),
            "hidden": self._hidden,
            "hidden_files": [*self._files.keys() & only_hidden],
            "done": done,
            "stopped": sorted(self._context.stopped),
            "is_shared": is_shared,
            "stubbed": stubbed,
            "has_solution": bool(exercise.solution),
            "only_list": False,
            "traced": self.traced.number if self.traced else None,
            "traced_calls": [*self.traced.calls] if self.traced else [],
        }

    def _imports_provided_modules(self) -> bool:
        """Whether the tests and the learner's code import the same provided module.

        Each cell then has its own copy, whose state the other does not see.
        """
        exercise, learners = self._context.exercise, self._context.job.submission.sources.values()
        tests = [data.decode() for name, data in self._files.items() if name.endswith(".py")]
        modules = (module_name(name).rpartition(".")[2] for name in exercise.provided if name.endswith(".py"))
        return any(any_imports(module, learners) and any_imports(module, tests) for module in modules)


def any_imports(module: str, sources: Iterable[str]) -> bool:
    """Whether any source seems to import the module.

    It searches the text, since the host parses no source.
    """
    pattern = re.compile(rf"^[ \t]*(?:from|import) [\w ,.]{{0,200}}\b{re.escape(module)}\b", re.MULTILINE)
    return any(map(pattern.search, sources))


def _clashes(name: str, files: Mapping[str, bytes]) -> bool:
    """Whether `name` is one of the files, or the path of either lies inside the other."""
    return any(f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/") for other in files)
