"""Finds each part's files in what one learner gives to `check`: a folder, a zip or a single file.

They are shared out as `grade` would do it, except that an exercise's own answers and hidden tests never count
as the learner's.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from sandtutor import text
from sandtutor.classroom import archives, part_files
from sandtutor.classroom.archives import Member
from sandtutor.classroom.file_selection import SelectedFiles
from sandtutor.classroom.learner_files import SelectionError
from sandtutor.errors import UsageError
from sandtutor.exercises import alternatives, layout, manifest
from sandtutor.exercises.assignment import Assignment
from sandtutor.file_names import PROGRAM, bare
from sandtutor.submission import MAIN, MAX_TOTAL_BYTES, NOTEBOOK, included, is_same, submit


def select(
    assignment: Assignment, path: Path | None, include: Sequence[Path] = ()
) -> dict[str, part_files.Selection]:
    """For the name of each part that has tests, its files or the reason that there are none.

    Without a `path`, they are looked for in the current folder, or else in the assignment's own.
    """
    top = path or (Path() if _is_in_current_folder(assignment) else assignment.folder)
    base = top if top.is_dir() else top.parent
    try:
        with _listed(top, assignment) if path else _related(top, assignment) as members:
            extra = [
                archives.single_file(found).at(*name.split("/"))
                for one in include
                for name, found in included(one, base)
            ]
            present = {one.parts for one in members}
            offered = [*members, *(one for one in extra if one.parts not in present)]
            selected = part_files.select(_without_secrets(offered, assignment), assignment)
    except SelectionError as error:
        return {part.name: error for part, _ in assignment.tested_parts}
    except FileNotFoundError as error:
        raise UsageError(f"{error.filename}: there is no such file or folder.") from None
    data = _read_data(extra)
    return {
        part: _with_data(one, part, data, base) if isinstance(one, SelectedFiles) else one
        for part, one in selected.items()
    }


def _is_in_current_folder(assignment: Assignment) -> bool:
    """Whether some part's entry point is here, or in a folder here that is named after that part."""
    tested, above = assignment.tested_parts, (Path.cwd(), *Path.cwd().parents)
    if any(is_same(one, assignment.folder / part.name) for part, _ in tested for one in above):
        return False
    entries = [Path(place, exercise.files[0]) for part, exercise in tested for place in ("", part.name)]
    return any(os.path.lexists(one) or os.path.lexists(one.with_suffix(NOTEBOOK)) for one in entries)


@contextlib.contextmanager
def _related(top: Path, assignment: Assignment) -> Iterator[list[Member]]:
    """List only the programs, packages and parts' folders in a folder that nobody named.

    It may be a whole home folder, with older versions and zips that have nothing to do with the assignment.
    """
    wanted = {bare(part.name) for part, _ in assignment.tested_parts}
    wanted |= {bare(name.partition("/")[0]) for _, one in assignment.tested_parts for name in one.files}
    members = []
    with contextlib.ExitStack() as folders:
        for path in sorted(top.iterdir()):
            name = text.as_typed(path.name)
            if path.is_symlink() or is_same(path, assignment.folder):
                continue
            if os.path.isfile(path) and (bare(name) in wanted or PROGRAM.search(name)):
                members.append(archives.single_file(path).at(name))
            elif os.path.isdir(path) and (bare(name) in wanted or os.path.exists(path / "__init__.py")):
                inside = folders.enter_context(archives.opened(path, [assignment.folder]))
                members += [one.at(name, *one.parts) for one in inside]
        yield members


@contextlib.contextmanager
def _listed(path: Path, assignment: Assignment) -> Iterator[list[Member]]:
    if path.is_dir():
        with archives.opened(path, [assignment.folder]) as members:
            yield members
        return
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file or folder.")
    file = archives.single_file(path)
    try:
        members = file.unzipped(archives.FileBudget(archives.MAX_INNER_MEMBERS)) if file.is_zip else [file]
    except archives.UnreadableError as error:
        raise SelectionError(f"{file.name} {error}.") from None
    yield members


def _without_secrets(members: list[Member], assignment: Assignment) -> list[Member]:
    """Drop the answers and hidden tests of each exercise's folder that is among the files."""
    exercises = {one.parts[:-1] for one in members if one.parts[-1].lower() == manifest.MANIFEST}
    wanted = {bare(name) for _, exercise in assignment.tested_parts for name in exercise.files}

    def is_secret(path: tuple[str, ...]) -> bool:
        is_named_so = any(layout.says_hidden(one) or layout.says_solution(one) for one in path)
        name = "/".join(path)
        return (is_named_so or alternatives.may_be_one(name)) and bare(name) not in wanted

    return [
        one
        for one in members
        if not any(one.parts[:at] in exercises and is_secret(one.parts[at:]) for at in range(len(one.parts)))
    ]


def _read_data(extra: list[Member]) -> dict[str, bytes]:
    """Read the files of --include that are not programs."""
    files = [one for one in extra if not PROGRAM.search(one.parts[-1])]
    if sum(one.size for one in files) > MAX_TOTAL_BYTES:
        raise UsageError(f"A submission may hold {MAX_TOTAL_BYTES >> 20} MB at most. Include fewer files.")
    contents: dict[str, str | bytes] = {MAIN: ""}
    for one in files:
        try:
            contents["/".join(one.parts)] = one.read(MAX_TOTAL_BYTES)
        except archives.UnreadableError as error:
            raise UsageError(f"{one.name} {error}.") from None
    return submit(contents).data


def _with_data(selected: SelectedFiles, part: str, data: dict[str, bytes], base: Path) -> SelectedFiles:
    """Put the included data beside a part's program. What is in the part's folder moves up with it."""
    beside = data | {
        name.removeprefix(f"{part}/"): data[name] for name in data if name.startswith(f"{part}/")
    }
    return selected._replace(submission=replace(selected.submission.beside(beside), folder=base))
