"""Evidence: all that a cause or a language model may know about one run or check.

Hidden tests, the solution and corrected code have no field here, so feedback cannot give them away.
"""

from typing import Literal

from sandtutor.execution.reports import Clash, Finding, Frame
from sandtutor.execution.traces import Trace
from sandtutor.result import Limit, ProgramError, Record, Result
from sandtutor.submission import Unreadable
from sandtutor.tutor.evidence.behaviour import Regularity
from sandtutor.tutor.evidence.experiments import Experiments, Repair
from sandtutor.tutor.evidence.run import Place, RaisedException, Recursion, StuckLoop
from sandtutor.tutor.evidence.test import FailingTest

__all__ = [
    "Audience",
    "Evidence",
    "Experiments",
    "FailingTest",
    "Place",
    "RaisedException",
    "Recursion",
    "Regularity",
    "Repair",
    "StuckLoop",
]

# Where the learner reads the feedback, which decides what they can do next: at a terminal they can add a
# flag, on a page they can edit and run again, and with a feedback file they can only hand in again or ask.
Audience = Literal["terminal", "page", "file"]


class Evidence(Record, frozen=True, kw_only=True):
    """The facts that feedback is made from.

    In a check, `result` covers all of the tests, while `error` and the fields from `raised` to `trace` are
    about `test`.

    unreadable       why the source could not even be given to Python's parser
    blocked_by       the findings of the static checks that kept the program from running
    frames           the learner's own stack frames when the program ended, innermost first
    wanted_input     the program spent most of its time waiting for input
    was_watched      a person watched the run, so its sleeps did not count against the wall limit
    waited_out       it used up all the time that a run may spend asleep or waiting for a person
    clashes          submitted files that have the name of a module
    in_failed_cell   the error ended only one cell of a notebook
    """

    task: str = ""
    code: dict[str, str]
    entry: str
    result: Result
    test: FailingTest | None = None
    error: ProgramError | None
    unreadable: Unreadable | None
    blocked_by: tuple[Finding, ...]
    raised: RaisedException | None
    frames: tuple[Frame, ...]
    limit: Limit | None
    wanted_input: bool
    was_watched: bool = False
    waited_out: bool = False
    import_failed: bool
    loop: StuckLoop | None
    recursion: Recursion | None
    clashes: tuple[Clash, ...]
    trace: Trace | None
    experiments: Experiments | None = None
    regularity: Regularity | None = None
    in_failed_cell: bool = False
    ran_out_of_time: bool = False  # Before every visible test of a check had run.
    audience: Audience = "terminal"

    @property
    def is_check(self) -> bool:
        return self.result.test_results.passes is not None

    @property
    def place(self) -> Place:
        """Where the error was. With no error, this is the entry file as a whole."""
        error = self.error
        return Place((error and error.file) or self.entry, error.line if error else None)

    def text_at(self, place: Place) -> str:
        """The source of that line, or "" if there is no such line."""
        lines = self.code.get(place.file, "").split("\n")
        return lines[place.line - 1] if place.line and place.line <= len(lines) else ""
