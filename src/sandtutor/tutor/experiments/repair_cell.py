"""Drives the cell that proposes edits and runs the edited code, within a budget for the whole review."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from sandtutor.execution import reports
from sandtutor.execution.reports import Behaved
from sandtutor.execution.supervisor import Supervisor
from sandtutor.execution.traces import CodeFinding
from sandtutor.guest.repair.editing import Edit, Patch, patch_order
from sandtutor.guest.repair.operations import OPERATIONS
from sandtutor.judge import CheckContext
from sandtutor.sandbox.cell import UnsupportedFeatureError

Candidate = tuple[Edit, ...]
OVERRAN = Behaved(overran=True)

MAX_CANDIDATES = 20_000
_MEMORY_MB = 32  # A list that doubles on every turn must fail quickly.
_COMMAND_SECONDS = 1.0
_COMMAND_STEPS = 600_000
_COMMAND_CANDIDATES = 200
_MAX_CRASHES = 2  # Once edits of one line have killed this many cells, no more of them are tried.
_FIRST_SECONDS, _USUAL_SECONDS = 0.5, 0.02  # For one trial. A first one may have modules to import.


class Budget:
    """What is left for all of one review's experiments. It is false once any part is used up.

    The counts usually run out first, so the same code gets the same feedback again. The time limit is for
    work that no step counts.
    """

    def __init__(self, seconds: float = 8) -> None:
        self.candidates = MAX_CANDIDATES
        self.steps = 4_000_000
        self.received = 20 << 20
        self.seconds = seconds
        self.cells = 12

    def __bool__(self) -> bool:
        return min(self.candidates, self.steps, self.received, self.seconds) > 0


class ProbeRun(NamedTuple):
    """What one candidate did on each probe. `covered` is the lines and functions run, as `file:what`."""

    behaviours: tuple[Behaved, ...]
    steps: int = 0
    covered: frozenset[str] = frozenset()


class RepairCell:
    """The host's end of a cell for experiments.

    It starts the cell on first use, and again if a candidate kills it.
    """

    def __init__(self, context: CheckContext, budget: Budget, sources: Sequence[str] = ()) -> None:
        self._context = context.varied(
            memory_mb=_MEMORY_MB, cpu_seconds=_COMMAND_SECONDS, wall_seconds=2 * _COMMAND_SECONDS
        )
        self._budget = budget
        self._sources = sources
        self._cells = contextlib.ExitStack()
        self._supervisor: Supervisor | None = None
        self._behaviours: list[Behaved] = []
        self._crashes: Counter[object] = Counter()
        self._has_crashed = self._holds_answers = False
        self.structure: list[Edit] = []
        self.statements = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cells.close()

    def propose(self, wanted: Sequence[str]) -> tuple[list[Edit], tuple[CodeFinding, ...]]:
        """Ask the cell for edits to try, and for findings about the source. The tests use the `wanted` names.

        Call this first: the cell can be trusted only until the learner's code has run in it. It also sets
        `structure` and `statements`, as in `reports.Proposed`.
        """
        assert not self._supervisor
        received = self._proposed({"do": "propose", "wanted": list(wanted)})
        self.structure = [Edit(*row) for report in received for row in report.structure]
        self.statements = sum(report.statements for report in received)
        edits = [Edit(*row) for report in received for row in report.edits]
        return edits, tuple(CodeFinding(*row) for report in received for row in report.findings)

    def guide(
        self, answers: Sequence[Mapping[str, str]], functions: Sequence[str]
    ) -> tuple[list[Edit], list[Candidate]]:
        """Ask for the edits that right answers suggest for these functions, and for the routes to them.

        The cell then holds those answers, so no learner's code may run in it.
        """
        assert self._holds_answers or not self._supervisor
        files = self._context.job.submission.sources
        texts = {file: [one[file] for one in answers if file in one] for file in files}
        received = self._proposed({"do": "guide", "answers": texts, "functions": list(functions)})
        self._holds_answers = True
        edits = [Edit(*row) for report in received for row in report.edits]
        return edits, [tuple(edits[at] for at in report.route) for report in received if report.route]

    def _proposed(self, command: dict[str, Any]) -> list[reports.Proposed]:
        return [one for one in self.send(command) if isinstance(one, reports.Proposed)]

    def watch(self, file: str, line: int, probe: dict[str, Any]) -> reports.Watched | None:
        """Run the unedited code on one input, and record the values at a line."""
        command = {"do": "watch", "file": file, "line": line, "probe": probe, "seconds": _FIRST_SECONDS}
        return next((one for one in self.send(command) if isinstance(one, reports.Watched)), None)

    def operations(self, file: str, candidate: Candidate) -> tuple[str, ...]:
        """The operations that these edits bring into a file, the most telling first."""
        command = {"do": "name_operations", "file": file, "patches": patches_of(candidate).get(file, ())}
        sent = {
            name for one in self.send(command) if isinstance(one, reports.Operations) for name in one.names
        }
        return tuple(name for name in OPERATIONS if name in sent)

    def attempt(
        self, candidates: Sequence[Candidate], probes: Sequence[dict[str, Any]], *, cover: bool = False
    ) -> list[ProbeRun]:
        """Run each candidate on every probe's input. With `cover`, also record which lines run.

        A candidate that the budget does not reach counts as one that ran too long.
        """
        runs = [ProbeRun((OVERRAN,) * len(probes))] * len(candidates)
        size = max(min(_COMMAND_STEPS // sum(probe["steps"] for probe in probes), _COMMAND_CANDIDATES), 1)
        seconds = _FIRST_SECONDS if cover else _USUAL_SECONDS + probes[0]["steps"] * 2e-6
        todo = [number for number, one in enumerate(candidates) if self._is_worth_trying(one)]
        while todo and self._budget:
            batch = [patches_of(candidates[number]) for number in todo[:size]]
            singly = cover or self._has_crashed
            command = {
                "do": "attempt",
                "candidates": batch,
                "probes": list(probes),
                "cover": cover,
                "singly": singly,
                "seconds": seconds,
            }
            done = self._read(self.send(command), len(probes))[: len(batch)]
            for number, run in zip(todo, done, strict=False):
                runs[number] = run
            del todo[: len(done)]
            # Only if each was reported by itself is the next one known to be what killed the cell.
            self._has_crashed |= len(done) < len(batch)
            if len(done) < len(batch) and (singly or len(batch) == len(done) + 1):
                self._crashes[_last_line(candidates[todo.pop(0)])] += 1
                todo = [number for number in todo if self._is_worth_trying(candidates[number])]
            self._budget.candidates -= len(done)
            self._budget.steps -= sum(run.steps for run in done)
        return runs

    def _is_worth_trying(self, candidate: Candidate) -> bool:
        return not self._crashes or self._crashes[_last_line(candidate)] < _MAX_CRASHES

    def run_once(self, probe: dict[str, Any], candidate: Candidate = ()) -> ProbeRun:
        """Run one candidate, by default the unedited code, on one input, and record which lines run."""
        return self.attempt([candidate], [probe], cover=True)[0]

    def send(self, command: dict[str, Any]) -> list[reports.Report | reports.BridgeMessage]:
        """Send one command, charge it to the budget, and return the cell's reports."""
        assert command["do"] == "guide" or not self._holds_answers
        if not self._supervisor or not self._supervisor.reusable:
            self._cells.close()
            self._budget.cells -= 1
            if self._budget.cells < 0:
                self._budget.seconds = 0
                return []
            self._supervisor = self._cells.enter_context(self._context.learner_cell("repair", self._sources))
            self._behaviours = []
        supervisor = self._supervisor
        supervisor.forget_trial()
        supervisor.inbox.clear()
        try:
            supervisor.run(command)
        except UnsupportedFeatureError:  # An edit has led to code that cannot run here.
            supervisor.reusable = False
        self._budget.seconds -= supervisor.seconds - supervisor.uncounted_seconds
        self._budget.received -= supervisor.reader.used
        return supervisor.inbox

    def _read(self, received: list[reports.Report | reports.BridgeMessage], width: int) -> list[ProbeRun]:
        """Decode the runs. The cell sends each distinct behaviour once, and after that only its number."""
        runs, known = [], self._behaviours
        for report in received:
            if isinstance(report, Behaved):
                known.append(report)
            elif isinstance(report, reports.Tried) and len(report.behaviours) == width * len(report.steps):
                found = tuple([known[at] if 0 <= at < len(known) else OVERRAN for at in report.behaviours])
                covered = frozenset(report.covered)
                for at, steps in enumerate(report.steps[:_COMMAND_CANDIDATES]):
                    runs.append(ProbeRun(found[at * width : (at + 1) * width], max(steps, 0), covered))
        return runs


def _last_line(candidate: Candidate) -> object:
    return candidate and (candidate[-1].file, candidate[-1].line)


def patches_of(candidate: Candidate) -> dict[str, Sequence[Patch]]:
    """The patches by file, in order. An import that two edits need is there once."""
    by_file: dict[str, Sequence[Patch]] = {}
    shared = set()
    for edit in candidate:
        if known := by_file.get(edit.file):
            shared.add(edit.file)
        by_file[edit.file] = (*known, *edit.patches) if known else edit.patches
    for file in shared:
        by_file[file] = sorted(dict.fromkeys(by_file[file]), key=patch_order)
    return by_file


def edited(context: CheckContext, candidate: Candidate) -> CheckContext:
    """The same check, of the code with these edits made."""
    submission = context.job.submission
    sources = dict(submission.sources)
    for file, patches in patches_of(candidate).items():
        for start, end, new in reversed(patches):
            sources[file] = sources[file][:start] + new + sources[file][end:]
    return context.varied(
        replace(context.job, submission=replace(submission, sources=sources), takes_snapshot=False)
    )
