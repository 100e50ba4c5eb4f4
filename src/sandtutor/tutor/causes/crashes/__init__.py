"""What is left: an exception, explained from the values at that moment, or an exit that was not clean."""

from sandtutor.tutor.causes.crashes.exits import bad_exit, thread_failed
from sandtutor.tutor.causes.wording import Diagnosis, quote, where
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

__all__ = ["bad_exit", "diagnose", "exception", "thread_failed"]


def diagnose(evidence: Evidence) -> Diagnosis | None:
    if not evidence.raised or evidence.raised.type == "SystemExit":
        return None
    from sandtutor.tutor.causes.crashes import rules  # They are many, and most runs need none.

    return rules.first_match(evidence, evidence.raised)


def exception(evidence: Evidence) -> Feedback | None:
    if not evidence.raised or not (diagnosis := diagnose(evidence)):
        return None
    stopped = f" on {where(evidence, evidence.place)}" if evidence.place.line else ""
    subject = "A cell of your notebook" if evidence.in_failed_cell else "Your program"
    return diagnosis.with_headline(f"{subject} stopped{stopped}: {quote(evidence.raised.type)}.")
