"""Reads one `[[case]]`."""

import ast
import re
import shlex
import warnings

from sandtutor import text
from sandtutor.exercises import literals
from sandtutor.exercises.content import Case
from sandtutor.exercises.table import Table

KEYS = [name for name in Case.__struct_fields__ if name != "number"]
_MAX_CODE = 100_000
_EXPECTATIONS = ("returns", "raises", "stdout", "contains", "matches", "outputs", "exit_code")
_CLASHES = (
    ("returns", ("raises", "stdout", "contains", "matches")),
    ("raises", ("stdout", "contains", "matches")),
    ("exact", ("tolerance",)),
)


def read_case(values: object, number: int, origin: str) -> Case:
    table = Table(values, f"{origin}, case {number}", KEYS)
    call = table.text("call", '"is_leap(2000)"', _MAX_CODE)
    stdin = (table.text("stdin", '"1900\\n"') or "").replace("\r\n", "\n")
    args = table.texts("args", '["-n", "3"]')
    case = Case(
        number=number,
        name=table.text("name", maximum=200) or _default_name(call, stdin, args),
        call=call and call.strip(),
        setup=table.text("setup", '"items = [3, 1]"', _MAX_CODE) or "",
        stdin=stdin,
        args=args,
        inputs=table.files("inputs"),
        seed=table.number("seed", 0, 2**32 - 1, whole=True) or 0,
        returns=table.text("returns", '"True"', _MAX_CODE),
        raises=table.text("raises", '"ValueError"', 200),
        stdout=table.text("stdout", '"no\\n"'),
        contains=table.texts("contains", '["first", "second"]', 1000),
        matches=table.text("matches", "'\\d+ items'", 2000),
        exit_code=table.number("exit_code", 0, 255, whole=True) or 0,
        outputs=table.files("outputs"),
        exact=table.flag("exact"),
        unordered=table.flag("unordered"),
        ignore_case=table.flag("ignore_case"),
        tolerance=table.number("tolerance", 0, 1_000_000),
        hidden=table.flag("hidden"),
        points=table.number("points", 0, 1_000_000) if "points" in table else 1,
    )
    _check_keys(table, case)
    _check_code(table, case)
    return case


def _default_name(call: str | None, stdin: str, args: tuple[str, ...]) -> str:
    if call:
        return text.shorten(" ".join(call[:200].split("\n")), 80)
    parts = [f"run with {shlex.join(args)}" if args else "run"]
    if stdin:
        parts.append(f"typing {', '.join(stdin[:200].splitlines())}")
    return text.shorten(", ".join(parts), 80)


def _check_keys(table: Table, case: Case) -> None:
    for first, others in _CLASHES:
        for other in others:
            if first in table and other in table and table.raw(first) is not False:
                table.refuse(f"has both `{first}` and `{other}`. Keep one, or split it into two cases.")
    if case.call is None:
        for key in ("returns", "raises", "setup"):
            if key in table:
                table.refuse(f'has `{key}` and no `call`. Add the call to test, as call = "is_leap(2000)".')
    elif "exit_code" in table:
        table.refuse("has both `call` and `exit_code`. Only a program has one: drop `call` to run it.")
    if not any(key in table and table.raw(key) not in ([], (), {}) for key in _EXPECTATIONS):
        wanted = "`returns`, `raises` or `stdout`" if case.call else "`stdout`, `contains` or `outputs`"
        table.refuse(f"does not say what to expect. Add {wanted}.")
    if not all(word.strip() for word in case.contains):
        table.refuse("`contains` has an empty item, which any output would match. Remove it.")
    if case.raises is not None and not all(part.isidentifier() for part in case.raises.split(".")):
        table.refuse('`raises` must be the name of an exception alone, as raises = "ValueError".')
    if any("\0" in arg for arg in case.args):
        table.refuse("`args` holds a zero byte, which no command line can. Remove it.")


def _check_code(table: Table, case: Case) -> None:
    with warnings.catch_warnings(action="ignore"):
        for key, source, mode in (("call", case.call, "eval"), ("setup", case.setup, "exec")):
            try:
                if source is not None:
                    ast.parse(source, mode=mode)
            except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
                fix = (
                    "Write one expression, and put statements in `setup`." if key == "call" else "Correct it."
                )
                table.refuse(f"`{key}` is not valid Python ({getattr(error, 'msg', 'too complex')}). {fix}")
        try:
            if case.matches is not None:
                re.compile(case.matches)
        except (re.error, OverflowError, RecursionError) as error:
            table.refuse(f"`matches` is not a regular expression ({error}). For plain words, use `contains`.")
        try:
            if case.returns is not None:
                literals.words_of(case.returns)
        except literals.LiteralError as error:
            table.refuse(f"`returns` {error}")
