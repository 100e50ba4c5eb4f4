"""Explains an exception that no specific rule fits, or that came from the learner's `raise` or `assert`."""

from sandtutor.tutor.causes import resources
from sandtutor.tutor.causes.crashes.context import CrashContext, as_sentence
from sandtutor.tutor.causes.crashes.phrases import WORDING
from sandtutor.tutor.causes.wording import Diagnosis


def fallback(crash: CrashContext) -> Diagnosis:
    """No rule fits: give Python's message, the values on that line, and what this type of exception means."""
    key = f"exception.{crash.type}"
    if not crash.type.endswith("Error") or key not in WORDING:
        key = "exception"
    said = crash.said() or WORDING.say("exception.uncaught", type=crash.type)
    if not crash.place.line:
        cause = WORDING.say(f"{key}.cause") or None
        return crash.diagnosis("outside_own_lines", said=said)._replace(cause=cause)
    return crash.diagnosis(key, said=said, state=crash.values() or crash.inside())


def raised_on_purpose(crash: CrashContext) -> Diagnosis:
    message = WORDING.say("raised.with_message", message=as_sentence(crash.message)) if crash.message else "."
    state = crash.values() or crash.variables()
    return crash.diagnosis("raised", type=crash.type, message=message, state=state)


def assertion_failed(crash: CrashContext) -> Diagnosis | None:
    return crash.diagnosis("assertion_failed") if crash.form == "assert" else None


def missing_in_module(crash: CrashContext) -> Diagnosis | None:
    """A `from` import asks for a name that the module lacks."""
    name, module = crash.matches(r"^cannot import name '(\w+)'"), crash.matches(r" from [\w ]*'([\w.]+)'")
    return crash.diagnosis("missing_in_module", name=name, module=module) if name and module else None


def end_of_input(crash: CrashContext) -> Diagnosis | None:
    return resources.diagnose_input(crash.evidence)
