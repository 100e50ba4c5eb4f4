"""Picks from what a learner handed in the files that an exercise asks for, or says why it cannot."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sandtutor import text
from sandtutor.classroom.archives import Member, UnreadableError, is_clutter
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.file_names import PROGRAM, bare, is_like, readings
from sandtutor.notebook import reading as notebooks
from sandtutor.reviewing.imports import imported
from sandtutor.submission import MAIN, MAX_SAVED_SOURCE_BYTES, UNDECODABLE, Submission, submit

MAX_FILE_BYTES = 50_000_000
MAX_READ_BYTES = 250_000_000  # For one learner.
MAX_ZIPS = 10
_MOST_CANDIDATES = 20
_MOST_NAMED = 4
_NO_ANSWER = re.compile(r"(test_.*|.*_test|conftest|setup|__init__)\.py", re.IGNORECASE)
_DISGUISES = {"%PDF": "a PDF", "{\\rtf": "rich text", "<!doctype html": "a web page", "<html": "a web page"}
_OF_AN_EXERCISE = ("README.md", "exercise.toml")
_TOO_LARGE = "is larger than 1 MB"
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
    def __init__(self, members: Iterable[Member], exercise: Exercise, own_name: str | None) -> None:
        self._exercise, self._own_name = exercise._content, own_name
        self._room = MAX_READ_BYTES
        self._files: dict[str, str | bytes] = {}
        self._origins: dict[str, Member] = {}
        self._notes: list[str] = []
        self._members = _worth_a_look(members)

    def pick(self) -> Handed:
        wanted = self._exercise.files
        if any(one.is_zip for one in self._members) and not self._has_all_outside_zips():
            self._open_zips()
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
        self._notes += [f"Skipped {one.name}, which {one.problem}." for one in self._members if one.problem][
            :_MOST_NAMED
        ]
        return Handed(submission, tuple(self._notes))

    def _has_all_outside_zips(self) -> bool:
        at_hand = {one.parts[-1]: one for one in self._members}
        entry, *others = (at_hand.get(name.rpartition("/")[2]) for name in self._exercise.files)
        name = self._exercise.files[0]
        return entry is not None and all(others) and not self._is_unwritten(name, self._content(entry, name))

    def _open_zips(self) -> None:
        for _ in range(MAX_ZIPS):
            if not (archive := next((one for one in self._members if one.is_zip), None)):
                return
            self._members.remove(archive)
            try:
                self._charge(archive)
                self._members += _worth_a_look(
                    one.at(*archive.parts, *filter(None, one.parts)) for one in archive.unzipped()
                )
            except UnreadableError as error:
                self._members.append(Member(archive.parts, problem=str(error)))
        if any(one.is_zip for one in self._members):
            raise UnclearError(f"There are more than {MAX_ZIPS} zips to look through.")

    def _by_name(self, name: str) -> None:
        """The right name wins over one that is only like it, and a file over those in folders beside it."""
        path, others = tuple(name.split("/")), {one.rpartition("/")[2] for one in self._exercise.files}
        like = [
            one
            for one in self._unused()
            if one.parts[-1] == path[-1] or (one.parts[-1] not in others and is_like(one.parts[-1], path[-1]))
        ]
        if sum(one.endswith(f"/{path[-1]}") or one == path[-1] for one in self._exercise.files) > 1:
            like = [one for one in like if one.parts[-len(path) :] == path]
        if not like:
            return
        exact = [one for one in like if one.parts[-1] == path[-1]]
        top = min((one.parts[:-1] for one in exact), key=len, default=())
        best = [one for one in exact if one.parts[:-1] == top or one.parts[: len(top)] != top]
        if not best or (len(like) > len(best) and self._is_unwritten(name, self._content(best[0], name))):
            best = like
        self._take(name, best)
        if rest := [one for one in like if one not in best]:
            self._notes.append(f"Left out {_listed(rest)}.")

    def _by_elimination(self) -> None:
        missing = [name for name in self._exercise.files if name not in self._files and name.endswith(".py")]
        programs = self._other_programs()
        if len(missing) == 1 and programs:
            self._take(missing[0], programs)
        elif missing and programs:
            raise UnclearError(
                f"It is unclear which of {', '.join(missing)} is meant by {_listed(programs)}."
            )

    def _take(self, name: str, candidates: list[Member]) -> None:
        """Copies of one another are one reading. An untouched starter beside an answer is none."""
        readings = {self._content(one, name): one for one in reversed(candidates[:_MOST_CANDIDATES])}
        written = {content: one for content, one in readings.items() if not self._is_unwritten(name, content)}
        if len(written) > 1 or len(candidates) > _MOST_CANDIDATES:
            raise UnclearError(f"More than one file could be {name}: {_listed(candidates)}.")
        content, member = (written or readings).popitem()
        self._files[name], self._origins[name] = content, member
        if ".ipynb" in member.parts[-1].lower():
            self._notes.append(f"Read the code cells of {member.name} as {name}.")
        elif member.parts[-1] != name.rpartition("/")[2] and not self._is_named_for_learner(member):
            self._notes.append(f"Read {member.name} as {name}.")

    def _content(self, member: Member, name: str) -> str | bytes:
        is_notebook = name.endswith(".py") and ".ipynb" in member.parts[-1].lower()
        try:
            self._charge(member)
            if name.endswith(".py") and not is_notebook and member.size > MAX_SAVED_SOURCE_BYTES:
                raise UnreadableError(_TOO_LARGE)
            data = member.read(MAX_FILE_BYTES)
            if not name.endswith(".py"):
                return data
            if is_notebook or notebooks.looks_like_one(data):
                return _checked(notebooks.as_script(member.name, data))
            return _checked(data)
        except UnreadableError as error:
            raise UnclearError(f"{member.name} {error}.") from None

    def _charge(self, member: Member) -> None:
        self._room -= member.size if member.size <= 2 * MAX_FILE_BYTES else 0  # A larger one is never read.
        if self._room < 0:
            raise UnclearError(f"There is more than {MAX_READ_BYTES // 1_000_000} MB to look through.")

    def _is_unwritten(self, name: str, content: str | bytes) -> bool:
        return content.strip() in ("", b"", self._exercise.starter[name].strip())

    def _check_is_an_answer(self, entry: str | bytes) -> None:
        name = self._exercise.files[0]
        if not all(self._is_unwritten(one, self._files[one]) for one in self._files):
            return
        what = "is the starter, unchanged" if entry.strip() else "has no code in it"
        said = f"{self._origins[name].name} {what}"
        ours = [*self._exercise.visible.files, *self._exercise.provided, *self._files, *_OF_AN_EXERCISE]
        known = {bare(one.rpartition("/")[2]) for one in ours}
        if others := [one for one in self._unused() if not readings(one.parts[-1]) & known]:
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
        for source in sources:
            for module in imported(source):
                renamed = beside.pop(bare(f"{module}.py"), [])
                files = modules.pop(module, None) or _as_module(module, renamed)
                for name, one in files.items():
                    if name not in self._files and name not in self._exercise.provided:
                        self._files[name] = self._content(one, name)
                        sources.append(str(self._files[name]))
                        added.append(one)
        if added:
            self._notes.append(f"Also used {_listed(added)}, which the program imports.")

    def _modules(self) -> tuple[dict[str, dict[str, Member]], dict[str, list[Member]]]:
        """The files that each import would bring in, and those beside the program by their bare names."""
        entry = self._exercise.files[0]
        base = self._origins[entry].parts[: -1 - entry.count("/")]
        modules: dict[str, dict[str, Member]] = {}
        beside: dict[str, list[Member]] = {}
        for one in self._unused():
            if one.parts[: len(base)] != base or not PROGRAM.search(one.parts[-1]):
                continue
            below = one.parts[len(base) :]
            if one.parts[-1].endswith(".py"):
                for path in {below, base[-1:] + below}:  # As `from src.rules import ...` has it, too.
                    modules.setdefault(path[0].removesuffix(".py"), {})["/".join(path)] = one
            if len(below) == 1:
                for reading in readings(below[0]):
                    beside.setdefault(reading, []).append(one)
        return modules, beside

    def _unused(self) -> list[Member]:
        return [one for one in self._members if one not in self._origins.values()]

    def _other_programs(self) -> list[Member]:
        """Not the exercise's own files, which learners often hand back, nor more copies of a file in hand."""
        exercise = self._exercise
        known = [name.rpartition("/")[2] for name in (*exercise.visible.files, *self._files)]
        return [
            one
            for one in self._unused()
            if PROGRAM.search(last := one.parts[-1])
            and (
                self._is_named_for_learner(one)
                or not (_NO_ANSWER.fullmatch(last) or any(is_like(last, name) for name in known))
            )
        ]

    def _is_named_for_learner(self, member: Member) -> bool:
        return len(member.parts) == 1 and PROGRAM.sub("", member.parts[0]) == self._own_name

    def _nothing_found(self) -> str:
        if skipped := [f"{one.name} {one.problem}." for one in self._members if one.problem]:
            return " ".join(skipped[:_MOST_NAMED])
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


def _as_module(module: str, renamed: list[Member]) -> dict[str, Member]:
    """Canvas makes `rules-1.py` of a `rules.py` that is handed in again."""
    name = f"{module}.py"
    if not renamed or module in sys.stdlib_module_names:
        return {}
    if len(renamed) > 1:
        raise UnclearError(f"More than one file could be {name}: {_listed(renamed)}.")
    return {name: renamed[0]}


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
    names = [text.shorten(one.name, 100) for one in members[:_MOST_NAMED]]
    names += [f"{len(members) - _MOST_NAMED} more"] * (len(members) > _MOST_NAMED)
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
