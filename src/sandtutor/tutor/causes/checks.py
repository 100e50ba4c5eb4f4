"""How a check went."""

from sandtutor.tutor.causes.wording import tell, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback


def all_passed(evidence: Evidence) -> Feedback | None:
    if not evidence.is_check or evidence.result.status != "passed":
        return None
    count = evidence.result.test_results.passed
    return Feedback(headline=f"All {count} tests passed." if count > 1 else "The test passed.")


def runs_on_import(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not evidence.import_failed or not raised or raised.type not in ("EOFError", "SystemExit"):
        return None
    place = Place(evidence.frames[-1].file, evidence.frames[-1].line) if evidence.frames else evidence.place
    does = "asks for input" if raised.type == "EOFError" else "ends the program"
    return tell(
        evidence,
        "runs_on_import",
        place,
        f"Your file {does} on {where(evidence, place)}, before any test can start.",
        "The tests import your file to get at its functions, and that runs every line outside a function. "
        'Put the lines that are only for running it yourself under `if __name__ == "__main__":`.',
        "Which lines of your file are outside every function?",
        "Which lines should run only when you start the file yourself?",
    )


def test_failed(evidence: Evidence) -> Feedback | None:
    if not evidence.is_check:
        return None
    failures = evidence.result.test_results.failures
    if not failures:
        return Feedback(headline="No test ran.", explanation="The exercise skipped every one of them.")
    if failures[0].hidden:
        return Feedback(
            headline="Your code passes the tests that you can see, but not all of the hidden ones.",
            question="Which kinds of input does the task allow that the visible tests do not try?",
        )
    return Feedback(headline=failures[0].message or "A test failed.")
