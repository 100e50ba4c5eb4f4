"""The part of the Evidence that describes the failing test."""

from sandtutor.result import Failure, Record


class FailingTest(Record, frozen=True):
    """The test that the feedback is about: the simplest visible one that failed.

    printed             what the learner's code printed during it
    runs_program        it runs the whole program, and does not call a function
    in_file             it comes from a test file, and is not a case
    none_is_an_answer   a visible test expects None as an answer
    stdin, args, files  what a case types, passes on the command line, and puts in files
    """

    failure: Failure
    setup: str
    printed: str
    runs_program: bool
    in_file: bool
    none_is_an_answer: bool
    should_raise: str = ""  # The exception that the call should have raised, if that is why it failed.
    wrong_output: bool = False  # It failed on the printed text.
    wrong_file: str = ""  # It failed on this file, which the program should have written.
    wrong_drawing: str = ""  # It failed on the turtle drawing, in this way: a key of judge/drawings.toml.
    missing_name: str = ""  # A test file could not import this name from the learner's module.
    error_type: str = ""  # The class of the exception that ended a test in a file.
    in_setup: bool = False  # The exception was raised in its setup, so its call never ran.
    stdin: str = ""
    args: tuple[str, ...] = ()
    files: dict[str, str] = {}  # noqa: RUF012
    is_fresh: bool = False  # It is a generated input, shown because only hidden tests failed.
