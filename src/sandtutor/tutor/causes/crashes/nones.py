"""Explains a None where a value was needed, by the line that produced it."""

from sandtutor.execution.snapshots import Operand, Origin
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis

# In a call, these messages mean that the None is an item of an argument, and not an argument itself.
_OF_AN_ITEM = r"unsupported operand|not supported between|sequence item"


def none_used(crash: CrashContext) -> Diagnosis | None:
    if "NoneType" not in crash.message or not (none := _the_none(crash)):
        return None
    observed, origin = f"`{none.source}` is None on {crash.where()}", none.none_from
    if origin and origin.kind == "method":
        return _from_method(crash, none, observed, origin)
    if origin and origin.kind in ("no_return", "prints", "some_paths"):
        return _from_function(crash, observed, origin)
    line = crash.where(crash.at(origin.line, origin.file)) if origin else ""
    came_from = origin and {
        "literal": f" It comes from the None written on {line}.",
        "lookup": f" It comes from `{origin.name}` on {line}, which gives None when it finds nothing.",
        "returns_none": f" It comes from `{origin.name}`, which can give back None on {line}.",
    }.get(origin.kind)
    return crash.diagnosis(
        "none_value",
        f"{observed}, where a real value is needed.{came_from or ''}",
        "None stands for no value at all, so there is nothing in it to work with.",
        hint1=f"Follow `{none.source}` back to where it comes from.",
        hint2="Either it should have a value by now, or this line should not run when it has none.",
        look_at=f"`{none.source}`",
        question=f"What should happen when `{none.source}` is None?",
    )


def _the_none(crash: CrashContext) -> Operand | None:
    """The operand that is None, or the only one that could be."""
    operands = crash.operands
    if crash.form == "call" and crash.first.type != "NoneType":
        operands = () if crash.matches(_OF_AN_ITEM) else operands[1:]
    known = [operand for operand in operands if operand.type == "NoneType" and not operand.is_literal]
    likely = [operand for operand in operands if not operand.type and operand.none_from]
    return known[0] if known else likely[0] if len(likely) == 1 and not crash.snapshot.in_library else None


def _from_method(crash: CrashContext, none: Operand, observed: str, origin: Origin) -> Diagnosis:
    """The None is the result of `print`, or of a method that works in place, such as `sort`."""
    name, place = origin.name, crash.at(origin.line, origin.file)
    does = "only shows things on the screen" if name == "print" else "changes the collection itself"
    return crash.diagnosis(
        "none_from_method",
        f"{observed}, because the result of `{name}()` is used on {crash.where(place)}."
        if place != crash.place or f"{name}(" not in none.source
        else f"{observed}, because that is what `{name}()` gives back.",
        f"`{name}()` {does}, and always gives back None.",
        hint1="Find where the None comes from.",
        hint2=f"`{name}()` is called for what it does. It has no result worth keeping.",
        look_at=f"what is done with the result of `{name}()`",
        question=f"What do you expect `{name}()` to give back?",
        place=place,
    )


def _from_function(crash: CrashContext, observed: str, origin: Origin) -> Diagnosis:
    """The None is the result of one of the learner's functions, which ended without returning a value."""
    name, place = origin.name, crash.at(origin.line, origin.file)
    fact, why, hint2, look_at = {
        "no_return": (
            "never returns a value",
            "A function that does not return a value gives back None, whatever it has worked out.",
            f"Look for the line that hands the answer of `{name}` back to its caller.",
            f"`{name}`, and then at how its body ends",
        ),
        "prints": (
            "prints but never returns a value",
            "Printing shows a value to a person. Only returning hands it to the code that called.",
            f"Look for the line that hands the answer of `{name}` back to its caller.",
            "`print`, and at whether the caller can get hold of anything",
        ),
        "some_paths": (
            "can reach its end without returning a value",
            "A function that runs off its end gives back None, so every way through it needs a result.",
            f"Follow `{name}` by hand for this call, and see whether it meets a `return`.",
            f"`{name}`, and then at what happens when none of its `return` lines is reached",
        ),
    }[origin.kind]
    return crash.diagnosis(
        "none_from_function",
        f"{observed}. It is the result of `{name}`, which {fact}.",
        why,
        hint1="Find where the None comes from.",
        hint2=hint2,
        look_at=look_at,
        question=f"What should `{name}` give back to the line that calls it, in this case?",
        place=place,
    )
