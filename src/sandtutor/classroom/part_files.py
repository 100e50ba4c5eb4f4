"""Shares a learner's files out among the parts of an assignment, so that no part is given another's file.

A file belongs to the parts that ask for its name, or else to those that its name or its folder is named
after. A file that belongs to no part is taken only if all parts share one file. A missing part scores 0 only
if no file is left over that could hold its answer.
"""

import contextlib
import re
from collections.abc import Sequence, Set
from os.path import basename, splitext

from sandtutor import file_names
from sandtutor.classroom.archives import Member
from sandtutor.classroom.file_selection import (
    FileSelector,
    NotHandedInError,
    SelectedFiles,
    is_support_file,
    names_in,
    select_files,
)
from sandtutor.classroom.learner_files import LearnerFiles, SelectionError, listed
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.exercises.assignment import Assignment
from sandtutor.file_names import PROGRAM, bare, readings
from sandtutor.notebook import cells
from sandtutor.service.imports import imported
from sandtutor.submission import MAIN

Selection = SelectedFiles | SelectionError
_NO_ANSWER = re.compile(
    r"(readme|licen[cs]e|requirements)\b.*|.*\.(csv|tsv|json|toml|pyc|log)", re.IGNORECASE
)


class OmittedPartError(SelectionError):
    """A part was not handed in, and others were. It scores 0."""


class AbsentError(SelectionError):
    """No part was handed in, so the learner gets no score."""


def select(
    members: Sequence[Member],
    assignment: Assignment,
    own_name: str | None = None,
    earlier: Sequence[Member] = (),
) -> dict[str, Selection]:
    """For the name of each part that has tests, its files or the reason that there are none.

    `own_name` is as for `select_files`. `earlier` are the files of the learner's earlier attempts.
    """
    exercises = {part.name: exercise for part, exercise in assignment.tested_parts}
    selected = _select(members, assignment, own_name)
    selected = {name: _with_modules_checked(one, exercises[name], earlier) for name, one in selected.items()}
    missing = [name for name, one in selected.items() if isinstance(one, NotHandedInError)]
    if len(missing) == len(selected):
        return selected
    before = _select(earlier, assignment, None) if missing and earlier else selected
    for name in missing:
        selected[name] = (
            OmittedPartError(str(selected[name]))
            if isinstance(before[name], NotHandedInError)
            else SelectionError(f"{selected[name]} An earlier attempt may have the answer.")
        )
    return selected


def _with_modules_checked(selected: Selection, exercise: Exercise, earlier: Sequence[Member]) -> Selection:
    """Leave a selection for review if it needs a file that only an earlier attempt has."""
    if isinstance(selected, SelectionError) or not earlier:
        return selected
    sources, data = selected.submission.sources, selected.submission.data
    needed = {f"{module}.py" for source in sources.values() for module in imported(source)}
    needed = needed.union(exercise.files).difference(sources, data, exercise.content.provided)
    if left_behind := [one for one in earlier if one.parts[-1] in needed]:
        return SelectionError(
            f"The program needs {listed(left_behind[:1])}, which only an earlier attempt has."
        )
    return selected


def _select(members: Sequence[Member], assignment: Assignment, own_name: str | None) -> dict[str, Selection]:
    exercises = {part.name: exercise for part, exercise in assignment.tested_parts}
    try:
        if len(exercises) == 1:
            return {name: select_files(members, exercise, own_name) for name, exercise in exercises.items()}
        by_hand = [bare(part.name) for part in assignment.parts if not part.exercise]
        return _PartSelector(members, exercises, by_hand, own_name).select()
    except SelectionError as error:
        return dict.fromkeys(exercises, error)


class _PartSelector:
    """Selects one learner's files for several exercises, which are keyed by the names of their parts.

    `by_hand` are the names of the other parts.
    """

    def __init__(
        self,
        members: Sequence[Member],
        exercises: dict[str, Exercise],
        by_hand: list[str],
        own_name: str | None,
    ) -> None:
        self._exercises, self._by_hand, self._own_name = exercises, by_hand, own_name
        names = {name for exercise in exercises.values() for name in names_in(exercise)}
        self._files, self._known = LearnerFiles(members, names), set(map(bare, names))
        self._known |= {bare(f"{part}.md") for part in exercises}  # The tasks, from `exercise start`.
        self._wanted = {
            part: [bare(name.rpartition("/")[2]) for name in exercise.files]
            for part, exercise in exercises.items()
        }
        self._provided = {
            part: {bare(name.rpartition("/")[2]) for name in one.content.provided} - {*self._wanted[part]}
            for part, one in exercises.items()
        }
        self._owned: dict[str, set[Member]] = {part: set() for part in exercises}
        self._unclaimed: set[Member] = set()  # The files of no part that may hold an answer.
        self._used: set[Member] = set()
        self._contested: dict[str, Member] = {}  # For a part, a file that may be its own or another's.
        for member in self._files.members:
            self._assign(member)

    def _assign(self, member: Member) -> None:
        """Give a file to the parts that it belongs to. Tests and files that were handed out go to none."""
        name, is_program = member.parts[-1], bool(PROGRAM.search(member.parts[-1]))
        may_be, folders = readings(name), {bare(one).removesuffix(".zip") for one in member.parts[:-1]}
        in_folder = [part for part in self._exercises if bare(part) in folders]
        if any(bare(name) in self._provided[part] for part in in_folder):
            return  # It may have the name of another part's answer.
        owners = [part for part, wanted in self._wanted.items() if may_be.intersection(wanted)]
        if literal := [part for part in owners if name in map(basename, self._exercises[part].files)]:
            owners = literal
        owners = [part for part in owners if part in in_folder] or owners
        # `loops-2.py` may be `loops2.py`, or `loops.py` handed in again.
        if not literal and len({wanted for part in owners for wanted in may_be & {*self._wanted[part]}}) > 1:
            self._contested |= dict.fromkeys(owners, member)
        if not owners:
            if may_be & self._known or (not is_program and self._is_no_answer(name)):
                return
            owners = (
                self._written_by(member)
                or self._mentioned_in(name)
                or in_folder * (not is_support_file(member))
            )
        for part in [part for part in owners if part in in_folder] or owners:
            self._owned[part].add(member)
        if not owners and not is_support_file(member):
            self._unclaimed.add(member)

    def _is_no_answer(self, name: str) -> bool:
        """Whether a file that is no program is data, or is named after a part that is marked by hand."""
        return bool(_NO_ANSWER.fullmatch(name)) or any(
            file_names.mentions(name, one) for one in self._by_hand
        )

    def _written_by(self, member: Member) -> list[str]:
        """The parts whose entry point this file writes with %%writefile, if it is a notebook."""
        written: set[str] = set()
        if ".ipynb" in member.parts[-1].lower():
            with contextlib.suppress(UsageError):
                written = set(map(bare, cells.written_files(str(self._files.content(member, MAIN)))))
        return [part for part, wanted in self._wanted.items() if wanted[0] in written]

    def _mentioned_in(self, name: str) -> list[str]:
        """The parts whose name or entry point is in a file's name. `merge_sort_2.py` is not for `sort`."""
        stems = {part: {bare(part), splitext(wanted[0])[0]} for part, wanted in self._wanted.items()}
        found = {
            stem
            for stem in set.union(*stems.values())
            if not stem.isdigit() and file_names.mentions(splitext(name)[0], stem)
        }
        longest = {stem for stem in found if not any(stem in other for other in found - {stem})}
        return [part for part in stems if stems[part] & longest]

    def select(self) -> dict[str, Selection]:
        is_one_file = len({wanted[0] for wanted in self._wanted.values()}) == 1 and not any(
            self._owned.values()
        )
        unclaimed = frozenset() if is_one_file else self._unclaimed
        selected = {part: self._select(part, unclaimed) for part in self._exercises}
        left_over = self._unclaimed.union(*self._owned.values()) - self._used
        programs = left_over.intersection(self._files.programs)
        for part, one in selected.items():
            may_hold_it = _in_order(left_over & (self._unclaimed | self._owned[part] | programs))
            if rivals := self._rivals(part):
                selected[part] = SelectionError(f"It is unclear which part is meant by {listed(rivals)}.")
            elif isinstance(one, NotHandedInError) and may_hold_it:
                selected[part] = SelectionError(f"{one} The answer may be in {listed(may_hold_it)}.")
            elif isinstance(one, SelectedFiles) and (rest := _in_order(programs & unclaimed)):
                selected[part] = one._replace(notes=(*one.notes, f"Left out {listed(rest)}."))
        return selected

    def _rivals(self, part: str) -> list[Member]:
        """The files that leave it unclear which is this part's, because other parts may be meant by them.

        A file that several parts ask for is clear if it is the part's only program, or if they all hand out
        the same starter for it and no other program is the part's alone.
        """
        if part in self._contested:
            return [self._contested[part]]
        own, entry = self._owned[part].intersection(self._files.programs), self._wanted[part][0]
        versions = {one for one in own if entry in readings(one.parts[-1])}
        sharing = [
            other
            for other in self._owned
            if self._wanted[other][0] == entry and versions & self._owned[other]
        ]
        if len(sharing) < 2:
            return []
        starters = {
            self._exercises[other].starter[self._exercises[other].files[0]].strip() for other in sharing
        }
        unused = {one for one in own - self._used if not is_support_file(one)}
        may_be_several = len(versions) > 1 and (len(starters) > 1 or starters == {""})
        return _in_order(versions | unused) if unused or may_be_several else []

    def _select(self, part: str, unclaimed: Set[Member]) -> Selection:
        """Select a part's files from its own and those of no part. See `FileSelector` for `unclaimed`."""
        exercise = self._exercises[part]
        unrelated = set(self._files.members) - self._owned[part] - self._unclaimed
        selector = FileSelector(self._files, exercise, self._own_name, unrelated, unclaimed)
        try:
            return selector.select()
        except NotHandedInError as error:
            return error if selector.used else NotHandedInError(f"There is no {exercise.files[0]}.")
        except SelectionError as error:
            return error
        finally:
            self._used |= selector.used


def _in_order(members: Set[Member]) -> list[Member]:
    return sorted(members, key=lambda one: one.parts)
