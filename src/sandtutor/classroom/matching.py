"""Picks from what a learner handed in the files that an exercise asks for, or says why it cannot."""

import itertools
import os
import re
import sys
from collections.abc import Iterable, Sequence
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
_NO_ANSWER = re.compile(r"(test_.*|.*_test|conftest|setup|__init__)\.py", re.IGNORECASE)
_DISGUISES = {"%PDF": "a PDF", "{\\rtf": "rich text", "<!doctype html": "a web page", "<html": "a web page"}
_OF_AN_EXERCISE = ("README.md", "exercise.toml")
_TOO_LARGE = "is larger than 1 MB"
_TOO_MUCH = {
    "files": f"There is more than {MAX_READ_BYTES // 1_000_000} MB to look through.",
    "code": f"There is more than {MAX_CODE_BYTES // 1_000_000} MB of code to look through.",
    "notebooks": "There is too much saved output to read. Clear each notebook's outputs, and save it again.",
}
_IN_A_VENV = {"bin", "scripts", "lib", "lib64", "include", "share"}


class UnclearError(UsageError):
    """The teacher must look. Its message holds only the learner's own file names."""


class Handed(NamedTuple):
    """`notes` say what was taken for what, and what was left out."""

    submission: Submission
    notes: tuple[str, ...]


def pick(members: Iterable[Member], exercise: Exercise, own_name: str | None = None) -> Handed:
    """A file may be named `own_name`, after its learner."""
    try:
        return _Picker(members, exercise, own_name).pick()
    except UnclearError:
        raise
    except UsageError as error:
        raise UnclearError(str(error)) from None


class _Picker:
    """Its work grows in step with a learner's files: each is read at most once, and against one budget."""

    def __init__(self, members: Iterable[Member], exercise: Exercise, own_name: str | None) -> None:
        self._exercise, self._own_name = exercise.content, own_name
        self._room = {"files": MAX_READ_BYTES, "code": MAX_CODE_BYTES, "notebooks": MAX_NOTEBOOK_PARTS}
        self._contents: dict[tuple[Member, bool], str | bytes] = {}
        self._files: dict[str, str | bytes] = {}
        self._origins: dict[str, Member] = {}
        self._used: set[Member] = set()
        self._notes: list[str] = []
        self._wanted = {_last(name) for name in exercise.files}
        self._ours = self._wanted | {
            _last(name) for name in (*self._exercise.visible.files, *self._exercise.provided)
        }
        self._members = self._with_zips_open(_worth_a_look(members))
        self._programs = [one for one in self._members if PROGRAM.search(one.parts[-1])]
        if len(self._programs) > MAX_PROGRAMS:
            raise UnclearError(f"There are more than {MAX_PROGRAMS:,} programs to look through.")
        # Only a file with the right ending can stand for one of the exercise's.
        endings = tuple(os.path.splitext(name)[1].lower() for name in (*self._ours, *_OF_AN_EXERCISE))
        self._readings = {
            name: readings(name) if name.lower().endswith(endings) or PROGRAM.search(name) else set()
            for name in {one.parts[-1] for one in self._members}
        }

    def pick(self) -> Handed:
        wanted = self._exercise.files
        for name in wanted:
            self._by_name(name)
        self._by_elimination()
        entry = self._files.get(wanted[0])
        if entry is None:
            raise UnclearError(self._nothing_found())
        self._check_is_an_answer(entry)
        self._add_what_it_imports()
        submission = submit(self._files, wanted=wanted)
        self._notes += [
            f"There is no {name}." for name in wanted if name not in self._files | submission.sources
        ]
        if rest := [one for one in self._programs if one not in self._used and self._is_own_work(one)]:
            self._notes.append(f"Left out {_listed(rest)}.")
        self._notes += [f"Skipped {one.name}, which {one.problem}." for one in self._members if one.problem][
            :_MAX_NAMED
        ]
        return Handed(submission, tuple(self._notes))

    def _with_zips_open(self, members: list[Member]) -> list[Member]:
        """A zip may hold a later version of a file beside it, so all are opened."""
        allowance, found, zips = archives.Allowance(archives.MAX_INNER_MEMBERS), [], 0
        for one in members:  # It grows meanwhile.
            if not one.is_zip or one.parts[-1] in self._ours:
                found.append(one)
                continue
            if (zips := zips + 1) > MAX_ZIPS:
                raise UnclearError(f"There are more than {MAX_ZIPS} zips to look through.")
            try:
                self._spend("files", one.size * (one.size <= archives.MAX_INNER_ZIP_BYTES))
                inside = one.unzipped(allowance)
                members += _worth_a_look(file.at(*one.parts, *filter(None, file.parts)) for file in inside)
            except archives.TooManyError:
                raise UnclearError(f"There are more than {allowance.most:,} files to look through.") from None
            except UnreadableError as error:
                found.append(Member(one.parts, problem=str(error)))
        return found

    def _by_name(self, name: str) -> None:
        path, key = tuple(name.split("/")), bare(_last(name))
        like = [
            one
            for one in self._members
            if key in self._readings[last := one.parts[-1]]
            and (last == path[-1] or last not in self._wanted)
            and one not in self._used
        ]
        if sum(_last(one) == path[-1] for one in self._exercise.files) > 1:
            like = [one for one in like if one.parts[-len(path) :] == path]
        elif like and name.endswith(".py"):
            like += self._variants(name, like)
        if like:
            self._take(name, like)

    def _variants(self, name: str, like: list[Member]) -> list[Member]:
        """Such as `leap_final.py`, unless it imports the program or the program imports it."""
        others = [one for one in self._other_programs() if file_names.is_variant(one.parts[-1], _last(name))]
        if not others or len(others) > _MAX_CANDIDATES:
            return others
        modules = {bare(f"{module}.py") for one in self._current(name, like) for module in self._imports(one)}
        return [
            one
            for one in others
            if modules.isdisjoint(self._readings[one.parts[-1]])
            and (
                file_names.says_old(one.name, name)
                or _last(name).removesuffix(".py") not in self._imports(one)
            )
        ]

    def _imports(self, member: Member) -> set[str]:
        return set(imported(str(self._content(member, ".py"))))

    def _by_elimination(self) -> None:
        missing = [name for name in self._exercise.files if name not in self._files and name.endswith(".py")]
        programs = self._other_programs()
        if len(missing) == 1 and programs:
            self._take(missing[0], programs)
        elif missing and programs:
            raise UnclearError(
                f"It is unclear which of {', '.join(missing)} is meant by {_listed(programs)}."
            )

    def _current(self, name: str, versions: list[Member]) -> list[Member]:
        """Without a notebook beside its export, and without what its learner calls old."""
        exact = [
            one
            for one in versions
            if one.parts[-1] == _last(name) and not file_names.says_old(one.name, name)
        ]
        if len(versions) > _MAX_CANDIDATES:
            raise _more_than_one(name, versions)
        if not any(not self._is_unwritten(name, self._content(one, name)) for one in exact):
            return versions
        exports = {(*one.parts[:-1], one.parts[-1].removesuffix(".py") + ".ipynb") for one in exact}
        return [
            one for one in versions if one.parts not in exports and not file_names.says_old(one.name, name)
        ]

    def _choose(self, name: str, versions: list[Member]) -> Member:
        """Copies of one another are one version, and an untouched starter beside an answer is none."""
        versions = sorted(self._current(name, versions), key=lambda one: one.parts[-1] != _last(name))
        written = [one for one in versions if not self._is_unwritten(name, self._content(one, name))]
        self._used.update(versions)
        if len({self._content(one, name) for one in written}) <= 1:
            return (written or versions)[0]
        if not (latest := _latest(written)):
            raise _more_than_one(name, versions)
        earlier = [one for one in written if one is not latest]
        self._notes.append(f"{latest.name} was uploaded after {_listed(earlier)}.")
        return latest

    def _take(self, name: str, versions: list[Member]) -> None:
        member = self._origins[name] = self._choose(name, versions)
        self._files[name] = self._content(member, name)
        if ".ipynb" in member.parts[-1].lower():
            self._notes.append(f"Read the code cells of {member.name} as {name}.")
        elif member.parts[-1] != _last(name) and not self._is_named_for_learner(member):
            self._notes.append(f"Read {member.name} as {name}.")

    def _content(self, member: Member, name: str) -> str | bytes:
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
                return _checked(notebooks.as_script(member.name, data))
            return _checked(data)
        except UnreadableError as error:
            raise UnclearError(f"{member.name} {error}.") from None

    def _spend(self, budget: str, amount: int) -> None:
        self._room[budget] -= amount
        if self._room[budget] < 0:
            raise UnclearError(_TOO_MUCH[budget])

    def _is_unwritten(self, name: str, content: str | bytes) -> bool:
        return content.strip() in ("", b"", self._exercise.starter.get(name, "").strip())

    def _check_is_an_answer(self, entry: str | bytes) -> None:
        name = self._exercise.files[0]
        if not all(self._is_unwritten(one, self._files[one]) for one in self._files):
            return
        what = "is the starter, unchanged" if entry.strip() else "has no code in it"
        said = f"{self._origins[name].name} {what}"
        known = {bare(one) for one in (*self._ours, *_OF_AN_EXERCISE)}
        unused = (one for one in self._members if one not in self._used)
        if others := [one for one in unused if known.isdisjoint(self._readings[one.parts[-1]])]:
            raise UnclearError(f"{said}, and the answer may be in {_listed(others)}.")
        if not entry.strip():
            raise UnclearError(f"{said}.")
        self._notes.append(f"{said}.")

    def _add_what_it_imports(self) -> None:
        """They were handed in, so a learner who split the program up does not lose by it."""
        modules, beside = self._modules()
        if not modules and not beside:
            return
        sources = [source for source in self._files.values() if isinstance(source, str)]
        added = []
        seen = {*self._files, *self._exercise.provided}
        for source in sources:  # It grows meanwhile.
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
        """The files that each import would bring in, and those beside the program by their bare names."""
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
        """Those that are named like none of the exercise's own files, which learners often hand back."""
        known = {bare(name) for name in self._ours}
        return [
            one
            for one in self._programs
            if one not in self._used
            and (
                self._is_named_for_learner(one)
                or (self._is_own_work(one) and known.isdisjoint(self._readings[one.parts[-1]]))
            )
        ]

    def _is_own_work(self, program: Member) -> bool:
        last = program.parts[-1]
        return last in self._wanted or not (last in self._ours or _NO_ANSWER.fullmatch(last))

    def _is_named_for_learner(self, member: Member) -> bool:
        return len(member.parts) == 1 and PROGRAM.sub("", member.parts[0]) == self._own_name

    def _nothing_found(self) -> str:
        if skipped := [f"{one.name} {one.problem}." for one in self._members if one.problem]:
            return " ".join(skipped[:_MAX_NAMED])
        if not self._members:
            return "No file was handed in."
        return f"There is no {self._exercise.files[0]}, only {_listed(self._members)}."


def _worth_a_look(members: Iterable[Member]) -> list[Member]:
    files = [one for one in members if not one.is_folder and (one.problem or not is_clutter(one.parts[-1]))]
    venvs = {one.parts[:-1] for one in files if one.parts[-1] == "pyvenv.cfg"}
    return [
        one
        for one in files
        if not (
            venvs
            and any(
                one.parts[:at] in venvs and part.lower() in _IN_A_VENV for at, part in enumerate(one.parts)
            )
        )
    ]


def _last(name: str) -> str:
    return name.rpartition("/")[2]


def _latest(versions: list[Member]) -> Member | None:
    """The last to be uploaded, if the LMS says which that is and its name has the highest number too.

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


def _more_than_one(name: str, versions: list[Member]) -> UnclearError:
    return UnclearError(f"More than one file could be {name}: {_listed(versions)}.")


def _checked(content: str | bytes) -> str:
    head = content[:100] if isinstance(content, str) else content[:100].decode("utf-8-sig", "replace")
    for start, kind in _DISGUISES.items():
        if head.lstrip().lower().startswith(start.lower()):
            raise UnreadableError(f"is {kind}, not Python source text")
    read = submit({MAIN: content})
    for why in read.unreadable.values():
        reasons = {"too_large": _TOO_LARGE, "encoding": UNDECODABLE}
        raise UnreadableError(reasons.get(why, "is not Python source text"))
    return read.sources[MAIN]


def _listed(members: Sequence[Member]) -> str:
    names = [text.shorten(one.name, 100) for one in members[:_MAX_NAMED]]
    names += [f"{len(members) - _MAX_NAMED} more"] * (len(members) > _MAX_NAMED)
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
