"""Finds an exercise on disk and reads its files, following no path or link out of its folder."""

import difflib
import os
import stat
import sys
import tomllib
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sandtutor import text
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises import alternatives, exercism, layout, manifest
from sandtutor.exercises.content import Content
from sandtutor.exercises.manifest import MANIFEST, is_secret
from sandtutor.submission import CLUTTER, name_fault

COURSE = Path(__file__).parents[1] / "course"
ASSIGNMENT = "assignment.toml"
_MAX_MANIFEST_BYTES = 8 << 20
_CURLY_QUOTES = "\u201c\u201d\u2018\u2019"


def load(where: str | os.PathLike[str]) -> Content:
    """Read the exercise that a path or a built-in name refers to, in our format or in Exercism's."""
    try:
        folder = Folder(locate(where))
        if folder.has(MANIFEST):
            origin = str(folder.path / MANIFEST)
            settings = parse(origin, folder.read(MANIFEST))
            # On a file system that ignores case, the manifest may be listed as Exercise.toml.
            contents = {name: data for name, data in folder.read_all().items() if name.lower() != MANIFEST}
            content = manifest.assemble(folder.real.name, origin, settings, contents)
        else:
            config = next(filter(folder.has, exercism.CONFIGS))
            origin, data = str(folder.path / config), folder.read(config)
            content = exercism.assemble(folder.real.name, origin, data, folder.read_all(), folder.get)
        return replace(content, symlinks=folder.symlinks)
    except OSError as error:
        raise ExerciseError(f"{error.filename}: {error.strerror}.") from None


def built_in_names() -> list[str]:
    return sorted(path.parent.name for path in COURSE.glob(f"*/{MANIFEST}"))


def is_exercise(path: Path) -> bool:
    return any(os.path.lexists(path / name) for name in (MANIFEST, *exercism.CONFIGS))


def is_assignment(path: Path) -> bool:
    """Whether this is an assignment's folder, or its assignment.toml."""
    return os.path.lexists(path / ASSIGNMENT) or (path.name == ASSIGNMENT and os.path.isfile(path))


def locate(where: str | os.PathLike[str]) -> Path:
    """Return the folder of the exercise that a path or a built-in name refers to.

    A local exercise wins over a built-in one of the same name. A folder that is no exercise, such as the
    learner's own, does not.
    """
    if not isinstance(where, str | os.PathLike) or "\0" in str(where):
        raise UsageError(f"An exercise is named by its folder or its built-in name, not by {where!r}.")
    path = Path(where)
    if path.name == MANIFEST and os.path.isfile(path):
        path = path.parent
    if is_exercise(path):
        _check_out_of_reach(path)
        return path
    if is_assignment(path):
        raise ExerciseError(
            f"{path} is an assignment, and one exercise is needed here. Name the folder of one of its parts."
        )
    # PowerShell completes a folder's name to .\name\.
    name, known = os.fspath(where).rstrip("/\\").removeprefix(".\\"), built_in_names()
    if name in known:
        return COURSE / name
    if os.path.lexists(path):
        problem = f"has no {MANIFEST}" if os.path.isdir(path) else "is a file, and an exercise is a folder"
        raise ExerciseError(f"{path} {problem}. Name the exercise first, and the submission after it.")
    near = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(name[:100], known, 1))
    raise ExerciseError(f"There is no folder or built-in exercise called {text.shorten(name, 200)}.{near}")


def _check_out_of_reach(path: Path) -> None:
    """Refuse an exercise inside Python's installation, where programs could read its hidden tests."""
    real = path.resolve()
    readable = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    for root in (*readable, os.path.dirname(os.__file__), f"{sys.base_prefix}/lib"):
        if real.is_relative_to(os.path.realpath(root)) and not real.is_relative_to(COURSE.resolve()):
            raise ExerciseError(
                f"{path} lies inside Python's installation, which learners' programs can read. Move it out."
            )


class Folder:
    """Reads the files of one exercise's folder, which may hold hostile links, pipes or huge files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.real = path.resolve()
        self.symlinks: dict[str, str] = {}  # Where each link that has been read leads.

    def has(self, name: str) -> bool:
        return os.path.lexists(self.real / name)

    def get(self, name: str) -> bytes | None:
        """Read a file, or return None if there is none."""
        return self.read(name) if self.has(name) else None

    def read(self, name: str) -> bytes:
        """Read an ordinary file.

        A link must not lead out of the folder, or expose a hidden test or a right answer.
        """
        # Without `strict`, a loop of links would leave the rest of the path unresolved.
        target = Path(os.path.realpath(self.real / name, strict=True))
        if not target.is_relative_to(self.real):
            raise ExerciseError(
                f"{self.path / name} leads outside the exercise's folder. Put a copy of the file there."
            )
        leads_to = target.relative_to(self.real).as_posix()
        to_answer = alternatives.may_be_one(leads_to) and not alternatives.may_be_one(name)
        if leads_to != name and (to_answer or _looks_secret(leads_to)) and not _looks_secret(name):
            raise ExerciseError(
                f"{self.path / name} is a link to a file that learners must not get. Put a copy of what "
                "they may see there."
            )
        if leads_to != name:
            self.symlinks[text.as_typed(name)] = text.as_typed(leads_to)
        # These flags protect us if the file has become a link or a pipe since the checks above.
        flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
        handle = os.open(target, os.O_RDONLY | flags)
        try:
            about = os.fstat(handle)
            if not stat.S_ISREG(about.st_mode):
                raise ExerciseError(
                    f"{self.path / name} is not an ordinary file. Put a real one in its place."
                )
            manifest.check_size(str(self.path / name), 1, about.st_size)
            with open(handle, "rb", closefd=False) as file:
                return file.read(about.st_size)
        finally:
            os.close(handle)

    def read_all(self) -> dict[str, bytes]:
        """Read every file, except for dotfiles, caches and virtual environments."""
        found: dict[str, bytes] = {}
        pending, size = [""], 0
        for prefix in pending:
            with os.scandir(self.real / prefix) as entries:
                listed = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries)
            for last, is_folder in listed:
                name = prefix + last
                if is_folder and last.startswith(".") and layout.says_hidden(last):
                    self._check_has_no_tests(name)
                if last.startswith(".") or last in CLUTTER or (is_folder and self.has(f"{name}/pyvenv.cfg")):
                    continue
                if fault := name_fault(name):
                    raise ExerciseError(f"{self.path}: the name {name!r} {fault}. Rename it.")
                if is_folder:
                    pending.append(f"{name}/")
                else:
                    data = found[text.as_typed(name)] = self.read(name)
                    size += len(data)
                manifest.check_size(str(self.path), max(len(found), len(pending)), size)
        return found

    def _check_has_no_tests(self, name: str) -> None:
        if any(map(layout.is_test_file, os.listdir(self.real / name))):
            raise ExerciseError(
                f"{self.path / name} is never read, because its name starts with a dot. To have its tests "
                f"run, move them to {layout.HIDDEN}."
            )


def _looks_secret(name: str) -> bool:
    """Whether a path is named like something that learners must not get."""
    parts = name.split("/")
    is_marked = any(map(layout.says_hidden, parts)) or any(map(layout.says_solution, parts[:-1]))
    return is_marked or is_secret(name.lower())


def parse(origin: str, data: bytes) -> dict[str, Any]:
    """Parse a TOML file. `origin` names it in errors."""
    if len(data) > _MAX_MANIFEST_BYTES:
        raise ExerciseError(
            f"{origin} is larger than 8 MB. Move large inputs to files, and list them in `provided`."
        )
    source = text.from_utf8(data, origin, ExerciseError)
    try:
        return tomllib.loads(source)
    except RecursionError:
        raise ExerciseError(f"{origin} is nested too deeply to read.") from None
    except ValueError as error:
        raise ExerciseError(f"{origin} is not valid TOML: {error}.{_advice(source, str(error))}") from None


def _advice(source: str, message: str) -> str:
    """Guess the cause of a TOML error from its line, and return a sentence to append, or nothing."""
    number = message.rpartition("at line ")[2].partition(",")[0]
    line = source.split("\n")[int(number) - 1] if number.isdigit() else ""
    value = line.partition("=")[2].strip()
    if any(quote in line for quote in _CURLY_QUOTES):
        return " That line has curly quotes: type them again as straight ones."
    if line.lstrip().startswith("```"):
        return " Backticks mark code on a web page. Remove that line, and its partner."
    if "\xa0" in line:
        return " That line has a no-break space, as copied text often does. Type its spaces again."
    if "\\" in line and "\\" in message:
        return " In double quotes a backslash starts an escape. Double it, or use single quotes."
    if value in ("True", "False") and not line.lstrip().startswith("returns"):
        return f" TOML spells it {value.lower()}."
    if value and not value.startswith(('"', "'", "[", "{")):
        return " Text and Python code go in quotes."
    return ""
