"""Explains a missing or failed conversion: between text and a number, or from a float to an int."""

from msgspec.structs import replace

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import NUMBERS, WORDING, is_number_as_text, is_what, value_of
from sandtutor.tutor.causes.wording import Diagnosis, quote

_ORIGINS = ("input", "split", "file", "formatted", "literal")
_TURTLE_MOVES = ("forward", "fd", "backward", "back", "bk", "left", "lt", "right", "rt", "circle", "goto")
_BAD_FORMAT = (
    r"Unknown format code|format specifier|unsupported format|not enough arguments for format string"
    r"|format: a (?:real )?number is required|Replacement index \d+ out of range"
)
_WANTS_A_NUMBER = (
    r"'str' object cannot be interpreted as an integer|must be real number, not str|str doesn't define"
    r" __round|abs\(\): 'str'|indices must be integers.*str|format code '[dfeg%]' for object of type 'str'"
)


def text_not_number(crash: CrashContext) -> Diagnosis | None:
    """Digits are still text where a number is needed, usually because `input()` was not converted."""
    if not (text := _text_for_a_number(crash)):
        return None
    fields = {"text": text.source, "is_text": is_what(text)}
    origin = text.text_from
    if not origin or origin.kind not in _ORIGINS:
        return crash.diagnosis("text_not_number", came_from="", **fields)
    key, place, came_from = f"text_not_number.{origin.kind}", crash.at(origin.line, origin.file), ""
    made_on = crash.where(place)
    if place != crash.place:
        came_from = WORDING.say(f"{key}.came_from", origin=WORDING.say(f"{key}.origin"), made_on=made_on)
    if (origin.kind in ("split", "file") and text.set_on != origin.line) or text.loop:
        place = crash.place
    return crash.diagnosis(key, place, came_from=came_from, made_on=made_on, **fields)


def _text_for_a_number(crash: CrashContext) -> Operand | None:
    """The operand that is text and was meant to be a number, if there is one."""
    indexes_other = crash.form == "subscript" and crash.first.type not in ("list", "tuple")
    if crash.form == "operator":
        suspects = _in_arithmetic(crash)
    elif (crash.matches(_WANTS_A_NUMBER) and not indexes_other) or _is_turtle_move(crash):
        suspects = list(crash.operands if crash.form == "format" else crash.operands[1:])
    else:
        return None
    for operand in suspects:
        was_typed = operand.text_from and operand.text_from.kind == "input"
        if (crash.form == "subscript" or crash.calls("pop")) and not operand.text_from:
            continue  # Digits of unknown origin may well be a key or an item, and no position at all.
        if is_number_as_text(operand):
            return operand
        if operand.type in ("", "str") and not operand.shown and was_typed:
            return replace(operand, type="str")
    return None


def _is_turtle_move(crash: CrashContext) -> bool:
    """These take only numbers, and fail on text somewhere inside turtle."""
    has_turtle = any("turtle" in code for code in crash.evidence.code.values())
    return (
        has_turtle and crash.calls(*_TURTLE_MOVES) and crash.snapshot.in_library and crash.type == "TypeError"
    )


def _in_arithmetic(crash: CrashContext) -> list[Operand]:
    """The operands, unless the operator seems meant for text, as in joining or `%` formatting."""
    left, right = crash.first, crash.second
    if crash.word in ("in", "") or any(item.type not in ("", "str", *NUMBERS) for item in crash.operands):
        return []
    is_joining = crash.word == "+" and any(item.shown and _is_words(item) for item in (left, right))
    return [] if is_joining or (crash.word == "%" and left.is_literal) else list(crash.operands)


def _is_words(operand: Operand) -> bool:
    return operand.type == "str" and not is_number_as_text(operand)


def number_in_text(crash: CrashContext) -> Diagnosis | None:
    """A number is joined to text, or written to a file, without being converted."""
    types = (crash.first.type, crash.second.type)
    if crash.form == "operator" and crash.word == "+" and "str" in types:
        text, other = (crash.first, crash.second) if types[0] == "str" else (crash.second, crash.first)
        is_label = types[0] == "str" or text.is_literal
        if other.type not in (*NUMBERS, "bool") or not is_label:
            return None
        fields = {"number": other.source, "is_number": is_what(other), "text": value_of(text)}
        is_printed = crash.evidence.text_at(crash.place).lstrip().startswith("print(")
        return crash.diagnosis("number_in_text" if is_printed else "number_in_text.kept", **fields)
    if crash.form == "call" and crash.matches(r"sequence item \d+: expected str instance, (?:int|float) "):
        return crash.diagnosis("number_in_text.join", number=crash.second.source)
    if crash.form == "call" and crash.matches(r"write\(\) argument must be str, not (?:int|float)"):
        return crash.diagnosis("number_in_text.write", number=crash.second.source)
    return None


def not_a_number(crash: CrashContext) -> Diagnosis | None:
    """`int` or `float` was given text that it cannot read."""
    shown = crash.matches(r"^invalid literal for int\(\) with base 10: (.+)")
    function = "int" if shown else "float"
    if not (shown := shown or crash.matches(r"^could not convert string to float: (.+)")):
        return None
    given = Operand(type="str", shown=quote(shown, 60) if len(shown) > 60 else shown)
    words, variant = shown[1:-1].removesuffix("\\n").split(), ""
    if not words:
        variant = ".empty"
    elif is_number_as_text(given):
        variant = ".decimal"
    elif all(word.isdigit() for word in words):
        variant = ".several"
    is_direct = crash.calls(function) and not crash.second.is_literal
    return crash.diagnosis(
        f"not_a_number{variant}",
        function=function,
        shown=given.shown,
        wanted=WORDING.say(f"not_a_number.{function}"),
        came_from=WORDING.say("not_a_number.came_from", second=crash.second.source) if is_direct else "",
    )


def float_as_index(crash: CrashContext) -> Diagnosis | None:
    if not crash.matches(r"indices must be integers|'float' object cannot be interpreted as an integer"):
        return None
    number = next((item for item in crash.operands[1:] if item.type == "float"), None)
    if not number:
        return None
    made_at = crash.place if number.loop else crash.at(number.set_on)
    is_elsewhere = made_at != crash.place
    code = crash.evidence.text_at(made_at).partition("#")[0] if is_elsewhere else number.source
    is_divided = "/" in code.replace("//", "")
    return crash.diagnosis(
        "float_as_index.divided" if is_divided else "float_as_index",
        made_at if is_divided or "float" in code else None,
        number=number.source,
        is_number=is_what(number),
        made=WORDING.say("float_as_index.made", made_on=crash.where(made_at)) if is_elsewhere else "",
    )


def wrong_format(crash: CrashContext) -> Diagnosis | None:
    """The places in a format do not fit the values, or `%` follows text where a number was meant."""
    if (
        crash.form == "operator"
        and crash.matches("not all arguments converted")
        and crash.first.type == "str"
    ):
        return crash.diagnosis("wrong_format.remainder", made=crash.made(crash.first))
    return crash.diagnosis("wrong_format") if crash.place.line and crash.matches(_BAD_FORMAT) else None
