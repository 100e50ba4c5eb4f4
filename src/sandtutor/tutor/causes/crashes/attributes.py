"""Causes of an AttributeError: the value before the dot does not have the name after it."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import a_kind, is_what
from sandtutor.tutor.causes.wording import Diagnosis, capitalise

_TYPES = {kind.__name__: frozenset(dir(kind)) for kind in (list, str, dict, set, tuple, int, float, range)}
_PLURALS = {"list": "lists", "str": "text", "dict": "dictionaries", "set": "sets"}
_LENGTHS = ("len", "length", "size")


def _is_missing(crash: CrashContext) -> bool:
    return crash.form == "attribute" and f"has no attribute '{crash.word}'" in crash.message


def misspelt_init(crash: CrashContext) -> Diagnosis | None:
    """A method such as `_init_` was meant to be `__init__`, so the object was never set up."""
    clue = crash.clue("init")
    if not clue or not (crash.matches("takes no arguments") or (_is_missing(crash) and crash.clue("set_in"))):
        return None
    return crash.diagnosis(
        "misspelt_init",
        f"The class has a method `{clue.name}`, but no `__init__`, so nothing sets up a new object for "
        f"{crash.where()}.",
        "Python calls that method by itself only if the name is exact, with two underscores on each side.",
        hint1="Check whether the method that sets up the object ever runs.",
        hint2="Count the underscores in its name, and read its letters one by one.",
        look_at=f"the name `{clue.name}`",
        question=f"What would make Python call `{clue.name}`?",
        place=crash.at(clue.line),
    )


def not_stored(crash: CrashContext) -> Diagnosis | None:
    """The class sets the attribute somewhere, but not on this object, or not yet."""
    name, owner, clue = crash.word, crash.first.source, crash.clue("local", "set_in", "of_objects")
    if not _is_missing(crash) or not clue:
        return None
    line = crash.line(clue.line)
    if clue.kind == "local":
        return crash.diagnosis(
            "missing_self",
            f"`{owner}` has no `{name}` on {crash.where()}. On {line}, `{name}` is a plain variable of "
            "`__init__`.",
            "A method's variables are gone when it ends. Only what is stored on the object is kept.",
            hint1=f"Find where `{name}` is meant to be stored.",
            hint2=f"Compare how `{name}` is written where it is set and where it is read.",
            look_at=f"what comes just before `{name}`",
            question=f"What becomes of `{name}` when `__init__` ends?",
            place=crash.at(clue.line),
        )
    if clue.kind == "of_objects":
        return crash.diagnosis(
            "class_for_object",
            f"`{owner}` is the class itself, and {line} gives `{name}` only to its objects.",
            "A class is a plan for objects. Calling it, with round brackets, makes one.",
            hint1=f"Think about what `{owner}` is: a class, or one object of that class.",
            hint2="Look for the place where an object is made.",
            look_at=f"`{owner}`",
            question=f"Which object's `{name}` do you want?",
        )
    return crash.diagnosis(
        "attribute_not_set",
        f"`{owner}` has no `{name}` yet. It is set on {line}, in `{clue.name}`, and that line has not "
        "run for this object.",
        "An object has an attribute only once a line has stored it there.",
        hint1="Think about the order in which things happen to this object.",
        hint2=f"Work out what has to happen for {line} to run.",
        look_at=f"`{name}`, and then at {line}",
        question=f"What should `{name}` be before {line} has run?",
    )


def method_of_other_type(crash: CrashContext) -> Diagnosis | None:
    """The method belongs to another built-in type, as with `append` on a string."""
    name, owner = crash.word, crash.first
    owners = [plural for kind, plural in _PLURALS.items() if name in _TYPES[kind]]
    if not _is_missing(crash) or owner.type not in _TYPES or not owners:
        return None
    why = "Each type of value has its own methods."
    if owner.type in ("tuple", "str") and name in _TYPES["list"]:
        why = f"{capitalise(a_kind(owner.type))} cannot be changed, so it has no methods that change it."
    return crash.diagnosis(
        "method_of_other_type",
        f"{capitalise(is_what(owner))}, and `{name}` is a method of {owners[0]}.",
        why,
        hint1="Check what type of value is before the dot.",
        hint2=f"Either `{owner.source}` should be another type{_made(crash)}, or another way is needed.",
        look_at=f"`{owner.source}`, and `{name}` after it",
        question=f"Did you expect `{owner.source}` to be {a_kind(owner.type)} here?",
    )


def misspelt_attribute(crash: CrashContext) -> Diagnosis | None:
    name, near = crash.word, crash.clue("near")
    if not _is_missing(crash) or not near:
        return None
    return crash.diagnosis(
        "misspelt_attribute",
        f"`{crash.first.source}` has no `{name}`, but it does have `{near.name}`.",
        "The name after a dot must match in every letter and capital.",
        hint1="Read the name after the dot slowly.",
        hint2=f"Compare `{name}` with `{near.name}`, letter by letter.",
        look_at=f"the spelling of `{name}`",
        question=f"Are `{name}` and `{near.name}` meant to be the same thing?",
    )


def no_such_attribute(crash: CrashContext) -> Diagnosis | None:
    name, owner = crash.word, crash.first
    if not _is_missing(crash) or not owner.type:
        return None
    why = "What can be written after a dot depends on the value before it."
    if name in _LENGTHS and owner.length is not None:
        why = "In Python a length comes from the function `len`, and not from something after a dot."
    return crash.diagnosis(
        "attribute_error",
        f"{capitalise(is_what(owner))}, which has nothing called `{name}`.",
        why,
        hint1="Check what is before the dot, and what such a value offers.",
        hint2="The function `dir` lists every name that can follow a value's dot.",
        look_at=f"`{name}`, after `{owner.source}`",
        question=f"What do you want `{name}` to do or to give?",
    )


def _made(crash: CrashContext) -> str:
    return f" (it is set on {crash.line(crash.first.set_on)})" if crash.first.set_on else ""
