"""Groups the files of a download by learner.

The download's naming scheme (Canvas, Moodle or plain) is decided once, from all of its files, so that one
learner's file names cannot change who owns another's.
"""

import contextlib
import functools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import file_names
from sandtutor.classroom import download_names
from sandtutor.classroom.archives import MAX_INNER_MEMBERS, FileBudget, Member, UnreadableError
from sandtutor.classroom.download_names import ClassList, NamingScheme, Owner, System
from sandtutor.errors import UsageError
from sandtutor.service.imports import imported
from sandtutor.submission import MAX_SOURCE_BYTES

Layout = System | Literal["plain"]
MAX_LEARNERS = 50_000
_MAX_WRAPPERS = 4
_MAX_PROGRAMS_READ = 20
_ENDINGS = re.compile(r"(?<=.)(\.(py|pyw|ipynb|txt|tar)){0,3}\.[A-Za-z0-9]{1,5}\Z", re.IGNORECASE)


class Learner(Struct):
    """One learner or group, and the files that they handed in.

    `late` is None if the download does not say. `prefix` starts the name of their feedback file, so that the
    LMS can deliver it. A `review_reason` says why the teacher must decide whether their score counts.

    Of several attempts, `members` has only the latest, and `earlier` has the files of the others, newest
    first. `notes` are sentences about that, for both the teacher and the learner.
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


class Roster(NamedTuple):
    """The learners in a download. `skipped` lists the files that belong to nobody, each with the reason."""

    layout: Layout
    learners: list[Learner]
    skipped: list[str]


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
    learners: dict[tuple[str, ...], Learner] = {}
    for member in sorted(members, key=lambda one: one.parts):
        found, own = _learner_of(member, scheme)
        learner = learners.setdefault((found.layout, found.id, found.name), found)
        learner.late = learner.late or found.late
        if own.parts:
            learner.members.append(own)
    if len(learners) > MAX_LEARNERS:
        raise UsageError(f"{origin} holds more than {MAX_LEARNERS:,} submissions. Grade it in parts.")
    if not learners:
        raise UsageError(f"{origin} holds no submission." + "".join(f" {one}." for one in skipped[:5]))
    return Roster(scheme.system if scheme else "plain", list(learners.values()), skipped)


class _RosterReader:
    """Finds the level of a download that holds the learners, and the naming scheme used there."""

    def __init__(self, wanted: Sequence[str], class_list: ClassList | None) -> None:
        self._wanted, self._class_list = wanted, class_list
        self._schemes = [
            scheme._replace(owner=functools.cache(scheme.owner))
            for scheme in download_names.schemes(class_list)
        ]

    def scheme_of(self, members: list[Member]) -> NamingScheme | None:
        """The naming scheme of the LMS that made this download, or None for a plain one.

        The true scheme fits every name, so a learner who imitates another can at most cause a tie. Then the
        scheme whose part of the names ends first wins, since an LMS writes its part before the learner's.
        """
        fits = {
            scheme: {one.parts[0]: owner for one in members if (owner := _owner(one, scheme))}
            for scheme in self._schemes
        }
        scheme = max(fits, key=lambda one: (len(fits[one]), sum(len(o.file) for o in fits[one].values())))
        owners = list(fits[scheme].values())
        strays = {one.parts[0] for one in members if _is_code(one)} - fits[scheme].keys()
        if len({(one.id, one.name) for one in owners}) <= len(strays):
            return None
        return None if scheme.system == "Canvas" and self._are_just_numbers(owners) else scheme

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


def _learner_of(member: Member, scheme: NamingScheme | None) -> tuple[Learner, Member]:
    """The learner who owns a file, and the file under the path that they gave it.

    A file that the LMS did not name is read as in a plain download.
    """
    if scheme and (owner := _owner(member, scheme)):
        learner = Learner(
            owner.name, owner.id, scheme.system, owner.late, owner.prefix, review_reason=owner.review_reason
        )
        parts, upload = (*filter(None, [owner.file]), *member.parts[1:]), owner.upload
    else:
        name = _name_from_path(member)
        learner, parts, upload = Learner(name, name, "plain"), member.parts[1:], None
    return learner, replace(member, parts=parts or (() if member.is_folder else member.parts), upload=upload)


def _name_from_path(member: Member) -> str:
    """A learner's name in a plain download: their folder's name, or their file's without its endings."""
    return _ENDINGS.sub("", member.parts[0][:300]) if _is_loose(member) else member.parts[0]
