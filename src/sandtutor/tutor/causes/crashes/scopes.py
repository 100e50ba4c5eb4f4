"""Causes of a NameError where the program does give the name a value, but in another scope or not yet."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis

# The clues that say why an assignment did not happen. Each is also a variant of the wording.
_SKIPPED_BY = ("raised", "cut_short", "branch", "loop", "function")


def missing_self(crash: CrashContext) -> Diagnosis | None:
    """A method lacks the `self` parameter, or uses an attribute without `self.` in front."""
    method, holder = crash.clue("method"), crash.clue("attribute")
    if crash.form != "name" or not method:
        return None
    if crash.word == "self":
        return crash.diagnosis("missing_self.parameter", crash.at(method.line), method=method.name)
    if not holder or crash.clue("later", "not_run"):
        return None
    return crash.diagnosis("missing_self.prefix", method=method.name, holder=holder.name)


def unbound_local(crash: CrashContext) -> Diagnosis | None:
    """A function assigns to a name, and so hides the global or built-in one that it meant to read."""
    set_here = crash.clue("later", "only_updated")
    if crash.form != "name" or not set_here or not crash.clue("outer", "built_in"):
        return None
    if not crash.clue("called", "outer"):
        return None  # A variable that only shares its name with a built-in, such as `sum`, lacks a start.
    key = "unbound_local.function" if crash.clue("called") else "unbound_local"
    return crash.diagnosis(key, set_on=crash.line(set_here.line))


def no_value_yet(crash: CrashContext) -> Diagnosis | None:
    """The line that assigns the name comes later, was skipped or failed, or only updates it, as `+=` does."""
    clue = crash.clue("later", "not_run", "only_updated")
    if crash.form != "name" or not clue:
        return None
    set_on = crash.line(clue.line)
    if clue.kind == "only_updated":
        return crash.diagnosis("no_starting_value", set_on=set_on)
    if clue.kind == "later" and crash.clue("updates"):
        return crash.diagnosis("no_starting_value", set_on=crash.where())
    if clue.kind == "later":
        is_loop = crash.starts_with(clue.line, "for") and crash.at(clue.line) != crash.place
        return crash.diagnosis("used_before_defined" + ".loop" * is_loop, set_on=set_on)
    if clue.name == "for":
        return crash.diagnosis("assignment_skipped.no_turns", set_on=set_on)
    if reason := crash.clue(*_SKIPPED_BY):
        key = f"assignment_skipped.{reason.kind}"
        return crash.diagnosis(key, set_on=set_on, header=crash.line(reason.line))
    return crash.diagnosis("assignment_skipped", set_on=set_on)


def name_out_of_scope(crash: CrashContext) -> Diagnosis | None:
    clue = crash.clue("elsewhere")
    if crash.form != "name" or not clue:
        return None
    key = "name_out_of_scope" if clue.name else "name_out_of_scope.expression"
    return crash.diagnosis(key, home=clue.name, set_on=crash.line(clue.line))
