"""Tells from an exercise's file names which files are tests, which are hidden, and which are the solution.

Authors spell these names in many ways. Two rules keep a guess safe: a name that says "hidden" never gives a
visible test, and a file of tests that pytest would not collect is an error.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from sandtutor.lazy_regex import lazy_regex

HIDDEN, SOLUTION = "hidden/", "solution/"

_IS_TEST = lazy_regex(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_WORD = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TEST_WORDS = {"test", "tests", "testcases", "unittest", "unittests", "case", "cases", "check", "checks"}
_FILLER = _TEST_WORDS | {"unit", "suite", "files"}
_SECRET_WORDS = {"hidden", "secret", "private"}
_JOINED = lazy_regex(r"hidden(?=test)|(?<=test)hidden|(?<=tests)hidden")
_DEFINES_TESTS = lazy_regex(rb"^[ \t]*(?:async )?def test|^\[\[case\]\]", re.MULTILINE)
_CHECKS = lazy_regex(rb"""^[ \t"]*(?:assert\b|>>> |def test)""", re.MULTILINE)
_INNER_CHECKS = lazy_regex(rb"^[ \t]+(?:assert\b|def test)", re.MULTILINE)
# Anything by which pytest might find a test in a file, or by which the file might run its own checks.
_MAY_RUN = lazy_regex(
    rb"^(?:async )?def test|^[ \t]*class Test|^class \w+\(|^from [\w.]+ import .{0,200}(?:[*(]|\b[tT]est)"
    rb"|^(?!def |async |class |import |from )[a-zA-Z_]",
    re.MULTILINE,
)
_OWN_RULES = lazy_regex(rb"python_(?:functions|classes)|pytest_(?:py)?collect|doctest|__test__")
_IMPORT = lazy_regex(rb"^[ \t]*(?:from|import) [\w ,.]{1,300}", re.MULTILINE)
_QUOTED_PATH = lazy_regex(rb"""(?<=["'])[\w./-]{1,250}(?=["'])""")


def is_test_file(path: str) -> bool:
    """Whether pytest collects a file of this name."""
    return bool(_IS_TEST.search(path))


def words_of(name: str) -> list[str]:
    """Split a file's or folder's name into lower-case words, without its numbers and extension."""
    stem = name.lstrip(".").partition(".")[0]
    return [part for word in _WORD.findall(stem) for part in _JOINED.sub(" hidden ", word.lower()).split()]


def says_hidden(name: str, ignored: Collection[str] = ()) -> bool:
    """Whether a name means "hidden tests" and nothing else, as `Hidden` and `private_tests` do.

    Words in `ignored` do not count as something else.
    """
    words = set(words_of(name)).difference(_FILLER, ignored)
    return bool(words) and words <= _SECRET_WORDS


def says_solution(name: str) -> bool:
    return not {"solution", "solutions"}.isdisjoint(words_of(name))


class Layout:
    """Sorts one exercise's files by their role.

    `files` are those that the learner writes, and `given` the provided ones and the prelude. A "place" is a
    file's path, or a folder's with a closing slash.
    """

    def __init__(self, contents: Mapping[str, bytes], files: Collection[str], given: Collection[str]) -> None:
        self._contents, self._files, self._given = contents, files, {*files, *given}
        self._own_words = {word for file in files for part in file.split("/") for word in words_of(part)}
        self._mentions = {
            path: _mentioned_in(data)
            for path, data in contents.items()
            if path.endswith(".py") and not path.startswith(SOLUTION)
        }
        self._answers = {place for path in contents if (place := self._answer_place(path))}
        self._rest = [
            path for path in contents if path not in self._given and not _is_in(path, self._answers)
        ]

    def solution(self) -> dict[str, str]:
        """Map each of the learner's files to the path of its solution. `solution/` wins over other names."""
        for folder in sorted(self._answers, key=lambda place: (place != SOLUTION, place)):
            if found := {file: folder + file for file in self._files if folder + file in self._contents}:
                return found
        return {}

    def for_tests(self) -> dict[str, bytes]:
        """Return the files for the hidden tests' cell: everything but the starter and the solution."""
        return {
            path: data
            for path, data in self._contents.items()
            if path not in self._files and not _is_in(path, self._answers)
        }

    def hidden(self) -> set[str]:
        """Return the paths that the visible tests' cell must not have."""
        tests = (path for path in self._rest if is_test_file(path))
        places = {HIDDEN, *filter(None, map(self._hidden_place, tests))}
        return {path for path in self._rest if _is_in(path, places)}

    def problems(self) -> Iterator[str]:
        """Yield an error message for each file of tests that would never run."""
        in_use = {self._hidden_place(path) for path in self._rest if is_test_file(path)}
        for path in self._rest:
            name, data = path.rpartition("/")[2], self._contents[path]
            if is_test_file(path) and self._hidden_place(path) and self._has_nothing_to_collect(path):
                yield (
                    f"the tests in {path} would never run. Start the name of each function with test_, "
                    "and of each class with Test."
                )
            if is_test_file(path) or name == "conftest.py" or name.lower().endswith(".md"):
                continue
            place, is_named_so = self._hidden_place(path), not _TEST_WORDS.isdisjoint(words_of(name))
            is_code = not {".py", ".toml"}.isdisjoint(PurePosixPath(name.lower()).suffixes)
            defines_tests = is_code and (place or is_named_so) and _DEFINES_TESTS.search(data)
            if not (defines_tests or (place and place not in in_use and _CHECKS.search(data))):
                continue
            if not self._is_mentioned(path):
                yield _never_run(path, is_hidden=bool(place))

    def _has_nothing_to_collect(self, path: str) -> bool:
        """Whether a test file has assertions, but nothing that pytest would run."""
        data = self._contents[path]
        if not _INNER_CHECKS.search(data) or _MAY_RUN.search(data) or self._is_mentioned(path):
            return False
        return not any(map(_OWN_RULES.search, self._contents.values()))

    def _answer_place(self, path: str) -> str | None:
        """Return the solution's folder or file that `path` belongs to, if any.

        One that a test imports or names is a part of the tests instead.
        """
        if path.startswith(SOLUTION):
            return SOLUTION
        for place in _places(path):
            name = PurePosixPath(place).name
            if not says_solution(name) or not path.endswith((".py", ".ipynb")) or is_test_file(path):
                continue
            is_answer = place == path or any(
                path.rpartition(".")[0] == place + file.rpartition(".")[0] for file in self._files
            )
            is_given = any(_is_in(f"{one.rpartition('.')[0]}.ipynb", [place]) for one in self._given)
            is_given = is_given or place in self._given
            if is_answer and not is_given and not self._is_mentioned(place):
                return place
        return None

    def _hidden_place(self, path: str) -> str | None:
        """Return the outermost folder of `path`, or else the file itself, that is named as hidden."""
        if path.startswith(HIDDEN):
            return HIDDEN
        for place in _places(path):
            name = PurePosixPath(place).name
            is_marked = "hidden" in words_of(name) and not self._is_the_subject(name)
            if is_marked or says_hidden(name, self._own_words):
                return place
        return None

    def _is_the_subject(self, name: str) -> bool:
        """Whether "hidden" is part of the task, as in `test_hidden_word.py` for a `hidden_word`."""
        words = [word for word in words_of(name) if word not in _FILLER]
        if set(words) <= self._own_words:
            return True
        named = re.compile(rb"(?:def|class) _*" + "_?".join(words).encode(), re.IGNORECASE)
        paths = [*self._files, *self.solution().values()]
        return len(words) > 1 and any(named.search(self._contents.get(path, b"")) for path in paths)

    def _is_mentioned(self, place: str) -> bool:
        """Whether code elsewhere in the exercise imports it, or has its name in quotes."""
        stem = PurePosixPath(place).name.partition(".")[0].encode()
        return any(stem in names for path, names in self._mentions.items() if not _is_in(path, [place]))


def _places(path: str) -> list[str]:
    """List the folders of a path, outermost first and each with a closing slash, and then the path itself."""
    return [path[: end + 1] for end, character in enumerate(path) if character == "/"] + [path]


def _is_in(path: str, places: Collection[str]) -> bool:
    return any(place in places for place in _places(path))


def _mentioned_in(source: bytes) -> set[bytes]:
    """Return the words in a source's import lines and quoted paths."""
    return set(re.findall(rb"[\w-]+", b" ".join([*_IMPORT.findall(source), *_QUOTED_PATH.findall(source)])))


def _never_run(path: str, *, is_hidden: bool) -> str:
    """Word the error for tests that would never run, with a file name that would work."""
    if path.lower().endswith(".toml"):
        fix = "Move them into exercise.toml" + ", each with hidden = true" * is_hidden
        return f"the cases in {path} would never run. {fix}."
    words = [word for word in words_of(path.rpartition("/")[2]) if word not in _FILLER | _SECRET_WORDS]
    name = f"{HIDDEN * is_hidden}test_{'_'.join(words) or 'more'}.py"
    return (
        f"the tests in {path} would never run. Put them in a file with a name like {name}, as functions "
        "whose names start with test_. If they are not meant to run, move the file out of the exercise."
    )
