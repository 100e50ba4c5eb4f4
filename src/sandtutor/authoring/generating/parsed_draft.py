"""Extracts and checks the parts of a model's draft without running it.

The solution is untrusted code, so it is cut up by lines here, and parsed whole only in the sandbox.
"""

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
_MAX_CALLS, _MAX_CALL_CHARS = 12, 200
_MAX_TITLE_CHARS, _MIN_TASK_CHARS, _MAX_TASK_CHARS, _MAX_SOLUTION_CHARS = 80, 30, 1200, 3000
_MIN_LEAKED_CHARS = 16  # A shorter line of code, such as `return 0`, may be in a task as plain English.
_HEADER = re.compile(
    r"^def ([A-Za-z]\w{0,40})\((?s:.{0,200}?)\) ?(?:->[^:\n]{1,80})?:", re.MULTILINE | re.ASCII
)
_DEFINITION_LINE = re.compile(r"[\s)\]}@#]|$|(?:def|class|import|from) |[A-Z_]+ ?=")
# Every check has the same seed and nearly the same time, so two solutions would agree on these by chance.
_NONDETERMINISTIC = re.compile(
    r"(?:import|from) [\w, ]{0,80}\b(?:random|secrets|uuid|time)\b|\.(?:now|utcnow|today)\(|\b(?:hash|id)\("
)
_PARSE_ERRORS = (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError)


class RejectedError(Exception):
    """The draft cannot become an exercise. `reason` is an identifier for the kind of fault."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class ParsedDraft(NamedTuple):
    """The usable parts of a draft. Each of `calls` is a call of `function` with only literal arguments."""

    title: str
    task: str
    function: str
    header: str
    solution: str
    calls: tuple[str, ...]

    @classmethod
    def of(cls, draft: ExerciseDraft) -> Self:
        """Parse a draft, or raise RejectedError. The exercise is about the function with the most calls."""
        if missing := [part for part, words in draft._asdict().items() if not any(words)]:
            raise RejectedError("incomplete", f"The draft has no {' and no '.join(missing)}.")
        headers = {found[1]: found[0] for found in _HEADER.finditer(textwrap.dedent(draft.solution))}
        calls = {function: _calls(draft.calls, function) for function in list(headers)[:10]}
        if not calls:
            raise RejectedError("incomplete", "The solution defines no function.")
        function = max(calls, key=lambda name: len(calls[name]))
        if len(calls[function]) < MIN_CASES:
            message = f"Fewer than {MIN_CASES} different inputs are calls of {function} on plain values."
            raise RejectedError("few_inputs", message)
        if hasattr(builtins, function):
            raise RejectedError(
                "bad_solution", f"Python has its own {function}, so an empty file could pass."
            )
        solution = function_in(draft.solution, function)
        title, task = _title_and_task(draft, function, solution)
        return cls(title, task, function, _bare_header(headers[function]), solution, calls[function])


def function_in(code: str, function: str) -> str:
    """The code up to the end of `function` and the definitions after it, without any demonstration below.

    Raises RejectedError if it is nondeterministic, too long, or has invisible characters.
    """
    lines = textwrap.dedent(code).split("\n")
    start = next((at for at, line in enumerate(lines) if line.startswith(f"def {function}(")), len(lines))
    end = next((at for at in range(start, len(lines)) if not _DEFINITION_LINE.match(lines[at])), len(lines))
    while end and lines[end - 1][:1] in ("", "#"):
        end -= 1
    source = "\n".join(lines[:end]).strip() + "\n"
    if _NONDETERMINISTIC.search(source):
        raise RejectedError("bad_solution", "A solution depends on chance or on the time.")
    if len(source) > _MAX_SOLUTION_CHARS or guard.strip_invisible(source) != source.strip():
        raise RejectedError(
            "bad_solution", "A solution is too long, or holds characters that cannot be seen."
        )
    return source


def _title_and_task(draft: ExerciseDraft, function: str, solution: str) -> tuple[str, str]:
    """Clean up the title and the task. Rejects them if they are unsafe or give the solution away."""
    title = " ".join(guard.strip_invisible(draft.title).replace("_", " ").split())
    task = _without_examples(guard.strip_invisible(draft.task)[: 3 * _MAX_TASK_CHARS], function)
    if not (0 < len(title) <= _MAX_TITLE_CHARS and _MIN_TASK_CHARS <= len(task) <= _MAX_TASK_CHARS):
        raise RejectedError("bad_task", "The title or the task is too short or too long.")
    if any(safety.mentions_bypass(one) or safety.contains_link(one) for one in (title, task, solution)):
        raise RejectedError("bad_task", "The draft holds a link, or speaks of getting round a safety rule.")
    code = (line.strip() for line in solution.split("\n") if re.match(r"\s+(?![\s#'\"]).*[(\[=*%/+]", line))
    is_code = re.search(r"`[^`\n]*\b(?:for \w+ in|return|lambda) [^`\n]*`", re.sub(r"`\w+`", "", task))
    prose = compact(f"{title} {task}")
    if is_code or any(len(line) >= _MIN_LEAKED_CHARS and compact(line) in prose for line in code):
        raise RejectedError("bad_task", "The task gives away a line of the solution.")
    return title[0].upper() + title[1:], task


def _without_examples(task: str, function: str) -> str:
    """Remove the model's examples, which may be wrong. Ours are added later, from running the solution."""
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
    """The `def` line for the starter, without annotations, which could need an import.

    A default value that is not a literal could be any code, and rejects the draft.
    """
    try:
        function = _parse(f"{header} pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        for default in filter(None, [*function.args.defaults, *function.args.kw_defaults]):
            ast.literal_eval(default)
    except _PARSE_ERRORS:
        raise RejectedError("bad_solution", "The function's first line is not a plain `def`.") from None
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"def {function.name}({ast.unparse(function.args)}):"


def _calls(lines: tuple[str, ...], function: str) -> tuple[str, ...]:
    """Extract the distinct calls of `function`, without numbering, `print` or the model's own results."""
    listed = "\n".join(lines[:50])[: 50 * _MAX_CALL_CHARS]
    starts = re.findall(rf"(?<![\w.])(?=({function}\(.{{0,{_MAX_CALL_CHARS}}}))", listed)
    found = map(_call_at_start, starts[:50])
    return tuple(dict.fromkeys(filter(None, found)))[:_MAX_CALLS]


def _call_at_start(words: str) -> str | None:
    """The call with literal arguments that the text starts with, if there is one."""
    for bracket in re.finditer(r"\)", words):
        try:
            match _parse(words[: bracket.end()]).body:
                case [ast.Expr(ast.Call(ast.Name(), args, named) as call)] if all(one.arg for one in named):
                    for argument in (*args, *(one.value for one in named)):
                        ast.literal_eval(argument)
                    return ast.unparse(call)
        except _PARSE_ERRORS:
            continue
    return None


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
