"""Syntax rules for what stands between brackets: parameters, arguments, and the entries of a dictionary."""

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.adjacent import value_ending_at
from sandtutor.tutor.causes.syntax.lines import Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import Token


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
            return problems.at("value_as_parameter", first)
        if first.kind != "name":
            continue
        if first.text in seen:
            return problems.at("repeated_name", first).late()
        seen.add(first.text)
        if any(token.text == "=" for token in rest):
            earlier = first
        elif earlier and not by_name_only:
            return problems.at("default_before_required", first, earlier=earlier.text)
    return None


def _arguments(items: list[list[Token]]) -> SyntaxProblem | None:
    earlier, seen = None, set()
    for first, *_ in items:
        if first.after.text == "=":
            if first.text in seen:
                return problems.at("repeated_name", first).late()
            earlier = first
            seen.add(first.text)
        elif earlier and first.text not in ("*", "**"):
            return problems.at("positional_after_keyword", first, earlier=earlier.text)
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
                return problems.at(
                    ("assignment_in_condition" if is_loop else "equals_in_brackets"),
                    token,
                    left=left,
                    right=token.after.text,
                )
            key = token.before
            if colons == 2 and opener.text == "{" and key.kind == key.before.kind == "text":
                return problems.after("missing_comma", key.before, left=key.before.text, right=key.text)
    return None
