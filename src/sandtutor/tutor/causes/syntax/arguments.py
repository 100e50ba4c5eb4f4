"""Syntax rules for what stands between brackets: parameters, arguments, and the entries of a dictionary."""

from sandtutor.tutor.causes.syntax.adjacent import NO_COMMA, value_ending_at
from sandtutor.tutor.causes.syntax.headers import SINGLE_EQUALS
from sandtutor.tutor.causes.syntax.lines import Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import Token

_DEFAULT_FIRST = Wording(
    "default_before_required",
    "The parameter {it} on {where} has no default, but comes after one that has.",
    "Values are handed out from the left, so a caller could never leave out `{earlier}` and still give {it}.",
    "The order of the parameters matters.",
    "Those that a caller must give come first, and those with a default come last.",
    "Which of these values must a caller always give?",
)
_NOT_A_NAME = Wording(
    "value_as_parameter",
    "The definition on {where} has the value {it} where a name should be.",
    "The brackets of a `def` hold names. The values come later, each time that the function is called.",
    "Defining a function and calling it are separate steps.",
    "Put a plain name here, and hand over the value in the call.",
    "What would you call this value inside the function?",
)
_TWICE = Wording(
    "repeated_name",
    "{it} comes twice between the same brackets, on {where}.",
    "Each value that a function is given needs a name of its own, or Python could not tell them apart.",
    "Read through the names between these brackets.",
    "Rename or remove one of the two.",
    "What is each {it} meant to stand for?",
)
_UNNAMED_LAST = Wording(
    "positional_after_keyword",
    "On {where}, a value with no name comes after the named value `{earlier}`.",
    "Once one argument is given by name, Python can no longer tell by position where {it} belongs.",
    "The order of the arguments matters.",
    "Values without a name come first, and named ones come last.",
    "What is {it} meant to be in this call?",
)
_EQUALS = Wording(
    "equals_in_brackets",
    "The `=` on {where} cannot stand inside these brackets.",
    "A single `=` gives a value to a plain name. Here it comes after `{left}`, in the middle of a value.",
    "Storing, comparing and pairing a key with its value each have their own sign.",
    "A dictionary pairs with a colon, a comparison takes a longer operator, and a sign to show goes in "
    "quotes.",
    "What do you want the `=` to do here?",
)


def in_brackets(statement: Statement) -> SyntaxProblem | None:
    """Split each pair of brackets into its comma-separated items, and check those."""
    # The commas, colons and defaults of a lambda would pass for those of the brackets around it.
    if statement.texts & {"lambda", "import"} or not statement.texts & {"=", ":", "def"}:
        return None
    groups: dict[Token, list[list[Token]]] = {}
    for token in statement.tokens:
        if token.inside:
            items = groups.setdefault(token.inside, [[]])
            if token.text == ",":
                items.append([])
            else:
                items[-1].append(token)
    parameters = statement.find("(") if statement.word == "def" else None
    defines = statement.word in ("def", "class", "type")
    for opener, all_items in groups.items():
        items = [item for item in all_items if item]
        if opener is parameters:
            problem = _parameters(items)
        elif defines and opener is statement.head.after.after and not opener.is_call:
            continue  # Type parameters have defaults and colons of their own.
        else:
            problem = _misplaced_symbols(opener, items, statement)
            problem = problem or (_arguments(items) if opener.is_call else None)
        if problem:
            return problem
    return None


def _parameters(items: list[list[Token]]) -> SyntaxProblem | None:
    earlier, by_name_only, seen = None, False, set()
    for first, *rest in items:
        by_name_only |= first.text in ("*", "**")
        if first.kind in ("number", "text", "constant"):
            return _NOT_A_NAME.at(first)
        if first.kind != "name":
            continue
        if first.text in seen:
            return _TWICE.at(first).late()
        seen.add(first.text)
        if any(token.text == "=" for token in rest):
            earlier = first
        elif earlier and not by_name_only:
            return _DEFAULT_FIRST.at(first, earlier=earlier.text)
    return None


def _arguments(items: list[list[Token]]) -> SyntaxProblem | None:
    earlier, seen = None, set()
    for first, *_ in items:
        if first.after.text == "=":
            if first.text in seen:
                return _TWICE.at(first).late()
            earlier = first
            seen.add(first.text)
        elif earlier and first.text not in ("*", "**"):
            return _UNNAMED_LAST.at(first, earlier=earlier.text)
    return None


def _misplaced_symbols(opener: Token, items: list[list[Token]], statement: Statement) -> SyntaxProblem | None:
    """Find an `=` that does not name an argument, or a dictionary that lacks a comma."""
    for item in items:
        is_loop, colons = any(token.text == "for" for token in item), 0
        for token in item:
            colons += token.text == ":"
            is_named = opener.is_call and token.before is item[0] and item[0].kind == "name"
            if token.text == "=" and (not is_named or (is_loop and opener.before.text in ("all", "any"))):
                left = value_ending_at(token.before, statement)
                return (SINGLE_EQUALS if is_loop else _EQUALS).at(token, left=left, right=token.after.text)
            key = token.before
            if colons == 2 and opener.text == "{" and key.kind == key.before.kind == "text":
                return NO_COMMA.after(key.before, left=key.before.text, right=key.text)
    return None
