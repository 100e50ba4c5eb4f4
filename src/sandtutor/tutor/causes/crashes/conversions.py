"""Explains a missing or failed conversion: between text and a number, or from a float to an int."""

from msgspec.structs import replace

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import NUMBERS, is_number_as_text, is_what, value_of
from sandtutor.tutor.causes.wording import Diagnosis, capitalise, quote

_SOURCES = {
    "input": ("`input()`", "`input()` always gives text, even when digits are typed."),
    "split": ("splitting text", "The pieces of a split text are text too, even when they are digits."),
    "file": ("a file", "What is read from a file is text, even when it is digits."),
    "formatted": ("a value that was made into text", "Formatting a number gives text."),
    "literal": ("something in quotes", "Anything in quotes is text, even digits."),
}
_WANTS_A_NUMBER = (
    r"'str' object cannot be interpreted as an integer|must be real number, not str|str doesn't define"
    r" __round|abs\(\): 'str'|indices must be integers.*str|format code '[dfeg%]' for object of type 'str'"
)


def text_not_number(crash: CrashContext) -> Diagnosis | None:
    """Digits are still text where a number is needed, usually because `input()` was not converted."""
    if not (text := _text_for_a_number(crash)):
        return None
    origin = text.text_from if text.text_from and text.text_from.kind in _SOURCES else None
    observed = f"On {crash.where()}, {is_what(text)}, where a number is needed."
    why = "Text is not a number, even when it is digits."
    place = crash.at(origin.line, origin.file) if origin else crash.place
    look_at = f"`{text.source}`"
    if origin:
        came_from, why = _SOURCES[origin.kind]
        if place != crash.place:
            observed += f" It comes from {came_from}, on {crash.where(place)}."
        if (origin.kind in ("split", "file") and text.set_on != origin.line) or text.loop:
            place = crash.place
        elif place != crash.place:
            is_typed = origin.kind == "input"
            look_at = "what is done with the result of `input()`" if is_typed else "what is stored"
    return crash.diagnosis(
        "text_not_number",
        observed,
        f"{why} Python makes a number of it only if you ask.",
        hint1=f"Check what type of value `{text.source}` is.",
        hint2="Text has to be converted, and the result kept, before it can be used as a number.",
        look_at=look_at,
        question=f"At which point should `{text.source}` become a number?",
        place=place,
    )


def _text_for_a_number(crash: CrashContext) -> Operand | None:
    """The operand that is text and was meant to be a number, if there is one."""
    indexes_other = crash.form == "subscript" and crash.first.type not in ("list", "tuple")
    if crash.form == "operator":
        suspects = _in_arithmetic(crash)
    elif crash.matches(_WANTS_A_NUMBER) and not indexes_other:
        suspects = list(crash.operands if crash.form == "format" else crash.operands[1:])
    else:
        return None
    for operand in suspects:
        was_typed = operand.text_from and operand.text_from.kind == "input"
        if is_number_as_text(operand):
            return operand
        if operand.type in ("", "str") and not operand.shown and was_typed:
            return replace(operand, type="str")
    return None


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
        observed = f"{capitalise(is_what(other))}, and `+` cannot join it to {value_of(text)}."
    elif crash.form == "call" and crash.matches(r"sequence item \d+: expected str instance, (?:int|float) "):
        other = crash.second
        observed = f"`join` takes only text, and `{other.source}` holds numbers.{crash.values()}"
    elif crash.form == "call" and crash.matches(r"write\(\) argument must be str, not (?:int|float)"):
        other = crash.second
        observed = f"`write` takes only text, and `{other.source}` is a number.{crash.values()}"
    else:
        return None
    return crash.diagnosis(
        "number_in_text",
        observed,
        "Python does not turn a number into text unless you ask it to.",
        hint1="Check the type of each value that is being put together.",
        hint2="A number can be converted to text, or placed inside a formatted string.",
        look_at=f"`{other.source}`",
        question=f"What has to happen to `{other.source}` before it can be part of a text?",
    )


def not_a_number(crash: CrashContext) -> Diagnosis | None:
    """`int` or `float` was given text that it cannot read."""
    shown = crash.matches(r"^invalid literal for int\(\) with base 10: (.+)")
    function = "int" if shown else "float"
    if not (shown := shown or crash.matches(r"^could not convert string to float: (.+)")):
        return None
    given = Operand(type="str", shown=quote(shown, 60) if len(shown) > 60 else shown)
    is_direct = crash.calls(function) and not crash.second.is_literal
    source = f", from `{crash.second.source}`" if is_direct else ""
    words = shown[1:-1].removesuffix("\\n").strip()
    if not words:
        why = "There is nothing in it to read. An empty answer or a blank line gives such text."
    elif is_number_as_text(given):
        why = "`int` reads only whole numbers. Text with a decimal point needs another conversion."
    elif all(part.isdigit() for part in words.split()):
        why = f"That is several numbers in one text, and `{function}` reads only one."
    else:
        why = (
            f"`{function}` can read text only if all of it spells one number, with no words, units or commas."
        )
    return crash.diagnosis(
        "not_a_number",
        f"`{function}` was given the text {given.shown}{source}, and cannot read it as "
        f"{'a whole number' if function == 'int' else 'a number'}.",
        why,
        hint1="Read the text that was being converted, character by character.",
        hint2="Either other text should have arrived here, or the code has to allow for text like this.",
        look_at=f"what `{function}` is given",
        question=f"What should happen when the text is {given.shown}?",
    )


def float_as_index(crash: CrashContext) -> Diagnosis | None:
    if not crash.matches(r"indices must be integers|'float' object cannot be interpreted as an integer"):
        return None
    number = next((item for item in crash.operands[1:] if item.type == "float"), None)
    if not number:
        return None
    is_elsewhere = number.set_on and not number.loop and crash.at(number.set_on) != crash.place
    made = f" It gets that value on {crash.line(number.set_on)}." if is_elsewhere else ""
    return crash.diagnosis(
        "float_as_index",
        f"{capitalise(is_what(number))}, but {crash.where()} needs a whole number there.{made}",
        "Positions and counts must be whole numbers. `/` and `float` always give a decimal one, even 2.0.",
        hint1="Check what type of number this line uses.",
        hint2="Python has a second kind of division, and a conversion, that give whole numbers.",
        look_at=f"how `{number.source}` is worked out",
        question=f"Which whole number should `{number.source}` be here?",
        place=crash.at(number.set_on) if is_elsewhere and _is_worked_out(crash, number.set_on) else None,
    )


def _is_worked_out(crash: CrashContext, line: int) -> bool:
    """Whether that line seems to be what made the number a float."""
    text = crash.evidence.text_at(crash.at(line))
    return "/" in text or "float" in text
