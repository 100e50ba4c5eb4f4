"""Takes the host's orders: first perhaps to propose edits, and then to try candidates."""

from __future__ import annotations

import marshal
import warnings
from typing import Any

from ..channel import Channel
from ..judge.workspace import Workspace
from ..program import ROLES, GuestProgram
from . import edits, findings, trials
from .candidates import PieceCompiler
from .editing import EditableSource

_MAX_EDITS = 4000
_MAX_SIGNS = 200
_MAX_BRACKETS = 600


class RepairServer:
    def __init__(self, guest: GuestProgram, job: dict[str, Any]) -> None:
        self._channel: Channel = guest.channel
        workspace = Workspace(guest, job)
        warnings.simplefilter("ignore")
        self._sources: list[EditableSource] = []
        self._masked: dict[str, set[int]] = {}
        notebooks = guest.notebooks
        # What the text seems to lack may be in a magic, or in a cell that Python cannot read.
        self._sees_all = not notebooks or all(plain.is_whole for plain in notebooks.plain.values())
        for name in job["sources"]:
            text = job["files"][name].decode()
            if notebooks and name in notebooks.scripts:
                text, self._masked[name] = _masked(notebooks.scripts[name], text)
            try:
                self._sources.append(EditableSource(name, text))
            except SyntaxError:
                continue  # It matters only if it is imported.
        self._pieces = {
            source.file: PieceCompiler(
                source,
                f"{workspace.folder}/{source.file}",
                apart=job["keep_going"] or source.file in self._masked,
            )
            for source in self._sources
        }
        self._trials = trials.TrialRunner(workspace, job)
        self._numbers: dict[bytes, int] = {}

    def propose(self, wanted: list[str]) -> None:
        found = [sign for source in self._sources for sign in findings.find(source) if self._sees_all]
        found.sort(key=lambda sign: sign[0] == "prints")  # They are many, and must not crowd out the rest.
        self._channel.send("Proposed", signs=found[:_MAX_SIGNS])
        proposed = [edit for source in self._sources for edit in edits.propose(source, wanted)]
        proposed = [edit for edit in proposed if edit.line not in self._masked.get(edit.file, ())]
        batch: list[object] = []
        brackets = 0
        for edit in sorted(proposed, key=lambda edit: edit.cost)[:_MAX_EDITS]:
            if brackets + len(edit.patches) > _MAX_BRACKETS:
                self._channel.send("Proposed", edits=batch)
                batch, brackets = [], 0
            batch.append(edit)
            brackets += 3 + len(edit.patches)
        self._channel.send("Proposed", edits=batch)

    def attempt(
        self, candidates: list[dict[str, Any]], probes: list[Any], cover: bool, seconds: float
    ) -> None:
        rig = self._trials
        for patches in candidates:
            codes = {
                file: pieces.with_patches(patches.get(file, ())) for file, pieces in self._pieces.items()
            }
            rig.covered, before = set() if cover else None, rig.steps
            numbers = [self._number(rig.run(codes, probe, seconds)) for probe in probes]
            covered = [place[:300] for place in rig.covered or ()]
            self._channel.send("Tried", behaviours=numbers, steps=rig.steps - before, covered=covered)

    def _number(self, behaviour: trials.Behaviour) -> int:
        key = marshal.dumps(behaviour, 2)
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._channel.send("Behaved", **behaviour)
        return self._numbers[key]


def _masked(script: str, plain: str) -> tuple[str, set[int]]:
    """A notebook with filler for each line that is not plain Python, and those lines' numbers.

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
    lab = RepairServer(guest, job)
    while True:
        order = guest.channel.receive()
        (lab.propose if "wanted" in order else lab.attempt)(**order)
        guest.channel.send("Finished", code=0, reusable=True)


ROLES["repair"] = serve
