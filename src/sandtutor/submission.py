"""Reads what a learner hands in, as text, a mapping or a path, into a Submission."""

import codecs
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.file_names import is_like
from sandtutor.lazy_regex import lazy_regex
from sandtutor.notebook import cells, reading

MAX_SOURCE_BYTES = 1_000_000
MAX_SAVED_SOURCE_BYTES = 2 * MAX_SOURCE_BYTES + 3  # With Windows' line endings, and a byte order mark.
MAX_TOTAL_BYTES = 256 << 20
MAX_FILES = 500
MAIN = "main.py"
NOTEBOOK = ".ipynb"
UNDECODABLE = (
    "is not in an encoding that Python can read. Save it as UTF-8 (in most editors, under Save As), with no "
    "`coding:` comment on its first two lines"
)

Code = str | os.PathLike[str] | Mapping[str, str | bytes]
Unreadable = Literal["too_large", "binary", "encoding", "too_deep"]

_T = TypeVar("_T")
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT.
_CODING = lazy_regex(r"\A((?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)", re.ASCII)
# Codecs that no editor saves in. Some take quadratic time, and some could disguise code as a comment.
_NOT_FOR_FILES = {"punycode", "idna", "utf-7", "unicode-escape", "raw-unicode-escape", "undefined"}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BINARY = lazy_regex("[\x00\ud800-\udfff]")
_CONTROL = lazy_regex("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
CLUTTER = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}


class Submission(Struct, frozen=True):
    """A learner's files, in memory.

    `sources` are the Python files as clean text, and `entry` names the one to run. `data` are the other
    files, byte for byte. `unreadable` are Python files that cannot be used, with the reason.
    `empty_folders` were included, and have no file to bring them in.
    """

    entry: str
    sources: dict[str, str]
    data: dict[str, bytes]
    unreadable: dict[str, Unreadable]
    folder: Path | None = None
    empty_folders: tuple[str, ...] = ()

    def files(self) -> dict[str, bytes]:
        return {name: source.encode() for name, source in self.sources.items()} | self.data

    def beside(self, provided: Mapping[str, bytes]) -> "Submission":
        """Add an exercise's own files, which replace any of the learner's with the same name."""

        def others(files: dict[str, _T]) -> dict[str, _T]:
            return {name: file for name, file in files.items() if name not in provided}

        for name in (*self.sources, *self.data, *provided) if provided else ():
            if fault := _clash(name, {**self.sources, **self.data, **provided}):
                raise UsageError(f"The file name {name!r} {fault}.")
        data = others(self.data) | dict(provided)
        empty = tuple(name for name in self.empty_folders if not _clash(f"{name}/", provided))
        return Submission(self.entry, others(self.sources), data, others(self.unreadable), self.folder, empty)

    def left_out(self, name: str) -> bool:
        """Whether `name` lies beside the submitted files on the learner's disk, unselected."""
        submitted = (*self.sources, *self.data, *self.empty_folders)
        if (
            self.folder is None
            or any(f"{one}/".startswith(f"{name}/") for one in submitted)
            or name_fault(name)
        ):
            return False
        return os.path.lexists(self.folder / name)


def submit(code: Code, include: Iterable[Path] = (), wanted: Sequence[str] = ()) -> Submission:
    """Make a Submission from source text, a mapping of names to contents, or a path with more to `include`.

    `wanted` are the files that an exercise asks for. A single file is taken as the first of them, whatever
    its name.
    """
    if isinstance(code, str):
        entry = wanted[0] if wanted else MAIN
        return _build(entry, {entry: code})
    if isinstance(code, Mapping):
        if not wanted or wanted[0] in code:
            return _build(wanted[0] if wanted else _entry_point(code, "The submission"), code)
        if len(code) != 1 or code.keys() & wanted:
            raise UsageError(f"The submission has no {wanted[0]}, which this exercise starts from.")
        return _build(wanted[0], {wanted[0]: next(iter(code.values()))})
    if not isinstance(code, os.PathLike):
        raise UsageError(
            f"code must be source text, a mapping of file names to contents, or a Path, "
            f"not {type(code).__name__}."
        )
    try:
        return _from_disk(Path(code), include, wanted)
    except FileNotFoundError as error:
        raise UsageError(f"{error.filename}: there is no such file or folder.") from None
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    except UsageError:
        raise
    except ValueError as error:
        raise UsageError(f"{os.fspath(code)!r} is not a path: {error}.") from None


def _select(path: Path, wanted: Sequence[str]) -> tuple[Path, str, dict[str, Path]]:
    """Choose the files at a path. Returns the folder, the entry point, and each file by submitted name."""
    if not _is_folder(path):
        if path.name in wanted[1:]:
            raise UsageError(f"This exercise starts from {wanted[0]}. Name the folder that holds both files.")
        entry = wanted[0] if wanted else text.as_typed(path.name)
        return path.parent, entry, {entry: path}
    if not wanted:
        paths = {_name_in(path, found): found for found in _walk(path, ".py")}
        paths = paths or {_name_in(path, found): found for found in _walk(path, NOTEBOOK)}
        return path, _entry_point(paths, str(path)), paths
    present = [path / name for name in wanted if os.path.lexists(path / name)]
    paths = dict(pair for found in present for pair in included(found, path))
    if wanted[0] not in paths and os.path.lexists(notebook := (path / wanted[0]).with_suffix(NOTEBOOK)):
        _is_folder(notebook)
        paths[wanted[0]] = notebook
    if wanted[0] not in paths:
        raise UsageError(f"{path} has no {wanted[0]}. Give your file that name, or name the file itself.")
    return path, wanted[0], paths


def _from_disk(path: Path, include: Iterable[Path], wanted: Sequence[str]) -> Submission:
    folder, entry, paths = _select(path, wanted)
    empty: dict[str, None] = {}
    for extra in include:
        for name, found in included(extra, folder, with_empty_folders=True):
            if found.is_dir():
                empty[name] = None
            elif not paths.setdefault(name, found).samefile(found):
                raise UsageError(f"{found} and {paths[name]} would both be called {name}. Include one.")
    _check_size(len(paths) + len(empty), 0)
    for name in empty:
        if fault := name_fault(name) or _clash(f"{name}/", paths):
            raise UsageError(f"The folder name {name!r} {fault}.")
    contents: dict[str, str | bytes] = {}
    room = MAX_TOTAL_BYTES
    for name, found in paths.items():
        if _is_source(name, entry) and NOTEBOOK in found.name.lower() and found.suffix != ".py":
            contents[name] = reading.as_script(str(found), read_file(found, reading.MAX_NOTEBOOK_BYTES + 1))
        else:
            max_bytes = MAX_SAVED_SOURCE_BYTES if _is_source(name, entry) else room
            contents[name] = read_file(found, max_bytes + 1)
        room -= len(contents[name])
        _check_size(len(paths), MAX_TOTAL_BYTES - room)
    return replace(_build(entry, contents, folder), empty_folders=tuple(empty))


def included(extra: Path, folder: Path, *, with_empty_folders: bool = False) -> Iterator[tuple[str, Path]]:
    """List the files of one --include, with their submitted names.

    A file below the program's folder keeps its relative path. Any other is put beside the program.
    """
    if not os.path.lexists(extra) and os.path.lexists(folder / extra):
        extra = folder / extra
    is_folder = _is_folder(extra)
    extra, folder = Path(os.path.abspath(extra)), Path(os.path.abspath(folder))
    # The folder may be spelled in two ways: /tmp is /private/tmp on macOS, which also ignores capitals.
    spellings = (one for one in (*reversed(extra.parents), extra) if is_same(one, folder))
    base = folder if extra.is_relative_to(folder) else next(spellings, extra.parent)
    for parent in extra.relative_to(base).parents[:-1]:
        _is_folder(base / parent)
    for found in _walk(extra, "", with_empty_folders=with_empty_folders) if is_folder else [extra]:
        if found != base:
            yield _name_in(base, found), found


def _name_in(folder: Path, path: Path) -> str:
    return text.as_typed(path.relative_to(folder).as_posix())


def is_same(one: str | Path, other: str | Path) -> bool:
    """Whether both exist, and are one file or folder."""
    try:
        about = os.stat(one)
        if not about.st_ino:  # Some network drives number no files.
            return Path(one).resolve() == Path(other).resolve()
        return os.path.samestat(about, os.stat(other))
    except OSError:
        return False


def is_link(about: os.stat_result) -> bool:
    """Whether this is a symbolic link or a Windows junction, which Python reports as a folder."""
    return stat.S_ISLNK(about.st_mode) or getattr(about, "st_reparse_tag", 0) == _JUNCTION


def _is_folder(path: Path) -> bool:
    """True for a folder and False for an ordinary file. Raises UsageError for a link or anything else."""
    about = path.lstat()
    mode = about.st_mode
    if is_link(about):
        raise UsageError(f"{path} is a link, and links are never submitted. Name the real file instead.")
    if not stat.S_ISDIR(mode) and not stat.S_ISREG(mode):
        raise UsageError(f"{path} is not an ordinary file or folder.")
    return stat.S_ISDIR(mode)


def _walk(folder: Path, suffix: str, *, with_empty_folders: bool = False) -> Iterator[Path]:
    """Find the files with this suffix, skipping links, hidden files, caches and virtual environments.

    A folder counts as empty if all that it holds is skipped.
    """
    pending, count = [folder], 0
    while pending:
        with os.scandir(current := pending.pop()) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        found_before = count + len(pending)
        for entry in entries:
            if entry.name.startswith(".") or entry.name in CLUTTER:
                continue
            if entry.is_dir(follow_symlinks=False):
                is_venv = os.path.exists(os.path.join(entry.path, "pyvenv.cfg"))
                if not is_venv and not is_link(entry.stat(follow_symlinks=False)):
                    pending.append(Path(entry.path))
            elif entry.is_file(follow_symlinks=False) and entry.name.endswith(suffix):
                count += 1
                _check_size(count, 0)
                yield Path(entry.path)
        if with_empty_folders and count + len(pending) == found_before:
            count += 1
            _check_size(count, 0)
            yield current


def read_file(path: str | Path, max_bytes: int) -> bytes:
    """Read at most `max_bytes` bytes, without following a link."""
    # The flags hold even if the file became a link or a pipe since we looked at it.
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags)) as file:
        return file.read(min(max_bytes, os.fstat(file.fileno()).st_size))


def _entry_point(names: Iterable[str], where: str) -> str:
    top = sorted(name for name in map(str, names) if "/" not in name)
    found = [name for name in top if name.endswith(".py")] or [
        name for name in top if name.endswith(NOTEBOOK)
    ]
    if MAIN in found:
        return MAIN
    if len(found) == 1:
        return found[0]
    if not found:
        raise UsageError(f"{where} has no .py file or notebook to run at its top level.")
    raise UsageError(
        f"{where} has no {MAIN}, so it is unclear whether to start with {found[0]} or {found[1]}. "
        f"Call the first file {MAIN}, or name that file and add the others with --include."
    )


def _is_source(name: str, entry: str) -> bool:
    return name == entry or name.endswith(".py")


def _build(entry: str, contents: Mapping[str, str | bytes], folder: Path | None = None) -> Submission:
    _check_size(len(contents), 0)
    submission = Submission(entry, {}, {}, {}, folder)
    for name, content in contents.items():
        if fault := name_fault(name) or _clash(name, contents):
            raise UsageError(f"The file name {name!r} {fault}.")
        if not isinstance(content, str | bytes):
            raise UsageError(f"The contents of {name} must be str or bytes, not {type(content).__name__}.")
        if _is_source(name, entry):
            _add_source(submission, name, content)
        else:
            submission.data[name] = content.encode(errors="replace") if isinstance(content, str) else content
    _take_written_files(submission)
    return submission


def _take_written_files(submission: Submission) -> None:
    """If a notebook writes the entry point with %%writefile, submit the files that it writes."""
    source = submission.sources.get(submission.entry, "")
    if not submission.entry.endswith(".py") or not cells.is_notebook(source):
        return
    written = {name: code for name, code in cells.written_files(source).items() if name.endswith(".py")}
    if answers := [name for name in written if is_like(name, submission.entry.rpartition("/")[2])]:
        _add_source(submission, submission.entry, written[answers[-1]])
        for name in [name for name in written if name not in answers and not name_fault(name)][:MAX_FILES]:
            if name not in submission.sources:
                _add_source(submission, name, written[name])


def _add_source(submission: Submission, name: str, content: str | bytes) -> None:
    if reading.looks_like_notebook(content):
        content = reading.as_script(name, content)
    if len(content) > MAX_SAVED_SOURCE_BYTES:
        submission.unreadable[name] = "too_large"
    elif (source := clean_source(content)) is None:
        assert isinstance(content, bytes)
        is_text = content.startswith(_UTF16_MARKS) or not _is_mostly_controls(content.decode("latin-1"))
        submission.unreadable[name] = "encoding" if is_text else "binary"
    elif _BINARY.search(source) or _is_mostly_controls(source):
        submission.unreadable[name] = "binary"
    elif len(source.encode()) > MAX_SOURCE_BYTES:
        submission.unreadable[name] = "too_large"
    else:
        submission.sources[name] = source


def _is_mostly_controls(content: str) -> bool:
    start = content[:4096]
    return len(_CONTROL.findall(start)) > max(8, len(start) // 20)


def clean_source(content: str | bytes) -> str | None:
    """Decode source as Python does: as UTF-8, unless it declares an encoding. None if that fails."""
    if isinstance(content, bytes):
        try:
            encoding = _declared_encoding(content) if b"coding" in content else "utf-8"
            if b"\0" in content or not _is_editor_encoding(encoding):
                return None
            content = content.decode(encoding)
        except (SyntaxError, LookupError, ValueError):
            return None
    # The cell gets UTF-8. An old declaration would make it read other code than we screen.
    content = text.normalise(content)
    return _CODING.sub(r"\1utf-8", content) if "coding" in content else content


def _declared_encoding(content: bytes) -> str:
    import tokenize  # It is slow to import, and few files declare an encoding.

    return tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)[0]


def _is_editor_encoding(encoding: str) -> bool:
    """Whether an editor could have saved source in this encoding. It must at least read ASCII as ASCII."""
    return codecs.lookup(encoding).name not in _NOT_FOR_FILES and b"# coding".decode(encoding) == "# coding"


def name_fault(name: object, *, inside: str = "submission", never: str = "submitted") -> str | None:
    """Say what is wrong with a submitted file name, as the end of a sentence. None if it is fine."""
    if not isinstance(name, str):
        return "is not text"
    parts = name.split("/")
    if "" in parts or ".." in parts or "\\" in name or name[1:2] == ":":
        return f"must be a path inside the {inside}, such as 'shapes/circle.py'"
    if any(part.startswith(".") for part in parts):
        return f"starts with a dot, and such files are never {never}"
    if text.printable(name) != name or "\n" in name:
        return "holds a control character, or bytes that are not UTF-8"
    if len(parts) > 16 or len(name.encode()) > 250:
        return "is too long: the limit is 250 bytes, and 16 folders deep"
    return None


def _clash(name: str, names: Mapping[str, object]) -> str | None:
    """Like `name_fault`, for a path that goes through another of the files as if that were a folder."""
    while name := name.rpartition("/")[0]:
        if name in names:
            return f"uses {name!r} as a folder, but that is a file"
    return None


def _check_size(files: int, size: int) -> None:
    if files > MAX_FILES:
        raise UsageError(f"A submission may hold {MAX_FILES} files at most. Select a smaller folder.")
    if size > MAX_TOTAL_BYTES:
        raise UsageError(f"A submission may hold {MAX_TOTAL_BYTES >> 20} MB at most. Include fewer files.")
