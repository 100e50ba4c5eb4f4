"""Explains a collection used in a way that its type does not allow, or a single value used as one."""

from msgspec.structs import replace

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import a_kind, count, is_what
from sandtutor.tutor.causes.wording import Diagnosis, capitalise


def unchangeable_value(crash: CrashContext) -> Diagnosis | None:
    value = crash.first
    is_refused = crash.matches("support item (?:assignment|deletion)")
    if crash.form != "subscript" or not is_refused or value.type not in ("str", "tuple", "range"):
        return None
    return crash.diagnosis(
        "unchangeable_value",
        f"{capitalise(is_what(value))}, and this line tries to change a part of it.",
        f"{capitalise(a_kind(value.type))} cannot be changed once it is made. A list can.",
        hint1=f"Check what type of value `{value.source}` is.",
        hint2="You can build a new value from pieces of the old one, or work with a type that can change.",
        look_at=f"`{crash.source}`",
        question=f"Do you need to change `{value.source}` itself, or would a new value do?",
    )


def unhashable(crash: CrashContext) -> Diagnosis | None:
    kind = crash.matches(r"unhashable type: '(list|dict|set)'")
    if not kind or crash.snapshot.in_library:
        return None
    suspects = crash.operands[:1] if crash.form == "operator" else crash.operands[1:]
    keys = [item for item in suspects if item.type == kind and crash.word not in ("set", "fromkeys")]
    return crash.diagnosis(
        "unhashable",
        f"{capitalise(is_what(keys[0]))}, and it is used as a key or as an item of a set."
        if keys
        else f"{capitalise(a_kind(kind))} is used as a key or as an item of a set.{crash.values()}",
        "Keys and the items of a set must be values that cannot change, such as numbers, text and tuples.",
        hint1="Check the type of what is being stored or looked up.",
        hint2="You may mean one item of it, or all of it in a form that cannot change.",
        look_at=f"`{keys[0].source}`" if keys else "each key or item in turn",
        question="Which value do you mean to be the key or the item here?",
    )


def wrong_unpacking(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "unpack" or not crash.word.isdecimal() or "unpack" not in crash.message:
        return None
    names, value, items = count(int(crash.word), "name"), crash.first, crash.snapshot.owner
    got = crash.matches(r"got (\d{1,9})\)")
    length = int(got) if got else value.length
    has = "more values than that" if length is None else count(length, "value")
    if single := crash.matches(r"non-iterable (\w+) object"):
        has = f"just one value, {a_kind(single)}"
    subject = f"an item of `{items.source}`" if items else f"`{value.source}`" if value.source else "an item"
    shown = f": {value.shown}" if value.shown else ""
    why = "Unpacking needs exactly one value for each name."
    if items and items.type == "dict":
        why += " A loop over a dictionary gives only its keys."
    return crash.diagnosis(
        "wrong_unpacking",
        f"This line has {names} to fill, but {subject} gives {has}{shown}."
        + (f" `{items.source}` is {items.shown}." if items and items.shown else ""),
        why,
        hint1="Count the names, and then count the values.",
        hint2=f"Print {subject} as a whole, before it is taken apart.",
        look_at=f"the names, and then at {subject}",
        question="Which value is meant to go into each name?",
    )


def not_iterable(crash: CrashContext) -> Diagnosis | None:
    kind = crash.matches(r"'(\w+)' object is not iterable")
    kind = kind or crash.matches(r"of type '(\w+)' (?:has no len|is not)")
    suspects = crash.operands if crash.form == "loop" else crash.operands[1:]
    value = next((item for item in suspects if item.type == kind), None)
    if not value and crash.calls("len") and not crash.second.type:
        value = replace(crash.second, type=kind)
    if not kind or not value or (crash.form == "operator" and crash.word == "+"):
        return None
    user = "a `for` loop" if crash.form == "loop" else f"`{crash.word}`"
    why = "Only a value with items in it, such as a list or a text, can be gone through or measured."
    if crash.form == "loop" and kind == "int":
        why = "A loop goes through items, and a number has none. To count, it needs a range of numbers."
    elif kind == "type":
        why = f"`{value.source}` names a type of value here, and is no variable of yours."
    elif "has no len" in crash.message and kind in ("generator", "map", "filter", "zip"):
        why = "It makes its items one at a time, as they are asked for, so it has no length."
    return crash.diagnosis(
        "not_iterable",
        f"{capitalise(is_what(value))}, but {user} needs a collection of items.",
        why,
        hint1=f"Check what type of value `{value.source}` is.",
        hint2=f"Say which items {user} is meant to get, and whether `{value.source}` holds them.",
        look_at=f"`{value.source}`",
        question=f"Which items do you expect to find in `{value.source}`?",
    )


def collection_for_number(crash: CrashContext) -> Diagnosis | None:
    """`range` is given a collection, as in `range(names)`."""
    kind = crash.matches(r"^'(list|tuple|dict|set)' object cannot be interpreted as an integer")
    value = next((item for item in crash.operands[1:] if item.type == kind), None)
    if not crash.calls("range") or not kind or not value:
        return None
    return crash.diagnosis(
        "collection_for_number",
        f"{capitalise(is_what(value))}, but `range` needs a whole number.",
        "`range` counts up to a number. A collection can be gone through as it is, or be measured first.",
        hint1="Check what type of value `range` is given.",
        hint2=f"Decide whether you want the items of `{value.source}`, or their positions.",
        look_at=f"`{value.source}` inside `range`",
        question="Which numbers do you want `range` to give?",
    )


def not_subscriptable(crash: CrashContext) -> Diagnosis | None:
    value = crash.first
    is_refused = crash.matches("object (?:is not subscriptable|does not support item)")
    if crash.form != "subscript" or not is_refused or not value.type:
        return None
    made = f"See what {crash.line(value.set_on)} puts into it." if value.set_on else ""
    return crash.diagnosis(
        "not_subscriptable",
        f"{capitalise(is_what(value))}, so `{crash.source}` has nothing to pick out.",
        "Square brackets work on values that keep their items by position or by key, such as lists, text "
        "and dictionaries.",
        hint1=f"Check what type of value `{value.source}` is.",
        hint2=made or "Work the expression out from the left, one pair of brackets at a time.",
        look_at=f"the square brackets after `{value.source}`",
        question=f"What did you expect `{value.source}` to be here?",
    )


def changed_size_in_loop(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "loop" or not crash.matches("(?:changed size|keys changed|mutated) during iteration"):
        return None
    clue = crash.clue("shrinks") or crash.clue("grows")
    name = clue.name if clue else crash.source
    changer = crash.line(clue.line) if clue else "something in it"
    return crash.diagnosis(
        "changed_size_in_loop",
        f"The loop on {crash.where()} goes through `{name}`, and {changer} changes what that holds.",
        "A dictionary or a set must keep the same keys while a loop is going through it.",
        hint1=f"See what the loop does to `{name}`.",
        hint2="The loop could go through a copy, or note the changes and make them afterwards.",
        look_at=f"the change to `{name}`" if clue else "the body of the loop",
        question="Could the change wait until the loop has ended?",
        place=crash.at(clue.line) if clue else None,
    )
