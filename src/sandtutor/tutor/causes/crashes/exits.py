"""Explains a bad end with no exception in the main thread: an exit code, a signal or a failed thread."""

from sandtutor.tutor.causes.wording import make_feedback, where
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback


def _cell_exited(evidence: Evidence) -> Feedback:
    here = where(evidence, evidence.place)
    return make_feedback(
        "runs_on_import",
        evidence.place,
        f"A cell of your notebook exited on {here}.",
        "The rest of that cell did not run, and the test needs it.",
        question="Which lines of that cell should always run?",
        hints=(
            "An exit ends the cell that it is in.",
            "Keep what the task asks for in a cell of its own.",
            f"Look at {here}, and at what comes after it.",
        ),
    )


def bad_exit(evidence: Evidence) -> Feedback | None:
    """The program exited with a code other than 0, or Python itself crashed."""
    result = evidence.result
    if evidence.in_failed_cell:
        return _cell_exited(evidence)
    if not result.error:
        return None
    if result.return_code <= 0:
        return _crash(evidence, result.error.message)
    code, place = result.return_code, evidence.place
    explanation = "Any exit code but 0 says that something went wrong."
    if result.stderr:
        explanation += " What it printed last may say why."
    return make_feedback(
        "exit_code",
        place,
        f"Your program ended itself with exit code {code}.",
        explanation,
        question="Did you mean the program to give up here, and what led it to?",
        hints=(
            "Find the places where the program can end itself.",
            "A number given to `exit` becomes the exit code, and text given to it makes the code 1.",
            f"Look at {where(evidence, place)}, and at the condition that leads to it."
            if place.line
            else f"Look for the call that exits with {code}, and at the condition that leads to it.",
        ),
    )


def _crash(evidence: Evidence, message: str) -> Feedback:
    place = evidence.place
    return make_feedback(
        "crash",
        place,
        "Your program crashed Python itself.",
        f"{message}, with no exception that could be caught.",
        question="What is the last thing that the program is sure to have done?",
        hints=(
            "See how far the output got.",
            "Ordinary Python seldom does this. A signal, `os.abort` or very deep nesting can.",
            f"Look at what {where(evidence, place)} calls."
            if place.line
            else "Print a word after each step, and look just past the last one that appears.",
        ),
    )


def thread_failed(evidence: Evidence) -> Feedback | None:
    if "Exception in thread " not in evidence.result.stderr:
        return None
    return make_feedback(
        "thread_failed",
        evidence.place,
        "Your program ran to the end, but one of its threads did not.",
        "An exception ends only the thread that it is raised in. Its traceback says where.",
        question="What happens if you call the thread's function directly, with the same arguments?",
        hints=(
            "Find the words `Exception in thread` in the output.",
            "The last line of that traceback says what went wrong.",
            "The lowest line of that traceback that names a file of yours is the place to look.",
        ),
    )
