"""Reads and validates one `[[case]]` table. Its keys are declared by `Case` in content.py."""

import ast
import re
import shlex
import warnings
from typing import Any, get_args, get_type_hints

from msgspec.structs import replace

from sandtutor import text
from sandtutor.exercises import literals
from sandtutor.exercises.content import Case, KeyRule
from sandtutor.exercises.table import Table

_ONE_EXPRESSION = "Write one expression, and put statements in `setup`."
_HINTS = get_type_hints(Case, include_extras=True)
# The type and the rules of each key, as `Case` declares them.
CASE_KEYS: dict[str, tuple[Any, KeyRule]] = {
    name: get_args(hint) for name, hint in _HINTS.items() if name != "number"
}
_OUTPUT_KEYS = tuple(name for name, (_, rule) in CASE_KEYS.items() if rule.reads_output)


def checks_output(case: Case) -> bool:
    """Whether the case expects anything of what is printed."""
    return any(getattr(case, name) not in (None, ()) for name in _OUTPUT_KEYS)


def read_case(values: object, number: int, origin: str) -> Case:
    """Make a Case from a table's values, or raise ExerciseError. `origin` names the file in errors."""
    table = Table(values, f"{origin}, case {number}", CASE_KEYS)
    given = {name: _read(table, name) for name in CASE_KEYS if name in table}
    case = Case(number=number, name=given.pop("name", ""), **given)
    stdin = case.stdin.replace("\r\n", "\n")
    name = case.name or _default_name(case.call, stdin, case.args)
    case = replace(case, name=name, call=case.call and case.call.strip(), stdin=stdin)
    _check_keys(table, case)
    _check_code(table, case)
    return case


def _read(table: Table, name: str) -> Any:
    """Read one key with the Table method that fits its declared type."""
    kind, key = CASE_KEYS[name]
    if kind is bool:
        return table.flag(name)
    if kind in (str, str | None):
        return table.text(name, key.example, key.maximum)
    if kind == tuple[str, ...]:
        return table.texts(name, key.example, key.maximum)
    if kind == dict[str, str]:
        return table.files(name)
    return table.number(name, 0, key.maximum, whole=kind in (int, int | None))


def _default_name(call: str | None, stdin: str, args: tuple[str, ...]) -> str:
    if call:
        return text.shorten(" ".join(call[:200].split("\n")), 80)
    parts = [f"run with {shlex.join(args)}" if args else "run"]
    if stdin:
        parts.append(f"typing {', '.join(stdin[:200].splitlines())}")
    return text.shorten(", ".join(parts), 80)


def _check_keys(table: Table, case: Case) -> None:
    """Refuse keys that contradict each other, and a case that expects nothing."""
    given = {
        name: key for name, (_, key) in CASE_KEYS.items() if name in table and table.raw(name) is not False
    }
    for name, key in given.items():
        is_about_the_call = key.is_expectation and key.needs_call
        for other in filter(table.__contains__, key.excludes + _OUTPUT_KEYS * is_about_the_call):
            table.refuse(f"has both `{name}` and `{other}`. Keep one, or split it into two cases.")
        if key.needs_call and case.call is None:
            table.refuse(f'has `{name}` and no `call`. Add the call to test, as call = "is_leap(2000)".')
    if case.ignore_style and not case.drawing:
        table.refuse("has `ignore_style` and no drawing to compare. Add drawing = true, or remove it.")
    if case.call is not None and "exit_code" in table:
        table.refuse("has both `call` and `exit_code`. Only a program has one: drop `call` to run it.")
    if not any(key.is_expectation and table.raw(name) not in ([], (), {}) for name, key in given.items()):
        wanted = "`returns`, `raises` or `stdout`" if case.call else "`stdout`, `contains` or `outputs`"
        table.refuse(f"does not say what to expect. Add {wanted}.")
    for name in _OUTPUT_KEYS:
        if isinstance(items := getattr(case, name), tuple) and not all(item.strip() for item in items):
            table.refuse(f"`{name}` has an empty item, which any output would match. Remove it.")
    if case.raises is not None and not all(part.isidentifier() for part in case.raises.split(".")):
        table.refuse('`raises` must be the name of an exception alone, as raises = "ValueError".')
    if any("\0" in arg for arg in case.args):
        table.refuse("`args` holds a zero byte, which no command line can. Remove it.")


def _check_code(table: Table, case: Case) -> None:
    """Refuse Python or a pattern that does not parse. None of it is run."""
    with warnings.catch_warnings(action="ignore"):
        for key, source, mode in (("call", case.call, "eval"), ("setup", case.setup, "exec")):
            try:
                if source is not None:
                    ast.parse(source, mode=mode)
            except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
                fix = _ONE_EXPRESSION if key == "call" else "Correct it."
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
