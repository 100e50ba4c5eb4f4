"""Selects the files that an exercise asks for from what a learner handed in, or says why it cannot.

Learners rename files, hand in several versions and nest zips. Each guess is recorded in a note. If the answer
is not clear, nothing is selected and the teacher decides.
"""

import itertools
import re
import sys
from collections.abc import Iterable, Sequence
from os.path import splitext
from typing import NamedTuple

from sandtutor import file_names, text
from sandtutor.classroom import archives
from sandtutor.classroom.archives import Member, UnreadableError, is_clutter
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.file_names import PROGRAM, bare, readings
from sandtutor.notebook import reading as notebooks
from sandtutor.service.imports import imported
from sandtutor.submission import MAIN, MAX_SAVED_SOURCE_BYTES, UNDECODABLE, Submission, submit

MAX_FILE_BYTES = 50_000_000
MAX_READ_BYTES = 250_000_000  # For one learner.
MAX_CODE_BYTES = 5_000_000
MAX_NOTEBOOK_PARTS = 1_000_000  # JSON objects and lists, which are slow to build. Ten values count as one.
MAX_PROGRAMS = 2000
MAX_ZIPS = 10
_MAX_CANDIDATES = 20
_MAX_NAMED = 4
_SUPPORT_FILE = re.compile(r"(test_.*|.*_test|conftest|setup|__init__)\.py", re.IGNORECASE)
_OTHER_FORMATS = {
    "%PDF": "a PDF",
    "{\\rtf": "rich text",
    "<!doctype html": "a web page",
    "<html": "a web page",
}
_EXERCISE_FILES = ("README.md", "exercise.toml")
_TOO_LARGE = "is larger than 1 MB"
_OVER_BUDGET = {
    "files": f"There is more than {MAX_READ_BYTES // 1_000_000} MB to look through.",
    "code": f"There is more than {MAX_CODE_BYTES // 1_000_000} MB of code to look through.",
    "notebooks": "There is too much saved output to read. Clear each notebook's outputs, and save it again.",
}
_IN_A_VENV = {"bin", "scripts", "lib", "lib64", "include", "share"}


class SelectionError(UsageError):
    """No file is clearly the answer. The message names only the learner's own files, so they may read it."""


class SelectedFiles(NamedTuple):
    """A learner's submission, with `notes` on which file was taken for which, and what was left out."""

    submission: Submission
    notes: tuple[str, ...]


def select_files(members: Iterable[Member], exercise: Exercise, own_name: str | None = None) -> SelectedFiles:
    """Build a submission from one learner's files, or raise SelectionError.

    `own_name` is the learner's name, if their file may be named after them.
    """
    try:
        return _FileSelector(members, exercise, own_name).select()
    except SelectionError:
        raise
    except UsageError as error:
        raise SelectionError(str(error)) from None


class _FileSelector:
    """The state of one selection. Each file is read at most once, and all reads count against budgets."""

    def __init__(self, members: Iterable[Member], exercise: Exercise, own_name: str | None) -> None:
        self._exercise, self._own_name = exercise.content, own_name
        self._budgets = {"files": MAX_READ_BYTES, "code": MAX_CODE_BYTES, "notebooks": MAX_NOTEBOOK_PARTS}
        self._contents: dict[tuple[Member, bool], str | bytes] = {}
        self._files: dict[str, str | bytes] = {}
        self._origins: dict[str, Member] = {}
        self._used: set[Member] = set()
        self._notes: list[str] = []
        self._wanted = {_base_name(name) for name in exercise.files}
        given = (*self._exercise.visible.files, *self._exercise.provided)
        self._exercise_names = self._wanted | {_base_name(name) for name in given}
        self._members = self._with_zips_open(_relevant_files(members))
        self._programs = [one for one in self._members if PROGRAM.search(one.parts[-1])]
        if len(self._programs) > MAX_PROGRAMS:
            raise SelectionError(f"There are more than {MAX_PROGRAMS:,} programs to look through.")
        # For each file name, the names that it may stand for. Only one with the right ending has any.
        endings = tuple(splitext(name)[1].lower() for name in (*self._exercise_names, *_EXERCISE_FILES))
        self._readings = {
            name: readings(name) if name.lower().endswith(endings) or PROGRAM.search(name) else set()
            for name in {one.parts[-1] for one in self._members}
        }

    def select(self) -> SelectedFiles:
        wanted = self._exercise.files
        for name in wanted:
            self._select_by_name(name)
        self._select_by_elimination()
        entry = self._files.get(wanted[0])
        if entry is None:
            raise SelectionError(self._nothing_found())
        self._check_is_an_answer(entry)
        self._add_imported_modules()
        submission = submit(self._files, wanted=wanted)
        self._notes += [
            f"There is no {name}." for name in wanted if name not in self._files | submission.sources
        ]
        if rest := [one for one in self._programs if one not in self._used and self._is_own_work(one)]:
            self._notes.append(f"Left out {_listed(rest)}.")
        skipped = [f"Skipped {one.name}, which {one.problem}." for one in self._members if one.problem]
        return SelectedFiles(submission, (*self._notes, *skipped[:_MAX_NAMED]))

    def _with_zips_open(self, members: list[Member]) -> list[Member]:
        """Replace each zip with its files. Even one beside the answer may hold a later version of it."""
        budget, found, zips = archives.FileBudget(archives.MAX_INNER_MEMBERS), [], 0
        for one in members:  # The list grows during the loop.
            if not one.is_zip or one.parts[-1] in self._exercise_names:
                found.append(one)
                continue
            if (zips := zips + 1) > MAX_ZIPS:
                raise SelectionError(f"There are more than {MAX_ZIPS} zips to look through.")
            try:
                self._spend("files", one.size * (one.size <= archives.MAX_INNER_ZIP_BYTES))
                inside = one.unzipped(budget)
                members += _relevant_files(file.at(*one.parts, *filter(None, file.parts)) for file in inside)
            except archives.TooManyFilesError:
                raise SelectionError(f"There are more than {budget.limit:,} files to look through.") from None
            except UnreadableError as error:
                found.append(Member(one.parts, problem=str(error)))
        return found

    def _select_by_name(self, name: str) -> None:
        """Select the exercise's file `name` from the files whose names are like it, if there are any."""
        path, key = tuple(name.split("/")), bare(_base_name(name))
        matches = [
            one
            for one in self._members
            if key in self._readings[last := one.parts[-1]]
            and (last == path[-1] or last not in self._wanted)
            and one not in self._used
        ]
        if sum(_base_name(one) == path[-1] for one in self._exercise.files) > 1:
            matches = [one for one in matches if one.parts[-len(path) :] == path]
        elif matches and name.endswith(".py"):
            matches += self._variants(name, matches)
        if matches:
            self._select(name, matches)

    def _variants(self, name: str, matches: list[Member]) -> list[Member]:
        """Other versions of `name`, such as `leap_final.py`.

        A file that imports the program, or that the program imports, is a module and not a version.
        """
        others = [
            one for one in self._other_programs() if file_names.is_variant(one.parts[-1], _base_name(name))
        ]
        if not others or len(others) > _MAX_CANDIDATES:
            return others
        modules = {
            bare(f"{module}.py")
            for one in self._current_versions(name, matches)
            for module in self._imports(one)
        }
        others = [one for one in others if modules.isdisjoint(self._readings[one.parts[-1]])]
        own = _base_name(name).removesuffix(".py")
        return [one for one in others if file_names.says_old(one.name, name) or own not in self._imports(one)]

    def _imports(self, member: Member) -> set[str]:
        return set(imported(str(self._content(member, ".py"))))

    def _select_by_elimination(self) -> None:
        """If exactly one source file is still missing, select it from the remaining programs."""
        missing = [name for name in self._exercise.files if name not in self._files and name.endswith(".py")]
        programs = self._other_programs()
        if len(missing) == 1 and programs:
            self._select(missing[0], programs)
        elif missing and programs:
            raise SelectionError(
                f"It is unclear which of {', '.join(missing)} is meant by {_listed(programs)}."
            )

    def _current_versions(self, name: str, versions: list[Member]) -> list[Member]:
        """Drop the versions that are named as old, and a notebook that lies beside its export.

        That is done only if a file with exactly the right name has an answer in it.
        """
        if len(versions) > _MAX_CANDIDATES:
            raise _more_than_one(name, versions)
        recent = [one for one in versions if not file_names.says_old(one.name, name)]
        exact = [one for one in recent if one.parts[-1] == _base_name(name)]
        if all(self._is_unwritten(name, self._content(one, name)) for one in exact):
            return versions
        exports = {(*one.parts[:-1], one.parts[-1].removesuffix(".py") + ".ipynb") for one in exact}
        return [one for one in recent if one.parts not in exports]

    def _choose(self, name: str, versions: list[Member]) -> Member:
        """Choose among the versions of `name`, or raise SelectionError.

        Identical copies count as one, and an untouched starter beside an answer does not count.
        """
        versions = sorted(
            self._current_versions(name, versions), key=lambda one: one.parts[-1] != _base_name(name)
        )
        written = [one for one in versions if not self._is_unwritten(name, self._content(one, name))]
        self._used.update(versions)
        if len({self._content(one, name) for one in written}) <= 1:
            return (written or versions)[0]
        if not (latest := _latest(written)):
            raise _more_than_one(name, versions)
        earlier = [one for one in written if one is not latest]
        self._notes.append(f"{latest.name} was uploaded after {_listed(earlier)}.")
        return latest

    def _select(self, name: str, versions: list[Member]) -> None:
        """Choose one of the versions to be the exercise's file `name`, and note any renaming."""
        member = self._origins[name] = self._choose(name, versions)
        self._files[name] = self._content(member, name)
        if ".ipynb" in member.parts[-1].lower():
            self._notes.append(f"Read the code cells of {member.name} as {name}.")
        elif member.parts[-1] != _base_name(name) and not self._is_named_for_learner(member):
            self._notes.append(f"Read {member.name} as {name}.")

    def _content(self, member: Member, name: str) -> str | bytes:
        """The member's content, as source text if it stands for a .py file `name`, and else as bytes."""
        key = member, name.endswith(".py")
        if key not in self._contents:
            content = self._contents[key] = self._read(member, name)
            self._spend("code", len(content) * isinstance(content, str))
        return self._contents[key]

    def _read(self, member: Member, name: str) -> str | bytes:
        is_notebook = name.endswith(".py") and ".ipynb" in member.parts[-1].lower()
        try:
            self._spend("files", member.size * (member.size <= MAX_FILE_BYTES))
            if name.endswith(".py") and not is_notebook and member.size > MAX_SAVED_SOURCE_BYTES:
                raise UnreadableError(_TOO_LARGE)
            data = member.read(MAX_FILE_BYTES)
            if not name.endswith(".py"):
                return data
            if is_notebook or notebooks.looks_like_notebook(data):
                self._spend("notebooks", data.count(b"{") + data.count(b"[") + data.count(b",") // 10)
                return _source_text(notebooks.as_script(member.name, data))
            return _source_text(data)
        except UnreadableError as error:
            raise SelectionError(f"{member.name} {error}.") from None

    def _spend(self, budget: str, amount: int) -> None:
        """Charge one of the budgets, and raise SelectionError once it is used up."""
        self._budgets[budget] -= amount
        if self._budgets[budget] < 0:
            raise SelectionError(_OVER_BUDGET[budget])

    def _is_unwritten(self, name: str, content: str | bytes) -> bool:
        """Whether the content is empty, or the unchanged starter."""
        return content.strip() in ("", b"", self._exercise.starter.get(name, "").strip())

    def _check_is_an_answer(self, entry: str | bytes) -> None:
        """Raise SelectionError if the selected files are empty, or unchanged while other files exist."""
        name = self._exercise.files[0]
        if not all(self._is_unwritten(one, self._files[one]) for one in self._files):
            return
        what = "is the starter, unchanged" if entry.strip() else "has no code in it"
        finding = f"{self._origins[name].name} {what}"
        known = {bare(one) for one in (*self._exercise_names, *_EXERCISE_FILES)}
        unused = (one for one in self._members if one not in self._used)
        if others := [one for one in unused if known.isdisjoint(self._readings[one.parts[-1]])]:
            raise SelectionError(f"{finding}, and the answer may be in {_listed(others)}.")
        if not entry.strip():
            raise SelectionError(f"{finding}.")
        self._notes.append(f"{finding}.")

    def _add_imported_modules(self) -> None:
        """Add the learner's own modules that the program imports, so that splitting it up is safe."""
        modules, beside = self._modules()
        if not modules and not beside:
            return
        sources = [source for source in self._files.values() if isinstance(source, str)]
        added = []
        seen = {*self._files, *self._exercise.provided}
        for source in sources:  # The list grows during the loop.
            for module in dict.fromkeys(imported(source)):
                if (file := f"{module}.py") in seen:
                    continue
                seen.add(file)
                files = modules.get(module, {})
                # Canvas makes `rules-1.py` of a `rules.py` that is handed in again.
                if (versions := beside.get(bare(file))) and (files or module not in sys.stdlib_module_names):
                    files = files | {file: self._choose(file, versions)}
                for name, one in files.items():
                    if name not in self._files and name not in self._exercise.provided:
                        self._files[name] = self._content(one, name)
                        sources.append(str(self._files[name]))
                        added.append(one)
        self._used.update(added)
        if added:
            self._notes.append(f"Also used {_listed(added)}, which the program imports.")

    def _modules(self) -> tuple[dict[str, dict[str, Member]], dict[str, list[Member]]]:
        """The files that each top-level import would need, and the program's neighbours by bare name."""
        entry = self._exercise.files[0]
        base = self._origins[entry].parts[: -1 - entry.count("/")]
        modules: dict[str, dict[str, Member]] = {}
        beside: dict[str, list[Member]] = {}
        for one in self._programs:
            if one.parts[: len(base)] != base or one in self._used:
                continue
            below = one.parts[len(base) :]
            if one.parts[-1].endswith(".py"):
                for path in {below, base[-1:] + below}:  # As `from src.rules import ...` has it, too.
                    modules.setdefault(path[0].removesuffix(".py"), {})["/".join(path)] = one
            if len(below) == 1:
                for reading in self._readings[below[0]]:
                    beside.setdefault(reading, []).append(one)
        return modules, beside

    def _other_programs(self) -> list[Member]:
        """The unused programs, without copies of the exercise's own files, which are often handed back."""
        known = {bare(name) for name in self._exercise_names}

        def is_candidate(program: Member) -> bool:
            is_unknown = known.isdisjoint(self._readings[program.parts[-1]])
            return self._is_named_for_learner(program) or (is_unknown and self._is_own_work(program))

        return [program for program in self._programs if program not in self._used and is_candidate(program)]

    def _is_own_work(self, program: Member) -> bool:
        """Whether the learner wrote this file, as opposed to a test or a file given by the exercise."""
        last = program.parts[-1]
        return last in self._wanted or not (last in self._exercise_names or _SUPPORT_FILE.fullmatch(last))

    def _is_named_for_learner(self, member: Member) -> bool:
        return len(member.parts) == 1 and PROGRAM.sub("", member.parts[0]) == self._own_name

    def _nothing_found(self) -> str:
        """The message for when no file can be the entry point."""
        if skipped := [f"{one.name} {one.problem}." for one in self._members if one.problem]:
            return " ".join(skipped[:_MAX_NAMED])
        if not self._members:
            return "No file was handed in."
        return f"There is no {self._exercise.files[0]}, only {_listed(self._members)}."


def _relevant_files(members: Iterable[Member]) -> list[Member]:
    """The files without folders, clutter and virtual environments."""
    files = [one for one in members if not one.is_folder and (one.problem or not is_clutter(one.parts[-1]))]
    venvs = {one.parts[:-1] for one in files if one.parts[-1] == "pyvenv.cfg"}

    def is_in_venv(path: tuple[str, ...]) -> bool:
        return any(path[:depth] in venvs and part.lower() in _IN_A_VENV for depth, part in enumerate(path))

    return [file for file in files if not (venvs and is_in_venv(file.parts))]


def _base_name(name: str) -> str:
    return name.rpartition("/")[2]


def _latest(versions: list[Member]) -> Member | None:
    """The version that was uploaded last, if the LMS says so and its name also has the highest copy number.

    Files that are uploaded together arrive in any order, so neither sign is enough alone.
    """
    if not set.intersection(*(readings(one.parts[-1]) for one in versions)):
        return None
    order = []
    for one in versions:
        number = file_names.copy_number(one.parts[-1])
        if one.upload is None or number is None:
            return None
        order.append((one.upload, number))
    pairs = itertools.pairwise(sorted(order))
    if all(first[0] < second[0] and first[1] < second[1] for first, second in pairs):
        return versions[order.index(max(order))]
    return None


def _more_than_one(name: str, versions: list[Member]) -> SelectionError:
    return SelectionError(f"More than one file could be {name}: {_listed(versions)}.")


def _source_text(content: str | bytes) -> str:
    """Decode a source file. Raises UnreadableError if it is something else, such as a renamed PDF."""
    head = content[:100] if isinstance(content, str) else content[:100].decode("utf-8-sig", "replace")
    for start, kind in _OTHER_FORMATS.items():
        if head.lstrip().lower().startswith(start.lower()):
            raise UnreadableError(f"is {kind}, not Python source text")
    read = submit({MAIN: content})
    for why in read.unreadable.values():
        reasons = {"too_large": _TOO_LARGE, "encoding": UNDECODABLE}
        raise UnreadableError(reasons.get(why, "is not Python source text"))
    return read.sources[MAIN]


def _listed(members: Sequence[Member]) -> str:
    """The first few names, as in "a.py, b.py and 3 more"."""
    names = [text.shorten(one.name, 100) for one in members[:_MAX_NAMED]]
    names += [f"{len(members) - _MAX_NAMED} more"] * (len(members) > _MAX_NAMED)
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
