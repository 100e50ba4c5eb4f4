"""Selects the files that an exercise asks for from what a learner handed in, or says why it cannot.

Learners rename files, hand in several versions and nest zips. Each guess is recorded in a note. If the answer
is not clear, nothing is selected and the teacher decides.
"""

import itertools
import re
import sys
from collections.abc import Iterable, Set
from os.path import splitext
from typing import NamedTuple

from sandtutor import file_names
from sandtutor.classroom.archives import Member
from sandtutor.classroom.learner_files import MAX_NAMED, LearnerFiles, SelectionError, listed
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.file_names import PROGRAM, bare, readings
from sandtutor.service.imports import imported
from sandtutor.submission import Submission, submit

_MAX_CANDIDATES = 20
_SUPPORT_FILE = re.compile(r"(test_.*|.*_test|conftest|setup|__init__)\.py", re.IGNORECASE)
_EXERCISE_FILES = ("README.md", "exercise.toml")


class NotHandedInError(SelectionError):
    """Nothing that the learner handed in could be the answer."""


class SelectedFiles(NamedTuple):
    """A learner's submission, with `notes` on which file was taken for which, and what was left out."""

    submission: Submission
    notes: tuple[str, ...]


def select_files(members: Iterable[Member], exercise: Exercise, own_name: str | None = None) -> SelectedFiles:
    """Build a submission from one learner's files, or raise SelectionError.

    `own_name` is the learner's name, if their file may be named after them.
    """
    return FileSelector(LearnerFiles(members, names_in(exercise)), exercise, own_name).select()


def names_in(exercise: Exercise) -> set[str]:
    """The names, without folders, of the files that the exercise asks for or hands out."""
    content = exercise.content
    return {_base_name(name) for name in (*content.files, *content.visible.files, *content.provided)}


def is_support_file(program: Member) -> bool:
    """Whether it is named like a test or a package's set-up, and so is no answer."""
    return bool(_SUPPORT_FILE.fullmatch(program.parts[-1]))


class FileSelector:
    """The state of one selection. `used` are the files that it has taken, or ruled out as other versions.

    For a part of an assignment, the files in `unrelated` are used only if the program imports them, and those
    in `unclaimed` are not taken merely because they are left over.
    """

    def __init__(
        self,
        files: LearnerFiles,
        exercise: Exercise,
        own_name: str | None,
        unrelated: Set[Member] = frozenset(),
        unclaimed: Set[Member] = frozenset(),
    ) -> None:
        self._exercise, self._own_name, self._unclaimed = exercise.content, own_name, unclaimed
        self._content, self._importable = files.content, files.programs
        self._members = [one for one in files.members if one not in unrelated]
        self._programs = [one for one in files.programs if one not in unrelated]
        self._files: dict[str, str | bytes] = {}
        self._origins: dict[str, Member] = {}
        self.used: set[Member] = set()
        self._notes: list[str] = []
        self._wanted = {_base_name(name) for name in exercise.files}
        self._exercise_names = names_in(exercise)
        # For each file name, the names that it may stand for. Only one with the right ending has any.
        endings = tuple(splitext(name)[1].lower() for name in (*self._exercise_names, *_EXERCISE_FILES))
        self._readings = {
            name: readings(name) if name.lower().endswith(endings) or PROGRAM.search(name) else set()
            for name in {one.parts[-1] for one in files.members}
        }

    def select(self) -> SelectedFiles:
        try:
            return self._select_all()
        except SelectionError:
            raise
        except UsageError as error:
            raise SelectionError(str(error)) from None

    def _select_all(self) -> SelectedFiles:
        wanted = self._exercise.files
        for name in wanted:
            self._select_by_name(name)
        self._select_by_elimination()
        entry = self._files.get(wanted[0])
        if entry is None:
            raise self._nothing_found()
        self._check_is_an_answer(entry)
        self._add_imported_modules()
        submission = submit(self._files, wanted=wanted)
        self._notes += [
            f"There is no {name}." for name in wanted if name not in self._files | submission.sources
        ]
        unused = (one for one in self._programs if one not in self.used and one not in self._unclaimed)
        if rest := [one for one in unused if self._is_own_work(one)]:
            self._notes.append(f"Left out {listed(rest)}.")
        skipped = [f"Skipped {one.name}, which {one.problem}." for one in self._members if one.problem]
        return SelectedFiles(submission, (*self._notes, *skipped[:MAX_NAMED]))

    def _select_by_name(self, name: str) -> None:
        """Select the exercise's file `name` from the files whose names are like it, if there are any."""
        path, key = tuple(name.split("/")), bare(_base_name(name))
        matches = [
            one
            for one in self._members
            if key in self._readings[last := one.parts[-1]]
            and (last == path[-1] or last not in self._wanted)
            and one not in self.used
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
        programs = [one for one in self._other_programs() if one not in self._unclaimed]
        if len(missing) == 1 and programs:
            self._select(missing[0], programs)
        elif missing and programs:
            raise SelectionError(
                f"It is unclear which of {', '.join(missing)} is meant by {listed(programs)}."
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
        self.used.update(versions)
        if len({self._content(one, name) for one in written}) <= 1:
            return (written or versions)[0]
        if not (latest := _latest(written)):
            raise _more_than_one(name, versions)
        earlier = [one for one in written if one is not latest]
        self._notes.append(f"{latest.name} was uploaded after {listed(earlier)}.")
        return latest

    def _select(self, name: str, versions: list[Member]) -> None:
        """Choose one of the versions to be the exercise's file `name`, and note any renaming."""
        member = self._origins[name] = self._choose(name, versions)
        self._files[name] = self._content(member, name)
        if ".ipynb" in member.parts[-1].lower():
            self._notes.append(f"Read the code cells of {member.name} as {name}.")
        elif member.parts[-1] != _base_name(name) and not self._is_named_for_learner(member):
            self._notes.append(f"Read {member.name} as {name}.")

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
        unused = (one for one in self._members if one not in self.used)
        if others := [one for one in unused if known.isdisjoint(self._readings[one.parts[-1]])]:
            raise SelectionError(f"{finding}, and the answer may be in {listed(others)}.")
        if not entry.strip():
            raise NotHandedInError(f"{finding}.")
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
        self.used.update(added)
        if added:
            self._notes.append(f"Also used {listed(added)}, which the program imports.")

    def _modules(self) -> tuple[dict[str, dict[str, Member]], dict[str, list[Member]]]:
        """The files that each top-level import would need, and the program's neighbours by bare name."""
        entry = self._exercise.files[0]
        base = self._origins[entry].parts[: -1 - entry.count("/")]
        modules: dict[str, dict[str, Member]] = {}
        beside: dict[str, list[Member]] = {}
        for one in self._importable:
            if one.parts[: len(base)] != base or one in self.used:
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

        return [program for program in self._programs if program not in self.used and is_candidate(program)]

    def _is_own_work(self, program: Member) -> bool:
        """Whether the learner wrote this file, as opposed to a test or a file given by the exercise."""
        last = program.parts[-1]
        return last in self._wanted or not (last in self._exercise_names or is_support_file(program))

    def _is_named_for_learner(self, member: Member) -> bool:
        return len(member.parts) == 1 and PROGRAM.sub("", member.parts[0]) == self._own_name

    def _nothing_found(self) -> SelectionError:
        """The error for when no file can be the entry point."""
        if skipped := [f"{one.name} {one.problem}." for one in self._members if one.problem]:
            return SelectionError(" ".join(skipped[:MAX_NAMED]))
        if not self._members:
            return NotHandedInError("No file was handed in.")
        return NotHandedInError(f"There is no {self._exercise.files[0]}, only {listed(self._members)}.")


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
    return SelectionError(f"More than one file could be {name}: {listed(versions)}.")
