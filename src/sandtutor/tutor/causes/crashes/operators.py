"""Explains an operator on two values whose types do not go together, and division by zero."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import a_kind, is_what
from sandtutor.tutor.causes.wording import Diagnosis, capitalise, join_words

_COMPARISONS = ("<", "<=", ">", ">=")


def _has_two_sides(crash: CrashContext) -> bool:
    is_pair = crash.form == "operator" and len(crash.operands) == 2 and not crash.snapshot.in_library
    return is_pair and all((crash.word, crash.first.type, crash.second.type))


def item_for_list(crash: CrashContext) -> Diagnosis | None:
    """A single item is added to a list or tuple with `+`."""
    items, item = crash.first, crash.second
    if crash.form != "operator" or crash.word != "+" or items.type not in ("list", "tuple"):
        return None
    if not item.type or item.type in ("list", "tuple", "range", "set"):
        return None
    noun = items.type
    return crash.diagnosis(
        "item_for_list",
        f"{capitalise(is_what(items))}, but {is_what(item)}.",
        f"`+` joins a {noun} to another {noun}, and cannot take a single item."
        + " It is the comma that makes a tuple, not the brackets." * (noun == "tuple"),
        hint1="Check the type of the value on each side of `+`.",
        hint2=f"To be joined on, an item has to be in a {noun} of its own."
        + " Lists also have a method that adds one item." * (noun == "list"),
        look_at=f"`{item.source}`, and what it is added to",
        question=f"Do you mean to put `{item.source}` into `{items.source}`, or to add it to one item?",
    )


def unlike_types(crash: CrashContext) -> Diagnosis | None:
    left, right, sign = crash.first, crash.second, crash.word
    if not _has_two_sides(crash) or sign == "in":
        return None
    is_comparison = sign in _COMPARISONS
    if not is_comparison and not crash.matches("unsupported operand|can only concatenate|can't multiply"):
        return None
    kinds = f"{a_kind(left.type)} and {a_kind(right.type)}"
    fault = f"cannot put {kinds} in order." if is_comparison else f"has no meaning for {kinds}."
    why = f"`{sign}` {fault}"
    if sign == "^":
        why += " In Python it does not raise to a power."
    elif sign in "&|":
        why += " It works on bits, and is not the way to join two conditions."
    return crash.diagnosis(
        "unlike_comparison" if is_comparison else "unlike_types",
        f"{capitalise(is_what(left))}, and {is_what(right)}.",
        why,
        hint1=f"Check the type of the value on each side of `{sign}`.",
        hint2="One side may be a whole collection where you mean one item of it, or may need converting.",
        look_at=f"each side of `{sign}` in `{crash.source}`",
        question=f"Which of `{left.source}` and `{right.source}` is not the type that you expected?",
    )


def mixed_items(crash: CrashContext) -> Diagnosis | None:
    """`sum`, `min`, `max` or a sort met items of types that it cannot add or compare."""
    items = crash.snapshot.owner if crash.word == "sort" else crash.second
    if not crash.calls("sum", "max", "min", "sort", "sorted") or not items:
        return None
    kinds = [kind for kind in items.item_types if f"'{kind}'" in crash.message]
    is_sum = crash.word == "sum"
    message, min_kinds = ("unsupported operand", 1) if is_sum else ("not supported between", 2)
    if not crash.matches(message) or len(kinds) < min_kinds:
        return None
    return crash.diagnosis(
        "wrong_item_type",
        f"`{items.source}` is {items.shown}, and among its items there is {join_words(map(a_kind, kinds))}.",
        "`sum` adds only numbers, and digits in quotes are still text."
        if is_sum and "str" in kinds
        else "`sum` adds only numbers."
        if is_sum
        else f"`{crash.word}` compares the items with each other, and these cannot be put in order.",
        hint1=f"Check the type of each item of `{items.source}`.",
        hint2=f"Find where the items are put into `{items.source}`, and what they are at that point.",
        look_at=f"`{items.source}`",
        question=f"What type should every item of `{items.source}` be?",
    )


def division_by_zero(crash: CrashContext) -> Diagnosis | None:
    divisor = crash.second
    if crash.form != "operator" or crash.word not in ("/", "//", "%") or crash.snapshot.in_library:
        return None
    name = divisor.source
    is_length = name.startswith("len(") and name.endswith(")") and name.count("(") == 1
    observed = f"`{crash.source}` divides by " + ("0." if divisor.is_literal else f"`{name}`, which is 0")
    if not divisor.is_literal:
        observed += f" because `{name[4:-1]}` is empty." if is_length else "."
    origin = divisor.loop_line or divisor.set_on
    return crash.diagnosis(
        "division_by_zero",
        observed + crash.inside(),
        "Dividing by zero has no answer" + (", and so it has no remainder." if crash.word == "%" else "."),
        hint1="Work out the value that is divided by.",
        hint2=f"See how `{name}` gets its value on {crash.line(origin)}."
        if origin
        else "Either it should not be 0 by now, or that case needs dealing with before this line.",
        look_at=f"`{name}`, after `{crash.word}`",
        question=f"When can `{name}` be 0, and what should happen then?"
        if not divisor.is_literal
        else "Which number did you mean to divide by?",
    )
