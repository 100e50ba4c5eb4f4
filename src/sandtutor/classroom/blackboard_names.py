"""Works out whose file it is in a download from Blackboard.

Each attempt has its files, named `TITLE_USERNAME_attempt_TIME_FILE`, and a receipt that Blackboard wrote,
named `TITLE_USERNAME_attempt_TIME.txt`. The learner chooses only FILE, which comes after the first TIME and
an underscore, so no file of theirs can be taken for a receipt. A receipt reads, in the course's language:

    Name: Ada Lovelace (ada)
    ...
    Comments:
    whatever the learner typed

    Files:
        Original filename: leap.py
        Filename: Homework 1_ada_attempt_2024-09-20-22-35-07_leap.py

Only its first line and the list at its end are read, since the learner can type neither.
"""

import collections
import contextlib
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote

from sandtutor import file_names, text
from sandtutor.classroom.archives import MAX_NAME, Member, UnreadableError
from sandtutor.classroom.download_names import Attempt, ClassList, Owner

MAX_RECEIPT_BYTES = 1_000_000
_MAX_LISTED_FILES = 1000
_NAME = re.compile(
    r"(?P<attempt>(?P<head>.+?)_(?P<word>[^\W\d_]{1,20})_(?P<time>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.*))",
    re.DOTALL,
)
_VALUE = re.compile(r"[^:\uff1a]{1,40}[:\uff1a] ?(.*)")
_PERSON = re.compile(r"(.*)\(([^()]+)\)")


class _Receipt(NamedTuple):
    """Who made an attempt, and the original name of each of its `files`, by its name in the download."""

    who: str = ""
    files: dict[str, str] = {}  # noqa: RUF012


class _Author(NamedTuple):
    """The learner or group that a name's `TITLE_USERNAME` stands for."""

    title: str
    id: str
    name: str = ""
    is_group: bool = False
    review_reason: str = ""


class BlackboardNames:
    """Parses the top-level names of one download, with the help of its receipts.

    A receipt cannot claim a name that `fits_another` LMS, since in a download from there it is a forgery.
    """

    def __init__(
        self, members: Sequence[Member], class_list: ClassList | None, fits_another: Callable[[str], bool]
    ) -> None:
        self._class_list = class_list
        tops = {one.parts[0]: one for one in members}
        parsed = {name: found for name in tops if (found := _NAME.fullmatch(name))}
        self._receipts = {
            found["attempt"]: _read_receipt(tops[name])
            for name, found in parsed.items()
            if found["file"] is None
        }
        self._attempt_of = {
            name: found
            for name, found in parsed.items()
            if "_" in found["head"] and (found["word"] == "attempt" or self._names_author(found))
        }
        self._attempt_of |= self._renamed_files(tops.keys() - parsed.keys(), fits_another)
        self._sizes = collections.Counter(found["attempt"] for found in self._attempt_of.values())
        self._lost = {attempt: self._lost_program(attempt, tops) for attempt in self._receipts}

        attempts = sorted(self._attempt_of.values(), key=lambda found: found["time"])
        self._authors = {found["head"]: author for found in attempts if (author := self._names_author(found))}
        self._titles = {author.title for author in self._authors.values()}
        self._shared = os.path.commonprefix([unquote(found["head"]) for found in attempts])  # noqa: RUF071

    def is_certain(self, name: str) -> bool:
        """Whether this name's attempt has both a receipt and a file. No Canvas names start so much alike."""
        found = self._attempt_of.get(name)
        return bool(found and found["attempt"] in self._receipts and self._sizes[found["attempt"]] > 1)

    def owner(self, name: str) -> Owner | None:
        if not (found := self._attempt_of.get(name)):
            return None
        attempt, head = found["attempt"], found["head"]
        if head not in self._authors:
            self._authors[head] = self._author_without_receipt(unquote(head))
        author, receipt = self._authors[head], self._receipts.get(attempt, _Receipt())
        is_receipt = name == f"{attempt}.txt"
        file = _base_name(receipt.files.get(name, "")) or _base_name(unquote(found["file"] or "")) or name
        return Owner(
            author.name or author.id,
            author.id,
            prefix="",
            file="" if is_receipt else file,
            review_reason=author.review_reason or self._lost.get(attempt, ""),
            attempt=Attempt(attempt, _time(found["time"]), author.title),
            is_group=author.is_group,
            is_work=not is_receipt,
        )

    def _names_author(self, found: re.Match[str]) -> _Author | None:
        """The author whom an attempt's receipt names, if the names of its files agree."""
        head, who = unquote(found["head"]), self._receipts.get(found["attempt"], _Receipt()).who
        if (person := _PERSON.fullmatch(who)) and head.endswith(f"_{person[2]}"):
            return _Author(head.removesuffix(f"_{person[2]}"), person[2], person[1].strip())
        if who and head.endswith(f"_{who}"):
            return _Author(head.removesuffix(f"_{who}"), who, is_group=True)
        return None

    def _author_without_receipt(self, head: str) -> _Author:
        """Split `TITLE_USERNAME`, either of which may have underscores.

        The title is one that another receipt gave, or else a start that all the names share. If that leaves a
        choice, the gradebook settles it, or else the longest title is taken.
        """
        splits = [_Author(head[:at], head[at + 1 :]) for at, letter in enumerate(head) if letter == "_"]
        splits = (
            [one for one in splits if one.title in self._titles]
            or [one for one in splits if self._shared.startswith(f"{one.title}_")]
            or splits
        )
        known = self._class_list
        listed = [one for one in splits if known and known.name_of(one.id) is not None]
        if len(listed) <= 1:
            return (listed or splits)[-1]
        users = " or ".join(one.id for one in listed[:3])
        reason = f"The name of this file does not say whether {users} handed it in. Look it up in Blackboard."
        return _Author("", head, review_reason=reason)

    def _renamed_files(
        self, others: set[str], fits_another: Callable[[str], bool]
    ) -> dict[str, re.Match[str]]:
        """The attempt of each file that lacks the usual name, if exactly one receipt lists it."""
        claims = collections.defaultdict[str, list[re.Match[str]]](list)
        for found in self._attempt_of.values():
            if found["file"] is None:
                for name in others.intersection(self._receipts[found["attempt"]].files):
                    claims[name].append(found)
        return {name: first for name, (first, *more) in claims.items() if not more and not fits_another(name)}

    def _lost_program(self, attempt: str, present: dict[str, Member]) -> str:
        """A reason for review, if the download lacks a program or zip that the attempt's receipt lists."""
        files = self._receipts[attempt].files
        lost = [
            text.shorten(original, 100)
            for name, original in files.items()
            if name not in present and (file_names.PROGRAM.search(original) or original.endswith(".zip"))
        ]
        if not lost or self._sizes[attempt] > len(files):  # All are there, though under other names.
            return ""
        return f"Blackboard's receipt lists {text.some(lost)}, which the download lacks."


def _read_receipt(member: Member) -> _Receipt:
    """Read a receipt. One that cannot be read says nothing, and the names of the files must do."""
    if len(member.parts) > 1:
        return _Receipt()
    try:
        content = text.normalise(member.read(MAX_RECEIPT_BYTES).decode(errors="replace")).strip()
    except UnreadableError:
        return _Receipt()
    # The list of files is indented, and may have an empty line between one file and the next.
    lines, listed = content.split("\n"), []
    for line in reversed(lines[-3 * _MAX_LISTED_FILES :]):
        if line[:1].strip():
            break
        listed += [_value(line)] * bool(line.strip())
    return _Receipt(_value(lines[0]), dict(zip(listed[::2], listed[1::2], strict=False)))


def _value(line: str) -> str:
    """What follows the label in a line of a receipt, with its accents as in the names of a download."""
    found = _VALUE.fullmatch(line[:MAX_NAME].strip())
    return unicodedata.normalize("NFC", found[1]) if found else ""


def _base_name(path: str) -> str:
    """A file's name without the folders that some browsers send along."""
    name = re.split(r"[/\\]", path)[-1]
    return name if name.strip(".") else ""


def _time(stamp: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(f"{stamp[:10]} {stamp[11:].replace('-', ':')}")
    return None
