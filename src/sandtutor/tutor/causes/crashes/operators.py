"""Explains a calculation that fails: on types that do not go together, or on a number such as 0."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import COLLECTIONS, WORDING, a_kind
from sandtutor.tutor.causes.wording import Diagnosis, join_words

_COMPARISONS = ("<", "<=", ">", ">=")
_MISTAKEN_SIGNS = {"^": "power", "&": "bits", "|": "bits"}
_DOMAINS = {
    **dict.fromkeys(("sqrt", "isqrt"), "root"),
    **dict.fromkeys(("log", "log2", "log10"), "logarithm"),
    **dict.fromkeys(("asin", "acos"), "angle"),
    "factorial": "factorial",
}
_OUT_OF_DOMAIN = r"math domain error|^expected a (?:nonnegative|positive|number in range)|negative"


def item_for_list(crash: CrashContext) -> Diagnosis | None:
    """A single item is added to a list or tuple with `+`."""
    items, item = crash.first, crash.second
    if crash.form != "operator" or crash.word != "+" or items.type not in ("list", "tuple"):
        return None
    if not item.type or item.type in ("list", "tuple", "range", "set"):
        return None
    return crash.diagnosis("item_for_list.tuple" if items.type == "tuple" else "item_for_list")


def unlike_types(crash: CrashContext) -> Diagnosis | None:
    left, right, sign = crash.first, crash.second, crash.word
    if crash.form != "operator" or crash.snapshot.in_library or not sign or not left.type:
        return None
    if len(crash.operands) == 1:
        return crash.diagnosis("unlike_types.unary") if crash.matches("for unary") else None
    if len(crash.operands) != 2 or not right.type:
        return None
    made = crash.made(left, right)
    if sign == "in":
        return crash.diagnosis("unlike_types.in_text", made=made) if crash.matches("^'in <string>'") else None
    key = "unlike_comparison" if sign in _COMPARISONS else "unlike_types"
    if key == "unlike_types" and not crash.matches("unsupported operand|can only concatenate|can't multiply"):
        return None
    many, one = (left, right) if left.type in COLLECTIONS else (right, left)
    if many.type in COLLECTIONS and one.type not in COLLECTIONS:
        is_prepended = sign == "+" and many is right and many.type in ("list", "tuple")
        key += ".prepend" if is_prepended else ".collection"
    elif many.type in COLLECTIONS:
        key += ".collections" if many.type != one.type else ".alike" * (key == "unlike_types")
    elif sign in _MISTAKEN_SIGNS:
        key += f".{_MISTAKEN_SIGNS[sign]}"
    return crash.diagnosis(key, many=many.source, one=one.source, made=made)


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
    variant = "" if not is_sum else ".sum_of_text" if "str" in kinds else ".sum"
    fields = {"items": items.source, "shown": items.shown, "kinds": join_words(map(a_kind, kinds))}
    return crash.diagnosis(f"wrong_item_type{variant}", **fields)


def division_by_zero(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "operator" or crash.word not in ("/", "//", "%") or crash.snapshot.in_library:
        return None
    name = crash.second.source
    if crash.second.is_literal:
        return crash.diagnosis("division_by_zero.literal")
    if name.startswith("len(") and name.endswith(")") and name.count("(") == 1:
        return crash.diagnosis("division_by_zero.empty", items=name[4:-1])
    return crash.diagnosis("division_by_zero", made=crash.made(crash.second))


def math_domain(crash: CrashContext) -> Diagnosis | None:
    """A function of `math` is given a number that it is not defined for, as in `sqrt(-1)`."""
    if not crash.calls(*_DOMAINS) or len(crash.operands) != 2 or not crash.matches(_OUT_OF_DOMAIN):
        return None
    number = crash.second
    given = number.shown
    if number.shown != number.source:
        key = "math_domain.given" if number.shown else "math_domain.unknown"
        given = WORDING.say(key, shown=number.shown, second=number.source)
    values = "" if number.source.isidentifier() else crash.values()
    return crash.diagnosis(f"math_domain.{_DOMAINS[crash.word]}", given=given, values=values)
