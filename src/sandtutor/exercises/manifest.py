"""Builds and validates an exercise's Content from its settings (the keys of exercise.toml) and its files.

A new top-level key goes in `_KEYS`, in `assemble`, and in `Content`.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from sandtutor import text
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises import alternatives
from sandtutor.exercises.cases import CASE_KEYS, read_case
from sandtutor.exercises.content import Case, Content, Suite
from sandtutor.exercises.layout import HIDDEN, SOLUTION, Layout, is_test_file, says_solution
from sandtutor.exercises.table import Table
from sandtutor.exercises.task.comments import without_comments
from sandtutor.guest.judge import DOCTEST_SUFFIX
from sandtutor.notebook.reading import as_script
from sandtutor.submission import (
    MAX_FILES,
    MAX_SAVED_SOURCE_BYTES,
    MAX_SOURCE_BYTES,
    NOTEBOOK,
    UNDECODABLE,
    clean_source,
)

FORMAT = 1
MANIFEST = "exercise.toml"
TASK = "README.md"
MAX_BYTES = 64 << 20
MAX_CASES = 1000

_KEYS = [
    "format",
    "title",
    "files",
    "provided",
    "prelude",
    "forbid",
    "requires",
    "keep_going",
    "shared_process",
    "doctests",
    "counterexamples",
    "generated_by",
    "limits",
    "case",
]
_LIMITS = ("cpu_seconds", "wall_seconds", "total_seconds", "memory_mb", "output_kb", "disk_mb")
_DOTTED_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
_PACKAGE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


def from_dict(data: Mapping[str, Any]) -> Content:
    """Build the Content for `Exercise.from_dict`."""
    extras = ("name", "task", "contents")
    table = Table(data, "the exercise", [*_KEYS, *extras])
    given = table.raw("contents") or {}
    if not isinstance(given, Mapping) or not all(isinstance(item, str | bytes) for item in given.values()):
        table.refuse("`contents` must map file names to str or bytes.")
    contents = {
        table.file_name("contents", name): item.encode(errors="replace") if isinstance(item, str) else item
        for name, item in given.items()
    }
    if "task" in table:
        contents[TASK] = (table.text("task") or "").encode()
    settings = {"format": FORMAT} | {key: value for key, value in data.items() if key not in extras}
    return assemble(table.text("name", maximum=200) or "exercise", table.where, settings, contents)


def assemble(name: str, origin: str, settings: Mapping[str, Any], contents: Mapping[str, bytes]) -> Content:
    """Validate the settings against the files in `contents`, and build the Content.

    `origin` says in errors where the settings came from.
    """
    _check_format(origin, settings)
    table = Table(settings, origin, _KEYS)
    check_size(origin, len(contents), sum(map(len, contents.values())))
    clean = {path: _clean(table, path, data) for path, data in contents.items() if path != MANIFEST}
    files = _learners_files(table, clean)
    written = text.from_utf8(clean.get(TASK, b""), f"{origin}: {TASK}", ExerciseError)
    if (task := without_comments(written)) != written and TASK not in files:
        clean[TASK] = task.encode()  # It may also be among the provided files.
    answers = {path: clean.pop(path) for path in alternatives.paths_in(clean, files)}
    _check_not_given(table, answers)
    clean |= _scripts(table, files, clean)
    provided = _provided(table, files, clean)
    prelude = _prelude(table, files, clean)
    layout = Layout(clean, files, [*provided, *filter(None, [prelude])])
    for problem in layout.problems():
        table.refuse(problem)
    visible, hidden = _suites(layout)
    if table.flag("doctests"):
        visible = _with_doctests(table, visible, {file: clean.get(file, b"") for file in files})
    solution = {file: _text(table, path, clean) for file, path in layout.solution().items()}
    content = Content(
        name=name,
        origin=origin,
        title=table.text("title", '"Leap years"', 200) or name,
        task=task,
        files=files,
        starter={file: _text(table, file, clean) for file in files},
        solution=solution,
        provided=provided,
        prelude=prelude and _text(table, prelude, clean),
        prelude_name=prelude,
        forbid=_names(table, "forbid", _DOTTED_NAME, '["sorted", "calendar"]'),
        requires=_names(table, "requires", _PACKAGE_NAME, '["pandas"]'),
        keep_going=table.flag("keep_going"),
        generated_by=table.text("generated_by", '"qwen2.5-coder:7b"', 300),
        limits=_limits(table),
        cases=_cases(table, files, provided),
        visible=visible,
        hidden=hidden,
        shared_process=table.flag("shared_process"),
        alternatives=tuple(
            solution | {file: data.decode() for file, data in one.items()}
            for one in alternatives.read(table, answers, files)
        ),
        counterexamples="counterexamples" not in table or table.flag("counterexamples"),
    )
    if not solution and (case := next((case for case in content.cases if case.drawing), None)):
        table.refuse(f"case {case.number} compares with the solution's drawing. Add {SOLUTION}{files[0]}.")
    if not (content.cases or visible.tests or hidden.tests):
        table.refuse("there are no tests. Add a [[case]], or a file with a name like test_leap.py.")
    return content


def check_size(origin: str, files: int, size: int) -> None:
    """Refuse an exercise with too many files or bytes."""
    if files > MAX_FILES or size > MAX_BYTES:
        raise ExerciseError(
            f"{origin}: an exercise may hold {MAX_FILES} files and {MAX_BYTES >> 20} MB at most. "
            "Move what its tests do not need elsewhere."
        )


def _check_format(origin: str, settings: Mapping[str, Any]) -> None:
    """Refuse an unknown `format`. This comes before the other keys, since a later format may add some."""
    version = settings.get("format")
    if version is None:
        raise ExerciseError(f"{origin}: `format` is missing. Make the first line: format = {FORMAT}")
    if type(version) is not int or version != FORMAT:
        newer = type(version) is int and version > FORMAT
        raise ExerciseError(
            f"{origin}: this sandtutor reads format {FORMAT}, not {text.shorten(repr(version), 20)}. "
            + ("Upgrade sandtutor." if newer else f"Write format = {FORMAT}")
        )


def _clean(table: Table, path: str, data: bytes) -> bytes:
    """Convert Python source to plain UTF-8. Any other file stays as it is, byte for byte."""
    if not path.endswith(".py"):
        return data
    if len(data) <= MAX_SAVED_SOURCE_BYTES:
        if (source := clean_source(data)) is None:
            table.refuse(f"{path} {UNDECODABLE}.")
        data = source.encode(errors="replace")
    if len(data) > MAX_SOURCE_BYTES:
        table.refuse(f"{path} is larger than 1 MB. Move its data to a file of another kind.")
    return data


def _text(table: Table, path: str, contents: Mapping[str, bytes]) -> str:
    """Decode a file that the learner edits, so that encoding it again gives the same bytes."""
    try:
        return contents.get(path, b"").decode()
    except UnicodeDecodeError:
        table.refuse(f"{path} {text.NOT_UTF8}. If learners need not change it, list it in `provided`.")


def _learners_files(table: Table, contents: Mapping[str, bytes]) -> tuple[str, ...]:
    files = table.file_names("files")
    if not files:
        table.refuse('`files` is missing or empty. Name what the learner writes, as files = ["leap.py"].')
    if not files[0].endswith(".py"):
        table.refuse(f"the first of `files` is the entry point, so {files[0]} must end in .py.")
    for file in files:
        _check_not_secret(table, "files", file)
        if is_test_file(file) or file.rpartition("/")[2] == "conftest.py":
            table.refuse(f"{file} in `files` is named like a test file. Give it another name.")
    if clash := _folder_clash([*files, *contents]):
        table.refuse(f"{clash} is used both as a file and as a folder. Rename one.")
    return files


def _scripts(table: Table, files: tuple[str, ...], contents: Mapping[str, bytes]) -> dict[str, bytes]:
    """Convert a starter or solution that is a notebook, `a.ipynb`, into the `a.py` that `files` names."""
    tops = {path.partition("/")[0] for path in contents}
    folders = ["", *(f"{top}/" for top in tops if says_solution(top))]
    wanted = [folder + file for file in files for folder in folders if file.endswith(".py")]
    notebooks = {name: name.removesuffix(".py") + NOTEBOOK for name in wanted if name not in contents}
    try:
        return {
            name: as_script(notebook, contents[notebook]).encode()
            for name, notebook in notebooks.items()
            if notebook in contents
        }
    except UsageError as error:
        table.refuse(str(error))


def _provided(table: Table, files: tuple[str, ...], contents: Mapping[str, bytes]) -> dict[str, bytes]:
    """Collect the files that `provided` names, directly or by folder."""
    provided: dict[str, bytes] = {}
    for name in table.file_names("provided"):
        _check_not_secret(table, "provided", name)
        found = {path: data for path, data in contents.items() if f"{path}/".startswith(f"{name}/")}
        if not found:
            table.refuse(f"`provided` names {name}, and there is no such file. Add it, or correct the name.")
        for path in found:
            if path in files:
                table.refuse(f"{path} is in both `files` and `provided`. Keep it in one.")
            if is_test_file(path):
                table.refuse(f"`provided` would hand the test file {path} to the learner. Take it out.")
        provided |= found
    return provided


def _prelude(table: Table, files: tuple[str, ...], contents: Mapping[str, bytes]) -> str | None:
    """Validate `prelude`, and return the file's name."""
    if "prelude" not in table:
        return None
    name = table.file_name("prelude", table.text("prelude", '"given.py"'))
    _check_not_secret(table, "prelude", name)
    if name not in contents or name in files or not name.endswith(".py") or is_test_file(name):
        table.refuse(f"`prelude` names {name}. It must be a .py file of its own in the exercise's folder.")
    return name


def is_secret(name: str) -> bool:
    """Whether a path is one that learners must never get. Exercism keeps its solutions in .meta."""
    return f"{name}/".startswith((HIDDEN, SOLUTION, f"{MANIFEST}/", ".meta/"))


def _check_not_secret(table: Table, key: str, name: str) -> None:
    if is_secret(name):
        table.refuse(f"`{key}` names {name}, which learners must not get. Use a file beside {MANIFEST}.")


def _check_not_given(table: Table, answers: Collection[str]) -> None:
    """Refuse a `provided` or a `prelude` that names something in `alternatives/`."""
    named = [("provided", name) for name in table.file_names("provided")]
    for key, name in [*named, ("prelude", table.text("prelude", '"given.py"'))]:
        if any(f"{path}/".startswith(f"{name}/") for path in answers):
            table.refuse(
                f"`{key}` names {name}, which learners must not get: {alternatives.FOLDER}/ holds more right "
                "answers. If yours holds something else, give the folder another name."
            )


def _suites(layout: Layout) -> tuple[Suite, Suite]:
    """Split the files into the visible and the hidden suite.

    The visible one has no hidden file, and neither has the solution or the starter.
    """
    both, hidden = layout.for_tests(), layout.hidden()
    visible = {path: data for path, data in both.items() if path not in hidden}
    tests = sorted(filter(is_test_file, both))
    # gradescope_utils' `visibility` hides a test in a visible file. Only pytest can tell which ones it hides.
    may_hide = any(b"visibility" in data for path, data in visible.items() if path.endswith(".py"))
    return (
        Suite(tuple(path for path in tests if path in visible), visible),
        Suite(tuple(path for path in tests if may_hide or path not in visible), both),
    )


def _with_doctests(table: Table, suite: Suite, starter: Mapping[str, bytes]) -> Suite:
    """Add each starter file with examples as a test file.

    Its name gets a suffix, since the learner's own file needs the plain one.
    """
    tests = {
        file + DOCTEST_SUFFIX: data
        for file, data in starter.items()
        if file.endswith(".py") and b">>>" in data
    }
    if not tests:
        table.refuse(
            "`doctests` is true, and the starter has no examples. Put lines that start with >>> in its "
            "docstrings, or take the key out."
        )
    return Suite((*tests, *suite.tests), suite.files | tests)


def _names(table: Table, key: str, pattern: re.Pattern[str], example: str) -> tuple[str, ...]:
    names = table.texts(key, example, 200)
    for name in names:
        if not pattern.fullmatch(name):
            table.refuse(f"{name!r} in `{key}` is not a plain name. Write it as {key} = {example}.")
    return names


def _limits(table: Table) -> dict[str, float]:
    limits = Table(table.raw("limits") if "limits" in table else {}, f"{table.where}, [limits]", _LIMITS)
    return {
        key: limits.number(key, *((0.01, 86_400) if is_time else (1, 1 << 20)), whole=not is_time)
        for key in _LIMITS
        for is_time in [key.endswith("_seconds")]
        if key in limits
    }


def _cases(table: Table, files: tuple[str, ...], provided: Mapping[str, bytes]) -> tuple[Case, ...]:
    taken = [*files, *provided]
    listed = table.tables("case")
    if len(listed) > MAX_CASES:
        table.refuse(f"there may be {MAX_CASES:,} cases at most. Use a test file for more.")
    cases = []
    for number, values in enumerate(listed, 1):
        where = f"{table.where}, case {number}"
        for key in _KEYS if isinstance(values, Mapping) else ():
            if key in values and key not in CASE_KEYS:
                raise ExerciseError(
                    f"{where}: `{key}` is for the whole exercise. Move it above the first [[case]]."
                )
        case = read_case(values, number, table.where)
        code = [name for name in case.inputs if name.endswith(".py") and name in taken]
        if clash := _folder_clash([*taken, *case.inputs]) or next(iter(code), None):
            raise ExerciseError(f"{where}: `inputs` would take the place of {clash}. Use another name.")
        for name in (case.outputs.keys() & provided.keys()) - case.inputs.keys():
            text.from_utf8(provided[name], f"{where}: `outputs` compares text, and {name}", ExerciseError)
        cases.append(case)
    return tuple(cases)


def _folder_clash(names: list[str]) -> str | None:
    """Return a name that is used both for a file and for a folder, if there is one."""
    folders = {
        name[:end] for name in names if "/" in name for end, character in enumerate(name) if character == "/"
    }
    return min(folders.intersection(names), default=None)
