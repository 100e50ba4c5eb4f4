"""Tells from the names in a download who handed in what."""

import collections
import contextlib
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from sandtutor import file_names
from sandtutor.classroom.archives import Member, UnreadableError
from sandtutor.errors import UsageError
from sandtutor.reviewing.imports import imported
from sandtutor.submission import MAX_SOURCE_BYTES

Layout = Literal["Canvas", "Moodle", "plain"]
MAX_LEARNERS = 50_000
_MOST_WRAPPERS = 4
_MOST_READ = 20
_MOODLE = re.compile(
    r"(?P<name>.{1,250}?)(?:_(?P<id>\d+))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?", re.DOTALL
)
_CANVAS = re.compile(
    r"(?:(?P<late_anon>LATE_)?(?P<anon>anon_[A-Za-z0-9]+)|(?P<name>.{0,250}?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<entry>text\.html|link\.html))",
    re.DOTALL,
)
_ENDINGS = re.compile(r"(?<=.)(\.(py|pyw|ipynb|txt|tar)){0,3}\.[A-Za-z0-9]{1,5}\Z", re.IGNORECASE)


class Learner(Struct):
    """`late` is None if the download does not say. `prefix` starts each file that their LMS takes back."""

    name: str
    id: str
    layout: Layout
    late: bool | None = None
    prefix: str = ""
    members: list[Member] = []


class Roster(NamedTuple):
    """`skipped` names what belongs to no learner, with the reason."""

    layout: Layout
    learners: list[Learner]
    skipped: list[str]


def read(members: list[Member], wanted: Sequence[str], origin: str) -> Roster:
    skipped = [f"{one.parts[1][:200]} {one.problem}" for one in members if not one.parts[0]]
    members = [one for one in members if one.parts[0]]
    for _ in range(_MOST_WRAPPERS):
        beside = _not_code(members)
        if not (
            inside := _unwrapped([one for one in members if one.parts not in beside], wanted, bool(beside))
        ):
            break
        skipped += [f"{name[:200]} lies outside the class's folder" for (name,) in sorted(beside)]
        strays = [one for one in inside if one.parts[0] == "" or "/" in one.parts[0]]
        skipped += [f"{one.parts[-1][:200]} {one.problem}" for one in strays]
        members = [one for one in inside if one.parts[0] and "/" not in one.parts[0]]
    is_canvas = _is_canvas(members, wanted)
    learners: dict[tuple[str, ...], Learner] = {}
    for member in sorted(members, key=lambda one: one.parts):
        found, parts = _of_moodle(member) or (is_canvas and _of_canvas(member)) or _of_plain(member)
        learner = learners.setdefault((found.layout, found.id, found.name), found)
        learner.late = learner.late or found.late
        if parts:
            learner.members.append(member.at(*parts))
    if len(learners) > MAX_LEARNERS:
        raise UsageError(f"{origin} holds more than {MAX_LEARNERS:,} submissions. Grade it in parts.")
    if not learners:
        raise UsageError(f"{origin} holds no submission." + "".join(f" {one}." for one in skipped[:5]))
    systems = collections.Counter(one.layout for one in learners.values() if one.layout != "plain")
    return Roster(max(systems, key=systems.__getitem__, default="plain"), list(learners.values()), skipped)


def _not_code(members: list[Member]) -> set[tuple[str, ...]]:
    """Loose files such as a README or a gradebook."""
    return {one.parts for one in members if len(one.parts) == 1 and not one.is_folder and not _is_code(one)}


def _is_code(member: Member) -> bool:
    return member.is_zip or bool(file_names.PROGRAM.search(member.parts[-1]))


def _unwrapped(members: list[Member], wanted: Sequence[str], has_company: bool) -> list[Member] | None:
    """What is in a lone folder or zip, unless that is one learner's."""
    if len({one.parts[0] for one in members}) != 1 or _of_moodle(members[0]) or _is_canvas(members, wanted):
        return None
    inside = [one.at(*one.parts[1:]) for one in members if one.parts[1:]]
    if len(members) == 1 and not inside and members[0].is_zip:
        try:
            inside = members[0].unzipped()
        except UnreadableError:
            return None
    if _is_canvas(inside, wanted) or any(map(_of_moodle, inside)):
        return inside
    code = list(filter(_is_code, inside))
    if has_company:  # Those loose files may be classmates', so it takes more to be sure.
        return inside if len({one.parts[0] for one in code if one.parts[1:] or one.is_zip}) > 1 else None
    if len(inside) == 1 and len(inside[0].parts) == 1:
        return None
    tops = {one.parts[0].lower() for one in code}
    others = tops - {name.partition("/")[0].lower() for name in wanted}
    return None if others != tops and len(others - _imported_by(code)) <= 1 else inside


def _imported_by(programs: list[Member]) -> set[str]:
    """The files and folders that these may import."""
    modules: set[str] = set()
    for one in programs[:_MOST_READ]:
        with contextlib.suppress(UnreadableError):
            modules.update(imported(one.read(MAX_SOURCE_BYTES).decode(errors="replace").lower()))
    return modules | {f"{name}.py" for name in modules}


def _is_canvas(members: list[Member], wanted: Sequence[str]) -> bool:
    """Names such as `ada_2026_09_01.py` fit too. Then few do, or ids are shared, or one has all files."""
    files = (one for one in members if len(one.parts) == 1 and not one.is_folder)
    found = [match for one in files if (match := _CANVAS.fullmatch(one.parts[0]))]
    people = {(match["anon"] or match["id"], match["name"]) for match in found}
    others = {one.parts[0] for one in members if _is_code(one)} - {match.string for match in found}
    if len(people) == 1 and len(found) > 1:
        entry = wanted[0].rpartition("/")[2]
        return 0 < sum(file_names.is_like(match["file"] or "", entry) for match in found) <= len(wanted)
    return len(found) >= len(others) and 3 * len({number for number, _ in people}) > 2 * len(people)


def _of_canvas(member: Member) -> tuple[Learner, tuple[str, ...]] | None:
    if not (found := _CANVAS.fullmatch(member.parts[0])):
        return None
    number, file = found["anon"] or found["id"], found["file"] or found["entry"]
    prefix = member.parts[0].removesuffix(file)
    learner = Learner(
        found["name"] or number, number, "Canvas", bool(found["late"] or found["late_anon"]), prefix
    )
    return learner, (file, *member.parts[1:])


def _of_moodle(member: Member) -> tuple[Learner, tuple[str, ...]] | None:
    if not (found := _MOODLE.fullmatch(member.parts[0])):
        return None
    prefix = member.parts[0].partition("_assignsubmission_")[0] + "_assignsubmission_file_"
    parts = (*filter(None, [found["file"]]), *member.parts[1:])
    return Learner(found["name"], found["id"] or "", "Moodle", None, prefix), _own(member, parts)


def _of_plain(member: Member) -> tuple[Learner, tuple[str, ...]]:
    is_file = len(member.parts) == 1 and not member.is_folder
    name = _ENDINGS.sub("", member.parts[0][:300]) if is_file else member.parts[0]
    return Learner(name, name, "plain"), _own(member, member.parts[1:])


def _own(member: Member, parts: tuple[str, ...]) -> tuple[str, ...]:
    return parts or (() if member.is_folder else member.parts)
