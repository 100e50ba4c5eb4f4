"""Drafts, the edits that change them, and how edits from several browser tabs are merged, file by file."""

import binascii
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, NamedTuple

import msgspec

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.result import Record
from sandtutor.submission import name_fault

MAX_FILES = 30
MAX_DRAFT_BYTES = 4_000_000  # As JSON. A whole draft must fit into one request.

# The bounds keep out NaN and integers over 64 bits, which SQLite cannot store.
_Time = Annotated[float, msgspec.Meta(ge=0, lt=1e11)]
_Tab = Annotated[str, msgspec.Meta(max_length=100)]


class File(Record, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One file of a draft or a version. Text is in `text`, and anything else in `base64`."""

    name: str
    text: str | None = None
    base64: str | None = None


class Draft(Record, frozen=True):
    """The current content of an exercise's editor. `revision` goes up with each change, from 0."""

    revision: int
    files: list[File]


class DraftEdit(Record, frozen=True, forbid_unknown_fields=True):
    """A change to a draft: it writes `files`, drops those named in `removed`, and sorts them by `order`.

    With `keep`, the draft stays as it is, and the changed files go into the history for that reason.

    A tab sends its edits in the order of their times, `at`, and may send one any number of times. An edit was
    made on revision `base`, and on top of its own tab's earlier edits and those of the tabs in `follows`,
    up to the times given there. `is_left_over` marks one that another tab found in the browser's storage.
    """

    files: list[File]
    base: int
    at: _Time = 0
    tab: _Tab = ""
    removed: list[str] = msgspec.field(default_factory=list)
    order: list[str] = msgspec.field(default_factory=list)
    keep: Literal["run", "deletion", "replaced"] | None = None
    follows: dict[_Tab, _Time] = msgspec.field(default_factory=dict)
    is_left_over: bool = False


class SavedDraft(Record, frozen=True):
    """The draft after an edit. If it `has_clashed` with another tab's, the loser is in the history."""

    draft: Draft
    has_clashed: bool


class Stamp(NamedTuple):
    """Which edit last changed a file."""

    revision: int
    tab: str
    at: float


def contents(files: Sequence[File]) -> dict[str, str | bytes]:
    """Map each name to its content. Raises UsageError for a bad or repeated name, or too many files."""
    found: dict[str, str | bytes] = {}
    if len(files) > MAX_FILES:
        raise UsageError(f"There may be {MAX_FILES} files at most. Remove one.")
    for file in files:
        if problem := name_fault(file.name) or (file.name in found and "is used twice"):
            raise UsageError(f"The file name {text.shorten(file.name, 80)!r} {problem}.")
        found[file.name] = file.text or "" if file.base64 is None else _from_base64(file)
    return found


def _from_base64(file: File) -> bytes:
    try:
        return binascii.a2b_base64(file.base64 or "", strict_mode=True)
    except ValueError:
        raise UsageError(f"The content of {file.name} is not base64.") from None


def edited(files: Sequence[File], edit: DraftEdit) -> list[File]:
    """The files as they are after the edit."""
    removed, rank = set(edit.removed), {name: number for number, name in enumerate(edit.order)}
    by_name = {file.name: file for file in files if file.name not in removed}
    by_name |= {file.name: file for file in edit.files}
    return sorted(by_name.values(), key=lambda file: rank.get(file.name, len(rank)))


def unseen_changes(last: Draft, stamps: Mapping[str, Stamp], edit: DraftEdit) -> list[Stamp]:
    """The changes that the edit would overwrite, although its tab had not shown them."""
    # A base that has not been reached is from a progress file that has since been replaced.
    base = edit.base if edit.base <= last.revision else 0
    seen = {**edit.follows, edit.tab: edit.at} if edit.tab else edit.follows
    after = edited(last.files, edit)
    overwritten = [stamps[file.name] for file in last.files if file not in after and file.name in stamps]
    return [stamp for stamp in overwritten if stamp.revision > base and stamp.at > seen.get(stamp.tab, -1)]


def outgrows_limits(before: Sequence[File], after: Sequence[File]) -> bool:
    """Whether a draft grows past a limit. One that is over it already can always be made smaller."""
    return len(after) > max(MAX_FILES, len(before)) or _size(after) > max(MAX_DRAFT_BYTES, _size(before))


def _size(files: Sequence[File]) -> int:
    return len(msgspec.json.encode(files))
