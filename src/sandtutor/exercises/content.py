"""The data of an exercise that has been read and validated.

It includes the right answers and the hidden tests, so it must never reach a learner.
"""

from typing import Annotated, NamedTuple

from msgspec import Struct

SHARED_PROCESS_COST = (
    "With `shared_process`, a learner's code runs in the same process as the test files. It can read them, "
    "hidden ones too, and forge a pass. The code is still sandboxed."
)
_MAX_CODE = 100_000


class KeyRule(NamedTuple):
    """How one key of a `[[case]]` table is checked, beyond having its field's type."""

    example: str = '"..."'  # A valid value in TOML, for error messages.
    maximum: int = 1_000_000  # For a number, its highest value. For text, its length.
    is_expectation: bool = False  # Every case needs at least one such key.
    reads_output: bool = False  # It is an expectation about what is printed.
    needs_call: bool = False
    excludes: tuple[str, ...] = ()  # Keys that the same case may not have.


_RETURNS = KeyRule('"True"', _MAX_CODE, is_expectation=True, needs_call=True, excludes=("raises",))
_RAISES = KeyRule('"ValueError"', 200, is_expectation=True, needs_call=True)


def _output_rule(example: str, maximum: int = 1_000_000) -> KeyRule:
    """The rule for a key that says what must be printed."""
    return KeyRule(example, maximum, is_expectation=True, reads_output=True)


class Case(Struct, frozen=True, kw_only=True):
    """One `[[case]]` table of exercise.toml. A case with no `call` runs the program.

    Each field but `number` is a key of that table, and is read and validated from its declaration here. To
    add a key:

    1. Add a field with a default and a `KeyRule`, or an `_output_rule` if it is about what is printed.
    2. Use it. An expectation is checked in `_mismatches` (judge/expectations.py), and a comparison option in
       judge/values.py or judge/output.py. An input is sent by `_command_for` (judge/cases.py) to
       guest/judge/cases.py, and the tutor's experiments need it too (tutor/experiments/probes.py).
    3. Describe it in docs/exercises.md, and test it in tests/judge/test_cases.py.
    """

    number: int
    name: Annotated[str, KeyRule(maximum=200)]

    # What the learner's code is given.
    call: Annotated[str | None, KeyRule('"is_leap(2000)"', _MAX_CODE)] = None
    setup: Annotated[str, KeyRule('"items = [3, 1]"', _MAX_CODE, needs_call=True)] = ""
    stdin: Annotated[str, KeyRule('"1900\\n"')] = ""
    args: Annotated[tuple[str, ...], KeyRule('["-n", "3"]', 10_000)] = ()
    inputs: Annotated[dict[str, str], KeyRule()] = {}
    seed: Annotated[int, KeyRule(maximum=2**32 - 1)] = 0

    # What is expected of it. `returns` is the source of a Python literal.
    returns: Annotated[str | None, _RETURNS] = None
    raises: Annotated[str | None, _RAISES] = None
    stdout: Annotated[str | None, _output_rule('"no\\n"')] = None
    contains: Annotated[tuple[str, ...], _output_rule('["first", "second"]', 1000)] = ()
    matches: Annotated[str | None, _output_rule("'\\d+ items'", 2000)] = None
    exit_code: Annotated[int, KeyRule(maximum=255, is_expectation=True)] = 0
    outputs: Annotated[dict[str, str], KeyRule(is_expectation=True)] = {}
    drawing: Annotated[bool, KeyRule(is_expectation=True)] = False  # It draws what the solution draws.

    # How the two are compared.
    exact: Annotated[bool, KeyRule(excludes=("tolerance",))] = False
    unordered: Annotated[bool, KeyRule()] = False
    ignore_case: Annotated[bool, KeyRule()] = False
    ignore_style: Annotated[bool, KeyRule()] = False
    tolerance: Annotated[float | None, KeyRule()] = None

    hidden: Annotated[bool, KeyRule()] = False
    points: Annotated[float, KeyRule()] = 1


class Suite(Struct, frozen=True):
    """The visible or the hidden test files: the names to run, and all the files that their cell gets."""

    tests: tuple[str, ...]
    files: dict[str, bytes]


class Content(Struct, frozen=True, kw_only=True):
    """Everything in one exercise. Most fields are the keys of exercise.toml (see docs/exercises.md).

    `origin` is where the settings came from, as error messages name it.
    """

    name: str
    origin: str
    title: str
    task: str
    files: tuple[str, ...]
    starter: dict[str, str]
    solution: dict[str, str]
    provided: dict[str, bytes]
    prelude: str | None
    prelude_name: str | None
    forbid: tuple[str, ...]
    requires: tuple[str, ...]
    keep_going: bool
    generated_by: str | None
    limits: dict[str, int | float]  # JSON must bring a size back as a whole number.
    cases: tuple[Case, ...]
    visible: Suite
    hidden: Suite
    shared_process: bool = False
    alternatives: tuple[dict[str, str], ...] = ()  # More right answers, each by file name like `solution`.
    counterexamples: bool = True
    symlinks: dict[str, str] = {}  # For each file that is a symbolic link, the path that it leads to.

    def cases_of(self, *, hidden: bool) -> list[Case]:
        return [case for case in self.cases if case.hidden == hidden]

    @property
    def has_test_files(self) -> bool:
        return bool(self.visible.tests or self.hidden.tests)
