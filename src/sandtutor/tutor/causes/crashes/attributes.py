"""Causes of an AttributeError: the value before the dot does not have the name after it."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import VIEWS, WORDING, a_kind, slip
from sandtutor.tutor.causes.wording import Diagnosis

_METHODS = {kind.__name__: frozenset(dir(kind)) for kind in (list, str, dict, set)}
_BUILT_IN = (*_METHODS, *VIEWS, "tuple", "int", "float", "bool", "range")
_LENGTHS = ("len", "length", "size")


def _is_missing(crash: CrashContext) -> bool:
    return crash.form == "attribute" and f"has no attribute '{crash.word}'" in crash.message


def misspelt_init(crash: CrashContext) -> Diagnosis | None:
    """A method such as `_init_` was meant to be `__init__`, so the object was never set up."""
    clue = crash.clue("init")
    if not clue or not (crash.matches("takes no arguments") or (_is_missing(crash) and crash.clue("set_in"))):
        return None
    return crash.diagnosis("misspelt_init", crash.at(clue.line), name=clue.name)


def not_stored(crash: CrashContext) -> Diagnosis | None:
    """The class sets the attribute somewhere, but not on this object, or not yet."""
    clue = crash.clue("local", "set_in", "of_objects")
    if not _is_missing(crash) or not clue:
        return None
    if clue.kind == "local":
        return crash.diagnosis("missing_self.local", crash.at(clue.line))
    key = "class_for_object.attribute" if clue.kind == "of_objects" else "attribute_not_set"
    return crash.diagnosis(key, owner=crash.first.source, set_on=crash.line(clue.line), method=clue.name)


def method_of_other_type(crash: CrashContext) -> Diagnosis | None:
    """The method belongs to another built-in type, as with `append` on a string."""
    owner = crash.first
    wanted = next((kind for kind, names in _METHODS.items() if crash.word in names), None)
    if not _is_missing(crash) or owner.type not in _BUILT_IN or not wanted:
        return None
    is_unchangeable = owner.type in ("tuple", "str") and wanted == "list"
    return crash.diagnosis(
        "method_of_other_type" + ".unchangeable" * is_unchangeable,
        owners=WORDING.say(f"method_of_other_type.{wanted}"),
        kind=a_kind(owner.type),
        wanted=a_kind(wanted),
        made=crash.made(owner),
    )


def misspelt_attribute(crash: CrashContext) -> Diagnosis | None:
    near = crash.clue("near")
    if not _is_missing(crash) or not near:
        return None
    return crash.diagnosis("misspelt_attribute", near=near.name, slip=slip(crash.word, near.name))


def no_such_attribute(crash: CrashContext) -> Diagnosis | None:
    owner = crash.first
    if not _is_missing(crash) or not owner.type:
        return None
    if owner.type in _BUILT_IN and any(crash.word in frame for frame in crash.snapshot.variables[:1]):
        return crash.diagnosis("no_such_attribute.variable")
    is_length = crash.word in _LENGTHS and owner.length is not None
    return crash.diagnosis("no_such_attribute" + ".length" * is_length)
