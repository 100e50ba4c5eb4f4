"""An exercise once it has been read and checked. It holds the hidden tests, so no learner may see it."""

from msgspec import Struct

SHARED_PROCESS_COST = (
    "With `shared_process`, a learner's code runs in the same process as the test files. It can read them, "
    "hidden ones too, and forge a pass. The sandbox holds as ever."
)


class Case(Struct, frozen=True, kw_only=True):
    """`returns` is the source of a literal. A case with no `call` runs the program."""

    number: int
    name: str
    call: str | None = None
    setup: str = ""
    stdin: str = ""
    args: tuple[str, ...] = ()
    inputs: dict[str, str] = {}
    seed: int = 0

    returns: str | None = None
    raises: str | None = None
    stdout: str | None = None
    contains: tuple[str, ...] = ()
    matches: str | None = None
    exit_code: int = 0
    outputs: dict[str, str] = {}

    exact: bool = False
    unordered: bool = False
    ignore_case: bool = False
    tolerance: float | None = None

    hidden: bool = False
    points: float = 1


class Suite(Struct, frozen=True):
    """The test files to run, and the exercise's files that their cell holds."""

    tests: tuple[str, ...]
    files: dict[str, bytes]


class Content(Struct, frozen=True, kw_only=True):
    """`origin` is how an error names the place where the settings were written."""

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

    @property
    def has_test_files(self) -> bool:
        return bool(self.visible.tests or self.hidden.tests)
