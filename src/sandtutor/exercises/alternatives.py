"""Reads `alternatives/`: more right answers to an exercise, a file or a folder each."""

import re
from collections.abc import Collection, Mapping

from sandtutor.errors import UsageError
from sandtutor.exercises.layout import is_test_file
from sandtutor.exercises.table import Table
from sandtutor.notebook.reading import as_script
from sandtutor.submission import NOTEBOOK

FOLDER = "alternatives"
MAX_ALTERNATIVES = 300
MAX_BYTES = 2 << 20

_CODE = (".py", NOTEBOOK)


def may_be_one(path: str) -> bool:
    """Whether a path names code in `alternatives/`."""
    return _is_inside(path) and path.endswith(_CODE)


def paths_in(contents: Mapping[str, bytes], files: Collection[str]) -> set[str]:
    """Return every path in `alternatives/`, or none if the exercise has another use for that folder.

    It has if the learner writes a file there, if other code imports the folder, or if it holds only data and
    tests.
    """
    inside = set(filter(_is_inside, contents))
    code = [path for path in inside if path.endswith(_CODE)]
    modules = [file.removesuffix(".py").replace("/", ".") for file in files]
    if any(map(_is_inside, files)) or all(
        is_test_file(path) and _imports(contents[path], modules) for path in code
    ):
        return set()
    others = (data for path, data in contents.items() if path.endswith(".py") and path not in inside)
    is_package = f"{FOLDER}.py" not in (*files, *contents) and any(_imports(one, [FOLDER]) for one in others)
    return set() if is_package else inside


def read(table: Table, contents: Mapping[str, bytes], files: tuple[str, ...]) -> list[dict[str, bytes]]:
    """Return the code of each alternative by its name in `files`, in the order of the alternatives' names.

    `contents` are the files in `alternatives/`. Notes beside the answers, such as a README, are left out.
    """
    entries: dict[str, dict[str, bytes]] = {}
    for path in sorted(contents):
        top, name, *rest = path.split("/", 2)
        if rest or name.endswith(_CODE):
            entries.setdefault(f"{top}/{name}", {})[rest[0] if rest else name] = _code(
                table, path, contents[path]
            )
    found = [_matched(table, place, held, files) for place, held in entries.items()]
    if len(found) > MAX_ALTERNATIVES or sum(len(data) for one in found for data in one.values()) > MAX_BYTES:
        table.refuse(
            f"{FOLDER}/ may hold {MAX_ALTERNATIVES} answers and {MAX_BYTES >> 20} MB of code at most. "
            "Keep those that differ most."
        )
    return found


def _matched(table: Table, place: str, held: dict[str, bytes], files: tuple[str, ...]) -> dict[str, bytes]:
    """Match one alternative's files to the learner's. A lone program of another name is the entry point."""
    scripts = {
        name.removesuffix(NOTEBOOK) + ".py": data for name, data in held.items() if name.endswith(NOTEBOOK)
    }
    held = scripts | {name: data for name, data in held.items() if not name.endswith(NOTEBOOK)}
    found = {file: held[file] for file in files if file in held}
    programs = [data for name, data in held.items() if name.endswith(".py")]
    if not found and len(programs) != 1:
        table.refuse(
            f"{place}/ has no {files[0]}. Each folder in {FOLDER}/ is one more right answer. "
            "Add the file, or move the folder out."
        )
    found = found or {files[0]: programs[0]}
    if not any(data.strip() for data in found.values()):
        table.refuse(f"{place} is empty. Put a right answer there, or remove it.")
    for name, data in found.items():
        try:
            data.decode()
        except UnicodeDecodeError:
            table.refuse(f"{place}/{name} is not UTF-8 text. Save it as UTF-8.")
    return found


def _code(table: Table, path: str, data: bytes) -> bytes:
    """Convert a notebook into a script. Any other file stays as it is."""
    try:
        return as_script(path, data).encode() if path.endswith(NOTEBOOK) else data
    except UsageError as error:
        table.refuse(str(error))


def _is_inside(path: str) -> bool:
    return path.lower().startswith(f"{FOLDER}/")


def _imports(source: bytes, modules: Collection[str]) -> bool:
    names = "|".join(map(re.escape, modules))
    return bool(re.search(rf"^[ \t]*(?:from|import) +(?:{names})\b".encode(), source, re.MULTILINE))
