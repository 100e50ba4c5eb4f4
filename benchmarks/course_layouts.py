"""Finds the exercises in a course's folder, and sorts their files into answer, provided files and tests."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from mutations import parse

from sandtutor import Exercise

Files = dict[str, bytes]
Tool = Literal["pytest", "doctest", "gradescope"]

NETWORK_MODULES = ("socket", "ssl", "urllib.request", "http.client", "ftplib", "smtplib", "requests", "httpx")
HELSINKI_PARTS = range(1, 13)
TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")


@dataclass(frozen=True)
class Assignment:
    """One exercise of a course, with one real answer. The first file of `answer` is the entry point.

    `tests` holds all that only the tests see. `tool` is what the course's teacher runs them with.
    """

    name: str
    answer: Files
    provided: Files = field(default_factory=dict)
    tests: Files = field(default_factory=dict)
    tool: Tool = "pytest"

    @property
    def test_files(self) -> list[str]:
        return sorted(filter(is_test, self.tests))

    def exercise(self, **settings: object) -> Exercise:
        """Return it as an Exercise with no solution. For doctests, the answer is also the starter."""
        contents = self.provided | self.tests
        if self.tool == "doctest":
            contents, settings = contents | self.answer, settings | {"doctests": True}
        keys = {
            "name": self.name,
            "files": [*self.answer],
            "provided": [*self.provided],
            "contents": contents,
        }
        return Exercise.from_dict(keys | settings)

    def needs_network(self) -> bool:
        """Whether the answer or a test file imports one of NETWORK_MODULES."""
        sources = [*self.answer.values(), *(self.tests[name] for name in self.test_files)]
        return any(f"{name}.".startswith(f"{top}.") for name in imports(sources) for top in NETWORK_MODULES)


def is_test(name: str) -> bool:
    return bool(TEST_FILE.fullmatch(PurePosixPath(name).name))


def imports(sources: Iterable[bytes]) -> set[str]:
    """The dotted names that these files import. `from a import b` counts as `a.b`."""
    found = set()
    for tree in filter(None, map(parse, sources)):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module}." if getattr(node, "module", None) else ""
                found.update(package + alias.name for alias in node.names)
    return found


def helsinki(clone: Path) -> Iterator[Assignment]:
    """Yield the exercises of parts 1 to 12 of Helsinki's Python MOOC."""
    for folder in sorted(clone.glob("part[0-9][0-9]-*")):
        if int(folder.name[4:6]) in HELSINKI_PARTS:
            yield from _with_src_folder(folder.name, folder)


def cs61a(homework: Path) -> Iterator[Assignment]:
    """Yield each hwNN/hwNN.py of Berkeley's homework, with the modules beside it that it names."""
    for path in sorted(homework.glob("hw*/hw*.py")):
        answer = {path.name: path.read_bytes()}
        modules = {other.name: other.read_bytes() for other in sorted(path.parent.glob("*.py"))}
        yield Assignment(path.stem, answer, _named_by(answer, modules), tool="doctest")


def gradescope(source: Path) -> Iterator[Assignment]:
    """Yield the tests in tests/, once for each folder beside it that holds an answer."""
    tests = _read(source, source / "tests")
    for folder in sorted({path.parent for path in source.glob("*/*.py")} - {source / "tests"}):
        yield Assignment(folder.name, _read(folder, folder), tests=tests, tool="gradescope")


def folders(root: Path) -> Iterator[Assignment]:
    """Any folders in which pytest or unittest files lie beside the answers, or in test/ or tests/.

    A folder with src/ is one exercise, as at Helsinki. Elsewhere each test file is one.
    """
    projects = {
        path.parent.parent if path.parent.name in ("test", "tests") else path.parent
        for path in _walk(root)
        if is_test(_collected_name(path.name))
    }
    for folder in sorted(projects):
        name = os.path.relpath(folder, root.parent)
        if (folder / "src").is_dir():
            yield from _with_src_folder(name, folder)
        else:
            yield from _one_for_each_test_file(name, folder, projects - {folder})


def _with_src_folder(name: str, folder: Path) -> Iterator[Assignment]:
    """Yield the one exercise of a folder whose answer is in src/."""
    source = _read(folder, folder / "src")
    tests = {
        file: data for part in ("test", "tests", "tmc") for file, data in _read(folder, folder / part).items()
    }
    text = b"\n".join(data for file, data in tests.items() if is_test(file))
    modules = [file for file in source if file.endswith(".py") and not file.endswith("/__init__.py")]
    modules.sort(key=lambda file: file.removesuffix(".py").replace("/", ".").encode() not in text)
    if modules:
        answer = {file: source[file] for file in modules}
        yield Assignment(name, answer, _without(source, answer), tests)


def _one_for_each_test_file(name: str, folder: Path, other_projects: set[Path]) -> Iterator[Assignment]:
    """Yield an exercise for each test file. The answer to test_x.py is x.py, or else what it imports."""
    files = {_collected_name(file): data for file, data in _read(folder, folder, other_projects).items()}
    support = {
        file: data
        for file, data in files.items()
        if not is_test(file) and (file == "conftest.py" or file.startswith(("test/", "tests/")))
    }
    others = {file: data for file, data in _without(files, support).items() if not is_test(file)}
    modules = {file: data for file, data in others.items() if file.endswith(".py")}
    for test in filter(is_test, files):
        tests = support | {test: files[test]}
        subject = re.sub(r"^test_|_test(?=\.py$)", "", PurePosixPath(test).name)
        if answer := {subject: modules[subject]} if subject in modules else _named_by(tests, modules):
            provided = _without(others, modules) | _without(_named_by(answer | tests, modules), answer)
            yield Assignment(f"{name}/{test}", answer, provided, tests)


def _collected_name(file: str) -> str:
    """Rename a file called test.py to a name that pytest and sandtutor both collect."""
    return re.sub(r"(^|/)tests?\.py$", r"\1test_all.py", file)


def _named_by(files: Files, modules: Files) -> Files:
    """The other modules that `files` name in an import or as a file, directly or through one another."""
    found: Files = {}
    pending = [data for file, data in files.items() if file.endswith(".py")]
    for text in pending:
        for file, data in _without(modules, files | found).items():
            stem = re.escape(PurePosixPath(file).stem).encode()
            if re.search(rb"""\b(import|from)\b.*\b%b\b|\b%b\.py\b|["']%b["']""" % (stem, stem, stem), text):
                found[file] = data
                pending.append(data)
    return found


def _without(files: Files, others: Files) -> Files:
    return {file: data for file, data in files.items() if file not in others}


def _read(base: Path, folder: Path, skipped: Iterable[Path] = ()) -> Files:
    return {path.relative_to(base).as_posix(): path.read_bytes() for path in _walk(folder, {*skipped})}


def _walk(folder: Path, skipped: frozenset[Path] | set[Path] = frozenset()) -> Iterator[Path]:
    """The files beneath a folder, less links, caches and names that start with a dot."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if not (path.name.startswith((".", "__pycache__")) or path.is_symlink() or path in skipped):
            yield from _walk(path, skipped) if path.is_dir() else [path]
