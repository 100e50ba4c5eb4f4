"""Describes the learner's values and their types in a beginner's words."""

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.wording import Wording

WORDING = Wording(__file__, "wording")

NUMBERS = ("int", "float")
SEQUENCES = ("list", "tuple", "str", "range", "deque", "bytes")
COLLECTIONS = ("list", "tuple", "dict", "set", "range")
VIEWS = ("dict_keys", "dict_values", "dict_items")
FUNCTIONS = ("function", "builtin_function_or_method", "method", "staticmethod", "method_descriptor")
_NOUNS = {
    "int": "number",
    "float": "decimal number",
    "str": "text",
    "dict": "dictionary",
    "list": "list",
    "tuple": "tuple",
    "set": "set",
}
_KINDS = {
    "int": "a whole number",
    "str": "text",
    "bool": "a truth value",
    "NoneType": "None",
    "type": "a class",
    "module": "a module",
    "range": "a range",
    "TextIOWrapper": "an open file",
    "dict_keys": "a view of a dictionary's keys",
    "dict_values": "a view of a dictionary's values",
    "dict_items": "a view of a dictionary's items",
    **dict.fromkeys(FUNCTIONS, "a function"),
}


def a_kind(type_name: str) -> str:
    """A type as it stands in a sentence, such as "a whole number" for `int`."""
    if type_name in _KINDS:
        return _KINDS[type_name]
    return f"a {_NOUNS[type_name]}" if type_name in _NOUNS else f"an object of type `{type_name}`"


def value_of(operand: Operand) -> str:
    """An operand's value, such as "the text '12'", or only its type if the value is not known."""
    if operand.shown and operand.type in _NOUNS:
        return f"the {_NOUNS[operand.type]} {operand.shown}"
    if operand.shown and operand.type in ("bool", "range"):
        return operand.shown
    return a_kind(operand.type)


def is_what(operand: Operand) -> str:
    """A clause that says what an operand is, such as "`age` is the text '12'"."""
    if operand.source == "None":
        return "`None` is no value at all"
    is_written_out = operand.is_literal or operand.source.replace('"', "'") == operand.shown
    return f"`{operand.source}` is {a_kind(operand.type) if is_written_out else value_of(operand)}"


def count(number: int, noun: str) -> str:
    """A number with its noun: "no items", "1 item" or "2 items"."""
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def slip(written: str, meant: str) -> str:
    """A clause that says how one spelling differs from another, such as "`totl` lacks the `a` of `total`"."""
    start = _shared(written, meant)
    end = _shared(written[start:][::-1], meant[start:][::-1])
    has, wants = written[start : len(written) - end], meant[start : len(meant) - end]
    kind = "other" if has and wants else "extra" if has else "lacks"
    return WORDING.say(f"spelling.{kind}", written=written, meant=meant, has=has, wants=wants)


def _shared(one: str, other: str) -> int:
    """How many characters the two have in common at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (left, right) in pairs if left != right), min(len(one), len(other)))


def is_number_as_text(operand: Operand) -> bool:
    try:
        float(operand.shown[1:-1].removesuffix("\\n"))
    except ValueError:
        return False
    return operand.type == "str" and any(map(str.isdigit, operand.shown))
