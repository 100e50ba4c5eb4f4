"""Sorts the files of a download by learner. Its kind is decided once, for all of them."""

import contextlib
import functools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import file_names
from sandtutor.classroom import download_names
from sandtutor.classroom.archives import MAX_INNER_MEMBERS, Allowance, Member, UnreadableError
from sandtutor.classroom.download_names import ClassList, Kind, Owner, System
from sandtutor.errors import UsageError
from sandtutor.service.imports import imported
from sandtutor.submission import MAX_SOURCE_BYTES

Layout = System | Literal["plain"]
MAX_LEARNERS = 50_000
_MAX_WRAPPERS = 4
_MAX_READ = 20
_ENDINGS = re.compile(r"(?<=.)(\.(py|pyw|ipynb|txt|tar)){0,3}\.[A-Za-z0-9]{1,5}\Z", re.IGNORECASE)


class Learner(Struct):
    """`late` is None if the download does not say. `prefix` starts each file that their LMS takes back.

    A `doubt` says why the teacher must decide whether their score counts.
    """

    name: str
    id: str
    layout: Layout
    late: bool | None = None
    prefix: str = ""
    members: list[Member] = []
    doubt: str = ""


class Roster(NamedTuple):
    """`skipped` names what belongs to no learner, with the reason."""

    layout: Layout
    learners: list[Learner]
    skipped: list[str]


def read(
    members: list[Member], wanted: Sequence[str], origin: str, class_list: ClassList | None = None
) -> Roster:
    """`wanted` are the exercise's files. The `class_list` settles names that can be read in two ways."""
    reader = _RosterReader(wanted, class_list)
    members, skipped = reader.unwrapped(members)
    kind = reader.kind_of(members)
    learners: dict[tuple[str, ...], Learner] = {}
    for member in sorted(members, key=lambda one: one.parts):
        found, own = _learner_of(member, kind)
        learner = learners.setdefault((found.layout, found.id, found.name), found)
        learner.late = learner.late or found.late
        if own.parts:
            learner.members.append(own)
    if len(learners) > MAX_LEARNERS:
        raise UsageError(f"{origin} holds more than {MAX_LEARNERS:,} submissions. Grade it in parts.")
    if not learners:
        raise UsageError(f"{origin} holds no submission." + "".join(f" {one}." for one in skipped[:5]))
    return Roster(kind.system if kind else "plain", list(learners.values()), skipped)


class _RosterReader:
    def __init__(self, wanted: Sequence[str], class_list: ClassList | None) -> None:
        self._wanted, self._class_list = wanted, class_list
        self._kinds = [
            kind._replace(owner=functools.cache(kind.owner)) for kind in download_names.kinds(class_list)
        ]

    def kind_of(self, members: list[Member]) -> Kind | None:
        """The LMS that made this download, if any did.

        Its own pattern fits every name, so a learner who imitates another can at best draw level. Then the
        pattern that ends first wins, since an LMS writes its part before the learner's.
        """
        fits = {
            kind: {one.parts[0]: owner for one in members if (owner := _owner(one, kind))}
            for kind in self._kinds
        }
        kind = max(fits, key=lambda one: (len(fits[one]), sum(len(o.file) for o in fits[one].values())))
        owners = list(fits[kind].values())
        strays = {one.parts[0] for one in members if _is_code(one)} - fits[kind].keys()
        if len({(one.id, one.name) for one in owners}) <= len(strays):
            return None
        return None if kind.system == "Canvas" and self._are_just_numbers(owners) else kind

    def _are_just_numbers(self, owners: list[Owner]) -> bool:
        """`ada_2026_11_30.py` fits Canvas too. Then people share an id, or one person has all the files."""
        if not all(one.is_plain for one in owners):
            return False
        people = {(one.id, one.name) for one in owners}
        if len(people) > 1 or len(owners) == 1:
            return 3 * len({number for number, _ in people}) <= 2 * len(people)
        entry, files = self._wanted[0].rpartition("/")[2], {one.file.lower() for one in owners}
        return len(files) < len(owners) or not any(file_names.is_like(file, entry) for file in files)

    def unwrapped(self, members: list[Member]) -> tuple[list[Member], list[str]]:
        """The class without the folders and zips around it, and what was skipped on the way."""
        skipped = [f"{one.parts[1][:200]} {one.problem}" for one in members if not one.parts[0]]
        members = [one for one in members if one.parts[0]]
        for _ in range(_MAX_WRAPPERS):
            beside = {one.parts for one in members if _is_loose(one) and not _is_code(one)}
            rest = [one for one in members if one.parts not in beside]
            if len({one.parts[0] for one in rest}) != 1 or self._has_a_learner(members):
                break
            if not (inside := self._inside(rest, has_company=bool(beside))):
                break
            skipped += [f"{name[:200]} lies outside the class's folder" for (name,) in sorted(beside)]
            strays = [one for one in inside if one.parts[0] == "" or "/" in one.parts[0]]
            skipped += [f"{one.parts[-1][:200]} {one.problem}" for one in strays]
            members = [one for one in inside if one.parts[0] and "/" not in one.parts[0]]
        return members, skipped

    def _has_a_learner(self, members: list[Member]) -> bool:
        """Whether an LMS or the sheet knows a name at this level. What lies below it is a learner's own."""
        known, names = self._class_list, {_plain_name(one) for one in members}
        return bool(self.kind_of(members) or (known and any(map(known.rows_named, names))))

    def _inside(self, members: list[Member], *, has_company: bool) -> list[Member] | None:
        """What is in a lone folder or zip, unless that looks like one learner's."""
        inside = [one.at(*one.parts[1:]) for one in members if one.parts[1:]]
        if len(members) == 1 and not inside and members[0].is_zip:
            try:
                inside = members[0].unzipped(Allowance(MAX_INNER_MEMBERS))
            except UnreadableError:
                return None
        if self._has_a_learner(inside):
            return inside
        code = list(filter(_is_code, inside))
        if has_company:  # Those loose files may be classmates', so it takes more to be sure.
            return inside if len({one.parts[0] for one in code if one.parts[1:] or one.is_zip}) > 1 else None
        if len(inside) == 1 and len(inside[0].parts) == 1:
            return None
        tops = {one.parts[0].lower() for one in code}
        others = tops - {name.partition("/")[0].lower() for name in self._wanted}
        return None if others != tops and len(others - _imported_by(code)) <= 1 else inside


def _is_loose(member: Member) -> bool:
    return len(member.parts) == 1 and not member.is_folder


def _is_code(member: Member) -> bool:
    return member.is_zip or bool(file_names.PROGRAM.search(member.parts[-1]))


def _imported_by(programs: list[Member]) -> set[str]:
    """The files and folders that these may import."""
    modules: set[str] = set()
    for one in programs[:_MAX_READ]:
        with contextlib.suppress(UnreadableError):
            modules.update(imported(one.read(MAX_SOURCE_BYTES)[:20_000].decode(errors="replace").lower()))
    return modules | {f"{name}.py" for name in modules}


def _owner(member: Member, kind: Kind) -> Owner | None:
    return kind.owner(member.parts[0]) if kind.has_folders or _is_loose(member) else None


def _learner_of(member: Member, kind: Kind | None) -> tuple[Learner, Member]:
    """Also the member under the learner's own name for it. One that the LMS did not name is plain."""
    if kind and (owner := _owner(member, kind)):
        learner = Learner(owner.name, owner.id, kind.system, owner.late, owner.prefix, doubt=owner.doubt)
        parts, upload = (*filter(None, [owner.file]), *member.parts[1:]), owner.upload
    else:
        name = _plain_name(member)
        learner, parts, upload = Learner(name, name, "plain"), member.parts[1:], None
    return learner, replace(member, parts=parts or (() if member.is_folder else member.parts), upload=upload)


def _plain_name(member: Member) -> str:
    return _ENDINGS.sub("", member.parts[0][:300]) if _is_loose(member) else member.parts[0]
