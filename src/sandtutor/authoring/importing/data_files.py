"""Finds the files beside a teacher's notebook that its exercise needs."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sandtutor.authoring.importing.assignment import Assignment, FormatError
from sandtutor.exercises import alternatives, layout, manifest
from sandtutor.exercises.folder import Folder
from sandtutor.exercises.task import links
from sandtutor.submission import CLUTTER, NOTEBOOK, name_fault

_MAX_ENTRIES = 20_000


class DataFiles(NamedTuple):
    """Files by path: those `provided` to every program, those `for_tests`, and those `learners` write."""

    provided: dict[str, bytes]
    for_tests: dict[str, bytes]
    learners: dict[str, bytes]


def read_beside(folder: Path, name: str) -> bytes:
    """Read a file that the notebook names, from the notebook's folder."""
    if not os.path.lexists(folder / name):
        raise FormatError(f"it names the file {name}, which is not beside it. Add it, or correct the name.")
    return Folder(folder).read(name)


def gather(assignment: Assignment, task: str, folder: Path, taken: set[str]) -> DataFiles:
    """Read the files that the settings, the code or the task name. None may have a name in `taken`."""
    present = _listing(folder)

    def read_all(names: list[str]) -> dict[str, bytes]:
        found = {}
        for name in (Path(name).as_posix() for name in names):
            if fault := name_fault(name, inside="folder"):
                raise FormatError(f"the file name {name!r} {fault}. Move it.")
            for one in [one for one in present if one.startswith(f"{name}/")] or [name]:
                found[one] = read_beside(folder, one)
        return found

    learners, for_tests = read_all(assignment.learners_files), read_all(assignment.test_files)
    provided = read_all(assignment.named_files or [])
    texts = [cell.source for cell in assignment.starter if cell.cell_type == "code"]
    if assignment.named_files is None:
        texts += assignment.teachers_code
    texts += [data.decode(errors="replace") for name, data in provided.items() if name.endswith(".py")]
    for code in texts:  # The list grows during the loop, since a module may name more files.
        for name in _named_in(code, present):
            if name not in provided | learners | for_tests:
                provided[name] = read_beside(folder, name)
                texts += [provided[name].decode(errors="replace")] * name.endswith(".py")
                manifest.check_size(str(folder), len(provided), sum(map(len, provided.values())))
    provided = {name: data for name, data in provided.items() if name not in learners}
    # What the task links to is kept beside it, and need not go into the sandbox.
    linked = {*links.named_in(task, present)}.difference(provided, learners, taken)
    for_tests |= read_all(sorted(name for name in linked if not layout.is_test_file(name)))
    for name in (*provided, *for_tests, *learners):
        if (
            name in taken
            or manifest.is_secret(name)
            or alternatives.may_be_one(name)
            or layout.is_test_file(name)
        ):
            raise FormatError(
                f"it needs {name}, and that name has another meaning in an exercise. Rename it."
            )
    return DataFiles(provided, for_tests, learners)


def _listing(folder: Path) -> list[str]:
    found: list[str] = []
    for count, (parent, folders, files) in enumerate(os.walk(folder)):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in CLUTTER)
        names = (Path(parent, file).relative_to(folder).as_posix() for file in sorted(files))
        found += [name for name in names if not name_fault(name) and not name.endswith(NOTEBOOK)]
        if len(found) + count > _MAX_ENTRIES:
            raise FormatError("its folder has too many files to look through. Give it a folder of its own.")
    return found


def _named_in(code: str, present: list[str]) -> list[str]:
    """The files that the code uses: named in a string, inside a folder that is, or imported."""
    quoted = {path.removeprefix("./") for path in re.findall(r"""(?<=["'])[^"'\n]{1,250}(?=["'])""", code)}
    quoted.update(re.findall(r"^[ \t]*%run +(?:-\w +)*(\S+)", code, re.MULTILINE))
    # Of a pattern or a format, such as data/{day}.csv, only the folder is known.
    folders = {re.sub(r"/[^/]*[*{%].*|/$", "", path) for path in quoted}
    modules = set(re.findall(r"^[ \t]*(?:from|import) +(\w+)", code, re.MULTILINE))
    return [
        name
        for name in present
        if name in quoted
        or any(parent.as_posix() in folders for parent in Path(name).parents[:-1])
        or (name.endswith(".py") and name.partition("/")[0].removesuffix(".py") in modules)
    ]
