"""Explains a None where a value was needed, by the line that produced it."""

from sandtutor.execution.snapshots import Operand, Origin
from sandtutor.tutor.causes.crashes import environment
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import WORDING
from sandtutor.tutor.causes.wording import Diagnosis

# In a call, these messages mean that the None is an item of an argument, and not an argument itself.
_OF_AN_ITEM = r"unsupported operand|not supported between|sequence item"


def none_used(crash: CrashContext) -> Diagnosis | None:
    if "NoneType" not in crash.message or not (none := _the_none(crash)):
        return None
    origin = none.none_from or Origin("", "", 0)
    name, place = origin.name, crash.at(origin.line, origin.file)
    if origin.kind in ("no_return", "prints", "some_paths"):
        return crash.diagnosis(f"none_from_function.{origin.kind}", place, none=none.source, name=name)
    if origin.kind == "environment":
        return environment.diagnosis(crash.evidence, "none", place, none=none.source)
    if origin.kind == "method":
        is_direct = place == crash.place and f"{name}(" in none.source
        variant = ".print" if name == "print" else ".direct" if is_direct else ""
        return crash.diagnosis(f"none_from_method{variant}", place, none=none.source, name=name)
    key = f"none_value.from.{origin.kind}"
    came_from = WORDING.say(key, name=name, line=crash.where(place)) if key in WORDING else ""
    return crash.diagnosis("none_value", none=none.source, came_from=came_from)


def _the_none(crash: CrashContext) -> Operand | None:
    """The operand that is None, or the only one that could be."""
    operands = crash.operands
    if crash.form == "call" and crash.first.type != "NoneType":
        operands = () if crash.matches(_OF_AN_ITEM) else operands[1:]
    known = [operand for operand in operands if operand.type == "NoneType" and not operand.is_literal]
    likely = [operand for operand in operands if not operand.type and operand.none_from]
    if crash.snapshot.in_library:  # It may be the library's own None, but an unset variable is no guess.
        likely = [one for one in likely if one.none_from and one.none_from.kind == "environment"]
    return known[0] if known else likely[0] if len(likely) == 1 else None
