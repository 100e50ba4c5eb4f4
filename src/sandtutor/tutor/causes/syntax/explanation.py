"""Turns a syntax error into Feedback: the wording of the rule that fits, or else Python's own message."""

import re

from msgspec.structs import replace

from sandtutor.tutor.causes.syntax import WORDING
from sandtutor.tutor.causes.syntax.lines import TokenizedSource
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.rules import first_problem
from sandtutor.tutor.causes.wording import quote, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.notebooks import code_of_cell

_MAX_QUOTED = 40
# What Python adds to a message is a guess, and each version guesses differently.
_GUESS = re.compile(r"[.;,] +(?:perhaps|maybe|did you|is this)\b| here\. | \(detected at", re.IGNORECASE)
# Later versions spell out some of what earlier ones call invalid syntax.
_INVALID = ("invalid syntax", "expected ", "f-string: ")


def feedback_for(evidence: Evidence, message: str) -> Feedback:
    """Scan the file that Python blames, and explain its first problem. `message` is Python's."""
    blamed = evidence.place
    source = TokenizedSource(code_of_cell(evidence.code.get(blamed.file, ""), blamed.line))
    problem = first_problem(source, blamed.line)
    if not problem:
        return _as_python_says(evidence, message)
    place = Place(blamed.file, problem.token.line)
    words = {name: quote(str(word), 2 * _MAX_QUOTED) for name, word in problem.words.items()}
    words |= {"where": where(evidence, place), "file": place.file, "it": _code(problem.token.text)}
    feedback = WORDING.feedback(problem.key, place, **words)
    *first, last = feedback.hints
    return replace(feedback, hints=(*first, f"{last} {_exact_place(problem, source, evidence, place)}"))


def _code(fragment: str) -> str:
    """A piece of source in backticks, or a description of it if it would not show there."""
    shown = quote(fragment, _MAX_QUOTED)
    shown = "".join(filter(str.isprintable, shown)).strip()
    if not shown:
        return WORDING.say("unseen.character")
    return (
        f"`{shown}`"
        if shown.strip("`")
        else WORDING.say("unseen.backticks" if shown[1:] else "unseen.backtick")
    )


def _exact_place(problem: SyntaxProblem, source: TokenizedSource, evidence: Evidence, place: Place) -> str:
    """A sentence that gives the line and the column."""
    token, line, column = problem.token, problem.token.line, problem.token.column
    if problem.side == "after":
        line += token.text.count("\n")
        column = token.end - source.text.rfind("\n", 0, token.end) - 1
    left = " ".join(source.rows[line - 1][:column].split())
    if len(left) > 25:
        left = "…" + left[-24:]
    fields = {"where": where(evidence, Place(place.file, line)), "column": column + 1, "left": _code(left)}
    return WORDING.say("place.after" if left else "place.at", **fields)


def _as_python_says(evidence: Evidence, message: str) -> Feedback:
    said = "invalid syntax" if message.lower().startswith(_INVALID) else quote(_GUESS.split(message)[0])
    place = evidence.place
    return WORDING.feedback("syntax_error", place, where=where(evidence, place), said=said.rstrip("."))
