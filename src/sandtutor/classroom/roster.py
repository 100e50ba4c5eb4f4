"""Groups the files of a download by learner.

The download's naming scheme (that of one LMS, or plain) is decided once, from all of its files, so that one
learner's file names cannot change who owns another's.
"""

import collections
import contextlib
import functools
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import file_names, text
from sandtutor.classroom import brightspace_names, download_names
from sandtutor.classroom.archives import MAX_INNER_MEMBERS, FileBudget, Member, UnreadableError
from sandtutor.classroom.blackboard_names import BlackboardNames
from sandtutor.classroom.download_names import Attempt, ClassList, NamingScheme, Owner, System
from sandtutor.classroom.part_files import Selection
from sandtutor.errors import UsageError
from sandtutor.progress import Version
from sandtutor.service.imports import imported
from sandtutor.submission import MAX_SOURCE_BYTES

Layout = System | Literal["plain", "class"]
MAX_LEARNERS = 50_000
_MAX_WRAPPERS = 4
_MAX_PROGRAMS_READ = 20
_ENDINGS = re.compile(r"(?<=.)(\.(py|pyw|ipynb|txt|tar)){0,3}\.[A-Za-z0-9]{1,5}\Z", re.IGNORECASE)


class Learner(Struct):
    """One learner or group, and the files that they handed in.

    `late` is None if the download does not say. `prefix` starts the name of their feedback file, so that the
    LMS can deliver it. A `review_reason` says why the teacher must decide whether their score counts.

    Of several attempts, `members` has only the latest, and `earlier` has the files of the others, newest
    first. `notes` are sentences about that, for both the teacher and the learner. `is_group` is true
    only if the download says so. In a class's folder, each part's files are known, and `chosen` reads them.
    `checks` has the check that counts for each part.
    """

    name: str
    id: str
    layout: Layout
    late: bool | None = None
    prefix: str = ""
    members: list[Member] = []
    review_reason: str = ""
    notes: tuple[str, ...] = ()
    earlier: list[Member] = []
    listed_as: tuple[tuple[str, str], ...] = ()  # The id and name in each of their rows of the gradebook.
    is_group: bool = False
    chosen: Callable[[], dict[str, Selection]] | None = None
    checks: dict[str, Version] = {}


class Roster(NamedTuple):
    """The learners in a download. `skipped` lists the files that belong to nobody, each with the reason."""

    layout: Layout
    learners: list[Learner]
    skipped: list[str]
    warnings: Sequence[str] = ()


def read(
    members: list[Member], wanted: Sequence[str], origin: str, class_list: ClassList | None = None
) -> Roster:
    """Group a download's files by learner.

    `wanted` are the names of the exercise's files, and `origin` names the download in errors. The
    `class_list` settles ambiguous names.
    """
    reader = _RosterReader(wanted, class_list)
    members, skipped = reader.unwrapped(members)
    scheme = reader.scheme_of(members)
    if scheme and scheme.system == "Brightspace":
        members = [one for one in members if not brightspace_names.is_index(one.parts[0])]
    files = collections.defaultdict[tuple[object, ...], list[_OwnedFile]](list)
    for member in sorted(members, key=lambda one: one.parts):
        file = _owned_file(member, scheme)
        owner = file.owner
        # The name may change between attempts. In Brightspace, a group's has that of the member who uploaded.
        files[file.layout, owner.id, owner.is_group, "" if owner.attempt else owner.name].append(file)
    learners = list(map(_learner_with, files.values()))
    _flag_namesakes([one for one in learners if one.layout == "Brightspace"])
    if len(learners) > MAX_LEARNERS:
        raise UsageError(f"{origin} holds more than {MAX_LEARNERS:,} submissions. Grade it in parts.")
    if not learners:
        raise UsageError(f"{origin} holds no submission." + "".join(f" {one}." for one in skipped[:5]))
    return Roster(scheme.system if scheme else "plain", learners, skipped)


class _OwnedFile(NamedTuple):
    """A file of the download, under the path that its `owner` gave it."""

    layout: Layout
    owner: Owner
    member: Member


def _learner_with(files: list[_OwnedFile]) -> Learner:
    """Build the learner who owns these files. Of several attempts, only the latest counts."""
    by_attempt = collections.defaultdict[Attempt | None, list[_OwnedFile]](list)
    for file in files:
        by_attempt[file.owner.attempt].append(file)
    attempts = sorted(filter(None, by_attempt), key=lambda one: one.time or datetime.min, reverse=True)
    counted, doubt = _latest(attempts)
    latest = [file for attempt in counted for file in by_attempt[attempt]] or files
    earlier = [file for attempt in attempts[len(counted) :] for file in by_attempt[attempt]]
    layout, owner, _ = latest[0]
    learner = Learner(owner.name, owner.id, layout, prefix=owner.prefix, is_group=owner.is_group)
    learner.late = any(file.owner.late for file in files) or owner.late
    learner.members, learner.earlier = _work(latest), _work(earlier)
    learner.review_reason = owner.review_reason or doubt
    if earlier and not doubt:
        when = f"{attempts[0].time:%Y-%m-%d %H:%M}"
        learner.notes = (f"Of {len(attempts):,} attempts, only the latest counts, from {when}.",)
    return learner


def _latest(attempts: list[Attempt]) -> tuple[list[Attempt], str]:
    """Of attempts that are sorted newest first, those that may be the one to count, and why if several."""
    if len(titles := sorted({one.assignment for one in attempts})) > 1:
        return attempts, f"These attempts are at different assignments: {text.some(titles, '; ')}."
    is_dated = all(one.time for one in attempts)
    latest = [one for one in attempts if not is_dated or one.time == attempts[0].time]
    return latest, f"The download does not say which of {len(latest):,} attempts is the latest." * (
        len(latest) > 1
    )


def _work(files: list[_OwnedFile]) -> list[Member]:
    return [file.member for file in files if file.owner.is_work and file.member.parts]


def _flag_namesakes(learners: list[Learner]) -> None:
    """Leave submissions with one name for review, where their ids do not tell the teacher who is who."""
    names = collections.Counter(one.name.casefold() for one in learners)
    for learner in learners:
        if names[learner.name.casefold()] > 1 and not learner.review_reason:
            learner.review_reason = f"Another submission has the same name. Look it up in {learner.layout}."


def _schemes(members: list[Member], class_list: ClassList | None) -> list[NamingScheme]:
    """The naming scheme of each supported LMS, for a download with these files."""
    others = [
        NamingScheme("Moodle", download_names.parse_moodle, has_folders=True),
        NamingScheme("Brightspace", brightspace_names.parse, has_folders=True),
        NamingScheme("Canvas", download_names.parse_anonymous_canvas),
        canvas := NamingScheme("Canvas", functools.partial(download_names.parse_canvas, class_list)),
    ]
    blackboard = BlackboardNames(members, class_list, lambda name: any(one.owner(name) for one in others))

    def parse_canvas(name: str) -> Owner | None:
        # Blackboard's names fit Canvas too if the title has numbers, as `lab_1_2` does.
        return None if blackboard.is_certain(name) else canvas.owner(name)

    schemes = [
        *others[:-1],
        canvas._replace(owner=parse_canvas),
        NamingScheme("Blackboard", blackboard.owner, has_folders=True),
    ]
    return [scheme._replace(owner=functools.cache(scheme.owner)) for scheme in schemes]


class _RosterReader:
    """Finds the level of a download that holds the learners, and the naming scheme used there."""

    def __init__(self, wanted: Sequence[str], class_list: ClassList | None) -> None:
        self._wanted, self._class_list = wanted, class_list

    def scheme_of(self, members: list[Member]) -> NamingScheme | None:
        """The naming scheme of the LMS that made this download, or None for a plain one.

        The true scheme fits every name, so a learner who imitates another can at most cause a tie. Then the
        scheme whose part of the names ends first wins, since an LMS writes its part before the learner's.
        """
        fits = {
            scheme: {one.parts[0]: owner for one in members if (owner := _owner(one, scheme))}
            for scheme in _schemes(members, self._class_list)
        }
        most = max(map(len, fits.values()))
        tied = [scheme for scheme in fits if len(fits[scheme]) == most]
        for scheme in sorted(tied, key=lambda one: sum(map(_length_of_start, fits[one].items()))):
            owners = list(fits[scheme].values())
            strays = {one.parts[0] for one in members if _is_code(one)} - fits[scheme].keys()
            if len({(one.id, one.name) for one in owners}) <= len(strays):
                return None
            if scheme.system != "Canvas" or not self._are_just_numbers(owners):
                return scheme
        return None

    def _are_just_numbers(self, owners: list[Owner]) -> bool:
        """Whether the names fit Canvas only by accident, as `ada_2026_11_30.py` does.

        The signs are that several people share an id, or that one person has all the files.
        """
        if not all(one.is_unambiguous for one in owners):
            return False
        people = {(one.id, one.name) for one in owners}
        if len(people) > 1 or len(owners) == 1:
            return 3 * len({number for number, _ in people}) <= 2 * len(people)
        entry, files = self._wanted[0].rpartition("/")[2], {one.file.lower() for one in owners}
        return len(files) < len(owners) or not any(file_names.is_like(file, entry) for file in files)

    def unwrapped(self, members: list[Member]) -> tuple[list[Member], list[str]]:
        """Strip the folders and zips around the whole class. Also returns what was skipped."""
        skipped = [f"{one.parts[1][:200]} {one.problem}" for one in members if not one.parts[0]]
        members = [one for one in members if one.parts[0]]
        for _ in range(_MAX_WRAPPERS):
            beside = {one.parts for one in members if _is_loose(one) and not _is_code(one)}
            rest = [one for one in members if one.parts not in beside]
            if len({one.parts[0] for one in rest}) != 1 or self._names_a_learner(members):
                break
            if not (inside := self._inside(rest, has_loose_files=bool(beside))):
                break
            skipped += [f"{name[:200]} lies outside the class's folder" for (name,) in sorted(beside)]
            strays = [one for one in inside if one.parts[0] == "" or "/" in one.parts[0]]
            skipped += [f"{one.parts[-1][:200]} {one.problem}" for one in strays]
            members = [one for one in inside if one.parts[0] and "/" not in one.parts[0]]
        return members, skipped

    def _names_a_learner(self, members: list[Member]) -> bool:
        """Whether a top-level name follows an LMS's scheme, or is that of a learner in the gradebook."""
        known, names = self._class_list, {_name_from_path(one) for one in members}
        return bool(self.scheme_of(members) or (known and any(map(known.rows_named, names))))

    def _inside(self, members: list[Member], *, has_loose_files: bool) -> list[Member] | None:
        """The contents of a single folder or zip, or None if they look like one learner's files."""
        inside = [one.at(*one.parts[1:]) for one in members if one.parts[1:]]
        if len(members) == 1 and not inside and members[0].is_zip:
            try:
                inside = members[0].unzipped(FileBudget(MAX_INNER_MEMBERS))
            except UnreadableError:
                return None
        if self._names_a_learner(inside):
            return inside
        code = list(filter(_is_code, inside))
        if has_loose_files:  # They may be other learners' work, so ask for stronger evidence.
            return inside if len({one.parts[0] for one in code if one.parts[1:] or one.is_zip}) > 1 else None
        if len(inside) == 1 and len(inside[0].parts) == 1:
            return None
        tops = {one.parts[0].lower() for one in code}
        others = tops - {name.partition("/")[0].lower() for name in self._wanted}
        return None if others != tops and len(others - _imported_by(code)) <= 1 else inside


def _length_of_start(parsed: tuple[str, Owner]) -> int:
    """How much of a name comes before the part that the learner chose."""
    name, owner = parsed
    return len(owner.attempt.name) if owner.attempt else len(name) - len(owner.file)


def _is_loose(member: Member) -> bool:
    """Whether it is a file at the top level."""
    return len(member.parts) == 1 and not member.is_folder


def _is_code(member: Member) -> bool:
    return member.is_zip or bool(file_names.PROGRAM.search(member.parts[-1]))


def _imported_by(programs: list[Member]) -> set[str]:
    """The names of the files and folders that these programs may import."""
    modules: set[str] = set()
    for one in programs[:_MAX_PROGRAMS_READ]:
        with contextlib.suppress(UnreadableError):
            modules.update(imported(one.read(MAX_SOURCE_BYTES)[:20_000].decode(errors="replace").lower()))
    return modules | {f"{name}.py" for name in modules}


def _owner(member: Member, scheme: NamingScheme) -> Owner | None:
    return scheme.owner(member.parts[0]) if scheme.has_folders or _is_loose(member) else None


def _owned_file(member: Member, scheme: NamingScheme | None) -> _OwnedFile:
    """Find a file's owner, and the path that they gave it.

    A file that the LMS did not name is read as in a plain download.
    """
    layout: Layout
    if scheme and (owner := _owner(member, scheme)):
        layout = scheme.system
    else:
        name = _name_from_path(member)
        layout, owner = "plain", Owner(name, name, prefix="", file="")
    parts = (*filter(None, [owner.file]), *member.parts[1:]) or (() if member.is_folder else member.parts)
    return _OwnedFile(layout, owner, replace(member, parts=parts, upload=owner.upload))


def _name_from_path(member: Member) -> str:
    """A learner's name in a plain download: their folder's name, or their file's without its endings."""
    return _ENDINGS.sub("", member.parts[0][:300]) if _is_loose(member) else member.parts[0]
