"""Explains a collection used in a way that its type does not allow, or a single value used as one."""

from msgspec.structs import replace

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import VIEWS, WORDING, a_kind, count, is_what
from sandtutor.tutor.causes.wording import Diagnosis

_LAZY = ("generator", "map", "filter", "zip", "enumerate", "reversed", "list_reverseiterator")


def unchangeable_value(crash: CrashContext) -> Diagnosis | None:
    is_refused = crash.matches("support item (?:assignment|deletion)")
    if crash.form != "subscript" or not is_refused or crash.first.type not in ("str", "tuple", "range"):
        return None
    return crash.diagnosis("unchangeable_value", kind=a_kind(crash.first.type))


def unhashable(crash: CrashContext) -> Diagnosis | None:
    kind = crash.matches(r"unhashable type: '(list|dict|set)'")
    if not kind or crash.snapshot.in_library:
        return None
    suspects = crash.operands[:1] if crash.form == "operator" else crash.operands[1:]
    keys = [item for item in suspects if item.type == kind and crash.word not in ("set", "fromkeys")]
    if keys:
        return crash.diagnosis("unhashable", is_key=is_what(keys[0]))
    return crash.diagnosis("unhashable.somewhere", kind=a_kind(kind))


def wrong_unpacking(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "unpack" or not crash.word.isdecimal() or "unpack" not in crash.message:
        return None

    def say(entry: str, **fields: object) -> str:
        return WORDING.say(f"wrong_unpacking.{entry}", **fields)

    value, items = crash.first, crash.snapshot.owner
    got = crash.matches(r"got (\d{1,9})\)")
    length = int(got) if got else value.length
    has = say("more") if length is None else count(length, "value")
    if single := crash.matches(r"non-iterable (\w+) object"):
        has = say("single", kind=a_kind(single))
    subject = f"`{value.source}`" if value.source else say("item")
    return crash.diagnosis(
        "wrong_unpacking.dictionary" if items and items.type == "dict" else "wrong_unpacking",
        names=say("one_name" if crash.word == "1" else "many_names", number=crash.word),
        subject=say("item_of", items=items.source) if items else subject,
        has=has,
        shown=value.shown and f": {value.shown}",
        whole=say("whole", items=items.source, shown=items.shown) if items and items.shown else "",
    )


def not_iterable(crash: CrashContext) -> Diagnosis | None:
    kind = crash.matches(r"'(\w+)' object is not iterable")
    kind = kind or crash.matches(r"of type '(\w+)' (?:has no len|is not)")
    suspects = crash.operands if crash.form == "loop" else crash.operands[1:]
    value = next((item for item in suspects if item.type == kind), None)
    if not value and crash.form == "call" and len(suspects) == 1 and not crash.second.type:
        value = None if crash.snapshot.in_library else replace(crash.second, type=kind)
    if not kind or not value or (crash.form == "operator" and crash.word == "+"):
        return None
    variant = ""
    if crash.form == "loop" and kind == "int":
        variant = ".number"
    elif kind == "type":
        variant = ".type"
    elif kind in _LAZY and crash.matches("has no len"):
        variant = ".lazy"
    user = WORDING.say("not_iterable.loop") if crash.form == "loop" else f"`{crash.word}`"
    fields = {"value": value.source, "is_value": is_what(value), "user": user, "made": crash.made(value)}
    return crash.diagnosis(f"not_iterable{variant}", **fields)


def collection_for_number(crash: CrashContext) -> Diagnosis | None:
    """`range` is given a collection, as in `range(names)`."""
    kind = crash.matches(r"^'(list|tuple|dict|set)' object cannot be interpreted as an integer")
    value = next((item for item in crash.operands[1:] if item.type == kind), None)
    if not crash.calls("range") or not kind or not value:
        return None
    return crash.diagnosis("collection_for_number", value=value.source, is_value=is_what(value))


def not_subscriptable(crash: CrashContext) -> Diagnosis | None:
    value = crash.first
    is_refused = crash.matches("object (?:is not subscriptable|does not support item)")
    if crash.form != "subscript" or not is_refused or not value.type:
        return None
    has_items = value.type in ("set", *VIEWS, *_LAZY)
    return crash.diagnosis("not_subscriptable" + ".unordered" * has_items, made=crash.made(value))


def changed_size_in_loop(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "loop" or not crash.matches("(?:changed size|keys changed|mutated) during iteration"):
        return None
    if clue := crash.clue("shrinks") or crash.clue("grows"):
        return crash.diagnosis("changed_size_in_loop", crash.at(clue.line), name=clue.name)
    return crash.diagnosis("changed_size_in_loop.somewhere", name=crash.source)
