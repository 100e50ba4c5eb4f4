"""Opens the files that one learner handed in, within limits on how much is read."""

import contextlib
import hashlib
from collections.abc import Collection, Iterable, Sequence

from sandtutor import text
from sandtutor.classroom import archives
from sandtutor.classroom.archives import Member, UnreadableError, is_clutter
from sandtutor.errors import UsageError
from sandtutor.file_names import PROGRAM
from sandtutor.notebook import reading as notebooks
from sandtutor.submission import MAIN, MAX_SAVED_SOURCE_BYTES, UNDECODABLE, submit

MAX_FILE_BYTES = 50_000_000
MAX_READ_BYTES = 250_000_000  # For one learner.
MAX_CODE_BYTES = 5_000_000
MAX_NOTEBOOK_PARTS = 1_000_000  # JSON objects and lists, which are slow to build. Ten values count as one.
MAX_PROGRAMS = 2000
MAX_ZIPS = 10
MAX_NAMED = 4
_MAX_SHOWN = 40
_SHOWN_AS_TEXT = (".txt", ".md")
_OTHER_FORMATS = {
    "%PDF": "a PDF",
    "{\\rtf": "rich text",
    "<!doctype html": "a web page",
    "<html": "a web page",
}
_TOO_LARGE = "is larger than 1 MB"
_OVER_BUDGET = {
    "files": f"There is more than {MAX_READ_BYTES // 1_000_000} MB to look through.",
    "code": f"There is more than {MAX_CODE_BYTES // 1_000_000} MB of code to look through.",
    "notebooks": "There is too much saved output to read. Clear each notebook's outputs, and save it again.",
}
_IN_A_VENV = {"bin", "scripts", "lib", "lib64", "include", "share"}


class SelectionError(UsageError):
    """No file is clearly the answer. The message names only the learner's own files, so they may read it."""


class LearnerFiles:
    """A learner's files, with their zips opened. Each is read at most once, and reads count against budgets.

    A zip whose name is in `closed` stays a file. Raises SelectionError if there is too much to look through.
    """

    def __init__(self, members: Iterable[Member], closed: Collection[str] = ()) -> None:
        self._budgets = {"files": MAX_READ_BYTES, "code": MAX_CODE_BYTES, "notebooks": MAX_NOTEBOOK_PARTS}
        self._contents: dict[tuple[Member, bool], str | bytes] = {}
        self.members = self._with_zips_open(_relevant_files(members), closed)
        self.programs = [one for one in self.members if PROGRAM.search(one.parts[-1])]
        if len(self.programs) > MAX_PROGRAMS:
            raise SelectionError(f"There are more than {MAX_PROGRAMS:,} programs to look through.")

    def _with_zips_open(self, members: list[Member], closed: Collection[str]) -> list[Member]:
        """Replace each zip with its files. Even one beside the answer may hold a later version of it."""
        budget, found, zips = archives.FileBudget(archives.MAX_INNER_MEMBERS), [], 0
        for one in members:  # The list grows during the loop.
            if not one.is_zip or one.parts[-1] in closed:
                found.append(one)
                continue
            if (zips := zips + 1) > MAX_ZIPS:
                raise SelectionError(f"There are more than {MAX_ZIPS} zips to look through.")
            try:
                self._spend("files", one.size * (one.size <= archives.MAX_INNER_ZIP_BYTES))
                inside = one.unzipped(budget)
                members += _relevant_files(file.at(*one.parts, *filter(None, file.parts)) for file in inside)
            except archives.TooManyFilesError:
                raise SelectionError(f"There are more than {budget.limit:,} files to look through.") from None
            except UnreadableError as error:
                found.append(Member(one.parts, problem=str(error)))
        return found

    def content(self, member: Member, name: str) -> str | bytes:
        """The member's content, as source text if it stands for a .py file `name`, and else as bytes."""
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
                return _source_text(notebooks.as_script(member.name, data))
            return _source_text(data)
        except UnreadableError as error:
            raise SelectionError(f"{member.name} {error}.") from None

    def _spend(self, budget: str, amount: int) -> None:
        """Charge one of the budgets, and raise SelectionError once it is used up."""
        self._budgets[budget] -= amount
        if self._budgets[budget] < 0:
            raise SelectionError(_OVER_BUDGET[budget])


def for_display(members: Iterable[Member]) -> dict[str, str | None]:
    """The first of a learner's files by name, programs first, with the text of those that can be shown."""
    try:
        files = LearnerFiles(members)
    except UsageError:
        return {}
    shown: dict[str, str | None] = {}
    ordered = [*dict.fromkeys([*files.programs, *files.members])]
    for one in ordered[:_MAX_SHOWN]:
        name = one.name
        while name in shown:
            name += " (another)"
        shown[name] = None
        if PROGRAM.search(one.parts[-1]) or one.parts[-1].lower().endswith(_SHOWN_AS_TEXT):
            with contextlib.suppress(UsageError):
                shown[name] = str(files.content(one, MAIN))
    return shown | ({f"{len(ordered) - _MAX_SHOWN:,} more": None} if ordered[_MAX_SHOWN:] else {})


def digest(members: Iterable[Member]) -> str:
    """A digest of the contents of a learner's files. One that cannot be read counts by its size."""
    left, digests = MAX_READ_BYTES, set()
    for one in _relevant_files(members):
        try:
            data = one.read(min(left, MAX_FILE_BYTES))
        except UnreadableError:
            data = str(one.size).encode()
        left -= len(data)
        digests.add(hashlib.sha256(data).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def _relevant_files(members: Iterable[Member]) -> list[Member]:
    """The files without folders, clutter and virtual environments."""
    files = [one for one in members if not one.is_folder and (one.problem or not is_clutter(one.parts[-1]))]
    venvs = {one.parts[:-1] for one in files if one.parts[-1] == "pyvenv.cfg"}

    def is_in_venv(path: tuple[str, ...]) -> bool:
        return any(path[:depth] in venvs and part.lower() in _IN_A_VENV for depth, part in enumerate(path))

    return [file for file in files if not (venvs and is_in_venv(file.parts))]


def _source_text(content: str | bytes) -> str:
    """Decode a source file. Raises UnreadableError if it is something else, such as a renamed PDF."""
    head = content[:100] if isinstance(content, str) else content[:100].decode("utf-8-sig", "replace")
    for start, kind in _OTHER_FORMATS.items():
        if head.lstrip().lower().startswith(start.lower()):
            raise UnreadableError(f"is {kind}, not Python source text")
    read = submit({MAIN: content})
    for why in read.unreadable.values():
        reasons = {"too_large": _TOO_LARGE, "encoding": UNDECODABLE}
        raise UnreadableError(reasons.get(why, "is not Python source text"))
    return read.sources[MAIN]


def listed(members: Sequence[Member]) -> str:
    """The first few names, as in "a.py, b.py and 3 more"."""
    names = [text.shorten(one.name, 100) for one in members[:MAX_NAMED]]
    names += [f"{len(members) - MAX_NAMED} more"] * (len(members) > MAX_NAMED)
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
