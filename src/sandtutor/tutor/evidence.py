"""The evidence packet: all that a cause may look at."""

import ast
import sys
from collections import Counter
from typing import Literal

from sandtutor.execution.outcome import Outcome
from sandtutor.execution.reports import Frame
from sandtutor.result import Limit, Record, Result
from sandtutor.screening.finding import Finding
from sandtutor.submission import Unreadable

_WELL_KNOWN = {*sys.stdlib_module_names, "matplotlib", "numpy", "pandas"}
# Python finds these before it looks in the program's folder.
_NEVER_HIDDEN = {*sys.builtin_module_names, "abc", "codecs", "encodings", "io", "os", "runpy", "site", "stat"}


class Place(Record, frozen=True):
    file: str
    line: int | None = None


class Raised(Record, frozen=True):
    """`subject` is the file, module or name at issue; `left_out` that it lies unselected on the disk."""

    type: str
    message: str
    subject: str
    in_source: bool
    retried: bool
    left_out: bool


class Loop(Record, frozen=True):
    kind: Literal["while", "for"]
    place: Place
    endless: bool


class Recursion(Record, frozen=True):
    """`depth` counts this function among the innermost hundred frames."""

    function: str
    place: Place
    depth: int


class Clash(Record, frozen=True):
    """A learner's file that has the name of a well-known module."""

    module: str
    imports_itself: bool


class Evidence(Record, frozen=True):
    """`frames` are the learner's own when the program ended, innermost first."""

    code: dict[str, str]
    entry: str
    result: Result
    unreadable: Unreadable | None
    blocked_by: tuple[Finding, ...]
    raised: Raised | None
    frames: tuple[Frame, ...]
    limit: Limit | None
    wanted_input: bool
    loop: Loop | None
    recursion: Recursion | None
    clashes: tuple[Clash, ...]

    @property
    def place(self) -> Place:
        error = self.result.error
        return Place((error and error.file) or self.entry, error.line if error else None)

    def text_at(self, place: Place) -> str:
        lines = self.code.get(place.file, "").split("\n")
        return lines[place.line - 1] if place.line and place.line <= len(lines) else ""


def gather(outcome: Outcome) -> Evidence:
    return Evidence(
        code=outcome.submission.sources,
        entry=outcome.submission.entry,
        result=outcome.result,
        unreadable=outcome.unreadable,
        blocked_by=outcome.screening.blocking,
        raised=_raised(outcome),
        frames=outcome.frames,
        limit=outcome.limit,
        wanted_input=outcome.wanted_input,
        loop=_loop(outcome) if outcome.limit else None,
        recursion=_recursion(outcome.frames),
        clashes=_clashes(outcome),
    )


def _raised(outcome: Outcome) -> Raised | None:
    if not (raised := outcome.raised):
        return None
    subject = raised.subject
    names = [subject]
    if raised.type == "ModuleNotFoundError":
        names = [subject.replace(".", "/") + ".py", subject.replace(".", "/")]
    left_out = [name for name in names if outcome.submission.left_out(name.removeprefix("./"))]
    return Raised(
        raised.type, raised.message, [*left_out, subject][0], raised.in_source, raised.retried, bool(left_out)
    )


def _loop(outcome: Outcome) -> Loop | None:
    """The loop that the program was in: one known to be endless, else the innermost `while`, else a `for`."""
    endless = {(found.file, found.line) for found in outcome.screening.warnings if found.topic == "loop"}
    loops: list[Loop] = []
    for file, line in dict.fromkeys((frame.file, frame.line) for frame in outcome.frames):
        nodes = _loops_around(outcome.screening.trees.get(file), line)
        loops += [
            Loop(
                "while" if isinstance(node, ast.While) else "for",
                Place(file, node.lineno),
                (file, node.lineno) in endless,
            )
            for node in reversed(nodes)
        ]
    return min(loops, key=lambda loop: (not loop.endless, loop.kind != "while"), default=None)


def _loops_around(node: ast.AST | None, line: int) -> list[ast.stmt]:
    loops: list[ast.stmt] = []
    while node:
        if isinstance(node, ast.While | ast.For | ast.AsyncFor):
            loops.append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            loops.clear()  # A loop around a `def` is not running when the function is.
        inside = (
            child
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.stmt | ast.ExceptHandler)
            and child.lineno <= line <= (child.end_lineno or 0)
        )
        node = next(inside, None)
    return loops


def _recursion(frames: tuple[Frame, ...]) -> Recursion | None:
    named = [frame for frame in frames if frame.function != "<module>"]
    for (file, function), depth in Counter((frame.file, frame.function) for frame in named).most_common(1):
        if depth >= 5:
            lines = Counter(frame.line for frame in named if (frame.file, frame.function) == (file, function))
            return Recursion(function, Place(file, lines.most_common(1)[0][0]), depth)
    return None


def _clashes(outcome: Outcome) -> tuple[Clash, ...]:
    return tuple(
        Clash(module, module in _imports(tree))
        for file, tree in outcome.screening.trees.items()
        if (module := file.removesuffix(".py")) in _WELL_KNOWN - _NEVER_HIDDEN
    )


def _imports(tree: ast.Module) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}
