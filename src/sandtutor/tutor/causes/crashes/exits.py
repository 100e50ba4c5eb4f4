"""Explains a bad end with no exception in the main thread: an exit code, a signal or a failed thread."""

from sandtutor.tutor.causes.crashes.environment import unset_variable
from sandtutor.tutor.causes.crashes.phrases import WORDING
from sandtutor.tutor.causes.wording import where
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback


def bad_exit(evidence: Evidence) -> Feedback | None:
    """The program exited with a code other than 0, or Python itself crashed."""
    result, place = evidence.result, evidence.place
    if evidence.in_failed_cell:
        return WORDING.feedback("cell_exited", place, here=where(evidence, place))
    if not result.error:
        return None
    if result.return_code <= 0:
        return WORDING.feedback("crash", place, message=result.error.message)
    printed = WORDING.say("exit_code.printed") if result.stderr else ""
    if unset := unset_variable(evidence):
        return unset.with_headline(WORDING.say("exit_code.headline", code=result.return_code))
    return WORDING.feedback("exit_code", place, code=result.return_code, printed=printed)


def thread_failed(evidence: Evidence) -> Feedback | None:
    if "Exception in thread " not in evidence.result.stderr:
        return None
    return WORDING.feedback("thread_failed", evidence.place)
