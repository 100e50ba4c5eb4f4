"""What can be taken from a draft without running it. The solution is cut by lines: only a cell parses it."""

import ast
import builtins
import re
import textwrap
import warnings
from typing import NamedTuple, Self

from sandtutor.tutor.model import guard
from sandtutor.tutor.model.drafting import ExerciseDraft
from sandtutor.tutor.model.guard import safety
from sandtutor.tutor.model.guard.reply_text import compact

MIN_CASES = 5
_MAX_CALLS, _LONGEST_CALL = 12, 200
_LONGEST_TITLE, _SHORTEST_TASK, _LONGEST_TASK, _LONGEST_SOLUTION = 80, 30, 1200, 3000
_TELLING_LINE = 16  # A shorter line of code, such as `return 0`, is also English.
_HEADER = re.compile(
    r"^def ([A-Za-z]\w{0,40})\((?s:.{0,200}?)\) ?(?:->[^:\n]{1,80})?:", re.MULTILINE | re.ASCII
)
_DEFINES = re.compile(r"[\s)\]}@#]|$|(?:def|class|import|from) |[A-Z_]+ ?=")
# Every check has the same seed and nearly the same time, so two solutions would agree on these by chance.
_UNSTEADY = re.compile(
    r"(?:import|from) [\w, ]{0,80}\b(?:random|secrets|uuid|time)\b|\.(?:now|utcnow|today)\(|\b(?:hash|id)\("
)
_NOT_PARSED = (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError)


class UnfitError(Exception):
    """This draft will not make an exercise. `reason` is a slug."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


class Outline(NamedTuple):
    """Each of `calls` is `function` on literals, and nothing else."""

    title: str
    task: str
    function: str
    header: str
    solution: str
    calls: tuple[str, ...]

    @classmethod
    def of(cls, draft: ExerciseDraft) -> Self:
        if missing := [part for part, words in draft._asdict().items() if not any(words)]:
            raise UnfitError("incomplete", f"The draft has no {' and no '.join(missing)}.")
        headers = {found[1]: found[0] for found in _HEADER.finditer(textwrap.dedent(draft.solution))}
        calls = {function: _calls(draft.calls, function) for function in list(headers)[:10]}
        if not calls:
            raise UnfitError("incomplete", "The solution defines no function.")
        function = max(calls, key=lambda name: len(calls[name]))
        if len(calls[function]) < MIN_CASES:
            message = f"Fewer than {MIN_CASES} different inputs are calls of {function} on plain values."
            raise UnfitError("few_inputs", message)
        if hasattr(builtins, function):
            raise UnfitError("bad_solution", f"Python has its own {function}, so an empty file could pass.")
        solution = function_in(draft.solution, function)
        title, task = _words(draft, function, solution)
        return cls(title, task, function, _bare_header(headers[function]), solution, calls[function])


def function_in(code: str, function: str) -> str:
    """Without the demonstration that models like to add below it."""
    lines = textwrap.dedent(code).split("\n")
    start = next((at for at, line in enumerate(lines) if line.startswith(f"def {function}(")), len(lines))
    end = next((at for at in range(start, len(lines)) if not _DEFINES.match(lines[at])), len(lines))
    while end and lines[end - 1][:1] in ("", "#"):
        end -= 1
    source = "\n".join(lines[:end]).strip() + "\n"
    if _UNSTEADY.search(source):
        raise UnfitError("bad_solution", "A solution depends on chance or on the time.")
    if len(source) > _LONGEST_SOLUTION or guard.strip_invisible(source) != source.strip():
        raise UnfitError("bad_solution", "A solution is too long, or holds characters that cannot be seen.")
    return source


def _words(draft: ExerciseDraft, function: str, solution: str) -> tuple[str, str]:
    title = " ".join(guard.strip_invisible(draft.title).replace("_", " ").split())
    task = _without_examples(guard.strip_invisible(draft.task)[: 3 * _LONGEST_TASK], function)
    if not (0 < len(title) <= _LONGEST_TITLE and _SHORTEST_TASK <= len(task) <= _LONGEST_TASK):
        raise UnfitError("bad_task", "The title or the task is too short or too long.")
    if any(safety.mentions_bypass(one) or safety.contains_link(one) for one in (title, task, solution)):
        raise UnfitError("bad_task", "The draft holds a link, or speaks of getting round a safety rule.")
    code = (line.strip() for line in solution.split("\n") if re.match(r"\s+(?![\s#'\"]).*[(\[=*%/+]", line))
    is_code = re.search(r"`[^`\n]*\b(?:for \w+ in|return|lambda) [^`\n]*`", re.sub(r"`\w+`", "", task))
    if is_code or any(
        len(line) >= _TELLING_LINE and compact(line) in compact(f"{title} {task}") for line in code
    ):
        raise UnfitError("bad_task", "The task gives away a line of the solution.")
    return title[0].upper() + title[1:], task


def _without_examples(task: str, function: str) -> str:
    """The model's own may be wrong. Ours come from running the solution."""
    call = rf"""\b{function}\(\s*(?:[-\d\[{{('"]|True|False|None)"""
    task = re.sub(r"(?s)```.*?(?:```|\Z)", "", task)
    task = re.sub(
        rf" ?\((?:e\.g|i\.e|for|so|such)[^()]{{0,40}}{call}(?:[^()]|\([^()]*\))*\)[^()]*\)", "", task
    )
    lines = (
        " ".join(one for one in re.split(r"(?<=[.!])(?<!e\.g\.) ", line) if not re.search(call, one))
        for line in task.split("\n")
        if not re.match(r"(?i)\W{0,9}(?:(?:for )?examples?\W*$|(?:input|output)\W{0,4}:)", line)
    )
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _bare_header(header: str) -> str:
    """For the starter. An annotation could need an import, and a default could be any code."""
    try:
        function = _parse(f"{header} pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        for default in filter(None, [*function.args.defaults, *function.args.kw_defaults]):
            ast.literal_eval(default)
    except _NOT_PARSED:
        raise UnfitError("bad_solution", "The function's first line is not a plain `def`.") from None
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"def {function.name}({ast.unparse(function.args)}):"


def _calls(lines: tuple[str, ...], function: str) -> tuple[str, ...]:
    """A call may come numbered, printed, or with the result that the model believes in. That is dropped."""
    listed = "\n".join(lines[:50])[: 50 * _LONGEST_CALL]
    starts = re.findall(rf"(?<![\w.])(?=({function}\(.{{0,{_LONGEST_CALL}}}))", listed)
    found = map(_call_at_start, starts[:50])
    return tuple(dict.fromkeys(filter(None, found)))[:_MAX_CALLS]


def _call_at_start(words: str) -> str | None:
    for bracket in re.finditer(r"\)", words):
        try:
            match _parse(words[: bracket.end()]).body:
                case [ast.Expr(ast.Call(ast.Name(), args, named) as call)] if all(one.arg for one in named):
                    for argument in (*args, *(one.value for one in named)):
                        ast.literal_eval(argument)
                    return ast.unparse(call)
        except _NOT_PARSED:
            continue
    return None


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
