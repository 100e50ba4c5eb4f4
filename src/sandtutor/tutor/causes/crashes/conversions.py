"""Text where a number is needed, a number where text is, and a decimal where a whole number is."""

from msgspec.structs import replace

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.crashes.phrases import NUMBERS, is_number_as_text, is_what, value_of
from sandtutor.tutor.causes.crashes.scene import Scene
from sandtutor.tutor.causes.wording import Diagnosis, capital, quote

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


def text_not_number(scene: Scene) -> Diagnosis | None:
    if not (text := _text_for_a_number(scene)):
        return None
    origin = text.text_from if text.text_from and text.text_from.kind in _SOURCES else None
    seen, why = (
        f"On {scene.where()}, {is_what(text)}, where a number is needed.",
        "Text is not a number, even when it is digits.",
    )
    place = scene.at(origin.line, origin.file) if origin else scene.place
    spot = f"`{text.source}`"
    if origin:
        came_from, why = _SOURCES[origin.kind]
        if place != scene.place:
            seen += f" It comes from {came_from}, on {scene.where(place)}."
        if (origin.kind in ("split", "file") and text.set_on != origin.line) or text.loop:
            place = scene.place
        elif place != scene.place:
            spot = "what is done with the result of `input()`" if origin.kind == "input" else "what is stored"
    return scene.say(
        "text_not_number",
        seen,
        f"{why} Python makes a number of it only if you ask.",
        nudge=f"Check what type of value `{text.source}` is.",
        closer="Text has to be converted, and the result kept, before it can be used as a number.",
        spot=spot,
        ask=f"At which point should `{text.source}` become a number?",
        place=place,
    )


def _text_for_a_number(scene: Scene) -> Operand | None:
    if scene.form == "operator":
        suspects = _in_arithmetic(scene)
    elif scene.says(_WANTS_A_NUMBER) and (scene.form != "subscript" or scene.first.type in ("list", "tuple")):
        suspects = list(scene.operands if scene.form == "format" else scene.operands[1:])
    else:
        return None
    for operand in suspects:
        was_typed = operand.text_from and operand.text_from.kind == "input"
        if is_number_as_text(operand):
            return operand
        if operand.type in ("", "str") and not operand.shown and was_typed:
            return replace(operand, type="str")
    return None


def _in_arithmetic(scene: Scene) -> list[Operand]:
    left, right = scene.first, scene.second
    if scene.word in ("in", "") or any(item.type not in ("", "str", *NUMBERS) for item in scene.operands):
        return []
    is_joining = scene.word == "+" and any(item.shown and _is_words(item) for item in (left, right))
    return [] if is_joining or (scene.word == "%" and left.is_literal) else list(scene.operands)


def _is_words(operand: Operand) -> bool:
    return operand.type == "str" and not is_number_as_text(operand)


def number_in_text(scene: Scene) -> Diagnosis | None:
    types = (scene.first.type, scene.second.type)
    if scene.form == "operator" and scene.word == "+" and "str" in types:
        text, other = (scene.first, scene.second) if types[0] == "str" else (scene.second, scene.first)
        is_label = types[0] == "str" or text.is_literal
        if other.type not in (*NUMBERS, "bool") or not is_label:
            return None
        seen = f"{capital(is_what(other))}, and `+` cannot join it to {value_of(text)}."
    elif scene.form == "call" and scene.says(r"sequence item \d+: expected str instance, (?:int|float) "):
        other = scene.second
        seen = f"`join` takes only text, and `{other.source}` holds numbers.{scene.values()}"
    elif scene.form == "call" and scene.says(r"write\(\) argument must be str, not (?:int|float)"):
        other = scene.second
        seen = f"`write` takes only text, and `{other.source}` is a number.{scene.values()}"
    else:
        return None
    return scene.say(
        "number_in_text",
        seen,
        "Python does not turn a number into text unless you ask it to.",
        nudge="Check the type of each value that is being put together.",
        closer="A number can be converted to text, or placed inside a formatted string.",
        spot=f"`{other.source}`",
        ask=f"What has to happen to `{other.source}` before it can be part of a text?",
    )


def not_a_number(scene: Scene) -> Diagnosis | None:
    shown = scene.says(r"^invalid literal for int\(\) with base 10: (.+)")
    function = "int" if shown else "float"
    if not (shown := shown or scene.says(r"^could not convert string to float: (.+)")):
        return None
    given = Operand(type="str", shown=quote(shown, 60) if len(shown) > 60 else shown)
    is_direct = scene.form == "call" and scene.word == function and not scene.second.is_literal
    source = f", from `{scene.second.source}`" if is_direct else ""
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
    return scene.say(
        "not_a_number",
        f"`{function}` was given the text {given.shown}{source}, and cannot read it as "
        f"{'a whole number' if function == 'int' else 'a number'}.",
        why,
        nudge="Read the text that was being converted, character by character.",
        closer="Either other text should have arrived here, or the code has to allow for text like this.",
        spot=f"what `{function}` is given",
        ask=f"What should happen when the text is {given.shown}?",
    )


def float_as_index(scene: Scene) -> Diagnosis | None:
    if not scene.says(r"indices must be integers|'float' object cannot be interpreted as an integer"):
        return None
    number = next((item for item in scene.operands[1:] if item.type == "float"), None)
    if not number:
        return None
    is_elsewhere = number.set_on and not number.loop and scene.at(number.set_on) != scene.place
    made = f" It gets that value on {scene.line(number.set_on)}." if is_elsewhere else ""
    return scene.say(
        "float_as_index",
        f"{capital(is_what(number))}, but {scene.where()} needs a whole number there.{made}",
        "Positions and counts must be whole numbers. `/` and `float` always give a decimal one, even 2.0.",
        nudge="Check what type of number this line uses.",
        closer="Python has a second kind of division, and a conversion, that give whole numbers.",
        spot=f"how `{number.source}` is worked out",
        ask=f"Which whole number should `{number.source}` be here?",
        place=scene.at(number.set_on) if is_elsewhere and _is_worked_out(scene, number.set_on) else None,
    )


def _is_worked_out(scene: Scene, line: int) -> bool:
    text = scene.evidence.text_at(scene.at(line))
    return "/" in text or "float" in text
