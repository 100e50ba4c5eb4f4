"""Reads the file of `run --stdin`, and saves the program's files for `run --out`."""

import itertools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.execution.job import MAX_STDIN_BYTES
from sandtutor.result import OutputFile
from sandtutor.submission import is_link

# Windows drops a last dot or space, and GIT~1 is its other name for .git.
_NOT_ON_WINDOWS = re.compile(r'[*?"<>|]|[. ]\Z|~\d')


def read_input(path: Path) -> str:
    """Read the program's input from a file, or from our own stdin if the path is `-`."""
    try:
        with open(0 if str(path) == "-" else path, "rb") as file:
            data = file.read(MAX_STDIN_BYTES + 1)
    except OSError as error:
        raise UsageError(f"--stdin {path}: {error.strerror}.") from None
    if len(data) > MAX_STDIN_BYTES:
        raise UsageError(f"--stdin {path}: a program's input may be {MAX_STDIN_BYTES >> 20} MB at most.")
    return text.from_utf8(data, f"--stdin {path}")


def make_folder(folder: Path) -> None:
    """Create the folder before the run, so that a bad path does not lose the program's files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"--out {folder}: {error.strerror}.") from None


def save(files: Iterable[OutputFile], folder: Path) -> dict[str, str]:
    """Save the program's files in `folder`, and return a phrase for each that says what happened to it.

    The program chose the names, so unsafe ones are refused and no existing file is replaced.
    """
    outcomes = {}
    for file in files:
        data, parts = file.data, file.name.split("/")
        if data is None:
            continue
        if any(map(_is_unsafe, parts)):
            outcomes[file.name] = "not saved, because of its name"
            continue
        try:
            outcomes[file.name] = f"saved as {_write_new(folder, parts, data)}"
        except OSError as error:
            outcomes[file.name] = f"not saved: {error.strerror}"
    return outcomes


def _is_unsafe(part: str) -> bool:
    """Whether this part of a path is hidden, unprintable, or has a special meaning on some system."""
    if sys.platform == "win32" and (text.is_device(part) or _NOT_ON_WINDOWS.search(part)):
        return True
    return part.startswith(".") or not part.isprintable() or "\\" in part or ":" in part


def _write_new(folder: Path, parts: list[str], data: bytes) -> Path:
    """Write the file without following links. If its name is taken, add a number."""
    for part in parts[:-1]:
        folder = folder / part
        if os.path.lexists(folder) and is_link(folder.lstat()):
            raise OSError(0, "its folder is a link")
        folder.mkdir(exist_ok=True)
    wanted = path = folder / parts[-1]
    numbers = itertools.count(2)
    while True:
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
        else:
            return path
