"""Makes the Job for a press of Run, from the files, the choice of one to start with, and the arguments."""

import shlex

from msgspec.structs import replace

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.server import files
from sandtutor.server.messages import RunMessage
from sandtutor.submission import submit

MAX_ARGUMENTS_CHARACTERS = 10_000


def job_for(message: RunMessage, exercise: Exercise | None) -> Job:
    """The job for a run. Within an exercise, the program also gets its provided files and its prelude."""
    code, wanted = files.contents(message.files), exercise.files if exercise else ()
    provided = dict(exercise.content.provided) if exercise else {}
    if entry := message.entry:
        if entry in provided:
            code[entry] = provided.pop(entry)
        if entry not in code or not (entry.endswith(".py") or entry in wanted[:1]):
            raise UsageError(f"There is no Python file called {text.shorten(entry, 80)!r} to run.")
        wanted = (entry,)
    job = Job.of(submit(code, wanted=wanted).beside(provided), args=split_arguments(message.arguments))
    return replace(job, prelude=exercise.content.prelude if exercise else None, is_watched=True)


def split_arguments(typed: str) -> list[str]:
    """Split arguments as a POSIX shell does, with quotes and backslashes. Nothing is expanded."""
    if len(typed) > MAX_ARGUMENTS_CHARACTERS:
        raise UsageError(f"The arguments may be {MAX_ARGUMENTS_CHARACTERS:,} characters at most.")
    lexer = shlex.shlex(typed, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:
        state = vars(lexer)["state"]  # The character that was left open. shlex's type stubs omit it.
    if state == "\\":
        raise UsageError("The arguments end with a backslash. Remove it, or write `\\\\` to pass one.")
    raise UsageError(
        f"In the arguments, a `{state}` is opened and never closed. "
        f"Close it, or write `\\{state}` to pass the character itself."
    )
