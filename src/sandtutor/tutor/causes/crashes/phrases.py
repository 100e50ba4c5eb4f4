"""Describes the learner's values and their types in a beginner's words."""

from sandtutor.execution.snapshots import Operand

NUMBERS = ("int", "float")
SEQUENCES = ("list", "tuple", "str", "range", "deque", "bytes")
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
    is_written_out = operand.is_literal or operand.source.replace('"', "'") == operand.shown
    return f"`{operand.source}` is {a_kind(operand.type) if is_written_out else value_of(operand)}"


def count(number: int, noun: str) -> str:
    """A number with its noun: "no items", "1 item" or "2 items"."""
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"


def is_number_as_text(operand: Operand) -> bool:
    try:
        float(operand.shown[1:-1].removesuffix("\\n"))
    except ValueError:
        return False
    return operand.type == "str" and any(map(str.isdigit, operand.shown))
