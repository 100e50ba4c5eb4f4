"""Turns a syntax error into Feedback: the wording of the rule that fits, or else Python's own message."""

import re

from sandtutor.tutor.causes.syntax.lines import TokenizedSource
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.rules import first_problem
from sandtutor.tutor.causes.wording import make_feedback, quote, where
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
    place, wording = Place(blamed.file, problem.token.line), problem.wording
    words = {name: quote(str(word), 2 * _MAX_QUOTED) for name, word in problem.words.items()}
    words |= {"where": where(evidence, place), "file": place.file, "it": _code(problem.token.text)}
    headline, explanation, hint1, hint2, question = (sentence.format(**words) for sentence in wording[1:])
    hints = hint1, hint2, _exact_place(problem, source, evidence, place)
    return make_feedback(wording.cause, place, headline, explanation, question=question, hints=hints)


def _code(fragment: str) -> str:
    """A piece of source in backticks, or a description of it if it would not show there."""
    shown = quote(fragment, _MAX_QUOTED)
    shown = "".join(filter(str.isprintable, shown)).strip()
    if not shown:
        return "the character that you cannot see"
    return f"`{shown}`" if shown.strip("`") else "the backtick" + "s" * (len(shown) > 1)


def _exact_place(problem: SyntaxProblem, source: TokenizedSource, evidence: Evidence, place: Place) -> str:
    """The third hint, which gives the line and the column."""
    token, line, column = problem.token, problem.token.line, problem.token.column
    if problem.side == "after":
        line += token.text.count("\n")
        column = token.end - source.text.rfind("\n", 0, token.end) - 1
    start = f"On {where(evidence, Place(place.file, line))}, look"
    left = " ".join(source.rows[line - 1][:column].split())
    if len(left) > 25:
        left = "…" + left[-24:]
    if problem.side == "after":
        return f"{start} just after {_code(left)}, at column {column + 1}."
    if problem.side == "before":
        return f"{start} at where {_code(token.text)} starts, in column {column + 1}."
    after = f", just after {_code(left)}" if left else ""
    return f"{start} at {_code(token.text)} in column {column + 1}{after}."


def _as_python_says(evidence: Evidence, message: str) -> Feedback:
    place = evidence.place
    said = "invalid syntax" if message.lower().startswith(_INVALID) else quote(_GUESS.split(message)[0])
    line = quote(evidence.text_at(place)[:1000], 60)
    here = where(evidence, place)
    return make_feedback(
        "syntax_error",
        place,
        f"Python could not read {here}.",
        f"Python says: {said.rstrip('.')}. That is where it stopped, and the slip may lie a little earlier.",
        question=f"Read {here} aloud, symbol by symbol. What is each part meant to do?",
        hints=(
            "Compare it with a line of the same kind that you know works.",
            "Split it into smaller steps, one to a line, and see which of them Python stops at.",
            f"On {here}, go through `{line}` from the left, then check how the line above ends."
            if line
            else f"Look at the last code that comes before the end of {here}.",
        ),
    )
