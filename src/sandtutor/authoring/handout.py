"""Collects what `exercise start` gives a learner. Only what they may see is in it, so no exercise.toml."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from sandtutor import text
from sandtutor.exercises import Exercise
from sandtutor.exercises.assignment import Assignment
from sandtutor.exercises.manifest import TASK
from sandtutor.exercises.task import links
from sandtutor.notebook.cells import is_from_ipynb
from sandtutor.submission import NOTEBOOK

Files = dict[str, str | bytes]


class Handout(NamedTuple):
    """One exercise's `files`. The rest name its `task`, its `entry` point, and the `others` of a run."""

    files: Files
    task: str
    entry: str
    others: list[str]

    def moved_to(self, folder: str) -> "Handout":
        files = {f"{folder}/{name}": content for name, content in self.files.items()}
        others = [f"{folder}/{name}" for name in self.others]
        return Handout(files, f"{folder}/{self.task}", f"{folder}/{self.entry}", others)


def of_exercise(exercise: Exercise, draft: Files, task: str = TASK) -> Handout:
    """The task, with the files that it links to, and the learner's draft or else the starter."""
    entry = exercise.files[0]
    files: Files = {**exercise.starter, **draft, **exercise.content.provided}
    others = [file for file in files if file != entry]
    notebook = entry.removesuffix(".py") + NOTEBOOK
    is_untouched = files[entry] == exercise.starter[entry] and notebook not in draft
    if is_untouched and is_from_ipynb(exercise.starter[entry]) and notebook in exercise.content.visible.files:
        del files[entry]
        entry, files[notebook] = notebook, exercise.content.visible.files[notebook]
    while text.folded(task) in map(text.folded, draft):  # The learner has a file of that name.
        task = f"task-{task}"
    return Handout(links.resolve(exercise.content).files | {task: exercise.task} | files, task, entry, others)


def of_assignment(assignment: Assignment, drafts: Mapping[str, Files]) -> tuple[Files, dict[str, Handout]]:
    """All the files, with a README that lists the parts, and each part's share of them by its name.

    The parts lie side by side. If two have different files of one name, each part gets a folder.
    """
    tested = {part.name: exercise for part, exercise in assignment.tested_parts}
    parts = {name: of_exercise(one, drafts[name], f"{name}.md") for name, one in tested.items()}
    if _clash([{TASK: _overview(assignment, parts)}, *(one.files for one in parts.values())]):
        parts = {name: of_exercise(one, drafts[name]).moved_to(name) for name, one in tested.items()}
    files: Files = {name: content for one in parts.values() for name, content in one.files.items()}
    return files | {TASK: _overview(assignment, parts)}, parts


def _clash(groups: Sequence[Files]) -> bool:
    """Whether the groups of files cannot share a folder, even on a system that ignores case."""
    seen: dict[str, tuple[str, bytes]] = {}
    for files in groups:
        for name, content in files.items():
            file = name, content.encode() if isinstance(content, str) else content
            if seen.setdefault(text.folded(name), file) != file:
                return True
    return any(name[:at] in seen for name in seen for at, letter in enumerate(name) if letter == "/")


def _overview(assignment: Assignment, parts: Mapping[str, Handout]) -> str:
    lines = [f"# {assignment.title}", ""]
    for place, part in enumerate(assignment.parts, 1):
        points = "" if part.points is None else f" ({part.points:g} point{'s' * (part.points != 1)})"
        if one := parts.get(part.name):
            lines.append(f"{place}. [{part.title}]({quote(one.task)}){points}: write `{one.entry}`.")
        else:
            lines.append(f"{place}. {part.title}{points}: marked by your teacher.")
    return "\n".join(lines) + "\n"
