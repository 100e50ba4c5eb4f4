"""The repair cell's main loop: on the host's commands, it proposes edits and runs edited programs."""

from __future__ import annotations

import builtins
import itertools
import marshal
import warnings
from collections.abc import Iterable
from typing import Any

from ..channel import Channel, Json
from ..judge.workspace import Workspace
from ..program import ROLES, GuestProgram
from . import edits, findings, operations, queries, structure, trials, watching
from .candidates import PieceCompiler
from .editing import Edit, EditableSource, Patch
from .guided import Guidance
from .guided.answers import scopes as guided_scopes

_MAX_EDITS = 4000
_MAX_FINDINGS = 200
_MAX_BRACKETS = 400  # In one report. The host drops a report that has many more.


class RepairServer:
    """Holds the learner's parsed files, and answers the host's commands."""

    def __init__(self, guest: GuestProgram, job: dict[str, Any]) -> None:
        self._channel: Channel = guest.channel
        workspace = Workspace(guest, job)
        warnings.simplefilter("ignore")
        self._sources: list[EditableSource] = []
        self._pieces: dict[str, PieceCompiler] = {}
        self._masked: dict[str, set[int]] = {}
        notebooks = guest.notebooks
        # In a notebook, what the source seems to lack may be in a magic or in a cell that does not parse.
        self._sees_all_code = not notebooks or all(plain.is_whole for plain in notebooks.plain.values())
        for name in job["sources"]:
            text = job["files"][name].decode()
            if notebooks and name in notebooks.scripts:
                text, self._masked[name] = _masked(notebooks.scripts[name], text)
            try:
                self._sources.append(source := EditableSource(name, text))
            except SyntaxError:
                continue  # It matters only if it is imported.
            apart = job["keep_going"] or name in self._masked
            self._pieces[name] = PieceCompiler(source, f"{workspace.folder}/{name}", apart=apart)
        self._trials = trials.TrialRunner(workspace, job)
        self._behaviour_ids: dict[bytes, int] = {}

    def propose(self, wanted: list[str]) -> None:
        """Send the findings, then the edits, likeliest first. `wanted` are names that tests call."""
        found = [row for source in self._sources for row in findings.find(source) if self._sees_all_code]
        found.sort(key=lambda row: row[0] == "prints")  # They are many, and must not crowd out the rest.
        self._channel.send("Proposed", findings=found[:_MAX_FINDINGS])
        proposed = [edit for source in self._sources for edit in edits.propose(source, wanted)]
        self._send_edits("edits", sorted(filter(self._is_allowed, proposed), key=lambda edit: edit.cost))
        self._send_edits("structure", (edit for source in self._sources for edit in structure.parts(source)))
        scopes = (scope for source in self._sources for scope in guided_scopes(source.root).values())
        self._channel.send("Proposed", statements=sum(1 + queries.size(scope.body) for scope in scopes) - 1)

    def guide(self, answers: dict[str, list[str]], functions: list[str]) -> None:
        """Send the edits that right answers suggest for these functions, and then the routes by number."""
        found = [Guidance(source, answers.get(source.file, []), functions) for source in self._sources]
        proposed = [edit for guidance in found for edit in guidance.edits if self._is_allowed(edit)]
        self._send_edits("edits", proposed)
        numbers = {(edit.file, edit.patches): number for number, edit in enumerate(proposed)}
        for route in (route for guidance in found for route in guidance.routes):
            steps = [numbers.get((edit.file, edit.patches), _MAX_EDITS) for edit in route]
            self._channel.send("Proposed", route=[number for number in steps if number < _MAX_EDITS])

    def _is_allowed(self, edit: Edit) -> bool:
        return edit.line not in self._masked.get(edit.file, ())

    def _send_edits(self, field: str, proposed: Iterable[Edit]) -> None:
        batch: list[object] = []
        brackets = 0
        for edit in itertools.islice(proposed, _MAX_EDITS):
            if brackets > _MAX_BRACKETS:
                self._channel.send("Proposed", **{field: batch})
                batch, brackets = [], 0
            batch.append(edit)
            texts = "".join([edit.part, edit.name, *(new for _, _, new in edit.patches)])
            brackets += 3 + len(edit.patches) + texts.count("[") + texts.count("{")
        self._channel.send("Proposed", **{field: batch})

    def watch(self, file: str, line: int, probe: dict[str, Any], seconds: float) -> None:
        """Run the code on one probe, and send the values at each visit of a line."""
        source = next(source for source in self._sources if source.file == file)
        watch = watching.Watch(source, line, skips_import=probe["call"] is not None or bool(probe["script"]))
        vars(builtins)[watching.HOOK] = watch
        codes = {name: one.with_patches(watch.patches * (name == file)) for name, one in self._pieces.items()}
        self._trials.start_timer()
        self._trials.run(codes, probe, seconds)
        self._channel.send("Watched", code=watch.code[:100], opening=watch.opening[:100], visits=watch.visits)

    def name_operations(self, file: str, patches: list[Patch]) -> None:
        """Send the names of the operations that these patches bring into a file."""
        source = next(source for source in self._sources if source.file == file)
        self._channel.send("Operations", names=operations.added(source, patches))

    def attempt(
        self, candidates: list[dict[str, Any]], probes: list[Any], cover: bool, singly: bool, seconds: float
    ) -> None:
        """Run each candidate, given as patches by file, on each probe, and send how they behaved.

        Waking the host costs as much as a trial. So unless `singly`, a report waits for the last candidate,
        or for one that overran: many of those could use up the command's time.
        """
        runner, numbers, steps = self._trials, list[int](), list[int]()
        overran = self._behaviour_id(trials.OVERRAN)
        runner.start_timer()
        for patches in candidates:
            codes = {file: one.with_patches(patches.get(file, ())) for file, one in self._pieces.items()}
            runner.covered, before = set() if cover else None, runner.steps
            own = [self._behaviour_id(runner.run(codes, probe, seconds)) for probe in probes]
            numbers += own
            steps.append(runner.steps - before)
            if singly or patches is candidates[-1] or overran in own:
                covered = [place[:300] for place in runner.covered or ()]
                self._channel.send("Tried", behaviours=Json(numbers), steps=Json(steps), covered=covered)
                numbers, steps = [], []

    def _behaviour_id(self, behaviour: trials.Behaviour) -> int:
        """The number that stands for this behaviour. A new behaviour is sent to the host first."""
        key = marshal.dumps(behaviour, 2)
        if key not in self._behaviour_ids:
            self._behaviour_ids[key] = len(self._behaviour_ids)
            self._channel.send("Behaved", **behaviour)
        return self._behaviour_ids[key]


def _masked(script: str, plain: str) -> tuple[str, set[int]]:
    """Replace each line of a notebook that is not Python with filler, and list those lines.

    Every character keeps its offset, so that a patch fits the script that the host has.
    """
    lines, masked = script.split("\n"), set()
    for at, (own, python) in enumerate(zip(lines, plain.split("\n"), strict=True)):
        if own != python:
            code = python.lstrip()
            filler = "" if code[:1] in ("", "#") else python.removesuffix(code) + "0"
            lines[at] = filler.ljust(len(own))[: len(own)]
            masked.add(at + 1)
    return "\n".join(lines), masked


def serve(guest: GuestProgram, job: dict[str, Any]) -> None:
    server = RepairServer(guest, job)
    while True:
        command = guest.channel.receive()
        getattr(server, command.pop("do"))(**command)
        guest.channel.send("Finished", code=0, reusable=True)


ROLES["repair"] = serve
